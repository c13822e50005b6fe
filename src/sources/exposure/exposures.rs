//! Leads from a cell's address and path to its place, and has the policy judge it there.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::expression::exposure_of;
use super::place::{Place, Placed};
use super::recorded_values::RecordedValues;
use super::taint::{Flags, Taint};
use crate::locking::lock;
use crate::policy::{Age, Candidate, Cell, CellKind, Exposure, judge};
use crate::syntax::Address;
use crate::syntax::is_a_pairs_value;

/// The places of one configuration.
pub struct Exposures {
    pub taint: Arc<Taint>,
    /// The arguments of the instance that was asked for last. Its cells come in a row.
    last: Mutex<Option<(Address, Arc<Place>)>>,
    /// By block, the arguments that an instance which is gone may have had.
    of_any_instance: Mutex<FxHashMap<String, Arc<Place>>>,
}

/// What the configuration has at a path.
pub enum Found {
    Own(Arc<Place>),
    /// The path has left the configuration. This is the collection that it was in.
    Parent(Arc<Place>),
    /// A block has no such argument, so its provider computes it, from any of these.
    Computed(Arc<Place>),
}

impl Exposures {
    pub fn new(taint: Taint) -> Self {
        Self {
            taint: Arc::new(taint),
            last: Mutex::default(),
            of_any_instance: Mutex::default(),
        }
    }

    /// What may be a secret in the cell. `recorded` tells the attributes of other resources.
    pub fn judge(&self, cell: &Cell, recorded: &RecordedValues) -> Vec<Candidate> {
        let place = self.exposed_place(cell);
        judge(cell, place.as_ref().map(|place| self.at(place, recorded)))
    }

    pub fn at<'p>(&self, place: &'p Place, recorded: &RecordedValues) -> &'p Exposure {
        place.exposure.get_or_init(|| exposure_of(place, recorded))
    }

    /// The cell's place, if a secret can reach it.
    pub fn exposed_place(&self, cell: &Cell) -> Option<Arc<Place>> {
        if !self.arguments(cell.address).flags.contains(Flags::NEAR) {
            return None;
        }
        let (place, is_own) = match (self.find(cell.address, cell.path, cell.pair), cell.kind) {
            (Found::Own(place), CellKind::Value) => (place, true),
            (Found::Own(map), CellKind::MapKey) => (map.keys(), false),
            (Found::Own(keys), CellKind::InstanceKey) => (keys.instance_keys(), true),
            (Found::Parent(place), CellKind::Value) if cell.age == Age::Old => (place, false),
            _ => return None,
        };
        let flags = place.flags;
        // A secret that keeps its mark may have lacked it before, or be in a marked text. But it says
        // nothing of the values beside it.
        let has_marked_secret = || {
            flags.contains(Flags::PRESENT)
                && (is_own && place.is_all_secrets()
                    || cell.is_marked && flags.contains(Flags::FROM_COLLECTION))
        };
        // If a secret that keeps its mark was ever here, the old cell is marked too.
        let has_lost_secret =
            flags.left_out_secret() && (cell.is_marked || flags.contains(Flags::UNMARKED));
        let was_reached = || has_lost_secret || has_marked_secret();
        (flags.shows_secret() || cell.age == Age::Old && was_reached()).then_some(place)
    }

    /// Whether anything that may be a secret can get to `path`, in any branch or through the provider, or
    /// may have its source there.
    pub fn is_near(&self, address: &Address, path: &[&str]) -> bool {
        let place = match self.find(address, path, None) {
            Found::Own(place) => place,
            Found::Parent(_) | Found::Computed(_) => self.arguments(address),
        };
        place.flags.contains(Flags::NEAR)
            || address.is_data_source()
            || self.is_marked(address, path)
    }

    /// Whether a record marks anything at `path`, in any instance of the block.
    pub fn is_marked(&self, address: &Address, path: &[&str]) -> bool {
        let marks = self.taint.marks.get(address.unkeyed());
        marks.is_some_and(|marks| !marks.at_path(path.iter().copied()).is_empty())
    }

    /// The last of the keys in `path` is one of the name/value pair called `pair`, if that is given.
    pub fn find(&self, address: &Address, path: &[&str], pair: Option<&str>) -> Found {
        let mut place = self.arguments(address);
        if let Some(name) = address.name_of_value() {
            let is_output = address.kind() == "output";
            place = place.member(if is_output { "value" } else { name });
        }
        for (at, key) in path.iter().enumerate() {
            if at + 1 == path.len() && is_a_pairs_value(key) {
                place = pair.and_then(|name| place.pair(name)).unwrap_or(place);
            }
            let member = place.member(key);
            if member.is_empty() && place.is_block() {
                return Found::Computed(place);
            } else if member.is_empty() {
                return Found::Parent(place);
            }
            place = member;
        }
        Found::Own(place)
    }

    /// The arguments of an instance. One that is gone may have had those of any other, or of the block that
    /// it has moved to.
    pub fn arguments(&self, address: &Address) -> Arc<Place> {
        let mut last = lock(&self.last);
        if let Some((_, place)) = last.as_ref().filter(|(last, _)| last == address) {
            return Arc::clone(place);
        }
        let place = self.own_arguments(address).unwrap_or_else(|| {
            let mut known = lock(&self.of_any_instance);
            let entry = known.entry(address.unkeyed().to_owned());
            Arc::clone(entry.or_insert_with(|| self.arguments_of_any(address)))
        });
        *last = Some((address.clone(), Arc::clone(&place)));
        place
    }

    /// `None` unless the configuration has this very instance.
    pub fn own_arguments(&self, address: &Address) -> Option<Arc<Place>> {
        let block = self.taint.flows.block(address)?;
        let own = block.by_keys.get(&Some(address.keys().to_vec()))?.iter();
        let values = own.map(|(arguments, _)| Placed::alone(arguments));
        Some(Place::new(&self.taint, values.collect()))
    }

    fn arguments_of_any(&self, address: &Address) -> Arc<Place> {
        let flows = &self.taint.flows;
        // A diagnostic does not say which module's local or variable it quotes.
        let in_any_module = |name: &str| {
            let blocks = flows.blocks.values();
            Vec::from_iter(blocks.filter(|block| block.address.in_module() == name))
        };
        let blocks = match (address.kind(), address.name_of_value()) {
            ("local", _) => in_any_module("locals"),
            ("var", Some(name)) => in_any_module(&format!("variable.{name}")),
            _ => {
                let moved = flows.moves.addresses_of(address.unkeyed());
                Vec::from_iter(moved.iter().filter_map(|one| flows.blocks.get(one)))
            }
        };
        let blocks = blocks.into_iter();
        let arguments = blocks.flat_map(|block| block.arguments());
        Place::new(&self.taint, arguments.map(Placed::alone).collect())
    }
}
