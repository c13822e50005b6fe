//! What shows inside a value that Terraform hides: in `diff` and in a mirror.

use std::iter;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::evidence::{Evidence, Position};
use super::looks;
use super::members::member_address;
use super::names::{Key, UserChoice};
use super::public::Trust;
use super::report::Candidate;
use super::rules::{Policy, Question};
use super::tables::{is_program_name, is_prose_word};
use crate::inventory::{KnownTexts, Rule};
use crate::syntax::{
    COMMENT_KEY, Leaf, Step, command_words, is_flag, leaves_of_value, may_be_flag, range_in,
    ranges_outside, scheme_and_host, unquote,
};

pub struct JudgedLeaf {
    pub leaf: Leaf,
    /// The stretches of its text that do not show.
    pub hidden: Vec<Range<usize>>,
    /// A known secret is in it, so its old value was probably one too.
    pub holds_secret: bool,
    /// `--allow` or `--allow-value` matches it.
    pub is_allowed: bool,
}

impl Policy {
    /// The leaves of a marked value, and whether it is a secret as a whole.
    pub fn hidden_leaves(&self, marked: &Candidate, known: &KnownTexts) -> (Vec<JudgedLeaf>, bool) {
        let text = HiddenText::new(self, known, marked);
        let judge = |leaf: Leaf| JudgedLeaf {
            hidden: text.hides(&leaf),
            holds_secret: known.is_in(leaf.text()),
            is_allowed: text.question(&leaf).is_allowed(),
            leaf,
        };
        let leaves = leaves_of_value(marked.value.expose());
        (
            leaves.into_iter().map(judge).collect(),
            text.evidence.is_secret_as_a_whole(),
        )
    }

    /// Whether a key, or the name of a pair, shows in hidden text.
    pub fn shows_key(&self, key: &str, known: &KnownTexts) -> bool {
        let as_leaf = self.question(Evidence::HIDDEN_DOCUMENT, Key::default(), key);
        // `-pmarigold` is a flag with its password.
        let may_hold_value = key.starts_with('-') && !is_flag(key);
        let is_plain = looks::is_plain_name(key) && !may_hold_value && !known.shares_a_piece(key)
            || key == COMMENT_KEY;
        let shows_as_leaf = || !matches!(as_leaf.in_hidden_text(), Rule::Hidden | Rule::Committed);
        !known.is_secret(key) && (is_plain || shows_as_leaf())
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

/// The inside of one value that Terraform hides.
pub struct HiddenText<'a> {
    policy: &'a Policy,
    known: &'a KnownTexts,
    evidence: Evidence<'a>,
    root: Position<'a>,
    holder: &'a str,
}

impl<'a> HiddenText<'a> {
    pub fn new(policy: &'a Policy, known: &'a KnownTexts, marked: &'a Candidate) -> Self {
        let evidence = Evidence::of(marked, known, &policy.allow_list);
        Self {
            policy,
            known,
            evidence,
            root: Position::of(marked, &evidence, &policy.allow_list),
            holder: marked.holder(),
        }
    }

    /// The ranges of a leaf's text that do not show.
    pub fn hides(&self, leaf: &Leaf) -> Vec<Range<usize>> {
        let policy = self.policy;
        let text = leaf.text();
        let question = self.question(leaf);
        let key = question.position.key;
        let shown = match question.in_hidden_text() {
            Rule::Allowed => return Vec::new(),
            Rule::Certificate | Rule::Harmless | Rule::Public => vec![text],
            _ if leaf.is_key && !question.is_given() && policy.shows_key(text, self.known) => {
                vec![text]
            }
            Rule::Committed => return self.hides_of_committed(key, text),
            Rule::Hidden if !key.weight.says_secret() => self.shown_words(key, text),
            _ => Vec::new(),
        };
        let shown = shown.iter().map(|part| range_in(text, part));
        ranges_outside(text, shown, self.secrets_in(text))
    }

    fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.known.find(text);
        found.retain(|range| self.known.never_shows(&text[range.clone()]));
        found
    }

    /// The committed pieces show, less the words that may be a password that was committed. What has been
    /// put in between them is judged like a leaf.
    fn hides_of_committed(&self, key: Key, text: &str) -> Vec<Range<usize>> {
        let policy = self.policy;
        let mut hidden = self.secrets_in(text);
        let mut judged = [policy.committed.pieces(text), hidden.clone()].concat();
        judged.sort_by_key(|range| range.start);
        for gap in ranges_outside(text, judged.into_iter(), Vec::new()) {
            // The quotes around it are too short to be found as pieces.
            let inserted = text[gap].trim_matches(['"', '\'']);
            let shown = match self.rule_for(key, inserted) {
                _ if self.known.never_shows(inserted) => Vec::new(),
                Rule::Hidden => self.shown_words(key, inserted),
                Rule::Committed => {
                    let pieces = policy.committed.pieces(inserted).into_iter();
                    pieces.map(|piece| &inserted[piece]).collect()
                }
                _ => vec![inserted],
            };
            let shown = shown.iter().map(|part| range_in(inserted, part));
            let others = ranges_outside(inserted, shown, Vec::new()).into_iter();
            hidden.extend(others.map(|range| range_in(text, &inserted[range])));
        }
        hidden.extend(policy.suspected_words(text));
        hidden.extend(self.words_after_secret_names(text));
        ranges_outside(text, iter::once(0..text.len()), hidden)
    }

    /// `marigold` in `password marigold`, `password = marigold` and the like, whatever the notation is.
    fn words_after_secret_names(&self, text: &str) -> Vec<Range<usize>> {
        let words = text.split(|c: char| c.is_whitespace() || "=:\"'".contains(c));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        let mut found = Vec::new();
        for pair in words.windows(2) {
            let is_name =
                looks::is_plain_name(pair[0].trim_start_matches('-')) && !pair[0].contains('/');
            let key = self.policy.key(pair[0]);
            let question = self
                .policy
                .question(Evidence::HIDDEN_DOCUMENT, key, pair[1]);
            if is_name
                && !may_be_flag(pair[1])
                && !is_prose_word(pair[1])
                && question.is_guessed()
                && !question.is_allowed()
            {
                found.push(range_in(text, pair[1]));
            }
        }
        found
    }

    /// The rule for a part of a leaf's text.
    fn rule_for(&self, key: Key, text: &str) -> Rule {
        let question = self.policy.question(Evidence::HIDDEN_DOCUMENT, key, text);
        question.in_hidden_text()
    }

    fn question<'l>(&self, leaf: &'l Leaf) -> Question<'l>
    where
        'a: 'l,
    {
        let names = || leaf.keys().chain(leaf.label.as_deref());
        let mut position = self.root.inside();
        for name in names() {
            position = position.below(name, &self.policy.allow_list);
        }
        let allow_list = &self.policy.allow_list;
        if position.key.user_choice == UserChoice::Nothing
            && allow_list.has_members_of(self.holder)
            && allow_list.has_member(&member_address(self.holder, &leaf.path))
        {
            position.key.user_choice = UserChoice::Allowed;
        }
        let is_its_key = |key: &String| leaf.path.is_empty() || names().any(|name| name == key);
        position.is_in_secret_member = self.known.never_shows(leaf.text())
            || self.evidence.secret_keys().iter().any(is_its_key);
        Question {
            policy: self.policy,
            evidence: self.evidence,
            position,
            text: leaf.text(),
        }
    }

    /// What shows of a command or a URL: flags, the names of variables, and harmless words.
    fn shown_words<'t>(&self, outer: Key, text: &'t str) -> Vec<&'t str> {
        let policy = self.policy;
        let mut shown = Vec::new();
        // A committed word alone may be one of a passphrase.
        let shows = |key, word| !matches!(self.rule_for(key, word), Rule::Hidden | Rule::Committed);
        for (number, word) in command_words(text).enumerate() {
            let key = Key::unnamed(outer.user_choice).below(word.name, &policy.allow_list);
            shown.extend(
                word.lead
                    .filter(|_| policy.shows_key(word.name, self.known)),
            );
            let value = unquote(word.value);
            let is_command = is_flag(value) || number == 0 && is_program_name(value);
            // On its own, a common word may be one of a passphrase.
            let is_distinctive = !word.name.is_empty() || value.contains(['.', ':', '/']);
            let has_harmless_host = |[_, host]: &[&'t str; 2]| {
                self.rule_for(key, host.trim_matches(['@', '/'])) == Rule::Harmless
            };
            if is_command && value != text || is_distinctive && shows(key, value) {
                shown.push(word.value);
            } else if let Some(parts) = scheme_and_host(value).filter(has_harmless_host) {
                shown.extend(parts);
            }
        }
        shown
    }
}
