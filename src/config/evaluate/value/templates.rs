//! The text that some values make in a row.

use std::sync::Arc;

use super::traced::{HOLE, Input, MadeBy, Recipe, Traced};
use super::traces::Link;
use super::values::{Outcome, Stop, Values};

impl Values {
    /// An unknown part leaves a hole, unless it may be more than one word. The text keeps its parts.
    pub fn concatenate(&mut self, parts: Vec<Traced>, inputs: Vec<Input>) -> Traced {
        let text = match self.joined(&parts) {
            Ok(text) => text.with_inner_trace(self.trace_of(Link::Made, &parts)),
            Err(stop) => self.stopped(stop, &parts),
        };
        text.with_recipe(Arc::new(Recipe {
            made_by: MadeBy::Template,
            inputs,
            parts,
        }))
    }

    fn joined(&mut self, parts: &[Traced]) -> Outcome {
        if parts.iter().any(|one| one.is_null() || one.is_collection()) {
            return Err(Stop::Fails);
        }
        let causes = Self::causes_of(parts.iter().filter(|part| part.is_unknown()));
        if causes.lacks_structure {
            return Err(Stop::Unknown);
        }
        let spellings = parts.iter().map(Traced::spelling);
        self.spend_on_text(spellings.clone().flatten().map(str::len).sum())?;
        let mut text = String::new();
        for spelling in spellings {
            match spelling {
                Some(spelling) => text.push_str(spelling),
                None => text.push(HOLE),
            }
        }
        let text = Traced::from(text);
        if parts.iter().all(Traced::is_known) {
            return Ok(text);
        }
        // An unknown part may be null.
        self.may_fail();
        Ok(text.with_causes(Self::causes_of(parts)))
    }
}
