//! An expression taken apart into its own texts and the secrets between them.

use rustc_hash::FxHashSet;

use super::place::{IS_ONE_OF_MANY, Place};
use crate::config::{MadeBy, Traced};
use crate::syntax::texts_between_literals;

/// Literal texts, and between each two the values that go there in a row.
pub struct Template<'a> {
    pub literals: Vec<String>,
    pub between: Vec<Place<'a>>,
}

impl<'a> Template<'a> {
    /// If it `has_known_values`, those that are no secret count as literals.
    pub fn of(choice: &Place<'a>, has_known_values: bool) -> Option<Self> {
        let flags = choice.source;
        let parts_of = |whole: &Traced| {
            let parts = whole.parts().iter().rev();
            let part = |part: &Traced| {
                part.clone()
                    .one_of_many(part.is_one_of_many || whole.is_one_of_many)
            };
            Vec::from_iter(parts.map(part))
        };
        let mut pending = parts_of(&choice.values.first()?.0.clone().one_of_many(false));
        let (mut literals, mut between) = (
            pending.first().map(|_| vec![String::new()])?,
            Vec::<Place>::new(),
        );
        while let Some(part) = pending.pop() {
            let place = flags.place([part.clone()]);
            let is_literal = match has_known_values {
                true => !place.may_hold_secret(),
                false => part.is_literal(),
            };
            let literal = literals.last_mut()?;
            match (
                part.text().filter(|_| is_literal),
                part.parts(),
                between.last_mut(),
            ) {
                (Some(text), ..) => *literal += text,
                (_, [_, ..], _) if !place.is_all_secret() => pending.extend(parts_of(&part)),
                // Terraform makes no text of a null.
                _ if part.is_null() && !place.may_hold_secret() => {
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
fn walk<'a>(place: &Place<'a>, mut visit: impl FnMut(&Traced, Place<'a>) -> bool) {
    let mut seen = FxHashSet::default();
    let mut pending = place.values.clone();
    while let Some((value, inherited)) = pending.pop() {
        let one = Place {
            values: vec![(value.clone(), inherited)],
            ..*place
        };
        if seen.insert((value.id(), value.trace)) && visit(&value, one) {
            let flags = inherited | place.source.inherited(&value);
            let children = value.children().map(|(_, child)| child);
            let inner = value.parts().iter().chain(children);
            pending.extend(inner.map(|inner| (inner.clone(), flags)));
        }
    }
}

/// The texts that are known to go there, one to a line. An old secret may be part of the new one, which
/// is therefore left out, unless a function has put it among other text.
pub fn own_text(place: &Place) -> String {
    let mut all = String::new();
    walk(place, |value, one| {
        let is_mixed = value.made_by() == Some(MadeBy::Function);
        let text = value.text().filter(|_| value.encoded().is_none());
        let text = text.filter(|text| !one.may_hold_secret() || is_mixed || text.contains('\n'));
        text.inspect(|text| all.extend([text, "\n"])).is_none()
    });
    let literals = Template::of(place, true).map(|template| template.literals);
    all.extend(literals.iter().flatten().flat_map(|text| [text, "\n"]));
    all
}

/// Each whole text that is known to be in `place`. Looking there first spares a search of a long list for each of its items.
pub fn known_texts(place: &Place) -> FxHashSet<String> {
    let mut all = FxHashSet::default();
    walk(place, |value, _| {
        all.extend(value.text().map(str::to_owned));
        value.parts().is_empty()
    });
    all
}

/// The values in `place` that are secrets as a whole. A function's result stands for those of its arguments.
pub fn secrets<'a>(place: &Place<'a>) -> Vec<Place<'a>> {
    let mut found = Vec::new();
    let (mut pending, mut seen) = (vec![place.clone()], FxHashSet::default());
    while let Some(place) = pending.pop() {
        walk(&place, |value, one| {
            let has_parts = !value.parts().is_empty() || value.children().next().is_some();
            let is_one_of_many = one.flags() & IS_ONE_OF_MANY != 0;
            let inputs = value.inputs().iter();
            let inputs = inputs.map(|input| input.value.clone().one_of_many(is_one_of_many));
            let inputs = place.source.place(inputs);
            match one.is_all_secret() {
                _ if !one.may_hold_secret() => {}
                false if has_parts => return true,
                false if inputs.may_hold_secret() => {
                    pending.extend(seen.insert(value.id()).then_some(inputs))
                }
                _ => found.push(one),
            }
            false
        });
    }
    found
}
