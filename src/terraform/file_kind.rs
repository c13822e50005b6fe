//! The files that Terraform reads and writes, told by name or by content.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::plan_file::PlanFile;
use crate::files;

/// Terraform writes these keys first.
const STATE_KEYS: [&str; 2] = ["\"lineage\"", "\"terraform_version\""];
/// A name with one of these after `.tfvars` holds no real values. Any other is taken for a copy.
const NO_COPIES: [&str; 9] = [
    "dist", "example", "j2", "md", "sample", "template", "tf", "tmpl", "tpl",
];
/// What may follow `.tfstate`, from the last to the first.
const ENDINGS: [&str; 6] = ["~", ".backup", ".bak", ".old", ".orig", ".json"];
const HEAD_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Variables,
    /// Also a backup.
    State,
    Plan,
}

impl FileKind {
    pub fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        if let Some((_, rest)) = name.split_once(".tfvars") {
            let mut words = rest.split(|c: char| !c.is_alphanumeric());
            return (!words.any(|word| NO_COPIES.contains(&word))).then_some(Self::Variables);
        }
        let stem = ENDINGS.iter().fold(&*name, |stem, ending| {
            stem.strip_suffix(ending).unwrap_or(stem)
        });
        // Some backups have the time in their names.
        let stem = stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        stem.ends_with(".tfstate").then_some(Self::State)
    }

    /// The content counts before the name. It must be a regular file, since a look at a pipe would use it up.
    pub fn of_file(path: &Path) -> Option<Self> {
        let Ok(file) = File::open(path) else {
            return Self::of_name(path);
        };
        let mut head = Vec::new();
        (&file).take(HEAD_BYTES).read_to_end(&mut head).ok()?;
        let text = files::decode(&head);
        if infer::archive::is_zip(&head) {
            PlanFile::is_in(&file).then_some(Self::Plan)
        } else if text.trim_start().starts_with('{')
            && STATE_KEYS.iter().any(|key| text.contains(key))
        {
            Self::of_name(path).or(Some(Self::State))
        } else {
            Self::of_name(path)
        }
    }
}
