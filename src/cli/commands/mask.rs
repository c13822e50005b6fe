//! `tfsafe mask`: files or stdin to stdout.

use std::ffi::OsString;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cli::collecting::CommandInputs;
use crate::cli::input::{self, COMPRESSED, STDIN};
use crate::process::{Filter, filter_to_stdout};
use crate::review::print_legend;
use crate::run::Console;
use crate::terraform::Flag;

/// With `--off`.
struct Unmasked;

impl Filter for Unmasked {
    fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(bytes);
    }
}

pub fn run_mask(inputs: CommandInputs, paths: &[PathBuf]) -> Result<u8> {
    let paths = or_stdin(paths);
    check(&paths, &inputs.flags)?;
    let mut scope = inputs.resolve()?;
    scope.search_below_unless_stack();
    scope.search_whole_repository();
    let context = scope.read_all(input::prompt_access(&paths))?;
    let code = filter(&paths, || Console::for_a_log(&context));
    print_legend(&context.masker);
    code
}

pub fn copy_unmasked(paths: &[PathBuf]) -> Result<u8> {
    filter(&or_stdin(paths), || Unmasked)
}

fn or_stdin(paths: &[PathBuf]) -> Vec<PathBuf> {
    match paths {
        [] => vec![STDIN.into()],
        paths => paths.to_vec(),
    }
}

/// Before anything is printed.
fn check(paths: &[PathBuf], flags: &[OsString]) -> Result<()> {
    let has_var = flags
        .iter()
        .any(|word| Flag::parse(word).is_some_and(|flag| flag.name == "var"));
    for path in paths.iter().filter(|path| *path != STDIN) {
        // It may be a value that was meant for the `-var`, so it is not quoted.
        ensure!(
            path.exists() || !has_var,
            "unexpected argument, or a missing file; see tfsafe --help"
        );
        let cannot_read = || format!("can't read {}", path.display());
        let file = path.metadata().with_context(cannot_read)?;
        ensure!(!file.is_dir(), "{}: it is a folder", cannot_read());
        let is_compressed = file.is_file()
            && input::is_compressed_file(&input::open(path).with_context(cannot_read)?);
        ensure!(!is_compressed, "{}: {COMPRESSED}", cannot_read());
    }
    Ok(())
}

fn filter<F: Filter>(paths: &[PathBuf], new_filter: impl Fn() -> F) -> Result<u8> {
    for path in paths {
        let copied =
            input::open(path).and_then(|file| filter_to_stdout(file.as_fd(), &mut new_filter()));
        let name = if path == STDIN {
            Path::new("stdin")
        } else {
            path
        };
        copied.with_context(|| format!("can't copy {} to stdout", name.display()))?;
    }
    Ok(0)
}
