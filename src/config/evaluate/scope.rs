//! Where an expression stands.

use std::fmt;
use std::iter;
use std::path::Path;
use std::sync::Arc;

use super::value::Traced;
use crate::files;

/// A file, and the line of an attribute or block in it. The JSON syntax has no lines.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    pub file: &'a Path,
    pub line: Option<usize>,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&files::shown(self.file))?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

#[derive(Clone)]
pub struct Scope<'a> {
    /// The index of a module instance.
    pub instance: usize,
    pub location: Location<'a>,
    /// `each`, `count`, `self`, and the variables of loops and templates.
    bindings: Option<Arc<Binding>>,
    /// It is not in a branch that a known condition leaves out.
    pub is_taken: bool,
    /// A template file sees no names but those that it is handed.
    pub is_in_template: bool,
}

struct Binding {
    name: Arc<str>,
    value: Traced,
    outer: Option<Arc<Binding>>,
}

impl<'a> Scope<'a> {
    pub fn new(instance: usize, location: Location<'a>) -> Self {
        Self {
            instance,
            location,
            bindings: None,
            is_taken: true,
            is_in_template: false,
        }
    }

    pub fn with(&self, name: impl Into<Arc<str>>, value: Traced) -> Self {
        let binding = Binding {
            name: name.into(),
            value,
            outer: self.bindings.clone(),
        };
        Self {
            bindings: Some(Arc::new(binding)),
            ..*self
        }
    }

    pub fn only_if(&self, is_taken: bool) -> Self {
        Self {
            is_taken: self.is_taken && is_taken,
            ..self.clone()
        }
    }

    pub fn at(&self, location: Location<'a>) -> Self {
        Self {
            location,
            ..self.clone()
        }
    }

    pub fn at_line(&self, line: Option<usize>) -> Self {
        let line = line.or(self.location.line);
        self.at(Location {
            line,
            ..self.location
        })
    }

    pub fn for_template(&self) -> Self {
        Self {
            bindings: None,
            is_in_template: true,
            ..*self
        }
    }

    pub fn has_bindings(&self) -> bool {
        self.bindings.is_some()
    }

    pub fn get(&self, name: &str) -> Option<&Traced> {
        let mut all = iter::successors(self.bindings.as_deref(), |one| one.outer.as_deref());
        Some(&all.find(|binding| &*binding.name == name)?.value)
    }
}
