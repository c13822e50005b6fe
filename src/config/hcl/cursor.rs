//! A place in HCL text, and the smallest things that can be read there.

use unicode_ident::{is_xid_continue, is_xid_start};

use crate::limits::NESTING;

/// Each method that reads something gives `None` at a fault, and leaves the cursor there.
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// The last place whose line was asked for, and that line.
    counted: (usize, usize),
    /// True in brackets, false in a block or an object.
    skips_line_breaks: bool,
    pub depth: usize,
    /// How deep the tree of the current operation reaches.
    pub deepest: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            counted: (0, 1),
            skips_line_breaks: false,
            depth: 0,
            deepest: 0,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn line(&mut self) -> usize {
        let (from, line) = self.counted;
        let breaks = memchr::memchr_iter(b'\n', &self.text.as_bytes()[from..self.at]).count();
        self.counted = (self.at, line + breaks);
        line + breaks
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    /// Takes `wanted` if it stands right here. Inlined, that compares a byte or two and calls no `memcmp`.
    #[inline(always)]
    pub fn eat_here(&mut self, wanted: &str) -> bool {
        let is_next = self.rest().starts_with(wanted);
        self.at += if is_next { wanted.len() } else { 0 };
        is_next
    }

    /// The text from the next token on.
    pub fn peek(&mut self) -> &'a str {
        loop {
            let rest = self.rest();
            self.at += match rest.as_bytes() {
                [b' ' | b'\t', ..] => rest
                    .bytes()
                    .take_while(|byte| b" \t".contains(byte))
                    .count(),
                [b'\n', ..] | [b'\r', b'\n', ..] if self.skips_line_breaks => 1,
                [b'#', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => match rest[2..].find("*/") {
                    Some(length) => length + 4,
                    None => return rest,
                },
                _ => return rest,
            };
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, wanted: &str) -> bool {
        self.peek();
        self.eat_here(wanted)
    }

    #[inline(always)]
    pub fn expect(&mut self, wanted: &str) -> Option<()> {
        self.eat(wanted).then_some(())
    }

    /// Takes all the line breaks that come next, and says whether there were any.
    pub fn eat_line_breaks(&mut self) -> bool {
        let mut has_any = false;
        while self.eat("\n") || self.eat_here("\r\n") {
            has_any = true;
        }
        has_any
    }

    pub fn name(&mut self) -> Option<&'a str> {
        let length = name_length(self.peek());
        (length > 0).then(|| self.take(length))
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        name_length(self.peek()) == keyword.len() && self.eat_here(keyword)
    }

    /// Reads one level deeper, where line breaks may count otherwise.
    pub fn nested<T>(
        &mut self,
        skips_line_breaks: bool,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let outer = std::mem::replace(&mut self.skips_line_breaks, skips_line_breaks);
        self.depth += 1;
        let inner = (self.depth <= NESTING).then(|| read(self)).flatten();
        self.depth -= 1;
        self.skips_line_breaks = outer;
        inner
    }

    /// As `nested`, with line breaks as they are.
    pub fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.nested(self.skips_line_breaks, read)
    }

    /// Reads on the same level, with line breaks as tokens.
    pub fn with_line_breaks<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.skips_line_breaks, false);
        let inner = read(self);
        self.skips_line_breaks = outer;
        inner
    }
}

/// Of the name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if !text.starts_with(|c| is_xid_start(c) || c == '_') {
        return 0;
    }
    text.find(|c| !is_xid_continue(c) && c != '-')
        .unwrap_or(text.len())
}
