//! What Terraform rightly prints in the clear.

use std::sync::OnceLock;

use super::looks;
use super::names::{self, Key};
use super::report::OpenLeaf;
use super::tables::{SECRET_KIND, is_secret_data};
use crate::syntax::{Leaf, WordIndex, leaves_of_text};

#[derive(Default)]
pub struct PublicText {
    pub leaves: Vec<OpenLeaf>,
    /// Built when it is first needed.
    pub index: OnceLock<WordIndex<Trust>>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Trust {
    /// It may be a copy of a secret's own source.
    Shared,
    Open,
    /// It is a name, or its key says name, id or setting.
    Named,
}

/// A password may be pasted into the open by mistake, so what looks like one, or stands under a
/// secret's key, needs a key that says it is a name.
pub fn trust_needed(key: Key, text: &str) -> Option<Trust> {
    let is_word_with_digits =
        text.chars().all(char::is_alphanumeric) && (1..text.len()).contains(&looks::digits(text));
    match (
        looks::is_generated(text) || is_word_with_digits,
        key.weight.says_secret(),
    ) {
        (true, _) if !looks::has_name_characters(text) => None,
        (_, false) if names::is_naming(key.name) => Some(Trust::Shared),
        (false, false) => Some(Trust::Open),
        _ => Some(Trust::Named),
    }
}

impl PublicText {
    pub fn has(&self, text: &str, needed: Trust) -> bool {
        let index = self.index.get_or_init(|| index(&self.leaves));
        index.find(text).any(|trust| trust >= needed)
    }
}

/// A text may hold several objects, and leaving out another's data only masks more.
fn without_secret_data(all: &[Leaf]) -> impl Iterator<Item = &Leaf> {
    let has_secret = all
        .iter()
        .any(|leaf| leaf.meaning() == "kind" && leaf.text() == SECRET_KIND);
    let is_secret = move |key| has_secret && is_secret_data(SECRET_KIND, key);
    all.iter().filter(move |leaf| !leaf.keys().any(is_secret))
}

fn index(open_leaves: &[OpenLeaf]) -> WordIndex<Trust> {
    let mut index = WordIndex::new();
    for leaf in open_leaves {
        // A sentence, or the login or path in a URL, is no name whatever its key says.
        let is_one_name = |text: &str| !text.contains([' ', '\n']) && !text.contains("://");
        let mut add = |key: Option<&str>, text: &str| match key {
            Some(key) if names::weigh(key).says_secret() => {}
            _ if key.is_none_or(names::is_naming) && is_one_name(text) => {
                index.add(text, Trust::Named)
            }
            _ if leaf.is_shared => index.add(text, Trust::Shared),
            _ => index.add(text, Trust::Open),
        };
        match leaves_of_text(leaf.text.expose()) {
            Some(inner) => {
                without_secret_data(&inner).for_each(|leaf| add(Some(leaf.meaning()), leaf.text()))
            }
            None => add(leaf.key.as_deref(), leaf.text.expose()),
        }
    }
    index
}
