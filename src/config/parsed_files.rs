//! Parses a file once, however many stacks use it and whether it comes from disk or from a saved plan.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::hcl;
use super::tree::Body;
use crate::hidden::Hidden;
use crate::locking::lock;

/// How much text is remembered with its tree, which takes about five times as much. The modules that a
/// repository's stacks share are smaller, and soon back once the cache has been emptied.
const MOST_BYTES: usize = 6_000_000;

/// The tree of a file and, if it does not parse, the line of the fault.
type Parsed = (Arc<Body>, Option<usize>);

#[derive(Default)]
struct Cache {
    /// For HCL, and for JSON. The text is the key, so a file that has changed is parsed anew.
    by_text: [FxHashMap<Hidden<String>, Parsed>; 2],
    bytes: usize,
}

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

pub fn parse(path: &Path, text: &Hidden<String>) -> Result<Parsed> {
    let syntax = usize::from(hcl::is_json(path));
    if let Some(known) = lock(&CACHE).by_text[syntax].get(text) {
        return Ok(known.clone());
    }
    let (mut body, fault) = hcl::parse_configuration(path, text.expose())?;
    body.share_large_data();
    let parsed = (Arc::new(body), fault);
    let bytes = text.expose().len();
    if bytes <= MOST_BYTES {
        let mut cache = lock(&CACHE);
        if cache.bytes + bytes > MOST_BYTES {
            *cache = Cache::default();
        }
        cache.bytes += bytes;
        cache.by_text[syntax].insert(text.clone(), parsed.clone());
    }
    Ok(parsed)
}
