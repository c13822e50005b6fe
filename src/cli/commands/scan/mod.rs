//! `tfsafe scan`: where files hold a secret, never which value.

mod inputs;
mod text;

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::inputs::ScannedFile;
use self::text::Found;
use crate::cli::collecting::CommandInputs;
use crate::cli::input;
use crate::cli::output::{FAILURE, print, print_json, search_code};
use crate::inventory::Origin;
use crate::notice;
use crate::redact::MaskReason;
use crate::review::{printable, printable_origins};
use crate::run::{MarkedValues, OwnState, RunContext};
use crate::terraform::FileKind;

#[derive(Serialize)]
struct ScanResult {
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    file: String,
    line: u64,
    origin: String,
}

pub fn run_scan(inputs: CommandInputs, paths: &[PathBuf], as_json: bool) -> Result<u8> {
    // A commit may touch any stack, also below a folder that is one itself.
    let (mut scope, mut unread) = (inputs.resolve()?, Vec::new());
    scope.repository.search(scope.invocation.folder());
    let inputs = inputs::find(paths, &mut scope.repository, &mut unread);
    let (context, stacks) = scope.gather(OwnState::Read, input::prompt_access(paths))?;
    context.require_state()?;
    let marked = context.learn_from_stacks(stacks);

    let results = search_all(&inputs, &context);
    // A log can tell of secrets of its own, so the origins are known only now.
    let origins = printable_origins(&context.masker)?;
    let (mut findings, mut has_failed) = (Vec::new(), false);
    for (input, result) in inputs.iter().zip(results) {
        let name = || context.mask(&input.path.to_string_lossy());
        match result {
            Ok(found) => {
                let places = places(input, found, &origins, &marked, &context)?;
                let file = places.first().map(|_| name()).unwrap_or_default();
                findings.extend(places.into_iter().map(|(line, origin)| Finding {
                    file: file.clone(),
                    line,
                    origin,
                }));
            }
            Err(error) if is_only_a_gap(input, &context) => {
                unread.push((input.path.clone(), error))
            }
            Err(error) => {
                notice::say(format_args!("can't read {}: {error:#}", name()));
                has_failed = true;
            }
        }
    }
    context.go_on_without(&unread);
    let code = if has_failed {
        FAILURE
    } else {
        search_code(!findings.is_empty(), context.has_gaps())
    };
    let line = |found: &Finding| format!("{}:{}: {}\n", found.file, found.line, found.origin);
    if as_json {
        print_json(&ScanResult { findings })?
    } else {
        print(&findings.iter().map(line).collect::<String>())?
    }
    Ok(code)
}

/// States come last. Away from its configuration, more of one counts as secret, and the other files would be held to that.
fn search_all(inputs: &[ScannedFile], context: &Arc<RunContext>) -> Vec<Result<Found>> {
    let search = |input: &ScannedFile| match input.kind {
        Some(FileKind::Plan) => text::search_plan(&input.path, context),
        _ => text::search(input::open(&input.path)?, context),
    };
    let mut results: Vec<_> = inputs.iter().map(|_| Ok(Found::new())).collect();
    for is_state in [false, true] {
        for (input, result) in inputs.iter().zip(&mut results) {
            if (input.kind == Some(FileKind::State)) == is_state {
                *result = search(input);
            }
        }
    }
    results
}

/// Each line and origin once. A sensitive value counts even where it is too ordinary to be searched for.
fn places(
    input: &ScannedFile,
    found: Found,
    origins: &[String],
    marked: &MarkedValues,
    context: &RunContext,
) -> Result<Vec<(u64, String)>> {
    let origin = |reason: MaskReason| match reason {
        MaskReason::Secret(index) => origins[index].clone(),
        other => other.describe().to_owned(),
    };
    let mut places: Vec<_> = found
        .into_iter()
        .map(|(line, reason)| (line, origin(reason)))
        .collect();
    let marked = input.known_as.as_ref().and_then(|path| marked.get(path));
    if let Some(marked) = marked.filter(|marked| !marked.is_empty())
        && (places.is_empty() || input.kind == Some(FileKind::Plan))
    {
        places.clear();
        let marked = Vec::from_iter(marked.iter().map(Origin::text));
        places.extend(
            printable(&context.masker, &marked)?
                .into_iter()
                .map(|origin| (1, origin)),
        );
    }
    let mut seen = FxHashSet::default();
    places.retain(|place| seen.insert(place.clone()));
    Ok(places)
}

/// Folders and commits hold archives that are no logs.
fn is_only_a_gap(input: &ScannedFile, context: &RunContext) -> bool {
    let is_archive = || {
        input.kind.is_none()
            && input.path.is_file()
            && File::open(&input.path).is_ok_and(|file| input::is_compressed_file(&file))
    };
    !input.is_named || context.sources.collect_options.allows_missing_state && is_archive()
}
