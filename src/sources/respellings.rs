//! What the configuration makes of a secret that only a record has.
//!
//! `upper(random_password.a.result)` is unknown before a run, and may go where no record has it, as into a
//! provisioner. Once a state or plan has the password, the blocks that it reaches are evaluated with that.
//! The same goes for an output of another stack, once its state is read.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::exposure::{Flags, Flows, Taint};
use super::inputs::report_derived;
use crate::config::{
    Assignments, Block, Extent, Inputs, Link, Module, Planned, Templates, Trace, evaluate,
};
use crate::hidden::Hidden;
use crate::policy::Report;

/// A configuration in which some functions could not be evaluated without a record.
pub struct Respellings {
    pub modules: Arc<[Module]>,
    pub given: Hidden<Assignments>,
    pub workspace: String,
}

impl Respellings {
    /// Reports what those functions give, if `taint` says that a secret goes into any.
    pub fn report(&self, taint: &Taint, recorded: &dyn Planned, report: &mut Report) {
        let blocks = blocks_to_evaluate(&taint.flows, taint);
        if blocks.is_empty() {
            return;
        }
        let inputs = Inputs {
            given: self.given.expose(),
            may_be_incomplete: false,
            is_marked: &|_| false,
            workspace: Some(&self.workspace),
            plan: Some(recorded),
            templates: &Templates::default(),
        };
        let is_wanted = |block: &Block| blocks.contains(&block.address());
        let evaluated = evaluate(&self.modules, inputs, Extent::Secrets, is_wanted);
        report_derived(&evaluated, report);
    }
}

/// The addresses, within their modules, of the blocks that get an unknown function's result of a secret.
fn blocks_to_evaluate(flows: &Flows, taint: &Taint) -> FxHashSet<String> {
    let has_secret = |result: &&Trace| taint.of_trace(**result).contains(Flags::PRESENT);
    let results = FxHashSet::from_iter(flows.unknown_results.iter().filter(has_secret));
    if results.is_empty() {
        return FxHashSet::default();
    }
    let reached = flows.traces.downstream(
        |trace, _| results.contains(&trace),
        Link::is_data_flow_in_expressions,
    );
    let blocks = flows.blocks_with(|arguments| reached.has_any(arguments.traces()));
    blocks.map(|block| block.in_module().to_owned()).collect()
}
