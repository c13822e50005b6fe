//! Judges a value by the key or path that it stands under.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::inventory::{Matching, Target};
use crate::policy::{Placement, Policy};
use crate::redact::legend::Legend;
use crate::redact::span::{KeyNumber, MaskReason, Span};

/// Keys with which plan JSON wraps the value of a variable, an output or an expression.
const WRAPPERS: &[&[u8]] = &[b"value", b"constant_value", b"default", b"before", b"after"];

#[derive(Clone, Default)]
struct Places {
    /// The secret that is this value under any secret-like key.
    under_secret_keys: Option<usize>,
    /// The secret that is this value at the end of each path.
    at_paths: FxHashMap<Vec<Vec<u8>>, usize>,
}

#[derive(Clone)]
pub struct KeyedValues {
    pub policy: Arc<Policy>,
    replacement: String,
    legend: Option<Arc<Legend>>,
    places: FxHashMap<Vec<u8>, Places>,
    pub own_names: BTreeSet<String>,
    longest_path: usize,
}

impl KeyedValues {
    pub fn new(policy: Arc<Policy>, replacement: &str, legend: Option<Arc<Legend>>) -> Self {
        Self {
            policy,
            legend,
            replacement: replacement.to_owned(),
            places: FxHashMap::default(),
            own_names: BTreeSet::new(),
            longest_path: 0,
        }
    }

    pub fn extend(&mut self, targets: &[Target]) {
        for target in targets {
            let text = target.text.expose();
            let Matching::At {
                path,
                under_secret_keys,
            } = &target.matching
            else {
                continue;
            };
            let keys = path.expose().as_slice();
            let places = self.places.entry(text.as_bytes().to_vec()).or_default();
            if *under_secret_keys {
                places.under_secret_keys.get_or_insert(target.secret);
            }
            if keys == [""] {
                continue;
            }
            self.own_names
                .extend(keys.first().filter(|_| keys.len() == 1).cloned());
            self.longest_path = self.longest_path.max(keys.len());
            let path = keys.iter().map(|key| key.as_bytes().to_vec()).collect();
            places.at_paths.entry(path).or_insert(target.secret);
        }
    }

    pub fn has_places(&self) -> bool {
        !self.places.is_empty()
    }

    pub fn is_placed(&self, value: &[u8]) -> bool {
        self.places.contains_key(value)
    }

    pub fn may_become_placed(&self, begun: &[u8]) -> bool {
        !begun.is_empty() && self.places.keys().any(|value| value.starts_with(begun))
    }

    /// The secret that `value` is at `path`.
    pub fn placed(&self, path: &[&[u8]], value: &[u8]) -> Option<MaskReason> {
        let places = self.places.get(value)?;
        let at = |keys: &[&[u8]]| {
            places
                .at_paths
                .get(&keys.iter().map(|key| key.to_vec()).collect::<Vec<_>>())
        };
        let by_path = (1..=path.len().min(self.longest_path))
            .find_map(|length| at(&path[path.len() - length..]));
        let is_under_secret_key = || {
            path.last()
                .is_some_and(|key| self.policy.is_secret_key(&key.to_str_lossy()))
        };
        let secret = by_path
            .copied()
            .or(places.under_secret_keys.filter(|_| is_under_secret_key()));
        secret.map(MaskReason::Secret)
    }

    pub fn key_number(&self, key: &[u8]) -> KeyNumber {
        self.legend
            .as_ref()
            .map(|legend| legend.key_number(key))
            .unwrap_or_default()
    }

    /// The secret in the value at `range`, which stands under `key`.
    pub fn guessed(
        &self,
        key: &[u8],
        text: &[u8],
        range: Range<usize>,
        placement: Placement,
    ) -> Option<Span> {
        let value = text[range.clone()].to_str_lossy();
        let guess = self.policy.guess(&key.to_str_lossy(), &value, placement)?;
        let is_masked_already = !self.replacement.is_empty()
            && value[guess.range.start..].starts_with(&self.replacement);
        let reason = MaskReason::Guess {
            what: "a value under a secret-like key",
            key: self.key_number(key),
            is_remembered: guess.is_remembered,
        };
        (!is_masked_already).then(|| Span::new(range.start + guess.range.start..range.end, reason))
    }

    /// What is to be masked of a value under `key`, for whichever reason.
    pub fn judge(
        &self,
        key: &[u8],
        text: &[u8],
        range: Range<usize>,
        placement: Placement,
    ) -> impl Iterator<Item = Span> + use<> {
        let placed = self
            .placed(&[key], &text[range.clone()])
            .map(|reason| Span::new(range.clone(), reason));
        placed
            .into_iter()
            .chain(self.guessed(key, text, range, placement))
    }

    /// As `judge`, for a value of a JSON document. The last key alone is the pair finder's job.
    pub fn judge_json<'a>(
        &self,
        keys: impl DoubleEndedIterator<Item = &'a [u8]> + Clone,
        text: &[u8],
        range: Range<usize>,
        is_string: bool,
    ) -> Option<Span> {
        let value = &text[range.clone()];
        let mut meaningful = keys.clone().filter(|key| !WRAPPERS.contains(key));
        if self.is_placed(value) {
            let mut path: Vec<&[u8]> = meaningful
                .clone()
                .rev()
                .take(self.longest_path + 1)
                .collect();
            path.reverse();
            if let Some(reason) = self.placed(&path, value) {
                return Some(Span::new(range, reason));
            }
        }
        let is_wrapped = keys
            .clone()
            .next_back()
            .is_some_and(|key| WRAPPERS.contains(&key));
        let key = meaningful.next_back().filter(|_| is_wrapped && is_string)?;
        self.guessed(key, text, range, Placement::Value)
    }
}
