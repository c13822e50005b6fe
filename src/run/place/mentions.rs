//! Finds where the engine's output names one of some blocks.

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;

use crate::redact::plain_text;
use crate::syntax::Address;

pub struct Mentions {
    is_empty: bool,
    /// Without one, every text counts as a mention.
    finder: Option<AhoCorasick>,
}

/// How a heading, a progress line, a diagnostic or a log entry names the block at `address`.
fn spellings(address: &Address) -> Vec<String> {
    match address.in_module().rsplit('.').collect::<Vec<_>>()[..] {
        [name, "provider"] => vec![
            format!("provider \"{name}\""),
            format!("/{name}\"]"),
            format!("with {name}_"),
            format!(".{name}_"),
            format!("provider-{name}"),
        ],
        [name, "output"] if address.unkeyed() == address.in_module() => {
            vec![format!("output \"{name}\""), "Changes to Outputs:".into()]
        }
        // The keys of its instances are in the address of all that is inside.
        [name, "module"] => vec![format!("module \"{name}\""), format!("module.{name}[")],
        [name, kind @ ("check" | "output" | "variable")] => {
            vec![format!("{kind} \"{name}\"")]
        }
        [name, kind, ..] => vec![
            format!("{kind}.{name}"),
            format!("\"{kind}\" \"{name}\""),
            format!("_type={kind}"),
        ],
        ["import"] => [
            "in import",
            ": Preparing import...",
            ": Refreshing state...",
            ": Refresh complete",
        ]
        .map(Into::into)
        .into(),
        ["locals"] => vec!["in locals".into(), "\"locals\"".into()],
        _ => Vec::new(),
    }
}

impl Mentions {
    pub fn of<'a>(addresses: impl IntoIterator<Item = &'a Address>) -> Self {
        let spellings: Vec<String> = addresses.into_iter().flat_map(spellings).collect();
        Self {
            is_empty: spellings.is_empty(),
            finder: AhoCorasick::new(spellings).ok(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    pub fn are_in(&self, bytes: &[u8]) -> bool {
        if self.is_empty {
            return false;
        }
        let text = match bytes.starts_with(b"{") {
            true => bytes.replace("\\\"", "\""),
            false => plain_text(bytes),
        };
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let is_whole = |end: usize| {
            !text[end - 1].is_ascii_alphanumeric() || !text.get(end).is_some_and(is_in_name)
        };
        self.finder.as_ref().is_none_or(|finder| {
            finder
                .find_overlapping_iter(&text)
                .any(|hit| is_whole(hit.end()))
        })
    }
}
