//! The file that `apply` or `show` is given.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use anyhow::{Context, Result};

use crate::config::{Module, modules_from_copies};
use crate::files;
use crate::hidden::Hidden;
use crate::terraform::{PlanFile, Record, ShownJson, State, json_in};

pub const PLAN_HAS_FAILED: &str = "this plan failed, so it is incomplete";

/// A saved plan, or a state that was named in its place.
pub enum SavedFile {
    Plan(PlanFile),
    State(Hidden<String>),
    /// The engine's `show -json` of a file that could not be read directly.
    Shown(Hidden<String>),
}

impl SavedFile {
    pub fn record(&self) -> Result<Record<'_>> {
        match self {
            Self::Plan(plan) => plan.record(),
            Self::State(text) => State::parse(text.expose())?.record(),
            Self::Shown(text) => Ok(ShownJson::parse(json_in(text.expose()))?.record()),
        }
    }

    pub fn is_plan(&self) -> bool {
        match self {
            Self::Plan(_) => true,
            Self::State(_) => false,
            Self::Shown(text) => {
                ShownJson::parse(json_in(text.expose())).is_ok_and(|shown| shown.is_plan())
            }
        }
    }

    pub fn has_failed(&self) -> bool {
        match self {
            Self::Plan(plan) => plan.has_failed(),
            Self::State(_) => false,
            Self::Shown(text) => {
                ShownJson::parse(json_in(text.expose())).is_ok_and(|shown| shown.errored)
            }
        }
    }

    /// `None` unless the file is there, and is a plan in the known format.
    pub fn plan_in(path: &Path) -> Result<Option<PlanFile>> {
        let file = path
            .is_file()
            .then(|| File::open(path))
            .and_then(io::Result::ok);
        let plan = file
            .map(|file| PlanFile::read(BufReader::new(file)))
            .transpose();
        Ok(plan.with_context(|| cannot_read_plan(path))?.flatten())
    }
}

/// The plan's own copy of the configuration in `folder`.
pub fn modules_in(plan: &PlanFile, folder: &Path) -> Result<Vec<Module>> {
    let copies = plan.modules.iter();
    modules_from_copies(
        copies.map(|copy| (&*copy.key, folder.join(&copy.dir), &copy.files.expose()[..])),
    )
}

pub fn cannot_read_plan(path: &Path) -> String {
    format!("can't read the plan in {}", files::shown(path))
}

/// Whether the file is only a bookmark for a plan that HCP Terraform keeps.
pub fn is_remote_plan(path: &Path) -> bool {
    const LONGEST: u64 = 4096;
    path.is_file()
        && files::read(path, LONGEST)
            .is_ok_and(|bytes| files::decode(&bytes).contains("\"remote_plan_format\""))
}
