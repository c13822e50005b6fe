//! Finds the copy of a secret in a text by its place: it is what the expression there does not
//! otherwise account for.

use rustc_hash::FxHashSet;

use super::flows::Flows;
use super::place::Place;
use super::routes::Routes;
use crate::config::evaluate::{Shape, Traced};
use crate::hidden::Hidden;
use crate::policy::{Candidate, Claim};
use crate::syntax::{leaves, template};
use crate::terraform::Address;

/// Of more expressions than this for one place, none is laid over a text, which then counts whole.
const MOST_CHOICES: usize = 16;
/// A template with less text of its own fits many a secret by chance.
const TELLING_LENGTH: usize = 4;

pub struct Copies<'a> {
    /// Whether a text is known to be no new secret, though it stands in this place.
    is_accounted_for: &'a mut dyn FnMut(&Place, &str) -> bool,
    pub found: Vec<Candidate>,
}

/// Literal texts, and between each two the values that go there.
struct Template {
    literals: Vec<String>,
    between: Vec<Vec<Traced>>,
}

impl<'a> Copies<'a> {
    pub fn new(is_accounted_for: &'a mut dyn FnMut(&Place, &str) -> bool) -> Self {
        Self {
            is_accounted_for,
            found: Vec::new(),
        }
    }

    pub fn in_instance_keys(&mut self, routes: &Routes, flows: &Flows, address: &Address) {
        for block in address.keyed_parts() {
            if let (Some(arguments), Some(key)) =
                (routes.arguments(flows, &block), block.keys.last())
            {
                self.in_text(&block.unkeyed, &arguments.below("for_each"), "", key);
            }
        }
    }

    /// `text` stands at `place`, under `key`, in the attribute or block at `address`.
    pub fn in_text(&mut self, address: &str, place: &Place, key: &str, text: &str) {
        if !place.may_hold_secret() {
            return;
        }
        let (secret, open): (Vec<Place>, Vec<Place>) = place
            .choices()
            .into_iter()
            .partition(Place::may_hold_secret);
        // What the configuration gives now has been judged by where it comes from.
        if secret
            .iter()
            .chain(&open)
            .any(|choice| known_text(choice) == Some(text))
            || open
                .iter()
                .take(MOST_CHOICES)
                .any(|choice| plainly_makes(choice, text))
            || (self.is_accounted_for)(place, text)
        {
            return;
        }
        if secret.len() > MOST_CHOICES {
            return self.add(address, &secret[0], key, text);
        }
        for choice in &secret {
            if choice.is_all_secret() || !self.in_parts(address, choice, key, text) {
                self.add(address, choice, key, text);
            }
        }
    }

    /// False if the text is not made as the expression says.
    fn in_parts(&mut self, address: &str, choice: &Place, key: &str, text: &str) -> bool {
        if let Shape::Encoded(inner) = **choice.source.flows.values.shape(only(choice)) {
            let leaves = leaves::of_text(text);
            for leaf in leaves.iter().flatten() {
                let place = choice.source.place([inner]).at(leaf.keys());
                self.in_text(address, &place, leaf.meaning(), leaf.text());
            }
            return leaves.is_some();
        }
        // A value that is no secret may have changed too.
        let fitting = [true, false].into_iter().find_map(|has_known_values| {
            let template = Template::of(choice, has_known_values)?;
            Some((template::gaps(&template.literals, text)?, template.between))
        });
        for (gap, parts) in fitting
            .iter()
            .flat_map(|(gaps, between)| gaps.iter().zip(between))
        {
            let (place, stretch) = (
                choice.source.place(parts.iter().copied()),
                &text[gap.clone()],
            );
            let key = if stretch == text { key } else { "" };
            if parts.len() == 1 {
                self.in_text(address, &place, key, stretch);
            } else if place.may_hold_secret() {
                self.add(address, &place, key, stretch);
            }
        }
        fitting.is_some()
    }

    fn add(&mut self, address: &str, place: &Place, key: &str, text: &str) {
        let values = &place.source.flows.values;
        let traces = place
            .values
            .iter()
            .flat_map(|(value, _)| values.traces_of(*value));
        let names = traces.flat_map(|trace| values.traces.names(trace));
        let claim = Claim::Copy(Hidden::new(place.own_text()));
        let origin = format!("{address}, where the configuration puts a secret");
        self.found.push(
            Candidate::new(claim, origin, key, text)
                .at(address)
                .through(names),
        );
    }
}

fn only(choice: &Place) -> Traced {
    choice.values[0].0
}

fn known_text<'a>(choice: &Place<'a>) -> Option<&'a str> {
    choice.source.flows.values.text(only(choice))
}

/// Whether the text fits a template into which no secret goes.
fn plainly_makes(choice: &Place, text: &str) -> bool {
    Template::of(choice, true).is_some_and(|Template { literals, .. }| {
        literals.concat().len() >= TELLING_LENGTH && template::gaps(&literals, text).is_some()
    })
}

impl Template {
    /// If it `has_known_values`, those that are no secret count as literals.
    fn of(choice: &Place, has_known_values: bool) -> Option<Self> {
        let (flags, values) = (choice.source, &choice.source.flows.values);
        let mut pending = Vec::from_iter(values.parts(only(choice)).iter().rev().copied());
        let mut template = pending.first().map(|_| Self {
            literals: vec![String::new()],
            between: Vec::new(),
        })?;
        while let Some(part) = pending.pop() {
            let place = flags.place([part]);
            let is_literal = match has_known_values {
                true => !place.may_hold_secret(),
                false => values.is_literal(part),
            };
            let literal = template.literals.last_mut()?;
            match (
                values.text(part).filter(|_| is_literal),
                values.parts(part),
                template.between.last_mut(),
            ) {
                (Some(text), ..) => *literal += text,
                (_, inner @ [_, ..], _) if !place.is_all_secret() => {
                    pending.extend(inner.iter().rev())
                }
                (.., Some(neighbours)) if literal.is_empty() => neighbours.push(part),
                _ => {
                    template.between.push(vec![part]);
                    template.literals.push(String::new());
                }
            }
        }
        Some(template)
    }
}

impl Place<'_> {
    /// The texts that are known to go here, one to a line. An old secret may be part of a new one, which
    /// is therefore left out.
    pub fn own_text(&self) -> String {
        let (values, mut all) = (&self.source.flows.values, String::new());
        let mut pending = Vec::from_iter(self.values.iter().map(|(value, _)| *value));
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            match values.text(value) {
                _ if !seen.insert(value.id) => {}
                Some(text)
                    if text.contains('\n') || !self.source.place([value]).may_hold_secret() =>
                {
                    all.extend([text, "\n"])
                }
                _ => pending.extend(
                    values
                        .parts(value)
                        .iter()
                        .copied()
                        .chain(values.shape(value).members()),
                ),
            }
        }
        all
    }
}
