//! What no secret can reach in a line that names one block: a heading, a progress line, a JSON event or an error.
//!
//! The type and the name of a block never hold a secret. Its instance keys may, and so may the rest of the
//! line, such as `[id=…]`.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::cells::{STRING, optional_key};
use super::reach::Reachability;
use crate::redact::plain_text;
use crate::run::parse::Event;
use crate::syntax::{Address, unescape_quoted, unquote};

static LEADING_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let key = optional_key();
    regex(&format!(r"\A(?:[\w-]+{key}\.)+[\w-]+{key}"))
});
static IN_JSON: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r#""addr":({STRING})"#)));
/// `with acme_app.a["key"],` and `resource "acme_app" "a"`.
static IN_DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    let key = optional_key();
    regex(&format!(
        r#"  with (?:[\w-]+{key}\.)+[\w-]+{key},|(?<labels>\b(?:resource|data|ephemeral) "[\w-]+" "[\w-]+")"#
    ))
});
static KEY: LazyLock<Regex> = LazyLock::new(|| regex(STRING));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a built-in pattern is valid")
}

/// The unreached ranges of the `line`, in order.
pub fn unreached_in_line(event: &Event, line: &[u8], reach: &Reachability) -> Vec<Range<usize>> {
    let Some(address) = address_in(event, line) else {
        return Vec::new();
    };
    let is_unreached_key = |block: Address| {
        !block.as_str().ends_with("\"]") || reach.is_unreached(&block, &["for_each"])
    };
    let has_unreached_keys = address.keyed_parts().all(is_unreached_key);
    let mut ranges = Vec::new();
    let text = address.as_str().as_bytes();
    for start in line.find_iter(text) {
        if has_unreached_keys {
            ranges.push(start..start + text.len());
        } else {
            add_without_keys(text, start, &mut ranges);
        }
    }
    // An id may repeat an old secret that its block no longer gets, so only settings are spared in it.
    if has_unreached_keys {
        let mut settings = reach.unreached_settings(0..line.len(), &address, &["id"]);
        settings.retain(|setting| !ranges.iter().any(|one| one.contains(&setting.start)));
        ranges.extend(settings);
    }
    ranges.sort_by_key(|range| range.start);
    ranges
}

/// Where an error or a warning has the type and name of a block, in order.
pub fn names_in_diagnostic(text: &[u8]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for found in IN_DIAGNOSTIC.captures_iter(text) {
        let whole = found.get_match();
        if found.name("labels").is_some() {
            ranges.push(whole.range());
        } else {
            add_without_keys(whole.as_bytes(), whole.start(), &mut ranges);
        }
    }
    ranges
}

/// Adds the ranges of `address`, which is at `start`, that lie between its instance keys.
fn add_without_keys(address: &[u8], start: usize, ranges: &mut Vec<Range<usize>>) {
    let mut from = start;
    for key in KEY.find_iter(address) {
        ranges.push(from..start + key.start());
        from = start + key.end();
    }
    ranges.push(from..start + address.len());
}

fn address_in(event: &Event, line: &[u8]) -> Option<Address> {
    let is_json = line.starts_with(b"{");
    match event {
        Event::Heading(address) => Some(Address::parse(address)),
        _ if is_json && (event.is_progress() || *event == Event::PlanStart) => {
            let quoted = IN_JSON.captures(line)?.get(1)?.as_bytes().to_str_lossy();
            Some(Address::parse(unescape_quoted(unquote(&quoted))))
        }
        _ if event.is_progress() => {
            let plain = plain_text(line);
            let address = LEADING_ADDRESS.find(&plain)?.as_bytes().to_str_lossy();
            Some(Address::parse(address))
        }
        _ => None,
    }
}
