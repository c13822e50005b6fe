//! The resources that `query -json` finds. It prints each whole, and marks nothing.

use anyhow::Error;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::marked;
use super::recorded::RecordReader;
use super::schema_marks::add_store_marks;
use crate::locking::lock;
use crate::policy::{Gap, Report, Unread};
use crate::syntax::json;
use crate::terraform::{Object, Record, Role, Side};

pub const LISTED_CLUE: &str = "\"list_resource_found\"";

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    list_resource_found: Found<'a>,
}

#[derive(Deserialize)]
struct Found<'a> {
    address: &'a str,
    resource_type: &'a str,
    resource_object: &'a RawValue,
}

impl RecordReader<'_> {
    pub fn report_on_listed(&self, event: &str) -> Option<Report> {
        let (sources, found) = (
            self.0.sources,
            json::parse::<Event>(event).ok()?.list_resource_found,
        );
        let (kind, mut gaps) = (found.resource_type, Vec::new());
        let from_schema = || {
            let marks = self
                .schemas(&[kind])
                .and_then(|schemas| schemas.of_type(kind).cloned());
            let gap = |error: Error| {
                Gap::new(
                    Unread::Record,
                    error.context(format!("can't tell what is sensitive in {kind}")),
                )
            };
            marks
                .map_err(|error| gaps.push(gap(error)))
                .unwrap_or_default()
        };
        let marks = lock(&sources.listed_types)
            .entry(kind.to_owned())
            .or_insert_with(from_schema)
            .clone();
        let object = Object {
            kind: kind.to_owned(),
            after: Some(Side::new(found.resource_object, marks)),
            ..Object::resource(found.address.to_owned(), "", Role::State)
        };
        let mut record = Record {
            objects: vec![object],
            ..Record::default()
        };
        add_store_marks(&mut record);
        let mut report = marked::report(&record, sources);
        report.gaps.append(&mut gaps);
        Some(Report {
            open_leaves: None,
            ..report
        })
    }
}
