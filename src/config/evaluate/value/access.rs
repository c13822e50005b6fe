//! Picking from collections, going through them, and comparing them. Each member keeps its trace.

use std::slice;

use super::causes::UnknownCauses;
use super::traced::{Member, Outline, SHARED_WEIGHT, Shape, Traced};
use super::traces::{Link, Reference};
use super::types::Type;
use super::values::{Outcome, Pick, Stop, Values};

/// How many steps into a resource's attribute a reference is told apart.
const MOST_STEPS: usize = 2;

/// A loop goes through no more possible members than this that have no known key. One then stands for all, with
/// all their values as its alternatives, so that loops within loops over what is unknown do not multiply.
const MOST_NAMELESS: usize = 32;

/// What a loop goes through.
pub struct Members {
    pub all: Vec<Member>,
    /// If not, there may be any number of members, each of which is one of `all`.
    pub are_certain: bool,
}

impl Values {
    /// `member`, with what its collection has passed through.
    pub fn member_of(&mut self, collection: &Traced, member: Traced) -> Traced {
        let link = Link::Member { is_named: false };
        let trace = self.traces.add(link, collection.trace);
        self.with_trace(member, trace)
    }

    /// `collection.key`, or `collection[key]` where the key is a literal.
    pub fn step(&mut self, collection: &Traced, key: &Traced) -> Outcome {
        self.pick(collection, key, true)
    }

    /// `collection[key]`. In an earlier run the key may have picked any other member.
    pub fn index(&mut self, collection: &Traced, key: &Traced) -> Outcome {
        let member = self.pick(collection, key, false)?;
        let member = self.with_marks_of(member, [key]);
        if collection.is_collection() && key.is_known() {
            return Ok(self.with_omitted(member, slice::from_ref(collection)));
        }
        Ok(member)
    }

    fn pick(&mut self, collection: &Traced, key: &Traced, is_named: bool) -> Outcome {
        if key.is_null() || key.is_collection() {
            return Err(Stop::Fails);
        }
        self.use_as_list(collection);
        if collection.is_unknown() || !key.is_known() {
            self.may_fail();
        }
        let member = match (collection.shape(), key.text()) {
            (Shape::List(_, Some(Type::Set(_))), _) => return Err(Stop::Fails),
            (Shape::List(items, _), Some(_)) => items.get(self.position(key)?).cloned(),
            (Shape::Map(..), Some(name)) => collection.get(name).cloned(),
            (Shape::Unknown(Outline::Unopened { root, path }), Some(name)) => {
                let pick = Pick::Key(Some(name.to_owned()));
                self.remembered(collection, pick, &UnknownCauses::default(), |values| {
                    values.part_of_input(root, [&path[..], &[name.to_owned()]].concat())
                })
            }
            (Shape::Unknown(Outline::Anything | Outline::Unopened { .. }), _) => None,
            (
                Shape::Unknown(Outline::Attribute {
                    reference,
                    is_repeated,
                }),
                name,
            ) => {
                let mut reference = Reference::clone(reference);
                match name {
                    _ if *is_repeated => Some(self.attribute(reference, false)),
                    Some(name) if reference.steps.len() < MOST_STEPS => {
                        reference.steps.push(name.to_owned());
                        Some(self.attribute(reference, false))
                    }
                    _ => None,
                }
            }
            (Shape::Unknown(_), name) => {
                let causes = Self::causes_of([collection, key]);
                self.remembered(
                    collection,
                    Pick::Key(name.map(str::to_owned)),
                    &causes,
                    |values| {
                        let found = values.possible_members(collection, key, is_named);
                        (!found.is_empty()).then(|| values.perhaps_one_of(found, &causes))
                    },
                )
            }
            (Shape::List(..) | Shape::Map(..), None) => {
                self.any_member(collection, &Self::causes_of([key]))
            }
            _ => return Err(Stop::Fails),
        };
        let link = Link::Member { is_named };
        let Some(member) = member else {
            if !collection.is_opaque() {
                return Err(Stop::Fails);
            }
            let mut causes = Self::causes_of([collection, key]);
            causes.lacks_structure |= !key.is_known();
            let trace = self.trace_of(link, [collection]);
            return Ok(Traced::unknown(causes).with_inner_trace(trace));
        };
        let trace = self.traces.add(link, collection.trace);
        Ok(self.with_trace(member, trace))
    }

    fn position(&mut self, key: &Traced) -> Outcome<usize> {
        let number = self.convert(key, &Type::Number)?;
        let spelling = number.text().ok_or(Stop::Unknown)?;
        spelling.parse().map_err(|_| Stop::Fails)
    }

    /// What an unknown list, map or choice may have under `key`.
    fn possible_members(
        &mut self,
        collection: &Traced,
        key: &Traced,
        is_named: bool,
    ) -> Vec<Traced> {
        if let Some(name) = key.text()
            && collection.is_map()
        {
            let own = collection.get(name).cloned();
            let unnamed = collection.unnamed_members().iter().map(|one| &one.value);
            let causes = UnknownCauses::default();
            let unnamed = self.remembered(collection, Pick::Unnamed, &causes, |values| {
                values.any_of(unnamed.collect(), &causes)
            });
            return own.into_iter().chain(unnamed).collect();
        }
        if !collection.is_choice() {
            return Vec::from_iter(self.any_member(collection, &UnknownCauses::default()));
        }
        if let Err(stop) = self.spend_on_members(collection.size()) {
            return vec![self.stopped(stop, slice::from_ref(collection))];
        }
        let choices = collection.alternatives().iter();
        choices
            .flat_map(|one| self.pick(one, key, is_named))
            .collect()
    }

    /// What all the members of a list or map share, and unknown for `causes` where they differ. It lacks
    /// the trace of the collection itself.
    pub fn any_member(&mut self, collection: &Traced, causes: &UnknownCauses) -> Option<Traced> {
        self.remembered(collection, Pick::Any, causes, |values| {
            values.any_of(collection.children().map(|(_, one)| one).collect(), causes)
        })
    }

    fn any_of(&mut self, members: Vec<&Traced>, causes: &UnknownCauses) -> Option<Traced> {
        let members = Vec::from_iter(members.into_iter().cloned());
        (!members.is_empty()).then(|| self.one_of(members, causes))
    }

    /// Picking from a large collection by what is unknown merges its members, which each round of a loop
    /// would do again. With a plan, what is unknown has `causes` of its own each time.
    fn remembered(
        &mut self,
        collection: &Traced,
        what: Pick,
        causes: &UnknownCauses,
        pick: impl FnOnce(&mut Self) -> Option<Traced>,
    ) -> Option<Traced> {
        let is_new = |cause| {
            !collection
                .causes()
                .is_some_and(|own| own.iter().any(|one| one == cause))
        };
        let is_large = collection.weight() > SHARED_WEIGHT || collection.is_opaque();
        if !is_large || causes.iter().any(is_new) {
            return pick(self);
        }
        let place = (collection.id(), what);
        if let Some((_, member)) = self.picks.get(&place) {
            return member.clone();
        }
        let member = pick(self);
        self.picks
            .insert(place, (collection.clone(), member.clone()));
        member
    }

    /// One member that stands for all that `collection` has, or may have had if it is empty.
    pub fn stand_in_member(&mut self, collection: &Traced) -> Member {
        let value = self.unknown_member(collection);
        let key = self.unknown_key(collection, &value);
        Member { key, value }
    }

    fn unknown_member(&mut self, collection: &Traced) -> Traced {
        let member = if collection.is_collection() {
            let any = self.any_member(collection, &UnknownCauses::default());
            any.map(|any| self.member_of(collection, any))
        } else {
            let any_key = Traced::unknown(UnknownCauses::default());
            self.pick(collection, &any_key, false).ok()
        };

        member.unwrap_or_else(|| {
            let trace = self.trace_of(Link::Member { is_named: false }, [collection]);
            Traced::unknown(Self::causes_of([collection])).with_inner_trace(trace)
        })
    }

    /// In a set, a member is its own key. Any other key has the marks of its collection.
    fn unknown_key(&mut self, collection: &Traced, member: &Traced) -> Traced {
        if collection.is_set() {
            return member.clone();
        }
        let trace = self.trace_of(Link::Made, [collection]);
        let trace = self.traces.add(Link::About, trace);
        Traced::unknown(Self::causes_of([collection])).with_inner_trace(trace)
    }

    /// The items of a list, each with what the list has passed through.
    pub fn items(&mut self, list: &Traced) -> Outcome<Vec<Traced>> {
        self.spend_on_members(list.items().len())?;
        let items = list.items().iter();
        Ok(items.map(|one| self.member_of(list, one.clone())).collect())
    }

    /// What `[*]` may come to in an unknown value. What is no list counts as a list of one.
    pub fn items_of_splat(&mut self, value: &Traced) -> Outcome<Vec<Traced>> {
        let mut items = Vec::new();
        for one in value.alternatives() {
            let one = self.within(value, one.clone());
            match one.shape() {
                Shape::Null(_) => {}
                _ if one.is_list() => items.extend(self.items(&one)?),
                Shape::Unknown(Outline::Attribute {
                    is_repeated: false, ..
                }) => items.push(one),
                _ if one.is_opaque() => items.push(self.unknown_member(&one)),
                _ => items.push(one),
            }
        }
        Ok(items)
    }

    /// The members that a loop over `collection` comes to.
    pub fn members(&mut self, collection: &Traced) -> Outcome<Members> {
        let mut all = Vec::new();
        for one in collection.alternatives() {
            let one = self.within(collection, one.clone());
            if nameless_members(&one) > MOST_NAMELESS {
                all.push(self.stand_in_member(&one));
            } else if one.is_list() || one.is_map() {
                // A loop keeps these only for a moment.
                self.spend(one.size() as u64 * size_of::<Member>() as u64)?;
                self.add_members(&one, &mut all);
            } else if one.is_unknown() {
                let value = self.unknown_member(&one);
                let key = self.unknown_key(&one, &value);
                all.push(Member { key, value });
            } else if !collection.is_choice() {
                return Err(Stop::Fails);
            }
        }
        let are_certain = !collection.is_unknown();
        if !are_certain {
            self.may_fail();
        }
        Ok(Members { all, are_certain })
    }

    fn add_members(&mut self, collection: &Traced, all: &mut Vec<Member>) {
        let about = self.traces.add(Link::About, collection.trace);
        let of_keys = self.traces.add(Link::Member { is_named: false }, about);
        for (at, item) in collection.items().iter().enumerate() {
            let value = self.member_of(collection, item.clone());
            let key = match collection.shape() {
                _ if collection.is_set() => value.clone(),
                Shape::List(_, Some(Type::Unsure)) => Traced::unknown(
                    UnknownCauses::not_evaluated("the keys of a resource's list or set"),
                ),
                Shape::List(..) => self.with_trace(at.into(), of_keys),
                _ => self.unknown_key(collection, &value),
            };
            all.push(Member { key, value });
        }
        for Member { key, value } in collection.map_members() {
            let mut key = key.clone();
            if key.is_literal() {
                let own = self.traces.of_text(key.spelling().unwrap_or_default());
                key = self.with_trace(key, own);
            }
            all.push(Member {
                key: self.with_trace(key, of_keys),
                value: self.member_of(collection, value.clone()),
            });
        }
    }
}

/// How many possible members of an unknown list or map have no known key.
fn nameless_members(collection: &Traced) -> usize {
    if collection.is_unknown() && !collection.is_set() {
        collection.items().len() + collection.unnamed_members().len()
    } else {
        0
    }
}

/// `left == right`, if that is certain. Values of different types are never equal.
pub fn are_equal(left: &Traced, right: &Traced) -> Option<bool> {
    if left.is_null() || right.is_null() {
        let is_null = |value: &Traced| {
            let is_unsure = value.is_opaque() || value.is_choice();
            (!is_unsure).then(|| value.is_null())
        };
        return Some(is_null(left)? && is_null(right)?);
    }
    if !left.is_known() || !right.is_known() {
        return None;
    }
    if !left.is_collection() || !right.is_collection() {
        return Some(left.spelling() == right.spelling() && left.kind() == right.kind());
    }
    let has_same_keys = left.is_list() == right.is_list()
        && (left.children().map(|(key, _)| key)).eq(right.children().map(|(key, _)| key));
    if !has_same_keys {
        return Some(false);
    }
    for ((_, left), (_, right)) in left.children().zip(right.children()) {
        if !are_equal(left, right)? {
            return Some(false);
        }
    }
    // Where a type has `any` in it, versions of Terraform differ.
    let is_sure = |value: &Traced| value.has_sure_type() && !value.kind().has(&Type::Any);
    (is_sure(left) && is_sure(right)).then(|| left.kind() == right.kind())
}
