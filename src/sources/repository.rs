//! Finds the stacks of a repository, each with its variables files, states and plans.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Error, anyhow};

use crate::config::{has_configuration, is_configuration};
use crate::files;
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
    /// There was too much to search among the stacks that are asked for.
    pub is_cut_short: bool,
    /// Once the whole repository has been searched: the stacks that were known before, as typed.
    asked_for: Option<BTreeSet<PathBuf>>,
}

/// Its paths are as typed.
#[derive(Default)]
pub struct FilesByStack {
    pub stacks: BTreeMap<PathBuf, StackFiles>,
    /// The variables files that any stack may use.
    pub shared_variables: Vec<PathBuf>,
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
        for (path, error) in walked.unreadable {
            let path = path_as_typed(&path);
            if !self.unsearched.iter().any(|(known, _)| *known == path) {
                self.unsearched.push((path, error.into()));
            }
        }
        if walked.is_cut_short {
            let mut cause = "it has too many files to find every stack".to_owned();
            if !self.is_whole() {
                cause += ", so no remote state is read";
                self.is_cut_short = true;
            }
            self.unsearched
                .insert(0, (path_as_typed(&root), anyhow!(cause)));
        }
        self.walked.push(root);
    }

    /// Takes `folder` for a stack, even if it has no configuration.
    pub fn add_stack(&mut self, folder: &Path) {
        self.stacks.insert(real(folder));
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

    /// Adds the rest of the git repository that `folder` is in, or else what is below `folder`. The stacks that
    /// only this finds are not asked for.
    pub fn search_around(&mut self, folder: &Path) {
        let Ok(folder) = fs::canonicalize(folder) else {
            return;
        };
        let mut asked_for = BTreeSet::from_iter(self.by_stack().stacks.into_keys());
        asked_for.insert(path_as_typed(&folder));
        self.asked_for = Some(asked_for);
        // A search from the top skips `folder` if it is hidden or ignored.
        self.search(&folder);
        if let Some(top) = files::top_of_repository(&folder) {
            self.search(top);
        }
    }

    /// Whether the command is about the stack in `folder`, rather than only in the same repository.
    pub fn is_asked_for(&self, folder: &Path) -> bool {
        let asked_for = self.asked_for.as_ref();
        asked_for.is_none_or(|folders| folders.contains(folder))
    }

    /// Whether `search_around` has been called.
    pub fn is_whole(&self) -> bool {
        self.asked_for.is_some()
    }

    /// A state or plan that lies in no stack speaks for itself, so its folder counts as a stack.
    pub fn by_stack(&self) -> FilesByStack {
        let mut sorted = FilesByStack::default();
        for folder in &self.stacks {
            sorted.stacks.insert(path_as_typed(folder), Vec::new());
        }
        for (path, &kind) in &self.files {
            let stack = path
                .ancestors()
                .find(|folder| self.stacks.contains(*folder));
            if let Some(folder) = stack.or(path.parent().filter(|_| kind != FileKind::Variables)) {
                let files = sorted.stacks.entry(path_as_typed(folder)).or_default();
                files.push((path_as_typed(path), kind));
            }
            // With a stack at the top, `envs/prod.tfvars` may still be meant for `stacks/db`.
            let is_own =
                |stack: &Path| path.parent() == Some(stack) || !self.has_stacks_below(stack);
            if kind == FileKind::Variables && !stack.is_some_and(is_own) {
                sorted.shared_variables.push(path_as_typed(path));
            }
        }
        sorted
    }

    fn has_stacks_below(&self, stack: &Path) -> bool {
        let mut later = self.stacks.range::<Path, _>((Excluded(stack), Unbounded));
        later.next().is_some_and(|next| next.starts_with(stack))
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

/// From the working folder, unless the real path is shorter.
pub fn path_as_typed(real: &Path) -> PathBuf {
    static HERE: LazyLock<PathBuf> = LazyLock::new(|| env::current_dir().unwrap_or_default());
    match pathdiff::diff_paths(real, &*HERE) {
        Some(below) if !below.starts_with("..") => Path::new(".").join(below),
        Some(beside) if beside.as_os_str().len() < real.as_os_str().len() => beside,
        _ => real.to_owned(),
    }
}
