//! `--allow` and `--allow-value`.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use globset::{Glob, GlobSet};
use regex::Regex;

use super::report::Candidate;
use crate::inventory::KnownTexts;
use crate::locking::{read, write};

#[derive(Default)]
pub struct AllowList {
    patterns: Vec<String>,
    globs: GlobSet,
    /// For each glob: the pattern that it came from.
    owners: Vec<usize>,
    /// For each pattern, and then each of `values`.
    is_used: Vec<AtomicBool>,
    values: Vec<Regex>,
    /// The values of the variables and addresses that are allowed.
    texts: RwLock<KnownTexts>,
}

impl AllowList {
    pub fn new(patterns: Vec<String>, values: &[String]) -> Result<Self> {
        let (mut globs, mut owners) = (Vec::new(), Vec::new());
        for (index, pattern) in patterns.iter().enumerate() {
            globs.extend(Self::globs(pattern).context("--allow")?);
            owners.resize(globs.len(), index);
        }
        Ok(Self {
            globs: GlobSet::new(globs)?,
            owners,
            is_used: patterns
                .iter()
                .chain(values)
                .map(|_| AtomicBool::new(false))
                .collect(),
            values: values
                .iter()
                .map(|text| Self::value_pattern(text))
                .collect::<Result<_>>()
                .context("--allow-value")?,
            patterns,
            texts: RwLock::default(),
        })
    }

    /// The same rules, with nothing learnt or used.
    pub(super) fn unused_copy(&self) -> Self {
        Self {
            patterns: self.patterns.clone(),
            globs: self.globs.clone(),
            owners: self.owners.clone(),
            is_used: self
                .is_used
                .iter()
                .map(|_| AtomicBool::new(false))
                .collect(),
            values: self.values.clone(),
            texts: RwLock::default(),
        }
    }

    /// The brackets of an address, as in `a.b["web-1"].c`, also stand for themselves.
    pub fn globs(pattern: &str) -> Result<Vec<Glob>> {
        let literal = pattern
            .contains('.')
            .then(|| Glob::new(&pattern.replace('[', "\\[")).ok())
            .flatten();
        match Glob::new(pattern) {
            Err(error) if literal.is_none() => bail!("the glob is not valid: {}", error.kind()),
            glob => Ok(glob.into_iter().chain(literal).collect()),
        }
    }

    /// The error does not quote the expression.
    pub fn value_pattern(expression: &str) -> Result<Regex> {
        let whole =
            Regex::new(expression).and_then(|_| Regex::new(&format!(r"\A(?:{expression})\z")));
        whole.map_err(|error| {
            let described = error.to_string();
            anyhow!(
                "the regular expression is not valid: {}",
                described
                    .rsplit_once("error: ")
                    .map_or("it is too large", |(_, cause)| cause)
            )
        })
    }

    /// Whether `--allow` names the candidate as a whole.
    pub(super) fn frees(&self, candidate: &Candidate) -> bool {
        let is_allowed = |name: &String| self.has_name(name);
        is_allowed(candidate.name.expose())
            || candidate.route.expose().iter().any(is_allowed)
            || self.has_address(candidate.address.expose())
            || self.has_member(candidate.holder())
    }

    /// A member's address is matched letter for letter, so that `*.password` stays about attributes.
    pub(super) fn has_member(&self, address: &str) -> bool {
        let patterns = self.patterns.iter().enumerate();
        let equal = patterns.filter(|(_, pattern)| *pattern == address);
        address.contains(['.', '[']) && self.count_as_used(equal.map(|(index, _)| index))
    }

    /// A quick test that most values fail.
    pub(super) fn has_members_of(&self, holder: &str) -> bool {
        let mut below = self
            .patterns
            .iter()
            .filter_map(|one| one.strip_prefix(holder));
        !holder.is_empty() && below.any(|rest| rest.starts_with(['.', '[']))
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.matches(name, |_| true)
    }

    /// Only a pattern with a dot counts, so that `aws_*` stays about names. One that names a
    /// resource covers its attributes.
    pub fn has_address(&self, address: &str) -> bool {
        let resource = address.rsplit_once('.').map(|(resource, _)| resource);
        [address]
            .into_iter()
            .chain(resource)
            .any(|address| self.matches(address, |pattern| pattern.contains('.')))
    }

    pub fn has_value(&self, text: &str) -> bool {
        let matching = self
            .values
            .iter()
            .enumerate()
            .filter(|(_, pattern)| pattern.is_match(text));
        self.count_as_used(matching.map(|(index, _)| self.patterns.len() + index))
    }

    /// One that `explains_marks` is a secret but for its allowance.
    pub(super) fn add_text(&self, text: &str, explains_marks: bool) {
        write(&self.texts).add_secret(text.trim(), explains_marks);
    }

    pub(super) fn has_text(&self, text: &str) -> bool {
        !self.patterns.is_empty() && !text.is_empty() && read(&self.texts).is_secret(text)
    }

    pub(super) fn explains_mark(&self, text: &str) -> bool {
        !self.patterns.is_empty() && !read(&self.texts).find(text).is_empty()
    }

    /// Whether there are any.
    fn count_as_used(&self, rules: impl Iterator<Item = usize>) -> bool {
        rules
            .inspect(|&index| self.is_used[index].store(true, Ordering::Relaxed))
            .count()
            > 0
    }

    fn matches(&self, text: &str, counts: impl Fn(&str) -> bool) -> bool {
        if self.globs.is_empty() || text.is_empty() {
            return false;
        }
        let matching = self
            .globs
            .matches(text)
            .into_iter()
            .map(|glob| self.owners[glob]);
        self.count_as_used(matching.filter(|&index| counts(&self.patterns[index])))
    }

    /// The rules that have matched nothing so far. An expression is not quoted: it may spell out a value.
    pub fn unused(&self) -> impl Iterator<Item = String> {
        let values = (1..=self.values.len()).map(|number| format!("allow-value number {number}"));
        let rules = self
            .patterns
            .iter()
            .cloned()
            .chain(values)
            .zip(&self.is_used);
        rules
            .filter(|(_, is_used)| !is_used.load(Ordering::Relaxed))
            .map(|(rule, _)| rule)
    }
}
