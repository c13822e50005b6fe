//! Lists the files below a folder, the nearest first, and says which of them ripgrep would skip.

use std::collections::VecDeque;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::files;

/// Nothing of the user's is in these.
const NEVER_ENTERED: [&str; 2] = [".git", ".terraform"];
/// A folder takes about as long as this many files.
const FOLDER_COST: usize = 5;
/// A folder that is skipped may be huge, as `node_modules` is, so it gets at most one such share of the limit.
const SHARES: usize = 50;

pub struct Walk<'a> {
    pub root: &'a Path,
    pub skips_hidden: bool,
    /// Whether the ignore files of the folders above count.
    pub asks_parents: bool,
    /// It ends after this many files.
    pub limit: usize,
}

#[derive(Default)]
pub struct Walked {
    /// Each with whether it is skipped.
    pub files: Vec<(PathBuf, bool)>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
    pub is_cut_short: bool,
}

impl Walk<'_> {
    /// A link to a file counts, and one to a folder does not.
    pub fn files(&self, is_wanted: impl Fn(&str) -> bool) -> Walked {
        let mut builder = WalkBuilder::new(Path::new(".").join(self.root));
        builder
            .hidden(self.skips_hidden)
            .parents(self.asks_parents)
            .add_custom_ignore_filename(".rgignore");
        let mut rules = builder.build_matchers().remove(0);
        let (mut walked, mut skipped) = (Walked::default(), Vec::new());
        let mut room = self.limit;
        let unreadable = &mut walked.unreadable;
        visit(self.root, &mut room, unreadable, |path, kind| {
            let is_folder = kind.is_dir();
            if !is_folder && !is_wanted_file(path, kind, &is_wanted)? {
                return Ok(false);
            }
            let below = path.strip_prefix(self.root).unwrap_or(path);
            let is_skipped = rules.matched(below, is_folder).is_ignore();
            if !is_folder {
                walked.files.push((path.to_owned(), is_skipped));
            } else if is_skipped {
                skipped.push(path.to_owned());
            }
            Ok(!is_skipped)
        });
        walked.is_cut_short = room == 0;
        for (done, folder) in skipped.iter().enumerate() {
            let share = (room / (skipped.len() - done)).min(self.limit / SHARES);
            let mut left = share;
            visit(folder, &mut left, unreadable, |path, kind| {
                if !kind.is_dir() && is_wanted_file(path, kind, &is_wanted)? {
                    walked.files.push((path.to_owned(), true));
                }
                Ok(true)
            });
            room -= share - left;
        }
        walked
    }
}

fn is_wanted_file(
    path: &Path,
    kind: FileType,
    is_wanted: impl Fn(&str) -> bool,
) -> io::Result<bool> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(is_wanted(&name) && (kind.is_file() || files::is_regular(path)?))
}

/// Shows `see` each entry and its type, while there is `room`. It answers whether to enter that.
fn visit(
    top: &Path,
    room: &mut usize,
    unreadable: &mut Vec<(PathBuf, io::Error)>,
    mut see: impl FnMut(&Path, FileType) -> io::Result<bool>,
) {
    let mut folders = VecDeque::from([top.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| *room > 0) {
        let listing = fs::read_dir(&folder).and_then(|entries| entries.take(*room).collect());
        let mut entries: Vec<fs::DirEntry> = listing.unwrap_or_else(|error| {
            unreadable.push((folder, error));
            Vec::new()
        });
        *room = room.saturating_sub(entries.len() + FOLDER_COST);
        entries.retain(|entry| !NEVER_ENTERED.iter().any(|name| entry.file_name() == *name));
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            match entry
                .file_type()
                .and_then(|kind| Ok(see(&path, kind)? && kind.is_dir()))
            {
                Ok(true) => folders.push_back(path),
                Ok(false) => {}
                Err(error) => unreadable.push((path, error)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_that_is_cut_short_has_the_nearest_files() {
        let root = tempfile::tempdir().unwrap();
        for number in 0..50 {
            fs::create_dir_all(root.path().join(format!("a/deep/{number}"))).unwrap();
        }
        fs::create_dir(root.path().join("z")).unwrap();
        for file in ["a/deep/49/far", "z/near"] {
            fs::write(root.path().join(file), "").unwrap();
        }
        let walk = |limit| {
            let walk = Walk {
                root: root.path(),
                skips_hidden: true,
                asks_parents: false,
                limit,
            };
            let walked = walk.files(|_| true);
            (
                walked.files.len(),
                walked.files[0].0.ends_with("near"),
                walked.is_cut_short,
            )
        };
        assert_eq!([walk(100), walk(1000)], [(1, true, true), (2, true, false)]);
    }

    #[test]
    fn a_huge_skipped_folder_hides_nothing_in_the_next() {
        let root = tempfile::tempdir().unwrap();
        for number in 0..300 {
            fs::create_dir_all(root.path().join(format!(".a/{number}"))).unwrap();
        }
        fs::create_dir_all(root.path().join(".b/deep")).unwrap();
        fs::write(root.path().join(".b/deep/state"), "").unwrap();
        let walk = Walk {
            root: root.path(),
            skips_hidden: true,
            asks_parents: false,
            limit: 1000,
        };
        let walked = walk.files(|_| true);
        assert_eq!(walked.files, [(root.path().join(".b/deep/state"), true)]);
        assert!(!walked.is_cut_short);
    }
}
