//! All that is searched for, as of one generation of the inventory.

use std::sync::Arc;

use anyhow::Result;

use super::detect::{KeyedValues, Mirrors, Pairs, Pattern, find_shapes};
use super::legend::Legend;
use super::output::Replacement;
use super::search::KnownSecrets;
use super::span::{Findings, MaskReason, Pace};
use super::unconfirmed::Unconfirmed;
use super::view::View;
use crate::inventory::{Generation, Inventory, Matching, Target};
use crate::policy::Policy;

/// How to mask, apart from what.
pub struct OutputOptions {
    pub patterns: Vec<Pattern>,
    pub replacement: Replacement,
    /// With `--explain`.
    pub legend: Option<Arc<Legend>>,
}

#[derive(Clone)]
pub struct Redactor {
    generation: Generation,
    pub known: KnownSecrets,
    /// The secrets that are not masked where no secret can reach, and their targets.
    pub downstream: KnownSecrets,
    downstream_targets: Arc<Vec<Target>>,
    pub unconfirmed: Arc<Unconfirmed>,
    pub values: Arc<KeyedValues>,
    pub mirrors: Arc<Mirrors>,
    pairs: Arc<Pairs>,
    pub options: Arc<OutputOptions>,
}

impl Redactor {
    /// One that knows no secret yet.
    pub fn new(policy: Arc<Policy>, options: Arc<OutputOptions>) -> Self {
        let values = KeyedValues::new(policy, options.replacement.text(), options.legend.clone());
        Self {
            generation: Generation::default(),
            known: KnownSecrets::default(),
            downstream: KnownSecrets::default(),
            downstream_targets: Arc::default(),
            unconfirmed: Arc::default(),
            pairs: Arc::new(Pairs::new(&values)),
            values: Arc::new(values),
            mirrors: Arc::default(),
            options,
        }
    }

    /// This one and what the inventory has gained since, if anything. The old parts are shared.
    pub fn caught_up(&self, inventory: &Inventory) -> Result<Option<Self>> {
        if inventory.generation() == self.generation {
            return Ok(None);
        }
        // A matcher can't forget a text, so all are built anew.
        if inventory.generation().withdrawals != self.generation.withdrawals {
            let mut blank = Self::new(Arc::clone(&self.values.policy), Arc::clone(&self.options));
            blank.unconfirmed = Arc::clone(&self.unconfirmed);
            blank.generation.withdrawals = inventory.generation().withdrawals;
            return Ok(Some(blank.caught_up(inventory)?.unwrap_or(blank)));
        }
        let mut next = Self {
            generation: inventory.generation(),
            ..self.clone()
        };
        next.known.extend(inventory.targets())?;
        let targets = &inventory.targets()[self.generation.targets..];
        for target in targets {
            if let Matching::Downstream { is_word } = target.matching {
                Arc::make_mut(&mut next.downstream_targets).push(Target {
                    matching: if is_word {
                        Matching::Word
                    } else {
                        Matching::Anywhere
                    },
                    ..target.clone()
                });
            }
        }
        next.downstream.extend(&next.downstream_targets)?;
        if targets
            .iter()
            .any(|target| matches!(target.matching, Matching::At { .. }))
        {
            Arc::make_mut(&mut next.values).extend(targets);
            next.pairs = Arc::new(Pairs::new(&next.values));
        }
        for mirror in &inventory.mirrors()[self.generation.mirrors..] {
            Arc::make_mut(&mut next.mirrors).add(mirror);
        }
        Ok(Some(next))
    }

    /// Finds what a key or one of the user's patterns gives away.
    pub fn find_by_keys(&self, plain: &[u8], patterns_from: usize, pace: Pace) -> Findings {
        let mut found = Findings::default();
        self.pairs.find(&self.values, plain, pace, &mut found);
        for pattern in &self.options.patterns {
            pattern.find(plain, patterns_from, pace, &mut found);
        }
        found
    }

    /// `secret_in` searches a text that was unpacked.
    pub fn find_by_shapes(
        &self,
        plain: &[u8],
        unescaped: Option<&View>,
        pace: Pace,
        secret_in: &dyn Fn(&[u8]) -> Option<MaskReason>,
    ) -> Findings {
        let shapes = |text| find_shapes(&self.values.policy, text, pace, secret_in);
        let Some(view) = unescaped else {
            return shapes(plain);
        };
        let mut found = Findings::default();
        found.add_from(view, shapes(&view.text));
        found
    }
}
