//! Bytes in, masked bytes out. Nothing here knows of files or processes.
//!
//! Detectors never rewrite text. Each reports spans, which `stream` merges and `output` replaces.

pub mod detect;
pub mod legend;
pub mod masker;
pub mod output;
pub mod redactor;
pub mod search;
pub mod span;
pub mod stream;
#[cfg(test)]
pub mod tests;
pub mod unconfirmed;
pub mod view;
