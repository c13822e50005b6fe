//! A diff as text in the engine's style and colours, or as Markdown.

use serde_json::Value;

use super::change::{Action, Change, Diff, HiddenValue, UNKNOWN, UnknownDocument, WorkedOut};
use crate::notice;
use crate::redact::Masker;
use crate::review::markdown::{self, Section, code};
use crate::terraform::Invocation;
use crate::value::scalar_text;

const NOTHING: &str = "Nothing changes inside the values that the plan hides.";
const NOTHING_KNOWN: &str = "No change is known yet inside the values that the plan hides.";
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
        let mut blocks: Vec<String> = self.values().map(block).collect();
        blocks.extend(self.ending(&style, masker).map(|ending| ending + "\n"));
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
        let sections = opening.map(Section::from).chain(self.values().map(section));
        markdown::document(
            &Vec::from_iter(sections.chain(self.ending(&style, masker).map(Section::from))),
            "tfsafe diff",
        )
    }

    /// Those of which there is more to say than the plan does.
    fn values(&self) -> impl Iterator<Item = &HiddenValue> {
        self.0.iter().filter(|value| {
            !value.unknown_documents.is_empty() || value.telling_changes().next().is_some()
        })
    }

    fn ending(&self, style: &Style, masker: &Masker) -> Option<String> {
        if self.0.is_empty() {
            return Some(NOTHING.to_owned());
        } else if self.values().next().is_none() {
            return Some(NOTHING_KNOWN.to_owned());
        }
        let changes = self.values().flat_map(HiddenValue::telling_changes);
        let mut texts = changes
            .flat_map(|change| [&change.before, &change.after])
            .filter_map(Value::as_str);
        let committed = if masker.policy.has_committed_text() {
            "Text shows once it is staged or committed"
        } else {
            "In a git repository, committed text would show"
        };
        let how_to_open = format!(
            "Values that could be secrets are masked. {committed}, and {} names the option for any other.",
            (style.quote)("--explain")
        );
        let has_masked = texts.any(|text| text.contains(style.replacement));
        has_masked.then_some(how_to_open)
    }
}

impl HiddenValue {
    /// Without an empty text that goes, and without the whole value becoming unknown, unless a note explains that.
    fn telling_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| {
            let is_only_unknown = change.path.is_empty()
                && change.after == UNKNOWN
                && self.unknown_documents.is_empty();
            let loses_empty_text = change.before == "" && change.after.is_null();
            !is_only_unknown && !loses_empty_text
        })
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

    fn rows(&self, value: &HiddenValue) -> Vec<String> {
        let paths = value.telling_changes().filter(|change| !change.is_line);
        let widths = paths.map(|change| change.path.chars().count());
        let width = widths.filter(|&width| width <= WIDEST_PATH).max();
        let mut rows = Vec::new();
        for change in value.telling_changes() {
            if change.is_line {
                rows.extend(self.rows_of_line(change));
            } else {
                rows.push(self.row(change, width.unwrap_or(0)));
            }
        }
        rows
    }

    fn sign(&self, action: Action) -> String {
        match action {
            Action::Create => self.paint(32, "+"),
            Action::Delete => self.paint(31, "-"),
            Action::Update => self.paint(33, self.update_sign),
        }
    }

    fn row(&self, change: &Change, width: usize) -> String {
        let before = self.value(&change.before);
        let after = self.value(&change.after);
        let values = match change.action {
            Action::Create => after,
            Action::Delete => format!("{before} {}", self.paint(90, "-> null")),
            Action::Update if before == after => after,
            Action::Update => format!("{before} {} {after}", self.paint(33, "->")),
        };
        let sign = self.sign(change.action);
        match &*change.path {
            "" => format!("{sign} {values}"),
            path => format!("{sign} {path:width$} = {values}"),
        }
    }

    /// The old line above the new one, as a script has them: without quotes or escapes.
    fn rows_of_line(&self, change: &Change) -> Vec<String> {
        let row = |action, line: &Value| {
            let line = scalar_text(line).unwrap_or_default().replace('\t', " ");
            // A control character could redraw the terminal, and so hide a line.
            let line = line.replace(char::is_control, "\u{fffd}");
            format!("{} {} {line}", self.sign(action), change.path)
        };
        let removed = row(Action::Delete, &change.before);
        let added = row(Action::Create, &change.after);
        match change.action {
            Action::Create => vec![added],
            Action::Delete => vec![removed],
            Action::Update if change.before == change.after => {
                vec![row(Action::Update, &change.after)]
            }
            Action::Update => vec![removed, added],
        }
    }
}
