//! The resources that `query -json` finds. It prints each whole, and marks nothing.

use anyhow::Error;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::marked;
use super::reader::RecordReader;
use crate::locking::lock;
use crate::policy::{Gap, GapKind, Report};
use crate::sources::schema_marks::add_store_marks;
use crate::syntax::parse_json;
use crate::terraform::{Object, Record, Role, Side};

pub const QUERY_RESULT_CLUE: &str = "\"list_resource_found\"";

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    list_resource_found: Option<Found<'a>>,
}

#[derive(Deserialize)]
struct Found<'a> {
    address: String,
    resource_type: String,
    /// Only with `include_resource`.
    #[serde(borrow)]
    resource_object: Option<&'a RawValue>,
}

impl RecordReader<'_> {
    /// `None` if the event has no resource.
    pub fn report_on_query_result(&self, event: &str) -> Option<Report> {
        let found = match parse_json::<Event>(event) {
            Ok(event) => event.list_resource_found?,
            Err(error) => {
                let cause = error.context("can't read a resource that the query has found");
                return Some(Gap::new(GapKind::Record, cause).into());
            }
        };
        let (sources, kind, mut gaps) = (self.0.sources, found.resource_type, Vec::new());
        let attributes = found.resource_object?;
        let from_schema = || {
            let marks = self
                .schemas(&[&kind])
                .and_then(|schemas| schemas.of_type(&kind).cloned());
            let gap = |error: Error| {
                Gap::new(
                    GapKind::Record,
                    error.context(format!("can't tell what is sensitive in {kind}")),
                )
            };
            marks
                .map_err(|error| gaps.push(gap(error)))
                .unwrap_or_default()
        };
        let marks = lock(&sources.marks_of_queried_types)
            .entry(kind.clone())
            .or_insert_with(from_schema)
            .clone();
        let object = Object {
            kind,
            after: Some(Side::new(attributes, marks)),
            ..Object::resource(found.address, "", Role::State)
        };
        let mut record = Record {
            objects: vec![object],
            is_partial: true,
            ..Record::default()
        };
        add_store_marks(&mut record);
        let mut report = marked::report(&record, sources);
        report.gaps.append(&mut gaps);
        Some(report)
    }
}
