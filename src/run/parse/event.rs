//! What a line of the engine's output, or a group of them, is. It is read once, here.

use std::cell::LazyCell;

use bstr::ByteSlice;
use memchr::memmem;
use serde::Deserialize;

use crate::redact::{invisible_length, plain_text};
use crate::syntax::{address_in_heading, parse_json};

/// How a rendered plan, or the explanation for its absence, can start.
#[rustfmt::skip]
const PLAN_STARTS: &[&str] = &[
    "Terraform used the selected providers", "OpenTofu used the selected providers",
    "Terraform will perform", "OpenTofu will perform", "Terraform planned the following",
    "OpenTofu planned the following", "Note: Objects have changed outside", "Changes to Outputs:",
    "Planning failed.", "No changes.",
];
const READS: [&str; 6] = [
    ": Refreshing state...",
    ": Reading...",
    ": Still reading...",
    ": Read complete after",
    ": Preparing import...",
    ": Opening...",
];
const CHANGES: [&str; 4] = [
    ": Creating...",
    ": Modifying...",
    ": Destroying...",
    ": Importing...",
];
const OTHER_PROGRESS: [&str; 6] = [
    ": Still ",
    " complete after ",
    ": Import ",
    ": Closing...",
    ": Renewing...",
    ": Provisioning with '",
];
/// How the lines start in which the engine only says what it is doing, or asks for approval.
#[rustfmt::skip]
const NOTICES: [&str; 8] = [
    "Releasing state lock.", "Interrupt received.", "Please wait for ", "Gracefully shutting down...",
    "Two interrupts received.", "Stopping operation...", "Do you ", "Would you like to ",
];
const ERROR: &str = "Error: ";
const WARNING: &str = "Warning: ";
const OUTPUTS: &str = "Outputs:";
const SAVED_TO: &str = "Saved the plan to:";
pub const HIDDEN_OUTPUT: &str = " = <sensitive>";
const RULE: &str = "─";
pub const BOX_TOP: &str = "╷";
pub const BOX_BOTTOM: &str = "╵";
/// Enough of a line to tell what it is.
pub const HEAD: usize = 4096;

#[derive(Clone, PartialEq)]
pub enum Event {
    Text,
    /// A line that is not indented, and none of those below. Behind a wrapper it may be any of them.
    Unrecognised,
    /// An empty line, a notice, or an output that the engine hides.
    Valueless,
    /// An unfinished line before a pause, which reads like a question.
    Prompt,
    LockWait,
    /// A resource is being refreshed or read.
    Read,
    Change,
    /// Any other line about how a resource is getting on.
    Progress,
    /// What a provisioner or an action prints.
    Provisioner,
    PlanStart,
    /// `# ADDRESS will be created`
    Heading(String),
    BlockEnd,
    Diagnostic {
        is_error: bool,
        summary: String,
    },
    /// An entry of the debug log.
    Log,
    /// More of the last diagnostic or log entry.
    Continued,
    Outputs,
    /// The line above a plan's footer, with its width.
    Rule(usize),
    /// With the name of the plan's file.
    SavedTo(String),
    /// `terraform apply "FILE"`, with the program's name.
    HowToApply(String),
    /// The summary of an apply.
    Applied,
    /// The first event of a JSON stream.
    Version,
    /// The state, printed as the last resort in a JSON stream.
    StateDump,
    /// JSON that is no event of the above.
    Document,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "@level")]
    level: String,
    #[serde(rename = "@message")]
    message: String,
    #[serde(rename = "type", default)]
    kind: String,
}

impl Event {
    /// Of a line, or of its first `HEAD` bytes.
    pub fn of_line(line: &[u8]) -> Self {
        let mut visible = line;
        while let Some(length) = invisible_length(visible).filter(|_| visible[0] == 0x1b) {
            visible = &visible[length..];
        }
        // Nearly all of a plan is indented this far.
        if visible.starts_with(b"     ") {
            return Self::Text;
        }
        let plain = plain_text(&line[..line.len().min(HEAD)]);
        let is_boxed = visible.starts_with("│".as_bytes());
        Self::of_plain(plain.trim_ascii_end(), is_boxed)
    }

    fn of_plain(line: &[u8], is_boxed: bool) -> Self {
        let starts = |start: &str| line.starts_with(start.as_bytes());
        let unboxed = if is_boxed {
            line.strip_prefix(b" ").unwrap_or(line)
        } else {
            line
        };
        for (word, is_error) in [(ERROR, true), (WARNING, false)] {
            if let Some(summary) = unboxed.strip_prefix(word.as_bytes()) {
                return Self::Diagnostic {
                    is_error,
                    summary: summary.to_str_lossy().into_owned(),
                };
            }
        }
        // `memmem` prepares each search, which takes longer than searching one line.
        let whole = LazyCell::new(|| line.to_str_lossy());
        let holds = |text: &str| whole.contains(text);
        let has = |verbs: &[&str]| holds(": ") && verbs.iter().any(|verb| holds(verb));
        match line {
            _ if is_boxed => Self::Text,
            [] => Self::Valueless,
            b"}" | b"    }" => Self::BlockEnd,
            // Terraform indents the heading of a forgotten resource by one space.
            [b' ', b' ', b'#', b' ', ..] | [b' ', b'#', b' ', ..] | [b'#', b' ', ..] => {
                address_in_heading(line.trim_ascii_start()).map_or(Self::Text, |address| {
                    Self::Heading(address.to_str_lossy().into_owned())
                })
            }
            [b' ', ..] => how_to_apply(line).unwrap_or(Self::Text),
            [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', ..] if line.contains_str(" [") => {
                Self::Log
            }
            _ if line == OUTPUTS.as_bytes() => Self::Outputs,
            _ if line.ends_with(HIDDEN_OUTPUT.as_bytes()) => Self::Valueless,
            _ if PLAN_STARTS.iter().any(|start| starts(start)) => Self::PlanStart,
            _ if starts(RULE) => Self::Rule(line.find_iter(RULE).count()),
            _ if starts("Apply complete! ") || starts("Destroy complete! ") => Self::Applied,
            _ if holds("Acquiring state lock. ") => Self::LockWait,
            _ if NOTICES.iter().any(|start| starts(start)) => Self::Valueless,
            // The link to a run in HCP Terraform.
            _ if starts("https://") && holds("/runs/run-") => Self::Valueless,
            _ if holds("-exec): ") => Self::Provisioner,
            _ if starts("Action started: ") || starts("Action complete: ") => Self::Progress,
            _ if starts("Action ") => Self::Provisioner,
            _ if has(&CHANGES) => Self::Change,
            _ if has(&READS) => Self::Read,
            _ if has(&OTHER_PROGRESS) => Self::Progress,
            _ if starts("-/+ ") || starts("+/- ") => Self::Text,
            // A wrapper's prefix must not leave the private plan's footer standing.
            _ => saved_to(line)
                .or_else(|| how_to_apply(line))
                .unwrap_or(Self::Unrecognised),
        }
    }

    /// Of a whole JSON document.
    pub fn of_json(text: &[u8]) -> Self {
        let envelope = text
            .starts_with(br#"{"@"#)
            .then(|| parse_json::<Envelope>(&text.to_str_lossy()).ok());
        let Some(Envelope {
            level,
            message,
            kind,
        }) = envelope.flatten()
        else {
            return Self::Document;
        };
        match &*kind {
            _ if message == "Emergency state dump" => Self::StateDump,
            "" => Self::Log,
            "version" => Self::Version,
            "diagnostic" => Self::Diagnostic {
                is_error: level == "error",
                summary: message
                    .split_once(": ")
                    .map_or("", |(_, summary)| summary)
                    .to_owned(),
            },
            "planned_change" | "resource_drift" | "planned_action_invocation" => Self::PlanStart,
            "change_summary" if message.starts_with("Apply complete!") => Self::Applied,
            "change_summary" => Self::PlanStart,
            "outputs" if text.contains_str(r#""value":"#) => Self::Outputs,
            "refresh_start" | "refresh_complete" => Self::Read,
            "apply_start" | "apply_progress" | "apply_complete"
                if text.contains_str(r#""action":"read""#) =>
            {
                Self::Read
            }
            "apply_start" => Self::Change,
            "apply_progress" | "apply_complete" => Self::Progress,
            "provision_progress" | "apply_errored" | "action_progress" => Self::Provisioner,
            _ => Self::Document,
        }
    }

    pub fn is_progress(&self) -> bool {
        matches!(self, Self::Read | Self::Change | Self::Progress)
    }

    /// Whether it starts nothing of its own.
    pub fn is_plain_line(&self) -> bool {
        matches!(
            self,
            Self::Text | Self::Unrecognised | Self::Valueless | Self::Prompt
        )
    }

    /// Whether its text and that of the `last` can be read as one.
    pub fn goes_on_with(&self, last: &Self) -> bool {
        *self == Self::Continued || self == last && matches!(self, Self::Text | Self::Unrecognised)
    }

    /// Whether an unfinished line could still become one that starts a hold.
    pub fn may_become_landmark(line: &[u8]) -> bool {
        let mut starts = PLAN_STARTS.iter().chain(&[ERROR, WARNING, OUTPUTS]);
        let unindented = line.strip_prefix(b" ").unwrap_or(line);
        starts.any(|start| {
            start.as_bytes().starts_with(line) || start.as_bytes().starts_with(unindented)
        })
    }
}

fn saved_to(line: &[u8]) -> Option<Event> {
    let (_, file) = line.split_once_str(SAVED_TO)?;
    Some(Event::SavedTo(
        file.trim_ascii().to_str_lossy().into_owned(),
    ))
}

fn how_to_apply(line: &[u8]) -> Option<Event> {
    let before = &line[..memmem::find(line, b" apply")?];
    let program = ["terraform", "tofu"].into_iter().find(|program| {
        before
            .strip_suffix(program.as_bytes())
            .is_some_and(|indent| indent.ends_with(b"    "))
    })?;
    Some(Event::HowToApply(program.to_owned()))
}
