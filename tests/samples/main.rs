//! The samples: each case, text and random stack is a test of its own.
//!
//! | name | sample |
//! |---|---|
//! | `case::tofu::known-motto` | `tests/cases/known-motto`, played by OpenTofu |
//! | `text::commands` | `tests/texts/commands.txt` |
//! | `random::terraform::1` | the stack that is drawn from the seed 1 |
//!
//! `SAMPLES_BINARY` names another tfsafe to play them. With `SAMPLES_TRANSCRIPTS`, nothing is judged:
//! what tfsafe prints is written to that folder. `scripts/compare` sets both.
//!
//! This target has its own `main`, so `#[test]` does nothing here. List such a test in `own_tests.rs`.

mod cases;
mod colours;
mod own_tests;
mod player;
mod random;
#[allow(dead_code, unused_imports, reason = "tests/cli uses the rest")]
#[path = "../support/mod.rs"]
mod support;
mod texts;
mod transcript;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let mut trials = Vec::new();
    // The slowest come first, so that no core is left to finish one of them alone.
    trials.extend(random::trials());
    trials.extend(cases::trials());
    trials.extend(texts::trials());
    if transcript::folder().is_none() {
        trials.extend(own_tests::trials());
    }
    if let Err(reason) = check_filter(&arguments, &trials) {
        eprintln!("error: {reason}");
        return ExitCode::FAILURE;
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    random::print_totals();
    conclusion.exit_code()
}

/// A mistyped name would otherwise play nothing, and pass.
fn check_filter(arguments: &Arguments, trials: &[Trial]) -> Result<(), String> {
    let Some(filter) = &arguments.filter else {
        return Ok(());
    };
    let is_match = |trial: &&Trial| !arguments.is_filtered_out(trial);
    let matches: Vec<&Trial> = trials.iter().filter(is_match).collect();
    if matches.is_empty() {
        return Err(format!(
            "no sample matches `{filter}`.\n\
             `cargo test --test samples -- --list` names them all; `--ignored` leaves out the texts.\n\
             To filter the Rust tests, use `cargo test --bin tfsafe NAME` or `cargo test --test cli NAME`."
        ));
    }
    if !arguments.list && matches.iter().all(|trial| arguments.is_ignored(trial)) {
        return Err(format!(
            "each sample that matches `{filter}` needs the lab, and is ignored.\n\
             Run `eval \"$(tests/lab/install)\"`, and add `-- --ignored`."
        ));
    }
    Ok(())
}
