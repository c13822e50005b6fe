//! What a state or a plan records, whichever format it came in.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Error, Result};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::marks::Marks;
use crate::syntax::Address;

#[derive(Default)]
pub struct Record<'a> {
    /// The version of the engine that wrote it last.
    pub version: (u32, u32),
    /// The file that it is in, for messages.
    pub file: Option<String>,
    pub objects: Vec<Object<'a>>,
    /// So many of the last objects are from the state before a plan's refresh.
    pub unrefreshed: usize,
    pub variables: Vec<RecordedVariable>,
    /// It is not all of a state or plan, and so can't tell what is public.
    pub is_partial: bool,
    /// Why a part of it had to be left out.
    pub unread: Vec<Error>,
}

impl<'a> Record<'a> {
    /// Whether no engine has written it, as before the first apply.
    pub fn is_absent(&self) -> bool {
        self.version == (0, 0) && self.objects.is_empty()
    }

    pub fn add(&mut self, object: Result<Object<'a>>) {
        let object = self.unless_unread(object);
        self.objects.extend(object);
    }
    /// One value that can't be read must not hide the marks of all the others.
    pub fn unless_unread<T>(&mut self, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.unread.push(error)).ok()
    }
}

pub struct RecordedVariable {
    pub name: String,
    pub value: Value,
    pub is_marked: bool,
}

/// A resource instance or a root output.
pub struct Object<'a> {
    pub address: Address,
    pub mode: Mode,
    /// The resource's type, or the output's name.
    pub kind: String,
    pub provider: String,
    pub role: Role,
    pub before: Option<Side<'a>>,
    /// In a state, the only side.
    pub after: Option<Side<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Managed,
    Data,
    Output,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    State,
    Change,
    /// A change that was made outside Terraform.
    Drift,
}

pub struct Side<'a> {
    pub json: Cow<'a, str>,
    pub marks: Marks,
    /// The parts that are not known until the apply, and are null or missing in `json`.
    pub unknown: Marks,
}

impl<'a> Side<'a> {
    pub fn new(json: &'a RawValue, marks: Marks) -> Self {
        Self {
            json: json.get().into(),
            marks,
            unknown: Marks::default(),
        }
    }
}

impl<'a> Object<'a> {
    /// Whether a plan changes it, or has found it changed.
    pub fn may_change(&self) -> bool {
        match (self.role, &self.before, &self.after) {
            (Role::State, ..) => false,
            (_, Some(before), Some(after)) => {
                before.json != after.json || !after.unknown.is_empty()
            }
            _ => true,
        }
    }

    /// With no sides yet. `provider` may have the trimmings of `provider["…"].alias`.
    pub fn resource(address: String, provider: &str, role: Role) -> Self {
        let address = Address::parse(address);
        let quoted = provider
            .rsplit_once("provider[\"")
            .and_then(|(_, rest)| rest.split('"').next());
        Self {
            mode: if address.is_data_source() {
                Mode::Data
            } else {
                Mode::Managed
            },
            kind: address.resource_type().to_owned(),
            provider: quoted.unwrap_or(provider).to_owned(),
            address,
            role,
            before: None,
            after: None,
        }
    }

    pub fn output(name: &str, role: Role) -> Self {
        Self {
            address: Address::parse(format!("output.{name}")),
            mode: Mode::Output,
            kind: name.to_owned(),
            provider: String::new(),
            role,
            before: None,
            after: None,
        }
    }

    /// As with a data source, its arguments are no change to review, and no secret of a provider's.
    pub fn action(address: &str, arguments: Option<Side<'a>>) -> Self {
        Self {
            mode: Mode::Data,
            after: arguments,
            ..Self::resource(address.to_owned(), "", Role::State)
        }
    }

    pub fn sides(&self) -> impl Iterator<Item = &Side<'a>> {
        self.before.iter().chain(&self.after)
    }

    /// The resource's type. An output has none.
    pub fn resource_type(&self) -> &str {
        if self.mode == Mode::Output {
            ""
        } else {
            &self.kind
        }
    }

    pub fn add_marks(&mut self, marks: &Marks) {
        for side in self.before.iter_mut().chain(&mut self.after) {
            side.marks.merge(marks.clone());
        }
    }
}

/// An output as states and JSON events have it.
#[derive(Deserialize)]
pub struct FlaggedOutput<'a> {
    #[serde(default)]
    pub sensitive: bool,
    #[serde(borrow)]
    pub value: Option<&'a RawValue>,
}

pub type FlaggedOutputs<'a> = BTreeMap<String, FlaggedOutput<'a>>;

pub fn flagged_outputs<'a>(outputs: &FlaggedOutputs<'a>) -> impl Iterator<Item = Object<'a>> {
    outputs.iter().map(|(name, output)| Object {
        after: output
            .value
            .map(|value| Side::new(value, Marks::whole_if(output.sensitive))),
        ..Object::output(name, Role::State)
    })
}

/// The first two numbers of a version.
pub fn major_and_minor(version: &str) -> (u32, u32) {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}
