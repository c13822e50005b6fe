//! The value of a variable: what it is given, its default, and its type.

use std::sync::Arc;

use super::evaluator::{
    AttributeDefaults, Constraint, Defaults, Evaluator, Marked, MarkedBy, Namespace, site,
};
use super::scope::{Location, Scope};
use super::value::{
    JsonSource, Link, Member, SHARED_WEIGHT, Trace, Traced, Type, UnknownCauses, Values,
};
use crate::config::modules::ROOT;
use crate::config::tree::{Block, Expr};
use crate::config::variable::Variable;

impl<'a> Evaluator<'a> {
    pub fn variable(&mut self, instance: usize, name: &str) -> Traced {
        self.once(instance, Namespace::Variable, name, |own| {
            let definitions = own.definitions_of(instance);
            let undeclared = Variable::default();
            let variable = definitions.variables.get(name).unwrap_or(&undeclared);
            let is_marked =
                variable.is_marked() || instance == ROOT && (own.inputs.is_marked)(name);
            let mut value = match instance {
                ROOT => own.root_variable(name, variable, is_marked),
                _ => {
                    let given = own.argument_of_call(instance, name);
                    own.as_declared(instance, name, variable, given)
                }
            };
            if is_marked {
                value = own.values.through(Link::Marked, value);
            }
            match &own.instances[instance].caller {
                None => own.root_variables.push((value.clone(), name.to_owned())),
                Some((call, scope)) if is_marked => own.marked.push(Marked {
                    value: value.clone(),
                    by: MarkedBy::Variable(call),
                    name: name.to_owned(),
                    location: scope.location,
                }),
                Some(_) => {}
            }
            value
        })
    }

    /// What the call of a module gives this `instance` of it under `name`.
    pub fn argument_of_call(&mut self, instance: usize, name: &str) -> Option<Traced> {
        let (call, scope) = self.instances[instance].caller.clone()?;
        let blocks = self
            .definitions_of(scope.instance)
            .blocks(["module", call, ""]);
        let definition = |&(location, block): &(Location<'a>, &'a Block)| {
            let (at, expr) = block.body.find(name)?;
            Some((scope.at(location).at_line(block.body.line(at)), expr))
        };
        blocks.iter().find_map(definition)?;
        Some(self.once(instance, Namespace::Argument, name, |own| {
            let value = own.defined_by(name, blocks.iter().filter_map(definition));
            value.unwrap_or_else(|| Traced::null(Type::Any))
        }))
    }

    fn root_variable(&mut self, name: &str, variable: &Variable<'a>, is_marked: bool) -> Traced {
        let source = if is_marked {
            JsonSource::MarkedData
        } else {
            JsonSource::Data
        };
        let given = self.inputs.given.get(name).into_iter().flatten();
        let mut given = given.map(|given| &given.value);
        if !self.inputs.may_be_incomplete {
            let planned = self.inputs.plan.and_then(|plan| plan.variable(name));
            let last = planned.as_ref().or(given.next_back());
            let last = last.map(|json| self.values.of_input(json, source));
            return self.as_declared(ROOT, name, variable, last);
        }
        let mut choices = vec![self.as_declared(ROOT, name, variable, None)];
        for json in given {
            let value = self.values.of_input(json, source);
            choices.push(self.as_declared(ROOT, name, variable, Some(value)));
        }
        let causes = UnknownCauses::default();
        choices.push(Traced::unknown(causes.clone()));
        self.values.perhaps_one_of(choices, &causes)
    }

    /// What is `given`, or else the default, as a value of the variable's type.
    fn as_declared(
        &mut self,
        instance: usize,
        name: &str,
        variable: &Variable<'a>,
        given: Option<Traced>,
    ) -> Traced {
        let scope = |file| Scope::new(instance, Location { file, line: None });
        let default = |own: &mut Self| {
            let defaults = variable.defaults.iter();
            own.defined_by(name, defaults.map(|&(file, expr)| (scope(file), expr)))
        };
        let value = match given {
            Some(given) if !variable.refuses_null => Some(given),
            Some(given) if given.is_opaque() || given.is_choice() => {
                let causes = Values::causes_of([&given]);
                let choices = [given].into_iter().chain(default(self)).collect();
                Some(self.values.one_of(choices, &causes))
            }
            Some(given) if !given.is_null() => Some(given),
            _ => default(self),
        };
        let value = value.unwrap_or_else(|| {
            Traced::unknown(UnknownCauses::not_evaluated("a variable that has no value"))
        });
        match variable.kind {
            Some(kind) => self.constrained(value, kind, &scope("".as_ref())),
            None => value,
        }
    }

    /// `value`, with the defaults and the type that the type constraint `kind` gives it.
    pub fn constrained(&mut self, value: Traced, kind: &Expr, scope: &Scope<'a>) -> Traced {
        let constraint = match self.cache.constraints.get(&site(kind)) {
            Some(known) => Arc::clone(known),
            None => Arc::new(self.constraint(kind, scope)),
        };
        self.cache
            .constraints
            .insert(site(kind), Arc::clone(&constraint));
        let mut filled = value.clone();
        if value.weight() <= SHARED_WEIGHT {
            filled = with_defaults(&mut self.values, &value, &constraint.defaults);
        } else if !matches!(constraint.defaults, Defaults::None) {
            // Each instance of a module may be handed the same large map.
            filled.trace = Trace::NONE;
            let known = self.cache.with_defaults.entry((site(kind), value.id()));
            let (_, known) = known.or_insert_with(|| {
                let result = with_defaults(&mut self.values, &filled, &constraint.defaults);
                (filled, result)
            });
            filled = self.values.within(&value, known.clone());
        }
        self.values.convert_or_keep(filled, &constraint.kind)
    }

    /// What is no type constraint converts nothing. Terraform refuses it.
    fn constraint(&mut self, expr: &Expr, scope: &Scope<'a>) -> Constraint {
        let (name, arguments) = match expr {
            Expr::Reference(name, _) => (&**name, &[][..]),
            Expr::Call(name, arguments) => (&**name, &arguments[..]),
            _ => ("any", &[][..]),
        };
        let plain = |kind| Constraint {
            kind,
            defaults: Defaults::None,
        };
        let collection = match name {
            "list" => Type::list_of,
            "set" => Type::set_of,
            _ => Type::map_of,
        };
        match (name, arguments) {
            ("string", _) => plain(Type::String),
            ("number", _) => plain(Type::Number),
            ("bool", _) => plain(Type::Bool),
            ("list" | "set" | "map", []) => plain(collection(Type::Any)),
            ("list" | "set" | "map", [member]) => match self.constraint(member, scope) {
                Constraint {
                    kind,
                    defaults: Defaults::None,
                } => plain(collection(kind)),
                Constraint { kind, defaults } => Constraint {
                    kind: collection(kind),
                    defaults: Defaults::Members(Box::new(defaults)),
                },
            },
            ("optional", [kind, ..]) => self.constraint(kind, scope),
            ("tuple", [Expr::List(items)]) => {
                let items = items.iter().map(|item| self.constraint(item, scope));
                let (kinds, defaults) = items.map(|item| (item.kind, item.defaults)).unzip();
                Constraint {
                    kind: Type::Tuple(Arc::new(kinds)),
                    defaults: Defaults::Tuple(defaults),
                }
            }
            ("object", [Expr::Object(attributes)]) => self.object_constraint(attributes, scope),
            _ => plain(Type::Any),
        }
    }

    fn object_constraint(&mut self, attributes: &[(Expr, Expr)], scope: &Scope<'a>) -> Constraint {
        let mut kinds: Vec<(Arc<str>, Type)> = Vec::new();
        let mut all_defaults = Vec::new();
        for (key, expr) in attributes {
            let name = key.as_str().unwrap_or_default();
            let Constraint { kind, defaults } = self.constraint(expr, scope);
            let default = match expr {
                Expr::Call(function, arguments) if function == "optional" => {
                    let written = arguments.get(1).map(|one| self.value(one, scope));
                    let written = written.unwrap_or(Traced::null(Type::Any));
                    let filled = with_defaults(&mut self.values, &written, &defaults);
                    Some(self.values.convert_or_keep(filled, &kind))
                }
                _ => None,
            };
            if default.is_some() || !matches!(defaults, Defaults::None) {
                all_defaults.push(AttributeDefaults {
                    key: name.into(),
                    default,
                    inner: defaults,
                });
            }
            kinds.push((name.into(), kind));
        }
        Constraint {
            kind: Type::object(kinds),
            defaults: if all_defaults.is_empty() {
                Defaults::None
            } else {
                Defaults::Object(all_defaults)
            },
        }
    }
}

/// `value`, with each optional attribute that is missing or null filled in.
fn with_defaults(values: &mut Values, value: &Traced, defaults: &Defaults) -> Traced {
    match defaults {
        Defaults::None => value.clone(),
        _ if value.is_choice() => {
            values.with_each(value, |values, _, one| with_defaults(values, one, defaults))
        }
        Defaults::Members(inner) => {
            values.with_each(value, |values, _, one| with_defaults(values, one, inner))
        }
        Defaults::Tuple(all) => {
            let mut all = all.iter();
            values.with_each(value, |values, _, one| {
                with_defaults(values, one, all.next().unwrap_or(&Defaults::None))
            })
        }
        Defaults::Object(attributes) if value.is_map() => {
            object_with_defaults(values, value, attributes)
        }
        Defaults::Object(_) => value.clone(),
    }
}

fn object_with_defaults(
    values: &mut Values,
    object: &Traced,
    attributes: &[AttributeDefaults],
) -> Traced {
    let mut filled = Vec::new();
    for attribute in attributes {
        let given = object.get(attribute.key.text().unwrap_or_default());
        let given = given.map(|given| with_defaults(values, given, &attribute.inner));
        let value = match (given, &attribute.default) {
            (Some(given), Some(default)) if given.is_null() && !default.is_null() => {
                default.clone()
            }
            // An unknown value may be null, and the member of an unknown map may be missing.
            (Some(given), Some(default))
                if !default.is_null()
                    && (given.is_opaque() || given.is_choice() || object.is_unknown()) =>
            {
                let causes = Values::causes_of([&given]);
                values.one_of(vec![given, default.clone()], &causes)
            }
            (Some(given), _) => given,
            (None, Some(default)) => default.clone(),
            (None, None) => continue,
        };
        let key = attribute.key.clone();
        filled.push(Member { key, value });
    }
    let is_same = |member: &Member| {
        let given = object.get(member.name());
        given.is_some_and(|given| given.id() == member.value.id())
    };
    filled.retain(|member| !is_same(member));
    if filled.is_empty() {
        return object.clone();
    }
    let is_replaced = |member: &&Member| {
        filled
            .iter()
            .any(|new| Some(new.name()) == member.key.text())
    };
    let kept = object
        .map_members()
        .iter()
        .filter(|member| !is_replaced(member));
    let members = Vec::from_iter(kept.cloned().chain(filled.iter().cloned()));
    let result = match object.doubts() {
        Some(causes) => values.map_outline(members, causes.clone()),
        None => values.object(members),
    };
    values.within(object, result)
}
