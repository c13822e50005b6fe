//! What sources report: values, each with what was seen about it, and what they could not look at.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Error;
use serde_json::Value;

use super::committed::CommittedFiles;
use super::own_text::OwnText;
use crate::hidden::Hidden;
use crate::inventory::{Allow, Authority, MirrorRule, Origin, Rule, Secret};

#[derive(Default)]
pub struct Report {
    pub candidates: Vec<Candidate>,
    pub mirrors: Vec<MirrorReport>,
    /// All that Terraform rightly prints in the clear. It takes the place of an earlier report's.
    pub open_leaves: Option<Vec<OpenLeaf>>,
    /// What git has of the configuration's files, if it has been asked.
    pub committed: Option<CommittedFiles>,
    pub gaps: Vec<Gap>,
}

/// Something that may hold secrets, and could not be looked at.
pub struct Gap {
    pub unread: GapKind,
    pub cause: Arc<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GapKind {
    /// The configuration, a variable or an option's file, which is past a limit.
    Input,
    /// A state or a plan, or a part of one.
    Record,
    /// A state that must not stop the run: that of `exec`, or of a command such as `init`, which prints
    /// none of its values.
    OptionalState,
    /// A file that a `mask-file` setting names.
    MaskFile,
    /// A plan that HCP Terraform keeps.
    RemotePlan,
    /// The state behind a `terraform_remote_state`.
    OtherState,
    /// What a provider calls sensitive.
    Schema,
    /// A file that does not parse. No plan can be made with it.
    Code,
    /// A module that is not installed. Terraform can't plan without it.
    Module,
    /// Some of the stacks below the working folder, a file that `scan` was to search, or a named pipe
    /// that is left for Terraform.
    Elsewhere,
    /// Expressions that were too costly to evaluate.
    Expression,
}

impl Gap {
    pub fn new(unread: GapKind, cause: impl Into<Arc<Error>>) -> Self {
        Self {
            unread,
            cause: cause.into(),
        }
    }
}

impl From<Gap> for Report {
    fn from(gap: Gap) -> Self {
        Self {
            gaps: vec![gap],
            ..Self::default()
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub claim: Claim,
    /// For people: where it was found.
    pub origin: Origin,
    /// The variable, attribute or key that holds the value.
    pub name: Hidden<String>,
    /// The other variables, locals and keys that it was reached through.
    pub route: Hidden<Vec<String>>,
    /// `var.NAME`, `output.NAME` or a resource's attribute. Empty if it has none.
    pub address: Hidden<String>,
    /// Where the value stands, if that is deeper than `address` or it has none. Empty otherwise.
    pub full_address: Hidden<String>,
    pub value: Hidden<Arc<Value>>,
}

impl Candidate {
    pub fn new(
        claim: Claim,
        origin: impl Into<Origin>,
        name: &str,
        value: impl Into<Value>,
    ) -> Self {
        Self {
            claim,
            origin: origin.into(),
            name: Hidden::new(name.to_owned()),
            route: Hidden::default(),
            address: Hidden::default(),
            full_address: Hidden::default(),
            value: Hidden::new(Arc::new(value.into())),
        }
    }

    pub fn at(self, address: impl Into<String>) -> Self {
        let address = Hidden::new(address.into());
        Self { address, ..self }
    }

    pub fn inside(self, full_address: impl Into<String>) -> Self {
        let full_address = Hidden::new(full_address.into());
        Self {
            full_address,
            ..self
        }
    }

    /// What the addresses of its members start with.
    pub fn holder(&self) -> &str {
        let mut choices = [&self.full_address, &self.address].into_iter();
        let holder = choices.find(|one| !one.expose().is_empty());
        holder.unwrap_or(&self.name).expose()
    }

    pub fn through<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let route = Hidden::new(names.into_iter().map(str::to_owned).collect());
        Self { route, ..self }
    }

    pub fn with_value(&self, value: impl Into<Value>) -> Self {
        self.with_shared_value(&Arc::new(value.into()))
    }

    pub fn with_shared_value(&self, value: &Arc<Value>) -> Self {
        Self {
            value: Hidden::new(Arc::clone(value)),
            ..self.clone()
        }
    }

    /// Its rule is yet to be set. A block's other arguments say nothing of the secrets among them.
    pub(super) fn into_secret(self) -> (Secret, Hidden<Arc<Value>>) {
        let authority = match self.claim {
            Claim::Given | Claim::GivenFile => Authority::Given,
            Claim::Declared | Claim::Input(_) | Claim::Derived(_) | Claim::Marked(_) => {
                Authority::Declared
            }
            Claim::Stored(_) => Authority::Marked,
            Claim::Unmarked | Claim::Arguments | Claim::Guessed => Authority::Guessed,
            Claim::Placed { .. } | Claim::Beside(_) | Claim::Echo | Claim::Mistyped(_) => {
                Authority::Suspected
            }
        };
        let is_variable = self.address.expose().starts_with("var.");
        let allow = match &self.claim {
            Claim::Given | Claim::GivenFile | Claim::Mistyped(_) => Allow::Nothing,
            Claim::Declared if is_variable => Allow::DeclaredVariable(self.address),
            Claim::Declared => Allow::Declaration(self.name),
            _ if !self.address.expose().is_empty() => Allow::Value(self.address),
            Claim::Arguments | Claim::Derived(_) => Allow::OwnKey,
            _ => Allow::Key(self.name),
        };
        let value = Some(self.value).filter(|_| allow != Allow::OwnKey);
        let secret = Secret::new(self.origin, authority, Rule::Hidden, allow);
        (secret, value.unwrap_or_default())
    }
}

/// What a source saw.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Claim {
    /// The user named it with an option.
    Given,
    /// As `Given`, for a file: a document, or one secret on each line.
    GivenFile,
    /// The configuration calls it sensitive, ephemeral or write-only.
    Declared,
    /// It went into a declared text.
    Input(InputRole),
    /// A function made each text in it of these arguments. Each is the texts that stand in a row in it.
    Derived(Hidden<Vec<Vec<String>>>),
    /// It is in a store, whose schema marks all that it holds.
    Stored(StoreEntry),
    /// A state or plan marks it.
    Marked(MarkCause),
    /// Nothing marks it.
    Unmarked,
    /// It is all the arguments of a block, and its name is the block's type.
    Arguments,
    /// A detector has guessed it in the output.
    Guessed,
    /// It stands where the configuration puts a secret.
    Placed {
        /// What the expression has beside its secrets.
        own_text: Arc<OwnText>,
        /// The secret that now stands exactly where it stood, if nothing else has changed there.
        successor: Option<Hidden<String>>,
    },
    /// As `Placed`, but the secrets that the expression has now stand there too.
    Beside(Arc<OwnText>),
    /// It is text about a resource that receives a secret which is not held.
    Echo,
    /// It is a line of a file that does not parse, with values at these places.
    Mistyped(Vec<Range<usize>>),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct StoreEntry {
    /// The entry's own name, such as a parameter's path. Empty if it has none.
    pub name: Hidden<String>,
    /// Its resource says that it is not encrypted.
    pub is_plain: bool,
    /// The keys inside it under which the configuration puts a secret.
    pub secret_keys: Vec<String>,
}

/// How a value went into a declared text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputRole {
    /// It is the only value in a template: `"Bearer ${var.x}"`.
    Alone,
    /// Functions made the text of it alone: `lower(replace(var.x, " ", "_"))`.
    Changed,
    AmongOthers,
}

/// Why a value is marked, as far as the configuration says.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum MarkCause {
    Unknown,
    /// It is a secret as a whole.
    Whole,
    /// It is a member of a secret.
    Part,
    /// Something marked went into it. Secrets went under these keys, or into its text if one is empty.
    Inside(Vec<String>),
}

/// A text in a resource or output that nothing marks, and into which no secret flows.
pub struct OpenLeaf {
    /// `None` for a name: of a block, an instance or a key.
    pub key: Option<String>,
    pub text: Hidden<String>,
    /// What it was made of may also go into a secret or a hidden value.
    pub is_shared: bool,
}

/// A resource that copies a marked attribute into an unmarked one.
#[derive(Default)]
pub struct MirrorReport {
    /// Without its paths and open leaves, which the policy finds.
    pub rule: MirrorRule,
    /// Each marked value, and the path of its copy.
    pub marked: Vec<(Candidate, Vec<String>)>,
    /// Unmarked values that the copy has too.
    pub unmarked: Vec<Hidden<Value>>,
}
