//! Takes a text apart into keys and values: JSON, YAML, dotenv, URLs and connection strings.

use serde_json::Value;

use super::node::Node;
use super::pair::Entry;
use super::pair_cursor::Separator;
use super::{connection, dotenv, json, url, yaml};

const BOM: char = '\u{feff}';

/// JSON, or YAML or dotenv of several lines.
pub fn parse_document(text: &str) -> Option<Value> {
    if let Some(json) = as_json(text)
        && let Ok(tree) = json::parse_json_tree(json)
    {
        return Some(tree);
    }
    parse_lines(text.trim_start_matches(BOM)).map(Node::into_value)
}

/// `text` from its first bracket on, if it starts as a JSON document does.
pub fn as_json(text: &str) -> Option<&str> {
    Some(text.trim_start_matches(BOM).trim_start()).filter(|json| json.starts_with(['{', '[']))
}

/// YAML or dotenv of several lines.
pub fn parse_lines(text: &str) -> Option<Node> {
    let may_be_one = text.contains('\n') && text.contains([':', '=']) && !text.starts_with("#!");
    may_be_one.then(|| dotenv::parse(text).or_else(|| yaml::parse_yaml(text)))?
}

pub fn is_json_or_yaml(text: &str) -> bool {
    dotenv::parse(text).is_none() && parse_document(text).is_some()
}

/// The fields of a URL or a connection string.
pub fn parse_fields(text: &str) -> Option<Value> {
    let may_have_any = text.contains([':', '=']) && !text.contains('\n');
    may_have_any.then(|| url::parse(text).or_else(|| connection::parse_connection_string(text)))?
}

/// YAML of one line, which may as well be a passphrase with a colon in it.
pub fn parse_one_line_yaml(text: &str) -> Option<Value> {
    let has_entry = text.starts_with(['{', '[']) && text.contains(": ")
        || Entry::read(text.as_bytes(), 0).separator == Separator::Colon;
    (has_entry && !text.contains('\n'))
        .then(|| yaml::parse_yaml(text))?
        .map(Node::into_value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any(text: &str) -> Option<Value> {
        parse_document(text)
            .or(parse_fields(text))
            .or(parse_one_line_yaml(text))
    }

    fn password_of(text: &str, key: &str) -> String {
        let tree = any(text).unwrap();
        let tree = tree.get(0).unwrap_or(&tree);
        let found = &tree[key];
        found.get(0).unwrap_or(found).as_str().unwrap().to_owned()
    }

    #[test]
    fn each_kind_of_document_gives_up_its_password() {
        for (text, key, password) in [
            ("postgres://u:p%40ss@db:5432/x", "password", "p@ss"),
            ("jdbc:mysql://db/x?user=u&password=plum", "password", "plum"),
            ("amqp://u:a/b?c@d@mq/x", "password", "a/b?c@d"),
            ("u:plum@tcp(db:3306)/x", "password", "plum"),
            ("u:plum@db.example:5432/x", "password", "plum"),
            ("jdbc:oracle:thin:u/plum@db:1521/x", "password", "plum"),
            ("word: plum", "word", "plum"),
            ("Server=db;User Id=u;Password='a;b';", "Password", "a;b"),
            ("host=db password='a b'", "password", "a b"),
            ("# env\r\nexport A=1\r\nPASS=\"a b\"\r\n", "PASS", "a b"),
            ("a: &x 007123\npin: *x\n", "pin", "007123"),
            ("\u{feff}{\"p\": \"a\\u0062\"}", "p", "ab"),
        ] {
            assert_eq!(password_of(text, key), password);
        }
    }

    #[test]
    fn a_password_is_no_document() {
        for text in ["a=b", "x:y", "QUJDRA==", "[abc", "two words", "QUJD\nRA=="] {
            assert!(any(text).is_none(), "{text}");
        }
    }
}
