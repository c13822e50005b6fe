//! The variables files that no run has named, and the states that are not the selected workspace's.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value;

use super::reader::{RecordReader, cannot_read_state};
use crate::config::{GivenValue, into_value};
use crate::files;
use crate::inventory::Origin;
use crate::limits::STATE_BYTES;
use crate::policy::{Candidate, Claim, Policy, Report};
use crate::process::PipedFiles;
use crate::sources::collector::Sources;
use crate::sources::inputs::read_file;
use crate::terraform::{Record, State};
use crate::value::for_each_scalar;

impl Sources {
    /// `is_declared` says which variables other stacks call sensitive.
    pub fn report_on_variables_file(
        &self,
        path: &Path,
        is_declared: &dyn Fn(&str) -> bool,
    ) -> Result<Report> {
        let (source, mut report) = (files::shown(path), Report::default());
        let is_wanted = |name: &str| {
            is_declared(name) || self.project.variables.has(name) || Policy::may_name_a_secret(name)
        };
        for (name, expr) in read_file(path, &mut PipedFiles::default(), &mut Vec::new(), is_wanted)?
        {
            let (value, mut is_encrypted) = (Arc::new(into_value(expr)), true);
            for_each_scalar("", &value, &mut |_, text| {
                is_encrypted &= Policy::is_ciphertext(text)
            });
            if !is_encrypted {
                let candidates = self.candidates(&name, &source, &value, is_declared);
                report.candidates.extend(candidates);
            }
        }
        Ok(report)
    }

    /// The values of `-var` and `-var-file`, as other stacks see them. Each of those reads `TF_VAR_*` itself.
    pub fn report_on_given(&self, is_declared: &dyn Fn(&str) -> bool) -> Report {
        let mut report = Report::default();
        for (name, values) in self.given.expose() {
            let not_in_environment = values
                .iter()
                .filter(|given| !given.source.starts_with("TF_VAR_"));
            for GivenValue { source, value } in not_in_environment {
                report
                    .candidates
                    .extend(self.candidates(name, source, value, is_declared));
            }
        }
        report
    }

    fn candidates(
        &self,
        name: &str,
        source: &str,
        value: &Arc<Value>,
        is_declared: &dyn Fn(&str) -> bool,
    ) -> Vec<Candidate> {
        if is_declared(name) || self.collect_options.variables.is_match(name) {
            let origin = Origin::of_variable(name, source);
            let declared = Candidate::new(Claim::Declared, origin, name, Value::Null);
            return vec![declared.with_shared_value(value).at(format!("var.{name}"))];
        }
        self.project.variables.candidates(name, source, value)
    }
}

impl RecordReader<'_> {
    /// One that is encrypted shows nothing, and so has nothing to report.
    pub fn report_on_state_file(&self, path: &Path) -> Result<Report> {
        let read = || {
            let text = files::decode(&files::read(path, STATE_BYTES)?);
            let state = (!text.trim().is_empty()).then(|| State::parse(&text));
            let Some(state) = state.transpose()?.filter(State::is_readable) else {
                return Ok(Report::default());
            };
            let file = Some(files::shown(path));
            self.report(Record {
                file,
                ..state.record()?
            })
        };
        read().with_context(|| cannot_read_state(path))
    }
}
