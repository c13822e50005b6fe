//! The only copy of the state, printed because it could be stored nowhere.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

fn sandbox(before: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../state", state_with(OTHER));
    sandbox.engine(&format!(
        "state=$(cat ../state); {before}
         echo \"$state\" >&2; echo 'Error: Failed to persist state to backend' >&2; exit 1"
    ));
    sandbox
}

#[track_caller]
fn rescued(sandbox: &Sandbox) -> String {
    wait_until("the rescue", || {
        sandbox
            .list(".", "rescued-")
            .iter()
            .any(|name| sandbox.read(name) == state_with(OTHER))
    });
    let name = sandbox.list(".", "rescued-").remove(0);
    assert_eq!(
        fs::metadata(sandbox.path(&name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    name
}

#[test]
fn it_is_saved_whole_to_a_named_file_and_masked_on_the_console() {
    for script in [
        "tfsafe apply",
        "tfsafe exec -- terraform apply",
        "tfsafe exec -- ../bin/terraform apply",
        "tfsafe exec -- tfsafe apply",
        "tfsafe exec -- tfsafe exec -- terraform apply",
        "tfsafe --binary ../wrapper apply",
    ] {
        let sandbox = sandbox("");
        sandbox.program("../wrapper", "exec tfsafe \"$@\" -lock=false");
        let ran = sandbox.run(script);
        assert_eq!(sandbox.list(".", "rescued-").len(), 1, "{script}");
        assert!(
            ran.err.contains(&rescued(&sandbox)) && ran.err.contains(&state_with(MASK)),
            "{ran:?}"
        );
        assert_eq!(ran.code, 1);
        ran.is_clean();
    }
}

#[test]
fn it_is_saved_even_after_tfsafe_was_killed() {
    let sandbox = sandbox("trap '' INT; sleep 0.2; kill -KILL $PPID; sleep 0.2");
    sandbox.run("tfsafe apply").is_clean();
    rescued(&sandbox);
}

#[test]
fn it_is_let_through_with_the_reason_if_no_file_can_be_written() {
    for script in ["tfsafe apply", "tfsafe exec -- terraform apply"] {
        let ran = sandbox("rm -r \"$PWD\" \"$HOME\" \"$TMPDIR\"").run(script);
        assert!(
            ran.err.contains("UNMASKED") && ran.err.contains(&state_with(OTHER)),
            "{ran:?}"
        );
    }
}

#[test]
fn a_state_that_is_merely_shown_is_not_saved() {
    let sandbox = sandbox("");
    assert_eq!(
        sandbox.run("tfsafe exec -- cat ../state").ok(),
        state_with(MASK)
    );
    assert_eq!(sandbox.list(".", ""), [""; 0]);
}

/// How the debug log of the azurerm backend starts an entry that goes on with the whole state.
const LOGGED: &str =
    "echo '2027-01-02T10:00:00.000Z [DEBUG] Azure Backend Request:'; echo; cat ../state";

/// The files that an apply leaves, whose engine runs `script` with its stdout sent to stderr.
fn rescued_after(script: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("../state", state_with(OTHER));
    sandbox.engine(&format!("exec >&2; {script}"));
    let ran = sandbox.run("tfsafe apply");
    ran.is_clean();
    let names = sandbox.list(".", "rescued-");
    assert_eq!(ran.err.matches("could not be stored").count(), names.len());
    names.iter().map(|name| sandbox.read(name)).collect()
}

#[test]
fn a_state_that_was_not_lost_is_not_saved() {
    for script in [
        "cat ../state".to_owned(),
        format!("{LOGGED}; {LOGGED}"),
        format!("{LOGGED}; echo 'Error: something else'; exit 1"),
        // Terraform has written `errored.tfstate`.
        format!("{LOGGED}; echo 'Error: Failed to persist state to backend'; exit 1"),
        "echo 'Warning: a check'; echo; cat ../state; exit 1".to_owned(),
    ] {
        assert_eq!(rescued_after(&script), [""; 0], "{script}");
    }
}

#[test]
fn a_lost_state_is_saved_once_beside_a_debug_log_or_with_no_word_from_terraform() {
    let older = format!("{LOGGED} | sed 's/\"serial\": 1/\"serial\": 0/'");
    for script in [
        format!("{older}; cat ../state; echo 'Error: Failed to create local state file'; exit 1"),
        "cat ../state; kill -KILL $$".to_owned(),
    ] {
        assert_eq!(rescued_after(&script), [state_with(OTHER)], "{script}");
    }
}
