//! Where secrets come from, one file a source. A source reports what it sees; `policy` decides.

mod collector;
mod configuration;
mod environment;
mod flows;
mod marked;
mod masked_input;
mod mirrors;
mod mistyped;
mod open_leaves;
mod other_states;
mod project;
mod receivers;
mod recorded;
mod schema_marks;
mod suppliers;
#[cfg(test)]
mod tests;
mod variable_claims;
mod variables;

pub use collector::{CollectOptions, Collected, Sources, collect, within_limits};
pub use marked::{candidate, cause};
pub use masked_input::Replacements;
pub use other_states::RemoteState;
pub use project::MissingVariable;
pub use receivers::{Receiver, Receivers};
pub use recorded::{RecordReader, SavedFile, cannot_read_plan, report_on_json};
pub use suppliers::Supplier;
