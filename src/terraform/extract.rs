//! Takes the marked values out of an object, building no tree for the rest of it.

use anyhow::Result;
use serde_json::Value;

use super::marks::Marks;
use super::parts::{Next, walk};
use super::record::Side;
use crate::syntax::Step;

/// A marked value.
pub struct Extract {
    pub path: Vec<Step>,
    pub value: Value,
}

impl Extract {
    /// Without list indices.
    pub fn keys(&self) -> Vec<&str> {
        Step::keys(&self.path).collect()
    }
}

#[derive(Default)]
pub struct Extraction {
    pub marked: Vec<Extract>,
    /// If asked for: the unmarked values that stand beside a marked one in a list.
    pub clear: Vec<Value>,
}

impl Extraction {
    pub fn of(json: &str, marks: &Marks, wants_clear: bool) -> Result<Self> {
        let mut found = Self::default();
        walk(json, &[marks], |part| {
            let is_in_list = || part.path.iter().any(|step| matches!(step, Step::Item(..)));
            if part.is_marked {
                found.marked.push(Extract {
                    path: part.path.to_vec(),
                    value: part.value()?,
                });
            } else if part.has_marks() {
                return Ok(Next::Enter);
            } else if wants_clear && is_in_list() {
                found.clear.extend(part.value().ok());
            }
            Ok(Next::Skip)
        })?;
        Ok(found)
    }
}

/// The values at `keys`, whether or not a list stands between two of them.
pub fn values_at(side: &Side, keys: &[&str]) -> Result<impl Iterator<Item = Value> + use<>> {
    let found = Extraction::of(&side.json, &Marks::at(keys), false)?.marked;
    let depth = keys.len();
    Ok(found
        .into_iter()
        .filter(move |extract| extract.keys().len() == depth)
        .map(|extract| extract.value))
}
