//! How far the secrets of one stack reach in text that may be about any other stack.
//!
//! Take `jsonencode({ password = "Vt6wQ2xLm9Rk4", reached_by = "load_balancer" })` in a store. The password is
//! masked everywhere. `load_balancer` is no credential, and the other stacks use that word for their own ends.

use bstr::ByteSlice;

use super::looks;
use super::rules::Policy;
use crate::inventory::{Authority, Matching, Reported, SharedSecrets};

/// `code` is the text of the stack's own configuration. If the stack `is_asked_for`, the command is about it too.
pub fn narrow_for_other_stacks(secrets: &mut SharedSecrets, code: &[&str], is_asked_for: bool) {
    secrets.retain(|secret, text, matching| {
        // A weak guess is made again wherever it stands under its key.
        let is_credential = match secret.reported {
            Reported::Nowhere => false,
            Reported::WhereAssigned => secret.authority > Authority::Guessed,
            Reported::Everywhere => true,
        };
        if *matching == Matching::Pieces {
            // The pieces of `${aws:InstanceId}` are words.
            return looks::is_random(text) || secret.reported == Reported::Everywhere;
        } else if secret.reported != Reported::Everywhere {
            matching.limit_to_downstream();
        }
        // Where the code spells it out a second time, it is the name or a setting of something else.
        let most_spellings = usize::from(is_asked_for || Policy::is_unmistakable(text));
        let mut spellings = code.iter().flat_map(|file| file.as_bytes().find_iter(text));
        is_credential || spellings.nth(most_spellings).is_none()
    });
}
