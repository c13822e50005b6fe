//! The search for secrets that are in the inventory.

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
