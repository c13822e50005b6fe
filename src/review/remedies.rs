//! The narrowest options that would show a masked value.
//!
//! A name is offered only if it frees no other value that tfsafe knows. Otherwise only `--allow-value` is
//! narrow enough, and the user must fill that in, since tfsafe prints no secret.

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::printable;
use crate::inventory::{Allow, Inventory, MemberPlace, Secret};
use crate::policy::Policy;
use crate::redact::{Legend, MaskReason, Masker};

const BY_VALUE: &str = "--allow-value REGEX";
const NOTHING: &str = "nothing";

/// What must change for a masked text to show.
#[derive(Clone, PartialEq)]
pub enum Remedy {
    /// A name or address, not yet fit to print.
    Allow(String),
    ByValue,
    /// No option shows it alone.
    Nothing,
}

pub struct Remedies<'a> {
    policy: &'a Policy,
    inventory: &'a Inventory,
    /// For each name or address, the first value that it frees.
    freed: FxHashMap<&'a str, &'a str>,
    /// Those that free another value too.
    too_wide: FxHashSet<&'a str>,
}

impl<'a> Remedies<'a> {
    pub fn new(policy: &'a Policy, inventory: &'a Inventory) -> Self {
        let mut freed = FxHashMap::default();
        let mut too_wide = FxHashSet::default();
        for member in (inventory.secrets().iter()).filter_map(|secret| secret.member.as_deref()) {
            let value = member.value.expose().as_str();
            for name in member.freed_by.expose() {
                if *freed.entry(name.as_str()).or_insert(value) != value {
                    too_wide.insert(name.as_str());
                }
            }
        }
        Self {
            policy,
            inventory,
            freed,
            too_wide,
        }
    }

    /// What shows all of the value that the secret with this index is a part of.
    pub fn for_origin(&self, index: usize) -> Vec<Remedy> {
        let secret = &self.inventory.secrets()[index];
        let all = self.with_twins(index, secret.allow.frees_value());
        all.map(|one| self.for_holder(one)).collect()
    }

    /// What shows one place of the output, and no other value.
    pub fn for_place(&self, reasons: &BTreeSet<MaskReason>, legend: &Legend) -> Vec<Remedy> {
        let mut remedies = Vec::new();
        let mut has_secret = false;
        // The values that the remedies so far free wherever they stand.
        let mut freed = Vec::new();
        for &reason in reasons {
            match reason {
                MaskReason::Guess { .. } if !freed.is_empty() => {}
                MaskReason::Secret(index) => {
                    let secret = &self.inventory.secrets()[index];
                    let value = secret.member.as_ref().map(|member| &member.value);
                    has_secret = true;
                    if freed.contains(&value) && !outlasts_freeing(secret) {
                        continue;
                    }
                    let frees_value = secret.allow.frees_value() || has_own_address(secret);
                    let all = self.with_twins(index, frees_value);
                    remedies.extend(all.map(|one| self.for_member(one)));
                    if frees_value && value.is_some() {
                        freed.push(value);
                    }
                }
                _ if !reason.can_be_allowed() => remedies.push(Remedy::Nothing),
                MaskReason::HiddenLeaf(address) => {
                    remedies.push(Remedy::Allow(legend.key(address).expose().clone()))
                }
                MaskReason::Mirror(key) | MaskReason::Guess { key, .. } => {
                    let key = legend.key(key);
                    let frees_another = !has_secret && self.freed.contains_key(&**key.expose());
                    remedies.push(self.if_narrow(if frees_another { "" } else { key.expose() }));
                }
                _ => remedies.push(Remedy::ByValue),
            }
        }
        remedies
    }

    /// A secret, and those that would mask the same text in its stead. An option that `frees_value`
    /// leaves only some of those.
    fn with_twins(&self, index: usize, frees_value: bool) -> impl Iterator<Item = &Secret> {
        let remains = move |twin: &&Secret| !frees_value || outlasts_freeing(twin);
        let twins = self.inventory.twins(index).filter(remains);
        [&self.inventory.secrets()[index]].into_iter().chain(twins)
    }

    fn for_holder(&self, secret: &Secret) -> Remedy {
        match &secret.allow {
            Allow::Nothing | Allow::OwnKey => Remedy::Nothing,
            Allow::Key(key) if !self.policy.shows_key(key.expose(), &self.inventory.known) => {
                Remedy::ByValue
            }
            Allow::Key(name)
            | Allow::Value(name)
            | Allow::Declaration(name)
            | Allow::DeclaredVariable(name) => Remedy::Allow(name.expose().clone()),
        }
    }

    fn for_member(&self, secret: &Secret) -> Remedy {
        let place = secret.member.as_ref().map(|member| &member.place);
        match (self.for_holder(secret), place) {
            (Remedy::Nothing, _) => Remedy::Nothing,
            (_, Some(MemberPlace::At(address))) => self.if_narrow(address.expose()),
            (Remedy::Allow(name), Some(MemberPlace::Whole)) => self.if_narrow(&name),
            _ => Remedy::ByValue,
        }
    }

    fn if_narrow(&self, name: &str) -> Remedy {
        if name.is_empty() || self.too_wide.contains(name) {
            Remedy::ByValue
        } else {
            Remedy::Allow(name.to_owned())
        }
    }
}

/// Whether it stays masked when its text is freed elsewhere, as a declaration and a given value do.
fn outlasts_freeing(secret: &Secret) -> bool {
    secret.allow.is_declaration() && !has_own_address(secret) || secret.allow == Allow::Nothing
}

fn has_own_address(secret: &Secret) -> bool {
    let member = secret.member.as_ref();
    member.is_some_and(|member| matches!(member.place, MemberPlace::At(_)))
}

/// Each list of remedies as options that can be typed. No name in them gives a secret away.
pub fn remedy_options(masker: &Masker, lists: &[Vec<Remedy>]) -> Result<Vec<String>> {
    let names = Vec::from_iter(lists.iter().flatten().filter_map(|remedy| match remedy {
        Remedy::Allow(name) => Some(name.as_str()),
        _ => None,
    }));
    let shown_names = FxHashSet::from_iter(printable(masker, &names)?);
    let option = |remedy: &Remedy| match remedy {
        Remedy::Allow(name) if shown_names.contains(name) => {
            allow_option(name).unwrap_or_else(|| BY_VALUE.to_owned())
        }
        Remedy::Allow(_) | Remedy::ByValue => BY_VALUE.to_owned(),
        Remedy::Nothing => NOTHING.to_owned(),
    };
    let of_list = |remedies: &Vec<Remedy>| {
        let options = BTreeSet::from_iter(remedies.iter().map(option));
        // With either of these, no name would make a difference.
        match [NOTHING, BY_VALUE]
            .iter()
            .find(|one| options.contains(**one))
        {
            Some(only) => (*only).to_owned(),
            None => Vec::from_iter(options).join(" "),
        }
    };
    Ok(lists.iter().map(of_list).collect())
}

/// `None` for a name that would be read as a wider glob, or can't be typed.
fn allow_option(name: &str) -> Option<String> {
    if name.is_empty() || name.contains(|c: char| c.is_control() || "*?{}\\".contains(c)) {
        return None;
    }
    let joint = if name.starts_with('-') { '=' } else { ' ' };
    Some(format!("--allow{joint}{}", shlex::try_quote(name).ok()?))
}
