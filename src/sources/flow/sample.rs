//! Thins out a place that has very many values, so that comparing each old text with it stays linear.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::place::Place;

/// Of values that have secrets at the same paths, or none, this many stand for the rest.
pub const MOST_ALIKE: usize = 128;

impl Place<'_> {
    /// The items of a list, or the instances of a block, with fewer of those that are alike.
    pub fn sample(&self) -> Self {
        let choices = self.choices();
        if choices.len() <= MOST_ALIKE {
            return self.clone();
        }
        // An open value can account for a text only if each of the secrets can be ruled out.
        let keeps_open = choices.iter().filter(|one| one.may_hold_secret()).count() <= MOST_ALIKE;
        let mut counts = FxHashMap::<_, usize>::default();
        let is_kept = |one: &&Place| {
            let count = counts.entry(secret_paths(one)).or_default();
            *count += 1;
            *count <= MOST_ALIKE && (keeps_open || one.may_hold_secret())
        };
        let values = choices
            .iter()
            .filter(is_kept)
            .map(|one| one.values[0].clone());
        Self {
            values: values.collect(),
            ..*self
        }
    }
}

/// A hash of each path to a secret in one value, with the secret's flags.
fn secret_paths(place: &Place) -> BTreeSet<(u64, u8)> {
    let (mut pending, mut paths) = (vec![(place.clone(), 0)], BTreeSet::new());
    while let Some((one, path)) = pending.pop() {
        if one.may_hold_secret() && !one.is_all_secret() {
            let members = one.value().children();
            pending.extend(members.map(|(key, member)| {
                (
                    one.source.place([member.clone()]),
                    FxBuildHasher.hash_one((path, key)),
                )
            }));
        }
        paths.extend(one.may_hold_secret().then(|| (path, one.flags())));
    }
    paths
}
