//! States and plans: fetching them, and reporting their sensitive values.

mod calls;
mod marked;
mod mirrors;
mod other_files;
mod pulled_state;
mod query_results;
mod reader;

pub use self::calls::EngineCalls;
pub use self::marked::{mark_cause, marked_candidate};
pub use self::query_results::QUERY_RESULT_CLUE;
pub use self::reader::{RecordReader, report_on_json};
