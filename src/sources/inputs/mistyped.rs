//! The lines of files that do not parse. The engine quotes them, and a typo can put a value anywhere.

use anyhow::anyhow;

use super::variables::GivenValues;
use crate::config::{Module, ROOT};
use crate::files;
use crate::policy::{Candidate, Claim, Gap, GapKind, Policy, Report};
use crate::syntax::values_in_source_line;

/// Of a longer file, only the lines nearest to its first fault are reported.
const MOST_LINES: usize = 20_000;
/// Even a mistyped `sensitive` or `ephemeral` mostly holds one of these.
const MARK_WORDS: [&str; 4] = ["sensi", "sitive", "ephemeral", "_wo"];
/// A file with one of these may supply a value that another file marks.
const SUPPLY_WORDS: [&str; 4] = ["local", "module", "variable", "default"];

/// `is_json`: errors come as JSON, which quotes lines without their numbers.
pub fn report_mistyped_lines(
    modules: &[Module],
    given: &GivenValues,
    is_json: bool,
    report: &mut Report,
) {
    let files = || modules.iter().flat_map(|module| &module.files);
    if given.broken.is_empty() && files().all(|file| file.fault.is_none()) {
        return;
    }
    let has_marks = files().any(|file| {
        MARK_WORDS
            .iter()
            .any(|word| file.text.expose().contains(word))
    });
    let declared = modules[ROOT].variables();
    let of_modules = files()
        .filter(|file| file.fault.is_some())
        .map(|file| (&file.path, file.text.expose(), file.fault, false));
    let of_values = given
        .broken
        .iter()
        .map(|file| (&file.path, file.text.expose(), file.fault, true));
    for (path, text, fault, holds_values) in of_modules.chain(of_values) {
        let shown = files::shown(path);
        report.gaps.extend(fault.map(|line| Gap::new(GapKind::Code, anyhow!("{shown} can't be parsed at line {line}; only the secrets that can be recognised in it are masked"))));
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let names_a_secret = || {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(Policy::may_name_a_secret)
        };
        if !(mentions(&MARK_WORDS)
            || has_marks && (holds_values || mentions(&SUPPLY_WORDS))
            || names_a_secret())
        {
            continue;
        }
        let first = fault.unwrap_or(0).saturating_sub(MOST_LINES / 2);
        for (index, line) in text.lines().enumerate().skip(first).take(MOST_LINES) {
            let number = if is_json {
                String::new()
            } else {
                format!("{}: ", index + 1)
            };
            let values =
                values_in_source_line(line, |name| declared.contains_key(name)).into_iter();
            let values: Vec<_> = values
                .map(|value| number.len() + value.start..number.len() + value.end)
                .collect();
            let mut add = |values, text| {
                let origin = format!("{shown}, which has a syntax error");
                report
                    .candidates
                    .push(Candidate::new(Claim::Mistyped(values), origin, "", text));
            };
            if !values.is_empty() {
                add(values, number + line);
            }
            for word in false_keywords(line) {
                let in_quotes = 1..1 + word.len();
                add(vec![in_quotes], format!("\"{word}\" is not a valid"));
            }
        }
    }
}

/// A password may hold `%{`, and the error then quotes the word after that on its own.
fn false_keywords(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split("%{").skip(1).filter_map(|rest| {
        let rest = rest.trim_start_matches(['~', ' ']);
        rest.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
            .next()
    });
    words.filter(|word| !matches!(*word, "" | "if" | "else" | "endif" | "for" | "endfor"))
}
