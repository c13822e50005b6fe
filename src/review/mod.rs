//! What `audit`, `diff` and `--explain` print. Nothing here gives away a secret or its length.

mod audit;
mod diff;
mod explain;
mod markdown;
mod paths;
mod remedies;

pub use self::audit::{Acceptance, Audit, Exposure, find_exposures};
pub use self::diff::{Diff, find_changes};
pub use self::explain::{Explanation, print_legend};
pub use self::paths::{printable, printable_origins, without_secret_keys};
pub use self::remedies::{Remedies, Remedy, remedy_options};
