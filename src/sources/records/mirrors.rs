//! The unmarked attributes into which a provider copies a marked one.

use anyhow::Result;
use serde_json::{Value, json};

use crate::hidden::Hidden;
use crate::policy::{Candidate, Mirror, MirrorKind, MirrorReport, mirror_of_type};
use crate::syntax::{Entries, is_compound, parse_json};
use crate::terraform::{Mode, Object, Side, values_at};
use crate::value::{for_each_scalar, members};

/// `clear` are the unmarked values that stand beside a `marked` one in a list. If the engine `shows_sensitive`
/// values, each is its own mirror.
pub fn find(
    object: &Object,
    side: &Side,
    marked: &[Candidate],
    clear: Vec<Value>,
    shows_sensitive: bool,
) -> Result<Option<MirrorReport>> {
    let mut report = MirrorReport::default();
    let known = mirror_of_type(object.resource_type().as_bytes())
        .filter(|mirror| mirror.kind != MirrorKind::AlwaysMarked);
    // A lone text is searched for everywhere, so only a document needs its copies found.
    let may_have_copies = known.is_none()
        && object.mode != Mode::Output
        && marked
            .iter()
            .any(|marked| is_compound(marked.value.expose()));
    let attributes: Entries = if may_have_copies {
        parse_json(&side.json)?
    } else {
        Entries::default()
    };
    for candidate in marked {
        let Some((attribute, below)) = candidate.route.expose().split_first() else {
            continue;
        };
        let mut add = |copy: &[&str], below: &[String]| {
            let path = copy
                .iter()
                .map(|key| key.to_string())
                .chain(below.iter().cloned());
            report.marked.push((candidate.clone(), path.collect()));
        };
        if shows_sensitive && is_compound(candidate.value.expose()) {
            add(&[attribute], below);
        }
        match known.filter(|mirror| mirror.marked == attribute) {
            Some(mirror) => add(
                mirror.copy,
                if mirror.kind == MirrorKind::Merged {
                    &[]
                } else {
                    below
                },
            ),
            None => {
                let original = attributes.get(attribute).map(|original| original.get());
                let copies = attributes.0.iter().filter(|(name, value)| {
                    Some(value.get()) == original && !side.marks.inside.contains_key(&**name)
                });
                copies.for_each(|(name, _)| add(&[name], below));
            }
        }
    }
    if report.marked.is_empty() {
        return Ok(None);
    }
    if let Some(mirror) = known.filter(|mirror| mirror.kind == MirrorKind::Merged) {
        add_merged(mirror, side, &mut report)?;
    }
    let mut texts = Vec::new();
    for_each_scalar("", &clear.into(), &mut |_, text| {
        texts.push(text.to_owned())
    });
    (report.rule.address, report.rule.clear) =
        (Hidden::new(object.address.to_string()), Hidden::new(texts));
    Ok(Some(report))
}

/// The provider merges the unmarked documents and settings into the copy as well.
fn add_merged(mirror: &Mirror, side: &Side, report: &mut MirrorReport) -> Result<()> {
    let is_marked = |value: &Value| {
        report
            .marked
            .iter()
            .any(|(marked, _)| **marked.value.expose() == *value)
    };
    for list in values_at(side, &[mirror.marked])?.filter(|list| !is_marked(list)) {
        let documents = members(&list).into_iter().filter(|item| !is_marked(item));
        report
            .unmarked
            .extend(documents.map(|item| Hidden::new(item.clone())));
    }
    for name in mirror
        .settings
        .iter()
        .filter(|name| !side.marks.mentions(name))
    {
        for list in values_at(side, &[name])? {
            report
                .unmarked
                .extend(members(&list).into_iter().map(as_entry));
        }
    }
    Ok(())
}

/// `{ name = "a.b", value = 1 }` as `{ b = 1 }`.
fn as_entry(setting: &Value) -> Hidden<Value> {
    let name = setting["name"].as_str().unwrap_or_default();
    let key = name.rsplit('.').next().unwrap_or_default();
    Hidden::new(json!({ key: setting["value"] }))
}
