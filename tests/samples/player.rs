//! Which program plays a sample.

use std::os::unix::fs::symlink;
use std::{env, fs};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Player {
    /// The engine alone.
    Bare,
    Tfsafe,
}

impl Player {
    pub fn program(self) -> &'static str {
        match self {
            Self::Bare => "terraform",
            Self::Tfsafe => "tfsafe",
        }
    }
}

impl Sandbox {
    /// Makes `SAMPLES_BINARY`, if it is set, this sandbox's `tfsafe`.
    pub fn with_binary_under_test(self) -> Self {
        if let Some(binary) = env::var_os("SAMPLES_BINARY") {
            let binary = fs::canonicalize(binary).expect("SAMPLES_BINARY names a file");
            let link = self.path("../bin/tfsafe");
            fs::remove_file(&link).unwrap();
            symlink(binary, link).unwrap();
        }
        self
    }
}
