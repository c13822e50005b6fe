//! `tfsafe diff`: what changes inside the values that a plan hides whole.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use crate::cli::as_plan::AsPlan;
use crate::cli::output::{print, print_json};
use crate::policy::Unread;
use crate::review::changes::{self, Action, Change, UNKNOWN};
use crate::review::explain::print_legend;
use crate::review::paths::make_printable;
use crate::run::Moment;
use crate::sources::SavedFile;
use crate::{files, notice};

const HOW_TO_OPEN: &str =
    "A value shows only if it can't be a secret. To show another, use --allow KEY.\n";

#[derive(Serialize)]
struct Diff {
    changes: Vec<Change>,
}

pub fn run(as_plan: AsPlan, file: &Path, as_json: bool) -> Result<u8> {
    let (context, saved) = as_plan.with_saved(Some(file))?;
    let saved = saved.filter(SavedFile::is_plan).with_context(|| {
        format!(
            "{} is not a saved plan; make one with `plan -out=FILE`",
            files::shown(file)
        )
    })?;
    let (masker, mut record) = (&context.masker, saved.record()?);
    let report = context.fetch(context.access, |reader| {
        reader.mark_and_report(&mut record, false)
    })?;
    context.learn_or_refuse(
        report,
        Unread::Input,
        Moment::CanRefuse("nothing was compared"),
    )?;
    masker.confirm_all();
    let mut changes = changes::find(&record, &context.sources.receivers, masker)?;
    make_printable(
        masker,
        changes
            .iter_mut()
            .map(|change| &mut change.address)
            .collect(),
    )?;
    if as_json {
        print_json(&Diff { changes })?;
    } else {
        let is_plain = context.sources.invocation.has("no-color")
            || !io::stdout().is_terminal()
            || notice::wants_no_colour();
        print(&describe(
            &changes,
            masker.redactor().options.replacement.text(),
            is_plain,
        ))?;
    }
    print_legend(masker);
    Ok(0)
}

/// In the engine's style and colours.
fn describe(changes: &[Change], hidden: &str, is_plain: bool) -> String {
    /// One long path should not push every other row's values off the screen.
    const WIDEST: usize = 60;
    if changes.is_empty() {
        return "Nothing changes inside the values that the plan hides.\n".to_owned();
    }
    let paint = |code: u8, text: &str| {
        if is_plain {
            text.to_owned()
        } else {
            format!("\x1b[{code}m{text}\x1b[0m")
        }
    };
    let is_replacement = |text: &str| {
        text.strip_prefix(hidden)
            .is_some_and(|number| number.chars().all(|c| matches!(c, '[' | ']' | '0'..='9')))
    };
    let shown = |value: &Value| match value.as_str() {
        Some(text) if is_replacement(text) && !hidden.is_empty() || text == UNKNOWN => {
            text.to_owned()
        }
        _ => value.to_string(),
    };
    let mut blocks = Vec::new();
    for block in changes.chunk_by(|a, b| (&a.address, &a.attribute) == (&b.address, &b.attribute)) {
        let width = block
            .iter()
            .map(|change| change.path.chars().count())
            .filter(|&width| width <= WIDEST)
            .max()
            .unwrap_or(0);
        let mut text = paint(
            1,
            &format!("  # {}: {}", block[0].address, block[0].attribute),
        ) + "\n";
        for Change {
            path,
            action,
            before,
            after,
            ..
        } in block
        {
            let (sign, values) = match action {
                Action::Create => (paint(32, "+"), shown(after)),
                Action::Delete => (
                    paint(31, "-"),
                    format!("{} {}", shown(before), paint(90, "-> null")),
                ),
                Action::Update if before == after => (paint(33, "~"), shown(after)),
                Action::Update => (
                    paint(33, "~"),
                    format!("{} {} {}", shown(before), paint(33, "->"), shown(after)),
                ),
            };
            text += &if path.is_empty() {
                format!("      {sign} {values}\n")
            } else {
                format!("      {sign} {path:width$} = {values}\n")
            };
        }
        blocks.push(text);
    }
    let mut values = changes
        .iter()
        .flat_map(|change| [&change.before, &change.after]);
    let hides_any = values.any(|value| value.as_str().is_some_and(|text| text.contains(hidden)));
    blocks.extend(hides_any.then(|| HOW_TO_OPEN.to_owned()));
    blocks.join("\n")
}
