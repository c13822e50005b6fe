//! A search for the given, declared and marked secrets alone, which guesses nothing.

use std::sync::Arc;

use anyhow::Result;

use crate::hidden::Hidden;
use crate::inventory::{Authority, Inventory, Matching, Origin};
use crate::policy::{AllowList, Policy};
use crate::redact::{Masker, Redactor};

pub struct MarkedSecrets {
    pub redactor: Arc<Redactor>,
    /// Of each secret that it reports, with the key of the part that this is.
    pub origins: Vec<(Origin, Hidden<String>)>,
}

impl MarkedSecrets {
    pub fn new(masker: &Masker, counts: fn(&Matching) -> bool) -> Result<Self> {
        let (mut marked, mut origins) = (Inventory::default(), Vec::new());
        masker.inspect(|inventory| {
            let targets = inventory.targets().iter();
            let mut targets = targets.filter(|target| {
                inventory.authority(target) >= Authority::Marked && counts(&target.matching)
            });
            targets.try_for_each(|target| {
                let secret = &inventory.secrets()[target.secret];
                origins.push((secret.origin.clone(), target.part.clone()));
                marked.add(
                    secret.clone(),
                    vec![(target.text.expose().clone(), target.matching.clone())],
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
