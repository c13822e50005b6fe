//! The marked values of a state or plan, each with what is known about its mark.

use anyhow::{Error, Result};
use serde_json::Value;

use super::mirrors;
use crate::hidden::Hidden;
use crate::inventory::Origin;
use crate::limits;
use crate::policy::{
    Candidate, Claim, Gap, GapKind, MarkCause, MirrorKind, PLAIN_TYPES, Policy, REMOTE_STATE,
    Report, SecretStore, StoreEntry, echoing_attributes, mirror_of_type, secret_store,
    store_entry_name, type_suggests_secret,
};
use crate::sources::collector::Sources;
use crate::sources::exposure::{Exposures, Flags, RecordedValues, judge_object, mark_cause_at};
use crate::sources::open_leaves;
use crate::sources::planned::PlannedValues;
use crate::syntax::{Step, is_compound};
use crate::terraform::{
    Extract, Extraction, Mode, Object, Record, RecordedVariable, Schemas, Side, values_at,
};

pub fn report(record: &Record, sources: &Sources) -> Report {
    // The configuration on disk knows more of the variables than a plan's JSON.
    let (flows, variables) = (&sources.receivers.flows, &sources.project.variables);
    let mut report = Report::default();
    let gap = |cause: &Error| {
        let file = record.file.as_deref().unwrap_or("a state or plan");
        Gap::new(
            GapKind::Record,
            limits::copy_of(cause).context(format!("can't read a value in {file}")),
        )
    };
    report.gaps.extend(record.unread.iter().map(gap));
    for RecordedVariable {
        name,
        value,
        is_marked,
    } in &record.variables
    {
        report
            .candidates
            .extend(variables.candidates(name, "saved plan", &value.clone().into()));
        let declared = || {
            Candidate::new(
                Claim::Declared,
                Origin::of_variable(name, "saved plan"),
                name,
                value.clone(),
            )
        };
        report
            .candidates
            .extend(is_marked.then(|| declared().at(format!("var.{name}"))));
    }
    if record.objects.is_empty() {
        return report;
    }
    flows.note_marks(record);
    let exposures = Exposures::new(sources.taint());
    if exposures.taint.has_any(Flags::PRESENT) {
        let recorded = RecordedValues::new(&record.objects);
        for object in &record.objects {
            let judged = judge_object(&exposures, &recorded, object, &mut report.candidates);
            report.gaps.extend(judged.err().as_ref().map(gap));
            exposures.note_secret_arguments(object);
        }
    }
    if let Some(respellings) = &sources.respellings {
        let schemas = Schemas::default();
        let recorded = PlannedValues::new(record, &schemas);
        respellings.report(&exposures.taint, &recorded, &mut report);
    }
    let shows_sensitive = sources.invocation.has("show-sensitive");
    let gets_ephemeral = |object: &Object| {
        let arguments = exposures.arguments(&object.address);
        arguments.flags.contains(Flags::PRESENT | Flags::UNHELD)
    };
    for object in &record.objects {
        for side in object.sides() {
            let unmarked = report_unmarked(object, side, &gets_ephemeral, &mut report);
            let marked = (!side.marks.is_empty())
                .then(|| report_marked(object, side, &exposures, shows_sensitive, &mut report));
            let failures = marked.into_iter().chain([unmarked]).filter_map(Result::err);
            report.gaps.extend(failures.map(|cause| gap(&cause)));
        }
    }
    // A whole repository's stacks are read for their secrets, and print no mirror.
    let mut mirrored = report.mirrors.iter().flat_map(|mirror| &mirror.marked);
    if !sources.collect_options.is_one_of_many()
        && mirrored.any(|(marked, _)| is_compound(marked.value.expose()))
    {
        report.committed = Some(sources.own_files.committed());
    }
    if !record.is_partial
        && record
            .objects
            .iter()
            .any(|object| object.mode != Mode::Output)
    {
        report.open_leaves = Some(open_leaves::find(&exposures.taint, &record.objects));
    }
    report
}

/// How the value at `path` of `object` came by its mark.
pub fn mark_cause(object: &Object, exposures: &Exposures, path: &[Step]) -> MarkCause {
    let (kind, attribute) = (
        object.resource_type(),
        Step::keys(path).next().unwrap_or_default(),
    );
    let is_stored = secret_store(kind).is_some_and(|store| store.attributes.contains(&attribute));
    if object.mode == Mode::Output || type_suggests_secret(kind) && secret_store(kind).is_none() {
        return MarkCause::Whole;
    }
    let is_always_marked = is_stored
        || mirror_of_type(kind.as_bytes()).is_some_and(|mirror| {
            mirror.kind == MirrorKind::AlwaysMarked && mirror.marked == attribute
        });
    let arguments = exposures.arguments(&object.address);
    // No secret goes in that could explain a mark on what comes out.
    let is_providers_own = || {
        !arguments.is_empty()
            && !arguments.flags.contains(Flags::DOUBTFUL)
            && arguments.member(attribute).is_empty()
    };
    match mark_cause_at(&arguments.at(path)) {
        MarkCause::Unknown if is_always_marked => MarkCause::Inside(Vec::new()),
        MarkCause::Unknown if is_providers_own() => MarkCause::Whole,
        cause => cause,
    }
}

/// The value at `keys` of `object`.
pub fn marked_candidate(object: &Object, claim: Claim, keys: &[&str], value: Value) -> Candidate {
    let (address, name) = match (object.mode, keys) {
        (Mode::Output, _) | (_, []) => (object.address.to_string(), &*object.kind),
        (_, [first, ..]) => (format!("{}.{first}", object.address), keys[keys.len() - 1]),
    };
    let mut candidate = Candidate::new(claim, &*address, name, value);
    if object.mode != Mode::Output && keys.len() > 1 {
        candidate = candidate.inside(format!("{}.{}", object.address, keys.join(".")));
    }
    candidate.at(address).through(keys.iter().copied())
}

fn report_marked(
    object: &Object,
    side: &Side,
    exposures: &Exposures,
    shows_sensitive: bool,
    report: &mut Report,
) -> Result<()> {
    let kind = object.resource_type();
    let wants_clear =
        mirror_of_type(kind.as_bytes()).is_some_and(|mirror| mirror.kind == MirrorKind::SamePaths);
    let Extraction { marked, clear, .. } = Extraction::of(&side.json, &side.marks, wants_clear)?;
    let has_value = |extract: &Extract| {
        !extract.value.is_null()
            && extract
                .value
                .as_array()
                .is_none_or(|items| !items.is_empty())
    };
    let of_extract = |extract: Extract| {
        let claim = Claim::Marked(mark_cause(object, exposures, &extract.path));
        let candidate = marked_candidate(object, claim, &extract.keys(), Value::Null);
        Candidate {
            value: Hidden::new(extract.value.into()),
            ..candidate
        }
    };
    let marked: Vec<Candidate> = marked
        .into_iter()
        .filter(has_value)
        .map(of_extract)
        .collect();
    report.mirrors.extend(mirrors::find(
        object,
        side,
        &marked,
        clear,
        shows_sensitive,
    )?);
    let store = secret_store(kind);
    for candidate in marked {
        let store = store.filter(|store| matches!(&candidate.route.expose()[..], [only] if store.attributes.contains(&&**only)));
        match (store, &candidate.claim) {
            (Some(store), Claim::Marked(MarkCause::Inside(keys))) => {
                report_entries(store, side, &candidate, keys, report)?
            }
            _ => report.candidates.push(candidate),
        }
    }
    Ok(())
}

fn report_entries(
    store: &SecretStore,
    side: &Side,
    whole: &Candidate,
    secret_keys: &[String],
    report: &mut Report,
) -> Result<()> {
    let setting =
        |name| values_at(side, &[name]).map(|mut values| values.next().unwrap_or_default());
    let (names, types) = (setting(store.name)?, setting(store.entry_type)?);
    // Some data sources read many entries into lists that go side by side.
    let entries: Vec<(&Value, &Value, &Value)> = match (&**whole.value.expose(), &names) {
        (Value::Array(values), Value::Array(_)) => values
            .iter()
            .enumerate()
            .map(|(index, value)| (value, &names[index], &types[index]))
            .collect(),
        (value, _) => vec![(value, &names, &types)],
    };
    let template = whole.with_value(Value::Null);
    for (value, name, kind) in entries {
        let entry = StoreEntry {
            name: Hidden::new(store_entry_name(name.as_str().unwrap_or_default()).to_owned()),
            is_plain: secret_keys.is_empty() && PLAIN_TYPES.iter().any(|plain| kind == plain),
            secret_keys: secret_keys.to_vec(),
        };
        report.candidates.push(Candidate {
            claim: Claim::Stored(entry),
            ..template.with_value(value.clone())
        });
    }
    Ok(())
}

/// The unmarked values that may hold a secret which no detector could tell in the output.
fn report_unmarked(
    object: &Object,
    side: &Side,
    gets_ephemeral: &dyn Fn(&Object) -> bool,
    report: &mut Report,
) -> Result<()> {
    let kind = object.resource_type();
    if kind == REMOTE_STATE {
        let outputs = values_at(side, &["outputs"])?;
        report.candidates.extend(
            outputs.map(|outputs| marked_candidate(object, Claim::Unmarked, &["outputs"], outputs)),
        );
    } else if secret_store(kind).is_none() && Policy::may_hold_flagged_values(kind, &side.json) {
        let mut attributes = side.value()?;
        if let Value::Object(all) = &mut attributes {
            all.retain(|name, _| {
                !side
                    .marks
                    .inside
                    .get(name)
                    .is_some_and(|marks| marks.is_whole)
            });
        }
        let address = object.address.as_str();
        let arguments = Candidate::new(Claim::Arguments, address, kind, attributes);
        report.candidates.push(arguments.inside(address));
    }
    for path in echoing_attributes(kind) {
        if gets_ephemeral(object) || has_write_only_values(side) {
            report.candidates.extend(
                values_at(side, path)?
                    .map(|text| marked_candidate(object, Claim::Echo, path, text)),
            );
        }
    }
    Ok(())
}

/// A write-only value is in no state, but the number of its revision is.
fn has_write_only_values(side: &Side) -> bool {
    let mut revisions = side
        .json
        .match_indices("_wo_revision\":")
        .map(|(at, key)| &side.json[at + key.len()..]);
    revisions.any(|value| !value.trim_start().starts_with("null"))
}
