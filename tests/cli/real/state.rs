//! Whatever happens, the state is saved and the lock released.

use std::process::Stdio;
use std::sync::atomic::Ordering;

use rustix::process::{Pid, Signal, kill_process};

use super::project;
use crate::support::*;

const SLOW: &str = r#"
resource "terraform_data" "slow" {
  depends_on = [terraform_data.app]
  provisioner "local-exec" {
    command = "touch started; for i in 1 2 3 4 5 6 7 8 9 10; do echo $i; sleep 0.2; done"
  }
}
"#;

#[track_caller]
fn assert_saved_and_unlocked(sandbox: &Sandbox) {
    wait_until("the lock", || {
        !sandbox.path(".terraform.tfstate.lock.info").exists()
    });
    assert_eq!(
        sandbox.run("terraform state list").ok(),
        "terraform_data.app\nterraform_data.slow\n"
    );
}

#[test]
#[ignore = "needs the lab"]
fn the_reader_goes_away() {
    let sandbox = project("terraform", SLOW);
    assert_eq!(
        sandbox
            .run("tfsafe apply -auto-approve | head -1 > /dev/null; echo ${PIPESTATUS[0]}")
            .ok(),
        "0\n"
    );
    assert_saved_and_unlocked(&sandbox);
}

#[test]
#[ignore = "needs the lab"]
fn tfsafe_is_killed_or_hung_up_on() {
    for signal in [Signal::KILL, Signal::HUP, Signal::TERM] {
        let sandbox = project("terraform", SLOW);
        let mut command = sandbox.command("exec tfsafe apply -auto-approve");
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        sandbox.wait_for_file("started");
        kill_process(Pid::from_child(&child), signal).unwrap();
        Ran::from(child.wait_with_output().unwrap()).is_clean();
        assert_saved_and_unlocked(&sandbox);
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_terraform_that_no_stand_in_shields_outlives_its_script_and_its_reader() {
    for script in [
        "tfsafe exec -- bash ../job & until [ -e started ]; do sleep 0.05; done; kill $!",
        "tfsafe exec -- bash ../job | head -1",
    ] {
        let sandbox = project("terraform", SLOW);
        sandbox.write("../job", "$LAB/bin/terraform apply -auto-approve; true");
        sandbox.run(script).is_clean();
        assert_saved_and_unlocked(&sandbox);
    }
}

const GENERATED: &str = r#"
resource "random_password" "new" {
  length  = 24
  special = false
}

resource "terraform_data" "copy" {
  input = "--join ${nonsensitive(random_password.new.result)}"
}
"#;

#[test]
#[ignore = "needs the lab"]
fn a_state_printed_as_the_last_resort_is_rescued_and_can_be_pushed() {
    let generated = regex::Regex::new(r"--join (\w{24})").unwrap();
    for (engine, program, flags) in [
        ("terraform", "tfsafe", ""),
        ("terraform", "tfsafe", "-json"),
        ("terraform", "tfsafe exec -- terraform", "-json"),
        ("terraform", "TF_LOG=info tfsafe", "-no-color"),
        ("terraform-1.5.7", "tfsafe", ""),
        ("tofu", "tfsafe", "-json"),
        ("tofu", "TF_LOG=info tfsafe exec -- terraform", ""),
    ] {
        let backend = HttpBackend::start();
        let sandbox = project(engine, &(backend.configuration() + GENERATED));
        backend.refuses_writes.store(true, Ordering::SeqCst);
        let ran = sandbox.run(&format!(
            "mkdir errored.tfstate; {program} apply -auto-approve {flags}"
        ));
        ran.is_clean();
        let rescued = sandbox.list(".", "rescued-");
        assert!(
            ran.code == 1 && rescued.len() == 1 && ran.err.contains(&rescued[0]),
            "{engine} {ran:#?}"
        );

        backend.refuses_writes.store(false, Ordering::SeqCst);
        sandbox
            .run(&format!("tfsafe state push {}", rescued[0]))
            .ok();
        let state = backend.state.lock().unwrap().clone();
        let generated = generated.captures(&state).unwrap();
        assert!(
            state.contains(SECRET) && !(ran.out + &ran.err).contains(&generated[1]),
            "{engine} {flags}"
        );
    }
}

#[test]
#[ignore = "needs the lab"]
fn errored_tfstate_is_left_as_the_engine_wrote_it() {
    let backend = HttpBackend::start();
    let sandbox = project("terraform", &backend.configuration());
    backend.refuses_writes.store(true, Ordering::SeqCst);
    let ran = sandbox.run("tfsafe apply -auto-approve");
    ran.is_clean();
    assert!(
        ran.code == 1 && ran.err.contains("errored.tfstate"),
        "{ran:#?}"
    );
    assert!(sandbox.read("errored.tfstate").contains(SECRET));
}

#[test]
#[ignore = "needs the lab"]
fn what_a_script_lists_to_keep_is_not_destroyed_for_its_masked_key() {
    let keyed =
        r#"resource "terraform_data" "db" { for_each = toset([nonsensitive(var.phrase)]) }"#;
    let sandbox = project("tofu", keyed);
    sandbox.run("terraform apply -auto-approve").ok();
    let state = sandbox.read("terraform.tfstate");
    sandbox.write(
        "../job",
        "terraform state list terraform_data.db > keep
         terraform destroy -auto-approve -exclude-file=keep",
    );
    sandbox
        .run("tfsafe exec -- sh ../job")
        .refused(1, &["-exclude-file", "TFSAFE_OFF=1"]);
    assert_eq!(sandbox.read("terraform.tfstate"), state);
}
