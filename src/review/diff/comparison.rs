//! Compares one hidden value before and after, leaf by leaf.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use similar::{Algorithm, DiffTag};

use super::change::{Action, Change, HiddenValue, UNKNOWN, UnknownDocument};
use super::named_items::{is_name_of_item, reordered};
use super::open_parts;
use super::prediction::{HOLE, Unknown};
use super::shown_values::ShownValues;
use crate::policy::{Claim, JudgedLeaf, MarkCause};
use crate::redact::Masker;
use crate::review::paths::shown_path;
use crate::sources::marked_candidate;
use crate::syntax::Step;
use crate::terraform::{Mode, Object, Role};
use crate::value::scalar_text;

pub struct Comparison<'a> {
    masker: &'a Arc<Masker>,
    object: &'a Object<'a>,
    shown: ShownValues<'a>,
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
        let keys = Vec::from_iter(Step::keys(attribute));
        let holder = marked_candidate(object, Claim::Unmarked, &keys, Value::Null);
        let holder = holder.holder().to_owned();
        Self {
            masker,
            object,
            shown: ShownValues { masker, holder },
            attribute,
            indices,
            named_items: FxHashSet::default(),
        }
    }

    /// `None` for a secret text of several lines, whose number would tell its length.
    fn leaves(&self, value: Option<&Value>, cause: &MarkCause) -> Option<Vec<JudgedLeaf>> {
        let Some(value) = value else {
            return Some(Vec::new());
        };
        let keys = Vec::from_iter(Step::keys(self.attribute));
        let marked = marked_candidate(
            self.object,
            Claim::Marked(cause.clone()),
            &keys,
            value.clone(),
        );
        let policy = &self.masker.policy;
        let (leaves, is_declared) = self
            .masker
            .inspect(|inventory| policy.hidden_leaves(&marked, &inventory.known));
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
        unknowns: &[Unknown],
    ) -> HiddenValue {
        let (mut changes, mut open) = (Vec::new(), vec![Vec::new()]);
        if let Some((mut olds, mut news)) = self.leaves(old, cause).zip(self.leaves(new, cause)) {
            self.masker.hide_replaced_keys(&olds, &news);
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
                unknowns.iter().any(Unknown::lacks_structure),
            );
            changes = self.of_leaves(&olds, &news);
            changes.extend(
                reordered(&olds, &news)
                    .into_iter()
                    .map(|names| self.of_order(names)),
            );
        }
        let documents = unknowns
            .iter()
            .filter_map(|unknown| self.unknown_document(unknown, &open));
        let unknown_documents: Vec<_> = documents.collect();
        let before = || old.map(|value| self.shown.hidden_whole(value));
        if new.is_some_and(|new| new.to_string().contains(HOLE)) {
            changes.extend(
                open.iter()
                    .map(|path| self.change(path, before(), Some(UNKNOWN.into()))),
            );
        }
        if changes.is_empty() {
            changes.push(self.change(
                &[],
                before(),
                new.map(|value| self.shown.hidden_whole(value)),
            ));
        }
        HiddenValue {
            is_drift: self.object.role == Role::Drift,
            address: self.object.address.to_string(),
            attribute: match self.object.mode {
                Mode::Output => "value".to_owned(),
                _ => shown_path(self.masker, self.attribute, |_| false),
            },
            changes,
            unknown_documents,
        }
    }

    fn unknown_document(
        &self,
        unknown: &Unknown,
        open_parts: &[Vec<Step>],
    ) -> Option<UnknownDocument> {
        let below = &unknown.path[self.attribute.len() + self.indices.len()..];
        let worked_out = open_parts::verdict(unknown, below, open_parts)?;
        let step = |step: &String| {
            step.parse().map_or_else(
                |_| Step::Key(step.as_str().into()),
                |at| Step::Item(at, None),
            )
        };
        let path = self.path(&Vec::from_iter(below.iter().map(step)));
        Some(UnknownDocument::new(
            path,
            worked_out,
            unknown.causes.as_ref()?,
        ))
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
                // A null or an empty map that gains or loses entries is told by those.
                ([only], []) | ([], [only])
                    if is_empty(only) && with_more_than_a_name.contains(&identity[..]) => {}
                // In Helm's values, a null removes a default.
                ([only], []) | ([], [only])
                    if is_null_in_text(only) && !olds.is_empty() && !news.is_empty() =>
                {
                    let [before, after] = [old, new].map(|side| side.first().map(|_| Value::Null));
                    changes.push(self.change(&only.leaf.path, before, after))
                }
                ([] | [_], [] | [_]) => {
                    changes.extend(self.of_leaf(old.first().copied(), new.first().copied()))
                }
                _ => changes.extend(self.of_lines(old, new)),
            }
        }
        changes
    }

    fn of_order(&self, [old, new]: [Vec<&JudgedLeaf>; 2]) -> Change {
        let [before, after] = [&old, &new].map(|names| {
            names
                .iter()
                .map(|name| self.shown.leaf(name, false))
                .collect()
        });
        let name = &new[0].leaf;
        let mut change = self.change(&name.path[..name.path.len() - 2], Some(before), Some(after));
        change.path += &format!("[*].{}", name.key());
        change
    }

    fn of_leaf(&self, old: Option<&JudgedLeaf>, new: Option<&JudgedLeaf>) -> Option<Change> {
        let path = &new.or(old)?.leaf.path;
        let [old, new] = [old, new].map(|judged| judged.filter(|judged| !is_null(judged)));
        let [old_content, new_content] = [old, new].map(|judged| {
            judged.map(|JudgedLeaf { leaf, .. }| (&leaf.scalar.value, &leaf.scalar.markup))
        });
        if old_content == new_content {
            return None;
        }
        // The old value of a secret is known only by its place.
        let may_be_secret = |new: &JudgedLeaf| new.holds_secret || new.leaf.text().contains(HOLE);
        let was_secret = |old: &JudgedLeaf| {
            !old.holds_secret && !old.is_allowed && new.is_some_and(may_be_secret)
        };
        let before = old.map(|old| self.shown.leaf(old, was_secret(old)));
        let after = new.map(|new| self.shown.leaf(new, false));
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
            is_line: matches!(path.last(), Some(Step::Line(_))),
            action,
            before: before.unwrap_or_default(),
            after: after.unwrap_or_default(),
        }
    }
}

fn is_null(JudgedLeaf { leaf, .. }: &JudgedLeaf) -> bool {
    leaf.scalar.value.is_null() && leaf.scalar.markup.is_none()
}

/// Outside a text, every attribute that is not set is null.
fn is_null_in_text(judged: &JudgedLeaf) -> bool {
    is_null(judged) && judged.leaf.scalar.range.start > 0
}

fn is_empty(judged: &JudgedLeaf) -> bool {
    is_null(judged) || judged.leaf.scalar.value.is_object()
}
