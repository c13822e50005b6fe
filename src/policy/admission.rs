//! Puts what the sources report to the rules, and fills the inventory.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;

use super::evidence::{Evidence, Position};
use super::hidden_text::HiddenText;
use super::members::member_address;
use super::names::names_a_setting;
use super::parts::Splitter;
use super::report::{Candidate, Claim, MarkCause, MirrorReport, Report};
use super::rules::{Policy, Reach};
use super::tables::Weight;
use super::targets::{DISTINCTIVE_LENGTH, everywhere};
use super::{findings, looks};
use crate::hidden::Hidden;
use crate::inventory::{
    Decision, Inventory, KnownTexts, LeafRange, Matching, Member, Reported, Rule,
    targets_of_secret_document,
};
use crate::syntax::{Leaf, is_compound, leaves_of_text, leaves_of_value, ranges_outside};
use crate::value::scalar_text;

/// The values whose marks another secret may explain. Their own parts explain nothing.
const LAST: u8 = 5;
/// Each leaf that is explained apart costs a copy of its document.
const MOST_EXPLAINED_LEAVES: usize = 200;

/// Candidates are judged in this order, since each kind can explain the marks of the later ones.
fn rank(candidate: &Candidate) -> u8 {
    match &candidate.claim {
        Claim::Given | Claim::GivenFile | Claim::Declared => 0,
        Claim::Marked(MarkCause::Whole | MarkCause::Part) => 1,
        Claim::Marked(MarkCause::Unknown) if !is_compound(candidate.value.expose()) => 1,
        Claim::Stored(_) | Claim::Input(_) => 2,
        Claim::Derived(_) => 3,
        Claim::Unmarked | Claim::Arguments | Claim::Echo => 4,
        Claim::Marked(_)
        | Claim::Placed { .. }
        | Claim::Beside(_)
        | Claim::Guessed
        | Claim::Mistyped(_) => LAST,
    }
}

impl Policy {
    pub fn admit(&self, mut report: Report, inventory: &mut Inventory) -> Result<()> {
        if let Some(leaves) = report.open_leaves {
            self.set_public(leaves);
            inventory.withdraw(|key, text| {
                let (rule, _) = self.question(Evidence::PART, self.key(key), text).search();
                rule == Rule::Public
            });
        }
        if let Some(files) = report.committed {
            self.committed.set(files);
        }
        for candidate in &report.candidates {
            self.allow_texts(candidate);
        }
        report.candidates.sort_by_cached_key(rank);
        for candidate in report.candidates {
            if inventory.is_new(&candidate) {
                self.admit_one(candidate, inventory)?;
            }
        }
        inventory.withdraw_borrowed();
        let mut mirrors = report.mirrors.into_iter();
        mirrors.try_for_each(|mirror| self.admit_mirror(mirror, inventory))
    }

    /// A key's name frees that key alone. A variable or an address frees the value, wherever it goes.
    fn allow_texts(&self, candidate: &Candidate) {
        let allow_list = &self.allow_list;
        let address = candidate.address.expose();
        let value = candidate.value.expose();
        let holder = candidate.holder();
        let is_whole = address.starts_with("var.") && allow_list.frees(candidate)
            || allow_list.has_address(address)
            || allow_list.has_member(holder);
        if !is_whole && !allow_list.has_members_of(holder) {
            return;
        }
        let mut leaves = leaves_of_value(value);
        leaves
            .retain(|leaf| is_whole || allow_list.has_member(&member_address(holder, &leaf.path)));
        let mut texts = Vec::from_iter(leaves.iter().map(Leaf::text));
        if is_whole {
            texts.extend(scalar_text(value));
        }
        let is_marked = !matches!(candidate.claim, Claim::Unmarked | Claim::Arguments);
        for text in texts {
            allow_list.add_text(text, is_marked && text.len() >= DISTINCTIVE_LENGTH);
        }
    }

    fn admit_one(&self, candidate: Candidate, inventory: &mut Inventory) -> Result<()> {
        let splitter = Splitter::new(self, &inventory.known, &candidate);
        let is_declared = splitter.evidence.is_secret_as_a_whole();
        let mut decisions = decisions(splitter, &candidate);
        if self.explains {
            self.name_members(&candidate, &inventory.known, &mut decisions);
        }
        if rank(&candidate) < LAST {
            remember(&candidate, &decisions, is_declared, &mut inventory.known);
        }
        let (secret, value) = candidate.into_secret();
        inventory.add_decisions(secret, value, decisions)
    }

    /// A copy keeps the leaves that show in the original, and those of its unmarked neighbours.
    fn admit_mirror(&self, mirror: MirrorReport, inventory: &mut Inventory) -> Result<()> {
        let (mut rule, mut paths) = (mirror.rule, Vec::new());
        let (mut open, mut hidden) = (BTreeSet::new(), BTreeSet::new());
        for value in &mirror.unmarked {
            open.extend(
                leaves_of_value(value.expose())
                    .iter()
                    .map(Leaf::key_and_text),
            );
        }
        for (candidate, path) in mirror.marked {
            let (leaves, _) = self.hidden_leaves(&candidate, &inventory.known);
            let (shown, others): (Vec<_>, Vec<_>) =
                leaves.iter().partition(|leaf| leaf.hidden.is_empty());
            paths.extend((!others.is_empty()).then_some(path));
            open.extend(shown.iter().map(|judged| judged.leaf.key_and_text()));
            hidden.extend(others.iter().map(|judged| judged.leaf.key_and_text()));
        }
        let open = &open - &hidden;
        (rule.paths, rule.open) = (Hidden::new(paths), Hidden::new(Vec::from_iter(open)));
        inventory.add_mirror(rule);
        Ok(())
    }
}

/// What the rules say of each part of the candidate, which its claim tells how to take apart.
fn decisions(mut splitter: Splitter, candidate: &Candidate) -> Vec<Decision> {
    let Splitter {
        policy,
        known,
        evidence,
        root,
        ..
    } = splitter;
    let name = candidate.name.expose();
    let value = candidate.value.expose();
    let text = scalar_text(value).unwrap_or_default();
    let one = |rule, target| Decision::new(rule, name, "", vec![target]);
    let suspected = |word: &str| {
        one(Rule::Suspected, everywhere(word, Rule::Suspected)).reported(Reported::Everywhere)
    };
    if candidate.claim == Claim::GivenFile {
        splitter.assignments(text);
    }
    match (&candidate.claim, &**value) {
        (Claim::GivenFile, _) if !is_document(text.trim()) => {
            for line in text.split(['\n', '\r']) {
                splitter.text(root, line);
            }
            return splitter.decisions;
        }
        (Claim::Arguments, Value::Object(entries)) => {
            splitter.entries(Position::default().inside(), entries, name)
        }
        (Claim::Guessed, _) => {
            let mut key = root.key;
            key.weight = Weight::Password;
            let (rule, reach) = policy.question(evidence, key, text).search();
            // In `show -json`, a store's plain entry stands under a name such as `secret_string`.
            let is_distinctive = text.len() >= DISTINCTIVE_LENGTH && !known.is_spared(text);
            if reach == Reach::Everywhere && is_distinctive {
                let reported = findings::of_copies_of_guess(text);
                return vec![one(rule, everywhere(text, rule)).reported(reported)];
            }
        }
        (Claim::Placed { own_text, .. }, _) => splitter.without(root, text, own_text),
        (Claim::Derived(arguments), _) => return splitter.derived(value, arguments.expose()),
        (Claim::Beside(_) | Claim::Echo, _) if policy.allow_list.frees(candidate) => {}
        (Claim::Beside(own_text), _) => {
            let words = generated_words_beside_secrets(policy, known, text).into_iter();
            let others = words.filter(|word| !own_text.contains(word));
            return others.map(suspected).collect();
        }
        (Claim::Echo, _) => {
            let words = policy.suspected_words(text).into_iter();
            return words.map(|word| suspected(&text[word])).collect();
        }
        (Claim::Mistyped(values), _) => {
            // A lone switch or small number gives nothing away, and helps to find the typo.
            if !matches!(&values[..], [only] if looks::is_trivial(&text[only.clone()])) {
                let ranges = values.iter().cloned().map(LeafRange::of_text).collect();
                return vec![one(Rule::Mistyped, (text.into(), Matching::Leaves(ranges)))];
            }
        }
        _ => splitter.value(root, value),
    }
    // A copy of a secret document loses even its harmless leaves.
    if evidence.is_secret_as_a_whole() && evidence.is_compound {
        let rule = if evidence.is_given() {
            Rule::Given
        } else {
            Rule::Declared
        };
        let copies = copies_of_document(policy, known, candidate, rule);
        splitter.decisions.extend(copies);
    }
    splitter.decisions
}

/// With `--explain`, each leaf gets a decision of its own.
fn copies_of_document(
    policy: &Policy,
    known: &KnownTexts,
    candidate: &Candidate,
    rule: Rule,
) -> Vec<Decision> {
    let name = candidate.name.expose();
    let value = candidate.value.expose();
    let hidden_text = HiddenText::new(policy, known, candidate);
    let decisions_for = |is_wanted: &dyn Fn(&Leaf) -> bool, member: Option<Arc<Member>>| {
        let hides = |leaf: &Leaf| {
            if is_wanted(leaf) {
                hidden_text.hides(leaf)
            } else {
                Vec::new()
            }
        };
        let targets = targets_of_secret_document(name, value, &hides).into_iter();
        Vec::from_iter(targets.map(|target| Decision {
            member: member.clone(),
            ..Decision::new(rule, name, "", vec![target])
        }))
    };
    if !policy.explains {
        return decisions_for(&|_| true, None);
    }
    let leaves = leaves_of_value(value);
    if leaves.len() > MOST_EXPLAINED_LEAVES {
        return decisions_for(&|_| true, None);
    }
    let of_leaf = |leaf: &Leaf| {
        let member = policy.member_at(candidate, leaf, known);
        decisions_for(&|outer| leaf.path.starts_with(&outer.path), Some(member))
    };
    leaves.iter().flat_map(of_leaf).collect()
}

fn generated_words_beside_secrets<'t>(
    policy: &Policy,
    known: &KnownTexts,
    text: &'t str,
) -> Vec<&'t str> {
    let mut words = Vec::new();
    for range in ranges_outside(text, known.find(text).into_iter(), Vec::new()) {
        let piece = &text[range];
        let found = policy.suspected_words(piece);
        words.extend(found.into_iter().map(|word| &piece[word]));
    }
    words
}

/// Notes what must not show in hidden text. A switch, and a small number that is only a part, are
/// too common to be told by their text.
fn remember(
    candidate: &Candidate,
    decisions: &[Decision],
    is_declared: bool,
    known: &mut KnownTexts,
) {
    let whole = scalar_text(candidate.value.expose())
        .unwrap_or_default()
        .trim();
    let is_telling =
        |text: &str| !looks::is_trivial(text) || text == whole && looks::is_number(text);
    for decision in decisions
        .iter()
        .filter(|decision| decision.rule != Rule::Allowed)
    {
        let text = if decision.text.is_empty() {
            whole
        } else {
            &decision.text
        };
        let is_declared_part = is_declared && decision.rule != Rule::Explained;
        if (is_declared_part || !decision.targets.is_empty())
            && is_telling(text)
            && !text.is_empty()
        {
            let is_distinctive =
                decision.rule != Rule::Ordinary && text.len() >= DISTINCTIVE_LENGTH;
            // A word that only stands beside a password may be another one.
            if decision.rule == Rule::Setting && !is_declared && names_a_setting(&decision.key) {
                known.add_stored_setting(text);
            } else {
                known.add_secret(text, is_distinctive || decision.is_everywhere());
            }
            if decision.is_everywhere() {
                known.add_masked(text);
            }
        } else if is_declared || matches!(candidate.claim, Claim::Stored(_)) {
            known.add_spared(text);
        }
    }
}

/// Rather than a list with one secret on each line, which may hold a `=` or `: ` too.
fn is_document(text: &str) -> bool {
    let is_list = |leaves: Vec<Leaf>| {
        // Base64 with its padding reads as an unset variable.
        let padded = text.lines().filter_map(|line| line.strip_suffix('='));
        !text.starts_with(['{', '['])
            && leaves
                .iter()
                .flat_map(Leaf::keys)
                .chain(padded)
                .any(looks::is_generated)
    };
    text.contains("-----BEGIN ")
        || text.starts_with("#!")
        || !leaves_of_text(text).is_none_or(is_list)
}
