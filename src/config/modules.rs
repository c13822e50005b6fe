//! The module tree. Each folder is read once, however often it is called.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, DirEntry};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::parsed_files;
use super::tree::{Block, Body, Expr};
use super::variable::Variable;
use crate::files;
use crate::hidden::Hidden;
use crate::syntax::parse_json;

#[rustfmt::skip]
const EXTENSIONS: [&str; 6] = [
    ".tf", ".tf.json", ".tofu", ".tofu.json", ".tfquery.hcl", ".tfquery.json",
];
#[rustfmt::skip]
const VARIABLE_SETTINGS: &[&str] = &[
    "//", "const", "deprecated", "description", "ephemeral", "nullable", "sensitive", "type",
    "validation",
];
pub const ROOT: usize = 0;

pub struct ModuleFile {
    pub path: PathBuf,
    pub body: Arc<Body>,
    pub text: Hidden<String>,
    /// The line from which it does not parse.
    pub fault: Option<usize>,
    /// All files are searched for secrets, but only those that this engine plans with decide anything else.
    pub is_used: bool,
}

pub struct Module {
    pub folder: PathBuf,
    pub files: Vec<ModuleFile>,
    /// The module that calls this one, and the name of the call.
    pub callers: Vec<(usize, String)>,
}

/// The files in `folder` whose names end in one of `endings`, in the order that Terraform reads them.
/// That there is no such folder is Terraform's to report.
pub fn files_in(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(folder).and_then(Iterator::collect);
    let entries: Vec<DirEntry> = match listing {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        listing => listing.with_context(|| format!("can't list {}", files::shown(folder)))?,
    };
    // The listing tells of a plain file without another call to the system.
    let is_folder = |entry: &DirEntry| {
        !entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().is_dir()
    };
    let is_wanted = |entry: &&DirEntry| {
        has_ending(&entry.file_name().to_string_lossy(), endings) && !is_folder(entry)
    };
    let mut paths = Vec::from_iter(entries.iter().filter(is_wanted).map(DirEntry::path));
    paths.sort_by_cached_key(|path| (is_override(path), path.clone()));
    Ok(paths)
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Whether a file of this name makes its folder a module.
pub fn is_configuration(name: &str) -> bool {
    !name.starts_with('.') && has_ending(name, &EXTENSIONS)
}

/// Whether its files have more than the settings that a repository's stacks often share through links.
pub fn declares_anything(folder: &Path) -> bool {
    let is_setting = |block: &Block| matches!(&*block.kind, "terraform" | "provider" | "locals");
    let has_only_settings = |file: &ModuleFile| file.body.blocks.iter().all(is_setting);
    !Module::read(folder, false).is_ok_and(|module| module.files.iter().all(has_only_settings))
}

pub fn has_configuration(folder: &Path) -> bool {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths = entries.map(|entry| entry.path());
    paths.any(|path| is_configuration(&file_name(&path)) && path.is_file())
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_override(path: &Path) -> bool {
    let name = file_name(path);
    name.starts_with("override.") || name.contains("_override.")
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<InstalledModule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstalledModule {
    key: String,
    #[serde(default)]
    source: String,
    dir: PathBuf,
}

/// What `init` has put in `data_folder`, by the names of the calls that lead to each.
fn installed(root: &Path, data_folder: &Path) -> BTreeMap<String, InstalledModule> {
    let manifest = files::read_text(&data_folder.join("modules/modules.json"));
    let manifest: Manifest = manifest
        .ok()
        .and_then(|text| parse_json(&text).ok())
        .unwrap_or_default();
    let by_key = |module: InstalledModule| {
        let dir = root.join(&module.dir);
        (module.key.clone(), InstalledModule { dir, ..module })
    };
    manifest.modules.into_iter().map(by_key).collect()
}

fn is_local(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../")
}

/// `root` and the modules that it calls.
pub fn load_modules(root: &Path, data_folder: &Path, is_tofu: bool) -> Result<Vec<Module>> {
    load_tree(root, "", &installed(root, data_folder), is_tofu)
}

/// As `load_modules`, for the module that a test of `root` names by `source`. `None` if it is not there, which the engine reports.
pub fn load_test_modules(
    root: &Path,
    source: &str,
    data_folder: &Path,
    is_tofu: bool,
) -> Result<Option<Vec<Module>>> {
    let installed = installed(root, data_folder);
    // The manifest puts the registry's host before a source that has none.
    let is_it = |module: &&InstalledModule| {
        module.key.starts_with("test.") && module.source.ends_with(source)
    };
    let module = installed.values().find(is_it);
    let local = is_local(source).then(|| root.join(source));
    let folder = local.or_else(|| Some(module?.dir.clone()));
    let key = module.map_or("test", |module| &module.key);
    let tree = folder
        .filter(|folder| folder.is_dir())
        .map(|folder| load_tree(&folder, key, &installed, is_tofu));
    tree.transpose()
}

fn load_tree(
    root: &Path,
    root_key: &str,
    installed: &BTreeMap<String, InstalledModule>,
    is_tofu: bool,
) -> Result<Vec<Module>> {
    let mut modules = vec![Module::read(root, is_tofu)?];
    let mut keys = vec![root_key.to_owned()];
    let mut by_folder = FxHashMap::from_iter([(fs::canonicalize(root).unwrap_or_default(), ROOT)]);
    let mut caller = ROOT;
    while caller < modules.len() {
        let call = |block: &Block| {
            Some((
                block.name().to_owned(),
                block.body.get("source")?.as_str().map(str::to_owned),
            ))
        };
        let calls: Vec<_> = modules[caller]
            .blocks("module")
            .filter_map(|(_, block)| call(block))
            .collect();
        for (name, source) in calls {
            let key = if keys[caller].is_empty() {
                name.clone()
            } else {
                format!("{}.{name}", keys[caller])
            };
            let folder = source
                .filter(|source| is_local(source))
                .map(|source| modules[caller].folder.join(source))
                .or_else(|| Some(installed.get(&key)?.dir.clone()));
            let Some(real) = folder.and_then(|folder| fs::canonicalize(folder).ok()) else {
                continue;
            };
            let called = *by_folder.entry(real.clone()).or_insert(modules.len());
            if called == modules.len() {
                modules.push(Module::read(&real, is_tofu)?);
                keys.push(key);
            }
            modules[called].callers.push((caller, name));
        }
        caller += 1;
    }
    Ok(modules)
}

/// The name of a call whose module was not found.
pub fn missing_call(modules: &[Module]) -> Option<&str> {
    let callers = modules.iter().flat_map(|module| &module.callers);
    let found: FxHashSet<(usize, &str)> =
        callers.map(|(caller, name)| (*caller, &**name)).collect();
    let mut calls = modules.iter().enumerate().flat_map(|(index, module)| {
        let used = module.blocks("module").filter(|(file, _)| file.is_used);
        used.map(move |(_, block)| (index, block.name()))
    });
    calls
        .find(|call| !found.contains(call))
        .map(|(_, name)| name)
}

/// The modules of which a saved plan holds a copy: each one's key, folder, and files by name.
pub fn modules_from_copies<'a>(
    copies: impl Iterator<Item = (&'a str, PathBuf, &'a [(String, String)])>,
) -> Result<Vec<Module>> {
    let mut copies: Vec<_> = copies.collect();
    copies.sort_by_key(|&(key, ..)| key);
    let (mut modules, mut by_key) = (Vec::<Module>::new(), FxHashMap::default());
    for (key, folder, texts) in copies {
        let index = modules
            .iter()
            .position(|module| module.folder == folder)
            .unwrap_or(modules.len());
        if index == modules.len() {
            let files = texts
                .iter()
                .map(|(name, text)| ModuleFile::parse(folder.join(name), text.clone()));
            modules.push(Module {
                files: files.collect::<Result<_>>()?,
                folder,
                callers: Vec::new(),
            });
        }
        let (caller, call) = key.rsplit_once('.').unwrap_or(("", key));
        let caller = by_key.get(caller).map(|&caller| (caller, call.to_owned()));
        let callers = &mut modules[index].callers;
        callers.extend(caller.filter(|caller| !callers.contains(caller)));
        by_key.insert(key, index);
    }
    Ok(modules)
}

impl ModuleFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = files::read_text(&path)
            .with_context(|| format!("can't read {}", files::shown(&path)))?;
        Self::parse(path, text)
    }

    fn parse(path: PathBuf, text: String) -> Result<Self> {
        let text = Hidden::new(text);
        let (body, fault) = parsed_files::parse(&path, &text)?;
        Ok(Self {
            path,
            body,
            text,
            fault,
            is_used: true,
        })
    }
}

impl Module {
    fn read(folder: &Path, is_tofu: bool) -> Result<Self> {
        let here = std::env::current_dir().unwrap_or_default();
        let mut files = Vec::new();
        let as_typed = folder
            .strip_prefix(here)
            .map_or(folder.to_owned(), |below| Path::new(".").join(below));
        for path in files_in(&as_typed, &EXTENSIONS)? {
            let name = file_name(&path);
            if !is_configuration(&name) {
                continue;
            }
            let is_file = files::is_regular(&path)
                .with_context(|| format!("can't read {}", files::shown(&path)))?;
            if !is_file {
                continue;
            }
            let is_used = if has_ending(&name, &[".tofu", ".tofu.json"]) {
                is_tofu
            } else if let Some((stem, ending @ ("" | ".json"))) = name.rsplit_once(".tf") {
                !(is_tofu && folder.join(format!("{stem}.tofu{ending}")).exists())
            } else {
                false
            };
            files.push(ModuleFile {
                is_used,
                ..ModuleFile::read(path)?
            });
        }
        Ok(Self {
            folder: folder.to_owned(),
            files,
            callers: Vec::new(),
        })
    }

    pub fn blocks<'a>(
        &'a self,
        kind: &'a str,
    ) -> impl Iterator<Item = (&'a ModuleFile, &'a Block)> {
        self.files
            .iter()
            .flat_map(move |file| file.body.blocks(kind).map(move |block| (file, block)))
    }

    pub fn variables(&self) -> BTreeMap<&str, Variable<'_>> {
        let mut variables: BTreeMap<&str, Variable> = BTreeMap::new();
        for (file, Block { labels, body, .. }) in self.blocks("variable") {
            let Some(name) = labels.first() else { continue };
            let variable = variables.entry(name).or_default();
            // Only an override file can take a mark away.
            let overrides = is_override(&file.path) && file.is_used;
            for (mark, key) in [
                (&mut variable.is_sensitive, "sensitive"),
                (&mut variable.is_ephemeral, "ephemeral"),
            ] {
                *mark = body
                    .get(key)
                    .map_or(*mark, |value| value.is_true() || *mark && !overrides);
            }
            variable.is_used |= file.is_used;
            variable.refuses_null |= body.get("nullable").is_some_and(|value| !value.is_true());
            // A mistyped `default` is quoted in the error that it causes.
            let defaults = body
                .attributes
                .iter()
                .filter(|(key, _)| !VARIABLE_SETTINGS.contains(&&**key));
            variable
                .defaults
                .extend(defaults.map(|(_, value)| (file.path.as_path(), value)));
            variable.description = body
                .get("description")
                .and_then(Expr::as_str)
                .or(variable.description);
            variable.kind = body.get("type").or(variable.kind);
        }
        variables
    }
}
