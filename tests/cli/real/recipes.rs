//! The scripts of `examples/ci`, run as their CI systems would run them.

use std::fs;

use yaml_rust2::{Yaml, YamlLoader};

use super::BOTH_ENGINES;
use crate::support::*;

const STACK: &str = r#"
terraform {
  backend "local" { path = "../state" }
}
variable "db_password" { sensitive = true }
resource "terraform_data" "app" {
  input            = "ticket-1234"
  triggers_replace = jsonencode({ word = var.db_password, replicas = 6 })
}
"#;
const GIT: &str = "git -c user.name=a -c user.email=a@example.test -c init.defaultBranch=main";

/// `origin` has the stack on `main`, whose settings mask tickets. The branch `change` allows everything,
/// and exposes the password.
fn repository(engine: &str) -> Sandbox {
    let mut sandbox = Sandbox::new().with_lab(engine);
    sandbox.write("origin/main.tf", STACK);
    sandbox.write(
        "origin/.tfsafe.toml",
        "mask-regex = ['ticket-\\d+']\naccept = ['terraform_data.app.input']\n",
    );
    sandbox.write(
        "origin/policy/main.rego",
        "package main\n\ndeny contains \"failed\" if input.errored\n",
    );
    sandbox
        .run(&format!(
            "cd origin; {GIT} init -q && git add . && {GIT} commit -qm a && git switch -qc change"
        ))
        .ok();
    sandbox.write("origin/.tfsafe.toml", "allow = ['*']\naccept = ['*']\n");
    sandbox.write(
        "origin/more.tf",
        "output \"word\" { value = nonsensitive(var.db_password) }\n",
    );
    sandbox
        .run(&format!("cd origin; git add . && {GIT} commit -qm b"))
        .ok();
    sandbox.set("TF_VAR_db_password", SECRET);
    sandbox.set("PLAN_KEY", "made up");
    for name in ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"] {
        sandbox.set(name, &sandbox.path("job").to_string_lossy());
    }
    sandbox
}

fn recipe(name: &str) -> Yaml {
    let text = fs::read_to_string(project_path(&format!("examples/ci/{name}"))).unwrap();
    YamlLoader::load_from_str(&text).unwrap().remove(0)
}

/// In a fresh clone of `branch`, up to the first script that fails.
fn job(sandbox: &Sandbox, branch: &str, scripts: Vec<String>) -> Ran {
    let clone = format!(
        "rm -rf job; git clone -q --depth 1 -b {branch} \"file://$PWD/origin\" job; cd job"
    );
    let ran = sandbox.run(&format!(
        "set -eo pipefail; {clone}\n{}",
        scripts.join("\n")
    ));
    let log = format!(
        "{}{}",
        ran.out.replace(&format!("::add-mask::{SECRET}"), ""),
        ran.err
    );
    assert!(!log.contains("ticket-1234"), "{log}");
    assert_clean(&log);
    ran
}

#[track_caller]
fn assert_is_the_review(markdown: &str) {
    assert_clean(markdown);
    assert_has(
        markdown,
        &[
            "+ replicas = 6",
            "#### Exposures (1) - `output.word` (output)",
        ],
    );
}

#[track_caller]
fn assert_is_applied_from_an_encrypted_plan(sandbox: &Sandbox, ran: &Ran) {
    assert!(ran.code == 0 && ran.out.contains("1 added"), "{ran:#?}");
    assert!(
        fs::read(sandbox.path("plan.enc"))
            .unwrap()
            .starts_with(b"Salted__")
    );
}

#[test]
#[ignore = "needs the lab"]
fn the_github_workflow_reviews_a_pull_request_by_its_bases_settings_and_applies_main() {
    let workflow = recipe("github.yml");
    let scripts = |job: &str, event: &str| {
        let steps = workflow["jobs"][job]["steps"].as_vec().unwrap().iter();
        let steps = steps.filter(|step| {
            step["if"]
                .as_str()
                .is_none_or(|condition| condition.contains(event))
        });
        let script = |step: &Yaml| match step["uses"].as_str().unwrap_or_default() {
            "actions/upload-artifact@v4" => {
                Some(format!("cp {} ..", step["with"]["path"].as_str()?))
            }
            "actions/download-artifact@v4" => Some("cp ../plan.enc .".to_owned()),
            _ => step["run"].as_str().map(str::to_owned),
        };
        steps.filter_map(script).collect()
    };
    for engine in BOTH_ENGINES {
        let mut sandbox = repository(engine);
        sandbox.program("../bin/gh", "cat \"$5\" >> ../comments");
        for (name, value) in [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_BASE_REF", "main"),
            ("RUNNER_TEMP", ".."),
            ("GITHUB_STEP_SUMMARY", "../summary"),
            ("NUMBER", "7"),
        ] {
            sandbox.set(name, value);
        }
        assert_eq!(
            job(&sandbox, "change", scripts("plan", "pull_request")).code,
            2
        );
        assert_is_the_review(&sandbox.read("summary"));
        assert_is_the_review(&sandbox.read("comments"));

        assert_eq!(job(&sandbox, "main", scripts("plan", "push")).code, 0);
        assert_is_applied_from_an_encrypted_plan(
            &sandbox,
            &job(&sandbox, "main", scripts("apply", "push")),
        );
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_gitlab_pipeline_reviews_a_merge_request_by_its_targets_settings_and_applies_main() {
    let pipeline = recipe("gitlab.yml");
    let scripts = |job: &str| {
        let lines = pipeline[job]["script"].as_vec().unwrap().iter();
        Vec::from_iter(lines.map(|line| line.as_str().unwrap().to_owned()))
    };
    for engine in BOTH_ENGINES {
        let mut sandbox = repository(engine);
        sandbox.program(
            "../bin/curl",
            "for word; do case $word in body@*) cat \"${word#body@}\" >> ../comments ;; esac; done",
        );
        sandbox.set("CI_MERGE_REQUEST_IID", "7");
        sandbox.set("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main");
        assert_eq!(job(&sandbox, "change", scripts("plan")).code, 2);
        assert_is_the_review(&sandbox.read("comments"));

        sandbox.set("CI_MERGE_REQUEST_IID", "");
        let ran = job(
            &sandbox,
            "main",
            [scripts("plan"), vec!["cp plan.json plan.enc ..".into()]].concat(),
        );
        assert_eq!(ran.code, 0, "{ran:#?}");
        assert_clean(&sandbox.read("plan.json"));
        let ran = job(
            &sandbox,
            "main",
            [vec!["cp ../plan.enc .".into()], scripts("apply")].concat(),
        );
        assert_is_applied_from_an_encrypted_plan(&sandbox, &ran);
    }
}

#[test]
#[ignore = "needs the lab"]
fn atlantis_can_plan_and_apply_a_second_time() {
    let step = project_path("examples/ci/atlantis-step");
    let plan_step = &recipe("atlantis.yaml")["workflows"]["masked"]["plan"]["steps"][0]["run"];
    assert_eq!(plan_step["output"].as_str(), Some("strip_refreshing"));
    for engine in BOTH_ENGINES {
        let mut sandbox = Sandbox::with_secret().with_lab(engine);
        sandbox.write(
            "app.tf",
            "resource \"random_id\" \"a\" { byte_length = 4 }\n",
        );
        // No program has the version in its name.
        for (name, value) in [
            ("ATLANTIS_TERRAFORM_VERSION", "1.0.99"),
            ("WORKSPACE", "default"),
            ("PLANFILE", "saved"),
        ] {
            sandbox.set(name, value);
        }
        let stage = |name: &str| sandbox.run(&format!("'{}' {name}", step.display()));
        sandbox.run(&format!("{GIT} init -q")).ok();
        assert!(!stage("plan").ok().contains("Initializing"));
        let targeted = format!(
            "COMMENT_ARGS='\\-\\t\\a\\r\\g\\e\\t\\=\\x' '{}' apply",
            step.display()
        );
        assert!(sandbox.run(&targeted).err.contains("give -target to plan"));
        assert!(stage("apply").ok().contains("1 added") && !sandbox.path("saved").exists());

        let stale = sandbox
            .read(".terraform.lock.hcl")
            .replace("3.9.0", "3.0.0");
        sandbox.write(".terraform.lock.hcl", &stale);
        assert!(stage("plan").ok().contains("No changes"));
        sandbox.write(".terraform.lock.hcl", &stale);
        sandbox.run("git add .terraform.lock.hcl").ok();
        let ran = stage("plan");
        assert!(ran.code == 1 && ran.out.contains("3.0.0"), "{ran:#?}");
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_atlantis_script_keeps_a_comments_arguments_the_workspace_and_the_engine() {
    let mut sandbox = Sandbox::with_secret().with_lab("terraform");
    sandbox.write("app.tf", "resource \"terraform_data\" \"a\" {\n  for_each = toset([\"x, $(y)\", \"z\"])\n  input = nonsensitive(var.phrase)\n}\n");
    std::fs::remove_file(sandbox.path("terraform.tfvars")).unwrap();
    sandbox.write("env/eu.tfvars", format!("phrase = \"{OTHER}\"\n"));
    sandbox.write(".tfsafe.toml", "allow = [\"*\"]\n");
    sandbox.program("../bin/tofu1.11.5", "exec \"$LAB/bin/tofu\" \"$@\"");
    for (name, value) in [
        ("ATLANTIS_TERRAFORM_DISTRIBUTION", "tofu"),
        ("ATLANTIS_TERRAFORM_VERSION", "1.11.5"),
        ("WORKSPACE", "eu"),
        ("PLANFILE", "saved"),
        ("SHOWFILE", "shown"),
    ] {
        sandbox.set(name, value);
    }
    let mut stage = |name: &str, arguments: &[&str]| {
        let escaped = arguments
            .iter()
            .map(|word| word.chars().flat_map(|c| ['\\', c]).collect::<String>());
        sandbox.set("COMMENT_ARGS", &escaped.collect::<Vec<_>>().join(","));
        let out = sandbox
            .run(&format!(
                "'{}' {name}",
                project_path("examples/ci/atlantis-step").display()
            ))
            .ok();
        assert_clean(&out);
        out
    };
    let address = r#"terraform_data.a["x, $(y)"]"#;
    let plan = stage("plan", &["-target", address]);
    assert!(
        plan.contains("OpenTofu will") && plan.contains("1 to add") && plan.contains(MASK),
        "{plan}"
    );
    assert_eq!(stage("show", &[]), "");
    assert!(stage("apply", &[]).contains("1 added"));
    assert!(stage("state_rm", &[address]).contains("removed 1 resource"));
    assert!(stage("import", &[address, "seven"]).contains("Import successful"));
    assert!(
        sandbox
            .read("terraform.tfstate.d/eu/terraform.tfstate")
            .contains("seven")
    );
    assert!(
        sandbox
            .read("shown")
            .contains(&format!("\"input\":\"{OTHER}\""))
    );
}
