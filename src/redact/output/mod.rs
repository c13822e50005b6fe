//! From spans to the bytes that are written.

mod json_fit;
mod replacement;
mod write;

pub use self::json_fit::JsonFit;
pub use self::replacement::Replacement;
pub use self::write::{Sink, Writer, split_into_lines};
