//! Finds masked text that a run would take back as data, and store in the place of a secret.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use super::variable_claims::VariableClaims;
use crate::config::Assignments;
use crate::files;
use crate::limits::STATE_BYTES;
use crate::policy::attribute_masked_by_provider;
use crate::process::PipedFiles;
use crate::sources::schema_marks::add_store_marks;
use crate::terraform::{Address, Extraction, Invocation, Object, State, values_at};
use crate::value::for_each_scalar;

/// A shorter replacement, such as `***`, may stand inside a real password.
const SHORTEST_TELLING: usize = 8;

/// What masking may have put in the place of a secret.
#[derive(Clone, Default)]
pub struct Replacements(pub Vec<String>);

impl Replacements {
    /// Whether a text in `value` is one, or holds one and `may_hold` it.
    fn are_in(&self, value: &Value, may_hold: impl Fn(&str) -> bool) -> bool {
        let mut is_found = false;
        for_each_scalar("", value, &mut |_, text| {
            is_found |= self.0.iter().filter(|own| !own.is_empty()).any(|own| {
                text == own
                    || own.len() >= SHORTEST_TELLING
                        && text.contains(own)
                        && may_hold(&text.replace(own, ""))
            });
        });
        is_found
    }

    pub fn have_masked(&self, value: &Value) -> bool {
        self.are_in(value, |_| true)
    }

    /// A sentence or a document may only speak of the replacement. A URL does not.
    pub fn check_variable(
        &self,
        claims: &VariableClaims,
        name: &str,
        source: &str,
        value: &Value,
    ) -> Result<()> {
        let is_one_word = |rest: &str| !rest.contains([' ', '\n', '"']);
        if claims.is_declared(name) && self.are_in(value, is_one_word) {
            return refuse(&format!("var.{name} ({source})"));
        }
        Ok(())
    }

    pub fn check_variables(&self, claims: &VariableClaims, given: &Assignments) -> Result<()> {
        let mut used = given
            .iter()
            .filter_map(|(name, values)| Some((name, values.last()?)));
        used.try_for_each(|(name, given)| {
            self.check_variable(claims, name, &given.source, &given.value)
        })
    }

    /// A file that is missing or no state is the engine's to report.
    pub fn check_pushed_state(
        &self,
        invocation: &Invocation,
        piped_files: &mut PipedFiles,
    ) -> Result<()> {
        let path = match invocation.operands.first() {
            Some(file) if file == "-" => Path::new("/dev/stdin").to_owned(),
            Some(file) => invocation.folder().join(file),
            None => return Ok(()),
        };
        let text = files::decode(&piped_files.read(&path, STATE_BYTES).unwrap_or_default());
        let Ok(mut record) = State::parse(&text).and_then(|state| state.record()) else {
            return Ok(());
        };
        add_store_marks(&mut record);
        // What a provider has masked itself may have gone on into other values.
        let may_be_providers = record
            .objects
            .iter()
            .any(|object| self.is_masked_by_provider(object));
        for object in &record.objects {
            let own = attribute_masked_by_provider(object.resource_type());
            let extractions = object
                .sides()
                .flat_map(|side| Extraction::of(&side.json, &side.marks, false));
            let mut marked = extractions.flat_map(|extraction| extraction.marked);
            if marked.any(|extract| {
                own.is_none_or(|own| !extract.keys().starts_with(&[own]))
                    && self.are_in(&extract.value, |_| !may_be_providers)
            }) {
                return refuse(&format!(
                    "{} in this state",
                    Address::parse(&object.address).unkeyed
                ));
            }
        }
        Ok(())
    }

    fn is_masked_by_provider(&self, object: &Object) -> bool {
        attribute_masked_by_provider(object.resource_type()).is_some_and(|attribute| {
            let values = object
                .sides()
                .flat_map(|side| values_at(side, &[attribute]));
            values.flatten().any(|value| self.are_in(&value, |_| true))
        })
    }
}

fn refuse(place: &str) -> Result<()> {
    bail!(
        "{place} holds masked text instead of its secret; nothing was run\n\
         get the real value with --off, or use --off here if this is the real value"
    )
}
