//! The address of a resource instance, taken apart.

use crate::syntax::pair;

#[derive(Default)]
pub struct Address {
    /// Without its instance keys, as the configuration has it.
    pub unkeyed: String,
    pub keys: Vec<String>,
}

impl Address {
    pub fn parse(text: &str) -> Self {
        let (mut address, mut rest) = (Self::default(), text);
        while let Some((before, after)) = rest.split_once('[') {
            let quoted = after
                .starts_with('"')
                .then(|| pair::closing_quote(after.as_bytes(), 0))
                .flatten()
                .unwrap_or(0);
            let end = after[quoted..]
                .find(']')
                .map_or(after.len(), |length| quoted + length);
            address.unkeyed += before;
            address.keys.push(pair::unquote(&after[..end]).to_owned());
            rest = after.get(end + 1..).unwrap_or_default();
        }
        address.unkeyed += rest;
        address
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
