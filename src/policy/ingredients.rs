//! The secrets and the other text that went into a function, to tell them apart in its result.
//!
//! `lower("Host=Db;Pwd=${var.word};App=Shop")` has one secret. `Host=Db;Pwd=` and `;App=Shop` are its own text.

use std::mem;

use rustc_hash::FxHashSet;

use super::names::is_naming;
use super::own_text::OwnText;
use crate::inventory::KnownTexts;
use crate::syntax::{parse_fields, range_in};
use crate::value::for_each_scalar;

pub struct Ingredients<'a> {
    secrets: Vec<&'a str>,
    /// The own text before the first secret, and that after the last, in the first argument that has any.
    ends: [String; 2],
    /// All own text, also in capitals and in small letters.
    pub own_text: OwnText,
    /// The settings in a secret URL or connection string, such as `orders` in `Database=orders;Pwd=…`.
    /// They were judged with their secret, and cutting one out changes nothing.
    settings: FxHashSet<String>,
}

impl<'a> Ingredients<'a> {
    /// Each of the `arguments` is the texts that stand in a row in it. `None` if none has a secret.
    pub fn of(arguments: &'a [Vec<String>], known: &KnownTexts) -> Option<Self> {
        let mut secrets = Vec::new();
        let mut own_texts = Vec::new();
        let mut ends = None;
        for pieces in arguments {
            let around = split_at_secrets(pieces, known, &mut secrets);
            if let [before, .., after] = &around[..] {
                ends.get_or_insert_with(|| [before.clone(), after.clone()]);
            }
            own_texts.extend(around);
        }
        let ends = ends?;
        let own_text = own_texts.join("\n") + "\n";
        Some(Self {
            ends,
            own_text: OwnText::new(
                [own_text.to_uppercase(), own_text.to_lowercase(), own_text].concat(),
            ),
            settings: settings_in(&secrets),
            secrets,
        })
    }

    /// A `result`, less the own text that it still starts and ends with.
    pub fn without_own_ends<'r>(&self, mut result: &'r str) -> &'r str {
        let [before, after] = &self.ends;
        if let Some((start, rest)) = result.split_at_checked(before.len())
            && start.eq_ignore_ascii_case(before)
        {
            result = rest;
        }
        if let Some(length) = result.len().checked_sub(after.len())
            && let Some((rest, end)) = result.split_at_checked(length)
            && end.eq_ignore_ascii_case(after)
        {
            result = rest;
        }
        result
    }

    pub fn is_secret_in_other_case(&self, result: &str) -> bool {
        let mut secrets = self.secrets.iter();
        secrets.any(|secret| *secret != result && secret.eq_ignore_ascii_case(result))
    }

    /// Whether a `result` may hold a secret in a form that is not searched for already.
    pub fn has_changed_secret(&self, result: &str) -> bool {
        let is_unchanged = self.secrets.iter().all(|secret| result.contains(secret));
        !is_unchanged && !self.own_text.contains(result) && !self.settings.contains(result)
    }
}

/// The text before, between and after the secrets in a row of `pieces`. Those are added to `secrets`.
fn split_at_secrets<'a>(
    pieces: &'a [String],
    known: &KnownTexts,
    secrets: &mut Vec<&'a str>,
) -> Vec<String> {
    let mut around = Vec::new();
    let mut current = String::new();
    for piece in pieces {
        let mut found = if known.is_masked(piece.trim()) {
            vec![range_in(piece, piece.trim())]
        } else {
            known.find(piece)
        };
        // A harmless or public member of a secret object makes no secret.
        found.retain(|range| known.is_masked(&piece[range.clone()]));
        let mut end = 0;
        for secret in found {
            around.push(mem::take(&mut current) + &piece[end..secret.start]);
            end = secret.end;
            secrets.push(&piece[secret]);
        }
        current += &piece[end..];
    }
    around.push(current);
    around
}

fn settings_in(secrets: &[&str]) -> FxHashSet<String> {
    let mut settings = FxHashSet::default();
    for fields in secrets.iter().copied().filter_map(parse_fields) {
        for_each_scalar("", &fields, &mut |name, value| {
            if is_naming(name) {
                settings.insert(value.to_owned());
            }
        });
    }
    settings
}
