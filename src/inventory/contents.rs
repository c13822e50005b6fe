//! Lists that only grow, without repeats.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash, RandomState};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::known::KnownTexts;
use super::secret::{
    Allow, Authority, Decision, Matching, MirrorRule, Rule, Secret, Spared, Target, Targets,
};
use crate::hidden::Hidden;
use crate::limits::{self, SECRET_BYTES};
use crate::value::{scalar_text, weight};

#[derive(Default)]
pub struct Inventory {
    pub known: KnownTexts,
    secrets: Vec<Secret>,
    targets: Vec<Target>,
    mirrors: Vec<MirrorRule>,
    /// The whole value of each secret.
    values: Vec<Hidden<Arc<Value>>>,
    pub(super) spared: BTreeSet<Spared>,
    /// A secret that masks some text, and one that would mask it in its stead.
    twins: BTreeSet<(usize, usize)>,
    /// The secret with the highest authority for each target, by its hash.
    owners: FxHashMap<u64, usize>,
    /// Of each candidate that has been judged, and of each mirror.
    seen: FxHashSet<u64>,
    /// In the order of their targets.
    pub(super) undecided: Vec<Undecided>,
    /// The parts that have been found to be public, at once or later.
    pub(super) public: Vec<Hidden<String>>,
    withdrawals: usize,
    hasher: RandomState,
    weight: u64,
}

/// How far an inventory has grown.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Generation {
    pub targets: usize,
    pub mirrors: usize,
    pub withdrawals: usize,
}

/// A part that a plan may yet show to be public.
pub(super) struct Undecided {
    pub key: Hidden<String>,
    pub text: Hidden<String>,
    secret: usize,
    pub targets: Range<usize>,
    /// It is an outer tfsafe's, and so may be another stack's.
    pub is_borrowed: bool,
}

impl Inventory {
    pub fn secrets(&self) -> &[Secret] {
        &self.secrets
    }

    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    pub fn mirrors(&self) -> &[MirrorRule] {
        &self.mirrors
    }

    pub fn generation(&self) -> Generation {
        Generation {
            targets: self.targets.len(),
            mirrors: self.mirrors.len(),
            withdrawals: self.withdrawals,
        }
    }

    pub fn authority(&self, target: &Target) -> Authority {
        self.secrets[target.secret].authority
    }

    pub fn values(&self) -> &[Hidden<Arc<Value>>] {
        &self.values
    }

    pub fn spared(&self) -> &BTreeSet<Spared> {
        &self.spared
    }

    /// The other secrets that would mask some text of this one.
    pub fn twins(&self, secret: usize) -> impl Iterator<Item = &Secret> {
        let pairs = self.twins.range((secret, 0)..(secret + 1, 0));
        pairs.map(|&(_, twin)| &self.secrets[twin])
    }

    /// Whether this is the first time that it is asked about `entry`.
    pub fn is_new(&mut self, entry: &impl Hash) -> bool {
        self.seen.insert(self.hasher.hash_one(entry))
    }

    /// How often that has been so.
    pub fn judged(&self) -> usize {
        self.seen.len()
    }

    /// Adds a secret whose value is not at hand.
    pub fn add(&mut self, secret: Secret, targets: Targets) -> Result<()> {
        let decision = Decision::new(secret.rule, "", "", targets);
        self.add_decisions(secret, Hidden::default(), vec![decision])
    }

    /// Adds a secret like `template` for each rule that masks some part of `value`.
    pub fn add_decisions(
        &mut self,
        template: Secret,
        mut value: Hidden<Arc<Value>>,
        decisions: Vec<Decision>,
    ) -> Result<()> {
        let mut groups: BTreeMap<_, Vec<Decision>> = BTreeMap::new();
        for decision in decisions {
            let key = Hidden::new(decision.key.clone());
            let rule = decision.rule;
            if decision.targets.is_empty() {
                let origin = template.origin.clone();
                self.spared.insert(Spared { origin, key, rule });
                if rule == Rule::Public {
                    self.public.push(Hidden::new(decision.text));
                }
                continue;
            }
            let allow = match &template.allow {
                Allow::OwnKey => Allow::Key(key),
                other => other.clone(),
            };
            let member = decision.member.clone().or(template.member.clone());
            groups
                .entry((rule, decision.reported, allow, member))
                .or_default()
                .push(decision);
        }
        let whole_length = scalar_text(value.expose()).map(|whole| whole.trim().len());
        for ((rule, reported, allow, member), decisions) in groups.into_iter().rev() {
            let grown = self.weight + weight(value.expose());
            limits::check_size(grown, SECRET_BYTES)
                .context("can't keep all the sensitive values in memory")?;
            self.weight = grown;
            // The data of a Kubernetes Secret is a store's, wherever it was found.
            let least = if matches!(rule, Rule::Part | Rule::Setting) {
                Authority::Marked
            } else {
                Authority::Suspected
            };
            let authority = template.authority.max(least);
            self.secrets.push(Secret {
                reported,
                member,
                ..Secret::new(template.origin.clone(), authority, rule, allow)
            });
            self.values.push(std::mem::take(&mut value));
            for decision in decisions {
                let is_whole =
                    decision.text.is_empty() || Some(decision.text.len()) == whole_length;
                self.add_part(decision, is_whole);
            }
        }
        Ok(())
    }

    /// Adds to the last secret. A text that is here already is added again only on higher authority,
    /// or if just one of the two may be withdrawn.
    fn add_part(&mut self, decision: Decision, is_whole: bool) {
        let part = Hidden::new(if is_whole { "" } else { &decision.key }.to_owned());
        let (secret, start, may_be_withdrawn) = (
            self.secrets.len() - 1,
            self.targets.len(),
            decision.may_become_public,
        );
        match decision.is_everywhere() {
            true => self.secrets[secret].everywhere += 1,
            false => self.secrets[secret].in_place += 1,
        }
        for (text, matching) in decision.targets {
            let text = Hidden::new(text);
            let [hash, other_hash] = [may_be_withdrawn, !may_be_withdrawn]
                .map(|flag| self.hasher.hash_one((&text, &matching, flag)));
            let owners = [hash, other_hash].map(|hash| self.owners.get(&hash).copied());
            let authority = |index: usize| self.secrets[index].authority;
            let is_added = owners[0].is_none_or(|owner| authority(owner) < authority(secret));
            for owner in owners
                .into_iter()
                .flatten()
                .filter(|owner| *owner != secret)
            {
                self.twins.insert((owner, secret));
                if is_added && authority(owner) <= authority(secret) {
                    self.twins.insert((secret, owner));
                }
            }
            if is_added {
                self.owners.insert(hash, secret);
                self.targets.push(Target {
                    text,
                    matching,
                    secret,
                    part: part.clone(),
                });
            }
        }
        self.undecided.extend(may_be_withdrawn.then(|| Undecided {
            key: Hidden::new(decision.key),
            text: Hidden::new(decision.text),
            secret,
            targets: start..self.targets.len(),
            is_borrowed: false,
        }));
    }

    /// Takes back each undecided part of this stack of whose key and text `is_public` holds.
    pub fn withdraw(&mut self, is_public: impl Fn(&str, &str) -> bool) {
        self.withdraw_parts(|part| {
            !part.is_borrowed && is_public(part.key.expose(), part.text.expose())
        });
    }

    pub(super) fn withdraw_parts(&mut self, is_public: impl Fn(&Undecided) -> bool) {
        for part in self.undecided.extract_if(.., |part| is_public(part)) {
            let secret = &mut self.secrets[part.secret];
            secret.everywhere = secret.everywhere.saturating_sub(1);
            // A part of a declared value shows in no hidden text, public or not.
            if secret.authority < Authority::Declared {
                self.known.withdraw(part.text.expose());
            }
            for target in &mut self.targets[part.targets] {
                self.owners
                    .remove(&self.hasher.hash_one((&target.text, &target.matching, true)));
                target.matching = Matching::Withdrawn;
            }
            self.withdrawals += 1;
            self.public.push(part.text);
        }
    }

    pub fn add_mirror(&mut self, mirror: MirrorRule) {
        if self.is_new(&mirror) {
            self.mirrors.push(mirror);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(inventory: &mut Inventory, authority: Authority, may_become_public: bool) {
        let hidden = || Hidden::new("a[\"Kq7\"]".to_owned());
        let secret = Secret::new(
            "a[\"Kq7\"]".into(),
            authority,
            Rule::Ordinary,
            Allow::Key(hidden()),
        );
        let targets = vec![("Kq7-value".into(), Matching::Line)];
        let decision = Decision {
            may_become_public,
            ..Decision::new(secret.rule, "", "", targets)
        };
        inventory
            .add_decisions(secret, Hidden::new(Arc::new("Kq7".into())), vec![decision])
            .unwrap();
    }

    #[test]
    fn a_repeat_is_a_new_generation_only_on_higher_authority() {
        let mut inventory = Inventory::default();
        let sizes = [
            Authority::Marked,
            Authority::Guessed,
            Authority::Marked,
            Authority::Given,
        ]
        .map(|authority| {
            add(&mut inventory, authority, false);
            inventory.generation().targets
        });
        assert_eq!(sizes, [1, 1, 1, 2]);
        assert!(!format!("{:?} {:?}", inventory.secrets(), inventory.targets()).contains("Kq7"));
    }

    #[test]
    fn withdrawing_a_part_leaves_the_same_text_of_a_weaker_but_firm_secret() {
        let mut inventory = Inventory::default();
        add(&mut inventory, Authority::Marked, true);
        add(&mut inventory, Authority::Guessed, false);
        inventory.withdraw(|_, _| true);
        let is_withdrawn = inventory
            .targets()
            .iter()
            .map(|target| target.matching == Matching::Withdrawn);
        assert_eq!(is_withdrawn.collect::<Vec<_>>(), [true, false]);
    }
}
