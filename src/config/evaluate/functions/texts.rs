//! The functions that cut and change texts.
//!
//! Those that change each character, or only an end, take a text with holes. They assume that what is
//! unknown is a word: not empty, and longer than what they cut from it.

use unicode_segmentation::UnicodeSegmentation;

use super::call::Call;
use crate::config::evaluate::value::{HOLE, Outcome, Stop, Traced, Type};

pub fn chomp(call: &mut Call) -> Outcome {
    let text = call.text_with_holes(0)?;
    Ok(text.trim_end_matches(['\r', '\n']).into())
}

pub fn trimspace(call: &mut Call) -> Outcome {
    Ok(call.text_with_holes(0)?.trim().into())
}

pub fn trim(call: &mut Call) -> Outcome {
    let text = call.text_with_holes(0)?;
    let cut = call.text(1)?;
    let rest = text.trim_matches(|c| cut.contains(c));
    let reaches_hole = rest.starts_with(HOLE) || rest.ends_with(HOLE);
    if reaches_hole && cut.contains(char::is_alphanumeric) {
        return Err(Stop::Unknown);
    }
    Ok(rest.into())
}

pub fn trimprefix(call: &mut Call) -> Outcome {
    let text = call.text_with_holes(0)?;
    let prefix = call.text(1)?;
    if may_cut_beside_hole(text.chars(), prefix.chars()) {
        return Err(Stop::Unknown);
    }
    Ok(text.strip_prefix(&prefix).unwrap_or(&text).into())
}

pub fn trimsuffix(call: &mut Call) -> Outcome {
    let text = call.text_with_holes(0)?;
    let suffix = call.text(1)?;
    if may_cut_beside_hole(text.chars().rev(), suffix.chars().rev()) {
        return Err(Stop::Unknown);
    }
    Ok(text.strip_suffix(&suffix).unwrap_or(&text).into())
}

/// Whether `text` may start with `cut` in a way that takes in both a hole and known text, as in
/// `trimprefix("${unknown}-a", "1-")`. What is cut from a hole alone leaves a hole.
fn may_cut_beside_hole(
    mut text: impl Iterator<Item = char>,
    mut cut: impl Iterator<Item = char>,
) -> bool {
    let mut has_known_start = false;
    while let (Some(own), Some(wanted)) = (text.next(), cut.next()) {
        if own == HOLE {
            let after_hole = text.next();
            return has_known_start || cut.any(|later| Some(later) == after_hole);
        } else if own != wanted {
            break;
        }
        has_known_start = true;
    }
    false
}

/// Go changes one character into one, so `ß` stays as it is. Where Rust would give several, that is
/// all that is certain.
fn single(original: char, mut changed: impl ExactSizeIterator<Item = char>) -> Outcome<char> {
    match changed.len() {
        1 => Ok(changed.next().unwrap_or(original)),
        _ if original == 'ß' => Ok(original),
        _ => Err(Stop::Unknown),
    }
}

pub fn upper(call: &mut Call) -> Outcome {
    let text = call.text_with_holes(0)?;
    let letters = text.chars().map(|c| single(c, c.to_uppercase()));
    Ok(letters.collect::<Outcome<String>>()?.into())
}

pub fn lower(call: &mut Call) -> Outcome {
    let text = call.text_with_holes(0)?;
    let letters = text.chars().map(|c| single(c, c.to_lowercase()));
    Ok(letters.collect::<Outcome<String>>()?.into())
}

pub fn title(call: &mut Call) -> Outcome {
    let mut title = String::new();
    let mut starts_word = true;
    for c in call.text(0)?.chars() {
        title.push(if starts_word {
            single(c, c.to_uppercase())?
        } else {
            c
        });
        starts_word = if c.is_ascii() {
            !c.is_ascii_alphanumeric() && c != '_'
        } else {
            c.is_whitespace()
        };
    }
    Ok(title.into())
}

pub fn indent(call: &mut Call) -> Outcome {
    let width = call.count(0)?;
    let text = call.text_with_holes(1)?;
    let margins = width.saturating_mul(1 + text.matches('\n').count());
    call.values.spend_on_text(margins)?;
    let line_break = "\n".to_owned() + &" ".repeat(width);
    Ok(text.replace('\n', &line_break).into())
}

pub fn strrev(call: &mut Call) -> Outcome {
    Ok(String::from_iter(call.text(0)?.graphemes(true).rev()).into())
}

pub fn substr(call: &mut Call) -> Outcome {
    let text = call.text(0)?;
    let offset = call.whole(1)?;
    let length = call.whole(2)?;
    let start = match usize::try_from(offset) {
        Ok(start) => start,
        // Terraform takes all the rest for a length of 0, but only after a negative offset.
        Err(_) if length == 0 => return Err(Stop::Unknown),
        Err(_) => {
            let from_end = offset.unsigned_abs() as usize;
            text.graphemes(true).count().saturating_sub(from_end)
        }
    };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    Ok(String::from_iter(text.graphemes(true).skip(start).take(length)).into())
}

pub fn split(call: &mut Call) -> Outcome {
    let separator = call.text(0)?;
    let text = call.text(1)?;
    let pieces = if separator.is_empty() {
        Vec::from_iter(text.split_inclusive(|_| true))
    } else {
        Vec::from_iter(text.split(&separator))
    };
    call.list_of_texts(pieces)
}

pub fn join(call: &mut Call) -> Outcome {
    let separator = call.converted(0, &Type::String)?;
    let mut parts: Vec<Traced> = Vec::new();
    for at in 1..call.arguments.len() {
        // An unknown item becomes a hole, so there is no need to convert it.
        for item in call.items(at)? {
            if !parts.is_empty() {
                parts.push(separator.clone());
            }
            parts.push(item);
        }
        if call.arguments[at].is_empty_collection() {
            call.converted(at, &Type::list_of(Type::String))?;
        }
    }
    Ok(call.values.concatenate(parts, Vec::new()))
}
