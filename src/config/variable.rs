//! What a `variable` block declares.

use std::path::Path;

use serde_json::{Value, json};

use super::tree::{Expr, to_value};

#[derive(Default)]
pub struct Variable<'a> {
    pub is_sensitive: bool,
    pub is_ephemeral: bool,
    pub is_used: bool,
    /// Its default takes the place of a null.
    pub refuses_null: bool,
    pub defaults: Vec<(&'a Path, &'a Expr)>,
    pub description: Option<&'a str>,
    pub kind: Option<&'a Expr>,
}

impl Variable<'_> {
    pub fn is_marked(&self) -> bool {
        self.is_sensitive || self.is_ephemeral
    }

    /// `string`, `number`, `map` and so on.
    pub fn type_name(&self) -> Option<&str> {
        match self.kind? {
            Expr::Reference(name, _) | Expr::Call(name, _) => Some(name),
            other => other.as_str(),
        }
    }

    /// The default of each `optional(TYPE, DEFAULT)` in its type, under the attribute's name.
    pub fn optional_defaults(&self) -> Value {
        let mut defaults = Vec::new();
        let mut look = |key: &str, part: &Expr| {
            if let Expr::Call(name, arguments) = part
                && let ("optional", [_, default]) = (&**name, &arguments[..])
            {
                defaults.push(json!({ key: to_value(default) }));
            }
        };
        self.kind.inspect(|kind| kind.walk("", &mut look));
        defaults.into()
    }

    pub fn has_optional_attributes(&self) -> bool {
        let mut has_any = false;
        let mut look = |_: &str, part: &Expr| {
            has_any |= matches!(part, Expr::Call(name, _) if name == "optional");
        };
        self.kind.inspect(|kind| kind.walk("", &mut look));
        has_any
    }
}
