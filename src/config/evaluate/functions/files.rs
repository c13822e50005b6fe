//! The functions on files and paths.
//!
//! A file that is missing is unknown, and no certain error: `diff` may run on another machine than the plan did.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use globset::GlobBuilder;
use ignore::WalkBuilder;

use super::call::{Call, ReadFile};
use crate::config::evaluate::value::{Outcome, Stop, Traced, Type, UnknownCauses};
use crate::files;
use crate::limits::{FILE_BYTES, SMALL_INPUT_BYTES};

/// What looking at one entry of a folder costs of the budget.
const ENTRY_BYTES: u64 = 1000;

fn expanded(path: &str) -> Outcome<PathBuf> {
    let Some(rest) = path.strip_prefix('~') else {
        return Ok(path.into());
    };
    if !rest.is_empty() && !rest.starts_with('/') {
        return Err(Stop::Fails);
    }
    let home = dirs::home_dir().ok_or(Stop::Unknown)?;
    Ok(cleaned(&format!("{}{rest}", home.display())).into())
}

fn path(call: &mut Call) -> Outcome<PathBuf> {
    let path = expanded(&call.text(0)?)?;
    Ok(call.resources.root.join(path))
}

/// The content of the file that the first argument names.
pub fn bytes(call: &mut Call) -> Outcome<Vec<u8>> {
    let path = path(call)?;
    if !path.is_file() {
        return Err(Stop::Unknown);
    }
    let limit = if call.values.is_sparing {
        SMALL_INPUT_BYTES
    } else {
        FILE_BYTES
    };
    let bytes = files::read(&path, limit);
    let bytes = bytes.context("a file that it needs can't be read");
    let bytes = bytes.map_err(Stop::Unreadable)?;
    call.values.spend(bytes.len() as u64)?;
    Ok(bytes)
}

/// A file is read once, however many instances use it.
pub fn file(call: &mut Call) -> Outcome {
    let name = call.text(0)?;
    if let Some(read) = call.resources.files.get(&name) {
        return Ok(read.text.clone());
    }
    let bytes = bytes(call)?;
    call.values.budget.add_input(bytes.len() as u64);
    let text = match str::from_utf8(&bytes) {
        Ok(text) => call.values.with_own_trace(text.into()),
        // Terraform refuses it, but whoever saved it as UTF-16 has still put a secret in it.
        Err(_) => {
            let text = call.values.with_own_trace(files::decode(&bytes).into());
            let causes = UnknownCauses::not_evaluated("a file that is not UTF-8");
            call.values.perhaps(text, causes)
        }
    };
    let read = ReadFile {
        path: path(call)?,
        text: text.clone(),
        is_template: false,
    };
    call.resources.files.insert(name, read);
    Ok(text)
}

pub fn filebase64(call: &mut Call) -> Outcome {
    Ok(STANDARD.encode(bytes(call)?).into())
}

pub fn fileexists(call: &mut Call) -> Outcome {
    match fs::metadata(path(call)?) {
        Ok(file) if file.is_file() => Ok(true.into()),
        Ok(_) => Err(Stop::Fails),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false.into()),
        Err(_) => Err(Stop::Unknown),
    }
}

pub fn fileset(call: &mut Call) -> Outcome {
    let folder = call.text(0)?;
    let pattern = cleaned(&call.text(1)?);
    let is_special = |c: char| "*?[{\\".contains(c);
    if folder.contains(is_special) || pattern.starts_with('/') {
        return Err(Stop::Unknown);
    }
    let folder = call.resources.root.join(folder);
    let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
    let glob = glob.map_err(|_| Stop::Unknown)?.compile_matcher();
    // Only the folders that the pattern can reach are searched.
    let fixed = &pattern[..pattern.find(is_special).unwrap_or(pattern.len())];
    let start = fixed.rsplit_once('/').map_or("", |(start, _)| start);
    let depth = 1 + pattern[start.len()..].matches('/').count();
    let mut walk = WalkBuilder::new(folder.join(start));
    walk.standard_filters(false).follow_links(true);
    walk.max_depth((!pattern.contains("**")).then_some(depth));
    let mut names = Vec::new();
    for entry in walk.build().flatten() {
        if !call.values.budget.allows_repetition() {
            return Err(Stop::TooCostly);
        }
        call.values.budget.count(ENTRY_BYTES);
        let name = entry
            .path()
            .strip_prefix(&folder)
            .ok()
            .and_then(Path::to_str);
        let name = name.ok_or(Stop::Unknown)?;
        if glob.is_match(name) && entry.path().is_file() {
            names.push(Traced::from(name));
        }
    }
    call.values.set(names, Type::String)
}

/// The shortest path that means the same if there are no links, as Go's `filepath.Clean` gives it.
fn cleaned(path: &str) -> String {
    path_clean::clean(path).to_string_lossy().into_owned()
}

pub fn abspath(call: &mut Call) -> Outcome {
    let path = call.text(0)?;
    let path = path::absolute(call.resources.root.join(path)).map_err(|_| Stop::Unknown)?;
    Ok(cleaned(&path.to_string_lossy()).into())
}

pub fn pathexpand(call: &mut Call) -> Outcome {
    Ok((&*expanded(&call.text(0)?)?.to_string_lossy()).into())
}

pub fn dirname(call: &mut Call) -> Outcome {
    let path = call.text(0)?;
    let end = path.rfind('/').map_or(0, |slash| slash + 1);
    Ok(cleaned(&path[..end]).into())
}

pub fn basename(call: &mut Call) -> Outcome {
    let path = call.text(0)?;
    let last = path.split('/').rfind(|name| !name.is_empty());
    let without_names = if path.is_empty() { "." } else { "/" };
    Ok(last.unwrap_or(without_names).into())
}
