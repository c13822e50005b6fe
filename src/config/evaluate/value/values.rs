//! Makes values, and keeps their traces and the budget.

use std::sync::Arc;

use anyhow::{Error, anyhow};
use rustc_hash::FxHashMap;

use super::budget::{Budget, MEMBER_BYTES};
use super::causes::UnknownCauses;
use super::omissions::Omissions;
use super::traced::{HOLE, MadeBy, Member, Outline, Recipe, Shape, Traced};
use super::traces::{Link, Reference, Trace, Traces};
use super::types::Type;
use crate::limits::NESTING;

/// Why an operation gives no value.
#[derive(Debug)]
pub enum Stop {
    /// Terraform would certainly report an error, which `try` catches.
    Fails,
    /// The result is not certain, nor whether there is one.
    Unknown,
    TooCostly,
    /// A file could not be read, or is too large.
    Unreadable(Error),
}

pub type Outcome<T = Traced> = Result<T, Stop>;

/// Whether Terraform gets through an expression without an error. The worse of two is the greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Succeeds,
    MayFail,
    Fails,
}

/// Which members of a collection are merged into one.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Pick {
    Any,
    /// Those whose keys are not known.
    Unnamed,
    /// Those that an unknown collection may have under a key, which may be unknown too.
    Key(Option<String>),
}

/// What all values of one evaluation share.
#[derive(Default)]
pub struct Values {
    pub traces: Traces,
    pub omissions: Omissions,
    pub budget: Budget,
    /// Of the expression that is being evaluated. An error does not end that, since what comes after
    /// it may hold a secret too.
    pub status: Status,
    /// How often a list has been used in a way that a set can't be, where a plan does not say which it is.
    pub possible_sets: usize,
    /// The secrets have been evaluated. For all that is left, a large input and a large outline are
    /// not worth their cost.
    pub is_sparing: bool,
    /// By the id of a large collection: the collection, which keeps that id its own, and what was picked.
    pub(super) picks: FxHashMap<(usize, Pick), (Traced, Option<Traced>)>,
    /// By the id of a large value: that value, and its last conversion.
    pub(super) conversions: FxHashMap<usize, (Traced, Type, Traced)>,
}

impl Values {
    pub fn may_fail(&mut self) {
        self.status = self.status.max(Status::MayFail);
    }

    /// For a use of `list` that is an error if it is a set.
    pub fn use_as_list(&mut self, list: &Traced) {
        if matches!(list.shape(), Shape::List(_, Some(Type::Unsure))) {
            self.possible_sets += 1;
            self.may_fail();
        }
    }

    pub fn spend(&mut self, bytes: u64) -> Outcome<()> {
        if self.budget.afford(bytes) {
            Ok(())
        } else {
            Err(Stop::TooCostly)
        }
    }

    pub fn spend_on_members(&mut self, count: usize) -> Outcome<()> {
        self.spend((count as u64).saturating_mul(MEMBER_BYTES))
    }

    /// Pays for a text of `length` bytes before it is made.
    pub fn spend_on_text(&mut self, length: usize) -> Outcome<()> {
        if !self.budget.allows_text(length as u64) {
            return Err(Stop::TooCostly);
        }
        self.spend(length as u64)
    }

    /// The one rule for what can't be evaluated: it is unknown, with the traces of all its `inputs`.
    pub fn or_unknown(&mut self, outcome: Outcome, inputs: &[Traced]) -> Traced {
        outcome.unwrap_or_else(|stop| self.stopped(stop, inputs))
    }

    pub fn stopped(&mut self, stop: Stop, inputs: &[Traced]) -> Traced {
        let mut causes = Self::causes_of(inputs).without_structure();
        self.may_fail();
        let link = match stop {
            Stop::Fails => {
                self.status = Status::Fails;
                // A plan was made of it, so if `diff` ever shows this, tfsafe has misread it.
                causes.add(&UnknownCauses::not_evaluated("an expression"));
                Link::Made
            }
            Stop::Unknown => {
                if inputs.iter().all(Traced::is_known) {
                    causes.add(&UnknownCauses::not_evaluated("an expression"));
                }
                Link::Made
            }
            Stop::TooCostly => {
                causes.add(&UnknownCauses::not_evaluated("an expression this costly"));
                Link::Failed(Arc::new(anyhow!("it is too costly to evaluate")))
            }
            Stop::Unreadable(error) => {
                causes.add(&UnknownCauses::not_evaluated("a file that it can't read"));
                Link::Failed(Arc::new(error))
            }
        };
        let trace = self.trace_of(link, inputs);
        Traced::unknown(causes).with_inner_trace(trace)
    }

    /// An unknown value that comes from where tfsafe can't see.
    pub fn unseen(&mut self, what: &str) -> Traced {
        let trace = self.traces.add(Link::Unseen, Trace::NONE);
        let causes = UnknownCauses::not_evaluated(what).without_structure();
        Traced::unknown(causes).with_inner_trace(trace)
    }

    pub fn causes_of<'v>(values: impl IntoIterator<Item = &'v Traced>) -> UnknownCauses {
        let mut all = UnknownCauses::default();
        for causes in values.into_iter().filter_map(Traced::causes) {
            all.add(causes);
        }
        all
    }
}

/// Collections.
impl Values {
    /// A value with members. `causes` are for an outline.
    pub(super) fn make(&mut self, shape: Shape, causes: Option<UnknownCauses>) -> Traced {
        let link = match shape {
            Shape::Unknown(Outline::OneOf(_)) => Link::Same,
            _ => Link::Made,
        };
        let trace = self.trace_of(link, shape.contents());
        let value = Traced::new(shape, trace, causes);
        self.budget.count(MEMBER_BYTES);
        if value.depth() > NESTING || !self.budget.allows_collection(value.weight()) {
            return self.stopped(Stop::TooCostly, &[value]);
        }
        value
    }

    pub fn list(&mut self, items: Vec<Traced>, kind: Option<Type>) -> Traced {
        self.make(Shape::List(items, kind), None)
    }

    pub fn tuple(&mut self, items: Vec<Traced>) -> Traced {
        self.list(items, None)
    }

    pub fn list_of(&mut self, member: Type, items: Vec<Traced>) -> Traced {
        self.list(items, Some(Type::list_of(member)))
    }

    /// A list of any number of items, each of which is one of `items`.
    pub fn list_outline(&mut self, items: Vec<Traced>, causes: UnknownCauses) -> Traced {
        let outline = Outline::List {
            items,
            is_set: false,
        };
        self.outline(outline, causes)
    }

    pub fn outline(&mut self, outline: Outline, causes: UnknownCauses) -> Traced {
        self.make(Shape::Unknown(outline), Some(causes.without_structure()))
    }

    /// Of the members that share a key, the last counts. If a key is unknown, so is the map.
    pub fn map(&mut self, members: Vec<Member>, kind: Option<Type>) -> Traced {
        let members = self.in_order(members);
        if members.last().is_some_and(|last| !last.key.is_known()) {
            return self.outline(Outline::Map(members), UnknownCauses::default());
        }
        self.make(Shape::Map(members, kind), None)
    }

    pub fn object(&mut self, members: Vec<Member>) -> Traced {
        self.map(members, None)
    }

    /// A map that may have any of `members`.
    pub fn map_outline(&mut self, members: Vec<Member>, causes: UnknownCauses) -> Traced {
        let members = self.in_order(members);
        self.outline(Outline::Map(members), causes)
    }

    fn in_order(&mut self, mut members: Vec<Member>) -> Vec<Member> {
        members.sort_by(|a, b| (!a.key.is_known(), a.name()).cmp(&(!b.key.is_known(), b.name())));
        members.dedup_by(|later, kept| {
            let is_same = later.key.is_known() && later.name() == kept.name();
            if is_same {
                let overridden = std::slice::from_ref(&kept.value);
                kept.value = self.with_omitted(later.value.clone(), overridden);
            }
            is_same
        });
        members
    }

    /// A key that is computed goes into its member, since they are printed together.
    pub fn under_key(&mut self, key: Traced, value: Traced) -> Member {
        let value = self.with_marks_of(value, [&key]);
        Member { key, value }
    }

    pub fn attribute(&mut self, reference: Reference, is_repeated: bool) -> Traced {
        let reference = Arc::new(reference);
        let trace = self.traces.of_reference(&reference);
        let outline = Outline::Attribute {
            reference,
            is_repeated,
        };
        Traced::new(
            Shape::Unknown(outline),
            trace,
            Some(UnknownCauses::default()),
        )
    }

    /// A copy of `collection` with each member, or each alternative, replaced by what `change` gives.
    /// It keeps its type.
    pub fn with_each(
        &mut self,
        collection: &Traced,
        mut change: impl FnMut(&mut Self, Option<&str>, &Traced) -> Traced,
    ) -> Traced {
        if let Err(stop) = self.spend_on_members(collection.size()) {
            return self.stopped(stop, std::slice::from_ref(collection));
        }
        let mut shape = collection.shape().clone();
        let mut has_changed = false;
        let mut replace = |key: Option<&str>, value: &mut Traced| {
            let changed = change(self, key, value);
            has_changed |= changed.id() != value.id() || changed.trace != value.trace;
            *value = changed;
        };
        match &mut shape {
            Shape::List(items, _)
            | Shape::Unknown(Outline::OneOf(items) | Outline::List { items, .. }) => {
                items.iter_mut().for_each(|item| replace(None, item));
            }
            Shape::Map(members, _) | Shape::Unknown(Outline::Map(members)) => {
                for Member { key, value } in members {
                    replace(key.text(), value);
                }
            }
            _ => {}
        }
        if !has_changed {
            return collection.clone();
        }
        if let Shape::Unknown(Outline::OneOf(choices)) = shape {
            let causes = Self::causes_of([collection]);
            let changed = self.perhaps_one_of(choices, &causes);
            return self.within(collection, changed);
        }
        let changed = self.make(shape, collection.doubts().cloned());
        self.within(collection, changed)
    }

    /// A function that kept the holes of its arguments has made `value`, which is why they have `causes`.
    /// A hole that stands alone may be of any type.
    pub fn with_holes(&mut self, value: &Traced, causes: &UnknownCauses) -> Traced {
        let has_hole = |value: &Traced| value.text().is_some_and(|text| text.contains(HOLE));
        if value.text().is_some_and(|text| text.chars().eq([HOLE])) {
            return Traced::unknown(causes.clone());
        } else if has_hole(value) {
            return value.clone().with_causes(causes.clone());
        }
        let value = self.with_each(value, |values, _, member| values.with_holes(member, causes));
        if !value.map_members().iter().any(|one| has_hole(&one.key)) {
            return value;
        }
        let mut members = value.map_members().to_vec();
        for member in &mut members {
            member.key = self.with_holes(&member.key, causes);
        }
        self.object(members)
    }
}

/// Traces.
impl Values {
    /// A trace for what comes by `link` from `inputs` and all that is in them.
    pub fn trace_of<'v>(
        &mut self,
        link: Link,
        inputs: impl IntoIterator<Item = &'v Traced>,
    ) -> Trace {
        self.traces
            .add_all(link, inputs.into_iter().flat_map(Traced::traces))
    }

    pub fn with_trace(&mut self, mut value: Traced, trace: Trace) -> Traced {
        value.trace = self.traces.join(value.trace, trace);
        value
    }

    /// A text or number in which a trace starts.
    pub fn with_own_trace(&mut self, value: Traced) -> Traced {
        let own = match value.shape() {
            Shape::Text(text) => self.traces.of_text(text),
            Shape::Number(number) => self.traces.of_text(number.as_str()),
            _ => return value,
        };
        let [_, inner] = value.traces();
        let inner = self.traces.join(inner, own);
        value.with_inner_trace(inner)
    }

    /// `value`, which is what the text `document` says.
    pub fn decoded_from(&mut self, document: &Traced, mut value: Traced) -> Traced {
        if let Some(causes) = document.causes() {
            value = self.with_holes(&value, causes);
        }
        let trace = self.trace_of(Link::Same, [document]);
        self.with_trace(value, trace)
    }

    /// What `nonsensitive()` gives. It takes the mark off a collection, but not off its members.
    pub fn unmarked(&mut self, value: &Traced) -> Traced {
        if value.is_choice() {
            let mut bare = value.clone();
            bare.trace = Trace::NONE;
            return self.with_each(&bare, |values, _, one| {
                let one = values.within(value, one.clone());
                values.unmarked(&one)
            });
        }
        if value.is_list() || value.is_map() || value.encoded().is_some() {
            return self.through(Link::Unmarked, value.clone());
        }
        let shape = match value.shape() {
            Shape::Unknown(_) => Shape::Unknown(Outline::Anything),
            known => known.clone(),
        };
        let trace = self.trace_of(Link::Unmarked, [value]);
        let recipe = Recipe {
            made_by: MadeBy::Template,
            inputs: Vec::new(),
            literals: Vec::new(),
            parts: vec![value.clone()],
        };
        Traced::new(shape, trace, value.causes().cloned()).with_recipe(Arc::new(recipe))
    }

    pub fn through(&mut self, link: Link, mut value: Traced) -> Traced {
        value.trace = self.traces.add(link, value.trace);
        value
    }

    /// `value`, with what `whole` has passed through.
    pub fn within(&mut self, whole: &Traced, value: Traced) -> Traced {
        self.with_trace(value, whole.trace)
    }

    /// `value`, with the marks of `others`. The marks on the members of a collection stay with those.
    pub fn with_marks_of<'v>(
        &mut self,
        value: Traced,
        others: impl IntoIterator<Item = &'v Traced>,
    ) -> Traced {
        let marks = self.marks_of(others);
        self.with_trace(value, marks)
    }

    pub fn marks_of<'v>(&mut self, values: impl IntoIterator<Item = &'v Traced>) -> Trace {
        let marked = |value: &Traced| {
            let [whole, inner] = value.traces();
            let first = &value.alternatives()[0];
            let has_members = first.is_list() || first.is_map();
            [whole, if has_members { first.trace } else { inner }]
        };
        self.traces
            .add_all(Link::MarksOnly, values.into_iter().flat_map(marked))
    }

    /// `value`, in whose place or among whose members `omitted` may have been in an earlier run.
    pub fn with_omitted(&mut self, value: Traced, omitted: &[Traced]) -> Traced {
        let trace = self.trace_of(Link::Omitted, omitted);
        for one in omitted {
            self.omissions.add(trace, one);
        }
        self.with_trace(value, trace)
    }

    /// `result`, made of the members of `arguments`. An empty one has no member to pass its marks on, and
    /// may have had some in an earlier run.
    pub fn with_traces_of_empty(&mut self, result: Traced, arguments: &[Traced]) -> Traced {
        let is_empty = |one: &&Traced| one.is_empty_collection() && one.id() != result.id();
        let empty = Vec::from_iter(arguments.iter().filter(is_empty).cloned());
        let result = self.with_marks_of(result, &empty);
        self.with_omitted(result, &empty)
    }
}
