//! The files that Terraform reads and writes, told by name or by content.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::plan_file::PlanFile;
use crate::files;

/// Terraform writes these keys first.
const STATE_KEYS: [&str; 2] = ["\"lineage\"", "\"terraform_version\""];
/// What may follow `.tfvars` or `.tfstate`, from the last to the first. An `.example` holds no real values.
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
    pub fn of_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let stem = ENDINGS.iter().fold(&*name, |stem, ending| {
            stem.strip_suffix(ending).unwrap_or(stem)
        });
        // Some backups have the time in their names.
        let stem = stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if stem.ends_with(".tfvars") {
            Some(Self::Variables)
        } else if stem.ends_with(".tfstate") {
            Some(Self::State)
        } else {
            None
        }
    }

    /// The content counts before the name. A pipe is not looked at, since that would use it up.
    pub fn of_file(path: &Path) -> Option<Self> {
        let (file, mut head) = (path.is_file().then(|| File::open(path))?.ok()?, Vec::new());
        (&file).take(HEAD_BYTES).read_to_end(&mut head).ok()?;
        let text = files::decode(&head);
        if infer::archive::is_zip(&head) {
            PlanFile::is_in(&file).then_some(Self::Plan)
        } else if text.trim_start().starts_with('{')
            && STATE_KEYS.iter().any(|key| text.contains(key))
        {
            Self::of_name(&path.to_string_lossy()).or(Some(Self::State))
        } else {
            Self::of_name(&path.to_string_lossy())
        }
    }
}
