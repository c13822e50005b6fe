//! Lays a template over a text that it may have made.

use std::ops::Range;

const SHORTEST_ANCHOR: usize = 4;

/// What stands in the gaps. Indentation may differ, as strip markers change that of a `<<-` heredoc.
pub fn texts_between_literals(literals: &[String], text: &str) -> Option<Vec<String>> {
    let of = |literals: &[String], text: &str| {
        let gaps = gaps(literals, text)?.into_iter();
        Some(gaps.map(|gap| text[gap].to_owned()).collect())
    };
    let without_indentation = || {
        let literals = literals.iter().enumerate();
        let literals = Vec::from_iter(literals.map(|(at, literal)| unindented(literal, at == 0)));
        of(&literals, &unindented(text, true))
    };
    of(literals, text).or_else(|| text.contains('\n').then(without_indentation)?)
}

fn unindented(text: &str, starts_a_line: bool) -> String {
    let lines = text.split_inclusive('\n').enumerate();
    let lines = lines.map(|(at, line)| match at > 0 || starts_a_line {
        true => line.trim_start_matches([' ', '\t']),
        false => line,
    });
    lines.collect()
}

/// Where the stretches between `literals` stand in `text`, if the first literal starts it, the last ends
/// it and the others come in their order. Where a literal fits in several places, the stretches on
/// either side of it each take all that they could be.
fn gaps(literals: &[String], text: &str) -> Option<Vec<Range<usize>>> {
    let [first, between @ .., last] = literals else {
        return literals.iter().all(|only| only == text).then(Vec::new);
    };
    let inner = text.strip_prefix(first)?.strip_suffix(last)?;
    let (mut start, mut end) = (first.len(), first.len() + inner.len());
    let (mut starts, mut ends) = (vec![start], vec![end]);
    for literal in between {
        start += text[start..end].find(literal)? + literal.len();
        starts.push(start);
    }
    for literal in between.iter().rev() {
        end = text[..end].rfind(literal)?;
        ends.push(end);
    }
    let gaps = starts.into_iter().zip(ends.into_iter().rev());
    Some(gaps.map(|(start, end)| start..end).collect())
}

/// On each line of `text` that has them: what stands between the last line of `before` and the first
/// of `after`. Nothing, if those are too short to tell a line by.
pub fn between_on_a_line<'a>(before: &str, after: &str, text: &'a str) -> Vec<&'a str> {
    let before = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let after = after.split('\n').next().unwrap_or_default().trim_end();
    let is_telling = before.trim_end().len() + after.trim_start().len() >= SHORTEST_ANCHOR;
    let between = |line: &'a str| Some(line.split_once(before)?.1.rsplit_once(after)?.0);
    text.lines()
        .filter(|_| is_telling)
        .filter_map(between)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_gap_takes_all_that_it_could_be() {
        for (template, text, expected) in [
            ("--join *", "--join a b", Some(vec!["a b"])),
            (
                "db://*@*/x",
                "db://p@ss@host/x",
                Some(vec!["p@ss", "ss@host"]),
            ),
            ("'*'", "'it's'", Some(vec!["it's"])),
            ("ab*ba", "aba", None),
            ("*:*", "none", None),
            ("same", "same", Some(vec![])),
        ] {
            let literals: Vec<String> = template.split('*').map(Into::into).collect();
            let found = super::gaps(&literals, text)
                .map(|gaps| Vec::from_iter(gaps.into_iter().map(|gap| &text[gap])));
            assert_eq!(found, expected, "{template}");
        }
    }
}
