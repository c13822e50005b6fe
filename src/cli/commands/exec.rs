//! `tfsafe exec`: any program, masked.

use std::ffi::OsString;

use anyhow::Result;

use crate::cli::collecting::CommandInputs;
use crate::cli::stand_in;
use crate::run::{self, OwnState};
use crate::terraform::{PromptAccess, engine_invocation, tell_inner_runs};

pub fn run_exec(
    inputs: CommandInputs,
    words: &[OsString],
    mut command: std::process::Command,
) -> Result<u8> {
    let mut scope = inputs.resolve()?;
    scope.search_below_unless_stack();
    stand_in::hand_on(&scope.options, &scope.layered, &mut command)?;
    let (context, stacks) = scope.gather(OwnState::LeftToEngines, PromptAccess::Terminal)?;
    let terragrunt = engine_invocation(words);
    let masks_stdout = terragrunt
        .as_ref()
        .is_none_or(|inner| context.stdout_rule.masks(inner));
    // Terragrunt runs the engine in folders of its own, with backends that are not set up in this one.
    if terragrunt.is_some() && context.local_state().is_none() {
        context.read_state_if_at_hand();
    } else {
        context.require_state()?;
    }
    context.learn_from_stacks(stacks);
    if terragrunt.is_some() {
        tell_inner_runs(&mut command);
    }
    let starts_engine = terragrunt
        .is_some_and(|inner| inner.can_print_state() || inner.is(&["init", "test", "validate"]));
    run::program(&context, command, masks_stdout, starts_engine)
}
