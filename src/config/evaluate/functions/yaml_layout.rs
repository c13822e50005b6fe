//! `yamlencode`, laid out as Terraform does, since a script may hold it line by line.

use super::call::Call;
use super::encodings::json_text;
use crate::config::evaluate::value::{Outcome, Shape, Stop, Traced};

/// A quoted text goes on in the next line at the first space after this column.
const WIDTH: usize = 80;
/// A longer key is laid out in another way.
const LONGEST_KEY: usize = 128;

pub fn yamlencode(call: &mut Call) -> Outcome {
    let value = &call.arguments[0];
    call.values.spend(value.weight())?;
    let mut out = String::new();
    match value.shape() {
        Shape::Unknown(_) => return Err(Stop::Unknown),
        // A text of several lines that stands alone may end its document in another way.
        Shape::Text(text) if text.contains('\n') => return Err(Stop::Unknown),
        Shape::Text(_) => node(value, 2, &mut out),
        Shape::List(..) | Shape::Map(..) => node(value, 0, &mut out),
        _ => return Ok((json_text(value) + "\n...\n").into()),
    }
    .ok_or(Stop::Unknown)?;
    Ok(out.into())
}

/// Goes on from where `out` ends, and ends a line. Its own members start at the column `indent`.
fn node(value: &Traced, indent: usize, out: &mut String) -> Option<()> {
    let start_member = |at: usize, out: &mut String| {
        out.push_str(&" ".repeat(if at == 0 { 0 } else { indent }));
    };
    match value.shape() {
        Shape::List(items, _) if !items.is_empty() => {
            for (at, item) in items.iter().enumerate() {
                start_member(at, out);
                out.push_str("- ");
                node(item, indent + 2, out)?;
            }
        }
        Shape::Map(entries, _) if !entries.is_empty() => {
            for (at, member) in entries.iter().enumerate() {
                let key = member.name();
                let item = &member.value;
                let is_simple = key.len() <= LONGEST_KEY && !key.contains(char::is_control);
                start_member(at, out);
                quoted(is_simple.then_some(key)?, None, out);
                let (inner, is_below) = match item.shape() {
                    Shape::List(items, _) if !items.is_empty() => (indent, true),
                    Shape::Map(entries, _) => (indent + 2, !entries.is_empty()),
                    _ => (indent + 2, false),
                };
                *out += &if is_below {
                    format!(":\n{:inner$}", "")
                } else {
                    ": ".to_owned()
                };
                node(item, inner, out)?;
            }
        }
        Shape::Text(text) if can_be_block(text) => block(text, indent, out),
        Shape::Text(text) => {
            quoted(text, Some(indent), out);
            out.push('\n');
        }
        _ => *out += &(json_text(value) + "\n"),
    }
    Some(())
}

fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..='\u{fffd}') && !"\u{2028}\u{2029}\u{feff}".contains(c)
}

fn can_be_block(text: &str) -> bool {
    text.contains('\n')
        && text.chars().all(|c| c == '\n' || is_printable(c))
        && !text.contains(" \n")
        && !text.ends_with(' ')
}

fn block(text: &str, indent: usize, out: &mut String) {
    let depth = if text.starts_with([' ', '\n']) {
        "2"
    } else {
        ""
    };
    let ending = match text.strip_suffix('\n') {
        None => "-",
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
        Some(_) => "",
    };
    *out += &format!("|{depth}{ending}\n");
    for line in text.lines() {
        let margin = if line.is_empty() { 0 } else { indent };
        *out += &format!("{:margin$}{line}\n", "");
    }
}

/// With an `indent`, it is folded.
fn quoted(text: &str, indent: Option<usize>, out: &mut String) {
    let mut column = 1 + out.chars().rev().take_while(|&c| c != '\n').count();
    out.push('"');
    for (at, c) in text.char_indices() {
        let may_fold = c == ' ' && column > WIDTH && at > 0 && at + 1 < text.len();
        if let Some(indent) = indent.filter(|_| may_fold && !text[..at].ends_with(' ')) {
            let guard = if text[at + 1..].starts_with(' ') {
                "\\"
            } else {
                ""
            };
            *out += &format!("\n{:indent$}{guard}", "");
            column = indent + guard.len();
            continue;
        }
        let spelled = match (c, u32::from(c)) {
            ('"' | '\\' | '\n' | '\r' | '\t', _) => c.escape_default().to_string(),
            _ if is_printable(c) => c.to_string(),
            (_, code @ ..=0xff) => format!("\\x{code:02X}"),
            (_, code @ ..=0xffff) => format!("\\u{code:04X}"),
            (_, code) => format!("\\U{code:08X}"),
        };
        column += spelled.chars().count();
        *out += &spelled;
    }
    out.push('"');
}
