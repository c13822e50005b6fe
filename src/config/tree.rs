//! Configuration files as one small syntax tree, whether HCL, JSON, or broken.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::{iter, mem};

use serde_json::{Map, Value};

use crate::value::insert_keeping_all;

/// A constant with more values than this is data, such as a generated table.
const MOST_VALUES_IN_CODE: usize = 50_000;

#[derive(Default)]
pub struct Body {
    pub attributes: Vec<(String, Expr)>,
    pub blocks: Vec<Block>,
    /// The line of each attribute, where it is known.
    pub lines: Vec<usize>,
}

pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub body: Body,
    pub line: Option<usize>,
}

pub enum Expr {
    Literal(Value),
    /// A number that JSON can't spell as it was typed, such as `007` or `1e3`, as a string.
    OddNumber(Value),
    /// A very large constant, which is shared and never copied.
    Data(Arc<Value>),
    Template(Vec<Expr>),
    List(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A name and the steps after it, as in `var.db["password"]`.
    Reference(String, Vec<Expr>),
    /// Steps after any other expression.
    Access(Box<Expr>, Vec<Expr>),
    /// A function or an operator. With `...` after its name, the last argument is expanded.
    Call(String, Vec<Expr>),
    /// A condition and its two branches.
    Choice(Box<[Expr; 3]>),
    For(Box<Loop>),
    /// The step `[*]`.
    Splat,
    /// One of these readings of broken text.
    Either(Vec<Expr>),
    /// It nests past the limit.
    TooDeep,
}

pub struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
    /// Of the object that it makes. Without one, it makes a list.
    pub key: Option<Expr>,
    pub element: Expr,
    pub condition: Option<Expr>,
    pub groups_by_key: bool,
}

impl Body {
    pub fn get(&self, name: &str) -> Option<&Expr> {
        Some(self.find(name)?.1)
    }

    /// An attribute, with its position among them.
    pub fn find(&self, name: &str) -> Option<(usize, &Expr)> {
        let at = self.attributes.iter().rposition(|(key, _)| key == name)?;
        Some((at, &self.attributes[at].1))
    }

    /// The line of the attribute at this position, where it is known.
    pub fn line(&self, at: usize) -> Option<usize> {
        self.lines.get(at).copied()
    }

    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    pub fn is_repeated(&self) -> bool {
        self.get("for_each").or(self.get("count")).is_some()
    }

    /// Its constants, as Terraform's JSON syntax writes them.
    pub fn to_json(&self) -> Map<String, Value> {
        let attributes = self
            .attributes
            .iter()
            .map(|(name, expr)| (name.clone(), to_value(expr)));
        let blocks = self
            .blocks
            .iter()
            .map(|block| (block.kind.clone(), block.body.to_json().into()));
        attributes.chain(blocks).collect()
    }

    /// Turns each very large constant in a file's locals and variables into `Expr::Data`.
    pub fn share_large_data(&mut self) {
        let blocks = self.blocks.iter_mut();
        let blocks = blocks.filter(|block| matches!(&*block.kind, "locals" | "variable"));
        for (_, expr) in blocks.flat_map(|block| &mut block.body.attributes) {
            let mut count = 0;
            expr.walk("", &mut |_, _| count += 1);
            if count > MOST_VALUES_IN_CODE && is_constant(expr) {
                *expr = Expr::Data(into_value(mem::replace(expr, Expr::Splat)).into());
            }
        }
    }

    /// Every attribute, those of nested blocks too.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a str, &'a Expr)) {
        self.attributes
            .iter()
            .for_each(|(name, expr)| visit(name, expr));
        self.blocks.iter().for_each(|block| block.body.visit(visit));
    }

    /// As `visit`, and also each entry of the objects in those attributes.
    pub fn visit_entries<'a>(&'a self, visit: &mut impl FnMut(&'a str, &'a Expr)) {
        self.visit(&mut |name, attribute| {
            visit(name, attribute);
            attribute.walk(name, &mut |_, part| {
                if let Expr::Object(entries) = part {
                    for (key, value) in entries {
                        visit(key.as_str().unwrap_or_default(), value);
                    }
                }
            });
        });
    }
}

impl Block {
    /// As in `data.TYPE.NAME`.
    pub fn address(&self) -> String {
        let kind = (self.kind != "resource").then_some(&self.kind);
        let steps = kind.into_iter().chain(&self.labels).map(String::as_str);
        steps.collect::<Vec<_>>().join(".")
    }

    /// The name that it has in a plan. That of a `dynamic` block is its label.
    pub fn key(&self) -> &str {
        if self.kind == "dynamic" {
            self.name()
        } else {
            &self.kind
        }
    }

    /// Whether it is a variable or an output that is sensitive or ephemeral.
    pub fn is_marked(&self) -> bool {
        let is_set = |key: &&str| self.body.get(key).is_some_and(Expr::is_true);
        matches!(&*self.kind, "variable" | "output")
            && ["sensitive", "ephemeral"].iter().any(is_set)
    }

    /// The condition under which OpenTofu has this resource or module at all.
    pub fn enabled(&self) -> Option<&Expr> {
        let mut blocks = self.body.blocks("lifecycle");
        blocks.find_map(|lifecycle| lifecycle.body.get("enabled"))
    }

    pub fn name(&self) -> &str {
        self.labels.last().map_or("", String::as_str)
    }
}

impl Expr {
    pub fn text(text: &str) -> Self {
        Self::Literal(text.into())
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    /// The names in a reference, with dots between them.
    pub fn dotted(&self) -> String {
        match self {
            Self::Reference(..) => self.steps().join("."),
            other => other.as_str().unwrap_or_default().to_owned(),
        }
    }

    /// The names and string keys of a reference. In JSON syntax it is a string, whose keys are left out.
    pub fn steps(&self) -> Vec<&str> {
        match self {
            Self::Reference(root, steps) => iter::once(root.as_str())
                .chain(steps.iter().filter_map(Self::as_str))
                .collect(),
            other => {
                let steps = other.as_str().unwrap_or_default().split('.');
                steps.filter_map(|step| step.split('[').next()).collect()
            }
        }
    }

    /// Terraform converts `"true"` too.
    pub fn is_true(&self) -> bool {
        matches!(self, Self::Literal(value) if *value == true || value == "true")
    }

    /// The names that its references start with, less the variables of its own loops.
    pub fn free_names(&self) -> BTreeSet<&str> {
        let (mut names, inner): (_, Vec<&Self>) = match self {
            Self::Reference(name, steps) => ([&**name].into(), steps.iter().collect()),
            Self::For(each) => {
                let body = each
                    .key
                    .iter()
                    .chain(&each.condition)
                    .chain([&each.element]);
                let mut names = BTreeSet::from_iter(body.flat_map(Self::free_names));
                names.retain(|name| {
                    *name != each.value_name && Some(*name) != each.key_name.as_deref()
                });
                (names, vec![&each.collection])
            }
            Self::Access(value, steps) => {
                (BTreeSet::new(), steps.iter().chain([&**value]).collect())
            }
            Self::Object(entries) => {
                let parts = entries.iter().flat_map(|(key, value)| [key, value]);
                (BTreeSet::new(), parts.collect())
            }
            Self::Choice(parts) => (BTreeSet::new(), parts.iter().collect()),
            Self::Template(items)
            | Self::List(items)
            | Self::Call(_, items)
            | Self::Either(items) => (BTreeSet::new(), items.iter().collect()),
            _ => return BTreeSet::new(),
        };
        names.extend(inner.into_iter().flat_map(Self::free_names));
        names
    }

    /// Calls `visit` on this expression and all inside it, each with the nearest key above it.
    pub fn walk<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a Self)) {
        visit(key, self);
        match self {
            Self::Literal(_)
            | Self::OddNumber(_)
            | Self::Data(_)
            | Self::Reference(..)
            | Self::Splat
            | Self::TooDeep => {}
            Self::For(each) => {
                let parts = [&each.collection, &each.element].into_iter();
                let parts = parts.chain(&each.key).chain(&each.condition);
                parts.for_each(|part| part.walk(key, visit));
            }
            Self::Choice(parts) => parts.iter().for_each(|part| part.walk(key, visit)),
            Self::Object(entries) => {
                entries
                    .iter()
                    .for_each(|(name, value)| value.walk(name.as_str().unwrap_or(key), visit));
            }
            Self::Access(inner, _) => inner.walk(key, visit),
            Self::Template(items)
            | Self::List(items)
            | Self::Call(_, items)
            | Self::Either(items) => {
                items.iter().for_each(|item| item.walk(key, visit));
            }
        }
    }
}

pub fn is_constant(expr: &Expr) -> bool {
    match expr {
        Expr::Literal(_) | Expr::OddNumber(_) | Expr::Data(_) => true,
        Expr::List(items) => items.iter().all(is_constant),
        Expr::Object(entries) => entries
            .iter()
            .all(|(key, value)| is_constant(key) && is_constant(value)),
        _ => false,
    }
}

/// The constants in an expression. Alternatives become a list, so that each of them is masked.
pub fn to_value(expr: &Expr) -> Value {
    match expr {
        Expr::Literal(value) | Expr::OddNumber(value) => value.clone(),
        Expr::Data(value) => Value::clone(value),
        Expr::List(items) | Expr::Either(items) => items.iter().map(to_value).collect(),
        Expr::Choice(parts) => parts[1..].iter().map(to_value).collect(),
        Expr::Object(entries) => object(entries.iter().map(|(key, value)| (key, to_value(value)))),
        _ => Value::Null,
    }
}

/// As `to_value`, but it frees the tree as it goes, so that a large one is never held twice.
pub fn into_value(expr: Expr) -> Value {
    match expr {
        Expr::Literal(value) => value,
        Expr::List(items) => items.into_iter().map(into_value).collect(),
        Expr::Object(entries) => {
            let entries = entries.into_iter();
            object(entries.map(|(key, value)| (key, into_value(value))))
        }
        other => to_value(&other),
    }
}

fn object(entries: impl ExactSizeIterator<Item = (impl Borrow<Expr>, Value)>) -> Value {
    let mut map = Map::with_capacity(entries.len());
    for (key, value) in entries {
        let key = key.borrow().as_str().unwrap_or_default();
        insert_keeping_all(&mut map, key.to_owned(), value);
    }
    map.into()
}
