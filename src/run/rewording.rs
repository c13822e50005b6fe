//! Makes a run in which tfsafe saves the plan read as the run that the user asked for.

use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::parse::Event;
use crate::locking::lock;
use crate::process::FOLDER_PREFIX;
use crate::redact::{invisible_bytes, plain_text};
use crate::terraform::product;

/// What the first step has said.
#[derive(Default)]
pub struct PlanningOutput {
    /// By their text.
    pub warnings: FxHashSet<Vec<u8>>,
    /// A wrapper can give the engine any name, but not change what it calls itself.
    pub names_tofu: bool,
}

#[derive(Clone)]
pub enum Rewording {
    None,
    /// Says that the plan was not saved, where Terraform says how to apply it.
    AsUnsaved {
        width: usize,
        is_in_footer: bool,
    },
    /// The first of two steps.
    AsPlanning(Arc<Mutex<PlanningOutput>>),
    /// The second, which leaves out what the first has said, and may be summed up as a destroy.
    AsApplying {
        said: Arc<Mutex<PlanningOutput>>,
        is_destroy: bool,
    },
    /// The outputs that end an apply, and that a destroy does not print.
    WithoutOutputs,
}

impl Rewording {
    pub fn as_unsaved() -> Self {
        Self::AsUnsaved {
            width: 0,
            is_in_footer: false,
        }
    }

    /// What to print instead of `bytes`.
    pub fn apply(&mut self, event: &Event, bytes: &[u8]) -> Option<Vec<u8>> {
        let is_outputs = || {
            *event == Event::Outputs
                || *event == Event::Document && bytes.contains_str(r#""type":"outputs""#)
        };
        if matches!(
            self,
            Self::AsApplying {
                is_destroy: true,
                ..
            }
        ) && is_outputs()
        {
            *self = Self::WithoutOutputs;
        }
        match (self, event) {
            (Self::WithoutOutputs, Event::Diagnostic { .. } | Event::Log | Event::Continued) => {}
            // The colour that is on must still be switched off.
            (Self::WithoutOutputs, _) => return Some(invisible_bytes(bytes)),
            (Self::AsUnsaved { width, .. }, Event::Rule(length)) => *width = *length,
            (
                Self::AsUnsaved {
                    width,
                    is_in_footer: is_in_footer @ true,
                },
                Event::HowToApply(program),
            ) => {
                *is_in_footer = false;
                return Some(unsaved_note(program, *width).into_bytes());
            }
            (Self::AsUnsaved { is_in_footer, .. }, _) => {
                // A long name is wrapped to the next line. Behind a prefix, any other may be part of a value.
                *is_in_footer = matches!(event, Event::SavedTo(file) if file.is_empty() || file.contains(FOLDER_PREFIX))
                    || *is_in_footer
                        && matches!(event, Event::Text | Event::Unrecognised | Event::Valueless);
                return is_in_footer.then(Vec::new);
            }
            (
                Self::AsPlanning(said),
                Event::Diagnostic {
                    is_error: false, ..
                },
            ) => _ = lock(said).warnings.insert(timeless(bytes)),
            (Self::AsPlanning(said), Event::PlanStart) => {
                lock(said).names_tofu |= plain_text(bytes).starts_with(b"OpenTofu")
            }
            (
                Self::AsApplying { said, .. },
                Event::Diagnostic {
                    is_error: false, ..
                },
            ) => {
                return lock(said)
                    .warnings
                    .contains(&timeless(bytes))
                    .then(Vec::new);
            }
            (Self::AsApplying { .. }, Event::Version | Event::PlanStart)
                if bytes.starts_with(b"{") =>
            {
                return Some(Vec::new());
            }
            (
                Self::AsApplying {
                    is_destroy: true, ..
                },
                Event::Applied,
            ) => return as_destroy(bytes),
            _ => {}
        }
        None
    }
}

fn timeless(warning: &[u8]) -> Vec<u8> {
    let after_time = warning
        .split_once_str(r#""diagnostic":"#)
        .map_or(warning, |(_, rest)| rest);
    plain_text(after_time).trim_ascii().to_vec()
}

fn as_destroy(summary: &[u8]) -> Option<Vec<u8>> {
    let (_, counts) = summary.split_once_str("Resources: ")?;
    let others = &counts[..counts.find(" changed, ")? + " changed, ".len()];
    let reworded = summary
        .replacen("Apply", "Destroy", 1)
        .replacen(others, "", 1);
    Some(reworded.replacen(r#""operation":"apply""#, r#""operation":"destroy""#, 1))
}

/// Wrapped to the width of the rule above it. Without a rule, the terminal has no width.
fn unsaved_note(program: &str, width: usize) -> String {
    let product = product(program == "tofu");
    let note = format!(
        "Note: You didn't use the -out option to save this plan, so {product} can't guarantee to \
         take exactly these actions if you run \"{program} apply\" now."
    );
    let mut lines: Vec<String> = Vec::new();
    for word in note.split(' ') {
        match lines.last_mut() {
            Some(line) if width == 0 || line.len() + word.len() < width => {
                *line = format!("{line} {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n") + "\n"
}
