//! `--diff`, `diff` and `audit` on real plans.

use serde_json::{Value, json};

use super::BOTH_ENGINES;
use crate::support::*;

/// A rotation, and beside it a change of `replicas`.
const ROTATING: &str = r#"
variable "replicas" { default = 6 }
resource "random_password" "db" {
  length  = 20
  special = false
  keepers = { round = var.replicas }
}
resource "terraform_data" "app" {
  triggers_replace = jsonencode({ password = random_password.db.result, replicas = var.replicas })
}
"#;
const ROTATED: &str = "  # terraform_data.app: triggers_replace
  # (worked out from the configuration; it waits for random_password.db.result)
      ~ password = (sensitive value) -> (known after apply)
      ~ replicas = 6 -> 0
";

/// It has been applied, and `replicas` is now 0.
fn applied(engine: &str, configuration: &str) -> Sandbox {
    let sandbox = Sandbox::with_secret().with_lab(engine);
    sandbox.write("app.tf", configuration);
    sandbox
        .run("terraform init && terraform apply -auto-approve")
        .ok();
    sandbox.write("next.auto.tfvars", "replicas = 0\n");
    sandbox
}

#[test]
#[ignore = "needs the lab"]
fn the_diff_follows_a_plan_on_stderr_and_comes_before_the_question() {
    for engine in BOTH_ENGINES {
        let sandbox = applied(engine, ROTATING);
        let saving = sandbox.run("TFSAFE_DIFF=1 tfsafe plan -out=saved");
        let diff = sandbox.run("tfsafe diff saved").ok();
        assert!(diff.contains(ROTATED), "{diff}");
        assert_eq!((saving.code, &saving.err), (0, &diff));
        let [without, with] = ["", "--diff"]
            .map(|option| sandbox.run(&format!("tfsafe {option} plan -detailed-exitcode")));
        assert_eq!((with.code, with.out, &with.err), (2, without.out, &diff));
        assert_eq!(sandbox.run("tfsafe --diff show saved").err, diff);

        let asked = sandbox
            .run("echo no | tfsafe --diff --plan-first apply -no-color 2>&1")
            .out;
        let places =
            ["Plan: 2 to add", ROTATED, "Enter a value"].map(|text| asked.find(text).unwrap());
        assert!(places.is_sorted(), "{asked}");

        for (command, code, why) in [
            (
                "TFSAFE_PLAN_FIRST=0 tfsafe --diff plan",
                0,
                "save one with -out=FILE",
            ),
            (
                "echo no | tfsafe --diff apply",
                1,
                "--plan-first would show the diff before this question",
            ),
        ] {
            let ran = sandbox.run(command);
            assert_eq!(
                (ran.code, ran.err),
                (
                    code,
                    format!("tfsafe: --diff: there is no plan to read; {why}\n")
                )
            );
        }
        sandbox.write(".tfsafe.toml", "diff = true\n");
        sandbox.run("tfsafe validate && tfsafe show").ok();
        let ran = sandbox.run("tfsafe apply saved");
        assert_eq!((ran.code, &ran.err), (0, &diff));
    }
}

#[test]
#[ignore = "needs the lab"]
fn what_is_not_certain_is_said_to_be_unreviewed() {
    let more = r#"
resource "terraform_data" "packed" {
  triggers_replace = base64gzip(jsonencode({ password = random_password.db.result, replicas = var.replicas }))
}
resource "terraform_data" "list" { input = { hosts = ["a", "b"], round = var.replicas } }
resource "terraform_data" "partly" {
  triggers_replace = jsonencode({ word = var.phrase, hosts = terraform_data.list.output.hosts, range = cidrsubnet("10.0.0.0/8", 8, var.replicas), replicas = var.replicas })
}
resource "terraform_data" "script" {
  triggers_replace = "word: ${var.phrase}\n%{ if terraform_data.list.output.round > 0 }open: true\n%{ endif }"
}
resource "terraform_data" "unmarked" {
  triggers_replace = jsonencode({ id = terraform_data.list.output.round, replicas = var.replicas })
}
"#;
    for engine in BOTH_ENGINES {
        let sandbox = applied(engine, &format!("{ROTATING}{more}"));
        // The plan has its own copy of the configuration.
        let diff = sandbox.run("terraform plan -out=saved > /dev/null; sed -i 's/= var.replicas/= 9/' app.tf; tfsafe diff saved").ok();
        assert_clean(&diff);
        assert_has(
            &diff,
            &[
                "packed: triggers_replace # (can't be reviewed; it waits for random_password.db.result; tfsafe can't work out base64gzip())",
                "partly: triggers_replace # (worked out in part, and the rest can't be reviewed; it waits for terraform_data.list.output)",
                r#"~ range = "10.6.0.0/16" -> "10.0.0.0/16""#,
                "~ replicas = 6 -> 0 ~ hosts = (sensitive value) -> (known after apply) #",
                "script: triggers_replace # (can't be reviewed; it waits for terraform_data.list.output)",
                "unmarked: triggers_replace # (worked out from the configuration; it waits for terraform_data.list.output)",
            ],
        );
        let report: Value =
            serde_json::from_str(&sandbox.run("tfsafe diff --json saved").ok()).unwrap();
        assert_eq!(
            report["unknown_documents"][1],
            json!({"address": "terraform_data.packed", "attribute": "triggers_replace", "path": "", "worked_out": "no",
                   "waits_for": ["random_password.db.result"], "not_worked_out": ["base64gzip()"]})
        );
    }
}

#[test]
#[ignore = "needs the lab"]
fn an_encrypted_plan_is_worked_out_only_from_files_that_are_older() {
    let encryption = r#"
terraform {
  encryption {
    key_provider "pbkdf2" "a" {
      passphrase = "a made-up passphrase"
      iterations = 200000
    }
    method "aes_gcm" "a" { keys = key_provider.pbkdf2.a }
    plan { method = method.aes_gcm.a }
  }
}
"#;
    let sandbox = applied("tofu", &format!("{ROTATING}{encryption}"));
    let ran = sandbox.run("tfsafe --diff plan -out=saved");
    assert!(ran.err.contains(ROTATED), "{ran:#?}");
    let diff = sandbox
        .run("sed -i 's/= var.replicas/= 9/' app.tf; tfsafe diff saved")
        .ok();
    assert_has(&diff, &["app: triggers_replace # (can't be reviewed"]);
}

#[test]
#[ignore = "needs the lab"]
fn entries_of_sets_keep_their_names_and_stores_their_keys() {
    let stack = r#"
terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "2.11.0" }
  }
}
variable "entries" {
  sensitive = true
  default   = { db-password = "Lk3-made-up-Tern" }
}
resource "terraform_data" "seed" {}
resource "helm_release" "web" {
  name  = "web"
  chart = "./chart"
  # This version of the provider plans the whole list as unknown.
  values = [yamlencode({ id = terraform_data.seed.id, privileged = true })]
  set {
    name  = "WORD"
    value = var.phrase
  }
  dynamic "set" {
    for_each = { ZONE = 1, AREA = 2 }
    content {
      name  = set.key
      value = jsonencode({ id = terraform_data.seed.id, size = set.value })
    }
  }
}
resource "terraform_data" "store" {
  for_each         = merge({ for key in nonsensitive(keys(var.entries)) : key => 1 }, { shop = 2, (nonsensitive(var.phrase)) = 3 })
  triggers_replace = jsonencode({ app = "shop", word = var.phrase })
}
"#;
    for engine in BOTH_ENGINES {
        let sandbox = Sandbox::with_secret().with_lab(engine);
        sandbox.write("app.tf", stack);
        sandbox.write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        );
        let diff = sandbox.run("terraform init > /dev/null; terraform plan -out=saved > /dev/null; tfsafe diff saved").ok();
        assert_clean(&diff);
        assert_has(
            &diff,
            &[
                "+ [0].privileged = true",
                "+ [WORD].value = (sensitive value)",
                "+ [ZONE].value.size = 1",
                "+ [AREA].value.size = 2",
                "store[\"db-password\"]:",
                "store[\"shop\"]:",
                "store[*]:",
            ],
        );
    }
}

const EXPOSING: &str = r#"
variable "db" {
  sensitive = true
  default   = { host = "db.example.test", password = "Lk3-made-up-Tern" }
}
variable "api_token" { default = "Pp2-made-up-Kite" }
variable "copy" { default = "Lk3-made-up-Tern" }
variable "region" { default = "eu-west-1" }
data "terraform_remote_state" "other" {
  backend = "local"
  config  = { path = "other/terraform.tfstate" }
}
resource "terraform_data" "a" {
  for_each = toset(["x*"])
  triggers_replace = {
    stripped = nonsensitive(var.db.password)
    remote   = data.terraform_remote_state.other.outputs.word
    copied   = var.copy
    pasted   = "Lk3-made-up-Tern"
    password = "Ww8-made-up-Rook"
    secret   = sensitive("Nn4-made-up-Wren")
  }
}
resource "terraform_data" "b" {
  input = {
    env    = jsonencode([{ name = "DB_PASSWORD", value = "marigold ferry" }])
    logins = { (nonsensitive(var.db.password)) = "admin" }
  }
}
"#;

#[test]
#[ignore = "needs the lab"]
fn audit_names_the_part_and_the_cure_and_passes_once_its_line_is_added() {
    for engine in BOTH_ENGINES {
        let sandbox = Sandbox::new().with_lab(engine);
        sandbox
            .run("tfsafe audit")
            .refused(1, &["no configuration"]);
        sandbox.write(
            "other/main.tf",
            format!("output \"word\" {{\n  value = \"{OTHER}\"\n  sensitive = true\n}}\n"),
        );
        sandbox.write("main.tf", EXPOSING);
        sandbox.run("terraform -chdir=other apply -auto-approve && terraform init && terraform plan -out=saved").ok();
        sandbox
            .run("tfsafe audit")
            .refused(1, &["neither a state nor a plan"]);

        let ran = sandbox.run("tfsafe audit saved");
        assert!(ran.code == 2 && !ran.out.contains("made-up"), "{ran:#?}");
        let part = "(argument) shows var.db (default in main.tf), part password main.tf:15:";
        assert_has(
            &ran.out,
            &[
                &format!(
                    "a[\"x*\"].triggers_replace.stripped {part} wrap the value in sensitive(), or remove the nonsensitive()"
                ),
                &format!("copied {part} add sensitive = true to the variable"),
                &format!("pasted {part} it is written out"),
                "main.tf:15: outputs of terraform_remote_state are not sensitive",
                "use names as the keys",
                "DB_PASSWORD in main.tf:25 (undeclared)",
                "password in main.tf:15 (undeclared)",
                "var.api_token (default in main.tf) (undeclared)",
            ],
        );
        assert_eq!(ran.out.matches("nonsensitive").count(), 1);
        assert_eq!(ran.out.matches("(undeclared)").count(), 3);

        sandbox.write(".tfsafe.toml", ran.out.lines().last().unwrap());
        let accepted = sandbox
            .run("tfsafe --accept 'terraform_data.a[\"x\"].*' audit --json saved")
            .ok();
        let report: Value = serde_json::from_str(&accepted).unwrap();
        assert_eq!(report["accepted"].as_array().unwrap().len(), 5);
        assert_eq!(
            report["blind_spots"][0]["where"],
            "terraform_data.a[\"x\"].*"
        );
        assert!(!sandbox.run("tfsafe show saved").ok().contains("made-up"));

        sandbox
            .run("terraform apply saved; rm .tfsafe.toml; terraform plan -destroy -out=saved")
            .ok();
        assert_has(
            &sandbox.run("tfsafe audit saved").out,
            &[&format!("stripped {part} only the old value holds it")],
        );
    }
}

#[test]
#[ignore = "needs the lab"]
fn in_markdown_addresses_keys_and_values_stay_text() {
    let hostile = "`` | <b>x</b> ``` [a](b) *c* $d$";
    let stack = format!(
        r#"
resource "terraform_data" "a" {{
  for_each         = toset(["{hostile}"])
  input            = {{ "a`b|<i>" = nonsensitive(var.phrase) }}
  triggers_replace = jsonencode({{ word = var.phrase, motto = "{hostile}", "```" = "\n```\n# title" }})
}}
"#
    );
    for engine in BOTH_ENGINES {
        let sandbox = Sandbox::with_secret().with_lab(engine);
        sandbox.write("<b>`app.tf", &stack);
        sandbox
            .run("terraform init && terraform plan -out=saved")
            .ok();
        let address = format!("terraform_data.a[\"{hostile}\"]");
        for (command, texts) in [
            (
                "--allow motto --allow '```' diff",
                [
                    format!("motto = \"{hostile}\""),
                    "[line 3] # title".to_owned(),
                ],
            ),
            (
                "audit",
                ["<b>`app.tf:4".to_owned(), "accept = [".to_owned()],
            ),
        ] {
            let ran = sandbox.run(&format!("tfsafe {command} --markdown saved"));
            ran.is_clean();
            let (text, kinds) = rendered(&ran.out);
            assert_has(&text, &[&address, &texts[0], &texts[1]]);
            let own = ["CodeBlock", "Heading", "Item", "List", "Paragraph"];
            assert!(
                kinds.iter().all(|kind| own.contains(&&**kind)),
                "{kinds:?} {}",
                ran.out
            );
        }
    }
}

#[test]
#[ignore = "needs the lab"]
fn past_the_limit_of_a_comment_markdown_is_cut_between_lines_and_says_so() {
    let stack = r#"
locals { keys = [for at in range(1000) : "entry_${at}_with_a_name_that_is_long_enough_to_fill_a_comment"] }
resource "terraform_data" "a" {
  input            = { for key in local.keys : key => nonsensitive(var.phrase) }
  triggers_replace = jsonencode({ for key in local.keys : key => var.phrase })
}
"#;
    for engine in BOTH_ENGINES {
        let sandbox = Sandbox::with_secret().with_lab(engine);
        sandbox.write("app.tf", stack);
        sandbox
            .run("terraform init && terraform plan -out=saved")
            .ok();
        for command in ["diff", "audit"] {
            let ran = sandbox.run(&format!("tfsafe {command} --markdown saved"));
            assert!(
                (60_000..=65_536).contains(&ran.out.len()),
                "{}",
                ran.out.len()
            );
            // The notice is bold, so no code block is left open.
            let (text, kinds) = rendered(&ran.out);
            assert!(
                kinds.contains("Strong")
                    && text.ends_with(&format!("left out. tfsafe {command} prints them all."))
            );
            sandbox
                .run(&format!("tfsafe {command} --markdown --json saved"))
                .refused(1, &["--json or --markdown"]);
        }
    }
}

#[test]
#[ignore = "needs the lab"]
fn diff_says_nothing_after_no_changes_and_an_apply_hints_at_it_just_before_its_question() {
    let sandbox = Sandbox::new().with_lab("terraform");
    sandbox.write("main.tf", "resource \"terraform_data\" \"a\" {}\n");
    let text = sandbox
        .run("echo yes | tfsafe --diff apply -no-color 2>&1")
        .ok();
    assert_has(
        &text,
        &["--plan-first would show the diff before this question Do you want"],
    );
    assert_eq!(text.matches("tfsafe:").count(), 1, "{text}");
    let ran = sandbox.run("tfsafe --diff plan");
    assert!(
        ran.out.contains("No changes.") && ran.err.is_empty(),
        "{ran:?}"
    );
}
