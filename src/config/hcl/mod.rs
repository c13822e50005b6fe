//! The readers of HCL and its JSON syntax.

pub mod bulk;
mod json_syntax;
pub mod loose;
mod repair;
pub mod strict;
mod template_texts;

use std::path::Path;

use anyhow::{Context, Result};

use super::tree::Body;
use crate::files;

pub fn is_json(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "json")
}

/// A configuration file's content and, if it does not parse, the line of the fault.
pub fn parse(path: &Path, text: &str) -> Result<(Body, Option<usize>)> {
    let parsed = if is_json(path) {
        json_syntax::body(text)
    } else {
        strict::body(text)
    };
    let line = match parsed {
        Ok(body) => return Ok((body, None)),
        Err(line) => line,
    };
    let salvaged = if is_json(path) {
        json_syntax::salvage(text)
    } else {
        loose::configuration(text)
    };
    let body = salvaged.with_context(|| format!("can't read {}", files::shown(path)))?;
    Ok((body, Some(line)))
}
