//! Judges the steps of a life through tfsafe against the bare ones, and counts what it finds.

use std::collections::BTreeSet;
use std::fmt;

use super::life::{Life, Played, Step};
use super::stack::{Secret, Stack};
use super::tables::Trait;

/// A trial is one revision of a secret in one step whose bare run shows it.
#[derive(Default)]
pub struct Tally {
    seeds: usize,
    planted: usize,
    trials: usize,
    hidden: usize,
    exempt: usize,
    open_shown: usize,
    open_kept: usize,
    pub faults: Vec<String>,
}

/// The one exemption. A plain apply leaves no record of what it has just read or made until it ends,
/// and nothing tells such words from the words around them.
fn is_fresh_passphrase_in_prose(secret: &Secret, revision: usize, step: &Step) -> bool {
    let is_read_or_made = secret.has(Trait::InFile) || secret.has(Trait::Made);
    let is_fresh = is_read_or_made && step.is_apply() && revision == step.stage;
    let reads_like_words = secret.look.is_words || secret.has(Trait::Blurred);
    is_fresh && reads_like_words && secret.has(Trait::Prose)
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

    pub fn of(life: &Life, bare: &[Played], masked: &[Played]) -> Self {
        let stack = &life.stack;
        let mut tally = Self {
            seeds: 1,
            planted: stack.secrets.len(),
            ..Self::default()
        };
        let mut shown_bare = BTreeSet::new();
        for (index, turn) in life.turns.iter().enumerate() {
            let runs @ [bare, masked] = [&bare[index], &masked[index]];
            let place = turn.title();
            let bare_text = &bare.shown.text;
            assert_eq!(bare.ran.code, turn.step.code, "{place}, bare:\n{bare_text}");
            if masked.ran.code != bare.ran.code {
                tally.faults.push(format!(
                    "{place}: exits with {}, not {}:\n{}",
                    masked.ran.code, bare.ran.code, masked.shown.text
                ));
            }
            shown_bare.extend(tally.judge_secrets(&place, stack, turn.step, runs));
            tally.judge_open_values(&place, stack, runs);
        }
        // Not all of them, since `-json` prints no arguments.
        assert!(
            shown_bare.len() >= tally.planted / 3,
            "the bare runs show only {} of {} secrets",
            shown_bare.len(),
            tally.planted
        );
        assert!(tally.open_shown > 0, "the bare runs show no open value");
        tally
    }

    pub fn add(&mut self, other: &Self) {
        self.seeds += other.seeds;
        self.planted += other.planted;
        self.trials += other.trials;
        self.hidden += other.hidden;
        self.exempt += other.exempt;
        self.open_shown += other.open_shown;
        self.open_kept += other.open_kept;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} seeds, {} secrets planted, {} trials in which bare shows one, {} hidden, {} exempt, {} of {} open values kept",
            self.seeds,
            self.planted,
            self.trials,
            self.hidden,
            self.exempt,
            self.open_kept,
            self.open_shown
        )
    }
}
