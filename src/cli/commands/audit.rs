//! `tfsafe audit`: where a secret loses its mark, and what tfsafe can't see.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::cli::as_plan::AsPlan;
use crate::cli::output::{FOUND, print, print_json};
use crate::review::blind_spots::{self, BlindSpot};
use crate::review::exposures::{self, Exposure, Kind};
use crate::review::paths::make_printable;
use crate::sources::SavedFile;
use crate::terraform::Record;

#[derive(Serialize)]
struct Audit {
    exposures: Vec<Exposure>,
    blind_spots: Vec<BlindSpot>,
}

pub fn run(as_plan: AsPlan, plan: Option<&Path>, as_json: bool) -> Result<u8> {
    let (context, saved) = as_plan.with_saved(plan)?;
    let (sources, masker) = (&context.sources, &*context.masker);
    let found = context.fetch(context.access, |reader| {
        let audit = |mut record: Record| {
            reader.complete(&mut record, true);
            context.learn(reader.report_complete(&record)?)?;
            exposures::find(&record, &sources.receivers, masker)
        };
        saved
            .as_ref()
            .map_or_else(|| reader.state(&audit), |saved| audit(saved.record()?))
    });
    let exposures = found.or_else(|error| {
        context
            .refusal(&error, "nothing was audited")
            .map_or(Ok(Vec::new()), Err)
    })?;
    let mut audit = Audit {
        exposures,
        blind_spots: blind_spots::find(
            &sources.receivers,
            masker,
            matches!(saved, Some(SavedFile::Plan(_) | SavedFile::Shown(_))),
        ),
    };
    let of_exposures = audit
        .exposures
        .iter_mut()
        .flat_map(|found| [&mut found.address, &mut found.origin]);
    make_printable(
        masker,
        of_exposures
            .chain(audit.blind_spots.iter_mut().map(|spot| &mut spot.place))
            .collect(),
    )?;
    if as_json {
        print_json(&audit)?
    } else {
        print(&describe(&audit))?
    }
    Ok(
        if audit
            .exposures
            .iter()
            .all(|found| found.kind == Kind::Mirror)
        {
            0
        } else {
            FOUND
        },
    )
}

fn describe(
    Audit {
        exposures,
        blind_spots,
    }: &Audit,
) -> String {
    let mut text = String::from(if exposures.is_empty() {
        "No secret appears outside a sensitive attribute.\n"
    } else {
        "Exposures:\n"
    });
    for Exposure {
        kind,
        address,
        path,
        origin,
        advice,
    } in exposures
    {
        let (kind, colon) = (
            serde_json::json!(kind),
            if path.is_empty() { "" } else { ": " },
        );
        text += &format!(
            "\n  {address}{colon}{path} ({})\n    shows {origin}\n    {advice}\n",
            kind.as_str().unwrap_or_default()
        );
    }
    if !blind_spots.is_empty() {
        text += "\nBlind spots:\n";
    }
    for BlindSpot {
        kind,
        place,
        advice,
    } in blind_spots
    {
        text += &format!("\n  {place} ({kind})\n    {advice}\n");
    }
    text
}
