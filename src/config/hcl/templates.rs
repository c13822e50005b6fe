//! Parses strings, heredocs and template files: first into tokens, then into a tree.

use std::{mem, vec};

use super::cursor::{Cursor, name_length};
use crate::config::tree::{Expr, Loop};

#[derive(Clone, Copy, PartialEq)]
enum End<'a> {
    Quote,
    /// The line of a heredoc's delimiter.
    Line(&'a str),
    File,
}

pub enum Token {
    /// In pieces, which are its lines unless it is in quotes. A `~` reaches only the nearest piece.
    Text(Vec<String>),
    Value(Expr),
    If(Expr),
    Else,
    EndIf,
    For(Box<Loop>),
    EndFor,
}

/// Reads what is inside `${…}` if given `true`, or else inside `%{…}`.
type ReadTag = fn(&mut Cursor, bool) -> Option<Token>;

pub fn quoted(cursor: &mut Cursor, read_tag: ReadTag) -> Option<Expr> {
    cursor.expect("\"")?;
    let tokens = tokens(cursor, End::Quote, read_tag)?;
    tree(cursor, tokens)
}

pub fn heredoc(cursor: &mut Cursor, read_tag: ReadTag) -> Option<Expr> {
    cursor.expect("<<")?;
    let is_indented = cursor.eat_here("-");
    let delimiter = cursor.take(name_length(cursor.rest()));
    (!delimiter.is_empty() && (cursor.eat_here("\n") || cursor.eat_here("\r\n"))).then_some(())?;
    let mut tokens = tokens(cursor, End::Line(delimiter), read_tag)?;
    if is_indented {
        remove_indentation(&mut tokens);
    }
    tree(cursor, tokens)
}

pub fn file(cursor: &mut Cursor, read_tag: ReadTag) -> Option<Expr> {
    let tokens = tokens(cursor, End::File, read_tag)?;
    tree(cursor, tokens)
}

fn tokens(cursor: &mut Cursor, end: End, read_tag: ReadTag) -> Option<Vec<Token>> {
    let (mut tokens, mut strips_next) = (Vec::new(), false);
    loop {
        let (mut pieces, is_last) = text(cursor, end, tokens.is_empty())?;
        if let Some(first) = pieces.first_mut().filter(|_| strips_next) {
            *first = first.trim_start().to_owned();
        }
        let is_value = !is_last && cursor.take(2) == "${";
        if !is_last
            && cursor.eat_here("~")
            && let Some(last) = pieces.last_mut()
        {
            last.truncate(last.trim_end().len());
        }
        tokens.extend((!pieces.is_empty()).then_some(Token::Text(pieces)));
        if is_last {
            return Some(tokens);
        }
        tokens.push(cursor.nested(true, |cursor| {
            let token = read_tag(cursor, is_value)?;
            strips_next = cursor.eat("~}");
            (strips_next || cursor.eat("}")).then_some(token)
        })?);
    }
}

/// The pieces up to the next `${` or `%{`, and whether the template ends there instead.
fn text(cursor: &mut Cursor, end: End, mut starts_line: bool) -> Option<(Vec<String>, bool)> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let is_last = loop {
        if let (End::Line(delimiter), true) = (end, mem::take(&mut starts_line)) {
            let (line, _) = cursor.rest().split_once('\n')?;
            if line.trim() == delimiter {
                cursor.take(line.len());
                break true;
            }
        }
        let rest = cursor.rest();
        let special = rest.bytes().position(|byte| b"$%\\\"\r\n".contains(&byte));
        piece += cursor.take(special.unwrap_or(rest.len()));
        match (cursor.rest().as_bytes(), end) {
            ([], End::File) => break true,
            ([], _) | ([b'\r' | b'\n', ..], End::Quote) => return None,
            ([b'$' | b'%', b'{', ..], _) => break false,
            ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => piece += &cursor.take(3)[1..],
            ([b'\\', ..], End::Quote) => piece.push(escape(cursor)?),
            ([b'"', ..], End::Quote) => break cursor.eat_here("\""),
            ([b'\n', ..], _) => {
                pieces.push(mem::take(&mut piece) + cursor.take(1));
                starts_line = true;
            }
            _ => piece += cursor.take(1),
        }
    };
    pieces.extend((!piece.is_empty()).then_some(piece));
    Some((pieces, is_last))
}

fn escape(cursor: &mut Cursor) -> Option<char> {
    let rest = cursor.rest();
    let code = |length: usize| {
        let hex = rest.get(2..length).filter(|hex| !hex.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, length))
    };
    let (letter, length) = match rest.as_bytes().get(1)? {
        b'n' => ('\n', 2),
        b'r' => ('\r', 2),
        b't' => ('\t', 2),
        &byte @ (b'"' | b'\\') => (byte.into(), 2),
        b'u' => code(6)?,
        b'U' => code(10)?,
        _ => return None,
    };
    cursor.take(length);
    Some(letter)
}

/// Terraform does this after applying `~`, so a line whose break that has removed keeps its indentation.
fn remove_indentation(tokens: &mut [Token]) {
    let (mut lines, mut least, mut starts_line) = (Vec::new(), usize::MAX, true);
    for token in tokens {
        let Token::Text(pieces) = token else {
            if mem::take(&mut starts_line) {
                least = 0;
            }
            continue;
        };
        for piece in pieces {
            let ends_line = piece.ends_with('\n');
            if mem::replace(&mut starts_line, ends_line) && !(ends_line && piece.trim().is_empty())
            {
                least = least.min(piece.chars().take_while(|c| c.is_whitespace()).count());
                lines.push(piece);
            }
        }
    }
    for line in lines {
        *line = line.chars().skip(least).collect();
    }
}

fn tree(cursor: &mut Cursor, tokens: Vec<Token>) -> Option<Expr> {
    match section(cursor, &mut tokens.into_iter())? {
        (whole, None) => Some(whole),
        _ => None,
    }
}

/// The parts up to an `else`, `endif` or `endfor`, and that token.
fn section(
    cursor: &mut Cursor,
    tokens: &mut vec::IntoIter<Token>,
) -> Option<(Expr, Option<Token>)> {
    let mut parts = Vec::new();
    let end = loop {
        let token = tokens.next();
        let mut inner = || {
            let (inner, end) = cursor.deeper(|cursor| section(cursor, tokens))?;
            // Only at the top does a lone interpolation keep its type.
            let is_text = inner.as_str().is_some() || matches!(inner, Expr::Template(_));
            Some((
                if is_text {
                    inner
                } else {
                    Expr::Template(vec![inner])
                },
                end,
            ))
        };
        parts.push(match token {
            Some(Token::Text(pieces)) => Expr::Literal(pieces.concat().into()),
            Some(Token::Value(value)) => value,
            Some(Token::If(condition)) => {
                let (yes, end) = inner()?;
                let (no, end) = match end {
                    Some(Token::Else) => inner()?,
                    end => (Expr::text(""), end),
                };
                matches!(end?, Token::EndIf).then_some(())?;
                Expr::Choice(Box::new([condition, yes, no]))
            }
            Some(Token::For(mut each)) => {
                let (element, Some(Token::EndFor)) = inner()? else {
                    return None;
                };
                each.element = element;
                Expr::Call("join".into(), vec![Expr::text(""), Expr::For(each)])
            }
            end => break end,
        });
    };
    let whole = match parts.len() {
        0 => Expr::text(""),
        1 => parts.remove(0),
        _ => Expr::Template(parts),
    };
    Some((whole, end))
}
