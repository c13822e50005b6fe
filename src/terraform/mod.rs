//! The engine: finding it, reading its arguments, states and plans, and asking it things.

mod address;
mod answer;
mod arguments;
mod backend;
mod backend_folder;
mod cli_args;
mod engine;
mod extract;
mod file_kind;
mod helper;
mod marks;
mod other_backend;
mod plan_file;
mod record;
mod schema;
mod shown;
mod state;
mod terragrunt;

pub use address::Address;
pub use answer::{is_only_a_banner, json_in, lists_workspace};
pub use arguments::{Flag, Invocation, takes_value};
pub use backend::{Backend, DEFAULT_WORKSPACE, data_folder, workspace};
pub use backend_folder::{BackendFolder, depends_on_folder};
pub use engine::{Engine, invoked_as_engine, product};
pub use extract::{Extract, Extraction, values_at};
pub use file_kind::FileKind;
pub use helper::{Helper, HelperFailure, PromptAccess};
pub use marks::{EVERY, Marks};
pub use other_backend::{ENCRYPTION_VARIABLE, Encryption, StateLocation};
pub use plan_file::{PlanFile, ZIP_END_BYTES, is_whole_zip};
pub use record::{Mode, Object, Record, RecordedVariable, Role, Side};
pub use schema::Schemas;
pub use shown::ShownJson;
pub use state::State;
pub use terragrunt::{engine_invocation, inputs_lack_flags, is_terragrunt_log, tell_inner_runs};
