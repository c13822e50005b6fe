//! A second tfsafe process in the same process group, with two jobs.
//!
//! 1. It is the witness of signals. One that it got too went to the whole group, so the child
//!    has it already; a second interrupt would make Terraform drop the resource in flight.
//! 2. It takes over if tfsafe dies: it interrupts the child once, and drains its output, so that
//!    the state is saved and the lock released. It ends a helper call, and removes private folders.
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
use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group, test_kill_process};

use super::channel::{Outlet, Output};
use super::descriptors::{StandardStream, close_inherited};
use super::private::MemoryPipe;
use super::program::this_program;
use super::pump::{Filter, Pump, ready};
use super::signals::{FORWARDED, is_interrupt};

pub const SENTINEL_ARGUMENT: &str = "--internal-sentinel";
/// Its process name, unless it is given another. `pkill tfsafe` must not look like a signal to the group.
pub const SENTINEL_NAME: &str = "sentinel";
/// A signal that only the sentinel and the child got must not excuse a later one.
const MEMORY: Duration = Duration::from_secs(2);
const ANSWER_TIME: Duration = Duration::from_secs(5);
/// A helper call that got the signal which ended tfsafe has this long to clean up after itself.
const HELPER_GRACE: Duration = Duration::from_secs(1);
const EXIT_POLL: Duration = Duration::from_millis(20);

/// A message is one of these bytes and a number.
const CHILD_IS: u8 = b'c';
const HELPER_IS: u8 = b'h';
const INTERRUPTED: u8 = b'i';
const DID_YOU_GET: u8 = b'?';
const CLOSE_STDOUT: u8 = b'1';
const CLOSE_STDERR: u8 = b'2';
const DISMISSED: u8 = b'.';

fn message(kind: u8, number: i32) -> [u8; 5] {
    let mut message = [kind; 5];
    message[1..].copy_from_slice(&number.to_le_bytes());
    message
}

#[derive(Debug)]
pub struct Sentinel {
    socket: UnixStream,
    process: Child,
}

impl Sentinel {
    /// Returns once it is listening, under the process name `name`. When tfsafe is gone, it removes
    /// the `scratch` folders.
    pub fn start(name: &str, outlets: &[Outlet], scratch: &[&Path]) -> io::Result<Self> {
        let reader = |output: Output| match outlets.iter().find(|outlet| outlet.output == output) {
            Some(outlet) => outlet.reader.try_clone().map(Stdio::from),
            None => Ok(Stdio::null()),
        };
        let mut command = Self::command(name)?;
        command
            .args(scratch)
            .stdout(reader(Output::Stdout)?)
            .stderr(reader(Output::Stderr)?);
        Self::spawn(command)
    }

    /// A sentinel whose only job is to end a helper call if tfsafe is killed.
    pub fn for_a_helper() -> io::Result<Self> {
        let mut command = Self::command(SENTINEL_NAME)?;
        // It witnesses no signals, and must outlive a SIGKILL to our group.
        command.process_group(0);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Self::spawn(command)
    }

    fn command(name: &str) -> io::Result<Command> {
        let mut command = this_program()?;
        command.arg0(name).arg(SENTINEL_ARGUMENT);
        command.env_remove("COMP_LINE");
        Ok(command)
    }

    fn spawn(mut command: Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let process = command.stdin(OwnedFd::from(theirs)).spawn()?;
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
        let _ = (&self.socket).write_all(&message(kind, number));
    }

    pub fn watch(&self, child: Option<Pid>) {
        self.tell(CHILD_IS, Pid::as_raw(child));
    }

    /// Makes the sentinel end `helper` if tfsafe dies, as it might otherwise wait for a backend for ever.
    ///
    /// The new process sends its own id before it runs the program, since tfsafe may die as soon as it has forked.
    pub fn watch_helper(&self, helper: &mut Command) {
        let Ok(mut socket) = self.socket.try_clone() else {
            return;
        };
        // SAFETY: `getpid` and a write to a socket are async-signal-safe, and nothing is allocated.
        #[allow(unsafe_code)]
        unsafe {
            helper.pre_exec(move || {
                let _ = socket.write_all(&message(HELPER_IS, getpid().as_raw_pid()));
                Ok(())
            });
        }
    }

    pub fn note_interrupt(&self) {
        self.tell(INTERRUPTED, 0);
    }

    /// Has it close its copy of a channel's read end. Until then, writers don't find the channel closed.
    pub fn close(&self, output: Output) {
        match output {
            Output::Stdout => self.tell(CLOSE_STDOUT, 0),
            Output::Stderr => self.tell(CLOSE_STDERR, 0),
            Output::Log => {}
        }
    }

    pub fn also_got(&self, signal: c_int) -> bool {
        self.tell(DID_YOU_GET, signal);
        let mut answer = [0];
        (&self.socket).read_exact(&mut answer).is_ok() && answer == [1]
    }
}

impl Drop for Sentinel {
    /// After a panic it is not dismissed, and so takes over.
    fn drop(&mut self) {
        if !thread::panicking() {
            self.tell(DISMISSED, 0);
            let _ = self.process.wait();
        }
    }
}

/// What tfsafe was running when it died.
#[derive(Default)]
struct Orphans {
    child: Option<Pid>,
    is_child_interrupted: bool,
    helper: Option<Pid>,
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
    close_inherited();
    if let Some(orphans) = witness()? {
        let _inlets: Vec<MemoryPipe> = scratch
            .iter()
            .flat_map(|folder| MemoryPipe::discard_all_in(folder.as_ref()))
            .collect();
        if let Some(child) = orphans.child
            && !orphans.is_child_interrupted
        {
            let _ = kill_process(child, Signal::INT);
        }
        if let Some(helper) = orphans.helper {
            end_helper(helper);
        }
        drain(salvager);
    }
    scratch.iter().for_each(|folder| remove(folder.as_ref()));
    Ok(())
}

/// A helper call that has outlived tfsafe may still be writing there.
fn remove(folder: &Path) {
    let _ = fs::remove_dir_all(folder).or_else(|_| fs::remove_dir_all(folder));
}

/// Answers tfsafe until it is gone. `None` if it has dismissed the sentinel.
fn witness() -> io::Result<Option<Orphans>> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut signals = Vec::new();
    for number in FORWARDED.into_iter().chain([SIGHUP]) {
        let flag = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(number, Arc::clone(&flag))?;
        signals.push((number, flag, None::<Instant>));
    }
    socket.write_all(&[1])?;
    let mut orphans = Orphans::default();
    loop {
        let [has_message] = ready([socket.as_fd()], POLLIN, None);
        for (number, flag, seen) in &mut signals {
            if flag.swap(false, Ordering::SeqCst) {
                *seen = Some(Instant::now());
                orphans.is_child_interrupted |= is_interrupt(*number);
            }
        }
        let mut message = [0; 5];
        if !has_message {
            continue;
        } else if socket.read_exact(&mut message).is_err() {
            return Ok(Some(orphans));
        }
        let [kind, number @ ..] = message;
        let number = i32::from_le_bytes(number);
        match kind {
            DISMISSED => return Ok(None),
            CHILD_IS => {
                orphans.child = Pid::from_raw(number);
                orphans.is_child_interrupted = false;
                signals.iter_mut().for_each(|(_, _, seen)| *seen = None);
            }
            HELPER_IS => orphans.helper = Pid::from_raw(number),
            INTERRUPTED => orphans.is_child_interrupted = true,
            CLOSE_STDOUT => _ = StandardStream::Output.let_go(),
            CLOSE_STDERR => _ = StandardStream::Error.let_go(),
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

/// Terraform does not stop for an interrupt while it waits for a backend, so the helper is killed.
fn end_helper(helper: Pid) {
    // One that is detached leads a group of its own, which no signal has reached.
    if kill_process_group(helper, Signal::KILL).is_ok() {
        return;
    }
    let start = Instant::now();
    while test_kill_process(helper).is_ok() {
        if start.elapsed() > HELPER_GRACE {
            let _ = kill_process(helper, Signal::KILL);
            return;
        }
        thread::sleep(EXIT_POLL);
    }
}

/// Reads the channels until they close. The child may be a script, whose Terraform outlives it.
fn drain(salvager: impl Fn() -> Box<dyn Filter>) {
    let stdout = io::stdout();
    let stderr = io::stderr();
    thread::scope(|scope| {
        for source in [stdout.as_fd(), stderr.as_fd()] {
            let mut filter = salvager();
            scope.spawn(move || {
                let mut pump = Pump::new(source, None, &|| true);
                pump.run(&mut *filter, None);
                pump.finish(&mut *filter);
            });
        }
    });
}
