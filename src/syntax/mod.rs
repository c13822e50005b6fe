//! One parser for each notation that holds or shows a secret. Nothing here judges a value.

pub mod connection;
pub mod cursor;
pub mod document;
pub mod dotenv;
pub mod encoding;
pub mod json;
pub mod json_end;
pub mod leaves;
pub mod line;
pub mod node;
pub mod number;
pub mod outline;
pub mod pair;
pub mod pem;
pub mod source_line;
pub mod template;
pub mod url;
pub mod words;
pub mod yaml;
