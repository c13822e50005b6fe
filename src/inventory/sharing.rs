//! What one inventory hands to another: that of a stack to a repository's, or that of an inner tfsafe to the outer one's and back.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contents::Inventory;
use super::secret::{Decision, Matching, MirrorRule, Secret, Spared, Target};
use crate::hidden::Hidden;

#[derive(Default, Serialize, Deserialize)]
pub struct SharedSecrets {
    secrets: Vec<SharedSecret>,
    mirrors: Vec<MirrorRule>,
    /// Parts that the other inventory may still hold, as it has seen no plan.
    public: Vec<Hidden<String>>,
    #[serde(skip)]
    spared: Vec<Spared>,
}

impl SharedSecrets {
    /// Drops each text to mask that `keeps` does not want. It is given the text's secret, its key and the text, and
    /// may also narrow where that is masked.
    pub fn retain(&mut self, mut keeps: impl FnMut(&Secret, &str, &str, &mut Matching) -> bool) {
        for SharedSecret {
            secret, decisions, ..
        } in &mut self.secrets
        {
            decisions.retain_mut(|Decision { key, targets, .. }| {
                let key = if key.is_empty() {
                    secret.origin.name()
                } else {
                    key
                };
                targets.retain_mut(|(text, matching)| keeps(secret, key, text, matching));
                !targets.is_empty()
            });
        }
    }
}

#[derive(Hash, Serialize, Deserialize)]
struct SharedSecret {
    secret: Secret,
    decisions: Vec<Decision>,
    /// Only lists of secrets need it, and an outer tfsafe prints none.
    #[serde(skip)]
    value: Hidden<Arc<Value>>,
}

/// How much of an inventory has been handed on.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SharingProgress {
    targets: usize,
    mirrors: usize,
    public: usize,
}

impl Inventory {
    /// All that has come since `shared`, which is moved on.
    pub fn share(&self, shared: &mut SharingProgress) -> SharedSecrets {
        let since = std::mem::replace(shared, self.progress());
        let targets = self.targets().iter().enumerate().skip(since.targets);
        let targets: Vec<_> = targets
            .filter(|(_, target)| target.matching != Matching::Withdrawn)
            .collect();
        let of_secret = |targets: &[(usize, &Target)]| {
            let index = targets[0].1.secret;
            let decisions = targets.iter().map(|&(at, _)| self.decision_of(at));
            SharedSecret {
                secret: self.secrets()[index].clone(),
                decisions: decisions.collect(),
                value: self.values()[index].clone(),
            }
        };
        SharedSecrets {
            secrets: targets
                .chunk_by(|(_, a), (_, b)| a.secret == b.secret)
                .map(of_secret)
                .collect(),
            mirrors: self.mirrors()[since.mirrors..].to_vec(),
            public: self.public[since.public..].to_vec(),
            spared: Vec::new(),
        }
    }

    fn progress(&self) -> SharingProgress {
        SharingProgress {
            targets: self.targets().len(),
            mirrors: self.mirrors().len(),
            public: self.public.len(),
        }
    }

    /// All that the stack in `folder` has. What is public in one stack need not be in the next.
    pub fn share_as_stack(&self, folder: &Path) -> SharedSecrets {
        let mut shared = SharedSecrets {
            public: Vec::new(),
            spared: self.spared.iter().cloned().collect(),
            ..self.share(&mut SharingProgress::default())
        };
        let secrets = shared.secrets.iter_mut().map(|one| &mut one.secret.origin);
        for origin in secrets.chain(shared.spared.iter_mut().map(|spared| &mut spared.origin)) {
            *origin = origin.in_stack(folder);
        }
        shared
    }

    fn decision_of(&self, at: usize) -> Decision {
        let target = &self.targets()[at];
        let next = self
            .undecided
            .partition_point(|part| part.targets.end <= at);
        let part = self
            .undecided
            .get(next)
            .filter(|part| part.targets.contains(&at));
        let (key, text) = match part {
            Some(part) => (part.key.expose(), part.text.expose().as_str()),
            None => (target.part.expose(), ""),
        };
        let targets = vec![(target.text.expose().clone(), target.matching.clone())];
        let secret = &self.secrets()[target.secret];
        Decision {
            may_become_public: part.is_some(),
            reported: secret.reported,
            ..Decision::new(secret.rule, key, text, targets)
        }
    }

    pub fn add_shared(&mut self, shared: SharedSecrets) -> Result<()> {
        self.spared.extend(shared.spared);
        for mirror in shared.mirrors {
            self.add_mirror(mirror);
        }
        for entry in shared.secrets {
            if self.is_new(&entry) {
                let SharedSecret {
                    secret,
                    decisions,
                    value,
                } = entry;
                for (text, matching) in decisions.iter().flat_map(|decision| &decision.targets) {
                    if *matching == Matching::Anywhere {
                        self.known.add_secret(text, true);
                    }
                }
                self.add_decisions(secret, value, decisions)?;
            }
        }
        let public: FxHashSet<&str> = shared.public.iter().map(|text| &**text.expose()).collect();
        if !public.is_empty() {
            self.withdraw_parts(|part| public.contains(&**part.text.expose()));
        }
        Ok(())
    }

    /// Adds what an outer tfsafe holds. `told` is moved past it, so that it is not handed back.
    pub fn borrow(&mut self, outer: SharedSecrets, told: &mut SharingProgress) -> Result<()> {
        let own = self.undecided.len();
        // What is public in another stack need not be in this one.
        let added = self.add_shared(SharedSecrets {
            public: Vec::new(),
            ..outer
        });
        for part in &mut self.undecided[own..] {
            part.is_borrowed = true;
        }
        self.withdraw_borrowed();
        *told = self.progress();
        added
    }

    /// Takes back the borrowed parts that this stack has as parts too, and has found to be public. That it
    /// prints a value in the clear is not enough: it may have been given another stack's secret unmarked.
    pub fn withdraw_borrowed(&mut self) {
        if self.undecided.iter().any(|part| part.is_borrowed) {
            let public: FxHashSet<String> = self
                .public
                .iter()
                .map(|text| text.expose().clone())
                .collect();
            self.withdraw_parts(|part| part.is_borrowed && public.contains(part.text.expose()));
        }
    }
}
