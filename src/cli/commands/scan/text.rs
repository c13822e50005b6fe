//! Searches one text as `mask` would.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use crate::cli::input::{COMPRESSED, is_compressed};
use crate::redact::output::write::Sink;
use crate::redact::span::Source;
use crate::run::{Console, RunContext};
use crate::sources::SavedFile;

const READ_BYTES: u64 = 256 * 1024;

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

/// The line of each place that would be masked, and why.
pub fn search(mut text: impl Read, context: &Arc<RunContext>) -> Result<Vec<(u64, Source)>> {
    let (mut console, mut lines) = (Console::for_a_log(context), Lines::default());
    let (mut buffer, mut is_first) = (Vec::new(), true);
    while text.by_ref().take(READ_BYTES).read_to_end(&mut buffer)? > 0 {
        if std::mem::take(&mut is_first) && is_compressed(&buffer) {
            bail!(COMPRESSED);
        }
        console.read(&buffer, &mut lines);
        buffer.clear();
    }
    console.end(&mut lines);
    Ok(lines.found)
}

/// A saved plan has no lines, so all that is found in its values is on line 1.
pub fn search_plan(path: &Path, context: &Arc<RunContext>) -> Result<Vec<(u64, Source)>> {
    let plan =
        SavedFile::plan_in(path)?.context("it is a saved plan in a format that is not known")?;
    let (record, mut text) = (plan.record()?, String::new());
    for variable in &record.variables {
        text += &format!("{} = {}\n", variable.name, variable.value);
    }
    for side in record.objects.iter().flat_map(|object| object.sides()) {
        text += &format!(" {}\n", side.json);
    }
    let found = search(text.as_bytes(), context)?;
    Ok(found.into_iter().map(|(_, source)| (1, source)).collect())
}
