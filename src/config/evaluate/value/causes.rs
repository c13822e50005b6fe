//! Why a value is unknown, in the terms that `diff` tells its reader.

use std::collections::BTreeSet;
use std::sync::Arc;

/// One reason that a value is unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnknownCause {
    /// Only the apply will tell this attribute of a resource.
    WaitsFor(String),
    /// A function, or a kind of expression, whose result would not be certain.
    NotEvaluated(String),
}

/// All the reasons that a value, or some part of it, is unknown.
#[derive(Clone, Debug, Default)]
pub struct UnknownCauses {
    all: Option<Arc<BTreeSet<UnknownCause>>>,
    /// What is unknown may be any number of lines or entries, and not only one word.
    pub lacks_structure: bool,
}

impl UnknownCauses {
    pub fn of(cause: UnknownCause) -> Self {
        Self {
            all: Some(Arc::new([cause].into())),
            lacks_structure: false,
        }
    }

    pub fn not_evaluated(what: &str) -> Self {
        Self::of(UnknownCause::NotEvaluated(what.to_owned()))
    }

    pub fn without_structure(self) -> Self {
        Self {
            lacks_structure: true,
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = &UnknownCause> {
        self.all.iter().flat_map(|all| all.iter())
    }

    pub fn add(&mut self, other: &Self) {
        self.lacks_structure |= other.lacks_structure;
        match (&mut self.all, &other.all) {
            (_, None) => {}
            (None, Some(more)) => self.all = Some(Arc::clone(more)),
            (Some(all), Some(more)) if Arc::ptr_eq(all, more) || more.is_subset(all) => {}
            (Some(all), Some(more)) => Arc::make_mut(all).extend(more.iter().cloned()),
        }
    }
}
