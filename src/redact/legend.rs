//! For `--explain`: the number of each masked place, and what masked it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::ByteSlice;

use super::span::{KeyNumber, MaskReason};
use crate::hidden::Hidden;
use crate::locking::lock;

/// Memory must not grow with the output, so further keys are not told apart.
const MOST_KEYS: usize = 10_000;

#[derive(Default)]
pub struct Legend {
    keys: Mutex<Numbered<Hidden<String>>>,
    /// Each `MaskReason::Several`.
    groups: Mutex<Numbered<BTreeSet<MaskReason>>>,
    places: Mutex<Numbered<MaskReason>>,
    /// The numbers up to this one are those of other runs in the same output.
    skipped: AtomicUsize,
}

struct Numbered<T> {
    items: Vec<T>,
    numbers: BTreeMap<T, usize>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        let (items, numbers) = Default::default();
        Self { items, numbers }
    }
}

impl<T: Clone + Ord> Numbered<T> {
    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

impl Legend {
    pub fn key_number(&self, key: &[u8]) -> KeyNumber {
        let mut keys = lock(&self.keys);
        let has_room = keys.items.len() < MOST_KEYS;
        KeyNumber(
            has_room.then(|| keys.number(Hidden::new(key.to_str_lossy().into_owned())) as u32),
        )
    }

    pub fn key(&self, KeyNumber(number): KeyNumber) -> Hidden<String> {
        number
            .map(|number| lock(&self.keys).items[number as usize].clone())
            .unwrap_or_default()
    }

    fn sources(&self, reason: MaskReason) -> BTreeSet<MaskReason> {
        match reason {
            MaskReason::Several(group) => lock(&self.groups).items[group].clone(),
            _ => [reason].into(),
        }
    }

    /// A place shows only once all that masks it is allowed, so none is dropped.
    pub fn combine(&self, first: MaskReason, second: MaskReason) -> MaskReason {
        if first == second {
            return first;
        }
        let all = &self.sources(first) | &self.sources(second);
        MaskReason::Several(lock(&self.groups).number(all))
    }

    /// Makes the numbers start after `count`. Call this before any place is numbered.
    pub fn skip_numbers(&self, count: usize) {
        self.skipped.store(count, Ordering::SeqCst);
    }

    pub fn first_number(&self) -> usize {
        1 + self.skipped.load(Ordering::SeqCst)
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.places).items.is_empty()
    }

    /// Places that are masked for the same reasons have one number.
    pub fn number(&self, reason: MaskReason) -> usize {
        self.first_number() + lock(&self.places).number(reason)
    }

    /// What masked the places of each number, in order.
    pub fn places(&self) -> Vec<BTreeSet<MaskReason>> {
        let places = lock(&self.places).items.clone();
        places
            .into_iter()
            .map(|reason| self.sources(reason))
            .collect()
    }
}
