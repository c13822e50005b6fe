//! The secrets of a run in progress: its sources, its store, and the ways to learn more.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Error, Result, anyhow};
use bstr::ByteSlice;

use super::settings::Settings;
use super::uplink::Uplink;
use crate::files::{self, Stamp};
use crate::limits::STATE_BYTES;
use crate::locking::lock;
use crate::notice;
use crate::policy::Report;
use crate::process::program::NotFound;
use crate::redact::masker::Masker;
use crate::redact::stream::Stream;
use crate::redact::view::map::plain_text;
use crate::sources::collector::{self, Collected, Sources, within_limits};
use crate::sources::other_states::Reference;
use crate::sources::recorded::{Fetcher, Saved, cannot_read_plan, report_on_json};
use crate::terraform::arguments::Invocation;
use crate::terraform::backend::DEFAULT_WORKSPACE;
use crate::terraform::engine::Engine;
use crate::terraform::helper::{Access, Refusal};
use crate::terraform::plan_file::archive::PlanFile;

pub struct Knowledge {
    pub sources: Sources,
    pub masker: Arc<Masker>,
    /// How a helper call that has the user's attention may ask for something.
    pub access: Access,
    pub settings_file: Option<PathBuf>,
    uplink: Option<Uplink>,
    has_state: AtomicBool,
    /// Of a local state, when it was last read.
    state_stamp: Mutex<Option<Stamp>>,
}

/// Stdin goes to a helper call only if the run itself will not read it.
fn access_for(sources: &Sources) -> Access {
    let invocation = &sources.invocation;
    let asks_for_approval = invocation.is(&["apply", "destroy"])
        && !invocation.has("auto-approve")
        && invocation.saved_file().is_none();
    if invocation.stdin_carries_data() {
        Access::TerminalDevice
    } else if asks_for_approval
        || invocation.prompts_for_variables() && !sources.project.missing.is_empty()
    {
        Access::Terminal
    } else {
        Access::Stdin
    }
}

impl Knowledge {
    /// Collects from all that is at hand. Without an `access`, the invocation decides it.
    pub fn gather(
        settings: Settings,
        invocation: Invocation,
        engine: Result<Engine, NotFound>,
        plan: Option<&PlanFile>,
        access: Option<Access>,
    ) -> Result<Arc<Self>> {
        let Collected { sources, report } =
            collector::collect(invocation, engine, settings.requests, plan)?;
        let masker = Masker::new(settings.policy, settings.output);
        let access = access
            .filter(|_| !sources.invocation.stdin_carries_data())
            .unwrap_or_else(|| access_for(&sources));
        let knowledge = Self {
            sources,
            masker,
            access,
            settings_file: settings.file,
            uplink: Uplink::inherited(),
            has_state: AtomicBool::new(false),
            state_stamp: Mutex::default(),
        };
        within_limits(&knowledge.sources.invocation, knowledge.learn(report))?;
        Ok(Arc::new(knowledge))
    }

    pub fn learn(&self, report: Report) -> Result<()> {
        let admitted = self.masker.admit(report);
        self.tell_outer();
        admitted
    }

    pub fn tell_outer(&self) {
        if let Some(uplink) = &self.uplink {
            uplink.tell(&self.masker);
        }
    }

    pub fn has_uplink(&self) -> bool {
        self.uplink.is_some()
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

    pub fn fetch<T>(&self, access: Access, read: impl FnOnce(Fetcher) -> T) -> T {
        let show = |question: &[u8]| notice::pass_on(&self.mask(&question.to_str_lossy()));
        read(Fetcher {
            sources: &self.sources,
            access,
            show: &show,
        })
    }

    /// Reads while the engine runs or has just ended: out of the reach of Ctrl-C, and only if that
    /// is refused, with the user's attention.
    pub fn fetch_late<T>(&self, read: impl Fn(Fetcher) -> Result<T>) -> Result<T> {
        match self.fetch(Access::None, &read) {
            Err(error) if error.is::<Refusal>() => self.fetch(self.access, &read),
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

    pub fn read_state(&self, access: Access) -> Result<()> {
        *lock(&self.state_stamp) = self.local_state().and_then(|path| files::stamp(&path));
        self.learn(self.fetch(access, |fetcher| {
            fetcher.state(&|record| fetcher.report(record))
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
            self.fetch(self.access, |fetcher| {
                fetcher.report_other_states(
                    Reference::configured(&self.sources.receivers),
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
            let report = self.fetch(self.access, |fetcher| {
                let saved =
                    plan.map_or_else(|| fetcher.saved(file), |plan| Ok(Some(Saved::Plan(plan))))?;
                saved.map_or(Ok(Report::default()), |saved| {
                    saved
                        .record()
                        .and_then(|record| fetcher.report(record))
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
            .downcast_ref::<Refusal>()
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
        let advice = match Refusal::is_for_want_of_init(error) {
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
