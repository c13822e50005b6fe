//! Spawning, terminals and signals. Nothing here knows of Terraform, or what a secret is.
//!
//! A `Session` runs a child with its output filtered. Each output has a `channel`, which a `pump` empties
//! through a `Filter`. Meanwhile the `supervisor` waits for the child, and passes signals on. Two more
//! tfsafe processes help: the `sentinel` takes over if tfsafe dies, and the `front` lets a command return
//! while its output is still being filtered. Start with `session.rs`.

mod capture;
mod channel;
mod descriptors;
mod front;
mod holders;
mod isolated;
mod log_file;
mod piped_files;
mod private;
mod program;
mod pump;
mod pump_thread;
mod scratch;
mod sentinel;
mod session;
mod signals;
mod supervisor;
mod terminal;

pub use self::capture::Capture;
pub use self::channel::{Output, is_same_file};
pub use self::front::{Front, WORKER_ARGUMENT, run_front};
pub use self::isolated::isolated;
pub use self::log_file::LogFile;
pub use self::piped_files::PipedFiles;
pub use self::private::{
    FOLDER_PREFIX, MemoryPipe, file_in_memory, in_lasting_folder, private_file, private_folder,
    restore_private_folder,
};
pub use self::program::{NotFound, exit_code, replace_with, shown_program};
pub use self::pump::{Filter, filter_to_stdout};
pub use self::scratch::ScratchFolder;
pub use self::sentinel::{SENTINEL_ARGUMENT, SENTINEL_NAME, run_sentinel};
pub use self::session::{Ending, Session, SessionOptions, StdoutRoute};
pub use self::signals::survive_file_size_limit;
pub use self::supervisor::Observer;
pub use self::terminal::{Piped, peek_at_stdin, read_hidden_line, read_line, show_prompt};
