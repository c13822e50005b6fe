//! Which member of the configuration's list or map a recorded or printed value belongs to: by its keys,
//! the name of its pair, or the flag before it.

use rustc_hash::FxHashMap;

use super::place::Place;
use crate::config::Traced;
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
    pub fn items_by_flag(&self) -> FxHashMap<String, Self> {
        let mut by_flag = FxHashMap::default();
        for (list, inherited) in self.lists() {
            for two in list.items().windows(2) {
                let [first, second] = [0, 1].map(|at| two[at].text().filter(|text| is_flag(text)));
                if let (Some(flag), None) = (first, second) {
                    let after = by_flag
                        .entry(flag.to_owned())
                        .or_insert(self.source.place([]));
                    after.values.push((two[1].clone(), inherited));
                }
            }
        }
        by_flag
            .values_mut()
            .for_each(|after| *after = after.sample());
        by_flag
    }

    /// The lists that may be here, each with the flags that its items inherit. None if anything else may be.
    fn lists(&self) -> Vec<(Traced, u8)> {
        let (mut pending, mut lists) = (self.values.clone(), Vec::new());
        while let Some((value, inherited)) = pending.pop() {
            let flags = inherited | self.source.inherited(&value);
            if value.is_choice() {
                pending.extend(value.alternatives().iter().map(|one| (one.clone(), flags)));
            } else if value.is_list() {
                lists.push((value, flags));
            } else {
                return Vec::new();
            }
        }
        lists
    }

    /// The items of a list that are such a pair, or else those that a removed one may have been like.
    fn pairs_named(&self, name: &str) -> Option<Self> {
        let has_name = |item: &Self, name: Option<&str>| {
            let mut members = item.value().children();
            members.any(|(key, value)| {
                key.is_some_and(|key| names_a_pair(key.as_bytes())) && value.text() == name
            })
        };
        let items = self.choices();
        let those = |is_wanted: &dyn Fn(&Self) -> bool| {
            let wanted = items.iter().filter(|item| is_wanted(item));
            let values = Vec::from_iter(wanted.map(|item| item.values[0].clone()));
            (!values.is_empty()).then_some(Self { values, ..*self })
        };
        those(&|item| has_name(item, Some(name))).or_else(|| {
            those(&Self::is_like_a_removed_secret)?;
            those(&|item| item.is_like_a_removed_secret() || has_name(item, None))
        })
    }
}
