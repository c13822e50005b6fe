//! The folders of `tests/cases`, whose README has the format.
//!
//! `case.rs` reads one, `engines.rs` says who plays it, and `needs.rs` whether the small lab will do.
//! `play.rs` runs it, once bare and once through tfsafe, and `verdict.rs` compares the two runs.

mod case;
mod engines;
mod needs;
mod play;
mod verdict;

use std::{env, fs};

use libtest_mimic::{Failed, Trial};

pub use engines::each_case_has_its_engines_or_is_an_error;
pub use needs::the_small_lab_gets_no_case_with_a_server_a_tool_or_a_large_provider;
pub use verdict::ids_that_start_with_digits_compare_equal_to_other_ids;

use crate::player::Player;
use crate::support::*;
use crate::transcript::Transcript;
use case::Case;
use engines::Engine;
use play::play;

pub fn trials() -> Vec<Trial> {
    let lab_is_small = env::var("LAB_SIZE").is_ok_and(|size| size == "small");
    let mut trials = Vec::new();
    let mut left_out = 0;
    for name in names() {
        let with_engines = Case::read(&name).and_then(|case| {
            let engines = engines::that_play(&case)?;
            Ok((case, engines))
        });
        match with_engines {
            // This is not ignored, so that it fails even where there is no lab.
            Err(reason) => trials.push(Trial::test(format!("case::unplayable::{name}"), || {
                Err(reason.into())
            })),
            Ok((case, _)) if lab_is_small && needs::full_lab(&case) => left_out += 1,
            Ok((case, engines)) => {
                trials.extend(engines.into_iter().map(|engine| trial(&case, engine)));
            }
        }
    }
    if left_out > 0 {
        eprintln!("LAB_SIZE is small, so {left_out} cases that need the full lab are left out.");
    }
    trials
}

fn names() -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(project_path("tests/cases")).unwrap() {
        let entry = entry.unwrap();
        if entry.path().is_dir() {
            names.push(entry.file_name().into_string().unwrap());
        }
    }
    assert!(!names.is_empty(), "tests/cases is empty");
    names.sort();
    names
}

fn trial(case: &Case, engine: &'static Engine) -> Trial {
    let case = case.clone();
    let name = format!("case::{}::{}", engine.name, case.name);
    let trial = Trial::test(name.clone(), move || match Transcript::if_wanted(&name) {
        Some(transcript) => {
            record(&case, engine, transcript);
            Ok(())
        }
        None => judge(&case, engine),
    });
    trial.with_ignored_flag(true)
}

fn judge(case: &Case, engine: &Engine) -> Result<(), Failed> {
    let mut sandbox = Sandbox::new().with_lab(engine.name);
    let bare = play(&mut sandbox, case, engine, Player::Bare);
    let sandbox = sandbox.afresh().with_binary_under_test();
    let mut sandbox = sandbox.with_lab(engine.name);
    let masked = play(&mut sandbox, case, engine, Player::Tfsafe);
    match verdict::fault(case, engine, &bare, &masked) {
        Some(fault) => Err(format!("{}\n{fault}", case.about).into()),
        None => Ok(()),
    }
}

fn record(case: &Case, engine: &Engine, mut transcript: Transcript) {
    let sandbox = Sandbox::new().with_binary_under_test();
    let mut sandbox = sandbox.with_lab(engine.name);
    let played = play(&mut sandbox, case, engine, Player::Tfsafe);
    transcript.fixed(&case.files);
    transcript.fixed(&case.source);
    for value in &played.found {
        transcript.generated(value);
    }
    for state in &played.states {
        transcript.generated_in(state);
    }
    transcript.add("run", &played.ran);
    if played.after.code != 0 {
        transcript.add("after", &played.after);
    }
    transcript.save();
}
