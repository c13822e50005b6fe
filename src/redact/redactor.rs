//! All that is searched for, as of one generation of the store.

use std::sync::Arc;

use anyhow::Result;

use super::detect::mirrors::Mirrors;
use super::detect::pairs::Pairs;
use super::detect::patterns::Pattern;
use super::detect::shapes;
use super::detect::values::Values;
use super::legend::Legend;
use super::output::replacement::Replacement;
use super::search::known::Known;
use super::span::{Findings, Pace, Source};
use super::unconfirmed::Unconfirmed;
use super::view::map::View;
use crate::policy::Policy;
use crate::store::ledger::{Generation, Store};
use crate::store::secret::Reach;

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
    pub known: Known,
    pub unconfirmed: Arc<Unconfirmed>,
    pub values: Arc<Values>,
    pub mirrors: Arc<Mirrors>,
    pairs: Arc<Pairs>,
    pub options: Arc<OutputOptions>,
}

impl Redactor {
    /// One that knows no secret yet.
    pub fn new(policy: Arc<Policy>, options: Arc<OutputOptions>) -> Self {
        let values = Values::new(policy, options.replacement.text(), options.legend.clone());
        Self {
            generation: Generation::default(),
            known: Known::default(),
            unconfirmed: Arc::default(),
            pairs: Arc::new(Pairs::new(&values)),
            values: Arc::new(values),
            mirrors: Arc::default(),
            options,
        }
    }

    /// This one and what the store has gained since, if anything. The old parts are shared.
    pub fn caught_up(&self, store: &Store) -> Result<Option<Self>> {
        if store.generation() == self.generation {
            return Ok(None);
        }
        // A matcher can't forget a text, so all are built anew.
        if store.generation().withdrawals != self.generation.withdrawals {
            let mut blank = Self::new(Arc::clone(&self.values.policy), Arc::clone(&self.options));
            blank.unconfirmed = Arc::clone(&self.unconfirmed);
            blank.generation.withdrawals = store.generation().withdrawals;
            return Ok(Some(blank.caught_up(store)?.unwrap_or(blank)));
        }
        let mut next = Self {
            generation: store.generation(),
            ..self.clone()
        };
        next.known.extend(store.targets())?;
        let targets = &store.targets()[self.generation.targets..];
        if targets
            .iter()
            .any(|target| matches!(target.reach, Reach::Named(_) | Reach::Copy(_)))
        {
            Arc::make_mut(&mut next.values).extend(targets);
            next.pairs = Arc::new(Pairs::new(&next.values));
        }
        for mirror in &store.mirrors()[self.generation.mirrors..] {
            Arc::make_mut(&mut next.mirrors).add(mirror);
        }
        Ok(Some(next))
    }

    /// Finds what a key, a shape or one of the user's patterns gives away. `secret_in` searches
    /// a text that was unpacked.
    pub fn find_unknown(
        &self,
        plain: &[u8],
        unescaped: Option<&View>,
        patterns_from: usize,
        pace: Pace,
        secret_in: &dyn Fn(&[u8]) -> Option<Source>,
    ) -> Findings {
        let mut found = Findings::default();
        self.pairs.find(&self.values, plain, pace, &mut found);
        let shapes = |text| shapes::find(&self.values.policy, text, pace, secret_in);
        match unescaped {
            Some(view) => found.add_from(view, shapes(&view.text)),
            None => found.add(shapes(plain)),
        }
        for pattern in &self.options.patterns {
            pattern.find(plain, patterns_from, pace, &mut found);
        }
        found
    }
}
