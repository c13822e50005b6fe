//! Lets a command return while its work goes on.
//!
//! A program may leave a background job, or `tee`, that prints after the program has exited. Its
//! text must still be filtered, but the caller must not wait for it. So the process that the caller
//! starts is only a *front*. It starts tfsafe again as the *worker*, which does all the work:
//!
//! 1. The worker says that it is about to start the program. Until then, a signal ends both.
//! 2. From then on the front passes each signal to the worker, which ignores those that it gets
//!    itself. A signal to the process group thus counts once.
//! 3. The front exits when the worker does, or earlier with the code that the worker sends it.

use std::env;
use std::ffi::OsStr;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Context, Result};
use libc::{SIGHUP, c_int};
use tokio::sync::mpsc::{self, UnboundedReceiver};

use super::descriptors::{StandardStream, close_inherited, hand_on, take_inherited};
use super::program::{exit_code, this_program};
use super::signals::caught_signals;

/// It is followed by the number of the socket to the front, and then by the front's arguments.
pub const WORKER_ARGUMENT: &str = "--internal-worker";

/// The front's whole life. It gives the exit code.
pub fn run_front() -> Result<u8> {
    let (socket, theirs) = UnixStream::pair()?;
    let mut command = this_program()?;
    let number = hand_on(&mut command, theirs.into());
    let mut arguments = env::args_os();
    command.arg0(arguments.next().unwrap_or_default());
    command.arg(WORKER_ARGUMENT).arg(number.to_string());
    let mut worker = command
        .args(arguments)
        .spawn()
        .context("can't start the worker process")?;
    drop(command);

    let mut messages = BufReader::new(&socket).bytes().map_while(io::Result::ok);
    if messages.next().is_some() {
        let mut signals = signal_hook::iterator::Signals::new(caught_signals())?;
        let mut relay = socket.try_clone()?;
        // If the worker has ended already, its exit code is all that is left to do.
        let _ = relay.write_all(&[0]);
        thread::spawn(move || {
            signals
                .forever()
                .for_each(|signal| _ = relay.write_all(&[signal as u8]))
        });
    }
    match messages.next() {
        Some(code) => Ok(code),
        None => Ok(exit_code(worker.wait()?)),
    }
}

/// The worker's link to its front.
#[derive(Debug)]
pub struct Front {
    socket: UnixStream,
    /// Until this is set, the worker ends with the front.
    has_started: Arc<AtomicBool>,
    signals: Option<UnboundedReceiver<c_int>>,
}

impl Front {
    /// `number` is the argument after `WORKER_ARGUMENT`.
    pub fn inherited(number: &OsStr) -> Result<Self> {
        let number = number.to_string_lossy().parse()?;
        let socket = UnixStream::from(take_inherited(number).context("there is no front")?);
        let has_started = Arc::new(AtomicBool::new(false));
        let (sender, signals) = mpsc::unbounded_channel();
        let messages = BufReader::new(socket.try_clone()?).bytes();
        let has_program_started = Arc::clone(&has_started);
        thread::spawn(move || {
            for signal in messages.map_while(io::Result::ok) {
                let _ = sender.send(signal.into());
            }
            if !has_program_started.load(Ordering::SeqCst) {
                process::exit(128 + SIGHUP);
            }
            // A front that is killed is gone as a closed terminal is.
            let _ = sender.send(SIGHUP);
        });
        Ok(Self {
            socket,
            has_started,
            signals: Some(signals),
        })
    }

    /// Has the front pass its signals on, and gives them. It returns once the front catches them.
    pub(super) fn relay_signals(&mut self) -> Result<UnboundedReceiver<c_int>> {
        let mut signals = self.signals.take().context("signals are relayed already")?;
        self.socket.write_all(&[0])?;
        // The front's first message is its answer, and no signal.
        signals.blocking_recv();
        self.has_started.store(true, Ordering::SeqCst);
        Ok(signals)
    }

    /// Has the front exit with `code`, and lets go of all that the caller has given the two.
    pub(super) fn release(mut self, code: u8) {
        close_inherited();
        for stream in StandardStream::ALL {
            let _ = stream.let_go();
        }
        let _ = self.socket.write_all(&[code]);
    }
}
