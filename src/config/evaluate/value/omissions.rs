//! The values that the configuration leaves out now, and that an earlier run may have put in the state.
//!
//! `false ? "join ${var.word}" : ""` is `""`, and its trace has a `Link::Omitted`. The template is kept
//! here under that trace, so that masking can tell `join ` from the secret in an old value.

use rustc_hash::FxHashMap;

use super::traced::Traced;
use super::traces::{Link, Trace, Traces};

/// Values that are made of the same inputs share a trace. No more than this are kept for one.
const MOST_PER_TRACE: usize = 32;
/// How many traces back a search goes. Each instance of a block may lead to one large collection.
const MOST_STEPS: usize = 256;

#[derive(Default)]
pub struct Omissions(FxHashMap<Trace, Vec<Traced>>);

impl Omissions {
    /// Keeps `value`, unless its trace tells all that is known of it.
    pub(super) fn add(&mut self, trace: Trace, value: &Traced) {
        if trace == Trace::NONE || value.size() == 0 && value.recipe().is_none() {
            return;
        }
        let kept = self.0.entry(trace).or_default();
        if kept.len() < MOST_PER_TRACE && kept.iter().all(|one| one.id() != value.id()) {
            kept.push(value.clone());
        }
    }

    /// What was left out on the way to `ends`.
    pub fn upstream(
        &self,
        traces: &Traces,
        ends: impl IntoIterator<Item = Trace>,
    ) -> impl Iterator<Item = &Traced> {
        let is_followed = |link: &Link| !matches!(link, Link::Resource(_) | Link::MarksOnly);
        let steps = traces.upstream(ends, is_followed).take(MOST_STEPS);
        steps.filter_map(|trace| self.0.get(&trace)).flatten()
    }
}
