//! Matches a template against a text that it may have made.

use std::ops::Range;

/// Texts with a gap between each two, such as `join `, a gap, and ` now`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Template {
    first: String,
    gaps: Vec<Gap>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Gap {
    /// Whether `fit` gives what stands in it.
    is_wanted: bool,
    text_after: String,
}

impl Template {
    pub fn add_text(&mut self, text: &str) {
        let last = self.gaps.last_mut().map(|gap| &mut gap.text_after);
        last.unwrap_or(&mut self.first).push_str(text);
    }

    /// Two gaps in a row are one.
    pub fn add_gap(&mut self, is_wanted: bool) {
        match self.gaps.last_mut() {
            Some(last) if last.text_after.is_empty() => last.is_wanted |= is_wanted,
            _ => self.gaps.push(Gap {
                is_wanted,
                text_after: String::new(),
            }),
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let later = self.gaps.iter().map(|gap| &*gap.text_after);
        [&*self.first].into_iter().chain(later)
    }

    /// The length of its texts together.
    pub fn length(&self) -> usize {
        self.texts().map(str::len).sum()
    }

    pub fn has_wanted_gap(&self) -> bool {
        self.gaps.iter().any(|gap| gap.is_wanted)
    }

    /// A template for each of its lines that has a wanted gap, without the white space around it.
    pub fn lines(&self) -> Vec<Self> {
        let mut lines = Vec::new();
        let mut line = Self::default();
        for (at, text) in self.texts().enumerate() {
            for (number, piece) in text.split('\n').enumerate() {
                if number > 0 {
                    lines.push(std::mem::take(&mut line));
                }
                line.add_text(piece);
            }
            if let Some(gap) = self.gaps.get(at) {
                line.add_gap(gap.is_wanted);
            }
        }
        lines.push(line);
        lines.retain(Self::has_wanted_gap);
        for line in &mut lines {
            line.first = line.first.trim_start().to_owned();
            if let Some(Gap { text_after, .. }) = line.gaps.last_mut() {
                text_after.truncate(text_after.trim_end().len());
            }
        }
        lines
    }

    /// Where the wanted gaps are in `text`, if the template's texts start it, end it and come in their
    /// order. Where one fits in several places, the gaps on either side each take all that they could be.
    /// Letter case is ignored, since a function may have changed it.
    pub fn fit(&self, text: &str) -> Option<Vec<Range<usize>>> {
        let (last, between) = self.gaps.split_last()?;
        let mut start = self.first.len();
        let mut end = text.len().checked_sub(last.text_after.len())?;
        let has_ends = start <= end
            && text.get(..start)?.eq_ignore_ascii_case(&self.first)
            && text.get(end..)?.eq_ignore_ascii_case(&last.text_after);
        if !has_ends {
            return None;
        }
        let text = text.to_ascii_lowercase();
        let between = Vec::from_iter(
            between
                .iter()
                .map(|gap| gap.text_after.to_ascii_lowercase()),
        );
        let mut starts = vec![start];
        for own in &between {
            start += text[start..end].find(own)? + own.len();
            starts.push(start);
        }
        let mut ends = vec![end];
        for own in between.iter().rev() {
            end = text[..end].rfind(own)?;
            ends.push(end);
        }
        let ranges = starts.into_iter().zip(ends.into_iter().rev());
        let wanted = ranges.zip(&self.gaps).filter(|(_, gap)| gap.is_wanted);
        Some(wanted.map(|((start, end), _)| start..end).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `*` is a wanted gap, and `?` another.
    fn template(spelling: &str) -> Template {
        let mut template = Template::default();
        for character in spelling.chars() {
            match character {
                '*' | '?' => template.add_gap(character == '*'),
                _ => template.add_text(&character.to_string()),
            }
        }
        template
    }

    #[test]
    fn a_gap_takes_all_that_it_could_be() {
        for (spelling, text, expected) in [
            ("--join *", "--join a b", Some(vec!["a b"])),
            ("--join *", "--JOIN A", Some(vec!["A"])),
            ("db://*@*/x", "db://p@ss@h/x", Some(vec!["p@ss", "ss@h"])),
            ("db://*@?/x", "db://p@ss@h/x", Some(vec!["p@ss"])),
            ("'*'", "'it's'", Some(vec!["it's"])),
            ("ab*ba", "aba", None),
            ("a*", "éa", None),
            ("*:*", "none", None),
        ] {
            let found = template(spelling).fit(text);
            let found = found.map(|gaps| Vec::from_iter(gaps.into_iter().map(|gap| &text[gap])));
            assert_eq!(found, expected, "{spelling}");
        }
    }

    #[test]
    fn only_the_lines_with_a_wanted_gap_are_templates_of_their_own() {
        let lines = template("start ?\n  use '*' \nend").lines();
        assert!(lines == [template("use '*'")]);
    }
}
