//! A folder of `tests/cases`, with its `case.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::support::*;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub name: String,
    /// The text of `case.toml`.
    #[serde(skip)]
    pub source: String,
    /// The text of all the other files.
    #[serde(skip)]
    pub files: String,
    pub about: String,
    pub since: Vec<u32>,
    pub kube: bool,
    pub cloud: bool,
    pub engine: Option<String>,
    setup: Option<String>,
    pub run: String,
    pub after: String,
    pub secrets: Vec<String>,
    pub patterns: Vec<String>,
    pub keep: Vec<String>,
    pub may_change: Vec<String>,
    pub json: bool,
    pub control: bool,
}

impl Case {
    pub fn read(name: &str) -> Result<Self, String> {
        let folder = project_path("tests/cases").join(name);
        let source = fs::read_to_string(folder.join("case.toml"))
            .map_err(|error| format!("case.toml can't be read: {error}"))?;
        let mut case = Self::parse(name, &source)?;
        case.files = text_of_files(&folder);
        Ok(case)
    }

    pub fn parse(name: &str, source: &str) -> Result<Self, String> {
        let mut case: Self = toml::from_str(source).map_err(|error| error.to_string())?;
        case.name = name.into();
        case.source = source.into();
        Ok(case)
    }

    pub fn folder(&self) -> PathBuf {
        project_path("tests/cases").join(&self.name)
    }

    pub fn setup(&self) -> &str {
        self.setup.as_deref().unwrap_or("terraform init")
    }
}

fn text_of_files(folder: &Path) -> String {
    let mut text = String::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            text += &text_of_files(&path);
        } else if !path.ends_with("case.toml") {
            text += &String::from_utf8_lossy(&fs::read(path).unwrap());
            text.push('\n');
        }
    }
    text
}
