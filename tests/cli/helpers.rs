//! Helper calls, such as `state pull`, work wherever the user's own command would.

use crate::support::*;

/// A remote backend, whose `state pull` runs `pull` and then prints a state that holds [`OTHER`].
fn remote(pull: &str, run: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", HTTP_BACKEND);
    sandbox.write("../state", state_with(OTHER));
    sandbox.engine(&format!(
        "case $1 in state) {pull}\ncat ../state ;; *) {run} ;; esac"
    ));
    sandbox
}

const ASKS: &str = "printf 'MFA code: ' >&2; read -r code; echo \"$code\" >> codes";

#[test]
fn a_credential_helper_can_ask_on_the_terminal() {
    let on_device =
        "printf 'MFA code: ' > /dev/tty; read -r code < /dev/tty; echo \"$code\" >> codes";
    for pull in [ASKS, on_device] {
        let sandbox = remote(pull, &format!("echo a/{OTHER}"));
        let (code, screen) = sandbox
            .on_terminal("tfsafe apply")
            .expect("MFA code: ")
            .press("481516\n")
            .finish();
        assert!(
            code == 0 && screen.contains(&format!("a/{MASK}")),
            "{screen}"
        );
        assert_eq!(sandbox.read("codes"), "481516\n");
    }
}

#[test]
fn a_piped_stdin_goes_to_a_helper_only_if_the_run_has_no_use_for_it() {
    for (command, helper_gets, run_gets) in [
        ("apply -auto-approve", "one\n", "two\n"),
        ("apply", "\n", "one\ntwo\n"),
        ("--mask-data console", "\n", "one\ntwo\n"),
        ("mask", "\n", "one\ntwo\n"),
    ] {
        let sandbox = remote(ASKS, "cat");
        let ran = sandbox.run(&format!("printf 'one\\ntwo\\n' | tfsafe {command}"));
        assert_eq!(
            (&*sandbox.read("codes"), &*ran.out),
            (helper_gets, run_gets),
            "{command}"
        );
    }
}

#[test]
fn an_agent_that_keeps_the_pipes_open_is_not_waited_for() {
    let sandbox = remote(
        "(while [ -e ../state ]; do sleep 0.05; done) &",
        &format!("echo {OTHER}"),
    );
    assert_eq!(sandbox.run("tfsafe apply").ok().trim(), MASK);
}

#[test]
fn the_time_limit_is_named_when_it_runs_out() {
    let sandbox = remote("exec sleep 600", "echo ran");
    sandbox
        .run("tfsafe --helper-timeout 1 apply")
        .refused(1, &["--helper-timeout", "state pull"]);
}

#[test]
fn time_spent_stopped_does_not_count_against_the_limit() {
    let sandbox = remote(
        "kill -STOP $PPID; sleep 3; kill -CONT $PPID; sleep 0.1",
        &format!("echo {OTHER}"),
    );
    assert_eq!(
        sandbox.run("tfsafe --helper-timeout 2 apply").ok().trim(),
        MASK
    );
}

#[test]
fn before_init_the_advice_is_to_run_it() {
    let ran = remote(
        "echo 'Error: Backend initialization required' >&2; exit 1",
        "",
    )
    .run("tfsafe apply");
    ran.refused(1, &["run `init`"]);
    assert!(!ran.err.contains("--allow-missing-state"), "{ran:?}");
}

#[test]
fn an_own_command_does_not_read_a_missing_workspace_into_being() {
    let sandbox = remote("", "echo '* default'");
    let ran = sandbox.run("echo text | TF_WORKSPACE=typo tfsafe mask");
    assert!(
        ran.out == "text\n" && ran.err.contains("does not exist"),
        "{ran:?}"
    );
    assert_eq!(sandbox.calls(), ["workspace list"]);
}

#[test]
fn a_version_managers_banner_does_no_harm() {
    let sandbox = remote("echo 'Switching to {latest}'", &format!("echo {OTHER}"));
    assert_eq!(sandbox.run("tfsafe apply").ok().trim(), MASK);
}

#[test]
fn ctrl_c_does_not_reach_the_read_of_the_new_state() {
    let sandbox = remote(
        "[ -e applied ] || exit 0; touch pulling; until [ -e pressed ]; do sleep 0.02; done",
        &format!("touch applied; echo 'Error: no {OTHER}'; exit 1"),
    );
    let mut terminal = sandbox.on_terminal("tfsafe apply");
    sandbox.wait_for_file("pulling");
    terminal.press("\x03").expect("^C");
    sandbox.write("pressed", "");
    let (_, screen) = terminal.finish();
    assert!(
        screen.contains(&format!("Error: no {MASK}")) && !screen.contains("tfsafe:"),
        "{screen}"
    );
}

#[test]
fn a_command_that_changes_nothing_runs_beside_the_pull() {
    let sandbox = remote(
        "until [ -e ran ]; do sleep 0.02; done",
        &format!("echo 'a = \"{OTHER}\"'; touch ran"),
    );
    assert_eq!(
        sandbox.run("tfsafe output").ok(),
        format!("a = \"{MASK}\"\n")
    );
}

#[test]
fn the_state_is_read_again_once_the_lock_is_won() {
    let sandbox = remote(
        "[ -e won ] || exit 0",
        &format!(
            "echo '[eu] Acquiring state lock. This may take a few moments...'; touch won; echo 'a.b: Refreshing state... [id={OTHER}]'"
        ),
    );
    assert!(
        sandbox
            .run("tfsafe apply -lock-timeout=1m")
            .ok()
            .ends_with(&format!("[id={MASK}]\n"))
    );
}

#[test]
fn a_run_goes_on_when_tfsafe_is_upgraded_during_a_helper_call() {
    let sandbox = remote("mv new installed", &format!("echo a/{OTHER}"));
    let script = format!("cp '{TFSAFE}' installed; cp installed new; ./installed apply");
    assert_eq!(sandbox.run(&script).ok(), format!("a/{MASK}\n"));
}
