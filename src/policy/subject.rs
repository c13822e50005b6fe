//! What a candidate's claim means for the questions about its parts.

use super::names::{self, Key, UserChoice};
use super::report::{Candidate, Claim, MarkCause};
use super::rules::{Basis, Policy};
use super::tables::WRAPPINGS;
use crate::inventory::KnownTexts;
use crate::syntax::{is_compound, leaves_of_text, leaves_of_value};
use crate::value::{for_each_scalar, scalar_text};

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub policy: &'a Policy,
    pub known: &'a KnownTexts,
    pub key: Key<'a>,
    /// For what is searched for, and for what shows inside it where Terraform hides it.
    pub basis: Basis,
    pub hidden_basis: Basis,
    /// The keys under which the configuration puts a secret.
    pub secret_keys: &'a [String],
}

impl<'a> Subject<'a> {
    pub fn of(policy: &'a Policy, known: &'a KnownTexts, candidate: &'a Candidate) -> Self {
        use Basis::*;
        let (claim, value) = (&candidate.claim, candidate.value.expose());
        let text = scalar_text(value).unwrap_or_default().trim();
        let is_compound = is_compound(value);
        let holds_a_secret = || {
            leaves_of_value(value).iter().any(|leaf| {
                known.is_in(leaf.text()) || policy.allow_list.explains_mark(leaf.text())
            })
        };
        let is_explained = || !known.is_secret(text) && holds_a_secret();
        let (basis, hidden_basis) = match claim {
            Claim::Given | Claim::GivenFile => (Given, Given),
            Claim::Declared | Claim::Marked(MarkCause::Whole) => (Declared, Declared),
            Claim::Marked(MarkCause::Unknown) if !(is_compound && is_explained()) => {
                (Declared, Declared)
            }
            Claim::Marked(MarkCause::Part) => (Part, Declared),
            // A line whose secret is not known, such as an old one, goes whole.
            Claim::Marked(_) if !is_compound && !known.is_spared(text) && !is_explained() => {
                (Part, Explained)
            }
            Claim::Marked(_) => (Explained, Explained),
            Claim::Stored(entry) if entry.is_plain => (PlainPart, Explained),
            Claim::Stored(_) => (Part, Explained),
            Claim::Placed { .. } if known.is_spared(text) => (Unmarked, Unmarked),
            Claim::Placed { .. } | Claim::Derived(_) | Claim::Input { is_alone: true } => {
                (Part, Unmarked)
            }
            Claim::Input { .. } => (Explained, Unmarked),
            _ => (Unmarked, Unmarked),
        };
        let is_value_allowed = *claim != Claim::Declared && policy.allow_list.has_text(text);
        let root = Key::unnamed(match basis {
            Given => UserChoice::Given,
            _ if policy.frees(candidate) || is_value_allowed => UserChoice::Allowed,
            _ => UserChoice::Nothing,
        });
        let (name, secret_keys) = match claim {
            Claim::Stored(entry) => (entry.name.expose(), &entry.secret_keys[..]),
            Claim::Marked(MarkCause::Inside(keys)) => (candidate.name.expose(), &keys[..]),
            _ => (candidate.name.expose(), &[][..]),
        };
        // That a document is called `db-credentials` says nothing of each leaf.
        let is_document =
            hidden_basis == Explained && is_compound && leaves_of_text(text).is_some();
        // Nor does `secret_string`, which only says how a provider hands it over.
        let is_wrapping =
            is_compound && matches!(claim, Claim::Marked(_)) && names::ends_in(name, WRAPPINGS);
        let steps = name.split('/').filter(|_| !is_document && !is_wrapping);
        let key = steps.fold(root, |key, step| policy.below(key, step));
        Self {
            policy,
            known,
            key,
            basis,
            hidden_basis,
            secret_keys,
        }
    }

    /// Whether it is a secret as a whole.
    pub fn is_declared(&self) -> bool {
        self.hidden_basis <= Basis::Declared
    }
}

impl Policy {
    /// Whether `--allow` names the candidate.
    pub(super) fn frees(&self, candidate: &Candidate) -> bool {
        let is_allowed = |name: &String| self.allow_list.has_name(name);
        is_allowed(candidate.name.expose())
            || candidate.route.expose().iter().any(is_allowed)
            || self.allow_list.has_address(candidate.address.expose())
    }

    /// Whether Terraform calls the value sensitive, however ordinary it is, and nothing allows it.
    pub fn is_marked(&self, candidate: &Candidate) -> bool {
        let mut has_text = false;
        for_each_scalar("", candidate.value.expose(), &mut |_, text| {
            has_text |= !text.is_empty() && !self.allows_value(text)
        });
        let is_marked = matches!(
            candidate.claim,
            Claim::Declared | Claim::Marked(_) | Claim::Stored(_)
        );
        is_marked && has_text && !self.frees(candidate)
    }

    /// Whether a value would be secret that is not known yet, such as the answer to a prompt.
    pub fn expects_secret(&self, candidate: &Candidate) -> bool {
        let is_guessed = || self.makes_guesses && self.is_secret_key(candidate.name.expose());
        !self.frees(candidate) && (candidate.claim != Claim::Unmarked || is_guessed())
    }
}
