//! How far the secrets of one stack reach in text that may be about any other stack.
//!
//! Take `{ password = "Vt6wQ2xLm9Rk4", db_pw = "tulip7", user = "orders" }` in a store. The password is masked
//! everywhere, and `tulip7` wherever a secret can arrive. `orders` is no credential, and the other stacks use
//! that word for their own ends.

use bstr::ByteSlice;

use super::rules::Policy;
use super::targets::in_place;
use super::{looks, names};
use crate::inventory::{Authority, Matching, Reported, SharedSecrets};

/// `code` is the text of the stack's own configuration. If the stack `is_asked_for`, the command is about it too.
pub fn narrow_for_other_stacks(secrets: &mut SharedSecrets, code: &[&str], is_asked_for: bool) {
    secrets.retain(|secret, key, text, matching| {
        if secret.reported == Reported::Everywhere {
            return true;
        } else if *matching == Matching::Pieces {
            // The pieces of `${aws:InstanceId}` are words.
            return looks::is_random(text);
        }
        matching.limit_to_downstream();
        // A weak guess is made again wherever it stands under its key.
        if secret.reported == Reported::WhereAssigned && secret.authority > Authority::Guessed {
            return true;
        }
        let may_be_passphrase = Policy::is_unmistakable(text) && !names::names_a_setting(key);
        if !is_asked_for && !may_be_passphrase && matches!(matching, Matching::Downstream { .. }) {
            *matching = in_place(key, text);
        }
        // Where the code spells it out a second time, it is the name or a setting of something else.
        let mut spellings = code.iter().flat_map(|file| file.as_bytes().find_iter(text));
        matching.is_in_place() || spellings.nth(1).is_none()
    });
}
