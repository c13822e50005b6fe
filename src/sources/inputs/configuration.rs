//! What the configuration declares secret or puts into a store, and the rest of its arguments, in
//! every instance of every module.

use std::iter;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::variable_claims::VariableClaims;
use crate::config::{
    Assignments, Block, Evaluated, Expr, GivenValue, Instance, Link, MadeBy, Marked, MarkedBy,
    Module, SHARED_WEIGHT, Shape, Trace, Traced, Values, to_value,
};
use crate::hidden::Hidden;
use crate::policy::{
    Candidate, Claim, Gap, GapKind, MarkCause, PLAIN_TYPES, Report, SecretStore, StoreEntry,
    id_is_secret, is_secret_argument, secret_store, store_entry_name,
};
use crate::{files, limits};

/// A longer text that nothing marks is left to the detectors.
const LONGEST_GUESSED: u64 = 1_000_000;

struct Reporter<'a> {
    values: &'a Values,
    variables: &'a mut VariableClaims,
    report: &'a mut Report,
    /// The traces of all that is declared or stored.
    secrets: Vec<Trace>,
    declared: FxHashSet<(usize, Hidden<String>)>,
    walked: FxHashSet<usize>,
    shared_data: FxHashSet<*const Value>,
}

fn kind_of(block: &Block) -> &str {
    block.labels.first().map_or("", String::as_str)
}

fn store_of(block: &Block) -> Option<&'static SecretStore> {
    secret_store(kind_of(block)).filter(|_| block.kind == "resource")
}

/// Whether the block is a store's entry, or has an argument that is always secret.
pub fn holds_secrets(block: &Block) -> bool {
    let is_secret = |inner: &Block| is_secret_argument(inner.key());
    let mut holds_any = store_of(block).is_some()
        || block.kind == "import"
        || block.body.blocks.iter().any(is_secret);
    block.body.visit(&mut |name, value| {
        value.walk(name, &mut |key, _| holds_any |= is_secret_argument(key))
    });
    holds_any
}

pub fn claim_marked_variables(
    root: &Module,
    given: &Assignments,
    is_marked: &dyn Fn(&str) -> bool,
    claims: &mut VariableClaims,
) {
    let declared = root.variables();
    for name in declared
        .keys()
        .copied()
        .chain(given.keys().map(String::as_str))
    {
        if is_marked(name)
            || declared
                .get(name)
                .is_some_and(|variable| variable.is_marked())
        {
            claims.add(name, Claim::Declared, name, iter::empty());
        }
    }
}

/// Every value of every root variable, overridden ones too.
pub fn of_root_variables(
    root: &Module,
    given: &Assignments,
    claims: &VariableClaims,
) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (name, variable) in root.variables() {
        for (path, default) in &variable.defaults {
            let value = match default {
                Expr::Data(value) => Arc::clone(value),
                code => Arc::new(to_value(code)),
            };
            candidates.extend(claims.candidates(
                name,
                &format!("default in {}", files::shown(path)),
                &value,
            ));
        }
        if variable.has_optional_attributes() {
            candidates.extend(claims.candidates(
                name,
                "default of an optional attribute",
                &variable.optional_defaults().into(),
            ));
        }
    }
    for (name, values) in given {
        candidates.extend(
            values
                .iter()
                .flat_map(|GivenValue { source, value }| claims.candidates(name, source, value)),
        );
    }
    candidates
}

/// It gives the traces of the values that are declared or stored.
pub fn report_configuration(
    evaluated: &Evaluated,
    variables: &mut VariableClaims,
    report: &mut Report,
) -> Result<Vec<Trace>> {
    let mut reporter = Reporter {
        values: &evaluated.values,
        variables,
        report,
        secrets: Vec::new(),
        declared: FxHashSet::default(),
        walked: FxHashSet::default(),
        shared_data: FxHashSet::default(),
    };
    for Marked {
        value,
        by,
        name,
        file,
    } in &evaluated.marked
    {
        let candidate = |claim, origin| Candidate::new(claim, origin, name, Value::Null);
        let candidate = match by {
            MarkedBy::Call => {
                candidate(Claim::Declared, format!("{name} in {}", files::shown(file)))
            }
            MarkedBy::Variable(call) => {
                candidate(Claim::Declared, format!("var.{name} of module {call}"))
            }
            // As in a state, the mark may stem from a value that `--allow` frees.
            MarkedBy::Output => candidate(
                Claim::Marked(MarkCause::Whole),
                format!("output.{name} in {}", files::shown(file)),
            )
            .at(format!("output.{name}")),
        };
        reporter.declare(*value, candidate)?;
    }
    for instance in &evaluated.instances {
        if holds_secrets(instance.block) {
            reporter.secret_arguments(instance)?;
            store_of(instance.block).inspect(|store| reporter.store_entry(instance, store));
        }
        reporter.arguments(instance);
    }
    if evaluated.values.has_run_out {
        let cause = anyhow!(
            "the configuration is too costly to evaluate in full, so a secret that is written only there may show"
        );
        reporter
            .report
            .gaps
            .push(Gap::new(GapKind::Expression, cause));
    }
    Ok(reporter.secrets)
}

/// The members and inputs of `value`, at any depth, that can't be judged by their own text.
fn unknown_texts_in(values: &Values, value: Traced) -> Vec<Traced> {
    let (mut pending, mut seen, mut found) = (vec![value], FxHashSet::default(), Vec::new());
    while let Some(inner) = pending.pop() {
        let shape = &**values.shape(inner);
        if !seen.insert(inner.id) {
            continue;
        }
        pending.extend(shape.members());
        if let (Shape::Unknown, Some(recipe)) = (shape, values.recipe(inner)) {
            found.extend((inner.id != value.id).then_some(inner));
            pending.extend(recipe.inputs.iter().map(|(_, input)| *input));
        }
    }
    found
}

impl Reporter<'_> {
    fn declare(&mut self, value: Traced, candidate: Candidate) -> Result<()> {
        let (values, traces) = (self.values, &self.values.traces);
        if let Some(failure) = values
            .traces_of(value)
            .into_iter()
            .find_map(|trace| traces.failure(trace))
        {
            return Err(limits::copy_of(failure)).context("can't evaluate a sensitive expression");
        }
        self.secrets.extend(values.traces_of(value));
        for choice in values.alternatives(value) {
            if !self.declared.insert((choice.id, candidate.origin.clone())) {
                continue;
            }
            let route = candidate
                .route
                .expose()
                .iter()
                .map(String::as_str)
                .chain([candidate.name.expose().as_str()]);
            let route = route
                .chain(traces.names(value.trace))
                .chain(traces.names(choice.trace));
            if let Some(variable) = values
                .root_variable(choice)
                .filter(|_| candidate.claim == Claim::Declared)
            {
                self.variables
                    .add(variable, Claim::Declared, candidate.name.expose(), route);
                continue;
            }
            let json = values.to_json(choice);
            let candidate = candidate.clone().through(route);
            self.report.candidates.push(candidate.with_value(json));
            if let Some((_, original)) = values.original_of(choice) {
                self.declare(*original, candidate)?;
            } else if candidate.claim == Claim::Declared {
                self.report_inputs(choice, &candidate);
                for text in unknown_texts_in(values, choice) {
                    self.report_inputs(text, &candidate);
                }
            }
        }
        Ok(())
    }

    /// What was put into a secret text may be printed on its own.
    fn report_inputs(&mut self, text: Traced, declared: &Candidate) {
        let values = self.values;
        let Some(recipe) = values.recipe(text) else {
            return;
        };
        let is_template = recipe.made_by == MadeBy::Template && values.text(text).is_some();
        // A call or a choice beside the only variable takes nothing from it.
        let named = recipe
            .inputs
            .iter()
            .filter(|(name, _)| !name.is_empty())
            .count();
        for input in &recipe.inputs {
            let rivals = if input.0.is_empty() {
                recipe.inputs.len()
            } else {
                named
            };
            let claim = Claim::Input {
                is_alone: is_template && rivals == 1,
            };
            let spellings = iter::successors(Some(input), |(_, value)| values.original_of(*value));
            self.report
                .candidates
                .extend(spellings.map(|(name, value)| Candidate {
                    claim: claim.clone(),
                    ..declared.with_value(json!({ name: values.to_json(*value) }))
                }));
        }
    }

    fn secret_arguments(
        &mut self,
        Instance {
            block,
            file,
            arguments,
            ..
        }: &Instance,
    ) -> Result<()> {
        let (values, mut found) = (self.values, Vec::new());
        let imports_a_secret = block.kind == "import"
            && block
                .body
                .get("to")
                .is_some_and(|to| id_is_secret(&to.dotted()));
        let holds_arguments = matches!(&*block.kind, "resource" | "data" | "ephemeral");
        values.walk("", *arguments, &mut |key, value| {
            let is_secret =
                holds_arguments && is_secret_argument(key) || imports_a_secret && key == "id";
            // In `set_wo = [{ name = …, value = … }]`, only the value is secret.
            let is_list = values
                .alternatives(value)
                .iter()
                .any(|choice| matches!(**values.shape(*choice), Shape::List(..)));
            found.extend(
                (is_secret && !is_list).then(|| (key, values.get(value, "value").unwrap_or(value))),
            );
            !is_secret || is_list
        });
        found.into_iter().try_for_each(|(name, value)| {
            let origin = format!("{name} in {}", files::shown(file));
            self.declare(
                value,
                Candidate::new(Claim::Declared, origin, name, Value::Null),
            )
        })
    }

    fn store_entry(&mut self, instance: &Instance, store: &SecretStore) {
        let values = self.values;
        let text_of = |name| values.text(values.get(instance.arguments, name)?);
        let is_plain = text_of(store.entry_type).is_some_and(|kind| PLAIN_TYPES.contains(&kind));
        // A name that another resource computes is mostly that of the block or its instance.
        let own_name = instance
            .keys
            .iter()
            .flatten()
            .last()
            .map_or(instance.block.name(), String::as_str);
        let name = text_of(store.name).map_or(
            if store.name.is_empty() { "" } else { own_name },
            store_entry_name,
        );
        let entry = StoreEntry {
            name: Hidden::new(name.to_owned()),
            is_plain,
            secret_keys: Vec::new(),
        };
        for (attribute, value) in store
            .attributes
            .iter()
            .filter_map(|name| Some((name, values.get(instance.arguments, name)?)))
        {
            let address = format!("{}.{attribute}", instance.block.labels.join("."));
            let origin = format!("{address} in {}", files::shown(instance.file));
            let mut failures = values
                .traces_of(value)
                .into_iter()
                .filter_map(|trace| values.traces.failure(trace));
            self.report.gaps.extend(failures.next().map(|failure| {
                Gap::new(
                    GapKind::Expression,
                    anyhow!("can't evaluate {origin}, so a new value of it may show: {failure:#}"),
                )
            }));
            let stored =
                Candidate::new(Claim::Stored(entry.clone()), origin, attribute, Value::Null)
                    .at(address);
            let choices = values.alternatives(value).into_iter();
            self.report
                .candidates
                .extend(choices.map(|choice| stored.with_value(values.to_json(choice))));
            self.secrets
                .extend(values.traces_of(value).into_iter().filter(|_| !is_plain));
        }
    }

    /// All that nothing marks, for the policy to guess from.
    fn arguments(&mut self, instance: &Instance) {
        let (values, block) = (self.values, instance.block);
        let is_marked = |value: Traced| {
            let mut steps = values.traces.upstream([value.trace], |link| {
                matches!(link, Link::Same | Link::Named { .. })
            });
            value.trace != Trace::NONE
                && steps.any(|trace| matches!(values.traces.link(trace), Link::Marked))
        };
        let mut json = values.to_json_without(instance.arguments, &mut |value| {
            let (weight, is_text) = (
                values.weight(value),
                matches!(**values.shape(value), Shape::Scalar(_)),
            );
            is_marked(value)
                || is_text && weight > LONGEST_GUESSED
                || weight > SHARED_WEIGHT && !self.walked.insert(value.id)
        });
        // A variable that is yet to be typed counts by the name that it is put under.
        values.walk("", instance.arguments, &mut |key, value| {
            if let (Some(variable), Shape::Unknown) =
                (values.root_variable(value), &**values.shape(value))
            {
                self.variables.add(
                    variable,
                    Claim::Unmarked,
                    key,
                    values.traces.names(value.trace),
                );
            }
            value.id == instance.arguments.id || values.weight(value) <= SHARED_WEIGHT
        });
        for attribute in store_of(block).iter().flat_map(|store| store.attributes) {
            json.get_mut(attribute).map(Value::take);
        }
        if block.kind == "output" {
            json = json!({ block.name(): json.get_mut("value").map(Value::take) });
        }
        let origin = format!("{} in {}", instance.address, files::shown(instance.file));
        // A local that is too large to be worked out is still guessed from.
        for (name, expr) in &block.body.attributes {
            if let ("locals", Expr::Data(data)) = (&*block.kind, expr)
                && self.shared_data.insert(Arc::as_ptr(data))
            {
                let local = Candidate::new(Claim::Unmarked, &origin, name, Value::Null);
                self.report.candidates.push(local.with_shared_value(data));
            }
        }
        let kind = if block.kind == "resource" {
            kind_of(block)
        } else {
            ""
        };
        self.report
            .candidates
            .push(Candidate::new(Claim::Arguments, origin, kind, json));
    }
}
