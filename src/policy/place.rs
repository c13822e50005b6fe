//! The judge by place. It finds a secret that tfsafe does not hold by where that stands: an old one, a
//! respelt one, an ephemeral one, or one that was just read or made.
//!
//! The first row that holds decides. The examples are for `"join ${var.s} now"`, where `var.s` is `tulip`.
//!
//! | the cell | example | what is masked |
//! |---|---|---|
//! | No secret can reach it. | | what is searched for everywhere |
//! | It is what its expression gives now, or has each secret as that is now. | `enrol tulip` | what is searched for |
//! | Anything else. | `join marigold now` | all but own text, and what is harmless or public |
//!
//! In the second row, an old text that fits the template also loses the generated words in its secrets' gaps.
//! Those may be a second secret that was dropped from it.
//!
//! The last row may cost an open word that was removed beside a secret. That is the price of one rule.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::own_text::OwnText;
use super::report::{Candidate, Claim};
use crate::hidden::Hidden;
use crate::syntax::{Address, Template, decode_base64, is_a_pairs_value, leaves_of_text};

/// Each text is matched against no more templates than this. Trying fewer only masks more.
const MOST_TEMPLATES: usize = 64;
/// A template with less text fits many a secret by chance, as `"${a}:${b}"` fits `pass:word`.
const DISTINCTIVE_TEMPLATE: usize = 4;

/// One value or key at one address and path, of a state, a plan or the engine's output.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub address: &'a Address,
    /// The keys that lead to the value, or to the map that has the key. List indices do not count.
    pub path: &'a [&'a str],
    /// The name of the name/value pair that it is in.
    pub pair: Option<&'a str>,
    pub text: &'a str,
    pub kind: CellKind,
    pub age: Age,
    /// Terraform hides it, but a provider may have copied it.
    pub is_marked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellKind {
    Value,
    MapKey,
    InstanceKey,
}

/// Which configuration has made a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Age {
    /// Perhaps an earlier one, or this one with other inputs.
    Old,
    New,
}

impl<'a> Cell<'a> {
    /// An unmarked value that is in no pair.
    pub fn new(address: &'a Address, path: &'a [&'a str], text: &'a str, age: Age) -> Self {
        Self {
            address,
            path,
            pair: None,
            text,
            kind: CellKind::Value,
            age,
            is_marked: false,
        }
    }

    /// The output, attribute or block that has it, as `--allow` names that.
    fn holder(&self) -> String {
        let block = self.address.unkeyed();
        let is_in_block = self.address.name_of_value().is_none();
        match self.path.first() {
            Some(attribute) if is_in_block && self.kind != CellKind::InstanceKey => {
                format!("{block}.{attribute}")
            }
            _ => block.to_owned(),
        }
    }

    /// The name that says what it is.
    fn key(&self) -> &str {
        match (self.kind, self.path.last(), self.pair) {
            (CellKind::Value, Some(key), Some(name)) if is_a_pairs_value(key) => name,
            (CellKind::Value, Some(key), _) => key,
            (CellKind::Value, None, _) => self.address.name_of_value().unwrap_or_default(),
            _ => "",
        }
    }
}

/// Which secrets the configuration can put at one place, in any branch, and what else it puts there.
#[derive(Default)]
pub struct Exposure {
    /// The texts that the expression or a part of it gives now. Each has been judged where it comes from.
    pub present: Vec<Arc<FxHashSet<String>>>,
    /// For each secret, the texts of which it is one now. One that is not held has none.
    pub secrets: Vec<Arc<[String]>>,
    /// An earlier run may have put more here: one is left out now, or their collection may have shrunk.
    pub may_have_had_others: bool,
    /// The place is a list, so an old item may have been removed and not replaced.
    pub is_list: bool,
    pub own_text: Arc<OwnText>,
    /// The variables and locals that the secrets come through, for `--allow`.
    pub names: Vec<String>,
    templates: Vec<Template>,
    line_templates: Vec<Template>,
}

/// What in the cell may be a secret that is not held. `exposure` is `None` if no secret can reach it.
pub fn judge(cell: &Cell, exposure: Option<&Exposure>) -> Vec<Candidate> {
    let Some(exposure) = exposure else {
        return Vec::new();
    };
    if cell.text.is_empty() || exposure.gives(cell.text) {
        return Vec::new();
    }
    let decoded = decode_base64(cell.text);
    let mut spellings = decoded.as_deref().into_iter().chain([cell.text]);
    let has_each_secret = spellings.any(|text| exposure.has_each_secret_in(text, cell.age));
    if has_each_secret && cell.age == Age::New {
        return Vec::new();
    }
    let text = match &decoded {
        Some(decoded) if !exposure.own_text.is_empty() => decoded,
        _ => cell.text,
    };
    let stretches = if has_each_secret {
        let mut gaps = gaps_of_best_fit(text, &exposure.templates).unwrap_or_default();
        gaps.retain(|gap| !exposure.gives(gap));
        gaps
    } else {
        exposure.unaccounted_for(text)
    };
    // Several stretches may include removed lines, and each would carry a copy of the successor.
    let has_one_stretch = stretches.len() == 1;
    let holder = cell.holder();
    let origin = format!("{holder}, where the configuration puts a secret");
    let candidate = |stretch: &str| {
        let own_text = Arc::clone(&exposure.own_text);
        let claim = if has_each_secret {
            Claim::Beside(own_text)
        } else {
            let successor = if has_one_stretch {
                exposure.successor_in(cell, text)
            } else {
                None
            };
            Claim::Placed {
                own_text,
                successor: successor.map(|now| Hidden::new(now.to_owned())),
            }
        };
        let key = if stretch == cell.text { cell.key() } else { "" };
        let names = exposure.names.iter().map(String::as_str);
        let candidate = Candidate::new(claim, &origin, key, stretch);
        candidate.at(&holder).through(names)
    };
    stretches.into_iter().map(candidate).collect()
}

impl Exposure {
    /// Its wanted gaps are those that a secret can reach.
    pub fn add_template(&mut self, template: Template) {
        let add = |all: &mut Vec<Template>, one: Template| {
            if all.len() < MOST_TEMPLATES && one.length() > 0 && !all.contains(&one) {
                all.push(one);
            }
        };
        for line in template.lines() {
            if line.length() >= DISTINCTIVE_TEMPLATE {
                add(&mut self.line_templates, line);
            }
        }
        add(&mut self.templates, template);
    }

    fn gives(&self, text: &str) -> bool {
        self.present.iter().any(|texts| texts.contains(text))
    }

    fn has_each_secret_in(&self, text: &str, age: Age) -> bool {
        let has_one_of = |secret: &Arc<[String]>| secret.iter().any(|one| self.has(text, one));
        let may_have_others = age == Age::Old && self.may_have_had_others;
        !may_have_others && !self.secrets.is_empty() && self.secrets.iter().all(has_one_of)
    }

    /// The present secret of this place, if the cell's old `text` differs from the new one only in that secret.
    /// For `"join ${var.s} now"`, that is so of `join marigold now`, but not of `enrol marigold`.
    fn successor_in(&self, cell: &Cell, text: &str) -> Option<&str> {
        let [secret] = &self.secrets[..] else {
            return None;
        };
        let is_one_old_value = cell.age == Age::Old
            && cell.kind == CellKind::Value
            && !self.is_list
            && !self.may_have_had_others;
        let fits = || self.own_text.is_empty() || gaps_of_best_fit(text, &self.templates).is_some();
        if is_one_old_value && fits() {
            secret.first().map(String::as_str)
        } else {
            None
        }
    }

    /// Whether `text` has `secret`, and not only a longer one such as `first,SECRET`.
    fn has(&self, text: &str, secret: &str) -> bool {
        let is_edge = |neighbour: Option<char>| {
            neighbour.is_none_or(|sign| {
                let is_own_sign = || self.own_text.contains(sign.encode_utf8(&mut [0; 4]));
                sign.is_whitespace() || !sign.is_alphanumeric() && is_own_sign()
            })
        };
        !secret.is_empty()
            && text.match_indices(secret).any(|(at, _)| {
                is_edge(text[..at].chars().next_back())
                    && is_edge(text[at + secret.len()..].chars().next())
            })
    }

    /// The stretches of `text` between the expression's own. Where a template fits, they are its gaps.
    /// Otherwise they are the lines, cut at each long piece of own text.
    fn unaccounted_for<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let mut stretches = Vec::new();
        for gap in gaps_in(text, &self.templates) {
            // A private key goes whole, and a document is taken apart by its keys.
            if gap.contains("-----BEGIN ") || leaves_of_text(gap).is_some() {
                stretches.push(gap);
                continue;
            }
            for line in gap.lines().map(str::trim) {
                let is_template = gap.len() == text.len() || gap.contains('\n');
                let templates = if is_template {
                    &self.line_templates[..]
                } else {
                    &[]
                };
                for gap in gaps_in(line, templates) {
                    stretches.extend(self.own_text.split_at_long_words(gap));
                }
            }
        }
        stretches.retain(|one| !self.own_text.trim(one).is_empty() && !self.gives(one));
        stretches
    }
}

/// As `gaps_of_best_fit`, but all of `text` if no template fits.
fn gaps_in<'t>(text: &'t str, templates: &[Template]) -> Vec<&'t str> {
    gaps_of_best_fit(text, templates).unwrap_or_else(|| vec![text])
}

/// What stands in the wanted gaps of the template that explains most of `text`.
fn gaps_of_best_fit<'t>(text: &'t str, templates: &[Template]) -> Option<Vec<&'t str>> {
    let is_distinctive =
        |one: &&Template| templates.len() == 1 || one.length() >= DISTINCTIVE_TEMPLATE;
    let fits = templates.iter().filter(is_distinctive);
    let fits = fits.filter_map(|template| Some((template.length(), template.fit(text)?)));
    let (_, gaps) = fits.max_by_key(|(length, gaps)| (*length, gaps.len()))?;
    Some(gaps.into_iter().map(|gap| &text[gap]).collect())
}
