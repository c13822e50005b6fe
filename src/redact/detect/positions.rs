//! Finds what is secret because of where it stands in a plan: in a mirror, in a copy of a
//! sensitive structure, or below a secret-like key on an earlier line.

use bstr::ByteSlice;

use super::command_line::CommandLine;
use super::keyed_values::KeyedValues;
use super::mirrors::{Mirrored, Mirrors};
use crate::policy::{MirrorKind, Placement, Policy, SECRET_KIND, is_secret_data, mirror_of_type};
use crate::redact::span::{MaskReason, Span};
use crate::syntax::{
    Container, Entry, PlanLine, PlanReader, Row, Separator, indentation, is_key_byte,
    is_pem_boundary, names_a_pair,
};

#[derive(Clone, Default)]
pub struct Positions {
    reader: PlanReader,
    mirrored: Option<Mirrored>,
    /// The column of an entry, such as `sensitive = true`, which says that the `value` after it is secret.
    flag_column: Option<usize>,
    /// The column of a `kind: Secret`, whose data may follow.
    secret_column: Option<usize>,
    /// The items of a list so far, read as the words of a command.
    command: CommandLine,
}

impl Positions {
    /// Reads the next line, and gives each range of it that is to be masked.
    pub fn read(
        &mut self,
        line: &[u8],
        values: &KeyedValues,
        mirrors: &Mirrors,
        report: &mut impl FnMut(Span),
    ) {
        // The next document of YAML has a kind of its own.
        if self.secret_column.is_some() && line.trim_ascii() == b"---" {
            self.secret_column = None;
        }
        let column = match self.reader.start(line) {
            PlanLine::Value { column } => column,
            PlanLine::Resource => return self.enter_resource(mirrors),
            PlanLine::Other => return,
        };
        if self.reader.outline.is_at_top() {
            self.mirrored = None;
        }
        for earlier in [&mut self.flag_column, &mut self.secret_column] {
            *earlier = earlier.filter(|&earlier| earlier <= column);
        }
        if self.is_of_no_interest(&line[column..], values) {
            return;
        }
        let row = self.reader.row(line, column);
        if self.mirrored.is_some() {
            self.find_in_mirror(&row, values, report);
        }
        if values.has_places() {
            self.find_placed(&row, values, report);
        }
        if values.policy.makes_guesses {
            self.guess(&row, values, report);
            self.guess_flagged(&row, values, report);
            self.guess_in_command(&row, values, report);
        }
        self.reader.finish(&row);
    }

    fn enter_resource(&mut self, mirrors: &Mirrors) {
        let rule = mirror_of_type(self.reader.resource_type.as_bytes());
        // The state has a resource that moves under its old address.
        let mut addresses = self.reader.addresses().iter().rev();
        let marked = addresses.find_map(|address| mirrors.at(address.as_bytes()));
        self.mirrored = (rule.is_some() || marked.is_some()).then(|| Mirrored {
            rule,
            marked: marked.cloned().unwrap_or_default(),
        });
    }

    /// Most lines of a plan are `key = "text"` in a map, and need not be taken apart.
    fn is_of_no_interest(&self, text: &[u8], values: &KeyedValues) -> bool {
        let is_in_map = matches!(
            self.reader.outline.containers().next_back(),
            Some((_, Container::Map))
        );
        let key = text.strip_prefix(b"\"").unwrap_or(text);
        let is_word = |word: &&[u8]| !key.get(word.len()).is_some_and(|&next| is_key_byte(next));
        let may_be_of_pair = [3, 4]
            .into_iter()
            .filter_map(|length| key.get(..length))
            .filter(is_word)
            .any(|word| names_a_pair(word) || word == b"kind")
            || matches!(key, [b'v' | b'V', ..])
            || key.starts_with(b"type")
            || self.secret_column.is_some();
        let may_be_placed = || {
            let unclosed = &text[..text.len() - 1];
            unclosed.rfind_byte(b'"').is_none_or(|open| {
                !text[..open].ends_with(b"= ") || values.is_placed(&unclosed[open + 1..])
            })
        };
        is_in_map
            && text.ends_with(b"\"")
            && !may_be_of_pair
            && self.mirrored.is_none()
            && !(values.has_places() && may_be_placed())
    }

    /// The first byte of an unfinished line that is masked so far, or may be when it is whole.
    pub fn undecided(&self, line: &[u8], values: &KeyedValues, mirrors: &Mirrors) -> Option<usize> {
        let rest = Entry::read(line, indentation(line)).rest;
        let begun = line[rest.start..]
            .strip_prefix(b"\"")
            .unwrap_or(&line[rest.start..]);
        let mut first =
            (self.mirrored.is_some() || values.may_become_placed(begun)).then_some(rest.start);
        self.clone().read(line, values, mirrors, &mut |span| {
            first = Some(first.unwrap_or(usize::MAX).min(span.range.start))
        });
        first
    }

    fn find_in_mirror(&mut self, row: &Row, values: &KeyedValues, report: &mut impl FnMut(Span)) {
        let Some(mirrored) = &mut self.mirrored else {
            return;
        };
        let path = self.reader.outline.path(row.key());
        let in_list = self
            .reader
            .outline
            .containers()
            .any(|(_, container)| container == Container::List);
        let rest = &row.line[row.entry.rest.clone()];
        if let Some(copy) = mirrored.copy_of(&path) {
            if !row.is_text && rest.contains_str("(sensitive") && !rest.contains(&b'"') {
                mirrored.saw_hidden(&copy);
            } else if in_list {
                row.values()
                    .for_each(|value| mirrored.saw_clear(&row.line[value]));
            }
        } else if mirrored.hides(&path)
            && !path
                .iter()
                .any(|key| values.policy.allow_list.has_name(&key.to_str_lossy()))
        {
            let key = path.last().copied().unwrap_or_default();
            // In `ab=cd`, the first half is as likely the secret's as a key.
            let is_doubtful_key = row.entry.separator == Separator::Equals
                && row.key().iter().any(u8::is_ascii_lowercase);
            let whole = is_doubtful_key.then_some(row.entry.key.start..row.entry.rest.end);
            for value in row.values().chain(whole) {
                let text = &row.line[value.clone()];
                let is_hidden_already = text == b"(sensitive value)";
                if !(is_hidden_already
                    || is_pem_boundary(text)
                    || mirrored.is_open(
                        key,
                        &row.line[row
                            .values()
                            .last()
                            .filter(|_| is_doubtful_key)
                            .unwrap_or(value.clone())],
                    )
                    || in_list && mirrored.is_clear(text))
                {
                    // The legend names no key that may be half a secret.
                    let named = if is_doubtful_key { path[0] } else { key };
                    report(Span::new(
                        value,
                        MaskReason::Mirror(values.key_number(named)),
                    ));
                }
            }
        }
    }

    fn find_placed(&self, row: &Row, values: &KeyedValues, report: &mut impl FnMut(Span)) {
        // Releases share settings, and whose values are sensitive is known by address.
        let is_merged_mirror = self
            .mirrored
            .as_ref()
            .is_some_and(|m| m.rule.is_some_and(|rule| rule.kind == MirrorKind::Merged));
        for value in row
            .values()
            .filter(|value| values.is_placed(&row.line[value.clone()]))
        {
            let key = self.reader.pair_name(row).unwrap_or(row.key());
            let mut path = self.reader.outline.path(key);
            if is_merged_mirror {
                path.drain(..path.len().saturating_sub(1));
            }
            if let Some(reason) = values.placed(&path, &row.line[value.clone()]) {
                report(Span::new(value, reason));
            }
        }
    }

    /// A value whose neighbour, or whose resource's type, says that it is secret.
    fn guess_flagged(&mut self, row: &Row, values: &KeyedValues, report: &mut impl FnMut(Span)) {
        let key = row.key().to_str_lossy();
        let column = row.column;
        let is_in_data = self.secret_column.is_some_and(|kind| kind < column)
            && self
                .reader
                .outline
                .containers()
                .any(|(key, _)| is_secret_data(SECRET_KIND, &key.to_str_lossy()));
        let is_flagged = is_in_data
            || key == "value" && self.flag_column == Some(column)
            || Policy::type_flags_value(&self.reader.resource_type, &key)
                && self.reader.outline.containers().count() == 1;
        for value in row.values() {
            let text = row.line[value.clone()].to_str_lossy();
            if is_flagged {
                values
                    .guessed(row.key(), row.line, value, Placement::Flagged)
                    .into_iter()
                    .for_each(&mut *report);
            } else if key == "kind" && self.secret_column.is_none_or(|kind| kind == column) {
                self.secret_column = (text == SECRET_KIND).then_some(column);
            } else if !row.is_text && Policy::flags_value(&key, &text) {
                // Only Terraform's own notation has the keys in order, and a line between two items.
                self.flag_column = Some(column);
            }
        }
    }

    fn guess_in_command(&mut self, row: &Row, values: &KeyedValues, report: &mut impl FnMut(Span)) {
        let is_item = row.entry.separator == Separator::None
            && matches!(
                self.reader.outline.containers().next_back(),
                Some((_, Container::List | Container::TextKey))
            );
        let Some(item) = row.values().next().filter(|_| is_item) else {
            self.command = CommandLine::default();
            return;
        };
        // Of an old and a new password, each follows the flag.
        let before = self.command.clone();
        if let Ok(word) = str::from_utf8(&row.line[item.clone()])
            && let Some(secret) = self.command.read(&values.policy, word)
        {
            report(Span::new(
                item.start + secret.range.start..item.start + secret.range.end,
                MaskReason::shape("a password on a command line", secret.is_remembered),
            ));
            if !row.is_text && row.line.trim_ascii_start().starts_with(b"-") {
                self.command = before;
            }
        }
    }

    /// A quoted value on the line of its key is the pair finder's job.
    fn guess(&self, row: &Row, values: &KeyedValues, report: &mut impl FnMut(Span)) {
        let pair_name = self.reader.pair_name(row);
        let heredoc_key = self.reader.outline.heredoc_key();
        let key = match (
            row.entry.separator,
            self.reader.outline.containers().next_back(),
        ) {
            _ if pair_name.is_some() => pair_name.unwrap_or_default(),
            (Separator::None, Some((_, Container::Map | Container::Encoded)) | None) => return,
            (Separator::None, Some((parent, _))) => parent,
            _ if row.is_text => row.key(),
            _ => return,
        };
        if !values.policy.guesses_under(&key.to_str_lossy()) {
            return;
        }
        for mut value in row.values() {
            let is_quoted = row.line[..value.start]
                .last()
                .is_some_and(|b| b"\"'".contains(b));
            if row.is_text && !is_quoted {
                value.end = row.line[value.clone()]
                    .find(" #")
                    .map_or(value.end, |at| value.start + at);
            }
            let text = &row.line[value.clone()];
            // The pair finder takes the value out of `NAME=value command`.
            let is_command = row.entry.separator == Separator::Equals
                && !is_quoted
                && Policy::precedes_a_command(&text.to_str_lossy());
            let is_comment =
                row.is_text && !is_quoted && matches!(text, [b'#'] | [b'#', b' ' | b'#', ..])
                    || row.entry.separator == Separator::None
                        && text.starts_with(b"#")
                        && text.contains_str(": ");
            if is_command || is_comment {
                continue;
            }
            // Outside a heredoc, `token: it has expired` and `a.token: Reading...` are prose.
            let placement = if heredoc_key.is_none() && !is_quoted {
                Placement::RestOfLine
            } else {
                Placement::Value
            };
            let is_string = row.is_text || is_quoted;
            let is_flow =
                row.is_text && !is_quoted && matches!(text, [b'{', .., b'}'] | [b'"' | b'\'', ..]);
            if is_string && !is_flow && !is_pem_boundary(text) {
                values
                    .guessed(key, row.line, value, placement)
                    .into_iter()
                    .for_each(&mut *report);
            }
        }
    }
}
