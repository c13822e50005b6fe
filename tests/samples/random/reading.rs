//! What a person could read in a log. It shares no code with tfsafe, and so none of its blind spots.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;

use crate::colours::without_colours;

/// This many letters and digits in a row of a secret count as a leak.
const TELLING: usize = 12;

/// The escapes that spell punctuation with letters and digits.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\u00[0-9a-fA-F]{2}|%[2-7][0-9A-F]").unwrap());
static BASE64: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[A-Za-z0-9+/]{16,}").unwrap());

pub struct Readable {
    /// Without colours.
    pub text: String,
    views: [View; 3],
}

/// The letters and digits of all lines, run together so that wrapping hides nothing.
struct View {
    letters: String,
    line_ends: Vec<usize>,
}

/// In small letters, since a secret in another case is the same secret.
fn letters(text: &str) -> String {
    let letters = text.chars().filter(char::is_ascii_alphanumeric);
    letters.map(|one| one.to_ascii_lowercase()).collect()
}

/// Each run is decoded at every alignment, since a mask may have cut its start off.
fn inside_base64(line: &str) -> String {
    let runs = BASE64.find_iter(line).map(|run| run.as_str());
    let bytes = runs
        .flat_map(|run| (0..4).map(move |start| &run[start..]))
        .flat_map(|run| {
            let padding = "A".repeat(run.len().next_multiple_of(4) - run.len());
            STANDARD.decode(format!("{run}{padding}")).unwrap()
        });
    bytes.map(char::from).collect()
}

impl View {
    fn new(text: &str, decode: fn(&str) -> String) -> Self {
        let (mut all, mut line_ends) = (String::new(), Vec::new());
        for line in text.lines() {
            all += &letters(&decode(line));
            line_ends.push(all.len());
        }
        Self {
            letters: all,
            line_ends,
        }
    }

    fn line_of(&self, piece: &str) -> Option<usize> {
        let start = self.letters.find(piece)?;
        Some(self.line_ends.partition_point(|end| *end <= start))
    }
}

impl Readable {
    pub fn new(text: &str) -> Self {
        let text = without_colours(text);
        let views = [
            // A secret may itself hold what looks like an escape.
            View::new(&text, str::to_owned),
            View::new(&text, |line| ESCAPE.replace_all(line, "").into()),
            View::new(&text, inside_base64),
        ];
        Self { text, views }
    }

    /// A line in which a telling piece of `secret` starts.
    pub fn line_with(&self, secret: &str) -> Option<&str> {
        let secret = letters(secret);
        let mut pieces = (0..=secret.len() - TELLING).map(|start| &secret[start..][..TELLING]);
        let line = pieces.find_map(|piece| self.views.iter().find_map(|it| it.line_of(piece)))?;
        self.text.lines().nth(line)
    }
}

pub fn a_secret_is_read_through_escapes_wrapping_and_base64_but_not_from_a_short_piece() {
    let secret = "Vq7m<Z2k\"Tr9x&Wp4L";
    let encoded = STANDARD.encode(format!("to {secret}"));
    for shown in [
        r#"Vq7m\\u003cZ2k\\\"Tr9x\\u0026Wp4L"#,
        "Vq7m%3CZ2k%22Tr9x%26Wp4L",
        "Vq7m<Z2k\n│ \x1b[0m\"Tr9x&Wp4L",
        &encoded[1..],
    ] {
        let readable = Readable::new(&format!("first\n{shown}\nlast"));
        assert_eq!(readable.line_with(secret), shown.lines().next());
    }
    assert_eq!(Readable::new("Vq7m<Z2k\"Tr9x&").line_with(secret), None);
}
