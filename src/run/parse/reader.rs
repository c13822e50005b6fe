//! Cuts a stream into events: lines, and the diagnostics, log entries and JSON documents that take
//! several.

use std::mem;

use super::event::{BOX_BOTTOM, BOX_TOP, Event, HEAD};
use crate::byte_search::positions_of;
use crate::limits::HELD_JSON_BYTES;
use crate::redact::{invisible_length, plain_text};
use crate::syntax::{JsonEnd, Progress};

/// A longer diagnostic or log entry is handed on in parts.
const LONGEST_GROUP: usize = 4 * 1024 * 1024;
/// A document that starts with one of these keys is worth waiting for, however slowly it comes.
#[rustfmt::skip]
const ENGINE_KEYS: [&[u8]; 5] = [b"\"format_version\"", b"\"@level\"", b"\"version\"", b"\"serial\"", b"\"meta\""];

pub type Take<'a> = &'a mut dyn FnMut(Event, &[u8]);

enum Open {
    /// A diagnostic or a log entry. Until a box's first line has come, it is `Event::Text`.
    Group {
        event: Event,
        is_boxed: bool,
        is_error: bool,
    },
    Json(JsonEnd),
}

#[derive(Default)]
pub struct EventReader {
    /// JSON is passed on as it comes, because its marks are known already.
    pub skips_json: bool,
    /// An unfinished line is kept at a pause while it may become a landmark.
    pub awaits_landmarks: bool,
    /// The unfinished line, unless its start has been handed on.
    line: Vec<u8>,
    /// What the rest of that line is, if it has.
    rest_of_line: Option<Event>,
    open: Option<Open>,
    group: Vec<u8>,
}

impl EventReader {
    pub fn new(skips_json: bool, awaits_landmarks: bool) -> Self {
        Self {
            skips_json,
            awaits_landmarks,
            ..Self::default()
        }
    }

    pub fn push(&mut self, bytes: &[u8], take: Take) {
        // Plain lines in a row are handed on together.
        let (mut plain_from, mut at) = (0, 0);
        let ends = positions_of(bytes, [b'\n']).map(|newline| newline + 1);
        for end in ends.chain(
            bytes
                .last()
                .filter(|&&last| last != b'\n')
                .map(|_| bytes.len()),
        ) {
            let piece = &bytes[at..end];
            let is_whole_line =
                self.line.is_empty() && self.rest_of_line.is_none() && piece.ends_with(b"\n");
            let event = (is_whole_line && self.open.is_none() && !starts_group(piece))
                .then(|| self.event_of(piece));
            if event != Some(Event::Text) {
                if plain_from < at {
                    take(Event::Text, &bytes[plain_from..at]);
                }
                plain_from = at + piece.len();
                match event {
                    Some(event) => self.take_event(event, piece, take),
                    None => self.piece(piece, take),
                }
            }
            at += piece.len();
        }
        if plain_from < at {
            take(Event::Text, &bytes[plain_from..]);
        }
    }

    /// Where nothing is awaited, and inside a group, one line of text is like another.
    fn event_of(&self, line: &[u8]) -> Event {
        match Event::of_line(line) {
            Event::Unrecognised
                if !self.awaits_landmarks || self.open.is_some() || has_box_top(line) =>
            {
                Event::Text
            }
            event => event,
        }
    }

    fn piece(&mut self, piece: &[u8], take: Take) {
        if matches!(self.open, Some(Open::Json(_))) && self.json(piece, take) {
            return;
        }
        if let Some(event) = self.rest_of_line.take() {
            self.rest_of_line = (!piece.ends_with(b"\n")).then(|| event.clone());
            return self.add(event, piece, take);
        }
        self.line.extend_from_slice(piece);
        if piece.ends_with(b"\n") || self.line.len() > HEAD {
            self.take_line(false, take);
        }
    }

    /// Deals with `line`, which is whole or as much as will be waited for.
    fn take_line(&mut self, is_paused: bool, take: Take) {
        let line = mem::take(&mut self.line);
        let is_in_error = matches!(
            self.open,
            Some(Open::Group { is_error: true, .. } | Open::Group { is_boxed: true, .. })
        );
        if !self.skips_json
            && !is_in_error
            && let Some(start) = json_start(&line)
        {
            self.close(take);
            take(Event::Text, &line[..start]);
            self.open = Some(Open::Json(JsonEnd::default()));
            if self.json(&line[start..], take) {
                return;
            }
            self.rest_of_line = (!line.ends_with(b"\n")).then_some(Event::Text);
            return take(Event::Text, &line[start..]);
        }
        let event = match self.event_of(&line) {
            Event::Text | Event::Unrecognised | Event::Valueless
                if is_paused
                    && plain_text(&line)
                        .trim_ascii_end()
                        .last()
                        .is_some_and(|last| b":?>]".contains(last)) =>
            {
                Event::Prompt
            }
            event => event,
        };
        if !line.ends_with(b"\n") {
            self.rest_of_line = Some(
                if matches!(
                    event,
                    Event::Provisioner | Event::Read | Event::Unrecognised
                ) {
                    event.clone()
                } else {
                    Event::Text
                },
            );
        }
        self.take_event(event, &line, take);
    }

    fn take_event(&mut self, event: Event, line: &[u8], take: Take) {
        let is_edge =
            |edge: &str| line.len() < 64 && plain_text(line).trim_ascii() == edge.as_bytes();
        match (&mut self.open, event) {
            (
                Some(Open::Group {
                    event: first,
                    is_boxed: true,
                    ..
                }),
                event,
            ) => {
                if *first == Event::Text && matches!(event, Event::Diagnostic { .. }) {
                    *first = event;
                }
                self.add(Event::Text, line, take);
                if is_edge(BOX_BOTTOM) {
                    self.close(take);
                }
            }
            (_, Event::Text) if is_edge(BOX_TOP) => self.start(Event::Text, line, take),
            (_, event @ (Event::Diagnostic { .. } | Event::Log)) => self.start(event, line, take),
            // Without a box, nothing says where a diagnostic ends, and an error can quote any text.
            (Some(Open::Group { is_error: true, .. }), event)
                if !matches!(
                    event,
                    Event::Prompt | Event::Read | Event::Change | Event::PlanStart
                ) =>
            {
                self.add(Event::Text, line, take)
            }
            (Some(Open::Group { .. }), Event::Text | Event::Valueless | Event::BlockEnd) => {
                self.add(Event::Text, line, take)
            }
            (_, event) => {
                self.close(take);
                take(event, line);
            }
        }
    }

    fn start(&mut self, event: Event, line: &[u8], take: Take) {
        self.close(take);
        let (is_boxed, is_error) = (
            event == Event::Text,
            matches!(event, Event::Diagnostic { is_error: true, .. }),
        );
        self.open = Some(Open::Group {
            event,
            is_boxed,
            is_error,
        });
        self.group.extend_from_slice(line);
    }

    /// Adds to the open group, or else hands on as `event`.
    fn add(&mut self, event: Event, bytes: &[u8], take: Take) {
        if self.open.is_none() {
            return take(event, bytes);
        }
        self.group.extend_from_slice(bytes);
        if self.group.len() > LONGEST_GROUP {
            self.flush(take);
        }
    }

    /// Reads on in a JSON document, and says whether `piece` was part of one.
    fn json(&mut self, piece: &[u8], take: Take) -> bool {
        let Some(Open::Json(end)) = &mut self.open else {
            return false;
        };
        let progress = end.read(piece);
        if progress == Progress::NotJson {
            self.close(take);
            return false;
        }
        self.group.extend_from_slice(piece);
        if let Progress::Ended(_) = progress {
            (self.open, self.rest_of_line) =
                (None, (!piece.ends_with(b"\n")).then_some(Event::Text));
            let text = mem::take(&mut self.group);
            take(Event::of_json(&text), &text);
        } else if self.group.len() > HELD_JSON_BYTES {
            self.close(take);
        }
        true
    }

    /// Hands on what the open group has so far.
    fn flush(&mut self, take: Take) {
        if let Some(Open::Group { event, .. }) = &mut self.open
            && !self.group.is_empty()
        {
            take(
                mem::replace(event, Event::Continued),
                &mem::take(&mut self.group),
            );
        }
    }

    fn close(&mut self, take: Take) {
        self.flush(take);
        // Half a state is still worth having.
        if let Some(Open::Json(_)) = self.open.take()
            && !self.group.is_empty()
        {
            self.rest_of_line = (!self.group.ends_with(b"\n")).then_some(Event::Text);
            take(Event::Document, &mem::take(&mut self.group));
        }
    }

    pub fn pause(&mut self, take: Take) {
        let head = plain_text(&self.line);
        // Colour codes alone say nothing of the line that they start, so it is still awaited.
        let is_awaited =
            head.is_empty() || self.awaits_landmarks && Event::may_become_landmark(&head);
        if !is_awaited {
            self.take_line(true, take);
        }
        if !matches!(self.open, Some(Open::Group { is_boxed: true, .. })) {
            self.flush(take);
        }
    }

    /// The writer is waiting, perhaps for an answer to something that is being kept.
    pub fn rest(&mut self, take: Take) {
        let first_key = self.group.get(1..).unwrap_or_default().trim_ascii_start();
        if !matches!(self.open, Some(Open::Json(_)))
            || !ENGINE_KEYS.iter().any(|key| first_key.starts_with(key))
        {
            self.close(take);
        }
    }

    pub fn finish(&mut self, take: Take) {
        if !self.line.is_empty() {
            self.take_line(false, take);
        }
        self.close(take);
    }
}

fn has_box_top(line: &[u8]) -> bool {
    memchr::memmem::find(line, BOX_TOP.as_bytes()).is_some()
}

/// Whether a line needs more than its event: it may open a box or a JSON document.
fn starts_group(line: &[u8]) -> bool {
    line[0] != b' ' && (json_start(line).is_some() || line.len() < 64 && has_box_top(line))
}

/// Where the line's JSON object starts, after any byte order mark and colour codes.
fn json_start(line: &[u8]) -> Option<usize> {
    let mut start = line.len() - line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).len();
    while let Some(length) = invisible_length(&line[start..]).filter(|_| line[start] == 0x1b) {
        start += length;
    }
    matches!(line[start..], [b'{'] | [b'{', b'"' | b'\r' | b'\n', ..]).then_some(start)
}
