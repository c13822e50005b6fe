//! `--diff`, which reviews the plan that a run holds anyway.

use std::io::{self, IsTerminal};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;

use super::context::RunContext;
use crate::policy::{GapKind, Report};
use crate::process::isolated;
use crate::review::{Diff, find_changes};
use crate::sources::{PLAN_HAS_FAILED, SavedFile};
use crate::syntax::parse_json;
use crate::terraform::{Object, PromptAccess, Record, Role, Schemas};
use crate::{files, notice};

const PLAN_FIRST_HINT: &str =
    "--diff: there is no plan to read; --plan-first would show the diff before this question";

impl RunContext {
    /// In the form that the user has asked for. It has colours only `for_terminal`.
    pub fn diff_as_text(&self, diff: &Diff, saved: &SavedFile, for_terminal: bool) -> String {
        if self.review.as_markdown {
            diff.as_markdown(&self.masker, saved.has_failed())
        } else {
            diff.as_text(&self.masker, &self.sources.invocation, for_terminal)
        }
    }

    /// For an apply or a `show`.
    pub(super) fn show_diff_of_given(&self, given: Option<&SavedFile>) {
        let invocation = &self.sources.invocation;
        let plan = given.zip(invocation.saved_file().and_then(|file| files::stamp(&file)));
        let why = match invocation.saved_file() {
            _ if invocation.is(&["refresh"]) || invocation.asks_for_approval() => return,
            Some(_) => "the plan file can't be read",
            None => "add --plan-first, or apply a saved plan",
        };
        self.show_diff(plan.map(|(saved, (time, _))| (saved, time)).ok_or(why));
    }

    /// An apply that makes its own plan has no diff. With `--plan-first`, the engine does not ask.
    pub(super) fn diff_hint_before_question(&self) -> Option<&'static str> {
        let is_wanted = self.review.shows_diff && self.sources.invocation.asks_for_approval();
        is_wanted.then_some(PLAN_FIRST_HINT)
    }

    /// Whatever goes wrong in here, the run goes on as it would have. The error says why there is no plan.
    pub(super) fn show_diff(&self, plan: Result<(&SavedFile, SystemTime), &str>) {
        if !self.review.shows_diff {
            return;
        }
        let (saved, saved_at) = match plan {
            Ok(plan) => plan,
            Err(why) => {
                return notice::say(format_args!("--diff: there is no plan to read; {why}"));
            }
        };
        match catch_unwind(AssertUnwindSafe(|| self.diff_of(saved, saved_at))) {
            Ok(Ok(text)) if text.is_empty() => {}
            Ok(Ok(text)) => {
                notice::pass_on(if io::stderr().is_terminal() { "\n" } else { "" });
                if saved.has_failed() {
                    notice::warn(PLAN_HAS_FAILED);
                }
                notice::pass_on(&text);
            }
            Ok(Err(error)) => notice::say(format_args!("--diff: nothing was compared: {error:#}")),
            Err(_) => notice::say("--diff: nothing was compared"),
        }
    }

    /// Empty if it could only repeat the engine's `No changes`.
    fn diff_of(&self, saved: &SavedFile, saved_at: SystemTime) -> Result<String> {
        ensure!(!self.gaps.suspects_all(), "not all secrets are known");
        let mut record = saved.record()?;
        let marking = self.fetch(PromptAccess::None, |reader| {
            reader.add_marks(&mut record, false)
        });
        // Without its marks a change would be left out, and only a warning that came earlier says so.
        if !self.gaps.has(|unread| unread == GapKind::Schema) {
            marking?;
        }
        // The copy of the process must find nothing left to ask a backend or git.
        self.learn_all_for_diff();
        let (text, wants_schemas) =
            self.compare_apart((saved, saved_at), &record, &Schemas::default())?;
        match wants_schemas
            .then(|| self.schemas_for_diff(&record))
            .flatten()
        {
            Some(schemas) => Ok(self.compare_apart((saved, saved_at), &record, &schemas)?.0),
            None => Ok(text),
        }
    }

    /// A diff opens values that no other text prints, so it needs every other state, and what is committed.
    pub fn learn_all_for_diff(&self) {
        self.read_all_other_states();
        self.learn(Report {
            committed: Some(self.sources.own_files.committed()),
            ..Report::default()
        });
    }

    /// Without them, the diff only leaves more unknown, and says so.
    pub fn schemas_for_diff(&self, record: &Record) -> Option<Schemas> {
        self.fetch(PromptAccess::None, |reader| reader.schemas_of(record))
            .ok()
    }

    /// The diff as text, and whether it wants schemas. A copy of the process makes it, which may crash.
    fn compare_apart(
        &self,
        (saved, saved_at): (&SavedFile, SystemTime),
        record: &Record,
        schemas: &Schemas,
    ) -> Result<(String, bool)> {
        let is_terminal = io::stderr().is_terminal();
        let compare = || {
            let compared = find_changes(
                (saved, saved_at),
                record,
                &self.sources,
                &self.masker,
                schemas,
            );
            let compared = compared.map_err(|error| format!("{error:#}"))?;
            let is_planned_change = |one: &Object| one.role == Role::Change && one.may_change();
            let mut text = String::new();
            if !compared.diff.0.is_empty()
                || saved.has_failed()
                || record.objects.iter().any(is_planned_change)
            {
                text = self.diff_as_text(&compared.diff, saved, is_terminal);
            }
            Ok((text, compared.wants_schemas))
        };
        let timeout = self.sources.collect_options.helper_timeout;
        let answer = isolated(timeout, || json!(compare()).to_string())?
            .context("the comparison crashed, was interrupted, or ran past --helper-timeout")?;
        // The numbers of `--explain` must be given out in this process, which prints their legend.
        let compared = match self.masker.redactor().options.legend {
            Some(_) => compare(),
            None => parse_json(&answer)?,
        };
        compared.map_err(|cause: String| anyhow!(cause))
    }
}
