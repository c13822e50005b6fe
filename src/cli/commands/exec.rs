//! `tfsafe exec`: any program, masked.

use std::ffi::OsString;

use anyhow::Result;

use crate::cli::collecting::CommandInputs;
use crate::cli::stand_in;
use crate::process::Front;
use crate::run;
use crate::sources::Purpose;
use crate::terraform::{PromptAccess, engine_invocation, tell_inner_runs};

pub fn run_exec(
    inputs: CommandInputs,
    words: &[OsString],
    mut command: std::process::Command,
    front: Front,
) -> Result<u8> {
    let mut scope = inputs.resolve()?;
    scope.search_below_unless_stack();
    scope.search_whole_repository();
    stand_in::hand_on(&scope.options, &scope.layered, &mut command)?;
    let (context, mut stacks) = scope.gather(Purpose::Program, PromptAccess::None)?;
    context.local_state().inspect(|read| stacks.leave_out(read));
    let terragrunt = engine_invocation(words);
    if terragrunt.is_some() {
        tell_inner_runs(&mut command);
    }
    run::program(&context, stacks, command, terragrunt.as_ref(), front)
}
