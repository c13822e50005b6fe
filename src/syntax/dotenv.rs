//! Dotenv, properties and INI files.

use super::node::{Node, Scalar, range_in};
use super::pair;

/// `None` if any line is no assignment.
pub fn parse(text: &str) -> Option<Node> {
    let mut entries = Vec::new();
    for line in lines_with_content(text) {
        for (key, value) in readings(line)? {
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

/// The name and value of each assignment, whatever the other lines are. A line may be read in several
/// ways: `export A=1 B=2` sets `A` to `1 B=2` for a dotenv loader, and sets two variables for a shell.
pub fn assignments_in_script(text: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for line in lines_with_content(text) {
        for (name, value) in readings(line).into_iter().flatten() {
            found.push((name.to_owned(), value.to_owned()));
        }
        for word in shlex::split(line).into_iter().flatten() {
            if let Some((name, value)) = word.trim_end_matches(';').split_once('=')
                && pair::is_variable_name(name)
            {
                found.push((name.to_owned(), value.to_owned()));
            }
        }
    }
    found.dedup();
    found
}

fn lines_with_content(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\r', '\n']).map(str::trim).filter(|line| {
        let is_section = line.starts_with('[') && line.ends_with(']');
        let is_unset = line
            .strip_suffix('=')
            .is_some_and(|key| key.trim_end().bytes().all(pair::is_key_byte));
        !(line.is_empty() || line.starts_with(['#', ';']) || is_section || is_unset)
    })
}

/// The key and value of an assignment. There may be two values, since readers differ on whether ` #`
/// starts a comment.
fn readings(line: &str) -> Option<impl Iterator<Item = (&str, &str)>> {
    let (key, value) = pair::split(line)?;
    let before_comment = value.split_once(" #").map(|(before, _)| before.trim_end());
    let values = [Some(value), before_comment].into_iter().flatten();
    Some(values.map(move |value| (key, pair::unquote(value))))
}
