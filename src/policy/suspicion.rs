//! The words to mask in text about a resource that receives a secret which tfsafe does not hold.

use std::mem;
use std::ops::Range;

use super::public::Trust;
use super::rules::Policy;
use super::{harmless, looks, names};
use crate::syntax::node::range_in;
use crate::syntax::url;

/// A longer text before a `=` or `:` is not taken for a key.
const LONGEST_KEY: usize = 40;

/// Last words of the keys under which a hash identifies a build or a content.
const HASHES: &str = "base64sha256 base64sha512 checksum commit digest etag fingerprint hash image md5 ref revision sha \
    sha1 sha256 sha512 tag thumbprint version";

impl Policy {
    /// Whether an id or an instance key shows although such a secret may be in it. If not, all of it goes.
    pub fn shows_suspected_id(&self, id: &str) -> bool {
        harmless::is_harmless("id", id)
            || self.is_public(id, Trust::Shared)
            || self.allows_value(id)
    }
    /// Whether a harmless value is still worth a read that could show it to be declared sensitive:
    /// knowing a webhook's random host may be all that it takes to call it.
    pub fn doubts_harmless(text: &str) -> bool {
        url::scheme_and_host(text).is_some_and(|[_, host]| looks::is_random(host))
    }

    /// Each word of `text` that looks generated and is not harmless, open or labelled as an id.
    pub fn suspected_words(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for line in text.lines() {
            let mut key = "";
            for token in line.split(|c: char| c.is_whitespace() || "\"'`".contains(c)) {
                let word = token.trim_end_matches(['.', ',', ';', ':']);
                if word.contains(char::is_alphanumeric) {
                    within(self, key, word, &mut |secret| {
                        found.push(range_in(text, secret))
                    });
                    key = word;
                }
            }
        }
        found
    }
}

fn within<'a>(policy: &Policy, mut key: &'a str, word: &'a str, take: &mut impl FnMut(&'a str)) {
    let bare = word.trim_matches(['(', ')', '[', ']', '{', '}', '<', '>', ',']);
    let is_open = |key: &str, text: &str| {
        names::is_id(key)
            || names::ends_in(key, HASHES)
            || harmless::is_harmless(key, text)
            || policy.allowances.has_name(key)
            || policy.allows_value(text)
    };
    if !looks::may_hold_generated(bare) || is_open(key, bare) {
        return;
    }
    // The steps of a URL, a path or an address are each other's keys.
    let is_address = bare.contains("://")
        || bare.starts_with('/')
            && bare[1..]
                .split('/')
                .next()
                .is_some_and(|first| first.len() > 1 && looks::is_name(first));
    if is_address {
        let steps = bare
            .split(['/', '?', '&', '=', '@'])
            .filter(|step| !step.is_empty());
        return steps.for_each(|step| within(policy, mem::replace(&mut key, step), step, take));
    }
    let labelled = bare.split_once(['=', ':', '[']).filter(|(label, _)| {
        (3..=LONGEST_KEY).contains(&label.len())
            && (looks::is_name(label) || looks::is_phrase(label))
            && !label.contains(|c: char| c.is_ascii_digit())
    });
    match labelled.or(bare.strip_prefix("id=").map(|id| ("id", id))) {
        Some((label, value)) if !bare.starts_with("sha") && !bare.contains("@sha") => {
            within(policy, label, value, take)
        }
        _ if looks::is_generated(bare)
            && !looks::is_phrase(bare)
            && !policy.is_public(bare, Trust::Shared) =>
        {
            // A bracket at the edge may be the password's own.
            let is_enclosed = word.len() - bare.len() > 1;
            take(
                if is_enclosed
                    || bare
                        .chars()
                        .all(|c| c.is_alphanumeric() || "-_.".contains(c))
                {
                    bare
                } else {
                    word
                },
            );
        }
        _ => {}
    }
}
