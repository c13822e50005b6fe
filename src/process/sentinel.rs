//! A second tfsafe process in the same process group, with two jobs.
//!
//! 1. It is the witness of signals. One that it got too went to the whole group, so the child
//!    has it already; a second interrupt would make Terraform drop the resource in flight.
//! 2. It takes over if tfsafe dies: it interrupts the child once, and drains its output, so that
//!    the state is saved and the lock released.
//!
//! Its stdin is a socket to tfsafe. Its stdout and stderr are the read ends of the channels.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use filedescriptor::POLLIN;
use libc::{SIGHUP, c_int};
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::private::MemoryPipe;
use super::pump::{Filter, Pump, ready};
use super::signals::{FORWARDED, is_interrupt};

pub const SENTINEL_ARGUMENT: &str = "--internal-sentinel";
/// A signal that only the sentinel and the child got must not excuse a later one.
const MEMORY: Duration = Duration::from_secs(2);
const ANSWER_TIME: Duration = Duration::from_secs(5);
const EXIT_POLL: Duration = Duration::from_millis(100);

/// A message is one of these bytes and a number.
const CHILD_IS: u8 = b'c';
const INTERRUPTED: u8 = b'i';
const DID_YOU_GET: u8 = b'?';

pub struct Sentinel {
    socket: UnixStream,
    process: Child,
}

impl Sentinel {
    /// Returns once it is listening, under the process name `name`. When tfsafe is gone, it removes
    /// the `scratch` folders.
    pub fn start(name: &str, readers: &[&OwnedFd], scratch: &[&Path]) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let reader = |index: usize| {
            readers
                .get(index)
                .map_or(Ok(Stdio::null()), |fd| fd.try_clone().map(Stdio::from))
        };
        // Once an upgrade has replaced the program, Linux gives the name of a file that is gone.
        let own = Some(env::current_exe()?).filter(|path| path.exists());
        let mut command = Command::new(own.unwrap_or_else(|| "/proc/self/exe".into()));
        command
            .arg0(name)
            .arg(SENTINEL_ARGUMENT)
            .args(scratch)
            .env_remove("COMP_LINE");
        let process = command
            .stdin(OwnedFd::from(theirs))
            .stdout(reader(0)?)
            .stderr(reader(1)?)
            .spawn()?;
        drop(command);
        (&socket).read_exact(&mut [0])?;
        socket.set_read_timeout(Some(ANSWER_TIME))?;
        Ok(Self { socket, process })
    }

    /// A unit test's executable can't be one.
    #[cfg(test)]
    pub fn absent() -> Self {
        let (socket, _) = UnixStream::pair().unwrap();
        let process = Command::new("true").spawn().unwrap();
        Self { socket, process }
    }

    /// Without a sentinel, the run goes on; it is only less protected.
    fn tell(&self, kind: u8, number: i32) {
        let _ = (&self.socket).write_all(&[&[kind][..], &number.to_le_bytes()].concat());
    }

    pub fn watch(&self, child: Option<Pid>) {
        self.tell(CHILD_IS, Pid::as_raw(child));
    }

    pub fn note_interrupt(&self) {
        self.tell(INTERRUPTED, 0);
    }

    pub fn also_got(&self, signal: c_int) -> bool {
        self.tell(DID_YOU_GET, signal);
        let mut answer = [0];
        (&self.socket).read_exact(&mut answer).is_ok() && answer == [1]
    }
}

impl Drop for Sentinel {
    /// Closing the socket dismisses it or, after a panic, has it take over.
    fn drop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
        if !thread::panicking() {
            let _ = self.process.wait();
        }
    }
}

/// The sentinel's whole life. `salvager` makes the filter that sees what is drained.
pub fn run_sentinel(
    scratch: &[OsString],
    salvager: impl Fn() -> Box<dyn Filter>,
) -> io::Result<()> {
    // Where there is a `/proc`, this is the name that `pkill` goes by.
    let _ = fs::write(
        "/proc/self/comm",
        env::args_os().next().unwrap_or_default().as_encoded_bytes(),
    );
    let orphan = witness()?;
    if let Some((child, was_interrupted)) = orphan {
        let _inlets: Vec<MemoryPipe> = scratch
            .iter()
            .flat_map(|folder| MemoryPipe::discard_all_in(folder.as_ref()))
            .collect();
        if !was_interrupted {
            let _ = kill_process(child, Signal::INT);
        }
        drain(child, salvager)?;
    }
    scratch.iter().for_each(|folder| remove(folder.as_ref()));
    Ok(())
}

/// A helper call that has outlived tfsafe may still be writing there.
fn remove(folder: &Path) {
    let _ = fs::remove_dir_all(folder).or_else(|_| fs::remove_dir_all(folder));
}

/// Answers tfsafe until it is gone. If a child was still running, says which, and whether it has
/// been interrupted.
fn witness() -> io::Result<Option<(Pid, bool)>> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut signals = Vec::new();
    for number in FORWARDED.into_iter().chain([SIGHUP]) {
        let flag = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(number, Arc::clone(&flag))?;
        signals.push((number, flag, None::<Instant>));
    }
    socket.write_all(&[1])?;
    let (mut child, mut was_interrupted) = (None, false);
    loop {
        let [has_message] = ready([socket.as_fd()], POLLIN, None);
        for (number, flag, seen) in &mut signals {
            if flag.swap(false, Ordering::SeqCst) {
                *seen = Some(Instant::now());
                was_interrupted |= is_interrupt(*number);
            }
        }
        let mut message = [0; 5];
        if !has_message {
            continue;
        } else if socket.read_exact(&mut message).is_err() {
            return Ok(child.map(|child| (child, was_interrupted)));
        }
        let [kind, number @ ..] = message;
        let number = i32::from_le_bytes(number);
        match kind {
            CHILD_IS => {
                (child, was_interrupted) = (Pid::from_raw(number), false);
                signals.iter_mut().for_each(|(_, _, seen)| *seen = None);
            }
            INTERRUPTED => was_interrupted = true,
            _ => {
                let seen = signals
                    .iter_mut()
                    .find(|(signal, ..)| *signal == number)
                    .and_then(|(.., seen)| seen.take());
                let _ =
                    socket.write_all(&[seen.is_some_and(|time| time.elapsed() < MEMORY).into()]);
            }
        }
    }
}

/// Reads the channels until they close, or until the child is gone and only its children hold them.
fn drain(child: Pid, salvager: impl Fn() -> Box<dyn Filter>) -> io::Result<()> {
    let (exited, running) = io::pipe()?;
    thread::spawn(move || {
        while test_kill_process(child).is_ok() {
            thread::sleep(EXIT_POLL);
        }
        drop(running);
    });
    let (stdout, stderr) = (io::stdout(), io::stderr());
    thread::scope(|scope| {
        for source in [stdout.as_fd(), stderr.as_fd()] {
            let (mut filter, stop) = (salvager(), Some(exited.as_fd()));
            scope.spawn(move || {
                Pump {
                    source,
                    stop,
                    destination: None,
                    drains: true,
                }
                .run(&mut *filter)
            });
        }
    });
    Ok(())
}
