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

#[test]
fn the_program_gets_real_text_and_what_leaves_is_masked() {
    let sandbox = stack_elsewhere(&format!(
        "echo \"a {SECRET} {OTHER}\"; echo b {SECRET} >&2; exit 3"
    ));
    sandbox.write("../stack/terraform.tfstate", state_with(OTHER));
    for command in [
        "output -raw a",
        "show -json",
        "plan -out=saved",
        "apply",
        "state pull",
        "console",
    ] {
        let script = format!("a=$(terraform {command} 2>err); echo $? \"$a\" | tee out; cat err");
        let ran = exec(&sandbox, "--mask-data", &script);
        assert_eq!(
            ran.ok(),
            format!("3 a {MASK} {MASK}\nb {MASK}\n"),
            "{command}"
        );
        assert_eq!(
            sandbox.read("../stack/out") + &sandbox.read("../stack/err"),
            format!("3 a {SECRET} {OTHER}\nb {SECRET}\n")
        );
    }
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
        assert_eq!(sandbox.read("../stack/out").trim(), SECRET, "{call}");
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
fn a_word_that_is_only_suspected_is_masked_outside() {
    let sandbox = stack_elsewhere(&format!("[ $1 != state ] || exit 1; echo made {OTHER}"));
    sandbox.add_remote_stack("../stack");
    let ran = exec(
        &sandbox,
        "--allow-missing-state",
        "terraform apply > out; cut -d' ' -f2 out",
    );
    assert_eq!((ran.code, ran.out.trim()), (0, MASK));
    assert_eq!(sandbox.read("../stack/out"), format!("made {OTHER}\n"));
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
    for signal in ["HUP", "KILL"] {
        let sandbox = stack_elsewhere("");
        // The interrupt shows that the signal has been dealt with.
        let script = format!(
            "trap 'told=1' INT; terraform validate; kill -{signal} $PPID; until [ $told ]; do sleep 0.02; done
             terraform apply; echo $? > ../new; mv ../new ../code"
        );
        exec(&sandbox, "", &script);
        sandbox.wait_for_file("../code");
        assert_eq!(sandbox.read("../code"), "1\n", "{signal}");
        assert_eq!(sandbox.calls(), ["validate"]);
    }
}
