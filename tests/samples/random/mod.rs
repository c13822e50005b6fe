//! Plays stacks that are drawn from seeds, bare and through tfsafe, to try combinations that no case has.
//!
//! `SEEDS=1-200` or `SEEDS=7` picks the seeds, and `ENGINE=tofu` the engine. The totals follow the results.

mod life;
mod pace;
mod race;
mod reading;
mod stack;
mod tables;
mod tally;

use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::{env, thread};

use libtest_mimic::{Failed, Trial};

pub use reading::a_secret_is_read_through_escapes_wrapping_and_base64_but_not_from_a_short_piece;

use crate::player::Player;
use crate::transcript::Transcript;
use life::Life;
use pace::Pace;
use race::Race;
use tables::Trait;
use tally::Tally;

const DEFAULT_SEEDS: RangeInclusive<u64> = 1..=2;

/// Of the seeds that have been judged, if any.
static TOTALS: Mutex<Option<Tally>> = Mutex::new(None);

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for seed in seeds() {
        let name = format!("random::{}::{seed}", engine());
        let trial = Trial::test(name.clone(), move || {
            let life = Life::draw(seed);
            match Transcript::if_wanted(&name) {
                Some(transcript) => {
                    record(life, transcript);
                    Ok(())
                }
                None => judge(&life),
            }
        });
        trials.push(trial.with_ignored_flag(true));
    }
    trials
}

pub fn print_totals() {
    if let Some(totals) = &*TOTALS.lock().unwrap() {
        println!("random stacks on {}: {totals}\n", engine());
    }
}

fn engine() -> String {
    env::var("ENGINE").unwrap_or("terraform".into())
}

fn seeds() -> RangeInclusive<u64> {
    let Ok(text) = env::var("SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let (first, last) = text.split_once('-').unwrap_or((&text, &text));
    let number = |text: &str| text.parse().expect("SEEDS is like 7 or 1-200");
    let seeds = number(first)..=number(last);
    assert!(!seeds.is_empty(), "SEEDS={text} has no seed");
    seeds
}

fn judge(life: &Life) -> Result<(), Failed> {
    let tally = thread::scope(|scope| {
        let bare = scope.spawn(|| life.play(&engine(), Player::Bare, Race::Open));
        let masked = life.play(&engine(), Player::Tfsafe, Race::Open);
        Tally::of(life, &bare.join().unwrap(), &masked)
    });
    TOTALS.lock().unwrap().get_or_insert_default().add(&tally);
    if tally.faults.is_empty() {
        Ok(())
    } else {
        Err(tally.faults.join("\n").into())
    }
}

fn record(mut life: Life, mut transcript: Transcript) {
    life.stack.generate_only_letters_and_digits();
    let played = life.play(&engine(), Player::Tfsafe, Race::Decided);
    let last = played.last().unwrap();
    for (secret, values) in life.stack.secrets.iter().zip(&last.values) {
        for value in values {
            if secret.has(Trait::Made) {
                transcript.generated(value);
            } else {
                transcript.fixed(value);
            }
        }
    }
    for open in life.stack.open_values() {
        transcript.fixed(&open.value);
    }
    for (turn, played) in life.turns.iter().zip(&played) {
        transcript.add(&turn.title(), &played.ran);
    }
    transcript.save();
}

pub fn the_default_seeds_have_slow_and_quick_applies() {
    let turns = DEFAULT_SEEDS.flat_map(|seed| Life::draw(seed).turns);
    let applies = turns.filter(|turn| turn.step.is_apply());
    let paces: Vec<Pace> = applies.map(|turn| turn.pace).collect();
    assert!(paces.contains(&Pace::Quick), "{paces:?}");
    assert!(paces.iter().any(|pace| *pace != Pace::Quick), "{paces:?}");
}
