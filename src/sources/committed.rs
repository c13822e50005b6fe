//! What git has of the files that a configuration is made of.
//!
//! The files on disk do not count: one may be ignored, filled in by CI, or decrypted by a filter.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::Duration;

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::files;
use crate::hidden::Hidden;
use crate::limits::FILE_BYTES;
use crate::policy::CommittedFiles;
use crate::process::Capture;

/// The index, the last commit and its parents. The parents have the old side of a change.
const VERSIONS: [&str; 4] = [":0:", "HEAD:", "HEAD^1:", "HEAD^2:"];
/// A larger file is data rather than text that a person has written. Leaving it out only masks more.
const LARGEST_FILE: u64 = 1024 * 1024;
/// Git reads only local files for this.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The files of the modules, the files that those read, and the variables files.
pub struct OwnFiles {
    /// The root module's folder.
    folder: PathBuf,
    paths: BTreeSet<PathBuf>,
    committed: OnceLock<CommittedFiles>,
}

impl OwnFiles {
    pub fn new(folder: &Path, paths: BTreeSet<PathBuf>) -> Self {
        Self {
            folder: folder.to_owned(),
            paths,
            committed: OnceLock::new(),
        }
    }

    /// Asks git the first time. Without git or a repository, or if git fails, nothing is committed.
    pub fn committed(&self) -> CommittedFiles {
        let ask = || {
            self.ask_git()
                .map_or_else(Vec::new, |answer| blobs_in(&answer))
        };
        self.committed.get_or_init(|| ask().into()).clone()
    }

    fn ask_git(&self) -> Option<Vec<u8>> {
        let folder = self.folder.canonicalize().ok()?;
        let top = files::top_of_repository(&folder)?;
        let mut request = String::new();
        for path in self.paths.iter().filter_map(|path| path_in(top, path)) {
            for version in VERSIONS {
                request.extend([version, &path, "\n"]);
            }
        }
        let (stdin, mut writer) = io::pipe().ok()?;
        thread::spawn(move || writer.write_all(request.as_bytes()));
        let mut git = Command::new("git");
        // A partial clone would fetch what it lacks, and a file system monitor would be left running.
        git.args(["-c", "protocol.allow=never", "-c", "core.fsmonitor="])
            .env("GIT_NO_LAZY_FETCH", "1")
            .args(["cat-file", "--batch"])
            .current_dir(top)
            .stdin(stdin);
        let capture = Capture {
            is_detached: true,
            timeout: TIMEOUT,
            limit: FILE_BYTES,
            is_cancelled: &AtomicBool::new(false),
            on_question: &|_| {},
        };
        Some(capture.run(git).ok()??.stdout)
    }
}

/// The path of a file from the `top` of its repository, if git can be asked for it.
fn path_in(top: &Path, file: &Path) -> Option<String> {
    let file = file.canonicalize().ok()?;
    let path = file.strip_prefix(top).ok()?.to_str()?;
    let is_small = file.metadata().ok()?.len() <= LARGEST_FILE;
    (is_small && !path.contains(['\n', '\r'])).then(|| path.to_owned())
}

/// Git answers each request with `ID TYPE SIZE` and the content, or with the request and `missing`.
fn blobs_in(mut answer: &[u8]) -> Vec<Hidden<String>> {
    let mut blobs = Vec::new();
    let mut seen = FxHashSet::default();
    while let Some((heading, rest)) = answer.split_once_str("\n") {
        answer = rest;
        let last_word = heading.rsplit_str(" ").next().unwrap_or_default();
        let Ok(size) = last_word.to_str_lossy().parse::<usize>() else {
            continue;
        };
        let Some((content, rest)) = rest.split_at_checked(size) else {
            break;
        };
        answer = rest;
        if heading.contains_str(" blob ") && seen.insert(heading) {
            blobs.push(Hidden::new(files::decode(content)));
        }
    }
    blobs
}
