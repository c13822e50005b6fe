//! `tfsafe exec`: any program, masked.

use std::ffi::OsString;

use anyhow::Result;

use crate::cli::collecting::CommandInputs;
use crate::cli::stand_in;
use crate::process::Front;
use crate::run::{self, OwnState};
use crate::terraform::{PromptAccess, engine_invocation, tell_inner_runs};

pub fn run_exec(
    inputs: CommandInputs,
    words: &[OsString],
    mut command: std::process::Command,
    front: Front,
) -> Result<u8> {
    let mut scope = inputs.resolve()?;
    scope.search_below_unless_stack();
    stand_in::hand_on(&scope.options, &scope.layered, &mut command)?;
    let (context, stacks) = scope.gather(OwnState::LeftToEngines, PromptAccess::None)?;
    let terragrunt = engine_invocation(words);
    if terragrunt.is_some() {
        tell_inner_runs(&mut command);
    }
    run::program(&context, stacks, command, terragrunt.as_ref(), front)
}
