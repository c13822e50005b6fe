//! What functions make of other texts. If such a text held a secret, the result may be one too:
//! `upper(var.token)`, or `split(":", var.login)[1]`.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::config::{Evaluated, Instance, Link, MadeBy, Recipe, SHARED_WEIGHT, Trace, Traced};
use crate::files;
use crate::hidden::Hidden;
use crate::policy::{Candidate, Claim, Report};

/// Reports each result that is known, after those that it is made from. Gives the traces of the
/// unknown ones that a marked value goes into.
pub fn report_derived(evaluated: &Evaluated, report: &mut Report) -> Vec<Trace> {
    let mut finder = Finder::default();
    for instance in &evaluated.instances {
        finder.visit(instance, "", &instance.arguments);
    }
    report
        .candidates
        .extend(finder.calls.into_iter().filter_map(Call::into_candidate));
    let mut unknown = finder.unknown;
    if !unknown.is_empty() {
        let keeps_text =
            |link: &Link| link.is_data_flow_in_expressions() && !matches!(link, Link::About);
        let is_marked = |link: &Link| matches!(link, Link::Marked);
        let secrets = evaluated.traces.downstream(is_marked, keeps_text);
        unknown.retain(|trace| secrets.has(*trace));
    }
    unknown
}

/// One call of a function, with the texts in its result that are used.
struct Call<'a> {
    /// The first that uses any.
    instance: &'a Instance<'a>,
    recipe: &'a Recipe,
    /// Each with the nearest key above it.
    texts: Vec<(&'a str, &'a str)>,
}

impl Call<'_> {
    /// `None` if the function has changed none of its arguments.
    fn into_candidate(self) -> Option<Candidate> {
        let mut pieces = Vec::new();
        for input in &self.recipe.inputs {
            add_pieces(&input.value, &mut pieces);
            pieces.push(String::new());
        }
        let has_all = |text: &str| pieces.iter().all(|piece| text.contains(piece));
        let changed = self.texts.iter().filter(|(_, text)| !has_all(text));
        let texts = Vec::from_iter(changed.map(|&(key, text)| json!({ key: text })));
        if texts.is_empty() {
            return None;
        }
        let file = files::shown(self.instance.location.file);
        let origin = format!("{} in {file}, made of a secret", self.instance.address);
        let claim = Claim::Derived(Hidden::new(pieces));
        Some(Candidate::new(
            claim,
            origin,
            self.texts[0].0,
            Value::Array(texts),
        ))
    }
}

#[derive(Default)]
struct Finder<'a> {
    seen: FxHashSet<usize>,
    calls: Vec<Call<'a>>,
    /// The index of each call, by the address of its recipe.
    by_recipe: FxHashMap<usize, usize>,
    unknown: Vec<Trace>,
}

impl<'a> Finder<'a> {
    /// `key` is the nearest above `value`.
    fn visit(&mut self, instance: &'a Instance, key: &'a str, value: &'a Traced) {
        let is_shared = value.recipe().is_some() || value.weight() > SHARED_WEIGHT;
        if is_shared && !self.seen.insert(value.id()) {
            return;
        }
        for (inner, child) in value.children() {
            self.visit(instance, inner.unwrap_or(key), child);
        }
        let keys = value.map_members().iter().map(|member| &member.key);
        let inputs = value.inputs().iter().map(|input| &input.value);
        for other in keys.chain(value.parts()).chain(inputs) {
            self.visit(instance, "", other);
        }
        let is_by_function = value.made_by() == Some(MadeBy::Function) && value.parts().is_empty();
        let Some(recipe) = value.recipe().filter(|_| is_by_function) else {
            return;
        };
        let Some(text) = value.text() else {
            return self.unknown.push(value.traces()[1]);
        };
        let at = self.by_recipe.entry(std::ptr::from_ref(recipe).addr());
        let at = *at.or_insert(self.calls.len());
        if at == self.calls.len() {
            let texts = Vec::new();
            self.calls.push(Call {
                instance,
                recipe,
                texts,
            });
        }
        self.calls[at].texts.push((key, text));
    }
}

/// The texts that stand in a row in `value`, each as it was before any encoding.
fn add_pieces(value: &Traced, pieces: &mut Vec<String>) {
    if let Some(original) = value.original() {
        add_pieces(&original.value, pieces);
    } else if value.parts().is_empty() {
        pieces.extend(value.text().map(str::to_owned));
    }
    for part in value.parts() {
        add_pieces(part, pieces);
    }
}
