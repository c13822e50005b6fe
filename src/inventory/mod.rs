//! The secrets of one run, and the texts by which each is found in the output.
//!
//! It only grows, except that a plan may show a part of a secret to be public.

mod contents;
mod forms;
mod known;
mod origin;
mod secret;
mod sharing;

pub use self::contents::{Generation, Inventory};
pub use self::forms::{targets_of_private_keys, targets_of_secret_document};
pub use self::known::KnownTexts;
pub use self::origin::Origin;
pub use self::secret::{
    Allow, Authority, Decision, LeafRange, Matching, Member, MemberPlace, MirrorRule, Reported,
    Rule, Secret, Target, Targets,
};
pub use self::sharing::{SharedSecrets, SharingProgress};
