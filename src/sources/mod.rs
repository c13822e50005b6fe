//! Where secrets come from. A source reports what it sees, and `policy` decides.
//!
//! `collector.rs` reads `inputs/` before a run, and `records/` reads states and plans during it.
//! `exposure/` says where the configuration puts a secret, and has the cells of a record judged by that.

mod collector;
mod committed;
mod exposure;
mod inputs;
mod open_leaves;
mod other_states;
mod planned;
mod recorded_text;
mod records;
mod repository;
mod respellings;
mod saved_file;
mod schema_marks;
#[cfg(test)]
mod tests;

pub use self::collector::{CollectOptions, Collected, Purpose, Sources, collect};
pub use self::exposure::{
    EntryPoint, Exposures, Flags, Flows, Found, Position, RecordedValues, Taint, blocks_after,
    blocks_with_unheld_secrets, entry_point, instance_key_cells,
};
pub use self::inputs::{MissingVariable, Replacements};
pub use self::other_states::RemoteState;
pub use self::planned::PlannedValues;
pub use self::records::{
    EngineCalls, QUERY_RESULT_CLUE, RecordReader, mark_cause, marked_candidate, report_on_json,
};
pub use self::repository::{FilesByStack, Repository, StackFiles, path_as_typed};
pub use self::saved_file::{
    PLAN_HAS_FAILED, SavedFile, cannot_read_plan, is_remote_plan, modules_in,
};
