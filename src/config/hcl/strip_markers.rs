//! The `~` in a template, which removes the white space beside it.

use hcl_edit::template::{Directive, Element};

/// Whether a marker stands just before and just after some text.
#[derive(Clone, Copy, Default)]
pub struct Markers {
    pub before: bool,
    pub after: bool,
}

impl Markers {
    /// Those around `elements[index]`, if these are around them all.
    pub fn around(self, elements: &[&Element], index: usize) -> Self {
        let previous = index.checked_sub(1).map(|index| elements[index]);
        Self {
            before: previous.map_or(self.before, |element| at_ends(element).1),
            after: elements
                .get(index + 1)
                .map_or(self.after, |element| at_ends(element).0),
        }
    }

    /// In a heredoc or a file, a marker reaches no further than the nearest line.
    pub fn strip(self, mut text: &str, is_by_line: bool) -> &str {
        let lines = |text| str::split_inclusive(text, move |c| is_by_line && c == '\n');
        if let Some(first) = lines(text).next().filter(|_| self.before) {
            text = &text[first.len() - first.trim_start().len()..];
        }
        if let Some(last) = lines(text).next_back().filter(|_| self.after) {
            text = &text[..text.len() - (last.len() - last.trim_end().len())];
        }
        text
    }
}

/// Whether it starts with one, and whether it ends with one.
fn at_ends(element: &Element) -> (bool, bool) {
    let (first, last) = match element {
        Element::Literal(_) => return (false, false),
        Element::Interpolation(inner) => (inner.strip, inner.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => (choice.if_expr.strip, choice.endif_expr.strip),
            Directive::For(each) => (each.for_expr.strip, each.endfor_expr.strip),
        },
    };
    (first.strip_start(), last.strip_end())
}
