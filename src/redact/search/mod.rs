//! The search for the secrets in the inventory.
//!
//! `known.rs` runs it over each view. `automaton.rs` finds whole secrets, and `pieces.rs` parts of them.

mod automaton;
mod known;
mod layer;
mod needle;
mod pieces;
mod prefilter;
mod repetitive;
mod short_texts;

pub use self::known::KnownSecrets;
pub use self::short_texts::ShortTextFinder;
