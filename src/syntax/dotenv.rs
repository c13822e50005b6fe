//! Dotenv, properties and INI files.

use super::node::{Node, Scalar, range_in};
use super::pair;

pub fn parse(text: &str) -> Option<Node> {
    let mut entries = Vec::new();
    for line in text.lines().map(str::trim) {
        let is_section = line.starts_with('[') && line.ends_with(']');
        let is_unset = line
            .strip_suffix('=')
            .is_some_and(|key| key.trim_end().bytes().all(pair::is_key_byte));
        if line.is_empty() || line.starts_with(['#', ';']) || is_section || is_unset {
            continue;
        }
        let (key, value) = pair::split(line)?;
        // Readers differ on whether ` #` starts a comment.
        let before_comment = value.split_once(" #").map(|(before, _)| before.trim_end());
        for value in [Some(value), before_comment]
            .into_iter()
            .flatten()
            .map(pair::unquote)
        {
            let scalar = Scalar {
                value: value.into(),
                range: range_in(text, value),
                needs_quotes: false,
                markup: None,
            };
            entries.push((key.to_owned(), Node::Scalar(scalar)));
        }
    }
    (!entries.is_empty()).then_some(Node::Map(entries))
}
