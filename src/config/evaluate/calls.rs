//! Evaluates a call, and gives its result a trace by the function's `Flow`.

use std::slice;
use std::sync::Arc;

use super::evaluator::{Evaluator, Marked, MarkedBy};
use super::functions::{self, Call, Flow, Function};
use super::scope::Scope;
use super::value::{
    Link, MadeBy, Outcome, Recipe, Shape, Status, Stop, Trace, Traced, Type, UnknownCauses, Values,
};
use crate::config::tree::Expr;

/// A call whose arguments have been evaluated.
#[derive(Clone, Copy)]
struct Invocation<'i> {
    name: &'i str,
    exprs: &'i [Expr],
    arguments: &'i [Traced],
}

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
        let mut unknown_list = None;
        let expanded = name.strip_suffix("...");
        if let Some(last) = arguments.pop_if(|_| expanded.is_some()) {
            match self.expanded(&last) {
                Ok(items) => arguments.extend(items),
                Err(stop) => return self.values.stopped(stop, &[arguments, vec![last]].concat()),
            }
            unknown_list = last.is_unknown().then_some(last);
        }
        let invocation = Invocation {
            name: expanded.unwrap_or(name),
            exprs,
            arguments: &arguments,
        };
        let Some(list) = unknown_list else {
            return self.invoke(invocation, scope);
        };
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
        let has_outline = result.encoded().is_some() || !result.parts().is_empty();
        if !result.is_opaque()
            || result.recipe().is_none()
            || has_outline
            || status == Status::Fails
        {
            return result;
        }
        let columns = invocation
            .arguments
            .iter()
            .map(|one| self.values.possible_values(one));
        let columns = Vec::from_iter(columns);
        let rows = columns.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let mut choices = Vec::new();
        // The alternatives of several arguments go side by side, so that they do not multiply.
        for row in 0..rows {
            if !self.values.budget.has_any_left() {
                break;
            }
            let argument = |(argument, column): (&Traced, &Option<Vec<Traced>>)| match column {
                Some(column) => column[row % column.len()].clone(),
                None => argument.clone(),
            };
            let arguments =
                &Vec::from_iter(invocation.arguments.iter().zip(&columns).map(argument));
            let row = Invocation {
                arguments,
                ..invocation
            };
            let (choice, status) = self.watch(|own| own.invoke_once(row, scope));
            if status != Status::Fails {
                choices.push(choice);
            }
        }
        if choices
            .iter()
            .all(|one| one.is_opaque() && one.parts().is_empty())
        {
            return result;
        }
        let mut varying = invocation.arguments.iter().filter(|one| !one.is_known());
        let is_complete = choices.len() == rows
            && varying.next().is_some_and(Traced::is_choice)
            && varying.next().is_none();
        let causes = Values::causes_of([&result]);
        if !is_complete {
            choices.push(result);
        }
        self.values.perhaps_one_of(choices, &causes)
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

    fn outcome_of(&mut self, function: &Function, arguments: &[Traced]) -> Outcome {
        if arguments.iter().any(Traced::is_unknown) {
            self.values.may_fail();
        }
        (function.run)(&mut Call {
            values: &mut self.values,
            resources: &mut self.resources,
            arguments,
        })
    }

    fn run(&mut self, function: &Function, invocation: Invocation) -> Traced {
        match self.outcome_of(function, invocation.arguments) {
            Ok(result) => self.with_flow(function.flow, result, invocation),
            Err(Stop::Unknown) => self.unknown_result(function.flow, invocation),
            Err(stop) => {
                // What went into it may be quoted in Terraform's error.
                let unknown = self.values.stopped(stop, invocation.arguments);
                unknown.with_recipe(recipe(MadeBy::Function, invocation))
            }
        }
    }

    fn unknown_result(&mut self, flow: Flow, invocation: Invocation) -> Traced {
        let arguments = invocation.arguments;
        self.values.may_fail();
        let mut causes = Values::causes_of(arguments);
        let waits = |one: &Traced| one.is_unknown() || !one.is_known() && !one.has_structure();
        if !arguments.iter().any(waits) {
            causes.add(&UnknownCauses::not_evaluated(&described(invocation.name)));
        }
        causes.lacks_structure = match flow {
            Flow::Hashes => false,
            _ if invocation.name == "yamlencode" => true,
            _ => causes.lacks_structure || arguments.iter().any(Traced::has_structure),
        };
        let unknown = match flow {
            Flow::Selects | Flow::SelectsSet => return self.any_items_of(flow, arguments, causes),
            _ => Traced::unknown(causes),
        };
        match flow {
            Flow::Rearranges | Flow::Concatenates => {
                self.with_flow(Flow::Makes, unknown, invocation)
            }
            Flow::Decodes => {
                let trace = self.values.trace_of(Link::Same, arguments);
                let recipe = recipe(MadeBy::Respelling, invocation);
                unknown.with_inner_trace(trace).with_recipe(recipe)
            }
            _ => self.with_flow(flow, unknown, invocation),
        }
    }

    fn any_items_of(&mut self, flow: Flow, arguments: &[Traced], causes: UnknownCauses) -> Traced {
        let mut items = Vec::new();
        for argument in arguments {
            match self.values.members(argument) {
                Ok(members) => items.extend(members.all.into_iter().map(|member| member.value)),
                Err(Stop::Fails) => {}
                Err(stop) => return self.values.stopped(stop, arguments),
            }
        }
        let list = match flow {
            Flow::SelectsSet => self.values.set_outline(items, causes),
            _ => self.values.list_outline(items, causes),
        };
        self.with_marks_of_rest(list, arguments)
    }

    /// An argument that is empty, or no collection, has no member to pass its marks on.
    fn with_marks_of_rest(&mut self, result: Traced, arguments: &[Traced]) -> Traced {
        let has_no_member = |one: &&Traced| one.size() == 0 && one.id() != result.id();
        let rest = Vec::from_iter(arguments.iter().filter(has_no_member));
        self.values.with_marks_of(result, rest)
    }

    fn with_flow(&mut self, flow: Flow, result: Traced, invocation: Invocation) -> Traced {
        let arguments = invocation.arguments;
        let made_by = match flow {
            Flow::Makes => MadeBy::Function,
            Flow::Respells => MadeBy::Respelling,
            Flow::Encodes => MadeBy::Encoding,
            Flow::Hashes => MadeBy::Hash,
            Flow::Tests => {
                let trace = self.values.marks_of(arguments);
                return result.with_inner_trace(trace);
            }
            Flow::Decodes => {
                if !arguments[0].is_known() && arguments[0].encoded().is_none() {
                    self.values.may_fail();
                }
                return result;
            }
            Flow::Concatenates => {
                let recipe = Recipe {
                    made_by: MadeBy::Function,
                    inputs: Self::inputs(invocation.exprs, arguments),
                    parts: result.parts().to_vec(),
                };
                let empty = arguments.iter().filter(|one| one.is_empty_collection());
                let result = result.with_recipe(Arc::new(recipe));
                return self.values.with_marks_of(result, empty);
            }
            Flow::Rearranges => return self.with_marks_of_rest(result, arguments),
            Flow::Selects | Flow::SelectsSet => {
                let has_lost_items = result.size() < arguments.iter().map(Traced::size).sum();
                let omitted = if has_lost_items { arguments } else { &[] };
                let result = self.values.with_omitted(result, None, omitted);
                return self.with_marks_of_rest(result, arguments);
            }
        };
        let link = match made_by {
            MadeBy::Encoding => Link::Same,
            _ => Link::Made,
        };
        let mut trace = self.values.trace_of(link, arguments);
        if made_by == MadeBy::Hash {
            trace = self.values.traces.add(Link::About, trace);
        }
        let mut result = result;
        if !result.is_unknown() && !arguments.iter().all(Traced::is_known) {
            result = self
                .values
                .with_holes(&result, &Values::causes_of(arguments));
        }
        let is_whole = made_by == MadeBy::Function && result.is_known();
        let result = self.made_from(&result, trace, &recipe(made_by, invocation));
        // Nothing tells which part of such a text came from which argument, so all of it counts as theirs.
        self.values
            .with_trace(result, if is_whole { trace } else { Trace::NONE })
    }

    /// `result`, or each text in it, with the `trace` and the `recipe` of what it was made from.
    fn made_from(&mut self, result: &Traced, trace: Trace, recipe: &Arc<Recipe>) -> Traced {
        fn leaf(values: &mut Values, value: &Traced, trace: Trace, recipe: &Arc<Recipe>) -> Traced {
            if value.size() > 0 {
                let member = |values: &mut Values, _: Option<&str>, one: &Traced| {
                    leaf(values, one, trace, recipe).one_of_many(true)
                };
                return values.with_each(value, member);
            }
            let value = value.clone().with_inner_trace(trace);
            let value = value.with_recipe(Arc::clone(recipe));
            if recipe.made_by == MadeBy::Encoding || !value.is_known() {
                return value;
            }
            values.with_own_trace(value)
        }
        leaf(&mut self.values, result, trace, recipe)
    }

    fn attempt(&mut self, expr: &Expr, scope: &Scope<'a>) -> (Traced, Status) {
        let before = self.values.possible_sets;
        let (value, status) = self.watch(|own| own.value(expr, scope));
        let is_open = status == Status::MayFail && scope.is_taken && !value.is_unknown();
        self.wants_schemas |= is_open && self.values.possible_sets > before;
        (value, status)
    }

    /// `try`. If it is not certain that an argument fails, the result is one of several.
    fn first_without_error(&mut self, exprs: &[Expr], scope: &Scope<'a>) -> Traced {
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
        self.values.with_omitted(result, None, &passed_over)
    }

    fn can(&mut self, expr: &Expr, scope: &Scope<'a>) -> Traced {
        let (value, status) = self.attempt(expr, scope);
        let answer = match (status, value.causes()) {
            (Status::MayFail, Some(causes)) => Traced::unknown(causes.clone()),
            (Status::MayFail, None) => Traced::unknown(UnknownCauses::not_evaluated("can()")),
            _ => (status == Status::Succeeds).into(),
        };
        answer.with_inner_trace(self.values.marks_of([&value]))
    }

    /// `&&` or `||`, of which one side that is `decisive` decides.
    fn logic(&mut self, decisive: bool, sides: [&Expr; 2], scope: &Scope<'a>) -> Traced {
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

    /// `templatefile` or `templatestring`.
    fn render(&mut self, invocation: Invocation, scope: &Scope<'a>) -> Traced {
        let names = &invocation.arguments[1];
        match self.rendered(invocation, scope) {
            Ok(text) => self.values.with_marks_of(text, [names]),
            Err(Stop::Unknown) => {
                let mut causes = Values::causes_of(invocation.arguments).without_structure();
                if !invocation.arguments.iter().any(Traced::is_unknown) {
                    causes.add(&UnknownCauses::not_evaluated(&described(invocation.name)));
                }
                self.values.may_fail();
                self.with_flow(Flow::Makes, Traced::unknown(causes), invocation)
            }
            Err(stop) => self.values.stopped(stop, invocation.arguments),
        }
    }

    fn rendered(&mut self, invocation: Invocation, outer: &Scope<'a>) -> Outcome {
        let [source, names] = [&invocation.arguments[0], &invocation.arguments[1]];
        if !names.is_map() && !names.is_unknown() {
            return Err(Stop::Fails);
        }
        // Terraform refuses a template within a template, and OpenTofu does not.
        if outer.is_in_template {
            self.values.may_fail();
            if !self.values.budget.allows_repetition() {
                return Err(Stop::TooCostly);
            }
        }
        let text = match functions::find("file").filter(|_| invocation.name == "templatefile") {
            Some(file) => self.outcome_of(file, slice::from_ref(source))?,
            // Terraform takes only a reference to a template, and OpenTofu any string.
            None => {
                self.values.may_fail();
                source.clone()
            }
        };
        let template = text.text().ok_or(Stop::Unknown)?;
        self.values.spend(template.len() as u64)?;
        let template = self
            .inputs
            .templates
            .parse(template.trim_start_matches('\u{feff}'));
        let template = template.ok_or(Stop::Unknown)?;
        let members = self.values.members(names)?;
        let mut scope = outer.for_template();
        for member in members.all {
            scope = scope.with(member.key.text().ok_or(Stop::Unknown)?, member.value);
        }
        let (mut result, status) = self.watch(|own| own.value(&template, &scope));
        if !members.are_certain {
            self.values.may_fail();
            return Ok(self.values.perhaps(result, Values::causes_of([names])));
        }
        self.pass_on(status);
        // Terraform refuses a template that gives null, and OpenTofu does not.
        if result.is_null() || result.is_unknown() {
            self.values.may_fail();
        }
        // Terraform checks every name in a template, also in a branch that is not taken.
        if self
            .free_names(&template)
            .iter()
            .any(|name| scope.get(name).is_none())
        {
            result = self.values.failed_with(result);
        }
        if invocation.name == "templatestring" {
            let converted = self.values.convert(&result, &Type::String);
            result = self.values.or_unknown(converted, &[result]);
            let trace = self.values.trace_of(Link::Made, [source]);
            result = self.values.with_trace(result, trace);
        }
        Ok(result)
    }
}

fn recipe(made_by: MadeBy, invocation: Invocation) -> Arc<Recipe> {
    // What is respelt or encoded counts even if it is a literal.
    let exprs = match (made_by, invocation.exprs) {
        (MadeBy::Encoding, _) | (MadeBy::Respelling, [Expr::Literal(_)]) => &[],
        (_, exprs) => exprs,
    };
    Recipe::of(made_by, Evaluator::inputs(exprs, invocation.arguments))
}

fn described(function: &str) -> String {
    if function.starts_with(char::is_alphabetic) {
        format!("{function}()")
    } else {
        format!("the operator {function}")
    }
}
