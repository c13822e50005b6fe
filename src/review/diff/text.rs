//! A diff as text in the engine's style and colours, or as Markdown.

use serde_json::Value;

use super::change::{Action, Change, Diff, HiddenValue, UNKNOWN, UnknownDocument, WorkedOut};
use crate::notice;
use crate::redact::Masker;
use crate::review::markdown::{self, Section, code};
use crate::terraform::Invocation;

const NOTHING: &str = "Nothing changes inside the values that the plan hides.";
const DRIFT: &str = "has changed outside of Terraform";
/// One long path should not push every other row's values off the screen.
const WIDEST_PATH: usize = 60;

struct Style<'a> {
    replacement: &'a str,
    has_colours: bool,
    /// Only `!` gives a changed row a colour in Markdown.
    update_sign: &'a str,
    /// How a name from the configuration is set off.
    quote: fn(&str) -> String,
}

impl Diff {
    pub fn as_text(&self, masker: &Masker, invocation: &Invocation, for_terminal: bool) -> String {
        let redactor = masker.redactor();
        let style = Style {
            replacement: redactor.options.replacement.text(),
            has_colours: for_terminal && !invocation.has("no-color") && !notice::wants_no_colour(),
            update_sign: "~",
            quote: str::to_owned,
        };
        let block = |value: &HiddenValue| {
            let heading = style.paint(1, &format!("  # {}: {}", value.address, value.attribute));
            let notes = style.notes(value).map(|note| format!("  # ({note})"));
            let rows = style
                .rows(value)
                .into_iter()
                .map(|row| format!("      {row}"));
            [heading]
                .into_iter()
                .chain(notes)
                .chain(rows)
                .map(|line| line + "\n")
                .collect()
        };
        let mut blocks: Vec<String> = self.0.iter().map(block).collect();
        blocks.extend(self.ending(&style).map(|ending| ending + "\n"));
        blocks.join("\n")
    }

    pub fn as_markdown(&self, masker: &Masker, has_failed: bool) -> String {
        let redactor = masker.redactor();
        let style = Style {
            replacement: redactor.options.replacement.text(),
            has_colours: false,
            update_sign: "!",
            quote: code,
        };
        let documents = self.0.iter().flat_map(|value| &value.unknown_documents);
        let warning = match documents
            .filter(|document| document.worked_out != WorkedOut::Fully)
            .count()
        {
            0 => None,
            1 => Some("**1 document can't be reviewed in full.**".to_owned()),
            count => Some(format!("**{count} documents can't be reviewed in full.**")),
        };
        let opening = ["### Changes that the plan hides".to_owned()].into_iter();
        let opening = opening
            .chain(has_failed.then(|| markdown::PLAN_HAS_FAILED.to_owned()))
            .chain(warning);
        let section = |value: &HiddenValue| {
            let notes = style.notes(value).map(|note| format!("\n- {note}"));
            Section {
                lead: format!(
                    "#### {}: {}{}",
                    code(&value.address),
                    code(&value.attribute),
                    String::from_iter(notes)
                ),
                language: "diff",
                rows: style.rows(value),
            }
        };
        let sections = opening.map(Section::from).chain(self.0.iter().map(section));
        markdown::document(
            &Vec::from_iter(sections.chain(self.ending(&style).map(Section::from))),
            "tfsafe diff",
        )
    }

    fn ending(&self, style: &Style) -> Option<String> {
        let changes = self.0.iter().flat_map(|value| &value.changes);
        let mut texts = changes
            .flat_map(|change| [&change.before, &change.after])
            .filter_map(Value::as_str);
        let how_to_open = format!(
            "Values that could be secrets are masked. To show one, use {}.",
            (style.quote)("--allow KEY")
        );
        match self.0.is_empty() {
            true => Some(NOTHING.to_owned()),
            false => texts
                .any(|text| text.contains(style.replacement))
                .then_some(how_to_open),
        }
    }
}

impl Style<'_> {
    fn paint(&self, code: u8, text: &str) -> String {
        match self.has_colours {
            true => format!("\x1b[{code}m{text}\x1b[0m"),
            false => text.to_owned(),
        }
    }

    fn notes(&self, value: &HiddenValue) -> impl Iterator<Item = String> {
        let drift = value.is_drift.then(|| DRIFT.to_owned());
        let documents = value.unknown_documents.iter();
        drift
            .into_iter()
            .chain(documents.map(|document| self.note(document)))
    }

    fn note(&self, document: &UnknownDocument) -> String {
        let list = |lead: &str, names: &[String]| {
            let names = Vec::from_iter(names.iter().map(|name| (self.quote)(name)));
            (!names.is_empty()).then(|| format!("{lead} {}", names.join(", ")))
        };
        let verdict = match document.worked_out {
            WorkedOut::Fully => "worked out from the configuration",
            WorkedOut::Partly => "worked out in part, and the rest can't be reviewed",
            WorkedOut::No => "can't be reviewed",
        };
        let verdict = match &*document.path {
            "" => verdict.to_owned(),
            path => format!("{} {verdict}", (self.quote)(path)),
        };
        let causes = [
            list("it waits for", &document.waits_for),
            list("tfsafe can't work out", &document.not_worked_out),
        ];
        Vec::from_iter([verdict].into_iter().chain(causes.into_iter().flatten())).join("; ")
    }

    fn value(&self, value: &Value) -> String {
        let is_replacement = |text: &str| {
            let number = text
                .strip_prefix(self.replacement)
                .filter(|_| !self.replacement.is_empty());
            number.is_some_and(|number| number.chars().all(|c| matches!(c, '[' | ']' | '0'..='9')))
        };
        match value.as_str() {
            Some(text) if is_replacement(text) || text == UNKNOWN => text.to_owned(),
            _ => value.to_string(),
        }
    }

    fn rows(&self, HiddenValue { changes, .. }: &HiddenValue) -> Vec<String> {
        let widths = changes.iter().map(|change| change.path.chars().count());
        let width = widths
            .filter(|&width| width <= WIDEST_PATH)
            .max()
            .unwrap_or(0);
        let row = |Change {
                       path,
                       action,
                       before,
                       after,
                   }: &Change| {
            let (before, after) = (self.value(before), self.value(after));
            let (sign, values) = match action {
                Action::Create => (self.paint(32, "+"), after),
                Action::Delete => (
                    self.paint(31, "-"),
                    format!("{before} {}", self.paint(90, "-> null")),
                ),
                Action::Update if before == after => (self.paint(33, self.update_sign), after),
                Action::Update => (
                    self.paint(33, self.update_sign),
                    format!("{before} {} {after}", self.paint(33, "->")),
                ),
            };
            match path.is_empty() {
                true => format!("{sign} {values}"),
                false => format!("{sign} {path:width$} = {values}"),
            }
        };
        changes.iter().map(row).collect()
    }
}
