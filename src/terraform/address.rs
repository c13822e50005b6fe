//! The address of a resource instance, taken apart.

use crate::syntax::{closing_quote, unescape_quoted, unquote};

#[derive(Clone, Default, PartialEq)]
pub struct Address {
    /// Without its instance keys, as the configuration has it.
    pub unkeyed: String,
    pub keys: Vec<String>,
    /// Where each key was in `unkeyed`.
    key_places: Vec<usize>,
}

impl Address {
    pub fn parse(text: &str) -> Self {
        let (mut address, mut rest) = (Self::default(), text);
        while let Some((before, after)) = rest.split_once('[') {
            let quoted = after
                .starts_with('"')
                .then(|| closing_quote(after.as_bytes(), 0))
                .flatten()
                .unwrap_or(0);
            let end = after[quoted..]
                .find(']')
                .map_or(after.len(), |length| quoted + length);
            address.unkeyed += before;
            let key = unescape_quoted(unquote(&after[..end]));
            address
                .keys
                .push(key.replace("$${", "${").replace("%%{", "%{"));
            address.key_places.push(address.unkeyed.len());
            rest = after.get(end + 1..).unwrap_or_default();
        }
        address.unkeyed += rest;
        address
    }

    /// The module calls and the resource in it that have a key, each with that key as its last.
    pub fn keyed_parts(&self) -> impl Iterator<Item = Self> {
        let places = self.key_places.iter().enumerate();
        places.map(|(index, &end)| Self {
            unkeyed: self.unkeyed[..end].to_owned(),
            keys: self.keys[..=index].to_vec(),
            key_places: self.key_places[..=index].to_vec(),
        })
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
        let mut rest = &*self.unkeyed;
        while let Some((_, below)) = rest
            .strip_prefix("module.")
            .and_then(|call| call.split_once('.'))
        {
            rest = below;
        }
        rest
    }
}
