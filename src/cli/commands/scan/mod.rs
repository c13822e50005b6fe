//! `tfsafe scan`: where files hold a secret to rotate, never which value.
//!
//! `inputs.rs` lists the files, and `search.rs` says in which order they are searched. `text.rs` sends each
//! through the same stream as `mask`. `judge.rs` keeps the places that are findings, and `lines.rs` gives their
//! line numbers.

mod inputs;
mod judge;
mod lines;
mod search;
mod stdin;
mod text;

use std::fs::File;
use std::mem;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde::Serialize;

use self::inputs::ScannedFile;
use self::judge::with_findings_masked;
use self::lines::Found;
use self::search::search_all;
use self::stdin::Stdin;
use crate::cli::collecting::CommandInputs;
use crate::cli::input::{self, STDIN};
use crate::cli::output::{FAILURE, print, print_json, search_code};
use crate::inventory::Rule;
use crate::notice;
use crate::review::{Explanation, without_secret_keys};
use crate::run::{MarkedValues, RunContext};
use crate::sources::Purpose;

#[derive(Serialize)]
struct ScanResult {
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    file: String,
    line: u64,
    origin: String,
    rule: &'static str,
}

pub fn run_scan(inputs: CommandInputs, paths: &[PathBuf], as_json: bool) -> Result<u8> {
    let mut scope = inputs.resolve()?;
    let mut unread = Vec::new();
    // A commit may touch any stack, also below a folder that is one itself.
    scope.repository.search(scope.invocation.folder());
    let inputs = inputs::find(paths, &mut scope.repository, &mut unread);
    let has_stdin = paths.iter().any(|path| path == STDIN);
    let stdin = has_stdin
        .then(Stdin::open)
        .transpose()
        .context("can't read stdin")?;
    if let Some(Stdin::Plan(_)) = stdin {
        scope.repository.add_stack(scope.invocation.folder());
    }
    scope.search_whole_repository();
    let (context, mut stacks) = scope.gather(Purpose::Scan, input::prompt_access(paths))?;
    if let Some(Stdin::Plan(plan)) = &stdin {
        stacks.add_piped_plan(STDIN.into(), plan);
    }
    context.require_state()?;
    let (marked, results) = notice::with_progress(|progress| {
        let marked = context.learn_from_stacks(stacks, progress);
        (marked, search_all(&inputs, stdin, &context, progress))
    });

    let mut findings = Vec::new();
    let mut has_failed = false;
    for (input, result) in inputs.iter().zip(results) {
        match result {
            Ok(found) => findings.extend(findings_in(input, found, &marked, &context)),
            Err(error) if is_only_a_gap(input, &context) => {
                unread.push((input.path.clone(), error))
            }
            Err(error) => {
                let name = with_findings_masked(&context.masker, &input.path.to_string_lossy());
                notice::say(format_args!("can't read {name}: {error:#}"));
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
    print_findings(findings, as_json, &context)?;
    Ok(code)
}

/// They are not yet fit to print. A state or plan with a sensitive value is one, however ordinary the value is.
fn findings_in(
    input: &ScannedFile,
    found: Found,
    marked: &MarkedValues,
    context: &RunContext,
) -> Vec<Finding> {
    let finding = |line, Explanation { origin, rule }| Finding {
        file: input.path.to_string_lossy().into_owned(),
        line,
        origin,
        rule: rule.name(),
    };
    let marked = marked.get(&input.known_as);
    if let Some(origin) = marked.and_then(|origins| origins.first())
        && found.is_empty()
    {
        let origin = origin.text();
        return vec![finding(
            1,
            Explanation {
                origin,
                rule: Rule::Declared,
            },
        )];
    }
    context.masker.inspect(|inventory| {
        let found = found.into_iter();
        Vec::from_iter(
            found.map(|(line, reason)| finding(line, Explanation::of(reason, inventory))),
        )
    })
}

/// A log can tell of secrets of its own, so names can be masked only once all files have been searched.
fn print_findings(mut findings: Vec<Finding>, as_json: bool, context: &RunContext) -> Result<()> {
    let masker = &context.masker;
    let origins = Vec::from_iter(findings.iter().map(|finding| finding.origin.as_str()));
    let origins = without_secret_keys(masker, &origins)?;
    let mut printable = FxHashMap::default();
    let mut mask = |name: String| {
        let entry = printable.entry(name);
        entry
            .or_insert_with_key(|name| with_findings_masked(masker, name))
            .clone()
    };
    for (finding, origin) in findings.iter_mut().zip(origins) {
        finding.file = mask(mem::take(&mut finding.file));
        finding.origin = mask(origin);
    }
    if as_json {
        return print_json(&ScanResult { findings });
    }
    let line = |found: &Finding| {
        format!(
            "{}:{}: {} [{}]\n",
            found.file, found.line, found.origin, found.rule
        )
    };
    print(&findings.iter().map(line).collect::<String>())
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
