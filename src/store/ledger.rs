//! Lists that only grow, without repeats.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::secret::{Evidence, MirrorRule, Reach, Secret, Spared, Target};
use crate::hidden::Hidden;
use crate::limits::{self, SECRET_BYTES};
use crate::value::weight;

#[derive(Default)]
pub struct Store {
    secrets: Vec<Secret>,
    targets: Vec<Target>,
    mirrors: Vec<MirrorRule>,
    /// The whole value of each secret.
    values: Vec<Hidden<Value>>,
    spared: BTreeSet<Spared>,
    /// Two secrets that have a target in common.
    twins: BTreeSet<(usize, usize)>,
    /// The secret with the strongest evidence for each target, by its hash.
    owners: FxHashMap<u64, usize>,
    mirror_hashes: FxHashSet<u64>,
    withdrawals: usize,
    hasher: RandomState,
    weight: u64,
}

/// How far a store has grown.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Generation {
    pub targets: usize,
    pub mirrors: usize,
    pub withdrawals: usize,
}

/// The targets of one part of a secret.
#[derive(Clone)]
pub struct Added {
    secret: usize,
    targets: Range<usize>,
}

impl Store {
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

    pub fn evidence(&self, target: &Target) -> Evidence {
        self.secrets[target.secret].evidence
    }

    pub fn values(&self) -> &[Hidden<Value>] {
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

    pub fn add(&mut self, secret: Secret, value: Hidden<Value>) -> Result<()> {
        let grown = self.weight + weight(value.expose());
        limits::check_size(grown, SECRET_BYTES).context("can't hold the sensitive values")?;
        self.weight = grown;
        self.secrets.push(secret);
        self.values.push(value);
        Ok(())
    }

    /// Adds one part to the last secret. A text that is here already is added again only on stronger
    /// evidence, or if one of the two `may_be_withdrawn`.
    pub fn add_targets(&mut self, texts: Vec<(String, Reach)>, may_be_withdrawn: bool) -> Added {
        let (secret, start) = (self.secrets.len() - 1, self.targets.len());
        match texts.iter().all(|(_, reach)| reach.is_in_place()) {
            true => self.secrets[secret].in_place += 1,
            false => self.secrets[secret].everywhere += 1,
        }
        for (text, reach) in texts {
            let text = Hidden::new(text);
            let [hash, other_hash] = [may_be_withdrawn, !may_be_withdrawn]
                .map(|flag| self.hasher.hash_one((&text, &reach, flag)));
            let owners = [hash, other_hash].map(|hash| self.owners.get(&hash).copied());
            for owner in owners
                .into_iter()
                .flatten()
                .filter(|owner| *owner != secret)
            {
                self.twins.extend([(owner, secret), (secret, owner)]);
            }
            if owners[0]
                .is_none_or(|owner| self.secrets[owner].evidence < self.secrets[secret].evidence)
            {
                self.owners.insert(hash, secret);
                self.targets.push(Target {
                    text,
                    reach,
                    secret,
                });
            }
        }
        Added {
            secret,
            targets: start..self.targets.len(),
        }
    }

    pub fn withdraw(&mut self, Added { secret, targets }: Added) {
        let secret = &mut self.secrets[secret];
        secret.everywhere = secret.everywhere.saturating_sub(1);
        for target in &mut self.targets[targets] {
            self.owners
                .remove(&self.hasher.hash_one((&target.text, &target.reach, true)));
            target.reach = Reach::Withdrawn;
        }
        self.withdrawals += 1;
    }

    pub fn add_spared(&mut self, spared: Spared) {
        self.spared.insert(spared);
    }

    pub fn add_mirror(&mut self, mirror: MirrorRule) {
        if self.mirror_hashes.insert(self.hasher.hash_one(&mirror)) {
            self.mirrors.push(mirror);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::secret::{Allow, Rule};

    fn add(store: &mut Store, evidence: Evidence, may_be_withdrawn: bool) -> Added {
        let hidden = || Hidden::new("a[\"Kq7\"]".to_owned());
        let secret = Secret::new(hidden(), evidence, Rule::Part, Allow::Key(hidden()));
        store.add(secret, Hidden::new("Kq7".into())).unwrap();
        store.add_targets(
            vec![("Kq7-value".into(), Reach::Named(hidden()))],
            may_be_withdrawn,
        )
    }

    #[test]
    fn a_repeat_is_a_new_generation_only_on_stronger_evidence() {
        let mut store = Store::default();
        let sizes = [
            Evidence::Marked,
            Evidence::Guessed,
            Evidence::Marked,
            Evidence::Given,
        ]
        .map(|evidence| {
            add(&mut store, evidence, false);
            store.generation().targets
        });
        assert_eq!(sizes, [1, 1, 1, 2]);
        assert!(!format!("{:?} {:?}", store.secrets(), store.targets()).contains("Kq7"));
    }

    #[test]
    fn withdrawing_a_part_leaves_the_same_text_of_a_weaker_but_firm_secret() {
        let mut store = Store::default();
        let part = add(&mut store, Evidence::Marked, true);
        add(&mut store, Evidence::Guessed, false);
        store.withdraw(part);
        let is_withdrawn = store
            .targets()
            .iter()
            .map(|target| target.reach == Reach::Withdrawn);
        assert_eq!(is_withdrawn.collect::<Vec<_>>(), [true, false]);
    }
}
