//! From the paths that `scan` is given to the files that it searches.

use std::path::{Path, PathBuf};

use anyhow::Error;
use rustc_hash::FxHashSet;

use crate::cli::input::STDIN;
use crate::sources::Repository;
use crate::terraform::FileKind;
use crate::walk::Walk;

pub struct ScannedFile {
    pub path: PathBuf,
    /// Rather than found in a folder.
    pub is_named: bool,
    /// Rather than a pipe or a device, which can be read only once.
    pub is_regular: bool,
    pub kind: Option<FileKind>,
    /// The path by which the repository knows it.
    pub known_as: PathBuf,
}

impl ScannedFile {
    /// One that was found in a folder.
    fn new(path: PathBuf, kind: Option<FileKind>, repository: &mut Repository) -> Self {
        Self {
            known_as: kind.map_or_else(|| path.clone(), |kind| repository.add_file(&path, kind)),
            path,
            is_named: false,
            is_regular: true,
            kind,
        }
    }
}

/// It adds their stacks to `repository`, and the folders that can't be listed to `unread`.
pub fn find(
    paths: &[PathBuf],
    repository: &mut Repository,
    unread: &mut Vec<(PathBuf, Error)>,
) -> Vec<ScannedFile> {
    let mut files = Vec::new();
    for path in paths {
        let is_regular = path != STDIN && path.is_file();
        let kind = is_regular.then(|| FileKind::of_file(path)).flatten();
        let is_folder = path != STDIN && path.is_dir();
        if is_folder || kind.is_some() {
            repository.add_stack_around(path);
        }
        if !is_folder {
            files.push(ScannedFile {
                is_named: true,
                is_regular,
                ..ScannedFile::new(path.clone(), kind, repository)
            });
            continue;
        }
        repository.search(path);
        // Hidden files are committed too, and whoever names `logs` means the logs that git ignores.
        let walk = Walk {
            root: path,
            skips_hidden: false,
            asks_parents: false,
            limit: usize::MAX,
        };
        let walked = walk.files(|_| true);
        unread.extend(
            walked
                .unreadable
                .into_iter()
                .map(|(path, error)| (path, error.into())),
        );
        for (path, is_skipped) in walked.files {
            let kind = FileKind::of_file(&path);
            let path = match path.strip_prefix(".") {
                Ok(short) if short != STDIN => short.to_owned(),
                _ => path,
            };
            if !is_skipped || kind.is_some() {
                files.push(ScannedFile::new(path, kind, repository));
            }
        }
    }
    let folders = FxHashSet::from_iter(files.iter().filter_map(|file| file.path.parent()));
    repository.other_folders.extend(
        folders
            .into_iter()
            .map(|folder| Path::new(".").join(folder)),
    );
    files
}
