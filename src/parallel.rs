//! Work that is done side by side.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, panic, thread};

use crate::limits::STACK_BYTES;
use crate::locking::lock;

/// Each may be an engine of its own, which waits for a backend.
const MOST_WAITING: usize = 16;

/// The results are in the order of `items`. It uses every core, and one more thread for each item that will
/// mostly be `waiting`, up to a limit.
pub fn map<T: Send, R: Send>(
    items: Vec<T>,
    waiting: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let threads = (cores + waiting).min(MOST_WAITING).min(items.len());
    let (pending, done) = (
        Mutex::new(items.into_iter().enumerate()),
        Mutex::new(Vec::new()),
    );
    let next = || lock(&pending).next();
    let work_on = || {
        while let Some((index, item)) = next() {
            let result = work(item);
            lock(&done).push((index, result));
        }
    };
    thread::scope(|scope| {
        // Without more threads, this one does it all.
        for _ in 1..threads {
            let _ = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work_on);
        }
        work_on();
    });
    let mut done = std::mem::take(&mut *lock(&done));
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

pub type Job<'a, T> = &'a (dyn Fn() -> T + Sync);

/// Runs `own` on this thread, and each job on whichever of two threads is free first.
pub fn run_beside<T: Send, const N: usize>(
    own: impl FnOnce(),
    jobs: [Job<T>; N],
    has_second_thread: bool,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let take_jobs = || {
        let indices = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indices.map_while(|index| Some((index, jobs.get(index)?()))))
    };
    let mut results = thread::scope(|scope| {
        let start = || thread::Builder::new().spawn_scoped(scope, take_jobs).ok();
        let second = has_second_thread.then(start).flatten();
        own();
        let mut results = take_jobs();
        if let Some(second) = second {
            results.extend(
                second
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            );
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
