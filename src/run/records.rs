//! Reads the prior state and a saved plan into the context of a run.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Error, Result, anyhow};

use super::context::RunContext;
use super::gaps::{BEFORE_START, RunStage};
use crate::locking::lock;
use crate::policy::{Gap, GapKind, Report};
use crate::sources::{RemoteState, SavedFile, Sources, cannot_read_plan, is_remote_plan};
use crate::terraform::{DEFAULT_WORKSPACE, NotInitialised, PlanFile, PromptAccess};
use crate::{files, notice};

impl RunContext {
    /// Whether the prior state has been read, or the user has allowed going on without it.
    pub fn has_state(&self) -> bool {
        self.has_state.load(Ordering::SeqCst)
    }

    /// Whether a local state has been written since it was read.
    pub fn is_local_state_stale(&self) -> bool {
        self.local_state()
            .is_some_and(|path| files::stamp(&path) != *lock(&self.state_stamp))
    }

    fn fetch_state(&self, access: PromptAccess) -> Result<Report> {
        *lock(&self.state_stamp) = self.local_state().and_then(|path| files::stamp(&path));
        self.fetch(access, |reader| {
            reader.state(&|record| reader.report(record))
        })
    }

    pub fn read_state(&self, access: PromptAccess) -> Result<()> {
        self.learn(self.fetch_state(access)?);
        self.has_state.store(true, Ordering::SeqCst);
        Ok(())
    }

    pub fn local_state(&self) -> Option<PathBuf> {
        self.sources
            .project
            .backend
            .local_path(&self.sources.invocation)
    }

    /// Whether reading the state takes a call to the engine, which may wait for a backend.
    pub fn must_ask_for_state(&self) -> bool {
        let Sources {
            project,
            invocation,
            ..
        } = &self.sources;
        let is_at_hand = self.local_state().is_some() && !project.is_encrypted;
        !is_at_hand && project.backend.is_usable(invocation)
    }

    /// For commands that must work whatever has become of the state. It starts no process.
    pub fn read_state_if_at_hand(&self) {
        let Some(path) = self.local_state() else {
            return;
        };
        let read = self.fetch(PromptAccess::None, |reader| reader.report_at_hand(&path));
        let report = read.unwrap_or_else(|error| Gap::new(GapKind::OptionalState, error).into());
        let _ = self.learn_or_refuse(report, GapKind::OptionalState, RunStage::Running);
    }

    /// For `exec`, whose program has the terminal, so that nothing can be asked.
    pub fn read_own_state(&self) -> Result<()> {
        self.note_configured_states();
        let Sources {
            project,
            invocation,
            ..
        } = &self.sources;
        if !project.backend.is_usable(invocation) && !self.sources.is_backend_off_limits() {
            return Err(Error::new(NotInitialised).context("can't read the state"));
        }
        self.read_state(PromptAccess::None)
    }

    /// Warns that the state could not be read, unless a run below `exec` has read it instead.
    pub fn warn_of_unread_state(&self, cause: impl Into<Arc<Error>>) {
        if !self.inner_runs.covers(self.sources.invocation.folder()) {
            let _ = self.meet(&Gap::new(GapKind::OptionalState, cause), RunStage::Running);
        }
    }

    fn note_configured_states(&self) {
        self.sources
            .other_states
            .add(RemoteState::configured(&self.sources.receivers));
    }

    pub fn require_state(&self) -> Result<()> {
        if !self.sources.invocation.only_reads() {
            self.note_configured_states();
        }
        self.require("the state", || self.fetch_state(self.access))
    }

    /// A plan holds the state that it starts from, so only a local one is worth reading first.
    pub fn require_state_unless_remote(&self) -> Result<()> {
        match self.local_state() {
            Some(_) => self.require("the state", || self.fetch_state(self.access)),
            None => Ok(()),
        }
    }

    /// `plan` is what has been read of `file` already. That it is missing is the engine's to report.
    pub fn require_saved(&self, file: &Path, plan: Option<PlanFile>) -> Result<Option<SavedFile>> {
        let mut read = None;
        self.require("the saved plan", || {
            let report = self.fetch(self.access, |reader| {
                let saved = plan.map_or_else(
                    || reader.saved(file),
                    |plan| Ok(Some(SavedFile::Plan(plan))),
                )?;
                saved.map_or(Ok(Report::default()), |saved| {
                    let record = read.insert(saved).record();
                    let report = record.and_then(|record| reader.report(record));
                    report.with_context(|| cannot_read_plan(file))
                })
            });
            report.or_else(|error| match is_remote_plan(file) {
                true => Ok(self.report_without_remote_plan()),
                false => Err(error),
            })
        })?;
        Ok(read)
    }

    /// Only an admin may have its JSON, but anyone who may see the run can show or apply it.
    fn report_without_remote_plan(&self) -> Report {
        let mut report = self
            .fetch_state(self.access)
            .unwrap_or_else(|error| Gap::new(GapKind::OptionalState, error).into());
        let cause = anyhow!(
            "you are not permitted to read the saved plan as JSON, so secrets that are only in the plan are masked only if they look generated"
        );
        report.gaps.push(Gap::new(GapKind::RemotePlan, cause));
        report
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
    fn require(&self, what: &str, read: impl FnOnce() -> Result<Report>) -> Result<()> {
        let report = notice::while_waiting_for(what, read)
            .unwrap_or_else(|error| Gap::new(GapKind::Record, error).into());
        self.learn_or_refuse(report, GapKind::Record, BEFORE_START)?;
        self.has_state.store(true, Ordering::SeqCst);
        Ok(())
    }
}
