//! The zip, and the record that its parts make.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::mem;
use std::path::PathBuf;

use anyhow::Result;
use bstr::ByteSlice;
use prost::Message;
use serde::Deserialize;
use serde_json::Value;
use zip::ZipArchive;

use super::messages::{self, Change, Header, Plan, ResourceChange, ValuePath};
use super::packed::unpack;
use crate::files;
use crate::hidden::Hidden;
use crate::limits::{self, FILE_BYTES, STATE_BYTES};
use crate::syntax::Address;
use crate::syntax::{parse_json, parse_json_tree};
use crate::terraform::marks::{EVERY, Marks};
use crate::terraform::record::{Object, Record, RecordedVariable, Role, Side, major_and_minor};
use crate::terraform::state::State;
use crate::value::scalar_text;

/// The length of the record that ends a zip without a comment.
pub const ZIP_END_BYTES: usize = 22;

/// Whether the engine has finished writing a plan whose last bytes are `end`.
pub fn is_whole_zip(end: &[u8]) -> bool {
    end.last_chunk::<ZIP_END_BYTES>()
        .is_some_and(|record| record.starts_with(b"PK\x05\x06"))
}

pub struct PlanFile {
    plan: Box<Plan>,
    /// After the refresh, with the data sources.
    state: String,
    state_before: String,
    pub modules: Vec<ModuleCopy>,
}

/// A module as it was when the plan was made.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ModuleCopy {
    pub key: String,
    pub dir: PathBuf,
    /// Each file's name and text.
    #[serde(skip)]
    pub files: Hidden<Vec<(String, String)>>,
}

impl PlanFile {
    /// Whether it is a zip with a plan in it, in whatever format. Nothing is unpacked.
    pub fn is_in(source: impl Read + Seek) -> bool {
        ZipArchive::new(source).is_ok_and(|zip| zip.index_for_name("tfplan").is_some())
    }

    /// `None` if it is no zip with a plan in it, or the plan is in another format.
    pub fn read(source: impl Read + Seek) -> Result<Option<Self>> {
        let Ok(mut zip) = ZipArchive::new(source) else {
            return Ok(None);
        };
        let unpacked = zip.decompressed_size().unwrap_or(0);
        limits::check_size(unpacked.try_into().unwrap_or(u64::MAX), STATE_BYTES)?;
        let (mut parts, mut left) = (BTreeMap::new(), STATE_BYTES);
        for index in 0..zip.len() {
            let Ok(part) = zip.by_index(index) else {
                return Ok(None);
            };
            let (name, size) = (part.name_raw().to_str_lossy().into_owned(), part.size());
            let limit = if name.starts_with("tfconfig/") {
                left.min(FILE_BYTES)
            } else {
                left
            };
            let bytes = files::read_from(part, size, limit)?;
            left -= bytes.len() as u64;
            parts.insert(name, bytes);
        }
        let bytes = parts.remove("tfplan").unwrap_or_default();
        let is_known =
            Header::decode(&*bytes).is_ok_and(|header| header.version == messages::KNOWN_VERSION);
        let mut text = |name: &str| parts.remove(name).map(|bytes| files::decode(&bytes));
        let (true, Ok(plan), Some(state)) = (is_known, Plan::decode(&*bytes), text("tfstate"))
        else {
            return Ok(None);
        };
        let state_before = text("tfstate-prev").unwrap_or_else(|| state.clone());
        let manifest = text("tfconfig/modules.json").map(|manifest| parse_json(&manifest));
        let has_configuration = parts.keys().any(|name| name.starts_with("tfconfig/"));
        let mut modules: Vec<ModuleCopy> = match manifest {
            Some(Ok(modules)) => modules,
            None if !has_configuration => Vec::new(),
            // Without its list of modules, the secrets of its configuration would be missed.
            _ => return Ok(None),
        };
        for module in &mut modules {
            let folder = format!("tfconfig/m-{}/", module.key);
            let inside = parts.range(folder.clone()..).map_while(|(name, bytes)| {
                Some((name.strip_prefix(&folder)?.to_owned(), files::decode(bytes)))
            });
            module.files = Hidden::new(inside.collect());
        }
        Ok(Some(Self {
            plan: Box::new(plan),
            state,
            state_before,
            modules,
        }))
    }

    pub fn has_failed(&self) -> bool {
        self.plan.errored
    }

    /// Whether it has the flags that Terraform writes from 1.8 on, and OpenTofu does not.
    pub fn is_flagged(&self) -> bool {
        self.plan.applyable || self.plan.complete
    }

    pub fn engine_version(&self) -> (u32, u32) {
        major_and_minor(&self.plan.engine_version)
    }

    pub fn workspace(&self) -> Option<&str> {
        Some(&self.plan.backend.as_ref()?.workspace)
    }

    /// Whether an apply would do nothing, so that the engine would not ask.
    pub fn is_idle(&self) -> Result<bool> {
        let plan = &self.plan;
        let is_idle =
            |change: &Change| change.action == messages::NO_OP && change.importing.is_none();
        let stays = |resource: &ResourceChange| {
            is_idle(&resource.change)
                && ["", &resource.address].contains(&&*resource.previous_address)
                || resource.change.action == messages::OPEN
                    && Address::parse(&resource.address).is_ephemeral()
        };
        let records_drift = plan.mode == messages::REFRESH_ONLY
            && managed(&self.state)? != managed(&self.state_before)?;
        Ok(!plan.applyable
            && !records_drift
            && plan.actions.is_empty()
            && plan.changes.iter().all(stays)
            && plan.outputs.iter().all(|output| is_idle(&output.change)))
    }

    pub fn variables(&self) -> Result<Vec<RecordedVariable>> {
        let variable = |(name, packed): (&String, &messages::Packed)| {
            Ok(RecordedVariable {
                name: name.clone(),
                value: unpack(&packed.msgpack)?.0,
                is_marked: false,
            })
        };
        self.plan.variables.iter().map(variable).collect()
    }

    pub fn record(&self) -> Result<Record<'_>> {
        let mut objects = Vec::new();
        for (resources, role) in [
            (&self.plan.changes, Role::Change),
            (&self.plan.drift, Role::Drift),
        ] {
            for resource in resources {
                let object = Object::resource(resource.address.clone(), &resource.provider, role);
                objects.push(with_sides(object, &resource.change)?);
            }
        }
        for output in &self.plan.outputs {
            let mut object =
                with_sides(Object::output(&output.name, Role::Change), &output.change)?;
            object.add_marks(&Marks::whole_if(output.sensitive));
            objects.push(object);
        }
        for action in &self.plan.actions {
            objects.push(Object::action(
                &action.address,
                side(action.arguments.as_ref(), &action.marked)?,
            ));
        }
        objects.extend(State::parse(&self.state)?.record()?.objects);
        let current = objects.len();
        if self.state_before != self.state {
            objects.extend(State::parse(&self.state_before)?.record()?.objects);
        }
        Ok(Record {
            unrefreshed: objects.len() - current,
            version: self.engine_version(),
            objects,
            variables: self.variables()?,
            ..Record::default()
        })
    }
}

/// The managed resources of a state, whole.
fn managed(state: &str) -> Result<Vec<Value>> {
    let mut state: Value = parse_json_tree(state)?;
    let resources = state
        .get_mut("resources")
        .and_then(Value::as_array_mut)
        .map(mem::take);
    Ok(resources
        .into_iter()
        .flatten()
        .filter(|resource| resource["mode"] != "data")
        .collect())
}

fn with_sides<'a>(object: Object<'a>, change: &Change) -> Result<Object<'a>> {
    let (before, after) = match (change.action, &change.values[..]) {
        (messages::CREATE, [after]) => (None, Some(after)),
        (messages::DELETE | messages::FORGET, [before]) => (Some(before), None),
        (_, values) => (values.first(), values.last()),
    };
    Ok(Object {
        before: side(before, &change.marked_before)?,
        after: side(after, &change.marked_after)?,
        ..object
    })
}

fn side<'a>(packed: Option<&messages::Packed>, paths: &[ValuePath]) -> Result<Option<Side<'a>>> {
    let Some(packed) = packed else {
        return Ok(None);
    };
    let ((value, unknown), mut marks) = (unpack(&packed.msgpack)?, Marks::default());
    for path in paths {
        limits::check_nesting(path.steps.len())?;
        let mut steps = Vec::new();
        for step in &path.steps {
            steps.push(match &step.key {
                // A key that is no plain one names a set's member.
                Some(key) => scalar_text(&unpack(&key.msgpack)?.0)
                    .unwrap_or(EVERY)
                    .to_owned(),
                None => step.attribute.clone(),
            });
        }
        marks.add_path(steps.iter().map(String::as_str));
    }
    let is_absent = value.is_null() && unknown.is_empty();
    Ok((!is_absent).then(|| Side {
        json: value.to_string().into(),
        marks,
        unknown,
    }))
}
