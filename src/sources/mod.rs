//! Where secrets come from, one file a source. A source reports what it sees; `policy` decides.

mod calls;
mod collector;
mod configuration;
mod environment;
mod familiar;
mod flows;
mod marked;
mod masked_input;
mod mirrors;
mod mistyped;
mod open_leaves;
mod other_states;
mod project;
mod pulled_state;
mod receivers;
mod recorded;
mod saved_file;
mod schema_marks;
mod suppliers;
#[cfg(test)]
mod tests;
mod variable_claims;
mod variables;

pub use calls::EngineCalls;
pub use collector::{CollectOptions, Collected, Sources, collect};
pub use marked::{candidate, cause};
pub use masked_input::Replacements;
pub use other_states::RemoteState;
pub use project::MissingVariable;
pub use receivers::{Receiver, Receivers};
pub use recorded::{RecordReader, report_on_json};
pub use saved_file::{SavedFile, cannot_read_plan, is_remote_plan};
pub use suppliers::Supplier;
