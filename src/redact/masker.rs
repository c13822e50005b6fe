//! The inventory of one run with its policy and its redactor, shared by all streams.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::redactor::{OutputOptions, Redactor};
use super::span::{self, KeyNumber, MaskReason, Pace};
use super::unconfirmed::Unconfirmed;
use super::view::unescape;
use crate::inventory::{Inventory, Rule};
use crate::locking::lock;
use crate::policy::{Candidate, Claim, JudgedLeaf, Policy, Report};

/// How many guesses from the output are remembered, so that memory does not grow with it.
const MOST_LEARNT: usize = 10_000;
const LONGEST_LEARNT: usize = 4096;

pub struct Masker {
    pub policy: Arc<Policy>,
    shared: Mutex<MaskerState>,
}

struct MaskerState {
    inventory: Inventory,
    redactor: Arc<Redactor>,
    learnt: usize,
}

impl Masker {
    pub fn new(policy: Policy, options: OutputOptions) -> Arc<Self> {
        let policy = Arc::new(policy);
        let redactor = Arc::new(Redactor::new(Arc::clone(&policy), Arc::new(options)));
        let shared = MaskerState {
            inventory: Inventory::default(),
            redactor,
            learnt: 0,
        };
        Arc::new(Self {
            policy,
            shared: Mutex::new(shared),
        })
    }

    fn lock(&self) -> MutexGuard<'_, MaskerState> {
        lock(&self.shared)
    }

    pub fn redactor(&self) -> Arc<Redactor> {
        Arc::clone(&self.lock().redactor)
    }

    pub fn admit(&self, report: Report) -> Result<()> {
        self.change(|inventory| self.policy.admit(report, inventory))
    }

    /// What was stored before a failure is still searched for.
    pub fn change(&self, change: impl FnOnce(&mut Inventory) -> Result<()>) -> Result<()> {
        let shared = &mut *self.lock();
        let changed = change(&mut shared.inventory);
        if let Some(next) = shared.redactor.caught_up(&shared.inventory)? {
            shared.redactor = Arc::new(next);
        }
        changed
    }

    pub fn set_unconfirmed(&self, groups: Vec<(usize, Vec<Candidate>)>) -> Result<()> {
        let unconfirmed = Arc::new(Unconfirmed::new(&self.policy, groups)?);
        let shared = &mut *self.lock();
        let mut next = Redactor::clone(&shared.redactor);
        next.unconfirmed = unconfirmed;
        shared.redactor = Arc::new(next);
        Ok(())
    }

    pub fn has_downstream_secrets(&self) -> bool {
        self.lock().redactor.downstream.longest() > 0
    }

    /// Where `text` has the downstream secrets that this `rule` masks, in order.
    pub fn find_downstream(&self, text: &[u8], rule: Rule) -> Vec<Range<usize>> {
        let redactor = self.redactor();
        if redactor.downstream.longest() == 0 {
            return Vec::new();
        }
        let mut spans = redactor
            .downstream
            .find(text, unescape(text).as_ref(), Pace::Ended)
            .spans;
        self.inspect(|inventory| {
            spans.retain(|span| {
                matches!(span.reason, MaskReason::Secret(index) if inventory.secrets()[index].rule == rule)
            })
        });
        span::merge(&mut spans, MaskReason::min);
        spans.into_iter().map(|span| span.range).collect()
    }

    /// `look` must not mask anything: that would wait for this call to end.
    pub fn inspect<T>(&self, look: impl FnOnce(&Inventory) -> T) -> T {
        look(&self.lock().inventory)
    }

    /// Whether a key shows in what `diff` and `audit` print.
    pub fn shows_key(&self, key: &str) -> bool {
        self.inspect(|inventory| self.policy.shows_key(key, &inventory.known))
    }

    /// For the leaves of one hidden value, before and after.
    pub fn hide_replaced_keys(&self, olds: &[JudgedLeaf], news: &[JudgedLeaf]) {
        self.policy
            .hide_replaced_keys(olds, news, &mut self.lock().inventory.known);
    }

    /// Makes guesses that have been masked known for the rest of the run.
    pub fn learn(&self, guesses: FxHashSet<(KeyNumber, &[u8])>) {
        let legend = self.redactor().options.legend.clone();
        let room = MOST_LEARNT.saturating_sub(self.lock().learnt);
        let guesses = guesses
            .into_iter()
            .filter(|(_, text)| text.len() <= LONGEST_LEARNT)
            .take(room);
        let candidate = |(key, text): (KeyNumber, &[u8])| {
            let key = legend
                .as_ref()
                .map(|legend| legend.key(key))
                .unwrap_or_default();
            Candidate::new(
                Claim::Guessed,
                "a value that looks like a secret",
                key.expose(),
                text.to_str_lossy(),
            )
        };
        let candidates: Vec<Candidate> = guesses.map(candidate).collect();
        if candidates.is_empty() {
            return;
        }
        let judged = self.inspect(Inventory::judged);
        // Past the inventory's limit, each is still masked where it is guessed.
        let _ = self.admit(Report {
            candidates,
            ..Report::default()
        });
        let shared = &mut *self.lock();
        shared.learnt += shared.inventory.judged() - judged;
    }
}
