//! Finds the real `terraform` or `tofu`, even where tfsafe is installed under that name.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::files::{self, FileIdentity};
use crate::process::{NotFound, shown_program};

const NAMES: [&str; 2] = ["terraform", "tofu"];
/// Tells a tfsafe that a shim calls back which candidates led there.
const CHAIN_VARIABLE: &str = "TFSAFE_INTERNAL_CHAIN";
/// A shim that changes the arguments hides the loop, so this many nested runs count as one.
const DEEPEST_NESTING: u32 = 3;
const LONGEST_SCRIPT: u64 = 1_000_000;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Chain {
    depth: u32,
    /// A hash of the arguments and the folder of the call that was handed on.
    call: u64,
    tried: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Engine {
    path: PathBuf,
    chain: Option<Chain>,
}

/// The engine's name, if tfsafe was started under it.
pub fn invoked_as_engine() -> Option<&'static str> {
    let program = PathBuf::from(env::args_os().next()?);
    NAMES
        .into_iter()
        .find(|name| program.file_name() == Some(OsStr::new(name)))
}

fn fingerprint(arguments: &[OsString]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((arguments, env::current_dir().ok()))
}

fn inherited_chain() -> Chain {
    let text = env::var(CHAIN_VARIABLE).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

fn real_name(path: &Path) -> String {
    let real = fs::canonicalize(path).unwrap_or_default();
    real.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// A script, or a link to some other program, as version managers install.
fn may_be_shim(path: &Path) -> bool {
    let mut magic = [0; 2];
    let is_script = File::open(path)
        .and_then(|mut file| file.read_exact(&mut magic))
        .is_ok()
        && magic == *b"#!";
    is_script || !is_engine_file(real_name(path).as_ref())
}

/// Whether it has the name of an engine, perhaps with a version after it.
pub fn is_engine_file(path: &Path) -> bool {
    let file = path.file_name().unwrap_or_default().as_encoded_bytes();
    NAMES.iter().any(|name| file.starts_with(name.as_bytes()))
        && !file.starts_with(b"terraform-provider-")
}

impl Engine {
    /// Whether a tfsafe further up started this very call, and so masks it already.
    pub fn is_called_back(arguments: &[OsString]) -> bool {
        let chain = inherited_chain();
        chain.depth > 0 && chain.call == fingerprint(arguments)
    }

    /// The names under which an engine is on PATH.
    pub fn installed() -> impl Iterator<Item = &'static str> {
        let is_there = |name: &&str| Self::find(Some(name.as_ref()), &[]).is_ok();
        NAMES.into_iter().filter(is_there)
    }

    pub fn find(binary: Option<&OsStr>, arguments: &[OsString]) -> Result<Self, NotFound> {
        let mut chain = inherited_chain();
        let skips_tried = Self::is_called_back(arguments) || chain.depth >= DEEPEST_NESTING;
        let identity = |path: &Path| FileIdentity::of_path(path).ok();
        let own = env::current_exe().ok().and_then(|path| identity(&path));
        let is_usable =
            |path: &PathBuf| identity(path) != own && !(skips_tried && chain.tried.contains(path));
        let usual = invoked_as_engine().map_or(NAMES.to_vec(), |name| vec![name]);
        let mut names: Vec<&OsStr> = binary.into_iter().collect();
        // `$(which terraform)` may be tfsafe under that name.
        let link = binary.map(Path::new).filter(|path| identity(path) == own);
        names.extend(
            link.and_then(Path::file_name)
                .filter(|name| NAMES.iter().any(|engine| name == engine)),
        );
        if binary.is_none() || skips_tried {
            names.extend(usual.iter().map(OsStr::new));
        }
        let mut candidates = names
            .iter()
            .filter_map(|name| which::which_all(name).ok())
            .flatten();
        let path = candidates.find(is_usable).ok_or_else(|| {
            let missing = match binary {
                Some(binary) => {
                    format!("{} is missing or can't be run", shown_program(binary))
                }
                None => format!("no {} on PATH", usual.join(" or ")),
            };
            NotFound(format!(
                "{missing}: install Terraform or OpenTofu, or give its path with --binary or TFSAFE_BINARY"
            ))
        })?;
        // Otherwise the engine's environment stays exactly as it was.
        let may_call_back = chain.depth > 0 || invoked_as_engine().is_some() || may_be_shim(&path);
        chain.depth += 1;
        chain.tried.push(path.clone());
        Ok(Self {
            path,
            chain: may_call_back.then_some(chain),
        })
    }

    pub fn command(&self, arguments: &[OsString]) -> Command {
        let mut command = Command::new(&self.path);
        command.args(arguments);
        if let Some(chain) = &self.chain {
            let chain = Chain {
                call: fingerprint(arguments),
                ..chain.clone()
            };
            command.env(
                CHAIN_VARIABLE,
                serde_json::to_string(&chain).unwrap_or_default(),
            );
        }
        command
    }

    /// A script or a version manager may run the real one where our files can't be seen.
    pub fn may_be_wrapper(&self) -> bool {
        may_be_shim(&self.path)
    }

    /// Whether it may be a wrapper that names a plan file. One that sets `TF_CLI_ARGS*` for some other
    /// purpose is taken not to.
    pub fn may_add_out_flag(&self) -> bool {
        let script = || files::read(&self.path, LONGEST_SCRIPT).unwrap_or_default();
        let sets_other_flags =
            |script: Vec<u8>| script.contains_str("TF_CLI_ARGS") && !script.contains_str("-out");
        self.may_be_wrapper() && !sets_other_flags(script())
    }

    pub fn is_tofu(&self) -> bool {
        self.path.ends_with("tofu") || real_name(&self.path).contains("tofu")
    }
}

pub fn product(is_tofu: bool) -> &'static str {
    if is_tofu { "OpenTofu" } else { "Terraform" }
}
