//! Evaluates a conditional expression.

use std::slice;

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::value::{Shape, Status, Stop, Traced, Type, Values};
use crate::config::tree::Expr;

impl<'a> Evaluator<'a> {
    /// A condition as a switch, which may be unknown.
    pub fn condition(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        let value = self.value(expr, scope);
        let converted = match value.shape() {
            Shape::Null(_) => Err(Stop::Fails),
            _ => self.values.convert(&value, &Type::Bool),
        };
        self.values.or_unknown(converted, &[value])
    }

    pub fn choose(&mut self, [test, yes, no]: &[Expr; 3], scope: &Scope<'a>) -> Traced {
        let condition = self.condition(test, scope);
        let truth = condition.truth();
        let [yes, no] = [(yes, true), (no, false)].map(|(expr, side)| {
            let scope = scope.only_if(truth != Some(!side));
            let (value, status) = self.watch(|own| own.value(expr, &scope));
            Branch::new(expr, value, status, truth == Some(!side))
        });
        let kind = Branch::common_type(&yes, &no);
        let mut convert = |branch: &Branch| match &kind {
            // Both types are known, but not what Terraform makes of them. It may drop attributes.
            Some(kind)
                if yes.has_sure_type()
                    && no.has_sure_type()
                    && yes.kind != no.kind
                    && kind.has(&Type::Unsure) =>
            {
                self.values.of_unsure_type(&branch.value)
            }
            Some(kind) => self.values.convert_or_keep(branch.value.clone(), kind),
            None => self.values.failed_with(branch.value.clone()),
        };
        let result = match truth {
            Some(truth) => {
                let [taken, other] = if truth { [&yes, &no] } else { [&no, &yes] };
                let value = convert(taken);
                self.pass_on(taken.status);
                // A null without a type may keep two collections from having one.
                let are_collections = yes.value.is_collection() && no.value.is_collection();
                let is_unsure = |kind: &Type| {
                    yes.kind != no.kind
                        && (kind.has(&Type::Unsure) || are_collections && kind.has(&Type::Any))
                };
                if !yes.has_sure_type()
                    || !no.has_sure_type()
                    || kind.as_ref().is_some_and(is_unsure)
                {
                    self.values.may_fail();
                }
                let omitted = slice::from_ref(&other.value);
                self.values.with_omitted(value, omitted)
            }
            None => self.undecided(&condition, [&yes, &no], kind.as_ref()),
        };
        let all = [&condition, &yes.value, &no.value];
        self.values.with_marks_of(result, all)
    }

    fn undecided(
        &mut self,
        condition: &Traced,
        branches: [&Branch; 2],
        kind: Option<&Type>,
    ) -> Traced {
        let mut choices = Vec::new();
        for branch in branches {
            let (value, status) = self.watch(|own| match kind {
                Some(kind) => own.values.convert_or_keep(branch.value.clone(), kind),
                None => own.values.failed_with(branch.value.clone()),
            });
            // A branch that is an error as a whole has nothing to give.
            if branch.status.max(status) != Status::Fails || !value.is_opaque() {
                choices.push(value);
            }
        }
        self.values.may_fail();
        if choices.is_empty() {
            let both = branches.map(|branch| branch.value.clone());
            return self.values.stopped(Stop::Unknown, &both);
        }
        // In a template, a branch may be any number of lines.
        let causes = Values::causes_of([condition]).without_structure();
        self.values.one_of(choices, &causes)
    }
}

/// One side of a condition. It has a say in the type of the result even if it is not taken.
struct Branch {
    value: Traced,
    status: Status,
    kind: Type,
    say: Say,
}

/// How far the type of a branch is sure to count. One that is not taken may fail without an error,
/// and what fails in it then has no type.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Say {
    Full,
    /// `false ? [acme_a.b.list[0]] : [6]` is `["6"]`, but `[6]` if that list is a set.
    PerhapsInPart,
    /// `false ? acme_a.b.list[0] : 6`: nothing is left of its type if it fails.
    PerhapsNone,
}

impl Branch {
    fn new(expr: &Expr, value: Traced, status: Status, is_left_out: bool) -> Self {
        // An error leaves a placeholder, which has no type after a look-up or a function.
        let has_no_type = match expr {
            Expr::Reference(_, steps) => !steps.iter().any(|step| matches!(step, Expr::Splat)),
            Expr::Call(name, _) => name.starts_with(char::is_alphabetic) && name != "join",
            _ => false,
        };
        let kind = match status {
            Status::Fails if has_no_type => Type::Any,
            Status::Fails => Type::Unsure,
            _ => value.kind().clone(),
        };
        let say = if !is_left_out || status != Status::MayFail {
            Say::Full
        } else if has_no_type {
            Say::PerhapsNone
        } else {
            Say::PerhapsInPart
        };
        Self {
            value,
            status,
            kind,
            say,
        }
    }

    /// As much of its type as is sure to count.
    fn counting_type(&self) -> Type {
        match self.say {
            Say::Full => self.kind.clone(),
            Say::PerhapsInPart => self.kind.without_strings_and_sets(),
            Say::PerhapsNone => Type::Unsure,
        }
    }

    fn has_sure_type(&self) -> bool {
        match self.status {
            Status::Succeeds => self.value.has_sure_type(),
            Status::MayFail => false,
            Status::Fails => self.kind == Type::Any,
        }
    }

    /// `None` if Terraform finds none.
    fn common_type(yes: &Self, no: &Self) -> Option<Type> {
        match (&yes.kind, &no.kind) {
            (Type::Any, other) if yes.value.is_null() => Some(other.clone()),
            (other, Type::Any) if no.value.is_null() => Some(other.clone()),
            (Type::Any, _) | (_, Type::Any) => Some(Type::Any),
            (one, other) if one == other => Some(one.clone()),
            _ => {
                let common = Type::unify([&yes.counting_type(), &no.counting_type()]);
                // If a branch fails after all, it does not count.
                let may_fail = yes.status.max(no.status) == Status::MayFail;
                if may_fail && common.is_none() {
                    return Some(Type::Unsure);
                }
                common
            }
        }
    }
}
