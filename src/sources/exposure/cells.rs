//! The cells of a state or plan.

use anyhow::Result;

use super::exposures::{Exposures, Found};
use super::recorded_values::RecordedValues;
use super::taint::Flags;
use crate::policy::{Age, Candidate, Cell, CellKind};
use crate::syntax::{Address, Step};
use crate::terraform::{Next, Object, Part, Role};

/// Adds to `found` what stands in a secret's place in one resource or output.
pub fn judge_object(
    exposures: &Exposures,
    recorded: &RecordedValues,
    object: &Object,
    found: &mut Vec<Candidate>,
) -> Result<()> {
    let address = &object.address;
    let mut judge = |cell: &Cell| found.extend(exposures.judge(cell, recorded));
    instance_key_cells(address, Age::Old, &mut judge);
    // A state may be older than the configuration, so only what a plan leads to is new.
    let age_after = match object.role {
        Role::Change => Age::New,
        Role::State | Role::Drift => Age::Old,
    };
    for (side, age) in [(&object.before, Age::Old), (&object.after, age_after)] {
        if let Some(side) = side {
            side.walk(|part| visit(exposures, address, age, part, &mut judge))?;
        }
    }
    Ok(())
}

/// Gives `take` a cell for each key in `address`, those of its modules too.
pub fn instance_key_cells(address: &Address, age: Age, take: &mut dyn FnMut(&Cell)) {
    for block in address.keyed_parts() {
        let key = block.keys().last().map_or("", String::as_str);
        take(&Cell {
            kind: CellKind::InstanceKey,
            ..Cell::new(&block, &["for_each"], key, age)
        });
    }
}

/// Gives `take` the cells of one part, and says whether a secret can reach any below it.
fn visit(
    exposures: &Exposures,
    address: &Address,
    age: Age,
    part: &Part,
    take: &mut dyn FnMut(&Cell),
) -> Result<Next> {
    // A new value that is marked is a secret by that mark.
    if part.is_marked && age == Age::New {
        return Ok(Next::Skip);
    }
    let path = Vec::from_iter(Step::keys(part.path));
    let pair = part.pair_name();
    let cell = Cell {
        is_marked: part.is_marked,
        ..Cell::new(address, &path, "", age)
    };
    if let (Some(Step::Key(key)), [above @ .., _]) = (part.path.last(), &path[..]) {
        take(&Cell {
            kind: CellKind::MapKey,
            path: above,
            text: key,
            ..cell
        });
    }
    let place = match exposures.find(address, &path, pair.as_deref()) {
        Found::Computed(_) => return Ok(Next::Skip),
        Found::Own(place) | Found::Parent(place) => place,
    };
    if !place.flags.contains(Flags::PRESENT) && !place.flags.left_out_secret() {
        return Ok(Next::Skip);
    }
    let Some(text) = part.text()? else {
        return Ok(Next::Enter);
    };
    if place.has_encoded_text()
        && let Some(next) = Next::document_in(&text)
    {
        return Ok(next);
    }
    take(&Cell {
        pair: pair.as_deref(),
        text: &text,
        ..cell
    });
    Ok(Next::Skip)
}
