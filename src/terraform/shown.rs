//! JSON that the engine prints with marks in it: `show -json`, `output -json` and events.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::marks::Marks;
use super::record::{
    FlaggedOutputs, Object, Record, RecordedVariable, Role, Side, flagged_outputs, major_and_minor,
};
use crate::syntax::{Entries, parse_json, parse_json_tree};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ShownJson<'a> {
    format_version: Option<IgnoredAny>,
    terraform_version: String,
    variables: BTreeMap<String, ShownVariable<'a>>,
    resource_changes: Vec<ShownResource<'a>>,
    resource_drift: Vec<ShownResource<'a>>,
    output_changes: BTreeMap<String, ShownChange<'a>>,
    action_invocations: Vec<ShownAction<'a>>,
    pub errored: bool,
    applyable: Option<bool>,
    outputs: FlaggedOutputs<'a>,
    root_module: ShownModule<'a>,
    /// These have the same shape, and so have the events of `test`.
    prior_state: Option<Box<Self>>,
    values: Option<Box<Self>>,
    planned_values: Option<Box<Self>>,
    configuration: Option<Configuration<'a>>,
    test_state: Option<Box<Self>>,
    test_plan: Option<Box<Self>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Configuration<'a> {
    root_module: ConfiguredModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ConfiguredModule<'a> {
    variables: BTreeMap<String, ShownVariable<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ShownVariable<'a> {
    value: Option<&'a RawValue>,
    default: Option<&'a RawValue>,
    sensitive: bool,
    ephemeral: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ShownModule<'a> {
    resources: Vec<ShownResource<'a>>,
    child_modules: Vec<ShownModule<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ShownAction<'a> {
    address: String,
    config_values: Option<&'a RawValue>,
    config_sensitive: Option<&'a RawValue>,
}

/// A change, or a resource of a state.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ShownResource<'a> {
    address: String,
    previous_address: Option<String>,
    provider_name: String,
    change: ShownChange<'a>,
    values: Option<&'a RawValue>,
    sensitive_values: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ShownChange<'a> {
    actions: Vec<String>,
    importing: Option<IgnoredAny>,
    before: Option<&'a RawValue>,
    before_sensitive: Option<&'a RawValue>,
    after: Option<&'a RawValue>,
    after_sensitive: Option<&'a RawValue>,
    after_unknown: Option<&'a RawValue>,
}

impl<'a> ShownJson<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        // `output -json` has its outputs at the top, under any names.
        let is_flagged = |entry: &(_, &RawValue)| {
            parse_json::<Entries>(entry.1.get())
                .is_ok_and(|output| output.get("sensitive").is_some())
        };
        match parse_json::<Entries>(text)?
            .0
            .first()
            .is_some_and(is_flagged)
        {
            true => Ok(Self {
                outputs: parse_json(text)?,
                ..Self::default()
            }),
            false => parse_json(text),
        }
    }

    pub fn is_state_or_plan(&self) -> bool {
        self.format_version.is_some() || self.is_plan()
    }

    pub fn is_plan(&self) -> bool {
        self.planned_values.is_some()
            || !self.resource_changes.is_empty()
            || !self.output_changes.is_empty()
    }

    /// Whether it plainly says that an apply would do nothing.
    pub fn is_idle(&self) -> bool {
        let is_idle = |change: &ShownChange| {
            (change.actions == ["no-op"] || change.actions == ["open"])
                && change.importing.is_none()
        };
        self.planned_values.is_some()
            && self.applyable != Some(true)
            && self
                .resource_changes
                .iter()
                .all(|resource| is_idle(&resource.change) && resource.previous_address.is_none())
            && self.output_changes.values().all(is_idle)
    }

    pub fn has_drift(&self) -> bool {
        !self.resource_drift.is_empty()
    }

    pub fn record(&self) -> Record<'a> {
        let mut record = Record {
            version: major_and_minor(&self.terraform_version),
            ..Record::default()
        };
        self.add_to(&mut record);
        record
    }

    /// The name of each root variable, with the JSON of its value and of its default.
    pub fn variable_values(&self) -> impl Iterator<Item = (&str, &'a str)> {
        let declared = self
            .configuration
            .iter()
            .flat_map(|all| &all.root_module.variables);
        self.variables
            .iter()
            .chain(declared)
            .filter_map(|(name, variable)| {
                Some((name.as_str(), variable.value.or(variable.default)?.get()))
            })
    }

    /// Every resource and output, also the planned values that repeat the changes.
    pub fn all_objects(&self) -> Vec<Object<'a>> {
        let mut record = self.record();
        if let Some(planned) = &self.planned_values
            && !self.resource_changes.is_empty()
        {
            planned.add_to(&mut record);
        }
        record.objects
    }

    fn add_to(&self, record: &mut Record<'a>) {
        for (name, given) in &self.variables {
            let declared = self
                .configuration
                .as_ref()
                .and_then(|all| all.root_module.variables.get(name));
            let is_marked =
                declared.is_some_and(|variable| variable.sensitive || variable.ephemeral);
            for raw in given
                .value
                .into_iter()
                .chain(declared.and_then(|variable| variable.default))
            {
                let value = record.unless_unread(parse_json_tree(raw.get()));
                record.variables.extend(value.map(|value| RecordedVariable {
                    name: name.clone(),
                    value,
                    is_marked,
                }));
            }
        }
        for (resources, role) in [
            (&self.resource_changes, Role::Change),
            (&self.resource_drift, Role::Drift),
        ] {
            for resource in resources {
                record.add(resource.change.sides(resource.object(role)));
            }
        }
        for (name, change) in &self.output_changes {
            record.add(change.sides(Object::output(name, Role::Change)));
        }
        for action in &self.action_invocations {
            let arguments = side(action.config_values, action.config_sensitive);
            record.add(arguments.map(|arguments| Object::action(&action.address, arguments)));
        }
        record.objects.extend(flagged_outputs(&self.outputs));
        let mut modules = vec![&self.root_module];
        while let Some(module) = modules.pop() {
            modules.extend(&module.child_modules);
            for resource in &module.resources {
                let after = side(resource.values, resource.sensitive_values);
                record.add(after.map(|after| Object {
                    after,
                    ..resource.object(Role::State)
                }));
            }
        }
        // The changes hold the planned values too.
        let planned = self
            .planned_values
            .as_ref()
            .filter(|_| self.resource_changes.is_empty());
        let inner = [
            &self.prior_state,
            &self.values,
            &self.test_state,
            &self.test_plan,
        ];
        inner
            .into_iter()
            .flatten()
            .chain(planned)
            .for_each(|inner| inner.add_to(record));
    }
}

impl<'a> ShownResource<'a> {
    fn object(&self, role: Role) -> Object<'a> {
        Object::resource(self.address.clone(), &self.provider_name, role)
    }
}

impl<'a> ShownChange<'a> {
    fn sides(&self, object: Object<'a>) -> Result<Object<'a>> {
        let unknown = marks(self.after_unknown)?;
        let after = side(self.after, self.after_sensitive)?.map(|side| Side { unknown, ..side });
        Ok(Object {
            before: side(self.before, self.before_sensitive)?,
            after,
            ..object
        })
    }
}

fn side<'a>(value: Option<&'a RawValue>, shape: Option<&RawValue>) -> Result<Option<Side<'a>>> {
    value
        .map(|value| Ok(Side::new(value, marks(shape)?)))
        .transpose()
}

fn marks(shape: Option<&RawValue>) -> Result<Marks> {
    match shape
        .map(RawValue::get)
        .filter(|shape| shape.contains("true"))
    {
        Some(shape) => Ok(Marks::from_shape(&parse_json_tree(shape)?)),
        None => Ok(Marks::default()),
    }
}
