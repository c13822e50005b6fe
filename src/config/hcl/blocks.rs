//! Parses the attributes and blocks of a file.

use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use super::expressions::expression;
use super::templates;
use crate::config::tree::{Block, Body};

/// Up to the end of the text, or to a `}`.
pub fn body(cursor: &mut Cursor) -> Option<Body> {
    let (mut body, mut names) = (Body::default(), FxHashSet::default());
    cursor.eat_line_breaks();
    while !(cursor.peek().is_empty() || cursor.peek().starts_with('}')) {
        let name = cursor.name()?;
        if cursor.peek().starts_with('=') {
            names.insert(name).then_some(())?;
            add_attribute(cursor, name, &mut body)?;
        } else {
            body.blocks.push(block(cursor, name)?);
        }
        (cursor.eat_line_breaks() || cursor.peek().is_empty()).then_some(())?;
    }
    body.attributes.shrink_to_fit();
    body.blocks.shrink_to_fit();
    Some(body)
}

fn add_attribute(cursor: &mut Cursor, name: &str, body: &mut Body) -> Option<()> {
    cursor.expect("=")?;
    body.lines.push(cursor.line());
    body.attributes.push((name.to_owned(), expression(cursor)?));
    Some(())
}

fn block(cursor: &mut Cursor, kind: &str) -> Option<Block> {
    let (line, mut labels) = (Some(cursor.line()), Vec::new());
    while !cursor.eat("{") {
        labels.push(match cursor.name() {
            Some(name) => name.to_owned(),
            None => templates::quoted(cursor, |_, _| None)?.as_str()?.to_owned(),
        });
    }
    let body = cursor.deeper(|cursor| match cursor.eat_line_breaks() {
        true => body(cursor),
        false => body_on_one_line(cursor),
    })?;
    cursor.expect("}")?;
    Some(Block {
        kind: kind.to_owned(),
        labels,
        body,
        line,
    })
}

/// It holds one attribute at most.
fn body_on_one_line(cursor: &mut Cursor) -> Option<Body> {
    let mut body = Body::default();
    if let Some(name) = cursor.name() {
        add_attribute(cursor, name, &mut body)?;
    }
    Some(body)
}
