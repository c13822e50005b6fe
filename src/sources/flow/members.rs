//! Which member of the configuration's list or map a recorded or printed value belongs to: by its keys,
//! the name of its pair, or the flag before it.

use rustc_hash::FxHashMap;

use super::place::Place;
use crate::config::{Shape, Traced};
use crate::syntax::{is_a_pairs_value, is_flag, names_a_pair};

impl<'a> Place<'a> {
    /// The place at the end of `keys`. The last is a key of the name/value pair called `pair`, if that is given.
    pub fn at(&self, keys: impl IntoIterator<Item = impl AsRef<str>>, pair: Option<&str>) -> Self {
        let (mut place, mut keys) = (self.clone(), keys.into_iter().peekable());
        while let Some(key) = keys.next() {
            let is_pairs_value = keys.peek().is_none() && is_a_pairs_value(key.as_ref());
            let above = pair
                .filter(|_| is_pairs_value)
                .and_then(|name| place.pairs_named(name))
                .unwrap_or(place);
            place = match above.below(key.as_ref()) {
                member if !member.is_empty() => member,
                // A map may have had a key that it no longer has.
                _ if above.is_all_secret() => above,
                _ => above.like_a_removed_entry(),
            };
        }
        place
    }

    /// For each flag in the lists here, such as `--token`, the items that follow it.
    pub fn items_by_flag(&self) -> FxHashMap<&'a str, Self> {
        let (values, mut by_flag) = (&self.source.flows.values, FxHashMap::default());
        let as_flag = |item| values.text(item).filter(|text| is_flag(text));
        for (list, inherited) in self.lists() {
            for two in values.shape(list).members().windows(2) {
                if let (Some(flag), None) = (as_flag(two[0]), as_flag(two[1])) {
                    let after = by_flag.entry(flag).or_insert(self.source.place([]));
                    after.values.push((two[1], inherited));
                }
            }
        }
        by_flag
            .values_mut()
            .for_each(|after| *after = after.sample());
        by_flag
    }

    /// The lists that may be here, each with the flags that its items inherit. None if one has items
    /// whose places are not known.
    fn lists(&self) -> Vec<(Traced, u8)> {
        let (mut pending, mut lists) = (self.values.clone(), Vec::new());
        while let Some((value, inherited)) = pending.pop() {
            let flags = inherited | self.source.inherited(value);
            match &**self.source.flows.values.shape(value) {
                Shape::OneOf(choices) => pending.extend(choices.iter().map(|one| (*one, flags))),
                Shape::List(_, None) => lists.push((value, flags)),
                _ => return Vec::new(),
            }
        }
        lists
    }

    /// The items of a list that are such a pair, or else those that a removed one may have been like.
    fn pairs_named(&self, name: &str) -> Option<Self> {
        let has_name = |item: &Self, name: Option<&str>| {
            let mut members = item.shape().keyed_members();
            members.any(|(key, value)| {
                key.is_some_and(|key| names_a_pair(key.as_bytes()))
                    && self.source.flows.values.text(value) == name
            })
        };
        let items = self.choices();
        let those = |is_wanted: &dyn Fn(&Self) -> bool| {
            let wanted = items.iter().filter(|item| is_wanted(item));
            let values = Vec::from_iter(wanted.map(|item| item.values[0]));
            (!values.is_empty()).then_some(Self { values, ..*self })
        };
        those(&|item| has_name(item, Some(name))).or_else(|| {
            those(&Self::is_like_a_removed_secret)?;
            those(&|item| item.is_like_a_removed_secret() || has_name(item, None))
        })
    }
}
