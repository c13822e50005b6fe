//! Searches one text as `mask` would.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use encoding_rs::Encoding;

use crate::cli::input::{COMPRESSED, is_compressed};
use crate::inventory::Authority;
use crate::policy::Policy;
use crate::redact::{MaskReason, Masker, Sink, Stream};
use crate::run::{Console, RunContext};
use crate::sources::SavedFile;

const READ_BYTES: u64 = 256 * 1024;

pub type Found = Vec<(u64, MaskReason)>;

/// Notes the line of each replacement, and keeps no text.
struct Lines<'a> {
    masker: &'a Masker,
    newlines: u64,
    found: Found,
    /// Where the current line's findings start.
    line_start: usize,
}

impl Lines<'_> {
    /// Text that was masked before is none, though its own marks call it sensitive.
    fn is_a_finding(&self, masked: &str, reason: MaskReason) -> bool {
        let is_guess = || match reason {
            MaskReason::Secret(index) => self
                .masker
                .inspect(|inventory| inventory.secrets()[index].authority == Authority::Guessed),
            other => matches!(other, MaskReason::Guess { .. }),
        };
        masked != self.masker.redactor().options.replacement.text()
            && !(is_guess() && Policy::is_placeholder(masked))
    }
}

impl Sink for Lines<'_> {
    fn text(&mut self, bytes: &[u8]) {
        let newlines = memchr::memchr_iter(b'\n', bytes).count() as u64;
        self.newlines += newlines;
        if newlines > 0 {
            self.line_start = self.found.len();
        }
    }

    fn replacement(&mut self, _: &[u8], masked: &[u8], reason: MaskReason) {
        /// Repeats are looked for only this far back, since one line can hold a whole plan.
        const RECENT: usize = 64;
        let finding = (self.newlines + 1, reason);
        let mut recent = self.found[self.line_start..].iter().rev().take(RECENT);
        if !recent.any(|earlier| *earlier == finding)
            && self.is_a_finding(&masked.to_str_lossy(), reason)
        {
            self.found.push(finding);
        }
    }
}

/// The line of each place that would be masked, and why.
pub fn search(mut text: impl Read, context: &Arc<RunContext>) -> Result<Found> {
    let mut lines = Lines {
        masker: &context.masker,
        newlines: 0,
        found: Vec::new(),
        line_start: 0,
    };
    let mut batch = Vec::new();
    let mut read_on = |batch: &mut Vec<u8>| {
        batch.clear();
        text.by_ref().take(READ_BYTES).read_to_end(batch)
    };
    read_on(&mut batch)?;
    ensure!(!is_compressed(&batch), COMPRESSED);
    if is_binary(&batch) {
        // Random bytes spell `pw:` now and then, so guesses are neither remembered nor reported.
        let mut stream = Stream::new(context.masker.redactor(), false);
        while !batch.is_empty() {
            stream.push(&batch, &mut lines);
            read_on(&mut batch)?;
        }
        stream.finish(&mut lines);
        lines
            .found
            .retain(|(_, reason)| matches!(reason, MaskReason::Secret(_) | MaskReason::Pattern));
    } else {
        let mut console = Console::for_a_log(context);
        while !batch.is_empty() {
            console.read(&batch, &mut lines);
            read_on(&mut batch)?;
        }
        console.end(&mut lines);
    }
    Ok(lines.found)
}

/// A log may have some stray bytes, but not one in ten.
fn is_binary(start: &[u8]) -> bool {
    let invalid: usize = ByteSlice::utf8_chunks(start)
        .map(|chunk| chunk.invalid().len())
        .sum();
    start.contains(&0) && Encoding::for_bom(start).is_none() && invalid * 10 > start.len()
}

/// A saved plan has no lines, so all that is found in its values is on line 1.
pub fn search_plan(path: &Path, context: &Arc<RunContext>) -> Result<Found> {
    let plan = SavedFile::plan_in(path)?.context("it is a saved plan in an unknown format")?;
    let (record, mut text) = (plan.record()?, String::new());
    for variable in &record.variables {
        text += &format!("{} = {}\n", variable.name, variable.value);
    }
    for side in record.objects.iter().flat_map(|object| object.sides()) {
        text += &format!(" {}\n", side.json);
    }
    let found = search(text.as_bytes(), context)?;
    Ok(found.into_iter().map(|(_, reason)| (1, reason)).collect())
}
