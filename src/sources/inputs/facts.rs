//! Evaluates a configuration, and gathers all that it says.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use globset::GlobSet;
use rustc_hash::FxHashSet;

use super::configuration::{Reporter, Secrets, holds_secrets, may_be_guessed};
use super::decryption::Decryption;
use super::derived::report_derived;
use super::project::early_variables;
use super::root_variables::{claim_marked_variables, of_root_variables};
use super::stored_files::report_stored_files;
use super::variable_claims::VariableClaims;
use super::variables::GivenValues;
use super::variants::{self, Variant};
use crate::config::{
    Assignments, Evaluated, Extent, Inputs, Link, Module, ROOT, Templates, Trace, Traces, evaluate,
};
use crate::policy::Report;
use crate::sources::exposure::{Flows, Receivers, Taint, made_of_secrets};
use crate::sources::open_leaves;

#[derive(Default)]
pub struct ConfigurationFacts {
    pub report: Report,
    pub early_variables: FxHashSet<String>,
    pub decryption: Decryption,
    pub receivers: Receivers,
    pub variables: VariableClaims,
    /// Those of the modules, and those that the modules read.
    pub files: BTreeSet<PathBuf>,
}

/// What is known of the run that a configuration is evaluated for.
#[derive(Clone, Copy)]
pub struct RunFacts<'a> {
    pub given: &'a GivenValues,
    /// The values of each run of a test.
    pub test_runs: &'a [Assignments],
    /// The variables that the user has asked to take for sensitive.
    pub masked_variables: &'a GlobSet,
    /// The variables may have other values than those given, as in a test or a remote run.
    pub may_be_incomplete: bool,
    /// The root variables whose secret values are out of tfsafe's sight.
    pub unseen_variables: &'a FxHashSet<String>,
    pub workspace: &'a str,
    /// The text to be masked may come from any workspace.
    pub may_be_other_workspace: bool,
    /// Only what may be a secret is evaluated, so most of the public text stays unknown.
    pub skims: bool,
}

impl ConfigurationFacts {
    pub fn add(&mut self, modules: &[Module], run: RunFacts) {
        let given = &run.given.values;
        let is_marked = |name: &str| {
            run.masked_variables.is_match(name)
                || run
                    .given
                    .marked_by_tests
                    .iter()
                    .any(|marked| marked == name)
        };
        claim_marked_variables(&modules[ROOT], given, &is_marked, &mut self.variables);
        let inputs = Inputs {
            given,
            may_be_incomplete: run.may_be_incomplete,
            is_marked: &is_marked,
            workspace: (!run.may_be_other_workspace).then_some(run.workspace),
            plan: None,
            templates: &Templates::default(),
        };
        let extent = if run.skims {
            Extent::Skim(may_be_guessed)
        } else {
            Extent::Everything
        };
        let evaluated = evaluate(modules, inputs, extent, holds_secrets);
        let secrets = Reporter::new(&evaluated, &mut self.variables, &mut self.report).report_all();
        let unknown_results = report_derived(&evaluated, &mut self.report);
        self.add_variants(modules, inputs, run, &evaluated, &secrets);
        self.early_variables.extend(early_variables(&evaluated));
        self.decryption = Decryption::find(&evaluated);
        self.receivers.add(&evaluated);
        let stored_files = report_stored_files(&evaluated.files, &mut self.report);
        let of_modules = modules.iter().flat_map(|module| &module.files);
        self.files.extend(of_modules.map(|file| file.path.clone()));
        self.files
            .extend(evaluated.files.iter().map(|file| file.path.clone()));

        let mut flows = Flows::new(evaluated);
        flows.secrets = secrets.all;
        flows.stored_files = stored_files;
        flows.unknown_results = unknown_results;
        let unseen = traces_of_variables(&flows.traces, run.unseen_variables);
        let computed = made_of_secrets(&flows);
        flows
            .unheld
            .extend([secrets.unheld, unseen, computed].concat());
        self.receivers.flows = Arc::new(flows);
        let taint = Taint::new(&self.receivers.flows);
        self.report.open_leaves = Some(open_leaves::find(&taint, &[]));
        // A secret is known by its variable rather than by a place that it goes to.
        let of_variables = of_root_variables(&modules[ROOT], given, &self.variables);
        self.report.candidates.splice(..0, of_variables);
    }

    /// Reports the secrets again for each likely value of what the first evaluation took for unknown,
    /// and for each value that is overridden.
    fn add_variants(
        &mut self,
        modules: &[Module],
        inputs: Inputs,
        run: RunFacts,
        first: &Evaluated,
        secrets: &Secrets,
    ) {
        let evaluate_with = |given| {
            let inputs = Inputs {
                given,
                may_be_incomplete: false,
                workspace: Some(run.workspace),
                ..inputs
            };
            evaluate(modules, inputs, Extent::Secrets, holds_secrets)
        };
        let mut all = Vec::from_iter(
            run.test_runs
                .iter()
                .map(|one| Variant::of_run(inputs.given, one)),
        );
        all.extend(variants::overridden(&modules[ROOT], inputs.given));
        let all = variants::relevant(all, &first.traces, &secrets.all);
        let uses_workspace = || {
            first
                .traces
                .iter()
                .any(|(_, link)| matches!(link, Link::Workspace))
        };
        let lacks_inputs = run.may_be_incomplete || run.may_be_other_workspace && uses_workspace();
        if secrets.has_unknown && lacks_inputs && !run.skims {
            let evaluated = evaluate_with(inputs.given);
            Reporter::new(&evaluated, &mut self.variables, &mut self.report)
                .report_secrets(|_| true);
        }
        for variant in &all {
            let evaluated = evaluate_with(&variant.given);
            let is_changed = variant.changes(&evaluated.traces);
            Reporter::new(&evaluated, &mut self.variables, &mut self.report)
                .report_secrets(is_changed);
        }
    }
}

fn traces_of_variables(traces: &Traces, names: &FxHashSet<String>) -> Vec<Trace> {
    let is_one = |(trace, link): (Trace, &Link)| match link {
        Link::Named {
            name,
            is_root_variable: true,
        } if names.contains(&**name) => Some(trace),
        _ => None,
    };
    traces.iter().filter_map(is_one).collect()
}
