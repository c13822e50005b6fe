//! Evaluates the arguments of a call, and hands them to what computes it.

use super::evaluator::{Evaluator, Marked, MarkedBy};
use super::functions::{self, Flow};
use super::results::Invocation;
use super::scope::Scope;
use super::value::{Link, MadeBy, Outcome, Shape, Status, Stop, Traced, Values};
use crate::config::tree::Expr;

impl<'a> Evaluator<'a> {
    pub fn call(&mut self, name: &str, exprs: &[Expr], scope: &Scope<'a>) -> Traced {
        let name = name.strip_prefix("core::").unwrap_or(name);
        match (name, exprs) {
            ("try", _) => return self.first_without_error(exprs, scope),
            ("can", [expr]) => return self.can(expr, scope),
            ("&&", [left, right]) => return self.logic(false, [left, right], scope),
            ("||", [left, right]) => return self.logic(true, [left, right], scope),
            ("convert", [value, kind]) => {
                let value = self.value(value, scope);
                return self.constrained(value, kind, scope);
            }
            _ => {}
        }
        let mut arguments = self.all(exprs, scope);
        let mut list = None;
        let expanded = name.strip_suffix("...");
        if expanded.is_some()
            && let Some(last) = arguments.pop()
        {
            match self.expanded(&last) {
                Ok(items) => arguments.extend(items),
                Err(stop) => return self.values.stopped(stop, &[arguments, vec![last]].concat()),
            }
            list = Some(last);
        }
        let invocation = Invocation {
            name: expanded.unwrap_or(name),
            exprs,
            arguments: &arguments,
        };
        let Some(list) = list else {
            return self.invoke(invocation, scope);
        };
        if !list.is_unknown() {
            let result = self.invoke(invocation, scope);
            let emptied = Vec::from_iter(Some(list).filter(Traced::is_empty_collection));
            return self.values.with_omitted(result, &emptied);
        }
        // There may be any number of arguments, so neither the result nor an error is certain.
        let (result, _) = self.watch(|own| own.invoke(invocation, scope));
        self.values.may_fail();
        self.values.perhaps(result, Values::causes_of([&list]))
    }

    /// The arguments that `list...` stands for. Each of an unknown list may be missing.
    fn expanded(&mut self, list: &Traced) -> Outcome<Vec<Traced>> {
        match list.shape() {
            Shape::List(..) => self.values.items(list),
            Shape::Unknown(_) => {
                let members = self.values.members(list)?.all.into_iter();
                let causes = Values::causes_of([list]);
                let items = members.map(|one| self.values.perhaps(one.value, causes.clone()));
                Ok(items.collect())
            }
            _ => Err(Stop::Fails),
        }
    }

    /// Where a function can't tell its result, what that may be still follows from the outlines of its
    /// arguments: `file(unknown ? "a" : "b")` is one of two files.
    fn invoke(&mut self, invocation: Invocation, scope: &Scope<'a>) -> Traced {
        let (result, status) = self.watch(|own| own.invoke_once(invocation, scope));
        self.pass_on(status);
        let is_from_function = result.recipe().is_some() && result.encoded().is_none();
        // For `diff`, a text with holes says more than a few texts that it may be.
        let wants_texts = self.inputs.plan.is_none() && is_changed_text_with_holes(&result);
        let wants_choices = wants_texts || says_nothing(&result);
        if !is_from_function || !wants_choices || status == Status::Fails {
            return result;
        }
        let rows = self.possible_arguments(invocation.arguments);
        let mut choices = Vec::new();
        for arguments in &rows {
            let row = Invocation {
                arguments,
                ..invocation
            };
            let (choice, status) = self.watch(|own| own.invoke_once(row, scope));
            if status != Status::Fails {
                choices.push(choice);
            }
        }
        if choices.iter().all(says_nothing) {
            return result;
        }
        let varying = Vec::from_iter(invocation.arguments.iter().filter(|one| !one.is_known()));
        let has_all_rows = matches!(varying[..], [only] if only.is_choice());
        let causes = Values::causes_of([&result]);
        if !has_all_rows || choices.len() < rows.len() {
            choices.push(result);
        }
        self.values.perhaps_one_of(choices, &causes)
    }

    /// Rows of values that `arguments` may have. The alternatives of several go side by side, so that
    /// they do not multiply.
    fn possible_arguments(&mut self, arguments: &[Traced]) -> Vec<Vec<Traced>> {
        if !self.values.budget.has_any_left() {
            return Vec::new();
        }
        let columns = Vec::from_iter(arguments.iter().map(|one| self.values.possible_values(one)));
        let row = |at: usize| {
            let value = |(argument, column): (&Traced, &Option<Vec<Traced>>)| match column {
                Some(column) => column[at % column.len()].clone(),
                None => argument.clone(),
            };
            arguments.iter().zip(&columns).map(value).collect()
        };
        let longest = columns.iter().flatten().map(Vec::len).max();
        (0..longest.unwrap_or(0)).map(row).collect()
    }

    fn invoke_once(&mut self, invocation: Invocation, scope: &Scope<'a>) -> Traced {
        let Invocation {
            name, arguments, ..
        } = invocation;
        match (name, arguments, functions::find(name)) {
            ("sensitive", [value], _) => self.mark(value.clone(), scope),
            ("nonsensitive", [value], _) => self.values.unmarked(value),
            ("templatefile" | "templatestring", [_, _], _) => self.render(invocation, scope),
            (_, _, Some(function)) if function.arity.contains(&arguments.len()) => {
                if function.flow == Flow::Decodes && arguments[0].recipe().is_some() {
                    self.decoded.push((scope.location, arguments[0].clone()));
                }
                self.run(function, invocation)
            }
            (_, _, Some(_)) => self.values.stopped(Stop::Fails, arguments),
            (_, _, None) => self.unknown_result(Flow::Makes, invocation),
        }
    }

    fn mark(&mut self, value: Traced, scope: &Scope<'a>) -> Traced {
        let value = self.values.through(Link::Marked, value);
        if scope.is_taken {
            self.marked.push(Marked {
                value: value.clone(),
                by: MarkedBy::Call,
                name: String::new(),
                location: scope.location,
            });
        }
        value
    }
}

/// Whether it is unknown, with no text of which masking could make use.
fn says_nothing(value: &Traced) -> bool {
    value.is_opaque() && value.parts().is_empty()
}

/// As `upper("a-${unknown}")` is.
fn is_changed_text_with_holes(value: &Traced) -> bool {
    let has_holes = value.spelling().is_some() && !value.is_known();
    has_holes && value.made_by() == Some(MadeBy::Function) && value.parts().is_empty()
}
