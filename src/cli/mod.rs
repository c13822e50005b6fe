//! From the arguments to an exit code.

pub mod as_plan;
pub mod commands;
pub mod dispatch;
mod input;
pub mod options;
pub mod output;
pub mod settings;
mod settings_files;
mod stack_settings;
mod stand_in;
