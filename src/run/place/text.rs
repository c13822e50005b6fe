//! Goes through the text of one stream, just before it is masked.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use bstr::ByteSlice;

use super::addresses::{names_in_diagnostic, unreached_in_line};
use super::cells::{PrintedPlan, cells_in, text_with_cells};
use super::document::unreached_in_document;
use super::ids::new_ids;
use super::mentions::Mentions;
use super::reach::Reachability;
use super::search::Search;
use super::suspects::Suspects;
use crate::policy::{OwnText, STORE_LOG_CLUES};
use crate::redact::{Places, find_suspected_entries, find_suspected_words, plain_text};
use crate::run::context::RunContext;
use crate::run::parse::Event;

const FAILED_ASSERTION: &str = "Test assertion failed";
/// The end of a longer line is not waited for.
const LONGEST_LINE: usize = 4 * 1024 * 1024;

/// What `hold/` knows of a piece of text.
#[derive(Clone, Copy, Debug)]
pub struct HoldFacts {
    pub is_all_suspected: bool,
    /// Nothing says which block it is about.
    pub is_about_any_block: bool,
    /// It goes out before the plan that was awaited.
    pub lacks_plan: bool,
    pub has_ids: bool,
}

#[derive(Default)]
pub struct PlacedText {
    plan: PrintedPlan,
    /// The start of a plan's line, whose value has not all come.
    unfinished: Vec<u8>,
    /// The diagnostic, log entry or provisioner's line that later text may go on with.
    subject: Option<(Event, Vec<u8>)>,
}

impl PlacedText {
    /// Gives the text that can go out now, and what its place says of it. The secrets in its cells are
    /// in the inventory by then. No bytes at all end the stream.
    pub fn read<'a>(
        &mut self,
        suspects: &Suspects,
        context: &RunContext,
        event: &Event,
        bytes: &'a [u8],
        facts: HoldFacts,
    ) -> (Cow<'a, [u8]>, Places) {
        let search = Search {
            suspects,
            context,
            lacks_plan: facts.lacks_plan,
        };
        let is_free_text = self.note_subject(event, bytes);
        let mut text = Cow::from(bytes);
        if suspects.has_unseen_plan() {
            text = self.whole_lines(bytes, !is_free_text && !bytes.is_empty());
        }
        let is_diagnostic = matches!(event, Event::Diagnostic { .. });
        if search.has_unrecorded_cells()
            && let Some(text) = text_with_cells(&text, is_diagnostic)
        {
            search.learn(|take| cells_in(&text, take));
        }
        let mut places = Places::default();
        let has_downstream_secrets = context.masker.has_downstream_secrets();
        let reach = Reachability::new(suspects, context, &text);
        if *event == Event::Document {
            if has_downstream_secrets {
                places.unreached = unreached_in_document(&text, &reach);
            }
        } else if is_diagnostic && has_downstream_secrets {
            places.unreached = names_in_diagnostic(&text);
        } else if !is_free_text && (has_downstream_secrets || search.may_be_in_plans()) {
            self.read_plan(search, &reach, &text, &mut places);
            if places.unreached.is_empty() && has_downstream_secrets {
                places.unreached = unreached_in_line(event, &text, &reach);
            }
        }
        let suspected = self.suspected_in_free_text(search, event, &text, facts);
        places.suspected.extend(suspected);
        (text, places)
    }

    fn read_plan(
        &mut self,
        search: Search,
        reach: &Reachability,
        text: &[u8],
        places: &mut Places,
    ) {
        let mut start = 0;
        for line in text.lines_with_terminator() {
            if let Some(printed) = self.plan.read(plain_text(line).trim_ascii_end()) {
                if search.may_be_in_plans() {
                    search.learn(|take| printed.cells(take));
                    let words = search.in_plan(&printed, line).into_iter();
                    let words = words.map(|word| start + word.start..start + word.end);
                    places.suspected.extend(words);
                }
                // This is noted even if no word is suspected yet, since a later line may make one
                // suspected before this line is masked.
                let range = start..start + line.len();
                let unreached = reach.unreached(range, printed.address, &printed.keys());
                places.unreached.extend(unreached);
            } else if self.plan.has_opened_block {
                places.unreached.push(start..start + line.len());
            }
            start += line.len();
        }
    }

    fn suspected_in_free_text(
        &self,
        search: Search,
        event: &Event,
        text: &[u8],
        facts: HoldFacts,
    ) -> Vec<Range<usize>> {
        let context = search.context;
        if facts.is_all_suspected || self.is_a_stores_log() {
            let mut ranges = find_suspected_words(&context.masker.policy, text, |_| false);
            if self.is_a_stores_log() && search.may_lack_secrets() {
                ranges.extend(find_suspected_entries(&context.masker.policy, text));
            }
            if facts.has_ids {
                ranges.extend(new_ids(context, text));
            }
            ranges
        } else if event.is_progress() {
            search.in_progress_line(event, text)
        } else if self.subject.is_some() || facts.is_about_any_block {
            search.find(|arrivals| {
                let is_about = |blocks: &Mentions| self.is_about(blocks, facts);
                let arriving = arrivals.in_text(context, is_about);
                search.words(arriving, text, &OwnText::default())
            })
        } else {
            Vec::new()
        }
    }

    /// Says whether the event is free text, and so no line of a plan.
    fn note_subject(&mut self, event: &Event, bytes: &[u8]) -> bool {
        let is_free_text = matches!(
            event,
            Event::Diagnostic { .. } | Event::Log | Event::Provisioner
        );
        // What an action prints comes on lines of its own.
        let goes_on = *event == Event::Continued
            || event.is_plain_line()
                && !matches!(self.subject, Some((Event::Diagnostic { .. }, _)));
        if !goes_on {
            self.subject = is_free_text.then(|| (event.clone(), bytes.to_vec()));
        }
        is_free_text || *event == Event::Continued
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
