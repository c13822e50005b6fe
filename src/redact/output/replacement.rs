//! The text that stands in for a secret, in each notation.

use serde_json::Value;

use crate::redact::span::Style;
use crate::syntax::unquote;

pub struct Replacement {
    text: String,
    as_json: String,
    /// As JSON that is itself inside a JSON string.
    as_nested_json: String,
}

impl Replacement {
    pub fn new(text: String) -> Self {
        let as_json = Value::from(&*text).to_string();
        Self {
            as_nested_json: Value::from(&*as_json).to_string(),
            as_json,
            text,
        }
    }

    /// For `--explain`.
    pub fn numbered(&self, number: usize) -> Self {
        Self::new(format!("{}[{number}]", self.text))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn in_style(&self, style: Style) -> &[u8] {
        match style {
            Style::Text | Style::Unquoted => self.text.as_bytes(),
            Style::InJsonString => unquote(&self.as_json).as_bytes(),
            Style::JsonNumber => self.as_json.as_bytes(),
            Style::NumberInJsonString => unquote(&self.as_nested_json).as_bytes(),
        }
    }
}
