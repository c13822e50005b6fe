//! Gives each stack of a repository the settings that count in its folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::options::Options;
use crate::run::{OwnState, Settings, Stack, Stacks};
use crate::sources::{Repository, as_typed};

/// `options` has no file yet. `top` has those of `folder`, where the command works, and gains what any stack's
/// files have masked everywhere.
pub fn for_stacks(
    repository: Repository,
    own_state: OwnState,
    options: &Options,
    (folder, top): (&Path, &mut Options),
) -> Result<Stacks> {
    let (by_stack, variables_files) = repository.by_stack();
    let (mut stacks, mut unread) = (Vec::new(), repository.unsearched);
    let asks_no_backend = repository.is_cut_short || top.no_remote == Some(true);
    let settings_of = |layered: Options| {
        let mut settings = layered.into_settings()?;
        settings.collect_options.asks_no_backend |= asks_no_backend;
        anyhow::Ok(Arc::new(settings))
    };
    let mut by_files: BTreeMap<Vec<PathBuf>, Arc<Settings>> = BTreeMap::new();
    if !by_stack.is_empty() {
        // These are not read again, since one may be a pipe.
        by_files.insert(top.files_read.clone(), settings_of(top.clone())?);
    }
    let here = as_typed(&fs::canonicalize(folder)?);
    for (folder, files) in by_stack {
        let paths = options.files_for(&folder);
        if !by_files.contains_key(&paths) {
            let mut layered = options.clone();
            // With a broken settings file, the stack's secrets are still wanted.
            if let Err(cause) = layered.add_files(paths.clone()) {
                unread.push((folder.clone(), cause));
            }
            top.add_given(&layered);
            by_files.insert(paths.clone(), settings_of(layered)?);
        }
        let is_read_already = own_state == OwnState::Read && folder == here;
        stacks.push(Stack {
            own_state: if is_read_already {
                OwnState::Known
            } else {
                own_state
            },
            settings: Arc::clone(&by_files[&paths]),
            folder,
            files,
        });
    }
    Ok(Stacks {
        stacks,
        variables_files,
        unread,
    })
}
