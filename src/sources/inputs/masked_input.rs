//! Finds masked text that a run would take back as data: as a value to store, or as an address to act on.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::variable_claims::VariableClaims;
use crate::config::Assignments;
use crate::files;
use crate::limits::{FILE_BYTES, STATE_BYTES};
use crate::policy::attribute_masked_by_provider;
use crate::process::PipedFiles;
use crate::syntax::Address;
use crate::terraform::{Invocation, Object, State, values_at};
use crate::value::scalar_text;

/// A shorter replacement, such as `***`, may stand inside a real password.
const SHORTEST_TELLING: usize = 8;

/// The flags that choose resources by an address, and by a file with an address on each line.
const ADDRESS_FLAGS: [&str; 3] = ["exclude", "replace", "target"];
const ADDRESS_FILE_FLAGS: [&str; 2] = ["exclude-file", "target-file"];
/// The commands whose operands are addresses, and which can succeed though one matches nothing.
const ADDRESS_COMMANDS: &[&str] = &["state rm", "taint", "untaint"];

/// What masking may have put in the place of a secret.
#[derive(Clone, Default)]
pub struct Replacements(pub Vec<String>);

impl Replacements {
    /// Whether a text or key in `value` is one, or holds one and `may_hold` it.
    fn are_in(&self, value: &Value, may_hold: &dyn Fn(&str) -> bool) -> bool {
        let is_masked = |text: &str| {
            self.0.iter().filter(|own| !own.is_empty()).any(|own| {
                text == own
                    || own.len() >= SHORTEST_TELLING
                        && text.contains(own)
                        && may_hold(&text.replace(own, ""))
            })
        };
        match value {
            Value::Array(items) => items.iter().any(|item| self.are_in(item, may_hold)),
            Value::Object(entries) => entries
                .iter()
                .any(|(key, item)| is_masked(key) || self.are_in(item, may_hold)),
            scalar => scalar_text(scalar).is_some_and(is_masked),
        }
    }

    pub fn have_masked(&self, value: &Value) -> bool {
        self.are_in(value, &|_| true)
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
        if claims.is_declared(name) && self.are_in(value, &is_one_word) {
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

    /// An address with a masked key is valid and matches nothing, and the engine goes on. So
    /// `destroy -exclude='a.b["(sensitive value)"]'` would destroy what it was meant to keep.
    pub fn check_addresses(
        &self,
        invocation: &Invocation,
        piped_files: &mut PipedFiles,
    ) -> Result<()> {
        if invocation.is(ADDRESS_COMMANDS) {
            for address in &invocation.operands {
                self.check_address(&invocation.command, &address.to_string_lossy())?;
            }
        }
        for flag in ADDRESS_FLAGS {
            for address in invocation.values(flag) {
                self.check_address(&format!("-{flag}"), &address.to_string_lossy())?;
            }
        }
        for flag in ADDRESS_FILE_FLAGS {
            for file in invocation.values(flag) {
                let path = invocation.folder().join(file);
                let text = text_to_check(&path, FILE_BYTES, piped_files)?;
                for line in text.lines().map(str::trim) {
                    if !line.starts_with('#') {
                        self.check_address(&format!("-{flag}"), line)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Only the instance keys are checked. The engine rejects `(sensitive value)` as a block's name,
    /// though not a custom replacement such as `REDACTED`.
    fn check_address(&self, given_to: &str, address: &str) -> Result<()> {
        if self.have_masked(&Address::parse(address).keys().into()) {
            return refuse(&format!("an address for `{given_to}`"));
        }
        Ok(())
    }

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
        let text = text_to_check(&path, STATE_BYTES, piped_files)?;
        let record = State::parse(&text)
            .ok()
            .filter(State::is_readable)
            .and_then(|state| state.record().ok());
        match record {
            Some(record) if record.unread.is_empty() => self.check_objects(&record.objects),
            // The engine may understand what tfsafe does not.
            _ if self.have_masked(&text.as_str().into()) => refuse("this state"),
            _ => Ok(()),
        }
    }

    /// tfsafe masks a secret in any attribute, sensitive or not, and in an instance's key.
    fn check_objects(&self, objects: &[Object]) -> Result<()> {
        let has_providers_masks = objects
            .iter()
            .any(|object| self.is_masked_by_provider(object));
        for object in objects {
            let providers_own = attribute_masked_by_provider(object.resource_type());
            // What a provider has masked itself may have gone on into the texts of other resources.
            let may_hold_copy = has_providers_masks && providers_own.is_none();
            let mut values = vec![Value::from(object.address.as_str())];
            for side in object.sides() {
                let mut value = side.value().unwrap_or_else(|_| Value::from(&*side.json));
                if let (Some(attribute), Some(attributes)) = (providers_own, value.as_object_mut())
                {
                    attributes.remove(attribute);
                }
                values.push(value);
            }
            if self.are_in(&values.into(), &|_| !may_hold_copy) {
                let block = object.address.unkeyed();
                return refuse(&format!("{block} in this state"));
            }
        }
        Ok(())
    }

    fn is_masked_by_provider(&self, object: &Object) -> bool {
        attribute_masked_by_provider(object.resource_type()).is_some_and(|attribute| {
            let values = object
                .sides()
                .flat_map(|side| values_at(side, &[attribute]));
            values.flatten().any(|value| self.are_in(&value, &|_| true))
        })
    }
}

/// A file that is missing counts as empty, since it is the engine's to report.
fn text_to_check(path: &Path, limit: u64, piped_files: &mut PipedFiles) -> Result<String> {
    match piped_files.read(path, limit) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read
            .map(|bytes| files::decode(&bytes))
            .with_context(|| format!("can't check {} for masked text", files::shown(path))),
    }
}

fn refuse(place: &str) -> Result<()> {
    bail!(
        "{place} holds masked text instead of its secret; nothing was run\n\
         get the real value with --off, or use --off here if this is the real value\n\
         in a script, set TFSAFE_OFF=1 for that one command"
    )
}
