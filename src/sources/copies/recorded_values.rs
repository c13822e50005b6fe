//! What the references of the configuration stand for in a state, read when it is asked for.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::in_text::SecretsFound;
use crate::config::Reference;
use crate::policy::Policy;
use crate::syntax::{Leaf, leaves_of_value};
use crate::terraform::{Address, Object, Role, Side};
use crate::value::{for_each_scalar, scalar_text};

/// A shorter value is part of many texts by chance.
const SHORTEST: usize = 3;
/// Each text is compared with no more than this of a block's instances, so that the work stays linear.
const MOST_INSTANCES: usize = 256;
const LONGEST_INSTANCE: usize = 256 * 1024;

/// Of one instance: as written, and once parsed.
type Attributes<'a> = (&'a Side<'a>, Option<Value>);

pub struct RecordedValues<'a> {
    objects: &'a [Object<'a>],
    by_address: Option<FxHashMap<String, Vec<Attributes<'a>>>>,
}

impl<'a> RecordedValues<'a> {
    pub fn new(objects: &'a [Object<'a>]) -> Self {
        Self {
            objects,
            by_address: None,
        }
    }

    /// Whether the value that `reference` has in any instance is part of `text`.
    pub fn is_part_of(&mut self, reference: &Reference, text: &str) -> bool {
        self.any(reference, |value| {
            scalar_text(value).is_some_and(|value| value.len() >= SHORTEST && text.contains(value))
        })
    }

    /// Whether `text` is somewhere in that value.
    pub fn holds(&mut self, reference: &Reference, text: &str) -> bool {
        self.any(reference, |value| {
            let mut holds = false;
            for_each_scalar("", value, &mut |_, scalar| holds |= scalar.contains(text));
            holds
        })
    }

    /// Whether that value `is_there`. Of a document, a leaf such as a user's name does not speak for the password.
    pub fn found(
        &mut self,
        reference: &Reference,
        is_there: impl Fn(&str) -> bool,
    ) -> SecretsFound {
        let mut found = SecretsFound::No;
        self.any(reference, |value| {
            let leaves = leaves_of_value(value);
            for text in leaves.iter().map(Leaf::text).filter(|text| is_there(text)) {
                found = found.max(match leaves.len() == 1 || Policy::may_be_suspected(text) {
                    true => SecretsFound::Yes,
                    false => SecretsFound::Perhaps,
                });
            }
            found == SecretsFound::Yes
        });
        found
    }

    fn any(&mut self, reference: &Reference, mut is_wanted: impl FnMut(&Value) -> bool) -> bool {
        let by_address = self.by_address.get_or_insert_with(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for object in self
                .objects
                .iter()
                .filter(|object| object.role == Role::State)
            {
                let sides = object
                    .after
                    .iter()
                    .filter(|side| side.json.len() <= LONGEST_INSTANCE);
                all.entry(Address::parse(&object.address).unkeyed)
                    .or_default()
                    .extend(sides.map(|side| (side, None)));
            }
            all
        });
        let instances = by_address
            .get_mut(&*reference.address)
            .into_iter()
            .flatten();
        instances.take(MOST_INSTANCES).any(|(side, parsed)| {
            let attributes = parsed.get_or_insert_with(|| side.value().unwrap_or_default());
            let value = reference.steps.iter().fold(&*attributes, |value, step| {
                let item = step.parse().ok().and_then(|index: usize| value.get(index));
                item.unwrap_or(&value[step])
            });
            is_wanted(value)
        })
    }
}
