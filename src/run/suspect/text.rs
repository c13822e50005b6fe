//! Goes through the text of one stream, just before it is masked.

use std::borrow::Cow;

use std::mem;
use std::ops::Range;

use bstr::ByteSlice;

use super::ids::new_ids;
use super::mentions::Mentions;
use super::plan_lines::PlanLines;
use super::search::Search;
use super::unknown_secrets::Suspects;
use crate::policy::STORE_LOG_CLUES;
use crate::redact::{find_suspected_words, plain_text};
use crate::run::context::RunContext;
use crate::run::parse::Event;

const FAILED_ASSERTION: &str = "Test assertion failed";
/// The end of a longer line is not waited for.
const LONGEST_LINE: usize = 4 * 1024 * 1024;

/// What `hold/` knows of a piece of text.
#[derive(Clone, Copy)]
pub struct HoldFacts {
    pub is_all_suspected: bool,
    /// Nothing says which block it is about.
    pub is_about_any_block: bool,
    /// It goes out before the plan that was awaited.
    pub lacks_plan: bool,
    pub has_ids: bool,
}

#[derive(Default)]
pub struct SuspectedText {
    plan: PlanLines,
    /// The start of a plan's line, whose value has not all come.
    unfinished: Vec<u8>,
    /// The diagnostic, log entry or provisioner's line that later text may go on with.
    subject: Option<(Event, Vec<u8>)>,
}

impl SuspectedText {
    /// Gives the text that can go out now, and the ranges of it that are suspected. The values that
    /// it finds are in the inventory by then. No bytes at all end the stream.
    pub fn read<'a>(
        &mut self,
        suspects: &Suspects,
        context: &RunContext,
        event: &Event,
        bytes: &'a [u8],
        facts: HoldFacts,
    ) -> (Cow<'a, [u8]>, Vec<Range<usize>>) {
        let search = Search {
            suspects,
            context,
            lacks_plan: facts.lacks_plan,
        };
        let has_values = suspects.has_unseen_plan() || facts.lacks_plan;
        let is_prose = self.note_subject(event, bytes);
        let text = match suspects.has_unseen_plan() {
            true => self.whole_lines(bytes, !is_prose && !bytes.is_empty()),
            false => bytes.into(),
        };
        if has_values {
            search.learn_named_values(&text, matches!(event, Event::Diagnostic { .. }));
        }
        let mut ranges = match !is_prose && (has_values || suspects.may_be_in_plans()) {
            true => self.read_plan(search, &text),
            false => Vec::new(),
        };
        if facts.is_all_suspected || self.is_a_stores_log() {
            ranges.extend(find_suspected_words(&context.masker.policy, &text, |_| {
                false
            }));
            ranges.extend(
                facts
                    .has_ids
                    .then(|| new_ids(context, &text))
                    .into_iter()
                    .flatten(),
            );
        } else if *event == Event::Read && suspects.has_unseen_plan() {
            ranges.extend(search.ids_of_reached_blocks(&text));
        } else if self.subject.is_some() || facts.is_about_any_block {
            ranges.extend(search.in_prose(&text, |blocks| self.is_about(blocks, facts)));
        }
        (text, ranges)
    }

    fn read_plan(&mut self, search: Search, text: &[u8]) -> Vec<Range<usize>> {
        let (mut ranges, mut start) = (Vec::new(), 0);
        for line in text.lines_with_terminator() {
            if let Some(read) = self.plan.read(plain_text(line).trim_ascii_end()) {
                search.learn_values(&self.plan.address, &read);
                let words = search.in_plan(&self.plan.address, &read, line).into_iter();
                ranges.extend(words.map(|word| start + word.start..start + word.end));
            }
            start += line.len();
        }
        ranges
    }

    /// Says whether the event is prose, and so no line of a plan.
    fn note_subject(&mut self, event: &Event, bytes: &[u8]) -> bool {
        let is_prose = matches!(
            event,
            Event::Diagnostic { .. } | Event::Log | Event::Provisioner
        );
        // What an action prints comes on lines of its own.
        let goes_on = *event == Event::Continued
            || event.is_plain_line()
                && !matches!(self.subject, Some((Event::Diagnostic { .. }, _)));
        if !goes_on {
            self.subject = is_prose.then(|| (event.clone(), bytes.to_vec()));
        }
        is_prose || *event == Event::Continued
    }

    fn is_a_stores_log(&self) -> bool {
        matches!(&self.subject, Some((Event::Log, entry)) if STORE_LOG_CLUES.iter().any(|clue| entry.contains_str(clue)))
    }

    fn is_about(&self, blocks: &Mentions, facts: HoldFacts) -> bool {
        match &self.subject {
            Some((Event::Provisioner, line)) if plain_text(line).starts_with(b"Action ") => {
                blocks.are_in(line)
            }
            _ if facts.is_about_any_block => !blocks.is_empty(),
            Some((Event::Diagnostic { summary, .. }, text))
                if summary.starts_with(FAILED_ASSERTION) =>
            {
                !blocks.is_empty() || text.contains_str("nonsensitive(")
            }
            // Any provider may log what it is handed, without a word of whose it is.
            Some((Event::Log, text)) if text.contains_str("provider.") => !blocks.is_empty(),
            Some((_, text)) => blocks.are_in(text),
            None => false,
        }
    }

    /// A prompt is the only unfinished line that the engine waits at, and it starts with a word.
    fn whole_lines<'a>(&mut self, bytes: &'a [u8], may_keep: bool) -> Cow<'a, [u8]> {
        if self.unfinished.is_empty() && (bytes.ends_with(b"\n") || !may_keep) {
            return bytes.into();
        }
        let mut text = mem::take(&mut self.unfinished);
        let start = bytes
            .rfind_byte(b'\n')
            .map_or(0, |newline| text.len() + newline + 1);
        text.extend_from_slice(bytes);
        let head = plain_text(&text[start..text.len().min(start + 64)]);
        let is_of_a_plan = head.is_empty()
            || head.starts_with(b" ")
                && (self.plan.is_in_a_block()
                    || head.starts_with(b"   ")
                    || head
                        .trim_ascii_start()
                        .first()
                        .is_none_or(|first| b"#+-~".contains(first)));
        if may_keep && is_of_a_plan && text.len() - start < LONGEST_LINE {
            self.unfinished = if start == 0 {
                mem::take(&mut text)
            } else {
                text.split_off(start)
            };
        }
        text.into()
    }
}
