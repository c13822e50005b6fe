//! An expression taken apart into its own texts and the secrets between them.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::place::{IS_ONE_OF_MANY, Place};
use crate::config::{MadeBy, Shape, Traced};
use crate::syntax::texts_between_literals;

/// Literal texts, and between each two the values that go there in a row.
pub struct Template<'a> {
    pub literals: Vec<String>,
    pub between: Vec<Place<'a>>,
}

impl<'a> Template<'a> {
    /// If it `has_known_values`, those that are no secret count as literals.
    pub fn of(choice: &Place<'a>, has_known_values: bool) -> Option<Self> {
        let (flags, values) = (choice.source, &choice.source.flows.values);
        let parts_of = |whole: Traced| {
            let parts = values.parts(whole).iter().rev();
            parts.map(move |part| part.one_of_many(part.is_one_of_many || whole.is_one_of_many))
        };
        let mut pending = Vec::from_iter(parts_of(choice.values.first()?.0.one_of_many(false)));
        let (mut literals, mut between) = (
            pending.first().map(|_| vec![String::new()])?,
            Vec::<Place>::new(),
        );
        while let Some(part) = pending.pop() {
            let place = flags.place([part]);
            let is_literal = match has_known_values {
                true => !place.may_hold_secret(),
                false => values.is_literal(part),
            };
            let literal = literals.last_mut()?;
            match (
                values.text(part).filter(|_| is_literal),
                values.parts(part),
                between.last_mut(),
            ) {
                (Some(text), ..) => *literal += text,
                (_, [_, ..], _) if !place.is_all_secret() => pending.extend(parts_of(part)),
                // Terraform makes no text of a null.
                _ if matches!(place.shape(), Shape::Scalar(Value::Null))
                    && !place.may_hold_secret() =>
                {
                    return None;
                }
                (.., Some(neighbours)) if literal.is_empty() => {
                    neighbours.values.extend(place.values)
                }
                _ => {
                    between.push(place);
                    literals.push(String::new());
                }
            }
        }
        Some(Self { literals, between })
    }

    /// Each place between the literals, with what `text` has there. `None` if the text is not made so.
    pub fn lay_over(self, text: &str) -> Option<Vec<(Place<'a>, String)>> {
        let stretches = texts_between_literals(&self.literals, text)?;
        Some(self.between.into_iter().zip(stretches).collect())
    }
}

/// Calls `visit` on each value that goes into `place` and, where that returns true, on what that is made of.
fn walk<'a>(place: &Place<'a>, mut visit: impl FnMut(Traced, Place<'a>) -> bool) {
    let (values, mut seen) = (&place.source.flows.values, FxHashSet::default());
    let mut pending = place.values.clone();
    while let Some((value, inherited)) = pending.pop() {
        let one = Place {
            values: vec![(value, inherited)],
            ..*place
        };
        if seen.insert((value.id, value.trace)) && visit(value, one) {
            let flags = inherited | place.source.inherited(value);
            let inner = values
                .parts(value)
                .iter()
                .copied()
                .chain(values.shape(value).members());
            pending.extend(inner.map(|inner| (inner, flags)));
        }
    }
}

/// The texts that are known to go there, one to a line. An old secret may be part of the new one, which
/// is therefore left out, unless a function has put it among other text.
pub fn own_text(place: &Place) -> String {
    let (values, mut all) = (&place.source.flows.values, String::new());
    walk(place, |value, one| {
        let is_mixed = values
            .recipe(value)
            .is_some_and(|recipe| recipe.made_by == MadeBy::Function);
        let text = values
            .text(value)
            .filter(|text| !one.may_hold_secret() || is_mixed || text.contains('\n'));
        text.inspect(|text| all.extend([text, "\n"])).is_none()
    });
    let literals = Template::of(place, true).map(|template| template.literals);
    all.extend(literals.iter().flatten().flat_map(|text| [text, "\n"]));
    all
}

/// Each whole text that is known to be in `place`. Looking there first spares a search of a long list for each of its items.
pub fn known_texts<'a>(place: &Place<'a>) -> FxHashSet<&'a str> {
    let (values, mut all) = (&place.source.flows.values, FxHashSet::default());
    walk(place, |value, _| {
        all.extend(values.text(value));
        values.parts(value).is_empty()
    });
    all
}

/// The values in `place` that are secrets as a whole. A function's result stands for those of its arguments.
pub fn secrets<'a>(place: &Place<'a>) -> Vec<Place<'a>> {
    let (values, mut found) = (&place.source.flows.values, Vec::new());
    let (mut pending, mut seen) = (vec![place.clone()], FxHashSet::default());
    while let Some(place) = pending.pop() {
        walk(&place, |value, one| {
            let has_parts =
                !values.parts(value).is_empty() || !values.shape(value).members().is_empty();
            let inputs = values
                .recipe(value)
                .into_iter()
                .flat_map(|recipe| &recipe.inputs);
            let is_one_of_many = one.flags() & IS_ONE_OF_MANY != 0;
            let inputs = inputs.map(|(_, input)| input.one_of_many(is_one_of_many));
            let inputs = place.source.place(inputs);
            match one.is_all_secret() {
                _ if !one.may_hold_secret() => {}
                false if has_parts => return true,
                false if inputs.may_hold_secret() => {
                    pending.extend(seen.insert(value.id).then_some(inputs))
                }
                _ => found.push(one),
            }
            false
        });
    }
    found
}
