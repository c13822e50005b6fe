//! A private folder whose configuration is one backend and nothing else.

use std::ffi::OsString;
use std::path::{self, Path};
use std::process::Command;
use std::{env, io};

use serde_json::{Value, json};

use super::arguments::{Flag, Invocation};
use super::backend::{Backend, data_folder};
use super::engine::Engine;
use crate::process::ScratchFolder;
use crate::value::for_each_scalar;

/// Variables that no backend reads, and that often name a file.
const NOT_FOR_BACKENDS: [&str; 5] = ["TF_VAR_", "TF_CLI_ARGS", "TF_LOG", "TFSAFE_", "_"];

pub struct BackendFolder(pub ScratchFolder);

impl BackendFolder {
    pub fn create(backend: &Backend) -> io::Result<Self> {
        let settings = backend.config.clone().unwrap_or_default();
        let block = match &*backend.kind {
            "cloud" => json!({ "cloud": settings }),
            kind => json!({ "backend": { kind: settings } }),
        };
        let mut scratch = ScratchFolder::create()?;
        scratch.add_file("main.tf.json", &json!({ "terraform": block }).to_string())?;
        Ok(Self(scratch))
    }

    pub fn command(&self, engine: &Engine, call: &str) -> Command {
        let words = call.split(' ').map(OsString::from);
        let arguments: Vec<OsString> = [Flag::argument("chdir", self.0.path())]
            .into_iter()
            .chain(words)
            .collect();
        let mut command = engine.command(&arguments);
        Invocation::remove_from_environment(&mut command);
        command
    }

    /// `state pull` with what `init` has recorded for the real folder. There the engine would first
    /// check each provider against the lock file, which takes seconds for a large one.
    pub fn quick_pull(&self, engine: &Engine, invocation: &Invocation) -> io::Result<Command> {
        let mut command = self.command(engine, "state pull");
        command.env("TF_DATA_DIR", path::absolute(data_folder(invocation))?);
        Ok(command)
    }
}

/// Whether the setting names a file.
pub fn is_path(key: &str) -> bool {
    ["file", "files", "path", "paths", "bundle", "credentials"]
        .iter()
        .any(|end| key.ends_with(end))
}

/// Whether a setting or the environment names a file by its place in `folder`, so that the backend
/// could be another one when it is used from elsewhere.
pub fn depends_on_folder(backend: &Backend, folder: &Path) -> bool {
    let is_there = |text: &str| {
        let path = folder.join(text);
        Path::new(text).is_relative() && (path.is_file() || text.contains('/') && path.exists())
    };
    let mut depends = env::vars_os().any(|(name, value)| {
        let name = name.to_string_lossy();
        name != "TF_DATA_DIR"
            && !NOT_FOR_BACKENDS.iter().any(|start| name.starts_with(start))
            && value.to_string_lossy().split(':').any(is_there)
    });
    let settings = Value::from(backend.config.clone());
    for_each_scalar("", &settings, &mut |key, text| {
        depends |= is_path(key) && is_there(text)
    });
    depends
}
