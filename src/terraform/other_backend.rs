//! Reads a state from any backend, and never creates one by reading it.

use std::path::{self, Path};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::answer::lists_workspace;
use super::backend::{Backend, DEFAULT_WORKSPACE};
use super::backend_folder::{BackendFolder, is_path};
use super::helper::Helper;
use crate::hidden::Hidden;

#[derive(Clone, PartialEq)]
pub struct StateLocation {
    pub backend: Backend,
    pub workspace: String,
}

pub const ENCRYPTION_VARIABLE: &str = "TF_ENCRYPTION";

/// The body of OpenTofu's `encryption` block, and what its variable adds.
pub struct Encryption {
    pub block: Hidden<String>,
    pub variable: Hidden<String>,
}

impl StateLocation {
    /// From the attributes of a `terraform_remote_state`.
    pub fn of_data_source(attributes: &Value) -> Option<Self> {
        let backend = Backend {
            kind: attributes["backend"].as_str()?.to_owned(),
            config: attributes["config"].as_object().cloned(),
        };
        Some(Self {
            backend,
            workspace: attributes["workspace"]
                .as_str()
                .unwrap_or(DEFAULT_WORKSPACE)
                .to_owned(),
        })
    }

    /// The engine's answer to `call` there. Paths in the settings start at `folder`.
    pub fn ask(
        &self,
        helper: &Helper,
        folder: &Path,
        encryption: Option<Encryption>,
        call: &str,
    ) -> Result<String> {
        let opened = self.open(helper, folder, encryption)?;
        ensure!(opened.exists()?, "its workspace does not exist");
        opened.ask(call)
    }

    pub fn exists(&self, helper: &Helper, folder: &Path) -> Result<bool> {
        self.open(helper, folder, None)?.exists()
    }

    /// The one workspace that a `remote` backend or a `cloud` block names, if it names one.
    pub fn fixed_workspace(&self) -> Option<&str> {
        let config = self
            .backend
            .config
            .as_ref()
            .filter(|_| self.backend.runs_remotely())?;
        let workspaces = config.get("workspaces")?;
        workspaces.get(0).unwrap_or(workspaces)["name"]
            .as_str()
            .filter(|name| !name.is_empty())
    }

    fn open<'a>(
        &self,
        helper: &'a Helper,
        folder: &Path,
        encryption: Option<Encryption>,
    ) -> Result<Opened<'a>> {
        let settings = portable(self.backend.config.clone().into(), folder);
        let mut settings = settings.as_object().cloned().unwrap_or_default();
        let (mut kind, mut workspace) = (&*self.backend.kind, &*self.workspace);
        if let Some(file) = self.backend.file_of(workspace, folder) {
            let path = path::absolute(file)?.to_string_lossy().into();
            (settings, workspace) = (Map::from_iter([("path".into(), path)]), DEFAULT_WORKSPACE);
        } else if let Some(name) = self.fixed_workspace() {
            if kind == "cloud" {
                add_cloud_variables(&mut settings);
            }
            // The engine creates a workspace that is named, but only lists those that have a prefix.
            let (prefix, last) = split_name(name)?;
            settings.insert("workspaces".into(), json!({ "prefix": prefix }));
            (kind, workspace) = ("remote", last);
        }
        let backend = Backend {
            kind: kind.to_owned(),
            config: Some(settings),
        };
        let mut folder =
            BackendFolder::create(&backend).context("can't make a temporary folder")?;
        // `init` copies the settings there.
        folder
            .0
            .add_file(".terraform/terraform.tfstate", r#"{"version": 3}"#)?;
        fs::create_dir(folder.0.path().join("none"))?;
        // If the backend has just one workspace and it is not ours, `init` notes that one in this file, and
        // goes on to create ours. A folder in the file's place stops it.
        fs::create_dir(folder.0.path().join(".terraform/environment"))?;
        let mut opened = Opened {
            helper,
            folder,
            workspace: workspace.to_owned(),
            encryption: None,
        };
        // It fails to find the state's providers in the empty folder, but has set the backend up by then.
        let _ = opened.ask("init -input=false -plugin-dir=none");
        // Only now, since deriving the keys takes each call a second or more.
        if let Some(Encryption { block, variable }) = encryption {
            let text = format!("terraform {{\nencryption {{\n{}}}\n}}\n", block.expose());
            opened.folder.0.add_file("encryption.tf", &text)?;
            opened.encryption = Some(variable);
        }
        Ok(opened)
    }
}

struct Opened<'a> {
    helper: &'a Helper<'a>,
    folder: BackendFolder,
    workspace: String,
    /// In the place of the inherited variable, which is about our own state.
    encryption: Option<Hidden<String>>,
}

impl Opened<'_> {
    fn ask(&self, call: &str) -> Result<String> {
        let mut command = self.folder.command(self.helper.engine, call);
        command
            .env_remove("TF_DATA_DIR")
            .env("TF_WORKSPACE", &self.workspace);
        command.envs(
            self.encryption
                .iter()
                .map(|text| (ENCRYPTION_VARIABLE, text.expose())),
        );
        self.helper.ask(call, command)
    }

    /// Every backend lists the default workspace, so asking would tell nothing.
    fn exists(&self) -> Result<bool> {
        Ok(self.workspace == DEFAULT_WORKSPACE
            || lists_workspace(&self.ask("workspace list")?, &self.workspace))
    }
}

/// A workspace's name as a prefix and its last character.
fn split_name(name: &str) -> Result<(&str, &str)> {
    match name.split_at(name.char_indices().last().map_or(0, |(at, _)| at)) {
        // The engine would not put the prefix before it.
        (prefix, last) if last.starts_with(prefix) => {
            bail!("its workspace's name is too short to be looked up")
        }
        parts => Ok(parts),
    }
}

/// The `remote` backend does not read these.
fn add_cloud_variables(settings: &mut Map<String, Value>) {
    for (key, variable) in [
        ("hostname", "TF_CLOUD_HOSTNAME"),
        ("organization", "TF_CLOUD_ORGANIZATION"),
    ] {
        if let Some(value) = env::var(variable).ok().filter(|value| !value.is_empty()) {
            settings.entry(key).or_insert(value.into());
        }
    }
}

/// Without unset settings, and with paths that hold in any folder.
fn portable(setting: Value, folder: &Path) -> Value {
    let absolute = |value: &mut Value| {
        let file = value
            .as_str()
            .map(|text| folder.join(text))
            .filter(|file| file.is_file());
        if let Some(file) = file.and_then(|file| path::absolute(file).ok()) {
            *value = file.to_string_lossy().into();
        }
    };
    let Value::Object(entries) = setting else {
        return setting;
    };
    let entries = entries
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, mut value)| {
            match &mut value {
                Value::Array(items) if is_path(&key) => items.iter_mut().for_each(absolute),
                value if is_path(&key) => absolute(value),
                _ => {}
            }
            (key, portable(value, folder))
        });
    Value::Object(entries.collect())
}
