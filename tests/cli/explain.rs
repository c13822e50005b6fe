//! `--explain`. The cases of `tests/texts` try the options that a legend names.

use serde_json::{Value, json};

use crate::support::*;

const LEGEND: &str = "tfsafe: why each value was masked:
tfsafe: [1] var.phrase (terraform.tfvars); rule: declared; shown by: --allow var.phrase
";

#[test]
fn each_command_that_masks_numbers_the_places_and_ends_with_the_legend() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("printed", format!("a {SECRET} b {SECRET}\n"));
    sandbox.engine("cat printed");
    for command in ["validate", "mask < printed", "exec -- cat printed"] {
        let ran = sandbox.run(&format!("tfsafe --explain {command}"));
        let masked = format!("a {MASK}[1] b {MASK}[1]\n");
        assert_eq!(
            (ran.code, &*ran.out, &*ran.err),
            (0, &*masked, LEGEND),
            "{command}"
        );
    }
}

#[test]
fn json_stays_valid_where_a_number_is_masked() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfvars", "phrase = 48151623");
    let ran = sandbox.run(r#"echo '{"a": 48151623, "b": "48151623"}' | tfsafe --explain mask"#);
    let place = format!("{MASK}[1]");
    assert_eq!(
        serde_json::from_str::<Value>(&ran.out).unwrap(),
        json!({"a": place, "b": place})
    );
    assert_eq!(ran.err, LEGEND);
}

#[test]
fn a_secret_that_is_a_key_is_not_told_by_the_legend() {
    let sandbox = Sandbox::with_secret();
    let ran = sandbox.run(&format!(
        "echo '{SECRET}_password = \"{OTHER}\"' | tfsafe --explain mask"
    ));
    assert!(ran.err.contains("[2]"), "{ran:?}");
    ran.is_clean();
}

#[test]
fn the_settings_file_can_ask_for_it_and_for_a_variable() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("main.tf", "variable \"phrase\" {}\n");
    sandbox.write(".tfsafe.toml", "explain = true\nmask-var = ['phr*']\n");
    assert_eq!(
        sandbox.run(&format!("echo {SECRET} | tfsafe mask")).err,
        LEGEND
    );
}

#[test]
fn secrets_also_lists_what_was_spared_and_the_settings_file() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "terraform.tfvars",
        format!("phrase = {{ word = \"{SECRET}\", place = \"eu-west-1\" }}"),
    );
    sandbox.write(".tfsafe.toml", "");
    let origin = "var.phrase (terraform.tfvars)";
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.run("tfsafe secrets --explain --json").ok())
            .unwrap(),
        json!({
            "secrets": [{"origin": origin, "reason": "declared", "masked": "everywhere", "rule": "declared", "shown_by": "--allow var.phrase"}],
            "spared": [{"origin": format!("{origin}, part place"), "rule": "harmless"}],
            "settings_files": [sandbox.path(".tfsafe.toml")],
        })
    );
}

#[test]
fn a_generated_key_is_not_offered_as_a_name_to_allow() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!("resource \"a_b\" \"c\" {{\n  passwords = {{ {SECRET} = \"{OTHER}\" }}\n}}\n"),
    );
    let ran = sandbox.run("tfsafe secrets --explain");
    assert!(ran.out.contains("--allow-value REGEX"), "{ran:?}");
    ran.is_clean();
}

#[test]
fn the_advice_for_one_member_shows_no_other() {
    let sandbox = Sandbox::with_secret();
    let members = format!(
        "phrase = {{ user = \"shopkeeper\", password = \"{SECRET}\", more = {{ user = \"{OTHER}\" }} }}"
    );
    sandbox.write("terraform.tfvars", members);
    let text = format!("shopkeeper {SECRET} {OTHER}");
    let ran = sandbox.run(&format!("echo {text} | tfsafe --explain mask"));
    assert_has(
        &ran.err,
        &["rule: setting; shown by: --allow var.phrase.user "],
    );
    assert_eq!(
        sandbox.mask("--allow var.phrase.user", &text).trim(),
        format!("shopkeeper {MASK} {MASK}")
    );
}

#[test]
fn a_glob_does_not_match_the_address_of_a_member() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "terraform.tfvars",
        format!("phrase = {{ word = \"{SECRET}\" }}"),
    );
    assert_clean(&sandbox.mask("--allow '*.word'", SECRET));
}
