//! `tfsafe mask`: stdin to stdout.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::process::pump::{Filter, filter_stdin};
use crate::review::explain::print_legend;
use crate::run::{Console, RunContext};

/// With `--off`.
struct Unmasked;

impl Filter for Unmasked {
    fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(bytes);
    }
}

pub fn run(context: &Arc<RunContext>) -> Result<u8> {
    let code = filter(&mut Console::for_a_log(context));
    print_legend(&context.masker);
    code
}

pub fn copy() -> Result<u8> {
    filter(&mut Unmasked)
}

fn filter(filter: &mut dyn Filter) -> Result<u8> {
    filter_stdin(filter).context("can't copy stdin to stdout")?;
    Ok(0)
}
