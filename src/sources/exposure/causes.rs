//! Why a value is marked, and how a secret gets into an argument.

use std::collections::BTreeSet;

use super::place::Place;
use super::taint::Flags;
use crate::config::Shape;
use crate::policy::MarkCause;
use crate::syntax::{is_a_pairs_value, name_of_pair};

/// How a value gets into an argument, which tells how to make it sensitive.
#[derive(Clone, Copy, Debug)]
pub enum EntryPoint {
    Nonsensitive,
    RemoteState,
    Variable,
    /// It is a literal, or in a file that the configuration reads.
    Written,
    Other,
}

pub fn entry_point(place: &Place) -> EntryPoint {
    match place.flags {
        flags if flags.contains(Flags::BY_NONSENSITIVE) => EntryPoint::Nonsensitive,
        flags if flags.contains(Flags::BY_REMOTE_STATE) => EntryPoint::RemoteState,
        flags if flags.contains(Flags::BY_OTHER) || place.is_empty() => EntryPoint::Other,
        flags if flags.contains(Flags::BY_VARIABLE) => EntryPoint::Variable,
        _ => EntryPoint::Written,
    }
}

pub fn mark_cause_at(place: &Place) -> MarkCause {
    match place.flags {
        flags if flags.contains(Flags::WHOLE) => MarkCause::Whole,
        flags if flags.contains(Flags::PART) => MarkCause::Part,
        flags if flags.contains(Flags::INSIDE) => MarkCause::Inside(keys_of_secrets(place)),
        flags if flags.contains(Flags::MARKED) => MarkCause::Inside(Vec::new()),
        _ => MarkCause::Unknown,
    }
}

/// The keys, or names of pairs, whose values are secrets; and an empty one for the value itself.
fn keys_of_secrets(place: &Place) -> Vec<String> {
    let taint = &place.taint;
    let mut keys = BTreeSet::from([""]);
    for one in &place.values {
        one.value.walk("", &mut |_, value| {
            if !taint.of(value).contains(Flags::INSIDE) {
                return false;
            }
            let members = value.map_members().iter();
            let members = members.filter_map(|one| Some((one.key.text()?, &one.value)));
            let name = name_of_pair(members.clone()).and_then(|(_, name)| name.text());
            for (key, member) in members {
                // A number that is computed from a secret has none of its text to be told by.
                let is_number = matches!(member.shape(), Shape::Number(_));
                let flags = taint.of(member);
                if flags.contains(Flags::PART) || is_number && flags.contains(Flags::INSIDE) {
                    keys.insert(name.filter(|_| is_a_pairs_value(key)).unwrap_or(key));
                }
            }
            true
        });
    }
    keys.into_iter().map(str::to_owned).collect()
}
