//! Collects secrets for one of tfsafe's own commands, as `plan` would.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use super::options::Options;
use super::stack_settings;
use crate::config::declares_anything;
use crate::run::{RunContext, Settings, Stacks};
use crate::sources::{PLAN_HAS_FAILED, Purpose, Repository, SavedFile, cannot_read_plan};
use crate::terraform::{Engine, Flag, Invocation, PlanFile, PromptAccess, takes_value};
use crate::{files, notice};

pub struct CommandInputs {
    pub options: Options,
    /// Those that `plan` takes too.
    pub flags: Vec<OsString>,
}

/// What one of tfsafe's own commands is to read.
pub struct CommandScope {
    pub invocation: Invocation,
    /// The options and the environment.
    pub options: Options,
    /// The same, and the settings files.
    pub layered: Options,
    pub repository: Repository,
}

impl CommandScope {
    pub fn search_below_unless_stack(&mut self) {
        let folder = self.invocation.folder();
        if !declares_anything(folder) {
            self.repository.search(folder);
        }
    }

    /// For text that may be about any stack. Call it once the stacks that are asked for have been found.
    pub fn search_whole_repository(&mut self) {
        self.repository.search_around(self.invocation.folder());
    }

    /// The context of the folder itself, with no state yet, and the stacks that are still to be read.
    pub fn gather(
        mut self,
        purpose: Purpose,
        access: PromptAccess,
    ) -> Result<(Arc<RunContext>, Stacks)> {
        let top = (self.invocation.folder(), &mut self.layered);
        let stacks = stack_settings::for_stacks(self.repository, &self.options, top)?;
        let mut settings = self.layered.into_settings()?;
        settings.collect_options.purpose = purpose;
        let context = gather(settings, self.invocation, None, access)?;
        Ok((context, stacks))
    }

    /// Reads the folder's own state, and each stack that has been found.
    pub fn read_all(self, access: PromptAccess) -> Result<Arc<RunContext>> {
        let (context, mut stacks) = self.gather(Purpose::Report, access)?;
        context.require_state()?;
        context.local_state().inspect(|read| stacks.leave_out(read));
        notice::with_progress(|progress| context.learn_from_stacks(stacks, progress));
        Ok(context)
    }
}

fn gather(
    settings: Settings,
    invocation: Invocation,
    plan: Option<&PlanFile>,
    access: PromptAccess,
) -> Result<Arc<RunContext>> {
    let engine = Engine::find(settings.binary.as_deref(), &[]);
    RunContext::gather(settings, invocation, engine, plan, Some(access))
}

impl CommandInputs {
    pub fn resolve(self) -> Result<CommandScope> {
        let is_chdir = |word: &OsString| Flag::parse(word).is_some_and(|flag| flag.name == "chdir");
        let (chdir, flags): (Vec<_>, Vec<_>) = self.flags.into_iter().partition(is_chdir);
        ensure!(
            chdir
                .iter()
                .all(|word| word.as_encoded_bytes().contains(&b'=')),
            "-chdir must be -chdir=FOLDER"
        );
        let invocation = Invocation::parse([chdir, vec!["plan".into()], flags].concat());
        check(&invocation)?;
        let mut options = self.options;
        options.add_environment()?;
        let mut layered = options.clone();
        layered.add_files(options.files_for(invocation.folder()))?;
        Ok(CommandScope {
            invocation,
            options,
            layered,
            repository: Repository::default(),
        })
    }

    /// With the secrets of the working folder's stack, or else of the stacks below it.
    pub fn with_state(self, access: PromptAccess) -> Result<Arc<RunContext>> {
        let mut scope = self.resolve()?;
        scope.search_below_unless_stack();
        scope.read_all(access)
    }

    /// With a saved plan or state, if `file` names one. Its secrets are not learnt yet.
    pub fn with_saved(self, file: Option<&Path>) -> Result<(Arc<RunContext>, Option<SavedFile>)> {
        let CommandScope {
            invocation,
            layered,
            ..
        } = self.resolve()?;
        let mut settings = layered.into_settings()?;
        settings.collect_options.purpose = Purpose::Report;
        let Some(file) = file.map(|file| invocation.folder().join(file)) else {
            return Ok((
                gather(settings, invocation, None, PromptAccess::Stdin)?,
                None,
            ));
        };
        fs::metadata(&file).with_context(|| cannot_read_plan(&file))?;
        let plan = SavedFile::plan_in(&file)?;
        let context = gather(settings, invocation, plan.as_ref(), PromptAccess::Stdin)?;
        let saved = plan.map_or_else(
            || context.fetch(context.access, |reader| reader.saved(&file)),
            |plan| Ok(Some(SavedFile::Plan(plan))),
        );
        let no_plan = format!(
            "can't read {} as a saved plan; make one with `plan -out=FILE`",
            files::shown(&file)
        );
        let saved = saved
            .map_err(|error| anyhow!("{}\n{no_plan}", context.explain(&error)))?
            .context(no_plan)?;
        if saved.has_failed() {
            notice::warn(PLAN_HAS_FAILED);
        }
        Ok((context, Some(saved)))
    }
}

/// No Terraform follows to report a bad flag or a missing file, so that is done here.
fn check(invocation: &Invocation) -> Result<()> {
    let folder = invocation.folder();
    ensure!(
        folder.is_dir(),
        "-chdir: {} is not a folder",
        folder.display()
    );
    ensure!(
        invocation
            .flags
            .iter()
            .all(|flag| flag.value.is_some() || !takes_value(&flag.name)),
        "a flag is missing its value"
    );
    ensure!(
        invocation
            .values("var")
            .all(|value| value.as_encoded_bytes().contains(&b'=')),
        "-var must be NAME=VALUE"
    );
    for flag in ["var-file", "state"] {
        for path in invocation.values(flag).map(|file| folder.join(file)) {
            let file = path
                .metadata()
                .with_context(|| format!("-{flag}: can't read {}", files::shown(&path)))?;
            ensure!(
                !file.is_dir(),
                "-{flag}: {} is a folder",
                files::shown(&path)
            );
        }
    }
    Ok(())
}
