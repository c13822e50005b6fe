//! A read that both output streams can start and watch, while they go on draining the engine.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::{Error, Result, anyhow};

use super::step::ReadStatus;
use crate::limits::STACK_BYTES;
use crate::locking::lock;
use crate::terraform::HelperFailure;

pub struct BackgroundRead<T>(Mutex<Attempt<T>>);

struct Attempt<T> {
    began: Option<Instant>,
    thread: Option<JoinHandle<Result<T>>>,
    outcome: Option<Result<T, Arc<Error>>>,
}

impl<T> Default for BackgroundRead<T> {
    fn default() -> Self {
        Self(Mutex::new(Attempt {
            began: None,
            thread: None,
            outcome: None,
        }))
    }
}

impl<T> Attempt<T> {
    fn join(&mut self) {
        if let Some(thread) = self.thread.take() {
            let outcome = thread
                .join()
                .unwrap_or_else(|_| Err(anyhow!("a read ended in an internal error")));
            self.outcome = Some(outcome.map_err(Arc::new));
        }
    }

    fn reading(&self, since: Instant) -> ReadStatus {
        match &self.outcome {
            _ if self.thread.is_some() => ReadStatus::Running,
            _ if self.began < Some(since) => ReadStatus::NotAsked,
            Some(Err(error)) if error.is::<HelperFailure>() => ReadStatus::Refused,
            Some(Err(_)) => ReadStatus::Failed,
            _ => ReadStatus::Done,
        }
    }
}

impl<T: Send + 'static> BackgroundRead<T> {
    fn attempt(&self) -> MutexGuard<'_, Attempt<T>> {
        let mut attempt = lock(&self.0);
        if attempt.thread.as_ref().is_some_and(JoinHandle::is_finished) {
            attempt.join();
        }
        attempt
    }

    /// A read that began before `since` does not count once it is over.
    pub fn reading(&self, since: Instant) -> ReadStatus {
        self.attempt().reading(since)
    }

    /// Does nothing if the other stream has just started one that counts.
    pub fn start(&self, since: Instant, read: impl FnOnce() -> Result<T> + Send + 'static) {
        let attempt = &mut *self.attempt();
        if attempt.reading(since) == ReadStatus::NotAsked {
            attempt.began = Some(Instant::now());
            match thread::Builder::new().stack_size(STACK_BYTES).spawn(read) {
                Ok(thread) => attempt.thread = Some(thread),
                Err(error) => attempt.outcome = Some(Err(Arc::new(error.into()))),
            }
        }
    }

    pub fn failure(&self) -> Option<Arc<Error>> {
        self.attempt().outcome.as_ref()?.as_ref().err().cloned()
    }

    /// Waits for its end. It is for when both streams have ended.
    pub fn finish(&self) {
        self.attempt().join();
    }

    pub fn take(&self) -> Option<Result<T, Arc<Error>>> {
        self.attempt().outcome.take()
    }
}
