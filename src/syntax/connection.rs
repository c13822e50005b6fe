//! Connection strings.

use serde_json::{Map, Value};

use super::pair;
use crate::value::insert_keeping_all;

/// The fields of `Server=db;Password=…` or `host=db password=…`. It takes two to tell one from a
/// password that holds a `=`.
pub fn parse_connection_string(text: &str) -> Option<Value> {
    let fields: Vec<String> = if text.contains(';') {
        split_outside_quotes(text, ';')
    } else if text.contains(' ') {
        shlex::split(text)?
    } else {
        text.split('&').map(str::to_owned).collect()
    };
    let mut entries = Map::new();
    for field in fields
        .iter()
        .map(|field| field.trim())
        .filter(|field| !field.is_empty())
    {
        // `User Id` is one key.
        let key = field[..field.find('=')?].trim_end();
        let is_worded = |b: u8| b.is_ascii_alphabetic() || b" _-.".contains(&b);
        if key.len() < 3 || !key.bytes().all(is_worded) {
            return None;
        }
        let last_word = &field[key.rfind(' ').map_or(0, |space| space + 1)..];
        let value = pair::split(last_word).map_or("", |(_, value)| pair::unquote(value));
        let braced = value
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'));
        insert_keeping_all(&mut entries, key.into(), braced.unwrap_or(value).into());
    }
    (entries.len() > 1).then_some(Value::Object(entries))
}

fn split_outside_quotes(text: &str, separator: char) -> Vec<String> {
    let (mut closer, mut previous) = (None, separator);
    let is_separator = |c: char| {
        match (closer, previous, c) {
            (None, '=', '"' | '\'') => closer = Some(c),
            (None, '=', '{') => closer = Some('}'),
            _ if closer == Some(c) => closer = None,
            _ => {}
        }
        previous = c;
        c == separator && closer.is_none()
    };
    text.split(is_separator).map(str::to_owned).collect()
}
