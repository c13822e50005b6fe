//! Which leaves of a marked document are evidently open. Masking, mirrors and `diff` all ask here.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::candidate::Makeup;
use super::looks;
use super::rules::{Policy, could_be_secret};
use super::tables::names::{self, Weight};
use crate::hidden::Hidden;
use crate::store::secret::Reach;
use crate::syntax::encoding::decode_base64;
use crate::syntax::leaves::{self, Leaf, Step};
use crate::syntax::{pair, url};

/// A longer secret explains a document only as the whole of one leaf.
const LONGEST_SOUGHT: usize = 8 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Open,
    /// Open but for the known secrets at these places of its text.
    Partly(Vec<Range<usize>>),
    Hidden,
}

/// Why a document is marked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// It is a secret itself, or nothing explains its mark.
    Closed,
    /// The configuration puts a secret into it, but this version holds none that is known.
    Presumed,
    /// A known secret went into it, or it is not marked at all.
    Explained,
}

#[derive(Clone, Copy, PartialEq)]
enum Explainer {
    Secret,
    /// A secret that counts only as a whole word.
    Word,
    /// A store's value that is no secret, but carries a mark wherever it goes.
    Spared,
}

#[derive(Default)]
pub struct Openness {
    texts: Vec<Hidden<String>>,
    explainers: Vec<Explainer>,
    /// Built when a document is next judged.
    finder: OnceLock<Option<AhoCorasick>>,
    /// Hashes: of each key and text in a document that is secret as a whole, of each secret that is
    /// too ordinary or too long to be sought, and of each old leaf that a new one vouches for.
    facts: FxHashSet<u64>,
    hasher: RandomState,
    has_spared: bool,
}

#[derive(Hash)]
enum Fact<'a> {
    ClosedLeaf(&'a str, &'a str),
    Secret(&'a str),
    Sought(&'a str),
    Spared(&'a str),
    Vouched(&'a [Step], &'a str),
}

/// The leaves of one document, each with its verdict.
pub struct Judged {
    pub standing: Standing,
    pub leaves: Vec<(Leaf, Verdict)>,
}

impl Openness {
    fn note(&mut self, fact: Fact) -> bool {
        self.facts.insert(self.hasher.hash_one(fact))
    }

    fn knows(&self, fact: Fact) -> bool {
        self.facts.contains(&self.hasher.hash_one(fact))
    }

    fn seek(&mut self, text: &str, explainer: Explainer) {
        self.texts.push(Hidden::new(text.to_owned()));
        self.explainers.push(explainer);
        self.finder.take();
    }

    /// A secret that can explain the mark of a document which holds it.
    pub fn add_secret(&mut self, text: &str, reach: &Reach) {
        let explainer = match reach {
            Reach::Anywhere | Reach::Leaves(_) => Explainer::Secret,
            Reach::Word => Explainer::Word,
            _ => return,
        };
        self.note(Fact::Secret(text));
        if text.len() <= LONGEST_SOUGHT && self.note(Fact::Sought(text)) {
            self.seek(text, explainer);
        }
    }

    /// A secret that explains a mark only as the whole of a leaf.
    pub fn add_ordinary(&mut self, text: &str) {
        self.note(Fact::Secret(text.trim()));
    }

    /// Whether the whole of `text` is a known secret, however ordinary.
    pub fn is_secret(&self, text: &str) -> bool {
        self.knows(Fact::Secret(text))
    }

    pub fn add_spared(&mut self, text: &str) {
        if self.note(Fact::Spared(text)) && !text.is_empty() {
            self.seek(text, Explainer::Spared);
            self.has_spared = true;
        }
    }

    /// A value that is secret as a whole, so that its leaves are open nowhere.
    pub fn close(&mut self, value: &Value) {
        for leaf in leaves::of_value(value).into_iter().flatten() {
            if !self.knows(Fact::Spared(leaf.text())) {
                self.note(Fact::ClosedLeaf(closing_key(&leaf), leaf.text()));
            }
        }
    }

    /// Whether a marked text is marked only for a store's value that is no secret.
    pub fn is_spared(&self, policy: &Policy, key: &str, text: &str) -> bool {
        if !self.has_spared || names::weigh(key) != Weight::None || self.knows(Fact::Secret(text)) {
            return false;
        }
        self.knows(Fact::Spared(text)) || {
            let found = self.find(text);
            !found.is_empty()
                && found
                    .iter()
                    .all(|(_, explainer)| *explainer == Explainer::Spared)
                && is_open_around(policy, text, &found)
        }
    }

    /// An old leaf is open too if the new one at its path is, and differs only by a version.
    pub fn vouch(&mut self, policy: &Policy, old: &Value, new: &Value, makeup: Makeup) {
        let Some((old, new)) = leaves::of_value(old).zip(self.judge(policy, new, Some(makeup)))
        else {
            return;
        };
        let open = new
            .leaves
            .iter()
            .filter(|(_, verdict)| new.standing != Standing::Closed && *verdict == Verdict::Open);
        let open: FxHashMap<Vec<Step>, &Leaf> =
            open.map(|(leaf, _)| (leaf.identity(), leaf)).collect();
        let open_lines: FxHashSet<&str> = open
            .values()
            .filter(|leaf| is_line(leaf))
            .map(|leaf| leaf.text())
            .collect();
        for leaf in &old {
            let identity = leaf.identity();
            let is_kept_line = is_line(leaf) && open_lines.contains(leaf.text());
            if is_kept_line
                || open
                    .get(&identity)
                    .is_some_and(|new| differs_by_a_version(leaf, new))
            {
                self.note(Fact::Vouched(&identity, leaf.text()));
            }
        }
    }

    /// `None` if the value is no document. An unmarked one has no makeup.
    pub fn judge(&self, policy: &Policy, value: &Value, makeup: Option<Makeup>) -> Option<Judged> {
        let leaves = leaves::of_value(value)?;
        let found: Vec<_> = leaves.iter().map(|leaf| self.find(leaf.text())).collect();
        let is_explained = || {
            leaves.iter().zip(&found).any(|(leaf, found)| {
                !found.is_empty()
                    || self.knows(Fact::Secret(leaf.text()))
                    || self.holds_encoded(leaf.text())
            })
        };
        let standing = match makeup {
            Some(Makeup::Whole) => Standing::Closed,
            Some(_)
                if value
                    .as_str()
                    .is_some_and(|text| self.knows(Fact::Secret(text.trim()))) =>
            {
                Standing::Closed
            }
            Some(Makeup::Unknown) if !is_explained() => Standing::Closed,
            Some(Makeup::Composed) if !is_explained() => Standing::Presumed,
            _ => Standing::Explained,
        };
        let may_be_vouched = makeup != Some(Makeup::Whole);
        let judge = |(leaf, found): (Leaf, Vec<_>)| {
            let verdict = self.verdict(policy, &leaf, &found, standing, may_be_vouched);
            (leaf, verdict)
        };
        Some(Judged {
            standing,
            leaves: leaves.into_iter().zip(found).map(judge).collect(),
        })
    }

    fn verdict(
        &self,
        policy: &Policy,
        leaf: &Leaf,
        found: &[(Range<usize>, Explainer)],
        standing: Standing,
        may_be_vouched: bool,
    ) -> Verdict {
        let (key, text) = (leaf.meaning(), leaf.text());
        if text.is_empty() {
            return Verdict::Open;
        }
        let secrets: Vec<Range<usize>> = found
            .iter()
            .filter(|(_, explainer)| *explainer != Explainer::Spared)
            .map(|(range, _)| range.clone())
            .collect();
        let is_secret = says_secret(policy, leaf)
            || self.knows(Fact::Secret(text))
            || self.knows(Fact::ClosedLeaf(closing_key(leaf), text))
            || secrets.is_empty() && url::password_of(text).is_some();
        let is_open = || match standing {
            _ if may_be_vouched && self.knows(Fact::Vouched(&leaf.identity(), text)) => true,
            Standing::Closed => false,
            _ if !found.is_empty() && is_open_around(policy, text, found) => true,
            _ => secrets.is_empty() && is_evident(policy, key, text, standing),
        };
        match (is_secret || !is_open(), secrets.is_empty()) {
            (true, _) => Verdict::Hidden,
            (false, true) => Verdict::Open,
            (false, false) => Verdict::Partly(secrets),
        }
    }

    fn holds_encoded(&self, text: &str) -> bool {
        let unescaped = percent_encoding::percent_decode_str(text)
            .decode_utf8()
            .ok()
            .filter(|plain| plain != text);
        decode_base64(text)
            .or(unescaped.map(Cow::into_owned))
            .is_some_and(|plain| !self.find(&plain).is_empty())
    }

    /// The explainers in `text`, in order and without overlaps.
    fn find(&self, text: &str) -> Vec<(Range<usize>, Explainer)> {
        let build = || {
            let mut builder = AhoCorasick::builder();
            builder
                .match_kind(MatchKind::LeftmostLongest)
                .kind(Some(AhoCorasickKind::ContiguousNFA));
            builder.build(self.texts.iter().map(Hidden::expose)).ok()
        };
        let hits = self
            .finder
            .get_or_init(build)
            .iter()
            .flat_map(|finder| finder.find_iter(text));
        let found = hits.map(|hit| (hit.range(), self.explainers[hit.pattern().as_usize()]));
        found
            .filter(|(range, explainer)| {
                *explainer == Explainer::Secret || looks::stands_alone(text, range)
            })
            .collect()
    }
}

/// A part of a declared value is closed under any key, but for a switch or small number.
fn closing_key(leaf: &Leaf) -> &str {
    if looks::is_trivial(leaf.text()) {
        leaf.key()
    } else {
        ""
    }
}

fn is_line(leaf: &Leaf) -> bool {
    matches!(leaf.path.last(), Some(Step::Line(_)))
}

fn says_secret(policy: &Policy, leaf: &Leaf) -> bool {
    let key = leaf.meaning();
    let is_below_secret_key =
        !names::is_setting(key) && leaf.keys().any(|key| policy.is_secret_key(key));
    let has_secret_word = || {
        pair::labelled_words(leaf.text())
            .any(|(label, word)| could_be_secret(names::weigh(label), label, word))
    };
    policy.is_secret_key(key)
        || is_below_secret_key
        || could_be_secret(names::weigh(key), key, leaf.text()) && !policy.allows(key)
        || leaf.key() == leaves::COMMENT && has_secret_word()
}

/// Whether all that stands between the `found` parts is open.
fn is_open_around(policy: &Policy, text: &str, found: &[(Range<usize>, Explainer)]) -> bool {
    let ends = found
        .iter()
        .map(|(range, _)| range.start)
        .chain([text.len()]);
    let starts = [0]
        .into_iter()
        .chain(found.iter().map(|(range, _)| range.end));
    starts.zip(ends).all(|(start, end)| {
        let between = text[start..end].trim_matches(|c: char| !c.is_alphanumeric());
        between.is_empty() || is_evident(policy, "", between, Standing::Explained)
    })
}

/// Only what can't be a credential. That the configuration spells a value out says nothing, since
/// Terraform never prints a literal that goes into a hidden value.
fn is_evident(policy: &Policy, key: &str, text: &str, standing: Standing) -> bool {
    let is_image = text.rsplit_once(':').is_some_and(|(name, tag)| {
        let is_dotted = tag.contains('.') && is_version(tag);
        looks::is_name(name) && (is_dotted || names::is_revision(key))
            || looks::is_locator(name) && !name.contains("://") && names::is_revision(key)
    });
    let is_command = || {
        let is_plain = |word: &str| {
            word.starts_with("--") && looks::is_name(word)
                || is_evident(policy, "", pair::unquote(word), standing)
        };
        text.contains(" --") && text.split(' ').skip(1).all(is_plain)
    };
    matches!(
        text,
        "true" | "false" | "debug" | "info" | "warn" | "latest"
    ) || looks::is_small_number(text)
        || names::is_quantity(key) && looks::is_limit(text)
        || standing == Standing::Explained && looks::is_identifier(key, text)
        || policy.allowances.has_value(text)
        || is_version(text) && text.contains('.')
        || is_image
        || is_command()
}

fn is_version(word: &str) -> bool {
    looks::is_measure(word) && !word.ends_with(char::is_alphabetic)
        || word.starts_with(|c: char| c.is_ascii_digit() || c == 'v')
            && word.contains('.')
            && looks::is_measure(word)
}

fn is_hash(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|b| b.is_ascii_hexdigit())
}

fn differs_by_a_version(old: &Leaf, new: &Leaf) -> bool {
    let (key, old, new) = (new.meaning(), old.text(), new.text());
    let is_amount = |text: &str| {
        matches!(text, "true" | "false")
            || looks::is_small_number(text)
            || names::is_quantity(key) && looks::is_limit(text)
    };
    let [olds, news] = [old, new].map(|text| {
        text.split(|c: char| !c.is_alphanumeric() && c != '.')
            .collect::<Vec<_>>()
    });
    let is_revision = names::is_revision(key);
    // Without a word in common, a hash or a long number may as well be a secret.
    let has_common_word = olds
        .iter()
        .zip(&news)
        .any(|(old, new)| old == new && old.contains(char::is_alphabetic));
    let is_alike = |(old, new): (&&str, &&str)| {
        let are_versions = is_version(old)
            && is_version(new)
            && (old.contains(['.', 'v']) || looks::is_small_number(old));
        let are_revisions = [old, new]
            .iter()
            .all(|word| is_hash(word) || is_version(word));
        old == new
            || are_versions
            || are_revisions
                && (is_revision || has_common_word && is_hash(old) && old.len() == new.len())
    };
    is_amount(old) && is_amount(new)
        || olds.len() == news.len() && olds.iter().zip(&news).all(is_alike)
}
