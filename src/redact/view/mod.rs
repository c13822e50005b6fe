//! Rewritten copies of the output, each with a map back to its bytes.

mod clues;
mod encoded;
mod escapes;
mod fold;
mod map;

pub use self::clues::{Clues, in_base64};
pub use self::encoded::{reveal_encoded, reveal_encoded_end};
pub use self::escapes::{length_before_open_escape, unescape};
pub use self::fold::{Folded, is_kept_by_folding};
pub use self::map::{
    View, invisible_bytes, invisible_length, invisible_start, length_before_open_colour, plain_text,
};
