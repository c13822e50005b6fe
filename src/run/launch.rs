//! One start of a program, and how its output is treated.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Error, Result};
use bstr::ByteSlice;

use super::console::Console;
use super::context::RunContext;
use super::debug_log;
use super::hold::{LateSecrets, SecretSource};
use super::rewording::Rewording;
use crate::notice;
use crate::process::{Filter, LogFile, Output, Session};
use crate::sources::SavedFile;
use crate::terraform::{invoked_as_engine, json_in};

pub struct Launch {
    pub late_secrets: Arc<LateSecrets>,
    pub rewording: Rewording,
    /// Stdout is data, which is read for its flags and passed on raw.
    pub taps_stdout: bool,
}

pub fn open_session(
    filters_stdout: bool,
    scratch: Option<&Path>,
    log: Option<LogFile>,
) -> Result<Session> {
    // `pkill tfsafe` must not look like a signal to the group, which `pkill terraform` is.
    Session::open(
        invoked_as_engine().unwrap_or("sentinel"),
        filters_stdout,
        scratch,
        log,
    )
}

/// With the engine's debug log.
pub fn open_engine_session(
    context: &RunContext,
    filters_stdout: bool,
    scratch: Option<&Path>,
) -> Result<Session> {
    let log = debug_log::divert()?.inspect(|_| context.learn_from_outer());
    open_session(filters_stdout, scratch, log)
}

impl Launch {
    pub fn new(context: &Arc<RunContext>, awaited: SecretSource) -> Self {
        Self {
            late_secrets: LateSecrets::new(context, awaited),
            rewording: Rewording::None,
            taps_stdout: false,
        }
    }

    pub fn run(&self, session: &mut Session, mut command: Command) -> Result<u8> {
        let context = &self.late_secrets.context;
        let _feeding = context.sources.hand_on_input(&mut command, true)?;
        let code = session.run(
            command,
            |output| match output {
                Output::Stdout if self.taps_stdout => Box::new(Tap {
                    context: Arc::clone(context),
                    held: Vec::new(),
                }),
                Output::Log => Box::new(Console::for_the_debug_log(&self.late_secrets)),
                _ => {
                    let is_json =
                        context.sources.invocation.prints_json() && output == Output::Stdout;
                    Box::new(Console::new(
                        &self.late_secrets,
                        self.rewording.clone(),
                        is_json,
                    ))
                }
            },
            |code| self.late_secrets.note_exit(code),
        );
        let withheld = self.late_secrets.close();
        match (code?, withheld) {
            (0 | 2, Some(cause)) => Err(cause),
            (code, Some(cause)) => {
                notice::say(format_args!("{cause:#}"));
                Ok(code)
            }
            (code, None) => Ok(code),
        }
    }

    /// Once a plan has run: shows its diff if that is wanted, and gives it.
    pub fn finish_plan(&self, session: &mut Session) -> Result<SavedFile, Arc<Error>> {
        let (late, saved) = (&self.late_secrets, self.late_secrets.take_plan());
        let why = match late.source {
            _ if late.has_failed() => "the plan failed",
            SecretSource::Plan { .. } => "it was not saved where tfsafe can read it",
            _ => "save one with -out=FILE",
        };
        let plan = saved.as_ref().map(|saved| (saved, SystemTime::now()));
        if late.context.review.shows_diff && !session.is_interrupted() {
            late.context.show_diff(plan.map_err(|_| why));
        }
        saved
    }
}

struct Tap {
    context: Arc<RunContext>,
    held: Vec<u8>,
}

impl Filter for Tap {
    /// What comes before the JSON, such as a prompt, is not held.
    fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let start = if self.held.is_empty() {
            bytes.find_byte(b'{').unwrap_or(bytes.len())
        } else {
            0
        };
        out.extend_from_slice(&bytes[..start]);
        self.held.extend_from_slice(&bytes[start..]);
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.context
            .learn_from_json(json_in(&self.held.to_str_lossy()));
        out.append(&mut self.held);
    }
}
