//! The targets by which a private key, or a copy of a secret document, is found in the output.

use std::ops::Range;

use serde_json::Value;

use super::secret::{LeafRange, Matching, Targets};
use crate::hidden::Hidden;
use crate::syntax::{
    Leaf, leaves_inside, leaves_of_structure, leaves_of_text, pem_blocks, range_in,
};

/// A shorter line of a private key is too short to be found by its pieces.
const SHORTEST_PIECE: usize = 12;
/// Enough keys to recognise a copy; keeping all would cost depth times leaves.
const KEYS_OF_A_COPY: usize = 8;

/// Gives the stretches of a leaf's text that do not show.
pub type Hides<'a> = &'a dyn Fn(&Leaf) -> Vec<Range<usize>>;

/// The bodies of the private PEM blocks, and the text outside all blocks.
pub fn targets_of_private_keys(text: &str) -> (Targets, String) {
    let (mut targets, mut outside, mut at) = (Vec::new(), String::new(), 0);
    for block in pem_blocks(text.as_bytes()) {
        outside += text.get(at..block.start).unwrap_or_default();
        let rest = &text[block.body.end..];
        at = block.body.end + rest.find('\n').unwrap_or(rest.len());
        if !block.is_public {
            let body = text[block.body].replace("\\n", "\n");
            let lines: Vec<&str> = body
                .lines()
                .map(str::trim)
                .filter(|line| !line.contains(": "))
                .collect();
            targets.push((lines.join("\n").trim().to_owned(), Matching::Anywhere));
            targets.push((lines.concat().replace(' ', ""), Matching::KeyPieces));
            let short = lines
                .iter()
                .filter(|line| (1..SHORTEST_PIECE).contains(&line.len()));
            targets.extend(short.map(|line| (line.to_string(), Matching::Line)));
        }
    }
    (targets, outside + &text[at..])
}

/// A copy of the structure or document `value`, which stands under `name` and is a secret as a whole.
pub fn targets_of_secret_document(name: &str, value: &Value, hides: Hides) -> Targets {
    let mut targets = Vec::new();
    for leaf in leaves_of_structure(value) {
        let text = leaf.scalar.value.as_str().unwrap_or(leaf.text());
        let matching = match leaves_inside(&leaf) {
            // A declared script is searched for as a whole.
            Some(_) if leaves_of_text(text).is_none() => continue,
            Some(inner) => {
                let leaf_ranges: Vec<LeafRange> = inner
                    .iter()
                    .flat_map(|leaf| leaf_ranges(leaf, text, hides))
                    .collect();
                if leaf_ranges.is_empty() {
                    continue;
                }
                Matching::Leaves(leaf_ranges)
            }
            None if hides(&leaf).is_empty() => continue,
            // A copy's value is compared as it is printed, which escapes would change.
            None if leaf.path.is_empty()
                || text.contains(|c: char| c.is_control() || "\"\\<>&".contains(c)) =>
            {
                Matching::Quoted
            }
            None => {
                let keys: Vec<String> = [name]
                    .into_iter()
                    .chain(leaf.keys())
                    .map(str::to_owned)
                    .collect();
                Matching::At {
                    path: Hidden::new(keys[keys.len().saturating_sub(KEYS_OF_A_COPY)..].to_vec()),
                    under_secret_keys: false,
                }
            }
        };
        targets.push((text.to_owned(), matching));
    }
    targets
}

/// A leaf that is written with escapes, or is a number, goes whole or not at all.
fn leaf_ranges(leaf: &Leaf, document: &str, hides: Hides) -> Vec<LeafRange> {
    let (range, needs_quotes) = (leaf.scalar.range.clone(), leaf.scalar.needs_quotes);
    let (written, hidden) = (document[range.clone()].trim(), hides(leaf));
    if written != leaf.text() || needs_quotes {
        return Vec::from_iter((!hidden.is_empty()).then_some(LeafRange {
            range,
            needs_quotes,
        }));
    }
    let start = range_in(document, written).start;
    hidden
        .iter()
        .map(|range| LeafRange::of_text(start + range.start..start + range.end))
        .collect()
}
