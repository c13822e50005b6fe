//! Asks the engine for a state, a plan or a schema. Its answer is not shown.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{env, fmt};

use anyhow::{Error, Result, bail};
use bstr::ByteSlice;

use super::answer::without_prefixes;
use super::engine::Engine;
use crate::hidden::Hidden;
use crate::limits::STATE_BYTES;
use crate::process::Capture;

/// The engine failed. What it said must be masked before it is shown.
#[derive(Debug)]
pub struct HelperFailure {
    call: String,
    pub said: Hidden<String>,
}

impl HelperFailure {
    fn mentions(error: &Error, phrases: &[&str]) -> bool {
        let refusal = error.downcast_ref::<Self>();
        refusal.is_some_and(|refusal| {
            phrases
                .iter()
                .any(|phrase| refusal.said.expose().contains(phrase))
        })
    }

    pub fn is_for_want_of_init(error: &Error) -> bool {
        let phrases = ["nitialization required", "terraform init", "tofu init"];
        error.is::<NotInitialised>() || Self::mentions(error, &phrases)
    }

    /// Whether the engine could not parse the state file, as when it reads one that is half written.
    pub fn is_about_a_torn_state(error: &Error) -> bool {
        Self::mentions(error, &["state file could not be parsed"])
    }

    pub fn is_about_the_version(error: &Error) -> bool {
        Self::mentions(error, &["required_version", "Core version"])
    }
}

impl fmt::Display for HelperFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}` failed", self.call)
    }
}

impl std::error::Error for HelperFailure {}

/// The engine was not asked, since it would fail for want of `init`.
#[derive(Debug)]
pub struct NotInitialised;

impl fmt::Display for NotInitialised {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("`init` had not been run at the start")
    }
}

impl std::error::Error for NotInitialised {}

/// How a credential helper below the engine can ask the user for something.
#[derive(Clone, Copy, PartialEq)]
pub enum PromptAccess {
    /// It can't, and Ctrl-C does not reach it. For a call beside the engine.
    None,
    /// On `/dev/tty` alone, because stdin carries data.
    TerminalDevice,
    /// Also on stdin, if that is a terminal. A pipe holds answers that are the engine's.
    Terminal,
    /// On stdin, whatever it is.
    Stdin,
}

pub struct Helper<'a> {
    pub engine: &'a Engine,
    pub access: PromptAccess,
    pub timeout: Duration,
    pub is_cancelled: &'a AtomicBool,
    /// Shows what a credential helper wrote before it waited.
    pub show: &'a dyn Fn(&[u8]),
}

impl Helper<'_> {
    /// Runs `command`, which is the engine's `call`, and gives its stdout.
    pub fn ask(&self, call: &str, mut command: Command) -> Result<String> {
        let own: Vec<OsString> = command
            .get_envs()
            .map(|(name, _)| name.to_owned())
            .collect();
        for (name, _) in env::vars_os()
            .filter(|(name, _)| name.to_string_lossy().starts_with("TF_LOG") && !own.contains(name))
        {
            command.env_remove(name);
        }
        command.env("TF_INPUT", "0").env("CHECKPOINT_DISABLE", "1");
        // setup-terraform's wrapper would make the answer an output of the step.
        if env::var_os("GITHUB_OUTPUT").is_some() {
            command.env("GITHUB_OUTPUT", "/dev/null");
        }
        let has_stdin = self.access == PromptAccess::Stdin
            || self.access == PromptAccess::Terminal && io::stdin().is_terminal();
        command.stdin(if has_stdin {
            Stdio::inherit()
        } else {
            Stdio::null()
        });
        let capture = Capture {
            is_detached: self.access == PromptAccess::None,
            timeout: self.timeout,
            limit: STATE_BYTES,
            is_cancelled: self.is_cancelled,
            // The engine's own complaint is shown later, with its cause.
            on_question: &|text| {
                let is_complaint = text.contains_str("Error: ") || text.contains_str("Warning: ");
                if !is_complaint && self.access != PromptAccess::None {
                    (self.show)(text);
                }
            },
        };
        let Some(output) = capture.run(command)? else {
            bail!(
                "`{call}` gave no answer in {} s; raise --helper-timeout to wait longer",
                self.timeout.as_secs()
            );
        };
        let text = |bytes| {
            String::from_utf8(bytes)
                .unwrap_or_else(|error| error.as_bytes().to_str_lossy().into_owned())
        };
        if output.status.success() {
            return Ok(without_prefixes(text(output.stdout)));
        }
        Err(HelperFailure {
            call: call.to_owned(),
            said: Hidden::new(text(output.stderr)),
        }
        .into())
    }
}
