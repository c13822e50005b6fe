//! From the paths that `scan` is given to the files that it searches.

use std::path::{Path, PathBuf};

use anyhow::Error;

use crate::cli::input::STDIN;
use crate::sources::Repository;
use crate::terraform::FileKind;
use crate::walk::Walk;

pub struct ScannedFile {
    pub path: PathBuf,
    /// Rather than found in a folder.
    pub is_named: bool,
    pub kind: Option<FileKind>,
    /// The path by which the repository knows it, if it has a kind.
    pub known_as: Option<PathBuf>,
}

/// It adds their stacks to `repository`, and the folders that can't be listed to `unread`.
pub fn find(
    paths: &[PathBuf],
    repository: &mut Repository,
    unread: &mut Vec<(PathBuf, Error)>,
) -> Vec<ScannedFile> {
    let mut files = Vec::new();
    for path in paths {
        if path == STDIN {
            files.push((path.clone(), true, None));
            continue;
        }
        let kind = FileKind::of_file(path);
        if path.is_dir() || kind.is_some() {
            repository.add_stack_around(path);
        }
        if !path.is_dir() {
            files.push((path.clone(), true, kind));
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
            files.extend((!is_skipped || kind.is_some()).then_some((path, false, kind)));
        }
    }
    let folders = files.iter().filter_map(|(path, ..)| path.parent());
    repository
        .other_folders
        .extend(folders.map(|folder| Path::new(".").join(folder)));
    let input = |(path, is_named, kind): (PathBuf, bool, Option<FileKind>)| ScannedFile {
        known_as: kind.map(|kind| repository.add_file(&path, kind)),
        path,
        is_named,
        kind,
    };
    files.into_iter().map(input).collect()
}
