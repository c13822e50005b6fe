//! `tfsafe completions`, in the shells themselves.

use crate::support::*;

/// Completes as Terraform does: from `COMP_LINE`, and only if it holds no foreign option.
fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox
        .engine(r#"case "${COMP_LINE#* }" in pl) echo plan ;; "plan -des") echo -destroy ;; esac"#);
    sandbox.set("PS1", "> ");
    sandbox
}

const TYPED_AND_COMPLETED: [(&str, &str); 9] = [
    ("tfsafe --plan-f", "--plan-first"),
    ("tfsafe secr", "secrets"),
    ("tfsafe add-mask gi", "github"),
    ("tfsafe add-mask bu", "buildkite"),
    ("tfsafe aud", "audit"),
    ("tfsafe diff --j", "--json"),
    ("tfsafe pl", "plan"),
    ("tfsafe --no-guess --replacement x plan -des", "-destroy"),
    ("terraform plan -des", "-destroy"),
];

/// Types each line into `shell` and presses Tab. A function in tfsafe's place shows the result.
fn assert_completes(shell: &str, setup: &str) {
    let sandbox = sandbox();
    let mut terminal = sandbox.on_terminal(shell);
    terminal
        .press(&format!(
            "{setup}; tfsafe() {{ echo \"got $*.\"; }}; echo ready$((1 + 1))\n"
        ))
        .expect("ready2");
    for (typed, completed) in TYPED_AND_COMPLETED {
        terminal
            .press(&format!("{typed}\t\n"))
            .expect(&format!("{completed}."));
    }
    assert_eq!(terminal.press("exit\n").finish().0, 0);
}

#[test]
fn bash_completes_both_programs_words_also_through_an_alias() {
    assert_completes(
        "bash --norc -i",
        "alias terraform=tfsafe; eval \"$(tfsafe completions bash)\"",
    );
}

#[test]
#[ignore = "needs zsh"]
fn zsh_completes_both_programs_words_also_through_an_alias() {
    let setup = "alias terraform=tfsafe; autoload compinit; compinit -u; eval \"$(tfsafe completions zsh)\"";
    assert_completes("zsh -f -i", setup);
}

#[test]
#[ignore = "needs fish"]
fn fish_completes_both_programs_words_also_through_an_alias() {
    let sandbox = sandbox();
    for (typed, completed) in TYPED_AND_COMPLETED {
        let script = format!(
            "alias terraform tfsafe; tfsafe completions fish | source; complete -C \"{typed}\""
        );
        let out = sandbox.run(&format!("fish --no-config -c '{script}'")).ok();
        assert!(out.lines().any(|line| line == completed), "{typed}: {out}");
    }
}

#[test]
#[ignore = "needs shellcheck"]
fn the_bash_script_passes_shellcheck() {
    assert_eq!(
        sandbox().run("tfsafe completions bash | shellcheck -").ok(),
        ""
    );
}

#[test]
fn a_completion_set_up_for_terraform_works_on_tfsafe() {
    assert_eq!(
        sandbox()
            .run("COMP_LINE='terraform pl' tfsafe terraform pl terraform")
            .ok(),
        "plan\n"
    );
}

#[test]
fn an_unknown_shell_is_an_error() {
    sandbox()
        .run("tfsafe completions csh")
        .refused(1, &["bash, zsh, fish"]);
}
