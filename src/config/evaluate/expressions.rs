//! Works out one expression.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::collections::Member;
use super::data::Data;
use super::left_out::LeftOut;
use super::values::{Certainty, MadeBy, Shape, Traced, Values};
use crate::config::assignments::Assignments;
use crate::config::scalars::FileReader;
use crate::config::tree::Expr;
use crate::limits;
use crate::value::scalar_text;

/// What a step costs of the budget, so that loops end even if they make nothing.
const STEP_BYTES: u64 = 16;

/// What a run gives the root module.
#[derive(Clone, Copy)]
pub struct RootInputs<'a> {
    pub given: &'a Assignments,
    /// The variables may have other values besides, as in a test or a remote run.
    pub may_be_incomplete: bool,
    /// The variables to take for sensitive, besides those that say so.
    pub is_marked: &'a dyn Fn(&str) -> bool,
}

/// A value that the configuration marks.
pub struct Marked<'a> {
    /// With its mark.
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
        let value = value.one_of_many(false);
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
    pub files: FileReader<'a>,
    /// Gives the value of a name, and how many of the steps after it that took.
    pub look_up: fn(&mut Self, &str, &[Expr], &Scope<'a>) -> (Traced, usize),
    pub cache: Cache,
    pub left_out: LeftOut,
}

#[derive(Default)]
pub struct Cache {
    literals: FxHashMap<*const Expr, Traced>,
    root_names: FxHashMap<*const Expr, Vec<String>>,
    /// By the expression, its module instance, and whether its branch is taken.
    repeated: FxHashMap<(*const Expr, usize, bool), Traced>,
    pub templates: FxHashMap<String, Option<Rc<Expr>>>,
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
        let place = (std::ptr::from_ref(expr), scope.module, scope.is_taken);
        let value = if !self.is_same_in_each_repetition(expr, scope) {
            self.work_out(expr, scope)
        } else if let Some(value) = self.cache.repeated.get(&place) {
            *value
        } else {
            let value = self.work_out(expr, scope);
            *self.cache.repeated.entry(place).or_insert(value)
        };
        self.cache.depth -= 1;
        self.with_former_member(expr, value)
    }

    /// Whether it is a loop, a splat or a call that is repeated, but uses neither `each` nor a loop's variable.
    fn is_same_in_each_repetition(&mut self, expr: &Expr, scope: &Scope<'a>) -> bool {
        let may_be_costly = match expr {
            Expr::For(_) | Expr::Call(..) => true,
            Expr::Reference(_, steps) | Expr::Access(_, steps) => {
                steps.iter().any(|step| matches!(step, Expr::Splat))
            }
            _ => false,
        };
        if scope.bindings.is_none() || !may_be_costly {
            return false;
        }
        let names = self.cache.root_names.entry(expr).or_insert_with(|| {
            let mut names = BTreeSet::new();
            expr.add_root_names(&mut names);
            names.into_iter().map(str::to_owned).collect()
        });
        names.iter().all(|name| scope.get(name).is_none())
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

    pub fn all(&mut self, exprs: &[Expr], scope: &Scope<'a>) -> Vec<Traced> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    /// A literal is stored once, however often its expression is worked out.
    fn literal(&mut self, expr: &Expr, json: &Value, is_traced: bool) -> Traced {
        let known = self.cache.literals.entry(expr);
        *known.or_insert_with(|| self.values.of_json(json, is_traced))
    }

    fn work_out(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        match expr {
            Expr::Literal(json) | Expr::OddNumber(json) => self.literal(expr, json, true),
            Expr::Data(json) => *self.cache.literals.entry(expr).or_insert_with(|| {
                let data = Data::new(json, true);
                self.values.of_data(data, self.files.most_bytes)
            }),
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

    pub fn truth(&self, expr: &Expr, condition: Traced) -> Option<bool> {
        self.values
            .truth(condition)
            .filter(|_| !self.left_out.is_taken_back(expr))
    }

    /// A key that is worked out goes into its member, since they are printed together.
    pub fn keyed(&mut self, key: &Expr, value: Traced, scope: &Scope<'a>) -> Member {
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
                        let picked = self.descend(member.value, &steps[index + 1..], scope);
                        member.value = picked.one_of_many(true);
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
}
