//! The state of one evaluation.

use std::mem;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::functions::Resources;
use super::inputs::Inputs;
use super::scope::{Location, Scope};
use super::value::{Status, Traced, Type, Values};
use crate::config::modules::{Module, ModuleFile, ROOT};
use crate::config::tree::Expr;

pub struct Evaluator<'a> {
    pub modules: &'a [Module],
    /// One for each of the `modules`.
    pub definitions: Vec<Arc<Definitions<'a>>>,
    pub inputs: Inputs<'a>,
    /// The root module's first. The others are added as their calls are looked at.
    pub instances: Vec<ModuleInstance<'a>>,
    pub values: Values,
    pub resources: Resources,
    pub marked: Vec<Marked<'a>>,
    /// The documents that were computed and then decoded. What is in them no longer leads to their recipes.
    pub decoded: Vec<(Location<'a>, Traced)>,
    /// Their whole values, with their names.
    pub root_variables: Vec<(Traced, String)>,
    pub cache: Cache,
    /// The outcome of a `try` or `can` hangs on whether a plan's list is a set.
    pub wants_schemas: bool,
    /// How many expressions are being evaluated, one inside the other.
    pub depth: usize,
}

/// A value that the configuration marks.
pub struct Marked<'a> {
    /// With its mark.
    pub value: Traced,
    pub by: MarkedBy<'a>,
    /// The variable or output, or the nearest key above the call.
    pub name: String,
    pub location: Location<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum MarkedBy<'a> {
    Call,
    /// A variable of the module that is called by this name.
    Variable(&'a str),
    Output,
}

pub struct ModuleInstance<'a> {
    pub module: usize,
    /// What the addresses of its blocks start with, without instance keys.
    pub prefix: Arc<str>,
    /// Of its callers and itself. `None` if one is not known.
    pub keys: Option<Vec<String>>,
    /// False under a `count` of 0 and the like.
    pub exists: bool,
    /// The name of its call, and the scope of the arguments.
    pub caller: Option<(&'a str, Scope<'a>)>,
    /// The names that have been evaluated, for each `Namespace`. One that is being evaluated is `None`.
    pub known: [FxHashMap<Box<str>, Option<Traced>>; 6],
    /// By the name of their call. `None` for one whose instances can't be told.
    pub children: FxHashMap<&'a str, Option<Arc<Children<'a>>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Namespace {
    Variable,
    Local,
    Output,
    Module,
    Resource,
    /// What the call of this instance gives it.
    Argument,
}

/// The instances of one call of a module.
pub struct Children<'a> {
    /// The index of the first. The others follow it, one for each repetition.
    pub first: usize,
    pub repetitions: Repetitions<'a>,
}

/// The instances of a block.
pub struct Repetitions<'a> {
    pub repeated_by: RepeatedBy,
    /// Never empty. Of a block with no instances, a destroy can still print values, so one stands for those.
    pub all: Vec<Repetition<'a>>,
    /// The `count`, `for_each` or `enabled`, if its value is not known. There may then be any of `all`.
    pub unknown: Option<Traced>,
    /// It has no instances, and `all` is only the one that stands for them.
    pub is_empty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RepeatedBy {
    Nothing,
    Count,
    ForEach,
}

pub struct Repetition<'a> {
    pub scope: Scope<'a>,
    /// `None` if the block is not repeated. It may be unknown.
    pub key: Option<Traced>,
}

/// A variable's type, and the defaults of its optional attributes.
pub struct Constraint {
    pub kind: Type,
    pub defaults: Defaults,
}

pub enum Defaults {
    None,
    /// For each member of a list, set or map.
    Members(Box<Defaults>),
    Tuple(Vec<Defaults>),
    Object(Vec<AttributeDefaults>),
}

pub struct AttributeDefaults {
    pub key: Traced,
    /// What stands for it if it is missing or null. `None` if it is required.
    pub default: Option<Traced>,
    pub inner: Defaults,
}

/// What is kept so that the work grows with the input, and not with its square.
#[derive(Default)]
pub struct Cache {
    pub literals: FxHashMap<Site, Traced>,
    pub free_names: FxHashMap<Site, Vec<String>>,
    /// What is the same in each repetition, by its module instance and whether its branch is taken.
    pub invariants: FxHashMap<(Site, usize, bool), (Traced, Status)>,
    pub constraints: FxHashMap<Site, Arc<Constraint>>,
    /// By a type and the id of a large value: that value, and the same with its defaults.
    pub with_defaults: FxHashMap<(Site, usize), (Traced, Traced)>,
}

/// One expression of the configuration, told apart by where it is in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site(usize);

pub fn site(expr: &Expr) -> Site {
    Site(std::ptr::from_ref(expr).addr())
}

impl<'a> Evaluator<'a> {
    pub fn new(modules: &'a [Module], inputs: Inputs<'a>) -> Self {
        // All files are searched for secrets, but only those that the plan was made of predict anything.
        let counts =
            |file: &ModuleFile| inputs.plan.is_none() || file.is_used && file.fault.is_none();
        let definitions = Definitions::of_all(modules, counts);
        let root = modules.first().map_or(Path::new("."), |root| &root.folder);
        Self {
            modules,
            definitions: definitions.into_iter().map(Arc::new).collect(),
            inputs,
            instances: vec![ModuleInstance {
                module: ROOT,
                prefix: "".into(),
                keys: Some(Vec::new()),
                exists: true,
                caller: None,
                known: Default::default(),
                children: FxHashMap::default(),
            }],
            values: Values::default(),
            resources: Resources::new(root),
            marked: Vec::new(),
            decoded: Vec::new(),
            root_variables: Vec::new(),
            cache: Cache::default(),
            wants_schemas: false,
            depth: 0,
        }
    }

    pub fn definitions_of(&self, instance: usize) -> Arc<Definitions<'a>> {
        Arc::clone(&self.definitions[self.instances[instance].module])
    }

    /// What `work` gives, and whether Terraform gets through it. That does not count for the expression around it.
    pub fn watch<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Status) {
        let outer = mem::take(&mut self.values.status);
        let result = work(self);
        (result, mem::replace(&mut self.values.status, outer))
    }

    /// Makes a `status` that `watch` gave count after all.
    pub fn pass_on(&mut self, status: Status) {
        self.values.status = self.values.status.max(status);
    }
}

impl Children<'_> {
    pub fn indices(&self) -> Range<usize> {
        self.first..self.first + self.repetitions.all.len()
    }
}

impl ModuleInstance<'_> {
    /// All the keys of a block's instance in it. `None` if one is not known.
    pub fn keys_of(&self, repetition: &Repetition) -> Option<Vec<String>> {
        let mut keys = self.keys.clone()?;
        if let Some(key) = &repetition.key {
            keys.push(key.text()?.to_owned());
        }
        Some(keys)
    }
}
