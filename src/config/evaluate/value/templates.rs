//! The text that some values make in a row.

use std::sync::Arc;

use super::traced::{HOLE, Input, MadeBy, Recipe, Traced};
use super::traces::Link;
use super::values::{Outcome, Stop, Values};

/// Up to this many, a template is spelt out with every combination of its parts' alternatives.
const MOST_COMBINATIONS: usize = 64;
/// A longer text is not spelt out in several ways.
const LONGEST_COMBINED: usize = 64 * 1024;

impl Traced {
    /// The texts that it may be, if they are few: `"a-${unknown ? "x" : "y"}"` gives `a-x` and `a-y`.
    /// It may be another, if one of the alternatives is unknown.
    pub fn possible_texts(&self) -> Option<Vec<String>> {
        if let Some(text) = self.text() {
            return Some(vec![text.to_owned()]);
        }
        if self.is_choice() {
            let choices = self.alternatives().iter().filter_map(Self::text);
            let texts = Vec::from_iter(choices.take(MOST_COMBINATIONS + 1).map(str::to_owned));
            return (1..=MOST_COMBINATIONS)
                .contains(&texts.len())
                .then_some(texts);
        }
        self.parts().first()?;
        let mut texts = vec![String::new()];
        for part in self.parts() {
            let endings = part.possible_texts()?;
            if texts.len() * endings.len() > MOST_COMBINATIONS {
                return None;
            }
            let starts = texts.len();
            for _ in 1..endings.len() {
                texts.extend_from_within(..starts);
            }
            for (at, text) in texts.iter_mut().enumerate() {
                text.push_str(&endings[at / starts]);
            }
            if texts.iter().any(|text| text.len() > LONGEST_COMBINED) {
                return None;
            }
        }
        Some(texts)
    }
}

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
            literals: Vec::new(),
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
