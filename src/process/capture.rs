//! Runs a program for its output. It may ask questions on stderr, and leave a child behind.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::Result;
use filedescriptor::POLLIN;
use rustix::process::{Pid, Signal, kill_process_group};

use super::program::start_error;
use super::pump::ready;
use super::sentinel::Sentinel;
use crate::limits;

const POLL: Duration = Duration::from_millis(10);
/// One round of waiting counts for no more than this. A longer one was spent under Ctrl-Z.
const LONGEST_ROUND: Duration = Duration::from_millis(250);
/// After this much silence, an unfinished line on stderr is a question.
const AFTER_PROMPT: Duration = Duration::from_millis(150);
/// And whole lines are instructions, such as a page to sign in at.
const AFTER_LINES: Duration = Duration::from_secs(2);

pub struct Capture<'a> {
    /// Whether it gets a session of its own, beyond the terminal and its signals.
    pub is_detached: bool,
    pub timeout: Duration,
    /// On the bytes of each stream.
    pub limit: u64,
    pub is_cancelled: &'a AtomicBool,
    pub on_question: &'a dyn Fn(&[u8]),
}

impl Capture<'_> {
    /// `None` if the time ran out, or the call was cancelled.
    pub fn run(&self, mut command: Command) -> Result<Option<Output>> {
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        command.stdout(their_stdout).stderr(their_stderr);
        if self.is_detached {
            // SAFETY: `setsid` is async-signal-safe.
            #[allow(unsafe_code)]
            unsafe {
                command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
            }
        }
        // The sentinel ends the call if tfsafe is killed. The call is made even if no sentinel starts.
        let sentinel = Sentinel::for_a_helper();
        if let Ok(sentinel) = &sentinel {
            sentinel.watch_helper(&mut command);
        }
        let mut child = command
            .spawn()
            .map_err(|error| start_error(&command, error))?;
        drop(command);
        let output = self.collect(&mut child, [stdout, stderr]);
        if !matches!(output, Ok(Some(_))) && child.try_wait()?.is_none() {
            if self.is_detached {
                let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            }
            let _ = child.kill();
            let _ = child.wait();
        }
        output
    }

    /// The end of the pipes is not waited for: an agent that the program started may hold them.
    fn collect(&self, child: &mut Child, mut pipes: [io::PipeReader; 2]) -> Result<Option<Output>> {
        let (mut round, mut waited) = (Instant::now(), Duration::ZERO);
        let (mut last_heard, mut shown) = (round, 0);
        let (mut texts, mut is_open, mut buffer) =
            ([Vec::new(), Vec::new()], [true; 2], vec![0; 64 * 1024]);
        let mut status = None;
        while waited < self.timeout && !self.is_cancelled.load(Ordering::SeqCst) {
            waited += mem::replace(&mut round, Instant::now())
                .elapsed()
                .min(LONGEST_ROUND);
            let open = [0, 1].map(|index| if is_open[index] { index } else { 1 - index });
            let wait = if status.is_some() {
                Duration::ZERO
            } else {
                POLL
            };
            let has_bytes = ready(open.map(|index| pipes[index].as_fd()), POLLIN, Some(wait));
            let readable: Vec<usize> = (0..2)
                .filter(|&index| has_bytes[index] && is_open[index])
                .collect();
            for &index in &readable {
                let length = pipes[index].read(&mut buffer)?;
                is_open[index] = length > 0;
                texts[index].extend_from_slice(&buffer[..length]);
                limits::check_size(texts[index].len() as u64, self.limit)?;
                last_heard = Instant::now();
            }
            if let Some(status) = status.filter(|_| readable.is_empty()) {
                let [stdout, stderr] = texts;
                return Ok(Some(Output {
                    status,
                    stdout,
                    stderr,
                }));
            }
            status = child.try_wait()?;
            if status.is_none() && is_open == [false; 2] {
                thread::sleep(Duration::from_millis(1));
            }
            let unshown = &texts[1][shown..];
            let patience = if unshown.ends_with(b"\n") {
                AFTER_LINES
            } else {
                AFTER_PROMPT
            };
            if status.is_none() && !unshown.is_empty() && last_heard.elapsed() > patience {
                (self.on_question)(unshown);
                shown = texts[1].len();
            }
        }
        Ok(None)
    }
}
