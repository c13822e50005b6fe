//! `tfsafe diff`: what changes inside the values that a plan hides whole.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result};

use crate::cli::collecting::CommandInputs;
use crate::cli::output::{print, print_json};
use crate::files;
use crate::policy::GapKind;
use crate::review::{find_changes, print_legend};
use crate::run::RunStage;
use crate::sources::SavedFile;
use crate::terraform::Schemas;

pub fn run_diff(inputs: CommandInputs, file: &Path, as_json: bool) -> Result<u8> {
    let (context, saved) = inputs.with_saved(Some(file))?;
    let saved = saved.filter(SavedFile::is_plan).with_context(|| {
        format!(
            "{} is not a saved plan; make one with `plan -out=FILE`",
            files::shown(file)
        )
    })?;
    let (masker, sources, mut record) = (&context.masker, &context.sources, saved.record()?);
    let report = context.fetch(context.access, |reader| {
        reader.mark_and_report(&mut record, false)
    })?;
    context.learn_or_refuse(
        report,
        GapKind::Input,
        RunStage::CanRefuse("nothing was compared"),
    )?;
    let saved_at = fs::metadata(sources.invocation.folder().join(file))?.modified()?;
    context.learn_all_for_diff();
    let compare = |schemas| find_changes((&saved, saved_at), &record, sources, masker, &schemas);
    let mut compared = compare(Schemas::default())?;
    if compared.wants_schemas
        && let Some(schemas) = context.schemas_for_diff(&record)
    {
        compared = compare(schemas)?;
    }
    let diff = compared.diff;
    if as_json {
        print_json(&diff)?;
    } else {
        print(&context.diff_as_text(&diff, &saved, io::stdout().is_terminal()))?;
    }
    print_legend(masker);
    Ok(0)
}
