//! The address of one member of a value, such as `var.db.user`. With it, `--allow` shows that member alone,
//! and `--explain` can name so narrow an option.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::report::{Candidate, Claim};
use super::rules::Policy;
use crate::hidden::Hidden;
use crate::inventory::{Decision, KnownTexts, Member, MemberPlace};
use crate::syntax::{Leaf, Step, is_compound, leaves_of_value};
use crate::value::scalar_text;

/// `holder` is the full address of the value that has a leaf at `path`.
pub fn member_address(holder: &str, path: &[Step]) -> String {
    let mut address = holder.to_owned();
    for step in path {
        address += &match step {
            Step::Key(key) => format!(".{key}"),
            Step::Item(_, Some(name)) => format!("[{name}]"),
            Step::Item(index, None) => format!("[{index}]"),
            Step::Line(number) => format!("[line {number}]"),
        };
    }
    address
}

impl Policy {
    /// `None` if a key in it may be a secret.
    pub fn shown_address(&self, holder: &str, path: &[Step], known: &KnownTexts) -> Option<String> {
        let shows = |step: &Step| match step {
            Step::Key(name) | Step::Item(_, Some(name)) => self.shows_key(name, known),
            Step::Item(_, None) | Step::Line(_) => true,
        };
        (path.iter().all(shows)).then(|| member_address(holder, path))
    }

    /// Notes in each decision which member of the candidate it is about.
    pub(super) fn name_members(
        &self,
        candidate: &Candidate,
        known: &KnownTexts,
        decisions: &mut [Decision],
    ) {
        let value = candidate.value.expose();
        let whole = scalar_text(value).unwrap_or_default().trim();
        let mut leaves = Vec::new();
        if is_compound(value) {
            leaves = leaves_of_value(value);
        }
        let by_text = FxHashMap::from_iter(leaves.iter().rev().map(|leaf| (leaf.text(), leaf)));
        // The results of a function are gathered into a structure that the user has never seen.
        let has_addresses = !matches!(candidate.claim, Claim::Derived(_));
        for decision in decisions {
            if decision.targets.is_empty() || decision.member.is_some() {
                continue;
            }
            let text = decision.text.as_str();
            // A password in a URL or a command has no key of its own, and counts as standing under this one.
            let key = match &*decision.key {
                "" if candidate.claim == Claim::Guessed => "password",
                key => key,
            };
            let around = || leaves.iter().find(|leaf| leaf.text().contains(text));
            let is_whole = leaves.is_empty() || !whole.is_empty() && text == whole;
            let member = if is_whole {
                member(candidate, MemberPlace::Whole, whole, [key])
            } else {
                match by_text.get(text).copied().or_else(around) {
                    // A script is judged word by word, so allowing a line would not show the word.
                    Some(leaf) if has_addresses && !text.is_empty() && !leaf.is_line() => {
                        self.member_at(candidate, leaf, known)
                    }
                    _ => member(candidate, MemberPlace::Unknown, text, [key]),
                }
            };
            decision.member = Some(member);
        }
    }

    pub(super) fn member_at(
        &self,
        candidate: &Candidate,
        leaf: &Leaf,
        known: &KnownTexts,
    ) -> Arc<Member> {
        let address = self.shown_address(candidate.holder(), &leaf.path, known);
        let names = leaf.keys().chain(leaf.label.as_deref());
        let place = match &address {
            Some(address) => MemberPlace::At(Hidden::new(address.clone())),
            None => MemberPlace::Unknown,
        };
        member(
            candidate,
            place,
            leaf.text(),
            names.chain(address.as_deref()),
        )
    }
}

/// `own_names` free it besides those that free all of the candidate.
fn member<'n>(
    candidate: &'n Candidate,
    place: MemberPlace,
    value: &str,
    own_names: impl IntoIterator<Item = &'n str>,
) -> Arc<Member> {
    let route = candidate.route.expose().iter().map(String::as_str);
    let names = [candidate.name.expose(), candidate.address.expose()].map(String::as_str);
    let all = names.into_iter().chain(route).chain(own_names);
    Arc::new(Member {
        place,
        value: Hidden::new(value.to_owned()),
        freed_by: Hidden::new(all.map(str::to_owned).collect()),
    })
}
