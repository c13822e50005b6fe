//! The command line, parsed without any I/O.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::terraform::{Flag, takes_value};

const USAGE: &str = "tfsafe [OPTIONS] <terraform's own arguments>
       tfsafe [OPTIONS] <COMMAND>";

const EXAMPLES: &str = "\
Each option is also an environment variable (TFSAFE_MASK_ENV, TFSAFE_OFF=1). All except --binary,
--settings, --raw-json and --off are also keys in .tfsafe.toml. tfsafe's own commands collect
secrets as `plan` would, and accept -chdir=, -var, -var-file and -state.

Examples:
  tfsafe plan -var-file=prod.tfvars    run Terraform's plan with secrets masked
  tfsafe --diff plan                   also show what changes inside hidden values
  tfsafe exec -- make plan             mask a script, and each Terraform that it starts
  tfsafe plan -help                    Terraform's own help";

/// Flags of `plan` that tfsafe's own commands take too.
const COLLECTING_FLAGS: [&str; 5] = ["chdir", "var", "var-file", "state", "no-color"];

/// tfsafe runs Terraform or OpenTofu and masks the secrets in its output.
#[derive(Parser)]
#[command(name = "tfsafe", bin_name = "tfsafe", override_usage = USAGE, after_help = EXAMPLES)]
#[command(disable_help_subcommand = true, args_override_self = true)]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    /// Print Terraform's version, then tfsafe's
    #[arg(long, display_order = 1000)]
    pub version: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
}

/// One layer of settings. `None` leaves a switch to the layer below.
#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct Options {
    /// The Terraform to run [default: terraform on PATH, or else tofu]
    #[arg(long, global = true, value_name = "PATH")]
    pub binary: Option<OsString>,
    /// Also mask this environment variable's value
    #[arg(long, global = true, value_name = "NAME")]
    pub mask_env: Vec<String>,
    /// Also mask the secrets in this file
    #[arg(long, global = true, value_name = "PATH")]
    pub mask_file: Vec<PathBuf>,
    /// Also mask every match of this regular expression
    #[arg(long, global = true, value_name = "RE", allow_hyphen_values = true)]
    pub mask_regex: Vec<String>,
    /// Treat every input variable as sensitive
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub all_vars: Option<bool>,
    /// Treat this input variable as sensitive; may be a glob
    #[arg(long, global = true, value_name = "NAME")]
    pub mask_var: Vec<String>,
    /// Don't mask this variable, key or address; may be a glob
    #[arg(long, global = true, value_name = "NAME")]
    pub allow: Vec<String>,
    /// Don't mask a value if all of it matches this regular expression
    #[arg(long, global = true, value_name = "RE", allow_hyphen_values = true)]
    pub allow_value: Vec<String>,
    /// Don't guess secrets from their names or formats
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub no_guess: Option<bool>,
    /// Say why each value was masked, and which option shows it
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub explain: Option<bool>,
    /// Text to print in place of a secret [default: (sensitive value)]
    #[arg(long, global = true, value_name = "TEXT", allow_hyphen_values = true)]
    pub replacement: Option<String>,
    /// Also mask `output -json`, `output -raw`, `state pull` and the like
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub mask_data: Option<bool>,
    /// Don't mask `show -json`, for a program that needs the real values
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub raw_json: Option<bool>,
    /// Run apply as plan, then apply, to learn all data sources' secrets
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub plan_first: Option<bool>,
    /// After a plan, show what changes inside values that Terraform hides
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub diff: Option<bool>,
    /// Let `audit` pass although this ADDRESS.PATH exposes a secret
    #[arg(long, global = true, value_name = "GLOB")]
    pub accept: Vec<String>,
    /// Print `diff` and `audit` as Markdown, for a pull request
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub markdown: Option<bool>,
    /// Time limit for added calls such as `state pull` [default: 60]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub helper_timeout: Option<u32>,
    /// Read this settings file instead of any .tfsafe.toml
    #[arg(long, global = true, value_name = "PATH")]
    pub settings: Option<PathBuf>,
    /// Warn and continue when the state can't be read
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub allow_missing_state: Option<bool>,
    /// Don't contact a backend in tfsafe's own commands, such as `scan`
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub no_remote: Option<bool>,
    /// Run Terraform without masking
    #[arg(long, global = true, num_args = 0, default_missing_value = "true")]
    pub off: Option<bool>,
    /// The settings files that have been added.
    #[arg(skip)]
    pub files_read: Vec<PathBuf>,
    /// For each `mask-file` setting whose file is not there, a message that says where it was set.
    #[arg(skip)]
    pub missing_files: Vec<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print files or stdin with secrets masked
    Mask {
        /// The files, one after another [default: stdin]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Run any program and mask its output
    Exec {
        /// The program and its arguments, after `--`
        #[arg(required = true, trailing_var_arg = true)]
        program: Vec<OsString>,
    },
    /// List the secrets that would be masked and why, without their values
    Secrets {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Find secrets in logs, code, states and plans; exit 2 if there are any
    Scan {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Files or folders; `-` is stdin
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Tell the CI runner to mask the secrets in later steps
    AddMask { runner: Runner },
    /// List attributes that expose a secret; exit 2 if you can fix any
    Audit {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// A saved plan [default: the state]
        plan: Option<PathBuf>,
    },
    /// Show what changes inside the values that Terraform hides in a plan
    Diff {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// A saved plan
        plan: PathBuf,
    },
    /// Print a completion script
    Completions { shell: Shell },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Runner {
    Github,
    Azure,
    Buildkite,
}

#[derive(Clone, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub enum Request {
    Help(String),
    /// The arguments are all of Terraform's or, for one of tfsafe's own commands, the flags that it shares.
    Run(Box<Cli>, Vec<OsString>),
}

/// How many words the option at the start of `words` has, if it is one of tfsafe's.
pub fn own_option_length(words: &[impl AsRef<std::ffi::OsStr>]) -> Option<usize> {
    let word = words.first()?.as_ref();
    let flag = Flag::parse(word).filter(|_| word.as_encoded_bytes().starts_with(b"--"))?;
    let definition = Cli::command();
    let option = definition
        .get_arguments()
        .find(|option| option.get_long() == Some(&flag.name));
    let takes_next = flag.value.is_none()
        && option.is_some_and(|option| {
            option.get_num_args().is_none() && option.get_action().takes_values()
        });
    (option.is_some() || flag.name == "help")
        .then_some(words.len().min(1 + usize::from(takes_next)))
}

pub fn parse(arguments: &[OsString]) -> Result<Request> {
    let (own, rest) = split_leading_options(arguments);
    let (own, theirs) = match split_own_command(&rest) {
        Some((command, shared)) => ([own, command].concat(), shared),
        None => (own, rest),
    };
    match Cli::try_parse_from([OsString::from("tfsafe")].into_iter().chain(own)) {
        Ok(cli) => Ok(Request::Run(Box::new(cli), theirs)),
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            Ok(Request::Help(error.to_string()))
        }
        Err(error) => Err(describe(&error)),
    }
}

/// tfsafe's options at the start of `arguments`, and all the other words. `-chdir=` may stand among the options.
fn split_leading_options(mut arguments: &[OsString]) -> (Vec<OsString>, Vec<OsString>) {
    let mut own = Vec::new();
    let mut others = Vec::new();
    while let [word, after @ ..] = arguments {
        // The engine has these two as well, and has them after `-chdir=`.
        let is_engines = !others.is_empty() && (word == "--help" || word == "--version");
        if word.as_encoded_bytes().starts_with(b"-chdir=") {
            others.push(word.clone());
            arguments = after;
        } else if let Some(length) = own_option_length(arguments)
            && !is_engines
        {
            own.extend_from_slice(&arguments[..length]);
            arguments = &arguments[length..];
        } else {
            break;
        }
    }
    others.extend_from_slice(arguments);
    // Before a command, as in `-h plan`, it asks for Terraform's help.
    if others == ["-h"] {
        own.append(&mut others);
    }
    (own, others)
}

/// If `words` are one of tfsafe's own commands: its words, and the flags among them that are Terraform's.
fn split_own_command(words: &[OsString]) -> Option<(Vec<OsString>, Vec<OsString>)> {
    let (mut own, mut shared) = (Vec::<OsString>::new(), Vec::new());
    let mut rest = words;
    while let [word, ..] = rest {
        let flag = Flag::parse(word);
        let is_shared = flag
            .as_ref()
            .is_some_and(|flag| COLLECTING_FLAGS.contains(&&*flag.name));
        let starts_program = own.first().is_some_and(|command| command == "exec") && flag.is_none();
        let length = match flag {
            Some(flag) if is_shared => {
                1 + usize::from(flag.value.is_none() && takes_value(&flag.name))
            }
            _ if own.is_empty() => Cli::command().find_subcommand(word).map(|_| 1)?,
            _ if starts_program || word == "--" => rest.len(),
            _ => own_option_length(rest).unwrap_or(1),
        };
        let (taken, after) = rest.split_at(length.min(rest.len()));
        if is_shared { &mut shared } else { &mut own }.extend_from_slice(taken);
        rest = after;
    }
    (!own.is_empty()).then_some((own, shared))
}

/// clap quotes a stray argument, which may be a value that was meant for `-var`.
fn describe(error: &clap::Error) -> anyhow::Error {
    let stray = error
        .get(ContextKind::InvalidArg)
        .map(ToString::to_string)
        .unwrap_or_default();
    let rendered = error.to_string();
    let cause = match error.kind() {
        ErrorKind::UnknownArgument if !stray.starts_with("--") => "unexpected argument".to_owned(),
        ErrorKind::TooManyValues => format!("{stray} takes no value"),
        _ => {
            let first_paragraph = rendered
                .trim_start_matches("error: ")
                .lines()
                .take_while(|line| !line.is_empty());
            first_paragraph.map(str::trim).collect::<Vec<_>>().join(" ")
        }
    };
    anyhow!("{cause}; see tfsafe --help")
}
