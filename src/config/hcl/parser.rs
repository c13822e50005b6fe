//! The ways into the parser: a file, an expression or a template, each as a whole text.

use super::cursor::Cursor;
use super::{blocks, expressions, templates};
use crate::config::tree::{Body, Expr};

/// The error is the line of the fault.
pub fn parse_body(text: &str) -> Result<Body, usize> {
    let mut cursor = Cursor::new(text);
    let body = blocks::body(&mut cursor).filter(|_| cursor.rest().is_empty());
    body.ok_or_else(|| cursor.line())
}

pub fn parse_expression(text: &str) -> Option<Expr> {
    Cursor::new(text).nested(true, |cursor| {
        expressions::expression(cursor).filter(|_| cursor.peek().is_empty())
    })
}

pub fn parse_template(text: &str) -> Option<Expr> {
    templates::file(&mut Cursor::new(text), expressions::tag)
}
