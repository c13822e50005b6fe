//! What lies outside the configuration: the environment, the command line, and what the user names.

use super::variables::{BrokenFile, read_file};
use crate::config::{Assignments, GivenValue, to_value};
use crate::files;
use crate::inventory::Origin;
use crate::policy::{Candidate, Claim, Gap, GapKind, InputRole, Policy, Report, id_is_secret};
use crate::process::PipedFiles;
use crate::terraform::{Backend, Invocation, inputs_lack_flags};
use crate::value::for_each_scalar;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde_json::Value;

pub fn report_environment(given: &[String], report: &mut Report) {
    for (name, value) in env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let is_given = given.iter().any(|wanted| *wanted == name);
        let is_read_elsewhere = ["TF_VAR_", "TF_CLI_ARGS", "TFSAFE_"]
            .iter()
            .any(|prefix| name.starts_with(prefix));
        if is_given || !is_read_elsewhere {
            let claim = if is_given {
                Claim::Given
            } else {
                Claim::Unmarked
            };
            report.candidates.push(Candidate::new(
                claim,
                format!("environment {name}"),
                &name,
                value,
            ));
        }
    }
}

/// `missing` has a message for each file that is known not to be there.
pub fn report_mask_files(paths: &[PathBuf], missing: &[String], report: &mut Report) {
    for message in missing {
        let cause = anyhow!("{message}");
        report.gaps.push(Gap::new(GapKind::MaskFile, cause));
    }
    for path in paths {
        let shown = files::shown(path);
        match files::read_named_text(path) {
            Ok(text) => {
                let origin = format!("file {shown}");
                let candidate = Candidate::new(Claim::GivenFile, origin, "", text);
                report.candidates.push(candidate);
            }
            Err(error) => {
                let cause = Error::new(error).context(format!("--mask-file: can't read {shown}"));
                report.gaps.push(Gap::new(GapKind::MaskFile, cause));
            }
        }
    }
}

/// What `-backend-config` gives now, and what it gave to an earlier `init`.
pub fn report_backend_settings(
    backend: &Backend,
    invocation: &Invocation,
    piped_files: &mut PipedFiles,
    broken: &mut Vec<BrokenFile>,
    report: &mut Report,
) -> Result<()> {
    let mut settings: Vec<(String, Value)> = backend.config.clone().into_iter().flatten().collect();
    for argument in invocation.values("backend-config") {
        match argument.to_string_lossy().split_once('=') {
            Some((name, value)) => settings.push((name.trim().to_owned(), value.into())),
            None => {
                let assignments = read_file(
                    &invocation.folder().join(argument),
                    piped_files,
                    broken,
                    Policy::may_name_a_secret,
                )?;
                settings.extend(
                    assignments
                        .into_iter()
                        .map(|(name, expr)| (name, to_value(&expr))),
                );
            }
        }
    }
    for (name, value) in settings {
        report.candidates.push(Candidate::new(
            Claim::Unmarked,
            format!("backend setting {name}"),
            &name,
            value,
        ));
    }
    Ok(())
}

/// Any of them that the unit's own file does not spell out may be another unit's sensitive output, which
/// no engine has flagged.
pub fn report_terragrunt_inputs(given: &Assignments, folder: &Path, report: &mut Report) {
    if !inputs_lack_flags() {
        return;
    }
    let written = files::read_text(&folder.join("terragrunt.hcl")).unwrap_or_default();
    let inputs = given
        .iter()
        .flat_map(|(name, values)| values.iter().map(move |given| (name, given)));
    for (name, GivenValue { source, value }) in
        inputs.filter(|(_, given)| given.source.starts_with("TF_VAR_"))
    {
        let source = format!("{source}, perhaps from another unit's state");
        let origin = Origin::of_variable(name, &source);
        for_each_scalar(name, value, &mut |key, text| {
            let candidate = || {
                Candidate::new(
                    Claim::Input(InputRole::AmongOthers),
                    origin.clone(),
                    key,
                    text,
                )
                .at(format!("var.{name}"))
                .through([&**name])
            };
            report
                .candidates
                .extend((!written.contains(text)).then(candidate));
        });
    }
}

pub fn report_import_id(invocation: &Invocation, report: &mut Report) {
    if let ("import", [address, id]) = (&*invocation.command, &invocation.operands[..])
        && id_is_secret(&address.to_string_lossy())
    {
        report.candidates.push(Candidate::new(
            Claim::Declared,
            "the import id on the command line",
            "id",
            id.to_string_lossy(),
        ));
    }
}
