//! Finds the copy of a secret in a text by its place: it is what the expression there does not
//! otherwise account for.

use crate::hidden::Hidden;
use crate::policy::{Candidate, Claim};
use crate::sources::flow::{Place, Template, known_texts, own_text, without_remaining};
use crate::syntax::{between_on_a_line, leaves_of_text, parse_document, texts_between_literals};
use crate::terraform::Marks;

/// Of more expressions than this for one place, none is laid over a text, which then counts whole.
const MOST_CHOICES: usize = 16;
/// A template with less text of its own fits many a secret by chance.
const TELLING_LENGTH: usize = 4;

/// What is known besides the configuration.
pub trait OtherEvidence {
    /// Whether `text` is known to be no other secret than those that are held.
    fn accounts_for(&mut self, place: &Place, text: &str) -> bool;
    fn secrets_found(&mut self, place: &Place) -> SecretsFound;
}

/// Whether each secret of a place is known. That decides about a text which may or may not be one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SecretsFound {
    /// The text is masked.
    No,
    /// It is masked where it looks generated.
    Perhaps,
    /// It shows.
    Yes,
}

pub struct Copies<'a> {
    evidence: &'a mut dyn OtherEvidence,
    /// The secrets may never have been there, so a text that fits no expression is left alone.
    pub needs_a_fit: bool,
    pub found: Vec<Candidate>,
    /// The ids of the known secrets that have another value in a text.
    pub rotated: Vec<usize>,
}

/// Where a text stands: in which attribute or block, and under which key.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub address: &'a str,
    pub key: &'a str,
}

impl<'a> Copies<'a> {
    pub fn new(evidence: &'a mut dyn OtherEvidence) -> Self {
        let (needs_a_fit, found, rotated) = Default::default();
        Self {
            evidence,
            needs_a_fit,
            found,
            rotated,
        }
    }

    pub fn in_text(&mut self, attribute: Attribute, place: &Place, text: &str) {
        if !place.may_hold_secret() {
            return;
        }
        let (mut secret, open): (Vec<Place>, Vec<Place>) = place
            .choices()
            .into_iter()
            .partition(Place::may_hold_secret);
        // What the configuration gives now has been judged by where it comes from.
        if secret
            .iter()
            .chain(&open)
            .any(|choice| choice.known_text() == Some(text))
            || open
                .iter()
                .take(MOST_CHOICES)
                .any(|choice| plainly_makes(choice, text))
            || self.evidence.accounts_for(place, text)
        {
            return;
        }
        let mut is_in_secrets_place = true;
        if let Some(choice) = secret
            .iter()
            .take(MOST_CHOICES)
            .find(|choice| plainly_makes(choice, text))
        {
            secret = vec![choice.clone()];
        } else if !open.is_empty() {
            is_in_secrets_place = match self.evidence.secrets_found(place) {
                SecretsFound::Yes => return,
                SecretsFound::No if !self.needs_a_fit => true,
                _ => open.iter().all(Place::is_blank),
            };
        }
        if secret.len() > MOST_CHOICES && !self.needs_a_fit {
            return self.add(attribute, &secret[0], text, is_in_secrets_place);
        }
        for choice in secret.iter().take(MOST_CHOICES) {
            if let Some(secret) = bare_secret(choice).filter(|one| !one.is_among_siblings_in(text))
            {
                self.rotated
                    .extend(secret.known_text().map(|_| secret.id()));
                self.add(attribute, &secret, text, is_in_secrets_place);
            } else if !self.in_parts(attribute, choice, text) && !self.needs_a_fit {
                match self.evidence.secrets_found(choice) {
                    SecretsFound::No => self.in_edited_text(attribute, choice, text),
                    SecretsFound::Perhaps => self.add(attribute, choice, text, false),
                    SecretsFound::Yes => {}
                }
            }
        }
    }

    /// A marked `text` is hidden here, but may have gone on without its mark. Only what is surely the
    /// secret in it counts.
    pub fn in_marked_text(&mut self, attribute: Attribute, place: &Place, text: &str) {
        let mut choices = place.choices().into_iter().take(MOST_CHOICES);
        let is_its_template =
            |choice: &Place| !choice.is_all_secret() && plainly_makes(choice, text);
        if let Some(choice) = choices.find(is_its_template) {
            self.in_parts(attribute, &choice, text);
        }
    }

    /// `text` stands under a key that `place` no longer has, and that may have been renamed.
    pub fn beside(&mut self, attribute: Attribute, place: &Place, text: &str) {
        if place.may_show_secret()
            && !self.needs_a_fit
            && self.evidence.secrets_found(place) != SecretsFound::Yes
        {
            self.add(attribute, place, text, false);
        }
    }

    /// Whether a secret that surely was in `place` has not been found.
    pub fn misses_a_secret(&mut self, place: &Place) -> bool {
        !self.needs_a_fit && self.evidence.secrets_found(place) == SecretsFound::No
    }

    /// False if the text is not made as the expression says.
    fn in_parts(&mut self, attribute: Attribute, choice: &Place, text: &str) -> bool {
        if let Some(inner) = choice.value().encoded() {
            let (leaves, document) = (leaves_of_text(text), choice.source.place([inner.clone()]));
            // A key may lead to no leaf.
            if let Some(whole) = parse_document(text) {
                let whole = vec![(&whole, Marks::default())];
                self.in_all_keys(attribute.address, &document, whole);
            }
            let known = known_texts(&document);
            for leaf in leaves
                .iter()
                .flatten()
                .filter(|leaf| !known.contains(leaf.text()))
            {
                let attribute = Attribute {
                    key: leaf.meaning(),
                    ..attribute
                };
                match document.at(leaf.keys(), leaf.label.as_deref()) {
                    gone if gone.is_empty() => self.beside(attribute, choice, leaf.text()),
                    place => self.in_text(attribute, &place, leaf.text()),
                }
            }
            return leaves.is_some();
        }
        // A value that is no secret may have changed too.
        let lay_over = |has_known_values| Template::of(choice, has_known_values)?.lay_over(text);
        let Some(gaps) = [true, false].into_iter().find_map(lay_over) else {
            return false;
        };
        let inside = Attribute {
            key: "",
            ..attribute
        };
        if let Some(rest) = without_remaining(text, &gaps, self.needs_a_fit) {
            self.add(inside, choice, &rest, true);
            return true;
        }
        for (place, stretch) in &gaps {
            // The gap spans rounds of a loop that has fewer now, all with the same secret.
            if place.times_in(stretch) > 1 && !place.has_siblings() {
                continue;
            }
            let attribute = if stretch == text { attribute } else { inside };
            self.in_gap(attribute, place, stretch);
        }
        true
    }

    /// `parts` go there one after the other.
    fn in_gap(&mut self, attribute: Attribute, parts: &Place, text: &str) {
        if parts.values.len() == 1 {
            self.in_text(attribute, parts, text);
        } else if parts.may_hold_secret() {
            self.add(attribute, parts, text, true);
        }
    }

    /// The text on either side of a secret may still tell where it is. If not, it may be anywhere.
    fn in_edited_text(&mut self, attribute: Attribute, choice: &Place, text: &str) {
        let template = Template::of(choice, true);
        let mut is_anywhere = template.is_none();
        if let Some(Template { literals, between }) = &template {
            let gaps = literals.windows(2).zip(between);
            for (around, parts) in gaps.filter(|(_, parts)| parts.may_hold_secret()) {
                let stretches = between_on_a_line(&around[0], &around[1], text);
                is_anywhere |= stretches.is_empty();
                for stretch in stretches {
                    self.in_gap(
                        Attribute {
                            key: "",
                            ..attribute
                        },
                        parts,
                        stretch,
                    );
                }
            }
        }
        self.add(attribute, choice, text, is_anywhere);
    }

    fn add(
        &mut self,
        Attribute { address, key }: Attribute,
        place: &Place,
        text: &str,
        is_in_secrets_place: bool,
    ) {
        let traces = place.values.iter().flat_map(|(value, _)| value.traces());
        let names = traces.flat_map(|trace| place.source.flows.traces.names(trace));
        let own_text = Hidden::new(own_text(place));
        let origin = format!("{address}, where the configuration puts a secret");
        let candidate = Candidate::new(
            Claim::Copy {
                own_text,
                is_in_secrets_place,
            },
            origin,
            key,
            text,
        );
        self.found.push(candidate.at(address).through(names));
    }
}

/// The secret that `choice` is, if it puts nothing around that.
fn bare_secret<'a>(choice: &Place<'a>) -> Option<Place<'a>> {
    if choice.is_all_secret() || choice.is_picked_from_attribute() {
        return Some(choice.clone());
    }
    if let Some(original) = choice.value().original() {
        return bare_secret(&choice.source.place([original.value.clone()])).map(|_| choice.clone());
    }
    let Template {
        literals,
        mut between,
    } = Template::of(choice, true)?;
    between
        .pop()
        .filter(|part| literals == ["", ""] && part.values.len() == 1 && part.is_all_secret())
}

/// Whether the text fits a template, and not by chance.
fn plainly_makes(choice: &Place, text: &str) -> bool {
    Template::of(choice, true).is_some_and(|Template { literals, .. }| {
        literals.concat().len() >= TELLING_LENGTH
            && texts_between_literals(&literals, text).is_some()
    })
}
