//! What the configuration may put at one path of a block.

use super::flows::Flows;
use crate::config::{Link, Reference, Traced};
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
    pub fn inherited(self, value: &Traced) -> u8 {
        let position = if value.is_one_of_many {
            IS_ONE_OF_MANY
        } else {
            0
        };
        self.by_trace[value.trace.index()] | position
    }

    /// The flags of a value and of all that is in it.
    pub fn of(self, value: &Traced) -> u8 {
        let [_, inside] = value.traces();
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
        Some(self.place(own.iter().map(|(arguments, _)| arguments.clone())))
    }

    pub fn arguments_of_any(self, block: &str) -> Place<'a> {
        let block = self.flows.blocks.get(block).into_iter();
        let instances = block.flat_map(|block| block.by_keys.values()).flatten();
        self.place(instances.map(|(arguments, _)| arguments.clone().one_of_many(true)))
    }
}

impl<'a> Place<'a> {
    /// This and the next five are for a place with one value, such as one of `choices`.
    pub fn id(&self) -> usize {
        self.value().id()
    }

    pub fn value(&self) -> &Traced {
        &self.values[0].0
    }

    pub fn known_text(&self) -> Option<&str> {
        self.value().text()
    }

    /// Its known text, unless that is too short to be told from others.
    pub fn telling_text(&self) -> Option<&str> {
        let text = self.known_text().filter(|_| self.values.len() == 1);
        text.filter(|text| text.len() >= SHORTEST_TELLING)
    }

    pub fn times_in(&self, text: &str) -> usize {
        self.telling_text()
            .map_or(0, |own| text.matches(own).count())
    }

    pub fn is_blank(&self) -> bool {
        self.value().is_null() || self.known_text() == Some("")
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn flags(&self) -> u8 {
        self.values.iter().fold(0, |all, (value, inherited)| {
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
            let flags = inherited | self.source.inherited(&value);
            if value.is_choice() || value.is_list() {
                pending.extend(value.children().map(|(_, one)| (one.clone(), flags)));
            } else {
                choices.push(Self {
                    values: vec![(value, flags)],
                    ..*self
                });
            }
        }
        choices
    }

    fn descend(&self, key: Option<&str>, index: Option<usize>) -> Self {
        let (mut pending, mut values) = (self.values.clone(), Vec::new());
        while let Some((value, inherited)) = pending.pop() {
            let flags = inherited | self.source.inherited(&value);
            let member = |member: &Traced| (member.clone(), flags & !NOT_OF_MEMBERS);
            let item = index.filter(|_| value.is_collection());
            match (key, item.and_then(|at| value.items().get(at))) {
                _ if value.is_choice() || key.is_some() && value.encoded().is_some() => {
                    pending.extend(value.children().map(|(_, one)| (one.clone(), flags)))
                }
                (Some(key), _) if value.is_map() => {
                    let own = value.get(key).map(|own| own.clone().one_of_many(false));
                    let unnamed = value.unnamed_members().iter().map(|one| &one.value);
                    values.extend(own.iter().chain(unnamed).map(member))
                }
                (_, Some(item)) => values.push(member(item)),
                (None, _) if value.is_list() => values.extend(value.items().iter().map(member)),
                _ if value.is_list() => pending.extend(value.items().iter().map(member)),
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
            if let Some(inner) = choice.value().encoded() {
                choice.values[0].0 = inner.clone();
            }
        }
        choices
    }

    /// Whether only a run can tell what is here.
    pub fn is_unknown(&self) -> bool {
        let mut choices = self
            .values
            .iter()
            .flat_map(|(value, _)| value.alternatives());
        choices.any(|one| {
            !one.is_known() && !one.is_list() && !one.is_map() || one.encoded().is_some()
        })
    }

    /// The attributes of other resources that go into it.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.flagged_references().map(|(reference, _)| reference)
    }

    pub fn flagged_references(&self) -> impl Iterator<Item = (&Reference, u8)> {
        let traces = &self.source.flows.traces;
        let ends = self.values.iter().flat_map(|(value, _)| value.traces());
        let upstream = traces.upstream(ends, Link::is_data_flow_in_expressions);
        upstream.filter_map(|trace| match traces.link(trace) {
            Link::Resource(reference) => Some((&**reference, self.source.by_trace[trace.index()])),
            _ => None,
        })
    }
}
