//! `--plan-first`: what is run, and what is left behind.

use crate::support::*;

/// An engine whose plan has changes and shows what a data source read. `during` runs in the plan.
fn sandbox(during: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "");
    sandbox.write("shown", plan_with(OTHER));
    sandbox.engine(&format!(
        r#"case $1 in
          show) cat shown ;;
          apply) echo applied ;;
          plan)
            for flag; do case $flag in -out=*) file=${{flag#*=}} ;; esac; done
            echo plan > "$file"; ls -l "$file" > mode; {during}
            echo 'Changes to Outputs:'; echo '  + b = "{OTHER}"' ;;
        esac"#
    ));
    sandbox
}

fn calls(sandbox: &Sandbox) -> Vec<String> {
    let file = regex::Regex::new(r"/\S+/plan").unwrap();
    sandbox
        .calls()
        .iter()
        .map(|call| file.replace(call, "FILE").into())
        .collect()
}

#[test]
fn the_plan_file_is_private_and_removed() {
    let sandbox = sandbox("");
    assert!(sandbox.run("tfsafe --plan-first plan").ok().contains(MASK));
    assert!(sandbox.read("mode").starts_with("-rw-------"));
    assert_eq!(sandbox.list("../tmp", ""), [""; 0]);
}

#[test]
fn the_plan_file_is_removed_when_tfsafe_is_killed() {
    let sandbox = sandbox("kill -KILL $PPID");
    sandbox.run("tfsafe --plan-first plan").is_clean();
    assert!(sandbox.read("mode").starts_with("-rw-------"));
    wait_until("the removal", || sandbox.list("../tmp", "").is_empty());
}

#[test]
fn each_flag_goes_to_the_step_that_takes_it() {
    let sandbox = sandbox("");
    let out = sandbox.run("TF_CLI_ARGS_destroy=-auto-approve tfsafe --plan-first destroy -target a.b -parallelism=3 -backup=- -json-into log -suppress-forget-errors").ok();
    assert!(out.ends_with(&format!("\"{MASK}\"\napplied\n")), "{out}");
    assert_eq!(
        calls(&sandbox),
        [
            "plan -target=a.b -parallelism=3 -out=FILE -destroy",
            "show -json FILE",
            "apply -parallelism=3 -backup=- -json-into=log -suppress-forget-errors FILE",
        ]
    );
}

#[test]
fn only_yes_applies() {
    for (keys, code) in [
        ("yes\n", 0),
        ("y\n", 1),
        (" yes\n", 1),
        ("\x03", 1),
        ("\x04", 1),
    ] {
        let sandbox = sandbox("");
        let mut terminal = sandbox.on_terminal("tfsafe --plan-first apply");
        terminal
            .expect(MASK)
            .expect("Do you want to perform these actions?")
            .expect("Enter a value:");
        assert_eq!(terminal.press(keys).finish().0, code, "{keys:?}");
        assert_eq!(
            calls(&sandbox).contains(&"apply FILE".into()),
            code == 0,
            "{keys:?}"
        );
        assert_eq!(sandbox.list("../tmp", ""), [""; 0]);
    }
}

#[test]
fn without_an_answer_nothing_is_applied() {
    let ran = sandbox("").run("tfsafe --plan-first apply -input=false");
    assert!(
        ran.code == 1 && ran.err.contains("EOF") && !ran.out.contains("applied"),
        "{ran:?}"
    );
}

#[test]
fn a_plan_that_was_not_saved_is_neither_shown_nor_applied() {
    let ran = sandbox(": > \"$file\"").run("tfsafe --plan-first apply -auto-approve");
    assert!(
        ran.code == 1 && ran.err.contains("not saved") && !ran.out.contains("applied"),
        "{ran:?}"
    );
    ran.is_clean();
}

#[test]
fn arguments_from_the_environment_stay_off_the_command_line() {
    let sandbox = sandbox("echo \"$TF_CLI_ARGS $TF_CLI_ARGS_plan\" > inherited");
    sandbox
        .run(&format!(
            "TF_CLI_ARGS_apply=\"-var 'a={SECRET} b'\" tfsafe --plan-first apply -auto-approve"
        ))
        .ok();
    assert_clean(&sandbox.calls().concat());
    assert!(sandbox.read("inherited").contains(&format!("a={SECRET} b")));
}

#[test]
fn a_failed_plan_is_not_applied() {
    let sandbox = sandbox("exit 1");
    assert_eq!(
        sandbox.run("tfsafe --plan-first apply -auto-approve").code,
        1
    );
    assert_eq!(calls(&sandbox), ["plan -out=FILE"]);
}

#[test]
fn a_backend_that_plans_elsewhere_is_refused_before_anything_runs() {
    let sandbox = sandbox("");
    sandbox.write("main.tf", "terraform {\n  cloud {}\n}\n");
    sandbox
        .run("tfsafe --plan-first apply")
        .refused(1, &["--plan-first", "cloud", "nothing was run"]);
    assert!(sandbox.calls().is_empty());
}

#[test]
fn the_question_names_the_engine_that_planned() {
    let ran = sandbox("echo 'OpenTofu will perform the following actions:'")
        .run("echo no | tfsafe --plan-first apply");
    assert!(
        ran.out
            .contains("OpenTofu will perform the actions described above."),
        "{ran:?}"
    );
}

/// The schema is asked for when the plan is read, and again for the diff, when `action` runs.
fn with_action_during_the_diff(action: &str) -> Sandbox {
    let sandbox = sandbox("");
    let change = r#""resource_changes": [{"address": "acme_app.a", "provider_name": "example.test/acme/acme"}]"#;
    sandbox.write("shown", format!("{{{change}}}"));
    let second_call = format!(r#"[ "$1" != providers ] || mkdir asked 2> /dev/null || {action}"#);
    let plain = sandbox.read("../bin/terraform.sh");
    sandbox.engine(&format!("{second_call}\n{ANSWER_SCHEMA}\n{plain}"));
    sandbox
}

#[test]
fn a_diff_that_lacks_the_schema_says_so_and_the_apply_goes_on() {
    let sandbox = with_action_during_the_diff(&format!("{{ echo {OTHER} >&2; exit 1; }}"));
    let ran = sandbox.run("tfsafe --diff --plan-first apply -auto-approve");
    assert_clean(&ran.err);
    assert!(ran.code == 0 && ran.out.ends_with("applied\n"), "{ran:#?}");
    assert!(
        ran.err.starts_with("tfsafe: --diff: nothing was compared"),
        "{ran:#?}"
    );
}

#[test]
fn an_interrupt_while_the_diff_is_made_stops_the_apply() {
    let sandbox = with_action_during_the_diff("kill -TERM $PPID");
    let ran = sandbox.run("tfsafe --diff --plan-first apply -auto-approve");
    assert!(
        ran.code == 1 && ran.err.ends_with("interrupted; nothing was applied\n"),
        "{ran:#?}"
    );
    assert!(!ran.out.contains("applied"), "{ran:#?}");
}
