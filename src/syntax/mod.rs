//! One parser for each notation that holds or shows a secret. Nothing here judges a value.

mod address;
mod command;
mod connection;
mod document;
mod dotenv;
mod encoding;
mod json;
mod json_end;
mod leaves;
mod line;
mod node;
mod number;
mod outline;
mod pair;
mod pair_cursor;
mod pem;
mod plan_reader;
mod source_line;
mod template;
mod url;
mod words;
mod yaml;

pub use self::address::Address;
pub use self::command::{command_words, is_flag, labelled_words, may_be_flag};
pub use self::connection::parse_connection_string;
pub use self::document::{is_json_or_yaml, parse_document, parse_fields, parse_one_line_yaml};
pub use self::dotenv::assignments_in_script;
pub use self::encoding::{decode_base64, gunzip};
pub use self::json::{Entries, parse_json, parse_json_tree};
pub use self::json_end::{JsonEnd, Progress};
pub use self::leaves::{
    COMMENT_KEY, Leaf, Step, is_a_pairs_value, is_compound, leaves_inside, leaves_of_structure,
    leaves_of_text, leaves_of_value, name_of_pair, names_a_pair, unpacked,
};
pub use self::line::{indentation, line_lead, line_prefixes};
pub use self::node::{range_in, ranges_outside};
pub use self::number::{number_as_typed, other_number_spellings, plain_decimal};
pub use self::outline::{Container, address_in_heading};
pub use self::pair::{Entry, is_key_byte, unescape_quoted, unquote};
pub use self::pair_cursor::{PairCursor, Separator};
pub use self::pem::{PemBlock, is_base64_byte, is_pem_boundary, pem_blocks};
pub use self::plan_reader::{PlanLine, PlanReader, Row};
pub use self::source_line::values_in_source_line;
pub use self::template::Template;
pub use self::url::{scheme_and_host, url_password, url_password_range};
pub use self::words::{WordIndex, stands_alone};
