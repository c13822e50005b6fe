//! Terragrunt's command line, and its log.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::arguments::{Flag, Invocation, is_command};

/// Its own flags whose value may be the next argument. One that is not listed may be newer than tfsafe.
#[rustfmt::skip]
const TAKE_A_VALUE: &[&str] = &[
    "auth-provider-cmd", "cas-clone-depth", "config", "download-dir", "experiment", "feature", "filter",
    "filters-file", "graph-root", "iam-assume-role", "iam-assume-role-duration",
    "iam-assume-role-session-name", "iam-assume-role-web-identity-token", "json-out-dir",
    "log-custom-format", "log-format", "log-level", "no-tip", "out-dir", "parallelism",
    "provider-cache-dir", "provider-cache-hostname", "provider-cache-port",
    "provider-cache-registry-names", "provider-cache-token", "queue-exclude-dir", "queue-include-dir",
    "report-file", "report-format", "report-schema-file", "source", "source-map", "strict-control",
    "tf-path", "tfpath", "version-manager-file-name", "working-dir",
];
/// Flags with two dashes that are the engine's all the same.
const OF_THE_ENGINE: [&str; 3] = ["json", "raw", "diff"];
/// Its words that stand before the engine's command.
const BEFORE_COMMAND: [&str; 4] = ["run", "run-all", "stack", "-a"];
/// Its commands that hand no words on to the engine.
#[rustfmt::skip]
const OWN_COMMANDS: &[&str] = &[
    "backend", "catalog", "dag", "exec", "fd", "find", "hcl", "info", "list", "ls", "render", "scaffold",
];

/// The ends of the option's names with which it takes outputs from a state without asking the engine.
const FROM_STATE: [&str; 2] = ["fetch-output-from-state", "dependency-output-from-state"];
/// Tells a tfsafe below Terragrunt that the option is among its arguments.
const FROM_STATE_VARIABLE: &str = "TFSAFE_INTERNAL_FETCH_OUTPUT_FROM_STATE";

static LOG_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(\d\d:\d\d:\d\d|[A-Z]{4}\[\d|time=|\{"time")"#)
        .expect("a built-in pattern is valid")
});

/// In any of its formats. `line` has no colours.
pub fn is_terragrunt_log(line: &[u8]) -> bool {
    LOG_LINE.is_match(line)
}

fn turns_on_from_state(setting: &str) -> bool {
    let setting = setting.to_lowercase().replace('_', "-");
    FROM_STATE.iter().any(|name| setting.contains(name)) && !setting.ends_with("=false")
}

pub fn tell_inner_runs(terragrunt: &mut Command) {
    if terragrunt
        .get_args()
        .any(|word| turns_on_from_state(&word.to_string_lossy()))
    {
        terragrunt.env(FROM_STATE_VARIABLE, "true");
    }
}

/// Whether a Terragrunt above has its dependencies' outputs without knowing which are sensitive.
pub fn inputs_lack_flags() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let mut settings =
            env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        settings.any(|setting| {
            ["TG_", "TERRAGRUNT_", FROM_STATE_VARIABLE]
                .iter()
                .any(|start| setting.starts_with(start))
                && turns_on_from_state(&setting)
        })
    });
    *ANSWER
}

/// Before the command, such a word can only be the value of a flag.
fn is_no_command(word: &OsStr) -> bool {
    let mut own_words = BEFORE_COMMAND.iter().chain(OWN_COMMANDS);
    Flag::parse(word).is_none() && !is_command(word) && !own_words.any(|own| word == *own)
}

/// What the engine is run with, if `program` is a Terragrunt command line.
pub fn engine_invocation(program: &[OsString]) -> Option<Invocation> {
    let (name, rest) = program.split_first()?;
    Path::new(name)
        .file_name()?
        .to_str()
        .filter(|name| name.starts_with("terragrunt"))?;
    let mut words = rest.iter().cloned().peekable();
    let mut arguments = Vec::new();
    let mut format = env::var_os("TG_FORMAT");
    let mut is_stack = false;
    while let Some(word) = words.next() {
        let is_own =
            |flag: &Flag| word.as_encoded_bytes().starts_with(b"--") || flag.name == "format";
        match Flag::parse(&word).filter(is_own) {
            Some(flag) if flag.name == "format" => format = flag.value.or_else(|| words.next()),
            Some(_) if word == "--" => {}
            Some(flag) if !OF_THE_ENGINE.contains(&&*flag.name) => {
                let is_listed = TAKE_A_VALUE.contains(&flag.name.trim_start_matches("terragrunt-"));
                if flag.value.is_none() {
                    words.next_if(|next| is_listed || arguments.is_empty() && is_no_command(next));
                }
            }
            _ if arguments.is_empty() && BEFORE_COMMAND.iter().any(|own| word == *own) => {
                is_stack |= word == "stack"
            }
            _ => arguments.push(word),
        }
    }
    // `stack output` has this other way to say `-json` and `-raw`.
    if let Some(format) = format.filter(|format| format == "json" || format == "raw")
        && is_stack
        && arguments.first().is_some_and(|command| command == "output")
    {
        arguments.insert(1, format!("-{}", format.display()).into());
    }
    Some(Invocation::parse(arguments))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_engines_command_is_found_among_terragrunts_words() {
        for (line, is_data) in [
            ("terragrunt output -json", true),
            (
                "/opt/terragrunt run --all --working-dir eu -- output -raw a",
                true,
            ),
            ("terragrunt stack output --format=json", true),
            ("terragrunt stack output -format raw", true),
            ("terragrunt stack output --format hcl", false),
            ("terragrunt output --log-level debug", false),
            ("terragrunt --working-dir console plan", false),
            ("terragrunt run --future a.json -- output -raw a", true),
            ("terragrunt --future a.json --switch output -json", true),
            ("terragrunt output --report-schema-file a.json", false),
            ("terragrunt --switch exec -- echo output a", false),
        ] {
            let words: Vec<_> = line.split(' ').map(Into::into).collect();
            assert_eq!(
                super::engine_invocation(&words).unwrap().prints_data(),
                is_data,
                "{line}"
            );
        }
    }
}
