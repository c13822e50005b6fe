//! Plays a stack from its first apply to its destruction.

use serde_json::Value;

use super::reading::Readable;
use super::stack::{Secret, Stack};
use super::tables::Trait;
use crate::support::*;

pub struct Step {
    pub name: &'static str,
    command: &'static str,
    pub stage: usize,
    /// Of the bare run.
    pub code: i32,
}

#[rustfmt::skip]
pub const LIFE: [Step; 4] = [
    Step { name: "first apply", command: "apply -auto-approve", stage: 0, code: 0 },
    Step { name: "plan", command: "plan -detailed-exitcode", stage: 1, code: 2 },
    Step { name: "second apply", command: "apply -auto-approve", stage: 1, code: 0 },
    Step { name: "destroy", command: "destroy -auto-approve", stage: 1, code: 0 },
];

/// What one step did.
pub struct Played {
    pub code: i32,
    pub shown: Readable,
    /// For each secret, its revisions so far. Those that an apply makes differ from life to life.
    pub values: Vec<Vec<String>>,
}

impl Step {
    pub fn is_apply(&self) -> bool {
        self.command.starts_with("apply")
    }
}

fn made_value<'a>(state: &'a Value, secret: &Secret) -> Option<&'a str> {
    let is_it = |it: &&Value| it["type"] == "random_password" && it["name"] == *secret.name;
    let resource = state["resources"].as_array()?.iter().find(is_it)?;
    resource["instances"][0]["attributes"]["result"].as_str()
}

pub fn play(stack: &Stack, styles: &[&str], engine: &str, program: &str) -> Vec<Played> {
    let mut sandbox = Sandbox::new().with_lab(engine);
    stack.write(&mut sandbox, 0);
    sandbox.run("terraform init").ok();
    let mut values = vec![Vec::<String>::new(); stack.secrets.len()];
    let steps = LIFE.iter().zip(styles).map(|(step, style)| {
        stack.write(&mut sandbox, step.stage);
        let ran = sandbox.run(&format!("{program} {} {style}", step.command));
        let state = serde_json::from_str(&sandbox.read("terraform.tfstate")).unwrap_or_default();
        for (secret, so_far) in stack.secrets.iter().zip(&mut values) {
            let value = match secret.has(Trait::Made) {
                true => made_value(&state, secret),
                false => Some(&*secret.values[secret.revision(step.stage)]),
            };
            let is_new = |value: &String| !so_far.contains(value);
            so_far.extend(value.map(String::from).filter(is_new));
        }
        Played {
            code: ran.code,
            shown: Readable::new(&format!("{}\n{}", ran.out, ran.err)),
            values: values.clone(),
        }
    });
    steps.collect()
}
