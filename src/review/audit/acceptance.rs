//! `--accept`.

use anyhow::{Result, anyhow};
use globset::{Glob, GlobSet};
use rustc_hash::FxHashSet;

pub struct Acceptance {
    patterns: Vec<String>,
    globs: GlobSet,
}

impl Acceptance {
    /// Brackets stand for themselves, as in `a.b["web"].c[0]`.
    pub fn new(patterns: &[String]) -> Result<Self> {
        let glob = |pattern: &String| {
            let glob = Glob::new(&pattern.trim().replace('[', "\\["));
            glob.map_err(|error| anyhow!("the glob is not valid: {}", error.kind()))
        };
        Ok(Self {
            globs: GlobSet::new(patterns.iter().map(glob).collect::<Result<Vec<_>>>()?)?,
            patterns: patterns.to_vec(),
        })
    }

    /// The glob that matches only `place`.
    pub fn glob_of(place: &str) -> String {
        let escaped = |c: char| "\\*?{}".contains(c).then_some('\\').into_iter().chain([c]);
        place.chars().flat_map(escaped).collect()
    }

    pub fn has(&self, place: &str) -> bool {
        self.globs.is_match(place)
    }

    pub fn used_and_unused(&self, places: &[String]) -> (Vec<&str>, Vec<&str>) {
        let matching: FxHashSet<usize> = places
            .iter()
            .flat_map(|place| self.globs.matches(place))
            .collect();
        let (mut used, mut unused) = (Vec::new(), Vec::new());
        for (at, pattern) in self.patterns.iter().enumerate() {
            if matching.contains(&at) {
                &mut used
            } else {
                &mut unused
            }
            .push(pattern.as_str());
        }
        (used, unused)
    }
}
