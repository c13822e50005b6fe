//! Whether a case needs more than `tests/lab/install small` installs.

use std::sync::LazyLock;

use regex::Regex;

use super::case::Case;

/// `terraform` is built into the engines.
#[rustfmt::skip]
const SMALL_PROVIDERS: [&str; 8] = [
    "cloudinit", "external", "http", "local", "null", "random", "terraform", "tls",
];

/// A block such as `resource "helm_release"`, or a requirement such as `source = "hashicorp/helm"`.
static PROVIDER: LazyLock<Regex> = LazyLock::new(|| {
    let block = r#"\b(?:action|data|ephemeral|list|provider|resource) ""#;
    let requirement = r#"\bsource *= *"[a-z]+/"#;
    Regex::new(&format!(r#"(?:{block}|{requirement})([a-z0-9]+)[_"]"#)).unwrap()
});

/// A call of a program that only the full lab has.
static TOOL: LazyLock<Regex> = LazyLock::new(|| {
    let tools = "actionlint|conftest|etcd|kube-apiserver|kubectl|moto|moto_server|pre-commit|terragrunt|vault";
    Regex::new(&format!(
        r#"(?m)(?:^|[\s;&|(/"'])(?:{tools})(?:$|[\s;)/"'])"#
    ))
    .unwrap()
});

pub fn full_lab(case: &Case) -> bool {
    let text = [case.setup(), &case.run, &case.after, &case.files].join("\n");
    let mut providers = PROVIDER.captures_iter(&text);
    let has_large_provider = providers.any(|found| !SMALL_PROVIDERS.contains(&&found[1]));
    case.kube || case.cloud || has_large_provider || TOOL.is_match(&text)
}

pub fn the_small_lab_gets_no_case_with_a_server_a_tool_or_a_large_provider() {
    let needs_full_lab = |source: &str, files: &str| {
        let mut case = Case::parse("late-a", source).unwrap();
        case.files = files.into();
        full_lab(&case)
    };
    assert!(needs_full_lab("kube = true", ""));
    assert!(needs_full_lab("cloud = true", ""));
    assert!(needs_full_lab("run = '$EXEC terragrunt plan'", ""));
    assert!(needs_full_lab("setup = '$LAB/moto/bin/python'", ""));
    assert!(needs_full_lab("", r#"program = ["conftest", "test"]"#));
    assert!(needs_full_lab("", r#"resource "acme_app" "a" {}"#));
    assert!(needs_full_lab("", r#"a = { source = "hashicorp/helm" }"#));
    assert!(!needs_full_lab("about = 'As terragrunt does.'", ""));
    assert!(!needs_full_lab("setup = 'printf Oo6-vault-Lynx'", ""));
    assert!(!needs_full_lab("", r#"resource "random_pet" "a" {}"#));
    assert!(!needs_full_lab("", r#"key_provider "pbkdf2" "a" {}"#));
}
