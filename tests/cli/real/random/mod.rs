//! Plays stacks that are drawn from seeds, bare and through tfsafe, to try combinations that no case has.
//!
//! `SEEDS=1-200` or `SEEDS=7` picks the seeds, and `ENGINE=tofu` the engine. `--nocapture` shows the counts.

mod life;
mod reading;
mod stack;
mod tables;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::{env, thread};

use life::{LIFE, Played, Step};
use stack::{Secret, Stack, pick};
use tables::{STYLES, Trait};

/// A trial is one revision of a secret in one step whose bare run shows it.
#[derive(Default)]
struct Tally {
    planted: usize,
    trials: usize,
    hidden: usize,
    exempt: usize,
    open_shown: usize,
    open_kept: usize,
    faults: Vec<String>,
}

/// The one exemption. A plain apply leaves no record of what it has just read or made until it ends,
/// and nothing tells such words from the words around them.
fn is_fresh_passphrase_in_prose(secret: &Secret, revision: usize, step: &Step) -> bool {
    let is_read_or_made = secret.has(Trait::InFile) || secret.has(Trait::Made);
    let is_fresh = is_read_or_made && step.is_apply() && revision == step.stage;
    is_fresh && secret.look.is_words && secret.has(Trait::Prose)
}

impl Tally {
    /// Returns the names of the secrets that the bare run shows.
    fn judge_secrets<'a>(
        &mut self,
        place: &str,
        stack: &'a Stack,
        step: &Step,
        [bare, masked]: [&Played; 2],
    ) -> Vec<&'a str> {
        let mut shown_bare = Vec::new();
        for (index, secret) in stack.secrets.iter().enumerate() {
            for revision in 0..secret.values.len() {
                let [in_bare, in_masked] =
                    [bare, masked].map(|run| run.shown.line_with(run.values[index].get(revision)?));
                let is_trial = usize::from(in_bare.is_some());
                self.trials += is_trial;
                shown_bare.extend(in_bare.map(|_| &*secret.name));
                match in_masked {
                    None => self.hidden += is_trial,
                    Some(_) if is_fresh_passphrase_in_prose(secret, revision, step) => {
                        self.exempt += is_trial;
                    }
                    Some(line) => {
                        let is_old = revision < secret.revision(step.stage);
                        let age = if is_old { "old" } else { "current" };
                        let (about, value) = (secret.about(), &masked.values[index][revision]);
                        self.faults.push(format!(
                            "{place}: {about} shows its {age} value {value:?} in\n    {}",
                            line.trim()
                        ));
                    }
                }
            }
        }
        shown_bare
    }

    fn judge_open_values(&mut self, place: &str, stack: &Stack, runs: [&Played; 2]) {
        for open in stack.open_values() {
            let [owed, shown] = runs.map(|run| run.shown.text.matches(&open.value).count());
            self.open_shown += owed;
            self.open_kept += shown.min(owed);
            if shown < owed {
                let [bare, masked] = runs.map(|run| &run.shown.text);
                let mut lines = bare.lines().filter(|line| line.contains(&open.value));
                let is_lost =
                    |line: &&str| masked.matches(line).count() < bare.matches(line).count();
                self.faults.push(format!(
                    "{place}: the open {} shows {shown} times, not {owed}; bare has\n    {}",
                    open.about,
                    lines.find(is_lost).unwrap_or_default().trim()
                ));
            }
        }
    }

    fn try_seed(&mut self, seed: u64, engine: &str) {
        let mut dice = fastrand::Rng::with_seed(seed);
        let stack = Stack::draw(&mut dice);
        let styles = LIFE.map(|_| *pick(&mut dice, STYLES));
        let (bare, masked) = thread::scope(|scope| {
            let bare = scope.spawn(|| life::play(&stack, &styles, engine, "terraform"));
            let masked = life::play(&stack, &styles, engine, "tfsafe");
            (bare.join().unwrap(), masked)
        });

        let mut shown_bare = BTreeSet::new();
        for (index, step) in LIFE.iter().enumerate() {
            let runs @ [bare, masked] = [&bare[index], &masked[index]];
            let place = format!("seed {seed}, {} {}", step.name, styles[index]);
            let place = place.trim_end();
            assert_eq!(bare.code, step.code, "{place}, bare:\n{}", bare.shown.text);
            if masked.code != bare.code {
                self.faults.push(format!(
                    "{place}: exits with {}, not {}:\n{}",
                    masked.code, bare.code, masked.shown.text
                ));
            }
            shown_bare.extend(self.judge_secrets(place, &stack, step, runs));
            self.judge_open_values(place, &stack, runs);
        }
        // Not all of them, since `-json` prints no arguments.
        let (shown, planted) = (shown_bare.len(), stack.secrets.len());
        assert!(
            shown >= planted / 3,
            "seed {seed}: the bare runs show only {shown} of {planted} secrets"
        );
        self.planted += planted;
    }
}

fn seeds() -> RangeInclusive<u64> {
    let text = env::var("SEEDS").unwrap_or("1-2".into());
    let (first, last) = text.split_once('-').unwrap_or((&text, &text));
    let number = |text: &str| text.parse().expect("SEEDS is like 7 or 1-200");
    number(first)..=number(last)
}

#[test]
#[ignore = "needs the lab"]
fn random_stacks_show_no_secret_and_keep_their_open_values() {
    let engine = env::var("ENGINE").unwrap_or("terraform".into());
    let mut tally = Tally::default();
    for seed in seeds() {
        tally.try_seed(seed, &engine);
    }
    println!(
        "seeds {:?} on {engine}: {} secrets planted, {} trials in which bare shows one, {} hidden, {} exempt, {} of {} open values kept",
        seeds(),
        tally.planted,
        tally.trials,
        tally.hidden,
        tally.exempt,
        tally.open_kept,
        tally.open_shown
    );
    assert!(tally.faults.is_empty(), "{}", tally.faults.join("\n"));
    assert!(tally.open_shown > 0, "the bare runs show no open value");
}
