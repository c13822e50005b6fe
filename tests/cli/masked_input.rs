//! Masked text is never taken back as data.

use serde_json::json;

use crate::support::*;

/// A state in which Helm has written `password` into a release's `metadata`.
fn release(password: &str) -> String {
    state_with(json!({"values": format!("{{\"password\":\"{password}\"}}")}))
        .replace("vault_thing", "helm_release")
        .replace("\"word\"", "\"metadata\"")
}

#[test]
fn a_state_that_cannot_be_checked_is_not_pushed() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo pushed");
    sandbox
        .run("mkdir edited; tfsafe state push edited")
        .refused(1, &["can't check edited"]);
}

#[test]
fn a_masked_state_is_not_pushed() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo pushed");
    let output =
        json!({"version": 4, "outputs": {"a": {"value": MASK, "sensitive": true}}}).to_string();
    let in_open_attribute = |text: &str| state_with(SECRET).replace("\"7\"", &format!("{text:?}"));
    let in_instance_key = state_with(SECRET).replace(
        "\"attributes\"",
        &format!("\"index_key\": \"{MASK}\", \"attributes\""),
    );
    for (options, state) in [
        ("", state_with(MASK)),
        ("", state_with(format!("db://app:{MASK}@host"))),
        ("", output),
        ("", in_open_attribute(&format!("--join {MASK}"))),
        ("", in_instance_key),
        ("", state_with(json!({MASK: "admin"}))),
        ("", json!({"version": 3, "modules": [MASK]}).to_string()),
        (
            "",
            release(MASK).replace("\"7\"", &format!("\"a: {MASK}\"")),
        ),
        ("--replacement XX", state_with("XX")),
    ] {
        sandbox.write("edited", state);
        for operand in ["edited", "-force - < edited"] {
            sandbox
                .run(&format!("tfsafe {options} state push {operand}"))
                .refused(1, &["--off", "nothing was run"]);
        }
    }
    assert_eq!(
        sandbox.run("tfsafe --off state push edited").ok(),
        "pushed\n"
    );
}

#[test]
fn a_providers_own_masking_is_pushed_and_a_piped_state_arrives_whole() {
    let sandbox = Sandbox::new();
    sandbox.engine("cat > arrived");
    let manifest = state_with(format!("kind: Secret\ndata: {MASK}\n"))
        .replace("vault_thing", "kubectl_manifest")
        .replace("\"word\"", "\"yaml_body_parsed\"");
    for state in [release(MASK), manifest, state_with(SECRET)] {
        sandbox.write("edited", &state);
        sandbox.run("cat edited | tfsafe state push -").ok();
        assert_eq!(sandbox.read("arrived"), state);
    }
}

#[test]
fn a_run_is_refused_if_the_value_that_it_would_use_is_masked() {
    let sandbox = Sandbox::with_secret();
    sandbox.engine("echo ran");
    sandbox.write("masked.tfvars", format!("phrase = \"{MASK}\"\n"));
    for command in [
        format!("tfsafe apply -var 'phrase={MASK}'"),
        "tfsafe plan -var phrase=real -var-file masked.tfvars".into(),
    ] {
        sandbox.run(&command).refused(1, &["var.phrase", "--off"]);
    }
    for command in [
        format!("TF_VAR_phrase='{MASK}' tfsafe apply"),
        format!("tfsafe apply -var 'open={MASK}' -var 'phrase=it says {MASK} here'"),
        "tfsafe plan -var-file masked.tfvars -var phrase=real".into(),
        "tfsafe plan -var-file masked.tfvars -var-file terraform.tfvars".into(),
    ] {
        assert_eq!(sandbox.run(&command).ok(), "ran\n", "{command}");
    }
    let ran = sandbox.run(&format!(
        "rm terraform.tfvars; echo '{MASK}' | tfsafe apply"
    ));
    assert!(
        ran.code == 1 && ran.err.contains("--off") && !ran.out.contains("ran"),
        "{ran:?}"
    );
}

#[test]
fn a_run_is_refused_if_it_chooses_resources_by_a_masked_address() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo ran");
    let masked = format!("a.b[\"{MASK}\"]");
    sandbox.write("list", format!("\u{feff}a.c\r\n  {masked}\r\n"));
    for (command, given_to) in [
        (format!("tfsafe state rm a.c '{masked}'"), "state rm"),
        (format!("tfsafe taint -allow-missing '{masked}'"), "taint"),
        (format!("tfsafe plan -target '{masked}'"), "-target"),
        (
            format!("tfsafe apply -replace='{masked}' -replace=a.c"),
            "-replace",
        ),
        (
            format!("tfsafe exec -- terraform destroy -exclude='module.m[\"db/{MASK}\"].a.b'"),
            "-exclude",
        ),
        (
            "tfsafe --replacement XX plan -target='a.b[\"XX\"]'".into(),
            "-target",
        ),
        ("tfsafe destroy -exclude-file=list".into(), "-exclude-file"),
        (
            "tfsafe plan -target-file <(cat list)".into(),
            "-target-file",
        ),
    ] {
        sandbox
            .run(&command)
            .refused(1, &[&format!("`{given_to}` holds masked text"), "--off"]);
    }
    let off = format!("tfsafe --off plan -target '{masked}'");
    assert_eq!(sandbox.run(&off).ok(), "ran\n");
}

#[test]
fn real_addresses_reach_the_engine_even_through_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.engine(r#"cat "${2#*=}" > arrived"#);
    let list = format!("\u{feff}# Not a.b[\"{MASK}\"].\r\na.b[\"XXL\"] # Has a {MASK}.\r\n");
    sandbox.write("list", &list);
    sandbox
        .run("tfsafe --replacement XX destroy -exclude-file=<(cat list)")
        .ok();
    assert_eq!(sandbox.read("arrived"), list);
}
