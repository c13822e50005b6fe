//! Every function by its name, with the way in which its result comes from its arguments.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::call::Call;
use super::hashes::Spelling::{Base64, Hex};
use super::{
    encodings, files, format, hashes, lists, maps, networks, numbers, patterns, sets, texts, times,
    yaml, yaml_layout,
};
use crate::config::evaluate::value::{Operator, Outcome, Stop, Type};

/// How the result of a function comes from its arguments, which decides its trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    /// All its arguments go into it.
    Makes,
    /// It is its one argument, trimmed or encoded.
    Respells,
    /// It is the JSON or YAML text of its argument.
    Encodes,
    /// It is the value of a JSON or YAML document, whose secrets are known one by one.
    Decodes,
    /// It gives nothing of its arguments away.
    Hashes,
    /// It is a length or the answer to a question, and only marks reach it.
    Tests,
    /// It is a text of its arguments, or of their items, in a row.
    Concatenates,
    /// It is made of its arguments' members. Each keeps its own trace.
    Rearranges,
    /// As `Rearranges`, and a list of some of their items. If they are unknown, it may have any of those.
    Selects,
    /// As `Selects`, and a set.
    SelectsSet,
}

pub struct Function {
    pub arity: RangeInclusive<usize>,
    pub flow: Flow,
    pub run: fn(&mut Call) -> Outcome,
}

/// These need more than the values of their arguments.
#[cfg(test)]
#[rustfmt::skip]
pub const IN_THE_EVALUATOR: [&str; 7] = [
    "can", "convert", "nonsensitive", "sensitive", "templatefile", "templatestring", "try",
];

/// The functions whose result is always unknown, and why.
#[cfg(test)]
pub const LEFT_UNKNOWN: [(&str, &str); 7] = [
    ("base64gzip", "only Go's compressor gives the same bytes"),
    ("bcrypt", "its salt is random"),
    ("issensitive", "providers mark values too"),
    ("plantimestamp", "it reads the clock"),
    ("rsadecrypt", "what it decrypts comes from a provider"),
    ("timestamp", "it reads the clock"),
    ("uuid", "it is random"),
];

/// Any number of arguments.
const N: usize = usize::MAX;

type Row = (
    &'static str,
    RangeInclusive<usize>,
    Flow,
    fn(&mut Call) -> Outcome,
);

#[rustfmt::skip]
const ROWS: &[Row] = {
    use Flow::*;
    use md5::Md5;
    use sha1::Sha1;
    use sha2::{Sha256, Sha512};
    &[
        ("!",                1..=1, Tests,        |call| Ok((!call.truth(0)?).into())),
        ("!=",               2..=2, Tests,        |call| Ok((!numbers::equal(call)?).into())),
        ("%",                2..=2, Makes,        |call| numbers::operate(call, Operator::Remainder)),
        ("*",                2..=2, Makes,        |call| numbers::operate(call, Operator::Multiply)),
        ("+",                2..=2, Makes,        |call| numbers::operate(call, Operator::Add)),
        ("-",                1..=2, Makes,        numbers::minus),
        ("/",                2..=2, Makes,        |call| numbers::operate(call, Operator::Divide)),
        ("<",                2..=2, Tests,        |call| Ok(numbers::compare(call)?.is_lt().into())),
        ("<=",               2..=2, Tests,        |call| Ok(numbers::compare(call)?.is_le().into())),
        ("==",               2..=2, Tests,        |call| Ok(numbers::equal(call)?.into())),
        (">",                2..=2, Tests,        |call| Ok(numbers::compare(call)?.is_gt().into())),
        (">=",               2..=2, Tests,        |call| Ok(numbers::compare(call)?.is_ge().into())),
        ("abs",              1..=1, Makes,        numbers::abs),
        ("abspath",          1..=1, Makes,        files::abspath),
        ("alltrue",          1..=1, Tests,        lists::alltrue),
        ("anytrue",          1..=1, Tests,        lists::anytrue),
        ("base64decode",     1..=1, Makes,        encodings::base64decode),
        ("base64encode",     1..=1, Respells,     encodings::base64encode),
        ("base64gunzip",     1..=1, Makes,        encodings::base64gunzip),
        ("base64sha256",     1..=1, Hashes,       |call| hashes::of_text::<Sha256>(call, Base64)),
        ("base64sha512",     1..=1, Hashes,       |call| hashes::of_text::<Sha512>(call, Base64)),
        ("basename",         1..=1, Makes,        files::basename),
        ("ceil",             1..=1, Makes,        numbers::ceil),
        ("chomp",            1..=1, Respells,     texts::chomp),
        ("chunklist",        2..=2, Rearranges,   lists::chunklist),
        ("cidrcontains",     2..=2, Tests,        networks::cidrcontains),
        ("cidrhost",         2..=2, Makes,        networks::cidrhost),
        ("cidrnetmask",      1..=1, Makes,        networks::cidrnetmask),
        ("cidrsubnet",       3..=3, Makes,        networks::cidrsubnet),
        ("cidrsubnets",      1..=N, Makes,        networks::cidrsubnets),
        ("coalesce",         1..=N, Rearranges,   lists::coalesce),
        ("coalescelist",     1..=N, Selects,      lists::coalescelist),
        ("compact",          1..=1, Selects,      lists::compact),
        ("concat",           1..=N, Selects,      lists::concat),
        ("contains",         2..=2, Tests,        lists::contains),
        ("csvdecode",        1..=1, Makes,        encodings::csvdecode),
        ("dirname",          1..=1, Makes,        files::dirname),
        ("distinct",         1..=1, Selects,      lists::distinct),
        ("element",          2..=2, Rearranges,   lists::element),
        ("endswith",         2..=2, Tests,        |call| Ok(call.text(0)?.ends_with(&call.text(1)?).into())),
        ("ephemeralasnull",  1..=1, Rearranges,   lists::ephemeralasnull),
        ("file",             1..=1, Rearranges,   files::file),
        ("filebase64",       1..=1, Makes,        files::filebase64),
        ("filebase64sha256", 1..=1, Hashes,       |call| hashes::of_file::<Sha256>(call, Base64)),
        ("filebase64sha512", 1..=1, Hashes,       |call| hashes::of_file::<Sha512>(call, Base64)),
        ("fileexists",       1..=1, Tests,        files::fileexists),
        ("filemd5",          1..=1, Hashes,       |call| hashes::of_file::<Md5>(call, Hex)),
        ("fileset",          2..=2, Makes,        files::fileset),
        ("filesha1",         1..=1, Hashes,       |call| hashes::of_file::<Sha1>(call, Hex)),
        ("filesha256",       1..=1, Hashes,       |call| hashes::of_file::<Sha256>(call, Hex)),
        ("filesha512",       1..=1, Hashes,       |call| hashes::of_file::<Sha512>(call, Hex)),
        ("flatten",          1..=1, Rearranges,   lists::flatten),
        ("floor",            1..=1, Makes,        numbers::floor),
        ("format",           1..=N, Concatenates, format::format),
        ("formatdate",       2..=2, Makes,        times::formatdate),
        ("formatlist",       1..=N, Rearranges,   format::formatlist),
        ("indent",           2..=2, Makes,        texts::indent),
        ("index",            2..=2, Tests,        lists::index),
        ("join",             2..=N, Concatenates, texts::join),
        ("jsondecode",       1..=1, Decodes,      encodings::jsondecode),
        ("jsonencode",       1..=1, Encodes,      encodings::jsonencode),
        ("keys",             1..=1, Rearranges,   maps::keys),
        ("length",           1..=1, Tests,        lists::length),
        ("log",              2..=2, Makes,        numbers::log),
        ("lookup",           2..=3, Rearranges,   maps::lookup),
        ("lower",            1..=1, Makes,        texts::lower),
        ("matchkeys",        3..=3, Selects,      lists::matchkeys),
        ("max",              1..=N, Makes,        numbers::max),
        ("md5",              1..=1, Hashes,       |call| hashes::of_text::<Md5>(call, Hex)),
        ("merge",            0..=N, Rearranges,   maps::merge),
        ("min",              1..=N, Makes,        numbers::min),
        ("one",              1..=1, Rearranges,   lists::one),
        ("parseint",         2..=2, Makes,        numbers::parseint),
        ("pathexpand",       1..=1, Makes,        files::pathexpand),
        ("pow",              2..=2, Makes,        numbers::pow),
        ("range",            1..=3, Makes,        numbers::range),
        ("regex",            2..=2, Makes,        patterns::regex),
        ("regexall",         2..=2, Makes,        patterns::regexall),
        ("replace",          3..=3, Makes,        patterns::replace),
        ("reverse",          1..=1, Selects,      lists::reverse),
        ("setintersection",  1..=N, SelectsSet,   sets::setintersection),
        ("setproduct",       2..=N, Rearranges,   sets::setproduct),
        ("setsubtract",      2..=2, SelectsSet,   sets::setsubtract),
        ("setunion",         1..=N, SelectsSet,   sets::setunion),
        ("sha1",             1..=1, Hashes,       |call| hashes::of_text::<Sha1>(call, Hex)),
        ("sha256",           1..=1, Hashes,       |call| hashes::of_text::<Sha256>(call, Hex)),
        ("sha512",           1..=1, Hashes,       |call| hashes::of_text::<Sha512>(call, Hex)),
        ("signum",           1..=1, Tests,        numbers::signum),
        ("slice",            3..=3, Selects,      lists::slice),
        ("sort",             1..=1, Selects,      lists::sort),
        ("split",            2..=2, Makes,        texts::split),
        ("startswith",       2..=2, Tests,        |call| Ok(call.text(0)?.starts_with(&call.text(1)?).into())),
        ("strcontains",      2..=2, Tests,        |call| Ok(call.text(0)?.contains(&call.text(1)?).into())),
        ("strrev",           1..=1, Makes,        texts::strrev),
        ("substr",           3..=3, Makes,        texts::substr),
        ("sum",              1..=1, Makes,        numbers::sum),
        ("textdecodebase64", 2..=2, Makes,        encodings::textdecodebase64),
        ("textencodebase64", 2..=2, Makes,        encodings::textencodebase64),
        ("timeadd",          2..=2, Makes,        times::timeadd),
        ("timecmp",          2..=2, Tests,        times::timecmp),
        ("title",            1..=1, Makes,        texts::title),
        ("tobool",           1..=1, Rearranges,   |call| convert(call, Type::Bool)),
        ("tolist",           1..=1, Rearranges,   |call| convert(call, Type::list_of(Type::Any))),
        ("tomap",            1..=1, Rearranges,   |call| convert(call, Type::map_of(Type::Any))),
        ("tonumber",         1..=1, Rearranges,   |call| convert(call, Type::Number)),
        ("toset",            1..=1, SelectsSet,   sets::toset),
        ("tostring",         1..=1, Rearranges,   |call| convert(call, Type::String)),
        ("transpose",        1..=1, Rearranges,   maps::transpose),
        ("trim",             2..=2, Makes,        texts::trim),
        ("trimprefix",       2..=2, Makes,        texts::trimprefix),
        ("trimspace",        1..=1, Respells,     texts::trimspace),
        ("trimsuffix",       2..=2, Makes,        texts::trimsuffix),
        ("upper",            1..=1, Makes,        texts::upper),
        ("urldecode",        1..=1, Makes,        encodings::urldecode),
        ("urlencode",        1..=1, Respells,     encodings::urlencode),
        ("uuidv5",           2..=2, Hashes,       hashes::uuidv5),
        ("values",           1..=1, Selects,      maps::values),
        ("yamldecode",       1..=1, Decodes,      yaml::yamldecode),
        ("yamlencode",       1..=1, Encodes,      yaml_layout::yamlencode),
        ("zipmap",           2..=2, Rearranges,   maps::zipmap),
        // It is left unknown, but as a hash.
        ("bcrypt",           1..=2, Hashes,       |_| Err(Stop::Unknown)),
    ]
};

fn convert(call: &mut Call, to: Type) -> Outcome {
    call.values.convert(&call.arguments[0], &to)
}

static BY_NAME: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    let by_name = |(name, arity, flow, run): Row| (name, Function { arity, flow, run });
    ROWS.iter().cloned().map(by_name).collect()
});

pub fn find(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name)
}

#[cfg(test)]
pub fn names() -> impl Iterator<Item = &'static str> {
    ROWS.iter().map(|(name, ..)| *name)
}
