//! The one reader of a printed plan or state. It says for each line which block, path and name/value pair
//! its values belong to.
//!
//! A line is read in three steps: `start`, `row` and `finish`. The last two can be left out for a line
//! that opens nothing and names no pair, which is most lines.

use std::ops::Range;

use bstr::ByteSlice;

use super::leaves::names_a_pair;
use super::outline::{Container, Line, Outline, address_in_heading};
use super::pair::Entry;
use super::pair_cursor::Separator;

const LONGEST_NAME: usize = 256;

#[derive(Clone, Default)]
pub struct PlanReader {
    pub outline: Outline,
    /// Of the resource that is being printed. Empty outside one.
    pub resource_type: String,
    /// Those of the last heading: the block's own, and then the one that it has moved from.
    addresses: Vec<String>,
    /// No resource has followed that heading yet.
    is_announced: bool,
    /// The value of the last `name` key, and its column, for the `value` that may follow it.
    pair_name: Vec<u8>,
    pair_column: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum PlanLine {
    /// The first line of a resource or data source.
    Resource,
    /// One that may have a key or a value, with the column at which its own text starts.
    Value {
        column: usize,
    },
    Other,
}

/// One line's key and values.
pub struct Row<'a> {
    pub line: &'a [u8],
    pub column: usize,
    pub entry: Entry,
    /// YAML, JSON or dotenv, rather than Terraform's own notation.
    pub is_text: bool,
}

impl<'a> Row<'a> {
    pub fn key(&self) -> &'a [u8] {
        &self.line[self.entry.key.clone()]
    }

    pub fn values(&self) -> impl Iterator<Item = Range<usize>> {
        let text = self
            .is_text
            .then(|| self.entry.text_value(self.line))
            .flatten();
        let hcl = (!self.is_text).then(|| self.entry.hcl_values(self.line));
        text.into_iter().chain(hcl.into_iter().flatten())
    }
}

impl PlanReader {
    /// Leaves the containers that `line` is outside of, and says what the line is.
    pub fn start(&mut self, line: &[u8]) -> PlanLine {
        match self.outline.read(line) {
            Line::Value { column } => {
                if self.outline.is_at_top() {
                    self.resource_type.clear();
                }
                self.pair_column = self.pair_column.filter(|&named_at| named_at <= column);
                PlanLine::Value { column }
            }
            Line::Heading(heading) => {
                self.read_heading(&line[heading]);
                PlanLine::Other
            }
            Line::Resource(resource_type) => {
                // Without a heading of its own it is source code, of which nothing says the module.
                if !std::mem::take(&mut self.is_announced) {
                    self.addresses.clear();
                }
                self.resource_type = line[resource_type].to_str_lossy().into_owned();
                PlanLine::Resource
            }
            Line::Other => PlanLine::Other,
        }
    }

    fn read_heading(&mut self, heading: &[u8]) {
        let Some(address) = address_in_heading(heading).filter(|one| one.contains(&b'.')) else {
            return;
        };
        if !heading.starts_with(b"# (") {
            self.addresses.clear();
            self.is_announced = true;
        }
        self.addresses.truncate(1);
        self.addresses.push(address.to_str_lossy().into_owned());
    }

    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    pub fn row<'a>(&self, line: &'a [u8], column: usize) -> Row<'a> {
        let entry = Entry::read(line, column);
        let is_in_heredoc = self.outline.heredoc_key().is_some();
        let follows_yaml_key = matches!(
            self.outline.containers().next_back(),
            Some((_, Container::TextKey))
        );
        let is_text = match entry.separator {
            Separator::Colon | Separator::Equals | Separator::Space | Separator::Element => true,
            Separator::Assignment => is_in_heredoc,
            Separator::None => is_in_heredoc || follows_yaml_key,
        };
        Row {
            line,
            column,
            entry,
            is_text,
        }
    }

    /// The name of the name/value pair whose value the row is.
    pub fn pair_name(&self, row: &Row) -> Option<&[u8]> {
        let is_paired =
            self.pair_column == Some(row.column) && row.key().eq_ignore_ascii_case(b"value");
        is_paired.then_some(&self.pair_name)
    }

    /// Notes what the row means for the lines after it.
    pub fn finish(&mut self, row: &Row) {
        if names_a_pair(row.key()) {
            let name = row.values().last();
            let name = name.filter(|name| name.len() <= LONGEST_NAME);
            self.pair_column = name.is_some().then_some(row.column);
            self.pair_name.clear();
            self.pair_name
                .extend_from_slice(&row.line[name.unwrap_or_default()]);
        }
        self.outline.enter(row.line, &row.entry, row.column);
    }
}
