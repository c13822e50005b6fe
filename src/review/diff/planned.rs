//! The values that a plan gives the variables, resources and data sources.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use crate::config::{Exact, Planned, Type, UnknownCause};
use crate::syntax::parse_json_tree;
use crate::terraform::{Address, Marks, Mode, Object, Record, Role};

pub struct PlannedValues<'a> {
    record: &'a Record<'a>,
    workspace: String,
    /// By address less its instance keys, and by those.
    objects: BTreeMap<(String, Vec<String>), &'a Object<'a>>,
}

impl<'a> PlannedValues<'a> {
    pub fn new(record: &'a Record, workspace: String) -> Self {
        let current = &record.objects[..record.objects.len() - record.unrefreshed];
        let is_read = |object: &&Object| match object.role {
            Role::State => object.mode == Mode::Data,
            Role::Change => object.mode != Mode::Output && object.after.is_some(),
            Role::Drift => false,
        };
        let mut objects = Vec::from_iter(current.iter().filter(is_read));
        // A data source that will be read anew is a change, which takes the place of what it read before.
        objects.sort_by_key(|object| object.role == Role::Change);
        let by_address = |object: &'a Object| {
            let Address { unkeyed, keys, .. } = Address::parse(&object.address);
            ((unkeyed, keys), object)
        };
        let objects = objects.into_iter().map(by_address).collect();
        Self {
            record,
            workspace,
            objects,
        }
    }
}

impl Planned for PlannedValues<'_> {
    fn variable(&self, name: &str) -> Option<Exact> {
        let given = self
            .record
            .variables
            .iter()
            .find(|given| given.name == name)?;
        Some(Exact::of_json(&given.value, &Type::Any))
    }

    fn workspace(&self) -> &str {
        &self.workspace
    }

    fn instances(&self, address: &str, module_keys: &[String]) -> Vec<(Option<String>, Exact)> {
        let from_first = self
            .objects
            .range((address.to_owned(), module_keys.to_vec())..);
        let own = from_first
            .take_while(|((unkeyed, keys), _)| unkeyed == address && keys.starts_with(module_keys));
        own.map(|((_, keys), object)| {
            let value = attributes(address, object).unwrap_or_else(|| waiting_for(address));
            (keys.get(module_keys.len()).cloned(), value)
        })
        .collect()
    }
}

fn waiting_for(reference: &str) -> Exact {
    Exact::open(&[], [UnknownCause::WaitsFor(reference.to_owned())])
}

fn attributes(address: &str, object: &Object) -> Option<Exact> {
    let side = object.after.as_ref()?;
    let value = match object.role {
        Role::State => side.value(),
        _ => parse_json_tree(&side.json),
    };
    let entries = with_unknown_keys(value.ok()?.as_object()?, &side.unknown, |key| {
        format!("{address}.{key}")
    });
    Some(Exact::Map(entries, None))
}

/// `show -json` leaves an unknown entry out.
fn with_unknown_keys(
    entries: &serde_json::Map<String, Value>,
    unknown: &Marks,
    attribute_of: impl Fn(&str) -> String,
) -> Rc<BTreeMap<String, Exact>> {
    let entry = |key: &String| {
        let value = entries.get(key).unwrap_or(&Value::Null);
        (
            key.clone(),
            with_unknowns(value, unknown.inside.get(key), &attribute_of(key)),
        )
    };
    Rc::new(
        entries
            .keys()
            .chain(unknown.inside.keys())
            .map(entry)
            .collect(),
    )
}

fn with_unknowns(value: &Value, unknown: Option<&Marks>, attribute: &str) -> Exact {
    match (value, unknown) {
        (_, None) => Exact::of_json(value, &Type::Unsure),
        (Value::Array(items), Some(unknown)) if !unknown.is_whole => {
            let item = |(at, item): (usize, _)| {
                with_unknowns(item, unknown.inside.get(&at.to_string()), attribute)
            };
            Exact::List(
                items.iter().enumerate().map(item).collect(),
                Some(Type::Unsure),
            )
        }
        (Value::Object(entries), Some(unknown)) if !unknown.is_whole => Exact::Map(
            with_unknown_keys(entries, unknown, |_| attribute.to_owned()),
            Some(Type::Unsure),
        ),
        _ => waiting_for(attribute),
    }
}
