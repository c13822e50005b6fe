//! Says for each line of a rendered plan or state which block and path its values belong to.

use bstr::ByteSlice;

use crate::policy::{MirrorKind, mirror_of_type};
use crate::syntax::{
    Entry, Line, Outline, Separator, address_in_heading, names_a_pair, unescape_quoted,
};
use crate::terraform::Address;

#[derive(Default)]
pub struct PlanLines {
    outline: Outline,
    /// Of the resource, action or output that is being printed.
    pub address: Address,
    /// The value of the last `name` key, and its column, for the `value` that may follow it.
    pair: Option<(usize, String)>,
}

/// A line inside a block.
pub struct PlanLine {
    /// The keys that lead to it. In a mirror, they are those of the original.
    pub path: Vec<String>,
    /// `None` inside a value of several lines.
    pub values: Option<Vec<String>>,
    /// The name of the name/value pair that it is in.
    pub pair: Option<String>,
}

impl PlanLine {
    /// The address of its attribute or output, and its nearest key.
    pub fn name_and_key<'a>(&'a self, block: &'a Address) -> (String, &'a str) {
        match (block.unkeyed.strip_prefix("output."), &self.path[..]) {
            (Some(name), [] | [_]) => (block.unkeyed.clone(), name),
            (Some(_), [.., key]) => (block.unkeyed.clone(), key),
            (None, [attribute @ key] | [attribute, .., key]) => {
                (format!("{}.{attribute}", block.unkeyed), key)
            }
            (None, []) => Default::default(),
        }
    }
}

impl PlanLines {
    pub fn is_in_a_block(&self) -> bool {
        !self.outline.is_at_top()
    }

    /// `line` has no colours.
    pub fn read(&mut self, line: &[u8]) -> Option<PlanLine> {
        let column = match self.outline.read(line) {
            Line::Value { column } => column,
            Line::Heading(heading) => {
                let heading =
                    Some(&line[heading]).filter(|heading| !heading.starts_with(b"# ("))?;
                let address =
                    address_in_heading(heading).filter(|address| address.contains(&b'.'))?;
                self.address = Address::parse(&address.to_str_lossy());
                return None;
            }
            Line::Resource(_) | Line::Other => return None,
        };
        let entry = Entry::read(line, column);
        let key = &line[entry.key.clone()];
        if self.outline.is_at_top() && entry.separator == Separator::Assignment {
            self.address = Address::parse(&format!("output.{}", key.to_str_lossy()));
        } else if self.outline.is_at_top() {
            return self.enter_action(line, &entry, column);
        }
        let keys = self.outline.path(key).into_iter();
        let path = self.in_configuration(
            keys.map(|key| unescape_quoted(&key.to_str_lossy()))
                .collect(),
        );
        let value = |range| unescape_quoted(&<[u8]>::to_str_lossy(&line[range]));
        let is_one_line = self.outline.heredoc_key().is_none();
        let values: Option<Vec<String>> =
            is_one_line.then(|| entry.hcl_values(line).map(value).collect());
        self.outline.enter(line, &entry, column);
        self.pair = match values.as_deref() {
            Some([name]) if names_a_pair(key) => Some((column, name.clone())),
            _ => self.pair.take().filter(|(named_at, _)| *named_at <= column),
        };
        let pair = self
            .pair
            .clone()
            .filter(|(named_at, _)| *named_at == column)
            .map(|(_, name)| name);
        Some(PlanLine { path, values, pair })
    }

    /// `action "TYPE" "NAME" {` follows the resource that triggers it, in the same module.
    fn enter_action(&mut self, line: &[u8], entry: &Entry, column: usize) -> Option<PlanLine> {
        let labels = line[column..].strip_prefix(b"action \"")?.to_str_lossy();
        let [kind, _, name, ..] = labels.split('"').collect::<Vec<_>>()[..] else {
            return None;
        };
        let module = self
            .address
            .unkeyed
            .strip_suffix(self.address.in_module())?;
        self.address = Address::parse(&format!("{module}action.{kind}.{name}"));
        self.outline.enter(line, entry, column);
        None
    }

    fn in_configuration(&self, mut path: Vec<String>) -> Vec<String> {
        let kind = self.address.kind();
        let mirror =
            mirror_of_type(kind.as_bytes()).filter(|mirror| mirror.kind == MirrorKind::SamePaths);
        match (path.first_mut(), mirror) {
            (Some(name), _) if kind == "output" => *name = "value".into(),
            (Some(name), _) if name == "action" && kind.starts_with("action.") => {
                drop(path.remove(0))
            }
            (Some(name), Some(mirror)) if mirror.copy == [&*name] => *name = mirror.marked.into(),
            _ => {}
        }
        path
    }
}
