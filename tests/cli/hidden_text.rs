//! What shows inside a value that Terraform hides, and what `show -json` loses.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::review::planned;
use crate::support::*;

const COMMIT: &str = "git -c user.name=test -c user.email=test@example.test commit -qm edit";

/// A stack whose hidden `body` is the file `body.tftpl`, which goes from `before` to `after`.
fn edited(before: &str, after: &str, pack: fn(String) -> String) -> Sandbox {
    let sides = [before, after].map(|text| pack(text.replace("${word}", SECRET)).into());
    let body = r#"templatefile("body.tftpl", { word = var.phrase })"#;
    let sandbox = planned(
        &format!("resource \"acme_app\" \"a\" {{ body = {body} }}"),
        sides,
        OTHER,
    );
    sandbox.write("body.tftpl", before);
    sandbox
        .run(&format!(
            "git init -q && git add *.tf body.tftpl && {COMMIT}"
        ))
        .ok();
    sandbox.write("body.tftpl", after);
    sandbox
}

fn diff(sandbox: &Sandbox) -> String {
    let text = sandbox.run("tfsafe diff saved").ok();
    assert_clean(&text);
    text
}

fn as_user_data(text: String) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    STANDARD.encode(encoder.finish().unwrap())
}

#[test]
fn text_shows_once_git_has_it_and_as_long_as_a_parent_has_it() {
    let sandbox = edited(
        "a: ${word}\nas: shopper\n",
        "a: ${word}\nas: operator\n",
        |text| text,
    );
    assert_has(
        &diff(&sandbox),
        &[
            &format!(r#"~ as = "shopper" -> {MASK}"#),
            "staged or committed",
        ],
    );
    for command in ["git add body.tftpl", COMMIT] {
        sandbox.run(command).ok();
        assert_has(&diff(&sandbox), &[r#"~ as = "shopper" -> "operator""#]);
    }
    sandbox.run(&format!("{COMMIT} --allow-empty")).ok();
    assert_has(
        &diff(&sandbox),
        &[&format!(r#"~ as = {MASK} -> "operator""#)],
    );
    sandbox.run("rm -rf .git").ok();
    assert_has(
        &diff(&sandbox),
        &[&format!("~ as = {MASK} Values"), "In a git repository"],
    );
}

#[test]
fn a_file_that_a_filter_decrypts_is_not_committed() {
    let sandbox = edited(
        "a: ${word}\nas: x\n",
        "a: ${word}\nas: marigold-ferry\n",
        |text| text,
    );
    sandbox.write(".gitattributes", "body.tftpl filter=crypt\n");
    sandbox
        .run("git -c filter.crypt.clean=base64 add body.tftpl")
        .ok();
    assert!(!diff(&sandbox).contains("marigold"));
}

#[test]
fn a_packed_script_is_a_line_diff_without_the_passwords_that_were_committed_in_it() {
    let before = "#!/bin/sh\njoin \"${word}\" now\nchmod 600 /etc/app\n";
    let after = "#!/bin/sh\njoin \"${word}\" later\nchmod 644 /etc/app\n\
        password = heron-pond\nmysql -potter-quay shop\nrelay k4*Wn8!Zr3#Hd6@Mf up\n";
    let sandbox = edited(before, after, as_user_data);
    sandbox.run("git add body.tftpl").ok();
    let wanted = format!(
        "  # acme_app.a: body
      - [line 2] join \"{MASK}\" now
      + [line 2] join \"{MASK}\" later
      - [line 3] chmod 600 /etc/app
      + [line 3] chmod 644 /etc/app
      + [line 4] password = {MASK}
      + [line 5] mysql -p{MASK} shop
      + [line 6] relay {MASK} up
"
    );
    assert_eq!(diff(&sandbox).split_once("\nValues").unwrap().0, wanted);
}

#[test]
fn a_committed_password_in_a_list_of_arguments_stays_hidden() {
    let after = "a: ${word}\nrun: [sshpass, -p, heron-pond, mysql, -potter-quay, serve]\n";
    let sandbox = edited("a: ${word}\nb: 1\n", after, |text| text);
    sandbox.run("git add body.tftpl").ok();
    let text = diff(&sandbox);
    assert!(
        text.contains("\"serve\"") && !text.contains("heron") && !text.contains("otter"),
        "{text}"
    );
}

#[test]
fn without_guesses_nothing_shows_for_being_committed() {
    let sandbox = edited("a: ${word}\nas: shopper\n", "a: ${word}\nas: 2\n", |text| {
        text
    });
    assert!(
        !sandbox
            .run("tfsafe --no-guess diff saved")
            .ok()
            .contains("shopper")
    );
}

#[test]
fn text_leaves_out_an_empty_text_that_goes_and_json_keeps_it() {
    let sandbox = edited("a: ${word}\nb: ''\nc: 1\n", "a: ${word}\nc: 2\n", |text| {
        text
    });
    assert_eq!(diff(&sandbox), "  # acme_app.a: body\n      ~ c = 1 -> 2\n");
    let changes: Value = sandbox
        .run("tfsafe diff --json saved")
        .ok()
        .parse()
        .unwrap();
    assert_eq!(changes["changes"][1]["before"], json!(""));
}

#[test]
fn show_json_loses_only_the_secret_of_a_document_and_says_so() {
    let sandbox = edited(
        "a: ${word}\nas: shopper\n",
        "a: ${word}\nas: operator\n",
        |text| text,
    );
    let ran = sandbox.run("tfsafe show -json saved");
    assert_eq!(
        ran.out,
        sandbox
            .read("shown")
            .replace(SECRET, MASK)
            .replace(OTHER, MASK)
    );
    assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
    assert_has(&ran.err, &["tfsafe exec"]);
}

#[test]
fn show_json_says_nothing_of_a_value_that_it_masks_whole() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("terraform.tfstate", state_with(SECRET));
    sandbox.engine(&format!(
        "echo '{{\"format_version\":\"1.0\",\"a\":\"{SECRET}\"}}'"
    ));
    let ran = sandbox.run("tfsafe show -json");
    assert!(ran.out.contains(MASK) && ran.err.is_empty(), "{ran:?}");
}

#[test]
fn an_ordinary_secret_stays_hidden_in_a_committed_line_although_its_word_is_committed() {
    let script =
        |verb: &str, word: &str| format!("#!/bin/sh\n# the admin is ann\n{verb} as {word} now\n");
    let sides = ["join", "enrol"].map(|verb| script(verb, "admin").into());
    let body = r#"templatefile("body.tftpl", { word = var.phrase })"#;
    let sandbox = planned(
        &format!("resource \"acme_app\" \"a\" {{ body = {body} }}"),
        sides,
        OTHER,
    );
    sandbox.write("terraform.tfvars", "phrase = \"admin\"");
    sandbox.write("body.tftpl", script("enrol", "${word}"));
    sandbox.run("git init -q && git add body.tftpl").ok();
    assert_has(
        &diff(&sandbox),
        &[&format!("+ [line 3] enrol as {MASK} now")],
    );
}

#[test]
fn a_packed_script_is_compared_although_nothing_marks_it() {
    let script = |mode: &str| format!("#!/bin/sh\njoin ${{word}}\nchmod {mode} /etc/app\n");
    let sandbox = edited(&script("600"), &script("644"), as_user_data);
    sandbox.write(
        "shown",
        sandbox.read("shown").replace(r#"{"body":true}"#, "{}"),
    );
    sandbox.run("git add body.tftpl").ok();
    assert_has(&diff(&sandbox), &["+ [line 3] chmod 644 /etc/app"]);
}

#[test]
fn the_options_of_a_java_virtual_machine_show() {
    let values = |size: &str| format!("a: ${{word}}\nopts: -Xmx{size} -XX:+UseG1GC\n");
    let sandbox = edited(&values("512m"), &values("768m"), |text| text);
    assert_has(&diff(&sandbox), &[r#""-Xmx512m -XX:+UseG1GC" ->"#]);
    assert_has(
        &sandbox.run("tfsafe show -json saved").out,
        &["-Xmx768m -XX:+UseG1GC"],
    );
}
