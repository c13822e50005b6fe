//! A search for the given, declared and marked secrets alone, which guesses nothing.

use std::sync::Arc;

use anyhow::Result;

use crate::hidden::Hidden;
use crate::inventory::{Authority, Inventory, Matching, Origin, Rule};
use crate::policy::{AllowList, Policy};
use crate::redact::{Masker, Redactor};

pub struct MarkedSecrets {
    pub redactor: Arc<Redactor>,
    /// By the index that the redactor reports.
    pub secrets: Vec<MarkedSecret>,
}

pub struct MarkedSecret {
    pub origin: Origin,
    /// The key of the part that this is.
    pub part: Hidden<String>,
    /// Nobody would write its text by chance, or the user has named it.
    pub is_unmistakable: bool,
}

impl MarkedSecrets {
    pub fn new(masker: &Masker, counts: fn(&Matching) -> bool) -> Result<Self> {
        let mut marked = Inventory::default();
        let mut secrets = Vec::new();
        masker.inspect(|inventory| {
            let targets = inventory.targets().iter();
            let mut targets = targets.filter(|target| {
                inventory.authority(target) >= Authority::Marked && counts(&target.matching)
            });
            targets.try_for_each(|target| {
                let secret = &inventory.secrets()[target.secret];
                let is_piece = matches!(target.matching, Matching::Pieces | Matching::KeyPieces);
                secrets.push(MarkedSecret {
                    origin: secret.origin.clone(),
                    part: target.part.clone(),
                    is_unmistakable: secret.rule == Rule::Given
                        || is_piece
                        || secret.rule != Rule::Setting
                            && Policy::is_unmistakable(target.text.expose()),
                });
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
        Ok(Self { redactor, secrets })
    }
}
