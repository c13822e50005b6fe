//! One output stream of a run, on its way to being masked: cut into events, searched for a state or
//! marks, reworded, and then passed on or held.

use std::io::{self, IsTerminal};
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;

use super::context::RunContext;
use super::hold::{LateSecrets, Queue, SecretSource};
use super::parse::{Event, EventReader};
use super::rescue::{Dump, Rescue, Sighting};
use super::rewording::Rewording;
use crate::notice;
use crate::process::{Filter, is_same_file};
use crate::redact::{Sink, plain_text};
use crate::sources::QUERY_RESULT_CLUE;
use crate::terraform::json_in;

pub struct Console {
    events: EventReader,
    stages: Stages,
}

struct Stages {
    late: Arc<LateSecrets>,
    /// `None` where a state in the text is never one to be saved.
    rescue: Option<Rescue>,
    rewording: Rewording,
    queue: Queue,
}

/// How an apply or a destroy starts to ask for approval.
const QUESTION: &[u8] = b"Do you ";
const MASKED_DOCUMENT: &str = "show -json: a secret inside a document was masked; \
    run a policy check under `tfsafe exec --` to give it the real plan";

impl Console {
    pub fn new(late: &Arc<LateSecrets>, rewording: Rewording, is_json: bool) -> Self {
        let mut console = Self::without_rescue(late, is_json);
        console.stages.rewording = rewording;
        console.stages.rescue = Some(Rescue::default());
        console
    }

    fn without_rescue(late: &Arc<LateSecrets>, is_json: bool) -> Self {
        let awaits = !matches!(late.source, SecretSource::Nothing | SecretSource::OwnState);
        // Only a whole document tells which of its values a downstream secret can reach.
        let skips_json = late.context.sources.invocation.only_reads()
            && !late.context.masker.has_downstream_secrets();
        Self {
            events: EventReader::new(skips_json, awaits),
            stages: Stages {
                late: Arc::clone(late),
                rescue: None,
                rewording: Rewording::None,
                queue: Queue::new(late, is_json),
            },
        }
    }

    /// For text that is no run's own.
    pub fn for_a_log(context: &Arc<RunContext>) -> Self {
        Self::without_rescue(&LateSecrets::new(context, SecretSource::Nothing), false)
    }

    /// Whether `for_a_log` may find more in all of `text` than a plain `Stream` does. That takes a document with
    /// marks of its own, a debug log, an error, or a state that is read only once its outputs turn up.
    pub fn is_needed_for(text: &[u8], context: &RunContext) -> bool {
        static CLUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
            let clues = [
                "sensitive\"",
                "\"sensitive",
                QUERY_RESULT_CLUE,
                "[DEBUG]",
                "[TRACE]",
                "Error: ",
            ];
            // This kind of search can use SIMD.
            let built = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(clues);
            built.expect("the clues are few")
        });
        CLUES.is_match(text) || context.masker.redactor().unconfirmed.known.longest() > 0
    }

    /// As stderr, but no line is left out.
    pub fn for_the_debug_log(late: &Arc<LateSecrets>) -> Self {
        let mut console = Self::without_rescue(late, false);
        console.stages.queue.withholds = false;
        console
    }

    /// For data that a program below `exec` has asked for. It goes out unmasked, but only once the outer
    /// tfsafe knows its secrets.
    pub fn for_data(late: &Arc<LateSecrets>, is_json: bool) -> Self {
        let mut console = Self::without_rescue(late, is_json);
        console.stages.queue.keep_text();
        console
    }

    pub fn read(&mut self, batch: &[u8], sink: &mut impl Sink) {
        self.stages.late.look_for_plan(false);
        self.events.push(batch, &mut |event, bytes| {
            self.stages.take(event, bytes, batch, sink)
        });
        self.stages.queue.flow(sink);
    }

    pub fn end(&mut self, sink: &mut impl Sink) {
        let stages = &mut self.stages;
        self.events
            .finish(&mut |event, bytes| stages.take(event, bytes, &[], sink));
        if stages.late.is_apply()
            && stages.late.has_failed()
            && let Some(dump) = stages.rescue.as_mut().and_then(Rescue::unexplained_dump)
        {
            stages.save(dump, sink);
        }
        stages.queue.finish(sink);
    }
}

impl Stages {
    fn take(&mut self, event: Event, bytes: &[u8], batch: &[u8], sink: &mut impl Sink) {
        let rescue = self.rescue.as_mut();
        match rescue.and_then(|rescue| rescue.read(&event, bytes)) {
            Some(Sighting::Lost(dump)) => self.save(dump, sink),
            Some(Sighting::Printed(dump)) if self.late.is_apply() || event == Event::StateDump => {
                self.late.learn_printed_state(&dump.state.to_str_lossy());
            }
            _ => self.learn_marks(&event, bytes),
        }
        self.late.note(&event);
        // The user must learn of a plan that a wrapper has had saved.
        if matches!(event, Event::SavedTo(_))
            && !self.late.has_own_plan()
            && matches!(self.rewording, Rewording::AsUnsaved { .. })
        {
            self.rewording = Rewording::None;
        }
        if event == Event::Valueless && plain_text(bytes).starts_with(QUESTION) {
            self.hint_at_diff(sink);
        }
        let reworded = self.rewording.apply(&event, bytes);
        self.queue
            .add(&event, reworded.as_deref().unwrap_or(bytes), batch, sink);
    }

    /// Says just before an apply's question why no diff has come.
    fn hint_at_diff(&mut self, sink: &mut impl Sink) {
        let Some(hint) = self.late.context.diff_hint_before_question() else {
            return;
        };
        // Where both streams go to one file, only a line in this one keeps its place.
        if is_same_file(io::stdout(), io::stderr()) {
            let line = notice::as_lines(hint);
            self.queue
                .add(&Event::Valueless, line.as_bytes(), &[], sink);
        } else {
            notice::say(hint);
        }
    }

    /// From a JSON document that flags its own sensitive values. A command that only reads prints the
    /// state or plan whose marks are known already.
    fn learn_marks(&self, event: &Event, bytes: &[u8]) {
        if bytes.starts_with(b"{")
            && !self.late.context.sources.invocation.only_reads()
            && (bytes.contains_str("sensitive") || bytes.contains_str(QUERY_RESULT_CLUE))
            && !matches!(event, Event::Text | Event::Unrecognised)
        {
            self.late
                .context
                .learn_from_json(json_in(&bytes.to_str_lossy()));
        }
    }

    /// Saves the only copy of the state, and says so after all the text that came before.
    fn save(&mut self, dump: Dump, sink: &mut impl Sink) {
        self.late.note_final_state();
        let unmasked = dump.save();
        self.queue.finish(sink);
        sink.text(&unmasked);
    }
}

impl Filter for Console {
    fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        self.read(bytes, out);
    }

    fn pause(&mut self, out: &mut Vec<u8>) {
        self.events
            .pause(&mut |event, bytes| self.stages.take(event, bytes, &[], out));
        self.stages.queue.pause(out);
    }

    fn rest(&mut self, out: &mut Vec<u8>) {
        self.events
            .rest(&mut |event, bytes| self.stages.take(event, bytes, &[], out));
        self.stages.queue.tick(true, out);
        self.stages.queue.pause(out);
    }

    fn is_waiting(&self) -> bool {
        self.stages.queue.is_holding()
    }

    fn tick(&mut self, out: &mut Vec<u8>) {
        self.stages.queue.tick(false, out);
    }

    fn before_writing(&mut self, out: &mut Vec<u8>) {
        if self.stages.queue.keeps_text() {
            self.stages.late.withhold_unless_outer_knows(out);
        } else {
            self.stages.late.context.tell_outer();
        }
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.end(out);
        // A program that reads the plan can't tell that it has been changed.
        let Stages { late, queue, .. } = &self.stages;
        if late.context.sources.invocation.is(&["show"])
            && queue.has_masked_inside_string()
            && !io::stdout().is_terminal()
        {
            notice::say(MASKED_DOCUMENT);
        }
    }
}
