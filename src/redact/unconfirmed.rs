//! Values of which only a costly read can tell whether they are secrets. It is made when one of
//! them is about to be printed.

use anyhow::Result;

use super::search::KnownSecrets;
use crate::inventory::{Inventory, Origin, Target};
use crate::policy::{Candidate, Policy, Report};

/// One read settles a whole group of values.
#[derive(Default)]
pub struct Unconfirmed {
    /// It reports the number of a group as that of a secret.
    pub known: KnownSecrets,
    /// Of each value that is searched for, with the number of its group.
    pub origins: Vec<(usize, Origin)>,
}

impl Unconfirmed {
    pub fn groups(&self) -> Vec<usize> {
        self.origins.iter().map(|&(group, _)| group).collect()
    }

    pub fn new(policy: &Policy, groups: Vec<(usize, Vec<Candidate>)>) -> Result<Self> {
        let (mut unconfirmed, mut targets) = (Self::default(), Vec::new());
        for (group, candidates) in groups {
            let mut inventory = Inventory::default();
            policy.admit(
                Report {
                    candidates,
                    ..Report::default()
                },
                &mut inventory,
            )?;
            targets.extend(inventory.targets().iter().map(|target| Target {
                secret: group,
                ..target.clone()
            }));
            let origins = inventory
                .secrets()
                .iter()
                .map(|secret| (group, secret.origin.clone()));
            unconfirmed.origins.extend(origins);
        }
        unconfirmed.known.extend(&targets)?;
        Ok(unconfirmed)
    }
}
