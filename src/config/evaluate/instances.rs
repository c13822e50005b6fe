//! Evaluates the instances of a configuration's blocks, for masking.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluator::{Evaluator, Marked, Repetition, Repetitions};
use super::functions::ReadFile;
use super::inputs::Inputs;
use super::scope::{Location, Scope};
use super::value::{Link, Member, Omissions, Reference, Trace, Traced, Traces};
use crate::config::modules::{Module, ROOT};
use crate::config::tree::{Block, Expr};
use crate::syntax::Address;

/// One instance of a block.
pub struct Instance<'a> {
    /// With its modules, and without instance keys.
    pub address: Arc<Address>,
    /// Of its modules and itself. `None` if one is not known.
    pub keys: Option<Vec<String>>,
    /// False under a `count` of 0 and the like.
    pub exists: bool,
    pub is_in_root: bool,
    pub location: Location<'a>,
    pub block: &'a Block,
    /// An object, in which nested blocks are lists. Of an output, only the `value`.
    pub arguments: Traced,
}

pub struct Evaluated<'a> {
    pub traces: Traces,
    pub omissions: Omissions,
    pub instances: Vec<Instance<'a>>,
    pub marked: Vec<Marked<'a>>,
    /// The documents that were computed and then decoded.
    pub decoded: Vec<(Location<'a>, Traced)>,
    pub files: Vec<ReadFile>,
    /// By the id of its whole value: that value, and the name of a root variable.
    root_variables: FxHashMap<usize, (Traced, String)>,
    /// The first block in which something was left unknown for want of budget.
    pub too_costly: Option<Location<'a>>,
}

/// How much of a configuration is asked for.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// What it marks, and the blocks that hold secrets. Of the rest, only what goes into those.
    Secrets,
    /// The same, but sparingly. Also each argument, local or entry of the root module that the function
    /// picks by its key and expression, if that can be evaluated outside of its block.
    Skim(fn(&str, &Expr) -> bool),
    /// That first, so that nothing else can use up the budget, and then all that may be printed.
    Everything,
}

impl Evaluated<'_> {
    /// The root variable of which this is the whole value.
    pub fn root_variable(&self, value: &Traced) -> Option<&str> {
        let (_, name) = self.root_variables.get(&value.id())?;
        Some(name)
    }
}

/// `holds_secrets` says which blocks have secrets that nothing marks.
pub fn evaluate<'a>(
    modules: &'a [Module],
    inputs: Inputs<'a>,
    extent: Extent,
    holds_secrets: impl Fn(&Block) -> bool,
) -> Evaluated<'a> {
    let mut walk = Walk {
        evaluator: Evaluator::new(modules, inputs),
        instances: Vec::new(),
        too_costly: None,
    };
    let is_urgent = |block: &Block| match &*block.kind {
        // What is marked in these is evaluated on its own, without the rest of the block.
        "locals" | "variable" | "module" => false,
        _ => block.is_marked() || calls_sensitive(block) || holds_secrets(block),
    };
    let definitions = walk.evaluator.definitions.iter();
    let (urgent, others): (Vec<Blocks>, Vec<Blocks>) = definitions
        .map(|module| {
            module
                .in_order
                .iter()
                .partition(|(_, block)| is_urgent(block))
        })
        .unzip();
    walk.evaluator.values.is_sparing = matches!(extent, Extent::Skim(_));
    walk.add_secrets(&urgent);
    match extent {
        Extent::Secrets => {}
        Extent::Skim(is_wanted) => walk.add_wanted(&others[ROOT], is_wanted),
        Extent::Everything => walk.add_the_rest(&others),
    }
    walk.finish()
}

type Blocks<'a> = Vec<(Location<'a>, &'a Block)>;

fn has_sensitive_call(expr: &Expr) -> bool {
    let mut has_call = false;
    expr.walk("", &mut |_, part| {
        has_call |=
            matches!(part, Expr::Call(name, _) if name.trim_start_matches("core::") == "sensitive");
    });
    has_call
}

fn calls_sensitive(block: &Block) -> bool {
    let mut has_call = false;
    block
        .body
        .visit(&mut |_, expr| has_call |= has_sensitive_call(expr));
    has_call
}

/// What a module marks outside of its urgent blocks.
#[derive(Default)]
struct MarkedNames<'a> {
    variables: Vec<(Location<'a>, &'a str)>,
    locals: Vec<(Location<'a>, &'a str)>,
    /// The name of a call, and that of its argument.
    arguments: Vec<(Location<'a>, &'a str, &'a str)>,
}

impl<'a> MarkedNames<'a> {
    fn of(blocks: &[(Location<'a>, &'a Block)], is_root: bool) -> Self {
        let mut names = Self::default();
        for &(location, block) in blocks {
            let attributes = block.body.attributes.iter();
            let marking = attributes.filter(|(_, expr)| has_sensitive_call(expr));
            let marking = marking.map(|(name, _)| name.as_str());
            match &*block.kind {
                // A root variable is known by its name, whatever its values are.
                "variable" if block.is_marked() && !is_root => {
                    names.variables.push((location, block.name()));
                }
                "locals" => names.locals.extend(marking.map(|name| (location, name))),
                "module" => {
                    let arguments = marking.map(|name| (location, block.name(), name));
                    names.arguments.extend(arguments);
                }
                _ => {}
            }
        }
        names
    }

    fn is_empty(&self) -> bool {
        self.variables.is_empty() && self.locals.is_empty() && self.arguments.is_empty()
    }
}

struct Walk<'a> {
    evaluator: Evaluator<'a>,
    instances: Vec<Instance<'a>>,
    too_costly: Option<Location<'a>>,
}

impl<'a> Walk<'a> {
    /// Does `work` on the budget of one block.
    fn on_budget(&mut self, location: Location<'a>, work: impl FnOnce(&mut Self)) {
        self.evaluator.values.budget.start_block();
        work(self);
        if self.evaluator.values.budget.has_refused() {
            self.too_costly.get_or_insert(location);
        }
    }

    /// `urgent` has some blocks for each module.
    fn add_secrets(&mut self, urgent: &[Blocks<'a>]) {
        let definitions = self.evaluator.definitions.clone();
        let names = definitions.iter().enumerate();
        let names =
            Vec::from_iter(names.map(|(at, one)| MarkedNames::of(&one.in_order, at == ROOT)));
        let has_own = |module: &usize| !urgent[*module].is_empty() || !names[*module].is_empty();
        let modules = self.evaluator.modules;
        let mut pending = Vec::from_iter((0..modules.len()).filter(has_own));
        let mut with_secrets = FxHashSet::default();
        while let Some(module) = pending.pop() {
            if with_secrets.insert(module) {
                pending.extend(modules[module].callers.iter().map(|(caller, _)| *caller));
            }
        }
        let mut instance = ROOT;
        while let Some(module) = self.evaluator.instances.get(instance).map(|one| one.module) {
            self.add_marked_names(instance, &names[module]);
            for &(location, block) in &urgent[module] {
                self.on_budget(location, |own| own.add(instance, location, block));
            }
            for &(location, block) in &definitions[module].in_order {
                let called = definitions[module].called.get(block.name());
                if block.kind == "module" && called.is_some_and(|one| with_secrets.contains(one)) {
                    self.on_budget(location, |own| {
                        drop(own.evaluator.children(instance, block.name()))
                    });
                }
            }
            instance += 1;
        }
    }

    fn add_marked_names(&mut self, instance: usize, names: &MarkedNames<'a>) {
        for &(location, name) in &names.variables {
            self.on_budget(location, |own| drop(own.evaluator.variable(instance, name)));
        }
        for &(location, name) in &names.locals {
            self.on_budget(location, |own| drop(own.evaluator.local(instance, name)));
        }
        for &(location, call, name) in &names.arguments {
            self.on_budget(location, |Self { evaluator, .. }| {
                for child in evaluator
                    .children(instance, call)
                    .iter()
                    .flat_map(|all| all.indices())
                {
                    evaluator.argument_of_call(child, name);
                }
            });
        }
    }

    /// Each wanted expression becomes an instance of its block, with that one argument.
    fn add_wanted(&mut self, blocks: &Blocks<'a>, is_wanted: fn(&str, &Expr) -> bool) {
        let stands_alone = |expr: &Expr| {
            let mut names = expr.free_names().into_iter();
            names.all(|name| matches!(name, "local" | "path" | "terraform" | "var"))
        };
        for &(location, block) in blocks.iter().filter(|(_, block)| block.kind != "variable") {
            block.body.visit_entries(&mut |key, expr| {
                if is_wanted(key, expr) && stands_alone(expr) {
                    self.on_budget(location, |own| {
                        let scope = Scope::new(ROOT, location);
                        let value = own.evaluator.value_under(key, expr, &scope);
                        own.add_single(ROOT, location, block, vec![Member::named(key, value)]);
                    });
                }
            });
        }
    }

    fn add_the_rest(&mut self, others: &[Blocks<'a>]) {
        self.evaluator.values.is_sparing = true;
        let mut prefixes = FxHashSet::default();
        let mut instance = ROOT;
        while let Some(own) = self.evaluator.instances.get(instance) {
            let module = own.module;
            // Past the budget, one instance of a call stands for all.
            let is_first = prefixes.insert(Arc::clone(&own.prefix));
            for &(location, block) in &others[module] {
                self.on_budget(location, |own| {
                    if is_first || own.evaluator.values.budget.allows_instance() {
                        own.add(instance, location, block);
                    }
                });
            }
            instance += 1;
        }
    }

    fn add(&mut self, instance: usize, location: Location<'a>, block: &'a Block) {
        let scope = Scope::new(instance, location);
        let evaluator = &mut self.evaluator;
        let name = block.name();
        let members = match &*block.kind {
            "variable" if instance == ROOT => return,
            "variable" => vec![Member::named(name, evaluator.variable(instance, name))],
            "output" => vec![Member::named("value", evaluator.output(instance, name))],
            "locals" => {
                let names = block.body.attributes.iter().map(|(name, _)| name);
                let locals = names.map(|name| Member::named(name, evaluator.local(instance, name)));
                locals.collect()
            }
            _ => return self.add_repeated(block, &scope),
        };
        self.add_single(instance, location, block, members);
    }

    fn add_single(
        &mut self,
        instance: usize,
        location: Location<'a>,
        block: &'a Block,
        members: Vec<Member>,
    ) {
        let arguments = self.evaluator.values.object(members);
        let outer = &self.evaluator.instances[instance];
        self.instances.push(Instance {
            address: Address::parse(format!("{}{}", outer.prefix, block.address())).into(),
            keys: outer.keys.clone(),
            exists: outer.exists,
            is_in_root: instance == ROOT,
            location,
            block,
            arguments,
        });
    }

    fn add_repeated(&mut self, block: &'a Block, scope: &Scope<'a>) {
        let is_call = block.kind == "module";
        let children = is_call.then(|| self.evaluator.children(scope.instance, block.name()));
        match children.flatten() {
            Some(children) => self.add_each(block, &children.repetitions, Some(children.first)),
            None => {
                let repetitions = self.evaluator.repetitions(block, scope);
                self.add_each(block, &repetitions, None);
            }
        }
    }

    /// For the call of a module, `first_child` is the index of its first instance.
    fn add_each(
        &mut self,
        block: &'a Block,
        repetitions: &Repetitions<'a>,
        first_child: Option<usize>,
    ) {
        let evaluator = &mut self.evaluator;
        let instance = repetitions.all[0].scope.instance;
        let prefix = &evaluator.instances[instance].prefix;
        let address = Arc::new(Address::parse(format!("{prefix}{}", block.address())));
        let reference = Reference {
            address: Arc::clone(&address),
            steps: Vec::new(),
        };
        let is_resource = matches!(&*block.kind, "resource" | "data" | "ephemeral");
        let own = is_resource.then(|| evaluator.values.attribute(reference, false));
        for (at, repetition) in repetitions.all.iter().enumerate() {
            let Repetition { scope, .. } = repetition;
            let arguments = match (&own, first_child) {
                (Some(own), _) => {
                    evaluator.arguments(&block.body, &scope.with("self", own.clone()))
                }
                (None, None) => evaluator.arguments(&block.body, scope),
                // The module's variables have the same values, which are not evaluated twice.
                (None, Some(first)) => {
                    evaluator.arguments_with(&block.body, scope, |own, name, _, _| {
                        let argument = own.argument_of_call(first + at, name);
                        argument.unwrap_or_else(|| own.values.unseen(name))
                    })
                }
            };
            let outer = &evaluator.instances[instance];
            self.instances.push(Instance {
                address: Arc::clone(&address),
                keys: outer.keys_of(repetition),
                exists: outer.exists && !repetitions.is_empty,
                is_in_root: instance == ROOT,
                location: scope.location,
                block,
                arguments,
            });
        }
    }

    fn finish(self) -> Evaluated<'a> {
        let Evaluator {
            values,
            marked,
            decoded,
            root_variables,
            resources,
            ..
        } = self.evaluator;
        let mut traces = values.traces;
        lead_references_to_arguments(&mut traces, &self.instances);
        let by_id = |(value, name): (Traced, String)| (value.id(), (value, name));
        Evaluated {
            traces,
            omissions: values.omissions,
            instances: self.instances,
            marked,
            decoded,
            files: resources.files.into_values().collect(),
            root_variables: root_variables.into_iter().map(by_id).collect(),
            too_costly: self.too_costly,
        }
    }
}

/// An argument that is read back is that argument. A computed attribute may repeat any.
fn lead_references_to_arguments(traces: &mut Traces, instances: &[Instance]) {
    let mut by_address: FxHashMap<&Address, Vec<&Traced>> = FxHashMap::default();
    for instance in instances {
        let all = by_address.entry(&instance.address).or_default();
        all.push(&instance.arguments);
    }
    let mut joined: FxHashMap<_, Trace> = FxHashMap::default();
    traces.finish(|traces, Reference { address, steps }| {
        let attribute = steps.first().cloned().unwrap_or_default();
        let known = joined.entry((Arc::clone(address), attribute.clone()));
        *known.or_insert_with(|| {
            let all = by_address.get(&**address).into_iter().flatten();
            let inputs = all.flat_map(|all| all.get(&attribute).unwrap_or(all).traces());
            traces.add_all(Link::Made, inputs)
        })
    });
}
