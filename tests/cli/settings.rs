//! `TFSAFE_*` and `.tfsafe.toml`.

use crate::support::*;

/// Every key of the file's first format. It must keep opening, with the same meaning.
const FIRST_FORMAT: &str = r#"
mask-env = ["WORD"]
mask-file = ["words.txt"]
mask-regex = ['acme-[0-9]+']
all-vars = true
allow = ["region"]
no-guess = true
replacement = "[x]"
mask-data = true
plan-first = true
allow-missing-state = true
"#;

const AS_VARIABLES: &str = "TFSAFE_MASK_ENV='UNSET, WORD' TFSAFE_MASK_FILE=words.txt \
    TFSAFE_MASK_REGEX='acme-[0-9]{1,4}' TFSAFE_ALL_VARS=1 TFSAFE_ALLOW=region TFSAFE_NO_GUESS=true \
    TFSAFE_REPLACEMENT=[x] TFSAFE_MASK_DATA=TRUE TFSAFE_PLAN_FIRST=1 TFSAFE_ALLOW_MISSING_STATE=1";

#[track_caller]
fn assert_every_setting_holds(file: Option<&str>, variables: &str) {
    let mut sandbox = Sandbox::new();
    sandbox.set("WORD", "larkspur");
    sandbox.set("TF_VAR_flower", "snapdragon");
    sandbox.set("TF_VAR_region", "northwest");
    sandbox.write("words.txt", "marigold\n");
    sandbox.write("terraform.tfstate", "{");
    file.inspect(|text| sandbox.write(".tfsafe.toml", text));
    sandbox.engine(
        "echo larkspur marigold acme-12 snapdragon northwest; echo 'password = \"hollyhock\"'",
    );
    let ran = sandbox.run(&format!(
        "export {variables} A=; tfsafe output -raw a && tfsafe plan"
    ));
    assert_eq!(
        ran.out,
        "[x] [x] [x] [x] northwest\npassword = \"hollyhock\"\n".repeat(2),
        "{ran:?}"
    );
    assert!(sandbox.calls()[1].starts_with("plan -out="));
}

#[test]
fn every_key_of_the_file_takes_effect() {
    assert_every_setting_holds(Some(FIRST_FORMAT), "");
}

#[test]
fn every_environment_variable_takes_effect() {
    assert_every_setting_holds(None, AS_VARIABLES);
}

#[test]
fn a_file_as_an_editor_saves_it_means_the_same() {
    let typed = FIRST_FORMAT
        .replace(
            "mask-env = [\"WORD\"]",
            "  MASK_ENV=\"WORD\" # from the vault",
        )
        .replace('\n', "\r\n");
    assert_every_setting_holds(Some(&format!("\u{feff}{typed}")), "");
}

#[test]
fn option_beats_environment_beats_file() {
    let mut sandbox = Sandbox::with_secret();
    sandbox.write(".tfsafe.toml", "replacement = 'file'\nno-guess = true");
    let text = format!("{SECRET}\npassword = \"marigold\"");
    assert_eq!(sandbox.mask("", &text), "file\npassword = \"marigold\"");
    sandbox.set("TFSAFE_REPLACEMENT", "env");
    sandbox.set("TFSAFE_NO_GUESS", "0");
    assert_eq!(sandbox.mask("", &text), "env\npassword = \"env\"");
    assert_eq!(
        sandbox.mask("--replacement option --no-guess", &text),
        "option\npassword = \"marigold\""
    );
}

#[test]
fn lists_add_up() {
    let mut sandbox = Sandbox::new();
    sandbox.write(".tfsafe.toml", "mask-regex = ['one']");
    sandbox.set("TFSAFE_MASK_REGEX", "two\nthree");
    assert_eq!(
        sandbox.mask(
            "--mask-regex four --replacement x",
            "one two three four five"
        ),
        "x x x x five"
    );
}

#[test]
fn the_nearest_file_counts_and_its_paths_start_at_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".tfsafe.toml", "replacement = 'far'");
    sandbox.write("eu/.tfsafe.toml", "mask-file = 'words.txt'");
    sandbox.write("eu/words.txt", OTHER);
    sandbox.write("eu/prod/main.tf", "");
    assert_eq!(
        sandbox
            .run(&format!("cd eu/prod; echo {OTHER} | tfsafe mask"))
            .ok()
            .trim(),
        MASK
    );
    assert_eq!(sandbox.mask("-chdir=eu/prod", OTHER), MASK);
    assert_eq!(sandbox.mask("", OTHER), "far");
}

#[test]
fn the_mask_lists_add_up_to_the_repositorys_top_and_all_else_is_the_nearest_files() {
    let mut sandbox = Sandbox::new();
    sandbox.write("../.tfsafe.toml", "mask-regex = 'outside'");
    sandbox.write(".git/HEAD", "");
    sandbox.write(
        ".tfsafe.toml",
        "mask-regex = 'ticket-\\d+'\nmask-file = 'words'\nreplacement = 'far'\nallow = '*'",
    );
    sandbox.write("words", "marigold");
    sandbox.write("eu/.tfsafe.toml", "mask-env = 'WORD'\nmask-var = 'seed'");
    // A submodule.
    sandbox.write("eu/prod/.git", "");
    sandbox.write("eu/prod/.tfsafe.toml", "mask-regex = 'order-\\d+'");
    sandbox.write(
        "eu/prod/main.tf",
        format!("variable \"seed\" {{ default = \"{SECRET}\" }}"),
    );
    sandbox.set("WORD", OTHER);
    let text = format!("ticket-1 order-2 marigold {OTHER} {SECRET} outside");
    let masked = [MASK; 5].join(" ");
    assert_eq!(
        sandbox.mask("-chdir=eu/prod", &text),
        format!("{masked} outside")
    );
    let listing = sandbox.run("cd eu/prod; tfsafe --explain secrets").ok();
    assert_eq!(listing.matches(".tfsafe.toml").count(), 3, "{listing}");
    assert_eq!(
        sandbox.mask("--settings /dev/null -chdir=eu/prod", &text),
        text
    );
    // With no repository, there is no top.
    sandbox.run("rm -r .git eu/prod/.git").ok();
    assert_eq!(
        sandbox.mask("-chdir=eu/prod", &text),
        format!("{masked} {MASK}")
    );
}

#[test]
fn a_typo_in_a_farther_file_is_an_error() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("../.tfsafe.toml", "mask-regx = 'a'");
    sandbox.write(".tfsafe.toml", "");
    sandbox
        .run("tfsafe mask")
        .refused(1, &["case/.tfsafe.toml, line 1", "unknown key"]);
}

#[test]
fn a_fault_in_the_file_names_its_place_and_stops_the_run() {
    let sandbox = Sandbox::new();
    sandbox.engine("");
    for (line, cause) in [
        ("mask-evn = []".into(), "unknown key"),
        (format!("mask-regex = ['({SECRET}']"), "unclosed group"),
        (format!("mask-regex = \"{SECRET}"), ""),
        (format!("plan-first = '{SECRET}'"), "true or false"),
        ("mask-file = ['absent.txt']".into(), "absent.txt"),
        ("mask-env = [1]".into(), "list of strings"),
        ("plan-first =\u{a0}true".into(), "U+00A0"),
        ("replacement = “x”".into(), "U+201C"),
        ("allow = ['[']".into(), "glob"),
        ("off = true".into(), "option or an environment variable"),
        ("binary = 'sh'".into(), "option or an environment variable"),
        ("no_guess = true".into(), "twice"),
    ] {
        sandbox.write(".tfsafe.toml", format!("no-guess = true\n{line}\n"));
        sandbox
            .run("tfsafe plan")
            .refused(1, &[".tfsafe.toml, line 2", cause]);
    }
    assert!(sandbox.calls().is_empty());
}

#[test]
fn a_fault_in_a_variable_names_it() {
    let sandbox = Sandbox::new();
    for (name, value) in [
        ("TFSAFE_OFF", "maybe"),
        ("TFSAFE_ALL_VARS", "2"),
        ("TFSAFE_MASK_REGEX", "("),
        ("TFSAFE_MASK_FILE", "absent"),
    ] {
        sandbox
            .run(&format!("{name}='{value}' tfsafe mask"))
            .refused(1, &[name]);
    }
    assert_eq!(
        sandbox
            .run("TFSAFE_OFF= TFSAFE_MASK_FILE= tfsafe mask")
            .ok(),
        ""
    );
}

#[test]
fn a_missing_mask_file_stops_only_the_commands_that_print_values() {
    for (settings, options) in [("mask-file = 'absent'", ""), ("", "--mask-file absent")] {
        let sandbox = Sandbox::new();
        sandbox.engine("echo ran");
        sandbox.write(".tfsafe.toml", settings);
        assert_eq!(
            sandbox.run(&format!("tfsafe {options} version")).ok(),
            "ran\n"
        );
        for command in ["fmt", "validate", "init"] {
            let ran = sandbox.run(&format!("tfsafe {options} {command}"));
            assert_eq!((ran.code, &*ran.out), (0, "ran\n"), "{command}");
            assert_has(&ran.err, &["warning:", "absent"]);
        }
        for command in ["plan", "test", "output", "mask"] {
            sandbox
                .run(&format!("tfsafe {options} {command}"))
                .refused(1, &["absent"]);
        }
    }
}
