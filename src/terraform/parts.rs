//! The one walk through a recorded value with its marks.
//!
//! It works on the JSON text, and parses only what its visitor enters. That is what keeps a very large
//! state cheap to read.

use std::borrow::Cow;

use anyhow::Result;
use serde_json::Value;
use serde_json::value::RawValue;

use super::marks::{EVERY, Marks};
use super::record::Side;
use super::wrapper::{inside_wrapper, unwrapped};
use crate::limits;
use crate::syntax::{Entries, Step, name_of_pair, parse_document, parse_json, parse_json_tree};

/// A value, or any member of it at any depth.
pub struct Part<'a> {
    pub path: &'a [Step],
    /// A mark covers all of it.
    pub is_marked: bool,
    /// A slice of the text that is walked, unless the walk has entered a document.
    pub json: &'a str,
    marks: &'a [&'a Marks],
    /// The name of the name/value pair that it is a member of.
    pair: Option<&'a RawValue>,
}

/// Where a walk goes after a part.
pub enum Next {
    Skip,
    /// To its members, if it has any.
    Enter,
    /// To the members of this JSON, as if they were its own.
    EnterDocument(String),
}

impl Next {
    /// Into the JSON, YAML or dotenv that `text` is, if it is any.
    pub fn document_in(text: &str) -> Option<Self> {
        Some(Self::EnterDocument(parse_document(text)?.to_string()))
    }
}

impl Part<'_> {
    /// Whether a mark covers some of it.
    pub fn has_marks(&self) -> bool {
        self.is_marked || self.marks.iter().any(|marks| !marks.is_empty())
    }

    pub fn value(&self) -> Result<Value> {
        parse_json_tree(self.json).map(unwrapped)
    }

    /// The text of a string, number or switch.
    pub fn text(&self) -> Result<Option<Cow<'_, str>>> {
        Ok(match self.json.as_bytes() {
            [b'"', ..] => Some(parse_json::<String>(self.json)?.into()),
            [b'{' | b'[' | b'n', ..] | [] => None,
            _ => Some(self.json.into()),
        })
    }

    pub fn pair_name(&self) -> Option<String> {
        parse_json(self.pair?.get()).ok()
    }
}

impl Side<'_> {
    /// Walks its value with its own marks.
    pub fn walk(&self, visit: impl FnMut(&Part) -> Result<Next>) -> Result<()> {
        walk(&self.json, &[&self.marks], visit)
    }

    pub fn value(&self) -> Result<Value> {
        parse_json_tree(&self.json).map(unwrapped)
    }
}

/// Calls `visit` on the value that `json` spells, and on the members of each part that it enters. A part
/// is marked if any of `marks` says so.
pub fn walk(json: &str, marks: &[&Marks], visit: impl FnMut(&Part) -> Result<Next>) -> Result<()> {
    let mut walk = Walk {
        path: Vec::new(),
        visit,
    };
    walk.part(json.trim_start(), marks, None)
}

struct Walk<V> {
    path: Vec<Step>,
    visit: V,
}

impl<V: FnMut(&Part) -> Result<Next>> Walk<V> {
    fn part(&mut self, mut json: &str, marks: &[&Marks], pair: Option<&RawValue>) -> Result<()> {
        limits::check_nesting(self.path.len())?;
        if !self.path.is_empty() {
            json = inside_wrapper(json).unwrap_or(json);
        }
        let part = Part {
            path: &self.path,
            is_marked: marks.iter().any(|marks| marks.is_whole),
            json,
            marks,
            pair,
        };
        match (self.visit)(&part)? {
            Next::Skip => Ok(()),
            Next::Enter => self.members(json, marks),
            Next::EnterDocument(json) => self.members(&json, marks),
        }
    }

    fn members(&mut self, json: &str, marks: &[&Marks]) -> Result<()> {
        if json.starts_with('[') {
            for (index, item) in parse_json::<Vec<&RawValue>>(json)?.into_iter().enumerate() {
                let step = Step::Item(index, None);
                self.member(step, &index.to_string(), item, marks, None)?;
            }
        } else if json.starts_with('{') {
            let Entries(entries) = parse_json(json)?;
            let pair = name_of_pair(entries.iter().map(|(key, value)| (&**key, *value)));
            for (key, value) in &entries {
                let step = Step::Key((**key).into());
                self.member(step, key, value, marks, pair.map(|(_, name)| name))?;
            }
        }
        Ok(())
    }

    /// `name` is the `step` as marks spell it, and `marks` are those of the collection.
    fn member(
        &mut self,
        step: Step,
        name: &str,
        value: &RawValue,
        marks: &[&Marks],
        pair: Option<&RawValue>,
    ) -> Result<()> {
        let mut below = Vec::new();
        for &marks in marks {
            if marks.is_whole {
                below.push(marks);
            } else {
                below.extend(
                    [name, EVERY]
                        .iter()
                        .filter_map(|one| marks.inside.get(*one)),
                );
            }
        }
        self.path.push(step);
        self.part(value.get(), &below, pair)?;
        self.path.pop();
        Ok(())
    }
}
