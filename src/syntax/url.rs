//! URLs, whose passwords are often pasted in unescaped, so that `/`, `?` and `@` may be part of one.

use std::ops::Range;

use bstr::ByteSlice;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::pair;
use crate::value::insert_keeping_all;

/// Where the password stands in what follows `://`.
pub fn url_password_range(url: &[u8]) -> Option<Range<usize>> {
    let colon = url.find_byteset(":/@[").filter(|&at| url[at] == b':')?;
    let after_port = url[colon + 1..].iter().find(|b| !b.is_ascii_digit())?;
    if b"/?#,;".contains(after_port) && url[colon + 1].is_ascii_digit() {
        return None;
    }
    let first = colon + url[colon..].find_byte(b'@')?;
    let host_end = url[first..]
        .find_byteset("/?,")
        .map_or(url.len(), |length| first + length);
    let mut at = url[..host_end].rfind_byte(b'@')?;
    if url[at..host_end].find_byteset(".:(").is_none() {
        at = url[..url[at..]
            .find_byte(b',')
            .map_or(url.len(), |length| at + length)]
            .rfind_byte(b'@')?;
    }
    // `docker://image:tag@sha256:…` has none.
    (!url[at..].starts_with(b"@sha256:")).then_some(colon + 1..at)
}

/// The scheme and the rest. Without a scheme, a port or path tells a login from `user:ann@example.com`.
fn split_scheme(text: &str) -> Option<(&str, &str)> {
    let is_scheme = |scheme: &str| {
        scheme
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || b"+-._:".contains(&b))
    };
    match text.split_once("://") {
        Some((scheme, rest)) if !scheme.is_empty() && is_scheme(scheme) => Some((scheme, rest)),
        None if text.contains("@tcp(") || has_login(text) => Some(("", text)),
        _ => None,
    }
}

fn has_login(text: &str) -> bool {
    let is_host = |c: char| c.is_ascii_alphanumeric() || ".-".contains(c);
    text.rsplit_once('@').is_some_and(|(login, rest)| {
        let after_host = rest.trim_start_matches(is_host).as_bytes();
        login
            .split_once(':')
            .is_some_and(|(user, _)| user.chars().all(|c| is_host(c) || c == '_'))
            && matches!(after_host, [b'/', ..] | [b':', b'0'..=b'9', ..])
            && !text.contains(char::is_whitespace)
            && !rest.starts_with("sha")
    })
}

/// Oracle's driver takes `user/password@host`.
fn oracle_password(text: &str) -> Option<&str> {
    let (login, _) = text.strip_prefix("jdbc:oracle:")?.rsplit_once('@')?;
    Some(login.split_once('/')?.1)
}

/// The start of a URL up to its `://`, and its host with the `@` before and the `/` after it.
pub fn scheme_and_host(text: &str) -> Option<[&str; 2]> {
    let (scheme, rest) = split_scheme(text).filter(|(scheme, _)| {
        !scheme.is_empty() && !scheme.contains(|c: char| c.is_ascii_uppercase())
    })?;
    let rest = &rest[rest.rfind('@').unwrap_or(0)..];
    let end = rest.find(['?', ';', '#']).unwrap_or(rest.len());
    let end = rest[..end].find('/').map_or(end, |slash| slash + 1);
    Some([&text[..scheme.len() + 3], &rest[..end]])
}

/// The password of a text that is one URL.
pub fn url_password(text: &str) -> Option<&str> {
    oracle_password(text).or_else(|| {
        let (_, rest) = split_scheme(text).filter(|_| !text.contains(char::is_whitespace))?;
        rest.get(url_password_range(rest.as_bytes())?)
    })
}

/// The parts of `scheme://user:password@host/path?query`, as written and decoded.
pub fn parse(text: &str) -> Option<Value> {
    if let Some(password) = oracle_password(text) {
        return Some(serde_json::json!({ "password": password }));
    }
    let (scheme, mut rest) = split_scheme(text)?;
    let mut parts = Map::new();
    let mut add = |key: &str, written: &str| {
        let decoded = percent_decode_str(written).decode_utf8_lossy();
        if decoded != written {
            insert_keeping_all(&mut parts, key.into(), decoded.into());
        }
        insert_keeping_all(&mut parts, key.into(), written.into());
    };
    add("scheme", scheme);
    if let Some(range) = url_password_range(rest.as_bytes()) {
        add("user", &rest[..range.start - 1]);
        add("password", &rest[range.clone()]);
        rest = &rest[range.end + 1..];
    } else if let Some((user, after)) = rest
        .split_once('@')
        .filter(|(user, _)| !user.contains(['/', '?']))
    {
        add("user", user);
        rest = after;
    }
    let (location, query) = rest.split_once(['?', ';']).unwrap_or((rest, ""));
    let mut segments = location.split('/');
    add("host", segments.next().unwrap_or_default());
    segments.for_each(|segment| add("path", segment));
    for parameter in query.split(['&', ';', '#']) {
        let (key, value) = pair::split(parameter).unwrap_or(("query", parameter));
        add(key, value);
    }
    Some(Value::Object(parts))
}
