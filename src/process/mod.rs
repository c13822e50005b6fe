//! Spawning, terminals and signals. Nothing here knows of Terraform, or what a secret is.
//!
//! Start with `session.rs`, which runs a child with its output filtered.

mod capture;
mod channel;
mod log_file;
mod piped_files;
mod private;
mod program;
mod pump;
mod scratch;
mod sentinel;
mod session;
mod signals;
mod supervisor;
mod terminal;

pub use self::capture::Capture;
pub use self::channel::{Output, is_same_file};
pub use self::log_file::LogFile;
pub use self::piped_files::PipedFiles;
pub use self::private::{
    FOLDER_PREFIX, MemoryPipe, file_in_memory, in_private_folder, private_file, private_folder,
};
pub use self::program::{NotFound, exit_code, replace_with, shown_program};
pub use self::pump::{Filter, filter_to_stdout};
pub use self::scratch::ScratchFolder;
pub use self::sentinel::{SENTINEL_ARGUMENT, run_sentinel};
pub use self::session::Session;
pub use self::signals::{hangup_flag, survive_file_size_limit};
pub use self::terminal::{Piped, peek_at_stdin, read_hidden_line, read_line, show_prompt};
