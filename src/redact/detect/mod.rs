//! The detectors of what a key, a position or a shape gives away.

mod command_line;
mod keyed_values;
mod mirrors;
mod packed;
mod pairs;
mod patterns;
mod positions;
mod private_keys;
mod secret_data;
mod shapes;
mod suspected;

pub use self::keyed_values::KeyedValues;
pub use self::mirrors::Mirrors;
pub use self::packed::PACKED_SECRET;
pub use self::pairs::Pairs;
pub use self::patterns::Pattern;
pub use self::positions::Positions;
pub use self::shapes::find_shapes;
pub use self::suspected::{find_suspected_entries, find_suspected_words};
