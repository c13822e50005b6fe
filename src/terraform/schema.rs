//! What providers' schemas call sensitive, and what they call a set, cached by provider version. The cache holds only
//! the names of types and attributes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::answer::json_in;
use super::marks::{EVERY, Marks};
use super::record::{Mode, Object};
use crate::config::{Expr, parse_body};
use crate::files;
use crate::syntax::parse_json;

/// What is kept of the schema of one resource type.
#[derive(Deserialize, Serialize)]
struct Schema {
    marks: Marks,
    /// The names of the attributes and blocks, at any depth, that are sets or may hold one.
    sets: BTreeSet<String>,
}

/// By resource type, with `data.` before a data source's.
type ProviderSchemas = BTreeMap<String, Schema>;

type CacheFiles = BTreeMap<String, PathBuf>;

/// By `namespace/name`, because a state may name another registry than the engine does.
#[derive(Default)]
pub struct Schemas(BTreeMap<String, ProviderSchemas>);

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    provider_schemas: BTreeMap<String, Provider>,
}

#[derive(Deserialize)]
struct Provider {
    #[serde(default)]
    resource_schemas: BTreeMap<String, Node>,
    #[serde(default)]
    data_source_schemas: BTreeMap<String, Node>,
}

/// A resource, block, attribute or nested type: each uses some of these keys.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    sensitive: bool,
    nesting_mode: String,
    #[serde(rename = "type")]
    kind: Option<Box<RawValue>>,
    #[serde(alias = "nested_type")]
    block: Option<Box<Node>>,
    attributes: BTreeMap<String, Node>,
    block_types: BTreeMap<String, Node>,
}

impl Node {
    fn schema(&self) -> Schema {
        let mut sets = BTreeSet::new();
        self.add_sets(&mut sets);
        let marks = self.marks();
        Schema { marks, sets }
    }

    fn add_sets(&self, names: &mut BTreeSet<String>) {
        if let Some(block) = &self.block {
            block.add_sets(names);
        }
        for (name, node) in self.attributes.iter().chain(&self.block_types) {
            let kind = node.kind.as_deref().map_or("", RawValue::get);
            let is_set = |node: &Self| node.nesting_mode == "set";
            let has_set = kind.contains("\"set\"") || kind.contains("\"dynamic\"");
            if has_set || is_set(node) || node.block.as_deref().is_some_and(is_set) {
                names.insert(name.clone());
            }
            node.add_sets(names);
        }
    }

    fn marks(&self) -> Marks {
        let mut marks = self
            .block
            .as_ref()
            .map(|block| block.marks())
            .unwrap_or_default();
        for (name, node) in self.attributes.iter().chain(&self.block_types) {
            marks.add(name, node.marks());
        }
        let mut outer = Marks {
            is_whole: self.sensitive,
            ..Marks::default()
        };
        match &*self.nesting_mode {
            "list" | "set" | "map" => outer.add(EVERY, marks),
            _ => outer.merge(marks),
        }
        outer
    }
}

fn without_registry(address: &str) -> &str {
    address.split_once('/').map_or(address, |(_, rest)| rest)
}

impl Schemas {
    /// The schemas of `providers`, from the cache or else from `ask`.
    pub fn load(
        providers: &[&str],
        folder: &Path,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        if providers.is_empty() {
            return Ok(Self::default());
        }
        let pinned = cache_files(folder);
        let is_wanted = |name: &str| {
            providers
                .iter()
                .any(|address| without_registry(address) == name)
        };
        let cached = Self::cached(&pinned, is_wanted);
        match providers.iter().all(|provider| cached.has(provider)) {
            true => Ok(cached),
            false => Self::asked(&pinned, ask),
        }
    }

    /// As `load`, where only the resource types are known.
    pub fn load_for_types(
        kinds: &[&str],
        folder: &Path,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        if kinds.is_empty() {
            return Ok(Self::default());
        }
        let pinned = cache_files(folder);
        let cached = Self::cached(&pinned, |_| true);
        match kinds.iter().all(|kind| cached.of_type(kind).is_ok()) {
            true => Ok(cached),
            false => Self::asked(&pinned, ask),
        }
    }

    fn cached(cache_files: &CacheFiles, is_wanted: impl Fn(&str) -> bool) -> Self {
        let wanted = cache_files
            .iter()
            .filter(|(name, path)| is_wanted(name) && path.is_file());
        let read = |(name, path): (&String, &PathBuf)| {
            Some((
                name.clone(),
                parse_json(&files::read_text(path).ok()?).ok()?,
            ))
        };
        Self(wanted.filter_map(read).collect())
    }

    fn asked(cache_files: &CacheFiles, ask: impl FnOnce() -> Result<String>) -> Result<Self> {
        let answer: Answer = parse_json(json_in(&ask()?))
            .context("the output of `providers schema -json` is not a schema")?;
        let mut schemas = Self::default();
        for (address, provider) in answer.provider_schemas {
            let data = provider
                .data_source_schemas
                .into_iter()
                .map(|(name, node)| (format!("data.{name}"), node));
            let all = provider
                .resource_schemas
                .into_iter()
                .chain(data)
                .map(|(name, node)| (name, node.schema()));
            let of_provider: ProviderSchemas = all.collect();
            if let Some(path) = cache_files.get(without_registry(&address)) {
                // Without a cache, the next run only takes longer.
                let _ = store(path, &of_provider);
            }
            schemas
                .0
                .insert(without_registry(&address).to_owned(), of_provider);
        }
        Ok(schemas)
    }

    pub fn has(&self, provider: &str) -> bool {
        self.0.contains_key(without_registry(provider))
    }

    /// `kind` is `TYPE` or `data.TYPE`, of any provider.
    pub fn of_type(&self, kind: &str) -> Result<&Marks> {
        let schema = self.0.values().find_map(|provider| provider.get(kind));
        let marks = schema.map(|schema| &schema.marks);
        marks.with_context(|| format!("Terraform has no schema for {kind}"))
    }

    pub fn marks(&self, object: &Object) -> Option<&Marks> {
        Some(&self.of_object(object)?.marks)
    }

    /// The names under which `object` may have a set. Any other array in it is a list.
    pub fn sets(&self, object: &Object) -> Option<&BTreeSet<String>> {
        Some(&self.of_object(object)?.sets)
    }

    fn of_object(&self, object: &Object) -> Option<&Schema> {
        let mode = if object.mode == Mode::Data {
            "data."
        } else {
            ""
        };
        self.0
            .get(without_registry(&object.provider))?
            .get(&format!("{mode}{}", object.kind))
    }
}

/// The cache file of each provider that the lock file pins.
fn cache_files(folder: &Path) -> CacheFiles {
    let lock = files::read_text(&folder.join(".terraform.lock.hcl")).unwrap_or_default();
    let lock = parse_body(&lock).unwrap_or_default();
    let files = lock.blocks("provider").filter_map(|provider| {
        let version = provider.body.get("version").and_then(Expr::as_str)?;
        let name = format!("{}@{version}.json", provider.name()).replace('/', "_");
        let path = dirs::cache_dir()?.join("tfsafe/schemas-3").join(name);
        Some((without_registry(provider.name()).to_owned(), path))
    });
    files.collect()
}

/// Another tfsafe may be reading, so the file appears whole or not at all.
fn store(path: &Path, schemas: &ProviderSchemas) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&file, serde_json::to_vec(schemas)?)?;
    file.persist(path)?;
    Ok(())
}
