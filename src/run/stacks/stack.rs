//! One stack of a repository, and what a command may do to read it.

use std::path::PathBuf;
use std::sync::Arc;

use crate::process::NotFound;
use crate::run::settings::Settings;
use crate::sources::{Purpose, StackFiles};
use crate::terraform::{Engine, FileKind, Flag, Invocation, PlanFile, data_folder};

pub struct Stack {
    pub folder: PathBuf,
    pub files: StackFiles,
    /// A saved plan that is in no file, with the name that it goes by.
    pub piped_plan: Option<(PathBuf, Arc<PlanFile>)>,
    pub settings: Arc<Settings>,
    pub relation: Relation,
}

/// What a stack is to the command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    /// That of the working folder. The command reads its configuration and its state itself.
    Own,
    /// The command is about it too: it is below the working folder, or has a file that was named.
    AskedFor,
    /// It is only in the same repository. Its files are read, but no engine is started for it.
    Elsewhere,
}

/// What is the same for all the stacks of one command.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub engine: &'a Result<Engine, NotFound>,
    /// Of the command.
    pub purpose: Purpose,
    /// The secrets are for text that may be about any stack, and are not listed for each.
    pub is_for_any_text: bool,
}

impl Stack {
    /// Whether reading it may mean waiting for a backend.
    pub(super) fn may_pull_state(&self, reading: Reading) -> bool {
        self.reads_own_state(reading)
            && !self.settings.collect_options.asks_no_backend
            && self.is_initialised()
    }

    pub(super) fn has_records(&self, reading: Reading) -> bool {
        self.files
            .iter()
            .any(|(_, kind)| *kind != FileKind::Variables)
            || self.piped_plan.is_some()
            || self.may_pull_state(reading)
    }

    /// Below `exec`, each engine tells what it reads.
    pub(super) fn may_start_engine(&self, reading: Reading) -> bool {
        reading.purpose != Purpose::Program && self.relation != Relation::Elsewhere
    }

    /// That of the selected workspace. A local one is among the files as well.
    pub(super) fn reads_own_state(&self, reading: Reading) -> bool {
        self.may_start_engine(reading) && self.relation != Relation::Own
    }

    pub(super) fn is_initialised(&self) -> bool {
        data_folder(&self.invocation()).is_dir()
    }

    pub(super) fn invocation(&self) -> Invocation {
        Invocation::parse(vec![Flag::argument("chdir", &self.folder), "plan".into()])
    }

    pub(super) fn files_of_kind(&self, wanted: FileKind) -> impl Iterator<Item = &PathBuf> {
        let files = self.files.iter();
        files.filter_map(move |(path, kind)| (*kind == wanted).then_some(path))
    }
}
