//! What to do about an exposure.

use serde::Serialize;

use crate::sources::EntryPoint;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Argument,
    Output,
    Key,
    Mirror,
}

/// What is known of how a secret came to be exposed.
pub struct ExposureFacts<'a> {
    pub kind: Kind,
    pub attribute: &'a str,
    /// It is not asked of what is gone, which would be compared with every instance.
    pub entry_point: &'a dyn Fn() -> EntryPoint,
    /// The plan or the configuration no longer has it there.
    pub is_old: bool,
    pub is_in_key: bool,
    pub is_in_data_source: bool,
    /// An argument of the same resource exposes it too.
    pub is_in_argument: bool,
}

impl ExposureFacts<'_> {
    pub fn advice(&self) -> &'static str {
        if self.is_old {
            return "only the old value holds it; apply this change, and rotate the secret";
        }
        match (self.kind, (self.entry_point)()) {
            (Kind::Argument, _) if self.is_in_key => {
                "use names as the keys, or wrap the whole map in sensitive()"
            }
            (Kind::Argument, EntryPoint::Nonsensitive) => {
                "wrap the value in sensitive(), or remove the nonsensitive()"
            }
            (Kind::Argument, EntryPoint::RemoteState) => {
                "outputs of terraform_remote_state are not sensitive; wrap the value in sensitive()"
            }
            (Kind::Argument, EntryPoint::Variable) => {
                "add sensitive = true to the variable that it comes from, or wrap the value in sensitive()"
            }
            (Kind::Argument, EntryPoint::Written) => {
                "it is written out in the configuration or a file; refer to the secret instead, and rotate it"
            }
            (Kind::Argument, EntryPoint::Other) => "wrap the value in sensitive()",
            (Kind::Output, _) => "add sensitive = true, or take the secret out of the output",
            (Kind::Key, _) if self.attribute == "id" => {
                "the provider makes the id from an argument; keep the secret out of that argument"
            }
            (Kind::Key, _) => "use names as the for_each keys, and look the secret up by name",
            (Kind::Mirror, _) if self.is_in_argument => {
                "the provider copies it from an argument; fix that argument"
            }
            (Kind::Mirror, _) if self.is_in_data_source => {
                "the data source does not make it sensitive; wrap each use in sensitive()"
            }
            (Kind::Mirror, _) => {
                "the provider computes this; use a write-only argument if it has one, and keep running through tfsafe"
            }
        }
    }
}
