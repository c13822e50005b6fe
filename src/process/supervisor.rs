//! Waits for a child, and sees to it that each signal reaches it exactly once.

use std::io;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use libc::{SIGCONT, SIGHUP, SIGINT, SIGWINCH, c_int};
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use tokio::sync::mpsc::UnboundedReceiver;

use super::channel::{Inlet, Output};
use super::program::{exit_code, start_error};
use super::pump::Filter;
use super::sentinel::Sentinel;
use super::signals::{Signals, is_interrupt};

/// `timeout` signals the process and then its group. Within this time, that is one signal.
const SAME_SIGNAL: Duration = Duration::from_millis(50);

/// The one who has a child run. It filters the output, and is told what happens.
pub trait Observer {
    fn filter(&self, output: Output) -> Box<dyn Filter>;
    /// It comes before the filters finish.
    fn note_exit(&self, _code: u8) {}
    /// The terminal has closed, or the front was killed, while the child ran.
    fn note_hangup(&self) {}
    /// The child has exited and the user has asked to stop, so the filters should wait for nothing slow.
    fn hurry(&self) {}
}

/// What a pump's thread reports. It hangs up once all that the child wrote has gone out.
#[derive(Debug)]
pub enum Report {
    Panicked,
    Failed(Output, io::Error),
    /// Something that outlived the child holds the channel, so the pump goes on.
    StillOpen,
}

/// The reports of the pumps of one child.
#[derive(Debug)]
pub struct Reports {
    pub incoming: UnboundedReceiver<Report>,
    pub received: Vec<Report>,
}

pub struct Supervisor {
    pub sentinel: Arc<Sentinel>,
    signals: Signals,
    pub is_interrupted: bool,
}

fn asks_to_stop(signal: c_int) -> bool {
    is_interrupt(signal) || signal == SIGHUP
}

impl Supervisor {
    pub fn new(sentinel: Sentinel, signals: Signals) -> Self {
        Self {
            sentinel: Arc::new(sentinel),
            signals,
            is_interrupted: false,
        }
    }

    /// Between two children, waits for a signal to stop.
    pub async fn stop_request(&mut self) {
        while !asks_to_stop(self.signals.next().await) {}
    }

    /// Gives the child's exit code.
    pub async fn supervise(
        &mut self,
        mut command: Command,
        inlets: &[Inlet],
        reports: &mut Reports,
        observer: &dyn Observer,
    ) -> Result<u8> {
        self.signals.prepare(&mut command);
        let mut command = tokio::process::Command::from(command);
        let mut child = command
            .spawn()
            .map_err(|error| start_error(command.as_std(), error))?;
        drop(command);
        let pid = child.id().and_then(|id| Pid::from_raw(id as i32));
        self.sentinel.watch(pid);
        loop {
            tokio::select! {
                status = child.wait() => {
                    self.sentinel.watch(None);
                    let code = exit_code(status?);
                    observer.note_exit(code);
                    return Ok(code);
                }
                Some(report) = reports.incoming.recv() => {
                    if let Report::Panicked = report {
                        self.interrupt_once(pid);
                    }
                    reports.received.push(report);
                }
                signal = self.signals.next() => match signal {
                    SIGWINCH | SIGCONT => inlets.iter().for_each(Inlet::keep_size),
                    SIGHUP => {
                        observer.note_hangup();
                        self.interrupt_once(pid);
                    }
                    _ => self.forward(signal, pid).await,
                },
            }
        }
    }

    /// Waits for the last output of a child that has exited with `code`. A stalled reader could make
    /// that last for ever, so a second signal to stop ends tfsafe.
    pub async fn await_pumps(&mut self, code: u8, reports: &mut Reports, observer: &dyn Observer) {
        let mut was_asked = false;
        loop {
            if self.is_interrupted {
                observer.hurry();
            }
            tokio::select! {
                report = reports.incoming.recv() => match report {
                    Some(report) => reports.received.push(report),
                    None => return,
                },
                signal = self.signals.next() => if asks_to_stop(signal) {
                    self.is_interrupted = true;
                    if std::mem::replace(&mut was_asked, true) {
                        std::process::exit(code.into());
                    }
                },
            }
        }
    }

    async fn forward(&mut self, signal: c_int, child: Option<Pid>) {
        tokio::time::sleep(SAME_SIGNAL).await;
        self.signals.forget(signal).await;
        self.is_interrupted |= is_interrupt(signal);
        let went_to_group = self.sentinel.also_got(signal);
        // `timeout` leaves the group, unless it leads it as it would without tfsafe.
        if !went_to_group || getpgid(child) != Ok(getpgrp()) {
            self.send(signal, child);
        }
    }

    fn interrupt_once(&mut self, child: Option<Pid>) {
        if !std::mem::replace(&mut self.is_interrupted, true) {
            self.send(SIGINT, child);
        }
    }

    /// The child has not been waited for, so its id is still its own.
    fn send(&self, signal: c_int, child: Option<Pid>) {
        if let Some((child, named)) = child.zip(Signal::from_named_raw(signal)) {
            let _ = kill_process(child, named);
        }
        if is_interrupt(signal) {
            self.sentinel.note_interrupt();
        }
    }
}
