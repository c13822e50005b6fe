//! Works out one expression.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::collections::Member;
use super::left_out::LeftOut;
use super::scalars::{self, Files};
use super::traces::{Link, Trace};
use super::values::{Certainty, MadeBy, Recipe, Shape, Traced, Values};
use crate::config::assignments::Assignments;
use crate::config::hcl::strict;
use crate::config::tree::{Expr, Loop};
use crate::limits;
use crate::value::{scalar_text, weight};

/// Up to this many, a template or function is tried with every combination of its inputs' values.
const MOST_COMBINATIONS: usize = 64;
/// What a step costs of the budget, so that loops end even if they make nothing.
const STEP_BYTES: u64 = 16;

/// What a run gives the root module.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub given: &'a Assignments,
    /// The variables may have other values besides, as in a test or a remote run.
    pub may_be_incomplete: bool,
    /// The variables to take for sensitive, besides those that say so.
    pub is_marked: &'a dyn Fn(&str) -> bool,
}

/// A value that the configuration marks.
pub struct Marked<'a> {
    pub value: Traced,
    pub by: MarkedBy,
    /// The variable or output, or the nearest key above the call.
    pub name: String,
    pub file: &'a Path,
}

pub enum MarkedBy {
    Call,
    /// A variable of the module that is called by this name.
    Variable(String),
    Output,
}

/// Where an expression stands.
#[derive(Clone)]
pub struct Scope<'a> {
    /// The index of a module instance.
    pub module: usize,
    pub file: &'a Path,
    /// `each`, `count`, and the variables of loops and templates.
    pub bindings: Option<Rc<Binding>>,
    /// It is not in a branch that a known condition leaves out.
    pub is_taken: bool,
}

pub struct Binding {
    name: String,
    value: Traced,
    outer: Option<Rc<Binding>>,
}

impl Scope<'_> {
    pub fn with(&self, name: &str, value: Traced) -> Self {
        let (name, outer) = (name.to_owned(), self.bindings.clone());
        Self {
            bindings: Some(Rc::new(Binding { name, value, outer })),
            ..*self
        }
    }

    pub fn only_if(&self, is_taken: bool) -> Self {
        Self {
            is_taken: self.is_taken && is_taken,
            ..self.clone()
        }
    }

    pub fn get(&self, name: &str) -> Option<Traced> {
        let mut bindings =
            std::iter::successors(self.bindings.as_deref(), |binding| binding.outer.as_deref());
        bindings
            .find(|binding| binding.name == name)
            .map(|binding| binding.value)
    }
}

/// `N` knows what the names in a module stand for.
pub struct Evaluator<'a, N> {
    pub names: N,
    pub values: Values,
    pub marked: Vec<Marked<'a>>,
    pub files: Files<'a>,
    /// Gives the value of a name, and how many of the steps after it that took.
    pub look_up: fn(&mut Self, &str, &[Expr], &Scope<'a>) -> (Traced, usize),
    pub cache: Cache,
    pub left_out: LeftOut,
}

#[derive(Default)]
pub struct Cache {
    literals: FxHashMap<*const Expr, Traced>,
    templates: FxHashMap<String, Option<Rc<Expr>>>,
    depth: usize,
}

impl Cache {
    /// What another evaluation of the same modules can use. The templates must stay where they are.
    pub fn templates_only(self) -> Self {
        Self {
            templates: self.templates,
            ..Self::default()
        }
    }
}

impl<'a, N> Evaluator<'a, N> {
    pub fn value(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        if let Err(limit) = limits::check_nesting(self.cache.depth + 1) {
            return self.values.failed(limit.into(), &[]);
        }
        // Past the budget, an expression is still read once for its traces.
        let _ = self.values.spend(STEP_BYTES);
        self.cache.depth += 1;
        let value = self.work_out(expr, scope);
        self.cache.depth -= 1;
        value
    }

    /// As `value`, for an expression that stands under `key`.
    pub fn value_under(&mut self, key: &str, expr: &Expr, scope: &Scope<'a>) -> Traced {
        let earlier = self.marked.len();
        let value = self.value(expr, scope);
        for marked in self.marked[earlier..]
            .iter_mut()
            .filter(|marked| marked.name.is_empty())
        {
            marked.name = key.to_owned();
        }
        value
    }

    fn all(&mut self, exprs: &[Expr], scope: &Scope<'a>) -> Vec<Traced> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// A literal is stored once, however often its expression is worked out.
    fn literal(&mut self, expr: &Expr, json: &Value, is_traced: bool) -> Traced {
        let known = self.cache.literals.entry(expr);
        *known.or_insert_with(|| self.values.of_json(json, is_traced))
    }

    fn work_out(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        match expr {
            Expr::Literal(json) => self.literal(expr, json, true),
            Expr::Template(exprs) => {
                // Texts between interpolations, such as `https://`, start no trace.
                let parts: Vec<Traced> = exprs
                    .iter()
                    .map(|part| match part {
                        Expr::Literal(json) => self.literal(part, json, false),
                        _ => self.value(part, scope),
                    })
                    .collect();
                let text = self.values.concatenate(&parts);
                self.values
                    .with_recipe(text, MadeBy::Template, exprs, &parts)
            }
            Expr::List(items) => {
                let items = self.all(items, scope);
                self.values.tuple(items)
            }
            Expr::Object(entries) => {
                let mut members = Vec::new();
                for (key, value) in entries {
                    let value = self.value_under(key.as_str().unwrap_or_default(), value, scope);
                    members.push(self.keyed(key, value, scope));
                }
                self.values.object(members, Values::one_of)
            }
            Expr::Reference(name, steps) => {
                let bound = scope.get(name).map(|value| (value, 0));
                let (value, taken) =
                    bound.unwrap_or_else(|| (self.look_up)(self, name, steps, scope));
                self.descend(value, &steps[taken..], scope)
            }
            Expr::Access(inner, steps) => {
                let value = self.value(inner, scope);
                self.descend(value, steps, scope)
            }
            Expr::Choice(parts) => {
                let condition = self.value(&parts[0], scope);
                let truth = self.truth(&parts[0], condition);
                let [yes, no] = [(&parts[1], true), (&parts[2], false)]
                    .map(|(branch, side)| self.value(branch, &scope.only_if(truth != Some(!side))));
                if let Some(truth) = truth {
                    self.left_out.add(&parts[0], if truth { no } else { yes });
                }
                let taken = match truth {
                    Some(true) => yes,
                    Some(false) => no,
                    None => self.values.one_of(vec![yes, no]),
                };
                self.values.with_marks_of(taken, &[condition, yes, no])
            }
            Expr::For(each) => {
                let collections = self.value(&each.collection, scope);
                let choices = self.values.choices(collections).into_iter();
                let results = choices
                    .map(|choice| {
                        self.each(each, choice, scope)
                            .no_surer_than(choice.certainty)
                    })
                    .collect();
                self.values.one_of(results)
            }
            Expr::Call(function, arguments) => self.call(function, arguments, scope),
            Expr::Either(readings) => {
                let readings = self.all(readings, scope);
                self.values
                    .one_of(readings)
                    .no_surer_than(Certainty::Doubtful)
            }
            Expr::Splat | Expr::TooDeep => self.values.unknown(&[]),
        }
    }

    fn truth(&self, expr: &Expr, condition: Traced) -> Option<bool> {
        self.values
            .truth(condition)
            .filter(|_| !self.left_out.is_taken_back(expr))
    }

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

    /// A key that is worked out goes into its member, since they are printed together.
    fn keyed(&mut self, key: &Expr, value: Traced, scope: &Scope<'a>) -> Member {
        if let Expr::Literal(key) = key {
            return Member {
                key: Some(key.clone()),
                value,
            };
        }
        let key = self.value(key, scope);
        self.values.under_key(key, value)
    }

    fn descend(&mut self, mut value: Traced, steps: &[Expr], scope: &Scope<'a>) -> Traced {
        for (index, step) in steps.iter().enumerate() {
            value = match step {
                Expr::Literal(key) => self.values.pick(value, scalar_text(key)),
                Expr::Splat if matches!(**self.values.shape(value), Shape::List(..)) => {
                    let mut members = self.values.entries(value);
                    for member in &mut members {
                        member.value = self.descend(member.value, &steps[index + 1..], scope);
                    }
                    return self.values.list(members);
                }
                Expr::Splat => {
                    let is_single = matches!(
                        **self.values.shape(value),
                        Shape::Object(..) | Shape::Scalar(_) | Shape::Resource(_, false)
                    );
                    let any = if is_single {
                        value
                    } else {
                        self.values.pick(value, None)
                    };
                    let value = self.descend(any, &steps[index + 1..], scope);
                    return self.values.list(vec![Member { key: None, value }]);
                }
                computed => {
                    let key = self.value(computed, scope);
                    self.values.index(value, key)
                }
            };
        }
        value
    }

    fn each(&mut self, each: &Loop, collection: Traced, scope: &Scope<'a>) -> Traced {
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
            let value = self.value(&each.element, &scope);
            members.push(match &each.key {
                Some(key) => self.keyed(key, value, &scope),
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

    fn call(&mut self, function: &str, exprs: &[Expr], scope: &Scope<'a>) -> Traced {
        let mut arguments = self.all(exprs, scope);
        let expanded = function.strip_suffix("...");
        if let Some(last) = arguments.pop_if(|_| expanded.is_some()) {
            let choices = self.values.choices(last).into_iter();
            let members: Vec<Member> = choices
                .flat_map(|choice| self.values.entries(choice))
                .collect();
            arguments.extend(members.iter().map(|member| member.value));
            let is_exact = matches!(**self.values.shape(last), Shape::List(_, None));
            arguments.extend((!is_exact).then(|| self.values.unknown(&[])));
        }
        let (function, values) = (expanded.unwrap_or(function), &mut self.values);
        match (function, &arguments[..]) {
            ("sensitive", &[value]) => {
                let (by, name, file) = (MarkedBy::Call, String::new(), scope.file);
                self.marked.extend(scope.is_taken.then_some(Marked {
                    value,
                    by,
                    name,
                    file,
                }));
                values.through(Link::Marked, value)
            }
            ("nonsensitive", &[value]) => {
                values.map(value, |values, value| match &**values.shape(value) {
                    Shape::Scalar(scalar) => {
                        values.row_of(Shape::Scalar(scalar.clone()), Link::Unmarked, &[value])
                    }
                    Shape::Unknown | Shape::Resource(..) => {
                        values.row_of(Shape::Unknown, Link::Unmarked, &[value])
                    }
                    _ => values.through(Link::Unmarked, value),
                })
            }
            ("tolist" | "tomap", &[value]) => value,
            // Even where its members are not known, each is its own key.
            ("toset", &[value]) => values.map(value, |values, value| match **values.shape(value) {
                Shape::Unknown | Shape::Resource(..) => {
                    let members = values.entries(value);
                    values.list(members)
                }
                _ => value,
            }),
            (
                "abspath" | "pathexpand" | "ephemeralasnull" | "tonumber" | "compact" | "distinct"
                | "sort",
                &[value],
            ) => value.no_surer_than(Certainty::Doubtful),
            ("jsonencode" | "yamlencode", &[value]) => values.map(value, |values, value| {
                values.make(Shape::Encoded(value), Trace::NONE)
            }),
            ("try", _) => values.first_unless(&arguments, |shape| matches!(shape, Shape::Missing)),
            ("coalesce", _) => values.first_unless(
                &arguments,
                |shape| matches!(shape, Shape::Scalar(value) if value.is_null() || value == ""),
            ),
            ("lookup", &[collection, key, ref default @ ..]) => {
                let found = [&[values.index(collection, key)], default].concat();
                values.first_unless(&found, |shape| matches!(shape, Shape::Missing))
            }
            ("element", &[list, index]) => {
                let found = [values.index(list, index), values.pick(list, None)];
                values.first_unless(&found, |shape| matches!(shape, Shape::Missing))
            }
            ("one", &[list]) => values
                .pick(list, Some("0"))
                .no_surer_than(Certainty::Doubtful),
            ("&&" | "||", &[left, right]) => {
                let (truths, decisive) = (
                    [left, right].map(|side| values.truth(side)),
                    function == "||",
                );
                let shape = match truths {
                    _ if truths.contains(&Some(decisive)) => Shape::Scalar(decisive.into()),
                    [Some(_), Some(_)] => Shape::Scalar((!decisive).into()),
                    _ => Shape::Unknown,
                };
                values.made_from(shape, Link::MarksOnly, &arguments)
            }
            _ => {
                let (rows, is_complete) = values.combinations(&arguments);
                let mut results: Vec<Traced> = rows
                    .iter()
                    .map(|row| self.call_once(function, row, scope))
                    .collect();
                results.extend((!is_complete).then(|| self.values.unknown(&arguments)));
                let made_by = if scalars::respells(function) {
                    MadeBy::Respelling
                } else {
                    MadeBy::Function
                };
                let result = self.values.one_of(results);
                self.values.with_recipe(result, made_by, exprs, &arguments)
            }
        }
    }

    /// No argument is a choice of several.
    fn call_once(&mut self, function: &str, arguments: &[Traced], scope: &Scope<'a>) -> Traced {
        let values = &mut self.values;
        let shapes: Vec<Arc<Shape>> = arguments
            .iter()
            .map(|argument| Arc::clone(values.shape(*argument)))
            .collect();
        let shapes: Vec<&Shape> = shapes.iter().map(|shape| &**shape).collect();
        let is_collection = |shape: &Shape| matches!(shape, Shape::List(..) | Shape::Object(..));
        let mut answer =
            |truth: bool| values.made_from(Shape::Scalar(truth.into()), Link::MarksOnly, arguments);
        let result = match (function, &shapes[..]) {
            ("can", [Shape::Missing]) => answer(false),
            ("can", [shape]) if !matches!(shape, Shape::Unknown | Shape::Resource(..)) => {
                answer(true)
            }
            ("==" | "!=", [shape, Shape::Scalar(Value::Null)]) if is_collection(shape) => {
                answer(function == "!=")
            }
            _ if shapes.iter().any(|shape| matches!(shape, Shape::Missing)) => {
                values.make(Shape::Missing, Trace::NONE)
            }
            ("jsondecode" | "yamldecode", [Shape::Encoded(inner)]) => {
                values.within(arguments[0], *inner)
            }
            ("jsondecode" | "yamldecode", [Shape::Unknown | Shape::Resource(..)]) => {
                values.made_from(Shape::Unknown, Link::Same, arguments)
            }
            ("join", [_, Shape::List(_, None)]) => {
                let items = values.entries(arguments[1]).into_iter();
                let parts: Vec<Traced> = items
                    .flat_map(|item| [arguments[0], item.value])
                    .skip(1)
                    .collect();
                values.concatenate(&parts)
            }
            ("format", [Shape::Scalar(Value::String(layout)), ..]) => {
                values.format(layout, arguments)
            }
            _ if scalars::hashes(function) => {
                let hash = values.unknown(arguments);
                values.made_from(Shape::Unknown, Link::About, &[hash])
            }
            ("templatefile", [Shape::Scalar(Value::String(path)), _]) => self
                .render(path, arguments[1], scope)
                .unwrap_or_else(|error| self.values.failed(error, arguments)),
            _ => values
                .call_on_collections(function, arguments)
                .unwrap_or_else(|| {
                    values
                        .call_on_scalars(function, arguments, self.files)
                        .unwrap_or_else(|error| values.failed(error, arguments))
                }),
        };
        let certainty = arguments.iter().map(|argument| argument.certainty).max();
        result.no_surer_than(certainty.unwrap_or(Certainty::Sure))
    }

    fn render(&mut self, path: &str, names: Traced, scope: &Scope<'a>) -> Result<Traced> {
        if !self.cache.templates.contains_key(path) {
            let template = self
                .files
                .text(path)?
                .and_then(|text| strict::template(&text));
            self.cache
                .templates
                .insert(path.to_owned(), template.map(Rc::new));
        }
        let members = self.values.entries(names);
        let template = self.cache.templates[path].clone();
        let Some(template) = template.filter(|_| members.iter().all(|member| member.key.is_some()))
        else {
            return Ok(self.values.unknown(&[names]));
        };
        self.values.spend_on(1)?;
        let mut scope = Scope {
            bindings: None,
            ..*scope
        };
        for Member { key, value } in members {
            scope = scope.with(
                key.as_ref().and_then(scalar_text).unwrap_or_default(),
                value,
            );
        }
        let text = self.value(&template, &scope);
        Ok(self.values.with_marks_of(text, &[names]))
    }
}

impl Values {
    /// Whether a condition holds, if that is certain.
    pub(super) fn truth(&self, condition: Traced) -> Option<bool> {
        let choices = self.current_alternatives(condition);
        let mut truths = choices.iter().map(|choice| match &**self.shape(*choice) {
            Shape::Scalar(value)
                if ![choice.certainty, condition.certainty].contains(&Certainty::Doubtful) =>
            {
                scalars::truth(value)
            }
            _ => None,
        });
        let first = truths.next()?;
        first.filter(|_| truths.all(|truth| truth == first))
    }

    /// The first of `values` that is not skipped, or each one that may be that.
    fn first_unless(&mut self, values: &[Traced], is_skipped: fn(&Shape) -> bool) -> Traced {
        let (mut found, mut certainty) = (Vec::new(), Certainty::Sure);
        for value in values {
            // The next is reached only as surely as this one is skipped.
            let mut next = None;
            for choice in self.choices(*value) {
                let shape = &**self.shape(choice);
                let may_be_skipped = matches!(shape, Shape::Unknown | Shape::Resource(..))
                    || choice.certainty == Certainty::Doubtful;
                if is_skipped(shape) || may_be_skipped {
                    next = Some(next.unwrap_or(choice.certainty).min(choice.certainty));
                }
                found.extend((!is_skipped(shape)).then_some(choice.no_surer_than(certainty)));
            }
            let Some(next) = next else { break };
            certainty = certainty.max(next);
        }
        let first = self.one_of(found);
        self.with_marks_of(first, values)
    }

    /// Rows with one choice of each value, and whether they are all that there can be. Where those
    /// would be too many, the choices go side by side, which still leaves none out.
    fn combinations(&mut self, values: &[Traced]) -> (Vec<Vec<Traced>>, bool) {
        let choices: Vec<Vec<Traced>> = values.iter().map(|value| self.choices(*value)).collect();
        let all = choices.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let longest = choices.iter().map(Vec::len).fold(1, usize::max);
        let is_complete = all <= MOST_COMBINATIONS.max(longest);
        let count = if is_complete { all } else { longest };
        if let Err(limit) = self.spend_on((count - 1) * values.len()) {
            return (vec![vec![self.failed(limit, values)]], false);
        }
        let row = |mut number: usize| {
            let choose = |choices: &Vec<Traced>| {
                let choice = choices[number % choices.len()];
                number /= if is_complete { choices.len() } else { 1 };
                choice
            };
            choices.iter().map(choose).collect()
        };
        ((0..count).map(row).collect(), is_complete)
    }

    /// Calls `work` on the values as JSON, if each is a known text, number or switch.
    fn on_scalars(
        &mut self,
        inputs: &[Traced],
        work: impl FnOnce(&[&Value]) -> Result<Option<Value>>,
    ) -> Result<Option<(Value, Certainty)>> {
        let is_scalar =
            |input: &Traced| matches!(**self.shape(*input), Shape::Scalar(_) | Shape::Encoded(_));
        if !inputs.iter().all(is_scalar) {
            return Ok(None);
        }
        // Once for the copies, and once for a result of their size.
        self.spend(2 * inputs.iter().map(|input| self.weight(*input)).sum::<u64>())?;
        let json: Vec<Value> = inputs.iter().map(|input| self.to_json(*input)).collect();
        let is_exact = inputs
            .iter()
            .all(|input| matches!(**self.shape(*input), Shape::Scalar(_)));
        let result = work(&json.iter().collect::<Vec<_>>())?;
        Ok(result.map(|result| {
            (
                result,
                if is_exact {
                    Certainty::Sure
                } else {
                    Certainty::Doubtful
                },
            )
        }))
    }

    fn call_on_scalars(
        &mut self,
        function: &str,
        arguments: &[Traced],
        files: Files,
    ) -> Result<Traced> {
        let Some((result, certainty)) =
            self.on_scalars(arguments, |json| scalars::call(function, json, files))?
        else {
            return Ok(self.unknown(arguments));
        };
        self.spend(weight(&result))?;
        // Aliases and merged keys are not expanded.
        let has_aliases = function == "yamldecode"
            && self
                .text(arguments[0])
                .is_none_or(|text| text.contains(" *"));
        let is_decoded = function.ends_with("decode");
        let trace = self.trace_of(if is_decoded { Link::Same } else { Link::Made }, arguments);
        let result = Traced {
            trace,
            ..self.of_json(&result, true)
        };
        Ok(result.no_surer_than(if has_aliases {
            Certainty::Doubtful
        } else {
            certainty
        }))
    }

    /// The first of the `arguments` is the `layout`.
    fn format(&mut self, layout: &str, arguments: &[Traced]) -> Traced {
        let literals = scalars::between_verbs(layout);
        let Some(literals) = literals.filter(|all| all.len() == arguments.len()) else {
            return self.unknown(arguments);
        };
        let (trace, mut parts) = (self.trace_of(Link::Made, &arguments[..1]), Vec::new());
        for (literal, argument) in literals.into_iter().zip(arguments) {
            parts.extend((!parts.is_empty()).then_some(*argument));
            parts.push(self.of_json(&literal.into(), false));
        }
        Traced {
            trace,
            ..self.concatenate(&parts)
        }
    }

    fn concatenate(&mut self, parts: &[Traced]) -> Traced {
        let (rows, is_complete) = self.combinations(parts);
        let join = |json: &[&Value]| {
            Ok(json
                .iter()
                .copied()
                .map(scalar_text)
                .collect::<Option<String>>()
                .map(Value::from))
        };
        let mut texts: Vec<Traced> = rows
            .iter()
            .map(|row| match self.on_scalars(row, join) {
                Ok(Some((text, certainty))) => self
                    .row_of(Shape::Scalar(text), Link::Made, row)
                    .no_surer_than(certainty),
                Ok(None) => self.row_of(Shape::Unknown, Link::Made, row),
                Err(limit) => self.failed(limit, row),
            })
            .collect();
        texts.extend((!is_complete).then(|| self.row_of(Shape::Unknown, Link::Made, parts)));
        self.one_of(texts)
    }

    /// Notes how the texts that `result` may be were made of `exprs`, whose values are `parts`.
    fn with_recipe(
        &mut self,
        result: Traced,
        made_by: MadeBy,
        exprs: &[Expr],
        parts: &[Traced],
    ) -> Traced {
        let input = |(expr, value): (&Expr, &Traced)| {
            let name = match expr {
                Expr::Literal(_) => return None,
                Expr::Reference(name, _) if name == "path" => return None,
                Expr::Reference(name, steps) => steps.last().and_then(Expr::as_str).unwrap_or(name),
                Expr::Access(_, steps) => steps.last().and_then(Expr::as_str).unwrap_or_default(),
                _ => "",
            };
            Some((name.to_owned(), *value))
        };
        let recipe = Arc::new(Recipe {
            made_by,
            inputs: exprs.iter().zip(parts).filter_map(input).collect(),
        });
        let newest = parts.iter().map(|part| part.id).max();
        for text in self.alternatives(result) {
            // A value that a function only hands on keeps its own recipe.
            if Some(text.id) > newest
                && matches!(**self.shape(text), Shape::Scalar(_) | Shape::Unknown)
            {
                self.recipes
                    .entry(text.id)
                    .or_insert_with(|| Arc::clone(&recipe));
            }
        }
        result
    }
}
