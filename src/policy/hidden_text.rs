//! What shows inside a value that Terraform hides: in `diff`, in `show -json` and in a mirror.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::looks;
use super::names::Key;
use super::public::Trust;
use super::report::Candidate;
use super::rules::{Basis, Policy};
use super::subject::Subject;
use super::tables::is_program_name;
use crate::inventory::{KnownTexts, Rule};
use crate::syntax::{
    COMMENT_KEY, Leaf, Step, command_words, is_flag, leaves_of_value, range_in, ranges_outside,
    scheme_and_host, unquote,
};

pub struct JudgedLeaf {
    pub leaf: Leaf,
    /// The stretches of its text that do not show.
    pub hidden: Vec<Range<usize>>,
    /// A known secret is in it, so its old value was probably one too.
    pub holds_secret: bool,
}

impl Policy {
    /// The leaves of a marked value, and whether it is a secret as a whole.
    pub fn hidden_leaves(&self, marked: &Candidate, known: &KnownTexts) -> (Vec<JudgedLeaf>, bool) {
        let subject = Subject::of(self, known, marked);
        let judge = |leaf: Leaf| JudgedLeaf {
            hidden: subject.hides(&leaf),
            holds_secret: known.is_in(leaf.text()),
            leaf,
        };
        let leaves = leaves_of_value(marked.value.expose());
        (
            leaves.into_iter().map(judge).collect(),
            subject.is_declared(),
        )
    }

    /// Whether a key, or the name of a pair, shows in hidden text.
    pub fn shows_key(&self, key: &str, known: &KnownTexts) -> bool {
        let as_leaf = self.question(Key::default(), key, Basis::Explained);
        // `-pmarigold` is a flag with its password.
        let may_hold_value = key.starts_with('-') && !is_flag(key);
        let is_plain = looks::is_plain_name(key) && !may_hold_value && !known.shares_a_piece(key)
            || key == COMMENT_KEY;
        !known.is_secret(key) && (is_plain || as_leaf.in_hidden_text() != Rule::Hidden)
    }

    /// Where a map gains a key that is made of a secret, a key that it loses may be made of the old one.
    pub fn hide_replaced_keys(
        &self,
        olds: &[JudgedLeaf],
        news: &[JudgedLeaf],
        known: &mut KnownTexts,
    ) {
        let (olds, news) = (keys_with_their_maps(olds), keys_with_their_maps(news));
        let gained = news
            .difference(&olds)
            .filter(|(_, key)| known.is_secret(key) || known.shares_a_piece(key));
        let maps: FxHashSet<_> = gained.map(|(map, _)| map).collect();
        for (map, key) in olds.difference(&news) {
            if maps.contains(map) && !self.is_public(key, Trust::Open) {
                known.add_secret(key, false);
            }
        }
    }

    /// Whether an instance key shows although a sensitive value has it too: it is public, or only a map's key there.
    pub fn shows_instance_key(&self, key: &str, is_map_key: bool, known: &KnownTexts) -> bool {
        (is_map_key || self.is_public(key, Trust::Shared)) && self.shows_key(key, known)
    }
}

fn keys_with_their_maps(leaves: &[JudgedLeaf]) -> FxHashSet<(Vec<Step>, Rc<str>)> {
    let mut keys = FxHashSet::default();
    for mut path in leaves.iter().map(|judged| judged.leaf.identity()) {
        while let Some(step) = path.pop() {
            if let Step::Key(key) = step {
                keys.insert((path.clone(), key));
            }
        }
    }
    keys
}

impl Subject<'_> {
    /// The stretches of a leaf's text that do not show.
    pub fn hides(&self, leaf: &Leaf) -> Vec<Range<usize>> {
        let (policy, text) = (self.policy, leaf.text());
        let names = || leaf.keys().chain(leaf.label.as_deref());
        let key = names().fold(self.key, |key, name| policy.below(key, name));
        let is_its_key = |key: &String| names().any(|name| name == key) || leaf.path.is_empty();
        let is_secret = self.known.is_secret(text) || self.secret_keys.iter().any(is_its_key);
        let basis = if is_secret {
            Basis::Declared
        } else {
            self.hidden_basis
        };
        let shown = match policy.question(key, text, basis).in_hidden_text() {
            Rule::Allowed => return Vec::new(),
            Rule::Certificate | Rule::Harmless | Rule::Public => vec![text],
            _ if leaf.is_key && basis != Basis::Given && policy.shows_key(text, self.known) => {
                vec![text]
            }
            Rule::Hidden if !key.weight.says_secret() => self.shown_words(key, text),
            _ => Vec::new(),
        };
        let shown = shown.iter().map(|part| range_in(text, part));
        ranges_outside(text, shown, self.known.find(text))
    }

    /// What shows of a command or a URL: flags, the names of variables, and harmless words.
    fn shown_words<'t>(&self, outer: Key, text: &'t str) -> Vec<&'t str> {
        let (policy, mut shown) = (self.policy, Vec::new());
        let rule = |key, text| {
            policy
                .question(key, text, Basis::Explained)
                .in_hidden_text()
        };
        for (number, word) in command_words(text).enumerate() {
            let key = policy.below(Key::unnamed(outer.user_choice), word.name);
            shown.extend(
                word.lead
                    .filter(|_| policy.shows_key(word.name, self.known)),
            );
            let value = unquote(word.value);
            let is_command = is_flag(value) || number == 0 && is_program_name(value);
            // On its own, a common word may be one of a passphrase.
            let is_distinctive = !word.name.is_empty() || value.contains(['.', ':', '/']);
            let has_harmless_host = |[_, host]: &[&'t str; 2]| {
                rule(key, host.trim_matches(['@', '/'])) == Rule::Harmless
            };
            if is_command && value != text || is_distinctive && rule(key, value) != Rule::Hidden {
                shown.push(word.value);
            } else if let Some(parts) = scheme_and_host(value).filter(has_harmless_host) {
                shown.extend(parts);
            }
        }
        shown
    }
}
