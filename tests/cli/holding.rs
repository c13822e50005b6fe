//! Slow, failing and wrapped runs, in which text goes out before its secrets are known.

use crate::support::*;

/// Nothing but a mark gives it away.
const WORDS: &str = "marigold ferry lantern";

const CONFIGURATION: &str = r#"
data "acme_store" "a" {}
data "acme_page" "b" { url = "${data.acme_store.a.word}/status" }
data "acme_page" "c" {}
resource "random_password" "d" {}
resource "acme_app" "e" { word = random_password.d.result }
"#;

/// `$out` is the plan's file, and `save` writes a plan that holds [`WORDS`] to it.
fn planning(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", CONFIGURATION);
    sandbox.write("../saved", plan_file(3, &state_with(WORDS)));
    sandbox.trusted_engine(&format!(
        "{FIND_OUT}\nsave() {{ cat ../saved > \"$out\"; }}\n{script}"
    ));
    sandbox
}

#[test]
fn in_a_slow_plan_only_the_ids_that_a_data_source_reaches_are_masked() {
    let sandbox = planning(&format!(
        "echo 'data.acme_page.c: Read complete after 0s [id={OTHER}]'
         echo 'data.acme_page.b[\"{WORDS}\"]: Read complete after 0s [id={WORDS}/status]'
         echo 'data.acme_page.b[0]: Read complete after 0s [id=vpc-0a1b2c3d4e5f60718]'
         read -r _; save"
    ));
    let mut terminal = sandbox.on_terminal("tfsafe plan");
    terminal.expect(&format!("c: Read complete after 0s [id={OTHER}]"));
    terminal.expect(&format!(
        "b[\"{MASK}\"]: Read complete after 0s [id={MASK}]"
    ));
    assert_eq!(
        terminal
            .expect("[id=vpc-0a1b2c3d4e5f60718]")
            .press("\n")
            .finish()
            .0,
        0
    );
}

#[test]
fn a_modules_key_and_an_imports_id_are_reached_too() {
    let lines = |key: &str| {
        format!(
            "module.m[\"{key}\"].data.acme_page.a: Reading...\nacme_app.f: Refreshing state... [id={key}]\n"
        )
    };
    let sandbox = planning("cat lines; exit 1");
    sandbox.write("m/main.tf", "data \"acme_page\" \"a\" {}\n");
    sandbox.write("more.tf", "module \"m\" {\n  source = \"./m\"\n  for_each = toset([data.acme_store.a.word])\n}\nimport {\n  to = acme_app.f\n  id = data.acme_store.a.word\n}\n");
    sandbox.write("lines", lines(WORDS));
    assert_eq!(sandbox.run("tfsafe plan").out, lines(MASK));
}

#[test]
fn a_plan_that_is_run_as_typed_loses_the_ids_that_a_secret_reaches() {
    let line = |id: &str| format!("data.acme_page.b: Read complete after 0s [id={id}]\n");
    let sandbox = planning(&format!("{ANSWER_SCHEMA}\ncat line"));
    sandbox.write("line", line(WORDS));
    assert_eq!(
        sandbox.run("TFSAFE_PLAN_FIRST=0 tfsafe plan").ok(),
        line(MASK)
    );
}

#[test]
fn a_wrappers_prefix_does_not_leave_the_private_plans_footer() {
    let sandbox = planning(
        r#"save; printf '[eu] %s\n' "Saved the plan to: $out" '' 'To perform it, run:' "    tofu apply \"$out\"""#,
    );
    let out = sandbox.run("tfsafe plan").ok();
    assert!(
        out.starts_with("Note: You didn't use the -out option") && out.lines().count() == 1,
        "{out}"
    );
}

#[test]
fn a_json_event_of_a_slow_plan_loses_both_copies_of_its_id() {
    let event = |id: &str| {
        format!(
            r#"{{"@level":"info","@message":"data.acme_page.b: Refresh complete after 0s [id={id}]","@module":"terraform.ui","hook":{{"action":"read","id_value":"{id}"}},"type":"apply_complete"}}"#
        )
    };
    let sandbox = planning(&format!("echo '{}'; exit 1", event(WORDS)));
    assert_eq!(sandbox.run("tfsafe plan -json").out.trim(), event(MASK));
}

#[test]
fn a_slow_plan_is_found_although_no_line_of_it_is_recognised() {
    for prefix in ["[prod] ", "        "] {
        let sandbox = planning(&format!(
            "echo '{prefix}Warning: early'; read -r _; save; echo '{prefix}  + word = \"{WORDS} {OTHER}\"'"
        ));
        let (_, screen) = sandbox
            .on_terminal("tfsafe plan")
            .expect("early")
            .press("\n")
            .finish();
        assert!(
            screen.ends_with(&format!("+ word = \"{MASK} {OTHER}\"\n")),
            "{screen}"
        );
    }
}

#[test]
fn the_errors_of_a_plan_that_fails_unsaved_are_suspected_where_a_data_source_reaches() {
    let error =
        |block: &str, word: &str| format!("\nError: no {word}\n\n  with data.acme_page.{block},\n");
    let sandbox = planning("cat errors >&2; exit 1");
    sandbox.write("errors", error("b", SECRET) + &error("c", OTHER));
    assert_eq!(
        sandbox.run("tfsafe plan").err,
        error("b", MASK) + &error("c", OTHER)
    );
}

#[test]
fn the_plan_is_still_awaited_after_more_than_can_be_held() {
    let line = format!("a.b: Refreshing state... [id={}]", "orders/".repeat(140));
    let sandbox = planning(&format!(
        "printf '\\nWarning: old\\n\\n'; yes '{line}' | head -n 36000; save; echo 'Changes to Outputs:'; echo '  + a = \"{WORDS}\"'"
    ));
    assert_eq!(
        sandbox.run("tfsafe plan | tail -1").ok(),
        format!("  + a = \"{MASK}\"\n")
    );
}

#[test]
fn a_plan_that_has_failed_does_not_wait_for_a_backend_that_hangs() {
    for (summary, pulls) in [
        ("Error acquiring the state lock", false),
        ("no route", true),
    ] {
        let sandbox = planning(&format!(
            "[ $1 != state ] || exec sleep 600; echo 'Error: {summary}' >&2; exit 1"
        ));
        sandbox.write("backend.tf", HTTP_BACKEND);
        let ran = sandbox.run("tfsafe --helper-timeout 600 plan");
        assert_eq!((ran.code, ran.err), (1, format!("Error: {summary}\n")));
        assert_eq!(sandbox.calls().contains(&"state pull".into()), pulls);
    }
}

#[test]
fn a_plan_file_that_a_wrapper_names_is_written_and_read() {
    let footer = "\nSaved the plan to: wanted\n\nTo perform exactly these actions, run:\n    terraform apply \"wanted\"\n";
    let sandbox = planning(&format!(
        "out=wanted; save; echo 'Changes to Outputs:'; echo '  + a = \"{WORDS}\"'; cat footer"
    ));
    sandbox.write("footer", footer);
    assert_eq!(
        sandbox.run("tfsafe plan").ok(),
        format!("Changes to Outputs:\n  + a = \"{MASK}\"\n{footer}")
    );
}

#[test]
fn a_plan_that_never_comes_is_suspected_and_said_to_be() {
    let block = |name: &str, word: &str| {
        format!(
            "  # data.acme_page.{name} will be read during apply\n      + url = \"{word}\"\n    }}\n"
        )
    };
    let sandbox = planning("cat blocks");
    sandbox.write("blocks", block("b", SECRET) + &block("c", OTHER));
    let ran = sandbox.run("tfsafe plan");
    assert_eq!(ran.out, block("b", MASK) + &block("c", OTHER));
    assert!(ran.code == 0 && ran.err.contains("not saved"), "{ran:?}");
}

#[test]
fn the_end_of_an_apply_is_found_although_no_line_of_it_is_recognised() {
    let sandbox = planning(&format!(
        "echo '[prod] random_password.d: Creating...'; echo '[prod] seeding with {SECRET}'; read -r _
         cp ../new terraform.tfstate; echo '[prod] Outputs:'; echo '[prod] a = \"{WORDS} {OTHER}\"'"
    ));
    sandbox.write("../new", state_with(WORDS));
    let mut terminal = sandbox.on_terminal("tfsafe apply");
    let (_, screen) = terminal
        .expect(&format!("seeding with {MASK}"))
        .press("\n")
        .finish();
    assert!(
        screen.ends_with(&format!("a = \"{MASK} {OTHER}\"\n")),
        "{screen}"
    );
}

#[test]
fn outputs_that_the_prior_state_had_need_no_second_pull() {
    let state = r#"{"version": 4, "outputs": {"zones": {"value": {"a": ["eu-1", "two words"]}}}}"#;
    for (value, calls) in [("two words", 2), ("two swords", 3), ("!#%&", 3)] {
        let sandbox = planning(&format!(
            r#"[ $1 != state ] || {{ echo '{state}'; exit; }}
               printf '%s\n' 'Apply complete! Resources: 1 added.' '' Outputs: '' 'zones = {{' '  "a" = tolist([' '    "{value}",' '  ])' '}}'"#
        ));
        sandbox.write("backend.tf", HTTP_BACKEND);
        assert!(sandbox.run("tfsafe apply").ok().contains(value));
        assert_eq!(sandbox.calls().len(), calls, "{value}");
    }
}
