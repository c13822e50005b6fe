//! Finds the stacks below a folder, each with its variables files, states and plans.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Error, anyhow};

use crate::config::{has_configuration, is_configuration};
use crate::limits::WALKED_FILES;
use crate::terraform::FileKind;
use crate::walk::Walk;

pub type StackFiles = Vec<(PathBuf, FileKind)>;

/// Its paths are real ones, so that each file is known once however it was named.
#[derive(Default)]
pub struct Repository {
    stacks: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, FileKind>,
    walked: Vec<PathBuf>,
    /// Their settings count too, though they may be no stacks.
    pub other_folders: BTreeSet<PathBuf>,
    /// Each folder that could not be searched in full, and why.
    pub unsearched: Vec<(PathBuf, Error)>,
    /// There was too much to search.
    pub is_cut_short: bool,
}

impl Repository {
    pub fn search(&mut self, folder: &Path) {
        let Ok(root) = fs::canonicalize(folder) else {
            return;
        };
        if self.walked.contains(&root) {
            return;
        }
        let walk = Walk {
            root: &root,
            skips_hidden: true,
            asks_parents: true,
            limit: WALKED_FILES,
        };
        let walked =
            walk.files(|name| is_configuration(name) || FileKind::of_name(name.as_ref()).is_some());
        for (path, is_skipped) in walked.files {
            match FileKind::of_name(&path) {
                Some(kind) => _ = self.files.entry(path).or_insert(kind),
                None if is_skipped => {}
                None => self.stacks.extend(path.parent().map(Path::to_owned)),
            }
        }
        let unreadable = walked.unreadable.into_iter();
        self.unsearched
            .extend(unreadable.map(|(path, error)| (path_as_typed(&path), error.into())));
        if walked.is_cut_short {
            let cause =
                anyhow!("it has too many files to find every stack, so no remote state is read");
            self.unsearched.insert(0, (path_as_typed(&root), cause));
            self.is_cut_short = true;
        }
        self.walked.push(root);
    }

    /// Adds the stack that `path` lies in.
    pub fn add_stack_around(&mut self, path: &Path) {
        let path = real(path);
        let is_stack = |folder: &&Path| self.stacks.contains(*folder) || has_configuration(folder);
        let stack = path.ancestors().find(is_stack).map(Path::to_owned);
        self.stacks.extend(stack);
    }

    /// It gives the path by which the file is known from now on.
    pub fn add_file(&mut self, path: &Path, kind: FileKind) -> PathBuf {
        let path = real(path);
        self.files.insert(path.clone(), kind);
        path_as_typed(&path)
    }

    /// The files of each stack, and the variables files that lie in none. A state or plan that lies
    /// in none speaks for itself, so its folder counts as a stack.
    pub fn by_stack(&self) -> (BTreeMap<PathBuf, StackFiles>, Vec<PathBuf>) {
        let folders = self.stacks.iter();
        let mut stacks: BTreeMap<_, StackFiles> = folders
            .map(|folder| (path_as_typed(folder), Vec::new()))
            .collect();
        let mut loose = Vec::new();
        for (path, &kind) in &self.files {
            let stack = path
                .ancestors()
                .find(|folder| self.stacks.contains(*folder));
            match stack.or(path.parent().filter(|_| kind != FileKind::Variables)) {
                Some(folder) => stacks
                    .entry(path_as_typed(folder))
                    .or_default()
                    .push((path_as_typed(path), kind)),
                None => loose.push(path_as_typed(path)),
            }
        }
        (stacks, loose)
    }
}

/// A link to a file stays one, since it belongs to the stack in which it lies.
fn real(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let of_file = || {
        Some(
            fs::canonicalize(path.parent()?)
                .ok()?
                .join(path.file_name()?),
        )
    };
    let real = path.is_file().then(of_file).flatten();
    real.or_else(|| fs::canonicalize(&path).ok())
        .unwrap_or(path)
}

/// From the working folder, if it is below that.
pub fn path_as_typed(real: &Path) -> PathBuf {
    let below = env::current_dir()
        .ok()
        .and_then(|here| real.strip_prefix(here).ok());
    below.map_or_else(|| real.to_owned(), |below| Path::new(".").join(below))
}
