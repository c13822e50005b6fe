//! What is known of providers, names, values and commands. Teaching tfsafe one more is one row.
//!
//! A row has a text that it matches and one that it does not, and `tests.rs` runs them all. In those,
//! `{a36}` is 36 random letters and digits, and `«…»` is what must be masked.

mod commands;
mod names;
mod providers;
#[cfg(test)]
mod tests;
mod tokens;
mod values;
mod words;

pub use self::commands::{Argument, PASSWORD_FLAGS, PASSWORD_PHRASES, is_password_argument};
pub use self::names::{
    AMOUNT_WORDS, DESCRIBING, DESCRIBING_DOCUMENTS, GENERIC, ID_WORDS, LOCATING, NAMING, PLURALS,
    QUALIFIERS, RUN_TOGETHER, SECRET_FILES, SECRET_FLAGS, SECRET_NAMES, SECRET_TYPES, SWITCHES,
    UNLOCKING_WORDS, WRAPPINGS, Weight, has_word,
};
pub use self::providers::{
    BUILT_IN_TYPES, KEY_PREFIXES, Mirror, MirrorKind, PLAIN_TYPES, REMOTE_STATE, SECRET_KIND,
    STORE_LOG_CLUES, SecretStore, attribute_masked_by_provider, echoing_attributes, id_is_secret,
    identifies_resource, is_secret_argument, is_secret_data, mirror_of_type, secret_store,
    store_entry_name, type_suggests_secret,
};
pub use self::tokens::{KEY_FILE_CLUES, KEY_FILE_STARTS, TOKENS};
pub use self::values::{
    CLOUD_DOMAINS, CODE_PATTERNS, HARMLESS_PATTERNS, HOST, ID_PATTERNS, LOCATOR_PATTERNS,
    PLACEHOLDER_PATTERNS, REFERENCE_PATTERNS, VERSION, ValuePattern,
};
pub use self::words::{
    AUTHORIZATION_SCHEMES, PUBLIC_KEY_STARTS, has_in_any_case, is_about_a_secret, is_permission,
    is_program_name, is_prose_word, is_stand_in_word, is_stock_word, is_switch_word,
    is_terraform_word, is_well_known_word,
};

/// A text that a row matches, and one that it does not.
pub type Examples = [&'static str; 2];
