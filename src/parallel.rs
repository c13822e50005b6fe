//! Work that mostly waits, done side by side.

use std::sync::Mutex;
use std::thread;

use crate::limits::STACK_BYTES;
use crate::locking::lock;

/// Each may be an engine of its own, which waits for a backend.
const MOST_AT_ONCE: usize = 16;

/// The results are in the order of `items`.
pub fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let threads = items.len().min(MOST_AT_ONCE);
    let (waiting, done) = (
        Mutex::new(items.into_iter().enumerate()),
        Mutex::new(Vec::new()),
    );
    let next = || lock(&waiting).next();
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
