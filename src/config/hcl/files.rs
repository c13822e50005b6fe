//! Picks the reader for a file or a value, and salvages what does not parse.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{json_syntax, parser, salvage};
use crate::config::tree::{Body, Expr, is_constant, to_value};
use crate::files;

/// The assignments in a variables or backend file.
pub struct VariablesFile {
    pub assignments: Vec<(String, Expr)>,
    /// The engine will reject it, and quote it.
    pub is_broken: bool,
    /// The line from which it does not parse.
    pub fault: Option<usize>,
}

pub fn is_json(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "json")
}

/// The file's content and, if it does not parse, the line of the fault.
pub fn parse_configuration(path: &Path, text: &str) -> Result<(Body, Option<usize>)> {
    let (body, fault) = if is_json(path) {
        (json_syntax::body(text), json_syntax::fault(text))
    } else {
        match parser::parse_body(text) {
            Ok(body) => (Ok(body), None),
            Err(line) => (salvage::configuration(text), Some(line)),
        }
    };
    let body = body.with_context(|| format!("can't read {}", files::shown(path)))?;
    Ok((body, fault))
}

/// In a broken file, only the names for which `is_wanted` holds are looked for.
pub fn parse_variables(
    path: &Path,
    text: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<VariablesFile> {
    let (mut assignments, is_data, fault) = if is_json(path) || text.trim_start().starts_with('{') {
        match (json_syntax::fault(text), salvage::data(text)?) {
            (None, Expr::Object(entries)) => {
                let named = |(key, value): (Expr, _)| (key.dotted(), value);
                (entries.into_iter().map(named).collect(), true, None)
            }
            (fault, _) => (Vec::new(), false, fault),
        }
    } else {
        match parser::parse_body(text) {
            Ok(Body {
                attributes, blocks, ..
            }) => {
                // `word = hunter2` parses, as a reference.
                let are_constant = attributes.iter().all(|(_, expr)| is_constant(expr));
                (attributes, are_constant && blocks.is_empty(), None)
            }
            Err(line) => (Vec::new(), false, Some(line)),
        }
    };
    if !is_data {
        // Terraform takes a file with lone carriage returns for one line, and quotes all of it.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        assignments.extend(salvage::assignments(&text, is_wanted)?);
    }
    Ok(VariablesFile {
        assignments,
        is_broken: !is_data,
        fault,
    })
}

/// What a value from the command line, the environment or a prompt may stand for.
pub fn parse_value(text: &str, type_name: Option<&str>) -> Result<Vec<Value>> {
    let is_bracketed = text.trim_start().starts_with(['[', '{', '"']);
    if !is_bracketed || matches!(type_name, Some("string" | "number" | "bool")) {
        return Ok(vec![text.into()]);
    }
    Ok(
        match parser::parse_expression(text.trim()).filter(is_constant) {
            Some(expr) if type_name.is_some() => vec![to_value(&expr)],
            Some(expr) => vec![to_value(&expr), text.into()],
            None => vec![to_value(&salvage::data(text)?), text.into()],
        },
    )
}
