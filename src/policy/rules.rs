//! The rules. Evidence goes in, and a rule and a reach come out. The first row that holds decides.

use std::sync::RwLock;

use super::allow_list::AllowList;
use super::committed::CommittedText;
use super::evidence::{Depth, Evidence, Position};
use super::names::{self, Key, UserChoice};
use super::public::{self, PublicText, Trust};
use super::report::{Claim, InputRole, MarkCause, OpenLeaf};
use super::tables::{Weight, is_password_argument, is_stock_word, is_terraform_word};
use super::{guesses, harmless, looks};
use crate::inventory::Rule;
use crate::locking::{read, write};
use crate::syntax::url_password;

pub struct Policy {
    pub makes_guesses: bool,
    pub allow_list: AllowList,
    /// With `--explain`, each member of a value is a secret of its own, so that it gets advice of its own.
    pub explains: bool,
    pub(super) committed: CommittedText,
    public: RwLock<PublicText>,
}

/// One text, with all that the rules may ask about it.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub policy: &'a Policy,
    /// Of the value that the text is, or is in.
    pub evidence: Evidence<'a>,
    pub position: Position<'a>,
    pub text: &'a str,
}

/// Where a text is masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Nowhere,
    /// As the whole value of its own name, or of a key that says secret.
    InPlace,
    /// Wherever it stands, but in the blocks and values that no secret can reach.
    Downstream,
    Everywhere,
}

type Rules = &'static [(Rule, Reach, fn(&Question) -> bool)];

/// What is searched for in the output.
#[rustfmt::skip]
const SEARCH: Rules = {
    use Reach::*;
    &[
        (Rule::Given,       InPlace,    |q| q.is_given() && looks::is_trivial(q.text)),
        (Rule::Given,       Everywhere, |q| q.is_given()),
        (Rule::NoGuess,     Nowhere,    |q| q.is_unmarked() && !(q.policy.makes_guesses && q.is_guessed())),
        (Rule::Allowed,     Nowhere,    |q| q.is_allowed()),
        (Rule::Certificate, Nowhere,    |q| looks::is_public_key(q.text)),
        (Rule::Harmless,    Nowhere,    |q| q.may_be_spared() && q.is_harmless()),
        (Rule::Public,      Nowhere,    |q| q.may_be_spared() && q.is_public()),
        (Rule::Plain,       Nowhere,    |q| q.may_be_spared() && q.is_plain_entry() && !q.is_generated()),
        (Rule::Explained,   Nowhere,    |q| q.is_explained() && !q.is_guessed() && !q.is_generated()),
        (Rule::Ordinary,    InPlace,    |q| q.is_ordinary()),
        (Rule::Declared,    Everywhere, |q| q.is_declared()),
        (Rule::Suspected,   Everywhere, |q| q.is_placed() && (q.evidence.was_rotated || q.is_distinctive())),
        (Rule::Suspected,   Downstream, |q| q.is_placed()),
        (Rule::Setting,     Downstream, |q| q.is_traced_part() && q.is_setting()),
        (Rule::Part,        Everywhere, |q| !q.is_unmarked()),
        (Rule::Guessed,     Everywhere, |q| q.key_leaves_no_doubt() || q.is_generated()),
        (Rule::Guessed,     InPlace,    |_| true),
    ]
};

/// What shows inside a value that Terraform hides. What is searched for is masked there besides. Of a
/// committed leaf, only the committed pieces show.
#[rustfmt::skip]
const HIDDEN_TEXT: Rules = {
    use Reach::*;
    &[
        (Rule::Allowed,     Nowhere, |q| q.is_allowed()),
        (Rule::Declared,    InPlace, |q| q.evidence.is_secret_as_a_whole() || q.position.is_in_secret_member),
        (Rule::Certificate, Nowhere, |q| looks::is_public_key(q.text)),
        (Rule::Harmless,    Nowhere, |q| q.may_be_spared() && q.is_harmless()),
        (Rule::Public,      Nowhere, |q| q.may_be_spared() && q.is_public()),
        (Rule::Committed,   Nowhere, |q| q.may_show_committed_text() && q.has_committed_text()),
        (Rule::Hidden,      InPlace, |_| true),
    ]
};

/// The kinds of value that the rules speak of.
impl Evidence<'_> {
    pub fn is_given(&self) -> bool {
        matches!(self.claim, Claim::Given | Claim::GivenFile)
    }

    /// The configuration calls it secret, or it has a mark that nothing explains.
    fn is_declared(&self) -> bool {
        match self.claim {
            Claim::Declared | Claim::Marked(MarkCause::Whole) => true,
            Claim::Marked(MarkCause::Unknown) => !self.holds_secret,
            _ => false,
        }
    }

    /// It comes out of a secret or a store, goes into a secret, or stands in a secret's place.
    fn is_part(&self) -> bool {
        match self.claim {
            Claim::Marked(MarkCause::Part) | Claim::Stored(_) | Claim::Derived(_) => true,
            Claim::Input(role) => *role == InputRole::Alone,
            Claim::Placed { .. } => !self.was_spared,
            // A line whose secret is not known, such as an old one, goes whole.
            Claim::Marked(MarkCause::Inside(_)) => {
                !self.is_compound && !self.was_spared && !self.holds_secret
            }
            _ => false,
        }
    }

    /// Nothing but its name or its looks could make it a secret.
    fn is_unmarked(&self) -> bool {
        match self.claim {
            Claim::Unmarked | Claim::Arguments | Claim::Guessed => true,
            Claim::Beside(_) | Claim::Echo | Claim::Mistyped(_) => true,
            Claim::Placed { .. } => self.was_spared,
            _ => false,
        }
    }

    /// No leaf of it shows in hidden text.
    pub fn is_secret_as_a_whole(&self) -> bool {
        self.is_given() || self.is_declared() || *self.claim == Claim::Marked(MarkCause::Part)
    }
}

impl Question<'_> {
    pub fn search(&self) -> (Rule, Reach) {
        self.first_of(SEARCH)
    }

    pub fn in_hidden_text(&self) -> Rule {
        self.first_of(HIDDEN_TEXT).0
    }

    fn first_of(&self, rules: Rules) -> (Rule, Reach) {
        let first = rules.iter().find(|(.., holds)| holds(self));
        first.map_or((Rule::Declared, Reach::Everywhere), |row| (row.0, row.1))
    }

    pub fn is_given(&self) -> bool {
        self.evidence.is_given() && self.position.depth != Depth::Piece
    }

    pub fn is_declared(&self) -> bool {
        self.evidence.is_declared() && self.position.depth == Depth::Whole
    }

    fn is_part(&self) -> bool {
        let is_member_of_declared = self.evidence.is_declared() && !self.is_declared();
        // A secret is often made of a name too, as in `upper(var.project)`, but a name has fewer words.
        let is_changed_passphrase = *self.evidence.claim == Claim::Input(InputRole::Changed)
            && looks::word_count(self.text) >= looks::PASSPHRASE_WORDS;
        let is_from_secret = is_member_of_declared
            || is_changed_passphrase
            || self.evidence.is_part()
            || self.position.is_in_secret_member;
        is_from_secret && self.position.depth != Depth::Piece
    }

    /// The data of an unmarked Secret manifest has no trace that could tell where it arrives.
    fn is_traced_part(&self) -> bool {
        self.is_part() && !self.evidence.is_unmarked()
    }

    pub fn is_unmarked(&self) -> bool {
        self.evidence.is_unmarked() && !self.position.is_in_secret_member
    }

    /// It only stands beside a secret: in a document whose mark that explains, or as a word of its text.
    fn is_explained(&self) -> bool {
        !(self.is_given() || self.is_declared() || self.is_part() || self.is_unmarked())
    }

    /// It is in a store that says it is not encrypted.
    fn is_plain_entry(&self) -> bool {
        let is_plain = matches!(self.evidence.claim, Claim::Stored(entry) if entry.is_plain);
        is_plain && self.is_part() && !self.position.is_in_secret_member
    }

    /// It stands where the configuration puts a secret that tfsafe does not hold.
    fn is_placed(&self) -> bool {
        matches!(self.evidence.claim, Claim::Placed { .. }) && !self.is_unmarked()
    }

    pub fn is_allowed(&self) -> bool {
        let allow_list = &self.policy.allow_list;
        // Two variables may hold one value, and allowing one says nothing of the other.
        let is_copy = || !self.is_declared() && allow_list.has_text(self.text);
        match self.position.key.user_choice {
            UserChoice::Nothing => allow_list.has_value(self.text) || is_copy(),
            user_choice => user_choice == UserChoice::Allowed,
        }
    }

    /// Neither a declaration nor its key calls this very text a secret.
    fn may_be_spared(&self) -> bool {
        !self.is_declared() && !self.is_unmarked() && !self.position.key.weight.says_secret()
    }

    pub fn is_guessed(&self) -> bool {
        guesses::could_be_secret(self.position.key, self.text)
    }

    /// A flag such as `kind: Secret` covers settings too, so a key that names one outranks it.
    fn key_leaves_no_doubt(&self) -> bool {
        let key = self.position.key;
        key.weight.leaves_no_doubt()
            && !(key.weight == Weight::Flagged && names::names_a_setting(key.name))
    }

    fn is_harmless(&self) -> bool {
        harmless::is_harmless(self.position.key.name, self.text)
    }

    fn is_public(&self) -> bool {
        public::trust_needed(self.position.key, self.text)
            .is_some_and(|trust| self.policy.is_public(self.text, trust))
    }

    fn is_setting(&self) -> bool {
        !self.position.key.weight.says_secret()
            && self.position.suggests_setting(self.text)
            && !looks::is_generated(self.text)
            && self.policy.suspected_words(self.text).is_empty()
            && url_password(self.text).is_none()
    }

    /// People commit passwords too, and only the guesses tell those from other text.
    fn may_show_committed_text(&self) -> bool {
        self.policy.makes_guesses
            && !self.is_guessed()
            && !is_password_argument(self.position.key.name, self.text)
    }

    fn has_committed_text(&self) -> bool {
        !self.policy.committed.pieces(self.text).is_empty()
    }

    /// Mixed words such as `Standard_D2s_v3` and `AmazonS3ReadOnly` are names, unless a key says otherwise.
    pub fn is_generated(&self) -> bool {
        looks::is_generated(self.text)
            && (self.position.key.weight != Weight::None || !looks::is_phrase(self.text))
    }

    /// It can't be a word that was merely removed beside a secret.
    fn is_distinctive(&self) -> bool {
        looks::is_generated(self.text) || self.text.contains("-----BEGIN ")
    }

    /// Whether masking it everywhere would spoil the plan, and point at it.
    fn is_ordinary(&self) -> bool {
        looks::is_trivial(self.text)
            || looks::is_too_short_to_tell(self.text)
            || is_terraform_word(self.text)
            || is_stock_word(self.text)
            || Policy::may_be_a_name(self.text) && self.is_public()
    }
}

impl Policy {
    pub fn new(makes_guesses: bool, allow_list: AllowList) -> Self {
        Self {
            makes_guesses,
            allow_list,
            explains: false,
            committed: CommittedText::default(),
            public: RwLock::default(),
        }
    }

    pub fn has_committed_text(&self) -> bool {
        !self.committed.is_empty()
    }

    /// It has learnt nothing yet.
    pub fn for_another_stack(&self) -> Self {
        Self {
            explains: self.explains,
            ..Self::new(self.makes_guesses, self.allow_list.unused_copy())
        }
    }

    pub(super) fn key<'a>(&self, name: &'a str) -> Key<'a> {
        Key::default().below(name, &self.allow_list)
    }

    /// The question about a whole value under `key`.
    pub(super) fn question<'a>(
        &'a self,
        evidence: Evidence<'a>,
        key: Key<'a>,
        text: &'a str,
    ) -> Question<'a> {
        Question {
            policy: self,
            evidence,
            position: Position::under(key),
            text,
        }
    }

    pub(super) fn set_public(&self, leaves: Vec<OpenLeaf>) {
        let index = Default::default();
        *write(&self.public) = PublicText { leaves, index };
    }

    pub(super) fn is_public(&self, text: &str, needed: Trust) -> bool {
        read(&self.public).has(text, needed)
    }
}
