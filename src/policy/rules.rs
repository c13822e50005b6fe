//! The question, and the rules that answer it. The first rule that holds decides.

use std::sync::RwLock;

use rustc_hash::FxHashSet;

use super::allowances::Allowances;
use super::names::{Key, Weight};
use super::public::PublicText;
use super::report::OpenLeaf;
use super::tables::words;
use super::{guesses, harmless, looks};
use crate::hidden::Hidden;
use crate::locking::{read, write};
use crate::store::secret::Rule;

#[derive(Default)]
pub struct Policy {
    pub(super) makes_no_guess: bool,
    allowances: Allowances,
    /// The values of the variables and addresses that `--allow` names.
    allowed_values: RwLock<FxHashSet<Hidden<String>>>,
    public: RwLock<PublicText>,
}

/// What is known of a value, from the strongest to the weakest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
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

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub policy: &'a Policy,
    pub key: Key<'a>,
    pub text: &'a str,
    pub basis: Basis,
    /// False within what is given.
    pub may_be_allowed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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
        (Rule::NoGuess,     Nowhere,    |q| q.basis == Unmarked && (q.policy.makes_no_guess || !q.is_guessed())),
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

    pub fn in_hidden_text(&self) -> (Rule, Masked) {
        self.first_of(HIDDEN_TEXT)
    }

    fn first_of(&self, rules: Rules) -> (Rule, Masked) {
        let first = rules.iter().find(|(.., holds)| holds(self));
        first.map_or(
            (Rule::Declared, Masked::Everywhere),
            |&(rule, masked, _)| (rule, masked),
        )
    }

    fn is_allowed(&self) -> bool {
        let policy = self.policy;
        // Two variables may hold one value, and allowing one says nothing of the other.
        let is_value_of_allowed =
            || self.basis != Basis::Declared && policy.is_value_of_allowed(self.text);
        self.may_be_allowed
            && (self.key.is_allowed
                || policy.allowances.has_value(self.text)
                || is_value_of_allowed())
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
        read(&self.policy.public).has(self.key, self.text)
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
            || words::is_terraforms(self.text)
            || words::is_stock(self.text)
            || looks::has_name_characters(self.text)
                && !looks::is_generated(self.text)
                && self.is_public()
    }
}

impl Policy {
    pub fn new(makes_no_guess: bool, allowances: Allowances) -> Self {
        Self {
            makes_no_guess,
            allowances,
            ..Self::default()
        }
    }

    pub fn allowances(&self) -> &Allowances {
        &self.allowances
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
            may_be_allowed: basis != Basis::Given,
        }
    }

    pub(super) fn allow_value(&self, text: &str) {
        write(&self.allowed_values).insert(Hidden::new(text.trim().to_owned()));
    }

    pub(super) fn is_value_of_allowed(&self, text: &str) -> bool {
        let allowed = read(&self.allowed_values);
        !allowed.is_empty() && allowed.contains(&Hidden::new(text.trim().to_owned()))
    }

    pub(super) fn allows_value(&self, text: &str) -> bool {
        self.allowances.has_value(text) || self.is_value_of_allowed(text)
    }

    pub(super) fn set_public(&self, leaves: Vec<OpenLeaf>) {
        *write(&self.public) = PublicText::new(leaves);
    }

    /// Whether the words stand in any open leaf, under whatever key.
    pub(super) fn is_in_the_open(&self, text: &str) -> bool {
        read(&self.public).has_anywhere(text)
    }
}
