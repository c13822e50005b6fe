//! The story of one `exec`: any program, with what it prints masked.
//!
//! The program runs as it would bare. It starts whatever has become of the state, finds its output closed
//! when ours is, and may leave jobs behind. Each Terraform that it starts is a stand-in, which masks for
//! itself and shares its secrets with us.

use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::context::RunContext;
use super::hold::SecretSource;
use super::launch::{Launch, StdoutUse, report_lost_output, sentinel_name};
use super::nested::Listener;
use super::stacks::Stacks;
use crate::notice;
use crate::policy::{Gap, GapKind};
use crate::process::{Front, Session, SessionOptions};
use crate::terraform::{Invocation, is_engine_file};

/// The exit code of a program that has succeeded, if tfsafe has lost some of its output.
const OUTPUT_LOST: u8 = 1;

/// Returns the program's exit code. `terragrunt` is what the program runs the engine with, if it is Terragrunt.
pub fn program(
    context: &Arc<RunContext>,
    stacks: Stacks,
    mut command: Command,
    terragrunt: Option<&Invocation>,
    front: Front,
) -> Result<u8> {
    let prints_data = terragrunt.is_some_and(|inner| !context.stdout_rule.masks(inner));
    let stdout = if prints_data {
        StdoutUse::Untouched
    } else {
        StdoutUse::Masked
    };
    let launch = Launch::new(context, awaited(context, terragrunt));
    notice::with_progress(|progress| context.learn_from_stacks(stacks, progress));
    let listener = listen(context, &mut command);
    let session = Session::open(SessionOptions {
        sentinel_name: sentinel_name(),
        stdout: stdout.route(),
        scratch: listener.as_ref().map(Listener::folder),
        log: None,
        front: Some(front),
    })?;

    let _feeding = context.sources.hand_on_input(&mut command, true)?;
    // Terraform dies of a closed output without saving its state. A stand-in shields the one below it,
    // but a program may start another by its full path.
    let (ending, mut descendants) =
        session.run_with_descendants(command, &launch, is_engine_file)?;

    if let Some(listener) = &listener {
        listener.check();
    }
    launch.late_secrets.warn_of_unread_state();
    context.print_legend();
    let code = match report_lost_output(&ending) {
        Ok(()) if ending.code != 0 || ending.failures.is_empty() => ending.code,
        Ok(()) => OUTPUT_LOST,
        Err(error) => {
            notice::say(error);
            OUTPUT_LOST
        }
    };
    descendants.wait(code);
    // Before the session removes the folder, which the listener would put back.
    drop(listener);
    launch.late_secrets.close();
    Ok(code)
}

/// What the program's output waits for.
fn awaited(context: &RunContext, terragrunt: Option<&Invocation>) -> SecretSource {
    // Terragrunt runs the engine in folders of its own, with backends that are not set up in this one.
    let Some(inner) = terragrunt else {
        return SecretSource::OwnState;
    };
    if context.local_state().is_some()
        && let Err(cause) = context.read_own_state()
    {
        context.warn_of_unread_state(cause);
    }
    if inner.can_print_state() || inner.is(&["init", "test", "validate"]) {
        SecretSource::InnerRun
    } else {
        SecretSource::Nothing
    }
}

fn listen(context: &Arc<RunContext>, command: &mut Command) -> Option<Listener> {
    let learner = Arc::clone(context);
    let respond = move |message| learner.answer_inner_run(message);
    let learner = Arc::clone(context);
    let on_loss = move || {
        let cause = anyhow!(
            "the links that put tfsafe on the program's PATH were deleted, so a Terraform may have run without it"
        );
        learner.learn(Gap::new(GapKind::Record, cause).into());
    };
    Listener::open(command, respond, on_loss)
        .inspect_err(|error| {
            notice::warn(format_args!(
                "can't open a socket: {error}; if the program starts Terraform, its secrets may show"
            ))
        })
        .ok()
}
