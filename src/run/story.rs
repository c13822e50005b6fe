//! The story of one run: collect, start, mask, learn, exit.

use std::io;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;

use super::knowledge::Knowledge;
use super::lookout::Awaited;
use super::relay::Relay;
use super::settings::Settings;
use super::step::{Step, open_session};
use super::{plan_first, private_plan, prompt};
use crate::process::channel::is_same_file;
use crate::process::program::replace_with;
use crate::review::explain::print_legend;
use crate::sources::recorded::Saved;
use crate::terraform::arguments::Invocation;
use crate::terraform::engine::Engine;
use crate::terraform::plan_file::archive::PlanFile;

/// Runs the engine with `invocation`, masked, and returns its exit code.
pub fn terraform(settings: Settings, invocation: &Invocation) -> Result<u8> {
    let engine = Engine::find(settings.binary.as_deref(), &invocation.arguments)?;
    if invocation.is_about_the_engine() {
        return Err(replace_with(engine.command(&invocation.arguments)));
    }
    let masks_stdout = settings.masks_stdout(invocation);
    let (wish, saved) = (settings.plans_first, invocation.saved_file());

    // What is at hand: files, arguments, the environment, and the answers to prompts.
    let plan = saved.as_deref().map(Saved::plan_in).transpose()?.flatten();
    let knowledge = Knowledge::gather(
        settings,
        invocation.clone(),
        Ok(engine.clone()),
        plan.as_ref(),
        None,
    )?;
    let code = run(&engine, &knowledge, plan, masks_stdout, wish);
    print_legend(&knowledge.masker);
    code
}

/// `wish` is what the user has said of `--plan-first`.
fn run(
    engine: &Engine,
    knowledge: &Arc<Knowledge>,
    plan: Option<PlanFile>,
    masks_stdout: bool,
    wish: Option<bool>,
) -> Result<u8> {
    let invocation = &knowledge.sources.invocation;
    let plans_first = wish == Some(true) && plan_first::applies_to(&knowledge.sources)?;
    prompt::for_variables(knowledge, plans_first && invocation.applies())?;

    if plans_first && invocation.applies() {
        return plan_first::apply(engine, knowledge);
    }
    if invocation.is(&["plan"])
        && wish != Some(false)
        && let Some(code) = private_plan::run(engine, knowledge, plans_first)?
    {
        return Ok(code);
    }

    // What is recorded: before the run where it must be, beside it where it can be.
    let awaited = match (invocation.saved_file(), invocation.path("out")) {
        (Some(file), _) if masks_stdout || plan.is_some() => {
            knowledge.require_saved(&file, plan)?;
            if invocation.applies() {
                Awaited::NewState
            } else {
                Awaited::Nothing
            }
        }
        (_, Some(file))
            if invocation.is(&["plan"])
                && knowledge.can_read_plans_directly()
                && (file.is_file() || !file.exists()) =>
        {
            knowledge.require_state_unless_remote()?;
            Awaited::plan_in(file, false)
        }
        _ if !masks_stdout || !invocation.can_print_state() => {
            knowledge.read_state_if_at_hand();
            Awaited::Nothing
        }
        _ if invocation.only_reads() && knowledge.can_pull_beside() => Awaited::PriorState,
        (_, out) => {
            knowledge.require_state()?;
            match out.filter(|file| invocation.is(&["plan"]) && (file.is_file() || !file.exists()))
            {
                Some(file) => Awaited::plan_in(file, false),
                None if invocation.applies() => Awaited::NewState,
                None => Awaited::Nothing,
            }
        }
    };

    // An outer tfsafe needs the flags of `output -json` before its program gets the values.
    let taps_stdout = !masks_stdout
        && knowledge.has_uplink()
        && invocation.is(&["output"])
        && invocation.has("json")
        && !is_same_file(io::stdout(), io::stderr());
    let mut session = open_session(masks_stdout || taps_stdout, None)?;
    let step = Step {
        taps_stdout,
        ..Step::new(knowledge, awaited)
    };
    step.run(&mut session, engine.command(&invocation.arguments))
}

/// Runs any other program, masked, and returns its exit code.
pub fn program(knowledge: &Arc<Knowledge>, mut command: Command, masks_stdout: bool) -> Result<u8> {
    let relay = Relay::open(knowledge, &mut command);
    let mut session = open_session(masks_stdout, relay.as_ref().map(Relay::folder))?;
    let code = Step::new(knowledge, Awaited::Nothing).run(&mut session, command);
    print_legend(&knowledge.masker);
    code
}
