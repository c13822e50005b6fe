//! The text that one stream holds, and its way out through the masker.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use super::classifier::{Class, Classifier};
use super::late_secrets::LateSecrets;
use super::step::{Action, Awaited, Content, Input, Phase, Treatment, step};
use crate::redact::{Sink, Stream};
use crate::run::parse::Event;
use crate::run::place::{HoldFacts, PlacedText};

const MOST_HELD: usize = 32 * 1024 * 1024;
const POLL: Duration = Duration::from_millis(2);

pub struct Queue {
    late: Arc<LateSecrets>,
    stream: Stream,
    /// If not, what would be left out is suspected.
    pub withholds: bool,
    classifier: Classifier,
    placed: PlacedText,
    phase: Phase,
    pieces: Vec<(Class, Event, Vec<u8>)>,
    held_bytes: usize,
    last_held: Instant,
}

impl Queue {
    pub fn new(late: &Arc<LateSecrets>, is_json: bool) -> Self {
        let mut stream = Stream::following(&late.context.masker, is_json);
        stream.awaits_states = true;
        Self {
            late: Arc::clone(late),
            stream,
            withholds: true,
            classifier: Classifier::default(),
            placed: PlacedText::default(),
            phase: Phase::awaiting(late.awaited()),
            pieces: Vec::new(),
            held_bytes: 0,
            last_held: Instant::now(),
        }
    }

    pub fn is_holding(&self) -> bool {
        self.phase.held.is_some()
    }

    /// `batch` is all that came in the same read.
    pub fn add(&mut self, event: &Event, bytes: &[u8], batch: &[u8], sink: &mut impl Sink) {
        let class = self
            .classifier
            .classify(&self.late, self.phase.awaited, event, bytes, batch);
        if self.phase.awaited == Awaited::Nothing {
            return self.show(class, event, bytes, Treatment::Plain, sink);
        }
        // The plan is written before it is rendered, and before the errors of one that failed.
        if matches!(
            event,
            Event::PlanStart | Event::Heading(_) | Event::Diagnostic { .. }
        ) {
            self.late.look_for_plan(true);
        }
        match self.pieces.last_mut() {
            Some((last_class, last, held)) if *last_class == class && event.goes_on_with(last) => {
                held.extend_from_slice(bytes)
            }
            _ => self.pieces.push((class, event.clone(), bytes.to_vec())),
        }
        (self.held_bytes, self.last_held) = (self.held_bytes + bytes.len(), Instant::now());
        self.run(Input::Text(class.content, class.has_new_value), sink);
        if *event == Event::Prompt {
            self.run(Input::Prompt, sink);
            // If what came before it must still wait, the question goes ahead.
            if let Some((class, _, prompt)) = self.pieces.pop() {
                self.show(class, event, &prompt, Treatment::SuspectAll, sink);
            }
        } else if self.held_bytes > MOST_HELD {
            self.run(Input::Full, sink);
        }
    }

    /// The engine is silent, and has been for a while if `is_idle`.
    pub fn tick(&mut self, is_idle: bool, sink: &mut impl Sink) {
        if self.is_holding() {
            self.late.look_for_plan(false);
            self.run(if is_idle { Input::Idle } else { Input::Tick }, sink);
            if !self.is_holding() {
                self.pause(sink);
            }
        }
    }

    pub fn finish(&mut self, sink: &mut impl Sink) {
        self.late.look_for_plan(self.is_holding());
        self.run(
            Input::Ended {
                has_failed: self.late.has_failed(),
            },
            sink,
        );
        // An unfinished line may still be kept.
        self.show(
            Class::default(),
            &Event::Valueless,
            b"",
            Treatment::Plain,
            sink,
        );
        self.release(|stream| stream.finish(sink));
    }

    /// Releases what is decided, while more is on its way.
    pub fn flow(&mut self, sink: &mut impl Sink) {
        self.release(|stream| stream.flow(sink));
    }

    /// Releases all that can't be the start of a secret.
    pub fn pause(&mut self, sink: &mut impl Sink) {
        self.release(|stream| stream.pause(sink));
    }

    /// Another stack's state is one more record that text may wait for. It is read only now, when one of
    /// its outputs is about to be printed.
    fn release(&mut self, mut release: impl FnMut(&mut Stream)) {
        loop {
            release(&mut self.stream);
            let states = self.stream.take_awaited_states();
            if states.is_empty() {
                return;
            }
            self.late.context.read_other_states(states);
        }
    }

    /// The text is only searched, and goes out as it is.
    pub fn keep_text(&mut self) {
        self.stream.keeps_text = true;
    }

    pub fn has_masked_inside_string(&self) -> bool {
        self.stream.has_masked_inside_string
    }

    pub fn keeps_text(&self) -> bool {
        self.stream.keeps_text
    }

    fn run(&mut self, input: Input, sink: &mut impl Sink) {
        let treatment = loop {
            if self.late.could_not_save() {
                // The plan will be made again, and say it all again.
                (self.phase.held, self.pieces) = (None, Vec::new());
            }
            let held = self.phase.held;
            let (phase, action) = step(
                self.phase,
                input,
                self.late.reads(self.last_held),
                Instant::now(),
            );
            self.phase = phase;
            if self.is_holding() {
                self.late.note_holding();
            }
            match action {
                Action::Keep => return,
                Action::Ask(source) => self.late.ask(source, self.last_held),
                Action::Wait => thread::sleep(POLL),
                Action::Release(treatment) => break treatment,
                Action::GiveUp(source) => {
                    break self.late.give_up(
                        source,
                        held.is_some_and(|held| held.content == Content::Body),
                    );
                }
            }
        };
        self.held_bytes = 0;
        for (class, event, bytes) in mem::take(&mut self.pieces) {
            self.show(class, &event, &bytes, treatment, sink);
        }
    }

    fn show(
        &mut self,
        class: Class,
        event: &Event,
        bytes: &[u8],
        treatment: Treatment,
        sink: &mut impl Sink,
    ) {
        let (context, is_early) = (&self.late.context, treatment != Treatment::Plain);
        let is_reached = match treatment {
            Treatment::Withhold if self.withholds && !class.is_diagnostic => return,
            Treatment::Withhold | Treatment::SuspectAll => true,
            Treatment::SuspectReached => class.is_reached,
            Treatment::Plain => false,
        };
        let facts = HoldFacts {
            is_all_suspected: is_reached
                || class.lacks_other_state
                || class.is_from_helper
                || context.gaps.suspects_all(),
            is_about_any_block: is_early && class.is_about_any_block,
            lacks_plan: is_early && matches!(self.phase.awaited, Awaited::Plan { .. }),
            has_ids: class.has_ids,
        };
        let suspects = &self.late.suspects;
        let (text, places) = self.placed.read(suspects, context, event, bytes, facts);
        self.stream.add_placed(&text, places, sink);
    }
}
