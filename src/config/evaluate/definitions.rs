//! One module's definitions, by name.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::scope::Location;
use crate::config::modules::{Module, ModuleFile};
use crate::config::tree::{Block, Expr};
use crate::config::variable::Variable;

/// A name has more than one definition where a file overrides another. Its value is then one of theirs.
#[derive(Default)]
pub struct Definitions<'a> {
    pub variables: BTreeMap<&'a str, Variable<'a>>,
    locals: FxHashMap<&'a str, Vec<(Location<'a>, &'a Expr)>>,
    /// By their kind and their two labels, of which the second may be empty.
    blocks: FxHashMap<[&'a str; 3], Vec<(Location<'a>, &'a Block)>>,
    /// All of them, in the order of their files.
    pub in_order: Vec<(Location<'a>, &'a Block)>,
    /// The index of the module that each call is of.
    pub called: BTreeMap<&'a str, usize>,
}

impl<'a> Definitions<'a> {
    /// For each of `modules`, from its files for which `counts` holds.
    pub fn of_all(modules: &'a [Module], counts: impl Fn(&ModuleFile) -> bool) -> Vec<Self> {
        let mut all = Vec::from_iter(modules.iter().map(|module| Self::of(module, &counts)));
        for (index, module) in modules.iter().enumerate() {
            for (caller, name) in &module.callers {
                all[*caller].called.insert(name, index);
            }
        }
        all
    }

    fn of(module: &'a Module, counts: impl Fn(&ModuleFile) -> bool) -> Self {
        let mut definitions = Self {
            variables: module.variables(),
            ..Self::default()
        };
        for file in module.files.iter().filter(|file| counts(file)) {
            for block in &file.body.blocks {
                definitions.add(file, block);
            }
        }
        definitions
    }

    fn add(&mut self, file: &'a ModuleFile, block: &'a Block) {
        let location = |line: Option<usize>| Location {
            file: &file.path,
            line,
        };
        if block.kind == "locals" {
            for (at, (name, expr)) in block.body.attributes.iter().enumerate() {
                let definition = (location(block.body.line(at)), expr);
                self.locals.entry(name).or_default().push(definition);
            }
        }
        let label = |at: usize| block.labels.get(at).map_or("", String::as_str);
        let same_name = self.blocks.entry([&block.kind, label(0), label(1)]);
        same_name.or_default().push((location(block.line), block));
        self.in_order.push((location(block.line), block));
    }

    pub fn local(&self, name: &str) -> &[(Location<'a>, &'a Expr)] {
        self.locals.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn blocks(&self, key: [&str; 3]) -> Vec<(Location<'a>, &'a Block)> {
        let blocks: &FxHashMap<[&str; 3], Vec<(Location<'a>, &'a Block)>> = &self.blocks;
        blocks.get(&key).cloned().unwrap_or_default()
    }
}
