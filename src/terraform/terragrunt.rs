//! Terragrunt's command line.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use super::arguments::{Flag, Invocation};

/// Its own flags whose value may be the next argument.
#[rustfmt::skip]
const TAKE_A_VALUE: &[&str] = &[
    "auth-provider-cmd", "config", "download-dir", "experiment", "feature", "filter", "filters-file",
    "graph-root", "iam-assume-role", "iam-assume-role-duration", "iam-assume-role-session-name",
    "iam-assume-role-web-identity-token", "json-out-dir", "log-custom-format", "log-format",
    "log-level", "out-dir", "parallelism", "provider-cache-dir", "queue-exclude-dir",
    "queue-include-dir", "report-file", "report-format", "source", "source-map", "strict-control",
    "tf-path", "tfpath", "working-dir",
];
/// Flags with two dashes that are the engine's all the same.
const OF_THE_ENGINE: [&str; 3] = ["json", "raw", "diff"];

/// What the engine is run with, if `program` is a Terragrunt command line.
pub fn engine_invocation(program: &[OsString]) -> Option<Invocation> {
    let (name, rest) = program.split_first()?;
    Path::new(name)
        .file_name()?
        .to_str()
        .filter(|name| name.starts_with("terragrunt"))?;
    let (mut words, mut arguments) = (rest.iter().cloned(), Vec::new());
    let (mut format, mut is_stack) = (env::var_os("TG_FORMAT"), false);
    while let Some(word) = words.next() {
        let is_own =
            |flag: &Flag| word.as_encoded_bytes().starts_with(b"--") || flag.name == "format";
        match Flag::parse(&word).filter(is_own) {
            Some(flag) if flag.name == "format" => format = flag.value.or_else(|| words.next()),
            Some(flag) if !OF_THE_ENGINE.contains(&&*flag.name) => {
                if flag.value.is_none()
                    && TAKE_A_VALUE.contains(&flag.name.trim_start_matches("terragrunt-"))
                {
                    words.next();
                }
            }
            _ if arguments.is_empty()
                && ["run", "run-all", "stack", "-a"]
                    .iter()
                    .any(|own| word == *own) =>
            {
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
