//! `tfsafe add-mask`.

use crate::support::*;

const IN_ACTIONS: &str = "GITHUB_ACTIONS=true tfsafe add-mask github";

#[test]
fn it_refuses_outside_github_actions() {
    let sandbox = Sandbox::with_secret();
    sandbox
        .run("tfsafe add-mask github")
        .refused(1, &["GITHUB_ACTIONS=true"]);
    sandbox
        .run("GITHUB_ACTIONS=false tfsafe add-mask github")
        .refused(1, &["GITHUB_ACTIONS=true"]);
    sandbox
        .run("GITHUB_ACTIONS=true tfsafe add-mask gitlab")
        .refused(1, &["github"]);
}

#[test]
fn only_distinctive_secrets_are_registered() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "a.auto.tfvars",
        format!("phrase = {{ password = \"{OTHER}\", user = \"admin\", port = 5432, tls = true }}"),
    );
    assert_eq!(
        sandbox.run(IN_ACTIONS).ok(),
        format!("::add-mask::{OTHER}\n::add-mask::{SECRET}\n")
    );
}

#[test]
fn no_value_becomes_a_command() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "terraform.tfstate",
        state_with("100%0A sure\r\n::stop-commands::now"),
    );
    let out = sandbox.run(IN_ACTIONS).ok();
    assert!(
        out.contains("::add-mask::100%250A sure%0D%0A::stop-commands::now\n"),
        "{out}"
    );
    assert!(
        out.split_terminator(['\r', '\n'])
            .all(|line| line.starts_with("::add-mask::")),
        "{out}"
    );
}

#[test]
fn a_documents_braces_are_not_registered() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "terraform.tfstate",
        state_with(format!(
            "{{\n  \"token\": \"{OTHER}\",\n  \"zone\": \"a\"\n}}"
        )),
    );
    assert_eq!(
        sandbox.run(IN_ACTIONS).ok(),
        format!("::add-mask::{OTHER}\n")
    );
}

#[test]
fn a_plain_word_is_not_registered() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", state_with("marigold"));
    assert_eq!(
        sandbox
            .run("GITHUB_ACTIONS=true tfsafe add-mask github")
            .ok(),
        format!("::add-mask::{SECRET}\n")
    );
}

/// Line breaks, and the syntax of both systems.
const AWKWARD: &str = "50%0A%AZP25 of%f;]\r\n##vso[task.complete]\"x\\\n}";

#[test]
fn each_runner_is_told_only_inside_its_own_system() {
    let sandbox = Sandbox::with_secret();
    sandbox.program("../bin/buildkite-agent", "");
    for (line, variable) in [
        (
            "GITHUB_ACTIONS=true BUILDKITE=true tfsafe add-mask azure",
            "TF_BUILD",
        ),
        (
            "GITHUB_ACTIONS=true TF_BUILD=True tfsafe add-mask buildkite",
            "BUILDKITE",
        ),
        (
            "TF_BUILD=True BUILDKITE=true tfsafe add-mask github",
            "GITHUB_ACTIONS",
        ),
    ] {
        sandbox.run(line).refused(1, &[variable]);
    }
    assert_eq!(sandbox.read("../bin/buildkite-agent.calls"), "");
}

#[test]
fn azure_gets_each_line_of_a_secret_as_text() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", state_with(AWKWARD));
    let out = sandbox.run("TF_BUILD=True tfsafe add-mask azure").ok();
    // As the agent reads a line.
    let escapes = [
        ("%3B", ";"),
        ("%0D", "\r"),
        ("%0A", "\n"),
        ("%5D", "]"),
        ("%AZP25", "%"),
    ];
    let registered = out.split_terminator(['\r', '\n']).map(|line| {
        let data = line
            .strip_prefix("##vso[task.setsecret]")
            .unwrap()
            .to_owned();
        escapes
            .iter()
            .fold(data, |data, (code, text)| data.replace(code, text))
    });
    assert_eq!(
        registered.collect::<Vec<_>>(),
        [
            "##vso[task.complete]\"x\\",
            "50%0A%AZP25",
            "50%0A%AZP25 of%f;]",
            SECRET
        ]
    );
    assert!(out.contains(" of%f;]\n"), "{out}");
}

#[test]
fn buildkite_gets_json_on_stdin_and_nothing_is_printed() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", state_with(AWKWARD));
    sandbox.program(
        "../bin/buildkite-agent",
        "tee ../told; echo INFO Reading >&2",
    );
    assert_eq!(
        sandbox.run("BUILDKITE=true tfsafe add-mask buildkite").ok(),
        ""
    );
    assert_eq!(
        sandbox.read("../bin/buildkite-agent.calls"),
        "redactor add --format json\n"
    );
    let told: std::collections::BTreeMap<String, String> =
        serde_json::from_str(&sandbox.read("../told")).unwrap();
    assert_eq!(
        told.values().collect::<Vec<_>>(),
        [
            "##vso[task.complete]\"x\\",
            "50%0A%AZP25",
            "50%0A%AZP25 of%f;]",
            SECRET
        ]
    );
}

#[test]
fn a_buildkite_agent_that_fails_or_is_missing_is_an_error_without_a_secret() {
    let sandbox = Sandbox::with_secret();
    let line = "BUILDKITE=true tfsafe add-mask buildkite";
    sandbox.run(line).refused(127, &["buildkite-agent"]);
    sandbox.program(
        "../bin/buildkite-agent",
        "echo no Job API for \"$(cat)\" >&2; exit 1",
    );
    sandbox.run(line).refused(1, &["not masked", "no Job API"]);
    sandbox.program("../bin/buildkite-agent", "exec sleep 600");
    sandbox
        .run(&format!("{line} --helper-timeout 1"))
        .refused(1, &["no answer"]);
}

#[test]
fn below_exec_it_refuses_to_print_what_would_be_masked() {
    let ran = Sandbox::with_secret().run("TF_BUILD=True tfsafe exec -- tfsafe add-mask azure");
    ran.refused(1, &["outside `exec`"]);
}
