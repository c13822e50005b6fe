//! Values of which only a costly read can tell whether they are secrets. It is made when one of
//! them is about to be printed.

use anyhow::Result;

use super::search::known::Known;
use crate::hidden::Hidden;
use crate::policy::{Candidate, Policy, Report};
use crate::store::ledger::Store;
use crate::store::secret::{Reach, Target};
use crate::value::for_each_scalar;

/// One read settles a whole group of values.
#[derive(Default)]
pub struct Unconfirmed {
    /// It reports the number of a group as that of a secret.
    pub known: Known,
    /// Of each value that is searched for, with the number of its group.
    pub origins: Vec<(usize, Hidden<String>)>,
}

impl Unconfirmed {
    pub fn new(policy: &Policy, groups: Vec<(usize, Vec<Candidate>)>) -> Result<Self> {
        let (mut unconfirmed, mut targets) = (Self::default(), Vec::new());
        for (group, candidates) in groups {
            for candidate in &candidates {
                for_each_scalar("", candidate.value.expose(), &mut |_, text| {
                    if Policy::doubts_harmless(text) {
                        targets.push(Target {
                            text: Hidden::new(text.to_owned()),
                            reach: Reach::Anywhere,
                            secret: group,
                            part: Hidden::default(),
                        });
                        unconfirmed.origins.push((group, candidate.origin.clone()));
                    }
                });
            }
            let mut store = Store::default();
            policy.admit(
                Report {
                    candidates,
                    ..Report::default()
                },
                &mut store,
            )?;
            targets.extend(store.targets().iter().map(|target| Target {
                secret: group,
                ..target.clone()
            }));
            let origins = store
                .secrets()
                .iter()
                .map(|secret| (group, secret.origin.clone()));
            unconfirmed.origins.extend(origins);
        }
        unconfirmed.known.extend(&targets)?;
        Ok(unconfirmed)
    }
}
