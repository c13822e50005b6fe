//! Base64, URLs, JSON and CSV.

use std::io::Read;

use base64::Engine;
use base64::alphabet;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::call::Call;
use crate::config::evaluate::value::{
    HOLE, JsonSource, Member, Outcome, Shape, Stop, Traced, Type, Values,
};
use crate::limits::{self, FILE_BYTES};
use crate::syntax::parse_json_tree;

const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
/// Go does not check the bits that the last character has to spare.
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    PAD.with_decode_allow_trailing_bits(true),
);

fn decoded_bytes(call: &mut Call) -> Outcome<Vec<u8>> {
    let text = call.text(0)?.replace(['\r', '\n'], "");
    LENIENT.decode(text).map_err(|_| Stop::Fails)
}

pub fn base64encode(call: &mut Call) -> Outcome {
    Ok(STANDARD.encode(call.text(0)?).into())
}

pub fn base64decode(call: &mut Call) -> Outcome {
    let text = String::from_utf8(decoded_bytes(call)?);
    Ok(text.map_err(|_| Stop::Fails)?.into())
}

pub fn base64gunzip(call: &mut Call) -> Outcome {
    let packed = decoded_bytes(call)?;
    let mut text = String::new();
    let mut reader = MultiGzDecoder::new(&packed[..]).take(FILE_BYTES + 1);
    reader
        .read_to_string(&mut text)
        .map_err(|_| Stop::Unknown)?;
    call.values.spend_on_text(text.len())?;
    Ok(text.into())
}

/// Terraform goes by the names of IANA, and `encoding_rs` by those of the web. These mean the same in both.
fn encoding(call: &mut Call) -> Outcome<&'static Encoding> {
    let name = call.text(1)?;
    let is_same = |encoding: &&'static Encoding| encoding.name().eq_ignore_ascii_case(&name);
    let encoding = Encoding::for_label(name.as_bytes()).filter(is_same);
    let is_simple =
        |one: &&'static Encoding| one.is_single_byte() || one.name().starts_with("UTF-");
    encoding.filter(is_simple).ok_or(Stop::Unknown)
}

pub fn textencodebase64(call: &mut Call) -> Outcome {
    let text = call.text(0)?;
    let encoding = encoding(call)?;
    let bytes = match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => match encoding.encode(&text) {
            (_, _, true) => return Err(Stop::Fails),
            (bytes, ..) => bytes.into_owned(),
        },
    };
    Ok(STANDARD.encode(bytes).into())
}

pub fn textdecodebase64(call: &mut Call) -> Outcome {
    let bytes = decoded_bytes(call)?;
    let text = encoding(call)?.decode_without_bom_handling_and_without_replacement(&bytes);
    // The web gives a meaning to some bytes that have none in Go.
    let is_doubtful = |c: char| matches!(c, '\u{80}'..='\u{9f}' | '\u{fffd}');
    let text = text.filter(|text| !text.contains(is_doubtful));
    Ok((&*text.ok_or(Stop::Unknown)?).into())
}

pub fn urlencode(call: &mut Call) -> Outcome {
    let text = call.text(0)?;
    let encoded = utf8_percent_encode(&text, ESCAPED_IN_QUERY).to_string();
    Ok(encoded.replace("%20", "+").into())
}

pub fn urldecode(call: &mut Call) -> Outcome {
    let text = call.text(0)?.replace('+', " ");
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(Stop::Fails);
    }
    let decoded = percent_decode_str(&text).decode_utf8();
    Ok((&*decoded.map_err(|_| Stop::Unknown)?).into())
}

/// As Go writes it. What is unknown becomes a string with a hole.
pub fn json_text(value: &Traced) -> String {
    let mut text = value.to_json(&HOLE.to_string()).to_string();
    for c in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if text.contains(c) {
            text = text.replace(c, &format!("\\u{:04x}", u32::from(c)));
        }
    }
    text
}

pub fn jsonencode(call: &mut Call) -> Outcome {
    let value = &call.arguments[0];
    if value.is_unknown() {
        return Err(Stop::Unknown);
    }
    call.values.spend(value.weight())?;
    Ok(json_text(value).into())
}

/// What decoding gives back for the text of `value`: the same members, less their types.
pub fn untyped(values: &mut Values, value: &Traced) -> Traced {
    let bare = match value.shape() {
        Shape::Null(_) => Traced::null(Type::Any),
        Shape::List(items, _) => {
            let items = items.iter().map(|item| untyped(values, item)).collect();
            values.tuple(items)
        }
        Shape::Map(members, _) => {
            let member = |member: &Member| Member {
                key: member.key.clone(),
                value: untyped(values, &member.value),
            };
            let members = members.iter().map(member).collect();
            values.object(members)
        }
        _ => return value.clone(),
    };
    values.within(value, bare)
}

/// The value of a text that the configuration has just encoded. Each member keeps its own trace so.
pub fn reencoded(
    call: &mut Call,
    is_same_notation: impl Fn(&str) -> bool,
) -> Outcome<Option<Traced>> {
    let text = &call.arguments[0];
    let Some(inner) = text.encoded() else {
        return Ok(None);
    };
    if text.spelling().is_some_and(|text| !is_same_notation(text)) {
        return Ok(None);
    }
    call.values.spend(inner.weight())?;
    let value = untyped(call.values, inner);
    Ok(Some(call.values.within(text, value)))
}

pub fn jsondecode(call: &mut Call) -> Outcome {
    // Only YAML ends in a line break.
    if let Some(value) = reencoded(call, |text| !text.ends_with('\n'))? {
        return Ok(value);
    }
    let text = call.text_with_holes(0)?;
    let json: Value = parse_json_tree(&text).map_err(|error| {
        let may_be_valid = !call.arguments[0].is_known() || text.contains("\\ud");
        if may_be_valid || limits::is_past_limit(&error) {
            Stop::Unknown
        } else {
            Stop::Fails
        }
    })?;
    call.values.spend(crate::value::weight(&json))?;
    let value = call.values.of_json(&json, JsonSource::Data);
    Ok(call.values.decoded_from(&call.arguments[0], value))
}

pub fn csvdecode(call: &mut Call) -> Outcome {
    let text = call.text(0)?;
    if has_stray_quote(&text) || text.replace("\r\n", "").contains('\r') {
        return Err(Stop::Unknown);
    }
    let text = text.replace("\r\n", "\n");
    // The reader would drop a byte order mark at the start, which Go keeps in the first name.
    let padded = format!("\n{text}");
    let mut reader = csv::Reader::from_reader(padded.as_bytes());
    let names = reader.headers().map_err(|_| Stop::Fails)?.clone();
    let keys = Vec::from_iter(names.iter().map(Traced::from));
    let mut row_of = |fields: &csv::StringRecord| {
        call.values.spend_on_members(fields.len())?;
        let member = |(key, field): (&Traced, &str)| Member {
            key: key.clone(),
            value: field.into(),
        };
        let members = keys.iter().zip(fields).map(member).collect();
        Ok(call.values.object(members))
    };
    let heading = row_of(&names)?;
    if names.is_empty() || heading.size() < names.len() {
        return Err(Stop::Fails);
    }
    let rows = reader
        .records()
        .map(|row| row_of(&row.map_err(|_| Stop::Fails)?));
    let rows = rows.collect::<Outcome<_>>()?;
    Ok(call.values.list_of(heading.kind().clone(), rows))
}

/// Go refuses a quote that does not enclose a whole field, which the reader here takes as it is.
fn has_stray_quote(text: &str) -> bool {
    let pieces = Vec::from_iter(text.split('"'));
    let is_boundary = |c: char| matches!(c, ',' | '\n' | '\r');
    let mut outside = pieces.iter().enumerate().step_by(2);
    pieces.len() % 2 == 0
        || outside.any(|(at, piece)| {
            let follows_field = at == 0 || piece.starts_with(is_boundary);
            let precedes_field = at + 1 == pieces.len() || piece.ends_with(is_boundary);
            !(piece.is_empty() || follows_field && precedes_field)
        })
}
