//! A secret list or map may have lost a member, of which the configuration no longer tells. What a loop
//! or a function makes of the remaining members shows where that one went.

use aho_corasick::{AhoCorasick, MatchKind};

use super::place::{IS_ONE_OF_MANY, Place};
use super::routes::{HOLDS, IS_MEMBER};
use super::sample::MOST_ALIKE;

const HAS_SIBLINGS: u8 = HOLDS | IS_MEMBER | IS_ONE_OF_MANY;

impl Place<'_> {
    /// Whether more secrets may have stood beside this one than the configuration has now.
    pub fn has_siblings(&self) -> bool {
        self.flags() & HAS_SIBLINGS == HAS_SIBLINGS
    }

    /// Whether `text` is this secret together with siblings.
    pub fn is_among_siblings_in(&self, text: &str) -> bool {
        self.has_siblings() && self.times_in(text) == 1 && self.known_text() != Some(text)
    }

    /// For a place with one value, which is a member of a list or map.
    pub fn is_like_a_removed_secret(&self) -> bool {
        self.values[0].0.is_one_of_many && self.has_siblings()
    }

    /// What the maps here may have had under a key that they no longer have, if that was a secret.
    pub fn like_a_removed_entry(&self) -> Self {
        let maps = self.decoded_choices().into_iter();
        let entries = maps
            .filter(|map| map.flags() & IS_MEMBER != 0)
            .flat_map(|map| {
                let members = map.value().children().map(|(_, member)| Self {
                    values: vec![(member.clone(), map.values[0].1)],
                    ..*self
                });
                Vec::from_iter(members)
            });
        let alike = entries
            .filter(Place::is_like_a_removed_secret)
            .take(MOST_ALIKE);
        Self {
            values: alike.map(|entry| entry.values[0].clone()).collect(),
            ..*self
        }
    }
}

/// If a template has been laid over more members than it has now, `text` with a line break in the place
/// of each remaining one. `gaps` are what goes between the template's own texts, and what stands there.
/// One member that `is_left_out` stands for any number.
pub fn without_remaining(
    text: &str,
    gaps: &[(Place, String)],
    is_left_out: bool,
) -> Option<String> {
    gaps.iter()
        .find(|(place, stretch)| match place.known_text() {
            Some(_) => place.is_among_siblings_in(stretch),
            None => is_left_out && place.has_siblings(),
        })?;
    let places = gaps.iter().filter(|(place, _)| place.may_hold_secret());
    let secrets = Vec::from_iter(places.filter_map(|(secret, _)| secret.telling_text()));
    let finder = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(&secrets);
    Some(finder.ok()?.replace_all(text, &vec!["\n"; secrets.len()]))
}
