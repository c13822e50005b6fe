//! What tfsafe's own commands print, and how they end.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// Not 2, which is Terraform's "there are changes".
pub const FAILURE: u8 = 1;
/// `scan` or `audit` has found something.
const FOUND: u8 = 2;

/// "Found nothing" is no success where something could not be looked at.
pub fn search_code(has_found: bool, has_gaps: bool) -> u8 {
    match (has_found, has_gaps) {
        (true, _) => FOUND,
        (false, true) => FAILURE,
        (false, false) => 0,
    }
}

/// Writes to stdout. A reader that has seen enough is no error.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("can't write to stdout")
        }
        _ => Ok(()),
    }
}

pub fn print_json(report: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(report)? + "\n"))
}
