//! The values that a plan or state gives the variables, resources and data sources.
//!
//! A plan has no types: a set is a list in it, and the number 0.1 is a string. The state has those of
//! the attributes that take any type, and its JSON tells a number from a string. A provider's schema
//! tells a list from a set.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use crate::config::{
    JsonSource, Member, Number, Planned, Traced, Type, UnknownCause, UnknownCauses, Values,
};
use crate::syntax::{number_as_typed, parse_json_tree};
use crate::terraform::{Marks, Mode, Object, Record, Role, Schemas, unwrapped, wrapped_type};

/// An address less its instance keys, and those.
type InstanceAddress = (String, Vec<String>);

pub struct PlannedValues<'a> {
    record: &'a Record<'a>,
    schemas: &'a Schemas,
    objects: BTreeMap<InstanceAddress, &'a Object<'a>>,
    /// The resources as they are before the apply.
    in_state: BTreeMap<InstanceAddress, &'a Object<'a>>,
}

impl<'a> PlannedValues<'a> {
    pub fn new(record: &'a Record, schemas: &'a Schemas) -> Self {
        let current = &record.objects[..record.objects.len() - record.unrefreshed];
        let is_state = current.iter().all(|object| object.role == Role::State);
        let is_read = |object: &&Object| match object.role {
            Role::State => object.mode == Mode::Data || is_state && object.mode == Mode::Managed,
            Role::Change => object.mode != Mode::Output && object.after.is_some(),
            Role::Drift => false,
        };
        let mut objects = Vec::from_iter(current.iter().filter(is_read));
        // A data source that will be read anew is a change, which takes the place of what it read before.
        objects.sort_by_key(|object| object.role == Role::Change);
        let by_address = |object: &'a Object| {
            let address = &object.address;
            (
                (address.unkeyed().to_owned(), address.keys().to_vec()),
                object,
            )
        };
        let in_state = current.iter().filter(|object| object.role == Role::State);
        Self {
            record,
            schemas,
            objects: objects.into_iter().map(by_address).collect(),
            in_state: in_state.map(by_address).collect(),
        }
    }

    fn attributes(
        &self,
        values: &mut Values,
        address: &InstanceAddress,
        object: &Object,
    ) -> Option<Traced> {
        let side = object.after.as_ref()?;
        let planned = match object.role {
            Role::State => side.value(),
            _ => parse_json_tree(&side.json),
        };
        let recorded = self
            .in_state
            .get(address)
            .and_then(|one| one.after.as_ref());
        let recorded: Option<Value> = recorded.and_then(|side| parse_json_tree(&side.json).ok());
        let part = Part {
            planned: &planned.ok()?,
            unknown: Some(&side.unknown),
            recorded: &recorded.unwrap_or_default(),
            sets: self.schemas.sets(object),
        };
        let attributes = part.keys().map(|key| {
            let value = part
                .below(key)
                .value(values, &format!("{}.{key}", address.0));
            Member::named(key, value)
        });
        let attributes = attributes.collect();
        Some(values.object(attributes))
    }
}

impl Planned for PlannedValues<'_> {
    fn variable(&self, name: &str) -> Option<Arc<Value>> {
        let mut variables = self.record.variables.iter();
        let given = variables.find(|given| given.name == name)?;
        Some(Arc::new(given.value.clone()))
    }

    fn instances(
        &self,
        values: &mut Values,
        address: &str,
        module_keys: &[String],
    ) -> Vec<(Option<String>, Traced)> {
        let from_first = self
            .objects
            .range((address.to_owned(), module_keys.to_vec())..);
        let own = from_first
            .take_while(|((unkeyed, keys), _)| unkeyed == address && keys.starts_with(module_keys));
        own.map(|(instance, object)| {
            let value = self.attributes(values, instance, object);
            let key = instance.1.get(module_keys.len()).cloned();
            (key, value.unwrap_or_else(|| waiting_for(address)))
        })
        .collect()
    }
}

fn waiting_for(reference: &str) -> Traced {
    let cause = UnknownCause::WaitsFor(reference.to_owned());
    Traced::unknown(UnknownCauses::of(cause))
}

/// What a plan has at one path of a resource.
#[derive(Clone, Copy)]
struct Part<'a> {
    planned: &'a Value,
    unknown: Option<&'a Marks>,
    /// What the state has there, or null.
    recorded: &'a Value,
    /// The keys below it that may lead to a set. `None` if any array here may be one.
    sets: Option<&'a BTreeSet<String>>,
}

impl<'a> Part<'a> {
    /// `show -json` leaves an unknown entry out.
    fn keys(self) -> impl Iterator<Item = &'a str> {
        let known = self
            .planned
            .as_object()
            .into_iter()
            .flat_map(|all| all.keys());
        let unknown = self.unknown.into_iter().flat_map(|all| all.inside.keys());
        let unknown = unknown.filter(move |key| self.planned.get(key).is_none());
        known.chain(unknown).map(String::as_str)
    }

    fn below(self, key: &str) -> Self {
        Self {
            planned: &self.planned[key],
            unknown: self.unknown.and_then(|all| all.inside.get(key)),
            recorded: &self.recorded[key],
            sets: self.sets.filter(|sets| !sets.contains(key)),
        }
    }

    fn item(self, at: usize) -> Self {
        Self {
            planned: &self.planned[at],
            unknown: self.unknown.and_then(|all| all.inside.get(&at.to_string())),
            recorded: self.recorded.get(at).unwrap_or(&self.recorded[0]),
            sets: self.sets,
        }
    }

    /// What is unknown in it waits for `attribute`.
    fn value(mut self, values: &mut Values, attribute: &str) -> Traced {
        if self.unknown.is_some_and(|unknown| unknown.is_whole) {
            return waiting_for(attribute);
        }
        if let Some(kind) = wrapped_type(self.recorded) {
            let is_known = self.unknown.is_none_or(Marks::is_empty);
            if is_known && unwrapped(self.recorded.clone()) == *self.planned {
                let value = values.of_json(self.planned, JsonSource::Data);
                return values.convert_or_keep(value, &Type::of_json(kind));
            }
            // Once its unknown members are known, a set may have fewer, and another order.
            if !is_known && self.planned.is_array() && kind[0] == "set" {
                return waiting_for(attribute);
            }
            // A plan packs such a value with its type, so its strings are strings.
            self.recorded = self.planned;
        }
        match self.planned {
            Value::Array(items) => {
                let items = (0..items.len()).map(|at| self.item(at).value(values, attribute));
                let items = items.collect();
                match self.sets {
                    Some(_) => values.list_of(Type::Unsure, items),
                    None => values.list(items, Some(Type::Unsure)),
                }
            }
            Value::Object(_) => {
                let member = |key| Member::named(key, self.below(key).value(values, attribute));
                let members = self.keys().map(member).collect();
                values.map(members, Some(Type::Unsure))
            }
            Value::String(text) if !self.recorded.is_string() && may_be_packed_number(text) => {
                if self.recorded.is_number() {
                    return values.of_json(&number_as_typed(text), JsonSource::Plan);
                }
                let what = format!("whether {attribute} is a number");
                Traced::unknown(UnknownCauses::not_evaluated(&what))
            }
            scalar => values.of_json(scalar, JsonSource::Plan),
        }
    }
}

/// Whether it is spelt as Terraform spells a fraction that no float holds exactly.
fn may_be_packed_number(text: &str) -> bool {
    let number = text.contains('.').then(|| Number::parse(text)).flatten();
    number.is_some_and(|number| number.as_str() == text && !number.is_short())
}
