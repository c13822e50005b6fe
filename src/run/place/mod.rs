//! Judges the engine's output by place, just before it is masked.
//!
//! An apply without a saved plan prints `+ line = "join marigold now"` before any record has that value.
//!
//! 1. `suspects.rs` says which secrets tfsafe does not hold in this run, and which blocks they reach.
//! 2. `text.rs` goes through one stream. `cells.rs` turns the line into a cell, and `search.rs` has the
//!    same judge as for a state find `marigold` in it. From then on that word is a secret like any other.
//! 3. What is no cell is free text, such as an error. If `mentions.rs` finds that it is about a block which
//!    such a secret reaches, it loses the words that look generated. `ids.rs` does so for progress lines.
//!
//! `text.rs` also tells the masker what is unreached, so that a setting or a suspected word stays readable
//! there. `reach.rs` answers for one value. `addresses.rs` asks it about headings and progress lines, and
//! `document.rs` about the output of `show -json`.

mod addresses;
mod cells;
mod document;
mod ids;
mod mentions;
mod reach;
mod search;
mod state_readers;
mod suspects;
mod text;

pub use self::ids::new_ids;
pub use self::suspects::Suspects;
pub use self::text::{HoldFacts, PlacedText};
