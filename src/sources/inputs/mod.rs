//! What a run is given before it starts: variables, the configuration, the environment and the command line.

mod configuration;
mod decryption;
mod environment;
mod masked_input;
mod mistyped;
mod project;
mod test_modules;
mod variable_claims;
mod variables;

pub use self::configuration::{
    claim_marked_variables, holds_secrets, of_root_variables, report_configuration,
};
pub use self::decryption::Decryption;
pub use self::environment::{
    report_backend_settings, report_environment, report_import_id, report_mask_files,
    report_terragrunt_inputs,
};
pub use self::masked_input::Replacements;
pub use self::mistyped::report_mistyped_lines;
pub use self::project::{MissingVariable, Project, early_variables, find_backend};
pub use self::test_modules::{load_modules_of_tests, secrets_from_runs};
pub use self::variable_claims::VariableClaims;
pub use self::variables::{GivenValues, UnnamedPipes, read_file, read_variables};
