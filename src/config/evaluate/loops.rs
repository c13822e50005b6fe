//! Evaluates a `for` expression.

use std::collections::BTreeMap;
use std::slice;
use std::sync::Arc;

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::value::{Member, Members, Status, Stop, Trace, Traced, UnknownCauses, Values};
use crate::config::tree::Loop;

/// What the rounds of a loop have given so far.
#[derive(Default)]
struct Results {
    /// In a loop that makes a list, the keys are of no account.
    members: Vec<Member>,
    /// Why there may be fewer or more of them, if there may.
    doubts: Option<UnknownCauses>,
    /// What the result as a whole has passed through.
    trace: Trace,
    /// The filter has left a member out.
    is_filtered: bool,
}

impl Results {
    fn doubt(&mut self, unknown: &Traced) {
        let doubts = self.doubts.get_or_insert_default();
        doubts.add(&Values::causes_of([unknown]));
    }
}

impl<'a> Evaluator<'a> {
    /// If `collection` is an error or too costly to go through, one unknown member stands for all.
    pub fn members_of(&mut self, collection: &Traced) -> Members {
        self.values.members(collection).unwrap_or_else(|stop| {
            let unknown = self.values.stopped(stop, slice::from_ref(collection));
            Members {
                all: vec![self.values.stand_in_member(&unknown)],
                are_certain: false,
            }
        })
    }

    /// One member for all those of `collection` that there is no budget to go through.
    pub fn member_past_budget(&mut self, collection: &Traced) -> Member {
        let unknown = self
            .values
            .stopped(Stop::TooCostly, slice::from_ref(collection));
        self.values.stand_in_member(&unknown)
    }

    pub fn each(&mut self, each: &Loop, scope: &Scope<'a>) -> Traced {
        let collection = self.value(&each.collection, scope);
        let Members { all, are_certain } = self.members_of(&collection);
        let names = LoopNames::of(each);
        let mut results = Results::default();
        if !are_certain {
            results.doubt(&collection);
        }
        let is_empty = all.is_empty();
        let has_one_round = all.len() == 1;
        let mut is_past_budget = false;
        for mut member in all {
            is_past_budget = !has_one_round && !self.values.budget.allows_repetition();
            if is_past_budget {
                member = self.member_past_budget(&collection);
                results.doubt(&member.value);
                results.trace = self
                    .values
                    .traces
                    .join(results.trace, member.value.traces()[1]);
            }
            let scope = names.bind(scope, member);
            let ((), status) = self.watch(|own| own.round(each, &scope, &mut results));
            // A member that may not be there is no certain error.
            let is_there = are_certain && !is_past_budget;
            self.pass_on(if is_there { status } else { Status::MayFail });
            if is_past_budget {
                break;
            }
        }
        let is_filtered = results.is_filtered && !is_past_budget;
        let mut result = self.collected(each, results);
        if is_empty || is_filtered && self.values.budget.has_any_left() {
            let member = self.values.stand_in_member(&collection);
            let scope = names.bind(&scope.only_if(false), member);
            let (omitted, _) = self.watch(|own| own.omitted_round(each, &scope));
            result = self.values.with_omitted(result, &[omitted]);
        }
        if is_empty {
            // Terraform gives the result its collection's marks, and checks the filter even so.
            result = self.values.with_marks_of(result, [&collection]);
            if each.condition.is_some() {
                self.values.may_fail();
            }
        }
        result
    }

    /// What a round would give that the loop does not make: an item, or a map with one member.
    fn omitted_round(&mut self, each: &Loop, scope: &Scope<'a>) -> Traced {
        let Some(key) = &each.key else {
            return self.value(&each.element, scope);
        };
        let key = self.value(key, scope);
        let value = self.value(&each.element, scope);
        self.values.object(vec![Member { key, value }])
    }

    fn round(&mut self, each: &Loop, scope: &Scope<'a>, results: &mut Results) {
        let mut is_certain = true;
        if let Some(filter) = &each.condition {
            let condition = self.condition(filter, scope);
            let marks = self.values.marks_of([&condition]);
            results.trace = self.values.traces.join(results.trace, marks);
            match condition.truth() {
                Some(true) => {}
                Some(false) => {
                    results.is_filtered = true;
                    return;
                }
                None => {
                    is_certain = false;
                    results.doubt(&condition);
                }
            }
        }
        let (member, status) = self.watch(|own| {
            let value = own.value(&each.element, scope);
            match &each.key {
                Some(key) => own.member(key, value, scope),
                None => Member {
                    key: value.clone(),
                    value,
                },
            }
        });
        self.pass_on(if is_certain { status } else { Status::MayFail });
        results.members.push(member);
    }

    fn collected(&mut self, each: &Loop, results: Results) -> Traced {
        let Results {
            members,
            doubts,
            trace,
            ..
        } = results;
        let result = if each.key.is_some() {
            self.grouped(members, each.groups_by_key, doubts)
        } else {
            let items = members.into_iter().map(|member| member.value).collect();
            match doubts {
                Some(causes) => self.values.list_outline(items, causes),
                None => self.values.tuple(items),
            }
        };
        self.values.with_trace(result, trace)
    }

    /// Unless the loop `groups_by_key`, two members with one key are an error.
    fn grouped(
        &mut self,
        members: Vec<Member>,
        groups_by_key: bool,
        mut doubts: Option<UnknownCauses>,
    ) -> Traced {
        let mut groups: BTreeMap<Result<&str, usize>, (&Traced, Vec<Traced>)> = BTreeMap::new();
        for (at, Member { key, value }) in members.iter().enumerate() {
            if !key.is_known() {
                self.values.may_fail();
                doubts
                    .get_or_insert_default()
                    .add(&Values::causes_of([key]));
            }
            let group = groups.entry(key.text().ok_or(at));
            group.or_insert((key, Vec::new())).1.push(value.clone());
        }
        if !groups_by_key && groups.len() < members.len() && doubts.is_none() {
            let error = self.values.stopped(Stop::Fails, &[]);
            doubts = error.causes().cloned();
        }
        let member = |(key, group): (&Traced, Vec<Traced>)| Member {
            key: key.clone(),
            value: match &doubts {
                _ if !groups_by_key => self.values.one_of(group, &UnknownCauses::default()),
                Some(causes) => self.values.list_outline(group, causes.clone()),
                None => self.values.tuple(group),
            },
        };
        let members = groups.into_values().map(member).collect();
        match doubts {
            Some(causes) => self.values.map_outline(members, causes),
            None => self.values.object(members),
        }
    }
}

/// The variables of a loop, made once for all its rounds.
struct LoopNames {
    key: Option<Arc<str>>,
    value: Arc<str>,
}

impl LoopNames {
    fn of(each: &Loop) -> Self {
        Self {
            key: each.key_name.as_deref().map(Arc::from),
            value: each.value_name.as_str().into(),
        }
    }

    fn bind<'a>(&self, scope: &Scope<'a>, member: Member) -> Scope<'a> {
        match &self.key {
            Some(name) => scope
                .with(Arc::clone(name), member.key)
                .with(Arc::clone(&self.value), member.value),
            None => scope.with(Arc::clone(&self.value), member.value),
        }
    }
}
