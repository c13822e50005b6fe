//! What a known condition or an empty collection leaves out now, and an earlier run may have put in the state.

use rustc_hash::{FxHashMap, FxHashSet};

use super::collections::Member;
use super::traces::Link;
use super::values::{Shape, Traced, Values};
use crate::config::tree::Expr;

/// A filter may leave out far more than it keeps, so only this many are worked out for each.
const MOST_TRIES: usize = 64;

const FROM_MARK_OR_RESOURCE: u8 = 1;
const FROM_NONSENSITIVE: u8 = 2;

/// Conditions and collections are told apart by where their expressions are in memory.
#[derive(Default)]
pub struct LeftOut {
    found: Vec<(*const Expr, Traced)>,
    tries: FxHashMap<*const Expr, usize>,
    taken_back: FxHashSet<*const Expr>,
}

impl LeftOut {
    pub fn add(&mut self, cause: &Expr, value: Traced) {
        self.found.push((cause, value));
    }

    /// Whether to work out one more value that `cause` leaves out.
    pub fn may_try(&mut self, cause: &Expr) -> bool {
        let tries = self.tries.entry(cause).or_default();
        *tries += 1;
        *tries <= MOST_TRIES
    }

    /// Whether to work out `cause` as if it were not known.
    pub fn is_taken_back(&self, cause: &Expr) -> bool {
        self.taken_back.contains(&std::ptr::from_ref(cause))
    }

    /// For a second evaluation, if something that is left out may have lost a mark to `nonsensitive()`.
    /// The state tells of all the rest by its own marks.
    pub fn take_back(self, values: &Values) -> Option<Self> {
        let traces = &values.traces;
        let is_unmarking = |(trace, link, _)| matches!(link, &Link::Unmarked).then_some(trace);
        let unmarking: Vec<_> = traces.iter().filter_map(is_unmarking).collect();
        if unmarking.is_empty() || self.found.is_empty() {
            return None;
        }
        let start = |(_, link, _)| match link {
            &Link::Marked | &Link::Resource(_) => FROM_MARK_OR_RESOURCE,
            &Link::Unmarked => FROM_NONSENSITIVE,
            _ => 0,
        };
        let mut flags: Vec<u8> = traces.iter().map(start).collect();
        let is_followed = |link: &Link| !matches!(link, Link::Resource(_));
        traces.spread(&mut flags, |link| if is_followed(link) { !0 } else { 0 });
        let is_unmarked_later: FxHashSet<_> = traces.upstream(unmarking, is_followed).collect();
        let loses_mark = |(_, value): &(_, Traced)| {
            values.traces_of(*value).iter().any(|trace| {
                let flags = flags[trace.index()];
                flags & FROM_NONSENSITIVE != 0 || flags != 0 && is_unmarked_later.contains(trace)
            })
        };
        let causes = self.found.into_iter().filter(loses_mark);
        let taken_back: FxHashSet<_> = causes.map(|(cause, _)| cause).collect();
        (!taken_back.is_empty()).then(|| Self {
            taken_back,
            ..Self::default()
        })
    }
}

impl Member {
    /// It stands for all that are gone, under a key that none has. A very short key would start no
    /// trace, and so count as a template's own text.
    pub(super) fn former(value: Traced) -> Self {
        Self {
            key: Some("(removed)".into()),
            value: value.one_of_many(true),
        }
    }
}

impl Values {
    /// One that an empty collection may have had.
    pub(super) fn former_member(&mut self, collection: Traced) -> Member {
        let any = self.made_from(Shape::Unknown, Link::Same, &[collection]);
        let value = self.member_of(collection, any);
        Member { key: None, value }
    }
}
