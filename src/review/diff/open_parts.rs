//! Where a hole in a document stands for more than one value, so that nothing can be said of what is below.

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::WorkedOut;
use super::prediction::{HOLE, Unknown};
use crate::config::UnknownCause;
use crate::policy::JudgedLeaf;
use crate::syntax::{Leaf, Step};

/// The path of each such part. The leaves in it are taken out of both sides.
pub fn take(
    olds: &mut Vec<JudgedLeaf>,
    news: &mut Vec<JudgedLeaf>,
    lacks_structure: bool,
) -> Vec<Vec<Step>> {
    let has_hole =
        |leaf: &&Leaf| leaf.text().contains(HOLE) || leaf.keys().any(|key| key.contains(HOLE));
    let with_holes = Vec::from_iter(news.iter().map(|judged| &judged.leaf).filter(has_hole));
    if with_holes.is_empty() {
        return Vec::new();
    }
    // Whether each part of the old value is a text of lines, or else a list or map.
    let mut has_lines: FxHashMap<Vec<Step>, bool> = FxHashMap::default();
    for identity in olds.iter().map(|judged| judged.leaf.identity()) {
        let above = identity.iter().enumerate();
        has_lines.extend(
            above.map(|(at, step)| (identity[..at].to_vec(), matches!(step, Step::Line(_)))),
        );
    }
    let (mut parts, mut identities) = (Vec::new(), FxHashSet::default());
    for leaf in with_holes {
        let (identity, is_line) = (
            leaf.identity(),
            matches!(leaf.path.last(), Some(Step::Line(_))),
        );
        let text = identity.len() - usize::from(is_line);
        let in_key = identity
            .iter()
            .position(|step| matches!(step, Step::Key(key) if key.contains(HOLE)));
        let may_be_several = is_line && (lacks_structure || leaf.text() == HOLE)
            || has_lines
                .get(&identity[..text])
                .is_some_and(|&had_lines| !(had_lines && is_line));
        if let Some(length) = in_key.or(may_be_several.then_some(text))
            && identities.insert(identity[..length].to_vec())
        {
            parts.push(leaf.path[..length].to_vec());
        }
    }
    for leaves in [olds, news] {
        leaves.retain(|judged| {
            let identity = judged.leaf.identity();
            !(0..=identity.len()).any(|length| identities.contains(&identity[..length]))
        });
    }
    parts
}

/// For `unknown`, which is at `path` of a value that has these open `parts`. `None` for a single value, of
/// which there is no more to say than that it is unknown.
pub fn verdict(unknown: &Unknown, path: &[String], parts: &[Vec<Step>]) -> Option<WorkedOut> {
    let is_on_path = |part: &&Vec<Step>| {
        part.iter()
            .zip(path)
            .all(|(step, own)| step.in_marks() == *own)
    };
    let outermost = parts.iter().filter(is_on_path).map(Vec::len).min();
    let has_open_part = outermost.is_some() || unknown.lacks_structure();
    let only_waits = unknown
        .causes
        .as_ref()?
        .iter()
        .all(|cause| matches!(cause, UnknownCause::WaitsFor(_)));
    Some(match outermost {
        _ if unknown.is_open && !has_open_part && !unknown.is_document => return None,
        _ if unknown.is_open => WorkedOut::No,
        Some(length) if length <= path.len() => WorkedOut::No,
        None if only_waits => WorkedOut::Fully,
        _ => WorkedOut::Partly,
    })
}
