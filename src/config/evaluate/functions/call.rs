//! One call of a function: its arguments, converted as Terraform converts them to a parameter's type.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::config::evaluate::value::{Number, Outcome, Shape, Stop, Traced, Type, Values};
use crate::config::tree::Expr;

/// What functions use besides their arguments.
pub struct Resources {
    /// The root module's folder, from which relative paths start.
    pub root: PathBuf,
    /// By their path as it was given.
    pub files: BTreeMap<String, ReadFile>,
    pub(super) patterns: FxHashMap<String, Option<Regex>>,
}

/// A file that `file` or `templatefile` has read.
pub struct ReadFile {
    pub path: PathBuf,
    pub text: Traced,
    pub is_template: bool,
}

impl Resources {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            files: BTreeMap::new(),
            patterns: FxHashMap::default(),
        }
    }
}

/// There are as many `arguments` as the function's row allows.
pub struct Call<'a> {
    pub values: &'a mut Values,
    pub resources: &'a mut Resources,
    pub arguments: &'a [Traced],
    /// The arguments as they are written.
    pub exprs: &'a [Expr],
}

impl Call<'_> {
    pub fn is_literal(&self, at: usize) -> bool {
        matches!(self.exprs.get(at), Some(Expr::Literal(_)))
    }

    /// It may still be unknown, but it is not null.
    pub fn converted(&mut self, at: usize, to: &Type) -> Outcome {
        if self.arguments[at].is_null() {
            return Err(Stop::Fails);
        }
        self.values.convert(&self.arguments[at], to)
    }

    pub fn text(&mut self, at: usize) -> Outcome<String> {
        let text = self.text_with_holes(at)?;
        if !self.arguments[at].is_known() {
            return Err(Stop::Unknown);
        }
        Ok(text)
    }

    /// For a function that leaves each `HOLE` where it is.
    pub fn text_with_holes(&mut self, at: usize) -> Outcome<String> {
        let argument = &self.arguments[at];
        if argument.is_unknown() {
            return Err(Stop::Unknown);
        }
        let text = argument.spelling().ok_or(Stop::Fails)?;
        self.values.spend_on_text(text.len())?;
        Ok(text.to_owned())
    }

    pub fn number(&mut self, at: usize) -> Outcome<Number> {
        number_of(&self.converted(at, &Type::Number)?)
    }

    /// A whole number that fits in 64 bits.
    pub fn whole(&mut self, at: usize) -> Outcome<i64> {
        self.number(at)?.as_i64().ok_or(Stop::Fails)
    }

    /// A whole number that is not negative.
    pub fn count(&mut self, at: usize) -> Outcome<usize> {
        usize::try_from(self.whole(at)?).map_err(|_| Stop::Fails)
    }

    pub fn truth(&mut self, at: usize) -> Outcome<bool> {
        let truth = self.converted(at, &Type::Bool)?.truth();
        truth.ok_or(Stop::Unknown)
    }

    /// The items of a list, tuple or set, and the type of all.
    pub fn items_as(&mut self, at: usize, member: Type) -> Outcome<(Vec<Traced>, Type)> {
        let list = self.converted(at, &Type::list_of(member))?;
        Ok((self.items_of(&list)?, list.kind().of_members()))
    }

    /// The items of a list, tuple or set, as they are.
    pub fn items(&mut self, at: usize) -> Outcome<Vec<Traced>> {
        self.items_of(&self.arguments[at])
    }

    pub fn items_of(&mut self, list: &Traced) -> Outcome<Vec<Traced>> {
        match list.shape() {
            Shape::List(..) => self.values.items(list),
            Shape::Unknown(_) => Err(Stop::Unknown),
            _ => Err(Stop::Fails),
        }
    }

    pub fn list_of_texts(&mut self, texts: Vec<impl Into<Traced>>) -> Outcome {
        self.values.spend_on_members(texts.len())?;
        let items = texts.into_iter().map(Into::into).collect();
        Ok(self.values.list_of(Type::String, items))
    }
}

/// For a value of the type `number`.
pub fn number_of(value: &Traced) -> Outcome<Number> {
    match value.shape() {
        Shape::Number(number) => Ok(number.clone()),
        Shape::Unknown(_) => Err(Stop::Unknown),
        _ => Err(Stop::Fails),
    }
}

/// For a value of the type `string`.
pub fn text_of(value: &Traced) -> Outcome<&str> {
    if value.is_null() {
        return Err(Stop::Fails);
    }
    value.text().ok_or(Stop::Unknown)
}
