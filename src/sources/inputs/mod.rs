//! What a run is given before it starts: variables, the configuration, the environment and the command line.

mod configuration;
mod decryption;
mod derived;
mod environment;
mod facts;
mod masked_input;
mod mistyped;
mod project;
mod root_variables;
mod stored_files;
mod test_files;
mod test_modules;
mod unknown_values;
mod variable_claims;
mod variables;
mod variants;

pub use self::decryption::Decryption;
pub use self::derived::report_derived;
pub use self::environment::{
    report_backend_settings, report_environment, report_import_id, report_mask_files,
    report_terragrunt_inputs,
};
pub use self::facts::{ConfigurationFacts, RunFacts};
pub use self::masked_input::Replacements;
pub use self::mistyped::report_mistyped_lines;
pub use self::project::{MissingVariable, Project, find_backend};
pub use self::test_files::read_test_files;
pub use self::test_modules::{load_modules_of_tests, secrets_from_runs};
pub use self::variables::{UnnamedPipes, read_file, read_variables};
