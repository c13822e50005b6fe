//! What the names in each instance of a module stand for, and the arguments of its blocks.

use std::collections::BTreeMap;
use std::fs;

use super::configuration::{Configuration, Definition, ModuleInstance, Scope};
use super::operations::{entries, index, object};
use super::value::{EvaluationError, Exact, Outcome, Type};
use crate::config::modules::ROOT;
use crate::config::tree::{Block, Body, Expr};

fn undefined() -> Exact {
    Exact::not_worked_out(
        "a block that is missing, overridden or newer than the plan",
        &[],
    )
}

/// A plan was made of it, so an error is a sign that it was misread.
fn settled(outcome: Outcome) -> Exact {
    outcome.unwrap_or_else(|EvaluationError| Exact::not_worked_out("an expression", &[]))
}

fn key_and_value(key: Exact, value: Exact) -> Exact {
    Exact::object([("key".to_owned(), key), ("value".to_owned(), value)])
}

/// The instances of `block` as one value.
fn gathered(block: &Block, mut instances: Vec<(Option<String>, Exact)>) -> Exact {
    if block.body.get("for_each").is_some() {
        Exact::object(
            instances
                .into_iter()
                .filter_map(|(key, value)| Some((key?, value))),
        )
    } else if block.body.get("count").is_some() {
        instances.sort_by_key(|(key, _)| key.as_ref().and_then(|key| key.parse::<usize>().ok()));
        Exact::tuple(instances.into_iter().map(|(_, value)| value))
    } else {
        let only = instances.pop().map(|(_, value)| value);
        only.unwrap_or_else(|| Exact::not_worked_out("a resource that the plan lacks", &[]))
    }
}

impl<'a> Configuration<'a> {
    /// An argument or the nested blocks of the instance with these `keys`, those of its modules first.
    /// `None` if the configuration does not set it.
    pub fn argument(&mut self, address: &str, keys: &[String], name: &str) -> Option<Exact> {
        let Some((block, scope)) = self.find(address, keys) else {
            return Some(undefined());
        };
        self.member(&block.body, name, &scope)
    }

    fn find(&mut self, mut address: &str, keys: &[String]) -> Option<(&'a Block, Scope)> {
        let (mut instance, mut keys) = (ROOT, keys.iter());
        let mut key_of = |block: &Block| block.body.is_repeated().then(|| keys.next()).flatten();
        while let Some((name, rest)) = address
            .strip_prefix("module.")
            .and_then(|call| call.split_once('.'))
        {
            let call = self.block(instance, &format!("module.{name}"))?;
            (instance, address) = (self.child(instance, call, key_of(call).cloned())?, rest);
        }
        let block = self.block(instance, address)?;
        Some((block, self.scope_of(instance, block, key_of(block))))
    }

    fn definition(&self, instance: usize, address: &str) -> Option<Definition<'a>> {
        *self
            .definitions
            .get(&(self.instances[instance].module, address.to_owned()))?
    }

    fn block(&self, instance: usize, address: &str) -> Option<&'a Block> {
        match self.definition(instance, address)? {
            Definition::Block(block) => Some(block),
            Definition::Local(_) => None,
        }
    }

    fn member(&mut self, body: &Body, name: &str, scope: &Scope) -> Option<Exact> {
        if let Some(expr) = body.get(name) {
            return Some(settled(self.value(expr, scope)));
        }
        let mut blocks = body
            .blocks
            .iter()
            .filter(|block| block.key() == name)
            .peekable();
        blocks.peek()?;
        let mut items = Vec::new();
        for block in blocks {
            let Some(collection) = block
                .body
                .get("for_each")
                .filter(|_| block.kind == "dynamic")
            else {
                items.push(self.members(&block.body, scope));
                continue;
            };
            let collection = settled(self.value(collection, scope));
            let Ok(iterations) = entries(&collection) else {
                return Some(Exact::open_structure(&[collection]));
            };
            let iterator = block
                .body
                .get("iterator")
                .map_or(name.to_owned(), Expr::dotted);
            for (key, value) in iterations {
                let scope = scope.with(&iterator, key_and_value(key, value));
                let contents = block.body.blocks("content");
                items.extend(contents.map(|content| self.members(&content.body, &scope)));
            }
        }
        Some(Exact::tuple(items))
    }

    fn members(&mut self, body: &Body, scope: &Scope) -> Exact {
        let (attributes, mut members) = (body.attributes.iter(), BTreeMap::new());
        for name in attributes
            .map(|(name, _)| &**name)
            .chain(body.blocks.iter().map(Block::key))
        {
            if !members.contains_key(name) {
                members.extend(
                    self.member(body, name, scope)
                        .map(|value| (name.to_owned(), value)),
                );
            }
        }
        Exact::Map(members.into(), None)
    }

    /// Works a name out once. A cycle finds it open.
    fn once(
        &mut self,
        instance: usize,
        name: &str,
        work: impl FnOnce(&mut Self) -> Option<Outcome>,
    ) -> Exact {
        let key = (instance, name.to_owned());
        if let Some(value) = self.known.get(&key) {
            return value.clone();
        }
        self.known
            .insert(key.clone(), Exact::not_worked_out("a cycle", &[]));
        let value = work(self).map_or_else(undefined, settled);
        self.known.insert(key, value.clone());
        value
    }

    /// The value of a name, and how many of the `steps` after it that took.
    pub(super) fn look_up(&mut self, root: &str, steps: &[Expr], scope: &Scope) -> (Exact, usize) {
        let (instance, taken) = (scope.instance, 1 + usize::from(root == "data"));
        let names: Vec<&str> = steps.iter().take(taken).map_while(Expr::as_str).collect();
        let address = format!("{root}.{}", names.join("."));
        let value = match (root, &names[..]) {
            _ if names.len() < taken => return (undefined(), 0),
            ("module", _) => self.module(instance, &address, &steps[1..]),
            ("terraform" | "tofu", ["workspace"]) => Exact::text(self.planned.workspace()),
            _ => self.once(instance, &address, |own| match (root, &names[..]) {
                ("var", [name]) => own.variable(instance, name),
                ("path", ["root"]) => Some(Ok(Exact::text("."))),
                ("path", ["module"]) => Some(Ok(own.folder(instance))),
                ("path", _) => Some(Ok(Exact::not_worked_out(&address, &[]))),
                _ => Some(match own.definition(instance, &address)? {
                    Definition::Local(expr) => own.value(expr, &Scope::of(instance)),
                    Definition::Block(block) => {
                        let ModuleInstance { prefix, keys, .. } = &own.instances[instance];
                        Ok(gathered(
                            block,
                            own.planned.instances(&format!("{prefix}{address}"), keys),
                        ))
                    }
                }),
            }),
        };
        (value, taken)
    }

    /// From the root module's, as Terraform gives it.
    fn folder(&self, instance: usize) -> Exact {
        let (folder, root) = (
            &self.modules[self.instances[instance].module].folder,
            self.files.root,
        );
        let real_root = fs::canonicalize(root).unwrap_or_default();
        let below = folder.strip_prefix(root).or(folder.strip_prefix(real_root));
        match below.unwrap_or(folder).to_string_lossy() {
            below if below.is_empty() => Exact::text("."),
            below => Exact::text(&below),
        }
    }

    fn variable(&mut self, instance: usize, name: &str) -> Option<Outcome> {
        let body = &self.block(instance, &format!("variable.{name}"))?.body;
        let given = match self.instances[instance].caller.clone() {
            Some((call, scope)) => self.member(&call.body, name, &scope),
            None => self.planned.variable(name),
        };
        let refuses_null = body.get("nullable").is_some_and(|value| !value.is_true());
        let given = given.filter(|given| !(refuses_null && given.is_null()));
        let value = given.or_else(|| self.member(body, "default", &Scope::of(instance)))?;
        as_declared(&value, body)
    }

    /// Where the `steps` name an output, no other is worked out, which could be a cycle.
    fn module(&mut self, instance: usize, address: &str, steps: &[Expr]) -> Exact {
        let Some(call) = self.block(instance, address) else {
            return undefined();
        };
        let wanted = steps
            .get(usize::from(call.body.is_repeated()))
            .and_then(Expr::as_str);
        self.once(
            instance,
            &format!("{address}.{}", wanted.unwrap_or_default()),
            |own| {
                let keys = match own.repetition(instance, call) {
                    None => vec![None],
                    Some(Exact::Map(entries, _)) => entries.keys().cloned().map(Some).collect(),
                    Some(other) => match other.as_whole() {
                        Some(count) => (0..count).map(|at| Some(at.to_string())).collect(),
                        None => return Some(Ok(Exact::open_structure(&[other]))),
                    },
                };
                let mut instances = Vec::new();
                for key in keys {
                    let child = own.child(instance, call, key.clone())?;
                    let outputs = own.modules[own.instances[child].module].blocks("output");
                    let names = outputs.map(|(_, output)| output.name());
                    let names = names.filter(|name| wanted.is_none_or(|wanted| wanted == *name));
                    instances.push((
                        key,
                        Exact::object(names.map(|name| (name.to_owned(), own.output(child, name)))),
                    ));
                }
                Some(Ok(gathered(call, instances)))
            },
        )
    }

    fn output(&mut self, instance: usize, name: &str) -> Exact {
        let address = format!("output.{name}");
        self.once(instance, &address, |own| {
            let body = &own.block(instance, &address)?.body;
            as_declared(&own.member(body, "value", &Scope::of(instance))?, body)
        })
    }

    fn child(&mut self, instance: usize, call: &'a Block, key: Option<String>) -> Option<usize> {
        let identity = (instance, call.name(), key.clone());
        if let Some(child) = self.children.get(&identity) {
            return Some(*child);
        }
        let scope = self.scope_of(instance, call, key.as_ref());
        let parent = &self.instances[instance];
        let is_it =
            |(caller, name): &(usize, String)| *caller == parent.module && name == call.name();
        self.instances.push(ModuleInstance {
            module: self
                .modules
                .iter()
                .position(|module| module.callers.iter().any(is_it))?,
            prefix: format!("{}module.{}.", parent.prefix, call.name()),
            keys: parent.keys.iter().cloned().chain(key).collect(),
            caller: Some((call, scope)),
        });
        self.children.insert(identity, self.instances.len() - 1);
        Some(self.instances.len() - 1)
    }

    /// A block's `count`, or its `for_each` as a map.
    fn repetition(&mut self, instance: usize, block: &Block) -> Option<Exact> {
        let expr = block.body.get("for_each").or(block.body.get("count"))?;
        Some(
            self.once(instance, &format!("{} repeated", block.address()), |own| {
                Some(
                    own.value(expr, &Scope::of(instance))
                        .map(|value| match value {
                            Exact::List(items, _) => {
                                let members = items.iter().map(|item| (item.clone(), item.clone()));
                                object(members.collect(), false)
                            }
                            other => other,
                        }),
                )
            }),
        )
    }

    fn scope_of(&mut self, instance: usize, block: &Block, key: Option<&String>) -> Scope {
        let scope = Scope::of(instance);
        let Some(key) = key else {
            return scope;
        };
        if block.body.get("count").is_some() {
            let index = Exact::number(key).unwrap_or_else(undefined);
            return scope.with("count", Exact::object([("index".to_owned(), index)]));
        }
        let (all, key) = (
            self.repetition(instance, block).unwrap_or_else(undefined),
            Exact::text(key),
        );
        let value = settled(index(&all, &key));
        scope.with("each", key_and_value(key, value))
    }
}

/// Converted to the `type` of its variable or output.
fn as_declared(value: &Exact, declaration: &Body) -> Option<Outcome> {
    let kind = declaration
        .get("type")
        .map_or(Some(Type::Any), Type::of_expr)?;
    Some(value.converted(&kind))
}
