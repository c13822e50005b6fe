//! Old values in cases that need an engine, or a state too large or too deep for a row of `tests/texts`.

use serde_json::{Value, json};

use crate::support::*;

const OLD: &str = "marigold ferry lantern";

/// A stack whose one resource has these `arguments`, and in the state this one `instance`.
fn rotated(arguments: &str, instance: Value) -> Sandbox {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "app.tf",
        format!("locals {{ bare = nonsensitive(var.phrase) }}\nresource \"acme_app\" \"a\" {{\n{arguments}\n}}\n"),
    );
    let state = json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "a", "resources": [
        {"mode": "managed", "type": "acme_app", "name": "a", "provider": "provider[\"example.test/acme/acme\"]", "instances": [instance]},
    ]});
    sandbox.write("terraform.tfstate", state.to_string());
    sandbox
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
fn show_json_keeps_a_suspected_word_where_no_secret_can_reach() {
    let sandbox = rotated(
        "line = [local.bare]\nteam = \"tulip\"",
        json!({"attributes": {"line": [OLD], "team": OLD}}),
    );
    let shown = |item: &str| {
        let resource = json!({"address": "acme_app.a", "values": {"line": [item], "team": OLD}});
        json!({"values": {"root_module": {"resources": [resource]}}}).to_string()
    };
    sandbox.write("../printed", shown(OLD));
    sandbox.engine("cat ../printed");
    assert_eq!(sandbox.run("tfsafe show -json").ok(), shown(MASK));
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
