//! What each source reports, before any policy has judged it.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::collector::{CollectOptions, Collected, collect};
use super::exposure::{Flags, Taint};
use super::records::report_on_json;
use crate::policy::{Claim, MarkCause, Report};
use crate::process::NotFound;
use crate::terraform::Invocation;

fn collected(files: &[(&str, &str)]) -> Collected {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let invocation = Invocation::parse(vec![
        format!("-chdir={}", folder.path().display()).into(),
        "plan".into(),
    ]);

    collect(
        invocation,
        Err(NotFound(String::new())),
        CollectOptions::default(),
        None,
    )
    .unwrap()
}

fn claims(report: &Report, value: impl Into<Value>) -> Vec<Claim> {
    let value = value.into();
    let candidates = report
        .candidates
        .iter()
        .filter(|candidate| **candidate.value.expose() == value);
    candidates
        .map(|candidate| candidate.claim.clone())
        .collect()
}

fn is_open(report: &Report, text: &str) -> bool {
    report
        .open_leaves
        .iter()
        .flatten()
        .any(|leaf| leaf.text.expose() == text)
}

#[test]
fn a_variable_is_declared_if_any_module_that_gets_it_says_so() {
    let Collected { report, .. } = collected(&[
        (
            "main.tf",
            "variable \"a\" { sensitive = true }\nvariable \"b\" {}\nvariable \"c\" {}\nmodule \"m\" {\n  source = \"./m\"\n  d = var.b\n}\n",
        ),
        ("m/main.tf", "variable \"d\" { sensitive = true }\n"),
        (
            "terraform.tfvars",
            "a = \"aconite\"\nb = \"begonia\"\nc = \"crocus\"\n",
        ),
        ("z.auto.tfvars", "a = \"anemone\"\n"),
    ]);
    for (value, is_declared) in [
        ("aconite", true),
        ("anemone", true),
        ("begonia", true),
        ("crocus", false),
    ] {
        let claims = claims(&report, value);
        assert!(
            !claims.is_empty() && claims.contains(&Claim::Declared) == is_declared,
            "{value}"
        );
    }
}

#[test]
fn literals_in_secret_arguments_are_declared_and_not_open() {
    let Collected { report, .. } = collected(&[(
        "main.tf",
        r#"resource "acme_db" "a" {
             password_wo = "aconite"
             engine      = "crocus"
             set_sensitive {
               name  = "a.b"
               value = "begonia"
             }
           }
           locals { a = sensitive("dahlia") }"#,
    )]);
    for value in ["aconite", "begonia", "dahlia"] {
        assert!(
            claims(&report, value).contains(&Claim::Declared) && !is_open(&report, value),
            "{value}"
        );
    }
    assert!(!claims(&report, "crocus").contains(&Claim::Declared) && is_open(&report, "crocus"));
}

#[test]
fn what_goes_into_a_shared_text_is_reported_once_for_each_declaration() {
    let Collected { report, .. } = collected(&[(
        "main.tf",
        r#"locals {
             word  = "aconite"
             query = "${local.word} at ${acme_host.a.id}"
           }
           resource "acme_rule" "many" {
             count = 50
             model = sensitive(jsonencode({ at = count.index, query = local.query }))
           }
           resource "acme_rule" "one" {
             other = sensitive(jsonencode({ query = local.query }))
           }"#,
    )]);
    let input = json!({ "word": "aconite" });
    let names: Vec<&str> = report
        .candidates
        .iter()
        .filter(|candidate| **candidate.value.expose() == input)
        .map(|candidate| candidate.name.expose().as_str())
        .collect();
    assert_eq!(names, ["model", "other"]);
}

#[test]
fn a_state_reports_whether_a_mark_is_a_stores() {
    let resource = |kind: &str, attributes: Value| {
        json!({"mode": "data", "type": kind, "name": "a", "provider": "provider[\"example.test/a/b\"]", "instances": [
            {"attributes": attributes, "sensitive_attributes": [[{"type": "get_attr", "value": "value"}]]},
        ]})
    };
    let state = json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "a", "resources": [
        resource("aws_ssm_parameter", json!({"name": "/a", "type": "String", "value": "aconite"})),
        resource("acme_thing", json!({"name": "crocus", "value": "begonia"})),
    ]});
    let report = report_on_json(&collected(&[]).sources, &state.to_string()).unwrap();
    assert!(
        matches!(&claims(&report, "aconite")[..], [Claim::Stored(entry)] if entry.is_plain && entry.name.expose() == "/a")
    );
    assert!(claims(&report, "begonia") == [Claim::Marked(MarkCause::Unknown)]);
    assert!(claims(&report, "crocus").is_empty());
}

#[test]
fn only_a_file_that_does_not_parse_has_its_lines_reported() {
    for (values, is_mistyped) in [("a = \"aconite\"\n", false), ("a \"aconite\"\n", true)] {
        let Collected { report, .. } = collected(&[
            ("main.tf", "variable \"a\" { sensitive = true }\n"),
            ("terraform.tfvars", values),
        ]);
        assert_eq!(
            report
                .candidates
                .iter()
                .any(|candidate| matches!(candidate.claim, Claim::Mistyped(_))),
            is_mistyped
        );
    }
}

#[test]
fn an_ephemeral_value_is_followed_through_locals_to_its_receiver() {
    let Collected { sources, .. } = collected(&[(
        "main.tf",
        r#"ephemeral "random_password" "a" {}
           locals { word = ephemeral.random_password.a.result }
           resource "acme_db" "gets" { password_wo = local.word }
           resource "acme_db" "other" { engine = "crocus" }"#,
    )]);
    let taint = Taint::new(&sources.receivers.flows);
    let reached = taint.blocks_with(Flags::UNHELD);
    let mut reached = Vec::from_iter(reached.map(|address| address.as_str()));
    reached.sort_unstable();
    assert_eq!(reached, ["acme_db.gets", "locals"]);
}
