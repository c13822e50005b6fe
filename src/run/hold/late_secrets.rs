//! Reads what a run records. Both output streams share one of these.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Once, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Error, Result, anyhow};

use super::background::BackgroundRead;
use super::step::{Awaited, ReadStatus, Reads, RecordKind, Treatment};
use crate::files::{self, Stamp};
use crate::locking::lock;
use crate::notice;
use crate::policy::{Gap, GapKind};
use crate::process::MemoryPipe;
use crate::run::context::RunContext;
use crate::run::gaps::RunStage;
use crate::run::parse::Event;
use crate::run::place::Suspects;
use crate::sources::SavedFile;
use crate::terraform::{HelperFailure, PlanFile, PromptAccess, State, ZIP_END_BYTES, is_whole_zip};

const NOT_SAVED: &str = "the plan was not saved where tfsafe can read it";
const FAILURE_TO_SAVE: &str = "Failed to write plan file";
/// Longer than `state pull` takes when all is well.
const BEFORE_NOTICE: Duration = Duration::from_secs(10);

/// Where the secrets will be that are not known when the program starts.
pub enum SecretSource {
    Nothing,
    /// In the state, which is pulled while the engine prints it.
    PriorState,
    /// In the state that an apply or an import leaves.
    NewState,
    /// With the tfsafe that Terragrunt starts as its engine.
    InnerRun,
    /// In the state of the folder where `exec` runs a program. It is read beside the program, if at all.
    OwnState,
    /// In a plan. If it `is_needed`, nothing of it is shown without it.
    Plan {
        source: PlanSource,
        is_needed: bool,
    },
}

#[derive(Clone)]
pub enum PlanSource {
    /// With the stamp of what was there before the run.
    File(PathBuf, Option<Stamp>),
    Pipe(MemoryPipe),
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

impl PlanSource {
    /// Unless the plan `is_due`, the engine may be in the middle of writing it.
    fn is_written(&self, is_due: bool) -> bool {
        match self {
            Self::Pipe(pipe) => {
                pipe.peek(|bytes| is_whole_zip(bytes) || is_due && !bytes.is_empty())
            }
            Self::File(file, before) => {
                let is_whole =
                    || files::read_end::<ZIP_END_BYTES>(file).is_ok_and(|end| is_whole_zip(&end));
                files::stamp(file) != *before && file.is_file() && (is_due || is_whole())
            }
        }
    }

    fn read(&self, context: &RunContext) -> Result<SavedFile> {
        let saved = match self {
            Self::Pipe(pipe) => {
                let plan = PlanFile::read(io::Cursor::new(pipe.take()))
                    .and_then(|plan| plan.context("its format is unknown"));
                SavedFile::Plan(plan.context("can't read the plan")?)
            }
            Self::File(file, _) => context
                .fetch_late(|reader| reader.saved(file))?
                .context("the plan was not saved; is the disk full?")?,
        };
        context.learn(context.fetch(PromptAccess::None, |reader| reader.report(saved.record()?))?);
        Ok(saved)
    }
}

pub struct LateSecrets {
    pub context: Arc<RunContext>,
    pub source: SecretSource,
    pub suspects: Suspects,
    started: Instant,
    started_at: SystemTime,
    prior_state: BackgroundRead<()>,
    prior_state_with_prompts: BackgroundRead<()>,
    new_state: BackgroundRead<()>,
    plan: BackgroundRead<SavedFile>,
    /// A wrapper has had the plan saved there instead.
    other_plan: OnceLock<PlanSource>,
    seen: Seen,
    /// Why output was withheld.
    refusal: Mutex<Option<Error>>,
    notice_of_holding: Once,
}

/// What either stream has seen of the engine.
#[derive(Default)]
struct Seen {
    has_waited_for_lock: AtomicBool,
    has_lock: AtomicBool,
    has_changed_things: AtomicBool,
    /// The secrets of the last state that it printed have been learnt.
    knows_printed_state: AtomicBool,
    /// It printed its final state, so there is no better one to read.
    has_final_state: AtomicBool,
    /// It can't write to the pipe that only tfsafe asked for.
    could_not_save: AtomicBool,
    has_failed: AtomicBool,
}

impl LateSecrets {
    pub fn new(context: &Arc<RunContext>, source: SecretSource) -> Arc<Self> {
        let late = Arc::new(Self {
            suspects: Suspects::find(context, matches!(source, SecretSource::Plan { .. })),
            context: Arc::clone(context),
            source,
            started: Instant::now(),
            started_at: SystemTime::now(),
            prior_state: BackgroundRead::default(),
            prior_state_with_prompts: BackgroundRead::default(),
            new_state: BackgroundRead::default(),
            plan: BackgroundRead::default(),
            other_plan: OnceLock::new(),
            seen: Seen::default(),
            refusal: Mutex::default(),
            notice_of_holding: Once::new(),
        });
        if late.awaited() == Awaited::PriorState {
            late.ask(RecordKind::PriorState, late.started);
        } else if late.awaited() == Awaited::OwnState {
            late.read_own_state();
        }
        late
    }

    fn read_own_state(&self) {
        let context = Arc::clone(&self.context);
        self.prior_state
            .start(self.started, move || context.read_own_state());
        // The program may change a file, or run `init`, so what takes no time is settled before it starts.
        if !self.context.must_ask_for_state() {
            self.prior_state.finish();
        }
    }

    /// The status that a program's output is masked by, when the folder's state could not be read.
    fn without_own_state(&self) -> ReadStatus {
        let context = &self.context;
        // Before `init`, the folder has got no secret from its state. After it, a stand-in tells of them.
        let is_before_init = self
            .prior_state
            .failure()
            .is_some_and(|cause| HelperFailure::is_for_want_of_init(&cause));
        if is_before_init
            || context.inner_runs.has_started()
            || context.sources.collect_options.allows_missing_state
        {
            ReadStatus::Done
        } else {
            ReadStatus::Failed
        }
    }

    /// Call this after the program has ended: a Terraform that it started may have read the state instead.
    pub fn warn_of_unread_state(&self) {
        if let Some(cause) = self.prior_state.failure()
            && !self.context.sources.is_cancelled.load(SeqCst)
        {
            self.context.warn_of_unread_state(cause);
        }
    }

    /// The user has stopped a program, whose last text may be waiting for a backend.
    pub fn hurry(&self) {
        if self.awaited() == Awaited::OwnState {
            self.context.sources.is_cancelled.store(true, SeqCst);
        }
    }

    /// A program that seems to hang must not be blamed for a slow backend.
    pub(super) fn note_holding(&self) {
        if self.awaited() == Awaited::OwnState && self.started.elapsed() >= BEFORE_NOTICE {
            self.notice_of_holding.call_once(|| {
                notice::say("the program is running, but its output waits until the state is read; --no-remote skips that")
            });
        }
    }

    /// For data that goes out unmasked below `exec`, which is safe only while the outer tfsafe knows all our secrets.
    pub fn withhold_unless_outer_knows(&self, data: &mut Vec<u8>) {
        self.context.tell_outer();
        if !data.is_empty() && !self.context.has_outer_run() {
            data.clear();
            *lock(&self.refusal) = Some(anyhow!(
                "the output was withheld, because `tfsafe exec` could not be told to mask it"
            ));
        }
    }

    pub(super) fn awaited(&self) -> Awaited {
        match self.source {
            SecretSource::Nothing => Awaited::Nothing,
            SecretSource::PriorState => Awaited::PriorState,
            SecretSource::NewState if self.context.sources.invocation.is(&["import"]) => {
                Awaited::ImportedState
            }
            SecretSource::NewState => Awaited::NewState,
            SecretSource::InnerRun => Awaited::InnerRun,
            SecretSource::OwnState => Awaited::OwnState,
            SecretSource::Plan { is_needed, .. } => Awaited::Plan { is_needed },
        }
    }

    /// For text that was `printed` then.
    pub(super) fn reads(&self, printed: Instant) -> Reads {
        let prior_state = match self.prior_state_with_prompts.reading(self.started) {
            _ if self.context.has_state() => ReadStatus::Done,
            ReadStatus::NotAsked => self.prior_state.reading(self.started),
            ReadStatus::Refused => ReadStatus::Failed,
            reading => reading,
        };
        let awaited = match self.source {
            SecretSource::NewState if self.seen.has_final_state.load(SeqCst) => ReadStatus::Done,
            SecretSource::NewState => self.new_state.reading(printed),
            SecretSource::Plan { .. } => self.plan.reading(self.started),
            SecretSource::InnerRun if self.context.inner_runs.has_started() => ReadStatus::Done,
            SecretSource::InnerRun => ReadStatus::Running,
            SecretSource::OwnState
                if matches!(prior_state, ReadStatus::Refused | ReadStatus::Failed) =>
            {
                self.without_own_state()
            }
            _ => prior_state,
        };
        Reads {
            prior_state,
            awaited,
        }
    }

    pub(super) fn ask(&self, source: RecordKind, printed: Instant) {
        let (context, started_at) = (Arc::clone(&self.context), self.started_at);
        match source {
            RecordKind::PriorState => self
                .prior_state
                .start(self.started, move || context.read_state(PromptAccess::None)),
            RecordKind::PriorStateWithPrompts => self
                .prior_state_with_prompts
                .start(self.started, move || context.read_state(context.access)),
            RecordKind::NewState => self.new_state.start(printed, move || {
                let report = context.fetch_late(|reader| {
                    reader.final_state(started_at, &|record| reader.report(record))
                });
                report.map(|report| context.learn(report))
            }),
            RecordKind::Plan => self.look_for_plan(true),
        }
    }

    /// Starts to read the plan if it has been written.
    pub fn look_for_plan(&self, is_due: bool) {
        if let SecretSource::Plan { source, .. } = &self.source
            && self.plan.reading(self.started) == ReadStatus::NotAsked
            && let source = self.other_plan.get().unwrap_or(source)
            && source.is_written(is_due)
        {
            let (source, context) = (source.clone(), Arc::clone(&self.context));
            self.plan.start(self.started, move || source.read(&context));
        }
    }

    /// Whether the plan has come to where tfsafe asked for it.
    pub fn has_own_plan(&self) -> bool {
        self.other_plan.get().is_none() && self.plan.reading(self.started) != ReadStatus::NotAsked
    }

    /// The plan that was read, for the step that applies it.
    pub fn take_plan(&self) -> Result<SavedFile, Arc<Error>> {
        self.plan
            .take()
            .unwrap_or_else(|| Err(anyhow!(NOT_SAVED).into()))
    }

    /// What becomes of held text whose `source` can't be had.
    pub(super) fn give_up(&self, source: RecordKind, has_body: bool) -> Treatment {
        let (failure, stage) = match source {
            // What is held may be an apply's error, which must never be lost.
            RecordKind::NewState => (self.new_state.failure(), RunStage::Running),
            RecordKind::Plan => (
                self.plan
                    .failure()
                    .or_else(|| Some(anyhow!(NOT_SAVED).into())),
                match self.awaited() {
                    Awaited::Plan { is_needed: true } => {
                        RunStage::CanRefuse("the plan was withheld, and nothing was applied")
                    }
                    _ => RunStage::Running,
                },
            ),
            RecordKind::PriorState | RecordKind::PriorStateWithPrompts => (
                self.prior_state_with_prompts
                    .failure()
                    .or_else(|| self.prior_state.failure()),
                RunStage::CanRefuse(if has_body {
                    "the output was withheld"
                } else {
                    "the refresh lines were left out"
                }),
            ),
        };
        let cause =
            failure.unwrap_or_else(|| anyhow!("the state could not be read in time").into());
        match self.context.meet(&Gap::new(GapKind::Record, cause), stage) {
            Ok(()) => Treatment::SuspectAll,
            Err(refusal) => {
                *lock(&self.refusal) = Some(refusal);
                Treatment::Withhold
            }
        }
    }

    pub fn note(&self, event: &Event) {
        let seen = &self.seen;
        match (event, &self.source) {
            (_, SecretSource::Nothing | SecretSource::InnerRun | SecretSource::OwnState) => {}
            (Event::LockWait, _) => seen.has_waited_for_lock.store(true, SeqCst),
            (Event::Read | Event::Change | Event::PlanStart, _)
                if !seen.has_lock.swap(true, SeqCst) =>
            {
                self.read_state_if_stale()
            }
            (
                Event::Diagnostic { summary, .. },
                SecretSource::Plan {
                    source: PlanSource::Pipe(_),
                    ..
                },
            ) if summary == FAILURE_TO_SAVE => seen.could_not_save.store(true, SeqCst),
            (Event::SavedTo(file), SecretSource::Plan { .. }) if !self.has_own_plan() => {
                let file = self.context.sources.invocation.folder().join(file);
                let _ = self.other_plan.set(PlanSource::File(file, None));
            }
            _ => {}
        }
        if matches!(event, Event::Change | Event::Applied) {
            seen.has_changed_things.store(true, SeqCst);
        }
    }

    /// The engine has won the lock. Whoever had it before may have written new secrets.
    fn read_state_if_stale(&self) {
        let (context, invocation) = (&self.context, &self.context.sources.invocation);
        let is_stale = match context.local_state() {
            Some(_) => context.is_local_state_stale(),
            // A JSON stream does not tell of the wait.
            None => {
                invocation.values("lock-timeout").next().is_some()
                    && (self.seen.has_waited_for_lock.load(SeqCst) || invocation.has("json"))
            }
        };
        if is_stale
            && context.has_state()
            && invocation.saved_file().is_none()
            && let Err(error) = context.read_state(PromptAccess::None)
        {
            context.learn(Gap::new(GapKind::Record, error).into());
        }
    }

    pub fn is_apply(&self) -> bool {
        self.awaited() == Awaited::NewState
    }

    /// The engine has printed a state, which may be its final one.
    pub fn learn_printed_state(&self, text: &str) {
        let report = self.context.fetch(PromptAccess::None, |reader| {
            reader.report(State::parse(text)?.record()?)
        });
        let is_learnt = report.map(|report| self.context.learn(report)).is_ok();
        self.seen.knows_printed_state.store(is_learnt, SeqCst);
    }

    /// The engine could not store the state that it has printed last.
    pub fn note_final_state(&self) {
        let is_known = self.seen.knows_printed_state.load(SeqCst);
        self.seen.has_final_state.store(is_known, SeqCst);
    }

    pub fn note_exit(&self, code: u8) {
        // 2 is a plan with changes.
        self.seen.has_failed.store(!matches!(code, 0 | 2), SeqCst);
    }

    pub fn has_failed(&self) -> bool {
        self.seen.has_failed.load(SeqCst)
    }

    pub(super) fn has_changed_things(&self) -> bool {
        self.seen.has_changed_things.load(SeqCst)
    }

    pub fn could_not_save(&self) -> bool {
        self.seen.could_not_save.load(SeqCst)
    }

    /// Ends the reads that are no longer needed, and says why output was withheld, if any was.
    pub fn close(&self) -> Option<Error> {
        self.look_for_plan(!self.has_failed());
        self.plan.finish();
        let is_cancelled = &self.context.sources.is_cancelled;
        is_cancelled.store(true, SeqCst);
        self.prior_state.finish();
        is_cancelled.store(false, SeqCst);
        // Behind a wrapper, the plan may have gone out as text that was not recognised.
        if self.awaited() == (Awaited::Plan { is_needed: false })
            && self.plan.reading(self.started) != ReadStatus::Done
            && !self.has_failed()
            && !self.suspects.after_data_sources(&self.context).is_empty()
        {
            self.give_up(RecordKind::Plan, true);
        }
        lock(&self.refusal).take()
    }
}
