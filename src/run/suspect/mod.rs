//! Masks what may be a secret that tfsafe does not hold, by the place where it is printed.
//!
//! `unknown_secrets` says which secrets those are in this run, and where the configuration lets them arrive.
//! `text` goes through one stream. A value on one line is reported like any source's and then masked
//! wherever it shows; in prose, the words that look generated are masked where they stand.

mod ids;
mod mentions;
mod plan_lines;
mod printed_values;
mod search;
mod state_readers;
mod text;
mod unknown_secrets;

pub use self::ids::new_ids;
pub use self::text::{HoldFacts, SuspectedText};
pub use self::unknown_secrets::Suspects;
