//! A member that a sensitive list or map has lost, of which the state has only an unmarked copy.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::old_values::{OLD, rotated};
use crate::support::*;

const KEPT: &str = "copper meadow basket";

/// `local.words` is the map of these `members`, and `local.list` has its values.
fn with_members(members: &Value, arguments: &str, old: &Value) -> Sandbox {
    let sandbox = rotated(arguments, json!({"attributes": {"line": old}}));
    sandbox.write(
        "words.tf",
        r#"
variable "words" { sensitive = true }
variable "list" { sensitive = true }
locals {
  words = nonsensitive(var.words)
  list  = nonsensitive(var.list)
}"#,
    );
    let list = Vec::from_iter(members.as_object().unwrap().values());
    let variables = json!({"words": members, "list": list});
    sandbox.write("words.auto.tfvars.json", variables.to_string());
    sandbox
}

/// With one member left, and with none.
#[track_caller]
fn assert_only_the_member_goes(arguments: &str, old: Value) {
    for members in [json!({"bob": KEPT}), json!({})] {
        let shown = with_members(&members, arguments, &old).mask("", &format!("walnut {OLD},"));
        let is_masked = shown.trim_end_matches(',') == format!("walnut {MASK}");
        assert!(is_masked, "{arguments} with {members}: {shown}");
    }
}

#[test]
fn what_stood_under_a_removed_key_is_masked() {
    let (flat, entry) = (
        json!({"role": "walnut", "ann": OLD, "bob": KEPT}),
        |word| json!({"role": "walnut", "word": word}),
    );
    let nested = json!({"ann": entry(OLD), "bob": entry(KEPT)});
    let each = r#"{ for name, word in local.words : name => { role = "walnut", word = word } }"#;
    for (expression, old) in [
        (r#"merge({ role = "tulip" }, local.words)"#, flat.clone()),
        (
            r#"merge({ role = "tulip" }, [for name, word in local.words : { (name) = word }]...)"#,
            flat,
        ),
        (
            "nonsensitive(merge(var.words))",
            json!({"ann": OLD, "bob": KEPT}),
        ),
        (
            "{ for name in keys(local.words) : name => nonsensitive(var.words[name]) }",
            json!({"ann": OLD, "bob": KEPT}),
        ),
        (each, nested.clone()),
        (&format!("jsonencode({each})"), nested.to_string().into()),
    ] {
        assert_only_the_member_goes(&format!("line = {expression}"), old);
    }
}

#[test]
fn the_value_of_a_removed_pair_is_masked() {
    let pairs = [("ROLE", "walnut"), ("ann", OLD), ("bob", KEPT)];
    assert_only_the_member_goes(
        r#"
line {
  name  = "ROLE"
  value = "tulip"
}
dynamic "line" {
  for_each = local.words
  content {
    name  = line.key
    value = line.value
  }
}"#,
        json!(pairs.map(|(name, value)| json!({"name": name, "value": value}))),
    );
}

#[test]
fn a_removed_item_is_masked() {
    for (expression, old) in [
        (
            "jsonencode({ allow = local.list })",
            json!({"allow": [OLD, KEPT]}).to_string().into(),
        ),
        (
            r#"concat(["walnut"], [for word in local.list : ["--with", word]]...)"#,
            json!(["walnut", "--with", OLD, "--with", KEPT]),
        ),
    ] {
        assert_only_the_member_goes(&format!("line = {expression}"), old);
    }
}

#[test]
fn a_removed_member_is_masked_in_a_text_that_was_made_of_them_all() {
    for (expression, old, shown) in [
        (
            r#"join(",", local.list)"#,
            format!("{KEPT},{OLD}"),
            MASK.to_owned(),
        ),
        (
            "<<-EOT\n  start\n  %{ for word in local.list ~}\n  join ${word}\n  %{ endfor ~}\nEOT",
            format!("start\n  join {OLD}\n  join {KEPT}\n"),
            format!("start\n  join {MASK}\n  join {MASK}\n"),
        ),
    ] {
        let arguments = format!("line = {expression}");
        let sandbox = with_members(&json!({"bob": KEPT}), &arguments, &json!(old));
        assert_eq!(sandbox.mask("", &old), shown);
    }
}

#[test]
fn a_removed_object_is_masked_whatever_was_made_of_its_members() {
    let (bob, encoded) = (json!({"name": "bob", "word": KEPT}), STANDARD.encode(OTHER));
    for (expression, old) in [
        ("[for user in local.list : user.word]", json!([OTHER, KEPT])),
        (
            "zipmap(local.list[*].name, local.list[*].word)",
            json!({"ann": OTHER, "bob": KEPT}),
        ),
        (
            "{ for name, user in local.words : name => base64encode(user.word) }",
            json!({"ann": encoded, "bob": STANDARD.encode(KEPT)}),
        ),
        (
            r#""%{ for user in local.list }join ${user.word}\n%{ endfor }""#,
            json!(format!("join {OTHER}\njoin {KEPT}\n")),
        ),
    ] {
        for members in [json!({"bob": bob}), json!({})] {
            let sandbox = with_members(&members, &format!("line = {expression}"), &old);
            assert_eq!(sandbox.mask("", OTHER), MASK, "{expression} {members}");
        }
    }
}

#[test]
fn a_removed_member_that_looks_generated_is_masked_in_what_a_function_returns() {
    for (expression, old) in [
        (
            r#"trimspace(join(" ", local.list))"#,
            format!("{KEPT} {OTHER}"),
        ),
        (
            r#"join(" ", [for word in local.list : format("%q", word)])"#,
            format!("{KEPT:?} {OTHER:?}"),
        ),
    ] {
        let arguments = format!("line = {expression}");
        let sandbox = with_members(&json!({"bob": KEPT}), &arguments, &json!(old));
        assert_eq!(sandbox.mask("", OTHER), MASK, "{expression}");
    }
}

#[test]
fn the_open_lines_of_a_text_stay_when_its_secret_ones_are_all_removed() {
    let text = |word| format!("ann={word}\nbuild={OTHER}");
    let sandbox = with_members(
        &json!({}),
        &format!(
            r#"line = join("\n", [for k, v in merge({{ build = "{OTHER}" }}, local.words) : "${{k}}=${{v}}"])"#
        ),
        &json!(text(OLD)),
    );
    assert_eq!(sandbox.mask("", &text(OLD)), text(MASK));
}

#[test]
fn two_members_that_share_a_secret_do_not_vouch_for_one_between_them() {
    let sandbox = with_members(
        &json!({"bob": KEPT}),
        r#"line = join("", [for word in local.list : "join ${word} now\n"])"#,
        &json!(format!(
            "join {KEPT} now\njoin {OTHER} now\njoin {KEPT} now\n"
        )),
    );
    assert_eq!(sandbox.mask("", OTHER), MASK);
}

#[test]
fn among_open_items_a_removed_one_goes_if_it_looks_generated() {
    let sandbox = with_members(
        &json!({"bob": KEPT}),
        r#"line = concat(["tulip"], local.list)"#,
        &json!(["walnut", OTHER, KEPT]),
    );
    let text = |word| format!("walnut {word}");
    assert_eq!(sandbox.mask("", &text(OTHER)), text(MASK));
}

#[test]
fn an_edit_that_cannot_be_a_removed_member_stays_readable() {
    for (expression, old) in [
        (
            r#"merge({ build = "tulip" }, local.words)"#,
            json!({"build": OTHER, "bob": KEPT}),
        ),
        (
            r#"concat(["--build", "tulip"], local.list)"#,
            json!(["--build", OTHER, KEPT]),
        ),
        (
            r#"{ for name, word in local.words : name => ["tulip", word] }"#,
            json!({"bob": [OTHER, KEPT]}),
        ),
        (
            "{ for name, word in { word = local.words.bob } : name => word }",
            json!({"build": OTHER, "word": KEPT}),
        ),
        (
            r#"{ word = local.words[lower("BOB")] }"#,
            json!({"build": OTHER, "word": KEPT}),
        ),
    ] {
        let sandbox = with_members(&json!({"bob": KEPT}), &format!("line = {expression}"), &old);
        assert_eq!(sandbox.mask("", OTHER), OTHER, "{expression}");
    }
}
