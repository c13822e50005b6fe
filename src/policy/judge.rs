//! Puts what the sources report to the rules, and fills the store.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::hidden_text::{HiddenText, KnownTexts};
use super::looks;
use super::names::{Key, Weight};
use super::parts::{Ruling, Splitter, everywhere};
use super::report::{Candidate, Claim, MarkCause, MirrorReport, Report};
use super::rules::{Basis, Masked, Policy};
use crate::hidden::Hidden;
use crate::store::ledger::{Added, Store};
use crate::store::secret::{Allow, Evidence, Reach, Rule, Secret, Spared, Stretch};
use crate::syntax::{leaves, pair};
use crate::value::scalar_text;

/// A shorter text is found inside others by chance.
const SHORTEST_SOUGHT: usize = 6;

pub struct Judge {
    policy: Arc<Policy>,
    known: KnownTexts,
    /// The parts that a plan may yet show to be public: their keys, texts and targets in the store.
    undecided: Vec<(Hidden<String>, Hidden<String>, Added)>,
    /// A hash of each candidate that has been judged.
    seen: FxHashSet<u64>,
    hasher: RandomState,
}

/// The marked values that another secret may explain. Their own parts explain nothing.
const LAST: u8 = 4;

/// Candidates are judged in this order, since each kind can explain the marks of the later ones.
fn rank(candidate: &Candidate) -> u8 {
    match &candidate.claim {
        Claim::Given | Claim::GivenFile | Claim::Declared => 0,
        Claim::Marked(MarkCause::Whole | MarkCause::Part) => 1,
        Claim::Marked(MarkCause::Unknown) if !leaves::is_compound(candidate.value.expose()) => 1,
        Claim::Stored(_) | Claim::Input { .. } => 2,
        Claim::Marked(_) => LAST,
        _ => 3,
    }
}

impl Judge {
    pub fn new(policy: Arc<Policy>) -> Self {
        Self {
            policy,
            known: KnownTexts::default(),
            undecided: Vec::new(),
            seen: FxHashSet::default(),
            hasher: RandomState::new(),
        }
    }

    /// How many different candidates have been judged.
    pub fn count(&self) -> usize {
        self.seen.len()
    }

    /// For the marked `value` of the attribute `name`, at `address`.
    pub fn hidden_text<'a>(
        &'a self,
        address: &str,
        name: &'a str,
        value: &Value,
        cause: &'a MarkCause,
    ) -> HiddenText<'a> {
        let mut hidden = HiddenText::of_marked(&self.policy, &self.known, name, value, cause);
        hidden.key.is_allowed |= self.policy.allowances().has_address(address);
        hidden
    }

    /// Whether a key shows in the paths that `diff` and `audit` print.
    pub fn shows_key(&self, key: &str) -> bool {
        self.known.shows_key(&self.policy, key)
    }

    pub fn admit(&mut self, report: Report, store: &mut Store) -> Result<()> {
        if let Some(leaves) = report.open_leaves {
            self.policy.set_public(leaves);
            self.withdraw_public_parts(store);
        }
        let mut candidates = report.candidates;
        candidates
            .iter()
            .for_each(|candidate| self.allow_values(candidate));
        candidates.sort_by_cached_key(rank);
        candidates
            .into_iter()
            .try_for_each(|candidate| self.admit_one(candidate, store))?;
        report
            .mirrors
            .into_iter()
            .try_for_each(|mirror| self.admit_mirror(mirror, store))
    }

    fn withdraw_public_parts(&mut self, store: &mut Store) {
        self.undecided.retain(|(key, text, targets)| {
            let key = Key::new(key.expose(), self.policy.allowances());
            let is_public = self
                .policy
                .question(key, text.expose(), Basis::Part)
                .search()
                .0
                == Rule::Public;
            if is_public {
                store.withdraw(targets.clone());
                self.known.remove(text.expose());
            }
            !is_public
        });
    }

    /// A key's name frees that key alone. A variable or an address frees the value, wherever it goes.
    fn allow_values(&self, candidate: &Candidate) {
        let (address, value) = (candidate.address.expose(), candidate.value.expose());
        if address.starts_with("var.") && self.policy.frees(candidate)
            || self.policy.allowances().has_address(address)
        {
            scalar_text(value).inspect(|text| self.policy.allow_value(text));
            leaves::of_value(value)
                .iter()
                .for_each(|leaf| self.policy.allow_value(leaf.text()));
        }
    }

    fn admit_one(&mut self, candidate: Candidate, store: &mut Store) -> Result<()> {
        let identity = (
            &candidate.origin,
            &candidate.name,
            &candidate.value,
            &candidate.claim,
        );
        if !self.seen.insert(self.hasher.hash_one(identity)) {
            return Ok(());
        }
        let (rulings, is_declared) = self.rulings(&candidate);
        if rank(&candidate) < LAST
            && !matches!(candidate.claim, Claim::Guessed | Claim::Mistyped(_))
        {
            self.remember(&candidate, &rulings, is_declared);
        }
        let (mut groups, mut spared) = (BTreeMap::<_, Vec<Ruling>>::new(), BTreeSet::new());
        for ruling in rulings {
            if ruling.targets.is_empty() {
                spared.insert((ruling.rule, ruling.key));
            } else {
                let allow = allow_for(&candidate, &ruling);
                groups
                    .entry((ruling.evidence, ruling.rule, allow))
                    .or_default()
                    .push(ruling);
            }
        }
        for (rule, key) in spared {
            let key = if looks::is_name(&key) && key != *candidate.name.expose() {
                key
            } else {
                String::new()
            };
            store.add_spared(Spared {
                origin: candidate.origin.clone(),
                key: Hidden::new(key),
                rule,
            });
        }
        let mut value = candidate.value;
        // What a block's arguments hold besides their secrets says nothing about those.
        if candidate.claim == Claim::Arguments {
            value = Hidden::new(
                groups
                    .values()
                    .flatten()
                    .map(|ruling| ruling.text.as_str())
                    .collect(),
            );
        }
        for ((evidence, rule, allow), rulings) in groups.into_iter().rev() {
            store.add(
                Secret::new(candidate.origin.clone(), evidence, rule, allow),
                std::mem::take(&mut value),
            )?;
            for Ruling {
                key,
                text,
                targets,
                may_become_public,
                ..
            } in rulings
            {
                let added = store.add_targets(targets, may_become_public);
                self.undecided.extend(
                    may_become_public.then(|| (Hidden::new(key), Hidden::new(text), added)),
                );
            }
        }
        Ok(())
    }

    /// The rulings on all its parts, and whether it is a secret as a whole.
    fn rulings(&self, candidate: &Candidate) -> (Vec<Ruling>, bool) {
        let (policy, name, value) = (
            &*self.policy,
            candidate.name.expose().as_str(),
            candidate.value.expose(),
        );
        let (text, is_compound) = (
            scalar_text(value).unwrap_or_default(),
            leaves::is_compound(value),
        );
        let mut key = Key::new(name, policy.allowances());
        key.is_allowed = policy.frees(candidate)
            || candidate.claim != Claim::Declared && policy.is_value_of_allowed(text);
        let mut hidden = HiddenText {
            policy,
            known: &self.known,
            key,
            basis: Basis::Unmarked,
            secret_keys: &[],
        };
        let (evidence, basis) = match &candidate.claim {
            Claim::Given | Claim::GivenFile => (Evidence::Given, Basis::Given),
            Claim::Declared => (Evidence::Declared, Basis::Declared),
            Claim::Input { is_alone } => (
                Evidence::Declared,
                if *is_alone {
                    Basis::Part
                } else {
                    Basis::Explained
                },
            ),
            Claim::Marked(cause) => {
                hidden = HiddenText {
                    key,
                    ..self.hidden_text("", name, value, cause)
                };
                // A one-line text with a secret in it goes whole, since its old secret may not be known.
                let is_whole = !is_compound
                    && hidden.basis == Basis::Explained
                    && !self.known.has(name, text.trim(), false);
                (
                    Evidence::Declared,
                    if is_whole || *cause == MarkCause::Part {
                        Basis::Part
                    } else {
                        hidden.basis
                    },
                )
            }
            Claim::Stored(entry) => {
                let steps = entry
                    .name
                    .expose()
                    .split('/')
                    .filter(|_| value.is_string() && leaves::of_text(text).is_none());
                key = steps.fold(
                    Key {
                        is_allowed: key.is_allowed,
                        ..Key::default()
                    },
                    |key, step| key.below(step, policy.allowances()),
                );
                (hidden.basis, hidden.secret_keys) = (Basis::Explained, &entry.secret_keys);
                (
                    Evidence::Marked,
                    if entry.is_plain {
                        Basis::PlainPart
                    } else {
                        Basis::Part
                    },
                )
            }
            Claim::Unmarked | Claim::Arguments | Claim::Guessed => {
                (Evidence::Guessed, Basis::Unmarked)
            }
            Claim::Echo | Claim::Mistyped(_) => (Evidence::Suspected, Basis::Unmarked),
        };
        let ruling = |rule, targets| Ruling {
            rule,
            evidence,
            key: name.to_owned(),
            text: String::new(),
            targets,
            may_become_public: false,
        };
        let mut splitter = Splitter {
            policy,
            evidence,
            secret_keys: hidden.secret_keys,
            depth: 0,
            rulings: Vec::new(),
        };
        match (&candidate.claim, value) {
            (Claim::GivenFile, _) if !is_document(text.trim()) => {
                text.split(['\n', '\r'])
                    .for_each(|line| splitter.text(key, line, basis));
                return (splitter.rulings, true);
            }
            (Claim::Arguments, Value::Object(entries)) => {
                splitter.entries(Key::default(), entries, basis, name)
            }
            (Claim::Guessed, _) => {
                let (rule, masked) = policy
                    .question(key.at_least(Weight::Password), text, basis)
                    .search();
                // In `show -json`, a store's plain entry stands under a name such as `secret_string`.
                let is_remembered = masked == Masked::Everywhere
                    && text.len() >= SHORTEST_SOUGHT
                    && !self.known.has("", text, false);
                splitter
                    .rulings
                    .extend(is_remembered.then(|| ruling(rule, vec![everywhere(text, rule)])));
            }
            (Claim::Echo, _) => {
                let words = policy
                    .suspected_words(text)
                    .into_iter()
                    .filter(|_| !key.is_allowed);
                splitter.rulings.extend(words.map(|word| {
                    ruling(
                        Rule::Suspected,
                        vec![everywhere(&text[word], Rule::Suspected)],
                    )
                }));
            }
            // A lone switch or small number gives nothing away, and helps to find the typo.
            (Claim::Mistyped(values), _) if matches!(&values[..], [only] if looks::is_trivial(&text[only.clone()])) =>
                {}
            (Claim::Mistyped(values), _) => {
                let stretches = values.iter().cloned().map(|range| Stretch {
                    range,
                    needs_quotes: false,
                });
                splitter.rulings.push(ruling(
                    Rule::Mistyped,
                    vec![(text.to_owned(), Reach::Leaves(stretches.collect()))],
                ));
            }
            // The name of a marked document, such as `secret_string`, says nothing of each leaf.
            (Claim::Marked(_), _) if basis == Basis::Explained => splitter.value(
                Key {
                    weight: Weight::None,
                    ..key
                },
                value,
                basis,
            ),
            _ => splitter.value(key, value, basis),
        }
        hidden.basis = if basis <= Basis::Declared {
            basis
        } else {
            hidden.basis
        };
        if is_compound && hidden.basis != Basis::Unmarked {
            let targets = hidden.targets(value);
            let rule = match hidden.basis {
                Basis::Given => Rule::Given,
                Basis::Declared => Rule::Declared,
                _ => Rule::Hidden,
            };
            splitter
                .rulings
                .extend((!targets.is_empty()).then(|| ruling(rule, targets)));
        }
        (splitter.rulings, hidden.is_declared())
    }

    /// Notes the texts that hide what they are found in, and those that only explain a mark.
    fn remember(&mut self, candidate: &Candidate, rulings: &[Ruling], is_declared: bool) {
        let is_stored = matches!(candidate.claim, Claim::Stored(_));
        let mut is_allowed = true;
        for Ruling {
            rule,
            key,
            text,
            targets,
            ..
        } in rulings
            .iter()
            .filter(|ruling| ruling.rule != Rule::Allowed && !ruling.text.is_empty())
        {
            let is_everywhere = targets.iter().any(|(_, reach)| !reach.is_in_place());
            let is_secret = !targets.is_empty() || is_declared && *rule != Rule::Explained;
            let is_distinctive =
                is_everywhere || targets.is_empty() && text.len() >= SHORTEST_SOUGHT;
            if is_secret || is_stored {
                self.known
                    .add(key, text, is_secret, is_secret && is_distinctive);
            }
            is_allowed = false;
        }
        if let Some(text) = candidate
            .value
            .expose()
            .as_str()
            .filter(|_| is_declared && !is_allowed)
        {
            self.known
                .add(candidate.name.expose(), text.trim(), true, false);
        }
    }

    fn admit_mirror(&mut self, mirror: MirrorReport, store: &mut Store) -> Result<()> {
        let (mut open, mut hidden, mut paths) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        let key_and_text = |leaf: &leaves::Leaf| (leaf.key().to_owned(), leaf.text().to_owned());
        for value in &mirror.unmarked {
            open.extend(leaves::of_value(value.expose()).iter().map(key_and_text));
        }
        for (candidate, path) in mirror.marked {
            let (name, value) = (candidate.name.expose(), candidate.value.expose());
            let Claim::Marked(cause) = &candidate.claim else {
                continue;
            };
            let mut text = self.hidden_text("", name, value, cause);
            text.key.is_allowed = self.policy.frees(&candidate)
                || scalar_text(value).is_some_and(|text| self.policy.is_value_of_allowed(text));
            let judged: Vec<_> = leaves::of_value(value)
                .into_iter()
                .map(|leaf| text.judge(leaf))
                .collect();
            for judged in &judged {
                if judged.hidden.is_empty() {
                    &mut open
                } else {
                    &mut hidden
                }
                .insert(key_and_text(&judged.leaf));
            }
            paths.extend(
                judged
                    .iter()
                    .any(|judged| !judged.hidden.is_empty())
                    .then_some(path),
            );
        }
        let open = &open - &hidden;
        // Where the copy is printed as one string, as in `show -json`, only its text gives it away.
        if let Some(merged) = mirror.merged.filter(|_| !paths.is_empty()) {
            let text = merged.value.expose().as_str().unwrap_or_default();
            let is_hidden = |leaf: &leaves::Leaf| {
                !leaf.text().is_empty() && !open.contains(&key_and_text(leaf))
            };
            let hidden = leaves::of_text(text)
                .into_iter()
                .flatten()
                .filter(is_hidden);
            let stretches: Vec<_> = hidden
                .map(|leaf| Stretch {
                    range: leaf.scalar.range,
                    needs_quotes: leaf.scalar.needs_quotes,
                })
                .collect();
            if !stretches.is_empty() {
                let allow = Allow::Value(merged.address.clone());
                store.add(
                    Secret::new(merged.origin, Evidence::Declared, Rule::Hidden, allow),
                    Hidden::default(),
                )?;
                store.add_targets(
                    vec![(text.to_owned(), Reach::QuotedLeaves(stretches))],
                    false,
                );
            }
        }
        let mut rule = mirror.rule;
        (rule.paths, rule.open) = (Hidden::new(paths), Hidden::new(open.into_iter().collect()));
        store.add_mirror(rule);
        Ok(())
    }
}

impl Policy {
    /// Whether `--allow` names the candidate. What is given is never freed.
    fn frees(&self, candidate: &Candidate) -> bool {
        let mut names = [candidate.name.expose()]
            .into_iter()
            .chain(candidate.route.expose());
        !matches!(candidate.claim, Claim::Given | Claim::GivenFile)
            && (names.any(|name| self.allowances().has_name(name))
                || self.allowances().has_address(candidate.address.expose()))
    }

    /// Whether a value would be secret that is not known yet, such as the answer to a prompt.
    pub fn expects_secret(&self, candidate: &Candidate) -> bool {
        let is_guessed = || self.makes_guesses() && self.is_secret_key(candidate.name.expose());
        !self.frees(candidate) && (candidate.claim != Claim::Unmarked || is_guessed())
    }
}

/// What `--allow` would have to name to show a part.
fn allow_for(candidate: &Candidate, ruling: &Ruling) -> Allow {
    let (address, name) = (candidate.address.expose(), candidate.name.expose());
    let named = |name: &str| Hidden::new(name.to_owned());
    match (&candidate.claim, address.strip_prefix("var.")) {
        (Claim::Given | Claim::GivenFile | Claim::Mistyped(_), _) => Allow::Nothing,
        (Claim::Declared, variable) => {
            Allow::Declaration(named(variable.unwrap_or(name)), variable.is_some())
        }
        (_, Some(variable)) => Allow::Value(named(variable)),
        _ if !address.is_empty() => Allow::Value(named(address)),
        (Claim::Arguments, _) => Allow::Key(named(&ruling.key)),
        _ => Allow::Key(named(name)),
    }
}

/// Rather than a list with one secret on each line, which may hold a `=` or `: ` too.
fn is_document(text: &str) -> bool {
    // Base64 with its padding reads as an unset variable.
    let is_padded = |line: &str| {
        line.ends_with('=') && looks::is_generated(line) && pair::split(line).is_none()
    };
    let has_worded_keys = |leaves: Vec<leaves::Leaf>| {
        !leaves
            .iter()
            .flat_map(leaves::Leaf::keys)
            .any(looks::is_generated)
            && !text.lines().any(is_padded)
    };
    text.contains("-----BEGIN ")
        || text.starts_with("#!")
        || leaves::of_text(text)
            .is_some_and(|leaves| text.starts_with(['{', '[']) || has_worded_keys(leaves))
}
