//! Whole outputs, so that a change in masking or wording shows in review. They are in `snapshots/`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;

use crate::support::*;

const FIRST_PASSWORD: &str = "Kd8w/Tn5q+Vx2mRb7";
const NEXT_PASSWORD: &str = "Wm3z/Hc6j+Lp9sGy4";
const PASSPHRASE: &str = "juniper walrus ember lagoon";
const API_TOKEN: &str = "Fq4nB7xKs2Dv9Zt6Jw3c";

/// This much of a secret counts as a leak. Each word of the passphrase is as long.
const SHORTEST_LEAK: usize = 5;

/// `tests/stacks/rotation`, before its first apply.
fn new_stack() -> Sandbox {
    let sandbox = Sandbox::new().with_lab("terraform");
    let configuration = project_path("tests/stacks/rotation/main.tf");
    sandbox.write("main.tf", std::fs::read(configuration).unwrap());
    set_variables(&sandbox, FIRST_PASSWORD, "shop:1.4.2", 2);
    sandbox.run("terraform init").ok();
    sandbox
}

/// The same after its first apply, with a new password. `saved` is the plan for that.
fn rotated_stack() -> Sandbox {
    let sandbox = new_stack();
    sandbox.run("terraform apply -auto-approve").ok();
    set_variables(&sandbox, NEXT_PASSWORD, "shop:1.5.0", 6);
    let bare = sandbox.run("terraform plan -no-color -out=saved").ok();
    assert_has(
        &bare,
        &[FIRST_PASSWORD, NEXT_PASSWORD, PASSPHRASE, API_TOKEN],
    );
    sandbox
}

fn set_variables(sandbox: &Sandbox, password: &str, image: &str, replicas: u32) {
    let variables = format!(
        r#"db_password = "{password}"
broker      = {{ host = "mq.example.test", passphrase = "{PASSPHRASE}" }}
api_token   = "{API_TOKEN}"
image       = "{image}"
replicas    = {replicas}
"#
    );
    sandbox.write("terraform.tfvars", variables);
}

/// A piece of a secret that is in `text`, as it is or in base64.
fn leak(text: &str) -> Option<String> {
    let mut forms = Vec::new();
    for secret in [FIRST_PASSWORD, NEXT_PASSWORD, PASSPHRASE, API_TOKEN] {
        forms.push(secret.to_owned());
        forms.push(STANDARD.encode(secret));
    }
    for form in forms {
        for start in 0..=form.len() - SHORTEST_LEAK {
            let piece = &form[start..start + SHORTEST_LEAK];
            if !piece.contains(' ') && text.contains(piece) {
                return Some(piece.into());
            }
        }
    }
    // A URL spells `/` and `+` with escapes, which would break the pieces up.
    if text.contains("%2F") || text.contains("%2B") {
        return leak(&text.replace("%2F", "/").replace("%2B", "+"));
    }
    None
}

/// The leak is looked for first, so that no snapshot with a secret is ever offered for review.
#[track_caller]
fn assert_snapshot(name: &str, sandbox: &Sandbox, command: &str) {
    let Ran { code, out, err } = sandbox.run(command);
    let printed = format!("exit code {code}\n=== stdout\n{out}=== stderr\n{err}=== end");
    let id = Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap();
    let printed = id.replace_all(&printed, "<id>");
    assert_eq!(leak(&printed), None, "{command} shows a secret:\n{printed}");
    insta::with_settings!({prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!(name, printed, command);
    });
}

#[test]
fn a_piece_of_a_secret_is_a_leak_in_each_form_that_the_stack_prints() {
    let encoded = STANDARD.encode(NEXT_PASSWORD);
    for text in ["a walrus", "Tn5q%2BVx", &encoded[4..12], &API_TOKEN[9..15]] {
        assert!(leak(text).is_some(), "{text}");
    }
}

#[test]
fn the_help_of_tfsafe_and_of_each_command_that_it_lists_is_as_recorded() {
    let sandbox = Sandbox::new();
    assert_snapshot("help", &sandbox, "tfsafe --help");
    let help = sandbox.run("tfsafe --help").ok();
    let (_, commands) = help.split_once("\nCommands:\n").unwrap();
    for line in commands.lines().take_while(|line| !line.is_empty()) {
        let command = line.split_whitespace().next().unwrap();
        let name = format!("help-{command}");
        assert_snapshot(&name, &sandbox, &format!("tfsafe {command} --help"));
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_first_plan_is_as_recorded() {
    assert_snapshot("plan-first", &new_stack(), "tfsafe plan -no-color");
}

#[test]
#[ignore = "needs the lab"]
fn a_plan_that_rotates_a_secret_is_as_recorded() {
    assert_snapshot("plan-rotation", &rotated_stack(), "tfsafe plan -no-color");
}

#[test]
#[ignore = "needs the lab"]
fn explanations_are_as_recorded() {
    let sandbox = rotated_stack();
    assert_snapshot("explain-plan", &sandbox, "tfsafe --explain plan -no-color");
    assert_snapshot("explain-diff", &sandbox, "tfsafe --explain diff saved");
}

#[test]
#[ignore = "needs the lab"]
fn each_format_of_diff_is_as_recorded() {
    let sandbox = rotated_stack();
    assert_snapshot("diff-text", &sandbox, "tfsafe diff saved");
    assert_snapshot("diff-markdown", &sandbox, "tfsafe diff --markdown saved");
    assert_snapshot("diff-json", &sandbox, "tfsafe diff --json saved");
}

#[test]
#[ignore = "needs the lab"]
fn each_format_of_audit_is_as_recorded() {
    let sandbox = rotated_stack();
    assert_snapshot("audit-text", &sandbox, "tfsafe audit saved");
    assert_snapshot("audit-markdown", &sandbox, "tfsafe audit --markdown saved");
    assert_snapshot("audit-json", &sandbox, "tfsafe audit --json saved");
}
