//! What has been seen of a value, and of one text inside it. Nothing here is a verdict: `rules.rs` gives those.

use super::allow_list::AllowList;
use super::looks;
use super::names::{self, Key, UserChoice};
use super::report::{Candidate, Claim, MarkCause};
use super::tables::WRAPPINGS;
use crate::inventory::KnownTexts;
use crate::syntax::{is_compound, leaves_of_text, leaves_of_value};
use crate::value::scalar_text;

/// What is known of a whole value.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub claim: &'a Claim,
    /// It is a structure, a document or a script.
    pub is_compound: bool,
    /// It is marked, and a known secret inside it could be the cause.
    pub holds_secret: bool,
    /// Its text has been found to be no secret where it comes from, such as a store's plain entry.
    pub was_spared: bool,
    /// It is an old value, and the secret that has replaced it is masked everywhere.
    pub was_rotated: bool,
}

/// Where a text stands in its value.
#[derive(Clone, Copy, Default)]
pub struct Position<'a> {
    pub key: Key<'a>,
    pub depth: Depth,
    /// It is under a key where the configuration puts a secret, or in the data of a Kubernetes Secret.
    pub is_in_secret_member: bool,
    /// The key of a member beside it says secret.
    pub has_secret_sibling: bool,
}

/// The examples are for the value `{ url = "amqp://ann:plum@mq" }`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Depth {
    /// All of it.
    #[default]
    Whole,
    /// A leaf of its structure or document: `amqp://ann:plum@mq`.
    Member,
    /// A field or word of a text that has been judged already: `ann`.
    Piece,
}

impl Evidence<'static> {
    /// For a value that nothing marks.
    pub const UNMARKED: Self = Self::of_claim(&Claim::Unmarked);
    /// For a member of a secret.
    pub const PART: Self = {
        const CLAIM: &Claim = &Claim::Marked(MarkCause::Part);
        Self::of_claim(CLAIM)
    };
    /// For a document that is marked because a secret went into it.
    pub const HIDDEN_DOCUMENT: Self = {
        const CLAIM: &Claim = &Claim::Marked(MarkCause::Inside(Vec::new()));
        Self {
            is_compound: true,
            ..Self::of_claim(CLAIM)
        }
    };
}

impl<'a> Evidence<'a> {
    pub const fn of_claim(claim: &'a Claim) -> Self {
        Self {
            claim,
            is_compound: false,
            holds_secret: false,
            was_spared: false,
            was_rotated: false,
        }
    }

    pub fn of(candidate: &'a Candidate, known: &KnownTexts, allow_list: &AllowList) -> Self {
        let claim = &candidate.claim;
        let value = candidate.value.expose();
        let text = scalar_text(value).unwrap_or_default().trim();
        let is_compound = is_compound(value);
        // The search is costly, and only these marks leave a question that it can answer.
        let is_cause_in_doubt = match claim {
            Claim::Marked(MarkCause::Unknown) => is_compound,
            Claim::Marked(MarkCause::Inside(_)) => !is_compound,
            _ => false,
        };
        let is_secret = |text: &str| known.is_in(text) || allow_list.explains_mark(text);
        let holds_secret = is_cause_in_doubt
            && !known.is_secret(text)
            && (leaves_of_value(value).iter()).any(|leaf| is_secret(leaf.text()));
        let was_rotated = matches!(
            claim,
            Claim::Placed { successor: Some(now), .. } if known.is_masked(now.expose().trim())
        );
        Self {
            claim,
            is_compound,
            holds_secret,
            was_spared: known.is_spared(text),
            was_rotated,
        }
    }

    /// The keys, and names of pairs, under which the configuration puts a secret into the value.
    pub fn secret_keys(&self) -> &'a [String] {
        match self.claim {
            Claim::Stored(entry) => &entry.secret_keys,
            Claim::Marked(MarkCause::Inside(keys)) => keys,
            _ => &[],
        }
    }
}

impl<'a> Position<'a> {
    pub fn under(key: Key<'a>) -> Self {
        Self {
            key,
            ..Self::default()
        }
    }

    /// Where a candidate's whole value stands: under each step of its name, as in `prod/db/password`.
    pub fn of(candidate: &'a Candidate, evidence: &Evidence, allow_list: &AllowList) -> Self {
        let text = scalar_text(candidate.value.expose()).unwrap_or_default();
        let name = match &candidate.claim {
            Claim::Stored(entry) => entry.name.expose(),
            _ => candidate.name.expose(),
        };
        // A document's name, such as `db-credentials`, says nothing of each leaf in it. Nor does the name
        // `secret_string`, which only says how a provider hands the document over.
        let is_document = || evidence.is_compound && leaves_of_text(text.trim()).is_some();
        let is_nameless = match &candidate.claim {
            Claim::Marked(_) if evidence.is_compound && names::ends_in(name, WRAPPINGS) => true,
            Claim::Marked(MarkCause::Unknown) => evidence.holds_secret && is_document(),
            Claim::Marked(MarkCause::Inside(_)) | Claim::Stored(_) => is_document(),
            _ => false,
        };
        let mut key = Key::unnamed(user_choice(candidate, allow_list));
        if !is_nameless {
            for step in name.split('/') {
                key = key.below(step, allow_list);
            }
        }
        Self::under(key)
    }

    /// An item of the list that stands here, or a member of the map before its key is known.
    pub fn inside(self) -> Self {
        let depth = match self.depth {
            Depth::Whole | Depth::Member => Depth::Member,
            Depth::Piece => Depth::Piece,
        };
        Self { depth, ..self }
    }

    pub fn below(self, name: &'a str, allow_list: &AllowList) -> Self {
        Self {
            key: self.key.below(name, allow_list),
            ..self
        }
    }

    /// The same without its key, for a text that the key says nothing of.
    pub fn unnamed(self) -> Self {
        Self {
            key: Key::unnamed(self.key.user_choice),
            has_secret_sibling: false,
            ..self
        }
    }

    /// A field or word of the text that stands here.
    pub fn piece(self) -> Self {
        Self {
            depth: Depth::Piece,
            ..self
        }
    }

    /// Whether the key or a sibling suggests a setting for `text`, such as `user = "shop"`. Beside a
    /// password, three words or more may be a passphrase, and a number may be a PIN.
    pub fn suggests_setting(&self, text: &str) -> bool {
        names::names_a_setting(self.key.name)
            || self.has_secret_sibling
                && looks::word_count(text) < looks::PASSPHRASE_WORDS
                && !looks::is_number(text)
    }
}

/// What the user's options say of a candidate as a whole.
fn user_choice(candidate: &Candidate, allow_list: &AllowList) -> UserChoice {
    let text = scalar_text(candidate.value.expose()).unwrap_or_default();
    // Two variables may hold one value, and allowing one says nothing of the other.
    let is_allowed_copy = candidate.claim != Claim::Declared && allow_list.has_text(text.trim());
    if matches!(candidate.claim, Claim::Given | Claim::GivenFile) {
        UserChoice::Given
    } else if allow_list.frees(candidate) || is_allowed_copy {
        UserChoice::Allowed
    } else {
        UserChoice::Nothing
    }
}
