//! What changes inside the values that a plan hides whole.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, DiffTag};

use super::paths::shown_path;
use crate::policy::{Claim, JudgedLeaf, MarkCause};
use crate::redact::masker::Masker;
use crate::redact::span::{KeyNumber, Source, Span};
use crate::redact::stream::Stream;
use crate::sources::{Receivers, candidate, cause};
use crate::syntax::leaves::{self, Step};
use crate::terraform::{Extract, Extraction, Marks, Mode, Object, Record, Role, Side};
use crate::value::scalar_text;

pub const UNKNOWN: &str = "(known after apply)";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
}

/// All but its address is fit to print.
#[derive(Serialize)]
pub struct Change {
    pub address: String,
    pub attribute: String,
    pub path: String,
    pub action: Action,
    pub before: Value,
    pub after: Value,
}

/// One marked value, before and after.
struct Comparison<'a> {
    masker: &'a Arc<Masker>,
    object: &'a Object<'a>,
    /// Up to its last key. Any list indices after that start the paths of its leaves.
    attribute: &'a [Step],
    indices: &'a [Step],
    /// The parts of the new value that are not known yet.
    unknown: Marks,
    /// The items of lists whose names show.
    named_items: FxHashSet<Vec<Step>>,
}

pub fn find(record: &Record, receivers: &Receivers, masker: &Arc<Masker>) -> Result<Vec<Change>> {
    let (mut changes, spread) = (Vec::new(), receivers.flows.spread());
    let mut objects: Vec<&Object> = record
        .objects
        .iter()
        .filter(|object| object.role == Role::Change)
        .collect();
    objects.sort_by_key(|object| (object.mode == Mode::Output, &object.address));
    for object in objects {
        // The engine hides a value if either side is marked.
        let mut marks = Marks::default();
        object
            .sides()
            .for_each(|side| marks.merge(side.marks.clone()));
        let extract = |side: &Option<Side>| {
            side.as_ref().map_or(Ok(Vec::new()), |side| {
                Extraction::of(&side.json, &marks, false).map(|found| found.marked)
            })
        };
        let (before, after) = (extract(&object.before)?, extract(&object.after)?);
        let by_path = |extracts| -> FxHashMap<&[Step], &Value> {
            <[Extract]>::iter(extracts)
                .map(|extract| (&extract.path[..], &extract.value))
                .collect()
        };
        let (olds, news, mut seen) = (by_path(&before), by_path(&after), FxHashSet::default());
        for extract in after
            .iter()
            .chain(&before)
            .filter(|extract| seen.insert(&extract.path))
        {
            let path = &extract.path[..];
            let (attribute, indices) = path.split_at(
                path.iter()
                    .rposition(|step| matches!(step, Step::Key(_)))
                    .map_or(0, |last| last + 1),
            );
            let unknown = object
                .after
                .as_ref()
                .map(|side| below(&side.unknown, path))
                .unwrap_or_default();
            let [old, new] =
                [&olds, &news].map(|side| side.get(path).copied().filter(|value| !value.is_null()));
            let comparison = Comparison {
                masker,
                object,
                attribute,
                indices,
                unknown,
                named_items: FxHashSet::default(),
            };
            changes.extend(comparison.changes(old, new, &cause(object, &spread, path)));
        }
    }
    Ok(changes)
}

fn below(marks: &Marks, path: &[Step]) -> Marks {
    path.iter().fold(marks.clone(), |marks, step| match step {
        Step::Key(key) => marks.below(key),
        Step::Item(index, _) | Step::Line(index) => marks.below(&index.to_string()),
    })
}

impl Comparison<'_> {
    /// The name of the attribute or output.
    fn name(&self) -> &str {
        match self.attribute.last() {
            Some(Step::Key(key)) => key,
            _ => &self.object.kind,
        }
    }

    /// `None` for a secret text of several lines, whose number would tell its length.
    fn leaves(&self, value: Option<&Value>, cause: &MarkCause) -> Option<Vec<JudgedLeaf>> {
        let Some(value) = value else {
            return Some(Vec::new());
        };
        let keys = Vec::from_iter(Step::keys(self.attribute));
        let marked = candidate(
            self.object,
            Claim::Marked(cause.clone()),
            &keys,
            value.clone(),
        );
        let policy = &self.masker.policy;
        let (leaves, is_declared) = self
            .masker
            .inspect(|store| policy.hidden_leaves(&marked, &store.known));
        let is_hidden_line = |judged: &JudgedLeaf| {
            matches!(judged.leaf.path[..], [Step::Line(_)]) && !judged.hidden.is_empty()
        };
        Some(leaves).filter(|leaves| !(is_declared && leaves.iter().any(is_hidden_line)))
    }

    fn changes(
        mut self,
        old: Option<&Value>,
        new: Option<&Value>,
        cause: &MarkCause,
    ) -> Vec<Change> {
        if old == new && self.unknown.is_empty() {
            return Vec::new();
        }
        let mut changes = Vec::new();
        if let (Some(olds), Some(news), false) = (
            self.leaves(old, cause),
            self.leaves(new, cause),
            self.unknown.is_whole,
        ) {
            let names = olds
                .iter()
                .chain(&news)
                .filter(|judged| judged.hidden.is_empty() && is_name_of_item(&judged.leaf.path));
            self.named_items = names
                .map(|name| [self.indices, &name.leaf.path[..name.leaf.path.len() - 1]].concat())
                .collect();
            changes = self.of_leaves(&olds, &news);
        }
        if changes.is_empty() {
            let after = if self.unknown.is_empty() {
                new.map(|value| self.hidden_whole(value))
            } else {
                Some(UNKNOWN.into())
            };
            changes.push(self.change(&[], old.map(|value| self.hidden_whole(value)), after));
        }
        changes
    }

    fn of_leaves(&self, olds: &[JudgedLeaf], news: &[JudgedLeaf]) -> Vec<Change> {
        // The lines of one text are compared together.
        let group = |leaves| {
            let (mut order, mut groups) = (
                Vec::new(),
                FxHashMap::<Vec<Step>, Vec<&JudgedLeaf>>::default(),
            );
            for judged in <[JudgedLeaf]>::iter(leaves) {
                let mut identity = judged.leaf.identity();
                identity.pop_if(|step| matches!(step, Step::Line(_)));
                order.extend((!groups.contains_key(&identity)).then(|| identity.clone()));
                groups.entry(identity).or_default().push(judged);
            }
            (order, groups)
        };
        let ((old_order, olds), (new_order, news)) = (group(olds), group(news));
        let with_more_than_a_name: FxHashSet<&[Step]> = old_order
            .iter()
            .chain(&new_order)
            .filter(|path| !is_name_of_item(path))
            .flat_map(|path| (0..path.len()).map(|length| &path[..length]))
            .collect();
        let mut changes = Vec::new();
        for identity in new_order.iter().chain(
            old_order
                .iter()
                .filter(|identity| !news.contains_key(*identity)),
        ) {
            // The path says it already.
            let is_shown = |side: &FxHashMap<_, Vec<&JudgedLeaf>>| {
                side.get(identity)
                    .is_none_or(|leaves| leaves[0].hidden.is_empty())
            };
            if is_shown(&olds)
                && is_shown(&news)
                && identity.len() > 2
                && is_name_of_item(identity)
                && with_more_than_a_name.contains(&identity[..identity.len() - 1])
            {
                continue;
            }
            let [old, new] =
                [&olds, &news].map(|side| side.get(identity).map_or(&[][..], Vec::as_slice));
            match (old, new) {
                ([] | [_], [] | [_]) => {
                    changes.extend(self.of_leaf(old.first().copied(), new.first().copied()))
                }
                _ => changes.extend(self.of_lines(old, new)),
            }
        }
        changes
    }

    fn of_leaf(&self, old: Option<&JudgedLeaf>, new: Option<&JudgedLeaf>) -> Option<Change> {
        let path = &new.or(old)?.leaf.path;
        let is_unknown = below(&self.unknown, path).is_whole;
        let [old, new] =
            [old, new].map(|judged| judged.filter(|judged| !judged.leaf.scalar.value.is_null()));
        if !is_unknown
            && old.map(|old| &old.leaf.scalar.value) == new.map(|new| &new.leaf.scalar.value)
        {
            return None;
        }
        // The old value of a secret is known only by its place.
        let before = old.map(|old| {
            self.shown(
                old,
                !old.holds_secret && new.is_some_and(|new| new.holds_secret),
            )
        });
        let after = if is_unknown {
            Some(UNKNOWN.into())
        } else {
            new.map(|new| self.shown(new, false))
        };
        Some(self.change(path, before, after))
    }

    fn of_lines(&self, old: &[&JudgedLeaf], new: &[&JudgedLeaf]) -> Vec<Change> {
        let [old_texts, new_texts] = [old, new].map(|lines| {
            lines
                .iter()
                .map(|judged| scalar_text(&judged.leaf.scalar.value).unwrap_or_default())
                .collect::<Vec<_>>()
        });
        let operations = similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts);
        let mut changes = Vec::new();
        for (_, gone, come) in operations
            .iter()
            .map(|operation| operation.as_tag_tuple())
            .filter(|(tag, ..)| *tag != DiffTag::Equal)
        {
            let (gone, come) = (&old[gone], &new[come]);
            changes.extend(
                (0..gone.len().max(come.len()))
                    .filter_map(|at| self.of_leaf(gone.get(at).copied(), come.get(at).copied())),
            );
        }
        changes
    }

    fn change(&self, path: &[Step], before: Option<Value>, after: Option<Value>) -> Change {
        let action = match (&before, &after) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ => Action::Update,
        };
        Change {
            address: self.object.address.clone(),
            attribute: if self.object.mode == Mode::Output {
                "value".to_owned()
            } else {
                shown_path(self.masker, self.attribute, |_| false)
            },
            path: shown_path(self.masker, &[self.indices, path].concat(), |item| {
                self.named_items.contains(item)
            }),
            action,
            before: before.unwrap_or_default(),
            after: after.unwrap_or_default(),
        }
    }

    fn hidden_whole(&self, value: &Value) -> Value {
        self.replacement(scalar_text(value).unwrap_or_default(), self.name())
            .into()
    }

    /// Why a value under `key` is hidden, if `--explain` asks.
    fn source(&self, key: &str) -> Source {
        let redactor = self.masker.redactor();
        let Some(legend) = &redactor.options.legend else {
            return Source::HiddenLeaf(KeyNumber::default());
        };
        let is_named = !key.is_empty() && self.masker.shows_key(key);
        let key = if is_named { key } else { self.name() };
        Source::HiddenLeaf(legend.key_number(key.as_bytes()))
    }

    /// What stands for the whole of a hidden `text` under `key`.
    fn replacement(&self, text: &str, key: &str) -> String {
        let redactor = self.masker.redactor();
        let replacement = &redactor.options.replacement;
        let Some(legend) = &redactor.options.legend else {
            return replacement.text().to_owned();
        };
        let sources = Stream::new(Arc::clone(&redactor), false).sources_in(text.as_bytes());
        let source = sources
            .into_iter()
            .fold(self.source(key), |all, source| legend.combine(all, source));
        replacement
            .numbered(legend.number(source))
            .text()
            .to_owned()
    }

    /// What shows is masked like any output too, in the light of what is hidden beside it.
    fn shown(&self, JudgedLeaf { leaf, hidden, .. }: &JudgedLeaf, is_all_hidden: bool) -> Value {
        let text = leaf.text();
        if is_all_hidden || hidden.first() == Some(&(0..text.len())) {
            return self.replacement(text, leaf.meaning()).into();
        }
        let source = self.source(leaf.meaning());
        let hidden = hidden.iter().map(|range| Span::new(range.clone(), source));
        let shown = Stream::mask_for_user(self.masker, text, hidden.collect());
        if shown == text {
            leaf.scalar.value.clone()
        } else {
            shown.into()
        }
    }
}

fn is_name_of_item(path: &[Step]) -> bool {
    matches!(path, [.., Step::Item(_, Some(_)), Step::Key(key)] if leaves::names_a_pair(key.as_bytes()))
}
