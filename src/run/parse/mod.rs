//! Turns the bytes of an output stream into events.

mod event;
mod reader;

pub use event::{BOX_BOTTOM, Event, HIDDEN_OUTPUT};
pub use reader::EventReader;
