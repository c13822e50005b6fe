//! tfsafe's own lines on stderr.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};

use crossterm::style::Stylize;
use crossterm::terminal::{Clear, ClearType};

use crate::locking::lock;

const PATIENCE: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(100);
/// The transient line that the terminal shows.
static STATUS: Mutex<Option<String>> = Mutex::new(None);
/// A question may be open on the terminal, which a transient line would spoil.
static HAS_SPOKEN: AtomicBool = AtomicBool::new(false);

/// Writes text as it is. A closed stderr is no reason to stop: the engine may still be running.
pub fn pass_on(text: &str) {
    let mut status = lock(&STATUS);
    set_status(&mut status, None);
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
    let line = || (!HAS_SPOKEN.load(Ordering::SeqCst)).then(|| format!("waiting for {what}..."));
    while_showing(line, work)
}

/// How far a long job has got.
#[derive(Debug, Default)]
pub struct Progress {
    /// What is being done, and to how many items.
    step: Mutex<Option<(&'static str, usize)>>,
    done: AtomicUsize,
}

impl Progress {
    pub fn start(&self, what: &'static str, total: usize) {
        self.done.store(0, Ordering::Relaxed);
        *lock(&self.step) = Some((what, total));
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
    }

    fn line(&self) -> Option<String> {
        let (what, total) = (*lock(&self.step))?;
        let done = self.done.load(Ordering::Relaxed);
        Some(format!("{what}: {done} of {total}"))
    }
}

/// Does `work`. If that takes a while, a terminal shows its progress until it is done.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    while_showing(|| progress.line(), || work(&progress))
}

/// Keeps the last line of a terminal up to date with `status`, from a second after the start of `work`.
fn while_showing<T>(status: impl Fn() -> Option<String> + Send, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() || env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return work();
    }
    let (running, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut pause = PATIENCE;
            while done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                set_status(&mut lock(&STATUS), status());
                pause = REDRAW;
            }
            set_status(&mut lock(&STATUS), None);
        });
        let _running = running;
        work()
    })
}

/// Replaces the status line that is `shown`.
fn set_status(shown: &mut Option<String>, next: Option<String>) {
    if *shown == next {
        return;
    }
    let mut text = String::new();
    if shown.is_some() {
        // In a recording of the terminal, what follows the return is Terraform's line.
        text += &format!("{}\r", Clear(ClearType::CurrentLine));
    }
    match &next {
        Some(status) if wants_no_colour() => text += &format!("tfsafe: {status}"),
        Some(status) => text += &format!("tfsafe: {status}").dim().to_string(),
        None => {}
    }
    let _ = stderr().write_all(text.as_bytes());
    *shown = next;
}
