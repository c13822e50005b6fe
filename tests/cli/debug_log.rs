//! `TF_LOG_PATH`.

use crate::support::*;

const ENTRY: &str = "2026-01-02T03:04:05.678Z [INFO] ";

/// The engine opens the log as Terraform does, on descriptor 3.
fn logging(script: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_secret();
    sandbox.engine(&format!(
        "[ -z \"$TF_LOG_PATH\" ] || exec 3<>\"$TF_LOG_PATH\" || exit 7\n{script}"
    ));
    sandbox.set("TF_LOG_PATH", "debug.log");
    sandbox
}

#[test]
fn it_is_masked_in_order_and_appended_from_the_working_folder() {
    let sandbox = logging(&format!("seq -f '{ENTRY}%g {SECRET}' 20000 >&3; echo out"));
    sandbox.write("debug.log", "earlier\n");
    sandbox.add_stack("eu", SECRET);
    let entries: String = (1..=20000)
        .map(|number| format!("{ENTRY}{number} {MASK}\n"))
        .collect();
    for command in [
        "-chdir=eu validate",
        "output -json",
        "exec -- terraform validate",
    ] {
        assert_eq!(sandbox.run(&format!("tfsafe {command}")).ok(), "out\n");
    }
    assert!(sandbox.read("debug.log") == format!("earlier\n{}", entries.repeat(3)));
    assert_eq!(sandbox.list("../tmp", ""), [""; 0]);
}

#[test]
fn off_gives_the_raw_log() {
    let sandbox = logging(&format!("echo {SECRET} >&3"));
    sandbox.run("tfsafe --off validate").ok();
    assert_eq!(sandbox.read("debug.log").trim(), SECRET);
}

#[test]
fn a_killed_engine_loses_no_entry() {
    let sandbox = logging(&format!("printf '{ENTRY}last {SECRET}' >&3; kill -KILL $$"));
    for command in ["apply", "plan -out=saved"] {
        assert_eq!(
            sandbox
                .run(&format!("rm -f debug.log; tfsafe {command}"))
                .code,
            137
        );
        assert_eq!(sandbox.read("debug.log"), format!("{ENTRY}last {MASK}"));
    }
}

#[test]
fn it_is_written_live_and_a_killed_tfsafe_does_not_block_the_engine() {
    let sandbox = logging(&format!(
        "trap 'seq 200000 >&3; echo > saved; exit' INT; echo '{ENTRY}{SECRET}' >&3; while :; do sleep 0.02; done"
    ));
    let mut tfsafe = sandbox.command("exec tfsafe apply").spawn().unwrap();
    wait_until("the entry", || {
        sandbox.read("debug.log") == format!("{ENTRY}{MASK}\n")
    });
    tfsafe.kill().unwrap();
    tfsafe.wait().unwrap();
    sandbox.wait_for_file("saved");
    wait_until("the pipe's removal", || {
        sandbox.list("../tmp", "").is_empty()
    });
}

#[test]
fn no_entry_is_left_out_when_the_state_cannot_be_read() {
    let sandbox = logging(&format!(
        "[ $1 = state ] || echo '{ENTRY}asked with {OTHER}' >&3; exit 1"
    ));
    sandbox.add_remote_stack(".");
    assert_eq!(sandbox.run("tfsafe plan -out=saved").code, 1);
    assert_eq!(
        sandbox.read("debug.log"),
        format!("{ENTRY}asked with {MASK}\n")
    );
}

#[test]
fn below_exec_it_is_masked_with_the_outer_secrets_too() {
    let sandbox = logging(&format!("echo {OTHER} >&3"));
    sandbox.write("words", OTHER);
    sandbox
        .run("tfsafe --mask-file words exec -- terraform validate")
        .ok();
    assert_eq!(sandbox.read("debug.log").trim(), MASK);
}

#[test]
fn a_file_that_cannot_be_opened_is_left_to_the_engine() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo \"$TF_LOG_PATH\"");
    assert_eq!(
        sandbox.run("TF_LOG_PATH=no/where tfsafe validate").ok(),
        "no/where\n"
    );
}
