//! Where the configuration puts secrets, by address and path.
//!
//! ```hcl
//! variable "word" { sensitive = true }      # "tulip" now, and "marigold" at the last apply
//! resource "acme_job" "a" {
//!   line = "join ${nonsensitive(var.word)} now"
//!   team = "walnut"
//! }
//! ```
//!
//! 1. `flows.rs` keeps the evaluated arguments of each block, with their traces.
//! 2. `taint.rs` makes one pass over the traces. `line` gets the flags `PRESENT` and `UNMARKED`, and `team` none.
//! 3. `cells.rs` goes through the state, and yields a cell for `line`: `"join marigold now"`. The cells of a
//!    printed plan come from `run/place/`.
//! 4. `exposures.rs` follows the cell's address and path to a `Place`: the values that may stand there.
//! 5. `expression.rs` takes those apart into an `Exposure`: the secret `tulip`, between `join ` and ` now`.
//! 6. `policy::judge` finds that the cell lacks that secret, and that `marigold` stands in its place.
//!
//! `causes.rs` answers two more questions from the same flags: why a value is marked, and how a secret got
//! into an argument. `settings.rs` narrows a place's secrets down to one setting.

mod causes;
mod cells;
mod dropped_marks;
mod exposures;
mod expression;
mod flows;
mod moves;
mod place;
mod receivers;
mod recorded_values;
mod settings;
mod taint;

pub use self::causes::{EntryPoint, entry_point, mark_cause_at};
pub use self::cells::{instance_key_cells, judge_object};
pub use self::exposures::{Exposures, Found};
pub use self::flows::Flows;
pub use self::place::Place;
pub use self::receivers::{Position, Receivers};
pub use self::recorded_values::RecordedValues;
pub use self::taint::{Flags, Taint, blocks_after, blocks_with_unheld_secrets, made_of_secrets};
