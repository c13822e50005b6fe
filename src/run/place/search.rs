//! Looks for secrets that are not held in one piece of text: in its cells, or in its free text.

use std::ops::Range;

use super::cells::{PrintedLine, data_source_in};
use super::ids::{new_ids, without_own_text};
use super::suspects::{Arrivals, Suspects};
use crate::locking::lock;
use crate::policy::{Candidate, Cell, OwnText, Policy, Report};
use crate::redact::find_suspected_words;
use crate::run::context::RunContext;
use crate::run::parse::Event;
use crate::sources::{Flags, Found, RecordedValues};
use crate::value::scalar_text;

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub suspects: &'a Suspects,
    pub context: &'a RunContext,
    pub lacks_plan: bool,
}

impl Search<'_> {
    /// Whether the engine prints cells that no record has.
    pub fn has_unrecorded_cells(self) -> bool {
        self.suspects.has_unseen_plan() || self.lacks_plan
    }

    pub fn may_be_in_plans(self) -> bool {
        self.has_unrecorded_cells() || !self.context.sources.receivers.flows.unheld.is_empty()
    }

    /// Whether the run may have read or made a secret that no record has told yet.
    pub fn may_lack_secrets(self) -> bool {
        !self.suspects.is_all_planned()
            || self.may_be_in_plans()
            || !lock(&self.context.unheld_in_other_stacks).is_empty()
    }

    pub fn find<T: PartialEq>(self, look: impl Fn(&Arrivals) -> Vec<T>) -> Vec<T> {
        self.suspects.find_in(self.context, self.lacks_plan, look)
    }

    /// Whether `text` is none of the `arriving` secrets, since they are new and a record has it already.
    fn is_too_old(self, arriving: Flags, text: &str) -> bool {
        !arriving.contains(Flags::UNHELD) && self.context.sources.recorded_text.has(text)
    }

    /// Has the cells judged that `read` gives, and adds what is found to the inventory.
    pub fn learn(self, read: impl Fn(&mut dyn FnMut(&Cell))) {
        let candidates = self.find(|Arrivals { exposures, .. }| {
            let mut found = Vec::new();
            read(&mut |cell| {
                let place = exposures.exposed_place(cell);
                let arriving = place.map_or(Flags::empty(), |place| place.flags);
                // Where only secrets arrive that are held, a record has had this cell judged.
                if arriving.intersects(Flags::NOT_HELD) {
                    let judged = exposures.judge(cell, &RecordedValues::default());
                    found.extend(judged.into_iter().filter(|one| self.is_new(arriving, one)));
                }
            });
            found
        });
        if !candidates.is_empty() {
            self.context.learn(Report {
                candidates,
                ..Report::default()
            });
        }
    }

    /// Whether the candidate is worth asking for the schemas.
    fn is_new(self, arriving: Flags, candidate: &Candidate) -> bool {
        let text = scalar_text(candidate.value.expose()).unwrap_or_default();
        !self.is_too_old(arriving, text) && !Policy::is_harmless_anywhere(text)
    }

    /// The words of free text that may be one of the `arriving` secrets.
    pub fn words(self, arriving: Flags, text: &[u8], own_text: &OwnText) -> Vec<Range<usize>> {
        if !arriving.intersects(Flags::NOT_HELD) {
            return Vec::new();
        }
        let is_shown = |word: &str| self.is_too_old(arriving, word) || own_text.contains(word);
        find_suspected_words(&self.context.masker.policy, text, is_shown)
    }

    /// In a plan, what the provider computes is free text, and so is a value of several lines.
    pub fn in_plan(self, line: &PrintedLine, text: &[u8]) -> Vec<Range<usize>> {
        let keys = line.keys();
        let is_in_output = line.address.name_of_value().is_some();
        let attribute = &keys[..keys.len().min(usize::from(!is_in_output))];
        self.find(|Arrivals { exposures, .. }| {
            let place = match exposures.find(line.address, attribute, None) {
                Found::Computed(block) if block.flags.contains(Flags::PRESENT) => block,
                Found::Own(place) if line.values.is_none() && place.flags.shows_secret() => place,
                _ => return Vec::new(),
            };
            if !place.flags.intersects(Flags::NOT_HELD) {
                return Vec::new();
            }
            let exposure = exposures.at(&place, &RecordedValues::default());
            let mut words = self.words(place.flags, text, &exposure.own_text);
            // An attribute's name, such as `content_base64sha256`, is from the provider's schema.
            words.retain(|word| {
                attribute
                    .iter()
                    .all(|name| name.as_bytes() != &text[word.clone()])
            });
            words
        })
    }

    /// The ranges to mask in the ids of a progress line. Each id loses the words that look generated, as free
    /// text does. A data source's id often repeats an argument, so it also loses all but the long words that
    /// the configuration spells out.
    pub fn in_progress_line(self, event: &Event, line: &[u8]) -> Vec<Range<usize>> {
        let context = self.context;
        if !self.may_lack_secrets() {
            return Vec::new();
        }
        let ids = new_ids(context, line);
        let words_in = |id: &Range<usize>| {
            let policy = &context.masker.policy;
            let words = find_suspected_words(policy, &line[id.clone()], |_| false).into_iter();
            Vec::from_iter(words.map(|word| id.start + word.start..id.start + word.end))
        };
        let words = Vec::from_iter(ids.iter().flat_map(words_in));
        let is_free_text = *event != Event::Read || !self.suspects.has_unseen_plan();
        if ids.is_empty() || is_free_text && words.is_empty() {
            return Vec::new();
        }
        self.find(|arrivals| {
            let arriving = arrivals.in_text(context, |blocks| blocks.are_in(line));
            if arriving.is_empty() {
                return Vec::new();
            }
            if is_free_text {
                return words.clone();
            }
            let Some(address) = data_source_in(line) else {
                return ids.clone();
            };
            let exposures = &arrivals.exposures;
            let arguments = exposures.arguments(&address);
            let exposure = exposures.at(&arguments, &RecordedValues::default());
            let mut ranges = without_own_text(line, &ids, &exposure.own_text);
            ranges.extend_from_slice(&words);
            ranges
        })
    }
}
