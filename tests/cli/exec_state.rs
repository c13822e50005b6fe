//! `exec` and the state of its own folder, which never stops or delays the program.

use crate::support::*;

/// An initialised stack with a remote backend, whose `state pull` runs `pull`.
fn remote(pull: &str) -> Sandbox {
    let sandbox = Sandbox::with_secret();
    sandbox.add_remote_stack(".");
    sandbox.write("../state", state_with("walnut river copper"));
    sandbox.engine(&format!(
        "case $1 in state) {pull} ;; *) echo ran {OTHER} ;; esac"
    ));
    sandbox
}

#[test]
fn the_program_starts_before_the_state_has_come_and_is_masked_with_it() {
    let sandbox = remote("until [ -e started ]; do sleep 0.02; done; cat ../state");
    let ran = sandbox.run("tfsafe exec -- sh -c 'echo walnut river copper; touch started; exit 3'");
    assert_eq!((ran.code, ran.out.trim(), &*ran.err), (3, MASK, ""));
}

#[test]
#[cfg(target_os = "linux")]
fn a_backend_that_hangs_delays_no_prompt_and_no_exit_without_output() {
    let sandbox = remote("exec sleep 600");
    let exec = "tfsafe --helper-timeout 600 exec --";
    assert_eq!(sandbox.run(&format!("timeout 60 {exec} true")).ok(), "");
    // A shell that gets Ctrl-C just as it starts a command waits for that command, so each is short.
    let mut terminal = sandbox.on_terminal(&format!(
        "exec {exec} sh -c 'echo a plan; printf \"Go on? \"; read -r a; echo held; touch asked; while :; do sleep 0.05; done'"
    ));
    terminal.expect("a plan").expect("Go on?").press("y\n");
    sandbox.wait_for_file("asked");
    assert_eq!(terminal.press("\x03").expect("held").finish().0, 130);
}

#[test]
fn a_state_that_cannot_be_read_is_told_of_and_leaves_the_output_suspected() {
    let broken = Sandbox::with_secret();
    broken.write("terraform.tfstate", "{");
    for sandbox in [remote("exit 1"), broken] {
        let ran = sandbox.run(&format!("tfsafe exec -- echo a {OTHER}"));
        assert_eq!((ran.code, ran.out), (0, format!("a {MASK}\n")));
        assert_has(&ran.err, &["warning: can't read the state"]);
    }
}

#[test]
fn a_stand_in_refuses_what_tfsafe_would() {
    let sandbox = remote("exit 1");
    sandbox
        .run("tfsafe exec -- terraform apply")
        .refused(1, &["state pull", "nothing was run"]);
}

#[test]
fn a_state_that_only_the_program_can_read_is_no_gap() {
    let sandbox = remote("[ -n \"$LOGGED_IN\" ] && cat ../state");
    let ran = sandbox.run("tfsafe exec -- env LOGGED_IN=1 terraform apply");
    assert_eq!(ran.ok(), format!("ran {OTHER}\n"));
}

#[test]
fn before_init_the_backend_is_left_to_the_program() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("backend.tf", HTTP_BACKEND);
    sandbox.engine("");
    let ran = sandbox.run(&format!("tfsafe exec -- echo {SECRET} {OTHER}"));
    assert_eq!((ran.code, ran.out), (0, format!("{MASK} {OTHER}\n")));
    assert_has(&ran.err, &["`init` had not been run"]);
    assert_eq!(sandbox.calls(), [""; 0]);

    sandbox.write("module.tf", "module \"a\" { source = \"acme/a/aws\" }\n");
    let script = "tfsafe exec -- sh -c 'terraform init && terraform apply'";
    assert_eq!(sandbox.run(script).ok(), "");
}

#[test]
fn terragrunt_starts_whatever_is_wrong_with_a_local_state_and_that_is_told_of() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", "{");
    sandbox.program("../bin/terragrunt", "echo ran");
    let ran = sandbox.run("tfsafe exec -- terragrunt plan");
    assert_eq!((ran.code, &*ran.out), (0, "ran\n"));
    assert_has(&ran.err, &["warning: can't read the state"]);
}
