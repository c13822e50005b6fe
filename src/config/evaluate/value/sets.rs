//! Sets, in the order in which Terraform goes through them.

use std::cmp::Ordering;

use super::causes::UnknownCauses;
use super::traced::{Outline, Shape, Traced};
use super::types::Type;
use super::values::{Outcome, Values};

/// Terraform's key for a set has this many digits of a number.
const DIGITS_IN_KEY: usize = 10;

impl Values {
    /// `items` are of the type `member` already.
    pub fn set(&mut self, items: Vec<Traced>, member: Type) -> Outcome {
        let kind = Some(Type::set_of(member));
        if items.len() < 2 {
            return Ok(self.list(items, kind));
        }
        self.spend(items.iter().map(Traced::weight).sum())?;
        let Some(keys) = items.iter().map(sort_key).collect::<Option<Vec<String>>>() else {
            let mut causes = Self::causes_of(&items);
            if items.iter().all(Traced::is_known) {
                causes = UnknownCauses::not_evaluated("the order of a set");
            }
            return Ok(self.set_outline(items, causes));
        };
        let mut keyed = Vec::from_iter(keys.into_iter().zip(items));
        keyed.sort_by(
            |(left_key, left), (right_key, right)| match (left.shape(), right.shape()) {
                (Shape::Null(_), Shape::Null(_)) => Ordering::Equal,
                (Shape::Null(_), _) => Ordering::Greater,
                (_, Shape::Null(_)) => Ordering::Less,
                (Shape::Text(left), Shape::Text(right)) => left.cmp(right),
                (Shape::Number(left), Shape::Number(right)) => left.compare(right),
                _ => left_key.cmp(right_key),
            },
        );
        keyed.dedup_by(|(later_key, later), (kept_key, kept)| {
            let is_same = later_key == kept_key;
            if is_same {
                *kept = self.one_of(vec![kept.clone(), later.clone()], &Default::default());
            }
            is_same
        });
        let items = keyed.into_iter().map(|(_, item)| item).collect();
        Ok(self.list(items, kind))
    }

    /// A set of any number of members, each of which is one of `items`.
    pub fn set_outline(&mut self, items: Vec<Traced>, causes: UnknownCauses) -> Traced {
        let is_set = true;
        self.outline(Outline::List { items, is_set }, causes)
    }
}

/// A text that is the same for equal values of one type. Terraform orders the collections in a set by it.
/// `None` if the value is not known, or has something whose place in that order tfsafe does not know.
pub fn sort_key(value: &Traced) -> Option<String> {
    if !value.is_collection() && !value.is_null() {
        return Some(format!("={}", value.text()?));
    }
    let mut key = String::new();
    add_key(value, &mut key)?;
    Some(key)
}

fn add_key(value: &Traced, key: &mut String) -> Option<()> {
    let (start, end) = match value.shape() {
        Shape::List(_, Some(Type::Unsure)) | Shape::Map(_, Some(Type::Unsure)) => return None,
        Shape::List(_, Some(_)) => ('[', ']'),
        Shape::Map(_, Some(_)) => ('{', '}'),
        Shape::List(..) | Shape::Map(..) => ('<', '>'),
        _ => return add_scalar(value, key),
    };
    key.push(start);
    for (name, member) in value.children() {
        if start == '{' {
            add_quoted(name?, key)?;
            key.push(':');
        }
        add_key(member, key)?;
        key.push(';');
    }
    key.push(end);
    Some(())
}

fn add_scalar(value: &Traced, key: &mut String) -> Option<()> {
    match value.shape() {
        Shape::Null(_) => key.push('~'),
        Shape::Bool(true) => key.push('T'),
        Shape::Bool(false) => key.push('F'),
        Shape::Number(number) => {
            let spelling = number.as_str();
            if spelling.len() > DIGITS_IN_KEY || spelling.contains("0.0000") {
                return None;
            }
            key.push_str(spelling);
        }
        _ => add_quoted(value.text()?, key)?,
    }
    Some(())
}

/// As Go quotes it, for the characters on which Go and Rust are sure to agree.
fn add_quoted(text: &str, key: &mut String) -> Option<()> {
    key.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => key.extend(c.escape_default()),
            _ if c.is_ascii_graphic() || c == ' ' || c.is_alphabetic() => key.push(c),
            _ => return None,
        }
    }
    key.push('"');
    Some(())
}
