//! Has the engine fetch the state from its backend.

use anyhow::{Result, ensure};

use super::calls::EngineCalls;
use crate::notice;
use crate::sources::collector::Sources;
use crate::terraform::{
    BackendFolder, DEFAULT_WORKSPACE, HelperFailure, StateLocation, depends_on_folder,
    is_only_a_banner, json_in, lists_workspace, workspace,
};

const CALL: &str = "state pull";

/// An answer that has JSON in it, or `None` if there is no state.
pub fn pull(calls: EngineCalls) -> Result<Option<String>> {
    let Sources {
        project,
        invocation,
        collect_options,
        ..
    } = calls.sources;
    if calls.sources.is_backend_off_limits() {
        return Ok(None);
    }
    let own = StateLocation {
        backend: project.backend.clone(),
        workspace: workspace(invocation),
    };
    // Reading a workspace that is missing would create it, and here no engine follows that would too.
    if collect_options.is_own_command() && !exists(calls, &own)? {
        notice::warn("the selected workspace does not exist, so it has no state to read");
        return Ok(None);
    }
    let answer = match pull_quickly(calls).unwrap_or_else(|| calls.ask(CALL, &[])) {
        // `output` does not check the version that the configuration requires.
        Err(error) if HelperFailure::is_about_the_version(&error) && invocation.is(&["output"]) => {
            own.ask(&calls.helper()?, invocation.folder(), None, CALL)?
        }
        answer => answer?,
    };
    if !json_in(&answer).is_empty() {
        return Ok(Some(answer));
    }
    ensure!(
        answer.trim().is_empty()
            || is_only_a_banner(
                &answer,
                CALL,
                &calls.ask("version", &[]).unwrap_or_default()
            ),
        "the output of `{CALL}` is not a state; run it to see what it says"
    );
    Ok(None)
}

fn exists(calls: EngineCalls, own: &StateLocation) -> Result<bool> {
    if own.fixed_workspace().is_some() {
        // If it can't be looked up, the pull either works or says why not.
        return Ok(own
            .exists(&calls.helper()?, calls.sources.invocation.folder())
            .unwrap_or(true));
    }
    if own.workspace == DEFAULT_WORKSPACE {
        return Ok(true);
    }
    let answer = calls.ask("workspace list", &[])?;
    ensure!(
        own.backend.runs_remotely() || lists_workspace(&answer, DEFAULT_WORKSPACE),
        "the output of `workspace list` is not a list; run it to see what it says"
    );
    Ok(lists_workspace(&answer, &own.workspace))
}

/// `None` where that would gain nothing, might read something else, or has failed.
fn pull_quickly(calls: EngineCalls) -> Option<Result<String>> {
    let Sources {
        project,
        invocation,
        ..
    } = calls.sources;
    let (helper, folder) = (calls.helper().ok()?, invocation.folder());
    let is_safe = project.backend.kind != "local"
        && !helper.engine.may_be_wrapper()
        && folder.join(".terraform.lock.hcl").is_file()
        && !depends_on_folder(&project.backend, folder);
    let elsewhere =
        BackendFolder::create(project.plain_backend.as_ref().filter(|_| is_safe)?).ok()?;
    let answer = helper.ask(CALL, elsewhere.quick_pull(helper.engine, invocation).ok()?);
    Some(answer).filter(|answer| {
        !answer
            .as_ref()
            .is_err_and(anyhow::Error::is::<HelperFailure>)
    })
}
