//! Evaluates one argument at a time with the values of a plan, for `diff`.

use rustc_hash::FxHashMap;

use super::evaluator::{Evaluator, Repetition, Site, site};
use super::inputs::Inputs;
use super::names::undefined;
use super::scope::{Location, Scope};
use super::value::{Member, Number, Traced};
use crate::config::modules::{Module, ROOT};
use crate::config::tree::Block;

/// Tells what an argument will be once a plan is applied, as far as that is certain.
pub struct Predictor<'a> {
    evaluator: Evaluator<'a>,
    /// By the calling instance, the name of the call and the key.
    children: FxHashMap<(usize, &'a str, String), usize>,
    /// The value of each `for_each`, by its module instance.
    collections: FxHashMap<(usize, Site), Traced>,
}

impl<'a> Predictor<'a> {
    /// The `inputs` have the plan.
    pub fn new(modules: &'a [Module], inputs: Inputs<'a>) -> Self {
        Self {
            evaluator: Evaluator::new(modules, inputs),
            children: FxHashMap::default(),
            collections: FxHashMap::default(),
        }
    }

    /// An argument or the nested blocks of the instance with these `keys`, those of its modules first.
    /// `None` if the configuration does not set it.
    pub fn argument(&mut self, address: &str, keys: &[String], name: &str) -> Option<Traced> {
        self.evaluator.values.budget.start_block();
        let Some((block, scope)) = self.find(address, keys) else {
            return Some(undefined());
        };
        if block.kind == "output" {
            return Some(self.evaluator.output(scope.instance, block.name()));
        }
        self.evaluator.argument(&block.body, name, &scope)
    }

    /// Whether it has taken an error for possible only because a plan's list may be a set.
    pub fn wants_schemas(&self) -> bool {
        self.evaluator.wants_schemas
    }

    pub fn object(&mut self, members: Vec<Member>) -> Traced {
        self.evaluator.values.object(members)
    }

    fn find(&mut self, address: &str, keys: &[String]) -> Option<(&'a Block, Scope<'a>)> {
        self.evaluator.modules.first()?;
        let mut keys = keys.iter();
        let mut instance = ROOT;
        let steps = Vec::from_iter(address.split('.'));
        let mut steps = &steps[..];
        while let ["module", name, rest @ ..] = steps {
            let (location, call) = self.block(instance, ["module", name, ""])?;
            instance = if call.body.is_repeated() {
                self.child(instance, location, call, keys.next()?)?
            } else {
                self.evaluator.children(instance, name)?.first
            };
            steps = rest;
        }
        let (location, block) = match *steps {
            ["output", name] => self.block(instance, ["output", name, ""]),
            [kind, name] => self.block(instance, ["resource", kind, name]),
            [mode, kind, name] => self.block(instance, [mode, kind, name]),
            _ => None,
        }?;
        let scope = Scope::new(instance, location);
        if !block.body.is_repeated() {
            return Some((block, scope));
        }
        Some((block, self.repetition(block, &scope, keys.next()?)?.scope))
    }

    /// `None` for one that a file overrides.
    fn block(&self, instance: usize, key: [&str; 3]) -> Option<(Location<'a>, &'a Block)> {
        match self.evaluator.definitions_of(instance).blocks(key)[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    fn child(
        &mut self,
        instance: usize,
        location: Location<'a>,
        call: &'a Block,
        key: &str,
    ) -> Option<usize> {
        let identity = (instance, call.name(), key.to_owned());
        if let Some(child) = self.children.get(&identity) {
            return Some(*child);
        }
        let module = *self
            .evaluator
            .definitions_of(instance)
            .called
            .get(call.name())?;
        let repetition = self.repetition(call, &Scope::new(instance, location), key)?;
        let child = self
            .evaluator
            .add_child(call.name(), module, &repetition, true);
        self.children.insert(identity, child);
        Some(child)
    }

    /// The plan has this `key`, whether or not the evaluator can tell all of the block's instances.
    fn repetition(
        &mut self,
        block: &Block,
        scope: &Scope<'a>,
        key: &str,
    ) -> Option<Repetition<'a>> {
        let evaluator = &mut self.evaluator;
        let Some(expr) = block.body.get("for_each") else {
            let index = Number::parse(key)?.of_unknown_precision();
            return Some(evaluator.counted(index.into(), scope));
        };
        let collection = self.collections.entry((scope.instance, site(expr)));
        let collection = collection
            .or_insert_with(|| evaluator.value(expr, scope))
            .clone();
        let key = Traced::from(key);
        let value = if collection.is_list() {
            key.clone()
        } else {
            let value = evaluator.values.index(&collection, &key);
            evaluator.values.or_unknown(value, &[collection])
        };
        Some(evaluator.for_each(key, value, scope))
    }
}
