//! Waits for what a run records, and reads it. Both output streams ask the same lookout.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{io, mem, thread};

use anyhow::{Context, Error, Result, anyhow};

use super::suspects::Suspects;
use crate::files::{self, Stamp};
use crate::limits::STACK_BYTES;
use crate::locking::lock;
use crate::notice;
use crate::process::private::Inlet;
use crate::run::context::RunContext;
use crate::sources::SavedFile;
use crate::terraform::{HelperFailure, PlanFile, PromptAccess, State};

/// How long refresh lines wait for the plan, before they go out masked with the state alone.
const PATIENCE_WITH_STATE: Duration = Duration::from_secs(1);
/// The same where that state must first be pulled.
const PATIENCE_WITHOUT: Duration = Duration::from_secs(3);

/// Where the secrets will be that are not known when the program starts.
pub enum SecretSource {
    Nothing,
    /// In the state, which is pulled while the engine prints it.
    PriorState,
    /// In the state that an apply leaves.
    NewState,
    /// In a plan. If it `is_needed`, nothing of it is shown without it.
    Plan {
        source: PlanSource,
        is_needed: bool,
    },
}

pub enum PlanSource {
    /// With the stamp of what was there before the run.
    File(PathBuf, Option<Stamp>),
    Pipe(Inlet),
}

impl SecretSource {
    pub fn plan_in(file: PathBuf, is_needed: bool) -> Self {
        let before = files::stamp(&file);
        Self::Plan {
            source: PlanSource::File(file, before),
            is_needed,
        }
    }
}

/// What is to become of held text.
#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    Show,
    /// Its secrets could not be looked up, so each generated word in it is masked.
    Suspect,
    /// Only its diagnostics are shown.
    Withhold,
}

/// What the text that is being held has in it, besides diagnostics.
#[derive(Clone, Copy, Default)]
pub struct Content {
    pub has_reads: bool,
    pub has_body: bool,
}

pub struct LateSecrets {
    pub context: Arc<RunContext>,
    pub awaited: SecretSource,
    pub suspects: Suspects,
    started: SystemTime,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// `None` until the plan has been looked for and was there.
    plan: Option<Result<SavedFile>>,
    pull: Option<thread::JoinHandle<Result<()>>>,
    pull_failure: Option<Error>,
    has_retried_pull: bool,
    first_held: Option<Instant>,
    has_waited_for_lock: bool,
    /// When the last reading of the new state began, and how it went.
    last_read: Option<(Instant, Release)>,
    /// The engine printed its final state, so there is no better one to read.
    has_final_state: bool,
    has_warned: bool,
    could_not_save: bool,
    withheld: Option<Error>,
}

impl LateSecrets {
    pub fn new(context: &Arc<RunContext>, awaited: SecretSource) -> Arc<Self> {
        let late_secrets = Self {
            suspects: Suspects::find(
                &context.sources,
                matches!(awaited, SecretSource::Plan { .. }),
            ),
            context: Arc::clone(context),
            awaited,
            started: SystemTime::now(),
            progress: Mutex::default(),
        };
        if matches!(late_secrets.awaited, SecretSource::PriorState) {
            late_secrets.start_pull(&mut lock(&late_secrets.progress));
        }
        Arc::new(late_secrets)
    }

    fn start_pull(&self, seen: &mut Progress) {
        if seen.pull.is_none() && seen.pull_failure.is_none() && !self.context.has_state() {
            let context = Arc::clone(&self.context);
            let pull = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn(move || context.read_state(PromptAccess::None));
            match pull {
                Ok(pull) => seen.pull = Some(pull),
                Err(error) => seen.pull_failure = Some(error.into()),
            }
        }
    }

    fn join_pull(&self, seen: &mut Progress) {
        if let Some(pull) = seen.pull.take() {
            seen.pull_failure = pull
                .join()
                .unwrap_or_else(|_| Err(anyhow!("can't read the state")))
                .err();
        }
    }

    pub fn note_lock_wait(&self) {
        lock(&self.progress).has_waited_for_lock = true;
    }

    /// The engine has the lock. Whoever had it before may have written new secrets.
    pub fn note_lock_won(&self) {
        let (seen, invocation) = (&mut *lock(&self.progress), &self.context.sources.invocation);
        let is_stale = match self.context.local_state() {
            Some(_) => self.context.is_local_state_stale(),
            // A JSON stream does not tell of the wait.
            None => {
                invocation.values("lock-timeout").next().is_some()
                    && (mem::take(&mut seen.has_waited_for_lock) || invocation.has("json"))
            }
        };
        if is_stale
            && self.context.has_state()
            && invocation.saved_file().is_none()
            && let Err(error) = self.context.read_state(PromptAccess::None)
        {
            notice::warn(format_args!(
                "{error:#}; secrets that another run has just written may show below"
            ));
        }
    }

    /// Whether text that can hold no more than the prior state's secrets need wait no longer.
    pub fn is_state_enough(&self) -> bool {
        let seen = &mut *lock(&self.progress);
        let waited = seen.first_held.get_or_insert_with(Instant::now).elapsed();
        if matches!(self.awaited, SecretSource::PriorState) {
            return self.context.has_state();
        }
        if waited > PATIENCE_WITHOUT {
            self.start_pull(seen);
        }
        matches!(seen.plan, Some(Ok(_))) || self.context.has_state() && waited > PATIENCE_WITH_STATE
    }

    /// Reads the plan if it has been written, and says whether its secrets are known.
    pub fn look_for_plan(&self) -> bool {
        let seen = &mut *lock(&self.progress);
        if seen.plan.is_none() {
            seen.plan = self.read_plan().transpose();
        }
        matches!(seen.plan, Some(Ok(_)))
    }

    fn read_plan(&self) -> Result<Option<SavedFile>> {
        let saved = match &self.awaited {
            SecretSource::Plan {
                source: PlanSource::Pipe(inlet),
                ..
            } if inlet.has_bytes() => {
                let plan = PlanFile::read(io::Cursor::new(inlet.take()))
                    .and_then(|plan| plan.context("its format is not known"));
                Some(SavedFile::Plan(plan.context("can't read the plan")?))
            }
            SecretSource::Plan {
                source: PlanSource::File(file, before),
                ..
            } if files::stamp(file) != *before => {
                self.context.fetch_late(|reader| reader.saved(file))?
            }
            _ => None,
        };
        if let Some(saved) = &saved {
            self.context.learn(
                self.context
                    .fetch(PromptAccess::None, |reader| reader.report(saved.record()?))?,
            )?;
        }
        Ok(saved)
    }

    /// The plan that was read, for the step that applies it.
    pub fn take_plan(&self) -> Result<SavedFile> {
        self.look_for_plan();
        lock(&self.progress)
            .plan
            .take()
            .context("the plan was not saved; is the temporary folder full?")?
    }

    /// The engine can't write to the pipe that only tfsafe asked for.
    pub fn note_failure_to_save(&self) -> bool {
        let is_ours = matches!(
            self.awaited,
            SecretSource::Plan {
                source: PlanSource::Pipe(_),
                ..
            }
        );
        lock(&self.progress).could_not_save |= is_ours;
        is_ours
    }

    pub fn could_not_save(&self) -> bool {
        lock(&self.progress).could_not_save
    }

    /// The engine has ended, or the hold can go on no longer.
    pub fn conclude(&self, content: Content) -> Release {
        if self.look_for_plan() {
            return Release::Show;
        }
        let seen = &mut *lock(&self.progress);
        if seen.could_not_save {
            return Release::Show;
        }
        self.start_pull(seen);
        self.join_pull(seen);
        let is_at_stake = content.has_reads || content.has_body;
        if is_at_stake
            && seen
                .pull_failure
                .as_ref()
                .is_some_and(Error::is::<HelperFailure>)
            && !mem::replace(&mut seen.has_retried_pull, true)
        {
            seen.pull_failure = self.context.read_state(self.context.access).err();
        }
        if let Some(error) = seen
            .pull_failure
            .as_ref()
            .filter(|_| is_at_stake && !seen.has_warned)
        {
            let what = if content.has_body {
                "the output was withheld"
            } else {
                "the refresh lines were left out"
            };
            seen.withheld = self.context.refusal(error, what);
            seen.has_warned = true;
        }
        let SecretSource::Plan { is_needed, .. } = self.awaited else {
            return if seen.withheld.is_some() {
                Release::Withhold
            } else {
                Release::Show
            };
        };
        if content.has_body && seen.withheld.is_none() {
            let cause = match &seen.plan {
                Some(Err(error)) => format!("{error:#}"),
                _ => "the plan was not saved; is its folder full?".to_owned(),
            };
            if is_needed && !self.context.sources.requests.allows_missing_state {
                seen.withheld = Some(anyhow!(
                    "{cause}\nthe plan was withheld, and nothing was applied"
                ));
            } else {
                notice::warn(format_args!(
                    "{cause}\nwhat data sources read is not known, so each word that looks generated is masked"
                ));
            }
        }
        match seen.withheld {
            Some(_) => Release::Withhold,
            None if content.has_body => Release::Suspect,
            None => Release::Show,
        }
    }

    /// Learns what was recorded by the time `printed`, unless the other stream just has.
    pub fn read_new_state(&self, printed: Instant) -> Release {
        let seen = &mut *lock(&self.progress);
        match seen.last_read {
            _ if seen.has_final_state => return Release::Show,
            Some((read, release)) if read >= printed => return release,
            _ => {}
        }
        let began = Instant::now();
        let report = self
            .context
            .fetch_late(|reader| reader.final_state(self.started, &|record| reader.report(record)));
        // What is held may be an apply's error, which must never be lost. The engine's own words
        // are not shown: they could hold the very secret that was not learnt.
        let release = report.and_then(|report| self.context.learn(report)).map_or_else(
            |error| {
                notice::warn(format_args!("{error:#}; secrets that are new in this run are not known, so each word that looks generated is masked"));
                Release::Suspect
            },
            |()| Release::Show,
        );
        seen.last_read = Some((began, release));
        release
    }

    /// The engine has printed the state that it could not store.
    pub fn learn_final_state(&self, text: &str) {
        let report = self.context.fetch(PromptAccess::None, |reader| {
            reader.report(State::parse(text)?.record()?)
        });
        lock(&self.progress).has_final_state =
            report.and_then(|report| self.context.learn(report)).is_ok();
    }

    /// Ends a pull that is no longer needed, and says why output was withheld, if any was.
    pub fn close(&self) -> Option<Error> {
        let seen = &mut *lock(&self.progress);
        let is_cancelled = &self.context.sources.is_cancelled;
        is_cancelled.store(true, Ordering::SeqCst);
        self.join_pull(seen);
        is_cancelled.store(false, Ordering::SeqCst);
        seen.withheld.take()
    }
}
