//! Compares one hidden value before and after, leaf by leaf.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use similar::{Algorithm, DiffTag};

use super::change::{Action, Change, HiddenValue, UNKNOWN, UnknownDocument, WorkedOut};
use super::open_parts;
use super::prediction::{HOLE, Unknown};
use crate::config::exact::Cause;
use crate::policy::{Claim, JudgedLeaf, MarkCause};
use crate::redact::masker::Masker;
use crate::redact::span::{KeyNumber, Source, Span};
use crate::redact::stream::Stream;
use crate::review::paths::shown_path;
use crate::sources::candidate;
use crate::syntax::leaves::{self, Step};
use crate::syntax::node::range_in;
use crate::terraform::{Mode, Object};
use crate::value::scalar_text;

pub struct Comparison<'a> {
    masker: &'a Arc<Masker>,
    object: &'a Object<'a>,
    /// Up to its last key. Any list indices after that start the paths of its leaves.
    attribute: &'a [Step],
    indices: &'a [Step],
    /// The items of lists whose names show.
    named_items: FxHashSet<Vec<Step>>,
}

impl<'a> Comparison<'a> {
    pub fn new(masker: &'a Arc<Masker>, object: &'a Object<'a>, path: &'a [Step]) -> Self {
        let last_key = path.iter().rposition(|step| matches!(step, Step::Key(_)));
        let (attribute, indices) = path.split_at(last_key.map_or(0, |last| last + 1));
        Self {
            masker,
            object,
            attribute,
            indices,
            named_items: FxHashSet::default(),
        }
    }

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

    /// `unknowns` are the parts of `new` that the plan does not have.
    pub fn hidden_value(
        mut self,
        old: Option<&Value>,
        new: Option<&Value>,
        cause: &MarkCause,
        unknowns: &[&Unknown],
    ) -> HiddenValue {
        let (mut changes, mut open) = (Vec::new(), vec![Vec::new()]);
        if let Some((mut olds, mut news)) = self.leaves(old, cause).zip(self.leaves(new, cause)) {
            // The items at the top of a JSON or YAML text go by index.
            let fewest_steps = if new.or(old).is_some_and(Value::is_array) {
                2
            } else {
                3
            };
            let names = olds.iter().chain(&news).filter(|judged| {
                let path = &judged.leaf.path;
                judged.hidden.is_empty()
                    && is_name_of_item(path)
                    && path.len() + self.indices.len() >= fewest_steps
            });
            self.named_items = names
                .map(|name| [self.indices, &name.leaf.path[..name.leaf.path.len() - 1]].concat())
                .collect();
            open = open_parts::take(
                &mut olds,
                &mut news,
                unknowns.iter().any(|unknown| unknown.lacks_structure()),
            );
            changes = self.of_leaves(&olds, &news);
            changes.extend(self.of_order(&olds, &news));
        }
        let documents = unknowns
            .iter()
            .filter_map(|unknown| self.unknown_document(unknown, &open));
        let unknown_documents: Vec<_> = documents.collect();
        let before = || old.map(|value| self.hidden_whole(value));
        if new.is_some_and(|new| new.to_string().contains(HOLE)) {
            changes.extend(
                open.iter()
                    .map(|path| self.change(path, before(), Some(UNKNOWN.into()))),
            );
        }
        if changes.is_empty() {
            changes.push(self.change(&[], before(), new.map(|value| self.hidden_whole(value))));
        }
        HiddenValue {
            address: self.object.address.clone(),
            attribute: match self.object.mode {
                Mode::Output => "value".to_owned(),
                _ => shown_path(self.masker, self.attribute, |_| false),
            },
            changes,
            unknown_documents,
        }
    }

    /// `None` for a single value, of which there is no more to say than that it is unknown.
    fn unknown_document(
        &self,
        unknown: &Unknown,
        open_parts: &[Vec<Step>],
    ) -> Option<UnknownDocument> {
        let causes = unknown.causes.as_ref()?;
        let below = &unknown.path[self.attribute.len() + self.indices.len()..];
        let on_its_path = |part: &&Vec<Step>| {
            part.iter()
                .zip(below)
                .all(|(step, own)| step.in_marks() == *own)
        };
        let first_open = open_parts.iter().filter(on_its_path).map(Vec::len).min();
        let (mut waits_for, mut not_worked_out) = (Vec::new(), Vec::new());
        for cause in causes {
            match cause {
                Cause::WaitsFor(reference) => waits_for.push(reference.clone()),
                Cause::NotWorkedOut(what) => not_worked_out.push(what.clone()),
                Cause::Structure => {}
            }
        }
        let has_open_part = first_open.is_some() || unknown.lacks_structure();
        let worked_out = match first_open {
            _ if unknown.is_open && !has_open_part && !unknown.is_document => return None,
            _ if unknown.is_open => WorkedOut::No,
            Some(length) if length <= below.len() => WorkedOut::No,
            _ if has_open_part || !not_worked_out.is_empty() => WorkedOut::Partly,
            _ => WorkedOut::Fully,
        };
        let step = |step: &String| {
            step.parse().map_or_else(
                |_| Step::Key(step.as_str().into()),
                |at| Step::Item(at, None),
            )
        };
        Some(UnknownDocument {
            path: self.path(&Vec::from_iter(below.iter().map(step))),
            worked_out,
            waits_for,
            not_worked_out,
        })
    }

    fn path(&self, path: &[Step]) -> String {
        let shows_name = |item: &[Step]| self.named_items.contains(item);
        shown_path(self.masker, &[self.indices, path].concat(), shows_name).replace(HOLE, UNKNOWN)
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
            let is_in_path = |side: &FxHashMap<_, Vec<&JudgedLeaf>>| {
                side.get(identity).is_none_or(|leaves| {
                    let item = &leaves[0].leaf.path[..identity.len() - 1];
                    self.named_items.contains(&[self.indices, item].concat())
                })
            };
            if is_name_of_item(identity)
                && is_in_path(&olds)
                && is_in_path(&news)
                && with_more_than_a_name.contains(&identity[..identity.len() - 1])
            {
                continue;
            }
            let [old, new] =
                [&olds, &news].map(|side| side.get(identity).map_or(&[][..], Vec::as_slice));
            match (old, new) {
                // An empty map that gains or loses entries is told by those.
                ([only], []) | ([], [only])
                    if only.leaf.scalar.value.is_object()
                        && with_more_than_a_name.contains(&identity[..]) => {}
                ([] | [_], [] | [_]) => {
                    changes.extend(self.of_leaf(old.first().copied(), new.first().copied()))
                }
                _ => changes.extend(self.of_lines(old, new)),
            }
        }
        changes
    }

    /// Named items are matched by name, and yet the order of rules decides what they allow. That of name/value pairs does not.
    fn of_order(&self, olds: &[JudgedLeaf], news: &[JudgedLeaf]) -> Vec<Change> {
        let [olds, news] = [olds, news].map(|leaves| {
            let names = leaves
                .iter()
                .filter(|judged| is_name_of_item(&judged.leaf.path) && !judged.leaf.is_key);
            Vec::from_iter(names.map(|judged| (judged.leaf.identity(), judged)))
        });
        let by_list = |own: &'_ [(Vec<Step>, &'_ JudgedLeaf)], other: &[(Vec<Step>, _)]| {
            let in_both: FxHashSet<_> = other.iter().map(|(identity, _)| identity).collect();
            let mut lists = FxHashMap::<Vec<Step>, Vec<usize>>::default();
            for (at, (identity, _)) in own
                .iter()
                .enumerate()
                .filter(|(_, (identity, _))| in_both.contains(identity))
            {
                lists
                    .entry(identity[..identity.len() - 2].to_vec())
                    .or_default()
                    .push(at);
            }
            lists
        };
        let (old_lists, new_lists) = (by_list(&olds, &news), by_list(&news, &olds));
        let mut changes = Vec::new();
        for (list, new) in &new_lists {
            let [old, new] = [(&olds, &old_lists[list]), (&news, new)]
                .map(|(names, all)| Vec::from_iter(all.iter().map(|&at| names[at].1)));
            if old
                .iter()
                .zip(&new)
                .any(|(old, new)| old.leaf.text() != new.leaf.text())
            {
                let [before, after] = [&old, &new]
                    .map(|names| names.iter().map(|name| self.shown(name, false)).collect());
                let mut change =
                    self.change(&new[0].leaf.path[..list.len()], Some(before), Some(after));
                change.path += &format!("[*].{}", new[0].leaf.key());
                changes.push(change);
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes
    }

    fn of_leaf(&self, old: Option<&JudgedLeaf>, new: Option<&JudgedLeaf>) -> Option<Change> {
        let path = &new.or(old)?.leaf.path;
        let [old, new] =
            [old, new].map(|judged| judged.filter(|judged| !judged.leaf.scalar.value.is_null()));
        if old.map(|old| &old.leaf.scalar.value) == new.map(|new| &new.leaf.scalar.value) {
            return None;
        }
        // The old value of a secret is known only by its place.
        let may_be_secret = |new: &JudgedLeaf| new.holds_secret || new.leaf.text().contains(HOLE);
        let before =
            old.map(|old| self.shown(old, !old.holds_secret && new.is_some_and(may_be_secret)));
        let after = new.map(|new| self.shown(new, false));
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
            path: self.path(path),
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
        let is_whole = hidden.first() == Some(&(0..text.len()));
        if text == HOLE || is_whole && text.contains(HOLE) {
            return UNKNOWN.into();
        } else if is_all_hidden || is_whole {
            return self.replacement(text, leaf.meaning()).into();
        }
        let source = self.source(leaf.meaning());
        let hidden = hidden
            .iter()
            .flat_map(|range| outside_holes(text, range.clone()));
        let hidden = hidden.map(|range| Span::new(range, source)).collect();
        let shown = Stream::mask_for_user(self.masker, &text.replace(HOLE, UNKNOWN), hidden);
        if shown == text {
            leaf.scalar.value.clone()
        } else {
            shown.into()
        }
    }
}

fn outside_holes(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let pieces = text.split(HOLE).map(|piece| range_in(text, piece));
    let overlaps = pieces.map(move |piece| piece.start.max(range.start)..piece.end.min(range.end));
    overlaps.filter(|overlap| !overlap.is_empty())
}

fn is_name_of_item(path: &[Step]) -> bool {
    matches!(path, [.., Step::Item(_, Some(_)), Step::Key(key)] if leaves::names_a_pair(key.as_bytes()))
}
