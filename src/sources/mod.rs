//! Where secrets come from, one file a source. A source reports what it sees; `policy` decides.

mod calls;
mod collector;
mod configuration;
mod copies;
mod decryption;
mod environment;
mod familiar;
mod flows;
mod listed;
mod marked;
mod masked_input;
mod mirrors;
mod mistyped;
mod old_values;
mod open_leaves;
mod other_states;
mod place;
mod project;
mod pulled_state;
mod receivers;
mod recorded;
mod recorded_values;
mod routes;
mod saved_file;
mod schema_marks;
mod spread;
mod test_modules;
#[cfg(test)]
mod tests;
mod variable_claims;
mod variables;

pub use calls::EngineCalls;
pub use collector::{CollectOptions, Collected, Sources, collect};
pub use copies::Copies;
pub use flows::Flows;
pub use listed::LISTED_CLUE;
pub use marked::{candidate, cause};
pub use masked_input::Replacements;
pub use other_states::RemoteState;
pub use place::Place;
pub use project::MissingVariable;
pub use receivers::{Position, Receivers};
pub use recorded::{RecordReader, report_on_json};
pub use routes::Routes;
pub use saved_file::{SavedFile, cannot_read_plan, is_remote_plan};
