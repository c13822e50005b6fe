//! Works out each instance of each block.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::collections::Member;
use super::data::SMALL_INPUT_BYTES;
use super::expressions::{Cache, Marked, RootInputs, Scope};
use super::left_out::LeftOut;
use super::names::{self, Evaluator, Names, Repetition, scope_in};
use super::traces::{Link, Reference, Trace};
use super::values::{Traced, Values};
use crate::config::modules::{Module, ROOT};
use crate::config::scalars::FileReader;
use crate::config::tree::{Block, Body, Expr};
use crate::limits;

pub struct Instance<'a> {
    /// With its modules, and without instance keys.
    pub address: Arc<str>,
    /// Of its modules and itself. `None` if one is not known.
    pub keys: Option<Vec<String>>,
    /// False under a `count` of 0 and the like.
    pub exists: bool,
    pub is_in_root: bool,
    pub file: &'a Path,
    pub block: &'a Block,
    /// An object, in which nested blocks are lists. Of a variable or output, only the `value`.
    pub arguments: Traced,
}

pub struct Evaluated<'a> {
    pub values: Values,
    pub instances: Vec<Instance<'a>>,
    pub marked: Vec<Marked<'a>>,
    /// The same with the unmarked secrets that a known condition or an empty collection leaves out, if there are any.
    pub earlier: Option<Box<Self>>,
}

/// The blocks that mark a value, and those for which `is_urgent` holds, come first, so that the
/// others can't use up the limit on what is worked out.
pub fn evaluate<'a>(
    modules: &'a [Module],
    inputs: RootInputs<'a>,
    is_urgent: fn(&Block) -> bool,
) -> Result<Evaluated<'a>> {
    let once = |most_bytes, start| evaluate_once(modules, inputs, is_urgent, most_bytes, start);
    // Taking a large input apart costs many times its size, so that is done only for a secret.
    let mut most_bytes = SMALL_INPUT_BYTES;
    let mut first = once(most_bytes, Default::default())?;
    if first.0.has_failed_secret(is_urgent) {
        drop(first);
        most_bytes = limits::FILE_BYTES;
        first = once(most_bytes, Default::default())?;
    }
    let (mut now, cache, left_out) = first;
    if let Some(left_out) = left_out.take_back(&now.values) {
        let again = once(most_bytes, (cache.templates_only(), left_out))?;
        now.earlier = Some(Box::new(again.0));
    }
    Ok(now)
}

impl Evaluated<'_> {
    fn has_failed_secret(&self, is_urgent: fn(&Block) -> bool) -> bool {
        let has_failed = |value: Traced| {
            let mut traces = self.values.traces_of(value).into_iter();
            traces.any(|trace| self.values.traces.failure(trace).is_some())
        };
        let mut instances = self.instances.iter();
        self.marked.iter().any(|marked| has_failed(marked.value))
            || instances.any(|instance| has_failed(instance.arguments) && is_urgent(instance.block))
    }
}

fn evaluate_once<'a>(
    modules: &'a [Module],
    inputs: RootInputs<'a>,
    is_urgent: fn(&Block) -> bool,
    most_bytes: u64,
    (cache, left_out): (Cache, LeftOut),
) -> Result<(Evaluated<'a>, Cache, LeftOut)> {
    let mut evaluator = Evaluator {
        names: Names::new(modules, inputs),
        values: Values::default(),
        marked: Vec::new(),
        files: FileReader {
            root: &modules[ROOT].folder,
            most_bytes,
        },
        look_up: names::look_up,
        cache,
        left_out,
    };
    evaluator.call_modules()?;
    let blocks_of = |module: &'a Module| {
        let blocks = module.files.iter().flat_map(|file| {
            file.body
                .blocks
                .iter()
                .map(|block| (file.path.as_path(), block))
        });
        let (urgent, others): (Vec<_>, Vec<_>) =
            blocks.partition(|(_, block)| has_mark(block) || is_urgent(block));
        [urgent, others]
    };
    let blocks: Vec<_> = modules.iter().map(blocks_of).collect();
    let (mut instances, mut prefixes) = (Vec::new(), FxHashSet::default());
    for module in 0..evaluator.names.instances.len() {
        for &(file, block) in &blocks[evaluator.names.instances[module].module][0] {
            evaluator.add_instances(module, file, block, &mut instances);
        }
    }
    evaluator.files.most_bytes = SMALL_INPUT_BYTES;
    for module in 0..evaluator.names.instances.len() {
        // Past the limit, one instance of a call stands for all.
        let is_first = prefixes.insert(evaluator.names.instances[module].prefix.clone());
        if is_first || evaluator.values.spend_on(1).is_ok() {
            for &(file, block) in &blocks[evaluator.names.instances[module].module][1] {
                evaluator.add_instances(module, file, block, &mut instances);
            }
        }
    }
    let Evaluator {
        mut values,
        marked,
        cache,
        left_out,
        ..
    } = evaluator;
    lead_references_to_arguments(&mut values, &instances);
    let evaluated = Evaluated {
        values,
        instances,
        marked,
        earlier: None,
    };
    Ok((evaluated, cache, left_out))
}

fn has_mark(block: &Block) -> bool {
    let mut has_mark = false;
    block.body.visit(&mut |name, value| {
        has_mark |= matches!(name, "sensitive" | "ephemeral") && block.kind == "output";
        value.walk(name, &mut |_, part| {
            has_mark |= matches!(part, Expr::Call(function, _) if function == "sensitive")
        });
    });
    has_mark
}

/// An argument that is read back is that argument. A computed attribute may repeat any.
fn lead_references_to_arguments(values: &mut Values, instances: &[Instance]) {
    let mut by_address: FxHashMap<&str, Vec<Traced>> = FxHashMap::default();
    for instance in instances {
        by_address
            .entry(&instance.address)
            .or_default()
            .push(instance.arguments);
    }
    let mut joined: FxHashMap<_, Trace> = FxHashMap::default();
    for (reference, trace) in std::mem::take(&mut values.references) {
        let attribute = reference.steps.first().cloned().unwrap_or_default();
        let all = by_address.get(&*reference.address).into_iter().flatten();
        let arguments = *joined
            .entry((reference.address, attribute.clone()))
            .or_insert_with(|| {
                let inputs: Vec<Traced> = all
                    .map(|all| values.get(*all, &attribute).unwrap_or(*all))
                    .collect();
                values.trace_of(Link::Made, &inputs)
            });
        values.traces.set_arguments(trace, arguments);
    }
}

impl<'a> Evaluator<'a> {
    /// From the root down, so that a long chain of modules is never followed in one go.
    fn call_modules(&mut self) -> Result<()> {
        let mut next = ROOT;
        while next < self.names.instances.len() {
            let contents = self.names.contents_of(next);
            limits::check_count(next, limits::MODULE_INSTANCES)
                .context("can't expand the modules into their instances")?;
            for name in contents.variables.keys().filter(|_| next != ROOT) {
                self.variable(next, name);
            }
            for name in contents.called.keys() {
                self.children(next, name);
            }
            next += 1;
        }
        Ok(())
    }

    fn add_instances(
        &mut self,
        module: usize,
        file: &'a Path,
        block: &'a Block,
        instances: &mut Vec<Instance<'a>>,
    ) {
        let is_repeatable = !matches!(&*block.kind, "locals" | "variable" | "output");
        let no_body = Body::default();
        let repetitions = self.repetitions(
            if is_repeatable { &block.body } else { &no_body },
            &scope_in(module, file),
        );
        let address: Arc<str> =
            format!("{}{}", self.names.instances[module].prefix, block.address()).into();
        for Repetition {
            scope,
            keys,
            exists,
        } in repetitions
        {
            let arguments = match &*block.kind {
                "variable" if module == ROOT => return,
                "variable" => vec![member(block.name(), self.variable(module, block.name()))],
                "output" => vec![member("value", self.output(module, block.name()))],
                "locals" => block
                    .body
                    .attributes
                    .iter()
                    .map(|(name, _)| member(name, self.local(module, name)))
                    .collect(),
                "resource" | "data" | "ephemeral" => {
                    let (address, steps) = (Arc::clone(&address), Vec::new());
                    let own = self.values.resource(Reference { address, steps }, false);
                    self.members(&block.body, &scope.with("self", own))
                }
                _ => self.members(&block.body, &scope),
            };
            let outer = &self.names.instances[module];
            instances.push(Instance {
                address: Arc::clone(&address),
                keys: outer.keys_with(keys),
                exists: outer.exists && exists,
                is_in_root: module == ROOT,
                file,
                block,
                arguments: self.values.object(arguments, Values::one_of),
            });
        }
    }

    fn members(&mut self, body: &Body, scope: &Scope<'a>) -> Vec<Member> {
        let mut members = Vec::new();
        for (name, expr) in &body.attributes {
            // The whole collection would be worked out again for each of its members.
            let each = (name == "for_each").then(|| scope.get("each")).flatten();
            let value = match each {
                Some(each) => self.values.pick(each, Some("key")),
                None if name == "depends_on" => continue,
                None => self.value_under(name, expr, scope),
            };
            members.push(member(name, value));
        }
        let mut nested: FxHashMap<&str, Vec<Member>> = FxHashMap::default();
        for block in &body.blocks {
            let mut bodies = vec![(&block.body, scope.clone())];
            if let ("dynamic", Some(collection)) = (&*block.kind, block.body.get("for_each")) {
                let name = block
                    .body
                    .get("iterator")
                    .map_or(block.name().to_owned(), Expr::dotted);
                let iterations = self.iterations(collection, false, scope);
                let contents = |each: &Member| {
                    block
                        .body
                        .blocks("content")
                        .map(|content| (&content.body, scope.with(&name, each.value)))
                        .collect::<Vec<_>>()
                };
                bodies = iterations.iter().flat_map(contents).collect();
                let is_left_out = iterations.is_empty() && self.left_out.may_try(collection);
                for content in block.body.blocks("content").filter(|_| is_left_out) {
                    let scope = scope.with(&name, self.values.unknown(&[])).only_if(false);
                    for Member { value, .. } in self.members(&content.body, &scope) {
                        self.left_out.add(collection, value);
                    }
                }
            }
            let blocks = nested.entry(block.key()).or_default();
            for (body, scope) in bodies {
                let inner = self.members(body, &scope);
                let inner = self.values.object(inner, Values::one_of);
                blocks.push(member("", inner.one_of_many(block.kind == "dynamic")));
            }
        }
        members.extend(
            nested
                .into_iter()
                .map(|(name, blocks)| member(name, self.values.list(blocks))),
        );
        members
    }
}

fn member(key: &str, value: Traced) -> Member {
    Member {
        key: Some(Value::from(key)),
        value,
    }
}
