//! `format` and `formatlist`. The result is a row of the layout's texts and the values, as that of a
//! template is, so each keeps its trace.

use std::sync::LazyLock;

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use regex::{Captures, Regex};
use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, number_of, text_of};
use super::encodings::json_text;
use crate::config::evaluate::value::{
    Input, Link, MadeBy, Number, Outcome, Recipe, Shape, Stop, Traced, Type, Values,
};

/// A wider field, or more digits, is left unknown.
const WIDEST: usize = 1000;

/// `%`, and then a second one or the flags, width, precision, argument and letter of a verb.
static VERB: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"%(?:%|([0#+ -]*)([1-9][0-9]*)?(?:\.([0-9]*))?(?:\[([1-9][0-9]*)\])?([a-zA-Z]))?";
    Regex::new(pattern).expect("a built-in pattern is valid")
});

struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: &'a str,
}

pub fn format(call: &mut Call) -> Outcome {
    let layout = call.text(0)?;
    formatted(call, &layout, &call.arguments[1..])
}

pub fn formatlist(call: &mut Call) -> Outcome {
    let layout = call.text(0)?;
    let arguments = &call.arguments[1..];
    if arguments.iter().any(Traced::is_unknown) {
        return outline_of_list(call, &layout);
    }
    let mut lengths = arguments.iter().filter(|one| one.is_list());
    let length = lengths.next().map_or(1, Traced::size);
    if lengths.any(|other| other.size() != length) {
        return Err(Stop::Fails);
    }
    call.values.spend_on_members(length * arguments.len())?;
    let mut texts = Vec::new();
    for at in 0..length {
        let own = |argument: &Traced| match argument.items().get(at) {
            Some(item) => call.values.member_of(argument, item.clone()),
            None => argument.clone(),
        };
        let row = Vec::from_iter(arguments.iter().map(own));
        texts.push(formatted(call, &layout, &row)?);
    }
    Ok(call.values.list_of(Type::String, texts))
}

/// An unknown argument may be a list of any length.
fn outline_of_list(call: &mut Call, layout: &str) -> Outcome {
    let any_item = |argument: &Traced| {
        if argument.is_list() || argument.is_unknown() {
            call.values.stand_in_member(argument).value
        } else {
            argument.clone()
        }
    };
    let row = Vec::from_iter(call.arguments[1..].iter().map(any_item));
    let text = formatted(call, layout, &row).map_err(|_| Stop::Unknown)?;
    let causes = Values::causes_of(call.arguments);
    Ok(call.values.list_outline(vec![text], causes))
}

fn formatted(call: &mut Call, layout: &str, arguments: &[Traced]) -> Outcome {
    let mut parts: Vec<Traced> = Vec::new();
    let mut literal = String::new();
    let mut end = 0;
    let mut next = 0;
    let mut used = 0;
    for found in VERB.captures_iter(layout) {
        let whole = found.get_match();
        literal += &layout[end..whole.start()];
        end = whole.end();
        if whole.as_str() == "%%" {
            literal.push('%');
            continue;
        }
        let verb = Verb::of(&found)?;
        let at = number_in(&found, 4)?.map_or(next, |position| position - 1);
        let argument = arguments.get(at).ok_or(Stop::Fails)?;
        next = at + 1;
        used = used.max(next);
        parts.push(std::mem::take(&mut literal).into());
        parts.push(verb.part(call.values, argument)?);
    }
    if used < arguments.len() {
        return Err(Stop::Fails);
    }
    parts.push((literal + &layout[end..]).into());
    let text = call.values.concatenate(parts, Vec::new());
    let of_layout = call.values.trace_of(Link::Made, &call.arguments[..1]);
    Ok(call.values.with_trace(text, of_layout))
}

fn number_in(found: &Captures, group: usize) -> Outcome<Option<usize>> {
    let Some(digits) = found.get(group) else {
        return Ok(None);
    };
    let number = digits.as_str().parse().ok();
    Ok(Some(number.filter(|n| *n <= WIDEST).ok_or(Stop::Unknown)?))
}

impl<'a> Verb<'a> {
    fn of(found: &Captures<'a>) -> Outcome<Self> {
        let text = |group: usize| found.get(group).map(|text| text.as_str());
        Ok(Self {
            letter: text(5).ok_or(Stop::Fails)?,
            flags: text(1).unwrap_or_default(),
            width: number_in(found, 2)?.unwrap_or(0),
            precision: number_in(found, 3)?,
        })
    }

    /// The argument itself if the verb leaves it as it is, or else a text that is made of it.
    fn part(&self, values: &mut Values, argument: &Traced) -> Outcome {
        let is_plain = self.flags.is_empty() && self.width == 0 && self.precision.is_none();
        let is_word = !argument.is_known() && !argument.is_collection();
        if is_plain && is_word && matches!(self.letter, "s" | "v" | "d") {
            return Ok(argument.clone());
        }
        let text = match self.text(values, argument) {
            Ok(text) if Some(&*text) == argument.text() => return Ok(argument.clone()),
            Ok(text) => Traced::from(text),
            Err(Stop::Unknown) if is_word => Traced::unknown(Values::causes_of([argument])),
            Err(stop) => return Err(stop),
        };
        let input = Input {
            name: String::new(),
            value: argument.clone(),
        };
        let recipe = Recipe::of(MadeBy::Function, vec![input]);
        let trace = values.trace_of(Link::Made, [argument]);
        Ok(text.with_inner_trace(trace).with_recipe(recipe))
    }

    fn text(&self, values: &mut Values, argument: &Traced) -> Outcome<String> {
        if !argument.is_known() {
            return Err(Stop::Unknown);
        }
        values.spend(argument.weight())?;
        Ok(match (self.letter, argument.shape()) {
            ("v", Shape::Text(text)) if !self.has('#') => self.padded(text),
            ("v", Shape::Number(number)) if !self.has('#') => self.padded(&shortest(number)),
            ("v", _) => self.padded(&json_text(argument)),
            ("t", _) => text_of(&values.convert(argument, &Type::Bool)?)?.to_owned(),
            ("s" | "q", _) => {
                let whole = values.convert(argument, &Type::String)?;
                let length = self.precision.filter(|length| *length > 0);
                let letters = text_of(&whole)?.graphemes(true);
                let text = String::from_iter(letters.take(length.unwrap_or(usize::MAX)));
                match self.letter {
                    "q" => self.padded(&json_text(&text.into())),
                    _ => self.padded(&text),
                }
            }
            ("b" | "d" | "o" | "x" | "X" | "e" | "E" | "f" | "g" | "G", _) => {
                self.number(&number_of(&values.convert(argument, &Type::Number)?)?)?
            }
            _ => return Err(Stop::Fails),
        })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn padded(&self, text: &str) -> String {
        if self.width == 0 {
            return text.to_owned();
        }
        let filler = if self.has('0') { "0" } else { " " };
        let padding = filler.repeat(self.width.saturating_sub(text.graphemes(true).count()));
        if self.has('-') {
            format!("{text}{padding}")
        } else {
            format!("{padding}{text}")
        }
    }

    fn number(&self, number: &Number) -> Outcome<String> {
        // Go's versions differ in what these do together.
        if self.has('#') || self.has('-') && self.has('0') || self.has('+') && self.has(' ') {
            return Err(Stop::Unknown);
        }
        let digits = match (self.letter, self.precision) {
            ("f", precision) => fixed(&magnitude(number)?, precision.unwrap_or(6)),
            ("e" | "E", precision) => scientific(number, precision.unwrap_or(6))?,
            ("g" | "G", None) => shortest(number).trim_start_matches('-').to_owned(),
            ("g" | "G", Some(_)) => return Err(Stop::Unknown),
            _ if !number.is_whole() => return Err(Stop::Fails),
            (_, Some(_)) => return Err(Stop::Unknown),
            (letter, None) => {
                let whole = number.as_str().trim_start_matches('-').parse::<UBig>();
                let radix = match letter {
                    "b" => 2,
                    "o" => 8,
                    "d" => 10,
                    _ => 16,
                };
                whole
                    .map_err(|_| Stop::Unknown)?
                    .in_radix(radix)
                    .to_string()
            }
        };
        let digits = match self.letter {
            "X" | "E" | "G" => digits.to_uppercase(),
            _ => digits,
        };
        let sign = if number.is_negative() {
            "-"
        } else {
            ["+", " "]
                .into_iter()
                .find(|flag| self.flags.contains(flag))
                .unwrap_or_default()
        };
        if self.has('0') {
            let width = self.width.saturating_sub(sign.len());
            return Ok(format!("{sign}{digits:0>width$}"));
        }
        Ok(self.padded(&format!("{sign}{digits}")))
    }
}

fn magnitude(number: &Number) -> Outcome<RBig> {
    let binary = number.binary().ok_or(Stop::Unknown)?;
    Ok(if number.is_negative() {
        -binary
    } else {
        binary
    })
}

/// `value` with this many `decimals`. A tie goes to the even digit.
fn fixed(value: &RBig, decimals: usize) -> String {
    let scaled = value * UBig::from(10_u8).pow(decimals);
    let mut whole = scaled.round();
    let is_tie = *scaled.denominator() == UBig::from(2_u8);
    if is_tie && &whole % 2 != 0 {
        whole -= IBig::ONE;
    }
    let mut digits = format!("{whole:0>width$}", width = decimals + 1);
    if decimals > 0 {
        digits.insert(digits.len() - decimals, '.');
    }
    digits
}

/// The digits from the first to the last that is not zero, and the power of ten of the first.
fn significant_digits(number: &Number) -> (String, isize) {
    let spelling = number.as_str().trim_start_matches('-');
    let (whole, fraction) = spelling.split_once('.').unwrap_or((spelling, ""));
    let all = format!("{whole}{fraction}");
    match all.find(|c| c != '0') {
        Some(first) => {
            let digits = all[first..].trim_end_matches('0').to_owned();
            (digits, whole.len() as isize - 1 - first as isize)
        }
        None => ("0".to_owned(), 0),
    }
}

fn scientific(number: &Number, decimals: usize) -> Outcome<String> {
    let (_, mut exponent) = significant_digits(number);
    let magnitude = magnitude(number)?;
    let mantissa = |exponent: isize| {
        let power = RBig::from(UBig::from(10_u8).pow(exponent.unsigned_abs()));
        let scaled = if exponent < 0 {
            &magnitude * power
        } else {
            &magnitude / power
        };
        fixed(&scaled, decimals)
    };
    if mantissa(exponent).starts_with("10") {
        exponent += 1;
    }
    Ok(format!("{}e{exponent:+03}", mantissa(exponent)))
}

/// Go's `%g`, which gives a very large or small number an exponent.
fn shortest(number: &Number) -> String {
    let (digits, exponent) = significant_digits(number);
    if (-4..6).contains(&exponent) {
        return number.as_str().to_owned();
    }
    let sign = if number.is_negative() { "-" } else { "" };
    let (first, rest) = digits.split_at(1);
    let point = if rest.is_empty() { "" } else { "." };
    format!("{sign}{first}{point}{rest}e{exponent:+03}")
}
