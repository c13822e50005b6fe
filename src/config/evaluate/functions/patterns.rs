//! The functions that take a regular expression, and `replace`.

use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

use super::call::Call;
use crate::config::evaluate::value::{HOLE, Member, Outcome, Stop, Traced, Type};

/// What compiling a pattern costs of the budget.
const PATTERN_BYTES: u64 = 100_000;
/// The size of the largest compiled pattern.
const LARGEST_PATTERN: usize = 2_000_000;

/// Syntax that only one of Go and Rust has, or that they read differently: operations on classes, a
/// class within a class, some flags and escapes, and repetitions that are stacked or above Go's limit.
static UNLIKE_IN_GO: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"&&|--|~~|\(\?[imsU-]*[xuR]|\\[<>uU]|\\b\{|[*+?}][*+]|\{\d{4}|\{,";
    Regex::new(pattern).expect("a built-in pattern is valid")
});

/// The same pattern for Rust, in which `\d`, `\s`, `\w` and `\b` would otherwise be wider than in Go.
fn translated(pattern: &str) -> Option<String> {
    let mut translated = String::new();
    // The same with `x` for each character that has no special meaning.
    let mut syntax = String::new();
    let mut is_in_class = false;
    let mut rest = pattern;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\\' => 1 + rest[1..].chars().next()?.len_utf8(),
            '[' if is_in_class && rest.starts_with("[:") => rest.find(":]")? + 2,
            // A class may start with its own closing bracket.
            '[' if !is_in_class => ["[^]", "[]", "["]
                .iter()
                .find(|s| rest.starts_with(**s))?
                .len(),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        translated += match token {
            r"\d" => "[0-9]",
            r"\D" => "[^0-9]",
            r"\s" => r"[\t\n\f\r ]",
            r"\S" => r"[^\t\n\f\r ]",
            r"\w" => "[0-9A-Za-z_]",
            r"\W" => "[^0-9A-Za-z_]",
            r"\b" => r"(?-u:\b)",
            r"\B" => r"(?-u:\B)",
            "[" if is_in_class => r"\[",
            _ => token,
        };
        let is_literal = match first {
            '\\' => !matches!(token, r"\<" | r"\>" | r"\u" | r"\U" | r"\b"),
            '&' | '-' | '~' => !is_in_class && !syntax.contains("(?"),
            _ => is_in_class,
        };
        syntax += if is_literal { "_" } else { token };
        is_in_class = first == '[' || is_in_class && first != ']';
    }
    (!UNLIKE_IN_GO.is_match(&syntax)).then_some(translated)
}

/// A pattern that Rust refuses may still be good in Go.
fn compiled(call: &mut Call, pattern: &str) -> Outcome<Regex> {
    if !call.resources.patterns.contains_key(pattern) {
        call.values.budget.count(PATTERN_BYTES);
        let regex = translated(pattern).and_then(|pattern| {
            let mut builder = RegexBuilder::new(&pattern);
            builder.size_limit(LARGEST_PATTERN).build().ok()
        });
        call.resources.patterns.insert(pattern.to_owned(), regex);
    }
    call.resources.patterns[pattern]
        .clone()
        .ok_or(Stop::Unknown)
}

/// A match as a text, or its groups as a tuple or an object.
fn value_of_match(call: &mut Call, regex: &Regex, found: Option<&Captures>) -> Outcome {
    let group = |at: usize| match found.and_then(|found| found.get(at)) {
        Some(text) => text.as_str().into(),
        None => Traced::null(Type::String),
    };
    let names = Vec::from_iter(regex.capture_names().enumerate().skip(1));
    call.values.spend_on_members(1 + names.len())?;
    if names.is_empty() {
        Ok(group(0))
    } else if names.iter().all(|(_, name)| name.is_none()) {
        let groups = names.iter().map(|(at, _)| group(*at));
        Ok(call.values.tuple(groups.collect()))
    } else {
        let member = |&(at, name): &(usize, Option<&str>)| Some(Member::named(name?, group(at)));
        let members = names.iter().map(member).collect::<Option<_>>();
        Ok(call.values.object(members.ok_or(Stop::Fails)?))
    }
}

pub fn regex(call: &mut Call) -> Outcome {
    let pattern = call.text(0)?;
    let text = call.text(1)?;
    let regex = compiled(call, &pattern)?;
    let found = regex.captures(&text).ok_or(Stop::Fails)?;
    value_of_match(call, &regex, Some(&found))
}

pub fn regexall(call: &mut Call) -> Outcome {
    let pattern = call.text(0)?;
    let text = call.text(1)?;
    let regex = compiled(call, &pattern)?;
    let kind = value_of_match(call, &regex, None)?.kind().clone();
    let mut items = Vec::new();
    for found in regex.captures_iter(&text) {
        items.push(value_of_match(call, &regex, Some(&found))?);
    }
    Ok(call.values.list_of(kind, items))
}

pub fn replace(call: &mut Call) -> Outcome {
    let old = call.text(1)?;
    let new = call.text_with_holes(2)?;
    if let Some(pattern) = old.strip_prefix('/').and_then(|old| old.strip_suffix('/')) {
        let text = call.text(0)?;
        let new = call.text(2)?;
        let regex = compiled(call, pattern)?;
        // Each `$` may repeat a whole match.
        let growth = |found: regex::Match| new.len() + new.matches('$').count() * found.len();
        let growth = regex.find_iter(&text).map(growth).sum();
        call.values.spend_on_text(growth)?;
        return Ok(regex.replace_all(&text, &new).into_owned().into());
    }
    let text = call.text_with_holes(0)?;
    if may_span_a_hole(&text, &old) {
        return Err(Stop::Unknown);
    }
    let growth = text.matches(&old).count().saturating_mul(new.len());
    call.values.spend_on_text(growth)?;
    Ok(text.replace(&old, &new).into())
}

/// Whether a match of `wanted` could start or end in the known text beside a hole.
fn may_span_a_hole(text: &str, wanted: &str) -> bool {
    let mut cuts = wanted.char_indices().skip(1).map(|(at, _)| at);
    text.contains(HOLE)
        && cuts.any(|at| {
            let (start, end) = wanted.split_at(at);
            text.contains(&format!("{start}{HOLE}")) || text.contains(&format!("{HOLE}{end}"))
        })
}
