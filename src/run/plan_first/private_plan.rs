//! Has `plan` save its plan where only tfsafe sees it, to learn what its data sources read.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::limits::STATE_BYTES;
use crate::process::{MemoryPipe, file_in_memory, private_file, private_folder};
use crate::run::context::RunContext;
use crate::run::hold::{PlanSource, SecretSource};
use crate::run::launch::{Launch, StdoutUse, open_engine_session};
use crate::run::rewording::Rewording;
use crate::terraform::{Engine, Helper, Invocation, PromptAccess};

/// A wrapper that takes longer than this to print a version is not waited for.
const PROBE_TIME: Duration = Duration::from_secs(5);

/// `None` if the plan is to be run as it was typed. If it `is_needed`, as under `--plan-first`, it
/// goes to a private file where it can't go through a pipe.
pub fn plan(engine: &Engine, context: &Arc<RunContext>, is_needed: bool) -> Result<Option<u8>> {
    let invocation = &context.sources.invocation;
    if invocation.switch("out").is_some()
        || !invocation.operands.is_empty()
        || invocation.is_malformed
    {
        return Ok(None);
    }
    let piped = context
        .can_read_plans_directly()
        .then(|| pipe(engine, context))
        .flatten();
    let (folder, _file, awaited) = match piped {
        Some((folder, pipe)) => {
            context.require_state_unless_remote()?;
            (
                folder,
                None,
                SecretSource::Plan {
                    source: PlanSource::Pipe(pipe),
                    is_needed,
                },
            )
        }
        None if is_needed => {
            context.require_state()?;
            let (folder, file) = folder_with_file(engine)?;
            let awaited = SecretSource::plan_in(plan_path(&folder), true);
            (folder, Some(file), awaited)
        }
        None => return Ok(None),
    };
    let command = invocation.saving_to(engine, &plan_path(&folder));
    let launch = Launch {
        rewording: Rewording::as_unsaved(),
        ..Launch::new(context, awaited)
    };
    let mut session = open_engine_session(StdoutUse::Masked, Some(folder.path()))?;
    let code = launch.run(&mut session, command)?;
    let is_to_be_repeated = launch.late_secrets.could_not_save() && !session.is_interrupted();
    ensure!(
        !(is_to_be_repeated && is_needed),
        "--plan-first: Terraform can't write to the temporary folder"
    );
    if !is_to_be_repeated {
        let _ = launch.finish_plan(&mut session);
    }
    Ok((!is_to_be_repeated).then_some(code))
}

pub fn plan_path(folder: &TempDir) -> PathBuf {
    folder.path().join("plan")
}

/// A private folder with an empty plan file, which lasts as long as the `File` does.
pub fn folder_with_file(engine: &Engine) -> Result<(TempDir, File)> {
    // A wrapper may start the engine in a container, which can't reach our memory.
    let create = |folder: TempDir| match engine.may_be_wrapper() {
        true => private_file(&plan_path(&folder)).map(|file| (folder, file)),
        false => file_in_memory(&plan_path(&folder)).map(|file| (folder, file)),
    };
    private_folder()
        .and_then(create)
        .context("--plan-first can't make a temporary file")
}

/// A named pipe that the engine is sure to reach.
fn pipe(engine: &Engine, context: &RunContext) -> Option<(TempDir, MemoryPipe)> {
    let folder = private_folder().ok()?;
    let pipe = MemoryPipe::create(&plan_path(&folder), STATE_BYTES as usize + 1).ok()?;
    // A wrapper may start the engine in a container. If its log arrives, so will its plan.
    if engine.may_be_wrapper() {
        let mut command = engine.command(&["version".into()]);
        Invocation::remove_from_environment(&mut command);
        let helper = Helper {
            engine,
            access: PromptAccess::None,
            timeout: PROBE_TIME,
            is_cancelled: &context.sources.is_cancelled,
            show: &|_| {},
        };
        command
            .env("TF_LOG", "info")
            .env("TF_LOG_PATH", plan_path(&folder));
        helper.ask("version", command).ok()?;
        if pipe.take().is_empty() {
            return None;
        }
    }
    Some((folder, pipe))
}
