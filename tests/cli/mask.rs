//! `tfsafe mask`.

use crate::support::*;

#[test]
fn it_works_outside_a_terraform_folder_with_no_engine() {
    let script = format!("echo 'a {OTHER}.' | PATH=../bin VAULT_TOKEN={OTHER} tfsafe mask");
    assert_eq!(Sandbox::new().run(&script).ok(), format!("a {MASK}.\n"));
}

#[test]
fn it_takes_plans_flags_before_or_after_the_command() {
    let sandbox = Sandbox::new();
    sandbox.write("eu/main.tf", "variable \"a\" { sensitive = true }");
    sandbox.write("eu/prod.tfvars", "a = \"marigold\"");
    sandbox.write("eu/old.tfstate", state_with(OTHER));
    let flags =
        "-chdir=eu mask -var a=larkspur -var-file prod.tfvars -state=old.tfstate --replacement x";
    assert_eq!(
        sandbox
            .run(&format!("echo larkspur marigold {OTHER} | tfsafe {flags}"))
            .ok(),
        "x x x\n"
    );
}

#[test]
fn a_line_shows_while_the_writer_is_still_running() {
    let sandbox = Sandbox::with_secret();
    let mut terminal =
        sandbox.on_terminal(&format!("(echo 'a {SECRET}'; read -r _) | tfsafe mask"));
    assert_eq!(terminal.expect(MASK).press("\n").finish().0, 0);
}

#[test]
fn it_ends_quietly_when_the_reader_has_seen_enough() {
    let ran = Sandbox::new().run("yes 2>/dev/null | tfsafe mask | head -1; echo ${PIPESTATUS[1]}");
    assert_eq!(ran.ok(), "y\n0\n");
}

#[test]
fn input_that_cannot_be_read_is_an_error() {
    Sandbox::new()
        .run("tfsafe mask < .")
        .refused(1, &["can't copy stdin"]);
}

#[test]
fn it_refuses_when_the_state_cannot_be_read() {
    let sandbox = Sandbox::new();
    sandbox.write("terraform.tfstate", "{");
    sandbox
        .run("echo text | tfsafe mask")
        .refused(1, &["--allow-missing-state"]);
}

#[test]
fn a_blob_is_masked_if_it_holds_a_secret_or_unpacks_past_the_bound() {
    let sandbox = Sandbox::with_secret();
    for (source, is_masked) in [
        ("echo plain text", false),
        (&format!("echo {SECRET}"), true),
        ("head -c 5000000 /dev/zero", true),
    ] {
        let blob = sandbox
            .run(&format!("{source} | gzip | base64 | tr -d '\\n'"))
            .ok();
        assert_eq!(
            sandbox.mask("", &blob),
            if is_masked { MASK } else { &blob },
            "{source}"
        );
    }
}

#[test]
fn files_are_masked_one_after_another() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("a.log", format!("a {SECRET}\n"));
    sandbox.write("-b.log", format!("b {SECRET}"));
    let ran = sandbox.run(&format!("echo {SECRET} | tfsafe mask -- a.log - -b.log"));
    assert_eq!(ran.ok(), format!("a {MASK}\n{MASK}\nb {MASK}"));
    assert_eq!(
        sandbox.run("tfsafe --off mask a.log").ok(),
        format!("a {SECRET}\n")
    );
}

#[test]
fn a_state_that_was_saved_with_a_byte_order_mark_is_masked_by_its_own_marks() {
    let sandbox = Sandbox::new();
    sandbox.write("dump", format!("\u{feff}{}", state_with(OTHER)));
    assert_eq!(
        sandbox.run("tfsafe mask < dump").ok(),
        format!("\u{feff}{}", state_with(MASK))
    );
}

#[test]
fn a_file_that_cannot_be_masked_is_refused_before_any_is_printed() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("a.log", SECRET);
    sandbox.write("saved", plan_file(3, &state_with(OTHER)));
    for (file, cause) in [
        ("absent", "No such file"),
        ("..", "folder"),
        ("saved", "compressed"),
    ] {
        sandbox
            .run(&format!("tfsafe mask a.log {file}"))
            .refused(1, &[file, cause]);
    }
}
