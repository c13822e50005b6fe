//! What `exec` knows of the runs below it.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::locking::lock;

#[derive(Debug, Default)]
pub struct InnerRuns {
    started: AtomicUsize,
    admits_no_more: AtomicBool,
    /// The real paths of the stacks whose states they read.
    stacks: Mutex<Vec<PathBuf>>,
}

impl InnerRuns {
    /// Whether an engine has told of its secrets, or has printed something.
    pub fn has_started(&self) -> bool {
        self.started.load(Ordering::SeqCst) > 0
    }

    /// Gives the run's number, from 1.
    pub fn note_start(&self, stack: Option<PathBuf>) -> usize {
        lock(&self.stacks).extend(stack);
        1 + self.started.fetch_add(1, Ordering::SeqCst)
    }

    /// Whether one of them has told the secrets of the state in `folder`.
    pub fn covers(&self, folder: &Path) -> bool {
        folder
            .canonicalize()
            .is_ok_and(|stack| lock(&self.stacks).contains(&stack))
    }

    /// The program ignores SIGHUP, for the sake of its engines' states, but is to start no more of them.
    pub fn admit_no_more(&self) {
        self.admits_no_more.store(true, Ordering::SeqCst);
    }

    pub fn admits_more(&self) -> bool {
        !self.admits_no_more.load(Ordering::SeqCst)
    }
}
