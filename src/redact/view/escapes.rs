//! Undoes escapes, however deeply they are nested.
//!
//! Bytes are copied one by one, and whenever the copy ends in an escape, that is replaced by
//! what it stands for, which may complete another. So `%5Cu003c` becomes `\u003c`, then `<`.
//! A run of backslashes counts as one. Secrets go through the same, so a secret that itself
//! holds `\n` or `%41` still equals its printed form.

use super::map::View;

const LONGEST_ESCAPE: usize = 10;

#[rustfmt::skip]
const ENTITIES: &[(&[u8], u8)] = &[
    (b"&amp;", b'&'), (b"&lt;", b'<'), (b"&gt;", b'>'), (b"&quot;", b'"'), (b"&apos;", b'\''),
];

fn find_introducer(text: &[u8]) -> Option<usize> {
    memchr::memchr3(b'\\', b'%', b'&', text)
}

/// `None` where `text` holds no escape.
pub fn unescape(text: &[u8]) -> Option<View> {
    find_introducer(text)?;
    let (mut view, mut at) = (View::with_capacity(text.len()), 0);
    while let Some(skipped) = find_introducer(&text[at..]) {
        view.text.extend_from_slice(&text[at..at + skipped]);
        at += skipped;
        let mut watched = 1;
        while watched > 0 && at < text.len() {
            view.text.push(text[at]);
            at += 1;
            watched -= 1;
            let mut buffer = [0; 4];
            while let Some((length, bytes)) = trailing_escape(&view.text, &mut buffer) {
                view.replace_tail(length, bytes, at);
                watched = LONGEST_ESCAPE;
            }
            if matches!(view.text.last(), Some(b'\\' | b'%' | b'&')) {
                watched = LONGEST_ESCAPE;
            }
        }
    }
    view.text.extend_from_slice(&text[at..]);
    view.is_edited().then_some(view)
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.iter().try_fold(0_u32, |sum, &digit| {
        Some(sum.checked_mul(radix)? + char::from(digit).to_digit(radix)?)
    })
}

/// The length of the escape that `text` ends in, and the bytes that it stands for.
fn trailing_escape<'a>(text: &[u8], buffer: &'a mut [u8; 4]) -> Option<(usize, &'a [u8])> {
    let tail = &text[text.len().saturating_sub(LONGEST_ESCAPE)..];
    let start = tail[..tail.len() - 1]
        .iter()
        .rposition(|b| matches!(b, b'\\' | b'%' | b'&'))?;
    let escape = &tail[start..];
    let byte = match *escape {
        [b'\\', b'n'] => b'\n',
        [b'\\', b't' | b'r' | b'a' | b'b' | b'e' | b'f' | b'v'] => b'\t',
        [b'\\', other] if other.is_ascii_punctuation() || other == b' ' => other,
        [b'%', high, low] | [b'\\', b'x', high, low] => number(&[high, low], 16)? as u8,
        [b'\\', b'0'..=b'3', _, _] => number(&escape[1..], 8)? as u8,
        [b'&', b'#', ..] | [b'\\', b'u' | b'U', ..] => return character(text, escape, buffer),
        _ => ENTITIES.iter().find(|(entity, _)| *entity == escape)?.1,
    };
    buffer[0] = byte;
    Some((escape.len(), &buffer[..1]))
}

fn character<'a>(text: &[u8], escape: &[u8], buffer: &'a mut [u8; 4]) -> Option<(usize, &'a [u8])> {
    let code = match escape {
        [b'\\', b'u', digits @ ..] if digits.len() == 4 => number(digits, 16)?,
        [b'\\', b'U', digits @ ..] if digits.len() == 8 => number(digits, 16)?,
        [b'&', b'#', b'x', digits @ .., b';'] | [b'&', b'#', digits @ .., b';'] => {
            number(digits, if escape[2] == b'x' { 16 } else { 10 })?
        }
        _ => return None,
    };
    if let Some(character) = char::from_u32(code) {
        return Some((escape.len(), character.encode_utf8(buffer).as_bytes()));
    }
    // The first half of a surrogate pair was left as it stood. Its run of backslashes is one by now.
    let pair = text
        .get(text.len().checked_sub(12)?..)?
        .strip_prefix(b"\\u")?;
    let halves = [number(&pair[..4], 16)? as u16, u16::try_from(code).ok()?];
    let character = char::decode_utf16(halves).next()?.ok()?;
    Some((12, character.encode_utf8(buffer).as_bytes()))
}

/// The length of `text` without an escape that has only begun.
pub fn length_before_open_escape(text: &[u8]) -> usize {
    let from = text.len().saturating_sub(LONGEST_ESCAPE + 1);
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    let has_only_begun = |at: &usize| match &text[*at..] {
        [b'\\' | b'%' | b'&'] => true,
        [b'%', digit] => digit.is_ascii_hexdigit(),
        [b'\\', b'u', high @ .., b'\\'] | [b'\\', b'u', high @ .., b'\\', b'u'] => is_hex(high),
        [b'\\', b'u', digits @ ..] if digits.len() > 6 => {
            digits[4] == b'\\' && is_hex(&digits[6..])
        }
        [b'\\', b'u' | b'U' | b'x', digits @ ..] => is_hex(digits),
        [b'\\', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        [b'&', b'#', digits @ ..] => is_hex(digits),
        tail => ENTITIES.iter().any(|(entity, _)| entity.starts_with(tail)),
    };
    (from..text.len())
        .find(has_only_begun)
        .unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::unescape;

    #[test]
    fn nested_escapes_are_undone_and_mapped_back() {
        for (escaped, character) in [
            (r"\\\\u003c", "<"),
            ("%255Cu003c", "<"),
            (r#"\\\""#, "\""),
            (r"\\ud83d\\ude00", "😀"),
            (r"\u0026amp;", "&"),
            (r"\303%B6", "ö"),
        ] {
            let text = format!("x-{escaped}-z");
            let view = unescape(text.as_bytes()).unwrap();
            assert_eq!(view.text, format!("x-{character}-z").as_bytes());
            assert_eq!(&text[view.source(2..2 + character.len())], escaped);
        }
    }
}
