//! One interrupt for one interrupt, and an engine that outlives whatever befalls tfsafe.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::*;

/// Notes each signal, and after the first one takes a while to save its state, printing as it does.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_secret();
    sandbox.engine(&format!(
        "for signal in INT TERM HUP; do trap \"echo $signal >> signals\" $signal; done
         echo started; sleep 0.1; touch started
         until [ -e signals ] || [ ! -e started ]; do sleep 0.02; done
         for _ in 1 2 3 4 5 6 7 8 9 10; do echo {SECRET} || exit 9; sleep 0.05; done
         touch saved; exit 1"
    ));
    sandbox
}

fn start(sandbox: &Sandbox) -> (Child, Pid) {
    start_as(sandbox, "apply")
}

fn start_as(sandbox: &Sandbox, arguments: &str) -> (Child, Pid) {
    let mut command = sandbox.command(&format!("exec tfsafe {arguments}"));
    let child = command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    sandbox.wait_for_file("started");
    let pid = Pid::from_child(&child);
    (child, pid)
}

/// The signals that the engine got, once it has saved its state.
fn signals(sandbox: &Sandbox, child: Child) -> String {
    Ran::from(child.wait_with_output().unwrap()).is_clean();
    sandbox.wait_for_file("saved");
    sandbox.read("signals")
}

#[test]
fn a_signal_to_tfsafe_or_to_its_group_arrives_once() {
    for (signal, name) in [(Signal::INT, "INT\n"), (Signal::TERM, "TERM\n")] {
        for send in [kill_process, kill_process_group] {
            let sandbox = sandbox();
            let (child, pid) = start(&sandbox);
            send(pid, signal).unwrap();
            assert_eq!(signals(&sandbox, child), name);
        }
    }
}

#[test]
fn under_exec_each_signal_arrives_once_with_or_without_a_stand_in() {
    for program in ["terraform", "../bin/terraform"] {
        for (signal, send, name) in [
            (Signal::TERM, kill_process as fn(_, _) -> _, "TERM\n"),
            (Signal::INT, kill_process_group, "INT\n"),
            (Signal::HUP, kill_process_group, "INT\n"),
            (Signal::KILL, kill_process, "INT\n"),
        ] {
            let sandbox = sandbox();
            let (child, pid) = start_as(&sandbox, &format!("exec -- {program} apply"));
            send(pid, signal).unwrap();
            assert_eq!(signals(&sandbox, child), name, "{program} {signal:?}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_reaches_a_program_that_has_left_the_process_group() {
    let sandbox = sandbox();
    let (child, pid) = start_as(&sandbox, "exec -- timeout 600 terraform apply");
    kill_process_group(pid, Signal::INT).unwrap();
    assert_eq!(signals(&sandbox, child), "INT\n");
}

/// The helper call holds the named pipe `alive` open.
fn wait_for_the_helpers_end(sandbox: &Sandbox) {
    // A named pipe can be opened for writing without waiting only while it has a reader.
    let mut probe = File::options();
    probe.write(true).custom_flags(libc::O_NONBLOCK);
    wait_until("its end", || probe.open(sandbox.path("alive")).is_err());
}

#[test]
fn a_helper_call_is_ended_though_tfsafe_dies_as_it_starts() {
    let sandbox = Sandbox::new();
    sandbox.add_remote_stack("a");
    sandbox.write("a/main.tf", "variable \"a\" {}\n");
    sandbox.engine("exec 3<> alive; kill -KILL $PPID; exec sleep 600");
    sandbox.run("mkfifo alive").ok();
    // Only in some rounds does the helper kill tfsafe before `spawn` has returned there.
    for round in 1..=40 {
        sandbox.run("exec tfsafe secrets");
        assert_eq!(sandbox.calls().len(), round);
        wait_for_the_helpers_end(&sandbox);
    }
}

#[test]
fn no_helper_call_outlives_tfsafe() {
    // `secrets` asks the stacks below it beyond the terminal's reach, and `apply` asks in the foreground.
    for arguments in ["secrets", "-chdir=a apply"] {
        for signal in [Signal::INT, Signal::KILL] {
            let sandbox = Sandbox::new();
            sandbox.add_remote_stack("a");
            sandbox.write("a/main.tf", "variable \"a\" {}\n");
            sandbox
                .engine("trap '' INT; mkfifo alive; exec 3<> alive; touch started; exec sleep 600");
            let (mut child, pid) = start_as(&sandbox, arguments);
            kill_process_group(pid, signal).unwrap();
            child.wait().unwrap();
            wait_for_the_helpers_end(&sandbox);
        }
    }
}

#[test]
fn a_second_interrupt_arrives_too() {
    let sandbox = sandbox();
    sandbox.engine("trap 'echo INT >> signals' INT; touch started
        until [ \"$(cat signals 2>/dev/null | wc -l)\" -ge 2 ] || [ ! -e started ]; do sleep 0.02; done; touch saved");
    let (child, pid) = start(&sandbox);
    kill_process(pid, Signal::INT).unwrap();
    sandbox.wait_for_file("signals");
    kill_process(pid, Signal::INT).unwrap();
    assert_eq!(signals(&sandbox, child), "INT\nINT\n");
}

#[test]
fn ctrl_c_arrives_once() {
    let sandbox = sandbox();
    let mut terminal = sandbox.on_terminal("exec tfsafe apply");
    sandbox.wait_for_file("started");
    assert_eq!(terminal.press("\x03").finish().0, 1);
    assert_eq!(sandbox.read("signals"), "INT\n");
}

#[test]
fn the_two_hangups_of_a_closed_terminal_become_one_interrupt() {
    let sandbox = sandbox();
    let (child, pid) = start(&sandbox);
    kill_process(pid, Signal::HUP).unwrap();
    sandbox.wait_for_file("signals");
    kill_process_group(pid, Signal::HUP).unwrap();
    assert_eq!(signals(&sandbox, child), "INT\n");
}

#[test]
fn when_tfsafe_is_killed_the_engine_is_interrupted_and_can_still_print() {
    let sandbox = sandbox();
    let (child, pid) = start(&sandbox);
    kill_process(pid, Signal::KILL).unwrap();
    assert_eq!(signals(&sandbox, child), "INT\n");
}

#[test]
fn killing_tfsafe_after_an_interrupt_adds_no_second_one() {
    let sandbox = sandbox();
    let (child, pid) = start(&sandbox);
    kill_process(pid, Signal::INT).unwrap();
    sandbox.wait_for_file("signals");
    kill_process(pid, Signal::KILL).unwrap();
    assert_eq!(signals(&sandbox, child), "INT\n");
}

#[test]
fn the_engine_runs_to_its_end_when_the_reader_goes_away() {
    let sandbox = Sandbox::new();
    sandbox.engine("seq 200000 && touch saved; exit 3");
    assert_eq!(
        sandbox
            .run("tfsafe apply | head -1; echo ${PIPESTATUS[0]}; ls")
            .ok(),
        "1\n3\nsaved\n"
    );
}
