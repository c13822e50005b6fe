//! Lists the files below a folder, the nearest first, and says which of them ripgrep would skip.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

/// Nothing of the user's is in these.
const NEVER_ENTERED: [&str; 2] = [".git", ".terraform"];
/// A folder takes about as long as this many files.
const FOLDER_COST: usize = 5;
/// Skipped folders, such as `node_modules`, may be huge.
const MOST_SKIPPED: usize = 20_000;

pub struct Walk<'a> {
    pub root: &'a Path,
    pub skips_hidden: bool,
    /// Whether the ignore files of the folders above count.
    pub asks_parents: bool,
    /// It ends after this many files, outside the folders that are skipped.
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
        let (mut walked, mut queues) = (
            Walked::default(),
            [VecDeque::from([PathBuf::new()]), VecDeque::new()],
        );
        for (is_in_skipped, mut room) in [(false, self.limit), (true, MOST_SKIPPED)] {
            while let Some(folder) = queues[usize::from(is_in_skipped)].pop_front() {
                let listing = fs::read_dir(self.root.join(&folder))
                    .and_then(|entries| entries.take(room).collect::<io::Result<Vec<_>>>());
                let mut entries = listing.unwrap_or_else(|error| {
                    let unreadable = (!is_in_skipped).then(|| (self.root.join(&folder), error));
                    walked.unreadable.extend(unreadable);
                    Vec::new()
                });
                room = room.saturating_sub(entries.len() + FOLDER_COST);
                entries.sort_by_cached_key(fs::DirEntry::file_name);
                for entry in entries {
                    let name = entry.file_name();
                    let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                    let mut is_skipped = || {
                        is_in_skipped || rules.matched(folder.join(&name), is_folder).is_ignore()
                    };
                    if NEVER_ENTERED.iter().any(|never| name == *never) {
                        continue;
                    } else if is_folder {
                        queues[usize::from(is_skipped())].push_back(folder.join(&name));
                    } else if is_wanted(&name.to_string_lossy()) && entry.path().is_file() {
                        walked.files.push((entry.path(), is_skipped()));
                    }
                }
                if room == 0 {
                    walked.is_cut_short |= !is_in_skipped;
                    break;
                }
            }
        }
        walked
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
}
