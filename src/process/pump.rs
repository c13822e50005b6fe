//! Moves bytes from a reader through a filter to a writer.

use std::io::{self, ErrorKind, IsTerminal};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use filedescriptor::{POLLIN, POLLOUT, pollfd};
use rustix::fs::FileType;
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
/// How often a pump that has lost its destination asks whether it must still drain its source.
const DRAIN_CHECK: Duration = Duration::from_millis(100);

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
    /// The last look at what the other methods have given, before it is written.
    fn before_writing(&mut self, _out: &mut Vec<u8>) {}
    fn finish(&mut self, _out: &mut Vec<u8>) {}
}

pub struct Pump<'a> {
    source: BorrowedFd<'a>,
    /// `None` once it is lost.
    destination: Option<BorrowedFd<'a>>,
    /// Asked once the destination is lost. While it holds, the source is read on, so that its writer
    /// notices nothing.
    must_drain: &'a dyn Fn() -> bool,
    last_drain_check: Option<Instant>,
    /// What the filter has given, and is not yet written.
    out: Vec<u8>,
    /// The first error of a read or a write. A closed pipe, as after `| head`, does not count.
    pub failure: Option<io::Error>,
}

/// Why a pump has stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    SourceEnded,
    /// The child has exited and all that it wrote is read, but the source is still open.
    ChildExited,
    DestinationLost,
}

/// What there is to do after a wait.
enum Wakeup {
    Bytes,
    /// The child has exited, and these are its last bytes.
    BytesAfterExit,
    Exit,
    /// The destination is a pipe, and nobody reads it any more.
    ReaderGone,
    Silence,
}

/// Tells a filter when its source pauses and rests.
struct Pacer {
    /// The length of silence that the filter is to be told of next.
    awaited: Option<Duration>,
    last_read: Instant,
    trickle_start: Instant,
    trickle_bytes: usize,
}

impl Pacer {
    fn new() -> Self {
        Self {
            awaited: None,
            last_read: Instant::now(),
            trickle_start: Instant::now(),
            trickle_bytes: 0,
        }
    }

    fn time_left(&self) -> Option<Duration> {
        Some(self.awaited?.saturating_sub(self.last_read.elapsed()))
    }

    fn note_read(&mut self, length: usize, filter: &mut dyn Filter, out: &mut Vec<u8>) {
        self.trickle_bytes += length;
        let is_trickle = self.awaited == Some(PAUSE) && self.trickle_bytes <= TRICKLE_BYTES;
        let is_pause_due = is_trickle && self.trickle_start.elapsed() > TRICKLE;
        if is_pause_due {
            filter.pause(out);
        }
        if is_pause_due || !is_trickle {
            self.trickle_start = Instant::now();
            self.trickle_bytes = 0;
        }
        self.awaited = Some(PAUSE);
        self.last_read = Instant::now();
    }

    fn note_silence(&mut self, filter: &mut dyn Filter, out: &mut Vec<u8>) {
        if self.time_left() != Some(Duration::ZERO) {
            return;
        }
        if self.awaited == Some(PAUSE) {
            filter.pause(out);
            self.awaited = Some(REST);
        } else {
            filter.rest(out);
            self.awaited = None;
        }
    }
}

impl<'a> Pump<'a> {
    pub fn new(
        source: BorrowedFd<'a>,
        destination: Option<BorrowedFd<'a>>,
        must_drain: &'a dyn Fn() -> bool,
    ) -> Self {
        Self {
            source,
            destination,
            must_drain,
            last_drain_check: None,
            out: Vec::new(),
            failure: None,
        }
    }

    /// `exit` becomes readable when the child has exited. The filter is left to be finished.
    pub fn run(&mut self, filter: &mut dyn Filter, exit: Option<BorrowedFd>) -> Stop {
        let mut buffer = vec![0; READ_SIZE];
        let mut pacer = Pacer::new();
        let mut left_at_exit = MOST_LEFT_AT_EXIT;
        let is_to_pipe = self.destination.is_some_and(is_pipe);
        while self.destination.is_some() || self.drains() {
            let timeouts = [
                pacer.time_left(),
                filter.is_waiting().then_some(PAUSE),
                self.destination.is_none().then_some(DRAIN_CHECK),
            ];
            match self.wait(exit, is_to_pipe, timeouts.into_iter().flatten().min()) {
                Wakeup::Exit => return Stop::ChildExited,
                Wakeup::BytesAfterExit if left_at_exit == 0 => return Stop::ChildExited,
                Wakeup::ReaderGone => self.destination = None,
                Wakeup::Silence => pacer.note_silence(filter, &mut self.out),
                wakeup @ (Wakeup::Bytes | Wakeup::BytesAfterExit) => {
                    let length = match rustix::io::read(self.source, &mut buffer[..]) {
                        Err(Errno::INTR | Errno::AGAIN) => continue,
                        // A PTY ends with EIO.
                        Ok(0) | Err(Errno::IO) => return Stop::SourceEnded,
                        Ok(length) => length,
                        Err(error) => {
                            self.failure.get_or_insert(error.into());
                            return Stop::SourceEnded;
                        }
                    };
                    if let Wakeup::BytesAfterExit = wakeup {
                        left_at_exit = left_at_exit.saturating_sub(length);
                    }
                    filter.push(&buffer[..length], &mut self.out);
                    pacer.note_read(length, filter, &mut self.out);
                }
            }
            if filter.is_waiting() {
                filter.tick(&mut self.out);
            }
            self.write(filter);
        }
        Stop::DestinationLost
    }

    /// Writes all that the filter can give while its source may still go on.
    pub fn flush(&mut self, filter: &mut dyn Filter) {
        filter.pause(&mut self.out);
        while filter.is_waiting() {
            thread::sleep(PAUSE);
            filter.tick(&mut self.out);
        }
        self.write(filter);
    }

    pub fn finish(&mut self, filter: &mut dyn Filter) {
        filter.finish(&mut self.out);
        self.write(filter);
    }

    fn drains(&mut self) -> bool {
        if self
            .last_drain_check
            .is_some_and(|time| time.elapsed() < DRAIN_CHECK)
        {
            return true;
        }
        self.last_drain_check = Some(Instant::now());
        (self.must_drain)()
    }

    fn wait(
        &self,
        exit: Option<BorrowedFd>,
        is_to_pipe: bool,
        timeout: Option<Duration>,
    ) -> Wakeup {
        let pipe = if is_to_pipe { self.destination } else { None };
        let [has_bytes, has_exited, is_reader_gone] = poll(
            [
                Some((self.source, POLLIN)),
                exit.map(|exit| (exit, POLLIN)),
                // With no events asked for, a pipe reports only that its reader has gone.
                pipe.map(|pipe| (pipe, 0)),
            ],
            timeout,
        );
        if is_reader_gone {
            Wakeup::ReaderGone
        } else if has_exited {
            // The last write may have come between the two answers.
            let [has_last_bytes] = ready([self.source], POLLIN, Some(Duration::ZERO));
            if has_last_bytes {
                Wakeup::BytesAfterExit
            } else {
                Wakeup::Exit
            }
        } else if has_bytes {
            Wakeup::Bytes
        } else {
            Wakeup::Silence
        }
    }

    fn write(&mut self, filter: &mut dyn Filter) {
        filter.before_writing(&mut self.out);
        if let Some(destination) = self.destination
            && let Err(error) = write_all(destination, &self.out)
        {
            self.destination = None;
            if error.kind() != ErrorKind::BrokenPipe {
                self.failure.get_or_insert(error);
            }
        }
        self.out.clear();
    }
}

fn is_pipe(descriptor: BorrowedFd) -> bool {
    rustix::fs::fstat(descriptor).is_ok_and(|file| FileType::from_raw_mode(file.st_mode).is_fifo())
}

/// Which of `descriptors` are ready for `events`. None is, if a signal cuts the wait short.
pub fn ready<const N: usize>(
    descriptors: [BorrowedFd; N],
    events: i16,
    wait: Option<Duration>,
) -> [bool; N] {
    poll(descriptors.map(|fd| Some((fd, events))), wait)
}

/// As `ready`, where each descriptor has its own events, and some may be absent.
fn poll<const N: usize>(
    wanted: [Option<(BorrowedFd, i16)>; N],
    wait: Option<Duration>,
) -> [bool; N] {
    let entry = |&(fd, events): &(BorrowedFd, i16)| pollfd {
        fd: fd.as_raw_fd(),
        events,
        revents: 0,
    };
    let mut polled: Vec<pollfd> = wanted.iter().flatten().map(entry).collect();
    // This poll uses `select` on macOS, whose own doesn't work on terminals.
    if filedescriptor::poll(&mut polled, wait).is_err() {
        return [false; N];
    }
    let mut answers = polled.iter().map(|entry| entry.revents != 0);
    wanted.map(|entry| entry.is_some() && answers.next() == Some(true))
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
    let mut pump = Pump::new(source, Some(stdout.as_fd()), &|| false);
    pump.run(filter, None);
    pump.finish(filter);
    pump.failure.map_or(Ok(()), Err)
}
