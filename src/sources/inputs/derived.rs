//! What functions make of other texts. If such a text held a secret, the result may be one too:
//! `upper(var.token)`, or `split(":", var.login)[1]`.

use std::iter;
use std::mem;
use std::path::Path;
use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::config::{Evaluated, MadeBy, Recipe, SHARED_WEIGHT, Trace, Traced};
use crate::hidden::Hidden;
use crate::inventory::Origin;
use crate::policy::{Candidate, Claim, Report};

/// A shorter result is too common to be searched for on its own. But several of them in a row, as in
/// `join("", reverse(split("", var.token)))`, are made of what they were cut from.
const SHORTEST_RESULT: usize = 8;

/// Reports each result that is known, after those that it is made from. Gives the traces of the
/// unknown ones.
pub fn report_derived(evaluated: &Evaluated, report: &mut Report) -> Vec<Trace> {
    let mut finder = Finder::default();
    for (location, document) in &evaluated.decoded {
        finder.visit(location.file, "", document);
    }
    for instance in &evaluated.instances {
        let file = instance.location.file;
        match instance.arguments.get("value") {
            Some(value) if instance.block.kind == "output" => {
                finder.visit(file, instance.block.name(), value);
            }
            _ => finder.visit(file, "", &instance.arguments),
        }
    }
    let calls = finder.calls.into_iter();
    report
        .candidates
        .extend(calls.filter_map(Call::into_candidate));
    finder.unknown
}

/// One call of a function, with the texts in its result that are used.
struct Call<'a> {
    /// The first that uses any.
    file: &'a Path,
    recipe: &'a Recipe,
    /// Each with the nearest key above it.
    texts: Vec<(&'a str, &'a str)>,
}

impl Call<'_> {
    /// `None` if the function has changed none of its arguments.
    fn into_candidate(self) -> Option<Candidate> {
        let mut arguments = Pieces::by_argument(self.recipe);
        let has_all = |text: &str| arguments.iter().flatten().all(|piece| text.contains(piece));
        let changed = self.texts.iter().filter(|(_, text)| !has_all(text));
        let texts = Vec::from_iter(changed.map(|&(key, text)| json!({ key: text })));
        if texts.is_empty() {
            return None;
        }
        let literals = self.recipe.literals.iter().filter_map(Traced::text);
        arguments.extend(literals.map(|literal| vec![literal.to_owned()]));
        let origin = Origin::in_file("what a function makes of a secret", self.file);
        let claim = Claim::Derived(Hidden::new(arguments));
        let name = source_name(self.recipe);
        Some(Candidate::new(claim, origin, name, Value::Array(texts)))
    }
}

#[derive(Default)]
struct Finder<'a> {
    seen: FxHashSet<usize>,
    calls: Vec<Call<'a>>,
    /// The index of each call, by the address of its recipe.
    by_recipe: FxHashMap<*const Recipe, usize>,
    unknown: Vec<Trace>,
}

impl<'a> Finder<'a> {
    /// `key` is the nearest above `value`.
    fn visit(&mut self, file: &'a Path, key: &'a str, value: &'a Traced) {
        let is_shared = value.recipe().is_some() || value.weight() > SHARED_WEIGHT;
        if is_shared && !self.seen.insert(value.id()) {
            return;
        }
        for (inner, child) in value.children() {
            self.visit(file, inner.unwrap_or(key), child);
        }
        let keys = value.map_members().iter().map(|member| &member.key);
        let inputs = value.inputs().iter().map(|input| &input.value);
        for other in keys.chain(value.parts()).chain(inputs) {
            self.visit(file, key, other);
        }
        let mut short_results = value.parts().iter().filter_map(short_result);
        let is_derived = result(value).is_some() || short_results.nth(1).is_some();
        let (true, Some(recipe)) = (is_derived, value.recipe()) else {
            return;
        };
        let Some(text) = value.text() else {
            return self.unknown.push(value.traces()[1]);
        };
        let at = *self.by_recipe.entry(recipe).or_insert(self.calls.len());
        if at == self.calls.len() {
            let texts = Vec::new();
            self.calls.push(Call {
                file,
                recipe,
                texts,
            });
        }
        let key = if key.is_empty() {
            source_name(recipe)
        } else {
            key
        };
        self.calls[at].texts.push((key, text));
    }
}

/// The name of the first value that went into a call: `login` in `upper(split(":", var.login)[1])`.
fn source_name(recipe: &Recipe) -> &str {
    let first_inputs = iter::successors(recipe.inputs.first(), |one| one.value.inputs().first());
    let mut names = first_inputs.map(|input| input.name.as_str());
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

/// How a function made `value`, if it did more than put values in a row, trim, encode or hash.
fn result(value: &Traced) -> Option<&Recipe> {
    let recipe = value.recipe()?;
    (recipe.made_by == MadeBy::Function && recipe.parts.is_empty()).then_some(recipe)
}

fn short_result(value: &Traced) -> Option<&Recipe> {
    let is_short = value.text()?.len() < SHORTEST_RESULT;
    if is_short { result(value) } else { None }
}

/// The texts that went into a result, each as it was before any encoding.
#[derive(Default)]
struct Pieces {
    arguments: Vec<Vec<String>>,
    /// Those of the argument that is being read.
    texts: Vec<String>,
    added: FxHashSet<*const Recipe>,
}

impl Pieces {
    fn by_argument(recipe: &Recipe) -> Vec<Vec<String>> {
        let mut pieces = Self::default();
        pieces.add_recipe(recipe);
        pieces.arguments.push(pieces.texts);
        pieces.arguments
    }

    fn add_recipe(&mut self, recipe: &Recipe) {
        if !self.added.insert(ptr::from_ref(recipe)) {
            return;
        }
        if recipe.parts.is_empty() {
            for input in &recipe.inputs {
                self.add(&input.value);
                self.arguments.push(mem::take(&mut self.texts));
            }
        }
        for part in &recipe.parts {
            self.add(part);
        }
    }

    fn add(&mut self, value: &Traced) {
        let is_plain = value.original().is_none() && value.parts().is_empty();
        match value.recipe() {
            Some(recipe) if !is_plain || short_result(value).is_some() => self.add_recipe(recipe),
            _ => self.texts.extend(value.text().map(str::to_owned)),
        }
    }
}
