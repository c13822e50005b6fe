//! Turns the bytes of an output stream into events.

mod event;
mod reader;

pub use event::{BOX_BOTTOM, Event};
pub use reader::EventReader;
