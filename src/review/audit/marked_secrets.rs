//! A search for the given, declared and marked secrets alone, which guesses nothing.

use std::sync::Arc;

use anyhow::Result;

use crate::hidden::Hidden;
use crate::inventory::{Evidence, Inventory, Origin, Reach};
use crate::policy::{AllowList, Policy};
use crate::redact::{Masker, Redactor};

pub struct MarkedSecrets {
    pub redactor: Arc<Redactor>,
    /// Of each secret that it reports, with the key of the part that this is.
    pub origins: Vec<(Origin, Hidden<String>)>,
}

impl MarkedSecrets {
    pub fn new(masker: &Masker, counts: fn(&Reach) -> bool) -> Result<Self> {
        let (mut marked, mut origins) = (Inventory::default(), Vec::new());
        masker.inspect(|inventory| {
            let targets = inventory.targets().iter();
            let mut targets = targets.filter(|target| {
                inventory.evidence(target) >= Evidence::Marked && counts(&target.reach)
            });
            targets.try_for_each(|target| {
                let secret = &inventory.secrets()[target.secret];
                origins.push((secret.origin.clone(), target.part.clone()));
                marked.add(
                    secret.clone(),
                    vec![(target.text.expose().clone(), target.reach.clone())],
                )
            })
        })?;
        let blank = Redactor::new(
            Arc::new(Policy::new(false, AllowList::default())),
            Arc::clone(&masker.redactor().options),
        );
        let redactor = Arc::new(blank.caught_up(&marked)?.unwrap_or(blank));
        Ok(Self { redactor, origins })
    }
}
