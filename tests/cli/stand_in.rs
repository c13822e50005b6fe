//! The engines that a program starts below `exec`.

use crate::support::*;

/// The stack is out of sight of the walk, so only the engine can tell of its secret.
fn stack_elsewhere(engine: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_stack("../stack", SECRET);
    sandbox.trusted_engine(engine);
    sandbox
}

fn exec(sandbox: &Sandbox, options: &str, script: &str) -> Ran {
    sandbox.write("../job", format!("cd ../stack\n{script}\n"));
    sandbox.run(&format!("tfsafe {options} exec -- bash ../job"))
}

/// What the program gets from `command` on stdout and stderr, once what leaves `exec` is found masked.
#[track_caller]
fn text_for_the_program(command: &str) -> String {
    let sandbox = stack_elsewhere(&format!(
        "echo \"a {SECRET} {OTHER}\"; echo b {SECRET} >&2; exit 3"
    ));
    sandbox.write("../stack/terraform.tfstate", state_with(OTHER));
    let script = format!("a=$(terraform {command} 2>err); echo $? \"$a\" | tee out; cat err");
    assert_eq!(
        exec(&sandbox, "--mask-data", &script).ok(),
        format!("3 a {MASK} {MASK}\nb {MASK}\n"),
        "{command}"
    );
    sandbox.read("../stack/out") + &sandbox.read("../stack/err")
}

#[test]
fn the_program_gets_real_data_and_what_leaves_is_masked() {
    for command in ["output -raw a", "show -json", "state pull", "console"] {
        assert_eq!(
            text_for_the_program(command),
            format!("3 a {SECRET} {OTHER}\nb {MASK}\n"),
            "{command}"
        );
    }
}

#[test]
fn the_program_gets_masked_what_is_printed_for_people() {
    for command in [
        "plan -out=saved",
        "apply",
        "output",
        "state list",
        "state show a.b",
    ] {
        assert_eq!(
            text_for_the_program(command),
            format!("3 a {MASK} {MASK}\nb {MASK}\n"),
            "{command}"
        );
    }
}

#[test]
fn stderr_is_masked_even_where_it_goes_with_the_data() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET} >&2"));
    exec(&sandbox, "", "terraform output -raw a > out 2>&1").ok();
    assert_eq!(sandbox.read("../stack/out").trim(), MASK);
}

#[test]
fn a_program_that_cuts_lines_shows_no_half_of_its_own_or_an_outer_secret() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}; echo walnut river copper"));
    sandbox.write("words", "walnut river copper");
    let cut = "terraform validate | fold -w 9 | sed 's/$/|other unit/'";
    assert_eq!(
        exec(&sandbox, "--mask-file words", cut).ok(),
        "(sensitiv|other unit\ne value)|other unit\n".repeat(2)
    );
}

#[test]
fn a_part_of_another_stacks_secret_is_not_public_for_being_passed_in_the_clear() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo marigold-ferry");
    sandbox.write("db/main.tf", "variable \"db\" { sensitive = true }\n");
    sandbox.write(
        "db/terraform.tfvars",
        "db = { word = \"marigold-ferry\" }\n",
    );
    sandbox.write(
        "../app/main.tf",
        "variable \"a\" {}\nresource \"acme_app\" \"a\" { note = var.a }\n",
    );
    let script =
        "terraform -chdir=../app validate -var a=marigold-ferry > out; echo marigold-ferry";
    let ran = sandbox.run(&format!("tfsafe exec -- sh -c '{script}'"));
    assert_eq!((ran.ok().trim(), sandbox.read("out").trim()), (MASK, MASK));
}

#[test]
fn a_word_that_is_secret_in_another_stack_spoils_no_address_that_a_script_lists() {
    for word in ["marigold-ferry", "svcOrders01", "Platform-Team2"] {
        let sandbox = stack_elsewhere(&format!("echo acme_app.{word}"));
        sandbox.add_stack("db", word);
        let out = exec(&sandbox, "", "terraform state list | tee out").ok();
        assert_eq!(out, format!("acme_app.{MASK}\n"));
        assert_eq!(sandbox.read("../stack/out"), format!("acme_app.{word}\n"));
    }
}

#[test]
fn a_generated_secret_of_another_stack_is_masked_whole_in_a_listed_address() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("../stack", "marigold");
    sandbox.add_stack("db", "Tr0ub!marigold#4dor");
    sandbox.trusted_engine(r#"echo 'acme_app.a["Tr0ub!marigold#4dor"]'"#);
    let out = exec(&sandbox, "", "terraform state list | tee out").ok();
    assert_eq!(out, format!("acme_app.a[\"{MASK}\"]\n"));
    assert_eq!(sandbox.read("../stack/out"), out);
}

#[test]
fn explain_gives_each_run_its_own_numbers() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}"));
    let ran = exec(
        &sandbox,
        "--explain",
        "terraform validate; terraform output -raw a",
    );
    assert_eq!(ran.out, format!("{MASK}[1001]\n{MASK}[1]\n"));
    assert_has(
        &ran.err,
        &["[1001] var.phrase (terraform.tfvars)", "[1] var.phrase"],
    );
    assert!(!ran.err.contains("nothing was masked"), "{ran:?}");
}

#[test]
fn data_is_withheld_once_exec_cannot_be_told_of_its_secrets() {
    let answer = format!(r#"{{"a": {{"sensitive": true, "type": "string", "value": "{OTHER}"}}}}"#);
    let sandbox = stack_elsewhere(&format!(
        "kill -KILL $WORKER; while kill -0 $WORKER 2> /dev/null; do sleep 0.02; done; echo '{answer}'"
    ));
    let script =
        "trap '' INT; WORKER=$PPID terraform output -json > out 2> err; echo $? > new; mv new code";
    exec(&sandbox, "", script);
    sandbox.wait_for_file("../stack/code");
    let read = |name: &str| sandbox.read(&format!("../stack/{name}"));
    assert_eq!((&*read("code"), &*read("out")), ("1\n", ""));
    assert_has(&read("err"), &["the output was withheld"]);
}

#[test]
#[cfg(target_os = "linux")]
fn emptying_the_temporary_folder_leaves_the_stand_ins() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}"));
    let script = "find \"$TMPDIR\" -mindepth 1 -delete; terraform validate";
    assert_eq!(exec(&sandbox, "", script).ok().trim(), MASK);
}

#[test]
fn stand_ins_that_are_deleted_are_put_back_and_told_of() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}"));
    let script = "link=$(command -v terraform); rm -r \"${link%/*/*}\" 2> /dev/null
         until [ -e \"$link\" ]; do sleep 0.02; done; terraform validate > out";
    let ran = exec(&sandbox, "", script);
    assert_has(&ran.err, &["were deleted"]);
    assert_eq!((ran.code, sandbox.read("../stack/out").trim()), (0, MASK));
}

#[test]
fn a_background_job_that_has_let_go_of_the_output_still_has_its_stand_ins() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}"));
    let script = "terraform version > /dev/null; ln -s \"$(command -v terraform)\" link
         (until [ -e go ]; do sleep 0.02; done; terraform validate; touch done) > out 2>&1 &";
    assert_eq!(exec(&sandbox, "", script).ok(), "");
    sandbox.write("../stack/go", "");
    sandbox.wait_for_file("../stack/done");
    assert_eq!(sandbox.read("../stack/out").trim(), MASK);
    wait_until("the clean-up", || !sandbox.path("../stack/link").exists());
}

#[test]
fn a_remote_state_is_known_before_its_value_is_printed() {
    let sandbox = stack_elsewhere(&format!(
        "if [ $1 = state ]; then sleep 0.3; cat ../state; else echo {OTHER}; fi"
    ));
    sandbox.add_remote_stack("../stack");
    sandbox.write("../state", state_with(OTHER));
    assert_eq!(
        exec(&sandbox, "", "terraform output -raw a | cat")
            .ok()
            .trim(),
        MASK
    );
}

#[test]
fn a_tfsafe_that_is_named_still_masks() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}"));
    exec(&sandbox, "", "tfsafe validate > out").ok();
    assert_eq!(sandbox.read("../stack/out").trim(), MASK);
    assert_eq!(sandbox.calls(), ["validate"]);
}

#[test]
fn only_installed_engines_are_stood_in_for_each_by_its_own_name() {
    let mut sandbox = stack_elsewhere("echo terraform \"$@\"");
    assert_eq!(
        exec(&sandbox, "", "command -v tofu || echo none").ok(),
        "none\n"
    );
    sandbox.program("../bin/tofu", &format!("echo tofu {SECRET}"));
    sandbox.set("TFSAFE_BINARY", "tofu");
    assert_eq!(
        exec(
            &sandbox,
            "",
            "terraform --version; terraform secrets; tofu validate"
        )
        .ok(),
        format!("terraform --version\nterraform secrets\ntofu {MASK}\n")
    );
    assert_eq!(sandbox.list("../tmp", ""), [""; 0]);
}

#[test]
fn it_works_with_no_variable_but_path_behind_a_shim_and_below_another_exec() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}"));
    sandbox.program("../shims/terraform", "exec tfsafe \"$@\"");
    for call in [
        "env -i PATH=\"$PATH\" terraform validate | tee out",
        "tfsafe exec -- sh -c 'terraform validate | tee out'",
        "PATH=../shims:$PATH tfsafe exec -- sh -c 'terraform validate | tee out'",
    ] {
        let out = exec(&sandbox, "", &format!("rm -f out; {call}; cat out")).ok();
        assert_eq!(out, format!("{MASK}\n{MASK}\n"), "{call}");
        assert_eq!(sandbox.read("../stack/out").trim(), MASK, "{call}");
    }
}

#[test]
fn the_options_of_exec_and_the_settings_of_the_stack_both_count() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET} {OTHER} ticket-1234 marigold"));
    sandbox.write("../stack/seed.auto.tfvars", format!("seed = \"{OTHER}\""));
    sandbox.write("../stack/.tfsafe.toml", "mask-regex = 'ticket-\\d+'");
    sandbox.write("words", "marigold");
    sandbox.write("named.toml", "allow = 'phrase'");
    let call = "terraform validate | tr ' ' '\\n' | xargs";
    assert_eq!(
        exec(
            &sandbox,
            "--allow phrase --mask-var seed --mask-file words",
            call
        )
        .ok(),
        format!("{SECRET} {MASK} {MASK} {MASK}\n")
    );
    assert_eq!(
        exec(&sandbox, "--settings named.toml", call).ok(),
        format!("{SECRET} {OTHER} ticket-1234 marigold\n")
    );
}

#[test]
fn what_is_masked_only_by_its_place_is_masked_behind_any_prefix() {
    let sandbox = stack_elsewhere("cat ../text");
    sandbox.write("../stack/terraform.tfvars", "phrase = \"owl at my ferry\"");
    sandbox.write("../text", "said: owl at\nmy ferry again\nowl at night\n");
    assert_eq!(
        exec(&sandbox, "", "terraform validate | sed 's/^/[eu] /'").ok(),
        format!("[eu] said: {MASK}\n[eu] {MASK} again\n[eu] owl at night\n")
    );
}

#[test]
fn a_word_that_is_only_suspected_is_masked_for_the_program_too() {
    let sandbox = stack_elsewhere(&format!("[ $1 != state ] || exit 1; echo made {OTHER}"));
    sandbox.add_remote_stack("../stack");
    let ran = exec(
        &sandbox,
        "--allow-missing-state",
        "terraform apply > out; cut -d' ' -f2- out",
    );
    assert_eq!((ran.code, ran.out.trim()), (0, MASK));
    assert_eq!(sandbox.read("../stack/out"), format!("made {MASK}\n"));
}

#[test]
fn a_part_that_the_engine_finds_to_be_public_shows() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo orders-intake");
    sandbox.write(
        "eu/main.tf",
        "variable \"db\" { sensitive = true }\nvariable \"name\" {}\nresource \"acme_app\" \"a\" { name = var.name }\n",
    );
    sandbox.write(
        "eu/prod.tfvars",
        "db = { name = \"orders-intake\" }\nname = \"orders-intake\"\n",
    );
    let ran = sandbox.run("tfsafe exec -- terraform -chdir=eu validate -var-file=prod.tfvars");
    assert_eq!(ran.ok(), "orders-intake\n");
}

#[test]
fn one_ctrl_c_reaches_the_engine_once() {
    let sandbox = stack_elsewhere(
        "trap 'echo INT >> ../log' INT; echo ready; until [ -e ../log ]; do sleep 0.02; done; sleep 0.4; exit 9",
    );
    let mut terminal = sandbox.on_terminal("exec tfsafe exec -- terraform -chdir=../stack apply");
    assert_eq!(terminal.expect("ready").press("\x03").finish().0, 9);
    assert_eq!(sandbox.read("../log"), "INT\n");
}

#[test]
fn a_named_tfsafe_may_be_pointed_at_a_stand_in() {
    let sandbox = stack_elsewhere(&format!("echo {SECRET}"));
    exec(
        &sandbox,
        "",
        "tfsafe --binary $(command -v terraform) validate > out",
    )
    .ok();
    assert_eq!(sandbox.read("../stack/out").trim(), MASK);
}

#[test]
fn no_engine_is_started_once_exec_has_lost_its_terminal_or_its_life() {
    for (signal, process) in [("HUP", "$FRONT"), ("KILL", "$FRONT"), ("KILL", "$PPID")] {
        let sandbox = stack_elsewhere("");
        // The interrupt shows that the signal has been dealt with.
        let script = format!(
            "trap 'told=1' INT; terraform validate; kill -{signal} {process}; until [ $told ]; do sleep 0.02; done
             terraform apply; echo $? > ../new; mv ../new ../code"
        );
        sandbox.write("../job", format!("cd ../stack\n{script}\n"));
        sandbox.run("FRONT=$$ exec tfsafe exec -- bash ../job");
        sandbox.wait_for_file("../code");
        assert_eq!(sandbox.read("../code"), "1\n", "{signal} {process}");
        assert_eq!(sandbox.calls(), ["validate"]);
    }
}
