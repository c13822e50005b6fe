//! Finds the copy of a secret that is the key of an instance or a map.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde_json::Value;

use super::in_text::{Attribute, Copies};
use crate::config::Traced;
use crate::sources::flow::{Flows, Place, Routes};
use crate::terraform::{Address, Marks};

impl Copies<'_> {
    pub fn in_instance_keys(&mut self, routes: &Routes, flows: &Flows, address: &Address) {
        for block in address.keyed_parts() {
            if let (Some(arguments), Some(key)) =
                (routes.arguments(flows, &block), block.keys.last())
            {
                let attribute = Attribute {
                    address: &block.unkeyed,
                    key: "",
                };
                self.in_text(attribute, &arguments.below("for_each"), key);
            }
        }
    }

    /// The keys of every unmarked map in `values`. The items of a list go together, so that a key which
    /// they share is looked up once.
    pub fn in_all_keys(&mut self, address: &str, place: &Place, mut values: Vec<(&Value, Marks)>) {
        if !place.may_show_secret() {
            return;
        }
        let mut members = BTreeMap::<&str, Vec<_>>::new();
        while let Some((value, marks)) = values.pop() {
            match value {
                _ if marks.is_whole => {}
                Value::Array(items) => {
                    let items = items.iter().enumerate();
                    values.extend(items.map(|(at, item)| (item, marks.below(&at.to_string()))))
                }
                Value::Object(entries) => entries.iter().for_each(|(key, member)| {
                    let under_key = members.entry(key).or_default();
                    under_key.push((member, marks.below(key)))
                }),
                _ => {}
            }
        }
        self.in_keys(address, place, members.keys().copied());
        for (key, values) in members {
            if values
                .iter()
                .any(|(value, _)| value.is_array() || value.is_object())
            {
                self.in_all_keys(address, &place.at([key], None), values);
            }
        }
    }

    /// Those of `keys` that the maps in `place` no longer have, or do not have yet.
    pub fn in_keys<'k>(
        &mut self,
        address: &str,
        place: &Place,
        keys: impl Iterator<Item = &'k str>,
    ) {
        let maps = Vec::from_iter(
            place
                .decoded_choices()
                .iter()
                .map(|map| map.value().clone()),
        );
        let all_keys = maps
            .iter()
            .flat_map(Traced::map_members)
            .map(|one| &one.key);
        let worked_out = all_keys.filter(|key| !key.is_literal());
        let worked_out = place.source.place(worked_out.cloned());
        let sample = LazyCell::new(|| worked_out.sample());
        if worked_out.may_show_secret() {
            for key in keys.filter(|key| maps.iter().all(|map| map.get(key).is_none())) {
                self.in_text(Attribute { address, key: "" }, &sample, key);
            }
        }
    }
}
