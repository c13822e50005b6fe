//! Says what each event of one stream could show.

use bstr::ByteSlice;

use super::late_secrets::LateSecrets;
use super::step::{Awaited, Content};
use crate::redact::plain_text;
use crate::run::parse::{Event, HIDDEN_OUTPUT};
use crate::run::place::new_ids;
use crate::terraform::is_terragrunt_log;

/// These end a run before it has a state to quote.
const ERRORS_WITHOUT_VALUES: [&str; 2] = ["Error acquiring the state lock", "operation canceled"];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Class {
    pub content: Content,
    /// An output of a state that was not read can get to it.
    pub lacks_other_state: bool,
    /// One of Terragrunt's helpers has printed it.
    pub is_from_helper: bool,
    /// A secret that is awaited can.
    pub is_reached: bool,
    /// Nothing says which block it is about.
    pub is_about_any_block: bool,
    pub has_new_value: bool,
    pub is_diagnostic: bool,
    /// It is a progress line, or may be one.
    pub has_ids: bool,
}

#[derive(Default)]
pub struct Classifier {
    last: Class,
    is_in_plan: bool,
    is_in_outputs: bool,
    /// The stream has repeated the id that `import` was given.
    has_import_id: bool,
}

impl Classifier {
    /// `batch` is all that came in the same read.
    pub fn classify(
        &mut self,
        late: &LateSecrets,
        awaited: Awaited,
        event: &Event,
        bytes: &[u8],
        batch: &[u8],
    ) -> Class {
        if *event == Event::Continued {
            return self.last;
        }
        self.is_in_plan |= matches!(event, Event::PlanStart | Event::Heading(_));
        self.is_in_outputs |= *event == Event::Outputs;
        let mut class = Class {
            lacks_other_state: self.continues(event) && self.last.lacks_other_state
                || self.lacks_other_state(late, event, bytes, batch),
            is_diagnostic: matches!(event, Event::Diagnostic { .. }),
            has_ids: event.is_progress(),
            ..Class::default()
        };

        match awaited {
            Awaited::Nothing => {}
            Awaited::InnerRun => before_the_engine(late, event, bytes, &mut class),
            Awaited::OwnState => class.content = Content::Message,
            Awaited::ImportedState => {
                self.has_import_id |= has_import_id(late, bytes);
                if self.has_import_id {
                    class.content = Content::Body;
                    class.has_new_value = true;
                }
            }
            // A value of several lines may have one that reads like a notice.
            Awaited::NewState if self.is_in_outputs => {
                self.in_an_apply(late, event, bytes, &mut class)
            }
            _ if is_valueless(event) => {
                class.is_reached = self.continues(event) && self.last.is_reached
            }
            Awaited::NewState => self.in_an_apply(late, event, bytes, &mut class),
            Awaited::Plan { .. } => self.in_a_plan(late, event, bytes, &mut class),
            Awaited::PriorState if class.is_diagnostic || *event == Event::Prompt => {
                class.content = Content::Message
            }
            Awaited::PriorState => class.content = Content::Body,
        }
        self.last = class;
        class
    }

    /// Whether it is more of the block, or of the provisioner's output, that came last.
    fn continues(&self, event: &Event) -> bool {
        event.is_plain_line() && !self.last.is_diagnostic
    }

    fn lacks_other_state(
        &self,
        late: &LateSecrets,
        event: &Event,
        bytes: &[u8],
        batch: &[u8],
    ) -> bool {
        let readers = &late.suspects.state_readers;
        if readers.is_empty() || *event == Event::Text && self.is_in_plan {
            return false;
        }
        if *event == Event::Read {
            readers.note_read(bytes);
        }
        (!event.is_progress() || !new_ids(&late.context, bytes).is_empty())
            && readers.lack_any(&late.context, bytes, || headings(batch))
    }

    fn in_a_plan(&self, late: &LateSecrets, event: &Event, bytes: &[u8], class: &mut Class) {
        let reached = late.suspects.after_data_sources(&late.context);
        class.content = match event {
            Event::Diagnostic { .. } | Event::Prompt => Content::Message,
            _ if event.is_progress() || matches!(event, Event::Log | Event::Provisioner) => {
                Content::Progress
            }
            _ if self.is_in_plan => Content::Body,
            _ => Content::Message,
        };
        class.is_reached = match event {
            _ if event.is_progress() => {
                reached.are_in(bytes) && !new_ids(&late.context, bytes).is_empty()
            }
            _ if event.is_plain_line() && self.is_in_plan => {
                self.continues(event) && self.last.is_reached
            }
            // It could be about any block.
            _ if event.is_plain_line() || matches!(event, Event::Log | Event::Document) => {
                !reached.is_empty()
            }
            _ => reached.are_in(bytes),
        };
        class.has_new_value = event.is_progress() && class.is_reached;
        class.has_ids |= event.is_plain_line() && !self.is_in_plan;
    }

    fn in_an_apply(&self, late: &LateSecrets, event: &Event, bytes: &[u8], class: &mut Class) {
        let is_unrecognised = *event == Event::Unrecognised;
        class.content = match event {
            // A warning before any change comes before the approval prompt, which can't wait.
            Event::Diagnostic { is_error, .. } if *is_error || late.has_changed_things() => {
                Content::Body
            }
            _ if self.is_in_outputs => Content::Body,
            _ if is_unrecognised && late.has_changed_things() => Content::Message,
            _ => Content::Progress,
        };
        class.is_about_any_block = is_unrecognised;
        let is_recorded = || {
            let text = plain_text(bytes);
            *event == Event::Valueless && text.contains_str(HIDDEN_OUTPUT)
                || late.context.sources.recorded_text.has(&text.to_str_lossy())
        };
        class.has_new_value = class.content == Content::Progress || !is_recorded();
    }
}

/// All that is not in Terragrunt's log is what its helpers print, such as a secret that `run_cmd` fetches.
fn before_the_engine(late: &LateSecrets, event: &Event, bytes: &[u8], class: &mut Class) {
    let text = plain_text(bytes);
    let is_engines = event.is_progress()
        || matches!(event, Event::PlanStart | Event::Heading(_) | Event::Outputs)
        || *event == Event::Unrecognised && text.contains_str(" = \"");
    // An engine that is no tfsafe tells nothing, and shows itself only so.
    let inner_runs = &late.context.inner_runs;
    if is_engines && !inner_runs.has_started() {
        inner_runs.note_start(None);
    }
    if !inner_runs.has_started() && !is_valueless(event) && !is_terragrunt_log(&text) {
        (class.content, class.is_from_helper) = (Content::Message, true);
    }
}

/// The id's longest word is spelt alike however the engine escapes it.
fn has_import_id(late: &LateSecrets, bytes: &[u8]) -> bool {
    let id = late.context.sources.invocation.operands.last();
    let id = id.map(|id| id.to_string_lossy()).unwrap_or_default();
    let words = id.split(|c: char| !c.is_ascii_alphanumeric());
    bytes.contains_str(words.max_by_key(|word| word.len()).unwrap_or_default())
}

fn is_valueless(event: &Event) -> bool {
    match event {
        Event::Diagnostic { summary, .. } => ERRORS_WITHOUT_VALUES.contains(&&**summary),
        _ => matches!(event, Event::Valueless | Event::LockWait | Event::Version),
    }
}

fn headings(text: &[u8]) -> Vec<u8> {
    let lines = text.lines_with_terminator();
    let headings =
        lines.filter(|line| matches!(Event::of_line(line), Event::Heading(_) | Event::PlanStart));
    headings.flatten().copied().collect()
}
