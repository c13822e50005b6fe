//! How much work evaluation may do. A local can double a value at every step, and a loop the work.

use crate::limits::{COLLECTION_BYTES, EVALUATION_BYTES, TEXT_BYTES};

/// Roughly the bytes that one member of a collection takes, besides any text.
pub const MEMBER_BYTES: u64 = 100;
/// Enough to take an input apart and loop over it a few times.
const BUDGET_PER_INPUT_BYTE: u64 = 8;
/// Smaller work is done even past the budget. Without loops, it grows only with the configuration.
const ALWAYS_AFFORDABLE: u64 = 2048;

/// Work is counted in bytes that are made or read.
#[derive(Debug)]
pub struct Budget {
    spent: u64,
    /// What files and variables have added, since the budget is there only for what multiplies them.
    for_inputs: u64,
    /// What may have been spent by the end of the current block.
    limit: u64,
    has_refused: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            spent: 0,
            for_inputs: 0,
            limit: EVALUATION_BYTES / 2,
            has_refused: false,
        }
    }
}

impl Budget {
    /// A block gets half of what is left, so that a costly one does not starve those after it.
    pub fn start_block(&mut self) {
        let left = (EVALUATION_BYTES + self.for_inputs).saturating_sub(self.spent);
        self.limit = self.spent + left / 2;
        self.has_refused = false;
    }

    /// Whether anything in this block has been too costly.
    pub fn has_refused(&self) -> bool {
        self.has_refused
    }

    pub fn add_input(&mut self, bytes: u64) {
        self.for_inputs += BUDGET_PER_INPUT_BYTE * bytes;
        self.limit += BUDGET_PER_INPUT_BYTE * bytes;
    }

    /// Counts work that is done in any case.
    pub fn count(&mut self, bytes: u64) {
        self.spent += bytes;
    }

    /// Pays for work, unless it is too costly.
    #[must_use]
    pub fn afford(&mut self, bytes: u64) -> bool {
        let is_affordable = bytes <= ALWAYS_AFFORDABLE || self.has_room(bytes);
        if is_affordable {
            self.count(bytes);
        }
        is_affordable
    }

    /// Whether one more round of a loop, or one more instance, may start.
    #[must_use]
    pub fn allows_repetition(&mut self) -> bool {
        self.has_room(0)
    }

    /// Whether the blocks of one more instance of a module may be evaluated.
    #[must_use]
    pub fn allows_instance(&mut self) -> bool {
        self.has_room(ALWAYS_AFFORDABLE)
    }

    /// For work that is not missed if it is left undone.
    pub fn has_any_left(&self) -> bool {
        self.spent <= self.limit
    }

    /// Notes that something was left undone for another limit's sake.
    pub fn refuse(&mut self) {
        self.has_refused = true;
    }

    /// Whether a collection may have this weight. Its parts are shared, but whoever reads it pays for each.
    #[must_use]
    pub fn allows_collection(&mut self, weight: u64) -> bool {
        self.allows(weight, COLLECTION_BYTES)
    }

    #[must_use]
    pub fn allows_text(&mut self, length: u64) -> bool {
        self.allows(length, TEXT_BYTES)
    }

    fn allows(&mut self, bytes: u64, limit: u64) -> bool {
        let is_allowed = bytes <= limit + self.for_inputs;
        self.has_refused |= !is_allowed;
        is_allowed
    }

    fn has_room(&mut self, bytes: u64) -> bool {
        let has_room = self.spent.saturating_add(bytes) <= self.limit;
        self.has_refused |= !has_room;
        has_room
    }
}
