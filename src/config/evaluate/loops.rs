//! Works out a `for` expression.

use super::collections::Member;
use super::expressions::{Evaluator, Scope};
use super::traces::Trace;
use super::values::{Shape, Traced, Values};
use crate::config::tree::{Expr, Loop};

impl<'a, N> Evaluator<'a, N> {
    /// The members of a loop's `collection`, which is the value of `expr`.
    pub fn members_of(&mut self, expr: &Expr, collection: Traced) -> Vec<Member> {
        let mut members = self.values.entries(collection);
        if members.is_empty() && self.left_out.is_taken_back(expr) {
            members.push(self.values.former_member(collection));
        } else if members.is_empty() {
            self.left_out.add(expr, collection);
        }
        members
    }

    /// The `value` of `expr`. If it is an empty list or map, it may have had a member.
    pub fn with_former_member(&mut self, expr: &Expr, value: Traced) -> Traced {
        if value.trace == Trace::NONE || !self.values.shape(value).is_empty() {
            return value;
        }
        let Some(former) = self.members_of(expr, value).pop() else {
            return value;
        };
        let members = vec![Member::former(former.value)];
        let filled = match **self.values.shape(value) {
            Shape::List(..) => self.values.list(members),
            _ => self.values.object(members, Values::one_of),
        };
        self.values.within(value, filled)
    }

    pub fn each(&mut self, each: &Loop, collection: Traced, scope: &Scope<'a>) -> Traced {
        let (mut members, mut conditions) = (Vec::new(), Vec::new());
        let entries = self.members_of(&each.collection, collection);
        if entries.is_empty() {
            let former = self.values.former_member(collection);
            let scope = self.in_loop(each, collection, &former, scope);
            self.leave_out(&each.collection, each, &scope);
            // Terraform gives the result its collection's marks.
            conditions.push(collection);
        }
        for member in entries {
            let (scope, mut truth) = (self.in_loop(each, collection, &member, scope), Some(true));
            if let Some(expr) = &each.condition {
                let condition = self.value(expr, &scope);
                conditions.push(condition);
                truth = self.truth(expr, condition);
                if truth == Some(false) {
                    self.left_out.add(expr, member.value);
                    self.leave_out(expr, each, &scope);
                    continue;
                }
            }
            let value = self.value(&each.element, &scope).one_of_many(true);
            members.push(match &each.key {
                Some(key) => self.keyed(key, value, &scope),
                None if self.left_out.is_taken_back(&each.collection) => Member::former(value),
                None => Member { value, ..member },
            });
            // A member that may be left out leaves the collection's size unknown.
            members.extend(truth.is_none().then(|| Member {
                key: None,
                value: self.values.make(Shape::Missing, Trace::NONE),
            }));
        }
        let result = match (&each.key, each.groups_by_key) {
            (None, _) => self.values.list(members),
            (Some(_), true) => self.values.object(members, Values::tuple),
            (Some(_), false) => self.values.object(members, Values::one_of),
        };
        self.values.with_marks_of(result, &conditions)
    }

    fn in_loop(
        &mut self,
        each: &Loop,
        collection: Traced,
        member: &Member,
        scope: &Scope<'a>,
    ) -> Scope<'a> {
        let scope = scope.with(&each.value_name, member.value);
        match &each.key_name {
            Some(name) => scope.with(name, self.values.key_of(collection, member)),
            None => scope,
        }
    }

    fn leave_out(&mut self, cause: &Expr, each: &Loop, scope: &Scope<'a>) {
        let may_try = self.left_out.may_try(cause);
        for expr in each.key.iter().chain([&each.element]).filter(|_| may_try) {
            let value = self.value(expr, &scope.only_if(false));
            self.left_out.add(cause, value);
        }
    }
}
