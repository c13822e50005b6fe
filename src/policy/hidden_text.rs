//! What shows inside a value that Terraform hides: in `diff`, in `show -json` and in a mirror.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::looks;
use super::names::Key;
use super::report::MarkCause;
use super::rules::{Basis, Masked, Policy};
use super::tables::words;
use crate::hidden::Hidden;
use crate::store::secret::{Reach, Rule, Stretch};
use crate::syntax::encoding::decode_base64;
use crate::syntax::leaves::{self, Leaf, Step};
use crate::syntax::node::range_in;
use crate::syntax::{pair, url};

/// A longer secret is found only as the whole of a leaf.
const LONGEST_SOUGHT: usize = 8 * 1024;
/// Enough keys to recognise a copy; keeping all would cost depth times leaves.
const KEYS_OF_A_COPY: usize = 8;

/// The secrets of a run, and the parts of declared values, to be recognised in hidden text.
#[derive(Default)]
pub struct KnownTexts {
    sought: Vec<Hidden<String>>,
    finder: OnceLock<Option<AhoCorasick>>,
    hashes: FxHashSet<u64>,
    hasher: RandomState,
}

impl KnownTexts {
    /// A switch or small number is a secret only under its own key.
    fn hash(&self, key: &str, text: &str, is_secret: bool) -> u64 {
        self.hasher.hash_one((
            if looks::is_trivial(text) { key } else { "" },
            text,
            is_secret,
        ))
    }

    /// One that is no secret is a store's entry that was spared. One that `is_distinctive` is found
    /// inside longer texts too.
    pub fn add(&mut self, key: &str, text: &str, is_secret: bool, is_distinctive: bool) {
        if self.hashes.insert(self.hash(key, text, is_secret))
            && is_distinctive
            && text.len() <= LONGEST_SOUGHT
        {
            self.sought.push(Hidden::new(text.to_owned()));
            self.finder.take();
        }
    }

    /// A part that has turned out to be public hides nothing.
    pub fn remove(&mut self, text: &str) {
        self.hashes.remove(&self.hash("", text, true));
    }

    pub fn has(&self, key: &str, text: &str, is_secret: bool) -> bool {
        self.hashes.contains(&self.hash(key, text, is_secret))
    }

    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let finder = self.finder.get_or_init(|| {
            let mut builder = AhoCorasick::builder();
            builder
                .match_kind(MatchKind::LeftmostLongest)
                .kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.build(self.sought.iter().map(Hidden::expose)).ok()
        });
        let hits = finder.iter().flat_map(move |finder| finder.find_iter(text));
        let stands_alone = move |range: &Range<usize>| {
            !text[..range.start].ends_with(char::is_alphanumeric)
                && !text[range.end..].starts_with(char::is_alphanumeric)
        };
        hits.map(|hit| hit.range()).filter(stands_alone)
    }

    /// Whether a key, or the name of a pair, shows in hidden text.
    pub fn shows_key(&self, policy: &Policy, key: &str) -> bool {
        let is_shown_as_leaf = || {
            policy
                .question(Key::default(), key, Basis::Explained)
                .in_hidden_text()
                .1
                == Masked::Nowhere
        };
        !self.has("", key, true)
            && (looks::is_name(key) || key == leaves::COMMENT || is_shown_as_leaf())
    }

    /// Whether a known text inside the value is the reason for its mark.
    pub fn explain(&self, value: &Value) -> bool {
        let holds_one = |text: &str| self.find(text).next().is_some();
        let explains = |leaf: &Leaf| {
            let (key, text) = (leaf.meaning(), leaf.text());
            let unescaped = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
            self.has(key, text, true)
                || holds_one(text)
                || holds_one(&unescaped)
                || decode_base64(text).is_some_and(|text| holds_one(&text))
        };
        let leaves = leaves::of_value(value);
        !value
            .as_str()
            .is_some_and(|text| self.has("", text.trim(), true))
            && leaves
                .iter()
                .any(|leaf| !leaf.path.is_empty() && explains(leaf))
    }
}

pub struct JudgedLeaf {
    pub leaf: Leaf,
    /// The stretches of its text that do not show.
    pub hidden: Vec<Range<usize>>,
    /// A known secret is in it, so its old value was probably one too.
    pub holds_secret: bool,
}

/// One hidden value.
#[derive(Clone, Copy)]
pub struct HiddenText<'a> {
    pub(super) policy: &'a Policy,
    pub(super) known: &'a KnownTexts,
    pub(super) key: Key<'a>,
    pub(super) basis: Basis,
    pub(super) secret_keys: &'a [String],
}

impl<'a> HiddenText<'a> {
    pub(super) fn of_marked(
        policy: &'a Policy,
        known: &'a KnownTexts,
        name: &'a str,
        value: &Value,
        cause: &'a MarkCause,
    ) -> Self {
        let (basis, secret_keys) = match cause {
            MarkCause::Inside(keys) => (Basis::Explained, &keys[..]),
            MarkCause::Unknown if known.explain(value) => (Basis::Explained, &[][..]),
            _ => (Basis::Declared, &[][..]),
        };
        let key = Key::new(name, policy.allowances());
        Self {
            policy,
            known,
            key,
            basis,
            secret_keys,
        }
    }

    /// Whether it is a secret as a whole.
    pub fn is_declared(&self) -> bool {
        self.basis <= Basis::Declared
    }

    pub fn judge(&self, leaf: Leaf) -> JudgedLeaf {
        let (allowances, text) = (self.policy.allowances(), leaf.text());
        // A store's attribute says secret of every entry, so an outer name counts only for a lone value.
        let outer = if leaf.keys().next().is_some() {
            Key {
                is_allowed: self.key.is_allowed,
                ..Key::default()
            }
        } else {
            self.key
        };
        let names = || leaf.keys().chain(leaf.label.as_deref());
        let key = names().fold(outer, |key, name| key.below(name, allowances));
        let is_fed = |secret: &String| {
            if leaf.path.is_empty() {
                secret.is_empty()
            } else {
                names().any(|name| name == secret)
            }
        };
        let is_secret =
            self.known.has(leaf.meaning(), text, true) || self.secret_keys.iter().any(is_fed);
        let basis = if is_secret && !self.is_declared() {
            Basis::Declared
        } else {
            self.basis
        };
        let (rule, masked) = self.policy.question(key, text, basis).in_hidden_text();
        let is_key = (leaf.is_name_of_pair
            || leaves::is_flag(text) && matches!(leaf.path.last(), Some(Step::Item(..))))
            && self.known.shows_key(self.policy, text);
        let mut shown = match rule {
            _ if masked == Masked::Nowhere || is_key && basis != Basis::Given => {
                Vec::from_iter(Some(0..text.len()))
            }
            Rule::Hidden if !key.weight.says_secret() => self.shown_words(text),
            _ => Vec::new(),
        };
        let secrets: Vec<Range<usize>> = self
            .known
            .find(text)
            .filter(|range| self.known.has("", &text[range.clone()], true))
            .collect();
        let holds_secret = is_secret || !secrets.is_empty();
        shown.push(text.len()..text.len());
        let starts = [0].into_iter().chain(shown.iter().map(|range| range.end));
        let gaps = starts
            .zip(&shown)
            .map(|(start, next)| range_in(text, text[start..next.start].trim()));
        let mut hidden: Vec<Range<usize>> = gaps
            .chain(secrets.into_iter().filter(|_| rule != Rule::Allowed))
            .filter(|range| !range.is_empty())
            .collect();
        hidden.sort_by_key(|range| range.start);
        hidden.dedup_by(|next, merged| {
            let touches = next.start <= merged.end;
            merged.end = if touches {
                merged.end.max(next.end)
            } else {
                merged.end
            };
            touches
        });
        JudgedLeaf {
            leaf,
            hidden,
            holds_secret,
        }
    }

    /// What shows of a command or a URL: flags, the names of variables, and harmless words.
    fn shown_words(&self, text: &str) -> Vec<Range<usize>> {
        let (mut shown, mut label) = (Vec::new(), "");
        for (number, word) in pair::shell_words(text).enumerate() {
            let labelled = word.split_once('=').filter(|(name, value)| {
                !value.is_empty() && (leaves::is_flag(name) || pair::is_variable_name(name))
            });
            let (key, value) = labelled.unwrap_or((label, word));
            label = if leaves::is_flag(word) { word } else { "" };
            let is_command = word.len() < text.len()
                && (leaves::is_flag(word) || number == 0 && words::is_program(word));
            let start = range_in(text, word).start;
            shown.extend(
                labelled
                    .filter(|_| self.known.shows_key(self.policy, key))
                    .map(|_| start..start + key.len() + 1),
            );
            let (key, bare) = (
                Key::new(key, self.policy.allowances()),
                pair::unquote(value),
            );
            let (rule, _) = self.policy.question(key, bare, self.basis).in_hidden_text();
            // On its own, a common word may be one of a passphrase.
            let is_distinctive = !key.name.is_empty() || bare.contains(['.', ':', '/']);
            if is_command
                || rule == Rule::Allowed
                || matches!(rule, Rule::Harmless | Rule::Public) && is_distinctive
            {
                shown.push(range_in(text, value));
            } else if !key.weight.says_secret() {
                let is_harmless = |host: &&str| {
                    self.policy
                        .question(Key::default(), host, self.basis)
                        .in_hidden_text()
                        .0
                        == Rule::Harmless
                };
                let parts = url::scheme_and_host(bare)
                    .filter(|[_, host]| is_harmless(&host.trim_matches(['@', '/'])));
                shown.extend(parts.into_iter().flatten().map(|part| range_in(text, part)));
            }
        }
        shown
    }

    /// How a copy of the whole value is found in the output, with what does not show of it.
    pub(super) fn targets(&self, value: &Value) -> Vec<(String, Reach)> {
        let mut targets = Vec::new();
        for leaf in leaves::of_structure(value) {
            let text = leaf.scalar.value.as_str().unwrap_or(leaf.text());
            if let Some(inner) = leaves::inside(&leaf) {
                let stretches: Vec<Stretch> = inner
                    .into_iter()
                    .flat_map(|leaf| self.stretches(leaf, text))
                    .collect();
                let reach = if self.is_declared() {
                    Reach::Leaves
                } else {
                    Reach::QuotedLeaves
                };
                // A declared script is searched for as a whole.
                let is_needed = !stretches.is_empty()
                    && !(self.is_declared() && leaves::of_text(text).is_none());
                targets.extend(is_needed.then(|| (text.to_owned(), reach(stretches))));
            } else {
                let keys: Vec<String> = [self.key.name]
                    .into_iter()
                    .chain(leaf.keys())
                    .map(str::to_owned)
                    .collect();
                let keys = keys[keys.len().saturating_sub(KEYS_OF_A_COPY)..].to_vec();
                let whole = Stretch {
                    range: 0..text.len(),
                    needs_quotes: false,
                };
                // A copy is compared as it is printed, which escapes would change.
                let reach = match leaf.path.is_empty()
                    || text.contains(|c: char| c.is_control() || "\"\\<>&".contains(c))
                {
                    true => Reach::QuotedLeaves(vec![whole]),
                    false => Reach::Copy(Hidden::new(keys)),
                };
                let text = text.to_owned();
                targets.extend((!self.judge(leaf).hidden.is_empty()).then_some((text, reach)));
            }
        }
        targets
    }

    /// A leaf that is written with escapes goes whole or not at all.
    fn stretches(&self, leaf: Leaf, document: &str) -> Vec<Stretch> {
        let JudgedLeaf { leaf, hidden, .. } = self.judge(leaf);
        let (written, needs_quotes) = (
            &document[leaf.scalar.range.clone()],
            leaf.scalar.needs_quotes,
        );
        let start = range_in(document, written.trim()).start;
        let ranges = match written.trim() == leaf.text() && !needs_quotes {
            true => hidden
                .into_iter()
                .map(|range| start + range.start..start + range.end)
                .collect(),
            false => Vec::from_iter((!hidden.is_empty()).then_some(leaf.scalar.range)),
        };
        ranges
            .into_iter()
            .map(|range| Stretch {
                range,
                needs_quotes,
            })
            .collect()
    }
}
