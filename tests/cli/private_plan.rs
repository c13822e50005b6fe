//! `plan` saves a private plan, and still works where it can't.

use crate::support::*;

/// An engine whose plan holds [`OTHER`] and shows it. `save` is run with `$out` set, if it is.
fn sandbox(save: &str, pull: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", HTTP_BACKEND);
    sandbox.write("../saved", plan_file(3, &state_with(OTHER)));
    sandbox.write("../state", state_with(OTHER));
    sandbox.trusted_engine(&format!(
        r#"[ "$1" != state ] || {{ {pull}; exit; }}
           {FIND_OUT}
           echo 'a.b: Refreshing state... [id={OTHER}]'
           [ -z "$out" ] || {{ {save}; }}
           echo 'Changes to Outputs:'; echo '  + b = "{OTHER}"'"#
    ));
    sandbox
}

fn masked() -> String {
    format!("a.b: Refreshing state... [id={MASK}]\nChanges to Outputs:\n  + b = \"{MASK}\"\n")
}

#[test]
fn the_plan_goes_through_a_pipe_and_spares_the_pull() {
    let sandbox = sandbox("ls -l \"$out\" > mode; cat ../saved > \"$out\"", "exit 1");
    assert_eq!(sandbox.run("tfsafe plan").ok(), masked());
    assert!(
        sandbox.read("mode").starts_with("prw-------"),
        "{}",
        sandbox.read("mode")
    );
    assert_eq!(
        (sandbox.calls().len(), sandbox.list("../tmp", "").len()),
        (1, 0)
    );
}

#[test]
fn where_it_cannot_be_sure_or_is_told_not_to_it_runs_the_plan_as_typed() {
    for before in [
        "rm ../bin/terraform.sees-files;",
        "echo 'plan-first = false' > .tfsafe.toml;",
        "TMPDIR=/nowhere",
        "echo 'terraform { \n cloud {} \n }' > main.tf;",
    ] {
        let sandbox = sandbox("exit 9", "cat ../state");
        assert_eq!(
            sandbox.run(&format!("{before} tfsafe plan")).ok(),
            masked(),
            "{before}"
        );
        assert_eq!(sandbox.calls(), ["state pull", "plan"], "{before}");
    }
}

#[test]
fn a_plan_that_fails_only_for_the_private_file_is_run_again_without_it() {
    let sandbox = sandbox(
        "printf '\\nError: Failed to write plan file\\n\\nDenied.\\n'; exit 1",
        "cat ../state",
    );
    assert_eq!(sandbox.run("tfsafe plan").ok(), masked());
}

#[test]
fn with_neither_plan_nor_state_the_errors_show_and_the_refresh_lines_do_not() {
    let ran = sandbox("echo 'Error: no route' >&2; exit 1", "exit 1").run("tfsafe plan");
    assert!(
        ran.code == 1
            && ran.out.is_empty()
            && ran.err.contains("Error: no route")
            && ran.err.contains("left out"),
        "{ran:?}"
    );
}

#[test]
fn a_slow_plan_has_the_state_pulled_so_that_its_refresh_lines_show() {
    let sandbox = sandbox("read -r _; cat ../saved > \"$out\"", "cat ../state");
    let shown = sandbox
        .on_terminal("tfsafe plan")
        .expect(&format!("[id={MASK}]"))
        .press("\n")
        .finish();
    assert_eq!(shown.0, 0, "{shown:?}");
}

#[test]
fn an_apply_is_run_as_typed() {
    let sandbox = sandbox("exit 9", "cat ../state");
    assert_eq!(sandbox.run("tfsafe apply").ok(), masked());
    assert_eq!(sandbox.calls(), ["state pull", "apply"]);
}

#[test]
fn a_plan_in_an_unknown_format_is_left_to_the_engine() {
    let sandbox = Sandbox::new();
    sandbox.write("saved", plan_file(99, &state_with("marigold")));
    sandbox.write("shown", plan_with(OTHER));
    sandbox.engine(&format!(
        "case $1 in show) cat shown ;; *) echo {OTHER} ;; esac"
    ));
    assert_eq!(sandbox.run("tfsafe apply saved").ok().trim(), MASK);
    sandbox
        .run("rm shown; tfsafe apply saved")
        .refused(1, &["saved", "nothing was run"]);
}

#[test]
fn a_plan_that_unpacks_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let mut zip = zip::ZipWriter::new(std::fs::File::create(sandbox.path("saved")).unwrap());
    zip.start_file(
        "tfconfig/m-/main.tf",
        zip::write::SimpleFileOptions::default(),
    )
    .unwrap();
    std::io::Write::write_all(&mut zip, &vec![b' '; 64_000_001]).unwrap();
    zip.finish().unwrap();
    sandbox.engine("echo ran");
    sandbox
        .run("tfsafe apply saved")
        .refused(1, &["saved", "64 MB"]);
}
