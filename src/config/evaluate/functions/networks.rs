//! The functions on address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::call::Call;
use crate::config::evaluate::value::{Outcome, Stop};

/// Terraform extends a prefix by no more bits than this in one step of `cidrsubnets`.
const MOST_NEW_BITS: i64 = 32;

/// A range, with its addresses as numbers.
#[derive(Clone, Copy)]
struct Range {
    first: u128,
    /// The bits that are not in the prefix.
    host_bits: u32,
    /// 32 or 128.
    all_bits: u32,
}

impl Range {
    fn parse(text: &str) -> Outcome<Self> {
        // Go reads these two in ways of its own: numbers with leading zeros, and IPv4 inside IPv6.
        let has_leading_zero = |number: &str| number.len() > 1 && number.starts_with('0');
        let is_odd = if text.contains(':') {
            text.contains('.') || text.to_lowercase().contains("::ffff:")
        } else {
            text.split(['.', '/']).any(has_leading_zero)
        };
        if is_odd {
            return Err(Stop::Unknown);
        }
        let range: IpNet = text.parse().map_err(|_| Stop::Fails)?;
        let all_bits = u32::from(range.max_prefix_len());
        Ok(Self {
            first: match range.network() {
                IpAddr::V4(address) => address.to_bits().into(),
                IpAddr::V6(address) => address.to_bits(),
            },
            host_bits: all_bits - u32::from(range.prefix_len()),
            all_bits,
        })
    }

    /// The largest offset from its first address.
    fn span(self) -> u128 {
        u128::MAX.checked_shr(128 - self.host_bits).unwrap_or(0)
    }

    fn last(self) -> u128 {
        self.first + self.span()
    }

    /// Its first part, where the prefix is longer by `new_bits`.
    fn narrowed(self, new_bits: i64) -> Outcome<Self> {
        let new_bits = u32::try_from(new_bits).map_err(|_| Stop::Unknown)?;
        let host_bits = self.host_bits.checked_sub(new_bits).ok_or(Stop::Fails)?;
        Ok(Self { host_bits, ..self })
    }

    fn address(self, number: u128) -> Outcome<String> {
        if self.all_bits == 32 {
            return Ok(Ipv4Addr::from_bits(number as u32).to_string());
        }
        let address = Ipv6Addr::from_bits(number);
        match address.to_ipv4_mapped() {
            Some(_) => Err(Stop::Unknown),
            None => Ok(address.to_string()),
        }
    }

    fn text(self) -> Outcome<String> {
        let prefix = self.all_bits - self.host_bits;
        Ok(format!("{}/{prefix}", self.address(self.first)?))
    }
}

/// A whole number. Go checks one of more than 64 bits against its range only in part.
fn offset(call: &mut Call, at: usize) -> Outcome<i64> {
    let number = call.number(at)?;
    let stop = if number.is_whole() {
        Stop::Unknown
    } else {
        Stop::Fails
    };
    number.as_str().parse().map_err(|_| stop)
}

pub fn cidrhost(call: &mut Call) -> Outcome {
    let range = Range::parse(&call.text(0)?)?;
    let offset = offset(call, 1)?;
    let from_start = match u128::try_from(offset) {
        Ok(offset) => Some(offset).filter(|offset| *offset <= range.span()),
        Err(_) => range
            .span()
            .checked_sub(u128::from(offset.unsigned_abs()) - 1),
    };
    let address = range.first + from_start.ok_or(Stop::Fails)?;
    Ok(range.address(address)?.into())
}

pub fn cidrnetmask(call: &mut Call) -> Outcome {
    let range = Range::parse(&call.text(0)?)?;
    if range.all_bits != 32 {
        return Err(Stop::Fails);
    }
    Ok(range.address(!range.span())?.into())
}

pub fn cidrsubnet(call: &mut Call) -> Outcome {
    let range = Range::parse(&call.text(0)?)?;
    let new_bits = call.whole(1)?;
    let mut part = range.narrowed(new_bits)?;
    let number = u128::try_from(offset(call, 2)?).map_err(|_| Stop::Unknown)?;
    // Go's count of the parts overflows.
    if new_bits >= 64 {
        return Err(Stop::Unknown);
    }
    if number >> new_bits != 0 {
        return Err(Stop::Fails);
    }
    part.first += number.checked_shl(part.host_bits).unwrap_or(0);
    Ok(part.text()?.into())
}

pub fn cidrsubnets(call: &mut Call) -> Outcome {
    let range = Range::parse(&call.text(0)?)?;
    let mut next = Some(range.first);
    let mut texts = Vec::new();
    for at in 1..call.arguments.len() {
        let new_bits = call.whole(at)?;
        if new_bits < 1 {
            return Err(Stop::Fails);
        } else if new_bits > MOST_NEW_BITS || range.first == 0 {
            return Err(Stop::Unknown);
        }
        let mut part = range.narrowed(new_bits)?;
        let first = next.and_then(|next| next.checked_next_multiple_of(part.span() + 1));
        let first = first.filter(|first| *first <= range.last());
        part.first = first.ok_or(Stop::Fails)?;
        next = part.last().checked_add(1);
        texts.push(part.text()?);
    }
    call.list_of_texts(texts)
}

pub fn cidrcontains(call: &mut Call) -> Outcome {
    let outer = Range::parse(&call.text(0)?)?;
    let mut inner = call.text(1)?;
    if !inner.contains('/') {
        inner += if inner.contains(':') { "/128" } else { "/32" };
    }
    let inner = Range::parse(&inner)?;
    if inner.all_bits != outer.all_bits {
        return Err(Stop::Fails);
    }
    Ok((outer.first <= inner.first && inner.last() <= outer.last()).into())
}
