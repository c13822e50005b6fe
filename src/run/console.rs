//! One output stream of a run, on its way to being masked.
//!
//! Most events go straight through. From the first that may show a secret which is not known yet,
//! they are held until the lookout has read it. A prompt is never held.

use std::mem;
use std::sync::Arc;
use std::time::Instant;

use bstr::ByteSlice;

use super::rescue::Rescue;
use super::rewording::Rewording;
use crate::process::pump::Filter;
use crate::redact::stream::Stream;
use crate::run::hold::{Content, LateSecrets, Release, SecretSource};
use crate::run::parse::{Event, EventReader};
use crate::terraform::json_in;

/// With more held than this, the engine is made to wait while the plan or state is read.
const MOST_HELD: usize = 32 * 1024 * 1024;
const FAILURE_TO_SAVE: &str = "Failed to write plan file";

pub struct Console {
    events: EventReader,
    gate: Gate,
}

struct Gate {
    late_secrets: Arc<LateSecrets>,
    stream: Stream,
    rescue: Rescue,
    rewording: Rewording,
    held: Vec<Held>,
    held_bytes: usize,
    content: Content,
    last_held: Instant,
    /// The held text is more than headings and values that the engine hides.
    holds_values: bool,
    /// How all that is still to come is treated, once there is nothing more to learn.
    settled: Option<Release>,
    /// Warnings before this come before the approval prompt, which can't wait.
    has_changed_things: bool,
    has_lock: bool,
    /// Of the last event that others continue.
    is_suspected: bool,
    is_diagnostic: bool,
}

struct Held {
    bytes: Vec<u8>,
    is_suspected: bool,
    is_diagnostic: bool,
}

impl Console {
    pub fn new(late_secrets: &Arc<LateSecrets>, rewording: Rewording, is_json: bool) -> Self {
        let (context, awaits) = (
            &late_secrets.context,
            !matches!(late_secrets.awaited, SecretSource::Nothing),
        );
        let gate = Gate {
            late_secrets: Arc::clone(late_secrets),
            stream: Stream::following(&context.masker, is_json),
            rescue: Rescue::new(matches!(late_secrets.awaited, SecretSource::NewState)),
            rewording,
            held: Vec::new(),
            held_bytes: 0,
            content: Content::default(),
            last_held: Instant::now(),
            holds_values: false,
            settled: (!awaits).then_some(Release::Show),
            has_changed_things: false,
            has_lock: false,
            is_suspected: false,
            is_diagnostic: false,
        };
        Self {
            events: EventReader::new(context.sources.invocation.only_reads(), awaits),
            gate,
        }
    }

    /// For text that is no run's own, so that a state in it is not one to be saved.
    pub fn without_rescue(mut self) -> Self {
        self.gate.rescue = Rescue::never();
        self
    }
}

impl Gate {
    fn take(&mut self, event: Event, bytes: &[u8], out: &mut Vec<u8>) {
        let printed = self.rescue.read(&event, bytes);
        if let Some(state) = &printed.state {
            self.late_secrets.learn_final_state(&state.to_str_lossy());
        } else if bytes.starts_with(b"{") && bytes.contains_str("sensitive") && event != Event::Text
        {
            self.late_secrets
                .context
                .learn_from_json(json_in(&bytes.to_str_lossy()));
        }
        if printed.is_only_copy {
            return self.let_through(bytes, out);
        }
        self.note(&event, bytes);
        let reworded = self.rewording.apply(&event, bytes);
        let bytes = reworded.as_deref().unwrap_or(bytes);
        match &event {
            Event::Diagnostic { summary, .. }
                if summary == FAILURE_TO_SAVE && self.late_secrets.note_failure_to_save() =>
            {
                self.held.clear()
            }
            _ if self.is_diagnostic
                && self.settled.is_none()
                && self.late_secrets.could_not_save() => {}
            _ if self.must_wait(&event, out) => self.hold(&event, bytes, out),
            _ => self.show(
                bytes,
                self.is_suspected,
                self.is_diagnostic || event == Event::Prompt,
                out,
            ),
        }
        if let Some(unsaved) = printed.unsaved {
            self.let_through(&unsaved, out);
        }
    }

    fn note(&mut self, event: &Event, bytes: &[u8]) {
        let is_in_block = self.is_suspected && !self.is_diagnostic;
        self.is_suspected = match event {
            Event::Continued => return,
            Event::Heading(address) => self.late_secrets.suspects.has_block(address),
            Event::Text | Event::Valueless => is_in_block,
            _ => self.late_secrets.suspects.is_about_one(event, bytes),
        };
        self.is_diagnostic = matches!(event, Event::Diagnostic { .. });
        self.has_changed_things |= *event == Event::Change;
        match event {
            Event::LockWait => self.late_secrets.note_lock_wait(),
            Event::Read | Event::Change | Event::PlanStart
                if self.settled.is_none() && !mem::replace(&mut self.has_lock, true) =>
            {
                self.late_secrets.note_lock_won()
            }
            _ => {}
        }
    }

    /// Whether `event` is to be held. What is held already goes out first, if it now can.
    fn must_wait(&mut self, event: &Event, out: &mut Vec<u8>) -> bool {
        if self.settled.is_some() {
            return false;
        }
        let late_secrets = Arc::clone(&self.late_secrets);
        match (&late_secrets.awaited, event) {
            (_, Event::Prompt) => {
                self.release_if_possible(true, out);
                false
            }
            (SecretSource::PriorState, _) => {
                self.release_if_possible(false, out);
                self.settled.is_none()
            }
            (SecretSource::NewState, Event::Diagnostic { is_error, .. })
                if *is_error || self.has_changed_things =>
            {
                true
            }
            (SecretSource::NewState, Event::Outputs) => true,
            // The plan is written before it is rendered, and before the errors of one that failed.
            (
                SecretSource::Plan { .. },
                Event::PlanStart | Event::Heading(_) | Event::Diagnostic { .. },
            ) => {
                if late_secrets.look_for_plan() {
                    self.settle(Release::Show, out);
                }
                self.content.has_body |= !self.is_diagnostic;
                self.settled.is_none()
            }
            (SecretSource::Plan { .. }, Event::Read | Event::Log) if self.held.is_empty() => {
                !late_secrets.is_state_enough()
            }
            _ => !self.held.is_empty(),
        }
    }

    fn hold(&mut self, event: &Event, bytes: &[u8], out: &mut Vec<u8>) {
        let Self {
            is_suspected,
            is_diagnostic,
            ..
        } = *self;
        match self.held.last_mut() {
            Some(last)
                if (last.is_suspected, last.is_diagnostic) == (is_suspected, is_diagnostic) =>
            {
                last.bytes.extend_from_slice(bytes)
            }
            _ => self.held.push(Held {
                bytes: bytes.to_vec(),
                is_suspected,
                is_diagnostic,
            }),
        }
        let is_heading = *event == Event::Outputs && !bytes.starts_with(b"{");
        let has_values = *event != Event::Valueless && !is_heading;
        self.holds_values |= has_values;
        self.content.has_reads |= matches!(event, Event::Read | Event::Log);
        self.content.has_body |= matches!(self.late_secrets.awaited, SecretSource::PriorState)
            && has_values
            && !is_diagnostic;
        (self.held_bytes, self.last_held) = (self.held_bytes + bytes.len(), Instant::now());
        if self.held_bytes > MOST_HELD {
            self.conclude(out);
        }
    }

    /// `is_idle`: the engine is waiting, so a diagnostic was not its last word.
    fn release_if_possible(&mut self, is_idle: bool, out: &mut Vec<u8>) {
        let has_diagnostics = self.held.iter().any(|held| held.is_diagnostic);
        match self.late_secrets.awaited {
            SecretSource::PriorState if self.late_secrets.is_state_enough() => {
                self.settle(Release::Show, out)
            }
            _ if self.held.is_empty() => {}
            SecretSource::NewState if is_idle => {
                let release = self.look_at_new_state();
                self.release(release, out);
            }
            SecretSource::Plan { .. } if !self.content.has_body => {
                // Before the refresh, a warning can hold nothing from the state.
                let is_early = is_idle && !self.has_lock && !self.content.has_reads;
                if is_early || self.late_secrets.is_state_enough() && (is_idle || !has_diagnostics)
                {
                    self.release(Release::Show, out);
                }
            }
            _ => {}
        }
    }

    fn look_at_new_state(&mut self) -> Release {
        if self.holds_values {
            self.late_secrets.read_new_state(self.last_held)
        } else {
            Release::Show
        }
    }

    fn conclude(&mut self, out: &mut Vec<u8>) {
        let release = match self.late_secrets.awaited {
            _ if self.held.is_empty() => return,
            SecretSource::NewState => self.look_at_new_state(),
            _ => self.late_secrets.conclude(self.content),
        };
        self.settle(release, out);
    }

    fn settle(&mut self, release: Release, out: &mut Vec<u8>) {
        self.release(release, out);
        self.settled = Some(release);
    }

    fn release(&mut self, release: Release, out: &mut Vec<u8>) {
        let earlier = self.settled.replace(release);
        for held in mem::take(&mut self.held)
            .into_iter()
            .filter(|_| !self.late_secrets.could_not_save())
            .collect::<Vec<_>>()
        {
            self.show(&held.bytes, held.is_suspected, held.is_diagnostic, out);
        }
        (
            self.settled,
            self.held_bytes,
            self.holds_values,
            self.content,
        ) = (earlier, 0, false, Content::default());
        self.stream.pause(out);
    }

    fn show(
        &mut self,
        bytes: &[u8],
        is_suspected: bool,
        is_indispensable: bool,
        out: &mut Vec<u8>,
    ) {
        match self.settled {
            Some(Release::Withhold) if !is_indispensable => {}
            Some(Release::Withhold | Release::Suspect) => self.stream.add_suspected(bytes, out),
            _ if is_suspected => self.stream.add_suspected(bytes, out),
            _ => self.stream.add(bytes, out),
        }
    }

    /// Prints the only copy of the state as it is, after all that came before it.
    fn let_through(&mut self, state: &[u8], out: &mut Vec<u8>) {
        self.conclude(out);
        self.stream.finish(out);
        out.extend_from_slice(state);
    }
}

impl Filter for Console {
    fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        self.events
            .push(bytes, &mut |event, bytes| self.gate.take(event, bytes, out));
        self.gate.stream.flow(out);
    }

    fn pause(&mut self, out: &mut Vec<u8>) {
        self.events
            .pause(&mut |event, bytes| self.gate.take(event, bytes, out));
        self.gate.stream.pause(out);
    }

    fn rest(&mut self, out: &mut Vec<u8>) {
        self.events
            .rest(&mut |event, bytes| self.gate.take(event, bytes, out));
        self.gate.release_if_possible(true, out);
        self.gate.stream.pause(out);
    }

    fn is_waiting(&self) -> bool {
        !self.gate.held.is_empty()
    }

    fn tick(&mut self, out: &mut Vec<u8>) {
        self.gate.release_if_possible(false, out);
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.events
            .finish(&mut |event, bytes| self.gate.take(event, bytes, out));
        self.gate.conclude(out);
        self.gate.stream.finish(out);
    }
}
