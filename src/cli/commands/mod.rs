//! tfsafe's own commands, one file each.

mod add_mask;
mod audit;
mod completions;
mod diff;
mod exec;
mod manual;
mod mask;
mod scan;
mod secrets;
mod version;

pub use self::add_mask::run_add_mask;
pub use self::audit::run_audit;
pub use self::completions::{complete_with_engine, completion_script};
pub use self::diff::run_diff;
pub use self::exec::run_exec;
pub use self::manual::{MANUAL_ARGUMENT, print_manual};
pub use self::mask::{copy_unmasked, run_mask};
pub use self::scan::run_scan;
pub use self::secrets::run_secrets;
pub use self::version::print_version;
