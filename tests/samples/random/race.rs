//! Decides the race between an apply's output and its state, so that a transcript is the same each time.
//!
//! Terraform rewrites a local state after each resource. Whether tfsafe has read that state when it lets
//! a line out is chance, and changes what it masks. So the engine is wrapped: a quick apply saves its
//! state before it prints anything, and a slow one prints everything seconds before it saves.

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
    let apply = match pace {
        Pace::Quick => format!(
            r#"{engine} "$@" >../stdout 2>../stderr
code=$?
cat ../stdout
cat ../stderr >&2"#
        ),
        Pace::Slow { seconds } => format!(
            r#"[ ! -e terraform.tfstate ] || cp terraform.tfstate ../unsaved
{engine} "$@" -state=../unsaved
code=$?
sleep {seconds}
mv ../unsaved terraform.tfstate"#
        ),
    };
    let script = format!(
        r#"#!/bin/sh
[ "$1" = apply ] || [ "$1" = destroy ] || exec {engine} "$@"
{apply}
exit $code
"#
    );
    sandbox.write("../script", script);
    // `install` writes the copy, since a file that this process has had open may be too busy to run.
    sandbox
        .run("rm ../bin/terraform && install ../script ../bin/terraform")
        .ok();
}
