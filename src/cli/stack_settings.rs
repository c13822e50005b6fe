//! Gives each stack of a repository the settings that count in its folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, mem};

use anyhow::{Result, anyhow};

use super::options::Options;
use super::settings_files;
use crate::run::{Relation, Settings, Stack, Stacks};
use crate::sources::{FilesByStack, Repository, path_as_typed};

/// `options` has no file yet. `top` has those of `folder`, where the command works, and gains what any stack's
/// files have masked everywhere.
pub fn for_stacks(
    mut repository: Repository,
    options: &Options,
    (folder, top): (&Path, &mut Options),
) -> Result<Stacks> {
    let FilesByStack {
        stacks: by_stack,
        shared_variables,
    } = repository.by_stack();
    let mut stacks = Vec::new();
    let mut unread = mem::take(&mut repository.unsearched);
    let asks_no_backend = repository.is_cut_short || top.no_remote == Some(true);
    let mut by_files: BTreeMap<(Vec<PathBuf>, bool), Arc<Settings>> = BTreeMap::new();
    let mut settings_in = |folder: &Path, relation: Relation| {
        // What the working folder allows must not free the secrets of a stack that it has nothing to do with.
        let is_elsewhere = relation == Relation::Elsewhere;
        let paths = if is_elsewhere {
            options.files_of(&[folder])
        } else {
            options.files_for(folder)
        };
        let key = (paths.clone(), is_elsewhere);
        if !by_files.contains_key(&key) {
            let mut layered = options.clone();
            if paths == top.files_read {
                // These are not read again, since one may be a pipe.
                layered = top.clone();
            } else if let Err(cause) = layered.add_files(paths.clone()) {
                // The stack's secrets are still wanted.
                unread.push((folder.to_owned(), cause));
            }
            if is_elsewhere {
                // A pipe or a file that only that stack's runs can read must not stop this command.
                layered
                    .mask_file
                    .retain(|path| path.is_file() && File::open(path).is_ok());
            } else {
                let missing = layered.missing_files.iter();
                unread.extend(missing.map(|message| (folder.to_owned(), anyhow!("{message}"))));
            }
            top.add_given(&layered);
            let mut settings = layered.into_settings()?;
            settings.collect_options.asks_no_backend |= asks_no_backend;
            by_files.insert(key.clone(), Arc::new(settings));
        }
        anyhow::Ok(Arc::clone(&by_files[&key]))
    };
    let here = path_as_typed(&fs::canonicalize(folder).unwrap_or_default());
    for (folder, files) in by_stack {
        let relation = if folder == here {
            Relation::Own
        } else if repository.is_asked_for(&folder) {
            Relation::AskedFor
        } else {
            Relation::Elsewhere
        };
        stacks.push(Stack {
            settings: settings_in(&folder, relation)?,
            relation,
            folder,
            files,
            piped_plan: None,
        });
    }
    // A folder with no file of its own has the settings of its parent, and a large repository has thousands.
    for folder in &repository.other_folders {
        let is_like_parent = folder
            .parent()
            .is_some_and(|parent| repository.other_folders.contains(parent))
            && !settings_files::is_in(folder)
            && !folder.is_symlink();
        if !is_like_parent {
            settings_in(folder, Relation::AskedFor)?;
        }
    }
    Ok(Stacks {
        stacks,
        are_for_any_text: repository.is_whole(),
        variables_files: shared_variables,
        unread,
    })
}
