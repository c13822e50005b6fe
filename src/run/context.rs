//! The secrets of a run in progress: its sources, its store, and the ways to learn more.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Error, Result, anyhow};
use bstr::ByteSlice;

use super::settings::Settings;
use crate::files::{self, Stamp};
use crate::limits::STATE_BYTES;
use crate::locking::lock;
use crate::notice;
use crate::policy::Report;
use crate::process::program::NotFound;
use crate::redact::masker::Masker;
use crate::redact::stream::Stream;
use crate::redact::view::map::plain_text;
use crate::run::nested::{OuterRun, SharedSecrets};
use crate::sources::{
    Collected, RecordReader, RemoteState, SavedFile, Sources, cannot_read_plan, collect,
    report_on_json, within_limits,
};
use crate::terraform::{
    DEFAULT_WORKSPACE, Engine, HelperFailure, Invocation, PlanFile, PromptAccess,
};

pub struct RunContext {
    pub sources: Sources,
    pub masker: Arc<Masker>,
    /// How a helper call that has the user's attention may ask for something.
    pub access: PromptAccess,
    pub settings_file: Option<PathBuf>,
    outer_run: Option<OuterRun>,
    has_state: AtomicBool,
    /// Of a local state, when it was last read.
    state_stamp: Mutex<Option<Stamp>>,
}

/// Stdin goes to a helper call only if the run itself will not read it.
fn access_for(sources: &Sources) -> PromptAccess {
    let invocation = &sources.invocation;
    let asks_for_approval = invocation.is(&["apply", "destroy"])
        && !invocation.has("auto-approve")
        && invocation.saved_file().is_none();
    if invocation.stdin_carries_data() {
        PromptAccess::TerminalDevice
    } else if asks_for_approval
        || invocation.prompts_for_variables() && !sources.project.missing.is_empty()
    {
        PromptAccess::Terminal
    } else {
        PromptAccess::Stdin
    }
}

impl RunContext {
    /// Collects from all that is at hand. Without an `access`, the invocation decides it.
    pub fn gather(
        settings: Settings,
        invocation: Invocation,
        engine: Result<Engine, NotFound>,
        plan: Option<&PlanFile>,
        access: Option<PromptAccess>,
    ) -> Result<Arc<Self>> {
        let Collected { sources, report } = collect(invocation, engine, settings.requests, plan)?;
        let masker = Masker::new(settings.policy, settings.output);
        let access = access
            .filter(|_| !sources.invocation.stdin_carries_data())
            .unwrap_or_else(|| access_for(&sources));
        let context = Self {
            sources,
            masker,
            access,
            settings_file: settings.file,
            outer_run: OuterRun::inherited(),
            has_state: AtomicBool::new(false),
            state_stamp: Mutex::default(),
        };
        within_limits(&context.sources.invocation, context.learn(report))?;
        Ok(Arc::new(context))
    }

    pub fn learn(&self, report: Report) -> Result<()> {
        let admitted = self.masker.admit(report);
        self.tell_outer();
        admitted
    }

    pub fn learn_from_inner_run(
        &self,
        SharedSecrets { secrets, mirrors }: SharedSecrets,
    ) -> Result<()> {
        self.masker.change(|store| {
            mirrors
                .into_iter()
                .for_each(|mirror| store.add_mirror(mirror));
            secrets
                .into_iter()
                .try_for_each(|(secret, texts)| store.add(secret, texts))
        })?;
        self.tell_outer();
        Ok(())
    }

    fn tell_outer(&self) {
        if let Some(outer_run) = &self.outer_run {
            outer_run.tell(&self.masker);
        }
    }

    pub fn has_outer_run(&self) -> bool {
        self.outer_run.is_some()
    }

    pub fn learn_from_json(&self, text: &str) {
        let learnt = report_on_json(&self.sources, text).map(|report| self.learn(report));
        if let Some(Err(error)) = learnt {
            notice::warn(format_args!(
                "{error:#}; what the JSON below marks may show"
            ));
        }
    }

    pub fn mask(&self, text: &str) -> String {
        Stream::mask(&self.masker.redactor(), text)
    }

    pub fn fetch<T>(&self, access: PromptAccess, read: impl FnOnce(RecordReader) -> T) -> T {
        let show = |question: &[u8]| notice::pass_on(&self.mask(&question.to_str_lossy()));
        read(RecordReader {
            sources: &self.sources,
            access,
            show: &show,
        })
    }

    /// Reads while the engine runs or has just ended: out of the reach of Ctrl-C, and only if that
    /// is refused, with the user's attention.
    pub fn fetch_late<T>(&self, read: impl Fn(RecordReader) -> Result<T>) -> Result<T> {
        match self.fetch(PromptAccess::None, &read) {
            Err(error) if error.is::<HelperFailure>() => self.fetch(self.access, &read),
            answer => answer,
        }
    }

    pub fn has_state(&self) -> bool {
        self.has_state.load(Ordering::SeqCst)
    }

    /// Whether a local state has been written since it was read.
    pub fn is_local_state_stale(&self) -> bool {
        self.local_state()
            .is_some_and(|path| files::stamp(&path) != *lock(&self.state_stamp))
    }

    pub fn read_state(&self, access: PromptAccess) -> Result<()> {
        *lock(&self.state_stamp) = self.local_state().and_then(|path| files::stamp(&path));
        self.learn(self.fetch(access, |reader| {
            reader.state(&|record| reader.report(record))
        })?)?;
        self.has_state.store(true, Ordering::SeqCst);
        Ok(())
    }

    pub fn local_state(&self) -> Option<PathBuf> {
        self.sources
            .project
            .backend
            .local_path(&self.sources.invocation)
    }

    /// For commands that must work whatever has become of the state. It starts no process.
    pub fn read_state_if_at_hand(&self) {
        let bytes = self
            .local_state()
            .and_then(|path| files::read(&path, STATE_BYTES).ok());
        if let Some(report) =
            bytes.and_then(|bytes| report_on_json(&self.sources, &bytes.to_str_lossy()))
        {
            let _ = self.learn(report);
        }
    }

    /// The state, and the other states that a run without a saved plan will read.
    pub fn require_state(&self) -> Result<()> {
        self.require("the state", || self.read_state(self.access))?;
        let mut report = Report::default();
        if !self.sources.invocation.only_reads() && !self.sources.invocation.must_run_past_limits()
        {
            self.fetch(self.access, |reader| {
                reader.report_other_states(
                    RemoteState::configured(&self.sources.receivers),
                    &mut report,
                )
            });
        }
        self.learn(report)
    }

    /// A plan holds the state that it starts from, so only a local one is worth reading first.
    pub fn require_state_unless_remote(&self) -> Result<()> {
        match self.local_state() {
            Some(_) => self.require("the state", || self.read_state(self.access)),
            None => Ok(()),
        }
    }

    /// `plan` is what has been read of `file` already. That it is missing is the engine's to report.
    pub fn require_saved(&self, file: &Path, plan: Option<PlanFile>) -> Result<()> {
        self.require("the saved plan", || {
            let report = self.fetch(self.access, |reader| {
                let saved = plan.map_or_else(
                    || reader.saved(file),
                    |plan| Ok(Some(SavedFile::Plan(plan))),
                )?;
                saved.map_or(Ok(Report::default()), |saved| {
                    saved
                        .record()
                        .and_then(|record| reader.report(record))
                        .with_context(|| cannot_read_plan(file))
                })
            });
            self.learn(report?)?;
            self.has_state.store(true, Ordering::SeqCst);
            Ok(())
        })
    }

    pub fn can_read_plans_directly(&self) -> bool {
        let project = &self.sources.project;
        !project.backend.runs_remotely() && !project.is_encrypted
    }

    /// A workspace that only `TF_WORKSPACE` names may not exist yet, and two readers would race to
    /// create it.
    pub fn can_pull_beside(&self) -> bool {
        self.local_state().is_none()
            && env::var("TF_WORKSPACE")
                .ok()
                .is_none_or(|name| name.is_empty() || name == DEFAULT_WORKSPACE)
    }

    /// Reads something without which nothing is to be run, unless the user allows it.
    pub fn require(&self, what: &str, read: impl FnOnce() -> Result<()>) -> Result<()> {
        match within_limits(
            &self.sources.invocation,
            notice::while_waiting_for(what, read),
        ) {
            Ok(_) => Ok(()),
            Err(error) => self.refusal(&error, "nothing was run").map_or(Ok(()), Err),
        }
    }

    /// An error's text, with what the engine said about it, masked.
    pub fn explain(&self, error: &Error) -> String {
        let said = error
            .downcast_ref::<HelperFailure>()
            .map(|refusal| plain_text(self.mask(refusal.said.expose()).as_bytes()));
        let said =
            said.map(|said| format!(":\n{}", said.to_str_lossy().trim_matches(['\n', '╷', '╵'])));
        format!("{error:#}{}", said.unwrap_or_default())
    }

    /// Why `outcome`, and what to do about it. If the user allows going on, it only warns.
    pub fn refusal(&self, error: &Error, outcome: &str) -> Option<Error> {
        let cause = self.explain(error);
        if self.sources.requests.allows_missing_state {
            notice::warn(format_args!("{cause}\ngoing on without its secrets"));
            return None;
        }
        let advice = match HelperFailure::is_for_want_of_init(error) {
            true => "run `init` first",
            false => "to go on without its secrets, use --allow-missing-state",
        };
        let message = format!("{cause}\n{outcome}; {advice}");
        Some(if error.is::<NotFound>() {
            NotFound(message).into()
        } else {
            anyhow!(message)
        })
    }
}
