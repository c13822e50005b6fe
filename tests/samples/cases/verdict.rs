//! Judges the run of a case through tfsafe against the bare one.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::case::Case;
use super::engines::{Engine, Output};
use super::play::Played;
use crate::colours::without_colours;

/// This much of a longer secret counts as a leak.
const SHORTEST_LEAK: usize = 12;

/// Lines that only a slow run prints.
const WAITING: &str = r"Still \w+\.\.\.|state lock";

/// Ids, hashes, ports and durations, which differ between two runs.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"[0-9a-f-]{32,}|[\d-]{10}T[\d:.]+|\d{4,}|[\d.]+m?s\b|(elapsed_seconds.:| p?id=)\d+\b",
    )
    .unwrap()
});

/// What one run printed, and what would be a leak in it.
struct Log {
    /// Both streams, without colours.
    text: String,
    leaks: RegexSet,
}

impl Log {
    fn new(case: &Case, played: &Played) -> Self {
        let secrets = case.secrets.iter().chain(&played.found);
        let pieces = secrets
            .filter(|secret| !secret.is_empty())
            .flat_map(|secret| pieces(secret));
        Self {
            text: without_colours(&format!("{}\n{}", played.ran.out, played.ran.err)),
            leaks: RegexSet::new(pieces.chain(case.patterns.clone())).unwrap(),
        }
    }

    fn leaking_line(&self) -> Option<&str> {
        self.text.lines().find(|line| self.leaks.is_match(line))
    }
}

fn pieces(secret: &str) -> Vec<String> {
    let characters: Vec<char> = secret.chars().collect();
    let windows = characters.windows(SHORTEST_LEAK.min(characters.len()));
    windows
        .map(|piece| regex::escape(&String::from_iter(piece)))
        .collect()
}

/// What is wrong, if anything.
pub fn fault(case: &Case, engine: &Engine, bare: &Played, masked: &Played) -> Option<String> {
    for after in [&bare.after, &masked.after] {
        if after.code != 0 {
            return Some(format!("`after` fails: {after:#?}"));
        }
    }
    let bare_log = Log::new(case, bare);
    let masked_log = Log::new(case, masked);
    let is_first_choice = engine.is_first_choice_of(case);
    if let Some(line) = masked_log.leaking_line() {
        return Some(format!("leaks in {line:?}"));
    }
    if is_first_choice && !case.control && bare_log.leaking_line().is_none() {
        return Some("the bare run shows no secret".into());
    }
    if masked.ran.code != bare.ran.code {
        return Some(format!(
            "exits with {}, not {}",
            masked.ran.code, bare.ran.code
        ));
    }
    if let Some(line) = lost_line(case, &bare_log, &masked_log) {
        return Some(format!("lost {line:?}"));
    }
    for text in &case.keep {
        let is_owed = is_first_choice || bare_log.text.contains(text);
        if is_owed && !masked_log.text.contains(text) {
            return Some(format!("lost {text:?}"));
        }
    }
    let is_json = |line: &str| serde_json::from_str::<serde_json::Value>(line).is_ok();
    if case.json && engine.output == Output::Pipes && !masked.ran.out.lines().all(is_json) {
        return Some("is no longer JSON".into());
    }
    None
}

/// A line of the bare run that holds no secret, and is not in the masked run.
fn lost_line<'a>(case: &Case, bare: &'a Log, masked: &Log) -> Option<&'a str> {
    let may_change = case.may_change.iter().map(String::as_str);
    let may_change = RegexSet::new(may_change.chain([WAITING])).unwrap();
    let mut present = HashMap::new();
    for line in masked.text.lines() {
        *present.entry(VARYING.replace_all(line, "0")).or_insert(0) += 1;
    }
    let mut owed = bare
        .text
        .lines()
        .filter(|line| !bare.leaks.is_match(line) && !may_change.is_match(line));
    owed.find(|line| {
        let count = present.entry(VARYING.replace_all(line, "0")).or_insert(0);
        *count -= 1;
        *count < 0
    })
}

pub fn ids_that_start_with_digits_compare_equal_to_other_ids() {
    let steady = |line: &str| VARYING.replace_all(line, "0").into_owned();
    for id in ["12345678", "8bb2c277"] {
        let line = format!("a.b: Refreshing state... [id={id}-0a1b-2c3d-4e5f-60718293a4b5]");
        assert_eq!(steady(&line), "a.b: Refreshing state... [id=0]");
    }
    assert_eq!(steady("exited: pid=812"), steady("exited: pid=10455"));
}
