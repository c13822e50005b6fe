//! The one place that says whether a value is secret, and how far it reaches. `docs/masking.md`
//! tells the same story for users.
//!
//! `rules.rs` is the question, and the ordered lists of rules that answer it. `Policy::admit` asks it
//! about each part of what the sources report, and `questions.rs` about what detectors meet in the
//! output. What a name or a value looks like is known only in here.

mod admission;
mod allowances;
mod guesses;
mod harmless;
mod hidden_text;
mod looks;
mod names;
mod parts;
mod places;
mod public;
mod questions;
mod reach;
mod report;
mod rules;
mod shapes;
mod subject;
mod suspicion;
mod tables;
#[cfg(test)]
mod tests;

pub use allowances::Allowances;
pub use hidden_text::JudgedLeaf;
pub use names::name_clues;
pub use questions::{Guess, Placement};
pub use report::{
    Candidate, Claim, Gap, MarkCause, MirrorReport, OpenLeaf, Report, StoreEntry, Unread,
};
pub use rules::Policy;
pub use tables::commands::{Argument, PASSWORD_FLAGS, PASSWORD_PHRASES};
pub use tables::providers;
pub use tables::tokens::{KEY_FILE_CLUES, KEY_FILE_STARTS, TOKENS};
