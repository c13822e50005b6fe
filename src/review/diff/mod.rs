//! What changes inside the values that a plan hides: those that are sensitive, the documents in base64,
//! and those that are not known until the apply. What has changed inside them outside Terraform comes last.

mod change;
mod comparison;
mod named_items;
mod open_parts;
mod prediction;
mod shown_values;
mod text;

pub use self::change::Diff;

use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use self::change::{HiddenValue, UnknownDocument};
use self::comparison::Comparison;
use self::prediction::{Prediction, Unknown};
use super::paths::{as_in_plan, make_printable};
use crate::config::{Inputs, Module, Predictor, Templates};
use crate::files;
use crate::policy::MarkCause;
use crate::redact::Masker;
use crate::sources::{Exposures, PlannedValues, SavedFile, Sources, Taint, mark_cause, modules_in};
use crate::syntax::{Step, unpacked};
use crate::terraform::{
    Extract, Extraction, Marks, Mode, Next, Object, Record, Role, Schemas, Side, workspace,
};

/// A diff, and what would make it better.
pub struct Compared {
    pub diff: Diff,
    /// Whether a `try` is undecided for want of the schema that tells a list from a set. Asking for
    /// schemas takes seconds, so that is done only then, and the plan is compared again.
    pub wants_schemas: bool,
}

/// The `record` is that of `saved`, which was written at `saved_at`. The `masker` has learnt its secrets.
pub fn find_changes(
    (saved, saved_at): (&SavedFile, SystemTime),
    record: &Record,
    sources: &Sources,
    masker: &Arc<Masker>,
    schemas: &Schemas,
) -> Result<Compared> {
    let mut objects = Vec::from_iter(
        record
            .objects
            .iter()
            .filter(|object| object.role != Role::State),
    );
    objects.sort_by_key(|object| {
        let is_drift = object.role == Role::Drift;
        (is_drift, object.mode == Mode::Output, &object.address)
    });
    let (modules, recorded_workspace) = match saved {
        SavedFile::Plan(plan) => (
            modules_in(plan, sources.invocation.folder())?,
            plan.workspace(),
        ),
        _ => (modules_unchanged_since(saved_at, sources)?, None),
    };
    let workspace =
        recorded_workspace.map_or_else(|| workspace(&sources.invocation), str::to_owned);
    let planned = PlannedValues::new(record, schemas);
    let inputs = Inputs {
        given: &Default::default(),
        may_be_incomplete: false,
        is_marked: &|_| false,
        workspace: Some(&workspace),
        plan: Some(&planned),
        templates: &Templates::default(),
    };
    let mut predictor = Predictor::new(&modules, inputs);

    let exposures = Exposures::new(Taint::new(&sources.receivers.flows));
    let mut values = Vec::new();
    let mut listed = FxHashSet::default();
    for object in objects {
        let prediction = Prediction::of(object, &mut predictor)?;
        let cause_at = |path: &[Step]| mark_cause(object, &exposures, path);
        for value in compare(object, &prediction, masker, cause_at)? {
            // A change starts from the value as it has drifted, and so shows what will be lost.
            let place = (&object.address, value.attribute.clone());
            if !value.is_drift {
                listed.insert(place);
            } else if listed.contains(&place) || value.changes.is_empty() {
                continue;
            }
            values.push(value);
        }
    }
    let documents = values
        .iter_mut()
        .flat_map(|value| &mut value.unknown_documents);
    make_printable(masker, documents.flat_map(UnknownDocument::texts).collect())?;
    for value in &mut values {
        value.address = as_in_plan(masker, &value.address);
    }
    Ok(Compared {
        diff: Diff(values),
        wants_schemas: predictor.wants_schemas(),
    })
}

/// For a plan whose own copy of the configuration can't be read. It gives none if any file is newer.
fn modules_unchanged_since(time: SystemTime, sources: &Sources) -> Result<Vec<Module>> {
    let modules = sources.modules()?;
    let mut all_files = modules.iter().flat_map(|module| &module.files);
    let is_same =
        all_files.all(|file| files::stamp(&file.path).is_some_and(|(changed, _)| changed <= time));
    Ok(if is_same { modules } else { Vec::new() })
}

/// Nobody can review a script in base64, and tfsafe masks one whole if it is gzipped and holds a secret.
fn add_packed_documents(side: &Side, hidden: &mut Marks) -> Result<()> {
    side.walk(|part| {
        if part.is_marked {
            return Ok(Next::Skip);
        }
        if part.text()?.is_some_and(|text| unpacked(&text).is_some()) {
            let steps = Vec::from_iter(part.path.iter().map(Step::in_marks));
            hidden.add_path(steps.iter().map(String::as_str));
        }
        Ok(Next::Enter)
    })
}

fn compare(
    object: &Object,
    Prediction { after, unknowns }: &Prediction,
    masker: &Arc<Masker>,
    cause_at: impl Fn(&[Step]) -> MarkCause,
) -> Result<Vec<HiddenValue>> {
    // The engine hides a value if either side is marked.
    let mut marks = Marks::default();
    object
        .sides()
        .for_each(|side| marks.merge(side.marks.clone()));
    let mut hidden = marks.clone();
    if object.may_change() {
        for side in object.sides() {
            add_packed_documents(side, &mut hidden)?;
        }
    }
    for Unknown {
        path, is_document, ..
    } in unknowns
    {
        if *is_document || marks.touches(path) {
            hidden.add_path(path.iter().map(String::as_str));
        }
    }
    let [before, after] = [
        object.before.as_ref().map(|side| &*side.json),
        after.as_deref(),
    ]
    .map(|json| {
        json.map_or(Ok(Vec::new()), |json| {
            Extraction::of(json, &hidden, false).map(|found| found.marked)
        })
    });
    let (before, after) = (before?, after?);
    let [olds, news] = [&before, &after].map(|extracts| -> FxHashMap<&[Step], &Value> {
        extracts
            .iter()
            .map(|Extract { path, value }| (&path[..], value))
            .collect()
    });

    let (mut values, mut seen) = (Vec::new(), FxHashSet::default());
    for Extract { path, .. } in after
        .iter()
        .chain(&before)
        .filter(|extract| seen.insert(&extract.path))
    {
        let steps = Vec::from_iter(path.iter().map(Step::in_marks));
        let [old, new] = [&olds, &news].map(|side| {
            side.get(&path[..])
                .copied()
                .filter(|value| !value.is_null())
        });
        if old == new {
            continue;
        }
        let is_unmarked = !marks.touches(&steps);
        let cause = match cause_at(path) {
            cause
                if is_unmarked && (cause == MarkCause::Unknown || object.mode == Mode::Output) =>
            {
                MarkCause::Inside(Vec::new())
            }
            cause => cause,
        };
        let from_first = &unknowns[unknowns.partition_point(|unknown| unknown.path < steps)..];
        let inside =
            &from_first[..from_first.partition_point(|unknown| unknown.path.starts_with(&steps))];
        values.push(Comparison::new(masker, object, path).hidden_value(old, new, &cause, inside));
    }
    Ok(values)
}
