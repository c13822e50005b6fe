//! Says what each event of one stream could show.

use bstr::ByteSlice;

use super::ids::new_ids;
use super::late_secrets::LateSecrets;
use super::step::{Awaited, Content};
use crate::redact::view::map::plain_text;
use crate::run::parse::Event;

/// These end a run before it has a state to quote.
const ERRORS_WITHOUT_VALUES: [&str; 2] = ["Error acquiring the state lock", "operation canceled"];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Class {
    pub content: Content,
    /// A secret that will not be learnt can get to it.
    pub is_suspected: bool,
    /// One that is awaited can.
    pub is_reached: bool,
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
        let is_progress = matches!(event, Event::Read | Event::Change | Event::Progress);
        let is_plain_line = matches!(
            event,
            Event::Text | Event::Unrecognised | Event::Valueless | Event::Prompt
        );
        let continues = is_plain_line && !self.last.is_diagnostic;
        let mut class = Class {
            is_suspected: continues && self.last.is_suspected
                || late.suspects.is_about_a_receiver(event, bytes),
            is_diagnostic: matches!(event, Event::Diagnostic { .. }),
            has_ids: is_progress
                || is_plain_line && !self.is_in_plan && matches!(awaited, Awaited::Plan { .. }),
            ..Class::default()
        };
        let has_new_id = || !new_ids(&late.context, bytes).is_empty();
        if late.suspects.has_other_states() {
            if *event == Event::Read {
                late.suspects.note_read(bytes);
            }
            let is_in_block = *event == Event::Text && self.is_in_plan;
            class.is_suspected |= !is_in_block
                && (!is_progress || has_new_id())
                && late
                    .suspects
                    .lacks_other_state(&late.context, bytes, || headings(batch));
        }
        match awaited {
            Awaited::Nothing => {}
            _ if is_valueless(event) => class.is_reached = continues && self.last.is_reached,
            Awaited::NewState => self.in_an_apply(late, event, bytes, &mut class),
            _ if class.is_diagnostic || *event == Event::Prompt => class.content = Content::Message,
            Awaited::PriorState => class.content = Content::Body,
            _ if is_progress || matches!(event, Event::Log | Event::Provisioner) => {
                class.content = Content::Progress
            }
            _ if self.is_in_plan => class.content = Content::Body,
            _ => class.content = Content::Message,
        }
        if matches!(awaited, Awaited::Plan { .. }) && class.content != Content::Valueless {
            let reached = late.suspects.after_data_sources(&late.context);
            class.is_reached = match event {
                _ if is_progress => reached.are_in(bytes) && has_new_id(),
                _ if is_plain_line && self.is_in_plan => continues && self.last.is_reached,
                _ if is_plain_line || matches!(event, Event::Log | Event::Document) => {
                    !reached.is_empty()
                }
                _ => reached.are_in(bytes),
            };
            class.has_new_value = is_progress && class.is_reached;
        }
        self.last = class;
        class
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
        class.is_reached = is_unrecognised && late.suspects.has_receivers();
        class.has_new_value = class.content == Content::Progress
            || !late
                .context
                .sources
                .familiar
                .has(&plain_text(bytes).to_str_lossy());
    }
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
