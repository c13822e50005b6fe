//! Works out one expression.

use std::iter;
use std::rc::Rc;

use super::configuration::{Configuration, Scope};
use super::functions;
use super::operations::{concatenate, entries, index, object, open_result};
use super::value::{EvaluationError, Exact, Outcome, Type};
use crate::config::hcl;
use crate::config::tree::{Expr, Loop};
use crate::limits;

impl<'a> Configuration<'a> {
    pub(super) fn value(&mut self, expr: &Expr, scope: &Scope) -> Outcome {
        if limits::check_nesting(self.depth + 1).is_err() {
            return Ok(Exact::not_worked_out(
                "an expression that nests this deep",
                &[],
            ));
        }
        self.depth += 1;
        let value = self.work_out(expr, scope);
        self.depth -= 1;
        value
    }

    fn all(&mut self, exprs: &[Expr], scope: &Scope) -> Result<Vec<Exact>, EvaluationError> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    fn work_out(&mut self, expr: &Expr, scope: &Scope) -> Outcome {
        match expr {
            Expr::Literal(json) => Ok(Exact::of_json(json, &Type::Any)),
            Expr::Data(json) => Ok(Exact::of_json(json, &Type::Any)),
            Expr::OddNumber(typed) => Exact::of_json(typed, &Type::Any).converted(&Type::Number),
            Expr::Template(parts) => {
                let parts = parts.iter().map(|part| match part.as_str() {
                    Some(text) => Ok(Exact::text(text)),
                    None => self.value(part, scope),
                });
                concatenate(&parts.collect::<Result<Vec<_>, _>>()?)
            }
            Expr::List(items) => Ok(Exact::tuple(self.all(items, scope)?)),
            Expr::Object(entries) => {
                let mut members = Vec::new();
                for (key, value) in entries {
                    members.push((self.key(key, scope)?, self.value(value, scope)?));
                }
                Ok(object(members, false))
            }
            Expr::Reference(name, steps) => {
                let (value, taken) = match scope.get(name) {
                    Some(bound) => (bound, 0),
                    None => self.look_up(name, steps, scope),
                };
                self.descend(value, &steps[taken..], scope)
            }
            Expr::Access(inner, steps) => {
                let value = self.value(inner, scope)?;
                self.descend(value, steps, scope)
            }
            Expr::Choice(parts) => self.choose(parts, scope),
            Expr::For(each) => self.each(each, scope),
            Expr::Call(function, arguments) => self.call(function, arguments, scope),
            Expr::Splat | Expr::Either(_) | Expr::TooDeep => {
                Ok(Exact::not_worked_out("an expression", &[]))
            }
        }
    }

    fn key(&mut self, key: &Expr, scope: &Scope) -> Outcome {
        match key.as_str() {
            // The JSON syntax would take it for a template.
            Some(text) if text.contains("${") => {
                Ok(Exact::not_worked_out("a key with ${ in it", &[]))
            }
            _ => self.value(key, scope),
        }
    }

    fn descend(&mut self, mut value: Exact, steps: &[Expr], scope: &Scope) -> Outcome {
        for (at, step) in steps.iter().enumerate() {
            if !matches!(step, Expr::Splat) {
                value = index(&value, &self.value(step, scope)?)?;
                continue;
            }
            let (rest, kind) = (&steps[at + 1..], Type::of(&value));
            let items = match value {
                Exact::Open(_) => return Ok(value),
                // `.*.a[0]` and `[*].a[0]` differ, and are read alike.
                _ if self.has_old_splat && rest.iter().any(|step| step.as_str().is_none()) => {
                    return Ok(Exact::not_worked_out("an index after a splat", &[value]));
                }
                Exact::Null(_) => Vec::new(),
                Exact::List(items, _) => items.to_vec(),
                single => vec![single],
            };
            let items = items
                .into_iter()
                .map(|item| self.descend(item, rest, scope));
            let items: Vec<Exact> = items.collect::<Result<_, _>>()?;
            return Ok(match kind {
                Type::List(_) | Type::Set(_) | Type::Unsure => {
                    Exact::list_of(Type::common_to(&items), items)
                }
                _ => Exact::tuple(items),
            });
        }
        Ok(value)
    }

    /// The branch that is not taken still has a say in the type.
    fn choose(&mut self, parts: &[Expr; 3], scope: &Scope) -> Outcome {
        let [condition, yes, no] = [0, 1, 2].map(|at| self.value(&parts[at], scope));
        let condition = condition?.converted(&Type::Bool)?;
        let (taken, other) = match condition.as_truth() {
            Some(true) => (yes?, no),
            Some(false) => (no?, yes),
            None => {
                let inputs = iter::once(condition).chain(yes).chain(no);
                return Ok(Exact::open_structure(&Vec::from_iter(inputs)));
            }
        };
        match other {
            Ok(other) => taken.converted(&Type::common_to([&taken, &other])),
            Err(EvaluationError) => Ok(taken),
        }
    }

    fn each(&mut self, each: &Loop, scope: &Scope) -> Outcome {
        let collection = self.value(&each.collection, scope)?;
        if collection.is_open() {
            return Ok(Exact::open_structure(&[collection]));
        }
        let mut members = Vec::new();
        for (key, member) in entries(&collection)? {
            let mut scope = scope.with(&each.value_name, member);
            if let Some(name) = &each.key_name {
                scope = scope.with(name, key.clone());
            }
            if let Some(condition) = &each.condition {
                let condition = self.value(condition, &scope)?.converted(&Type::Bool)?;
                match condition.as_truth() {
                    Some(true) => {}
                    Some(false) => continue,
                    None => return Ok(Exact::open_structure(&[condition])),
                }
            }
            let key = each
                .key
                .as_ref()
                .map_or(Ok(key), |key| self.key(key, &scope))?;
            members.push((key, self.value(&each.element, &scope)?));
        }
        Ok(match each.key {
            Some(_) => object(members, each.groups_by_key),
            None => Exact::tuple(members.into_iter().map(|(_, member)| member)),
        })
    }

    fn call(&mut self, function: &str, exprs: &[Expr], scope: &Scope) -> Outcome {
        if matches!(function, "try" | "can") {
            return self.attempt(function, exprs, scope);
        }
        let mut arguments = self.all(exprs, scope)?;
        let expanded = function.strip_suffix("...");
        match arguments.pop_if(|_| expanded.is_some()) {
            Some(Exact::List(items, _)) => arguments.extend(items.iter().cloned()),
            Some(other) => return Ok(Exact::open_structure(&[arguments, vec![other]].concat())),
            None => {}
        }
        match (expanded.unwrap_or(function), &arguments[..]) {
            ("templatefile", [path, names]) => self
                .render(path, names, scope)
                .unwrap_or_else(|| Ok(Exact::not_worked_out("templatefile()", &arguments))),
            (function, _) => functions::call(function, &arguments, self.files),
        }
    }

    /// A reference is good once it is found. Anything else that is open in part may yet fail.
    fn attempt(&mut self, function: &str, exprs: &[Expr], scope: &Scope) -> Outcome {
        let first = exprs
            .iter()
            .find_map(|expr| Some((expr, self.value(expr, scope).ok()?)));
        match first {
            Some((expr, value))
                if value.is_open()
                    || !matches!(expr, Expr::Reference(..)) && !value.causes().is_empty() =>
            {
                Ok(open_result(&[value], None))
            }
            _ if function == "can" => Ok(Exact::Bool(first.is_some())),
            _ => first.map(|(_, value)| value).ok_or(EvaluationError),
        }
    }

    fn render(&mut self, path: &Exact, names: &Exact, outer: &Scope) -> Option<Outcome> {
        let path = path.known_text().filter(|_| !outer.is_in_template)?;
        let Exact::Map(names, _) = names else {
            return names
                .is_open()
                .then(|| Ok(Exact::open_structure(std::slice::from_ref(names))));
        };
        let files = self.files;
        let read = || Some(Rc::new(hcl::parse_template(&files.text(path).ok()??)?));
        let template = self
            .templates
            .entry(path.to_owned())
            .or_insert_with(read)
            .clone()?;
        let bind = |scope: Scope, (name, value): (&String, &Exact)| scope.with(name, value.clone());
        let scope = names.iter().fold(outer.for_template(), bind);
        Some(self.value(&template, &scope))
    }
}
