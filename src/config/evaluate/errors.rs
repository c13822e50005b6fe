//! The calls that can get past an error: `try`, `can`, `&&` and `||`.

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::value::{Status, Stop, Traced, Type, UnknownCauses};
use crate::config::tree::Expr;

impl<'a> Evaluator<'a> {
    /// The value of an argument of `try` or `can`, and whether it fails.
    fn attempt(&mut self, expr: &Expr, scope: &Scope<'a>) -> (Traced, Status) {
        let before = self.values.possible_sets;
        let (value, status) = self.watch(|own| own.value(expr, scope));
        let is_undecided = status == Status::MayFail && scope.is_taken && !value.is_unknown();
        self.wants_schemas |= is_undecided && self.values.possible_sets > before;
        (value, status)
    }

    /// `try`. If it is not certain that an argument fails, the result is one of several.
    pub fn first_without_error(&mut self, exprs: &[Expr], scope: &Scope<'a>) -> Traced {
        let mut choices = Vec::new();
        let mut passed_over = Vec::new();
        let mut best = Status::Fails;
        for expr in exprs {
            let is_reached = best != Status::Succeeds;
            let (value, status) = self.attempt(expr, &scope.only_if(is_reached));
            if is_reached && status != Status::Fails {
                choices.push(value);
            } else {
                passed_over.push(value);
            }
            best = best.min(status);
        }
        self.pass_on(best);
        if choices.is_empty() {
            return self.values.stopped(Stop::Fails, &passed_over);
        }
        let mut causes = UnknownCauses::default();
        if choices.len() > 1 && choices[0].is_known() {
            causes = UnknownCauses::not_evaluated("try()");
        }
        let result = self.values.one_of(choices, &causes);
        let result = self.values.with_marks_of(result, &passed_over);
        self.values.with_omitted(result, &passed_over)
    }

    pub fn can(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        let (value, status) = self.attempt(expr, scope);
        let answer = match (status, value.causes()) {
            (Status::MayFail, Some(causes)) => Traced::unknown(causes.clone()),
            (Status::MayFail, None) => Traced::unknown(UnknownCauses::not_evaluated("can()")),
            _ => (status == Status::Succeeds).into(),
        };
        answer.with_inner_trace(self.values.marks_of([&value]))
    }

    /// `&&` or `||`, of which one side that is `decisive` decides.
    pub fn logic(&mut self, decisive: bool, sides: [&Expr; 2], scope: &Scope<'a>) -> Traced {
        let [(left, of_left), (right, of_right)] = sides.map(|side| {
            self.watch(|own| {
                let value = own.value(side, scope);
                let converted = own.values.convert(&value, &Type::Bool);
                own.values.or_unknown(converted, &[value])
            })
        });
        let sides = [left, right];
        let is_decisive = |side: &Traced| side.truth() == Some(decisive);
        let is_plain = sides.iter().all(|side| side.truth().is_some());
        let status = of_left.max(of_right);
        let answer = if is_plain {
            self.pass_on(status.min(Status::MayFail));
            (sides.iter().any(is_decisive) == decisive).into()
        } else {
            // Since Terraform 1.12, an error or a null does not count beside a side that decides.
            self.values.may_fail();
            if sides.iter().any(is_decisive) {
                decisive.into()
            } else {
                self.values.stopped(Stop::Unknown, &sides)
            }
        };
        answer.with_inner_trace(self.values.marks_of(&sides))
    }
}
