//! Adds the marks that only a provider's schema has.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use bstr::ByteSlice;

use crate::policy::{Policy, secret_store, type_suggests_secret};
use crate::terraform::{Marks, Mode, Object, Record, Role, Schemas, Side};

/// The first versions known to record what a provider's schema calls sensitive.
const TERRAFORM_MARKS_SCHEMA: (u32, u32) = (1, 9);
const TOFU_MARKS_SCHEMA: (u32, u32) = (1, 11);

/// A key that may say secret, and the start of its text.
static SECRET_LIKE: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)(?:pass|secret|token|_key|credential|connection_string|kube_?config|psk)\w*": ?"([^"]{1,64})"#;
    regex::bytes::Regex::new(pattern).expect("a built-in pattern is valid")
});

/// `ask` gives the answer of `providers schema -json`. It is called only if an object `needs` it,
/// given the version that wrote it, and the answer is not cached.
pub fn add(
    record: &mut Record,
    folder: &Path,
    needs: impl Fn(&Object, (u32, u32)) -> bool,
    ask: impl FnOnce() -> Result<String>,
) -> Result<()> {
    let mut providers: Vec<&str> = Vec::new();
    for object in &record.objects {
        if !providers.contains(&&*object.provider) && needs(object, record.version) {
            providers.push(&object.provider);
        }
    }
    let schemas = Schemas::load(&providers, folder, ask)?;
    let missing = providers
        .into_iter()
        .find(|provider| !schemas.has(provider))
        .map(str::to_owned);
    for object in &mut record.objects {
        if let Some(marks) = schemas.marks(object) {
            object.add_marks(marks);
        }
    }
    missing.map_or(Ok(()), |provider| {
        Err(anyhow!("Terraform has no schema for {provider}"))
    })
}

/// A store's attributes are sensitive whether or not a state says so.
pub fn add_store_marks(record: &mut Record) {
    for object in &mut record.objects {
        for attribute in secret_store(object.resource_type())
            .iter()
            .flat_map(|store| store.attributes)
        {
            let mut marks = Marks::default();
            marks.add_path([*attribute].into_iter());
            object.add_marks(&marks);
        }
    }
}

pub fn has_schema(object: &Object) -> bool {
    !object.provider.is_empty() && !object.provider.contains("terraform.io/builtin/")
}

pub fn may_lack_marks(object: &Object, version: (u32, u32), is_tofu: bool) -> bool {
    let is_tofu = is_tofu || object.provider.contains("opentofu.org/");
    // A newer engine stamps an old state with its own version, and adds no marks.
    let is_stale = || {
        object.role == Role::State
            && object
                .sides()
                .any(|side| seems_to_lack_marks(&object.kind, side))
    };
    has_schema(object)
        && (version
            < if is_tofu {
                TOFU_MARKS_SCHEMA
            } else {
                TERRAFORM_MARKS_SCHEMA
            }
            || is_tofu && object.mode == Mode::Data
            || is_stale())
}

fn seems_to_lack_marks(kind: &str, side: &Side) -> bool {
    let is_unmarked_secret = |found: regex::bytes::Captures| {
        let before_value = &side.json[..found.get(1).map_or(0, |value| value.start())];
        let key = before_value.rsplit('"').nth(2).unwrap_or_default();
        !side.marks.mentions(key) && Policy::seems_sensitive(key, &found[1].to_str_lossy())
    };
    // A secret manager's own entry holds no value: its versions do.
    side.marks.is_empty() && type_suggests_secret(kind) && !kind.ends_with("manager_secret")
        || SECRET_LIKE
            .captures_iter(side.json.as_bytes())
            .any(is_unmarked_secret)
}
