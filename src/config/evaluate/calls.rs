//! Works out a function call, and the text that a template's parts make.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::collections::Member;
use super::expressions::{Evaluator, Marked, MarkedBy, Scope};
use super::traces::{Link, Trace};
use super::values::{Certainty, MadeBy, Recipe, Shape, Traced, Values};
use crate::config::hcl;
use crate::config::scalars::{self, FileReader};
use crate::config::tree::Expr;
use crate::value::{scalar_text, weight};

/// Up to this many, a template or function is tried with every combination of its inputs' values.
const MOST_COMBINATIONS: usize = 64;

impl<'a, N> Evaluator<'a, N> {
    pub fn call(&mut self, function: &str, exprs: &[Expr], scope: &Scope<'a>) -> Traced {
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
                let value = values.through(Link::Marked, value);
                self.marked.extend(scope.is_taken.then_some(Marked {
                    value,
                    by,
                    name,
                    file,
                }));
                value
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
                let mut found = vec![values.index(list, index)];
                // An index past the end wraps around.
                if !values.is_surely_in_list(list, found[0]) {
                    found.push(values.pick(list, None));
                }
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
                // An empty argument has no member to pass its marks on.
                let is_empty = |argument: &&Traced| self.values.shape(**argument).is_empty();
                let empty = Vec::from_iter(arguments.iter().filter(is_empty).copied());
                let result = self.values.with_marks_of(result, &empty);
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
                .and_then(|text| hcl::parse_template(&text));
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

    fn is_surely_in_list(&mut self, list: Traced, member: Traced) -> bool {
        let members = self.choices(member);
        let is_list = |list: &Traced| matches!(**self.shape(*list), Shape::List(..));
        let is_there = |member: &Traced| {
            member.certainty != Certainty::Doubtful
                && !matches!(**self.shape(*member), Shape::Missing)
        };
        self.alternatives(list).iter().all(is_list) && members.iter().all(is_there)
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
        files: FileReader,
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

    pub(super) fn concatenate(&mut self, parts: &[Traced]) -> Traced {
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
    pub(super) fn with_recipe(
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
