//! Tests of this harness and of `scripts/compare`. None needs the lab.

use std::env;

use libtest_mimic::Trial;

use crate::support::*;
use crate::{cases, random, transcript};

/// Names each test after its function.
macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$(trial(stringify!($test), $test)),*]
    };
}

pub fn trials() -> Vec<Trial> {
    trials![
        cases::each_case_has_its_engines_or_is_an_error,
        cases::ids_that_start_with_digits_compare_equal_to_other_ids,
        cases::the_small_lab_gets_no_case_with_a_server_a_tool_or_a_large_provider,
        random::a_secret_is_read_through_escapes_wrapping_and_base64_but_not_from_a_short_piece,
        random::the_default_seeds_have_slow_and_quick_applies,
        transcript::each_word_that_is_masked_changes_a_transcript,
        transcript::what_varies_between_runs_is_not_in_a_transcript,
        a_filter_that_would_play_nothing_fails,
        compare_finds_no_difference_between_a_binary_and_itself,
        compare_shows_a_word_that_only_one_binary_masks,
        compare_passes_over_what_the_old_binary_prints_in_another_run,
        compare_shows_an_exit_code_that_differs,
        compare_exits_with_2_if_it_is_misused_or_plays_nothing,
    ]
}

/// The name leaves out the module, so that a filter such as `random::` finds only samples.
fn trial(path: &str, test: fn()) -> Trial {
    let function = path.rsplit(':').next().unwrap().trim();
    Trial::test(format!("harness::{function}"), move || {
        test();
        Ok(())
    })
}

/// A sandbox without the lab, in which `$SAMPLES_HARNESS` is this program and `$COMPARE` the script.
fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let harness = env::current_exe().unwrap();
    let compare = project_path("scripts/compare");
    sandbox.set("SAMPLES_HARNESS", harness.to_str().unwrap());
    sandbox.set("COMPARE", compare.to_str().unwrap());
    sandbox
}

/// Compares tfsafe with a shell script, on one text.
fn compare_with(script: &str) -> Ran {
    let sandbox = sandbox();
    sandbox.write("script", format!("#!/bin/sh\n{script}\n"));
    // `install` writes the copy, since a file that this process has had open may be too busy to run.
    sandbox.run(r#"install script new && "$COMPARE" ../bin/tfsafe new text::commands"#)
}

fn a_filter_that_would_play_nothing_fails() {
    let run = |arguments: &str| sandbox().run(&format!("\"$SAMPLES_HARNESS\" {arguments}"));
    let mistyped = run("text::comands");
    assert_eq!(mistyped.code, 1);
    assert_has(&mistyped.err, &["no sample", "--bin tfsafe", "--test cli"]);
    let ignored = run("case::tofu::");
    assert_eq!(ignored.code, 1);
    assert_has(&ignored.err, &["needs the lab", "--ignored"]);
    assert_has(&run("text::commands --exact").ok(), &["1 passed"]);
}

fn compare_finds_no_difference_between_a_binary_and_itself() {
    let ran = compare_with(&format!("exec '{TFSAFE}' \"$@\""));
    assert_eq!((ran.code, &*ran.out), (0, ""), "{ran:#?}");
    assert_has(&ran.err, &["0 of 1 samples differ"]);
}

fn compare_shows_a_word_that_only_one_binary_masks() {
    let ran = compare_with(&format!("exec '{TFSAFE}' --mask-regex server \"$@\""));
    assert_eq!(ran.code, 1, "{ran:#?}");
    let added = format!("+{MASK}");
    assert_has(&ran.out, &["--- old/text::commands", "-server", &added]);
}

fn compare_passes_over_what_the_old_binary_prints_in_another_run() {
    let sandbox = sandbox();
    let used = sandbox.path("used");
    let used = used.display();
    let script =
        format!("#!/bin/sh\nmkdir '{used}' 2>/dev/null && echo once\nexec '{TFSAFE}' \"$@\"");
    sandbox.write("script", script);
    let compare = |binaries: &str| {
        sandbox.run(&format!(
            r#"rm -rf used; install script fickle && "$COMPARE" {binaries} text::commands"#
        ))
    };
    let ran = compare("fickle ../bin/tfsafe");
    assert_eq!(ran.code, 0, "{ran:#?}");
    assert_has(&ran.err, &["varies between runs of OLD"]);
    assert_has(&compare("../bin/tfsafe fickle").out, &["+once"]);
}

fn compare_shows_an_exit_code_that_differs() {
    let ran = compare_with(&format!("'{TFSAFE}' \"$@\"; exit 3"));
    assert_eq!(ran.code, 1, "{ran:#?}");
    assert_has(&ran.out, &["+=== mask: exit code 3"]);
}

fn compare_exits_with_2_if_it_is_misused_or_plays_nothing() {
    for (arguments, message) in [
        ("../bin/tfsafe", "usage"),
        ("../bin/tfsafe missing text::", "missing is not a program"),
        ("../bin/tfsafe ../bin/tfsafe text:: txet::", "no sample"),
        ("../bin/tfsafe ../bin/tfsafe case::", "tests/lab/install"),
    ] {
        let ran = sandbox().run(&format!("\"$COMPARE\" {arguments}"));
        assert_eq!(ran.code, 2, "{arguments}: {ran:#?}");
        assert_has(&ran.err, &[message]);
    }
}
