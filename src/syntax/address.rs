//! The address of a block or of one of its instances, taken apart once.

use std::fmt;

use super::pair::{closing_quote, unescape_quoted, unquote};

/// `module.shop["eu"].aws_db_instance.main[0]`. It has no `Debug`, since a key may be a secret.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    text: String,
    keys: Vec<String>,
    /// `None` if it has no keys.
    without_keys: Option<Box<WithoutKeys>>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct WithoutKeys {
    text: String,
    /// Where each key ends in the address.
    key_ends: Vec<usize>,
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Address {
    pub fn parse(text: impl Into<String>) -> Self {
        let text = text.into();
        let mut keys = Vec::new();
        let mut unkeyed = WithoutKeys::default();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once('[') {
            let quoted = after
                .starts_with('"')
                .then(|| closing_quote(after.as_bytes(), 0))
                .flatten()
                .unwrap_or(0);
            let end = after[quoted..]
                .find(']')
                .map_or(after.len(), |length| quoted + length);
            let key = unescape_quoted(unquote(&after[..end]));
            keys.push(key.replace("$${", "${").replace("%%{", "%{"));
            rest = after.get(end + 1..).unwrap_or_default();
            unkeyed.text += before;
            unkeyed.key_ends.push(text.len() - rest.len());
        }
        let mut without_keys = None;
        if !keys.is_empty() {
            unkeyed.text += rest;
            without_keys = Some(Box::new(unkeyed));
        }
        Self {
            text,
            keys,
            without_keys,
        }
    }

    /// As Terraform prints it.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Without its instance keys, as the configuration has it.
    pub fn unkeyed(&self) -> &str {
        self.without_keys
            .as_ref()
            .map_or(&self.text, |one| &one.text)
    }

    /// Those of its modules, and its own.
    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    /// The module calls and the resource in it that have a key, each with that key as its last.
    pub fn keyed_parts(&self) -> impl Iterator<Item = Self> {
        let ends = self.without_keys.iter().flat_map(|one| &one.key_ends);
        ends.map(|&end| Self::parse(&self.text[..end]))
    }

    /// `TYPE` or `data.TYPE`.
    pub fn kind(&self) -> &str {
        self.in_module().rsplit_once('.').unwrap_or_default().0
    }

    /// Without `data.` or the like.
    pub fn resource_type(&self) -> &str {
        self.kind().rsplit('.').next().unwrap_or_default()
    }

    /// The name of an output, a local or a variable, which is one value and no block of arguments.
    pub fn name_of_value(&self) -> Option<&str> {
        match self.in_module().split_once('.')? {
            ("output" | "local" | "var", name) => Some(name),
            _ => None,
        }
    }

    pub fn is_data_source(&self) -> bool {
        self.in_module().starts_with("data.")
    }

    pub fn is_remote_state(&self) -> bool {
        self.kind() == "data.terraform_remote_state"
    }

    pub fn is_ephemeral(&self) -> bool {
        self.in_module().starts_with("ephemeral.")
    }

    /// `TYPE.NAME` or `data.TYPE.NAME`.
    pub fn in_module(&self) -> &str {
        let mut rest = self.unkeyed();
        while let Some((_, below)) = rest
            .strip_prefix("module.")
            .and_then(|call| call.split_once('.'))
        {
            rest = below;
        }
        rest
    }
}
