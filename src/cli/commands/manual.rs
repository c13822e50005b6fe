//! The manual page, for the script that builds a release.

use anyhow::Result;
use bstr::ByteSlice;
use clap::CommandFactory;

use crate::cli::options::Cli;
use crate::cli::output::print;

pub const MANUAL_ARGUMENT: &str = "--internal-manual";

pub fn print_manual() -> Result<u8> {
    let (page, mut text) = (
        clap_mangen::Man::new(
            Cli::command()
                .version(env!("CARGO_PKG_VERSION"))
                .disable_version_flag(true),
        ),
        Vec::new(),
    );
    page.render(&mut text)?;
    print(&text.to_str_lossy()).map(|()| 0)
}
