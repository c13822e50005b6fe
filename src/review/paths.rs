//! Paths and addresses in a form that is safe to print.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use anyhow::Result;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value};

use crate::inventory::Inventory;
use crate::policy::Policy;
use crate::redact::{Masker, Stream};
use crate::syntax::Step;
use crate::value::{members, scalar_text};

/// The string key of a resource or module instance.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\["((?:[^"\\]|\\.)*)"\]"#).expect("a built-in pattern is valid")
});
/// A shorter secret is part of too many keys by chance to be given away by one.
const SHORTEST_TELLING: usize = 3;

/// The texts of a value, and apart from those its keys.
fn gather<'a>(value: &'a Value, texts: &mut Vec<&'a str>, keys: &mut FxHashSet<&'a str>) {
    texts.extend(scalar_text(value));
    keys.extend(
        value
            .as_object()
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str),
    );
    members(value)
        .into_iter()
        .for_each(|member| gather(member, texts, keys));
}

/// Those that are part of any sensitive value or hold one, however ordinary, and are not just names.
fn telling_keys<'k>(
    keys: &[&'k str],
    policy: &Policy,
    inventory: &Inventory,
) -> Result<FxHashSet<&'k str>> {
    let (mut texts, mut map_keys) = (Vec::new(), FxHashSet::default());
    inventory
        .values()
        .iter()
        .for_each(|value| gather(value.expose(), &mut texts, &mut map_keys));
    texts.extend(&map_keys);
    let within_texts = AhoCorasick::new(keys)?;
    let hits = texts
        .iter()
        .flat_map(|text| within_texts.find_overlapping_iter(text));
    let mut telling: FxHashSet<&str> = hits.map(|hit| keys[hit.pattern()]).collect();

    let longest = keys.iter().map(|key| key.len()).max().unwrap_or(0);
    texts.retain(|text| (SHORTEST_TELLING..=longest).contains(&text.len()));
    let within_keys = AhoCorasick::new(&texts)?;
    telling.extend(keys.iter().filter(|key| within_keys.is_match(key)));
    telling.retain(|key| {
        let mut held = within_keys
            .find_overlapping_iter(key)
            .map(|hit| texts[hit.pattern()]);
        held.any(|text| inventory.known.is_secret(text))
            || !policy.shows_instance_key(key, map_keys.contains(key), &inventory.known)
    });
    telling.extend(keys.iter().filter(|key| key.contains('\\')));
    Ok(telling)
}

/// An instance key that could tell of a secret becomes `[*]`. What else is a secret is masked as in any output.
pub fn printable(masker: &Masker, places: &[impl AsRef<str>]) -> Result<Vec<String>> {
    let redactor = masker.redactor();
    let places = without_secret_keys(masker, places)?.into_iter();
    Ok(places
        .map(|place| Stream::mask(&redactor, &place))
        .collect())
}

/// The first half of `printable`. The results are yet to be masked.
pub fn without_secret_keys(masker: &Masker, places: &[impl AsRef<str>]) -> Result<Vec<String>> {
    let keys: FxHashSet<&str> = places
        .iter()
        .flat_map(|place| KEY.captures_iter(place.as_ref()))
        .filter_map(|key| Some(key.get(1)?.as_str()))
        .collect();
    let hidden = masker
        .inspect(|inventory| telling_keys(&Vec::from_iter(keys), &masker.policy, inventory))?;
    let hide = |key: &regex::Captures| {
        if hidden.contains(&key[1]) {
            "[*]".to_owned()
        } else {
            key[0].to_owned()
        }
    };
    Ok(places
        .iter()
        .map(|place| KEY.replace_all(place.as_ref(), hide).into_owned())
        .collect())
}

/// An address that a plan has printed, so that its instance keys tell nothing new. One that is masked there
/// becomes `[*]`.
pub fn as_in_plan(masker: &Masker, address: &str) -> String {
    let redactor = masker.redactor();
    let hide = |key: &regex::Captures| {
        if Stream::mask(&redactor, &key[0]) == key[0] {
            key[0].to_owned()
        } else {
            "[*]".to_owned()
        }
    };
    let address = KEY.replace_all(address, hide);
    Stream::mask_names(&redactor, &address)
}

/// The origin of each secret in the inventory.
pub fn printable_origins(masker: &Masker) -> Result<Vec<String>> {
    let origins = masker.inspect(|inventory| {
        let secrets = inventory.secrets().iter();
        Vec::from_iter(secrets.map(|secret| secret.origin.text()))
    });
    printable(masker, &origins)
}

/// A key that is a secret, or no plain name, is masked whole.
pub fn shown_key(masker: &Masker, key: &str) -> String {
    let redactor = masker.redactor();
    if !masker.shows_key(key) || Stream::mask(&redactor, key) != key {
        redactor.options.replacement.text().to_owned()
    } else if key
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-#".contains(&byte))
    {
        key.to_owned()
    } else {
        Value::from(key).to_string()
    }
}

/// As in `set[0].value`. Where `shows_name` holds for the path of an item, as in
/// `[0].environment[DB_HOST].value`.
pub fn shown_path(masker: &Masker, path: &[Step], shows_name: impl Fn(&[Step]) -> bool) -> String {
    let mut shown = String::new();
    for (depth, step) in path.iter().enumerate() {
        shown += &match step {
            Step::Key(key) if depth == 0 => shown_key(masker, key),
            Step::Key(key) => format!(".{}", shown_key(masker, key)),
            Step::Item(_, Some(name)) if shows_name(&path[..=depth]) => {
                format!("[{}]", shown_key(masker, name))
            }
            Step::Item(index, _) => format!("[{index}]"),
            Step::Line(number) => format!("[line {number}]"),
        };
    }
    shown
}

pub fn make_printable(masker: &Masker, places: Vec<&mut String>) -> Result<()> {
    let printable = printable(
        masker,
        &places
            .iter()
            .map(|place| place.as_str())
            .collect::<Vec<_>>(),
    )?;
    places
        .into_iter()
        .zip(printable)
        .for_each(|(place, printable)| *place = printable);
    Ok(())
}
