//! `jsonencode` and `yamlencode`, laid out as Terraform does, since a script may hold them line by line.

use super::value::{Exact, HOLE};

/// A quoted text goes on in the next line at the first space after this column.
const WIDTH: usize = 80;
/// A longer key is laid out in another way.
const LONGEST_KEY: usize = 128;

pub fn json(value: &Exact) -> String {
    let text = value.to_json(&HOLE.to_string()).to_string();
    let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", u32::from(c)));
    "<>&\u{2028}\u{2029}".chars().fold(text, escape)
}

pub fn yaml(value: &Exact) -> Option<String> {
    let mut out = String::new();
    node(value, 0, &mut out)?;
    Some(out)
}

/// Goes on from where `out` ends, and ends a line. Its own members start at the column `indent`.
fn node(value: &Exact, indent: usize, out: &mut String) -> Option<()> {
    let start_member = |at: usize, out: &mut String| {
        out.push_str(&" ".repeat(if at == 0 { 0 } else { indent }));
    };
    match value {
        Exact::List(items, _) if !items.is_empty() => {
            for (at, item) in items.iter().enumerate() {
                start_member(at, out);
                out.push_str("- ");
                node(item, indent + 2, out)?;
            }
        }
        Exact::Map(entries, _) if !entries.is_empty() => {
            for (at, (key, item)) in entries.iter().enumerate() {
                let is_simple = key.len() <= LONGEST_KEY && !key.contains(char::is_control);
                start_member(at, out);
                quoted(is_simple.then_some(key)?, None, out);
                let (inner, is_below) = match item {
                    Exact::List(items, _) if !items.is_empty() => (indent, true),
                    Exact::Map(entries, _) => (indent + 2, !entries.is_empty()),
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
        Exact::Text(text, _) if can_be_block(text) => block(text, indent, out),
        Exact::Text(text, _) => {
            quoted(text, Some(indent), out);
            out.push('\n');
        }
        _ => *out += &(json(value) + "\n"),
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
