//! Looks for secrets that are not held in one piece of text.

use std::cell::LazyCell;
use std::iter;
use std::ops::Range;

use super::ids::new_ids;
use super::mentions::Mentions;
use super::plan_lines::PlanLine;
use super::printed_values;
use super::unknown_secrets::{Reached, Suspects};
use crate::policy::{Policy, Report};
use crate::redact::find_suspected_words;
use crate::run::context::RunContext;
use crate::sources::{Attribute, Copies, Flows, OtherEvidence, Place, SecretsFound, own_text};
use crate::terraform::Address;

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub suspects: &'a Suspects,
    pub context: &'a RunContext,
    pub lacks_plan: bool,
}

struct InOutput<'a> {
    search: Search<'a>,
    reached: &'a Reached,
}

impl OtherEvidence for InOutput<'_> {
    fn accounts_for(&mut self, _: &Place, text: &str) -> bool {
        self.search.is_too_old(self.reached, text) || Policy::is_harmless_anywhere(text)
    }

    /// Their values are not known.
    fn secrets_found(&mut self, _: &Place) -> SecretsFound {
        SecretsFound::No
    }
}

impl<'a> Search<'a> {
    fn flows(self) -> &'a Flows {
        &self.context.sources.receivers.flows
    }

    fn find<T>(self, look: impl Fn(&Reached) -> Vec<T>) -> Vec<T> {
        self.suspects.find_in(self.context, self.lacks_plan, look)
    }

    fn is_too_old(self, reached: &Reached, text: &str) -> bool {
        reached.is_new && self.context.sources.recorded_text.has(text)
    }

    fn words(
        self,
        reached: &Reached,
        text: &[u8],
        is_own: impl Fn(&str) -> bool,
    ) -> Vec<Range<usize>> {
        let is_open = |word: &str| self.is_too_old(reached, word) || is_own(word);
        find_suspected_words(&self.context.masker.policy, text, is_open)
    }

    fn learn(self, find: impl Fn(&Reached, &mut Copies)) {
        let candidates = self.find(|reached| {
            let mut in_output = InOutput {
                search: self,
                reached,
            };
            let mut copies = Copies::new(&mut in_output);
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

    /// Instance keys, and what a diagnostic quotes.
    pub fn learn_named_values(self, text: &[u8], is_diagnostic: bool) {
        if let Some(text) = printed_values::text_of(text, is_diagnostic) {
            self.learn(|reached, copies| {
                printed_values::find(&text, &reached.routes, self.flows(), copies)
            });
        }
    }

    pub fn learn_values(self, block: &Address, line: &PlanLine) {
        let Some(values) = &line.values else {
            return;
        };
        self.learn(|reached, copies| {
            let arguments = reached.routes.arguments(self.flows(), block);
            let Some(arguments) = arguments.filter(Place::may_show_secret) else {
                return;
            };
            let (address, key) = &line.name_and_key(block);
            if let [above @ .., last] = &line.path[..] {
                copies.in_keys(address, &arguments.at(above, None), iter::once(&**last));
            }
            let place = arguments.at(&line.path, line.pair.as_deref());
            for value in values.iter().filter(|_| place.may_show_secret()) {
                copies.in_text(Attribute { address, key }, &place, value);
            }
        });
    }

    /// In a plan, what the provider computes is prose, and so is a value of several lines.
    pub fn in_plan(self, block: &Address, line: &PlanLine, text: &[u8]) -> Vec<Range<usize>> {
        let look = |reached: &Reached| {
            let arguments = reached.routes.arguments(self.flows(), block)?;
            let place = match arguments.below(line.path.first()?) {
                computed if computed.is_empty() => arguments,
                argument if line.values.is_none() => {
                    Some(argument).filter(Place::may_show_secret)?
                }
                _ => return None,
            };
            let own_text = LazyCell::new(|| own_text(&place));
            Some(self.words(reached, text, |word| own_text.contains(word)))
        };
        self.find(|reached| look(reached).unwrap_or_default())
    }

    pub fn in_prose(self, text: &[u8], is_about: impl Fn(&Mentions) -> bool) -> Vec<Range<usize>> {
        self.find(
            |reached| match is_about(reached.blocks(&self.context.sources)) {
                true => self.words(reached, text, |_| false),
                false => Vec::new(),
            },
        )
    }

    pub fn ids_of_reached_blocks(self, line: &[u8]) -> Vec<Range<usize>> {
        let ids = new_ids(self.context, line);
        self.find(|reached| {
            match !ids.is_empty() && reached.blocks(&self.context.sources).are_in(line) {
                true => ids.clone(),
                false => Vec::new(),
            }
        })
    }
}
