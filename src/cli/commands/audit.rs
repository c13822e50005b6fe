//! `tfsafe audit`: where a secret appears outside a sensitive attribute, and what tfsafe can't see.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::cli::collecting::CommandInputs;
use crate::cli::output::{print, print_json, search_code};
use crate::policy::{Gap, GapKind};
use crate::review::{Audit, Exposure, find_exposures};
use crate::run::{RunContext, RunStage};
use crate::sources::{SavedFile, modules_in};
use crate::terraform::Record;

const MOMENT: RunStage = RunStage::CanRefuse("nothing was audited");

pub fn run_audit(inputs: CommandInputs, plan: Option<&Path>, as_json: bool) -> Result<u8> {
    let (context, saved) = inputs.with_saved(plan)?;
    let (sources, review) = (&context.sources, &context.review);
    let modules = match &saved {
        Some(SavedFile::Plan(plan)) if !plan.modules.is_empty() => {
            modules_in(plan, sources.invocation.folder())?
        }
        _ => sources.modules()?,
    };
    ensure!(
        modules
            .iter()
            .flat_map(|module| &module.files)
            .any(|file| file.is_used),
        "there is no configuration here, so nothing was audited; run it in a stack's folder, or use -chdir=FOLDER"
    );
    let exposures = exposures(&context, saved.as_ref())?;
    let has_plan = saved.as_ref().is_some_and(SavedFile::is_plan);
    let audit = context.fetch(context.access, |reader| {
        Audit::new(
            exposures,
            &modules,
            has_plan,
            &review.acceptance,
            (reader, &context.masker),
        )
    })?;
    let has_failed = saved.is_some_and(|saved| saved.has_failed());
    let has_gaps = has_failed || context.gaps.has(|_| true);
    match (as_json, review.as_markdown) {
        (true, _) => print_json(&audit)?,
        (_, true) => print(&audit.as_markdown(has_gaps, has_failed))?,
        _ => print(&audit.as_text(has_gaps))?,
    }
    let must_be_whole = !sources.collect_options.allows_missing_state;
    Ok(search_code(audit.fails(), has_gaps && must_be_whole))
}

/// In what is `saved`, or else in the state.
fn exposures(context: &RunContext, saved: Option<&SavedFile>) -> Result<Vec<Exposure>> {
    let (sources, masker) = (&context.sources, &*context.masker);
    let found = context.fetch(context.access, |reader| {
        // The outer error is one of reading, and the inner one a refusal.
        let audit = |mut record: Record| {
            ensure!(
                saved.is_some() || !record.is_absent(),
                "there is neither a state nor a plan; run `plan -out=FILE`, then `audit FILE`"
            );
            let report = reader.mark_and_report(&mut record, true)?;
            Ok(context
                .learn_or_refuse(report, GapKind::Record, MOMENT)
                .and_then(|()| {
                    context.read_all_other_states();
                    find_exposures(&record, sources, masker)
                }))
        };
        saved.map_or_else(|| reader.state(&audit), |saved| audit(saved.record()?))
    });
    found.unwrap_or_else(|error| {
        context
            .meet(&Gap::new(GapKind::Record, error), MOMENT)
            .map(|()| Vec::new())
    })
}
