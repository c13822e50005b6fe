//! On a terminal: prompts, width, job control and tfsafe's own lines.

use crate::support::*;

#[test]
fn only_a_stream_that_is_a_terminal_gets_one() {
    let sandbox = Sandbox::new();
    sandbox.engine(
        "for fd in 0 1 2; do if [ -t $fd ]; then echo tty >&2; else echo pipe >&2; fi; done",
    );
    assert_eq!(
        sandbox.on_terminal("tfsafe plan | cat").finish(),
        (0, "tty\npipe\ntty\n".into())
    );
}

#[test]
fn the_width_is_copied_and_kept_up() {
    let sandbox = Sandbox::new();
    sandbox.engine("stty size <&1; until [ \"$(stty size <&2)\" = '24 61' ]; do sleep 0.02; done; echo resized");
    let (_, screen) = sandbox
        .on_terminal("tfsafe plan")
        .expect("24 100")
        .resize(61)
        .finish();
    assert_eq!(screen, "24 100\nresized\n");
}

#[test]
fn a_prompt_shows_before_it_is_answered() {
    let sandbox = Sandbox::with_secret();
    sandbox.engine("printf '  Enter a value: '; read -r answer; echo \"got $answer\"");
    let (_, screen) = sandbox
        .on_terminal("tfsafe apply")
        .expect("Enter a value: ")
        .press("yes\n")
        .finish();
    assert_eq!(screen, "  Enter a value: yes\ngot yes\n");
}

#[test]
fn a_typed_secret_is_not_echoed_reaches_the_engine_and_is_masked() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "variable \"phrase\" { sensitive = true }\nvariable \"zone\" {}\n",
    );
    sandbox.engine("echo \"$TF_VAR_phrase in $TF_VAR_zone\" | tee seen");
    let mut terminal = sandbox.on_terminal("tfsafe plan");
    terminal
        .expect("var.phrase")
        .expect("Enter a value:")
        .press(&format!("{OTHER}x\x7f\n"));
    let (_, screen) = terminal
        .expect("var.zone")
        .expect("Enter a value:")
        .press("north\n")
        .finish();
    assert!(screen.ends_with(&format!("{MASK} in north\n")), "{screen}");
    assert_clean(&screen);
    assert_eq!(sandbox.read("seen"), format!("{OTHER} in north\n"));
}

#[test]
fn ctrl_z_stops_the_engine_and_fg_resumes_it() {
    let sandbox = Sandbox::new();
    sandbox.engine("echo $$ > pid; echo running; read -r answer; echo \"got $answer\"");
    let mut terminal = sandbox.on_terminal("bash --norc -i");
    terminal
        .press("tfsafe apply\n")
        .expect("running")
        .press("\x1a")
        .expect("Stopped");
    wait_until("the stop", || {
        sandbox
            .run("ps -o stat= -p $(cat pid)")
            .out
            .trim()
            .starts_with('T')
    });
    terminal
        .press("fg\n")
        .expect("fg")
        .expect("tfsafe apply")
        .press("yes\n")
        .expect("got yes");
    assert_eq!(terminal.press("exit\n").finish().0, 0);
}

fn slow_backend() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "terraform {\n  backend \"http\" {}\n}\n");
    sandbox.engine("case $1 in state) until [ -e go ] || [ ! -e main.tf ]; do sleep 0.02; done ;; *) echo planned ;; esac");
    sandbox
}

#[test]
fn a_slow_state_shows_one_line_that_is_then_erased() {
    let line = "tfsafe: waiting for the state...";
    for (no_color, shown) in [("", format!("\x1b[2m{line}\x1b[0m")), ("1", line.into())] {
        let sandbox = slow_backend();
        let mut terminal = sandbox.on_terminal(&format!("NO_COLOR={no_color} tfsafe plan"));
        terminal.expect(line);
        sandbox.write("go", "");
        assert_eq!(terminal.finish().1, format!("{shown}\x1b[2K\rplanned\n"));
    }
}

#[test]
fn a_slow_state_shows_nothing_in_a_log() {
    assert_eq!(
        slow_backend()
            .run("(sleep 1.3; touch go) & tfsafe plan")
            .ok(),
        "planned\n"
    );
}
