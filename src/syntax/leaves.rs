//! The leaves of a document, each with its path and its place in the text.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::command::{is_flag, may_be_flag};
use super::document::{as_json, parse_lines};
use super::encoding::decode_base64;
use super::json;
use super::node::{Node, Scalar, range_in};
use crate::value::scalar_text;

/// A path is no longer than this, since each leaf carries its own.
const DEEPEST: usize = 32;
/// How many documents within each other are opened.
const MOST_LAYERS: usize = 5;
/// The key of a comment.
pub const COMMENT_KEY: &str = "#";

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Rc<str>),
    /// In a list whose items each have a name of their own, that name too.
    Item(usize, Option<Rc<str>>),
    /// Of a text that is no document.
    Line(usize),
}

impl Step {
    /// As the path of a mark has it.
    pub fn in_marks(&self) -> String {
        match self {
            Self::Key(key) => key.to_string(),
            Self::Item(index, _) | Self::Line(index) => index.to_string(),
        }
    }

    /// Without list indices.
    pub fn keys(path: &[Self]) -> impl DoubleEndedIterator<Item = &str> {
        path.iter().filter_map(|step| match step {
            Self::Key(key) => Some(&**key),
            _ => None,
        })
    }
}

#[derive(Clone)]
pub struct Leaf {
    pub path: Vec<Step>,
    pub scalar: Scalar,
    /// The name of the pair whose value it is, or the flag before it in a list.
    pub label: Option<Rc<str>>,
    /// It is such a name or flag.
    pub is_key: bool,
}

impl Leaf {
    fn new(path: Vec<Step>, value: impl Into<Value>, range: Range<usize>) -> Self {
        Self {
            path,
            scalar: Scalar {
                value: value.into(),
                range,
                needs_quotes: false,
                markup: None,
            },
            label: None,
            is_key: false,
        }
    }

    pub fn text(&self) -> &str {
        scalar_text(&self.scalar.value).unwrap_or_default().trim()
    }

    /// Whether it is a line of a script, or a comment.
    pub fn is_line(&self) -> bool {
        matches!(self.path.last(), Some(Step::Line(_)))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        Step::keys(&self.path)
    }

    pub fn key_and_text(&self) -> (String, String) {
        (self.key().to_owned(), self.text().to_owned())
    }

    pub fn key(&self) -> &str {
        self.keys().next_back().unwrap_or_default()
    }

    /// Its label, or else its key.
    pub fn meaning(&self) -> &str {
        self.label.as_deref().unwrap_or(self.key())
    }

    /// The same for this leaf in another version of the document.
    pub fn identity(&self) -> Vec<Step> {
        let step = |step: &Step| match step {
            Step::Item(_, Some(name)) => Step::Item(0, Some(Rc::clone(name))),
            other => other.clone(),
        };
        self.path.iter().map(step).collect()
    }
}

/// Whether `key` gives the name in a `{ name = …, value = … }` pair.
pub fn names_a_pair(key: &[u8]) -> bool {
    key.eq_ignore_ascii_case(b"name") || key.eq_ignore_ascii_case(b"key")
}

pub fn is_a_pairs_value(key: &str) -> bool {
    key.eq_ignore_ascii_case("value")
}

/// `value`, or a reference to one such as `valueFrom`.
fn holds_a_pairs_value(key: &str) -> bool {
    key.get(..5).is_some_and(is_a_pairs_value)
}

/// The entry that gives the name, if `entries` are those of a name/value pair.
pub fn name_of_pair<'k, V>(
    mut entries: impl Iterator<Item = (&'k str, V)> + Clone,
) -> Option<(&'k str, V)> {
    entries.clone().find(|(key, _)| holds_a_pairs_value(key))?;
    entries.find(|(key, _)| names_a_pair(key.as_bytes()))
}

/// Whether it is a structure, or a document or script, perhaps in base64.
pub fn is_compound(value: &Value) -> bool {
    scalar_text(value).map_or(!value.is_null(), |text| {
        is_compound_text(text) || unpacked(text).is_some()
    })
}

/// Whether it is JSON, or several lines that are no key or certificate.
fn is_compound_text(text: &str) -> bool {
    let text = text.trim();
    as_json(text).is_some_and(|json| json::parse_json::<IgnoredAny>(json).is_ok())
        || text.contains('\n') && !text.starts_with("-----")
}

/// The document or script that `text` holds in base64, as `user_data` does.
pub fn unpacked(text: &str) -> Option<String> {
    decode_base64(text).filter(|inner| is_compound_text(inner))
}

/// The leaves and comments of JSON, or of YAML or dotenv of several lines.
pub fn leaves_of_text(text: &str) -> Option<Vec<Leaf>> {
    if let Some(json) = as_json(text)
        && let Some(root) = json::parse_node(text, json, DEEPEST)
    {
        return Some(flattened(root));
    }
    let mut leaves = flattened(match parse_lines(text)? {
        Node::List(mut documents) if documents.len() == 1 => documents.remove(0),
        other => other,
    });
    let comments = comments(text, &leaves);
    leaves.extend(comments);
    Some(leaves)
}

/// The texts, numbers and switches of a value. One that is no structure is its own leaf.
pub fn leaves_of_structure(value: &Value) -> Vec<Leaf> {
    flattened(Node::of_value(value))
}

/// The leaves of the document or script that `outer` holds. Their ranges are in its text.
pub fn leaves_inside(outer: &Leaf) -> Option<Vec<Leaf>> {
    if outer.is_line() {
        return None;
    }
    let text = outer.scalar.value.as_str()?;
    let mut leaves = leaves_of_text(text)
        .or_else(|| lines(text))
        .filter(|leaves| !leaves.is_empty())?;
    for leaf in &mut leaves {
        if leaf.keys().next().is_none() {
            leaf.label = leaf.label.take().or(outer.label.clone());
        }
        leaf.path.splice(..0, outer.path.iter().cloned());
    }
    Some(leaves)
}

/// The leaves of a value, and of the documents and scripts in it, also in base64. Their ranges mean nothing.
pub fn leaves_of_value(value: &Value) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    open_inner(leaves_of_structure(value), MOST_LAYERS, &mut leaves);
    leaves
}

fn open_inner(outer: Vec<Leaf>, layers_left: usize, leaves: &mut Vec<Leaf>) {
    for mut leaf in outer {
        if layers_left > 0
            && !leaf.is_line()
            && let Some(inner) = unpacked(leaf.text())
        {
            leaf.scalar.value = inner.into();
        }
        match (layers_left > 0).then(|| leaves_inside(&leaf)).flatten() {
            Some(inner) => open_inner(inner, layers_left - 1, leaves),
            None => leaves.push(leaf),
        }
    }
}

fn lines(text: &str) -> Option<Vec<Leaf>> {
    let leaf = |(index, line)| Leaf::new(vec![Step::Line(index + 1)], line, range_in(text, line));
    let is_script = text.trim().contains('\n') && !text.contains("-----BEGIN ");
    is_script.then(|| text.lines().enumerate().map(leaf).collect())
}

fn flattened(root: Node) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    flatten(root, &mut Vec::new(), (None, false), &mut leaves);
    leaves
}

/// A label, and whether the node is another's label.
type Role = (Option<Rc<str>>, bool);

fn flatten(node: Node, path: &mut Vec<Step>, (label, is_key): Role, leaves: &mut Vec<Leaf>) {
    let name = name_of(&node);
    let children: Vec<(Step, Role, Node)> = match node {
        Node::Scalar(scalar) => {
            let path = path[..path.len().min(DEEPEST)].to_vec();
            return leaves.push(Leaf {
                path,
                scalar,
                label,
                is_key,
            });
        }
        // In a selector, `{}` matches everything.
        Node::Map(entries) if entries.is_empty() && !path.is_empty() => {
            return leaves.push(Leaf::new(
                path[..path.len().min(DEEPEST)].to_vec(),
                Map::new(),
                0..0,
            ));
        }
        Node::Map(entries) => {
            let is_pair = name_of_pair(entries.iter().map(|(key, _)| (&**key, ()))).is_some();
            let name = name.filter(|_| is_pair);
            let mut has_name = name.is_some();
            let child = |(key, node): (String, Node)| {
                let label = name.clone().filter(|_| is_a_pairs_value(&key));
                let is_name = names_a_pair(key.as_bytes()) && std::mem::take(&mut has_name);
                (Step::Key(key.into()), (label, is_name), node)
            };
            entries.into_iter().map(child).collect()
        }
        Node::List(items) => {
            let (mut seen, mut flag) = (FxHashSet::default(), None);
            let child = |(index, item): (usize, Node)| {
                let name = name_of(&item).filter(|name| seen.insert(Rc::clone(name)));
                let label = flag.take().or(label.clone());
                if let Node::Scalar(scalar) = &item {
                    flag = scalar
                        .value
                        .as_str()
                        .filter(|text| may_be_flag(text))
                        .map(Rc::from);
                }
                let is_key = flag.as_deref().is_some_and(is_flag);
                (Step::Item(index, name), (label, is_key), item)
            };
            items.into_iter().enumerate().map(child).collect()
        }
    };
    for (step, role, child) in children {
        path.push(step);
        flatten(child, path, role, leaves);
        path.pop();
    }
}

fn name_of(item: &Node) -> Option<Rc<str>> {
    let Node::Map(entries) = item else {
        return None;
    };
    match entries
        .iter()
        .find(|(key, _)| names_a_pair(key.as_bytes()))?
    {
        (_, Node::Scalar(name)) => name.value.as_str().map(Rc::from),
        _ => None,
    }
}

/// What follows a `#` or `;` that stands in no value. An old password is often left in one.
fn comments(text: &str, leaves: &[Leaf]) -> Vec<Leaf> {
    let mut comments = Vec::new();
    let mut values = leaves.iter().map(|leaf| &leaf.scalar.range).peekable();
    for line in text.lines() {
        let start = range_in(text, line).start;
        let mut starts_comment = |at: usize| {
            while values.next_if(|value| value.end <= start + at).is_some() {}
            let is_in_value = values.peek().is_some_and(|value| value.start <= start + at);
            !is_in_value && (at == 0 || line[..at].ends_with([' ', '\t']))
        };
        if let Some((at, _)) = line
            .match_indices(['#', ';'])
            .find(|&(at, _)| starts_comment(at))
        {
            let words = line[at + 1..].trim();
            let path = vec![
                Step::Key(COMMENT_KEY.into()),
                Step::Line(comments.len() + 1),
            ];
            comments.push(Leaf::new(path, words, range_in(text, words)));
        }
    }
    comments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_leaf_knows_its_place_in_the_text() {
        for (text, written) in [
            (
                r#"{"a": [1, "x\"y"], "a": true}"#,
                &["1", r#"x\"y"#, "true"][..],
            ),
            (
                "é: 'x y'\nb: |\n  one\n  two\nc: 07 # old\n",
                &["x y", "one\n  two", "07", "old"],
            ),
            ("# note\nexport A=\"b c\"\nD=e\n", &["b c", "e", "note"]),
        ] {
            let leaves = leaves_of_text(text).unwrap();
            let found: Vec<&str> = leaves
                .iter()
                .map(|leaf| &text[leaf.scalar.range.clone()])
                .collect();
            assert_eq!(found, written);
        }
    }
}
