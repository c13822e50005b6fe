//! tfsafe's own lines on stderr.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};

use crossterm::style::Stylize;
use crossterm::terminal::{Clear, ClearType};

const PATIENCE: Duration = Duration::from_secs(1);
/// A question may be open on the terminal, which a transient line would spoil.
static HAS_SPOKEN: AtomicBool = AtomicBool::new(false);

/// Writes text as it is. A closed stderr is no reason to stop: the engine may still be running.
pub fn pass_on(text: &str) {
    HAS_SPOKEN.store(true, Ordering::SeqCst);
    let _ = stderr().write_all(text.as_bytes());
}

pub fn say(message: impl Display) {
    pass_on(&as_lines(message));
}

/// The text that `say` writes.
pub fn as_lines(message: impl Display) -> String {
    let message = message.to_string();
    message
        .lines()
        .map(|line| format!("tfsafe: {line}\n"))
        .collect()
}

pub fn wants_no_colour() -> bool {
    env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// A panic's message can quote the text that was being worked on, so only its place is shown.
pub fn keep_panics_quiet() {
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        say(format_args!("internal error at {place}"));
    }));
}

/// Does `work`. If that takes a while, a terminal shows what it is waiting for until it is done.
pub fn while_waiting_for<T>(what: &str, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() || env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return work();
    }
    let (running, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            if done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout)
                && !HAS_SPOKEN.load(Ordering::SeqCst)
            {
                let line = format!("tfsafe: waiting for {what}...");
                pass_on(&if wants_no_colour() {
                    line
                } else {
                    line.dim().to_string()
                });
                let _ = done.recv();
                // In a recording of the terminal, what follows the return is Terraform's line.
                pass_on(&format!("{}\r", Clear(ClearType::CurrentLine)));
            }
        });
        let _running = running;
        work()
    })
}
