//! Finds a secret that tfsafe does not know by where the configuration puts it, such as the old value
//! of one that was rotated.

mod in_text;
mod old_values;
mod recorded_values;
mod secret_keys;

pub use self::in_text::{Attribute, Copies, OtherEvidence, SecretsFound};
pub use self::old_values::find;
pub use self::recorded_values::RecordedValues;
