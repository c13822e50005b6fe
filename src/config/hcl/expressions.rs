//! Parses one expression, by recursive descent.

use std::mem;

use serde_json::Value;

use super::cursor::{Cursor, name_length};
use super::templates::{self, Token};
use crate::config::tree::{Expr, Loop};
use crate::limits::NESTING;
use crate::syntax::number_as_typed;

/// A higher number binds more tightly. An operator stands before any that it starts with.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 13] = [
    ("||", 1), ("&&", 2), ("==", 3), ("!=", 3), ("<=", 4), (">=", 4), ("<", 4), (">", 4),
    ("+", 5), ("-", 5), ("*", 6), ("/", 6), ("%", 6),
];

pub fn expression(cursor: &mut Cursor) -> Option<Expr> {
    let condition = operation(cursor, 0)?;
    if !cursor.eat("?") {
        return Some(condition);
    }
    let yes = cursor.deeper(expression)?;
    cursor.expect(":")?;
    let no = cursor.deeper(expression)?;
    Some(Expr::Choice(Box::new([condition, yes, no])))
}

/// A chain of the operators that bind more tightly than `outer`.
fn operation(cursor: &mut Cursor, outer: u8) -> Option<Expr> {
    let deepest_before = mem::replace(&mut cursor.deepest, cursor.depth);
    let mut left = operand(cursor)?;
    loop {
        let next = cursor.peek();
        // Most operands are followed by none, which one byte tells.
        let is_next = |sign: &str| {
            next.as_bytes().first() == sign.as_bytes().first() && next.starts_with(sign)
        };
        let operator = OPERATORS.iter().find(|(sign, _)| is_next(sign));
        let Some(&(sign, strength)) = operator.filter(|(_, strength)| *strength > outer) else {
            cursor.deepest = cursor.deepest.max(deepest_before);
            return Some(left);
        };
        cursor.take(sign.len());
        let right = operation(cursor, strength)?;
        // A chain deepens the tree without a bracket, and a deep tree overflows the stack.
        cursor.deepest += 1;
        left = match cursor.deepest <= NESTING {
            true => Expr::Call(sign.to_owned(), vec![left, right]),
            false => Expr::TooDeep,
        };
    }
}

fn operand(cursor: &mut Cursor) -> Option<Expr> {
    let value = match cursor.peek().as_bytes() {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => number(cursor),
        [b'-' | b'!', ..] => {
            let sign = cursor.take(1).to_owned();
            return Some(Expr::Call(sign, vec![cursor.deeper(operand)?]));
        }
        [b'"', ..] => templates::quoted(cursor, tag)?,
        [b'<', b'<', ..] => templates::heredoc(cursor, tag)?,
        [b'(', ..] => enclosed(cursor, ")", expression)?,
        [b'[', ..] => enclosed(cursor, "]", list)?,
        [b'{', ..] => enclosed(cursor, "}", object)?,
        _ => name_or_call(cursor)?,
    };
    with_steps(cursor, value)
}

fn with_steps(cursor: &mut Cursor, value: Expr) -> Option<Expr> {
    let value = match (value, steps(cursor)?) {
        (value, steps) if steps.is_empty() => return Some(value),
        (Expr::Reference(name, none), steps) if none.is_empty() => Expr::Reference(name, steps),
        (value, steps) => Expr::Access(Box::new(value), steps),
    };
    if cursor.peek().starts_with('[') {
        return cursor.deeper(|cursor| with_steps(cursor, value));
    }
    Some(value)
}

/// What stands between the bracket at the cursor and `closing`.
fn enclosed(
    cursor: &mut Cursor,
    closing: &str,
    read: impl FnOnce(&mut Cursor) -> Option<Expr>,
) -> Option<Expr> {
    cursor.take(1);
    cursor.nested(true, |cursor| read(cursor).filter(|_| cursor.eat(closing)))
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn number(cursor: &mut Cursor) -> Expr {
    let (rest, mut length) = (cursor.rest(), 1);
    // What may follow the whole part: a fraction, then an exponent.
    for marks in [&["."][..], &["e", "e+", "e-", "E", "E+", "E-", ".e", ".E"]] {
        length += digits(&rest[length..]);
        let starts_digits =
            |mark: &&&str| rest[length..].strip_prefix(**mark).map_or(0, digits) > 0;
        length += marks
            .iter()
            .find(starts_digits)
            .map_or(0, |mark| mark.len());
    }
    match number_as_typed(cursor.take(length + digits(&rest[length..]))) {
        text @ Value::String(_) => Expr::OddNumber(text),
        number => Expr::Literal(number),
    }
}

fn name_or_call(cursor: &mut Cursor) -> Option<Expr> {
    let mut name = cursor.name()?.to_owned();
    while cursor.eat("::") {
        name = format!("{name}::{}", cursor.name()?);
    }
    if cursor.peek().starts_with('(') {
        return enclosed(cursor, ")", |cursor| {
            let arguments = items(cursor, ')')?;
            let dots = if cursor.eat("...") { "..." } else { "" };
            Some(Expr::Call(name + dots, arguments))
        });
    }
    Some(match &*name {
        "null" => Expr::Literal(Value::Null),
        "true" | "false" => Expr::Literal((name == "true").into()),
        _ if name.contains(':') => return None,
        _ => Expr::Reference(name, Vec::new()),
    })
}

/// The `.name`, `[key]` and `[*]` after a value. They end before a bracket that follows the old splat
/// `.*`, since `a.*.b[0]` picks from the list of all, and not from each `b`.
fn steps(cursor: &mut Cursor) -> Option<Vec<Expr>> {
    let mut steps = Vec::new();
    let mut is_after_old_splat = false;
    loop {
        steps.push(if cursor.peek().starts_with('[') {
            if is_after_old_splat {
                return Some(steps);
            }
            enclosed(cursor, "]", |cursor| match cursor.eat("*") {
                true => Some(Expr::Splat),
                false => expression(cursor),
            })?
        } else if cursor.peek().starts_with("...") || !cursor.eat(".") {
            return Some(steps);
        } else if cursor.eat("*") {
            is_after_old_splat = true;
            Expr::Splat
        } else if let Some(name) = cursor.name() {
            Expr::text(name)
        } else {
            let index: u64 = cursor.take(digits(cursor.rest())).parse().ok()?;
            Expr::Literal(index.into())
        });
    }
}

fn items(cursor: &mut Cursor, closing: char) -> Option<Vec<Expr>> {
    let mut items = Vec::new();
    while !cursor.peek().starts_with(closing) {
        items.push(expression(cursor)?);
        if !cursor.eat(",") {
            break;
        }
    }
    items.shrink_to_fit();
    Some(items)
}

fn list(cursor: &mut Cursor) -> Option<Expr> {
    match cursor.eat_keyword("for") {
        true => for_expression(cursor, false),
        false => items(cursor, ']').map(Expr::List),
    }
}

fn object(cursor: &mut Cursor) -> Option<Expr> {
    if cursor.eat_keyword("for") {
        return for_expression(cursor, true);
    }
    let mut entries = Vec::new();
    cursor.with_line_breaks(|cursor| {
        while !cursor.peek().starts_with('}') {
            let key = key(cursor)?;
            (cursor.eat("=") || cursor.eat(":")).then_some(())?;
            entries.push((key, expression(cursor)?));
            if !(cursor.eat(",") | cursor.eat_line_breaks()) {
                break;
            }
        }
        Some(())
    })?;
    entries.shrink_to_fit();
    Some(Expr::Object(entries))
}

/// A bare name is the key itself, and no reference.
fn key(cursor: &mut Cursor) -> Option<Expr> {
    let length = name_length(cursor.peek());
    let name = &cursor.rest()[..length];
    Some(match expression(cursor)? {
        Expr::Reference(_, steps) if length > 0 && steps.is_empty() => Expr::text(name),
        Expr::Literal(_) if length > 0 => Expr::text(name),
        key => key,
    })
}

/// `KEY, VALUE in COLLECTION`, for a loop whose element is yet to be set.
fn loop_head(cursor: &mut Cursor) -> Option<Box<Loop>> {
    let (mut key_name, mut value_name) = (None, cursor.name()?.to_owned());
    if cursor.eat(",") {
        key_name = Some(mem::replace(&mut value_name, cursor.name()?.to_owned()));
    }
    cursor.eat_keyword("in").then_some(())?;
    Some(Box::new(Loop {
        key_name,
        value_name,
        collection: expression(cursor)?,
        key: None,
        element: Expr::Literal(Value::Null),
        condition: None,
        groups_by_key: false,
    }))
}

fn for_expression(cursor: &mut Cursor, makes_object: bool) -> Option<Expr> {
    let mut each = loop_head(cursor)?;
    cursor.expect(":")?;
    if makes_object {
        each.key = Some(expression(cursor)?);
        cursor.expect("=>")?;
    }
    each.element = expression(cursor)?;
    each.groups_by_key = makes_object && cursor.eat("...");
    if cursor.eat_keyword("if") {
        each.condition = Some(expression(cursor)?);
    }
    Some(Expr::For(each))
}

/// The inside of a template's `${…}`, or else of its `%{…}`.
pub fn tag(cursor: &mut Cursor, is_value: bool) -> Option<Token> {
    if is_value {
        return expression(cursor).map(Token::Value);
    }
    Some(match cursor.name()? {
        "if" => Token::If(expression(cursor)?),
        "else" => Token::Else,
        "endif" => Token::EndIf,
        "for" => Token::For(loop_head(cursor)?),
        "endfor" => Token::EndFor,
        _ => return None,
    })
}
