//! A saved plan, read without the engine: a zip of protobuf, MessagePack, states and sources.

mod archive;
mod messages;
mod packed;
#[cfg(test)]
mod tests;

pub use self::archive::{PlanFile, ZIP_END_BYTES, is_whole_zip};
