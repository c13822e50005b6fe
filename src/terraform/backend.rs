//! Where the state is kept.

use std::env;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::arguments::Invocation;
use crate::files;
use crate::syntax::parse_json;

pub const DEFAULT_WORKSPACE: &str = "default";

#[derive(Clone, PartialEq, Deserialize)]
pub struct Backend {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub config: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
struct Initialised {
    backend: Option<Backend>,
    state_store: Option<Backend>,
}

pub fn data_folder(invocation: &Invocation) -> PathBuf {
    let named = env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty());
    invocation
        .folder()
        .join(named.unwrap_or_else(|| ".terraform".into()))
}

/// Where `init` notes the backend and its settings.
fn record_of_init(invocation: &Invocation) -> PathBuf {
    data_folder(invocation).join("terraform.tfstate")
}

pub fn workspace(invocation: &Invocation) -> String {
    let selected = || files::read_text(&data_folder(invocation).join("environment")).ok();
    let named = env::var("TF_WORKSPACE")
        .ok()
        .filter(|name| !name.is_empty())
        .or_else(selected);
    let name = named
        .as_deref()
        .map(str::trim)
        .filter(|name| !name.is_empty());
    name.unwrap_or(DEFAULT_WORKSPACE).to_owned()
}

impl Backend {
    pub fn named(kind: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            config: None,
        }
    }

    /// The backend that `init` recorded, or else the one that the configuration declares.
    pub fn find(invocation: &Invocation, declared: Option<Self>) -> Self {
        let recorded = files::read_text(&record_of_init(invocation)).ok();
        let recorded = recorded
            .filter(|text| !text.trim().is_empty())
            .and_then(|text| {
                match parse_json::<Initialised>(&text) {
                    Ok(Initialised {
                        backend,
                        state_store,
                    }) => backend.or(state_store),
                    // The engine can say what is wrong with its own file.
                    Err(_) => Some(Self::named("unknown")),
                }
            });
        recorded
            .or(declared)
            .unwrap_or_else(|| Self::named("local"))
    }

    /// Whether its state can be asked for. Any but a local one needs `init` first.
    pub fn is_usable(&self, invocation: &Invocation) -> bool {
        self.kind == "local" || record_of_init(invocation).exists()
    }

    /// Whether plans and applies run on another machine.
    pub fn runs_remotely(&self) -> bool {
        matches!(&*self.kind, "remote" | "cloud")
    }

    /// The state's file, if the backend is local.
    pub fn local_path(&self, invocation: &Invocation) -> Option<PathBuf> {
        let usual = self.file_of(&workspace(invocation), invocation.folder())?;
        Some(
            invocation
                .path("state")
                .filter(|_| !invocation.is(&["show"]))
                .unwrap_or(usual),
        )
    }

    /// The same for any workspace, whatever `-state` says.
    pub fn file_of(&self, workspace: &str, folder: &Path) -> Option<PathBuf> {
        let setting = |key: &str| {
            self.config
                .as_ref()?
                .get(key)?
                .as_str()
                .filter(|text| !text.is_empty())
        };
        (self.kind == "local").then(|| match workspace {
            DEFAULT_WORKSPACE => folder.join(setting("path").unwrap_or("terraform.tfstate")),
            name => {
                let workspaces =
                    folder.join(setting("workspace_dir").unwrap_or("terraform.tfstate.d"));
                workspaces.join(name).join("terraform.tfstate")
            }
        })
    }
}
