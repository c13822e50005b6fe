//! Matches values against the tables of shapes.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::names;
use super::tables::{
    CODE_PATTERNS, HARMLESS_PATTERNS, HOST, ID_PATTERNS, LOCATOR_PATTERNS, PLACEHOLDER_PATTERNS,
    REFERENCE_PATTERNS, VERSION, ValuePattern,
};

pub static CODE: Matcher = Matcher::new(CODE_PATTERNS);
pub static HARMLESS: Matcher = Matcher::new(HARMLESS_PATTERNS);
pub static IDS: Matcher = Matcher::new(ID_PATTERNS);
pub static LOCATORS: Matcher = Matcher::new(LOCATOR_PATTERNS);
pub static PLACEHOLDERS: Matcher = Matcher::new(PLACEHOLDER_PATTERNS);
pub static REFERENCES: Matcher = Matcher::new(REFERENCE_PATTERNS);

/// Matches whole texts against a table, which is compiled when it is first needed.
pub struct Matcher {
    rows: &'static [ValuePattern],
    /// One expression for all the rows that count under the same keys.
    compiled: OnceLock<Vec<(&'static str, OnceLock<Regex>)>>,
}

impl Matcher {
    pub const fn new(rows: &'static [ValuePattern]) -> Self {
        let compiled = OnceLock::new();
        Self { rows, compiled }
    }

    pub fn matches(&self, key: &str, text: &str) -> bool {
        let groups = self.compiled.get_or_init(|| {
            let mut keys: Vec<&str> = self.rows.iter().map(|row| row.under).collect();
            keys.sort_unstable();
            keys.dedup();
            keys.into_iter()
                .map(|under| (under, OnceLock::new()))
                .collect()
        });
        let mut groups = groups
            .iter()
            .filter(|(under, _)| under.is_empty() || names::ends_in(key, under));
        groups.any(|(under, regex)| {
            regex
                .get_or_init(|| self.compile(under))
                .is_match(text.as_bytes())
        })
    }

    fn compile(&self, under: &str) -> Regex {
        let rows = self.rows.iter().filter(|row| row.under == under);
        let any = rows.map(|row| row.pattern).collect::<Vec<_>>().join("|");
        let any = any.replace("HOST", HOST).replace("VERSION", VERSION);
        let mut builder = RegexBuilder::new(&format!("^({any})$"));
        builder.unicode(false).ignore_whitespace(true);
        builder.build().expect("a built-in pattern is valid")
    }
}
