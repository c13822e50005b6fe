//! What `diff` has found, in a form that is fit to print.

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::config::{UnknownCause, UnknownCauses};

pub const UNKNOWN: &str = "(known after apply)";

pub struct Diff(pub Vec<HiddenValue>);

/// One value that a plan hides.
pub struct HiddenValue {
    pub address: String,
    pub attribute: String,
    /// Its changes have been made outside Terraform, and are none that the plan would make.
    pub is_drift: bool,
    pub changes: Vec<Change>,
    pub unknown_documents: Vec<UnknownDocument>,
}

#[derive(Serialize)]
pub struct Change {
    pub path: String,
    pub action: Action,
    pub before: Value,
    pub after: Value,
    /// It is about a line of a script, or a comment.
    #[serde(skip)]
    pub is_line: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
}

/// A document that the plan has as `(known after apply)`.
#[derive(Serialize)]
pub struct UnknownDocument {
    pub path: String,
    pub worked_out: WorkedOut,
    pub waits_for: Vec<String>,
    pub not_worked_out: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkedOut {
    /// All but single values.
    Fully,
    Partly,
    No,
}

impl UnknownDocument {
    pub fn new(path: String, worked_out: WorkedOut, causes: &UnknownCauses) -> Self {
        let (mut waits_for, mut not_worked_out) = (Vec::new(), Vec::new());
        for cause in causes.iter() {
            match cause {
                UnknownCause::WaitsFor(reference) => waits_for.push(reference.clone()),
                UnknownCause::NotEvaluated(what) => not_worked_out.push(what.clone()),
            }
        }
        Self {
            path,
            worked_out,
            waits_for,
            not_worked_out,
        }
    }

    /// Those that come from the configuration.
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.waits_for.iter_mut().chain(&mut self.not_worked_out)
    }
}

#[derive(Serialize)]
struct Row<'a, T> {
    address: &'a str,
    attribute: &'a str,
    #[serde(flatten)]
    rest: &'a T,
}

#[derive(Serialize)]
struct Rows<'a> {
    changes: Vec<Row<'a, Change>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    drift: Vec<Row<'a, Change>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unknown_documents: Vec<Row<'a, UnknownDocument>>,
}

impl Diff {
    fn rows<T>(&self, of_value: impl Fn(&HiddenValue) -> &[T]) -> Vec<Row<'_, T>> {
        let rows = self.0.iter().flat_map(|value| {
            let (address, attribute) = (&*value.address, &*value.attribute);
            of_value(value).iter().map(move |rest| Row {
                address,
                attribute,
                rest,
            })
        });
        rows.collect()
    }
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = Rows {
            changes: self.rows(|value| if value.is_drift { &[] } else { &value.changes }),
            drift: self.rows(|value| if value.is_drift { &value.changes } else { &[] }),
            unknown_documents: self.rows(|value| &value.unknown_documents),
        };
        rows.serialize(serializer)
    }
}
