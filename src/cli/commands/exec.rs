//! `tfsafe exec`: any program, masked.

use std::ffi::OsString;

use anyhow::Result;

use crate::cli::as_plan::{AsPlan, gather};
use crate::run;
use crate::terraform::{PromptAccess, engine_invocation, tell_inner_runs};

pub fn run(as_plan: AsPlan, words: &[OsString], mut command: std::process::Command) -> Result<u8> {
    let (settings, invocation) = as_plan.resolve()?;
    let terragrunt = engine_invocation(words);
    let masks_stdout = terragrunt
        .as_ref()
        .is_none_or(|inner| settings.masks_stdout(inner));
    let context = gather(settings, invocation, None, PromptAccess::Terminal)?;
    // Terragrunt runs the engine in folders of its own, with backends that are not set up in this one.
    if terragrunt.is_some() && context.local_state().is_none() {
        context.read_state_if_at_hand();
    } else {
        context.require_state()?;
    }
    if terragrunt.is_some() {
        tell_inner_runs(&mut command);
    }
    let starts_engine = terragrunt
        .is_some_and(|inner| inner.can_print_state() || inner.is(&["init", "test", "validate"]));
    run::program(&context, command, masks_stdout, starts_engine)
}
