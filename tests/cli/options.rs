//! Each option, and the errors of the command line.

use crate::support::*;

#[test]
fn help_fits_two_screens_and_has_examples() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("tfsafe --help").ok();
    assert!(
        help.contains("Examples:") && help.lines().count() <= 50,
        "{help}"
    );
    assert!(help.lines().all(|line| line.len() <= 100), "{help}");
    assert!(sandbox.run("tfsafe scan --help").ok().contains("exit 2"));
}

#[test]
fn a_lone_h_asks_for_tfsafes_help() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo engine \"$@\"");
    assert!(sandbox.run("tfsafe -h").ok().starts_with("tfsafe runs"));
    assert_eq!(sandbox.run("tfsafe -h plan").ok(), "engine -h plan\n");
    assert_eq!(sandbox.run("tfsafe -help").ok(), "engine -help\n");
}

#[test]
fn usage_errors_exit_1_and_quote_no_value() {
    let sandbox = Sandbox::new();
    sandbox.engine("");
    sandbox
        .run("tfsafe --binary")
        .refused(1, &["--binary", "--help"]);
    sandbox
        .run("tfsafe --off=yes plan")
        .refused(1, &["--off takes no value"]);
    sandbox.run("tfsafe secrets --jsno").refused(1, &["--jsno"]);
    sandbox
        .run(&format!("tfsafe mask -var word= {SECRET}"))
        .refused(1, &["unexpected argument"]);
    sandbox
        .run(&format!("tfsafe mask -var {SECRET}"))
        .refused(1, &["NAME=VALUE"]);
    sandbox
        .run("tfsafe mask -var-file")
        .refused(1, &["is missing its value"]);
    sandbox
        .run("tfsafe mask -var-file=absent")
        .refused(1, &["-var-file", "absent"]);
    sandbox
        .run("tfsafe mask -state=absent")
        .refused(1, &["-state", "absent"]);
    sandbox
        .run("tfsafe scan -chdir eu a.log")
        .refused(1, &["-chdir=FOLDER"]);
    sandbox
        .run("tfsafe -chdir=absent mask")
        .refused(1, &["-chdir", "absent"]);
    assert!(sandbox.calls().is_empty());
}

#[test]
fn mask_env_masks_a_variables_value() {
    let mut sandbox = Sandbox::new();
    sandbox.set("WORD", OTHER);
    assert_eq!(sandbox.mask("", OTHER), OTHER);
    assert_eq!(
        sandbox.mask("--mask-env UNSET --mask-env WORD", OTHER),
        MASK
    );
}

#[test]
fn mask_file_takes_a_list_or_a_document() {
    let sandbox = Sandbox::new();
    sandbox.write("list", format!("\u{feff}{SECRET}\r\nmarigold\r\n"));
    sandbox.write(
        "values.yaml",
        format!("db:\n  password: {OTHER}\n  region: eu-west-1\n"),
    );
    assert_eq!(
        sandbox.mask(
            "--mask-file list --mask-file=values.yaml",
            &format!("{SECRET} marigold {OTHER} eu-west-1")
        ),
        format!("{MASK} {MASK} {MASK} {MASK}")
    );
    sandbox
        .run("tfsafe --mask-file absent mask")
        .refused(1, &["--mask-file", "absent"]);
    sandbox
        .run("tfsafe --mask-file . mask")
        .refused(1, &["--mask-file"]);
}

#[test]
fn mask_regex_matches_across_writes() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(
        "(printf 'id acme-12'; sleep 0.2; echo '34 ok') | tfsafe --mask-regex 'acme-[0-9]{4}' mask",
    );
    assert_eq!(ran.ok(), format!("id {MASK} ok\n"));
}

#[test]
fn a_bad_regex_is_named_but_not_quoted() {
    let ran = Sandbox::new().run(&format!("tfsafe --mask-regex '({SECRET}' mask"));
    ran.refused(1, &["--mask-regex", "unclosed group"]);
}

#[test]
fn all_vars_treats_every_variable_as_sensitive() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!("variable \"word\" {{ default = \"{OTHER}\" }}"),
    );
    assert_eq!(sandbox.mask("", OTHER), OTHER);
    assert_eq!(sandbox.mask("--all-vars", OTHER), MASK);
}

#[test]
fn allow_frees_variables_environment_names_and_keys() {
    let mut sandbox = Sandbox::with_secret();
    sandbox.set("DEMO_TOKEN", OTHER);
    let text = format!("{SECRET} {OTHER}\nsample_password = \"marigold\"\n");
    assert_eq!(
        sandbox.mask("", &text),
        format!("{MASK} {MASK}\nsample_password = \"{MASK}\"\n")
    );
    assert_eq!(
        sandbox.mask("--allow phrase --allow 'DEMO_*' --allow 'sample_*'", &text),
        text
    );
    sandbox
        .run("tfsafe --allow '[' mask")
        .refused(1, &["--allow", "glob"]);
}

#[test]
fn no_guess_masks_only_what_is_marked_or_given() {
    let mut sandbox = Sandbox::with_secret();
    sandbox.set("DEMO_TOKEN", OTHER);
    let guessed = format!("{OTHER}\npassword = \"marigold\"\n");
    assert_eq!(
        sandbox.mask("--no-guess", &format!("{SECRET} {guessed}")),
        format!("{MASK} {guessed}")
    );
}

#[test]
fn the_replacement_stays_text_inside_json() {
    let sandbox = Sandbox::with_secret();
    sandbox.engine(&format!(r#"echo '{{"a":"{SECRET}"}}'"#));
    assert_eq!(
        sandbox.mask("--replacement '***'", &format!("a {SECRET}")),
        "a ***"
    );
    assert_eq!(
        sandbox.run(r#"tfsafe --replacement '"x\' show -json"#).ok(),
        "{\"a\":\"\\\"x\\\\\"}\n"
    );
}

#[test]
fn mask_data_masks_the_data_commands() {
    let sandbox = Sandbox::new();
    sandbox.write("terraform.tfstate", state_with(OTHER));
    sandbox.engine("cat terraform.tfstate");
    assert_eq!(sandbox.run("tfsafe state pull").ok(), state_with(OTHER));
    assert_eq!(
        sandbox.run("tfsafe --mask-data state pull").ok(),
        state_with(MASK)
    );
}

#[test]
fn allow_missing_state_warns_and_goes_on() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", "{");
    sandbox.engine(&format!("echo {SECRET}"));
    let ran = sandbox.run("tfsafe --allow-missing-state plan");
    assert_eq!((ran.code, ran.out.trim()), (0, MASK));
    assert!(
        ran.err.starts_with("tfsafe: warning: can't read the state"),
        "{ran:?}"
    );
}

#[test]
fn off_runs_unmasked_whatever_is_broken() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", "{");
    sandbox.write(".tfsafe.toml", "[");
    sandbox.engine(&format!("echo {SECRET}"));
    for script in [
        "tfsafe --off plan",
        "TFSAFE_OFF=1 tfsafe plan",
        "tfsafe --off exec -- terraform",
        "terraform | tfsafe --off mask",
    ] {
        assert_eq!(sandbox.run(script).ok().trim(), SECRET, "{script}");
    }
}

#[test]
fn options_may_follow_chdir() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("eu", SECRET);
    sandbox.engine(&format!("echo {SECRET}"));
    let ran = sandbox.run("tfsafe -chdir=eu --replacement XX validate");
    assert_eq!(ran.ok(), "XX\n");
    sandbox.run("tfsafe -chdir=eu --version").ok();
    assert_eq!(
        sandbox.calls(),
        ["-chdir=eu validate", "-chdir=eu --version"]
    );
    let ran = sandbox.run(&format!(
        "echo {SECRET} | tfsafe -chdir=eu --replacement XX mask"
    ));
    assert_eq!(ran.ok(), "XX\n");
}

#[test]
fn a_shell_file_means_the_same_with_any_line_ends() {
    let sandbox = Sandbox::new();
    for end in ["\n", "\r\n", "\r"] {
        let lines = [
            "\u{feff}set -a",
            "export A='walnut river'",
            "B=copper-lamp",
            "",
        ];
        sandbox.write("env", lines.join(end));
        let masked = sandbox.mask("--mask-file env", "walnut river, copper-lamp");
        assert_eq!(masked, format!("{MASK}, {MASK}"), "{end:?}");
    }
}
