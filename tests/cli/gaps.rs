//! "Could not look" is never taken for "found nothing".

use serde_json::json;

use crate::support::*;

const WORDS: &str = "marigold ferry lantern";

fn pulling(answer: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", HTTP_BACKEND);
    sandbox.write("../state", state_with(WORDS));
    sandbox.engine(&format!(
        "echo \"[eu] using 1.9 for $*\"; case $1 in state) {answer} ;; version) echo '[eu] Terraform v1.9.8' ;; *) echo {WORDS} {OTHER} ;; esac"
    ));
    sandbox
}

#[test]
fn an_answer_that_is_no_state_is_refused() {
    for answer in [
        "echo '[eu] Your login has expired.'",
        r#"echo '{"message": "expired"}'"#,
    ] {
        pulling(answer)
            .run("tfsafe apply")
            .refused(1, &["can't read the state", "nothing was run"]);
    }
}

#[test]
fn an_answer_that_is_no_plan_or_no_list_of_workspaces_is_refused() {
    let sandbox = pulling(":");
    sandbox.engine(r#"echo '{"message": "expired"}'"#);
    sandbox
        .run("echo encrypted > saved; tfsafe apply saved")
        .refused(1, &["show -json", "nothing was run"]);
    sandbox
        .run("TF_WORKSPACE=prod tfsafe scan /dev/null")
        .refused(1, &["workspace list"]);
}

#[test]
fn a_wrappers_banner_alone_is_no_state_and_its_labels_do_no_harm() {
    for (answer, shown) in [(":", WORDS), ("sed 's/^/[eu] /' ../state", MASK)] {
        assert!(
            pulling(answer)
                .run("tfsafe apply")
                .ok()
                .ends_with(&format!("{shown} {OTHER}\n")),
            "{answer}"
        );
    }
}

#[test]
fn a_run_that_may_go_on_without_its_state_is_suspected() {
    let ran = pulling("exit 1").run("tfsafe --allow-missing-state apply");
    assert!(
        ran.code == 0 && ran.out.ends_with(&format!("{WORDS} {MASK}\n")),
        "{ran:?}"
    );
    assert_eq!(ran.err.matches("warning").count(), 1, "{ran:?}");
}

#[test]
fn an_answer_that_is_no_schema_is_told_of() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "terraform.tfstate",
        state_with("x").replace("1.15.5", "1.5.7"),
    );
    sandbox.engine(r#"echo '{"message": "expired"}'"#);
    let ran = sandbox.run("tfsafe scan /dev/null");
    assert!(
        ran.code == 1 && ran.err.contains("no schema for example.test/acme/vault"),
        "{ran:?}"
    );
}

#[test]
fn a_module_that_is_not_installed_gives_no_clean_bill_of_health() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "app.tf",
        "module \"orders\" {\n  source = \"acme/orders/aws\"\n}\n",
    );
    sandbox.write("log", SECRET);
    sandbox.engine("");
    for (command, code) in [
        ("scan /dev/null", 1),
        ("audit", 1),
        ("scan log", 2),
        ("--allow-missing-state audit", 0),
        ("secrets", 0),
        ("mask", 0),
        ("output", 0),
    ] {
        let ran = sandbox.run(&format!("tfsafe {command}"));
        assert!(
            ran.code == code && ran.err.contains("module orders is not installed"),
            "{command} {ran:?}"
        );
    }
    // The engine reports it, or installs it.
    assert_eq!(sandbox.run("tfsafe init && tfsafe plan").ok(), "");
}

#[test]
fn an_entry_that_is_too_costly_to_work_out_is_told_of() {
    let sandbox = Sandbox::new();
    let steps: String = (0..30)
        .map(|step| format!("s{} = [local.s{step}, local.s{step}]\n", step + 1))
        .collect();
    let store = "resource \"aws_ssm_parameter\" \"a\" {\n  value = jsonencode(local.s30)\n}\n";
    sandbox.write(
        "main.tf",
        format!(
            "locals {{\ns0 = \"{}\"\n{steps}}}\n{store}",
            "x".repeat(1000)
        ),
    );
    let ran = sandbox.run("tfsafe scan /dev/null");
    assert!(
        ran.code == 1 && ran.err.contains("can't evaluate aws_ssm_parameter.a.value"),
        "{ran:?}"
    );
}

#[test]
fn one_value_that_nests_too_deep_hides_no_other_mark() {
    let sandbox = Sandbox::new();
    let plan = json!({"variables": {"tree": {"value": "@"}}, "output_changes": {"a": {"after": WORDS, "after_sensitive": true}}});
    let plan = plan
        .to_string()
        .replace("\"@\"", &("[".repeat(600) + &"]".repeat(600)));
    sandbox.write("plan.json", &plan);
    let ran = sandbox.run("tfsafe mask < plan.json");
    assert!(
        ran.out == plan.replace(WORDS, MASK) && ran.err.contains("500 levels"),
        "{ran:?}"
    );
}

#[test]
fn scan_finds_what_only_the_log_itself_tells_of() {
    let sandbox = Sandbox::new();
    for (log, last) in [
        (plan_with(WORDS) + "\nsaw " + WORDS, 2),
        (format!("password = \"{OTHER}\"\nok\nsaw {OTHER}\n"), 3),
    ] {
        sandbox.write("log", log);
        let ran = sandbox.run("tfsafe scan log");
        let lines: Vec<&str> = ran
            .out
            .lines()
            .filter_map(|line| line.split(':').nth(1))
            .collect();
        assert!(
            ran.code == 2 && lines == ["1", &last.to_string()],
            "{ran:?}"
        );
    }
}

#[test]
fn a_plan_that_only_an_admin_may_read_is_shown_all_the_same() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "terraform {\n  cloud {}\n}\n");
    sandbox.write("saved", r#"{"remote_plan_format": 1, "run_id": "run-1"}"#);
    sandbox.write("../state", state_with(WORDS));
    sandbox.engine(&format!(
        "case $* in *-json*) exit 1 ;; state*) cat ../state ;; *) echo {WORDS} {OTHER} ;; esac"
    ));
    for command in ["show", "apply"] {
        let ran = sandbox.run(&format!("tfsafe {command} saved"));
        assert!(
            ran.code == 0 && ran.out == format!("{MASK} {OTHER}\n") && ran.err.contains("warning"),
            "{ran:?}"
        );
    }
}
