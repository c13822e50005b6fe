//! What becomes of the output of `exec` when its program has exited, or its reader has.

use crate::support::*;

/// For a script: waits until the test says `go`.
const WAIT: &str = "until [ -e go ]; do sleep 0.02; done";

#[test]
fn it_returns_with_its_program_and_masks_on_for_a_background_job() {
    let sandbox = Sandbox::with_secret();
    let (start, end) = SECRET.split_at(8);
    sandbox.write(
        "job",
        format!("printf 'first\\n{start}'; ({WAIT}; echo {end}; echo late {SECRET} >&2) & exit 7"),
    );
    let ran = sandbox.run("tfsafe exec -- bash job; echo returned $?; touch go");
    assert_eq!(ran.out, format!("first\nreturned 7\n{MASK}\n"));
    assert_eq!(ran.err, format!("late {MASK}\n"));
}

#[test]
fn a_script_that_logs_through_a_process_substitution_loses_nothing() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "job",
        format!("exec > >({WAIT}; tee log) 2>&1; seq 200; echo {SECRET}"),
    );
    let out = sandbox.run("tfsafe exec -- bash job; touch go").ok();
    assert_eq!((out.lines().count(), out.lines().last()), (201, Some(MASK)));
    wait_until("the log", || sandbox.read("log").lines().count() == 201);
}

#[test]
fn a_background_job_holds_only_what_it_would_hold_bare() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "job",
        format!("({WAIT}) > /dev/null 7>&- & echo a; echo b >&7"),
    );
    // Each of these would wait for ever: the job keeps stderr, but neither stdin, stdout nor descriptor 7.
    let script = "a=$(tfsafe exec -- bash job 7>&1); yes | tfsafe exec -- bash job 7> /dev/null";
    let ran = sandbox.run(&format!("{script}; echo $a | wc -w; touch go"));
    assert_has(&ran.ok(), &["a 2"]);
}

#[test]
fn a_program_finds_its_output_closed_when_the_reader_has_gone() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("tfsafe exec -- yes | head -1; echo ${PIPESTATUS[0]}");
    assert_eq!(ran.ok(), "y\n141\n");
}

#[test]
#[cfg(target_os = "linux")]
fn the_output_stays_open_for_an_engine_of_the_programs_and_for_no_other() {
    let sandbox = Sandbox::new();
    sandbox.run("cp /bin/bash ../tofu-1.0").ok();
    let engine = "../tofu-1.0 -c 'seq 200000 && touch saved; true'";
    let ran = sandbox.run(&format!("tfsafe exec -- {engine} | head -1; ls"));
    assert_eq!(ran.ok(), "1\nsaved\n");
    let other = format!("../tofu-1.0 -c '{WAIT}; true' &");
    let ran = sandbox.run(&format!("{other} tfsafe exec -- yes | head -1; touch go"));
    assert_eq!(ran.ok(), "y\n");
}

#[test]
fn the_engine_below_a_stand_in_runs_to_its_end_when_the_reader_has_gone() {
    let sandbox = Sandbox::new();
    sandbox.engine("seq 200000 && touch saved; exit 3");
    let ran = sandbox.run("tfsafe exec -- terraform apply | head -1; echo ${PIPESTATUS[0]}; ls");
    assert_eq!(ran.ok(), "1\n3\nsaved\n");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_told_of_and_is_no_success() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo planned");
    for (command, code) in [("exec -- echo a", 1), ("exec -- yes", 141), ("validate", 0)] {
        sandbox
            .run(&format!("tfsafe {command} > /dev/full"))
            .refused(code, &["can't write to stdout", "No space left"]);
    }
}
