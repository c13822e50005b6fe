//! Turns the bytes of an output stream into events.

mod event;
mod reader;

pub use self::event::{BOX_BOTTOM, Event, HIDDEN_OUTPUT};
pub use self::reader::EventReader;
