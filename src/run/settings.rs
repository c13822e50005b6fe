//! What the user has asked for, from whichever layer.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::policy::Policy;
use crate::redact::OutputOptions;
use crate::review::Acceptance;
use crate::sources::CollectOptions;
use crate::terraform::Invocation;

pub struct Settings {
    pub binary: Option<OsString>,
    pub policy: Policy,
    pub output: OutputOptions,
    pub collect_options: CollectOptions,
    /// The settings files that were read.
    pub files: Vec<PathBuf>,
    pub review: ReviewOptions,
    pub stdout_rule: StdoutRule,
    /// `None`: `plan` saves a private plan where it safely can, and an apply is left alone.
    pub plans_first: Option<bool>,
}

pub struct ReviewOptions {
    pub shows_diff: bool,
    pub as_markdown: bool,
    pub acceptance: Acceptance,
}

#[derive(Clone, Copy)]
pub struct StdoutRule {
    pub masks_data: bool,
    pub leaves_json_raw: bool,
    /// A program below `exec` has started this tfsafe as its engine.
    pub is_stand_in: bool,
}

impl StdoutRule {
    /// Data stays data: what a program asked for by name is masked only on request.
    pub fn masks(self, invocation: &Invocation) -> bool {
        let is_raw_json =
            self.leaves_json_raw && invocation.is(&["show"]) && invocation.has("json");
        self.masks_data || !invocation.prints_data() && !is_raw_json
    }
}
