//! Whether one setting can arrive at a place that some secret reaches.
//!
//! ```hcl
//! locals { db = jsondecode(data.acme_secret.db.text) }   # { password = …, user = "shop", org = "commerce" }
//! resource "acme_job" "a" {
//!   line = "login ${local.db.user} ${local.db.password} to commerce-west"
//! }
//! ```
//!
//! A trace says that the document reaches `line`, but not which of its members do. The texts tell more.
//! `commerce` is the expression's own text, so it stays, in `line` and in what the provider computes. And
//! what the provider computes can repeat only a setting that a state or plan has in a secret argument.

use super::exposures::{Exposures, Found};
use super::place::Place;
use super::recorded_values::RecordedValues;
use super::taint::Flags;
use crate::hidden::Hidden;
use crate::locking::lock;
use crate::policy::secret_store;
use crate::syntax::{Address, Step, stands_alone};
use crate::terraform::{Next, Object, Part};

impl Exposures {
    /// Keeps the arguments of a recorded instance that a secret reaches.
    pub fn note_secret_arguments(&self, object: &Object) {
        let arguments = self.arguments(&object.address);
        if !arguments.flags.contains(Flags::NEAR) {
            return;
        }
        let mut texts = Vec::new();
        let mut visit = |part: &Part| {
            let Some(Step::Key(name)) = part.path.first() else {
                return Ok(Next::Enter);
            };
            if part.has_marks() || arguments.member(name).flags.contains(Flags::NEAR) {
                texts.push(Hidden::new(part.json.to_owned()));
            }
            Ok(Next::Skip)
        };
        // An instance that can't be read is not noted, so any setting may arrive in it.
        if object.sides().all(|side| side.walk(&mut visit).is_ok()) {
            let mut all = lock(&self.taint.flows.secret_arguments);
            all.entry(object.address.clone()).or_default().extend(texts);
        }
    }

    fn may_be_in_secret_arguments(&self, address: &Address, setting: &str) -> bool {
        // JSON has several escapes for the signs, so only the words are compared.
        let words = || setting.split(|c: char| !c.is_ascii_alphanumeric());
        let has_setting = |json: &Hidden<String>| words().all(|word| json.expose().contains(word));
        let all = lock(&self.taint.flows.secret_arguments);
        all.get(address)
            .is_none_or(|texts| texts.iter().any(has_setting))
    }

    /// Whether `setting` can have got to `path`, where a secret is near.
    pub fn may_bring(&self, address: &Address, path: &[&str], setting: &str) -> bool {
        match self.find(address, path, None) {
            // What a data source reads may be the setting's own source.
            Found::Computed(_) if address.is_data_source() => true,
            Found::Computed(_) if self.is_marked(address, path) => true,
            Found::Computed(arguments) => {
                let flows = &self.taint.flows;
                // A provider may add what it is given to each resource, as with `default_tags`.
                let providers = flows.blocks.values().map(|block| &*block.address);
                let providers = providers.filter(|block| block.kind() == "provider");
                let mut givers = providers.map(|one| self.arguments(one)).chain([arguments]);
                self.may_be_in_secret_arguments(address, setting)
                    && !givers.any(|place| self.has_as_own_text(&place, setting))
            }
            Found::Own(place) | Found::Parent(place) => {
                // A store's own text is its content, and so is that of a marked value which no secret went into.
                let is_content = secret_store(address.resource_type()).is_some()
                    || !place.flags.contains(Flags::PRESENT) && self.is_marked(address, path);
                is_content || !self.has_as_own_text(&place, setting)
            }
        }
    }

    fn has_as_own_text(&self, place: &Place, word: &str) -> bool {
        let own_text = self.at(place, &RecordedValues::default()).own_text.text();
        let mut starts = own_text.match_indices(word);
        starts.any(|(at, _)| stands_alone(own_text, &(at..at + word.len())))
    }
}
