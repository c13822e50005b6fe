//! What a known condition or an empty collection leaves out now, and an earlier run may have put in the state.

use rustc_hash::FxHashSet;

use crate::config::{Link, Site, Trace, Traces};

const FROM_MARK_OR_RESOURCE: u8 = 1;
const FROM_NONSENSITIVE: u8 = 2;

/// The conditions and collections that leave out something which may have lost a mark to `nonsensitive()`.
/// The state tells of all the rest by its own marks.
pub fn sites_that_omit_unmarked_secrets(traces: &Traces) -> FxHashSet<Site> {
    let is_unmarking = |(trace, link)| matches!(link, &Link::Unmarked).then_some(trace);
    let unmarking: Vec<Trace> = traces.iter().filter_map(is_unmarking).collect();
    if unmarking.is_empty() {
        return FxHashSet::default();
    }
    let start = |(_, link)| match link {
        &Link::Marked | &Link::Resource(_) => FROM_MARK_OR_RESOURCE,
        &Link::Unmarked => FROM_NONSENSITIVE,
        _ => 0,
    };
    let mut flags: Vec<u8> = traces.iter().map(start).collect();
    traces.spread(&mut flags, |link| match link {
        Link::Resource(_) | Link::Omitted(None) => 0,
        _ => !0,
    });
    let is_followed = |link: &Link| !matches!(link, Link::Resource(_));
    let is_unmarked_later: FxHashSet<Trace> = traces.upstream(unmarking, is_followed).collect();
    let loses_mark = |omitted: Trace| {
        let flags = flags[omitted.index()];
        flags & FROM_NONSENSITIVE != 0 || flags != 0 && is_unmarked_later.contains(&omitted)
    };
    let site = |(trace, link): (Trace, &Link)| match link {
        Link::Omitted(site) if traces.inputs(trace).any(loses_mark) => *site,
        _ => None,
    };
    traces.iter().filter_map(site).collect()
}
