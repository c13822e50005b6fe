//! Gives each stack of a repository the settings that count in its folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::options::Options;
use crate::limits;
use crate::run::{OwnState, Stack, Stacks};
use crate::sources::{Repository, as_typed};

/// `options` has no file yet. `top` has those of `folder`, where the command works, and gains what any stack's
/// files have masked everywhere.
pub fn for_stacks(
    repository: Repository,
    own_state: OwnState,
    options: &Options,
    (folder, top): (&Path, &mut Options),
) -> Stacks {
    let (by_stack, variables_files) = repository.by_stack();
    let mut stacks = Stacks {
        variables_files,
        unread: repository.unsearched,
        ..Stacks::default()
    };
    let here = as_typed(&fs::canonicalize(folder).unwrap_or_default());
    let mut by_files: BTreeMap<Vec<PathBuf>, Result<Options>> = BTreeMap::new();
    for (folder, files) in by_stack {
        let layered = by_files
            .entry(options.files_for(&folder))
            .or_insert_with_key(|paths| {
                if *paths == top.files_read {
                    return Ok(top.clone());
                }
                let mut layered = options.clone();
                layered.add_files(paths.clone())?;
                top.add_given(&layered);
                Ok(layered)
            });
        // With a broken settings file, the stack's secrets are still wanted.
        let mut layered = layered.as_ref().cloned().unwrap_or_else(|cause| {
            stacks.unread.push((folder.clone(), limits::copy_of(cause)));
            options.clone()
        });
        layered.mask_regex.clear();
        layered.no_remote = repository
            .is_cut_short
            .then_some(true)
            .or(top.no_remote)
            .or(layered.no_remote);
        match layered.into_settings() {
            Ok(settings) => stacks.stacks.push(Stack {
                own_state: match own_state {
                    OwnState::Read if folder == here => OwnState::Known,
                    other => other,
                },
                folder,
                files,
                settings,
            }),
            Err(cause) => stacks.unread.push((folder, cause)),
        }
    }
    stacks
}
