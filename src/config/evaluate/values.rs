//! Values that may be known only in part, with a trace on each leaf.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Error;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::data::Data;
use super::traces::{Link, Reference, Trace, Traces};
use crate::limits::{self, SECRET_BYTES};
use crate::value::scalar_text;

/// Whoever walks the instances reads a value of this weight once, however many it is handed to.
pub const SHARED_WEIGHT: u64 = 4096;
/// Roughly the bytes that a value and its trace take, besides any text.
const VALUE_BYTES: u64 = 100;
/// A shorter text, such as a separator, is shared by values that have nothing in common.
const SHORTEST_TRACED: usize = 3;
const LONGEST_SHARED: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    Sure,
    /// Near enough to be masked, but it decides no condition.
    Doubtful,
    /// A default that is overridden, which may still show as an old value.
    Overridden,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Traced {
    pub id: usize,
    /// What it has passed through as a whole. Its members inherit this.
    pub trace: Trace,
    pub certainty: Certainty,
    /// It stands among members whose number the run's inputs decide, so there may have been more.
    pub is_one_of_many: bool,
}

/// A collection's `rest` stands for any members besides, whose keys are not known.
pub enum Shape {
    Scalar(Value),
    Unknown,
    /// Terraform would report an error, which `try` catches.
    Missing,
    /// With `true`, the next step picks an instance.
    Resource(Reference, bool),
    List(Vec<Traced>, Option<Traced>),
    Object(BTreeMap<String, Traced>, Option<Traced>),
    /// The JSON or YAML text of a value.
    Encoded(Traced),
    OneOf(Vec<Traced>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum MadeBy {
    Template,
    /// A function that only trims or encodes its one argument.
    Respelling,
    Function,
}

/// How a text was made, and all but the literals that went into it, each with its name if it has one.
pub struct Recipe {
    pub made_by: MadeBy,
    pub inputs: Vec<(String, Traced)>,
}

struct Stored {
    shape: Arc<Shape>,
    /// Of all that is in it.
    trace: Trace,
    /// The bytes of a copy that shares nothing.
    weight: u64,
    depth: usize,
}

#[derive(Default)]
pub struct Values {
    stored: Vec<Stored>,
    pub traces: Traces,
    texts: FxHashMap<String, Trace>,
    pub(super) references: FxHashMap<Reference, Trace>,
    pub(super) recipes: FxHashMap<usize, Arc<Recipe>>,
    pub(super) parts: FxHashMap<usize, Vec<Traced>>,
    /// The keys that were worked out, by the id of their member and their text.
    pub(super) keys: FxHashMap<(usize, Option<String>), Traced>,
    /// The same as one list, by the id of their object.
    pub(super) keys_of_objects: FxHashMap<usize, Traced>,
    pub(super) root_variables: FxHashMap<usize, String>,
    /// With their optional attributes, by the collection and the address of its members' type.
    pub(super) filled_collections: FxHashMap<(Traced, usize), Traced>,
    /// For `contains`, by the id of the list. `None` if one is not known.
    pub(super) texts_of_lists: FxHashMap<usize, Option<FxHashSet<String>>>,
    /// What was too large to take apart, by the id of the unknown value that stands for it.
    pub(super) unopened_data: FxHashMap<usize, Data>,
    pub(super) picked_from_data: FxHashMap<(usize, String), Traced>,
    spent: u64,
    /// What the inputs add to the budget, which is there only for what multiplies them.
    pub(super) extra_budget: u64,
    /// Something was left unknown for want of budget.
    pub has_run_out: bool,
}

impl Shape {
    /// All that is directly in it, with its key in an object.
    pub fn keyed_members(&self) -> impl Iterator<Item = (Option<&str>, Traced)> {
        let (entries, items, rest) = match self {
            Self::Object(entries, rest) => (Some(entries), &[][..], *rest),
            Self::List(items, rest) => (None, &items[..], *rest),
            Self::OneOf(choices) => (None, &choices[..], None),
            Self::Encoded(inner) => (None, &[][..], Some(*inner)),
            _ => (None, &[][..], None),
        };
        let entries = entries
            .into_iter()
            .flatten()
            .map(|(key, member)| (Some(key.as_str()), *member));
        entries.chain(
            items
                .iter()
                .copied()
                .chain(rest)
                .map(|member| (None, member)),
        )
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::List(..) | Self::Object(..)) && self.keyed_members().next().is_none()
    }

    pub fn members(&self) -> Vec<Traced> {
        self.keyed_members().map(|(_, member)| member).collect()
    }
}

impl Traced {
    pub fn one_of_many(self, is_one_of_many: bool) -> Self {
        Self {
            is_one_of_many,
            ..self
        }
    }

    pub(super) fn no_surer_than(self, certainty: Certainty) -> Self {
        Self {
            certainty: self.certainty.max(certainty),
            ..self
        }
    }
}

/// Reading.
impl Values {
    pub fn shape(&self, value: Traced) -> &Arc<Shape> {
        &self.stored[value.id].shape
    }

    /// The traces of the value and of all that is in it.
    pub fn traces_of(&self, value: Traced) -> [Trace; 2] {
        [value.trace, self.stored[value.id].trace]
    }

    pub fn weight(&self, value: Traced) -> u64 {
        self.stored[value.id].weight
    }

    pub fn recipe(&self, value: Traced) -> Option<&Recipe> {
        self.recipes.get(&value.id).map(|recipe| &**recipe)
    }

    /// What a function has only trimmed or encoded to make `value`, with its name.
    pub fn original_of(&self, value: Traced) -> Option<&(String, Traced)> {
        let recipe = self.recipe(value)?;
        recipe
            .inputs
            .first()
            .filter(|_| recipe.made_by == MadeBy::Respelling)
    }

    /// The values that were put in a row to make this text, if it was made so.
    pub fn parts(&self, value: Traced) -> &[Traced] {
        self.parts.get(&value.id).map_or(&[], Vec::as_slice)
    }

    /// A list of those keys of `object` that are no literals.
    pub fn worked_out_keys(&self, object: Traced) -> Option<Traced> {
        self.keys_of_objects.get(&object.id).copied()
    }

    /// Whether it is written in a template itself.
    pub fn is_literal(&self, part: Traced) -> bool {
        self.traces_of(part) == [Trace::NONE; 2]
    }

    /// The root variable of which this is a whole value.
    pub fn root_variable(&self, value: Traced) -> Option<&str> {
        self.root_variables.get(&value.id).map(String::as_str)
    }

    /// The values that it may be, without the traces of the choice itself.
    pub fn alternatives(&self, value: Traced) -> Vec<Traced> {
        match &**self.shape(value) {
            Shape::OneOf(choices) => choices.clone(),
            _ => vec![value],
        }
    }

    /// Without the overridden ones, unless all are.
    pub(super) fn current_alternatives(&self, value: Traced) -> Vec<Traced> {
        let mut choices = self.alternatives(value);
        if choices
            .iter()
            .any(|choice| choice.certainty != Certainty::Overridden)
        {
            choices.retain(|choice| choice.certainty != Certainty::Overridden);
        }
        choices
    }

    /// The one value that it has in this run, if that is known.
    pub fn current(&self, value: Traced) -> Option<Traced> {
        let choices = self.current_alternatives(value);
        let is_same = |pair: &[Traced]| {
            self.scalar(pair[0])
                .is_some_and(|text| Some(text) == self.scalar(pair[1]))
        };
        choices
            .first()
            .copied()
            .filter(|_| choices.windows(2).all(is_same))
    }

    fn scalar(&self, value: Traced) -> Option<&Value> {
        match &**self.shape(value) {
            Shape::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn text(&self, value: Traced) -> Option<&str> {
        scalar_text(self.scalar(self.current(value)?)?)
    }

    pub fn get(&self, object: Traced, key: &str) -> Option<Traced> {
        match &**self.shape(object) {
            Shape::Object(entries, _) => entries.get(key).copied(),
            _ => None,
        }
    }

    /// Calls `visit` on the value and, where that returns true, on its members, each with the nearest
    /// key above it.
    pub fn walk<'v>(
        &'v self,
        key: &'v str,
        value: Traced,
        visit: &mut impl FnMut(&'v str, Traced) -> bool,
    ) {
        if visit(key, value) {
            self.shape(value)
                .keyed_members()
                .for_each(|(inner, member)| self.walk(inner.unwrap_or(key), member, visit));
        }
    }

    /// Its value in this run, if all of that is known.
    pub fn known_json(&self, value: Traced) -> Option<Value> {
        match &**self.shape(self.current(value)?) {
            Shape::Scalar(scalar) => Some(scalar.clone()),
            Shape::List(items, None) => items.iter().map(|item| self.known_json(*item)).collect(),
            Shape::Object(entries, None) => entries
                .iter()
                .map(|(key, item)| Some((key, self.known_json(*item)?)))
                .collect(),
            _ => None,
        }
    }

    /// What is known of it. The rest is null, and alternatives become a list.
    pub fn to_json(&self, value: Traced) -> Value {
        self.to_json_without(value, &mut |_| false)
    }

    pub fn to_json_without(
        &self,
        value: Traced,
        is_left_out: &mut impl FnMut(Traced) -> bool,
    ) -> Value {
        if is_left_out(value) {
            return Value::Null;
        }
        let shape = &**self.shape(value);
        let mut json = |member: &Traced| self.to_json_without(*member, is_left_out);
        match shape {
            Shape::Scalar(scalar) => scalar.clone(),
            Shape::Unknown | Shape::Missing | Shape::Resource(..) => Value::Null,
            Shape::List(..) | Shape::OneOf(_) => shape.members().iter().map(json).collect(),
            Shape::Object(entries, rest) => {
                let all = entries.iter().map(|(key, member)| (key.as_str(), member));
                let all = all.chain(rest.iter().map(|rest| ("", rest)));
                all.map(|(key, member)| (key, json(member))).collect()
            }
            // JSON is YAML too, and it is the parts of a document that are looked for.
            Shape::Encoded(inner) => json(inner).to_string().into(),
        }
    }
}

/// Making.
impl Values {
    fn budget(&self) -> u64 {
        SECRET_BYTES + self.extra_budget
    }

    /// Takes `bytes` out of the budget, unless they are not left. Locals can double a value at
    /// every step, and loops the work.
    pub(super) fn spend(&mut self, bytes: u64) -> Result<(), Error> {
        limits::check_size(self.spent.saturating_add(bytes), self.budget())
            .inspect_err(|_| self.has_run_out = true)?;
        self.spent += bytes;
        Ok(())
    }

    /// Pays for work on `count` values. Once that fails, loops are no longer worked out.
    pub(super) fn spend_on(&mut self, count: usize) -> Result<(), Error> {
        self.spend(count as u64 * VALUE_BYTES)
    }

    pub(super) fn make(&mut self, shape: Shape, trace: Trace) -> Traced {
        let members = shape.members();
        let stored = || members.iter().map(|member| &self.stored[member.id]);
        let text = match &shape {
            Shape::Scalar(scalar) => scalar_text(scalar).map_or(0, str::len),
            Shape::Object(entries, _) => entries.keys().map(String::len).sum(),
            _ => 0,
        };
        let weight = VALUE_BYTES + text as u64 + stored().map(|member| member.weight).sum::<u64>();
        let is_level = matches!(
            shape,
            Shape::List(..) | Shape::Object(..) | Shape::Encoded(_)
        );
        let depth = usize::from(is_level) + stored().map(|member| member.depth).max().unwrap_or(0);
        if let Err(limit) =
            limits::check_size(weight, self.budget()).and(limits::check_nesting(depth))
        {
            return self.failed(limit.into(), &members);
        }
        let is_collection = matches!(shape, Shape::List(..) | Shape::Object(..));
        let inside = self.trace_of(
            if is_collection {
                Link::Made
            } else {
                Link::Same
            },
            &members,
        );
        let trace = self.traces.join(trace, inside);
        self.spent += VALUE_BYTES;
        self.stored.push(Stored {
            shape: Arc::new(shape),
            trace,
            weight,
            depth,
        });
        Traced {
            id: self.stored.len() - 1,
            trace: Trace::NONE,
            certainty: Certainty::Sure,
            is_one_of_many: false,
        }
    }

    pub(super) fn trace_of(&mut self, link: Link, inputs: &[Traced]) -> Trace {
        let traces: Vec<Trace> = inputs
            .iter()
            .flat_map(|input| self.traces_of(*input))
            .collect();
        self.traces.add(link, traces)
    }

    pub(super) fn made_from(&mut self, shape: Shape, link: Link, inputs: &[Traced]) -> Traced {
        let trace = self.trace_of(link, inputs);
        let certainty = inputs.iter().map(|input| input.certainty).max();
        self.make(shape, trace)
            .no_surer_than(certainty.unwrap_or(Certainty::Sure))
    }

    pub(super) fn unknown(&mut self, inputs: &[Traced]) -> Traced {
        self.made_from(Shape::Unknown, Link::Made, inputs)
    }

    /// The text that `parts` make in a row.
    pub(super) fn row_of(&mut self, shape: Shape, link: Link, parts: &[Traced]) -> Traced {
        let text = self.made_from(shape, link, parts);
        self.parts.insert(text.id, parts.to_vec());
        text
    }

    pub(super) fn unseen(&mut self) -> Traced {
        self.made_from(Shape::Unknown, Link::Unseen, &[])
    }

    pub(super) fn failed(&mut self, error: Error, inputs: &[Traced]) -> Traced {
        self.made_from(Shape::Unknown, Link::Failed(Arc::new(error)), inputs)
    }

    /// With `is_traced`, each text in it is the start of a trace.
    pub(super) fn of_json(&mut self, json: &Value, is_traced: bool) -> Traced {
        let mut member = |item| self.of_json(item, is_traced).one_of_many(true);
        let (shape, trace) = match json {
            Value::Array(items) => {
                let items = items.iter().map(member);
                (Shape::List(items.collect(), None), Trace::NONE)
            }
            Value::Object(entries) => {
                let entries = entries.iter();
                let entries = entries.map(|(key, item)| (key.clone(), member(item)));
                (Shape::Object(entries.collect(), None), Trace::NONE)
            }
            scalar => {
                let text = scalar_text(scalar).filter(|_| is_traced && !scalar.is_boolean());
                let trace = text.map_or(Trace::NONE, |text| self.trace_of_text(text));
                (Shape::Scalar(scalar.clone()), trace)
            }
        };
        self.make(shape, trace)
    }

    pub(super) fn trace_of_text(&mut self, text: &str) -> Trace {
        if text.len() < SHORTEST_TRACED {
            return Trace::NONE;
        }
        // Texts that start alike for this long are taken for one.
        let start = String::from_utf8_lossy(&text.as_bytes()[..text.len().min(LONGEST_SHARED)]);
        let known = self.texts.entry(start.into_owned());
        *known.or_insert_with(|| self.traces.add(Link::Text, []))
    }

    pub(super) fn resource(&mut self, reference: Reference, picks_instance: bool) -> Traced {
        let known = self.references.entry(reference.clone());
        let trace =
            *known.or_insert_with(|| self.traces.add(Link::Resource(reference.clone()), []));
        self.make(Shape::Resource(reference, picks_instance), trace)
    }

    /// `member`, with what `whole` has passed through.
    pub(super) fn within(&mut self, whole: Traced, member: Traced) -> Traced {
        let trace = self.traces.join(whole.trace, member.trace);
        Traced { trace, ..member }
            .no_surer_than(whole.certainty)
            .one_of_many(whole.is_one_of_many || member.is_one_of_many)
    }

    pub(super) fn member_of(&mut self, whole: Traced, member: Traced) -> Traced {
        let whole = self.through(Link::Member { is_named: false }, whole);
        self.within(whole, member)
    }

    pub(super) fn through(&mut self, link: Link, value: Traced) -> Traced {
        let trace = self.traces.add(link, [value.trace]);
        Traced { trace, ..value }
    }

    /// The marks on the members of a collection stay with those.
    pub(super) fn with_marks_of(&mut self, value: Traced, others: &[Traced]) -> Traced {
        let mut traces: Vec<Trace> = others.iter().map(|other| other.trace).collect();
        for choice in others.iter().flat_map(|other| self.alternatives(*other)) {
            let is_collection = matches!(**self.shape(choice), Shape::List(..) | Shape::Object(..));
            traces.extend(&self.traces_of(choice)[..if is_collection { 1 } else { 2 }]);
        }
        let marks = self.traces.add(Link::MarksOnly, traces);
        let trace = self.traces.join(value.trace, marks);
        Traced { trace, ..value }
    }

    pub(super) fn choices(&mut self, value: Traced) -> Vec<Traced> {
        match &*Arc::clone(self.shape(value)) {
            Shape::OneOf(choices) => match self.spend_on(choices.len()) {
                Ok(()) => choices
                    .iter()
                    .map(|choice| self.within(value, *choice))
                    .collect(),
                Err(limit) => vec![self.failed(limit, &[value])],
            },
            _ => vec![value],
        }
    }

    pub(super) fn one_of(&mut self, values: Vec<Traced>) -> Traced {
        if let [only] = values[..] {
            return only;
        }
        let choices: Vec<Traced> = values
            .into_iter()
            .flat_map(|value| self.choices(value))
            .collect();
        let shape = if choices.is_empty() {
            Shape::Missing
        } else {
            Shape::OneOf(choices)
        };
        self.make(shape, Trace::NONE)
    }

    /// One of the results of `work` on each value that `value` may be.
    pub(super) fn map(
        &mut self,
        value: Traced,
        mut work: impl FnMut(&mut Self, Traced) -> Traced,
    ) -> Traced {
        let choices = self.choices(value).into_iter();
        let results = choices.map(|choice| work(self, choice).no_surer_than(choice.certainty));
        let results = results.collect();
        self.one_of(results)
    }
}
