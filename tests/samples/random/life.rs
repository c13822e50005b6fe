//! Plays a stack from its first apply to its destruction.

use fastrand::Rng;
use serde_json::Value;

use super::pace::Pace;
use super::race::{self, Race};
use super::reading::Readable;
use super::stack::{Secret, Stack, pick};
use super::tables::{STYLES, Trait};
use crate::player::Player;
use crate::support::*;

pub struct Step {
    pub name: &'static str,
    command: &'static str,
    pub stage: usize,
    /// Of the bare run.
    pub code: i32,
}

#[rustfmt::skip]
static STEPS: [Step; 4] = [
    Step { name: "first apply", command: "apply -auto-approve", stage: 0, code: 0 },
    Step { name: "plan", command: "plan -detailed-exitcode", stage: 1, code: 2 },
    Step { name: "second apply", command: "apply -auto-approve", stage: 1, code: 0 },
    Step { name: "destroy", command: "destroy -auto-approve", stage: 1, code: 0 },
];

/// What one step did.
pub struct Played {
    pub ran: Ran,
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

/// All that is drawn from one seed.
pub struct Life {
    pub stack: Stack,
    pub turns: Vec<Turn>,
}

/// A step, and how it is taken in one life.
pub struct Turn {
    pub step: &'static Step,
    style: &'static str,
    pub pace: Pace,
}

impl Turn {
    pub fn title(&self) -> String {
        let mut title = self.step.name.to_owned();
        if !self.style.is_empty() {
            title += &format!(" {}", self.style);
        }
        if self.pace != Pace::Quick {
            title += " (slow)";
        }
        title
    }
}

impl Life {
    pub fn draw(seed: u64) -> Self {
        let mut dice = Rng::with_seed(seed);
        let stack = Stack::draw(&mut dice);
        let mut turns = Vec::new();
        for step in &STEPS {
            turns.push(Turn {
                step,
                style: pick::<&str>(&mut dice, STYLES),
                pace: Pace::Quick,
            });
        }
        for turn in turns.iter_mut().filter(|turn| turn.step.is_apply()) {
            turn.pace = Pace::draw(&mut dice);
        }
        Self { stack, turns }
    }

    /// One result for each turn.
    pub fn play(&self, engine: &str, player: Player, race: Race) -> Vec<Played> {
        let mut sandbox = Sandbox::new().with_binary_under_test().with_lab(engine);
        self.stack.write(&mut sandbox, 0, Pace::Quick);
        sandbox.run("terraform init").ok();
        let mut values = vec![Vec::<String>::new(); self.stack.secrets.len()];
        let mut played = Vec::new();
        for Turn { step, style, pace } in &self.turns {
            match race {
                Race::Open => self.stack.write(&mut sandbox, step.stage, *pace),
                Race::Decided => {
                    self.stack.write(&mut sandbox, step.stage, Pace::Quick);
                    race::decide(&sandbox, engine, *pace);
                }
            }
            let ran = sandbox.run(&format!("{} {} {style}", player.program(), step.command));
            let state = sandbox.read("terraform.tfstate");
            let state = serde_json::from_str(&state).unwrap_or_default();
            for (secret, so_far) in self.stack.secrets.iter().zip(&mut values) {
                let value = if secret.has(Trait::Made) {
                    made_value(&state, secret)
                } else {
                    Some(&*secret.values[secret.revision(step.stage)])
                };
                let is_new = |value: &String| !so_far.contains(value);
                so_far.extend(value.map(String::from).filter(is_new));
            }
            played.push(Played {
                shown: Readable::new(&format!("{}\n{}", ran.out, ran.err)),
                ran,
                values: values.clone(),
            });
        }
        played
    }
}
