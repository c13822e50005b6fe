//! A terminal's colour codes, which can stand in the middle of a word.

use std::sync::LazyLock;

use regex::Regex;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").unwrap());

pub fn without_colours(text: &str) -> String {
    COLOUR.replace_all(text, "").into_owned()
}
