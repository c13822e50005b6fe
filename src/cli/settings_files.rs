//! Which `.tfsafe.toml` files count in a folder.

use std::fs;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = ".tfsafe.toml";

/// From each of `folders` in turn. The nearest comes first.
pub fn find(folders: &[&Path]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for start in folders.iter().flat_map(fs::canonicalize) {
        for file in from_nearest_to_top(&start) {
            if !files.contains(&file) {
                files.push(file);
            }
        }
    }
    files
}

/// The top is that of the outermost repository, so that a submodule's file drops nothing. Outside
/// a repository there is none.
fn from_nearest_to_top(start: &Path) -> Vec<PathBuf> {
    let has = |folder: &Path, name: &str| folder.join(name).symlink_metadata().is_ok();
    let mut folders: Vec<&Path> = start
        .ancestors()
        .filter(|folder| has(folder, FILE_NAME))
        .collect();
    if let [nearest, _, ..] = folders[..]
        && let Some(top) = start
            .ancestors()
            .filter(|folder| has(folder, ".git"))
            .last()
    {
        folders.retain(|folder| *folder == nearest || folder.starts_with(top));
    }
    folders
        .iter()
        .map(|folder| folder.join(FILE_NAME))
        .collect()
}
