//! `tfsafe exec`.

use crate::support::*;

#[test]
fn any_program_is_masked_and_keeps_its_exit_code() {
    let sandbox = Sandbox::with_secret();
    let ran = sandbox.run(&format!(
        "tfsafe exec -- sh -c 'echo {SECRET}; echo {SECRET} >&2; exit 7'"
    ));
    assert_eq!((ran.code, ran.out.trim(), ran.err.trim()), (7, MASK, MASK));
}

#[test]
fn the_programs_arguments_are_its_own_with_or_without_the_dashes() {
    let sandbox = Sandbox::new();
    for dashes in ["--", ""] {
        let ran = sandbox.run(&format!(
            "tfsafe exec {dashes} echo -var-file=absent --off --help"
        ));
        assert_eq!(ran.ok(), "-var-file=absent --off --help\n");
    }
}

#[test]
fn it_takes_plans_flags() {
    let ran = Sandbox::new().run(&format!(
        "tfsafe exec -var db_password={OTHER} -- echo {OTHER}"
    ));
    assert_eq!(ran.ok().trim(), MASK);
}

#[test]
fn the_program_gets_a_terminal_and_ctrl_c() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "tool",
        "trap 'exit 9' INT; [ -t 1 ] && echo ready; while :; do sleep 0.05; done",
    );
    assert_eq!(
        sandbox
            .on_terminal("tfsafe exec ./tool")
            .expect("ready")
            .press("\x03")
            .finish()
            .0,
        9
    );
}

#[test]
fn a_program_that_cannot_start_is_an_error() {
    let sandbox = Sandbox::with_secret();
    sandbox.run("tfsafe exec").refused(1, &["PROGRAM"]);
    sandbox
        .run("tfsafe exec -- absent")
        .refused(127, &["absent"]);
    sandbox
        .run("tfsafe exec -- ./main.tf")
        .refused(1, &["main.tf", "denied"]);
}

#[test]
fn a_command_line_given_as_one_word_is_not_quoted_with_its_secret() {
    let ran = Sandbox::with_secret().run(&format!("tfsafe exec -- 'helm --set a={SECRET}'"));
    ran.refused(127, &["can't start helm"]);
}

#[test]
fn an_assignment_or_url_given_as_the_program_is_not_quoted_with_its_secret() {
    let sandbox = Sandbox::new();
    for (arguments, shown) in [
        (format!("exec -- PGPASSWORD={OTHER} psql"), "PGPASSWORD..."),
        (format!("exec -- 'A={OTHER} psql'"), "start A..."),
        (format!("--off exec -- A={OTHER} psql"), "start A..."),
        (format!("exec -- pg://ann:{OTHER}@db/shop"), "start pg..."),
        (
            format!("--binary 'TF_VAR_a={OTHER} tofu' plan"),
            "TF_VAR_a...",
        ),
    ] {
        sandbox
            .run(&format!("tfsafe {arguments}"))
            .refused(127, &[shown]);
    }
}

#[test]
fn what_an_inner_tfsafe_learns_reaches_the_outer_one_through_a_private_socket() {
    let sandbox = Sandbox::new();
    sandbox.engine(&format!(
        r#"echo '{{"a": {{"sensitive": true, "type": "string", "value": "{OTHER}"}}}}'"#
    ));
    sandbox.program(
        "tool",
        "tfsafe output -json | cut -d'\"' -f12
         folder=${TFSAFE_INTERNAL_SOCKET%/*}; ls -ld \"$folder\" | cut -c-10; find \"$folder\" -type f
         ln -s \"$folder\" folder",
    );
    assert_eq!(
        sandbox.run("tfsafe exec ./tool").ok(),
        format!("{MASK}\ndrwx------\n")
    );
    assert!(sandbox.path("folder").is_symlink() && !sandbox.path("folder").exists());
}

#[test]
fn only_what_terragrunts_helpers_print_before_the_engine_is_suspected() {
    let sandbox = Sandbox::new();
    sandbox.engine(&format!(
        "sleep 0.1; echo 'built {OTHER}'; sleep 0.1; echo 'built {OTHER}'"
    ));
    let log = format!("10:00:00.000 INFO cached in {OTHER}");
    sandbox.program(
        "../bin/terragrunt",
        &format!("echo '{log}'; echo {SECRET}; sleep 0.1; tfsafe validate"),
    );
    assert_eq!(
        sandbox.run("tfsafe exec -- terragrunt plan").ok(),
        format!("{log}\n{MASK}\nbuilt {OTHER}\nbuilt {OTHER}\n")
    );
}

#[test]
fn an_input_from_another_units_state_is_masked_unless_the_units_file_has_it() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "variable \"a\" {}\nvariable \"b\" {}\n");
    sandbox.write(
        "terragrunt.hcl",
        format!("inputs = {{ b = \"{OTHER}\" }}\n"),
    );
    let masked = |setting: &str| {
        let variables = format!(
            "TF_VAR_a={SECRET} TF_VAR_b={OTHER} TG_DEPENDENCY_FETCH_OUTPUT_FROM_STATE={setting}"
        );
        sandbox
            .run(&format!("echo {SECRET} {OTHER} | {variables} tfsafe mask"))
            .ok()
    };
    assert_eq!(masked("true"), format!("{MASK} {OTHER}\n"));
    assert_eq!(masked("false"), format!("{SECRET} {OTHER}\n"));
}
