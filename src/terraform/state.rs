//! A state file.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::marks::{EVERY, Marks};
use super::record::{FlaggedOutputs, Object, Record, Role, Side, flagged_outputs, major_and_minor};
use crate::limits;
use crate::syntax::parse_json;
use crate::value::scalar_text;

#[derive(Deserialize)]
pub struct State<'a> {
    version: Option<u64>,
    terraform_version: Option<String>,
    encrypted_data: Option<IgnoredAny>,
    #[serde(borrow)]
    outputs: Option<FlaggedOutputs<'a>>,
    #[serde(borrow)]
    resources: Option<Vec<Resource<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Resource<'a> {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    provider: String,
    instances: Option<Vec<Instance<'a>>>,
}

#[derive(Deserialize)]
struct Instance<'a> {
    index_key: Option<Value>,
    #[serde(borrow)]
    attributes: Option<&'a RawValue>,
    #[serde(borrow)]
    sensitive_attributes: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct PathStep {
    value: Value,
}

impl<'a> State<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        parse_json(text)
    }

    /// An encrypted state, or one in another format, is for the engine to read.
    pub fn is_readable(&self) -> bool {
        self.version == Some(4) && self.encrypted_data.is_none()
    }

    pub fn record(&self) -> Result<Record<'a>> {
        ensure!(
            self.is_readable(),
            "it is encrypted, or in an unknown format"
        );
        let mut objects: Vec<Object> = self.outputs.iter().flat_map(flagged_outputs).collect();
        for resource in self.resources.iter().flatten() {
            let module = resource
                .module
                .as_ref()
                .map(|module| format!("{module}."))
                .unwrap_or_default();
            let mode = if resource.mode == "data" { "data." } else { "" };
            for instance in resource.instances.iter().flatten() {
                let key = instance
                    .index_key
                    .as_ref()
                    .map(|key| format!("[{key}]"))
                    .unwrap_or_default();
                let address = format!("{module}{mode}{}.{}{key}", resource.kind, resource.name);
                let marks = instance.marks()?;
                objects.push(Object {
                    after: instance
                        .attributes
                        .map(|attributes| Side::new(attributes, marks)),
                    ..Object::resource(address, &resource.provider, Role::State)
                });
            }
        }
        let version = major_and_minor(self.terraform_version.as_deref().unwrap_or_default());
        Ok(Record {
            version,
            objects,
            ..Record::default()
        })
    }
}

impl Instance<'_> {
    fn marks(&self) -> Result<Marks> {
        let mut marks = Marks::default();
        let paths = self
            .sensitive_attributes
            .map(|raw| parse_json::<Vec<Vec<PathStep>>>(raw.get()));
        for path in paths.transpose()?.unwrap_or_default() {
            limits::check_nesting(path.len())?;
            // An index is wrapped with its type. One that is no plain key names a set's member.
            marks.add_path(path.iter().map(|PathStep { value }| {
                scalar_text(value.get("value").unwrap_or(value)).unwrap_or(EVERY)
            }));
        }
        Ok(marks)
    }
}
