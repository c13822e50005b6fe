//! `tfsafe --version`.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::cli::options::Options;
use crate::cli::output::print;
use crate::process::exit_code;
use crate::terraform::Engine;

/// The engine's comes first, because tools parse the first line.
pub fn print_version(options: &Options, rest: Vec<OsString>) -> Result<u8> {
    let arguments = [vec!["--version".into()], rest].concat();
    let engine = Engine::find(options.engine().as_deref(), &arguments).ok();
    let status = engine
        .map(|engine| engine.command(&arguments).status())
        .transpose();
    let code = status
        .context("can't start Terraform")?
        .map_or(0, exit_code);
    if !arguments.iter().any(|argument| argument == "-json") {
        print(&format!("tfsafe {}\n", env!("CARGO_PKG_VERSION")))?;
    }
    Ok(code)
}
