//! The limits on input. `docs/performance.md` states them for users.

use std::fmt;
use std::io::{self, ErrorKind};

use anyhow::{Error, Result};

const MEGABYTE: u64 = 1_000_000;

/// A JSON document in the output, which is held until its own marks have been read.
pub const HELD_JSON_BYTES: usize = 256 * MEGABYTE as usize;
/// A file of configuration, variables or settings, a `--mask-file`, or one that a function reads.
pub const FILE_BYTES: u64 = 64 * MEGABYTE;
/// A state, or a plan or schema as JSON.
pub const STATE_BYTES: u64 = 1000 * MEGABYTE;
/// All sensitive values together.
pub const SECRET_BYTES: u64 = 256 * MEGABYTE;
/// Levels of nesting in a sensitive value or an expression.
pub const NESTING: usize = 500;
/// The work of evaluating a configuration, besides what its inputs add. What is past it is unknown.
pub const EVALUATION_BYTES: u64 = 512 * MEGABYTE;
/// One list or map that an expression makes, besides what the inputs add. A larger one is unknown.
pub const COLLECTION_BYTES: u64 = 64 * MEGABYTE;
/// The same for one text.
pub const TEXT_BYTES: u64 = 4 * MEGABYTE;
/// A file, variable or constant that is evaluated although no secret is made from it.
pub const SMALL_INPUT_BYTES: u64 = 4 * MEGABYTE;
/// Instances of modules, however they are nested or repeated. Those past it are not evaluated.
pub const MODULE_INSTANCES: usize = 200_000;
/// Files in which tfsafe's own commands look for stacks. A folder counts as several.
pub const WALKED_FILES: usize = 250_000;
/// The stack of a thread that reads such values: ample for `NESTING` levels.
pub const STACK_BYTES: usize = 8 * 1024 * 1024;

/// Input that is past a limit. The commands that fix a state go on all the same.
#[derive(Debug)]
pub struct PastLimit(String);

impl fmt::Display for PastLimit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for PastLimit {}

pub fn is_past_limit(error: &Error) -> bool {
    error.chain().any(|cause| {
        let kind = cause.downcast_ref::<io::Error>().map(io::Error::kind);
        cause.is::<PastLimit>() || kind == Some(ErrorKind::FileTooLarge)
    })
}

/// An error that says the same, and is past a limit if `error` is.
pub fn copy_of(error: &Error) -> Error {
    let message = format!("{error:#}");
    if is_past_limit(error) {
        PastLimit(message).into()
    } else {
        Error::msg(message)
    }
}

pub fn check_size(bytes: u64, limit: u64) -> Result<(), PastLimit> {
    let message = || format!("it is larger than the limit of {} MB", limit / MEGABYTE);
    (bytes <= limit)
        .then_some(())
        .ok_or_else(|| PastLimit(message()))
}

pub fn check_nesting(levels: usize) -> Result<(), PastLimit> {
    let message = || format!("it nests deeper than the limit of {NESTING} levels");
    (levels <= NESTING)
        .then_some(())
        .ok_or_else(|| PastLimit(message()))
}
