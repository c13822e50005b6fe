//! `TF_LOG_PATH`: the engine writes to a pipe, and tfsafe appends the masked text to the user's file.

use std::env;
use std::fs::File;

use anyhow::{Context, Result};

use crate::process::LogFile;

const VARIABLE: &str = "TF_LOG_PATH";

/// `None` if no file is named. So too if it can't be opened: the engine then says so, and logs to stderr.
pub fn divert() -> Result<Option<LogFile>> {
    let mut as_the_engine_does = File::options();
    as_the_engine_does.read(true).append(true).create(true);
    let file = env::var_os(VARIABLE).and_then(|path| as_the_engine_does.open(path).ok());
    let log = file.map(|file| LogFile::new(VARIABLE, file)).transpose();
    log.context(
        "TF_LOG_PATH can't be masked without a temporary folder; set TMPDIR, or log to stderr",
    )
}
