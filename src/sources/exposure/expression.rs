//! Takes the values of a place apart into their secrets and their own text.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::place::{Place, Placed};
use super::recorded_values::RecordedValues;
use super::taint::{Flags, Taint};
use crate::config::{Link, MadeBy};
use crate::policy::{Exposure, OwnText};
use crate::syntax::Template;

/// How many values of what was left out are read for their own text. Reading fewer only masks more.
const MOST_OMITTED: usize = 256;
/// How many instances of another resource lend their values as own text.
const MOST_LENT: usize = 16;

pub fn exposure_of(place: &Place, recorded: &RecordedValues) -> Exposure {
    let mut reader = Reader {
        taint: &place.taint,
        recorded,
        exposure: Exposure::default(),
        present: FxHashSet::default(),
        own_text: String::new(),
        names: BTreeSet::new(),
        seen: FxHashSet::default(),
        may_have_lost_members: place.flags.contains(Flags::FROM_COLLECTION),
    };
    reader.read(place.choices(), usize::MAX);
    // What is left out stands in no argument now, so nothing has judged what a function makes of it.
    let present = mem::take(&mut reader.present);
    if place.flags.left_out_secret() {
        let omitted = place.omitted(place.traces()).map(Placed::alone);
        reader.read(omitted.collect(), MOST_OMITTED);
    }
    let mut exposure = reader.exposure;
    exposure.names = reader.names.into_iter().map(str::to_owned).collect();
    exposure.may_have_had_others = reader.may_have_lost_members || place.flags.left_out_secret();
    exposure.is_list = place.has_list();
    exposure.present.push(Arc::new(present));
    exposure.own_text = Arc::new(OwnText::new(reader.own_text));
    exposure
}

struct Reader<'a, 'r> {
    taint: &'a Taint,
    recorded: &'a RecordedValues<'r>,
    exposure: Exposure,
    present: FxHashSet<String>,
    own_text: String,
    names: BTreeSet<&'a str>,
    /// The id of each value that has been read, and whether it was part of a secret there.
    seen: FxHashSet<(usize, bool)>,
    may_have_lost_members: bool,
}

impl Reader<'_, '_> {
    fn has_secret(&self, one: &Placed) -> bool {
        one.flags(self.taint).contains(Flags::PRESENT)
    }

    fn is_secret(&self, one: &Placed) -> bool {
        one.own_flags(self.taint).contains(Flags::PRESENT)
    }

    /// Reads `pending`, and what those are made of, but no more than `most` values.
    fn read(&mut self, mut pending: Vec<Placed>, most: usize) {
        for _ in 0..most {
            let Some(one) = pending.pop() else {
                return;
            };
            if self.seen.insert((one.value.id(), self.is_secret(&one))) {
                self.present.extend(one.value.text().map(str::to_owned));
                self.note_names(&one);
                pending.extend(self.take_apart(&one, most));
            }
        }
    }

    fn note_names(&mut self, one: &Placed) {
        if self.has_secret(one) {
            let traces = &self.taint.flows.traces;
            let names = one.value.traces().map(|trace| traces.names(trace));
            self.names.extend(names.into_iter().flatten());
        }
    }

    /// Notes what `one` has itself, and gives the values that it is made of, but no more than `most` members.
    fn take_apart(&mut self, one: &Placed, most: usize) -> Vec<Placed> {
        let value = &one.value;
        let is_secret = self.is_secret(one);
        let inputs = value.inputs().iter().map(|input| &input.value);
        let mut inputs = Vec::from_iter(inputs.map(Placed::alone));
        // All that a function returns has the traces of its arguments, though much of it may be own text.
        let is_made_of_secret = value.made_by() == Some(MadeBy::Function)
            && inputs.iter().any(|input| self.has_secret(input));

        if value.is_list() || value.is_map() || value.is_choice() {
            self.may_have_lost_members |= is_secret && !value.is_choice();
            let keys = value.map_members().iter();
            let keys = keys.map(|member| Placed::alone(&member.key));
            let children = value.children();
            let children = children.map(|(_, child)| one.inner(child, self.taint));
            return keys.take(most).chain(children.take(most)).collect();
        }
        match value.text() {
            Some(text) if !self.has_secret(one) => self.add_own_text(text),
            Some(text) if is_secret && !is_made_of_secret => {
                self.exposure.secrets.push(Arc::new([text.to_owned()]));
            }
            _ if !value.parts().is_empty() && !is_secret => return self.read_template(one),
            _ if value.made_by() == Some(MadeBy::Hash) || value.is_null() => {}
            None if is_secret && !is_made_of_secret || inputs.is_empty() => self.read_unknown(one),
            _ => {
                let literals = value.recipe().into_iter().flat_map(|one| &one.literals);
                inputs.extend(literals.map(Placed::alone));
                return inputs;
            }
        }
        Vec::new()
    }

    fn add_own_text(&mut self, text: &str) {
        self.own_text.extend([text, "\n"]);
    }

    /// Gives the values in its gaps.
    fn read_template(&mut self, whole: &Placed) -> Vec<Placed> {
        let parts_of = |one: &Placed| {
            let parts = one.value.parts().iter().rev();
            Vec::from_iter(parts.map(|part| one.inner(part, self.taint)))
        };
        let mut pending = parts_of(whole);
        let mut template = Template::default();
        let mut in_gaps = Vec::new();
        while let Some(part) = pending.pop() {
            let flags = part.flags(self.taint);
            let is_exposed = flags.contains(Flags::PRESENT) || flags.left_out_secret();
            match part.value.text() {
                Some(text) if !is_exposed => {
                    // The part counts on its own too, since the text beside it may have been edited.
                    self.add_own_text(text);
                    template.add_text(text);
                }
                _ if !part.value.parts().is_empty() && !self.is_secret(&part) => {
                    pending.extend(parts_of(&part));
                }
                _ => {
                    // A member that is gone shifts the others, so it may have stood in any gap.
                    template.add_gap(is_exposed || self.may_have_lost_members);
                    in_gaps.push(part);
                }
            }
        }
        for text in template.texts() {
            self.add_own_text(text);
        }
        self.exposure.add_template(template);
        in_gaps
    }

    /// Reads what a record has of the attributes that go into an unknown value.
    fn read_unknown(&mut self, one: &Placed) {
        let traces = &self.taint.flows.traces;
        let has_secret = self.has_secret(one);
        let [_, inner] = one.value.traces();
        let mut held = None;
        for trace in traces.upstream(one.value.traces(), Link::is_data_flow_in_expressions) {
            let Link::Resource(reference) = traces.link(trace) else {
                continue;
            };
            let flags = self.taint.of_trace(trace);
            // An attribute that only `sensitive()` makes a secret is judged nowhere else.
            if has_secret && !flags.contains(Flags::PRESENT) {
                continue;
            }
            let recorded = self.recorded.of(reference);
            self.exposure.present.push(Arc::clone(&recorded.leaves));
            if trace == inner {
                held = Some(Arc::clone(&recorded.texts));
            }
            if !flags.contains(Flags::NEAR) {
                for text in recorded.texts.iter().take(MOST_LENT) {
                    self.add_own_text(text);
                }
            }
        }
        if has_secret {
            self.exposure.secrets.push(held.unwrap_or_default());
        }
    }
}
