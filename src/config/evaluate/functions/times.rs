//! The functions on times, which are texts in the form of RFC 3339.

use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use regex::Regex;

use super::call::Call;
use crate::config::evaluate::value::{Number, Outcome, Stop};

/// The date and time, and the sign, hours and minutes of the offset from UTC.
static RFC_3339: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)^(\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:\.\d{1,9})?)(?:Z|([-+])([01]\d|2[0-3]):([0-5]\d))$";
    Regex::new(pattern).expect("a built-in pattern is valid")
});
/// One amount in a duration such as `1h30m`.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^([0-9]{1,9})(?:\.([0-9]{1,3}))?(ns|us|µs|ms|s|m|h)";
    Regex::new(pattern).expect("a built-in pattern is valid")
});

struct Time {
    local: DateTime,
    minutes_ahead_of_utc: i64,
}

impl Time {
    /// Versions differ in how strict they are, so only a text that does not start as a date certainly fails.
    fn parse(text: &str) -> Outcome<Self> {
        let Some(found) = RFC_3339.captures(text) else {
            let may_be_time = text.get(4..5) == Some("-") && text.contains('T');
            return Err(if may_be_time {
                Stop::Unknown
            } else {
                Stop::Fails
            });
        };
        let number = |group: usize| found.get(group).and_then(|n| n.as_str().parse().ok());
        let minutes: i64 = 60 * number(3).unwrap_or(0) + number(4).unwrap_or(0);
        let is_behind = found.get(2).is_some_and(|sign| sign.as_str() == "-");
        Ok(Self {
            local: found[1].parse().map_err(|_| Stop::Fails)?,
            minutes_ahead_of_utc: if is_behind { -minutes } else { minutes },
        })
    }

    fn offset(&self, separator: &str) -> String {
        let sign = if self.minutes_ahead_of_utc < 0 {
            '-'
        } else {
            '+'
        };
        let minutes = self.minutes_ahead_of_utc.abs();
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }

    /// What one verb of `formatdate` stands for.
    fn field(&self, verb: &str) -> Outcome<String> {
        let is_utc = self.minutes_ahead_of_utc == 0;
        let layout = match verb {
            "Z" if is_utc => return Ok("Z".to_owned()),
            "ZZZ" if is_utc => return Ok("UTC".to_owned()),
            "Z" | "ZZZZZ" => return Ok(self.offset(":")),
            "ZZZ" | "ZZZZ" => return Ok(self.offset("")),
            "YY" => return Ok(format!("{:02}", self.local.year() % 100)),
            "YYYY" => "%Y",
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            _ => return Err(Stop::Fails),
        };
        Ok(self.local.strftime(layout).to_string())
    }

    fn formatted(&self, layout: &str) -> Outcome<String> {
        let mut text = String::new();
        let mut is_quoted = false;
        let mut rest = layout;
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            if rest.starts_with("''") {
                text.push('\'');
                length = 2;
            } else if first == '\'' {
                is_quoted = !is_quoted;
            } else if first.is_ascii_alphabetic() && !is_quoted {
                length = rest.find(|c| c != first).unwrap_or(rest.len());
                text += &self.field(&rest[..length])?;
            } else {
                text.push(first);
            }
            rest = &rest[length..];
        }
        if is_quoted {
            return Err(Stop::Fails);
        }
        Ok(text)
    }
}

/// Go's form of a duration. Whatever else Go may take is left unknown.
fn duration(text: &str) -> Option<SignedDuration> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    let mut nanoseconds: i64 = 0;
    loop {
        let found = AMOUNT.captures(rest)?;
        let unit: i64 = match &found[3] {
            "h" => 3_600_000_000_000,
            "m" => 60_000_000_000,
            "s" => 1_000_000_000,
            "ms" => 1_000_000,
            "ns" => 1,
            _ => 1000,
        };
        let fraction = found.get(2).map_or("", |digits| digits.as_str());
        let thousandths: i64 = format!("{}{fraction:0<3}", &found[1]).parse().ok()?;
        let amount = i128::from(thousandths) * i128::from(unit) / 1000;
        nanoseconds = nanoseconds.checked_add(amount.try_into().ok()?)?;
        rest = &rest[found[0].len()..];
        if rest.is_empty() {
            let sign = if text.starts_with('-') { -1 } else { 1 };
            return Some(SignedDuration::from_nanos(sign * nanoseconds));
        }
    }
}

pub fn formatdate(call: &mut Call) -> Outcome {
    let layout = call.text(0)?;
    Ok(Time::parse(&call.text(1)?)?.formatted(&layout)?.into())
}

pub fn timeadd(call: &mut Call) -> Outcome {
    let time = Time::parse(&call.text(0)?)?;
    let duration = duration(&call.text(1)?).ok_or(Stop::Unknown)?;
    let local = time.local.checked_add(duration).ok();
    let local = local
        .filter(|local| local.year() > 0)
        .ok_or(Stop::Unknown)?;
    let later = Time { local, ..time };
    Ok(later.formatted("YYYY-MM-DD'T'hh:mm:ssZ")?.into())
}

pub fn timecmp(call: &mut Call) -> Outcome {
    let left = Time::parse(&call.text(0)?)?;
    let right = Time::parse(&call.text(1)?)?;
    let ahead = SignedDuration::from_mins(left.minutes_ahead_of_utc - right.minutes_ahead_of_utc);
    let order = left.local.duration_since(right.local).cmp(&ahead);
    Ok(Number::from(order as i64).into())
}
