//! Follows a rendered plan line by line, to say which resource and path a value belongs to.
//!
//! Nesting is read from indentation alone. That serves for the YAML inside a heredoc as well,
//! and a bracket that never closes does no lasting harm.

use std::ops::Range;

use bstr::ByteSlice;

use super::line;
use super::pair::{self, Entry};
use super::pair_cursor::Separator;

/// Before a resource that is replaced, read or forgotten.
#[rustfmt::skip]
const WIDE_MARKERS: [&[u8]; 7] = [b"-/+ ", b"+/- ", b" <= ", b" . ", TOFU_FORGETS, b"  ./+ ", b" +/. "];
/// OpenTofu indents the attributes of a forgotten resource no further than the word `resource`.
const TOFU_FORGETS: &[u8] = b"  . ";

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Map,
    List,
    /// `jsonencode(`
    Encoded,
    Heredoc,
    /// A YAML key, whose value may go on over the lines below.
    TextKey,
}

#[derive(Clone)]
struct Frame {
    column: usize,
    key: Range<usize>,
    container: Container,
}

#[derive(Clone, Copy)]
struct Heredoc {
    column: usize,
    is_indented: bool,
    /// The frames outside it.
    depth: usize,
}

#[derive(Clone, Default)]
pub struct Outline {
    frames: Vec<Frame>,
    keys: Vec<u8>,
    heredoc: Option<Heredoc>,
}

pub enum Line {
    /// `# ADDRESS will be created` or `# (moved from ADDRESS)`, from the `#` on.
    Heading(Range<usize>),
    /// `resource "TYPE" "NAME" {`, with the range of the type.
    Resource(Range<usize>),
    /// Anything else, and where its own text starts.
    Value {
        column: usize,
    },
    Other,
}

impl Outline {
    /// Leaves the containers that `line` is outside of, and says what the line is.
    pub fn read(&mut self, line: &[u8]) -> Line {
        let column = match WIDE_MARKERS.iter().find(|marker| line.starts_with(marker)) {
            Some(marker) => marker.len(),
            None => line::indentation(line),
        };
        let text = line[column..].trim_ascii_end();
        if text.is_empty() {
            return Line::Other;
        }
        if let Some(heredoc) = self.heredoc {
            let is_outdented = heredoc.is_indented && column <= heredoc.column;
            if is_outdented || !heredoc.is_indented && matches!(text, b"EOT" | b"EOT,") {
                self.heredoc = None;
                self.truncate(heredoc.depth);
                if text.starts_with(b"EOT") {
                    return Line::Other;
                }
            }
        }
        let floor = self.heredoc.map_or(0, |heredoc| heredoc.depth + 1);
        let inside = self.frames[floor..]
            .iter()
            .rposition(|frame| frame.column < column);
        self.truncate(floor + inside.map_or(0, |index| index + 1));

        if self.heredoc.is_none() {
            if text[0] == b'#' {
                let is_heading = self.frames.is_empty();
                return if is_heading {
                    Line::Heading(column..column + text.len())
                } else {
                    Line::Other
                };
            }
            let after_mode = text
                .strip_prefix(b"resource \"")
                .or_else(|| text.strip_prefix(b"data \""));
            if let Some(rest) = after_mode {
                let start = column + text.len() - rest.len();
                let column = if line.starts_with(TOFU_FORGETS) {
                    0
                } else {
                    column
                };
                self.truncate(0);
                self.push(column, b"", Container::Map);
                return Line::Resource(start..start + rest.find_byte(b'"').unwrap_or(0));
            }
        }
        Line::Value { column }
    }

    /// Enters the container that the line opens, if it opens one.
    pub fn enter(&mut self, line: &[u8], entry: &Entry, column: usize) {
        let (key, rest) = (&line[entry.key.clone()], &line[entry.rest.clone()]);
        if entry.separator == Separator::Colon {
            return self.push(column, key, Container::TextKey);
        }
        if self.heredoc.is_some() || rest.ends_with(b"\"") {
            return;
        }
        let opener = match rest.rfind(" # ") {
            Some(comment) if !rest[comment..].contains(&b'"') => &rest[..comment],
            _ => rest,
        };
        if opener.ends_with(b"<<-EOT") || opener.ends_with(b"<<EOT") {
            let is_indented = opener.ends_with(b"-EOT");
            self.heredoc = Some(Heredoc {
                column,
                is_indented,
                depth: self.frames.len(),
            });
            return self.push(column, key, Container::Heredoc);
        }
        match opener.last() {
            Some(b'{') if key.is_empty() => {
                let block_type = opener.split(|&b| !pair::is_key_byte(b)).next();
                self.push(column, block_type.unwrap_or_default(), Container::Map);
            }
            Some(b'{') => self.push(column, key, Container::Map),
            Some(b'[') => self.push(column, key, Container::List),
            Some(b'(') => self.push(column, key, Container::Encoded),
            _ => {}
        }
    }

    fn push(&mut self, column: usize, key: &[u8], container: Container) {
        let start = self.keys.len();
        self.keys.extend_from_slice(key);
        self.frames.push(Frame {
            column,
            key: start..self.keys.len(),
            container,
        });
    }

    fn truncate(&mut self, depth: usize) {
        if let Some(first_gone) = self.frames.get(depth) {
            self.keys.truncate(first_gone.key.start);
            self.frames.truncate(depth);
        }
    }

    pub fn is_at_top(&self) -> bool {
        self.frames.is_empty()
    }

    /// The key of the heredoc that the line is in.
    pub fn heredoc_key(&self) -> Option<&[u8]> {
        let frame = &self.frames[self.heredoc?.depth];
        Some(&self.keys[frame.key.clone()])
    }

    /// The containers around the line, outermost first. A list's elements have empty keys.
    pub fn containers(&self) -> impl DoubleEndedIterator<Item = (&[u8], Container)> {
        self.frames
            .iter()
            .map(|frame| (&self.keys[frame.key.clone()], frame.container))
    }

    /// The keys that lead to `key`.
    pub fn path<'a>(&'a self, key: &'a [u8]) -> Vec<&'a [u8]> {
        let keys = self.containers().map(|(key, _)| key).chain([key]);
        keys.filter(|key| !key.is_empty()).collect()
    }
}

/// The address in a heading, which for a moved resource may be the old one.
pub fn address_in_heading(heading: &[u8]) -> Option<&[u8]> {
    let text = heading.strip_prefix(b"# ")?;
    let text = match text.strip_prefix(b"(moved from ") {
        Some(old) => old.strip_suffix(b")")?,
        None if text.starts_with(b"(") => return None,
        None => text,
    };
    let mut end = 0;
    while end < text.len() && !matches!(text[end], b' ' | b':') {
        end = match text[end] {
            b'"' => pair::closing_quote(text, end)?,
            _ => end,
        } + 1;
    }
    Some(&text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_gets_its_path() {
        let plan = r#"
  ~ resource "t" "n" {
      ~ a = [ # forces replacement
          - {
              - "b c" = jsonencode(
                    {
                      - d = 1
                    }
                )
            },
        ] -> (known after apply)
      + set {
          + e = <<-EOT
                f:
              -   - g: 2
                EOT: 3
            EOT
        }
        h = "x {"
        i = 4
"#;
        let (mut outline, mut paths) = (Outline::default(), Vec::new());
        for text in plan.lines().map(str::as_bytes) {
            if let Line::Value { column } = outline.read(text) {
                let entry = Entry::read(text, column);
                if text.last().is_some_and(u8::is_ascii_digit) {
                    let path = outline.path(&text[entry.key.clone()]);
                    paths.push(String::from_utf8(path.join(&b'.')).unwrap());
                }
                outline.enter(text, &entry, column);
            }
        }
        assert_eq!(paths, ["a.b c.d", "set.e.f.g", "set.e.EOT", "i"]);
    }

    #[test]
    fn a_forgotten_resource_holds_its_attributes_and_ends_at_the_next_heading() {
        for (marker, indentation) in [
            (" . ", "        "),
            ("  . ", "    "),
            ("  ./+ ", "      ~ "),
            (" +/. ", "      ~ "),
        ] {
            let mut outline = Outline::default();
            let first = outline.read(format!("{marker}resource \"t\" \"n\" {{").as_bytes());
            assert!(matches!(first, Line::Resource(_)), "{marker}");
            outline.read(format!("{indentation}a = 1").as_bytes());
            assert!(!outline.is_at_top(), "{marker}");
            outline.read(b"}");
            let next = outline.read(b" # t.m will no longer be managed");
            assert!(matches!(next, Line::Heading(_)), "{marker}");
        }
    }
}
