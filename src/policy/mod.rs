//! The one place that says whether a value is secret, and how far it reaches. `docs/masking.md`
//! tells the same story for users.
//!
//! Take `db = { user = "shop", password = "marigold" }` in a sensitive variable.
//!
//! 1. A source reports it as a `Candidate` with the claim `Declared` (`report.rs`).
//! 2. `Policy::admit` gathers the `Evidence` on it, and `parts.rs` takes it apart. Each part has a `Position`.
//! 3. `rules.rs` answers with a rule and a reach: `setting` and downstream for `shop`, and `part` and
//!    everywhere for `marigold`.
//! 4. `targets.rs` turns each answer into texts to search for, which go into the inventory.
//!
//! `questions.rs` puts what detectors meet in the output to the same rules, and `hidden_text.rs` the leaves
//! of a value that Terraform hides. `place.rs` finds a secret that is not held by where it stands. What a
//! name or a value looks like is known only in here.

mod admission;
mod allow_list;
mod committed;
mod evidence;
mod findings;
mod guesses;
mod harmless;
mod hidden_text;
mod ingredients;
mod looks;
mod members;
mod names;
mod other_stacks;
mod own_text;
mod parts;
mod place;
mod public;
mod questions;
mod report;
mod rules;
mod shapes;
mod suspicion;
mod tables;
mod targets;
#[cfg(test)]
mod tests;

pub use self::allow_list::AllowList;
pub use self::committed::CommittedFiles;
pub use self::hidden_text::JudgedLeaf;
pub use self::names::name_clues;
pub use self::other_stacks::narrow_for_other_stacks;
pub use self::own_text::OwnText;
pub use self::place::{Age, Cell, CellKind, Exposure, judge};
pub use self::questions::{Guess, Placement};
pub use self::report::{
    Candidate, Claim, Gap, GapKind, InputRole, MarkCause, MirrorReport, OpenLeaf, Report,
    StoreEntry,
};
pub use self::rules::{Policy, Reach};
pub use self::tables::{
    Argument, BUILT_IN_TYPES, KEY_FILE_CLUES, KEY_FILE_STARTS, KEY_PREFIXES, Mirror, MirrorKind,
    PASSWORD_FLAGS, PASSWORD_PHRASES, PLAIN_TYPES, REMOTE_STATE, SECRET_KIND, STORE_LOG_CLUES,
    SecretStore, TOKENS, attribute_masked_by_provider, echoing_attributes, id_is_secret,
    identifies_resource, is_secret_argument, is_secret_data, mirror_of_type, secret_store,
    store_entry_name, type_suggests_secret,
};
