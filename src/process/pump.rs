//! Moves bytes from a reader through a filter to a writer.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use filedescriptor::{POLLIN, POLLOUT, pollfd};
use rustix::io::Errno;
use signal_hook::consts::SIGINT;

const READ_SIZE: usize = 256 * 1024;
/// A silence this long is a pause.
const PAUSE: Duration = Duration::from_millis(20);
/// A trickle of small writes never pauses, so it is given a pause this often.
const TRICKLE: Duration = Duration::from_millis(200);
const TRICKLE_BYTES: usize = 2048;
/// A silence this long means that the writer is waiting for something.
const REST: Duration = Duration::from_secs(2);
/// More than a pipe or PTY can hold. Anything beyond is from a process that outlived the child.
const MOST_LEFT_AT_EXIT: usize = 2 * 1024 * 1024;

pub trait Filter: Send {
    fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>);
    fn pause(&mut self, _out: &mut Vec<u8>) {}
    fn rest(&mut self, _out: &mut Vec<u8>) {}
    /// Whether text is being held for something other than more text. If so, `tick` is called
    /// every few milliseconds.
    fn is_waiting(&self) -> bool {
        false
    }
    fn tick(&mut self, _out: &mut Vec<u8>) {}
    /// It is called before anything that the others have given is written.
    fn before_writing(&mut self) {}
    fn finish(&mut self, _out: &mut Vec<u8>) {}
}

pub struct Pump<'a> {
    pub source: BorrowedFd<'a>,
    /// Becomes readable when the child has exited.
    pub stop: Option<BorrowedFd<'a>>,
    /// `None` after a write has failed.
    pub destination: Option<BorrowedFd<'a>>,
    /// Whether to read on after that. Terraform dies of a closed pipe without saving its state.
    pub drains: bool,
}

/// Which of `descriptors` are ready for `events`. None is, if a signal cuts the wait short.
pub fn ready<const N: usize>(
    descriptors: [BorrowedFd; N],
    events: i16,
    wait: Option<Duration>,
) -> [bool; N] {
    let mut polled = descriptors.map(|fd| pollfd {
        fd: fd.as_raw_fd(),
        events,
        revents: 0,
    });
    // This poll uses `select` on macOS, whose own doesn't work on terminals.
    let is_answered = filedescriptor::poll(&mut polled, wait).is_ok();
    polled.map(|fd| is_answered && fd.revents != 0)
}

impl Pump<'_> {
    /// Runs until the source ends or the child has exited. The error is the first one met.
    pub fn run(&mut self, filter: &mut dyn Filter) -> io::Result<()> {
        let (mut buffer, mut out) = (vec![0; READ_SIZE], Vec::new());
        let (mut wait, mut result) = (None, Ok(()));
        let (mut since, mut bytes_since) = (Instant::now(), 0);
        let mut left_at_exit = MOST_LEFT_AT_EXIT;
        let mut last_read = Instant::now();
        while self.drains || result.is_ok() {
            let due = wait.map(|wait: Duration| wait.saturating_sub(last_read.elapsed()));
            let timeout = if filter.is_waiting() {
                Some(due.map_or(PAUSE, |due| due.min(PAUSE)))
            } else {
                due
            };
            let [mut has_bytes, has_exited] = ready(
                [self.source, self.stop.unwrap_or(self.source)],
                POLLIN,
                timeout,
            );
            let has_exited = has_exited && self.stop.is_some();
            if has_exited {
                // The last write may have come between the two answers.
                [has_bytes] = ready([self.source], POLLIN, Some(Duration::ZERO));
            }
            if has_exited && (!has_bytes || left_at_exit == 0) {
                break;
            } else if has_bytes {
                let length = match rustix::io::read(self.source, &mut buffer[..]) {
                    Err(Errno::INTR | Errno::AGAIN) => continue,
                    // A PTY ends with EIO.
                    Ok(0) | Err(Errno::IO) => break,
                    Ok(length) => length,
                    Err(error) => {
                        result = Err(error.into());
                        break;
                    }
                };
                left_at_exit = left_at_exit.saturating_sub(if has_exited { length } else { 0 });
                filter.push(&buffer[..length], &mut out);
                bytes_since += length;
                if wait != Some(PAUSE) || bytes_since > TRICKLE_BYTES {
                    (since, bytes_since) = (Instant::now(), 0);
                } else if since.elapsed() > TRICKLE {
                    filter.pause(&mut out);
                    (since, bytes_since) = (Instant::now(), 0);
                }
                (wait, last_read) = (Some(PAUSE), Instant::now());
            } else if wait.is_some_and(|wait| last_read.elapsed() < wait) {
                // Neither a pause nor a rest yet.
            } else if wait == Some(PAUSE) {
                filter.pause(&mut out);
                wait = Some(REST);
            } else if wait.take().is_some() {
                filter.rest(&mut out);
            }
            if filter.is_waiting() {
                filter.tick(&mut out);
            }
            result = result.and(self.write(filter, &mut out));
        }
        filter.finish(&mut out);
        result.and(self.write(filter, &mut out))
    }

    fn write(&mut self, filter: &mut dyn Filter, out: &mut Vec<u8>) -> io::Result<()> {
        filter.before_writing();
        let written = self
            .destination
            .map_or(Ok(()), |destination| write_all(destination, out));
        out.clear();
        written.inspect_err(|_| self.destination = None)
    }
}

/// Another program may have left the descriptor non-blocking.
pub fn write_all(destination: BorrowedFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(destination, bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(Errno::INTR | Errno::AGAIN) => _ = ready([destination], POLLOUT, None),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Filters `source` to stdout, and stops quietly if the reader goes away.
pub fn filter_to_stdout(source: BorrowedFd, filter: &mut dyn Filter) -> io::Result<()> {
    let stdout = io::stdout();
    if !source.is_terminal() && rustix::fs::tell(source).is_err() {
        // In `terraform apply | tfsafe mask`, dying of the first Ctrl-C would close the pipe on
        // which Terraform reports that it is saving its state.
        let was_interrupted = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&was_interrupted))?;
        signal_hook::flag::register(SIGINT, was_interrupted)?;
    }
    let mut pump = Pump {
        source,
        stop: None,
        destination: Some(stdout.as_fd()),
        drains: false,
    };
    match pump.run(filter) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
