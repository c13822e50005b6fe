//! What the fuzz targets run. Each must end without a panic, soon, and in little memory.

#![allow(dead_code, unused_imports)]

#[path = "../src/config/mod.rs"]
mod config;
#[path = "../src/files.rs"]
mod files;
#[path = "../src/hidden.rs"]
mod hidden;
#[path = "../src/limits.rs"]
mod limits;
#[path = "../src/locking.rs"]
mod locking;
#[path = "../src/syntax/mod.rs"]
mod syntax;
#[path = "../src/value.rs"]
mod value;

use std::path::Path;

use config::{Extent, Inputs, Templates};

pub fn parse(text: &str) {
    let _ = config::parse_body(text);
}

/// Each way in which a text that does not parse reaches the salvager.
pub fn salvage(text: &str) {
    for name in ["main.tf", "main.tf.json"] {
        let _ = config::parse_configuration(Path::new(name), text);
    }
    let _ = config::parse_variables(Path::new("terraform.tfvars"), text, |_| true);
    let _ = config::parse_value(text, None);
}

/// `text` is the root module, and may call itself once more as the module `m`.
pub fn evaluate(text: &str) {
    // A mutated path could name any file of the machine.
    if text.contains("file") {
        return;
    }
    let files = [("main.tf".to_owned(), text.to_owned())];
    let copies = [("", "root".into(), &files[..]), ("m", "m".into(), &files[..])];
    let Ok(modules) = config::modules_from_copies(copies.into_iter()) else {
        return;
    };
    let inputs = Inputs {
        given: &Default::default(),
        may_be_incomplete: false,
        is_marked: &|_| false,
        workspace: None,
        undecided: &Default::default(),
        templates: &Templates::default(),
    };
    for instance in config::evaluate(&modules, inputs, Extent::Everything, |_| false).instances {
        instance.arguments.possible_json();
    }
}
