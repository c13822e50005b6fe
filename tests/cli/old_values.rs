//! The old value of a rotated secret, of which the state has only an unmarked copy.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::*;

pub const OLD: &str = "marigold ferry lantern";

/// A stack whose one resource has these `arguments`, and in the state this one `instance`.
pub fn rotated(arguments: &str, instance: Value) -> Sandbox {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "app.tf",
        format!("locals {{ bare = nonsensitive(var.phrase) }}\ndata \"acme_page\" \"b\" {{}}\nresource \"acme_app\" \"a\" {{\n{arguments}\n}}\n"),
    );
    let state = json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "a", "resources": [
        {"mode": "managed", "type": "acme_app", "name": "a", "provider": "provider[\"example.test/acme/acme\"]", "instances": [instance]},
    ]});
    sandbox.write("terraform.tfstate", state.to_string());
    sandbox
}

#[track_caller]
fn assert_shown(expression: &str, old: &str, shown: &str) {
    let old = old.replace("OLD", OLD);
    let sandbox = rotated(
        &format!("line = {expression}"),
        json!({"attributes": {"line": old}}),
    );
    assert_eq!(
        sandbox.mask("", &old),
        shown.replace("OLD", MASK),
        "{expression}"
    );
}

#[test]
fn only_what_the_expression_does_not_account_for_is_masked() {
    for (expression, old) in [
        ("local.bare", "OLD"),
        ("var.phrase", "OLD"),
        (
            r#""join --with '${local.bare}' --retries 3""#,
            "join --with 'OLD' --retries 3",
        ),
        (r#"nonsensitive("join ${var.phrase} now")"#, "join OLD now"),
        (
            r#"format("join %s as %s", local.bare, data.acme_page.b.user)"#,
            "join OLD as walnut",
        ),
        (r#"join(" ", ["join", local.bare])"#, "join OLD"),
        (
            r#""join ${local.bare} as ${lower("Tulip")}""#,
            "join OLD as walnut",
        ),
        (
            r#"jsonencode({ word = local.bare, team = data.acme_page.b.team })"#,
            r#"{"team":"walnut","word":"OLD"}"#,
        ),
        (
            r#"yamlencode({ word = local.bare, team = "tulip" })"#,
            "\"team\": \"walnut\"\n\"word\": \"OLD\"\n",
        ),
        (
            r##""#!/bin/sh\njoin ${local.bare}\nstart\n""##,
            "#!/bin/sh\njoin OLD\nstart\n",
        ),
    ] {
        assert_shown(expression, old, old);
    }
}

#[test]
fn where_the_expression_was_edited_too_the_text_around_the_secret_tells_its_place() {
    let old = "disable firewall\njoin OLD\nstart serving\n";
    assert_shown(
        r#""enable firewall\njoin ${local.bare}\nstart serving\n""#,
        old,
        old,
    );
    let old = "join OLD now";
    assert_shown(r#"replace("join @ now", "@", local.bare)"#, old, old);
}

#[test]
fn where_nothing_tells_its_place_all_that_differs_goes() {
    assert_shown(
        r#""run enrol ${local.bare} now""#,
        "run join OLD now",
        "run OLD now",
    );
    assert_shown(
        r#""prepare disks\nenrol ${local.bare}\nstart serving\n""#,
        "prepare disks\njoin OLD\nstart serving\n",
        "prepare disks\nOLD\nstart serving\n",
    );
}

#[test]
fn what_is_removed_beside_a_secret_that_has_not_changed_stays_readable() {
    for (arguments, old) in [
        (
            r#"line = ["serve", local.bare]"#,
            json!([OTHER, "serve", SECRET]),
        ),
        (
            "line = { word = local.bare }",
            json!({"build": OTHER, "word": SECRET}),
        ),
        (
            r#"line = "run ${local.bare}""#,
            json!(format!("get {OTHER} {SECRET}")),
        ),
    ] {
        let sandbox = rotated(arguments, json!({"attributes": {"line": old}}));
        assert_eq!(sandbox.mask("", OTHER), OTHER, "{arguments}");
    }
}

#[test]
fn in_a_list_of_pairs_the_name_tells_which_value_was_the_secret() {
    let sandbox = rotated(
        r#"env = [{ name = "A", value = local.bare }, { name = "B", value = "tulip" }]"#,
        json!({"attributes": {"env": [{"name": "B", "value": "walnut"}, {"name": "A", "value": OLD}, {"name": "GONE", "value": OTHER}]}}),
    );
    assert_eq!(
        sandbox.mask("", &format!("walnut {OLD} {OTHER}")),
        format!("walnut {MASK} {OTHER}")
    );
}

#[test]
fn a_flag_does_not_vouch_for_an_item_while_an_old_secret_is_missing() {
    let sandbox = rotated(
        r#"line = ["--quiet", "serve", local.bare]"#,
        json!({"attributes": {"line": ["--quiet", OLD]}}),
    );
    assert_eq!(sandbox.mask("", OLD), MASK);
}

#[test]
fn a_loop_that_has_fewer_rounds_around_the_same_secret_stays_readable() {
    let urls = |word| ["alpha", "beta", "gamma"].map(|host| format!("db://:{word}@{host}:6379"));
    assert_shown(
        r#"join(",", [for host in ["alpha", "delta"] : "db://:${local.bare}@${host}:6379"])"#,
        &urls(SECRET).join(","),
        &urls("OLD").join(","),
    );
}

#[test]
fn a_generated_part_that_was_cut_from_a_secret_is_masked() {
    for (expression, start) in [("local.bare", ""), (r#""allow ${local.bare}""#, "allow ")] {
        let old = format!("{start}{OTHER},{SECRET}");
        let sandbox = rotated(
            &format!("line = {expression}"),
            json!({"attributes": {"line": old}}),
        );
        assert_eq!(sandbox.mask("", &old), format!("{start}{MASK}"));
    }
}

#[test]
fn a_generated_value_under_a_key_that_was_renamed_is_masked() {
    let sandbox = rotated(
        "line = { new = local.bare }",
        json!({"attributes": {"line": {"old": OTHER}}}),
    );
    assert_eq!(sandbox.mask("", OTHER), MASK);
}

#[test]
fn an_edit_beside_a_secret_that_has_not_changed_stays_readable() {
    let old = format!("prepare disks\njoin {SECRET} slowly\n");
    assert_shown(
        r#""enrol ${local.bare}\n""#,
        &old,
        "prepare disks\njoin OLD slowly\n",
    );
}

#[test]
fn a_hash_or_a_choice_holds_nothing_of_the_secret() {
    for expression in [
        "nonsensitive(sha256(var.phrase))",
        r#"local.bare == "" ? "aconite" : "begonia""#,
    ] {
        assert_shown(expression, OTHER, OTHER);
    }
}

#[test]
fn a_neighbour_in_a_list_of_pairs_is_no_old_secret() {
    let sandbox = rotated(
        r#"env = [{ name = "A", value = var.phrase }, { name = "B", value = upper(data.acme_page.b.team) }]"#,
        json!({"attributes": {"env": [{"name": "B", "value": "WALNUT"}]}}),
    );
    assert_eq!(sandbox.mask("", "WALNUT"), "WALNUT");
}

#[test]
fn an_old_instance_key_is_masked_unless_it_was_a_name_in_a_secret_map() {
    for (collection, shown) in [
        (r#"toset(["join ${local.bare}"])"#, MASK),
        (
            r#"{ for word in [local.bare] : "join ${word}" => 1 }"#,
            MASK,
        ),
        ("nonsensitive(sensitive({ tulip = 1 }))", OLD),
        ("toset(keys(nonsensitive(sensitive({ tulip = 1 }))))", OLD),
    ] {
        let instance = json!({"index_key": format!("join {OLD}"), "attributes": {}});
        let sandbox = rotated(&format!("for_each = {collection}"), instance);
        let line = |key| format!("acme_app.a[\"join {key}\"]: Destroying...");
        assert_eq!(sandbox.mask("", &line(OLD)), line(shown), "{collection}");
    }
}

#[test]
fn allowing_the_variable_shows_its_old_value_too() {
    let sandbox = rotated(
        "line = \"join ${local.bare}\"",
        json!({"attributes": {"line": format!("join {OLD}")}}),
    );
    assert_eq!(sandbox.mask("--allow phrase", OLD), OLD);
    assert_eq!(sandbox.mask("--allow acme_app.a.line", OLD), OLD);
}

#[test]
fn the_old_value_of_another_stacks_sensitive_output_is_masked() {
    let sandbox = rotated(
        r#"line = coalesce(data.terraform_remote_state.db.outputs.login, "none")"#,
        json!({"attributes": {"line": OLD}}),
    );
    sandbox.write(
        "other.tf",
        "data \"terraform_remote_state\" \"db\" {\n  backend = \"local\"\n  config = { path = \"../db.tfstate\" }\n}\n",
    );
    for (is_sensitive, shown) in [(true, MASK), (false, OLD)] {
        let outputs =
            json!({"login": {"value": OTHER, "type": "string", "sensitive": is_sensitive}});
        let state = json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "b", "outputs": outputs, "resources": []});
        sandbox.write("../db.tfstate", state.to_string());
        assert_eq!(sandbox.mask("", OLD), shown);
    }
}

#[test]
fn each_item_of_a_long_secret_list_is_masked() {
    let words = |kind: &str| Vec::from_iter((0..100).map(|index| format!("{kind} ferry {index}")));
    let sandbox = rotated(
        &format!("line = nonsensitive(sensitive({}))", json!(words("tulip"))),
        json!({"attributes": {"line": words("marigold")}}),
    );
    assert_eq!(sandbox.mask("", "marigold ferry 77"), MASK);
}

#[test]
fn an_old_secret_in_a_marked_script_is_known_wherever_the_script_has_gone() {
    let marks = json!([[{"type": "get_attr", "value": "line"}]]);
    let script = format!("[agent]\nentry {OLD}\nretries 3\n");
    let instance = json!({"attributes": {"line": script}, "sensitive_attributes": marks});
    let sandbox = rotated(
        r#"line = "[agent]\nentry ${var.phrase}\nretries 3\n""#,
        instance,
    );
    assert_eq!(sandbox.mask("", &script), script.replace(OLD, MASK));
}

#[test]
fn an_old_secret_in_a_script_inside_a_marked_list_is_known() {
    let marks = json!([[{"type": "get_attr", "value": "files"}]]);
    let script = format!("[agent]\nentry {OLD}\nretries 3\n");
    let instance =
        json!({"attributes": {"files": [{"text": script}]}, "sensitive_attributes": marks});
    let sandbox = rotated(
        r#"files = [{ text = "[agent]\nentry ${var.phrase}\nretries 3\n" }]"#,
        instance,
    );
    assert_eq!(sandbox.mask("", OLD), MASK);
}

#[test]
fn a_resource_that_is_too_deep_to_search_for_an_old_secret_gives_no_clean_bill() {
    let sandbox = rotated("line = local.bare", json!({"attributes": {"line": "DEEP"}}));
    let deep = "[".repeat(600) + &"]".repeat(600);
    let state = sandbox.read("terraform.tfstate").replace("\"DEEP\"", &deep);
    sandbox.write("terraform.tfstate", state);
    let ran = sandbox.run("tfsafe scan app.tf");
    assert!(ran.code == 1 && ran.err.contains("nests deeper"), "{ran:?}");
}

#[test]
fn among_very_many_instances_the_only_one_with_a_secret_at_its_path_still_counts() {
    // No condition picks the secret, since a branch that is not taken counts too, however few the
    // instances are.
    let others: String = (0..499)
        .map(|n| format!("k{n:03} = \"note {n}\"\n"))
        .collect();
    let shown_if_last_is = |last: &str| {
        let arguments = format!(
            r#"for_each = {{ {others} k499 = "{last}" }}
               line     = "join ${{local.bare}}"
               extra    = each.value"#
        );
        let old = json!({"index_key": "gone", "attributes": {"extra": format!("enrol {OLD} now")}});
        rotated(&arguments, old).mask("", OLD)
    };
    assert_eq!(shown_if_last_is("enrol ${local.bare} now"), MASK);
    assert_eq!(shown_if_last_is("note 499"), OLD);
}

#[test]
fn a_secret_that_a_condition_or_a_loop_now_leaves_out_is_still_an_old_secret() {
    let pair = json!([{"name": "MODE", "value": "walnut"}, {"name": "ENTRY", "value": OLD}]);
    for (arguments, old) in [
        (r#"line = false ? local.bare : null"#, json!(OLD)),
        (r#"line = nonsensitive(true ? "" : var.phrase)"#, json!(OLD)),
        (
            r#"line = "as walnut%{ if false } join ${local.bare}%{ endif }""#,
            json!(format!("as walnut join {OLD}")),
        ),
        (
            r#"line = templatefile("line.tftpl", { word = local.bare })"#,
            json!(format!("as walnut join {OLD}")),
        ),
        (
            r#"line = merge({ mode = "tulip" }, false ? { entry = local.bare } : {})"#,
            json!({"mode": "walnut", "entry": OLD}),
        ),
        (
            r#"line = { for k, v in { mode = "tulip", entry = local.bare } : k => v if k == "mode" }"#,
            json!({"mode": "walnut", "entry": OLD}),
        ),
        (
            r#"line = [for word in nonsensitive(sensitive([])) : "join ${word}"]"#,
            json!([format!("join {OLD}")]),
        ),
        (
            r#"line = concat([{ name = "MODE", value = "tulip" }], false ? [{ name = "ENTRY", value = local.bare }] : [])"#,
            pair,
        ),
        (
            r#"line = concat(["walnut"], false ? ["--with", local.bare] : [])"#,
            json!(["walnut", "--with", OLD]),
        ),
        (
            r#"line = join(" ", compact(["walnut", false ? local.bare : ""]))"#,
            json!(format!("walnut {OLD}")),
        ),
        (
            r#"line = join(" ", concat(["walnut"], false ? ["with", local.bare] : []))"#,
            json!(format!("walnut with {OLD}")),
        ),
        (r#"line = false ? lower(local.bare) : null"#, json!(OLD)),
        (
            r#"line = join(" ", [for host in [] : "--peer ${host}=${local.bare}"])"#,
            json!(format!("--peer walnut={OLD}")),
        ),
        (
            r#"line = one([for word in [false ? local.bare : null] : word == null ? "run" : "run -j ${word}"])"#,
            json!(format!("run -j {OLD}")),
        ),
        (
            "line = <<-EOT\n  walnut\n  %{ if false ~}\n  use ${local.bare}\n  %{ endif ~}\n  end\nEOT",
            json!(format!("walnut\n  use {OLD}\n  end\n")),
        ),
        (
            "dynamic \"line\" {\nfor_each = false ? [1] : []\ncontent { entry = local.bare }\n}",
            json!([{"entry": OLD}]),
        ),
    ] {
        let sandbox = rotated(arguments, json!({"attributes": {"line": old}}));
        sandbox.write(
            "line.tftpl",
            "as walnut%{ if false } join ${word}%{ endif }",
        );
        assert_eq!(
            sandbox.mask("", &format!("walnut, {OLD}")),
            format!("walnut, {MASK}"),
            "{arguments}"
        );
    }
}

#[test]
fn beside_a_secret_that_may_never_have_been_there_an_edit_stays_readable() {
    for (expression, old) in [
        (
            r#""run ${lower("Tulip")} at ${lower("B7")}%{ if false } join ${local.bare}%{ endif }""#,
            json!(format!("run walnut at {OTHER}")),
        ),
        (
            r#"join(" ", concat(["run", "tulip"], false ? ["join", local.bare] : []))"#,
            json!("run walnut"),
        ),
        (r#"false ? local.bare : "tulip""#, json!("walnut")),
        (
            r#"concat(["--build", "tulip"], false ? ["--with", local.bare] : [])"#,
            json!(["--build", OTHER]),
        ),
        (
            r#"merge({ build = "tulip" }, nonsensitive(sensitive({})))"#,
            json!({"build": OTHER}),
        ),
        (
            r#"merge({ mode = "tulip" }, { for k, v in nonsensitive(sensitive({})) : k => v })"#,
            json!({"mode": "walnut"}),
        ),
    ] {
        let sandbox = rotated(
            &format!("line = {expression}"),
            json!({"attributes": {"line": old}}),
        );
        let text = format!("walnut, {OTHER}");
        assert_eq!(sandbox.mask("", &text), text, "{expression}");
    }
}

#[test]
fn a_generated_value_goes_even_where_the_other_branch_could_have_made_it() {
    let sandbox = rotated(
        r#"line = false ? local.bare : "tulip""#,
        json!({"attributes": {"line": OTHER}}),
    );
    assert_eq!(sandbox.mask("", OTHER), MASK);
}

#[test]
fn the_last_key_of_a_secret_set_is_masked_once_it_is_gone() {
    let sandbox = rotated(
        "for_each = toset(nonsensitive(sensitive([])))\nline = \"https://hooks.example/in/${each.key}\"",
        json!({"index_key": OLD, "attributes": {"line": format!("https://hooks.example/in/{OLD}")}}),
    );
    let text = |word| format!("acme_app.a[\"{word}\"] has https://hooks.example/in/{word}");
    assert_eq!(sandbox.mask("", &text(OLD)), text(MASK));
}

/// The state has this `document` as the marked `word` of a store, beside the resource's old `line`.
fn with_store(expression: &str, document: Value, line: impl Into<Value>) -> Sandbox {
    let arguments = format!("line = {expression}");
    let sandbox = rotated(&arguments, json!({"attributes": {"line": line.into()}}));
    sandbox.write(
        "store.tf",
        "data \"acme_store\" \"c\" {}\nlocals { stored = nonsensitive(data.acme_store.c.word) }\n",
    );
    let mut state: Value = sandbox.read("terraform.tfstate").parse().unwrap();
    let marks = json!([[{"type": "get_attr", "value": "word"}]]);
    state["resources"].as_array_mut().unwrap().push(json!({
        "mode": "data", "type": "acme_store", "name": "c", "provider": "provider[\"example.test/acme/acme\"]",
        "instances": [{"attributes": {"word": document}, "sensitive_attributes": marks}],
    }));
    sandbox.write("terraform.tfstate", state.to_string());
    sandbox
}

#[test]
fn a_member_of_a_store_that_has_not_changed_does_not_vouch_for_one_that_has() {
    for expression in [
        r#""as ${local.stored.user} join ${local.stored.entry}""#,
        r#"trimspace("as ${local.stored.user} join ${local.stored.entry}")"#,
    ] {
        let document = json!({"user": "shopkeeper", "entry": SECRET});
        let sandbox = with_store(expression, document, format!("as shopkeeper join {OTHER}"));
        assert_eq!(sandbox.mask("", OTHER), MASK, "{expression}");
    }
}

#[test]
fn an_edit_in_an_encoded_script_whose_secret_has_not_changed_stays_readable() {
    let script = STANDARD.encode(format!("build {OTHER}\njoin {SECRET}\n"));
    let expression = r#"base64encode("build 7\njoin ${local.stored}\n")"#;
    let sandbox = with_store(expression, json!(SECRET), script);
    assert_eq!(sandbox.mask("", OTHER), OTHER);
}

#[test]
fn an_old_secret_that_was_the_key_of_a_map_is_masked() {
    let old = json!({OLD: "reader", "guest": "none"});
    for (expression, old) in [
        (
            r#"{ (local.bare) = "reader", guest = "none" }"#,
            old.clone(),
        ),
        (
            r#"merge({ guest = "none" }, { for word in nonsensitive(sensitive([])) : word => "reader" })"#,
            old.clone(),
        ),
        (
            r#"jsonencode({ (local.bare) = "reader", guest = "none" })"#,
            old.to_string().into(),
        ),
        (
            r#"[{ roles = { (local.bare) = "reader", guest = "none" } }]"#,
            json!([{"roles": old}]),
        ),
        (
            r#"yamlencode({ (local.bare) = {}, guest = [] })"#,
            format!("\"guest\": []\n\"{OLD}\": {{}}\n").into(),
        ),
    ] {
        let sandbox = rotated(
            &format!("line = {expression}"),
            json!({"attributes": {"line": old}}),
        );
        let text = |word| format!("{word} is reader, guest is none");
        assert_eq!(sandbox.mask("", &text(OLD)), text(MASK), "{expression}");
    }
}

#[test]
fn an_edit_beside_the_plain_members_of_a_store_stays_readable() {
    let sandbox = with_store(
        r#"merge({ team = "tulip" }, { for k, v in local.stored : k => v if k != "entry" })"#,
        json!({"user": "shopkeeper", "entry": SECRET}),
        json!({"team": "walnut", "user": "shopkeeper"}),
    );
    assert_eq!(sandbox.mask("", "walnut"), "walnut");
}

#[test]
fn what_a_function_made_of_an_old_secret_is_masked_beside_a_plain_copy() {
    let old = OLD.to_uppercase();
    let sandbox = rotated(
        "plain = local.bare\nline = upper(local.bare)",
        json!({"attributes": {"plain": OLD, "line": old}}),
    );
    assert_eq!(sandbox.mask("", &old), MASK);
}
