//! Runs a function, and gives its result a trace by the function's `Flow`.

use std::sync::Arc;

use super::evaluator::Evaluator;
use super::functions::{Call, Flow, Function};
use super::value::{Link, MadeBy, Outcome, Recipe, Stop, Trace, Traced, UnknownCauses, Values};
use crate::config::tree::Expr;

/// A call whose arguments have been evaluated.
#[derive(Clone, Copy)]
pub struct Invocation<'i> {
    pub name: &'i str,
    pub exprs: &'i [Expr],
    pub arguments: &'i [Traced],
}

impl Evaluator<'_> {
    pub fn outcome_of(
        &mut self,
        function: &Function,
        exprs: &[Expr],
        arguments: &[Traced],
    ) -> Outcome {
        if arguments.iter().any(Traced::is_unknown) {
            self.values.may_fail();
        }
        (function.run)(&mut Call {
            values: &mut self.values,
            resources: &mut self.resources,
            arguments,
            exprs,
        })
    }

    pub fn run(&mut self, function: &Function, invocation: Invocation) -> Traced {
        match self.outcome_of(function, invocation.exprs, invocation.arguments) {
            Ok(result) => self.with_flow(function.flow, result, invocation),
            Err(Stop::Unknown) => self.unknown_result(function.flow, invocation),
            Err(stop) => {
                // What went into it may be quoted in Terraform's error.
                let unknown = self.values.stopped(stop, invocation.arguments);
                unknown.with_recipe(recipe(MadeBy::Function, invocation))
            }
        }
    }

    /// For a function that can't tell its result.
    pub fn unknown_result(&mut self, flow: Flow, invocation: Invocation) -> Traced {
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

    /// An argument that is no collection has no member to pass its marks on.
    fn with_marks_of_rest(&mut self, result: Traced, arguments: &[Traced]) -> Traced {
        let has_no_member = |one: &&Traced| one.size() == 0 && one.id() != result.id();
        let rest = Vec::from_iter(arguments.iter().filter(has_no_member));
        let result = self.values.with_marks_of(result, rest);
        self.values.with_traces_of_empty(result, arguments)
    }

    /// `result`, with the trace and the recipe that the `flow` gives it.
    pub fn with_flow(&mut self, flow: Flow, mut result: Traced, invocation: Invocation) -> Traced {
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
                    literals: Vec::new(),
                    parts: result.parts().to_vec(),
                };
                let result = result.with_recipe(Arc::new(recipe));
                return self.values.with_traces_of_empty(result, arguments);
            }
            Flow::Rearranges => return self.with_marks_of_rest(result, arguments),
            Flow::Selects | Flow::SelectsSet => {
                let has_lost_items = result.size() < arguments.iter().map(Traced::size).sum();
                let omitted = if has_lost_items { arguments } else { &[] };
                let result = self.values.with_omitted(result, omitted);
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
        if !result.is_unknown() && !arguments.iter().all(Traced::is_known) {
            result = self
                .values
                .with_holes(&result, &Values::causes_of(arguments));
        }
        let is_whole = made_by == MadeBy::Function && result.is_known();
        let result = made_from(
            &mut self.values,
            &result,
            trace,
            &recipe(made_by, invocation),
        );
        if !is_whole {
            return result;
        }
        // Nothing tells which part of such a text came from which argument, so all of it counts as theirs.
        self.values.with_trace(result, trace)
    }
}

/// `value`, or each text in it, with the `trace` and the `recipe` of what it was made from.
fn made_from(values: &mut Values, value: &Traced, trace: Trace, recipe: &Arc<Recipe>) -> Traced {
    if value.size() > 0 {
        return values.with_each(value, |values, _, one| {
            made_from(values, one, trace, recipe)
        });
    }
    let value = value.clone().with_inner_trace(trace);
    let value = value.with_recipe(Arc::clone(recipe));
    if recipe.made_by == MadeBy::Encoding || !value.is_known() {
        return value;
    }
    values.with_own_trace(value)
}

fn recipe(made_by: MadeBy, invocation: Invocation) -> Arc<Recipe> {
    // What is respelt or encoded counts even if it is a literal.
    let exprs = match (made_by, invocation.exprs) {
        (MadeBy::Encoding, _) | (MadeBy::Respelling, [Expr::Literal(_)]) => &[],
        (_, exprs) => exprs,
    };
    let written = exprs.iter().zip(invocation.arguments);
    let literals = written.filter(|(expr, _)| matches!(expr, Expr::Literal(_)));
    Arc::new(Recipe {
        made_by,
        inputs: Evaluator::inputs(exprs, invocation.arguments),
        literals: literals.map(|(_, value)| value.clone()).collect(),
        parts: Vec::new(),
    })
}

/// As `diff` names it.
pub fn described(function: &str) -> String {
    if function.starts_with(char::is_alphabetic) {
        format!("{function}()")
    } else {
        format!("the operator {function}")
    }
}
