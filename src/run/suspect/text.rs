//! Goes through the text of one stream, just before it is masked.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::mem;
use std::ops::Range;

use bstr::ByteSlice;

use super::ids::new_ids;
use super::plan_lines::{PlanLine, PlanLines};
use super::printed_values;
use super::unheld::{Reached, Suspects};
use crate::policy::providers::STORE_LOG_CLUES;
use crate::policy::{Policy, Report};
use crate::redact::detect::suspected;
use crate::redact::view::map::plain_text;
use crate::run::context::RunContext;
use crate::run::parse::Event;
use crate::sources::{Copies, Place};
use crate::terraform::Address;

const FAILED_ASSERTION: &str = "Test assertion failed";
/// The end of a longer line is not waited for.
const LONGEST_LINE: usize = 4 * 1024 * 1024;

/// What the hold knows of a piece of text.
#[derive(Clone, Copy)]
pub struct Doubt {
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

#[derive(Clone, Copy)]
struct Search<'a> {
    suspects: &'a Suspects,
    context: &'a RunContext,
    lacks_plan: bool,
}

impl SuspectedText {
    /// Gives the text that can go out now, and the ranges of it that are suspected. The values that
    /// it finds are in the store by then. No bytes at all end the stream.
    pub fn read<'a>(
        &mut self,
        suspects: &Suspects,
        context: &RunContext,
        event: &Event,
        bytes: &'a [u8],
        doubt: Doubt,
    ) -> (Cow<'a, [u8]>, Vec<Range<usize>>) {
        let search = Search {
            suspects,
            context,
            lacks_plan: doubt.lacks_plan,
        };
        let has_values = suspects.has_unseen_plan() || doubt.lacks_plan;
        let is_prose = self.note_subject(event, bytes);
        let text = match suspects.has_unseen_plan() {
            true => self.whole_lines(bytes, !is_prose && !bytes.is_empty()),
            false => bytes.into(),
        };
        let is_diagnostic = matches!(event, Event::Diagnostic { .. });
        if has_values && let Some(printed) = printed_values::text_of(&text, is_diagnostic) {
            let flows = &context.sources.receivers.flows;
            search.learn(|reached, copies| {
                printed_values::find(&printed, &reached.routes, flows, copies)
            });
        }
        let mut ranges = Vec::new();
        if !is_prose && (has_values || suspects.may_be_in_plans()) {
            let mut start = 0;
            for line in text.lines_with_terminator() {
                let read = self.plan.read(plain_text(line).trim_ascii_end());
                let found = read.map(|read| search.in_plan(&self.plan.address, &read, line));
                ranges.extend(
                    found
                        .into_iter()
                        .flatten()
                        .map(|word| start + word.start..start + word.end),
                );
                start += line.len();
            }
        }
        let is_reached = |reached: &Reached| self.is_about_a_reached_block(reached, context, doubt);
        if doubt.is_all_suspected || self.is_a_stores_log() {
            ranges.extend(search.words(&text, &|_| false));
            ranges.extend(
                doubt
                    .has_ids
                    .then(|| new_ids(context, &text))
                    .into_iter()
                    .flatten(),
            );
        } else if *event == Event::Read && suspects.has_unseen_plan() {
            ranges.extend(search.if_reached(new_ids(context, &text), |reached| {
                reached.blocks(&context.sources).are_in(&text)
            }));
        } else if self.subject.is_some() || doubt.is_about_any_block {
            ranges.extend(search.if_reached(search.words(&text, &|_| false), is_reached));
        }
        (text, ranges)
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

    fn is_about_a_reached_block(
        &self,
        reached: &Reached,
        context: &RunContext,
        doubt: Doubt,
    ) -> bool {
        let blocks = reached.blocks(&context.sources);
        match &self.subject {
            _ if doubt.is_about_any_block => !blocks.is_empty(),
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
                    || start > 0 && head.starts_with(b"   ")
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

impl Search<'_> {
    fn words(self, text: &[u8], is_own: &dyn Fn(&str) -> bool) -> Vec<Range<usize>> {
        let is_open = |word: &str| self.context.sources.familiar.has(word) || is_own(word);
        suspected::words(&self.context.masker.policy, text, is_open)
    }

    fn if_reached(
        self,
        ranges: Vec<Range<usize>>,
        is_reached: impl Fn(&Reached) -> bool,
    ) -> Vec<Range<usize>> {
        let look = |reached: &Reached| match !ranges.is_empty() && is_reached(reached) {
            true => ranges.clone(),
            false => Vec::new(),
        };
        self.suspects.find_in(self.context, self.lacks_plan, look)
    }

    fn learn(self, find: impl Fn(&Reached, &mut Copies)) {
        let sources = &self.context.sources;
        let candidates = self
            .suspects
            .find_in(self.context, self.lacks_plan, |reached| {
                let mut is_open = |_: &Place, text: &str| {
                    sources.familiar.has(text) || Policy::is_harmless_anywhere(text)
                };
                let mut copies = Copies::new(&mut is_open);
                find(reached, &mut copies);
                copies.found
            });
        if !candidates.is_empty() {
            self.context.learn(Report {
                candidates,
                ..Report::default()
            });
        }
    }

    /// Learns the values on a line of a plan. What the provider computes is prose, and so is a value of
    /// several lines.
    fn in_plan(self, address: &Address, read: &PlanLine, line: &[u8]) -> Vec<Range<usize>> {
        let flows = &self.context.sources.receivers.flows;
        let Some(attribute) = read
            .path
            .first()
            .filter(|_| read.values != Some(Vec::new()))
        else {
            return Vec::new();
        };
        self.learn(|reached, copies| {
            let place = reached
                .routes
                .arguments(flows, address)
                .map(|arguments| arguments.at(&read.path));
            for value in read.values.iter().flatten() {
                if let Some(place) = place.as_ref().filter(|place| place.may_show_secret()) {
                    let (name, key) = read.name_and_key(address);
                    copies.in_text(&name, place, key, value);
                }
            }
        });
        self.suspects
            .find_in(self.context, self.lacks_plan, |reached| {
                let Some(arguments) = reached.routes.arguments(flows, address) else {
                    return Vec::new();
                };
                let place = match arguments.below(attribute) {
                    computed if computed.is_empty() => arguments,
                    argument if read.values.is_none() && argument.may_show_secret() => argument,
                    _ => return Vec::new(),
                };
                let own_text = LazyCell::new(|| place.own_text());
                self.words(line, &|word| own_text.contains(word))
            })
    }
}
