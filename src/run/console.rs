//! One output stream of a run, on its way to being masked: cut into events, searched for a state or
//! marks, reworded, and then passed on or held.

use std::sync::Arc;

use bstr::ByteSlice;

use super::context::RunContext;
use super::hold::{LateSecrets, Queue, SecretSource};
use super::parse::{Event, EventReader};
use super::rescue::Rescue;
use super::rewording::Rewording;
use crate::process::Filter;
use crate::redact::Sink;
use crate::sources::QUERY_RESULT_CLUE;
use crate::terraform::json_in;

pub struct Console {
    events: EventReader,
    stages: Stages,
}

struct Stages {
    late: Arc<LateSecrets>,
    rescue: Rescue,
    rewording: Rewording,
    queue: Queue,
}

impl Console {
    pub fn new(late: &Arc<LateSecrets>, rewording: Rewording, is_json: bool) -> Self {
        let mut console = Self::masking(late, rewording, is_json);
        console.stages.queue.stream.keeps_text = late.context.stdout_rule.is_stand_in;
        console
    }

    fn masking(late: &Arc<LateSecrets>, rewording: Rewording, is_json: bool) -> Self {
        let awaits = !matches!(late.source, SecretSource::Nothing);
        Self {
            events: EventReader::new(late.context.sources.invocation.only_reads(), awaits),
            stages: Stages {
                late: Arc::clone(late),
                rescue: Rescue::new(matches!(late.source, SecretSource::NewState)),
                rewording,
                queue: Queue::new(late, is_json),
            },
        }
    }

    /// For text that is no run's own, so that a state in it is not one to be saved.
    pub fn for_a_log(context: &Arc<RunContext>) -> Self {
        let late = LateSecrets::new(context, SecretSource::Nothing);
        let mut console = Self::masking(&late, Rewording::None, false);
        console.stages.rescue = Rescue::never();
        console
    }

    /// As stderr, but it is masked by a stand-in too, and no line is left out.
    pub fn for_the_debug_log(late: &Arc<LateSecrets>) -> Self {
        let mut console = Self::masking(late, Rewording::None, false);
        console.stages.rescue = Rescue::never();
        console.stages.queue.withholds = false;
        console
    }

    pub fn read(&mut self, batch: &[u8], sink: &mut impl Sink) {
        self.stages.late.look_for_plan(false);
        self.events.push(batch, &mut |event, bytes| {
            self.stages.take(event, bytes, batch, sink)
        });
        self.stages.queue.stream.flow(sink);
    }

    pub fn end(&mut self, sink: &mut impl Sink) {
        self.events
            .finish(&mut |event, bytes| self.stages.take(event, bytes, &[], sink));
        self.stages.queue.finish(sink);
    }
}

impl Stages {
    fn take(&mut self, event: Event, bytes: &[u8], batch: &[u8], sink: &mut impl Sink) {
        let printed = self.rescue.read(&event, bytes);
        if let Some(state) = &printed.state {
            self.late.learn_final_state(&state.to_str_lossy());
        } else if bytes.starts_with(b"{")
            && (bytes.contains_str("sensitive") || bytes.contains_str(QUERY_RESULT_CLUE))
            && !matches!(event, Event::Text | Event::Unrecognised)
        {
            self.late
                .context
                .learn_from_json(json_in(&bytes.to_str_lossy()));
        }
        if printed.is_only_copy {
            return self.let_through(bytes, sink);
        }
        self.late.note(&event);
        // The user must learn of a plan that a wrapper has had saved.
        if matches!(event, Event::SavedTo(_))
            && !self.late.has_own_plan()
            && matches!(self.rewording, Rewording::AsUnsaved { .. })
        {
            self.rewording = Rewording::None;
        }
        let reworded = self.rewording.apply(&event, bytes);
        self.queue
            .add(&event, reworded.as_deref().unwrap_or(bytes), batch, sink);
        if let Some(unsaved) = printed.unsaved {
            self.let_through(&unsaved, sink);
        }
    }

    /// Prints the only copy of the state as it is, after all that came before it.
    fn let_through(&mut self, state: &[u8], sink: &mut impl Sink) {
        self.queue.finish(sink);
        sink.text(state);
    }
}

impl Filter for Console {
    fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        self.read(bytes, out);
    }

    fn pause(&mut self, out: &mut Vec<u8>) {
        self.events
            .pause(&mut |event, bytes| self.stages.take(event, bytes, &[], out));
        self.stages.queue.stream.pause(out);
    }

    fn rest(&mut self, out: &mut Vec<u8>) {
        self.events
            .rest(&mut |event, bytes| self.stages.take(event, bytes, &[], out));
        self.stages.queue.tick(true, out);
        self.stages.queue.stream.pause(out);
    }

    fn is_waiting(&self) -> bool {
        self.stages.queue.is_holding()
    }

    fn tick(&mut self, out: &mut Vec<u8>) {
        self.stages.queue.tick(false, out);
    }

    fn before_writing(&mut self) {
        self.stages.late.context.tell_outer();
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.end(out);
    }
}
