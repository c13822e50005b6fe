//! Reads one stack into an inventory of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result};

use super::MarkedValues;
use super::stack::{Reading, Relation, Stack};
use crate::config::Module;
use crate::inventory::{Authority, Inventory, Reported, SharedSecrets};
use crate::limits;
use crate::policy::{GapKind, Policy, Report, narrow_for_other_stacks};
use crate::process::NotFound;
use crate::sources::{
    CollectOptions, Collected, EngineCalls, Purpose, RecordReader, RemoteState, SavedFile, Sources,
    Taint, blocks_with_unheld_secrets, cannot_read_plan, collect,
};
use crate::syntax::Address;
use crate::terraform::{Engine, FileKind, PlanFile, PromptAccess};

#[derive(Default)]
pub struct StackSecrets {
    pub folder: PathBuf,
    pub secrets: SharedSecrets,
    /// The variables that it calls sensitive.
    pub declared: Vec<String>,
    pub marked: MarkedValues,
    /// The blocks that get a secret which no file has.
    pub unheld: Vec<Address>,
    /// The other stacks' remote states that it reads. They are asked only if that matters.
    pub other_states: Vec<RemoteState>,
    /// The first thing that could not be read.
    pub failure: Option<Error>,
}

struct StackReader<'a> {
    stack: &'a Stack,
    reading: Reading<'a>,
    /// `Purpose::Skim` or `Purpose::OneOfMany`.
    depth: Purpose,
    policy: Policy,
    inventory: Inventory,
    /// Empty until they have been read.
    modules: Arc<[Module]>,
    found: StackSecrets,
}

/// Most stacks of a large repository have no state or plan at hand, and a skim is several times as fast.
pub fn read_stack(stack: &Stack, reading: Reading) -> StackSecrets {
    if reading.is_for_any_text && !stack.has_records(reading) {
        let skimmed = StackReader::read(stack, reading, Purpose::Skim);
        if !skimmed.needs_more() {
            return skimmed.finish();
        }
    }
    StackReader::read(stack, reading, Purpose::OneOfMany).finish()
}

fn reader(sources: &Sources) -> RecordReader<'_> {
    RecordReader(EngineCalls {
        sources,
        access: PromptAccess::None,
        show: &|_| {},
    })
}

impl<'a> StackReader<'a> {
    fn read(stack: &'a Stack, reading: Reading<'a>, depth: Purpose) -> Self {
        let mut reader = Self {
            stack,
            reading,
            depth,
            policy: stack.settings.policy.for_another_stack(),
            inventory: Inventory::default(),
            modules: Arc::default(),
            found: StackSecrets::default(),
        };
        reader.attempt(Self::all_but_plans);
        for path in stack.files_of_kind(FileKind::Plan) {
            reader.attempt(|reader| {
                let plan = SavedFile::plan_in(path)?.with_context(|| cannot_read_plan(path))?;
                reader.plan(path, &plan)
            });
        }
        if let Some((name, plan)) = &stack.piped_plan {
            reader.attempt(|reader| reader.plan(name, plan));
        }
        reader
    }

    /// After a skim. Only the whole configuration tells where an ephemeral value goes, and whether a
    /// sensitive `db_user = "orders"` is a name that its plans print anyway.
    fn needs_more(&self) -> bool {
        let secrets = self.inventory.secrets();
        let may_be_public = self.inventory.targets().iter().any(|target| {
            let secret = &secrets[target.secret];
            secret.authority >= Authority::Declared
                && secret.origin.is_variable()
                && Policy::may_be_a_name(target.text.expose())
        });
        let is_ephemeral = |module: &Module| module.blocks("ephemeral").next().is_some();
        may_be_public || self.modules.iter().any(is_ephemeral)
    }

    fn finish(self) -> StackSecrets {
        let Stack {
            folder, relation, ..
        } = self.stack;
        let mut secrets = self.inventory.share_as_stack(folder);
        if self.reading.purpose == Purpose::Scan {
            secrets.retain(|secret, _, _, _| secret.reported != Reported::Nowhere);
        } else if self.reading.is_for_any_text && *relation != Relation::Own {
            let files = self.modules.iter().flat_map(|module| &module.files);
            let code = Vec::from_iter(files.map(|file| file.text.expose().as_str()));
            narrow_for_other_stacks(&mut secrets, &code, *relation == Relation::AskedFor);
        }
        StackSecrets {
            folder: folder.clone(),
            secrets,
            ..self.found
        }
    }

    fn all_but_plans(&mut self) -> Result<()> {
        let stack = self.stack;
        let sources = self.configuration(None)?;
        let reader = reader(&sources);
        let own_file = sources.project.backend.local_path(&sources.invocation);
        for path in stack.files_of_kind(FileKind::Variables) {
            self.attempt(|own| own.learn(sources.report_on_variables_file(path, &|_| false)?));
        }
        let mut others: Vec<&PathBuf> = stack.files_of_kind(FileKind::State).collect();
        if stack.reads_own_state(self.reading) {
            others.retain(|path| Some(*path) != own_file.as_ref());
            self.attempt(|own| {
                let report = match reader.state(&|record| reader.report(record)) {
                    Err(_) if own.may_be_uninitialised() && own_file.is_none() => return Ok(()),
                    report => report?,
                };
                own.learn_record(own_file.as_deref(), report)
            });
        }
        for path in others {
            self.attempt(|own| own.learn_record(Some(path), reader.report_on_state_file(path)?));
        }
        if let Some(other) = sources.secrets_of_other_states() {
            self.learn(other.report)?;
        }
        self.found.declared = sources.project.variables.declared().cloned().collect();
        let flows = &sources.receivers.flows;
        if !flows.unheld.is_empty() && stack.relation != Relation::Own {
            let taint = Taint::new(flows);
            self.found.unheld = blocks_with_unheld_secrets(&taint).cloned().collect();
        }
        if stack.may_start_engine(self.reading) {
            self.found.other_states = sources.other_states.into_untried();
        }
        Ok(())
    }

    /// It has a configuration of its own.
    fn plan(&mut self, path: &Path, plan: &PlanFile) -> Result<()> {
        let sources = self.configuration(Some(plan))?;
        self.learn_record(Some(path), reader(&sources).report(plan.record()?)?)
    }

    fn configuration(&mut self, plan: Option<&PlanFile>) -> Result<Sources> {
        let options = CollectOptions {
            purpose: self.depth,
            ..self.stack.settings.collect_options.clone()
        };
        let Collected {
            sources,
            mut report,
            modules,
        } = collect(self.stack.invocation(), self.engine(), options, plan)?;
        if plan.is_none() {
            self.modules = modules;
            if self.stack.relation == Relation::Own {
                report.candidates.clear();
                report.gaps.clear();
            }
        }
        self.learn(report).map(|()| sources)
    }

    fn engine(&self) -> Result<Engine, NotFound> {
        let engine = self.reading.engine.clone()?;
        if self.stack.may_start_engine(self.reading) && self.stack.is_initialised() {
            return Ok(engine);
        }
        Err(NotFound(
            "it is not initialised; run `init`, or use --no-remote".into(),
        ))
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
        if let Some(gap) = report.gaps.iter().find(|gap| self.is_failure(gap.unread)) {
            self.found
                .failure
                .get_or_insert(limits::copy_of(&gap.cause));
        }
        self.policy.admit(report, &mut self.inventory)
    }

    /// Whether the user is to be told of such a gap.
    fn is_failure(&self, unread: GapKind) -> bool {
        let stack = self.stack;
        match unread {
            GapKind::Module | GapKind::Schema | GapKind::Code | GapKind::Expression
                if stack.relation == Relation::Elsewhere || self.may_be_uninitialised() =>
            {
                false
            }
            // A named pipe, which is left for that stack's own runs.
            GapKind::Elsewhere => stack.relation != Relation::Elsewhere,
            GapKind::Module | GapKind::Schema if !stack.may_start_engine(self.reading) => false,
            // A shared module is never initialised, and has no values that its own modules could mark.
            GapKind::Module => !stack.files.is_empty(),
            _ => true,
        }
    }

    /// Whether this is a commit hook, in a stack that nobody has run here.
    fn may_be_uninitialised(&self) -> bool {
        self.reading.purpose == Purpose::Scan
            && self.stack.settings.collect_options.allows_missing_state
            && !self.stack.is_initialised()
    }

    /// A failure leaves the rest to be read.
    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(cause) = read(self) {
            self.found.failure.get_or_insert(cause);
        }
    }
}
