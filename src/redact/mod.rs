//! Bytes in, masked bytes out. Nothing here knows of files or processes.
//!
//! Detectors never rewrite text. Each reports spans, which `stream` merges and `output` replaces.

mod detect;
mod legend;
mod masker;
mod output;
mod redactor;
mod search;
mod span;
mod stream;
#[cfg(test)]
mod tests;
mod unconfirmed;
mod view;

pub use self::detect::{Pattern, find_suspected_entries, find_suspected_words};
pub use self::legend::Legend;
pub use self::masker::Masker;
pub use self::output::{Replacement, Sink};
pub use self::redactor::{OutputOptions, Redactor};
pub use self::span::{KeyNumber, MaskReason, Span};
pub use self::stream::{Places, Stream};
#[cfg(test)]
pub use self::tests::Setup;
pub use self::view::{invisible_bytes, invisible_length, plain_text, unescape};
