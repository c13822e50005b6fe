//! `tfsafe add-mask`: registers the secrets with a CI runner, which then masks later steps.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::process::Command;
use std::sync::Arc;
use std::{env, thread};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use crate::cli::options::Runner;
use crate::cli::output::print;
use crate::inventory::{Matching, Target};
use crate::limits::FILE_BYTES;
use crate::policy::Policy;
use crate::process::Capture;
use crate::run::RunContext;
use crate::syntax::parse_document;

/// The runners mask inside words too, so anything shorter would spoil the log.
const SHORTEST: usize = 6;
/// What the Azure agent decodes after a `%`.
const AZURE_ESCAPES: [&str; 5] = ["AZP25", "0A", "0D", "3B", "5D"];

pub fn run_add_mask(
    runner: Runner,
    collect: impl FnOnce() -> Result<Arc<RunContext>>,
) -> Result<u8> {
    let (variable, value) = match runner {
        Runner::Github => ("GITHUB_ACTIONS", "true"),
        Runner::Azure => ("TF_BUILD", "True"),
        Runner::Buildkite => ("BUILDKITE", "true"),
    };
    ensure!(
        env::var_os(variable).is_some_and(|set| set.eq_ignore_ascii_case(value)),
        "add-mask passes the secrets to the CI runner, so it runs only where {variable}={value}"
    );
    let context = collect()?;
    ensure!(
        matches!(runner, Runner::Buildkite) || !context.has_outer_run(),
        "`exec` would mask what add-mask prints, so nothing would be registered; run it outside `exec`"
    );
    context.read_all_other_states();
    let targets = context
        .masker
        .inspect(|inventory| inventory.targets().to_vec());
    let distinctive = targets.iter().filter(|target| is_distinctive(target));
    let texts: BTreeSet<&str> = distinctive.map(|target| &**target.text.expose()).collect();
    let whole = texts.iter().flat_map(|text| whole_or_lines(text));
    // These two search one line at a time, or a terminal's text with other line ends.
    let lines: BTreeSet<&str> = texts.iter().flat_map(|text| long_lines(text)).collect();
    let lines_first = lines
        .iter()
        .copied()
        .chain(whole.clone().filter(|text| !lines.contains(text)));
    match runner {
        Runner::Github => print(&whole.map(for_github).collect::<String>())?,
        Runner::Azure => print(&lines_first.map(for_azure).collect::<String>())?,
        Runner::Buildkite => tell_buildkite(lines_first.enumerate().collect(), &context)?,
    }
    Ok(0)
}

/// The secrets inside a document of several lines are targets of their own.
fn is_distinctive(target: &Target) -> bool {
    match target.matching {
        Matching::Anywhere | Matching::Word | Matching::Downstream { .. } => {
            parse_document(target.text.expose()).is_none() || !target.text.expose().contains('\n')
        }
        Matching::Leaves(_) => !target.text.expose().contains('\n'),
        _ => false,
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\r', '\n'])
        .filter(|line| !line.trim().is_empty())
}

fn long_lines(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter(|line| {
        line.trim().chars().count() >= SHORTEST
            && !line.starts_with("#!")
            && !Policy::is_plain_word(line.trim())
    })
}

/// GitHub's runner also masks each line of a value on its own, so a `}` among them would go everywhere.
fn whole_or_lines(text: &str) -> Vec<&str> {
    let long: Vec<&str> = long_lines(text).collect();
    if !long.is_empty() && long.len() == lines(text).count() {
        vec![text]
    } else {
        long
    }
}

fn on_one_line(text: &str) -> String {
    text.replace('\r', "%0D").replace('\n', "%0A")
}

fn for_github(text: &str) -> String {
    format!("::add-mask::{}\n", on_one_line(&text.replace('%', "%25")))
}

/// No more is escaped than must be: a debug run logs the command, masked only where it spells the secret.
fn for_azure(text: &str) -> String {
    let escaped = AZURE_ESCAPES.iter().fold(text.to_owned(), |text, code| {
        text.replace(&format!("%{code}"), &format!("%AZP25{code}"))
    });
    format!("##vso[task.setsecret]{}\n", on_one_line(&escaped))
}

/// The agent takes the values of a JSON object on stdin, so no secret is printed or is an argument.
fn tell_buildkite(texts: BTreeMap<usize, &str>, context: &RunContext) -> Result<()> {
    if texts.is_empty() {
        return Ok(());
    }
    let (json, (stdin, mut writer)) = (serde_json::to_vec(&texts)?, io::pipe()?);
    thread::spawn(move || writer.write_all(&json));
    let mut command = Command::new("buildkite-agent");
    command
        .args(["redactor", "add", "--format", "json"])
        .stdin(stdin);
    let capture = Capture {
        is_detached: false,
        timeout: context.sources.collect_options.helper_timeout,
        limit: FILE_BYTES,
        is_cancelled: &context.sources.is_cancelled,
        on_question: &|_| {},
    };
    let said = match capture.run(command)? {
        Some(answer) if answer.status.success() => return Ok(()),
        Some(answer) => context.mask(&answer.stderr.to_str_lossy()),
        None => "it gave no answer in time; raise --helper-timeout to wait longer".to_owned(),
    };
    bail!("`buildkite-agent redactor add` failed, so later steps are not masked\n{said}")
}
