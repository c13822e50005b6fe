//! Operators, and the functions on numbers.

use std::cmp::Ordering;

use dashu_int::IBig;

use super::call::{Call, number_of};
use crate::config::evaluate::value::{Number, Operator, Outcome, Stop, Traced, Type, are_equal};

/// Terraform's own limit for `range`.
const LONGEST_RANGE: usize = 1024;
/// Roughly what arithmetic on 512 bits costs of the budget, with the search for the shortest spelling.
const FRACTION_BYTES: u64 = 20_000;

fn known(number: Option<Number>) -> Outcome {
    number.map(Traced::from).ok_or(Stop::Unknown)
}

pub fn equal(call: &mut Call) -> Outcome<bool> {
    let left = &call.arguments[0];
    let right = &call.arguments[1];
    if left.is_collection() && right.is_collection() {
        call.values.spend(left.weight().min(right.weight()))?;
    }
    are_equal(left, right).ok_or(Stop::Unknown)
}

pub fn compare(call: &mut Call) -> Outcome<Ordering> {
    Ok(call.number(0)?.compare(&call.number(1)?))
}

pub fn operate(call: &mut Call, operator: Operator) -> Outcome {
    let left = call.number(0)?;
    let right = call.number(1)?;
    Ok(apply(call, &left, operator, &right)?.into())
}

fn apply(call: &mut Call, left: &Number, operator: Operator, right: &Number) -> Outcome<Number> {
    if operator == Operator::Divide || left.as_i64().and(right.as_i64()).is_none() {
        call.values.budget.count(FRACTION_BYTES);
    }
    left.apply(operator, right).ok_or(Stop::Unknown)
}

pub fn minus(call: &mut Call) -> Outcome {
    match call.arguments.len() {
        1 => known(call.number(0)?.negated()),
        _ => operate(call, Operator::Subtract),
    }
}

pub fn abs(call: &mut Call) -> Outcome {
    let number = call.number(0)?;
    if number.is_negative() {
        return known(number.negated());
    }
    Ok(number.into())
}

pub fn ceil(call: &mut Call) -> Outcome {
    known(call.number(0)?.ceil())
}

pub fn floor(call: &mut Call) -> Outcome {
    known(call.number(0)?.floor())
}

pub fn signum(call: &mut Call) -> Outcome {
    // Its documentation promises fractions, but it has refused them so far.
    let whole = call.number(0)?.as_i64().ok_or(Stop::Unknown)?;
    Ok(Number::from(whole.signum()).into())
}

fn all(call: &mut Call) -> Outcome<Vec<Number>> {
    (0..call.arguments.len())
        .map(|at| call.number(at))
        .collect()
}

pub fn min(call: &mut Call) -> Outcome {
    known(all(call)?.into_iter().min_by(Number::compare))
}

pub fn max(call: &mut Call) -> Outcome {
    known(all(call)?.into_iter().rev().max_by(Number::compare))
}

pub fn sum(call: &mut Call) -> Outcome {
    let mut total = None;
    for item in call.items(0)? {
        let number = number_of(&call.values.convert(&item, &Type::Number)?)?;
        total = Some(match total {
            Some(total) => apply(call, &total, Operator::Add, &number)?,
            None => number,
        });
    }
    total.map(Traced::from).ok_or(Stop::Fails)
}

pub fn log(call: &mut Call) -> Outcome {
    of_floats(call, |number, base| number.ln() / base.ln())
}

pub fn pow(call: &mut Call) -> Outcome {
    of_floats(call, f64::powf)
}

/// Go's library and Rust's differ in the last digit, so only a result that was not rounded is certain.
fn of_floats(call: &mut Call, function: fn(f64, f64) -> f64) -> Outcome {
    let mut float = |at| call.number(at)?.as_str().parse().map_err(|_| Stop::Unknown);
    let result = function(float(0)?, float(1)?);
    let number = Number::parse(&result.to_string()).filter(Number::is_short);
    known(number.map(Number::of_unknown_precision))
}

pub fn parseint(call: &mut Call) -> Outcome {
    let text = call.text(0)?;
    let base = match (call.arguments[0].kind(), call.whole(1)?) {
        (Type::String, base @ 2..=36) => base as u32,
        // These tell capital letters from small ones.
        (Type::String, 37..=62) => return Err(Stop::Unknown),
        _ => return Err(Stop::Fails),
    };
    if text.contains('_') {
        return Err(Stop::Fails);
    }
    if text.len() > Number::LONGEST_SPELLING {
        return Err(Stop::Unknown);
    }
    let whole = IBig::from_str_radix(&text, base).map_err(|_| Stop::Fails)?;
    known(Number::of_whole(&whole))
}

pub fn range(call: &mut Call) -> Outcome {
    let mut numbers = all(call)?;
    if numbers.len() == 1 {
        numbers.insert(0, Number::from(0));
    }
    let mut next = numbers[0].clone();
    let end = &numbers[1];
    let by_one = Number::from(if end.compare(&next).is_lt() { -1 } else { 1 });
    let step = numbers.get(2).unwrap_or(&by_one);
    if step.is_zero() {
        return Err(Stop::Unknown);
    }
    let towards_end = step.compare(&Number::from(0));
    if end.compare(&next) == towards_end.reverse() {
        return Err(Stop::Fails);
    }
    let mut items = Vec::new();
    while end.compare(&next) == towards_end {
        if items.len() == LONGEST_RANGE {
            return Err(Stop::Fails);
        }
        let after = apply(call, &next, Operator::Add, step)?;
        items.push(std::mem::replace(&mut next, after).into());
    }
    call.values.spend_on_members(items.len())?;
    Ok(call.values.list_of(Type::Number, items))
}
