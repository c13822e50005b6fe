//! The attributes that only the configuration marks, where `nonsensitive()` drops that mark again.
//! No state or plan need say that they are sensitive.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::evaluate::{Evaluated, Link, Reference, Trace};
use crate::policy::{MarkCause, providers};
use crate::terraform::Address;

/// By block, and then by the steps to the attribute.
#[derive(Default)]
pub struct DroppedMarks(FxHashMap<Arc<str>, BTreeMap<Vec<String>, MarkCause>>);

fn keeps_text(link: &Link) -> bool {
    !matches!(link, Link::Resource(_) | Link::MarksOnly | Link::About)
}

/// A store's entries and another stack's outputs say themselves which are secret.
fn needs_the_mark(Reference { address, steps }: &Reference) -> bool {
    let address = Address::parse(address);
    let kind = address.resource_type();
    !steps.is_empty()
        && !address.is_remote_state()
        && providers::secret_store(kind).is_none()
        && !providers::is_handle(kind, steps)
}

impl DroppedMarks {
    pub fn find(Evaluated { values, marked, .. }: &Evaluated) -> Self {
        let (traces, mut found) = (&values.traces, Self::default());
        let calls = traces
            .iter()
            .filter_map(|(trace, link, _)| matches!(link, Link::Unmarked).then_some(trace));
        let unmarked: FxHashSet<Trace> = traces.upstream(calls, keeps_text).collect();
        let dropped = marked
            .iter()
            .filter(|one| unmarked.contains(&one.value.trace));
        let ends = dropped.flat_map(|one| values.traces_of(one.value));
        // One that has only gone into the marked value, as through `jsondecode`, need not be all secret.
        for (cause, is_as_it_is) in [
            (MarkCause::Inside(Vec::new()), false),
            (MarkCause::Part, true),
        ] {
            let is_followed =
                |link: &Link| keeps_text(link) && !(is_as_it_is && matches!(link, Link::Made));
            for trace in traces.upstream(ends.clone(), is_followed) {
                if let Link::Resource(from) = traces.link(trace)
                    && needs_the_mark(from)
                {
                    let attributes = found.0.entry(Arc::clone(&from.address)).or_default();
                    attributes.insert(from.steps.clone(), cause.clone());
                }
            }
        }
        found
    }

    pub fn has(&self, Reference { address, steps }: &Reference) -> bool {
        let attributes = self.0.get(address);
        attributes.is_some_and(|attributes| attributes.contains_key(steps))
    }

    /// The attributes of the instance at `address`, each with why it is marked.
    pub fn of(&self, address: &str) -> impl Iterator<Item = (&Vec<String>, &MarkCause)> {
        let find = || self.0.get(&*Address::parse(address).unkeyed);
        (!self.0.is_empty())
            .then(find)
            .flatten()
            .into_iter()
            .flatten()
    }
}
