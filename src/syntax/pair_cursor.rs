//! Reads what follows a key, at any depth of quoting. Every reader of keys and values uses it.

use std::ops::Range;

use bstr::ByteSlice;

const NEARBY: usize = 128;
/// The type of a pair that is no secret. As a name, the same word would say secret.
const PLAIN_TYPE: &[u8] = b"PLAINTEXT";

#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    None,
    /// `key=value`
    Equals,
    /// `key = value`, where an unquoted value is an expression.
    Assignment,
    /// `key: value`
    Colon,
    /// `--key value`
    Space,
    /// `<key>value</key>`
    Element,
}

#[derive(Clone, Copy)]
pub struct PairCursor<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> PairCursor<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at }
    }

    fn take(&mut self, wanted: &[u8]) -> bool {
        let is_next = self.text[self.at..].starts_with(wanted);
        self.at += if is_next { wanted.len() } else { 0 };
        is_next
    }

    /// Takes words of an error, which may be wrapped, and the white space after each.
    fn take_words(&mut self, words: &str) -> bool {
        let mut ahead = *self;
        let are_next = words.split(' ').all(|word| {
            let is_next = ahead.take(word.as_bytes());
            let blank = ahead.text[ahead.at..]
                .iter()
                .take_while(|b| b.is_ascii_whitespace())
                .count();
            ahead.at += blank;
            is_next && blank > 0
        });
        self.at = if are_next { ahead.at } else { self.at };
        are_next
    }

    pub fn spaces(&mut self) -> bool {
        let count = self.text[self.at..]
            .iter()
            .take_while(|&&b| b == b' ')
            .count();
        self.at += count;
        count > 0
    }

    /// Takes a quote, and returns it with the number of backslashes before it.
    fn quote(&mut self) -> Option<(u8, usize)> {
        let backslashes = self.text[self.at..]
            .iter()
            .take(64)
            .take_while(|&&b| b == b'\\')
            .count();
        let quote = *self
            .text
            .get(self.at + backslashes)
            .filter(|b| matches!(b, b'"' | b'\''))?;
        self.at += backslashes + 1;
        Some((quote, backslashes))
    }

    /// Takes the sign between a key and its value.
    pub fn sign(&mut self) -> Option<Separator> {
        let is_spaced = self.spaces();
        let (separator, length) = match self.text[self.at..] {
            [b'=', b'=', ..] | [b':', b':' | b'/', ..] => return None,
            [b'=', b'>', ..] => (Separator::Assignment, 2),
            [b'=', ..] if is_spaced => (Separator::Assignment, 1),
            [b'=', ..] => (Separator::Equals, 1),
            [b':', ..] => (Separator::Colon, 1),
            _ => return None,
        };
        self.at += length;
        Some(separator)
    }

    /// Takes all that stands between `key`, which ends here, and its value.
    pub fn separator(&mut self, key: &Range<usize>) -> Option<Separator> {
        let before = &self.text[..key.start];
        // An element's name may have a namespace.
        let before = before.strip_suffix(b":").map_or(before, |rest| {
            &rest[..rest.len()
                - rest
                    .iter()
                    .rev()
                    .take(16)
                    .take_while(|b| b.is_ascii_alphanumeric())
                    .count()]
        });
        if before.ends_with(b"<") || before.ends_with(b"\\u003c") {
            return self.end_of_tag().then_some(Separator::Element);
        }
        let name = &self.text[key.clone()];
        let is_flag = name.starts_with(b"--") || name.starts_with(b"-") && before.ends_with(b" ");
        // SQL has no sign.
        if name.eq_ignore_ascii_case(b"password") && self.text[self.at..].starts_with(b" '") {
            self.at += 1;
            return Some(Separator::Space);
        }
        if self.quote().is_some() {
            // `.env["password"]: was …`
            if self.text[self.at..].starts_with(b"]: ") {
                self.at += 1;
            }
            // `<property name="password">`
            if self.take(b">") {
                return Some(Separator::Element);
            }
            let mut ahead = *self;
            let is_listed = ahead.take(b",") | ahead.spaces();
            let next_item = ahead;
            if ahead.quote().is_some() && is_listed && is_flag {
                *self = next_item;
                return Some(Separator::Space);
            }
            // In `{"name": "DB_PASSWORD", "value": …}` and its like in XML, the name is the key.
            ahead.skip_type();
            let is_name = is_listed && name != PLAIN_TYPE;
            if is_name && (ahead.take(b"value") || ahead.take(b"Value")) {
                ahead.quote();
                *self = ahead;
            }
        }
        let Some(separator) = self.sign() else {
            return (is_flag && self.at > key.end && self.text[key.end] == b' ')
                .then_some(Separator::Space);
        };
        if separator != Separator::Equals {
            self.spaces();
        }
        Some(separator)
    }

    /// Takes `type":"PLAINTEXT","`, which may stand between the name and the value of a pair.
    fn skip_type(&mut self) {
        let mut ahead = *self;
        let mut is_next = ahead.take(b"type") && ahead.quote().is_some() && ahead.take(b":");
        ahead.spaces();
        is_next &= ahead.quoted().is_some() && ahead.take(b",");
        ahead.spaces();
        if is_next && ahead.quote().is_some() {
            *self = ahead;
        }
    }

    /// Takes the rest of an opening tag, and a `<Value>` that wraps its content.
    fn end_of_tag(&mut self) -> bool {
        let rest = &self.text[self.at..self.text.len().min(self.at + NEARBY)];
        if rest.starts_with(b" ") {
            self.at += rest.find_byteset(">\n").unwrap_or(0);
        }
        let is_open =
            !self.text[..self.at].ends_with(b"/") && (self.take(b">") || self.take(b"\\u003e"));
        let mut ahead = *self;
        while ahead.take(b"\\n")
            || ahead.take(b"\\r")
            || [b" ", b"\t", b"\r", b"\n", b"+", b"-"]
                .iter()
                .any(|blank| ahead.take(*blank))
        {}
        if ahead.take(b"<Value>") {
            *self = ahead;
        }
        self.take(b"<![CDATA[");
        is_open
    }

    /// The content of an element, if a closing tag follows on its line.
    fn content(&mut self) -> Option<Range<usize>> {
        let rest = &self.text[self.at..self.text.len().min(self.at + 64 * NEARBY)];
        let line = &rest[..rest.find_byte(b'\n').unwrap_or(rest.len())];
        let ends = [&b"<"[..], b"\\u003c", b"]]>"].map(|end| line.find(end));
        let Some(length) = ends.into_iter().flatten().min() else {
            return (self.at + line.len() == self.text.len()).then_some(self.at..self.text.len());
        };
        let after = &line[length..];
        let is_closed = [&b"</"[..], b"\\u003c/", b"]]>"]
            .iter()
            .any(|end| after.starts_with(end));
        (is_closed || self.at + length + 1 == self.text.len()).then_some(self.at..self.at + length)
    }

    /// The values that follow, and whether each is sure to be a value rather than prose or code.
    /// A header's value may start with a scheme and a space.
    pub fn values(
        &mut self,
        key: &Range<usize>,
        separator: Separator,
        is_header: bool,
    ) -> Vec<(Range<usize>, bool)> {
        if separator == Separator::Element {
            return self
                .content()
                .map(|value| (value, true))
                .into_iter()
                .collect();
        }
        let before = &self.text[..key.start];
        let mut values = Vec::new();
        // In `"password="` and `"Enter password: "`, the quote closes the string.
        let is_closed = self.text[self.at..].starts_with(b"\"")
            && separator != Separator::Assignment
            && self.text[key.end] != b'"'
            && self
                .text
                .get(self.at + 1)
                .is_none_or(|b| b" ,)]}\r\n".contains(b));
        if is_closed {
            return values;
        }
        if self.take(b"null -> ") || self.text[self.at..].starts_with(b"(sensitive value) -> ") {
            self.take(b"(sensitive value) -> ");
        }
        // A provider's inconsistent result: `was cty.StringVal("a"), but now cty.StringVal("b")`.
        let mut ahead = *self;
        if ahead.take_words("was")
            && (ahead.take_words("null, but now") || ahead.text[ahead.at..].starts_with(b"cty."))
        {
            *self = ahead;
        }
        // Go prints a value with its type, and a header's as a list.
        let is_listed = !self.take(b"cty.StringVal(")
            && !self.take(b"[]string{")
            && separator == Separator::Colon
            && self.take(b"[");
        while let Some(value) = self.quoted() {
            values.push((value, true));
            let has_next =
                self.take(b" -> ") || self.take_words("), but now") && self.take(b"cty.StringVal(");
            if !has_next {
                break;
            }
        }
        if !values.is_empty() || before.ends_with(b":") && separator == Separator::Colon {
            return values;
        }
        let nearby = &before[before.len().saturating_sub(NEARBY)..];
        let is_yaml_in_string = separator == Separator::Colon
            && nearby
                .trim_end_with(|c| c == ' ' || c == '-')
                .ends_with(b"\\n");
        if is_listed && self.text[self.at..].starts_with(b"{") {
            return values;
        }
        let mut is_certain = separator == Separator::Equals || is_yaml_in_string || is_header;
        let spaces = match (is_yaml_in_string, is_header) {
            (true, _) => usize::MAX,
            (_, true) => 1,
            _ => 0,
        };
        let value = self.bare(spaces);
        // A setting that is commented out, unlike a remark on it, is one word.
        is_certain |= before.trim_ascii_end().ends_with(b"#")
            && self.text[self.at..]
                .lines()
                .next()
                .is_none_or(|rest| rest.trim_ascii().is_empty());
        let is_expression = separator == Separator::Assignment
            && self.text[value.clone()].iter().any(|b| b".([".contains(b));
        if !is_expression {
            values.push((value, is_certain));
        }
        values
    }

    fn quoted(&mut self) -> Option<Range<usize>> {
        let (quote, depth) = self.quote()?;
        let start = self.at;
        if quote == b'\''
            && let Some(end) = self.end_of_json_string()
        {
            self.at = end;
            return Some(start..end);
        }
        loop {
            let Some(length) = memchr::memchr2(quote, b'\n', &self.text[self.at..]) else {
                self.at = self.text.len();
                return Some(start..self.at);
            };
            let end = self.at + length;
            if self.text[end] == b'\n' {
                self.at = end;
                return Some(start..end);
            }
            self.at = end + 1;
            // Each level of quoting doubles the backslashes and adds one before a quote.
            let backslashes = self.text[start..end]
                .iter()
                .rev()
                .take_while(|&&b| b == b'\\')
                .count();
            if backslashes < depth || backslashes % (2 * depth + 2) == depth {
                return Some(start..end - depth.min(backslashes));
            }
        }
    }

    /// Where the JSON string around the cursor ends, if no single quote or line break comes first. In
    /// `{"a":"TOKEN='x7","b":"it's"}`, the password starts with a quote that never closes.
    fn end_of_json_string(&self) -> Option<usize> {
        let rest = &self.text[self.at..];
        let is_escaped = |at: usize| {
            let backslashes = rest[..at].iter().rev().take_while(|&&b| b == b'\\');
            backslashes.count() % 2 == 1
        };
        let end = memchr::memchr3_iter(b'"', b'\'', b'\n', rest)
            .find(|&at| rest[at] != b'"' || !is_escaped(at))?;
        // Any other double quote may be the value's own, as in `TOKEN='{"a":"b"}'`.
        let after = rest[end..].strip_prefix(b"\"")?;
        let (signs, next) = after.split_at(after.find_not_byteset(",[]{}")?);
        (signs.contains(&b',') && next.starts_with(b"\"")).then_some(self.at + end)
    }

    /// An unquoted value with up to `spaces` spaces in it.
    fn bare(&mut self, mut spaces: usize) -> Range<usize> {
        let start = self.at;
        while let Some(&byte) = self.text.get(self.at) {
            let rest = &self.text[self.at + 1..];
            let starts_field = || {
                let name = rest
                    .iter()
                    .take_while(|b| b.is_ascii_alphabetic() || b"_ ".contains(b))
                    .count();
                name == 0 && rest.first().is_none_or(|b| b"\"\r\n\\".contains(b))
                    || rest.get(name) == Some(&b'=')
                    || rest.starts_with(b" ")
            };
            match byte {
                b' ' if spaces > 0 => spaces -= 1,
                0..=b' ' | b'"' | b'\'' => break,
                b'\\'
                    if rest.first().is_some_and(|b| b"nr\"\\".contains(b))
                        || rest.starts_with(b"u0026") =>
                {
                    break;
                }
                b';' | b'&' | b',' if starts_field() => break,
                _ => {}
            }
            self.at += 1;
        }
        let is_unfinished = self.at == self.text.len();
        let closers = self.text[start..self.at]
            .iter()
            .rev()
            .take_while(|b| !is_unfinished && b")]}, ".contains(b));
        start..self.at - closers.count()
    }
}
