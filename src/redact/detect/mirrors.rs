//! Says which values of a rendered resource are unmarked copies of sensitive ones.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::inventory::MirrorRule;
use crate::policy::{Mirror, MirrorKind};
use crate::redact::view::{is_kept_by_folding, unescape};

/// The same for an address or value however it is quoted.
fn canonical(text: &[u8]) -> Vec<u8> {
    let unescaped = unescape(text);
    let text = unescaped.as_ref().map_or(text, |view| &view.text);
    let is_telling = |byte: &u8| *byte == b'-' || is_kept_by_folding(*byte);
    text.iter().copied().filter(is_telling).collect()
}

fn joined(path: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    path.into_iter()
        .flat_map(|key| [canonical(key.as_ref()), vec![0]].concat())
        .collect()
}

#[derive(Clone, Default)]
pub struct MirrorPaths {
    paths: FxHashSet<Vec<u8>>,
    clear: FxHashSet<Vec<u8>>,
    /// The key and text of each leaf that shows, joined.
    open: FxHashSet<Vec<u8>>,
}

/// What the state and the saved plan say, by resource address.
#[derive(Clone, Default)]
pub struct Mirrors(FxHashMap<Vec<u8>, MirrorPaths>);

impl Mirrors {
    pub fn add(&mut self, rule: &MirrorRule) {
        let marked = self
            .0
            .entry(canonical(rule.address.expose().as_bytes()))
            .or_default();
        marked.paths.extend(rule.paths.expose().iter().map(joined));
        marked.clear.extend(
            rule.clear
                .expose()
                .iter()
                .map(|text| canonical(text.as_bytes())),
        );
        marked.open.extend(
            rule.open
                .expose()
                .iter()
                .map(|(key, text)| joined([key, text])),
        );
    }

    pub fn at(&self, address: &[u8]) -> Option<&MirrorPaths> {
        if self.0.is_empty() {
            None
        } else {
            self.0.get(&canonical(address))
        }
    }
}

/// The resource being printed, where it has a mirror.
#[derive(Clone)]
pub struct Mirrored {
    /// What is known of its type.
    pub rule: Option<&'static Mirror>,
    pub marked: MirrorPaths,
}

impl Mirrored {
    /// The path of the copy, where `path` lies in the marked attribute.
    pub fn copy_of<'a>(&self, path: &[&'a [u8]]) -> Option<Vec<&'a [u8]>> {
        let rule = self
            .rule
            .filter(|rule| rule.kind == MirrorKind::SamePaths)?;
        let below = path.strip_prefix(&[rule.marked.as_bytes()][..])?;
        Some(
            rule.copy
                .iter()
                .map(|key| key.as_bytes())
                .chain(below.iter().copied())
                .collect(),
        )
    }

    /// Learns from a `(sensitive value)` in the original, whose twin in the copy is then masked.
    pub fn saw_hidden(&mut self, copy: &[&[u8]]) {
        self.marked.paths.insert(joined(copy));
    }

    /// Learns from a value in the open. A plan shows no list indices, so this is what tells one
    /// element's plain value from another's secret.
    pub fn saw_clear(&mut self, value: &[u8]) {
        self.marked.clear.insert(canonical(value));
    }

    pub fn hides(&self, path: &[&[u8]]) -> bool {
        let mut prefix = Vec::new();
        !self.marked.paths.is_empty()
            && path.iter().any(|key| {
                prefix.extend(joined([key]));
                self.marked.paths.contains(&prefix)
            })
    }

    pub fn is_open(&self, key: &[u8], value: &[u8]) -> bool {
        !self.marked.open.is_empty() && self.marked.open.contains(&joined([key, value]))
    }

    pub fn is_clear(&self, value: &[u8]) -> bool {
        self.marked.clear.contains(&canonical(value))
    }
}
