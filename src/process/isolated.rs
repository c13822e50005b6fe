//! Runs a computation in a copy of this process, so that no failure of it can end tfsafe. A panic can be
//! caught, but a stack overflow, an endless loop or a lack of memory can't.

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use libc::{SIG_DFL, SIGALRM};
use rustix::process::{Pid, Resource, Rlimit, WaitOptions, setrlimit, waitpid};

use super::descriptors::StandardStream;
use super::signals::caught_signals;

/// What `work` gives. `None` if it crashes, is interrupted, or takes longer than `timeout`. What it changes
/// in memory is lost, and what it prints is dropped.
///
/// The copy has only the calling thread. So no other thread may be holding a lock that `work` needs, or
/// the time runs out.
#[allow(unsafe_code)]
pub fn isolated(timeout: Duration, work: impl FnOnce() -> String) -> io::Result<Option<String>> {
    let (mut reader, mut writer) = io::pipe()?;
    // SAFETY: the copy never returns from here, and runs no destructor of ours. The C library keeps its
    // allocator usable across a fork.
    let number = unsafe { libc::fork() };
    if number == 0 {
        prepare_copy(timeout);
        let text = panic::catch_unwind(AssertUnwindSafe(work));
        let is_sent = text.is_ok_and(|text| writer.write_all(text.as_bytes()).is_ok());
        // SAFETY: it only ends the process.
        unsafe { libc::_exit(i32::from(!is_sent)) }
    }
    let copy = Pid::from_raw(number.max(0)).ok_or_else(io::Error::last_os_error)?;
    drop(writer);
    let mut text = String::new();
    let read = reader.read_to_string(&mut text);
    let ended = rustix::io::retry_on_intr(|| waitpid(Some(copy), WaitOptions::empty()))?;
    let has_succeeded = ended.is_some_and(|(_, status)| status.exit_status() == Some(0));
    Ok((has_succeeded && read.is_ok()).then_some(text))
}

#[allow(unsafe_code)]
fn prepare_copy(timeout: Duration) {
    for stream in StandardStream::ALL {
        let _ = stream.let_go();
    }
    // A core file would hold the secrets.
    let none = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    let _ = setrlimit(Resource::Core, none);
    // SAFETY: both calls only set what the kernel does with this process.
    unsafe {
        for signal in caught_signals().into_iter().chain([SIGALRM]) {
            libc::signal(signal, SIG_DFL);
        }
        libc::alarm(timeout.as_secs().try_into().unwrap_or(u32::MAX));
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::thread;

    use super::*;

    const AMPLE: Duration = Duration::from_secs(60);

    fn recurse(depth: u64) -> u64 {
        if black_box(depth) == u64::MAX {
            return 0;
        }
        black_box(recurse(depth + 1)) + 1
    }

    #[test]
    fn a_result_of_any_size_comes_back() {
        let long = || "é".repeat(200_000);
        assert_eq!(isolated(AMPLE, long).unwrap(), Some(long()));
    }

    #[test]
    fn a_stack_overflow_gives_no_result() {
        assert_eq!(isolated(AMPLE, || recurse(0).to_string()).unwrap(), None);
    }

    #[test]
    fn an_endless_loop_gives_no_result() {
        let endless = || loop {
            thread::sleep(AMPLE);
        };
        assert_eq!(isolated(Duration::from_secs(1), endless).unwrap(), None);
    }
}
