//! The ways in which Terraform writes a number that was typed otherwise.

use serde_json::Value;

/// Beyond this, an exponent would spell out more zeros than anyone keeps secret.
const LARGEST_EXPONENT: u32 = 400;

/// A number as a plain decimal.
pub fn plain_decimal(typed: &str) -> Option<String> {
    let is_zero = typed.starts_with('0') && matches!(typed.trim_matches('0'), "" | ".");
    let plain = is_zero.then(|| "0".to_owned());
    plain.or_else(|| spellings(typed).into_iter().next())
}

/// A number as a plain decimal and as Go's `%g`, where these differ from `typed`.
pub fn other_number_spellings(typed: &str) -> Vec<String> {
    let mut spellings = spellings(typed);
    spellings.retain(|spelling| spelling != typed);
    spellings
}

fn spellings(typed: &str) -> Vec<String> {
    let Some((digits, point)) = significant_digits(typed) else {
        return Vec::new();
    };
    let sign = if typed.starts_with('-') { "-" } else { "" };
    let zeros = |count: i64| "0".repeat(usize::try_from(count).unwrap_or(0));
    let plain = match usize::try_from(point) {
        Ok(0) | Err(_) => format!("0.{}{digits}", zeros(-point)),
        Ok(whole) if whole < digits.len() => format!("{}.{}", &digits[..whole], &digits[whole..]),
        Ok(_) => format!("{digits}{}", zeros(point - digits.len() as i64)),
    };
    let mut spellings = vec![format!("{sign}{plain}")];
    if point > 6 && digits.len() > 3 {
        let (first, rest) = digits.split_at(1);
        spellings.push(format!("{sign}{first}.{rest}e+{:02}", point - 1));
    }
    spellings
}

/// The digits without zeros at either end, and how many places the point stands after the first.
fn significant_digits(typed: &str) -> Option<(String, i64)> {
    let unsigned = typed.strip_prefix(['-', '+']).unwrap_or(typed);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let exponent = exponent.parse::<i32>().ok()?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let from_first = all.trim_start_matches('0');
    let point = from_first.len() as i64 - fraction.len() as i64 + i64::from(exponent);
    let is_number = !from_first.is_empty() && all.bytes().all(|b| b.is_ascii_digit());
    (is_number && exponent.unsigned_abs() <= LARGEST_EXPONENT)
        .then(|| (from_first.trim_end_matches('0').to_owned(), point))
}

/// A number as it was typed: as a JSON number where that is valid, else as text.
pub fn number_as_typed(typed: &str) -> Value {
    match typed.parse::<serde_json::Number>() {
        Ok(number) if number.as_str() == typed => number.into(),
        _ => typed.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::other_number_spellings;

    #[test]
    fn numbers_are_spelled_as_terraform_prints_them() {
        assert_eq!(other_number_spellings("0048210"), ["48210"]);
        assert_eq!(other_number_spellings("4821.50"), ["4821.5"]);
        assert_eq!(other_number_spellings("-4.8e-3"), ["-0.0048"]);
        assert_eq!(
            other_number_spellings("8.0417263e7"),
            ["80417263", "8.0417263e+07"]
        );
        assert!(other_number_spellings("12ab").is_empty());
        assert!(other_number_spellings("1e999999").is_empty());
    }
}
