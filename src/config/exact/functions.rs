//! Operators, and the functions that give a text, a number or a switch.

use std::iter;

use md5::Md5;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::operations::{are_equal, concatenate, has_parts, open_result};
use super::value::{Exact, HOLE, Outcome, Type, UnknownCause};
use super::{collections, decode, encode};
use crate::config::scalars::{self, FileReader};

/// These change each character, or an end, so a hole in their first argument stays where it is.
#[rustfmt::skip]
const KEEP_HOLES: [&str; 8] = [
    "chomp", "lower", "replace", "trim", "trimprefix", "trimspace", "trimsuffix", "upper",
];
/// The others for which `scalars::call` gives just what Terraform does.
#[rustfmt::skip]
const NEED_KNOWN_TEXT: [&str; 15] = [
    "base64decode", "base64encode", "endswith", "filebase64", "length", "split", "startswith",
    "urlencode", "<", "<=", ">", ">=", "+", "-", "*",
];

pub fn call(function: &str, arguments: &[Exact], files: FileReader) -> Outcome {
    let any = || Type::Any.into();
    let result = match (function, arguments) {
        ("sensitive" | "nonsensitive", [value]) => Some(Ok(value.clone())),
        ("tostring", [value]) => Some(value.converted(&Type::String)),
        ("tonumber", [value]) => Some(value.converted(&Type::Number)),
        ("tobool", [value]) => Some(value.converted(&Type::Bool)),
        ("tolist", [value]) => Some(value.converted(&Type::List(any()))),
        ("toset", [value]) => Some(value.converted(&Type::Set(any()))),
        ("tomap", [value]) => Some(value.converted(&Type::Map(any()))),
        ("yamlencode", [Exact::Open(_)]) => Some(Ok(Exact::open_structure(arguments))),
        ("join", [separator, Exact::List(items, _)]) => {
            let parts = items
                .iter()
                .flat_map(|item| [separator.clone(), item.clone()]);
            Some(concatenate(&Vec::from_iter(parts.skip(1))))
        }
        (_, [text]) if scalars::hashes(function) && !text.causes().is_empty() => {
            let causes = text.causes().into_iter();
            Some(Ok(Exact::open(
                &[],
                causes.filter(|cause| *cause != UnknownCause::Structure),
            )))
        }
        ("format", [layout, values @ ..]) => format(layout, values),
        _ => collections::call(function, arguments)
            .or_else(|| of_one_value(function, arguments, files).map(Ok)),
    };
    result.unwrap_or_else(|| {
        let waits_only = arguments
            .iter()
            .any(|value| value.is_open() || !value.causes().is_empty() && !has_parts(value));
        let name = match function.starts_with(char::is_alphabetic) {
            true => format!("{function}()"),
            false => format!("the operator {function}"),
        };
        Ok(open_result(arguments, (!waits_only).then_some(name)))
    })
}

fn of_one_value(function: &str, arguments: &[Exact], files: FileReader) -> Option<Exact> {
    let text = |text: &str| Exact::text_from(text, arguments);
    let wholes = || {
        arguments
            .iter()
            .map(Exact::as_whole)
            .collect::<Option<Vec<i64>>>()
    };
    Some(match (function, arguments) {
        ("jsonencode", [value]) if !value.is_open() => text(&encode::json(value)),
        ("yamlencode", [value]) if value.is_collection() => text(&encode::yaml(value)?),
        ("jsondecode", [Exact::Text(text, _)]) => decode::json(text, arguments)?,
        ("yamldecode", [Exact::Text(text, _)]) => decode::yaml(text, arguments)?,
        ("file", [path]) => text(str::from_utf8(&files.bytes(path.known_text()?).ok()??).ok()?),
        ("md5" | "sha256" | "filemd5" | "filesha256", [input]) => {
            let bytes = match function.starts_with("file") {
                true => files.bytes(input.known_text()?).ok()??,
                false => input.known_text()?.into(),
            };
            let hash = match function.ends_with("md5") {
                true => Md5::digest(bytes).to_vec(),
                false => Sha256::digest(bytes).to_vec(),
            };
            text(&String::from_iter(
                hash.iter().map(|byte| format!("{byte:02x}")),
            ))
        }
        ("indent", [width, inner]) => {
            let margin = " ".repeat(u8::try_from(width.as_whole()?).ok()?.into());
            text(&inner.spelling()?.replace('\n', &format!("\n{margin}")))
        }
        ("substr", [inner, start, length]) => {
            let rest = inner.known_text().filter(|inner| inner.is_ascii())?;
            let rest = rest.get(usize::try_from(start.as_whole()?).ok()?..)?;
            let length = usize::try_from(length.as_whole()?).unwrap_or(usize::MAX);
            text(&rest[..length.min(rest.len())])
        }
        ("==" | "!=", [left, right]) => Exact::Bool(are_equal(left, right)? == (function == "==")),
        ("&&" | "||", [left, right]) => {
            let (truths, decisive) = ([left.as_truth(), right.as_truth()], function == "||");
            match truths.contains(&Some(decisive)) {
                true => Exact::Bool(decisive),
                false => truths[0].and(truths[1]).map(Exact::Bool)?,
            }
        }
        ("!", [value]) => Exact::Bool(!value.as_truth()?),
        ("-", [value]) => Exact::whole(value.as_whole()?.checked_neg()?),
        ("/" | "%", [left, right]) => {
            let (left, right) = (left.as_whole()?, right.as_whole()?);
            match (function, left.checked_rem(right)?) {
                ("%", rest) => Exact::whole(rest),
                (_, 0) => Exact::whole(left / right),
                _ => return None,
            }
        }
        ("min", _) => Exact::whole(wholes()?.into_iter().min()?),
        ("max", _) => Exact::whole(wholes()?.into_iter().max()?),
        ("ceil" | "floor", [value]) => Exact::whole(value.as_whole()?),
        _ => of_texts(function, arguments, files)?,
    })
}

fn of_texts(function: &str, arguments: &[Exact], files: FileReader) -> Option<Exact> {
    let (first, others) = arguments.split_first()?;
    let first = match KEEP_HOLES.contains(&function) {
        true => first.spelling()?,
        false => first
            .known_text()
            .filter(|_| NEED_KNOWN_TEXT.contains(&function))?,
    };
    // Go and Rust differ in the case of some letters, such as ß.
    if matches!(function, "lower" | "upper") && first.chars().any(|c| !c.is_ascii() && c != HOLE) {
        return None;
    }
    let texts = iter::once(Some(first)).chain(others.iter().map(Exact::known_text));
    let texts: Vec<Value> = texts
        .map(|text| text.map(Value::from))
        .collect::<Option<_>>()?;
    match scalars::call(function, &Vec::from_iter(&texts), files).ok()?? {
        Value::String(text) => Some(Exact::text_from(&text, arguments)),
        list @ Value::Array(_) => Some(Exact::of_json(&list, &Type::List(Type::String.into()))),
        scalar => Some(Exact::of_json(&scalar, &Type::Any)),
    }
}

/// Only with the plain verbs, which put a value in as it is.
fn format(layout: &Exact, values: &[Exact]) -> Option<Outcome> {
    let layout = layout.known_text()?;
    let literals = scalars::between_verbs(layout).filter(|all| all.len() == values.len() + 1)?;
    let mut parts = vec![Exact::text(literals[0])];
    for ((verb, literal), value) in layout.split('%').zip(literals).skip(1).zip(values) {
        let is_plain = match (&verb[..1], value) {
            (_, Exact::Open(_)) | ("s" | "v", Exact::Text(..) | Exact::Bool(_)) => true,
            ("s", Exact::Number(_)) => true,
            ("d", Exact::Number(_)) => value.as_whole().is_some(),
            // `%v` gives a larger number an exponent.
            ("v", Exact::Number(_)) => value
                .as_whole()
                .is_some_and(|whole| whole.abs() < 1_000_000),
            _ => false,
        };
        parts.extend([is_plain.then(|| value.clone())?, Exact::text(literal)]);
    }
    Some(concatenate(&parts))
}
