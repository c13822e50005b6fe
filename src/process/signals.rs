//! The signals that tfsafe receives while a child runs, and those that the child starts with.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::task::Poll;
use std::{future, io};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH, SIGXFSZ, c_int};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Passed on to the child, unless it got them too.
pub const FORWARDED: [c_int; 5] = [SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2];

pub fn is_interrupt(number: c_int) -> bool {
    number == SIGINT || number == SIGTERM
}

pub struct Signals {
    streams: Vec<(c_int, Signal)>,
    /// Those that were ignored when tfsafe started, as under `nohup`.
    ignored: Vec<c_int>,
}

#[allow(unsafe_code)]
fn is_ignored(number: c_int) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the old one, for which zeroes are valid.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Makes a write past `ulimit -f` an error instead of the end of tfsafe. Children do not inherit a handler.
pub fn survive_file_size_limit() {
    if !is_ignored(SIGXFSZ) {
        let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    }
}

/// It is set once the terminal has closed, unless that is ignored, as under `nohup`.
pub fn hangup_flag() -> Arc<AtomicBool> {
    let flag = Arc::default();
    if !is_ignored(SIGHUP) {
        let _ = signal_hook::flag::register(SIGHUP, Arc::clone(&flag));
    }
    flag
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let ignored: Vec<c_int> = FORWARDED
            .into_iter()
            .chain([SIGHUP])
            .filter(|&number| is_ignored(number))
            .collect();
        let hangup = (!ignored.contains(&SIGHUP)).then_some(SIGHUP);
        let wanted = FORWARDED
            .into_iter()
            .chain(hangup)
            .chain([SIGWINCH, SIGCONT]);
        let streams = wanted.map(|number| Ok((number, signal(SignalKind::from_raw(number))?)));
        Ok(Self {
            streams: streams.collect::<io::Result<_>>()?,
            ignored,
        })
    }

    pub async fn next(&mut self) -> c_int {
        future::poll_fn(|context| {
            let mut streams = self.streams.iter_mut();
            let received = streams.find_map(|(number, stream)| {
                stream.poll_recv(context).is_ready().then_some(*number)
            });
            received.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Drops a repeat of `wanted` that is already waiting.
    pub async fn forget(&mut self, wanted: c_int) {
        for (_, stream) in self
            .streams
            .iter_mut()
            .filter(|(number, _)| *number == wanted)
        {
            future::poll_fn(|context| Poll::Ready(stream.poll_recv(context).is_ready())).await;
        }
    }

    /// Starts the child with what we inherited, and SIGHUP ignored: Terraform would die of it
    /// without saving its state.
    #[allow(unsafe_code)]
    pub fn prepare(&self, command: &mut Command) {
        let ignored = [&self.ignored[..], &[SIGHUP]].concat();
        // SAFETY: `signal` is async-signal-safe, and the closure allocates nothing.
        unsafe {
            command.pre_exec(move || {
                for &number in &ignored {
                    libc::signal(number, libc::SIG_IGN);
                }
                Ok(())
            });
        }
    }
}
