//! Values, their traces, and the operations on them that expressions and functions share.
//!
//! A `Traced` is a value with a `Trace` of what went into it. It is cheap to clone, since values share
//! their parts. `Values` makes every value that has members or inputs, and so keeps the graph of
//! traces and the budget. Nothing here knows of names, scopes or syntax.

mod access;
mod budget;
mod causes;
mod choice;
mod conversion;
mod json;
mod number;
mod omissions;
mod sets;
mod templates;
mod traced;
mod traces;
mod types;
mod values;

pub use self::access::{Members, are_equal};
pub use self::budget::MEMBER_BYTES;
pub use self::causes::{UnknownCause, UnknownCauses};
pub use self::json::JsonSource;
pub use self::number::{Number, Operator};
pub use self::omissions::Omissions;
pub use self::sets::sort_key;
pub use self::traced::{HOLE, Input, MadeBy, Member, Recipe, SHARED_WEIGHT, Shape, Traced};
pub use self::traces::{Link, Reference, Trace, TraceSet, Traces};
pub use self::types::Type;
pub use self::values::{Outcome, Status, Stop, Values};
