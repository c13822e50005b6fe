//! What the configuration may put at one path of a block.

use super::flows::Flows;
use crate::config::{Link, Reference, Shape, Traced};
use crate::syntax::Step;
use crate::terraform::Address;

/// The one flag that a value does not pass on to its members.
pub const NOT_OF_MEMBERS: u8 = 1;
/// The one flag that comes from a value's position and not from its trace.
pub const IS_ONE_OF_MANY: u8 = 128;
/// A shorter secret may be found in a text by chance.
pub const SHORTEST_TELLING: usize = 6;

/// What the flags mean is up to whoever has spread them.
#[derive(Clone, Copy)]
pub struct TraceFlags<'a> {
    pub flows: &'a Flows,
    pub by_trace: &'a [u8],
}

#[derive(Clone)]
pub struct Place<'a> {
    pub source: TraceFlags<'a>,
    /// Each with the flags that it inherits.
    pub values: Vec<(Traced, u8)>,
}

impl<'a> TraceFlags<'a> {
    /// The flags that a value passes on to its members.
    pub fn inherited(self, value: Traced) -> u8 {
        let position = if value.is_one_of_many {
            IS_ONE_OF_MANY
        } else {
            0
        };
        self.by_trace[value.trace.index()] | position
    }

    /// The flags of a value and of all that is in it.
    pub fn of(self, value: Traced) -> u8 {
        let [_, inside] = self.flows.values.traces_of(value);
        self.inherited(value) | self.by_trace[inside.index()]
    }

    pub fn place(self, values: impl IntoIterator<Item = Traced>) -> Place<'a> {
        let values = values.into_iter().map(|value| (value, 0)).collect();
        Place {
            source: self,
            values,
        }
    }

    /// The arguments of an instance. One that is gone may have had those of any other.
    pub fn arguments(self, address: &Address) -> Place<'a> {
        self.own_arguments(address)
            .unwrap_or_else(|| self.arguments_of_any(&address.unkeyed))
    }

    pub fn own_arguments(self, address: &Address) -> Option<Place<'a>> {
        let by_keys = &self.flows.blocks.get(&*address.unkeyed)?.by_keys;
        let own = by_keys.get(&Some(address.keys.clone()))?;
        Some(self.place(own.iter().map(|&(arguments, _)| arguments)))
    }

    pub fn arguments_of_any(self, block: &str) -> Place<'a> {
        let block = self.flows.blocks.get(block).into_iter();
        let instances = block.flat_map(|block| block.by_keys.values()).flatten();
        self.place(instances.map(|&(arguments, _)| arguments.one_of_many(true)))
    }
}

impl<'a> Place<'a> {
    /// This and the next five are for a place with one value, such as one of `choices`.
    pub fn id(&self) -> usize {
        self.values[0].0.id
    }

    pub fn shape(&self) -> &'a Shape {
        self.source.flows.values.shape(self.values[0].0)
    }

    pub fn known_text(&self) -> Option<&'a str> {
        self.source.flows.values.text(self.values[0].0)
    }

    /// Its known text, unless that is too short to be told from others.
    pub fn telling_text(&self) -> Option<&'a str> {
        let text = self.known_text().filter(|_| self.values.len() == 1);
        text.filter(|text| text.len() >= SHORTEST_TELLING)
    }

    pub fn times_in(&self, text: &str) -> usize {
        self.telling_text()
            .map_or(0, |own| text.matches(own).count())
    }

    pub fn is_blank(&self) -> bool {
        matches!(self.shape(), Shape::Missing | Shape::Scalar(_))
            && self.known_text().is_none_or(str::is_empty)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn flags(&self) -> u8 {
        self.values.iter().fold(0, |all, &(value, inherited)| {
            all | inherited | self.source.of(value)
        })
    }

    /// Blocks and sets have an order of their own in a plan, so an item may be any of a list's.
    pub fn below(&self, key: &str) -> Self {
        self.descend(Some(key), None)
    }

    pub fn item(&self, index: usize) -> Self {
        self.descend(None, Some(index))
    }

    pub fn at_steps(&self, path: &[Step]) -> Self {
        let step = |place: Self, (at, step): (usize, &Step)| match step {
            Step::Key(key) => place.below(key),
            Step::Item(index, _) if at + 1 == path.len() => place.item(*index),
            _ => place,
        };
        path.iter().enumerate().fold(self.clone(), step)
    }

    /// One place for each value that may be here, or be an item of a list that is.
    pub fn choices(&self) -> Vec<Self> {
        let (mut pending, mut choices) = (self.values.clone(), Vec::new());
        while let Some((value, inherited)) = pending.pop() {
            let flags = inherited | self.source.inherited(value);
            match &**self.source.flows.values.shape(value) {
                shape @ (Shape::OneOf(_) | Shape::List(..)) => {
                    pending.extend(shape.members().into_iter().map(|member| (member, flags)))
                }
                _ => choices.push(Self {
                    values: vec![(value, flags)],
                    ..*self
                }),
            }
        }
        choices
    }

    fn descend(&self, key: Option<&str>, index: Option<usize>) -> Self {
        let (mut pending, mut values) = (self.values.clone(), Vec::new());
        while let Some((value, inherited)) = pending.pop() {
            let flags = inherited | self.source.inherited(value);
            let member = |member: &Traced| (*member, flags & !NOT_OF_MEMBERS);
            match (&**self.source.flows.values.shape(value), key, index) {
                (Shape::OneOf(choices), ..) => {
                    pending.extend(choices.iter().map(|choice| (*choice, flags)))
                }
                (Shape::Encoded(inner), Some(_), _) => pending.push((*inner, flags)),
                (Shape::Object(entries, rest), Some(key), _) => {
                    let own = entries.get(key).map(|own| own.one_of_many(false));
                    values.extend(own.iter().chain(rest).map(member))
                }
                (Shape::List(items, None), _, Some(index)) if index < items.len() => {
                    values.push(member(&items[index]))
                }
                (list @ Shape::List(..), None, _) => {
                    values.extend(list.members().iter().map(member))
                }
                (list @ Shape::List(..), ..) => pending.extend(list.members().iter().map(member)),
                // What is unknown may have anything below it.
                _ => values.push((value, inherited)),
            }
        }
        Self { values, ..*self }
    }

    /// As `choices`, with the value of a JSON or YAML text in the place of that.
    pub fn decoded_choices(&self) -> Vec<Self> {
        let mut choices = self.choices();
        for choice in &mut choices {
            if let Shape::Encoded(inner) = *choice.shape() {
                choice.values[0].0 = inner;
            }
        }
        choices
    }

    /// Whether only a run can tell what is here.
    pub fn is_unknown(&self) -> bool {
        let values = &self.source.flows.values;
        let choices = self
            .values
            .iter()
            .flat_map(|(value, _)| values.alternatives(*value));
        choices.into_iter().any(|choice| {
            matches!(
                **values.shape(choice),
                Shape::Unknown | Shape::Resource(..) | Shape::Encoded(_)
            )
        })
    }

    /// The attributes of other resources that go into it.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.flagged_references().map(|(reference, _)| reference)
    }

    pub fn flagged_references(&self) -> impl Iterator<Item = (&Reference, u8)> {
        let values = &self.source.flows.values;
        let ends = self
            .values
            .iter()
            .flat_map(|(value, _)| values.traces_of(*value));
        let upstream = values.traces.upstream(ends, |link| {
            !matches!(link, Link::Resource(_) | Link::MarksOnly)
        });
        upstream.filter_map(|trace| match values.traces.link(trace) {
            Link::Resource(reference) => Some((reference, self.source.by_trace[trace.index()])),
            _ => None,
        })
    }
}
