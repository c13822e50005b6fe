//! What the names in each instance of a module stand for.

use std::path::Path;
use std::{env, fs};

use super::evaluator::{Children, Evaluator, Marked, MarkedBy, Namespace, RepeatedBy};
use super::scope::Scope;
use super::value::{Link, Member, Reference, Stop, Traced, Type, UnknownCauses, Values};
use crate::config::modules::ROOT;
use crate::config::tree::{Block, Expr};
use crate::syntax::Address;

/// What `diff` says of a name that it finds no single definition for.
pub const UNDEFINED: &str = "a block that is missing, overridden or newer than the plan";

impl<'a> Evaluator<'a> {
    /// The value of the name that starts with `root`, and the `steps` that are left after it.
    pub fn look_up<'e>(
        &mut self,
        root: &str,
        steps: &'e [Expr],
        scope: &Scope<'a>,
    ) -> (Traced, &'e [Expr]) {
        if scope.is_in_template {
            return (self.values.stopped(Stop::Fails, &[]), steps);
        }
        let instance = scope.instance;
        let name = |at: usize| steps.get(at).and_then(Expr::as_str);
        let value = match (root, name(0), name(1)) {
            ("data" | "ephemeral", Some(kind), Some(name)) => {
                return (self.resource(instance, [root, kind, name]), &steps[2..]);
            }
            ("var", Some(name), _) => self.variable(instance, name),
            ("local", Some(name), _) => self.local(instance, name),
            ("module", Some(name), _) => self.module(instance, name, &steps[1..]),
            ("path", Some(name), _) => self.path(instance, name),
            ("terraform" | "tofu", Some("workspace"), _) => self.workspace(),
            (kind, Some(name), _) => self.resource(instance, ["resource", kind, name]),
            (_, None, _) => return (undefined(), steps),
        };
        (value, &steps[1..])
    }

    /// Evaluates a name once. A cycle finds it unknown. An error in it is none for `try` to catch.
    pub fn once(
        &mut self,
        instance: usize,
        namespace: Namespace,
        name: &str,
        work: impl FnOnce(&mut Self) -> Traced,
    ) -> Traced {
        let known = &mut self.instances[instance].known[namespace as usize];
        match known.get(name) {
            Some(Some(value)) => return value.clone(),
            Some(None) => return self.values.unseen("a cycle"),
            None => known.insert(name.into(), None),
        };
        let (mut value, _) = self.watch(work);
        if !matches!(namespace, Namespace::Resource | Namespace::Argument) {
            let link = Link::Named {
                name: name.into(),
                is_root_variable: instance == ROOT && namespace == Namespace::Variable,
            };
            value = self.values.through(link, value);
        }
        let known = &mut self.instances[instance].known[namespace as usize];
        known.insert(name.into(), Some(value.clone()));
        value
    }

    /// The value of a name that has these `definitions`.
    pub fn defined_by<'e>(
        &mut self,
        name: &str,
        definitions: impl Iterator<Item = (Scope<'a>, &'e Expr)>,
    ) -> Option<Traced> {
        let values = definitions.map(|(scope, expr)| self.value_under(name, expr, &scope));
        let mut values = Vec::from_iter(values);
        if values.len() < 2 {
            return values.pop();
        }
        let causes = UnknownCauses::not_evaluated(UNDEFINED).without_structure();
        Some(self.values.one_of(values, &causes))
    }

    pub fn local(&mut self, instance: usize, name: &str) -> Traced {
        self.once(instance, Namespace::Local, name, |own| {
            let definitions = own.definitions_of(instance);
            let all = definitions.local(name).iter();
            let all = all.map(|&(location, expr)| (Scope::new(instance, location), expr));
            own.defined_by(name, all).unwrap_or_else(undefined)
        })
    }

    pub fn output(&mut self, instance: usize, name: &str) -> Traced {
        self.once(instance, Namespace::Output, name, |own| {
            let blocks = own.definitions_of(instance).blocks(["output", name, ""]);
            let all = blocks.iter().filter_map(|&(location, block)| {
                Some((Scope::new(instance, location), block.body.get("value")?))
            });
            let mut value = own.defined_by(name, all).unwrap_or_else(undefined);
            for &(location, block) in &blocks {
                if let Some(kind) = block.body.get("type") {
                    value = own.constrained(value, kind, &Scope::new(instance, location));
                }
            }
            if let Some(&(location, _)) = blocks.iter().find(|(_, block)| block.is_marked()) {
                value = own.values.through(Link::Marked, value);
                own.marked.push(Marked {
                    value: value.clone(),
                    by: MarkedBy::Output,
                    name: name.to_owned(),
                    location,
                });
            }
            value
        })
    }

    fn workspace(&mut self) -> Traced {
        let name = self.inputs.workspace;
        let name = name.map_or_else(|| Traced::unknown(UnknownCauses::default()), Traced::from);
        self.values.through(Link::Workspace, name)
    }

    fn path(&mut self, instance: usize, name: &str) -> Traced {
        self.once(instance, Namespace::Resource, name, |own| {
            match (name, env::current_dir()) {
                ("root", _) => ".".into(),
                ("module", _) => own.folder(instance),
                // A plan may have been made in another folder.
                ("cwd", Ok(here)) if own.inputs.plan.is_none() => (&*here.to_string_lossy()).into(),
                _ => Traced::unknown(UnknownCauses::not_evaluated(&format!("path.{name}"))),
            }
        })
    }

    /// From the root module's, as Terraform gives it.
    fn folder(&self, instance: usize) -> Traced {
        let folder = &self.modules[self.instances[instance].module].folder;
        let real = |path: &Path| fs::canonicalize(path).unwrap_or(path.to_owned());
        let below = match folder.strip_prefix(&self.resources.root) {
            Ok(below) => Some(below.to_owned()),
            Err(_) => pathdiff::diff_paths(folder, real(&self.resources.root)),
        };
        let below = path_clean::clean(below.as_ref().unwrap_or(folder));
        (&*below.to_string_lossy()).into()
    }

    /// `key` is the block's kind, type and name.
    fn resource(&mut self, instance: usize, key: [&str; 3]) -> Traced {
        let name = key[usize::from(key[0] == "resource")..].join(".");
        self.once(instance, Namespace::Resource, &name, |own| {
            let blocks = own.definitions_of(instance).blocks(key);
            let address = format!("{}{name}", own.instances[instance].prefix);
            match (own.inputs.plan, &blocks[..]) {
                (None, _) => {
                    let is_repeated = blocks.iter().any(|(_, block)| block.body.is_repeated());
                    let reference = Reference {
                        address: Address::parse(address).into(),
                        steps: Vec::new(),
                    };
                    own.values.attribute(reference, is_repeated)
                }
                (Some(_), [(_, block)]) if block.kind != "ephemeral" => {
                    own.planned_resource(instance, &address, block)
                }
                (Some(_), _) => undefined(),
            }
        })
    }

    fn planned_resource(&mut self, instance: usize, address: &str, block: &Block) -> Traced {
        let (Some(plan), Some(keys)) = (self.inputs.plan, &self.instances[instance].keys) else {
            return undefined();
        };
        let mut instances = plan.instances(&mut self.values, address, keys);
        if block.body.get("for_each").is_some() {
            let member = |(key, value): (Option<String>, _)| Some(Member::named(&key?, value));
            self.values
                .object(instances.into_iter().filter_map(member).collect())
        } else if block.body.get("count").is_some() {
            instances
                .sort_by_key(|(key, _)| key.as_ref().and_then(|key| key.parse::<usize>().ok()));
            self.values
                .tuple(instances.into_iter().map(|(_, value)| value).collect())
        } else if let Some((_, only)) = instances.pop() {
            only
        } else if block.enabled().is_some() {
            Traced::null(Type::Any)
        } else {
            let causes = UnknownCauses::not_evaluated("a resource that the plan lacks");
            Traced::unknown(causes.without_structure())
        }
    }

    /// `module.NAME`. Where the `steps` name an output, no other is evaluated, which could be a cycle.
    fn module(&mut self, instance: usize, name: &str, steps: &[Expr]) -> Traced {
        let Some(children) = self.children(instance, name) else {
            return self.values.unseen(UNDEFINED);
        };
        let is_repeated = children.repetitions.repeated_by != RepeatedBy::Nothing;
        let wanted = steps.get(usize::from(is_repeated)).and_then(Expr::as_str);
        let name = format!("{name}.{}", wanted.unwrap_or_default());
        self.once(instance, Namespace::Module, &name, |own| {
            let outputs = children
                .indices()
                .map(|child| own.outputs(child, wanted))
                .collect();
            own.gathered(&children, outputs)
        })
    }

    fn outputs(&mut self, instance: usize, wanted: Option<&str>) -> Traced {
        let definitions = self.definitions_of(instance);
        let blocks = match wanted {
            Some(name) => definitions.blocks(["output", name, ""]),
            None => definitions.in_order.clone(),
        };
        let outputs = blocks.iter().filter(|(_, block)| block.kind == "output");
        let members = outputs
            .map(|(_, block)| Member::named(block.name(), self.output(instance, block.name())));
        let members = members.collect();
        self.values.object(members)
    }

    /// The instances of a call as one value, given the `outputs` of each.
    fn gathered(&mut self, children: &Children, mut outputs: Vec<Traced>) -> Traced {
        let repetitions = &children.repetitions;
        let mut omitted = Vec::new();
        if repetitions.is_empty {
            omitted = std::mem::take(&mut outputs);
        }
        let doubts = repetitions.unknown.as_ref();
        let doubts = doubts.map(|unknown| Values::causes_of([unknown]));
        let keys = repetitions.all.iter().filter_map(|one| one.key.clone());
        let members = keys
            .zip(outputs.clone())
            .map(|(key, value)| Member { key, value });
        let null = Traced::null(Type::Any);
        let all = match (repetitions.repeated_by, doubts) {
            (RepeatedBy::Nothing, None) => outputs.pop().unwrap_or(null),
            (RepeatedBy::Nothing, Some(causes)) => {
                outputs.push(null);
                self.values.one_of(outputs, &causes)
            }
            (RepeatedBy::Count, None) => self.values.tuple(outputs),
            (RepeatedBy::Count, Some(causes)) => self.values.list_outline(outputs, causes),
            (RepeatedBy::ForEach, None) => self.values.object(members.collect()),
            (RepeatedBy::ForEach, Some(causes)) => {
                self.values.map_outline(members.collect(), causes)
            }
        };
        self.values.with_omitted(all, &omitted)
    }
}

pub fn undefined() -> Traced {
    Traced::unknown(UnknownCauses::not_evaluated(UNDEFINED).without_structure())
}
