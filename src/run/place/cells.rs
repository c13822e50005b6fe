//! The cells of the engine's output: the values in a printed plan or state, the instance keys in any
//! address, and the locals and variables that a diagnostic quotes.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;
use serde_json::Value;

use crate::policy::{Age, Cell, CellKind, mirror_of_type};
use crate::redact::plain_text;
use crate::sources::instance_key_cells;
use crate::syntax::Address;
use crate::syntax::{PlanLine, PlanReader, Separator, parse_json_tree, unescape_quoted, unquote};
use crate::value::{for_each_scalar, members};

pub const STRING: &str = r#""(?:[^"\\\n]|\\.)*""#;

/// The pattern of `[0]`, `["key"]` or nothing.
pub fn optional_key() -> String {
    format!(r"(?:\[(?:\d+|{STRING})\])?")
}

static KEYED_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let key = optional_key();
    let pattern = format!(r"(?:[\w-]+{key}\.)+[\w-]+\[{STRING}\]");
    Regex::new(&pattern).expect("a built-in pattern is valid")
});

static DATA_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    let key = optional_key();
    let pattern = format!(r"(?:module\.[\w-]+{key}\.)*data\.[\w-]+\.[\w-]+{key}");
    Regex::new(&pattern).expect("a built-in pattern is valid")
});

/// `local.NAME["key"] is "value"`
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"\b(local|var)\.((?:[\w.\[\]-]|{STRING})+) is ({STRING})");
    Regex::new(&pattern).expect("a built-in pattern is valid")
});

/// Follows a printed plan or state.
#[derive(Default)]
pub struct PrintedPlan {
    reader: PlanReader,
    /// Of the resource, action or output that is being printed. Empty if no heading has named it.
    address: Address,
    /// The last line was `resource "TYPE" "NAME" {`.
    pub has_opened_block: bool,
}

/// A line inside a block or an output.
pub struct PrintedLine<'a> {
    pub address: &'a Address,
    /// The keys that lead to it, as the configuration has them.
    pub path: Vec<String>,
    pair: Option<String>,
    /// The old and the new value. `None` inside a value of several lines, which is free text.
    pub values: Option<Vec<String>>,
}

impl PrintedPlan {
    pub fn is_in_a_block(&self) -> bool {
        !self.reader.outline.is_at_top()
    }

    /// `line` has no colours.
    pub fn read(&mut self, line: &[u8]) -> Option<PrintedLine<'_>> {
        let kind = self.reader.start(line);
        self.has_opened_block = matches!(kind, PlanLine::Resource);
        let column = match kind {
            PlanLine::Value { column } => column,
            PlanLine::Resource => {
                let address = self.reader.addresses().first();
                self.address = Address::parse(address.map_or("", String::as_str));
                return None;
            }
            PlanLine::Other => return None,
        };
        let row = self.reader.row(line, column);
        let text_of = |quoted: &[u8]| unescape_quoted(&quoted.to_str_lossy());
        let outline = &self.reader.outline;
        if outline.is_at_top() && row.entry.separator == Separator::Assignment {
            self.address = Address::parse(format!("output.{}", row.key().to_str_lossy()));
        } else if outline.is_at_top() {
            self.address = self.action_in(&line[column..]).unwrap_or_default();
            self.reader.finish(&row);
            return None;
        }
        let mut path = Vec::from_iter(outline.path(row.key()).into_iter().map(text_of));
        let mut values = None;
        if outline.heredoc_key().is_none() {
            let ranges = row.entry.hcl_values(line);
            values = Some(Vec::from_iter(ranges.map(|range| text_of(&line[range]))));
        }
        let pair = self.reader.pair_name(&row).map(text_of);
        self.reader.finish(&row);
        self.as_in_configuration(&mut path);
        Some(PrintedLine {
            address: &self.address,
            path,
            pair,
            values,
        })
    }

    /// `action "TYPE" "NAME" {` follows the resource that triggers it, in the same module.
    fn action_in(&self, text: &[u8]) -> Option<Address> {
        let labels = text.strip_prefix(b"action \"")?.to_str_lossy();
        let [kind, _, name, ..] = Vec::from_iter(labels.split('"'))[..] else {
            return None;
        };
        let heading = Address::parse(self.reader.addresses().first()?);
        let module = heading.unkeyed().strip_suffix(heading.in_module())?;
        Some(Address::parse(format!("{module}action.{kind}.{name}")))
    }

    /// The path of an output or action starts with its name, and that of a mirror is an alias of another.
    fn as_in_configuration(&self, path: &mut Vec<String>) {
        let kind = self.address.kind();
        let Some(first) = path.first_mut() else {
            return;
        };
        if kind == "output" || kind.starts_with("action.") && first == "action" {
            path.remove(0);
        } else if let Some(mirror) = mirror_of_type(kind.as_bytes())
            && let Some(original) = mirror.original_of(first)
        {
            *first = original.to_owned();
        }
    }
}

impl PrintedLine<'_> {
    pub fn keys(&self) -> Vec<&str> {
        self.path.iter().map(String::as_str).collect()
    }

    /// Gives `take` its key and its values. What is old among those, the state has had judged already.
    pub fn cells(&self, take: &mut dyn FnMut(&Cell)) {
        let Some(values) = &self.values else {
            return;
        };
        let path = self.keys();
        if let [above @ .., key] = &path[..] {
            take(&Cell {
                kind: CellKind::MapKey,
                ..Cell::new(self.address, above, key, Age::New)
            });
        }
        for value in values {
            take(&Cell {
                pair: self.pair.as_deref(),
                ..Cell::new(self.address, &path, value, Age::New)
            });
        }
    }
}

/// The text of an event, if it may have a cell outside a plan. That of a JSON event is its strings.
pub fn text_with_cells(bytes: &[u8], is_diagnostic: bool) -> Option<String> {
    if !is_diagnostic && !bytes.contains_str("[\"") && !bytes.contains_str("[\\\"") {
        return None;
    }
    let text = plain_text(bytes).to_str_lossy().into_owned();
    let Ok(event) = parse_json_tree::<Value>(&text) else {
        return Some(text);
    };
    let mut lines = String::new();
    for_each_scalar("", &event, &mut |_, text| lines.extend([text, "\n"]));
    for quoted in members(&event["diagnostic"]["snippet"]["values"]) {
        let [name, statement] =
            ["traversal", "statement"].map(|key| quoted[key].as_str().unwrap_or_default());
        lines.extend([name, " ", statement, "\n"]);
    }
    Some(lines)
}

/// The first data source that a progress line names.
pub fn data_source_in(line: &[u8]) -> Option<Address> {
    let text = plain_text(line);
    Some(Address::parse(
        DATA_SOURCE.find(&text.to_str_lossy())?.as_str(),
    ))
}

/// Gives `take` the instance keys in `text`, and the locals and variables that it quotes.
pub fn cells_in(text: &str, take: &mut dyn FnMut(&Cell)) {
    for address in KEYED_ADDRESS.find_iter(text) {
        instance_key_cells(&Address::parse(address.as_str()), Age::New, take);
    }
    for (_, [root, steps, value]) in QUOTED.captures_iter(text).map(|found| found.extract()) {
        let is_key = |step: &&str| !step.is_empty() && step.parse::<usize>().is_err();
        let keys = Vec::from_iter(steps.split(['.', '[', ']']).filter(is_key).map(unquote));
        if let [name, path @ ..] = &keys[..] {
            let address = Address::parse(format!("{root}.{name}"));
            let value = unescape_quoted(unquote(value));
            take(&Cell::new(&address, path, &value, Age::New));
        }
    }
}
