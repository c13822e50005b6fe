//! The question, and the rules that answer it. The first rule that holds decides.

use std::sync::RwLock;

use super::allow_list::AllowList;
use super::names::{Key, UserChoice};
use super::public::{self, PublicText, Trust};
use super::report::OpenLeaf;
use super::tables::{Weight, is_stock_word, is_terraform_word};
use super::{guesses, harmless, looks};
use crate::inventory::Rule;
use crate::locking::{read, write};

pub struct Policy {
    pub makes_guesses: bool,
    pub allow_list: AllowList,
    public: RwLock<PublicText>,
}

/// What is known of a value, from the strongest to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Given,
    Declared,
    /// It is in something declared, or in a store.
    Part,
    /// It is in a store that says it is not encrypted.
    PlainPart,
    /// It is in something whose mark another secret explains.
    Explained,
    Unmarked,
}

impl Basis {
    pub fn of_members(self) -> Self {
        match self {
            Self::Declared => Self::Part,
            other => other,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub policy: &'a Policy,
    pub key: Key<'a>,
    pub text: &'a str,
    pub basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Masked {
    Nowhere,
    /// As the whole value of its own name, or of a key that says secret.
    InPlace,
    Everywhere,
}

type Rules = &'static [(Rule, Masked, fn(&Question) -> bool)];

/// What is searched for in the output.
#[rustfmt::skip]
const SEARCH: Rules = {
    use {Basis::*, Masked::*};
    &[
        (Rule::Given,       InPlace,    |q| q.basis == Given && looks::is_trivial(q.text)),
        (Rule::Given,       Everywhere, |q| q.basis == Given),
        (Rule::NoGuess,     Nowhere,    |q| q.basis == Unmarked && (!q.policy.makes_guesses || !q.is_guessed())),
        (Rule::Allowed,     Nowhere,    |q| q.is_allowed()),
        (Rule::Certificate, Nowhere,    |q| looks::is_public_key(q.text)),
        (Rule::Harmless,    Nowhere,    |q| q.is_neutral_part() && q.is_harmless()),
        (Rule::Public,      Nowhere,    |q| q.is_neutral_part() && q.is_public()),
        (Rule::Plain,       Nowhere,    |q| q.basis == PlainPart && q.is_neutral_part() && !q.is_generated()),
        (Rule::Explained,   Nowhere,    |q| q.basis == Explained && !q.is_guessed() && !q.is_generated()),
        (Rule::Ordinary,    InPlace,    |q| q.is_ordinary()),
        (Rule::Declared,    Everywhere, |q| q.basis == Declared),
        (Rule::Part,        Everywhere, |q| q.basis != Unmarked),
        (Rule::Guessed,     Everywhere, |q| q.key.weight.leaves_no_doubt() || q.is_generated()),
        (Rule::Guessed,     InPlace,    |_| true),
    ]
};

/// What shows inside a value that Terraform hides. What is searched for is masked there besides.
#[rustfmt::skip]
const HIDDEN_TEXT: Rules = {
    use {Basis::*, Masked::*};
    &[
        (Rule::Allowed,     Nowhere, |q| q.is_allowed()),
        (Rule::Declared,    InPlace, |q| q.basis <= Declared),
        (Rule::Certificate, Nowhere, |q| looks::is_public_key(q.text)),
        (Rule::Harmless,    Nowhere, |q| q.is_neutral_part() && q.is_harmless()),
        (Rule::Public,      Nowhere, |q| q.is_neutral_part() && q.is_public()),
        (Rule::Hidden,      InPlace, |_| true),
    ]
};

impl Question<'_> {
    pub fn search(&self) -> (Rule, Masked) {
        self.first_of(SEARCH)
    }

    pub fn in_hidden_text(&self) -> Rule {
        self.first_of(HIDDEN_TEXT).0
    }

    fn first_of(&self, rules: Rules) -> (Rule, Masked) {
        let first = rules.iter().find(|(.., holds)| holds(self));
        first.map_or(
            (Rule::Declared, Masked::Everywhere),
            |&(rule, masked, _)| (rule, masked),
        )
    }

    fn is_allowed(&self) -> bool {
        let (allow_list, text) = (&self.policy.allow_list, self.text);
        // Two variables may hold one value, and allowing one says nothing of the other.
        let is_copy = || self.basis != Basis::Declared && allow_list.has_text(text);
        match self.key.user_choice {
            UserChoice::Nothing => allow_list.has_value(text) || is_copy(),
            user_choice => user_choice == UserChoice::Allowed,
        }
    }

    fn is_neutral_part(&self) -> bool {
        matches!(
            self.basis,
            Basis::Part | Basis::PlainPart | Basis::Explained
        ) && !self.key.weight.says_secret()
    }

    fn is_guessed(&self) -> bool {
        guesses::could_be_secret(self.key, self.text)
    }

    fn is_harmless(&self) -> bool {
        harmless::is_harmless(self.key.name, self.text)
    }

    fn is_public(&self) -> bool {
        public::trust_needed(self.key, self.text)
            .is_some_and(|trust| self.policy.is_public(self.text, trust))
    }

    /// Mixed words such as `Standard_D2s_v3` and `AmazonS3ReadOnly` are names, unless a key says otherwise.
    fn is_generated(&self) -> bool {
        looks::is_generated(self.text)
            && (self.key.weight != Weight::None || !looks::is_phrase(self.text))
    }

    /// Whether masking it everywhere would spoil the plan, and point at it.
    fn is_ordinary(&self) -> bool {
        looks::is_trivial(self.text)
            || looks::is_too_short_to_tell(self.text)
            || is_terraform_word(self.text)
            || is_stock_word(self.text)
            || looks::has_name_characters(self.text)
                && !looks::is_generated(self.text)
                && self.is_public()
    }
}

impl Policy {
    /// It has learnt nothing yet.
    pub fn for_another_stack(&self) -> Self {
        Self::new(self.makes_guesses, self.allow_list.unused_copy())
    }

    pub fn new(makes_guesses: bool, allow_list: AllowList) -> Self {
        let public = RwLock::default();
        Self {
            makes_guesses,
            allow_list,
            public,
        }
    }

    pub(super) fn key<'a>(&self, name: &'a str) -> Key<'a> {
        self.below(Key::default(), name)
    }

    pub(super) fn below<'a>(&self, key: Key<'a>, name: &'a str) -> Key<'a> {
        key.below(name, self.allow_list.has_name(name))
    }

    pub(super) fn question<'a>(
        &'a self,
        key: Key<'a>,
        text: &'a str,
        basis: Basis,
    ) -> Question<'a> {
        Question {
            policy: self,
            key,
            text,
            basis,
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
