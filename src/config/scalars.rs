//! The operators and functions that take known texts, numbers and switches.

use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::syntax::{parse_json_tree, parse_yaml};
use crate::value::scalar_text;
use crate::{files, limits};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// Where functions find their files, and how large one may be.
#[derive(Clone, Copy)]
pub struct FileReader<'a> {
    pub root: &'a Path,
    pub most_bytes: u64,
}

impl FileReader<'_> {
    /// One that is missing is Terraform's to report.
    pub fn bytes(self, name: &str) -> Result<Option<Vec<u8>>> {
        let at_home = name.strip_prefix("~/").zip(dirs::home_dir());
        let path = at_home.map_or_else(|| self.root.join(name), |(below, home)| home.join(below));
        let bytes = path.is_file().then(|| files::read(&path, self.most_bytes));
        bytes
            .transpose()
            .context("can't read a file whose content is sensitive")
    }

    pub fn text(self, name: &str) -> Result<Option<String>> {
        Ok(self.bytes(name)?.map(|bytes| files::decode(&bytes)))
    }
}

/// Whether the function only trims or encodes its one argument.
pub fn respells(function: &str) -> bool {
    matches!(
        function,
        "trimspace" | "chomp" | "urlencode" | "base64encode" | "tostring"
    )
}

/// Whether its result gives nothing of its arguments away.
pub fn hashes(function: &str) -> bool {
    matches!(
        function.trim_start_matches("base64"),
        "bcrypt" | "md5" | "sha1" | "sha256" | "sha512" | "uuidv5"
    )
}

/// Terraform converts `"true"` too.
pub fn truth(value: &Value) -> Option<bool> {
    scalar_text(value)?.parse().ok()
}

/// `None` where the result is not known.
pub fn call(function: &str, arguments: &[&Value], files: FileReader) -> Result<Option<Value>> {
    use Value::String as Text;
    Ok(match (function, arguments) {
        ("file", [Text(path)]) => files.text(path)?.map(Text),
        ("filebase64", [Text(path)]) => files
            .bytes(path)?
            .map(|bytes| STANDARD.encode(bytes).into()),
        ("jsondecode", [Text(text)]) => parse_json_tree(text).ok(),
        ("yamldecode", [Text(text)]) => {
            parse_yaml(text).and_then(|documents| documents.into_value().get(0).cloned())
        }
        ("base64encode", [Text(text)]) => Some(STANDARD.encode(text).into()),
        ("base64decode", [Text(text)]) => STANDARD
            .decode(text.trim())
            .ok()
            .map(|bytes| String::from_utf8_lossy(&bytes).into()),
        ("urlencode", [Text(text)]) => Some(
            utf8_percent_encode(text, ESCAPED)
                .to_string()
                .replace("%20", "+")
                .into(),
        ),
        ("lower", [Text(text)]) => Some(text.to_lowercase().into()),
        ("upper", [Text(text)]) => Some(text.to_uppercase().into()),
        ("trimspace", [Text(text)]) => Some(text.trim().into()),
        ("chomp", [Text(text)]) => Some(text.trim_end_matches(['\r', '\n']).into()),
        ("trim", [Text(text), Text(cut)]) => Some(text.trim_matches(|c| cut.contains(c)).into()),
        ("trimprefix", [Text(text), Text(cut)]) => {
            Some(text.strip_prefix(cut).unwrap_or(text).into())
        }
        ("trimsuffix", [Text(text), Text(cut)]) => {
            Some(text.strip_suffix(cut).unwrap_or(text).into())
        }
        ("startswith", [Text(text), Text(start)]) => Some(text.starts_with(start).into()),
        ("endswith", [Text(text), Text(end)]) => Some(text.ends_with(end).into()),
        ("length", [Text(text)]) if text.is_ascii() => Some(text.len().into()),
        ("replace", [Text(text), Text(old), Text(new)]) => replace(text, old, new).map(Text),
        ("split", [Text(separator), Text(text)]) if !separator.is_empty() => {
            Some(text.split(separator).collect())
        }
        ("tostring" | "tobool", [Value::Null]) => Some(Value::Null),
        ("tostring", [value]) => scalar_text(value).map(Value::from),
        ("tobool", [value]) => truth(value).map(Value::from),
        ("!", [value]) => truth(value).map(|truth| (!truth).into()),
        ("-", [value]) => operate("-", &0.into(), value),
        (operator, [left, right]) => operate(operator, left, right),
        _ => None,
    })
}

fn operate(operator: &str, left: &Value, right: &Value) -> Option<Value> {
    let whole = |value: &Value| scalar_text(value)?.parse::<i64>().ok();
    // A variable's type may convert one side, so values of different types are not compared.
    let is_equal = || match (left, right) {
        (Value::String(_), Value::String(_))
        | (Value::Bool(_), Value::Bool(_))
        | (Value::Null, _)
        | (_, Value::Null) => Some(left == right),
        (Value::Number(_), Value::Number(_)) => Some(whole(left)? == whole(right)?),
        _ => None,
    };
    Some(match operator {
        "==" => is_equal()?.into(),
        "!=" => (!is_equal()?).into(),
        "<" => (whole(left)? < whole(right)?).into(),
        "<=" => (whole(left)? <= whole(right)?).into(),
        ">" => (whole(left)? > whole(right)?).into(),
        ">=" => (whole(left)? >= whole(right)?).into(),
        "+" => whole(left)?.checked_add(whole(right)?)?.into(),
        "-" => whole(left)?.checked_sub(whole(right)?)?.into(),
        "*" => whole(left)?.checked_mul(whole(right)?)?.into(),
        _ => return None,
    })
}

/// `replace` without a regular expression, unless the result would be past the limit.
fn replace(text: &str, old: &str, new: &str) -> Option<String> {
    let is_regex = old.len() > 1 && old.starts_with('/') && old.ends_with('/');
    let growth = text.matches(old).count().saturating_mul(new.len());
    (!is_regex && growth as u64 <= limits::FILE_BYTES).then(|| text.replace(old, new))
}

/// The texts around the verbs of a layout for `format`, if all of those are plain.
pub fn between_verbs(layout: &str) -> Option<Vec<&str>> {
    let mut pieces = layout.split('%');
    let first = pieces.next();
    let others = pieces.map(|piece| piece.strip_prefix(['s', 'v', 'd']));
    [first].into_iter().chain(others).collect()
}
