//! Where the configuration sends secrets: which blocks and attributes each one can reach.
//!
//! `flows.rs` keeps the evaluated arguments of every block. The other files answer questions about them.

mod dropped_marks;
mod entry_points;
mod flows;
mod left_out;
mod members;
mod place;
mod receivers;
mod removed_members;
mod routes;
mod sample;
mod spread;
mod templates;

pub use self::entry_points::{EntryPoint, EntryPoints};
pub use self::flows::{Flows, Unheld};
pub use self::left_out::sites_that_omit_unmarked_secrets;
pub use self::place::{Place, SHORTEST_TELLING};
pub use self::receivers::{Position, Receivers};
pub use self::removed_members::without_remaining;
pub use self::routes::Routes;
pub use self::spread::{IS_MARKED, IS_REACHED, IS_SHARED, Spread};
pub use self::templates::{Template, known_texts, own_text, secrets};
