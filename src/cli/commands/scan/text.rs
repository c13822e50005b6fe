//! Searches one text as `mask` would.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use encoding_rs::Encoding;

use super::judge::Judge;
use super::lines::{Found, Lines};
use crate::cli::input::{COMPRESSED, is_compressed};
use crate::redact::{MaskReason, Stream};
use crate::run::{Console, RunContext};
use crate::terraform::PlanFile;

const READ_BYTES: u64 = 256 * 1024;

/// Searches all the `text` of a `file` with what is known. `None` if it may tell of more secrets, which only
/// `search` learns.
pub fn search_quickly(text: &[u8], file: &Path, context: &RunContext) -> Option<Found> {
    if is_compressed(text) || Console::is_needed_for(text, context) {
        return None;
    }
    let found = search_alone(text, io::empty(), Some(file), context).ok()?;
    let is_guess = |(_, reason): &_| {
        matches!(
            reason,
            MaskReason::Guess {
                is_remembered: true,
                ..
            }
        )
    };
    (!found.iter().any(is_guess)).then_some(found)
}

/// `file` is where the text is from.
pub fn search(
    mut text: impl Read,
    file: Option<&Path>,
    context: &Arc<RunContext>,
) -> Result<Found> {
    let mut start = Vec::new();
    text.by_ref().take(READ_BYTES).read_to_end(&mut start)?;
    ensure!(!is_compressed(&start), COMPRESSED);
    if is_binary(&start) {
        return Ok(search_alone(&start, text, file, context)?);
    }
    let masker = &context.masker;
    let mut lines = Lines::new(Judge {
        masker,
        file,
        trusts_guesses: true,
    });
    let mut console = Console::for_a_log(context);
    for_each_batch(&start, text, |batch| console.read(batch, &mut lines))?;
    console.end(&mut lines);
    Ok(lines.finish())
}

/// Searches with what is known, and learns nothing.
fn search_alone(
    start: &[u8],
    rest: impl Read,
    file: Option<&Path>,
    context: &RunContext,
) -> io::Result<Found> {
    let masker = &context.masker;
    let trusts_guesses = !is_binary(start);
    let mut lines = Lines::new(Judge {
        masker,
        file,
        trusts_guesses,
    });
    let mut stream = Stream::new(masker.redactor(), false);
    for_each_batch(start, rest, |batch| stream.add(batch, &mut lines))?;
    stream.finish(&mut lines);
    Ok(lines.finish())
}

fn for_each_batch(
    start: &[u8],
    mut rest: impl Read,
    mut take: impl FnMut(&[u8]),
) -> io::Result<()> {
    take(start);
    let mut batch = Vec::new();
    while rest.by_ref().take(READ_BYTES).read_to_end(&mut batch)? > 0 {
        take(&batch);
        batch.clear();
    }
    Ok(())
}

/// A log may have some stray bytes, but not one in ten.
fn is_binary(text: &[u8]) -> bool {
    let start = &text[..text.len().min(READ_BYTES as usize)];
    let invalid = || {
        let chunks = ByteSlice::utf8_chunks(start);
        chunks.map(|chunk| chunk.invalid().len()).sum::<usize>()
    };
    memchr::memchr(0, start).is_some()
        && Encoding::for_bom(start).is_none()
        && invalid() * 10 > start.len()
}

/// A saved plan has no lines, so it has at most one finding, on line 1.
pub fn search_plan(plan: &PlanFile, context: &Arc<RunContext>) -> Result<Found> {
    let (record, mut text) = (plan.record()?, String::new());
    for variable in &record.variables {
        text += &format!("{} = {}\n", variable.name, variable.value);
    }
    for side in record.objects.iter().flat_map(|object| object.sides()) {
        text += &format!(" {}\n", side.json);
    }
    let found = search(text.as_bytes(), None, context)?.into_iter();
    Ok(Found::from_iter(found.map(|(_, reason)| (1, reason)).min()))
}
