//! `tfsafe audit`: where a secret loses its mark, and what tfsafe can't see.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::cli::as_plan::AsPlan;
use crate::cli::output::{print, print_json, search_code};
use crate::policy::{Gap, Unread};
use crate::review::blind_spots::{self, BlindSpot};
use crate::review::exposures::{self, Exposure, Kind};
use crate::review::paths::make_printable;
use crate::run::Moment;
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
    let moment = Moment::CanRefuse("nothing was audited");
    let found = context.fetch(context.access, |reader| {
        // The outer error is one of reading, and the inner one a refusal.
        let audit = |mut record: Record| {
            let report = reader.mark_and_report(&mut record, true)?;
            Ok(context
                .learn_or_refuse(report, Unread::Record, moment)
                .and_then(|()| {
                    masker.confirm_all();
                    exposures::find(&record, &sources.receivers, masker)
                }))
        };
        saved
            .as_ref()
            .map_or_else(|| reader.state(&audit), |saved| audit(saved.record()?))
    });
    let exposures = found.unwrap_or_else(|error| {
        context
            .meet(&Gap::new(Unread::Record, error), moment)
            .map(|()| Vec::new())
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
        print(&describe(&audit, context.gaps.has(|_| true)))?
    }
    let can_be_fixed = audit
        .exposures
        .iter()
        .any(|found| found.kind != Kind::Mirror);
    Ok(search_code(can_be_fixed, context.has_gaps()))
}

fn describe(
    Audit {
        exposures,
        blind_spots,
    }: &Audit,
    has_gaps: bool,
) -> String {
    let mut text = String::from(match exposures.is_empty() {
        true if has_gaps => "No exposure was found in what could be read.\n",
        true => "No secret appears outside a sensitive attribute.\n",
        false => "Exposures:\n",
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
