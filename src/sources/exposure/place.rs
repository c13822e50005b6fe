//! The values that the configuration may put at one path of a block.
//!
//! A path has no list indices, since blocks and sets have an order of their own in a plan. So the place
//! of `env.value` in `env = [{ value = "a" }, { value = var.b }]` has both `"a"` and `var.b`.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::taint::{Flags, Taint};
use crate::config::{Link, Reference, Trace, Traced};
use crate::policy::Exposure;
use crate::syntax::{Step, name_of_pair};

/// What is found out about a place is kept, so that the items of a long list share the work.
pub struct Place {
    pub taint: Arc<Taint>,
    pub values: Vec<Placed>,
    /// Of its values, and of all that is in them.
    pub flags: Flags,
    pub exposure: OnceLock<Exposure>,
    members: OnceLock<Members>,
    pairs: OnceLock<FxHashMap<String, Arc<Place>>>,
    keys: OnceLock<Arc<Place>>,
    summary: OnceLock<Summary>,
}

/// A value, with the flags of the collections that it stands in.
#[derive(Clone)]
pub struct Placed {
    pub value: Traced,
    pub inherited: Flags,
}

/// What holds for the choices of a place.
struct Summary {
    is_all_secrets: bool,
    is_block: bool,
    has_encoded_text: bool,
    is_unknown: bool,
}

struct Members {
    by_key: FxHashMap<String, Arc<Place>>,
    /// What may stand under any key.
    others: Arc<Place>,
}

impl Placed {
    pub fn alone(value: &Traced) -> Self {
        Self {
            value: value.clone(),
            inherited: Flags::empty(),
        }
    }

    /// Its flags as a whole.
    pub fn own_flags(&self, taint: &Taint) -> Flags {
        self.inherited | taint.inherited(&self.value)
    }

    /// Its own flags, and those of all that is in it.
    pub fn flags(&self, taint: &Taint) -> Flags {
        self.inherited | taint.of(&self.value)
    }

    /// `inner`, which is one of its members, parts or alternatives.
    pub fn inner(&self, inner: &Traced, taint: &Taint) -> Self {
        let mut inherited = self.own_flags(taint);
        if self.value.is_list() || self.value.is_map() {
            inherited -= Flags::WHOLE;
        }
        Self {
            value: inner.clone(),
            inherited,
        }
    }
}

impl Place {
    pub fn new(taint: &Arc<Taint>, values: Vec<Placed>) -> Arc<Self> {
        Arc::new(Self {
            taint: Arc::clone(taint),
            flags: values.iter().map(|one| one.flags(taint)).collect(),
            values,
            exposure: OnceLock::new(),
            members: OnceLock::new(),
            pairs: OnceLock::new(),
            keys: OnceLock::new(),
            summary: OnceLock::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Its values, each replaced by its children for as long as `is_opened` holds.
    fn opened(&self, is_opened: impl Fn(&Traced) -> bool) -> Vec<Placed> {
        let mut pending = self.values.clone();
        let mut found = Vec::new();
        while let Some(one) = pending.pop() {
            if is_opened(&one.value) {
                let children = one.value.children();
                pending.extend(children.map(|(_, child)| one.inner(child, &self.taint)));
            } else {
                found.push(one);
            }
        }
        found
    }

    /// Each value that may be here, or be an item of a list that is.
    pub fn choices(&self) -> Vec<Placed> {
        self.opened(|value| value.is_choice() || value.is_list())
    }

    /// As `choices`, with its value in the place of a JSON or YAML text.
    fn decoded_choices(&self) -> Vec<Placed> {
        self.opened(|value| value.is_choice() || value.is_list() || value.encoded().is_some())
    }

    fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| {
            let choices = self.choices();
            let has_secret = |one: &Placed| one.flags(&self.taint).contains(Flags::PRESENT);
            Summary {
                is_all_secrets: choices.iter().all(has_secret),
                is_block: choices.iter().any(|one| one.value.is_block()),
                has_encoded_text: choices.iter().any(|one| one.value.encoded().is_some()),
                is_unknown: choices.iter().any(|one| {
                    !one.value.is_known() && !one.value.is_map() || one.value.encoded().is_some()
                }),
            }
        })
    }

    /// Whether a secret is in each of its choices.
    pub fn is_all_secrets(&self) -> bool {
        self.summary().is_all_secrets
    }

    /// Whether it is a list in any branch.
    pub fn has_list(&self) -> bool {
        let values = self.opened(Traced::is_choice);
        values.iter().any(|one| one.value.is_list())
    }

    pub fn is_block(&self) -> bool {
        self.summary().is_block
    }

    /// Whether `jsonencode` or `yamlencode` makes one of its texts.
    pub fn has_encoded_text(&self) -> bool {
        self.summary().has_encoded_text
    }

    /// Whether only a run can tell what is here.
    pub fn is_unknown(&self) -> bool {
        self.summary().is_unknown
    }

    /// The place under `key`. It is empty if the configuration puts nothing there.
    pub fn member(&self, key: &str) -> Arc<Self> {
        let members = self.members.get_or_init(|| self.find_members());
        Arc::clone(members.by_key.get(key).unwrap_or(&members.others))
    }

    fn find_members(&self) -> Members {
        let mut by_key = FxHashMap::<String, Vec<Placed>>::default();
        let mut others = Vec::new();
        for choice in self.decoded_choices() {
            for member in choice.value.map_members() {
                let value = choice.inner(&member.value, &self.taint);
                match member.key.text() {
                    Some(key) => by_key.entry(key.to_owned()).or_default().push(value),
                    None => others.push(value),
                }
            }
            // What is unknown may have anything below it, and a text may be a document.
            if !choice.value.is_map() {
                others.push(choice);
            }
        }
        let place = |(key, mut values): (String, Vec<Placed>)| {
            values.extend_from_slice(&others);
            (key, Self::new(&self.taint, values))
        };
        Members {
            by_key: by_key.into_iter().map(place).collect(),
            others: Self::new(&self.taint, others),
        }
    }

    /// Its items that are a name/value pair of this `name`, if it has any.
    pub fn pair(&self, name: &str) -> Option<Arc<Self>> {
        let pairs = self.pairs.get_or_init(|| {
            let mut by_name = FxHashMap::<String, Vec<Placed>>::default();
            for choice in self.decoded_choices() {
                let members = choice.value.map_members().iter();
                let name = name_of_pair(members.map(|one| (one.name(), &one.value)));
                if let Some(name) = name.and_then(|(_, name)| name.text()) {
                    by_name.entry(name.to_owned()).or_default().push(choice);
                }
            }
            let place = |(name, items)| (name, Self::new(&self.taint, items));
            by_name.into_iter().map(place).collect()
        });
        pairs.get(name).cloned()
    }

    /// The keys of its maps, and those of any map that was left out on their way.
    pub fn keys(&self) -> Arc<Self> {
        let keys = self.keys.get_or_init(|| {
            let maps = self.decoded_choices();
            let wholes = maps.iter().chain(&self.values).map(|one| one.value.trace);
            let mut keys = self.omitted_keys(wholes);
            for map in &maps {
                // The keys of a secret map are names, so they do not inherit that it is secret.
                let inherited = map.own_flags(&self.taint) & Flags::UNMARKED;
                keys.extend(map.value.map_members().iter().map(|member| Placed {
                    value: member.key.clone(),
                    inherited,
                }));
            }
            Self::new(&self.taint, keys)
        });
        Arc::clone(keys)
    }

    /// As `keys`, for a place whose values are keys themselves, as that of `for_each` is.
    pub fn instance_keys(&self) -> Arc<Self> {
        let keys = self.keys.get_or_init(|| {
            let mut keys = self.omitted_keys(self.traces());
            keys.extend_from_slice(&self.values);
            Self::new(&self.taint, keys)
        });
        Arc::clone(keys)
    }

    fn omitted_keys(&self, ends: impl Iterator<Item = Trace>) -> Vec<Placed> {
        let members = self.omitted(ends).flat_map(Traced::map_members);
        let keys = members.map(|member| Placed::alone(&member.key));
        let is_secret = |key: &Placed| key.flags(&self.taint).contains(Flags::PRESENT);
        keys.filter(is_secret).collect()
    }

    /// What the configuration has left out on the way to those `ends` that may have to do with a secret.
    pub fn omitted(&self, ends: impl Iterator<Item = Trace>) -> impl Iterator<Item = &Traced> {
        let flows = &self.taint.flows;
        let near = ends.filter(|end| self.taint.of_trace(*end).contains(Flags::NEAR));
        flows.omissions.upstream(&flows.traces, near)
    }

    pub fn traces(&self) -> impl Iterator<Item = Trace> {
        self.values.iter().flat_map(|one| one.value.traces())
    }

    /// The place at `path`. Only an index at its very end counts.
    pub fn at(self: &Arc<Self>, path: &[Step]) -> Arc<Self> {
        let place = Step::keys(path).fold(Arc::clone(self), |place, key| place.member(key));
        let Some(Step::Item(index, _)) = path.last() else {
            return place;
        };
        let mut items = Vec::new();
        for one in place.opened(Traced::is_choice) {
            let all = one.value.items();
            let own = all.get(*index..=*index).filter(|_| !one.value.is_unknown());
            let wanted = own.unwrap_or(all).iter();
            items.extend(wanted.map(|item| one.inner(item, &self.taint)));
            if !one.value.is_list() {
                items.push(one);
            }
        }
        Self::new(&self.taint, items)
    }

    /// The attributes of other resources that go into it.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let traces = &self.taint.flows.traces;
        let upstream = traces.upstream(self.traces(), Link::is_data_flow_in_expressions);
        upstream.filter_map(|trace| match traces.link(trace) {
            Link::Resource(reference) => Some(&**reference),
            _ => None,
        })
    }
}
