//! The signals that tfsafe receives while a child runs, and those that the child starts with.

use std::collections::VecDeque;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{future, io};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH, SIGXFSZ, c_int};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::UnboundedReceiver;

/// Passed on to the child, unless it got them too.
pub const FORWARDED: [c_int; 5] = [SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2];

pub fn is_interrupt(number: c_int) -> bool {
    number == SIGINT || number == SIGTERM
}

pub struct Signals {
    streams: Vec<(c_int, Signal)>,
    /// In a worker, those that its front has got.
    relayed: Option<UnboundedReceiver<c_int>>,
    /// Received, and not yet handed out.
    waiting: VecDeque<c_int>,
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

/// The signals that concern the child. Under `nohup`, SIGHUP is none of them.
pub fn caught_signals() -> Vec<c_int> {
    let mut numbers = FORWARDED.to_vec();
    if !is_ignored(SIGHUP) {
        numbers.push(SIGHUP);
    }
    numbers
}

impl Signals {
    /// If there are `relayed` signals, they take the place of the `FORWARDED` ones that this process
    /// gets itself.
    pub fn listen(relayed: Option<UnboundedReceiver<c_int>>) -> io::Result<Self> {
        let ignored: Vec<c_int> = FORWARDED
            .into_iter()
            .chain([SIGHUP])
            .filter(|&number| is_ignored(number))
            .collect();
        let mut streams = Vec::new();
        for number in caught_signals().into_iter().chain([SIGWINCH, SIGCONT]) {
            // Its handler stays for good, even if the stream is dropped.
            let stream = signal(SignalKind::from_raw(number))?;
            if relayed.is_none() || !FORWARDED.contains(&number) {
                streams.push((number, stream));
            }
        }
        Ok(Self {
            streams,
            relayed,
            waiting: VecDeque::new(),
            ignored,
        })
    }

    pub async fn next(&mut self) -> c_int {
        future::poll_fn(|context| {
            self.receive(context);
            self.waiting.pop_front().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Drops a repeat of `wanted` that is already waiting.
    pub async fn forget(&mut self, wanted: c_int) {
        future::poll_fn(|context| {
            self.receive(context);
            Poll::Ready(())
        })
        .await;
        self.waiting.retain(|&number| number != wanted);
    }

    fn receive(&mut self, context: &mut Context) {
        for (number, stream) in &mut self.streams {
            if stream.poll_recv(context).is_ready() {
                self.waiting.push_back(*number);
            }
        }
        while let Some(relayed) = &mut self.relayed
            && let Poll::Ready(Some(number)) = relayed.poll_recv(context)
        {
            self.waiting.push_back(number);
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
