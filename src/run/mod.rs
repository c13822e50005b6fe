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
mod plan_first;
mod prompt;
mod records;
mod rescue;
mod rewording;
mod settings;
mod stacks;
mod suspect;

pub use self::console::Console;
pub use self::context::RunContext;
pub use self::gaps::RunStage;
pub use self::nested::is_stand_in;
pub use self::rescue::salvager;
pub use self::settings::{ReviewOptions, Settings, StdoutRule};
pub use self::stacks::{MarkedValues, OwnState, Stack, Stacks};

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};

use self::hold::SecretSource;
use self::launch::{Launch, open_engine_session, open_session};
use self::nested::InnerRuns;
use crate::process::{is_same_file, replace_with};
use crate::review::print_legend;
use crate::sources::SavedFile;
use crate::terraform::{Engine, Invocation, PlanFile};

/// Runs the engine with `invocation`, masked, and returns its exit code.
pub fn terraform(settings: Settings, invocation: &Invocation) -> Result<u8> {
    let engine = Engine::find(settings.binary.as_deref(), &invocation.arguments)?;
    if invocation.is_about_the_engine() {
        return Err(replace_with(engine.command(&invocation.arguments)));
    }
    let masks_stdout = settings.stdout_rule.masks(invocation);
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
    let code = run(&engine, &context, plan, masks_stdout, plan_first_setting);
    print_legend(&context.masker);
    code
}

fn run(
    engine: &Engine,
    context: &Arc<RunContext>,
    plan: Option<PlanFile>,
    masks_stdout: bool,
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

    // An outer tfsafe needs the flags of `output -json` before its program gets the values.
    let taps_stdout = (!masks_stdout || context.stdout_rule.is_stand_in)
        && context.has_outer_run()
        && invocation.is(&["output"])
        && invocation.has("json")
        && !is_same_file(io::stdout(), io::stderr());
    let (awaited, given) = read_records(context, plan, masks_stdout && !taps_stdout)?;
    if invocation.applies() {
        context.show_diff_of_given(given.as_ref());
    }

    let mut session = open_engine_session(context, masks_stdout || taps_stdout, None)?;
    let launch = Launch {
        taps_stdout,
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

/// Reads what is recorded before the run where it must. It gives what is left to read beside the run
/// and, for `--diff`, the plan that the run is given.
fn read_records(
    context: &RunContext,
    plan: Option<PlanFile>,
    masks_stdout: bool,
) -> Result<(SecretSource, Option<SavedFile>)> {
    let invocation = &context.sources.invocation;
    let is_readable =
        |file: &PathBuf| invocation.is(&["plan"]) && (file.is_file() || !file.exists());
    let out = invocation.path("out").filter(is_readable);
    let mut given = None;
    match invocation.saved_file() {
        Some(file) if masks_stdout || plan.is_some() => {
            given = context.require_saved(&file, plan)?
        }
        _ if out.is_some() && context.can_read_plans_directly() => {
            context.require_state_unless_remote()?
        }
        _ if !masks_stdout || !invocation.can_print_state() => context.read_state_if_at_hand(),
        _ if invocation.only_reads() && context.can_pull_beside() => {
            return Ok((SecretSource::PriorState, None));
        }
        _ => context.require_state()?,
    }
    let awaited = match out {
        Some(file) => SecretSource::plan_in(file, false),
        None if invocation.applies() => SecretSource::NewState,
        None => SecretSource::Nothing,
    };
    Ok((
        awaited,
        given.filter(|given| context.review.shows_diff && given.is_plan()),
    ))
}

/// Runs any other program, masked, and returns its exit code. If it `starts_engine`, it is Terragrunt.
pub fn program(
    context: &Arc<RunContext>,
    mut command: Command,
    masks_stdout: bool,
    starts_engine: bool,
) -> Result<u8> {
    let learner = Arc::clone(context);
    let inner_runs = InnerRuns::open(&mut command, move |message| {
        learner.answer_inner_run(message)
    });
    let folder = inner_runs.as_ref().map(InnerRuns::folder);
    let mut session = open_session(masks_stdout, folder, None)?;
    let awaited = if starts_engine {
        SecretSource::InnerRun
    } else {
        SecretSource::Nothing
    };
    let code = Launch::new(context, awaited).run(&mut session, command);
    print_legend(&context.masker);
    code
}
