//! Reads one stack into an inventory of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result};

use super::MarkedValues;
use crate::inventory::{Inventory, SharedSecrets};
use crate::limits;
use crate::policy::{GapKind, Policy, Report};
use crate::process::NotFound;
use crate::run::settings::Settings;
use crate::sources::{
    CollectOptions, Collected, EngineCalls, Purpose, RecordReader, RemoteState, SavedFile, Sources,
    StackFiles, cannot_read_plan, collect,
};
use crate::terraform::{Engine, FileKind, Flag, Invocation, PlanFile, PromptAccess, data_folder};

pub struct Stack {
    pub folder: PathBuf,
    pub files: StackFiles,
    pub settings: Arc<Settings>,
    pub own_state: OwnState,
}

/// What becomes of the state of the selected workspace. A local one is among the files as well.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnState {
    Read,
    /// The command has read it already, and the configuration too.
    Known,
    /// No engine is started now, since those below `exec` tell what they read.
    LeftToEngines,
}

#[derive(Default)]
pub struct StackSecrets {
    pub folder: PathBuf,
    pub secrets: SharedSecrets,
    /// The variables that it calls sensitive.
    pub declared: Vec<String>,
    pub marked: MarkedValues,
    /// The other stacks' remote states that it reads. They are asked only if that matters.
    pub other_states: Vec<RemoteState>,
    /// The first thing that could not be read.
    pub failure: Option<Error>,
}

struct StackReader<'a> {
    stack: &'a Stack,
    engine: Result<Engine, NotFound>,
    policy: Policy,
    inventory: Inventory,
    found: StackSecrets,
}

impl Stack {
    pub(super) fn read(&self, engine: &Result<Engine, NotFound>) -> StackSecrets {
        let is_initialised = data_folder(&self.invocation()).is_dir();
        let engine = match engine {
            Ok(engine) if is_initialised && self.own_state != OwnState::LeftToEngines => {
                Ok(engine.clone())
            }
            Ok(_) => Err(NotFound(
                "it is not initialised; run `init`, or use --no-remote".into(),
            )),
            Err(missing) => Err(missing.clone()),
        };
        let mut reading = StackReader {
            stack: self,
            engine,
            policy: self.settings.policy.for_another_stack(),
            inventory: Inventory::default(),
            found: StackSecrets::default(),
        };
        reading.attempt(StackReader::all_but_plans);
        for path in self.files_of_kind(FileKind::Plan) {
            reading.attempt(|reading| reading.plan(path));
        }
        StackSecrets {
            folder: self.folder.clone(),
            secrets: reading.inventory.share_as_stack(&self.folder),
            ..reading.found
        }
    }

    fn invocation(&self) -> Invocation {
        Invocation::parse(vec![Flag::argument("chdir", &self.folder), "plan".into()])
    }

    fn files_of_kind(&self, wanted: FileKind) -> impl Iterator<Item = &PathBuf> {
        let files = self.files.iter();
        files.filter_map(move |(path, kind)| (*kind == wanted).then_some(path))
    }
}

fn reader(sources: &Sources) -> RecordReader<'_> {
    RecordReader(EngineCalls {
        sources,
        access: PromptAccess::None,
        show: &|_| {},
    })
}

impl StackReader<'_> {
    fn all_but_plans(&mut self) -> Result<()> {
        let (stack, sources) = (self.stack, self.configuration(None)?);
        let (reader, own_file) = (
            reader(&sources),
            sources.project.backend.local_path(&sources.invocation),
        );
        for path in stack.files_of_kind(FileKind::Variables) {
            self.attempt(|reading| {
                reading.learn(sources.report_on_variables_file(path, &|_| false)?)
            });
        }
        let mut others: Vec<&PathBuf> = stack.files_of_kind(FileKind::State).collect();
        if stack.own_state == OwnState::Read {
            others.retain(|path| Some(*path) != own_file.as_ref());
            self.attempt(|reading| {
                let report = reader.state(&|record| reader.report(record))?;
                reading.learn_record(own_file.as_deref(), report)
            });
        }
        for path in others {
            self.attempt(|reading| {
                reading.learn_record(Some(path), reader.report_on_state_file(path)?)
            });
        }
        if let Some(other) = sources.secrets_of_other_states() {
            self.learn(other.report)?;
        }
        self.found.declared = sources.project.variables.declared().cloned().collect();
        if stack.own_state != OwnState::LeftToEngines {
            self.found.other_states = sources.other_states.into_untried();
        }
        Ok(())
    }

    /// It has a configuration of its own.
    fn plan(&mut self, path: &Path) -> Result<()> {
        let plan = SavedFile::plan_in(path)?.with_context(|| cannot_read_plan(path))?;
        let sources = self.configuration(Some(&plan))?;
        self.learn_record(Some(path), reader(&sources).report(plan.record()?)?)
    }

    fn configuration(&mut self, plan: Option<&PlanFile>) -> Result<Sources> {
        let options = CollectOptions {
            purpose: Purpose::OneOfMany,
            ..self.stack.settings.collect_options.clone()
        };
        let Collected {
            sources,
            mut report,
        } = collect(self.stack.invocation(), self.engine.clone(), options, plan)?;
        if self.stack.own_state == OwnState::Known && plan.is_none() {
            (report.candidates, report.gaps) = Default::default();
        }
        self.learn(report).map(|()| sources)
    }

    fn learn_record(&mut self, file: Option<&Path>, report: Report) -> Result<()> {
        let replacements = &self.stack.settings.collect_options.replacements;
        let marked = report.candidates.iter().filter(|candidate| {
            self.policy.is_marked(candidate) && !replacements.have_masked(candidate.value.expose())
        });
        let origins = marked.map(|candidate| candidate.origin.clone()).collect();
        self.found
            .marked
            .extend(file.map(|file| (file.to_owned(), origins)));
        self.learn(report)
    }

    fn learn(&mut self, report: Report) -> Result<()> {
        let is_left_to_engines = self.stack.own_state == OwnState::LeftToEngines;
        let counts = |unread: GapKind| match unread {
            GapKind::Module | GapKind::Schema if is_left_to_engines => false,
            // A shared module is never initialised, and has no values that its own modules could mark.
            GapKind::Module => !self.stack.files.is_empty(),
            _ => true,
        };
        if let Some(gap) = report.gaps.iter().find(|gap| counts(gap.unread)) {
            self.found
                .failure
                .get_or_insert(limits::copy_of(&gap.cause));
        }
        self.policy.admit(report, &mut self.inventory)
    }

    /// A failure leaves the rest to be read.
    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(cause) = read(self) {
            self.found.failure.get_or_insert(cause);
        }
    }
}
