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

/// Whether `folder` has a file of its own.
pub fn is_in(folder: &Path) -> bool {
    folder.join(FILE_NAME).symlink_metadata().is_ok()
}

/// The top is that of the outermost repository, so that a submodule's file drops nothing. Outside
/// a repository there is none.
fn from_nearest_to_top(start: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<&Path> = start.ancestors().filter(|folder| is_in(folder)).collect();
    if let [nearest, _, ..] = folders[..]
        && let Some(top) = start
            .ancestors()
            .filter(|folder| folder.join(".git").symlink_metadata().is_ok())
            .last()
    {
        folders.retain(|folder| *folder == nearest || folder.starts_with(top));
    }
    folders
        .iter()
        .map(|folder| folder.join(FILE_NAME))
        .collect()
}
