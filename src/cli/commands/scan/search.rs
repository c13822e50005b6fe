//! The order in which `scan` searches its files, since one file may tell of a secret that another has a copy of.
//!
//! 1. Most files tell of none. They are searched side by side.
//! 2. The others follow one by one: a plan's JSON, a log, or a file in which a key is guessed.
//! 3. Of the first kind, those that spell out a secret of the second are searched again.
//! 4. States come last. Away from its configuration, more of one counts as secret, and the other files would be
//!    held to that.

use std::fs::File;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Context, Result};

use super::inputs::ScannedFile;
use super::lines::Found;
use super::stdin::Stdin;
use super::text;
use crate::cli::input::STDIN;
use crate::inventory::Reported;
use crate::notice::Progress;
use crate::run::RunContext;
use crate::sources::SavedFile;
use crate::terraform::FileKind;
use crate::{files, parallel};

/// A larger file is streamed, as if it might tell of secrets.
const LARGEST_READ_WHOLE: u64 = 8_000_000;
/// A longer secret is looked for by its start, before the file is searched for all of it.
const LONGEST_CLUE: usize = 16;

/// The results are in the order of `inputs`.
pub fn search_all(
    inputs: &[ScannedFile],
    mut stdin: Option<Stdin>,
    context: &Arc<RunContext>,
    progress: &Progress,
) -> Vec<Result<Found>> {
    progress.start("searching files", inputs.len());
    let known = context
        .masker
        .inspect(|inventory| inventory.targets().len());
    let quick = parallel::map(Vec::from_iter(inputs), 0, |input| {
        let found = text::search_quickly(&read_whole(input)?, &input.path, context)?;
        progress.advance();
        Some(found)
    });

    let mut search = |input: &ScannedFile| search_one(input, stdin.as_mut(), context);
    let is_state = |input: &ScannedFile| input.kind == Some(FileKind::State);
    let mut results = Vec::new();
    let mut searched_early = Vec::new();
    for (at, (input, found)) in inputs.iter().zip(quick).enumerate() {
        results.push(match found {
            Some(found) => {
                searched_early.push(at);
                Ok(found)
            }
            None if is_state(input) => Ok(Found::new()),
            None => search(input).inspect(|_| progress.advance()),
        });
    }

    let mut last = with_new_secrets(inputs, searched_early, known, context);
    last.extend((0..inputs.len()).filter(|&at| is_state(&inputs[at])));
    for at in last {
        results[at] = search(&inputs[at]);
    }
    results
}

/// `None` for a state, a plan, a pipe, and a file that is large or can't be read.
fn read_whole(input: &ScannedFile) -> Option<Vec<u8>> {
    if !input.is_regular || matches!(input.kind, Some(FileKind::State | FileKind::Plan)) {
        return None;
    }
    files::read_named(&input.path, LARGEST_READ_WHOLE).ok()
}

/// Those of the `indices` whose files may have a finding among the targets past the `known` ones.
fn with_new_secrets(
    inputs: &[ScannedFile],
    indices: Vec<usize>,
    known: usize,
    context: &RunContext,
) -> Vec<usize> {
    let clues = context.masker.inspect(|inventory| {
        let new = inventory.targets()[known..].iter();
        let reported =
            new.filter(|one| inventory.secrets()[one.secret].reported != Reported::Nowhere);
        let texts = reported.map(|target| target.text.expose().as_bytes());
        Vec::from_iter(texts.map(|text| text[..text.len().min(LONGEST_CLUE)].to_vec()))
    });
    if clues.is_empty() {
        return Vec::new();
    }
    let Ok(finder) = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(clues)
    else {
        return indices;
    };
    let hits = parallel::map(indices, 0, |at| {
        let has_none = read_whole(&inputs[at]).is_some_and(|text| !finder.is_match(&text));
        (!has_none).then_some(at)
    });
    hits.into_iter().flatten().collect()
}

fn search_one(
    ScannedFile { path, kind, .. }: &ScannedFile,
    stdin: Option<&mut Stdin>,
    context: &Arc<RunContext>,
) -> Result<Found> {
    match stdin.filter(|_| path == STDIN) {
        Some(Stdin::Text(text)) => text::search(text, None, context),
        Some(Stdin::Plan(plan)) => text::search_plan(plan, context),
        None if *kind == Some(FileKind::Plan) => {
            let plan =
                SavedFile::plan_in(path)?.context("it is a saved plan in an unknown format")?;
            text::search_plan(&plan, context)
        }
        None => text::search(File::open(path)?, Some(path), context),
    }
}
