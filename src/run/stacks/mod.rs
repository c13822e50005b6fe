//! The stacks of a repository, for tfsafe's own commands. Each is judged with its own settings and its own
//! public text, and then all their secrets are put together.
//!
//! `tfsafe exec -- cat ../db/terraform.tfvars` in `stacks/app` reads `stacks/db` and every other stack too.
//! They are read side by side, and of each only its secrets are kept.

mod reader;
mod stack;

pub use self::stack::{Relation, Stack};

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, anyhow};
use rustc_hash::FxHashSet;

use self::reader::read_stack;
use self::stack::Reading;
use super::context::RunContext;
use super::gaps::RunStage;
use crate::inventory::Origin;
use crate::locking::lock;
use crate::notice::Progress;
use crate::policy::{Gap, GapKind};
use crate::terraform::PlanFile;
use crate::{files, parallel};

/// The warning names no more stacks than this.
const MOST_NAMED: usize = 8;

pub struct Stacks {
    pub stacks: Vec<Stack>,
    /// They are those of the whole repository, for text that may be about any of them.
    pub are_for_any_text: bool,
    /// Any stack may use them.
    pub variables_files: Vec<PathBuf>,
    /// What has failed already, and where.
    pub unread: Vec<(PathBuf, Error)>,
}

impl Stacks {
    /// Has the stack of the working folder read `plan` too.
    pub fn add_piped_plan(&mut self, name: PathBuf, plan: &Arc<PlanFile>) {
        let mut stacks = self.stacks.iter_mut();
        if let Some(own) = stacks.find(|stack| stack.relation == Relation::Own) {
            own.piped_plan = Some((name, Arc::clone(plan)));
        }
    }

    /// Spares a second reading of a file of the working folder.
    pub fn leave_out(&mut self, file: &Path) {
        for stack in &mut self.stacks {
            let is_read = stack.relation == Relation::Own;
            stack.files.retain(|(path, _)| !(is_read && path == file));
        }
    }
}

/// Where each state and plan that was read has its sensitive values.
pub type MarkedValues = BTreeMap<PathBuf, Vec<Origin>>;

impl RunContext {
    /// Nothing here is refused: all that can't be read is one gap.
    pub fn learn_from_stacks(
        &self,
        Stacks {
            stacks,
            are_for_any_text,
            variables_files,
            mut unread,
        }: Stacks,
        progress: &Progress,
    ) -> MarkedValues {
        let reading = Reading {
            engine: &self.sources.engine,
            purpose: self.sources.collect_options.purpose,
            is_for_any_text: are_for_any_text,
        };
        let waiting = stacks.iter().filter(|stack| stack.may_pull_state(reading));
        let waiting = waiting.count();
        progress.start("reading stacks", stacks.len());
        let read = parallel::map(stacks, waiting, |stack| {
            let secrets = read_stack(&stack, reading);
            progress.advance();
            secrets
        });
        let (mut secrets, mut declared, mut marked) =
            (Vec::new(), FxHashSet::default(), MarkedValues::new());
        for stack in read {
            secrets.push(stack.secrets);
            declared.extend(stack.declared);
            marked.extend(stack.marked);
            lock(&self.unheld_in_other_stacks).extend(stack.unheld);
            self.sources.other_states.add(stack.other_states);
            unread.extend(stack.failure.map(|cause| (stack.folder, cause)));
        }
        self.learn_shared(secrets);

        let is_declared = |name: &str| declared.contains(name);
        let mut report = self.sources.report_on_given(&is_declared);
        for path in variables_files {
            match self.sources.report_on_variables_file(&path, &is_declared) {
                Ok(of_file) => report.candidates.extend(of_file.candidates),
                Err(cause) => unread.push((path, cause)),
            }
        }
        self.learn(report);
        self.go_on_without(&unread);
        marked
    }

    /// One line for all of them, with the cause of the first.
    pub fn go_on_without(&self, unread: &[(PathBuf, Error)]) {
        let Some(((first, cause), others)) = unread.split_first() else {
            return;
        };
        let names = others
            .iter()
            .take(MOST_NAMED)
            .map(|(path, _)| files::shown(path));
        let mut names: Vec<String> = names.collect();
        names.extend(
            (others.len() > MOST_NAMED).then(|| format!("and {} more", others.len() - MOST_NAMED)),
        );
        let also = match others {
            [] => String::new(),
            _ => format!(" (also not fully read: {})", names.join(", ")),
        };
        let line =
            format!("{}: {cause:#}{also}", files::shown(first)).replace(char::is_control, " ");
        let _ = self.meet(
            &Gap::new(GapKind::Elsewhere, anyhow!(line)),
            RunStage::Running,
        );
    }
}
