//! Where a secret was found, for people: `var.db (terraform.tfvars)`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::files;
use crate::hidden::Hidden;

/// Its texts are hidden, because an address can have a secret as its key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// The variable, attribute or call.
    subject: Hidden<String>,
    source: Option<Source>,
    /// The folder of its stack, where there are several and the source does not tell.
    stack: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Source {
    /// The file that it is written in.
    File(String),
    /// The file, flag or environment variable that gives a variable its value.
    Given(String),
    /// The file that gives a variable its default.
    Default(String),
}

impl<T: Into<String>> From<T> for Origin {
    fn from(subject: T) -> Self {
        Self {
            subject: Hidden::new(subject.into()),
            source: None,
            stack: None,
        }
    }
}

impl Origin {
    pub fn in_file(subject: impl Into<String>, file: &Path) -> Self {
        Self {
            source: Some(Source::File(files::shown(file))),
            ..Self::from(subject)
        }
    }

    pub fn of_variable(name: &str, source: &str) -> Self {
        Self {
            source: Some(Source::Given(source.to_owned())),
            ..Self::from(format!("var.{name}"))
        }
    }

    pub fn of_default(name: &str, file: &Path) -> Self {
        Self {
            source: Some(Source::Default(files::shown(file))),
            ..Self::from(format!("var.{name}"))
        }
    }

    /// The same among the secrets of several stacks. All of those share the environment.
    pub fn in_stack(&self, folder: &Path) -> Self {
        let is_in_folder = |file: &str| Path::new(file).starts_with(files::shown(folder));
        let tells_its_stack = match &self.source {
            Some(Source::File(file) | Source::Default(file)) => is_in_folder(file),
            Some(Source::Given(source)) => is_in_folder(source) || source.starts_with("TF_VAR_"),
            None => false,
        };
        let needs_stack = !tells_its_stack && folder != Path::new(".");
        Self {
            stack: needs_stack.then(|| files::shown(folder)),
            ..self.clone()
        }
    }

    /// Whether it is the value of a root variable.
    pub fn is_variable(&self) -> bool {
        matches!(self.source, Some(Source::Given(_) | Source::Default(_)))
    }

    /// What may be the file that it is written in.
    pub fn file(&self) -> Option<&Path> {
        let (Source::File(file) | Source::Given(file) | Source::Default(file)) =
            self.source.as_ref()?;
        Some(Path::new(file))
    }

    /// The last name in the address that it starts with, as `db` is in `var.db of module a`.
    pub fn name(&self) -> &str {
        let address = self.subject.expose().split(' ').next().unwrap_or_default();
        address.rsplit('.').next().unwrap_or_default()
    }

    /// Whether `key` is a word of its subject, as `db` is of `var.db`.
    pub fn names(&self, key: &str) -> bool {
        let mut words = self.subject.expose().split(['.', ' ']);
        words.any(|word| word == key)
    }

    /// It is not yet fit to print: see `review::printable`.
    pub fn text(&self) -> String {
        let mut text = self.subject.expose().clone();
        match &self.source {
            Some(Source::File(file)) => text += &format!(" in {file}"),
            Some(Source::Given(source)) => text += &format!(" ({source})"),
            Some(Source::Default(file)) => text += &format!(" (default in {file})"),
            None => {}
        }
        if let Some(stack) = &self.stack {
            text += &format!(" (in {stack})");
        }
        text
    }
}
