//! Placeholders for the values that differ from run to run.

use std::cmp::Reverse;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Captures, Regex};
use serde_json::json;

/// A shorter text is part of other words by chance.
const SHORTEST_DISTINCTIVE: usize = 8;

/// Each pattern with its placeholder. `$1` is the text before the value, which stays.
#[rustfmt::skip]
const SHAPES: &[(&str, &str)] = &[
    (r"(\.tmp|tfsafe-(?:[a-z]+-)?)[A-Za-z0-9]{6}\b", "$1<random>"),
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?|\b\d\d:\d\d:\d\d(?:\.\d+)?", "<time>"),
    (r#"(after |\[|, )(?:\d+[hm])*[\d.]+[mµ]?s\b"#, "$1<duration>"),
    (r#"("elapsed_seconds": ?|\bpid=|127\.0\.0\.1:|localhost:)\d+"#, "$1<number>"),
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<uuid>"),
    (r"\b[0-9a-f]{8,}\b", "<id>"),
    (r"[A-Za-z0-9+/]{200,}={0,2}", "<base64>"),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |(pattern, _): &(&str, &str)| Regex::new(pattern).unwrap();
    SHAPES.iter().map(compile).collect()
});

#[derive(Default)]
pub struct Values {
    /// The text of the sample. A value in it keeps its spelling, so that a reader can find it there.
    pub fixed: String,
    pub generated: Vec<String>,
    /// What `random_pet` put after its prefix, such as `-frog`. It is short, so only whole words count.
    pub pet_names: Vec<String>,
}

impl Values {
    pub fn with_placeholders(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for form in self.generated_forms() {
            text = text.replace(&form, "<generated>");
        }
        for name in &self.pet_names {
            let word = regex::escape(name.trim_start_matches('-'));
            let whole = Regex::new(&format!(r"\b{word}\b")).unwrap();
            text = whole.replace_all(&text, "<pet>").into_owned();
        }
        for (pattern, (_, placeholder)) in PATTERNS.iter().zip(SHAPES) {
            let replace = |found: &Captures| {
                let mut replacement = String::new();
                if found[0].len() >= SHORTEST_DISTINCTIVE && self.fixed.contains(&found[0]) {
                    replacement += &found[0];
                } else {
                    found.expand(placeholder, &mut replacement);
                }
                replacement
            };
            text = pattern.replace_all(&text, replace).into_owned();
        }
        text
    }

    /// The longest comes first, since it may hold a shorter one.
    fn generated_forms(&self) -> Vec<String> {
        let mut all = Vec::new();
        for value in &self.generated {
            if value.len() >= SHORTEST_DISTINCTIVE && !self.fixed.contains(value) {
                all.extend(forms(value));
            }
        }
        all.sort_by_key(|form| Reverse(form.len()));
        all
    }
}

/// The value as it is, in base64, in a URL, and inside up to three layers of quotes.
fn forms(value: &str) -> Vec<String> {
    let mut forms = vec![value.to_owned(), STANDARD.encode(value), in_url(value)];
    let mut layer = vec![value.to_owned()];
    for _ in 0..3 {
        layer = layer.iter().flat_map(|text| in_quotes(text)).collect();
        forms.extend(layer.clone());
    }
    forms
}

/// As a plan quotes a text, and as Go's JSON does.
fn in_quotes(text: &str) -> [String; 2] {
    let quoted = json!(text).to_string();
    let plain = quoted[1..quoted.len() - 1].to_owned();
    let for_html = plain
        .replace('&', r"\u0026")
        .replace('<', r"\u003c")
        .replace('>', r"\u003e");
    [plain, for_html]
}

/// As `urlencode` writes it.
fn in_url(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}
