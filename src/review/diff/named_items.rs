//! The items of a list that are matched by their `name` or `key`.

use rustc_hash::FxHashMap;

use crate::policy::JudgedLeaf;
use crate::syntax::{Step, names_a_pair};

pub fn is_name_of_item(path: &[Step]) -> bool {
    matches!(path, [.., Step::Item(_, Some(_)), Step::Key(key)] if names_a_pair(key.as_bytes()))
}

/// For each list whose items have changed places, the names of those that are on both sides, in the old
/// order and in the new. The order of rules decides what they allow; that of name/value pairs does not.
pub fn reordered<'l>(
    olds: &'l [JudgedLeaf],
    news: &'l [JudgedLeaf],
) -> Vec<[Vec<&'l JudgedLeaf>; 2]> {
    let names = |leaves: &'l [JudgedLeaf]| {
        let names = leaves
            .iter()
            .filter(|judged| is_name_of_item(&judged.leaf.path) && !judged.leaf.is_key);
        names.map(|judged| (judged.leaf.identity(), judged))
    };
    let old_places: FxHashMap<_, _> = names(olds)
        .enumerate()
        .map(|(at, (identity, old))| (identity, (at, old)))
        .collect();
    let mut lists = FxHashMap::<Vec<Step>, Vec<_>>::default();
    for (identity, new) in names(news) {
        let list = lists
            .entry(identity[..identity.len() - 2].to_vec())
            .or_default();
        list.extend(old_places.get(&identity).map(|&(at, old)| (at, old, new)));
    }
    let mut lists = Vec::from_iter(
        lists
            .into_values()
            .filter(|list| !list.is_sorted_by_key(|&(at, ..)| at)),
    );
    lists.sort_by_key(|list| list[0].0);
    let both_orders = |mut list: Vec<(usize, _, _)>| {
        let new = list.iter().map(|&(.., new)| new).collect();
        list.sort_by_key(|&(at, ..)| at);
        [list.iter().map(|&(_, old, _)| old).collect(), new]
    };
    lists.into_iter().map(both_orders).collect()
}
