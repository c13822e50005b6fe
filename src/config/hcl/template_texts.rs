//! The literal texts of a template, less the white space that `~` and `<<-` remove.

use hcl_edit::template::{Directive, Element, Strip};

use crate::syntax::pair;

#[derive(Clone, Copy, PartialEq)]
pub enum Written {
    InQuotes,
    /// In a heredoc or a file.
    InLines,
    /// In a heredoc that starts with `<<-`.
    Indented,
}

enum Token {
    /// One literal. A marker reaches no further than the nearest of its pieces, which are its lines
    /// unless it is in quotes.
    Text(Vec<String>),
    /// An interpolation, or one tag of a directive.
    Tag(Strip),
}

/// In the order in which they stand, those under directives too.
pub fn of<'e>(elements: impl Iterator<Item = &'e Element>, written: Written) -> Vec<String> {
    let mut tokens = Vec::new();
    elements.for_each(|element| add(element, written, false, &mut tokens));
    for at in 1..tokens.len() {
        match &mut tokens[at - 1..=at] {
            [Token::Tag(tag), Token::Text(pieces)] if tag.strip_end() => pieces
                .iter_mut()
                .take(1)
                .for_each(|first| *first = first.trim_start().to_owned()),
            [Token::Text(pieces), Token::Tag(tag)] if tag.strip_start() => pieces
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|last| last.truncate(last.trim_end().len())),
            _ => {}
        }
    }
    if written == Written::Indented {
        remove_indentation(&mut tokens);
    }
    let texts = tokens.into_iter().filter_map(|token| match token {
        Token::Text(pieces) => Some(pieces.concat()),
        Token::Tag(_) => None,
    });
    texts.collect()
}

fn add(element: &Element, written: Written, is_under_directive: bool, tokens: &mut Vec<Token>) {
    let (sections, end) = match element {
        Element::Literal(text) => {
            return tokens.push(Token::Text(match written {
                // There, hcl-edit decodes no escapes.
                Written::InQuotes if is_under_directive => vec![pair::unescape(text)],
                Written::InQuotes => vec![text.to_string()],
                _ => text.split_inclusive('\n').map(str::to_owned).collect(),
            }));
        }
        Element::Interpolation(inner) => (Vec::new(), inner.strip),
        Element::Directive(directive) => match &**directive {
            Directive::If(choice) => {
                let mut sections = vec![(choice.if_expr.strip, &choice.if_expr.template)];
                sections.extend(
                    choice
                        .else_expr
                        .iter()
                        .map(|other| (other.strip, &other.template)),
                );
                (sections, choice.endif_expr.strip)
            }
            Directive::For(each) => (
                vec![(each.for_expr.strip, &each.for_expr.template)],
                each.endfor_expr.strip,
            ),
        },
    };
    for (opening, inner) in sections {
        tokens.push(Token::Tag(opening));
        inner
            .iter()
            .for_each(|element| add(element, written, true, tokens));
    }
    tokens.push(Token::Tag(end));
}

/// Terraform does this after the markers, so a line whose break one has removed keeps its indentation.
fn remove_indentation(tokens: &mut [Token]) {
    let (mut lines, mut least, mut starts_line) = (Vec::new(), usize::MAX, true);
    for token in tokens {
        let Token::Text(pieces) = token else {
            least = if std::mem::take(&mut starts_line) {
                0
            } else {
                least
            };
            continue;
        };
        for piece in pieces {
            let ends_line = piece.ends_with('\n');
            if std::mem::replace(&mut starts_line, ends_line)
                && !(ends_line && piece.trim().is_empty())
            {
                least = least.min(piece.chars().take_while(|c| c.is_whitespace()).count());
                lines.push(piece);
            }
        }
    }
    lines
        .into_iter()
        .for_each(|line| *line = line.chars().skip(least).collect());
}
