//! From the arguments to an exit code.
//!
//! `options.rs` parses them, `settings.rs` adds the environment and `.tfsafe.toml`, and `dispatch.rs`
//! starts Terraform or one of `commands/`.

mod collecting;
mod commands;
mod dispatch;
mod input;
mod options;
mod output;
mod settings;
mod settings_files;
mod stack_settings;
mod stand_in;

pub use self::dispatch::run_command_line;
pub use self::output::FAILURE;
