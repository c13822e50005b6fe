//! Decides the race between an apply's output and its state, so that a transcript is the same each time.
//!
//! Terraform rewrites a local state after each resource. Whether tfsafe has read that state when it lets
//! a line out is chance, and changes what it masks. So the engine is wrapped, and prints all at once:
//! a quick apply after it has saved its state, and a slow one seconds before.

use std::env;

use super::pace::Pace;
use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Race {
    /// The engine runs as it is.
    Open,
    Decided,
}

/// Puts a script in the place of the sandbox's `terraform`.
pub fn decide(sandbox: &Sandbox, engine: &str, pace: Pace) {
    let engine = format!("'{}/bin/{engine}'", env::var("LAB").unwrap());
    let save = "mv ../unsaved terraform.tfstate";
    let print = "cat ../stdout; cat ../stderr >&2";
    let ending = match pace {
        Pace::Quick => format!("{save}; {print}"),
        Pace::Slow { seconds } => format!("{print}; sleep {seconds}; {save}"),
    };
    let script = format!(
        r#"#!/bin/sh
[ "$1" = apply ] || [ "$1" = destroy ] || exec {engine} "$@"
[ ! -e terraform.tfstate ] || cp terraform.tfstate ../unsaved
{engine} "$@" -state=../unsaved >../stdout 2>../stderr
code=$?
{ending}
exit $code
"#
    );
    sandbox.write("../script", script);
    // `install` writes the copy, since a file that this process has had open may be too busy to run.
    sandbox
        .run("rm ../bin/terraform && install ../script ../bin/terraform")
        .ok();
}
