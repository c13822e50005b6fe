//! A reader of HCL and JSON that accepts anything.
//!
//! Terraform quotes a file exactly when it is broken, so the secrets in such a file matter most.
//! Where text can be read in several ways, every reading is kept.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::bytes::Regex;
use serde_json::Value;

use super::parser;
use crate::config::tree::{Block, Body, Expr};
use crate::limits;
use crate::syntax::{number_as_typed, range_in};

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a built-in pattern is valid")
}

static BLOCK_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m-u)^[a-z]+( +"?[\w-]+"?)* *\{"#));
static ENTRY_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)^[ \t]*("[\w-]+" *:|[\w-]+( +=|= *["\[{]))"#));

/// A configuration file. Each top-level block is tried on its own, so one fault spoils one block.
pub fn configuration(text: &str) -> Result<Body> {
    let starts = BLOCK_START
        .find_iter(text.as_bytes())
        .map(|start| start.start());
    let (mut whole, mut start) = (Body::default(), 0);
    for end in starts.chain([text.len()]) {
        let chunk = &text[std::mem::replace(&mut start, end)..end];
        let body = match parser::parse_body(chunk) {
            Ok(body) => body,
            Err(_) => Reader::new(chunk, true).body()?,
        };
        // Lines were counted from the chunk's start.
        whole
            .blocks
            .extend(body.blocks.into_iter().map(|block| Block {
                line: None,
                ..block
            }));
    }
    Ok(whole)
}

/// One value, in which nothing is an expression.
pub fn data(text: &str) -> Result<Expr> {
    let mut reader = Reader::new(text, false);
    reader.skip_blank();
    reader.value()
}

/// The value after each mention of a wanted name. It trusts no bracket or quote before the name.
pub fn assignments(text: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(String, Expr)>> {
    let (mut found, mut effort) = (Vec::new(), 0);
    let mut reader = Reader::new(text, false);
    while !reader.rest().is_empty() {
        reader.take_while(|c| !is_name_char(c));
        let name = reader.take_while(is_name_char);
        let resume = reader.at;
        reader.eat(['"', '\'']);
        reader.skip_spaces();
        let has_separator = !reader.take_while(|c| c == '=' || c == ':').is_empty();
        let starts_line = text[..resume - name.len()]
            .trim_end_matches([' ', '\t'])
            .chars()
            .next_back()
            .is_none_or(|c| c == '\n');
        let is_assigned =
            has_separator || starts_line || reader.rest().starts_with(['"', '{', '[']);
        if is_assigned && !name.is_empty() && is_wanted(name) {
            reader.skip_blank();
            found.push((name.to_owned(), reader.value()?));
            effort += reader.at - resume;
            ensure!(
                effort <= 16 * text.len() + (1 << 22),
                "it has too many syntax errors to find its secrets"
            );
        }
        reader.at = resume;
    }
    Ok(found)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    has_expressions: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, has_expressions: bool) -> Self {
        Self {
            text,
            at: 0,
            depth: 0,
            has_expressions,
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn eat<const N: usize>(&mut self, any_of: [char; N]) -> bool {
        let is_next = self.rest().starts_with(any_of);
        self.at += usize::from(is_next);
        is_next
    }

    fn skip_spaces(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
    }

    fn take_line(&mut self) -> &'a str {
        let line = self.take_while(|c| c != '\n');
        self.eat(['\n']);
        line
    }

    fn skip_blank(&mut self) {
        loop {
            self.take_while(|c| c.is_whitespace() || c == ',');
            if self.rest().starts_with('#') || self.rest().starts_with("//") {
                self.take_line();
            } else if self.rest().starts_with("/*") {
                self.at += self
                    .rest()
                    .find("*/")
                    .map_or(self.rest().len(), |end| end + 2);
            } else {
                return;
            }
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        limits::check_nesting(self.depth)?;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    fn word(&mut self) -> String {
        if !self.rest().starts_with('"') {
            return self
                .take_while(|c| !c.is_whitespace() && !"=:{}[],\"".contains(c))
                .to_owned();
        }
        let start = self.at;
        self.at += self.quotes().next().unwrap_or(0) + 1;
        unquote(&self.text[start..self.at])
    }

    fn body(&mut self) -> Result<Body> {
        let mut body = Body::default();
        loop {
            self.skip_blank();
            if self.rest().is_empty() || self.eat(['}', ']']) {
                return Ok(body);
            }
            let name = self.word();
            self.skip_spaces();
            let mut labels = Vec::new();
            while self.has_expressions && self.rest().starts_with(|c| c == '"' || is_name_char(c)) {
                labels.push(self.word());
                self.skip_spaces();
            }
            if self.has_expressions && self.eat(['{']) {
                body.blocks.push(Block {
                    kind: name,
                    labels,
                    body: self.nested(Self::body)?,
                    line: None,
                });
                continue;
            }
            if self.rest().trim_start().starts_with(['=', ':']) {
                self.take_while(char::is_whitespace);
                self.at += 1;
                self.take_while(char::is_whitespace);
            }
            let value = match labels.pop() {
                Some(without_equals) => Expr::text(&without_equals),
                None => self.value()?,
            };
            body.attributes.push((name, value));
        }
    }

    fn items(&mut self) -> Result<Vec<Expr>> {
        let mut items = Vec::new();
        loop {
            self.skip_blank();
            if self.rest().is_empty() || self.eat([']', ')', '}']) {
                items.shrink_to_fit();
                return Ok(items);
            }
            items.push(self.value()?);
        }
    }

    fn value(&mut self) -> Result<Expr> {
        if self.eat(['[']) {
            return self.nested(Self::items).map(Expr::List);
        }
        if self.eat(['{']) {
            let entries = self.nested(Self::body)?.attributes.into_iter();
            let entries = entries.map(|(key, value)| (Expr::Literal(key.into()), value));
            return Ok(Expr::Object(entries.collect()));
        }
        if self.rest().starts_with('"') {
            return Ok(self.string());
        }
        if self.rest().starts_with("<<") {
            return Ok(self.heredoc());
        }
        let start = self.at;
        let name = self.take_while(is_name_char);
        if self.has_expressions && self.eat(['(']) {
            return Ok(Expr::Call(name.to_owned(), self.nested(Self::items)?));
        }
        self.at = start;
        Ok(self.bare())
    }

    /// The offset of each unescaped quote on this line, after the one that the reader is at.
    fn quotes(&self) -> impl Iterator<Item = usize> + use<'a> {
        let mut is_escaped = false;
        let line = self
            .rest()
            .bytes()
            .enumerate()
            .skip(1)
            .take_while(|&(_, byte)| byte != b'\n');
        line.filter_map(move |(at, byte)| {
            let is_quote = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_quote.then_some(at)
        })
    }

    fn string(&mut self) -> Expr {
        let rest = self.rest();
        let ends_value = |close: &usize| {
            let after = rest[close + 1..].trim_start_matches([' ', '\t']);
            after.is_empty()
                || after.starts_with(['\r', '\n', ',', ']', '}', ')'])
                || after.starts_with(['#', '/']) && after.len() < rest.len() - close - 1
                || ENTRY_START.is_match(after.as_bytes())
        };
        let (first, close) = (self.quotes().next(), self.quotes().find(ends_value));
        let mut readings = Vec::new();
        if first != close || close.is_none() {
            readings.extend(first.map(|first| Expr::text(&rest[1..first])));
        }
        let Some(close) = close else {
            // The string runs on: to the end of its line, and over lines that start nothing new.
            let start = self.at + 1;
            self.take_line();
            while first.is_none()
                && !self.rest().is_empty()
                && !self.rest().trim_start().starts_with('}')
                && !ENTRY_START.is_match(self.rest().as_bytes())
            {
                self.take_line();
            }
            readings.push(Expr::text(
                self.text[start..self.at]
                    .trim_end()
                    .trim_end_matches(['"', '}', ',']),
            ));
            return Expr::Either(readings);
        };
        self.at += close + 1;
        let quoted = &rest[..=close];
        let parsed = self
            .has_expressions
            .then(|| parser::parse_expression(quoted))
            .flatten();
        readings.push(parsed.unwrap_or_else(|| Expr::text(&unquote(quoted))));
        if readings.len() == 1 {
            readings.remove(0)
        } else {
            Expr::Either(readings)
        }
    }

    fn heredoc(&mut self) -> Expr {
        let delimiter = self.take_line().trim_start_matches(['<', '-']).trim();
        let start = self.at;
        let mut end = start;
        while !self.rest().is_empty() && self.take_line().trim() != delimiter {
            end = self.at;
        }
        Expr::text(&self.text[start..end])
    }

    /// Text without quotes: a number, an expression, or a value whose quotes were forgotten.
    fn bare(&mut self) -> Expr {
        let start = self.at;
        let is_alone = self.depth == 0;
        let word = self
            .take_while(|c| !matches!(c, '\n' | ',' | '}') && (c != ']' || is_alone))
            .trim();
        let word = word.split(" #").next().unwrap_or_default().trim();
        if self.has_expressions {
            let balanced = if word.matches(')').count() > word.matches('(').count() {
                word.trim_end_matches(')')
            } else {
                word
            };
            if !balanced.is_empty() && balanced.len() < word.len() {
                self.at = range_in(self.text, balanced).end;
            }
            return parser::parse_expression(balanced).unwrap_or_else(|| Expr::text(balanced));
        }
        match word {
            "null" => return Expr::Literal(Value::Null),
            "true" | "false" => return Expr::Literal((word == "true").into()),
            _ if word.parse::<f64>().is_ok() => return Expr::Literal(number_as_typed(word)),
            _ => {}
        }
        let without_quotes = |text: &str| {
            Expr::text(
                text.trim()
                    .trim_matches(['\'', '`', '"', '“', '”', '‘', '’']),
            )
        };
        let mut readings = vec![without_quotes(word)];
        if is_alone {
            self.take_while(|c| c != '\n');
            readings.push(without_quotes(&self.text[start..self.at]));
        }
        Expr::Either(readings)
    }
}

/// The content of a quoted string, with its escapes undone if they are valid.
fn unquote(quoted: &str) -> String {
    serde_json::from_str(quoted).unwrap_or_else(|_| {
        quoted
            .get(1..quoted.len() - 1)
            .unwrap_or_default()
            .to_owned()
    })
}
