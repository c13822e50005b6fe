//! What the configuration declares secret or puts into a store, and the rest of its arguments, in
//! every instance of every module.

use std::iter;
use std::sync::Arc;

use anyhow::anyhow;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::unknown_values::{computed_unknown, unknown_texts_in};
use super::variable_claims::VariableClaims;
use crate::config::{
    Block, Evaluated, Expr, Input, Instance, Link, Location, MadeBy, Marked, MarkedBy,
    SHARED_WEIGHT, Trace, TraceSet, Traced,
};
use crate::hidden::Hidden;
use crate::inventory::Origin;
use crate::policy::{
    Candidate, Claim, Gap, GapKind, InputRole, MarkCause, PLAIN_TYPES, Policy, Report, SecretStore,
    StoreEntry, id_is_secret, is_secret_argument, secret_store, store_entry_name,
};
use crate::syntax::name_of_pair;

/// A longer text that nothing marks is left to the detectors.
const LONGEST_GUESSED: u64 = 1_000_000;

/// The values that a configuration declares secret or puts into a store.
#[derive(Default)]
pub struct Secrets {
    pub all: Vec<Trace>,
    /// The declared ones that are computed from what the evaluator does not know.
    pub unheld: Vec<Trace>,
    /// Whether any is not known in full.
    pub has_unknown: bool,
}

pub struct Reporter<'a> {
    evaluated: &'a Evaluated<'a>,
    variables: &'a mut VariableClaims,
    report: &'a mut Report,
    secrets: Secrets,
    declared: FxHashSet<(usize, Origin)>,
    /// For each declaration, the ids of the values whose inputs are reported. Its instances share many.
    inputs_reported: FxHashMap<Candidate, FxHashSet<usize>>,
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

/// Whether a secret may be guessed in `expr` under `key`: `password = var.word`, a URL with a login, or a
/// list with `{ name = "DB_PASSWORD", value = "marigold" }`.
pub fn may_be_guessed(key: &str, expr: &Expr) -> bool {
    let is_secret_pair = |item: &Expr| {
        let Expr::Object(entries) = item else {
            return false;
        };
        let entries = entries.iter();
        name_of_pair(entries.map(|(key, value)| (key.as_str().unwrap_or_default(), value)))
            .and_then(|(_, name)| name.as_str())
            .is_some_and(Policy::may_name_a_secret)
    };
    match expr {
        Expr::Literal(Value::String(text)) => Policy::may_guess_in(key, text),
        Expr::List(items) if items.iter().any(is_secret_pair) => true,
        _ => Policy::may_name_a_secret(key),
    }
}

impl<'a> Reporter<'a> {
    pub fn new(
        evaluated: &'a Evaluated,
        variables: &'a mut VariableClaims,
        report: &'a mut Report,
    ) -> Self {
        Self {
            evaluated,
            variables,
            report,
            secrets: Secrets::default(),
            declared: FxHashSet::default(),
            inputs_reported: FxHashMap::default(),
            walked: FxHashSet::default(),
            shared_data: FxHashSet::default(),
        }
    }

    /// Reports the secrets, and then all arguments for the policy to guess from.
    pub fn report_all(mut self) -> Secrets {
        self.report_secrets(|_| true);
        let is_unchanged = |link: &Link| matches!(link, Link::Same | Link::Named { .. });
        let marked = self
            .evaluated
            .traces
            .downstream(|_, link| matches!(link, Link::Marked), is_unchanged);
        for instance in &self.evaluated.instances {
            self.arguments(instance, &marked);
        }
        if let Some(location) = self.evaluated.too_costly {
            let cause = anyhow!(
                "{location} is too costly to evaluate in full, so a secret that is written only there may show"
            );
            self.report.gaps.push(Gap::new(GapKind::Expression, cause));
        }
        self.secrets
    }

    /// Reports the declared and stored values for which `is_wanted` holds.
    pub fn report_secrets(&mut self, is_wanted: impl Fn(&Traced) -> bool) {
        let evaluated = self.evaluated;
        for marked in evaluated.marked.iter().filter(|one| is_wanted(&one.value)) {
            self.declare(&marked.value, marked_candidate(marked), marked.location);
        }
        for instance in &evaluated.instances {
            if !holds_secrets(instance.block) {
                continue;
            }
            for (name, value) in secret_arguments(instance) {
                let origin = Origin::in_file(name, instance.location.file);
                let candidate = Candidate::new(Claim::Declared, origin, name, Value::Null);
                if is_wanted(value) {
                    self.declare(value, candidate, instance.location);
                }
            }
            if let Some(store) = store_of(instance.block) {
                self.store_entry(instance, store, &is_wanted);
            }
        }
    }

    fn declare(&mut self, value: &Traced, candidate: Candidate, location: Location) {
        let traces = &self.evaluated.traces;
        let [whole, inner] = value.traces();
        self.secrets.all.extend([whole, inner]);
        self.secrets.has_unknown |= !value.is_known();
        let has_failed = self.has_failed(value, candidate.name.expose(), location);
        if has_failed || computed_unknown(traces, value) {
            let is_marked = matches!(traces.link(whole), Link::Marked);
            let unheld = &mut self.secrets.unheld;
            unheld.push(if is_marked { whole } else { inner });
        }
        self.declare_texts(value, candidate);
    }

    /// Warns if something that goes into the secret `name` could not be evaluated.
    fn has_failed(&mut self, value: &Traced, name: &str, location: Location) -> bool {
        let traces = &self.evaluated.traces;
        let failure = value
            .traces()
            .into_iter()
            .find_map(|one| traces.failure(one));
        if let Some(failure) = failure {
            let cause = anyhow!(
                "can't evaluate {name} in {location}, so it may show where tfsafe does not expect it: {failure:#}"
            );
            self.report.gaps.push(Gap::new(GapKind::Expression, cause));
        }
        failure.is_some()
    }

    fn declare_texts(&mut self, value: &Traced, candidate: Candidate) {
        let traces = &self.evaluated.traces;
        let is_variable = self.evaluated.root_variable(value).is_some();
        let choices = if is_variable && candidate.claim == Claim::Declared {
            std::slice::from_ref(value)
        } else {
            value.alternatives()
        };
        for choice in choices {
            if !self
                .declared
                .insert((choice.id(), candidate.origin.clone()))
            {
                continue;
            }
            let route = candidate.route.expose().iter().map(String::as_str);
            let route = route
                .chain([candidate.name.expose().as_str()])
                .chain(traces.names(value.trace))
                .chain(traces.names(choice.trace));
            if let Some(variable) = self.evaluated.root_variable(choice)
                && candidate.claim == Claim::Declared
            {
                self.variables
                    .add(variable, Claim::Declared, candidate.name.expose(), route);
                continue;
            }
            let candidate = candidate.clone().through(route);
            self.add(&candidate, choice);
            if let Some(original) = choice.original() {
                self.declare_texts(&original.value, candidate);
            } else if candidate.claim == Claim::Declared {
                self.report_inputs(choice, &candidate);
                let reported = self.inputs_reported.entry(candidate.clone()).or_default();
                for text in unknown_texts_in(choice, reported) {
                    self.report_inputs(text, &candidate);
                }
            }
        }
    }

    /// Reports `value`, or each text that it may be.
    fn add(&mut self, candidate: &Candidate, value: &Traced) {
        let candidates = &mut self.report.candidates;
        match value.possible_texts() {
            Some(texts) if !value.is_known() => {
                candidates.extend(texts.into_iter().map(|text| candidate.with_value(text)))
            }
            _ => candidates.push(candidate.with_value(value.possible_json())),
        }
    }

    /// What was put into a secret text may be printed on its own.
    fn report_inputs(&mut self, text: &Traced, declared: &Candidate) {
        if text.encoded().is_some() {
            return;
        }
        let inputs = text.inputs();
        let is_template =
            text.made_by() == Some(MadeBy::Template) && text.possible_texts().is_some();
        // A call or a choice beside the only variable takes nothing from it.
        let named = inputs.iter().filter(|input| !input.name.is_empty()).count();
        for input in inputs {
            let rivals = if input.name.is_empty() {
                inputs.len()
            } else {
                named
            };
            let role = if is_template && rivals == 1 {
                InputRole::Alone
            } else {
                InputRole::AmongOthers
            };
            for input in iter::successors(Some(input), |one| one.value.original()) {
                self.report_input(input, role, declared);
            }
        }
        if let Some(input) = changed_input(text) {
            self.report_input(input, InputRole::Changed, declared);
        }
    }

    fn report_input(
        &mut self,
        Input { name, value }: &Input,
        role: InputRole,
        declared: &Candidate,
    ) {
        self.report.candidates.push(Candidate {
            claim: Claim::Input(role),
            ..declared.with_value(json!({ name: value.possible_json() }))
        });
    }

    fn store_entry(
        &mut self,
        instance: &Instance,
        store: &SecretStore,
        is_wanted: impl Fn(&Traced) -> bool,
    ) {
        let text_of = |name| instance.arguments.get(name)?.text();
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
        for attribute in store.attributes {
            let Some(value) = instance
                .arguments
                .get(attribute)
                .filter(|one| is_wanted(one))
            else {
                continue;
            };
            let address = format!("{}.{attribute}", instance.block.labels.join("."));
            let origin = Origin::in_file(&*address, instance.location.file);
            self.has_failed(value, &address, instance.location);
            let stored =
                Candidate::new(Claim::Stored(entry.clone()), origin, attribute, Value::Null)
                    .at(address);
            for choice in value.alternatives() {
                self.add(&stored, choice);
            }
            self.secrets.has_unknown |= !value.is_known();
            if !is_plain {
                self.secrets.all.extend(value.traces());
            }
        }
    }

    /// All that nothing marks, for the policy to guess from.
    fn arguments(&mut self, instance: &Instance, marked: &TraceSet) {
        let traces = &self.evaluated.traces;
        let block = instance.block;
        let mut json = instance.arguments.possible_json_without(&mut |value| {
            let is_text = value.spelling().is_some() && value.encoded().is_none();
            marked.has(value.trace)
                || is_text && value.weight() > LONGEST_GUESSED
                || value.weight() > SHARED_WEIGHT && !self.walked.insert(value.id())
        });
        // A variable that is yet to be typed counts by the name that it is put under.
        instance.arguments.walk("", &mut |key, value| {
            if let Some(variable) = self.evaluated.root_variable(value)
                && value.is_unknown()
            {
                let route = traces.names(value.trace);
                self.variables.add(variable, Claim::Unmarked, key, route);
            }
            let is_whole = value.id() == instance.arguments.id();
            !value.is_known() && (is_whole || value.weight() <= SHARED_WEIGHT)
        });
        for attribute in store_of(block).iter().flat_map(|store| store.attributes) {
            json.get_mut(attribute).map(Value::take);
        }
        if block.kind == "output" {
            json = json!({ block.name(): json.get_mut("value").map(Value::take) });
        }
        let origin = Origin::in_file(instance.address.as_str(), instance.location.file);
        // A local that is too large to be evaluated is still guessed from.
        for (name, expr) in &block.body.attributes {
            if let ("locals", Expr::Data(data)) = (&*block.kind, expr)
                && self.shared_data.insert(Arc::as_ptr(data))
            {
                let local = Candidate::new(Claim::Unmarked, origin.clone(), name, Value::Null);
                self.report.candidates.push(local.with_shared_value(data));
            }
        }
        let kind = if block.kind == "resource" {
            kind_of(block)
        } else {
            ""
        };
        let arguments = Candidate::new(Claim::Arguments, origin, kind, json);
        // An output's name is the key of its value already.
        let holder = match &*block.kind {
            "output" => "output",
            "locals" => "local",
            _ => instance.address.as_str(),
        };
        self.report.candidates.push(arguments.inside(holder));
    }
}

/// The one text of which functions have made `text`: `var.x` in `lower(replace(var.x, " ", "_"))`.
fn changed_input(text: &Traced) -> Option<&Input> {
    fn only_input(made: &Traced) -> Option<&Input> {
        let [only] = made.inputs() else {
            return None;
        };
        let is_changed = matches!(made.made_by()?, MadeBy::Function | MadeBy::Respelling);
        (is_changed && only.value.text().is_some()).then_some(only)
    }
    iter::successors(only_input(text), |input| only_input(&input.value)).last()
}

fn marked_candidate(
    Marked {
        by, name, location, ..
    }: &Marked,
) -> Candidate {
    let candidate = |claim, origin: Origin| Candidate::new(claim, origin, name, Value::Null);
    match by {
        MarkedBy::Call => candidate(Claim::Declared, Origin::in_file(name, location.file)),
        MarkedBy::Variable(call) => candidate(
            Claim::Declared,
            format!("var.{name} of module {call}").into(),
        ),
        // As in a state, the mark may stem from a value that `--allow` frees.
        MarkedBy::Output => {
            let origin = Origin::in_file(format!("output.{name}"), location.file);
            candidate(Claim::Marked(MarkCause::Whole), origin).at(format!("output.{name}"))
        }
    }
}

/// The values that are secret by the name that they stand under, each with that name.
fn secret_arguments<'i>(
    Instance {
        block, arguments, ..
    }: &'i Instance,
) -> Vec<(&'i str, &'i Traced)> {
    let mut found = Vec::new();
    let target = block.body.get("to");
    let imports_a_secret =
        block.kind == "import" && target.is_some_and(|to| id_is_secret(&to.dotted()));
    let holds_arguments = matches!(&*block.kind, "resource" | "data" | "ephemeral");
    arguments.walk("", &mut |key, value| {
        let is_secret =
            holds_arguments && is_secret_argument(key) || imports_a_secret && key == "id";
        // In `set_wo = [{ name = …, value = … }]`, only the value is secret.
        if !is_secret || value.alternatives().iter().any(Traced::is_list) {
            return true;
        }
        found.push((key, value.get("value").unwrap_or(value)));
        false
    });
    found
}
