//! What the names in each instance of a module stand for.

use std::collections::BTreeMap;
use std::path::{self, Path};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::collections::Member;
use super::data::Data;
use super::expressions::{self, Marked, MarkedBy, RootInputs, Scope};
use super::traces::{Link, Reference, Trace};
use super::values::{Certainty, Shape, Traced, Values};
use crate::config::modules::{Module, ROOT};
use crate::config::tree::{Block, Body, Expr};
use crate::config::variable::Variable;
use crate::value::scalar_text;

/// Of a larger `count`, one instance stands for all.
const LARGEST_COUNT: usize = 10_000;

pub type Evaluator<'a> = expressions::Evaluator<'a, Names<'a>>;
/// More than one, where a file overrides another.
type Blocks<'a> = Vec<(&'a Path, &'a Block)>;

pub struct Names<'a> {
    pub inputs: RootInputs<'a>,
    pub modules: &'a [Module],
    pub contents: Vec<Rc<Contents<'a>>>,
    pub instances: Vec<ModuleInstance<'a>>,
}

/// One module's definitions, by name.
#[derive(Default)]
pub struct Contents<'a> {
    pub variables: BTreeMap<&'a str, Variable<'a>>,
    locals: FxHashMap<&'a str, Vec<(&'a Path, &'a Expr)>>,
    /// By their address in the module, such as `data.TYPE.NAME` or `output.NAME`.
    blocks: FxHashMap<String, Blocks<'a>>,
    /// The module that each call is of.
    pub called: BTreeMap<&'a str, usize>,
}

pub struct ModuleInstance<'a> {
    pub module: usize,
    /// What the addresses of its blocks start with, without instance keys.
    pub prefix: String,
    /// `None` if one is not known.
    pub keys: Option<Vec<String>>,
    pub exists: bool,
    /// The name of its call, and the scope of the arguments.
    caller: Option<(&'a str, Scope<'a>)>,
    known: FxHashMap<(&'static str, String), Traced>,
    children: FxHashMap<&'a str, Rc<Children>>,
}

#[derive(Default)]
pub struct Children {
    /// The indices of module instances.
    by_key: BTreeMap<Option<String>, Vec<usize>>,
    is_repeated: bool,
}

/// One instance of a block that `for_each` or `count` may repeat.
pub struct Repetition<'a> {
    pub scope: Scope<'a>,
    /// Empty if it is not repeated, and `None` if its key is not known.
    pub keys: Option<Vec<String>>,
    pub exists: bool,
}

impl<'a> Names<'a> {
    pub fn new(modules: &'a [Module], inputs: RootInputs<'a>) -> Self {
        let mut contents: Vec<Contents> = modules.iter().map(Contents::of).collect();
        for (index, module) in modules.iter().enumerate() {
            for (caller, name) in &module.callers {
                contents[*caller].called.insert(name, index);
            }
        }
        Self {
            inputs,
            modules,
            contents: contents.into_iter().map(Rc::new).collect(),
            instances: vec![ModuleInstance {
                module: ROOT,
                prefix: String::new(),
                keys: Some(Vec::new()),
                exists: true,
                caller: None,
                known: FxHashMap::default(),
                children: FxHashMap::default(),
            }],
        }
    }

    pub fn contents_of(&self, instance: usize) -> Rc<Contents<'a>> {
        Rc::clone(&self.contents[self.instances[instance].module])
    }

    /// Whether a call of `module` from `instance` would go round in a circle.
    fn is_within(&self, instance: usize, module: usize) -> bool {
        let caller = |&at: &usize| Some(self.instances[at].caller.as_ref()?.1.module);
        std::iter::successors(Some(instance), caller).any(|at| self.instances[at].module == module)
    }
}

impl ModuleInstance<'_> {
    /// All the keys of something in it whose `own` keys these are.
    pub fn keys_with(&self, own: Option<Vec<String>>) -> Option<Vec<String>> {
        Some([self.keys.clone()?, own?].concat())
    }
}

impl<'a> Contents<'a> {
    fn of(module: &'a Module) -> Self {
        let mut contents = Self {
            variables: module.variables(),
            ..Self::default()
        };
        for file in &module.files {
            for block in &file.body.blocks {
                for (name, expr) in block
                    .body
                    .attributes
                    .iter()
                    .filter(|_| block.kind == "locals")
                {
                    contents
                        .locals
                        .entry(name)
                        .or_default()
                        .push((&file.path, expr));
                }
                contents
                    .blocks
                    .entry(block.address())
                    .or_default()
                    .push((&file.path, block));
            }
        }
        contents
    }

    fn blocks(&self, address: &str) -> &[(&'a Path, &'a Block)] {
        self.blocks.get(address).map_or(&[], Vec::as_slice)
    }
}

pub fn scope_in(module: usize, file: &Path) -> Scope<'_> {
    Scope {
        module,
        file,
        bindings: None,
        is_taken: true,
    }
}

pub fn look_up<'a>(
    evaluator: &mut Evaluator<'a>,
    root: &str,
    steps: &[Expr],
    scope: &Scope<'a>,
) -> (Traced, usize) {
    let names: Vec<&str> = steps.iter().take(2).map_while(Expr::as_str).collect();
    match (root, &names[..]) {
        ("var", [name, ..]) => (evaluator.variable(scope.module, name), 1),
        ("local", [name, ..]) => (evaluator.local(scope.module, name), 1),
        ("module", [name, ..]) => (evaluator.module(scope.module, name, steps), 1),
        ("path", [name, ..]) => {
            let Names {
                modules, instances, ..
            } = &evaluator.names;
            let folder = match *name {
                "module" => &modules[instances[scope.module].module].folder,
                "root" => &modules[ROOT].folder,
                _ => Path::new("."),
            };
            let folder = path::absolute(folder)
                .unwrap_or_default()
                .to_string_lossy()
                .into();
            (
                evaluator
                    .values
                    .of_json(&folder, false)
                    .no_surer_than(Certainty::Doubtful),
                1,
            )
        }
        ("data" | "ephemeral", [kind, name]) => (
            evaluator.resource(&format!("{root}.{kind}.{name}"), scope),
            2,
        ),
        (kind, [name, ..]) => (evaluator.resource(&format!("{kind}.{name}"), scope), 1),
        _ => (evaluator.values.unknown(&[]), 0),
    }
}

impl<'a> Evaluator<'a> {
    fn resource(&mut self, address: &str, scope: &Scope<'a>) -> Traced {
        let contents = self.names.contents_of(scope.module);
        let picks_instance = contents
            .blocks(address)
            .iter()
            .any(|(_, block)| block.body.is_repeated());
        let address = format!("{}{address}", self.names.instances[scope.module].prefix).into();
        self.values.resource(
            Reference {
                address,
                steps: Vec::new(),
            },
            picks_instance,
        )
    }

    /// Works a name out once. A cycle finds it unknown.
    fn once(
        &mut self,
        instance: usize,
        kind: &'static str,
        name: &str,
        work: impl FnOnce(&mut Self) -> Traced,
    ) -> Traced {
        let key = (kind, name.to_owned());
        if let Some(value) = self.names.instances[instance].known.get(&key) {
            return *value;
        }
        let unknown = self.values.unseen();
        self.names.instances[instance]
            .known
            .insert(key.clone(), unknown);
        let value = work(self);
        let link = Link::Named {
            name: name.to_owned(),
            is_root_variable: instance == ROOT && kind == "var",
        };
        let value = self.values.through(link, value);
        self.names.instances[instance].known.insert(key, value);
        value
    }

    fn one_of<'e>(
        &mut self,
        name: &str,
        definitions: impl IntoIterator<Item = (&'e Expr, Scope<'a>)>,
    ) -> Traced {
        let definitions = definitions.into_iter();
        let values: Vec<Traced> = definitions
            .map(|(expr, scope)| self.value_under(name, expr, &scope))
            .collect();
        if values.is_empty() {
            self.values.unknown(&[])
        } else {
            self.values.one_of(values)
        }
    }

    pub fn local(&mut self, instance: usize, name: &str) -> Traced {
        self.once(instance, "local", name, |evaluator| {
            let contents = evaluator.names.contents_of(instance);
            let definitions = contents.locals.get(name).into_iter().flatten();
            evaluator.one_of(
                name,
                definitions.map(|&(file, expr)| (expr, scope_in(instance, file))),
            )
        })
    }

    pub fn output(&mut self, instance: usize, name: &str) -> Traced {
        self.once(instance, "output", name, |evaluator| {
            let contents = evaluator.names.contents_of(instance);
            let blocks = contents.blocks(&format!("output.{name}"));
            let definitions = blocks.iter().filter_map(|&(file, block)| {
                Some((block.body.get("value")?, scope_in(instance, file)))
            });
            let value = evaluator.one_of(name, definitions);
            let is_marked = |block: &Block| {
                ["sensitive", "ephemeral"]
                    .iter()
                    .any(|key| block.body.get(key).is_some_and(Expr::is_true))
            };
            let Some(&(file, _)) = blocks.iter().find(|(_, block)| is_marked(block)) else {
                return value;
            };
            let value = evaluator.values.through(Link::Marked, value);
            evaluator.marked.push(Marked {
                value,
                by: MarkedBy::Output,
                name: name.to_owned(),
                file,
            });
            value
        })
    }

    pub fn variable(&mut self, instance: usize, name: &str) -> Traced {
        self.once(instance, "var", name, |evaluator| {
            let contents = evaluator.names.contents_of(instance);
            let undeclared = Variable::default();
            let variable = contents.variables.get(name).unwrap_or(&undeclared);
            let caller = evaluator.names.instances[instance].caller.clone();
            let is_marked = variable.is_marked()
                || caller.is_none() && (evaluator.names.inputs.is_marked)(name);
            let given = match &caller {
                Some((call, scope)) => evaluator.arguments(call, name, scope),
                None => evaluator.given(name, is_marked),
            };
            let mut value = evaluator.with_defaults(instance, name, variable, given);
            if is_marked {
                value = evaluator.values.through(Link::Marked, value);
            }
            match caller {
                None => {
                    let choices = evaluator.values.alternatives(value).into_iter();
                    evaluator
                        .values
                        .root_variables
                        .extend(choices.map(|choice| (choice.id, name.to_owned())));
                }
                Some((call, scope)) => evaluator.marked.extend(is_marked.then(|| Marked {
                    value,
                    by: MarkedBy::Variable(call.to_owned()),
                    name: name.to_owned(),
                    file: scope.file,
                })),
            }
            value
        })
    }

    fn arguments(&mut self, call: &str, name: &str, scope: &Scope<'a>) -> Vec<Traced> {
        let contents = self.names.contents_of(scope.module);
        let blocks = contents.blocks(&format!("module.{call}")).iter();
        let exprs = blocks.filter_map(|(_, block)| block.body.get(name));
        exprs
            .map(|expr| self.value_under(name, expr, scope))
            .collect()
    }

    /// A marked variable's texts start no traces, since its mark says all that they would.
    fn given(&mut self, name: &str, is_marked: bool) -> Vec<Traced> {
        let given = self.names.inputs.given.get(name).into_iter().flatten();
        let mut given = Vec::from_iter(given.map(|given| &given.value));
        given.dedup();
        let data = given.into_iter().map(|json| Data::new(json, !is_marked));
        data.map(|data| self.values.of_data(data, self.files.most_bytes))
            .collect()
    }

    fn with_defaults(
        &mut self,
        instance: usize,
        name: &str,
        variable: &Variable<'a>,
        mut choices: Vec<Traced>,
    ) -> Traced {
        let is_open = instance == ROOT && self.names.inputs.may_be_incomplete;
        let is_overridden = !(choices.is_empty() || variable.refuses_null || is_open);
        // A root variable's default may show as the old value of what overrides it.
        if !is_overridden || instance == ROOT {
            for &(file, expr) in &variable.defaults {
                let default = self.value_under(name, expr, &scope_in(instance, file));
                choices.push(default.no_surer_than(if is_overridden {
                    Certainty::Overridden
                } else {
                    Certainty::Sure
                }));
            }
        }
        let mut value = if choices.is_empty() {
            self.values.unknown(&[])
        } else {
            self.values.one_of(choices)
        };
        if let Some(kind) = variable.kind.filter(|_| variable.has_optional_attributes()) {
            value = self.values.with_optional_attributes(value, kind);
        }
        value.no_surer_than(if is_open {
            Certainty::Doubtful
        } else {
            Certainty::Sure
        })
    }

    /// `module.NAME`. Where the steps name an output, no other is worked out, which could be a cycle.
    fn module(&mut self, instance: usize, name: &str, steps: &[Expr]) -> Traced {
        let children = self.children(instance, name);
        let wanted = steps
            .get(1 + usize::from(children.is_repeated))
            .and_then(Expr::as_str);
        self.once(
            instance,
            "module",
            &format!("{name}.{}", wanted.unwrap_or_default()),
            |evaluator| {
                let mut members = Vec::new();
                for (key, child) in children
                    .by_key
                    .iter()
                    .flat_map(|(key, all)| all.iter().map(move |child| (key, *child)))
                {
                    let module = &evaluator.names.modules[evaluator.names.instances[child].module];
                    let all = || {
                        module
                            .blocks("output")
                            .map(|(_, block)| block.name())
                            .collect()
                    };
                    let outputs = wanted.map_or_else(all, |name| vec![name]).into_iter();
                    let outputs = outputs
                        .map(|name| (name.to_owned(), evaluator.output(child, name)))
                        .collect();
                    let value = evaluator
                        .values
                        .make(Shape::Object(outputs, None), Trace::NONE);
                    members.push(Member {
                        key: key.clone().map(Value::from),
                        value,
                    });
                }
                match members.first() {
                    None => evaluator.values.unseen(),
                    Some(only) if !children.is_repeated => only.value,
                    Some(_) => evaluator.values.object(members, Values::one_of),
                }
            },
        )
    }

    /// The instances of the call `name`. One that is not installed has none.
    pub fn children(&mut self, instance: usize, name: &str) -> Rc<Children> {
        let contents = self.names.contents_of(instance);
        let blocks = contents.blocks(&format!("module.{name}"));
        let first = blocks
            .iter()
            .find(|(_, block)| block.body.is_repeated())
            .or(blocks.first());
        let (Some((&name, &module)), Some(&(file, block))) =
            (contents.called.get_key_value(name), first)
        else {
            return Rc::default();
        };
        if let Some(children) = self.names.instances[instance].children.get(name) {
            return Rc::clone(children);
        }
        self.names.instances[instance]
            .children
            .insert(name, Rc::default());
        if self.names.is_within(instance, module) {
            return Rc::default();
        }
        let mut children = Children {
            is_repeated: block.body.is_repeated(),
            ..Children::default()
        };
        for Repetition {
            scope,
            keys,
            exists,
        } in self.repetitions(&block.body, &scope_in(instance, file))
        {
            let parent = &self.names.instances[instance];
            let key = keys.as_ref().and_then(|keys| keys.first().cloned());
            children
                .by_key
                .entry(key)
                .or_default()
                .push(self.names.instances.len());
            self.names.instances.push(ModuleInstance {
                module,
                prefix: format!("{}module.{name}.", parent.prefix),
                keys: parent.keys_with(keys),
                exists: parent.exists && exists,
                caller: Some((name, scope)),
                known: FxHashMap::default(),
                children: FxHashMap::default(),
            });
        }
        let children = Rc::new(children);
        self.names.instances[instance]
            .children
            .insert(name, Rc::clone(&children));
        children
    }

    /// A block without instances is still worked out once, since a destroy can print its values.
    pub fn repetitions(&mut self, body: &Body, scope: &Scope<'a>) -> Vec<Repetition<'a>> {
        let (name, instances) = match (body.get("for_each"), body.get("count")) {
            (Some(collection), _) => ("each", self.iterations(collection, true, scope)),
            (_, Some(count)) => ("count", self.indices(count, scope)),
            _ => {
                return vec![Repetition {
                    scope: scope.clone(),
                    keys: Some(Vec::new()),
                    exists: true,
                }];
            }
        };
        let mut all: Vec<Repetition> = instances
            .into_iter()
            .map(|Member { key, value }| Repetition {
                scope: scope.with(name, value),
                keys: key
                    .as_ref()
                    .and_then(scalar_text)
                    .map(|key| vec![key.to_owned()]),
                exists: value.certainty != Certainty::Overridden,
            })
            .collect();
        if all.is_empty() {
            let scope = scope.with(name, self.values.unknown(&[]));
            all.push(Repetition {
                scope,
                keys: None,
                exists: false,
            });
        }
        all
    }

    /// The `each` of every member of a `for_each`. In a set, a member is its own key.
    pub fn iterations(
        &mut self,
        expr: &Expr,
        is_list_a_set: bool,
        scope: &Scope<'a>,
    ) -> Vec<Member> {
        let (collections, mut all) = (self.value(expr, scope), Vec::new());
        for collection in self.values.choices(collections) {
            let (members, values) = (self.members_of(expr, collection), &mut self.values);
            let is_set = is_list_a_set && matches!(**values.shape(collection), Shape::List(..));
            for member in members {
                let key = if is_set {
                    member.value
                } else {
                    values.key_of(collection, &member)
                };
                let each = Shape::Object(
                    [("key".into(), key), ("value".into(), member.value)].into(),
                    None,
                );
                all.push(Member {
                    key: values.text(key).map(Value::from),
                    value: values
                        .make(each, Trace::NONE)
                        .no_surer_than(collection.certainty),
                });
            }
        }
        all
    }

    fn indices(&mut self, count: &Expr, scope: &Scope<'a>) -> Vec<Member> {
        let count = self.value(count, scope);
        let values = &mut self.values;
        let is_sure = values
            .current(count)
            .is_some_and(|current| current.certainty.max(count.certainty) == Certainty::Sure);
        let known = values.text(count).and_then(|text| text.parse().ok());
        let known = known
            .filter(|&known| is_sure && known <= LARGEST_COUNT && values.spend_on(known).is_ok());
        let keys: Vec<Option<Value>> = known.map_or(vec![None], |known| {
            (0..known).map(|index| Some(index.into())).collect()
        });
        let member = |key: Option<Value>| {
            let index = values.make(
                key.clone().map_or(Shape::Unknown, Shape::Scalar),
                Trace::NONE,
            );
            let value = values.make(
                Shape::Object([("index".into(), index)].into(), None),
                Trace::NONE,
            );
            Member { key, value }
        };
        keys.into_iter().map(member).collect()
    }
}
