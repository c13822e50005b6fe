//! Terraform's numbers: binary floats of 512 bits, spelt as the shortest decimal that identifies one.

use std::cmp::Ordering;

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use dashu_int::IBig;
use dashu_ratio::RBig;

use crate::syntax::plain_decimal;

/// The precision of a number that Terraform has parsed from a text.
const FULL_BITS: usize = 512;
/// This many decimal digits identify any number of `FULL_BITS`.
const MOST_DIGITS: usize = 157;
/// A number of this many digits has the same spelling at every precision, if a float holds it exactly.
const SHORT_DIGITS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// A number, as Terraform prints it. Two are equal if their spellings are.
#[derive(Clone)]
pub struct Number {
    spelling: Box<str>,
    /// If not, it has 53 or 64 bits or all 512, by a history that can't be known: `length(x)` has 64,
    /// and a saved plan shortens a variable. Arithmetic is then certain only if nothing is rounded.
    has_full_precision: bool,
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self {
            spelling: whole.to_string().into(),
            has_full_precision: false,
        }
    }
}

impl Number {
    /// A longer spelling is left unknown, so that repeated squaring ends.
    pub const LONGEST_SPELLING: usize = 400;

    /// `None` unless `typed` is a decimal number that tfsafe can hold. It can't hold -0.
    pub fn parse(typed: &str) -> Option<Self> {
        let spelling =
            plain_decimal(typed).filter(|plain| plain.len() <= Self::LONGEST_SPELLING)?;
        let number = Self {
            spelling: spelling.into(),
            has_full_precision: true,
        };
        if number.spelling.len() < MOST_DIGITS - 5 {
            return Some(number);
        }
        Self::rounded(&number.exact()?)
    }

    /// `None` if it would be rounded, since Terraform may give a whole number more bits than `FULL_BITS`.
    pub fn of_whole(whole: &IBig) -> Option<Self> {
        let digits = whole.to_string();
        let number = Self::parse(&digits).filter(|number| number.as_str() == digits)?;
        Some(number.of_unknown_precision())
    }

    pub fn of_unknown_precision(self) -> Self {
        Self {
            has_full_precision: false,
            ..self
        }
    }

    /// A saved plan keeps a number in full only if no float of 64 bits can stand for it.
    pub fn saved_in_plan(self) -> Self {
        if self.is_short() {
            self.of_unknown_precision()
        } else {
            self
        }
    }

    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    pub fn is_whole(&self) -> bool {
        !self.spelling.contains('.')
    }

    pub fn is_negative(&self) -> bool {
        self.spelling.starts_with('-')
    }

    pub fn is_zero(&self) -> bool {
        &*self.spelling == "0"
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.spelling.parse().ok()
    }

    /// Whether every precision holds it exactly, and spells it alike.
    pub fn is_short(&self) -> bool {
        let is_dyadic = || {
            let exact = self.exact();
            exact.is_some_and(|exact| exact.denominator().count_ones() == 1)
        };
        self.spelling.len() <= SHORT_DIGITS && (self.is_whole() || is_dyadic())
    }

    /// What its spelling says.
    fn exact(&self) -> Option<RBig> {
        RBig::from_str_decimal(&self.spelling).ok()
    }

    /// The value of the float that Terraform holds, if that is certain.
    pub fn binary(&self) -> Option<RBig> {
        if !self.has_full_precision && !self.is_short() {
            return None;
        }
        to_binary(&self.exact()?)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.as_i64(), other.as_i64()) {
            (Some(left), Some(right)) => left.cmp(&right),
            _ => self.exact().cmp(&other.exact()),
        }
    }

    pub fn floor(&self) -> Option<Self> {
        Self::of_whole(&self.exact()?.floor())
    }

    pub fn ceil(&self) -> Option<Self> {
        Self::of_whole(&self.exact()?.ceil())
    }

    pub fn negated(&self) -> Option<Self> {
        let spelling = match self.spelling.strip_prefix('-') {
            Some(positive) => positive.into(),
            None if self.is_zero() => return None,
            None => format!("-{}", self.spelling).into(),
        };
        Some(Self { spelling, ..*self })
    }

    /// `None` where the result is not certain, or is infinite or -0.
    pub fn apply(&self, operator: Operator, other: &Self) -> Option<Self> {
        let is_division = matches!(operator, Operator::Divide | Operator::Remainder);
        if is_division && other.is_zero() {
            return None;
        }
        let mut result = match self.apply_to_wholes(operator, other) {
            Some(whole) => Self::from(whole),
            None => Self::rounded(&apply_to_floats(self.binary()?, operator, other.binary()?)?)?,
        };
        result.has_full_precision = self.has_full_precision || other.has_full_precision;
        let keeps_sign = matches!(operator, Operator::Multiply | Operator::Divide);
        let is_negative_zero =
            keeps_sign && result.is_zero() && self.is_negative() != other.is_negative();
        let is_certain = result.has_full_precision || result.is_short();
        (is_certain && !is_negative_zero).then_some(result)
    }

    fn apply_to_wholes(&self, operator: Operator, other: &Self) -> Option<i64> {
        if !self.is_short() || !other.is_short() {
            return None;
        }
        let left = self.as_i64()?;
        let right = other.as_i64()?;
        match operator {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            Operator::Divide => (left % right == 0).then(|| left / right),
            Operator::Remainder => left.checked_rem(right),
        }
    }

    /// The float nearest to `value`.
    fn rounded(value: &RBig) -> Option<Self> {
        if value.is_zero() {
            return Self::parse("0");
        }
        let binary = to_binary(value)?;
        let decimal = |digits: usize| binary.to_float::<HalfEven, 10>(digits).value();
        let identifies_it = |digits: usize| {
            let exact = RBig::try_from(decimal(digits)).ok();
            exact.as_ref().and_then(to_binary).as_ref() == Some(&binary)
        };
        let all_lengths = Vec::from_iter(1..MOST_DIGITS);
        let shortest = 1 + all_lengths.partition_point(|digits| !identifies_it(*digits));
        let (digits, exponent) = decimal(shortest).into_repr().into_parts();
        let spelling = plain_decimal(&format!("{digits}e{exponent}"))?;
        (spelling.len() <= Self::LONGEST_SPELLING).then(|| Self {
            spelling: spelling.into(),
            has_full_precision: true,
        })
    }
}

fn to_binary(value: &RBig) -> Option<RBig> {
    let float: FBig<HalfEven, 2> = value.to_float(FULL_BITS).value();
    RBig::try_from(float).ok()
}

/// The exact result. Only the steps within a remainder are rounded.
fn apply_to_floats(left: RBig, operator: Operator, right: RBig) -> Option<RBig> {
    Some(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        Operator::Remainder => {
            let times = RBig::from(to_binary(&(&left / &right))?.trunc());
            let multiple = times * right;
            // Terraform rounds this to the precision of the left side alone.
            if to_binary(&multiple)? != multiple {
                return None;
            }
            left - multiple
        }
    })
}
