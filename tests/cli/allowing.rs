//! The tools for when the policy is wrong, and what they must not demote.

use crate::support::*;

fn is_masked(sandbox: &Sandbox, options: &str, text: &str) -> bool {
    sandbox.mask(options, text) == MASK
}

#[test]
fn only_a_pattern_with_a_dot_matches_addresses() {
    let sandbox = Sandbox::new();
    sandbox.write("terraform.tfstate", state_with(OTHER));
    for (pattern, stays_masked) in [
        ("vault_thing.a.word", false),
        ("vault_thing.*", false),
        ("vault_*", true),
        ("vault_thing.b.*", true),
    ] {
        assert_eq!(
            is_masked(&sandbox, &format!("--allow '{pattern}'"), OTHER),
            stays_masked,
            "{pattern}"
        );
    }
}

#[test]
fn an_allowed_value_must_match_as_a_whole() {
    let sandbox = Sandbox::with_secret();
    assert!(!is_masked(&sandbox, "--allow-value 'Vq7.*'", SECRET));
    assert!(is_masked(&sandbox, "--allow-value Vq7", SECRET));
    sandbox
        .run("tfsafe --allow-value '(' mask")
        .refused(1, &["allow-value"]);
}

#[test]
fn what_is_given_is_never_demoted() {
    let mut sandbox = Sandbox::new();
    sandbox.set("WORD", OTHER);
    sandbox.write("lines", "quiet walnut lantern\rmarigold\r");
    let options = "--allow '*' --allow-value '.*' --mask-env WORD --mask-file lines";
    assert!(
        is_masked(&sandbox, options, OTHER) && is_masked(&sandbox, options, "quiet walnut lantern")
    );
}

#[test]
fn a_named_settings_file_replaces_the_checked_in_one() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(".tfsafe.toml", "allow = [\"*\"]\n");
    sandbox.write("../ci.toml", "mask-regex = 'acme_[0-9]+'\n");
    assert!(!is_masked(&sandbox, "", SECRET));
    assert!(is_masked(&sandbox, "--settings /dev/null", SECRET));
    assert!(
        is_masked(&sandbox, "--settings ../ci.toml", SECRET)
            && is_masked(&sandbox, "--settings ../ci.toml", "acme_7")
    );
    sandbox
        .run("tfsafe --settings absent mask")
        .refused(1, &["absent"]);
}

#[test]
fn raw_json_is_for_the_command_line_alone_and_yields_to_mask_data() {
    let sandbox = Sandbox::with_secret();
    sandbox.engine(&format!(r#"echo '{{"a":"{SECRET}"}}'"#));
    for (options, shown) in [
        ("", MASK),
        ("--raw-json", SECRET),
        ("--raw-json --mask-data", MASK),
    ] {
        assert_eq!(
            sandbox.run(&format!("tfsafe {options} show -json")).ok(),
            format!("{{\"a\":\"{shown}\"}}\n")
        );
    }
    assert!(
        sandbox
            .run("tfsafe --raw-json plan -json")
            .ok()
            .contains(MASK)
    );
    sandbox.write(".tfsafe.toml", "raw-json = true\n");
    sandbox.run("tfsafe show -json").refused(1, &["raw-json"]);
}

#[test]
fn an_option_after_the_command_gets_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo 'flag provided but not defined' >&2; exit 1");
    let ran = sandbox.run("tfsafe plan --plan-first");
    assert!(
        ran.code == 1 && ran.err.contains("tfsafe --plan-first plan"),
        "{ran:?}"
    );
}

#[test]
fn json_that_carries_its_own_marks_is_masked_by_them() {
    let sandbox = Sandbox::new();
    let padding = "x ".repeat(100_000);
    let event = format!(
        r#"{{"@level":"info","@message":"Outputs: 2","outputs":{{"a":{{"sensitive":false,"value":"{padding}{OTHER}"}},"b":{{"sensitive":true,"value":"{OTHER}"}}}},"type":"outputs"}}"#
    );
    for document in [plan_with(OTHER), state_with(OTHER), event] {
        sandbox.write("document", &document);
        for command in ["mask < document", "exec -- cat document"] {
            assert!(
                sandbox.run(&format!("tfsafe {command}")).ok() == document.replace(OTHER, MASK),
                "{command}"
            );
        }
    }
}

#[test]
fn past_a_limit_the_commands_that_mend_a_state_still_run() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("terraform.tfvars"))
        .unwrap()
        .set_len(64_000_001)
        .unwrap();
    sandbox.engine("echo ran");
    for command in ["force-unlock 7", "state push saved"] {
        assert_eq!(
            sandbox.run(&format!("tfsafe {command}")).out,
            "ran\n",
            "{command}"
        );
    }
}
