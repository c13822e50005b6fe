//! The sources of one run, and the reading of those that are at hand before it starts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, mem};

use anyhow::{Result, anyhow};
use globset::GlobSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::committed::OwnFiles;
use super::exposure::{Flags, Flows, Receivers, Taint};
use super::inputs::{
    ConfigurationFacts, Decryption, MissingVariable, Project, Replacements, RunFacts, UnnamedPipes,
    find_backend, load_modules_of_tests, read_test_files, read_variables, report_backend_settings,
    report_environment, report_import_id, report_mask_files, report_mistyped_lines,
    report_terragrunt_inputs, secrets_from_runs,
};
use super::other_states::{OtherSecrets, OtherStates};
use super::recorded_text::RecordedText;
use super::respellings::Respellings;
use super::saved_file::modules_in;
use crate::config::{
    Assignments, GivenValue, Module, ROOT, Reference, load_modules, missing_call, parse_value,
};
use crate::hidden::Hidden;
use crate::limits;
use crate::locking::lock;
use crate::policy::{Gap, GapKind, Report};
use crate::process::{NotFound, PipedFiles};
use crate::terraform::{
    Engine, Invocation, Marks, PlanFile, RecordedVariable, data_folder, workspace,
};

/// What the user asks to have collected, and how.
#[derive(Clone, Default)]
pub struct CollectOptions {
    pub environment: Vec<String>,
    pub files: Vec<PathBuf>,
    /// For each `mask-file` setting whose file is not there, what to say about it.
    pub missing_files: Vec<String>,
    /// The input variables to take for sensitive.
    pub variables: GlobSet,
    pub replacements: Replacements,
    pub allows_missing_state: bool,
    pub helper_timeout: Duration,
    pub asks_no_backend: bool,
    pub purpose: Purpose,
}

/// What the secrets are collected for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    /// A run of the engine.
    #[default]
    Engine,
    /// `exec`. Its program may yet run `init`.
    Program,
    /// `scan`.
    Scan,
    /// Any other command of tfsafe's own.
    Report,
    /// One of the stacks that such a command reads. The environment has been read already.
    OneOfMany,
    /// As `OneOfMany`, but only what may be a secret is evaluated. That is too little to judge a state by.
    Skim,
}

impl CollectOptions {
    /// Under tfsafe's own commands, no engine follows to report a broken file, and no backend may be written to.
    pub fn is_own_command(&self) -> bool {
        self.purpose != Purpose::Engine
    }

    pub fn is_one_of_many(&self) -> bool {
        matches!(self.purpose, Purpose::OneOfMany | Purpose::Skim)
    }

    /// An engine that is run asks its backend anyway, so `--no-remote` is only for tfsafe's own commands.
    pub fn keeps_off_backends(&self) -> bool {
        self.is_own_command() && self.asks_no_backend
    }
}

pub struct Sources {
    pub invocation: Invocation,
    pub collect_options: CollectOptions,
    pub project: Project,
    pub receivers: Receivers,
    /// Variables files that came through a pipe, to be handed on.
    pub piped_files: PipedFiles,
    /// Values typed at a prompt, as environment variables to be handed on.
    typed: Mutex<Vec<(String, Hidden<String>)>>,
    /// Only a helper call needs one.
    pub engine: Result<Engine, NotFound>,
    /// Set when the run is over, to end a helper call that is no longer needed.
    pub is_cancelled: AtomicBool,
    pub other_states: OtherStates,
    /// Once a plan has been read: the blocks of which it leaves a value unknown.
    pub blocks_with_unknowns: Mutex<Option<FxHashSet<String>>>,
    /// What the schema marks in each type that a query has found.
    pub marks_of_queried_types: Mutex<FxHashMap<String, Marks>>,
    pub decryption: Decryption,
    /// The modules that a test runs in the root's stead.
    pub test_modules: Vec<Arc<Flows>>,
    /// `None` if every function has been evaluated.
    pub respellings: Option<Respellings>,
    pub recorded_text: RecordedText,
    pub own_files: OwnFiles,
    /// The values of the root variables. Only one of tfsafe's own commands keeps them.
    pub given: Hidden<Assignments>,
}

pub struct Collected {
    pub sources: Sources,
    pub report: Report,
    /// The saved plan's copies if they differ, and else those on disk.
    pub modules: Arc<[Module]>,
}

/// Reads the files, the arguments and the environment, and the copies of those in `plan`.
pub fn collect(
    invocation: Invocation,
    engine: Result<Engine, NotFound>,
    collect_options: CollectOptions,
    plan: Option<&PlanFile>,
) -> Result<Collected> {
    let (folder, is_tofu) = (
        invocation.folder(),
        engine.as_ref().is_ok_and(Engine::is_tofu),
    );
    let mut piped_files = PipedFiles::default();
    let empty = || {
        vec![Module {
            folder: folder.to_owned(),
            files: Vec::new(),
            callers: Vec::new(),
        }]
    };
    let mut gaps = Vec::new();
    let modules = within_limits(
        &mut gaps,
        load_modules(folder, &data_folder(&invocation), is_tofu),
    )?
    .unwrap_or_else(empty);
    let unnamed_pipes = if collect_options.is_own_command() {
        UnnamedPipes::Leave
    } else {
        UnnamedPipes::Read
    };
    let read = read_variables(&invocation, &modules[ROOT], &mut piped_files, unnamed_pipes);
    let mut given = within_limits(&mut gaps, read)?.unwrap_or_default();
    gaps.append(&mut given.gaps);
    let mut copied = Vec::new();
    if let Some(plan) = plan {
        for RecordedVariable { name, value, .. } in plan.variables()? {
            given.values.entry(name).or_default().push(GivenValue {
                source: "saved plan".into(),
                value: value.into(),
            });
        }
        copied = copies_unlike(plan, &modules, folder)?;
    }

    let backend = find_backend(&modules[ROOT], &invocation);
    let may_be_incomplete = invocation.is(&["test"]) || backend.runs_remotely();
    let (mut facts, mut test_modules) = (ConfigurationFacts::default(), Vec::new());
    let of_tests = within_limits(
        &mut gaps,
        load_modules_of_tests(&given, &invocation, is_tofu),
    )?
    .unwrap_or_default();
    let test_runs = read_test_files(&mut given, &mut facts.variables, &mut facts.report);
    let mut unseen_variables = secrets_from_runs(&given, of_tests.iter().chain([&modules]));
    for (name, variable) in modules[ROOT].variables() {
        if backend.runs_remotely() && variable.is_marked() && !given.values.contains_key(name) {
            unseen_variables.insert(name.to_owned());
        }
    }
    let selected = workspace(&invocation);
    let workspace = plan.and_then(PlanFile::workspace).unwrap_or(&selected);
    let run = RunFacts {
        given: &given,
        test_runs: &test_runs,
        masked_variables: &collect_options.variables,
        may_be_incomplete,
        unseen_variables: &unseen_variables,
        workspace,
        may_be_other_workspace: may_be_incomplete || collect_options.is_own_command(),
        skims: collect_options.purpose == Purpose::Skim,
    };
    for modules in &of_tests {
        facts.add(modules, run);
        test_modules.push(mem::take(&mut facts.receivers).flows);
    }
    for modules in [&modules, &copied]
        .into_iter()
        .filter(|modules| !modules.is_empty())
    {
        facts.add(modules, run);
    }
    let ConfigurationFacts {
        mut report,
        receivers,
        variables,
        mut early_variables,
        decryption,
        mut files,
    } = facts;
    files.append(&mut given.files);
    let own_files = OwnFiles::new(folder, files);
    // A saved plan holds the modules that it needs.
    if let Some(name) = missing_call(&modules).filter(|_| plan.is_none()) {
        let cause = anyhow!(
            "module {name} is not installed, so its sensitive values are not known; run `init`"
        );
        gaps.push(Gap::new(GapKind::Module, cause));
    }
    report.gaps.splice(..0, gaps);
    let replacements = &collect_options.replacements;
    if invocation.is(&["state push"]) {
        let checked = replacements.check_pushed_state(&invocation, &mut piped_files);
        within_limits(&mut report.gaps, checked)?;
    } else if invocation.uses_variables() && !collect_options.is_own_command() {
        replacements.check_variables(&variables, &given.values)?;
    }
    if !collect_options.is_own_command() {
        let checked = replacements.check_addresses(&invocation, &mut piped_files);
        within_limits(&mut report.gaps, checked)?;
    }
    early_variables.retain(|_| is_tofu);
    let project = Project::new(&modules, &given.values, backend, variables, early_variables);
    if !collect_options.is_one_of_many() {
        report_environment(&collect_options.environment, &mut report);
        report_mask_files(
            &collect_options.files,
            &collect_options.missing_files,
            &mut report,
        );
    }
    report_backend_settings(
        &project.backend,
        &invocation,
        &mut piped_files,
        &mut given.broken,
        &mut report,
    )?;
    report_import_id(&invocation, &mut report);
    report_terragrunt_inputs(&given.values, folder, &mut report);
    report_mistyped_lines(&modules, &given, invocation.prints_json(), &mut report);
    let (
        typed,
        is_cancelled,
        other_states,
        blocks_with_unknowns,
        marks_of_queried_types,
        recorded_text,
    ) = Default::default();
    let modules = Arc::from(if copied.is_empty() { modules } else { copied });
    let respellings = (!receivers.flows.unknown_results.is_empty()).then(|| Respellings {
        modules: Arc::clone(&modules),
        given: Hidden::new(given.values.clone()),
        workspace: workspace.to_owned(),
    });
    given.values.retain(|_, _| collect_options.is_own_command());
    let sources = Sources {
        given: Hidden::new(given.values),
        invocation,
        collect_options,
        project,
        receivers,
        piped_files,
        typed,
        engine,
        is_cancelled,
        other_states,
        blocks_with_unknowns,
        marks_of_queried_types,
        decryption,
        test_modules,
        respellings,
        recorded_text,
        own_files,
    };
    Ok(Collected {
        sources,
        report,
        modules,
    })
}

/// What is past a limit is a gap, over which the commands that fix a state may still go on.
fn within_limits<T>(gaps: &mut Vec<Gap>, read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if limits::is_past_limit(&error) => {
            gaps.push(Gap::new(GapKind::Input, error));
            Ok(None)
        }
        read => read.map(Some),
    }
}

/// The modules in `plan`, unless those on disk are the same.
fn copies_unlike(plan: &PlanFile, on_disk: &[Module], folder: &Path) -> Result<Vec<Module>> {
    let files = on_disk.iter().flat_map(|module| &module.files);
    let texts: FxHashSet<&String> = files.map(|file| file.text.expose()).collect();
    if plan
        .modules
        .iter()
        .flat_map(|copy| copy.files.expose())
        .all(|(_, text)| texts.contains(text))
    {
        return Ok(Vec::new());
    }
    modules_in(plan, folder)
}

impl Sources {
    /// Of the secrets so far, with the outputs that another stack's state calls sensitive.
    pub fn taint(&self) -> Taint {
        let flags_of = |from: &Reference| {
            let (name, output) = (from.address.in_module(), from.steps.get(1));
            let folder = self.invocation.folder();
            if from.address.is_remote_state()
                && self.other_states.is_sensitive(name, output, folder)
            {
                Flags::PRESENT
            } else {
                Flags::empty()
            }
        };
        Taint::with_secrets(&self.receivers.flows, flags_of)
    }

    /// The secrets of other stacks, and what the configuration makes of them. `None` if none is new.
    pub fn secrets_of_other_states(&self) -> Option<OtherSecrets> {
        let mut secrets = self.other_states.secrets(self.invocation.folder())?;
        if let Some(respellings) = &self.respellings {
            respellings.report(&self.taint(), &self.other_states, &mut secrets.report);
        }
        Some(secrets)
    }

    /// Keeps an answer for the engine, and reports it.
    pub fn add_typed(&self, variable: &MissingVariable, text: String) -> Result<Report> {
        let mut report = Report::default();
        for value in parse_value(&text, variable.type_name.as_deref())? {
            self.collect_options.replacements.check_variable(
                &self.project.variables,
                &variable.name,
                "prompt",
                &value,
            )?;
            report.candidates.extend(self.project.variables.candidates(
                &variable.name,
                "prompt",
                &value.into(),
            ));
        }
        lock(&self.typed).push((format!("TF_VAR_{}", variable.name), Hidden::new(text)));
        Ok(report)
    }

    /// Gives the engine what tfsafe has consumed on its behalf: typed values and, if it will read
    /// them, piped files.
    pub fn hand_on_input(
        &self,
        command: &mut Command,
        reads_files: bool,
    ) -> io::Result<impl Sized + use<>> {
        command.envs(
            lock(&self.typed)
                .iter()
                .map(|(name, value)| (name, value.expose())),
        );
        reads_files
            .then(|| self.piped_files.attach(command))
            .transpose()
    }

    /// The modules on disk, read anew.
    pub fn modules(&self) -> Result<Vec<Module>> {
        let invocation = &self.invocation;
        load_modules(
            invocation.folder(),
            &data_folder(invocation),
            self.is_tofu(),
        )
    }

    /// Whether `--no-remote` rules out each helper call, since the engine asks the backend in all of them.
    pub fn is_backend_off_limits(&self) -> bool {
        self.collect_options.keeps_off_backends() && self.project.backend.kind != "local"
    }

    pub fn is_tofu(&self) -> bool {
        self.engine.as_ref().is_ok_and(Engine::is_tofu)
    }
}
