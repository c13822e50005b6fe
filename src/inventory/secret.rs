//! What the inventory holds.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::origin::Origin;
use crate::hidden::Hidden;

/// Who says that a value is secret, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Authority {
    Suspected,
    Guessed,
    Marked,
    Declared,
    Given,
}

impl Authority {
    pub fn word(self) -> &'static str {
        match self {
            Self::Suspected => "suspected",
            Self::Guessed => "guessed",
            Self::Marked => "marked",
            Self::Declared => "declared",
            Self::Given => "given",
        }
    }
}

/// The rules of `docs/masking.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Rule {
    NoGuess,
    Allowed,
    Certificate,
    Harmless,
    Public,
    Plain,
    Explained,
    Committed,
    Hidden,
    Mistyped,
    Suspected,
    Ordinary,
    Guessed,
    Setting,
    Part,
    Declared,
    Given,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoGuess => "no-guess",
            Self::Allowed => "allowed",
            Self::Certificate => "certificate",
            Self::Harmless => "harmless",
            Self::Public => "public",
            Self::Plain => "plain",
            Self::Explained => "explained",
            Self::Committed => "committed",
            Self::Hidden => "hidden",
            Self::Mistyped => "mistyped",
            Self::Suspected => "suspected",
            Self::Ordinary => "ordinary",
            Self::Guessed => "guessed",
            Self::Setting => "setting",
            Self::Part => "part",
            Self::Declared => "declared",
            Self::Given => "given",
        }
    }
}

/// Where `scan` reports a secret. It is masked in more places than that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reported {
    /// It is nothing to rotate.
    Nowhere,
    /// Anywhere else, someone may have written the same by chance.
    WhereAssigned,
    Everywhere,
}

/// What `--allow` must name for a secret to show.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Allow {
    Nothing,
    Key(Hidden<String>),
    /// The key of each part. The inventory turns it into `Key`.
    OwnKey,
    /// A variable or an address, which frees its value wherever that is marked or guessed.
    Value(Hidden<String>),
    /// A declaration, which nothing else frees.
    Declaration(Hidden<String>),
    /// Both of these.
    DeclaredVariable(Hidden<String>),
}

impl Allow {
    /// Whether it frees the value wherever else that is marked or guessed.
    pub fn frees_value(&self) -> bool {
        matches!(self, Self::Value(_) | Self::DeclaredVariable(_))
    }

    pub fn is_declaration(&self) -> bool {
        matches!(self, Self::Declaration(_) | Self::DeclaredVariable(_))
    }
}

/// For `--explain`: the one member of a value that a secret stands for.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Member {
    pub place: MemberPlace,
    pub value: Hidden<String>,
    /// Each name and address with which `--allow` would show it.
    pub freed_by: Hidden<Vec<String>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum MemberPlace {
    /// It is all of the value.
    Whole,
    /// Its own address, such as `var.db.user`.
    At(Hidden<String>),
    /// It has no address that can be printed.
    Unknown,
}

/// The parts of one value that one rule masks.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Secret {
    pub origin: Origin,
    pub authority: Authority,
    pub rule: Rule,
    pub allow: Allow,
    pub reported: Reported,
    pub member: Option<Arc<Member>>,
    /// How many parts are masked wherever they stand, and how many only in place.
    #[serde(skip)]
    pub everywhere: usize,
    #[serde(skip)]
    pub in_place: usize,
}

impl Secret {
    pub fn new(origin: Origin, authority: Authority, rule: Rule, allow: Allow) -> Self {
        Self {
            origin,
            authority,
            rule,
            allow,
            reported: Reported::Nowhere,
            member: None,
            everywhere: 0,
            in_place: 0,
        }
    }
}

/// Texts to mask, and where.
pub type Targets = Vec<(String, Matching)>;

/// What a rule has said of one part of a value.
#[derive(Hash, Serialize, Deserialize)]
pub struct Decision {
    pub rule: Rule,
    pub key: String,
    /// Empty if it is about the value as a whole.
    pub text: String,
    /// A part that is spared has none.
    pub targets: Targets,
    /// It is masked only because it is not known to be public.
    pub may_become_public: bool,
    pub reported: Reported,
    pub member: Option<Arc<Member>>,
}

impl Decision {
    pub fn new(rule: Rule, key: &str, text: &str, targets: Targets) -> Self {
        Self {
            rule,
            key: key.to_owned(),
            text: text.to_owned(),
            targets,
            may_become_public: false,
            reported: Reported::Nowhere,
            member: None,
        }
    }

    pub fn reported(self, reported: Reported) -> Self {
        Self { reported, ..self }
    }

    pub fn is_everywhere(&self) -> bool {
        self.targets
            .iter()
            .any(|(_, matching)| !matching.is_in_place())
    }
}

/// A value, or the part of it under `key`, that a rule leaves readable.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spared {
    pub origin: Origin,
    pub key: Hidden<String>,
    pub rule: Rule,
}

/// One text to mask, and where.
#[derive(Clone, Debug)]
pub struct Target {
    pub text: Hidden<String>,
    pub matching: Matching,
    /// The index of the secret that it came from.
    pub secret: usize,
    /// Its key in that, unless it is all of it.
    pub part: Hidden<String>,
}

/// Which occurrences of a target's text are masked.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Matching {
    /// A plan has shown it to be public.
    Withdrawn,
    Anywhere,
    /// Not inside a longer word or number.
    Word,
    /// Only as all there is on a line.
    Line,
    /// Anywhere, but only these stretches of it: a document keeps its keys and its open leaves.
    Leaves(Vec<LeafRange>),
    /// Only where a string starts with it, as in `show -json`.
    Quoted,
    /// Any long enough piece.
    Pieces,
    /// Any piece that stands alone, since a public key repeats parts of the private one.
    KeyPieces,
    /// As `Anywhere` or `Word`, but not in a cell or a block that no secret can reach.
    Downstream {
        is_word: bool,
    },
    /// Only as the whole value at the end of these keys, and perhaps under any secret-like key too.
    At {
        path: Hidden<Vec<String>>,
        under_secret_keys: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct LeafRange {
    pub range: Range<usize>,
    /// It is a JSON number or boolean.
    pub needs_quotes: bool,
}

impl LeafRange {
    pub fn of_text(range: Range<usize>) -> Self {
        Self {
            range,
            needs_quotes: false,
        }
    }
}

impl Matching {
    pub fn is_in_place(&self) -> bool {
        matches!(
            self,
            Self::Withdrawn | Self::Line | Self::Quoted | Self::At { .. }
        )
    }

    /// Leaves it as it is if it is narrower already, or is for the generated pieces of a text.
    pub fn limit_to_downstream(&mut self) {
        if matches!(self, Self::Anywhere | Self::Word) {
            let is_word = *self == Self::Word;
            *self = Self::Downstream { is_word };
        }
    }
}

/// What to mask in the attribute into which one resource copies a sensitive one.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct MirrorRule {
    pub address: Hidden<String>,
    /// The keys that lead to each copy, without list indices.
    pub paths: Hidden<Vec<Vec<String>>>,
    /// Unmarked values that share such a path with a marked one, in another element of a list.
    pub clear: Hidden<Vec<String>>,
    /// The key and text of each leaf that shows.
    pub open: Hidden<Vec<(String, String)>>,
}
