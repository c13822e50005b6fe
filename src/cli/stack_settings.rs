//! Gives each stack of a repository the settings that count in its folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::options::Options;
use crate::run::{OwnState, Settings, Stack, Stacks};
use crate::sources::{Repository, path_as_typed};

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
    let mut by_files: BTreeMap<Vec<PathBuf>, Arc<Settings>> = BTreeMap::new();
    let mut settings_in = |folder: &Path| {
        let paths = options.files_for(folder);
        if !by_files.contains_key(&paths) {
            let mut layered = options.clone();
            if paths == top.files_read {
                // These are not read again, since one may be a pipe.
                layered = top.clone();
            } else if let Err(cause) = layered.add_files(paths.clone()) {
                // The stack's secrets are still wanted.
                unread.push((folder.to_owned(), cause));
            }
            for message in &layered.missing_files {
                unread.push((folder.to_owned(), anyhow!("{message}")));
            }
            top.add_given(&layered);
            let mut settings = layered.into_settings()?;
            settings.collect_options.asks_no_backend |= asks_no_backend;
            by_files.insert(paths.clone(), Arc::new(settings));
        }
        anyhow::Ok(Arc::clone(&by_files[&paths]))
    };
    let here = path_as_typed(&fs::canonicalize(folder).unwrap_or_default());
    for (folder, files) in by_stack {
        let is_read_already = own_state == OwnState::Read && folder == here;
        stacks.push(Stack {
            own_state: if is_read_already {
                OwnState::Known
            } else {
                own_state
            },
            settings: settings_in(&folder)?,
            folder,
            files,
        });
    }
    for folder in &repository.other_folders {
        settings_in(folder)?;
    }
    Ok(Stacks {
        stacks,
        variables_files,
        unread,
    })
}
