//! Evaluates one expression.

use std::{slice, thread};

use serde_json::Value;

use super::evaluator::{Evaluator, site};
use super::scope::Scope;
use super::value::{
    Input, JsonSource, MadeBy, Member, Number, Recipe, Shape, Stop, Traced, Type, UnknownCauses,
    Values,
};
use crate::config::tree::Expr;
use crate::limits::STACK_BYTES;
use crate::value::scalar_text;

/// What a step costs of the budget, so that loops end even if they make nothing.
const STEP_BYTES: u64 = 16;
/// Locals and modules can form a chain of any length, so after this many levels evaluation goes on
/// with a new stack.
const LEVELS_PER_STACK: usize = 300;
const MOST_LEVELS: usize = 100 * LEVELS_PER_STACK;

impl<'a> Evaluator<'a> {
    pub fn value(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        self.values.budget.count(STEP_BYTES);
        self.depth += 1;
        let value = if self.depth.is_multiple_of(LEVELS_PER_STACK) {
            self.on_new_stack(expr, scope)
        } else if self.is_invariant(expr, scope) {
            self.invariant(expr, scope)
        } else {
            self.evaluate(expr, scope)
        };
        self.depth -= 1;
        value
    }

    /// As `value`, for an expression that stands under `key`. That names what `sensitive()` marks in it.
    pub fn value_under(&mut self, key: &str, expr: &Expr, scope: &Scope<'a>) -> Traced {
        let earlier = self.marked.len();
        let value = self.value(expr, scope);
        for marked in &mut self.marked[earlier..] {
            if marked.name.is_empty() {
                marked.name = key.to_owned();
            }
        }
        value
    }

    pub fn all(&mut self, exprs: &[Expr], scope: &Scope<'a>) -> Vec<Traced> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    fn on_new_stack(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        let mut value = None;
        if self.depth < MOST_LEVELS {
            value = thread::scope(|threads| {
                let thread = thread::Builder::new().stack_size(STACK_BYTES);
                let thread = thread.spawn_scoped(threads, || self.evaluate(expr, scope));
                let joined = thread.ok()?.join();
                Some(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            });
        }
        value.unwrap_or_else(|| self.values.stopped(Stop::TooCostly, &[]))
    }

    /// Whether it is a loop, a splat or a call that is repeated, but uses neither `each` nor a loop's variable.
    fn is_invariant(&mut self, expr: &Expr, scope: &Scope<'a>) -> bool {
        let may_be_costly = match expr {
            Expr::For(_) | Expr::Call(..) | Expr::Choice(_) => true,
            Expr::Reference(_, steps) | Expr::Access(_, steps) => {
                steps.iter().any(|step| matches!(step, Expr::Splat))
            }
            _ => false,
        };
        if !may_be_costly || !scope.has_bindings() {
            return false;
        }
        let names = self.free_names(expr);
        !scope.is_in_template && names.iter().all(|name| scope.get(name).is_none())
    }

    pub fn free_names(&mut self, expr: &Expr) -> &[String] {
        let names = self.cache.free_names.entry(site(expr));
        names.or_insert_with(|| expr.free_names().into_iter().map(str::to_owned).collect())
    }

    fn invariant(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        let place = (site(expr), scope.instance, scope.is_taken);
        let (value, status) = match self.cache.invariants.get(&place) {
            Some(known) => known.clone(),
            None => {
                let evaluated = self.watch(|own| own.evaluate(expr, scope));
                self.cache.invariants.insert(place, evaluated.clone());
                evaluated
            }
        };
        self.pass_on(status);
        value
    }

    fn evaluate(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        match expr {
            Expr::Literal(json) => self.once_for(expr, |own| own.literal(json)),
            Expr::OddNumber(typed) => self.once_for(expr, |own| own.number(typed)),
            Expr::Data(json) => {
                self.once_for(expr, |own| own.values.of_input(json, JsonSource::Data))
            }
            Expr::Template(parts) => self.template(parts, scope),
            Expr::List(items) => {
                let items = self.all(items, scope);
                self.values.tuple(items)
            }
            Expr::Object(entries) => {
                let mut members = Vec::with_capacity(entries.len());
                for (key, value) in entries {
                    let value = self.value_under(key.as_str().unwrap_or_default(), value, scope);
                    members.push(self.member(key, value, scope));
                }
                self.values.object(members)
            }
            Expr::Reference(name, steps) => {
                let (value, rest) = match scope.get(name) {
                    Some(bound) => (bound.clone(), &steps[..]),
                    None => self.look_up(name, steps, scope),
                };
                self.descend(value, rest, scope)
            }
            Expr::Access(inner, steps) => {
                let value = self.value(inner, scope);
                self.descend(value, steps, scope)
            }
            Expr::Choice(parts) => self.choose(parts, scope),
            Expr::For(each) => self.each(each, scope),
            Expr::Call(function, arguments) => self.call(function, arguments, scope),
            Expr::Either(readings) => {
                let readings = self.all(readings, scope);
                let causes = UnknownCauses::not_evaluated("an expression");
                self.values.perhaps_one_of(readings, &causes)
            }
            Expr::Splat | Expr::TooDeep => self.values.stopped(Stop::Unknown, &[]),
        }
    }

    /// A constant is made once, however often its expression is evaluated.
    fn once_for(&mut self, expr: &Expr, make: impl FnOnce(&mut Self) -> Traced) -> Traced {
        if let Some(known) = self.cache.literals.get(&site(expr)) {
            return known.clone();
        }
        let value = make(self);
        self.cache.literals.insert(site(expr), value.clone());
        value
    }

    fn literal(&mut self, json: &Value) -> Traced {
        if json.is_number() {
            return self.number(json);
        }
        self.values.of_json(json, JsonSource::Data)
    }

    /// An error quotes a number as it was typed, so `007` is a respelling of that text.
    fn number(&mut self, typed: &Value) -> Traced {
        let typed = scalar_text(typed).unwrap_or_default();
        let Some(number) = Number::parse(typed) else {
            return self.values.odd_number(typed);
        };
        let is_as_typed = number.as_str() == typed;
        let number = self.values.with_own_trace(number.into());
        if is_as_typed {
            return number;
        }
        let input = Input {
            name: String::new(),
            value: typed.into(),
        };
        number.with_recipe(Recipe::of(MadeBy::Respelling, vec![input]))
    }

    /// A literal that starts no trace, such as a key, or the `https://` between two interpolations.
    fn plain_or_value(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        match expr.as_str() {
            Some(text) => self.once_for(expr, |_| text.into()),
            None => self.value(expr, scope),
        }
    }

    fn template(&mut self, exprs: &[Expr], scope: &Scope<'a>) -> Traced {
        let parts = Vec::from_iter(exprs.iter().map(|part| self.plain_or_value(part, scope)));
        let inputs = Self::inputs(exprs, &parts);
        self.values.concatenate(parts, inputs)
    }

    /// Those of `values` that are no literals, each under the name that its expression ends in.
    pub fn inputs(exprs: &[Expr], values: &[Traced]) -> Vec<Input> {
        let input = |(at, value): (usize, &Traced)| {
            let name = match exprs.get(at) {
                Some(Expr::Literal(_)) => return None,
                Some(Expr::Reference(name, _)) if name == "path" => return None,
                Some(Expr::Reference(name, steps)) => {
                    steps.last().and_then(Expr::as_str).unwrap_or(name)
                }
                Some(Expr::Access(_, steps)) => {
                    steps.last().and_then(Expr::as_str).unwrap_or_default()
                }
                _ => "",
            };
            Some(Input {
                name: name.to_owned(),
                value: value.clone(),
            })
        };
        values.iter().enumerate().filter_map(input).collect()
    }

    /// `value` under the key that `expr` gives.
    pub fn member(&mut self, expr: &Expr, value: Traced, scope: &Scope<'a>) -> Member {
        let key = self.plain_or_value(expr, scope);
        let converted = match key.shape() {
            Shape::Null(_) => Err(Stop::Fails),
            _ => self.values.convert(&key, &Type::String),
        };
        let key = self.values.or_unknown(converted, &[key]);
        self.values.under_key(key, value)
    }

    fn descend(&mut self, mut value: Traced, steps: &[Expr], scope: &Scope<'a>) -> Traced {
        for (at, step) in steps.iter().enumerate() {
            if matches!(step, Expr::Splat) {
                return self.splat(&value, &steps[at + 1..], scope);
            }
            let key = self.plain_or_value(step, scope);
            value = match step {
                Expr::Literal(_) => {
                    let member = self.values.step(&value, &key);
                    self.values.or_unknown(member, &[value, key])
                }
                _ => self.index(value, key),
            };
        }
        value
    }

    /// A key that is computed and missing, as in `local.sites[terraform.workspace]`, may be there in
    /// another run. So the error still has all the members for masking to look at.
    fn index(&mut self, collection: Traced, key: Traced) -> Traced {
        match self.values.index(&collection, &key) {
            Err(Stop::Fails) if collection.is_collection() => {
                let any = self.values.stand_in_member(&collection).value;
                let any = self.values.with_marks_of(any, [&key]);
                self.values.failed_with(any)
            }
            member => self.values.or_unknown(member, &[collection, key]),
        }
    }

    /// `value[*]`, with the `steps` after that.
    fn splat(&mut self, value: &Traced, steps: &[Expr], scope: &Scope<'a>) -> Traced {
        let items = match value.shape() {
            Shape::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => Err(Stop::Fails),
            Shape::Null(kind) => {
                if *kind == Type::Unsure {
                    self.values.may_fail();
                }
                Ok(Vec::new())
            }
            Shape::Unknown(_) => self.values.items_of_splat(value),
            Shape::List(..) => self.values.items(value),
            _ => Ok(vec![value.clone()]),
        };
        let items = match items {
            Ok(items) => items,
            Err(stop) => return self.values.stopped(stop, slice::from_ref(value)),
        };
        let (items, status) = self.watch(|own| {
            let picked = |item| own.descend(item, steps, scope);
            Vec::from_iter(items.into_iter().map(picked))
        });
        if value.is_unknown() {
            self.values.may_fail();
            return self.values.list_outline(items, Values::causes_of([value]));
        }
        self.pass_on(status);
        let list = match value.kind() {
            Type::List(member) | Type::Set(member) if items.is_empty() => {
                // Terraform checks the steps against the type of the items that it might have had.
                let kind = if steps.is_empty() {
                    Type::clone(member)
                } else {
                    self.values.may_fail();
                    Type::Unsure
                };
                self.values.list_of(kind, items)
            }
            Type::List(_) | Type::Set(_) | Type::Unsure if value.is_list() => {
                let kind = Type::unify(items.iter().map(Traced::kind));
                self.values.list_of(kind.unwrap_or(Type::Unsure), items)
            }
            _ => self.values.tuple(items),
        };
        if list.size() == 0 {
            return self.values.within(value, list);
        }
        list
    }
}
