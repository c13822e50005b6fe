//! The engine: finding it, reading its arguments, states and plans, and asking it things.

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
mod parts;
mod plan_file;
mod record;
mod schema;
mod shown;
mod state;
mod terragrunt;
mod wrapper;

pub use self::answer::{is_only_a_banner, json_in, lists_workspace};
pub use self::arguments::{Flag, Invocation, takes_value};
pub use self::backend::{Backend, DEFAULT_WORKSPACE, data_folder, workspace};
pub use self::backend_folder::{BackendFolder, depends_on_folder};
pub use self::engine::{Engine, invoked_as_engine, is_engine_file, product};
pub use self::extract::{Extract, Extraction, values_at};
pub use self::file_kind::FileKind;
pub use self::helper::{Helper, HelperFailure, NotInitialised, PromptAccess};
pub use self::marks::Marks;
pub use self::other_backend::{ENCRYPTION_VARIABLE, Encryption, StateLocation};
pub use self::parts::{Next, Part, walk};
pub use self::plan_file::{PlanFile, ZIP_END_BYTES, is_whole_zip};
pub use self::record::{Mode, Object, Record, RecordedVariable, Role, Side};
pub use self::schema::Schemas;
pub use self::shown::ShownJson;
pub use self::state::State;
pub use self::terragrunt::{
    engine_invocation, inputs_lack_flags, is_terragrunt_log, tell_inner_runs,
};
pub use self::wrapper::{unwrapped, wrapped_type};
