//! `tfsafe secrets`.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_table_gives_origin_reason_and_reach() {
    let mut sandbox = Sandbox::with_secret();
    sandbox.set("VAULT_TOKEN", OTHER);
    sandbox.write("terraform.tfstate", state_with("admin"));
    let expected = "\
ORIGIN                         WHY       MASKED
environment VAULT_TOKEN        guessed   everywhere
var.phrase (terraform.tfvars)  declared  everywhere
vault_thing.a.word             declared  in place
";
    assert_eq!(sandbox.run("tfsafe secrets").ok(), expected);
}

#[test]
fn json_is_for_scripts() {
    let report = |sandbox: Sandbox| {
        serde_json::from_str::<Value>(&sandbox.run("tfsafe secrets --json").ok()).unwrap()
    };
    let row = json!({"origin": "var.phrase (terraform.tfvars)", "reason": "declared", "masked": "everywhere"});
    assert_eq!(report(Sandbox::with_secret()), json!({"secrets": [row]}));
    assert_eq!(report(Sandbox::new()), json!({"secrets": []}));
}

#[test]
fn a_secret_in_an_address_or_a_map_key_does_not_show() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "a.auto.tfvars",
        format!("phrase = {{ \"{OTHER}\" = \"x\", \"b o!\" = \"y\" }}"),
    );
    for key in [SECRET, OTHER, &SECRET[3..8], "b o!"] {
        let state = state_with("marigold").replace(
            "\"attributes\"",
            &format!("\"index_key\": \"{key}\", \"attributes\""),
        );
        sandbox.write("terraform.tfstate", state);
        let out = sandbox.run("tfsafe secrets; tfsafe secrets --json").ok();
        assert!(
            out.contains("vault_thing.a[*].word") && !out.contains(key),
            "{out}"
        );
        assert_clean(&out);
    }
}

#[test]
fn the_report_does_not_depend_on_a_values_length() {
    let sandbox = Sandbox::with_secret();
    let short = sandbox.run("tfsafe secrets").ok();
    sandbox.write(
        "terraform.tfvars",
        format!("phrase = [\"{}\", \"{OTHER}\"]", SECRET.repeat(9)),
    );
    assert_eq!(sandbox.run("tfsafe secrets").ok(), short);
}

#[test]
fn it_refuses_when_the_state_cannot_be_read() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", "{");
    sandbox
        .run("tfsafe secrets")
        .refused(1, &["terraform.tfstate", "--allow-missing-state"]);
}
