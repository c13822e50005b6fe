//! The story of one run: collect, start, mask, learn, exit.

mod console;
mod context;
mod debug_log;
mod diff;
mod gaps;
mod hold;
mod launch;
mod nested;
mod parse;
mod place;
mod plan_first;
mod program;
mod prompt;
mod records;
mod rescue;
mod rewording;
mod settings;
mod stacks;

pub use self::console::Console;
pub use self::context::RunContext;
pub use self::gaps::RunStage;
pub use self::nested::is_stand_in;
pub use self::program::program;
pub use self::rescue::salvager;
pub use self::settings::{ReviewOptions, Settings, StdoutRule};
pub use self::stacks::{MarkedValues, Relation, Stack, Stacks};

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use self::hold::SecretSource;
use self::launch::{Launch, StdoutUse, open_engine_session};
use crate::sources::SavedFile;
use crate::terraform::{Engine, Invocation, PlanFile};

/// Runs the engine with `invocation`, masked, and returns its exit code.
pub fn terraform(settings: Settings, invocation: &Invocation) -> Result<u8> {
    let engine = Engine::find(settings.binary.as_deref(), &invocation.arguments)?;
    let (plan_first_setting, saved) = (settings.plans_first, invocation.saved_file());

    // What is at hand: files, arguments, the environment, and the answers to prompts.
    let plan = saved
        .as_deref()
        .map(SavedFile::plan_in)
        .transpose()?
        .flatten();
    let context = RunContext::gather(
        settings,
        invocation.clone(),
        Ok(engine.clone()),
        plan.as_ref(),
        None,
    )?;
    ensure!(
        !context.stdout_rule.is_stand_in || context.has_outer_run(),
        "the `tfsafe exec` that masks this run has ended or lost its terminal; nothing was run"
    );
    let code = run(&engine, &context, plan, plan_first_setting);
    context.print_legend();
    code
}

fn run(
    engine: &Engine,
    context: &Arc<RunContext>,
    plan: Option<PlanFile>,
    plan_first_setting: Option<bool>,
) -> Result<u8> {
    let invocation = &context.sources.invocation;
    let plans_first = plan_first_setting == Some(true) && plan_first::applies_to(&context.sources)?;
    prompt::for_variables(context, plans_first && invocation.applies())?;

    if plans_first && invocation.applies() {
        return plan_first::apply(engine, context);
    }
    if invocation.is(&["plan"])
        && plan_first_setting != Some(false)
        && let Some(code) = plan_first::plan(engine, context, plans_first)?
    {
        return Ok(code);
    }

    let stdout = stdout_use(context);
    let (awaited, given) = read_records(context, plan, stdout.needs_state())?;
    if invocation.applies() {
        context.show_diff_of_given(given.as_ref());
    }

    let mut session = open_engine_session(stdout, None)?;
    let launch = Launch {
        stdout,
        ..Launch::new(context, awaited)
    };
    let code = launch.run(&mut session, engine.command(&invocation.arguments))?;
    if invocation.is(&["plan"]) {
        let _ = launch.finish_plan(&mut session);
    } else if invocation.is(&["show"]) && given.is_some() && code == 0 {
        context.show_diff_of_given(given.as_ref());
    }
    Ok(code)
}

/// Data is never masked, but below `exec` the program may print it, so the outer tfsafe must know its secrets.
fn stdout_use(context: &RunContext) -> StdoutUse {
    let invocation = &context.sources.invocation;
    if context.stdout_rule.masks(invocation) {
        StdoutUse::Masked
    } else if !context.has_outer_run() || !invocation.can_print_state() {
        StdoutUse::Untouched
    } else if invocation.is(&["output"]) && invocation.has("json") {
        StdoutUse::Flagged
    } else {
        StdoutUse::Watched
    }
}

/// Reads what is recorded before the run where it must. It gives what is left to read beside the run
/// and, for `--diff`, the plan that the run is given.
fn read_records(
    context: &RunContext,
    plan: Option<PlanFile>,
    needs_state: bool,
) -> Result<(SecretSource, Option<SavedFile>)> {
    let invocation = &context.sources.invocation;
    let is_readable =
        |file: &PathBuf| invocation.is(&["plan"]) && (file.is_file() || !file.exists());
    let out = invocation.path("out").filter(is_readable);
    let mut given = None;
    match invocation.saved_file() {
        Some(file) if needs_state || plan.is_some() => {
            given = context.require_saved(&file, plan)?
        }
        _ if out.is_some() && context.can_read_plans_directly() => {
            context.require_state_unless_remote()?
        }
        _ if !needs_state || !invocation.can_print_state() => context.read_state_if_at_hand(),
        _ if invocation.only_reads() && context.can_pull_beside() => {
            return Ok((SecretSource::PriorState, None));
        }
        _ => context.require_state()?,
    }
    let awaited = match out {
        Some(file) => SecretSource::plan_in(file, false),
        None if invocation.applies() || invocation.is(&["import"]) => SecretSource::NewState,
        None => SecretSource::Nothing,
    };
    Ok((
        awaited,
        given.filter(|given| context.review.shows_diff && given.is_plan()),
    ))
}
