//! Tests of the evaluator on its own, and against the engines.

mod differential;
mod grammar;
mod traces;
mod values;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use super::inputs::{Inputs, Templates};
use super::instances::{Evaluated, Extent, evaluate};
use super::value::Traced;
use crate::config::assignments::{Assignments, GivenValue};
use crate::config::modules;

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// Evaluates these `files` with no plan, in the workspace `live`.
fn evaluated<T>(
    files: &[(&str, &str)],
    given: Value,
    extent: Extent,
    look: impl FnOnce(&Evaluated) -> T,
) -> T {
    let folder = folder_with(files);
    let modules = modules::load_modules(folder.path(), folder.path(), false).unwrap();
    let assign = |(name, value): (&String, &Value)| {
        let given = GivenValue {
            source: String::new(),
            value: value.clone().into(),
        };
        (name.clone(), vec![given])
    };
    let given: Assignments = given.as_object().unwrap().iter().map(assign).collect();
    let inputs = Inputs {
        given: &given,
        may_be_incomplete: false,
        is_marked: &|_| false,
        workspace: Some("live"),
        plan: None,
        templates: &Templates::default(),
    };
    look(&evaluate(&modules, inputs, extent, |_| false))
}

/// The value of the output `it`.
fn it<'e>(evaluated: &'e Evaluated) -> &'e Traced {
    let mut instances = evaluated.instances.iter();
    let output = instances
        .find(|one| one.address.as_str() == "output.it")
        .unwrap();
    output.arguments.get("value").unwrap()
}
