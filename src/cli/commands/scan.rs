//! `tfsafe scan`: where saved logs show a secret, never which value.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::cli::output::{FAILURE, print, print_json, search_code};
use crate::notice;
use crate::redact::output::write::Sink;
use crate::redact::span::Source;
use crate::review::paths::printable_origins;
use crate::run::{Console, RunContext};

#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<Finding<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    file: &'a str,
    line: u64,
    origin: &'a str,
}

/// Notes the line of each replacement, and keeps no text.
#[derive(Default)]
struct Lines {
    newlines: u64,
    found: Vec<(u64, Source)>,
    /// Where the current line's findings start.
    line_start: usize,
}

impl Sink for Lines {
    fn text(&mut self, bytes: &[u8]) {
        let newlines = memchr::memchr_iter(b'\n', bytes).count() as u64;
        self.newlines += newlines;
        if newlines > 0 {
            self.line_start = self.found.len();
        }
    }

    fn replacement(&mut self, _: &[u8], source: Source) {
        /// Repeats are looked for only this far back, since one line can hold a whole plan.
        const RECENT: usize = 64;
        let finding = (self.newlines + 1, source);
        if !self.found[self.line_start..]
            .iter()
            .rev()
            .take(RECENT)
            .any(|earlier| *earlier == finding)
        {
            self.found.push(finding);
        }
    }
}

/// CI systems hand out logs as archives, in which nothing would be found.
fn is_compressed(start: &[u8]) -> bool {
    use infer::archive::{is_bz2, is_gz, is_xz, is_zip, is_zst};
    [is_bz2, is_gz, is_xz, is_zip, is_zst]
        .iter()
        .any(|is_format| is_format(start))
}

fn scan(path: &Path, context: &Arc<RunContext>) -> io::Result<Vec<(u64, Source)>> {
    let mut log: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let (mut console, mut lines) = (Console::for_a_log(context), Lines::default());
    let mut buffer = vec![0; 256 * 1024];
    let mut is_first = true;
    while let length @ 1.. = log.read(&mut buffer)? {
        if std::mem::take(&mut is_first) && is_compressed(&buffer[..length]) {
            return Err(io::Error::other("it is compressed; unpack it first"));
        }
        console.read(&buffer[..length], &mut lines);
    }
    console.end(&mut lines);
    Ok(lines.found)
}

pub fn run(context: &Arc<RunContext>, paths: &[PathBuf], as_json: bool) -> Result<u8> {
    let results: Vec<_> = paths.iter().map(|path| scan(path, context)).collect();
    // A log can tell of secrets of its own, so the origins are known only now.
    let places = printable_origins(&context.masker)?;
    let names: Vec<String> = paths
        .iter()
        .map(|path| context.mask(&path.to_string_lossy()))
        .collect();
    let (mut findings, mut has_failed) = (Vec::new(), false);
    for (result, file) in results.into_iter().zip(&names) {
        let found = result.unwrap_or_else(|error| {
            notice::say(format_args!("can't read {file}: {error}"));
            has_failed = true;
            Vec::new()
        });
        findings.extend(found.into_iter().map(|(line, source)| {
            let origin = match source {
                Source::Secret(index) => &places[index],
                other => other.describe(),
            };
            Finding { file, line, origin }
        }));
    }
    let code = if has_failed {
        FAILURE
    } else {
        search_code(!findings.is_empty(), context.has_gaps())
    };
    let line = |found: &Finding| format!("{}:{}: {}\n", found.file, found.line, found.origin);
    if as_json {
        print_json(&Report { findings })?
    } else {
        print(&findings.iter().map(line).collect::<String>())?
    }
    Ok(code)
}
