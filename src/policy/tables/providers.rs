//! What particular resource types do with secrets.

/// An attribute into which a provider copies a sensitive one without the mark.
pub struct Mirror {
    pub resource: &'static str,
    pub marked: &'static str,
    pub copy: &'static [&'static str],
    pub kind: MirrorKind,
    /// The lists of `name` and `value` that the provider merges into the copy too.
    pub settings: &'static [&'static str],
}

impl Mirror {
    /// Whether the attribute at `steps` is the copy, holds it or lies in it. An index may stand for any key.
    pub fn overlaps_copy(&self, steps: &[String]) -> bool {
        let is_same = |(own, step): (&&str, &String)| own == step || step.parse::<usize>().is_ok();
        !steps.is_empty() && self.copy.iter().zip(steps).all(is_same)
    }

    /// The argument for which `attribute` is an alias, path by path.
    pub fn original_of(&self, attribute: &str) -> Option<&'static str> {
        (self.kind == MirrorKind::SamePaths && self.copy == [attribute]).then_some(self.marked)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum MirrorKind {
    /// The copy is a merge of the marked values, so any mark covers all of it.
    Merged,
    /// The copy has the same shape, and each mark covers its own path.
    SamePaths,
    /// The provider marks every such document, so only its recognisable secrets count.
    AlwaysMarked,
}

#[rustfmt::skip]
const MIRRORS: &[Mirror] = &[
    Mirror { resource: "helm_release", marked: "values", copy: &["metadata", "values"], kind: MirrorKind::Merged, settings: &["set"] },
    Mirror { resource: "kubernetes_manifest", marked: "manifest", copy: &["object"], kind: MirrorKind::SamePaths, settings: &[] },
    Mirror { resource: "terraform_data", marked: "input", copy: &["output"], kind: MirrorKind::SamePaths, settings: &[] },
    Mirror { resource: "kubectl_manifest", marked: "yaml_body", copy: &["yaml_body_parsed"], kind: MirrorKind::AlwaysMarked, settings: &[] },
];

/// A resource or data source whose schema marks all that it holds, secret or not.
pub struct SecretStore {
    pub resource: &'static str,
    pub attributes: &'static [&'static str],
    /// The attribute that names an entry.
    pub name: &'static str,
    /// The attribute that may be one of `PLAIN_TYPES`.
    pub entry_type: &'static str,
}

pub const PLAIN_TYPES: [&str; 2] = ["String", "StringList"];

const fn store(
    resource: &'static str,
    attributes: &'static [&'static str],
    name: &'static str,
) -> SecretStore {
    SecretStore {
        resource,
        attributes,
        name,
        entry_type: "",
    }
}

#[rustfmt::skip]
const STORES: &[SecretStore] = &[
    SecretStore { entry_type: "type", ..store("aws_ssm_parameter", &["value"], "name") },
    SecretStore { entry_type: "types", ..store("aws_ssm_parameters_by_path", &["values"], "names") },
    store("aws_secretsmanager_secret_version", &["secret_string", "secret_binary"], "secret_id"),
    store("azurerm_key_vault_secret", &["value"], "name"),
    store("doppler_secrets", &["map"], ""),
    store("github_actions_environment_secret", &["plaintext_value"], "secret_name"),
    store("github_actions_organization_secret", &["plaintext_value"], "secret_name"),
    store("github_actions_secret", &["plaintext_value"], "secret_name"),
    store("gitlab_group_variable", &["value"], "key"),
    store("gitlab_project_variable", &["value"], "key"),
    store("google_secret_manager_regional_secret_version", &["secret_data"], "secret"),
    store("google_secret_manager_regional_secret_version_access", &["secret_data"], "secret"),
    store("google_secret_manager_secret_version", &["secret_data"], "secret"),
    store("google_secret_manager_secret_version_access", &["secret_data"], "secret"),
    store("kubernetes_secret", &["data", "binary_data"], ""),
    store("kubernetes_secret_v1", &["data", "binary_data"], ""),
    store("kubernetes_secret_v1_data", &["data"], ""),
    store("sops_file", &["data", "raw"], ""),
    store("tfe_outputs", &["values"], ""),
    store("tfe_variable", &["value"], "key"),
    store("vault_generic_endpoint", &["data_json"], ""),
    store("vault_generic_secret", &["data", "data_json"], ""),
    store("vault_kv_secret", &["data", "data_json"], ""),
    store("vault_kv_secret_v2", &["data", "data_json"], ""),
];

/// Attributes in which a provider repeats what it was given, write-only values too.
const ECHOES: &[(&str, &[&str])] = &[
    ("helm_release", &["metadata", "notes"]),
    ("helm_release", &["manifest"]),
];

/// Attributes into which a provider itself writes `(sensitive value)`.
const MASKED_BY_PROVIDER: &[(&str, &str)] = &[
    ("kubectl_manifest", "yaml_body_parsed"),
    ("helm_release", "metadata"),
];

/// Resources that are imported by giving the secret itself as the id.
const IMPORTED_BY_SECRET: &[&str] = &["random_password", "random_bytes"];

/// The `kind` of a Kubernetes Secret.
pub const SECRET_KIND: &str = "Secret";

/// The data source that hands on another state's outputs without their marks.
pub const REMOTE_STATE: &str = "terraform_remote_state";

/// The engine's own types, which have no schema to ask for and no secret of their own.
pub const BUILT_IN_TYPES: [&str; 2] = ["terraform_data", REMOTE_STATE];

/// The sensitive twins of open arguments.
const SECRET_ARGUMENTS: &[&str] = &["set_sensitive", "sensitive_content"];

/// What is a part of the key that follows it. Helm charts keep a Secret's hash under `checksum/secret`.
pub const KEY_PREFIXES: &[&str] = &["checksum/"];

/// Parts of a type's name which suggest that its schema has a sensitive attribute.
#[rustfmt::skip]
const SECRET_TYPE_HINTS: &[&str] = &[
    "password", "secret", "sensitive", "private_key", "access_key", "account_key", "token",
    "credential", "ssm_parameter", "random_bytes",
];

/// Attributes that say which one a resource is, not what it holds.
#[rustfmt::skip]
const IDENTIFYING_ATTRIBUTES: &[&str] = &[
    "arn", "id", "insecure_value", "name", "path", "public_key_openssh", "public_key_pem",
    "secret_arn", "version", "version_id",
];

/// What a debug log's entry holds when it may show a secret store's answer.
#[rustfmt::skip]
pub const STORE_LOG_CLUES: &[&str] = &[
    "terraform-provider-vault", "Vault API", "Secrets Manager", "GetSecretValue", "SecretString",
    "GetParameter", "vault.azure.net", "secretmanager.googleapis.com", "/secrets/",
    "tf_ephemeral_resource_type",
];

pub fn mirror_of_type(resource_type: &[u8]) -> Option<&'static Mirror> {
    MIRRORS
        .iter()
        .find(|mirror| mirror.resource.as_bytes() == resource_type)
}

pub fn secret_store(resource_type: &str) -> Option<&'static SecretStore> {
    STORES.iter().find(|store| store.resource == resource_type)
}

/// An entry's own name, where its store gives an ARN with a random end, or an id with its folders.
pub fn store_entry_name(id: &str) -> &str {
    match id.split_once(":secret:") {
        Some((_, name)) => name
            .rsplit_once('-')
            .filter(|(_, end)| end.len() == 6)
            .map_or(name, |(name, _)| name),
        None => id
            .rsplit_once("/secrets/")
            .filter(|_| id.starts_with("projects/"))
            .map_or(id, |(_, name)| name),
    }
}

pub fn echoing_attributes(resource_type: &str) -> impl Iterator<Item = &'static [&'static str]> {
    ECHOES
        .iter()
        .filter(move |(resource, _)| *resource == resource_type)
        .map(|&(_, path)| path)
}

pub fn attribute_masked_by_provider(resource_type: &str) -> Option<&'static str> {
    let row = MASKED_BY_PROVIDER
        .iter()
        .find(|(resource, _)| *resource == resource_type);
    row.map(|&(_, attribute)| attribute)
}

/// Whether `steps` lead to such an attribute. A `secret_id` names a store's entry, but in Vault's
/// AppRole it is the secret.
pub fn identifies_resource(resource_type: &str, steps: &[String]) -> bool {
    steps.first().is_some_and(|attribute| {
        IDENTIFYING_ATTRIBUTES.contains(&&**attribute)
            || attribute == "metadata" && mirror_of_type(resource_type.as_bytes()).is_none()
            || attribute == "secret_id" && resource_type.contains("manager_")
    })
}

/// Whether the import id of the resource at `address` is its secret.
pub fn id_is_secret(address: &str) -> bool {
    address
        .split('.')
        .any(|step| IMPORTED_BY_SECRET.contains(&step))
}

/// Whether the argument or block is write-only, or the sensitive twin of an open one.
pub fn is_secret_argument(name: &str) -> bool {
    name.ends_with("_wo") || SECRET_ARGUMENTS.contains(&name)
}

/// Whether `key` holds the data of a Kubernetes object whose `kind` is Secret.
pub fn is_secret_data(kind: &str, key: &str) -> bool {
    kind == SECRET_KIND && matches!(key, "data" | "stringData")
}

pub fn type_suggests_secret(resource_type: &str) -> bool {
    SECRET_TYPE_HINTS
        .iter()
        .any(|hint| resource_type.contains(hint))
        || secret_store(resource_type).is_some()
}
