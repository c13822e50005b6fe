//! One start of a program, and how its output is treated.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Error, Result, ensure};
use bstr::ByteSlice;

use super::console::Console;
use super::context::RunContext;
use super::debug_log;
use super::hold::{LateSecrets, SecretSource};
use super::rewording::Rewording;
use crate::notice;
use crate::process::{
    Ending, Filter, Observer, Output, SENTINEL_NAME, Session, SessionOptions, StdoutRoute,
};
use crate::sources::SavedFile;
use crate::terraform::{invoked_as_engine, json_in};

/// What becomes of the program's stdout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StdoutUse {
    Masked,
    /// It is data, and does not pass through tfsafe.
    Untouched,
    /// It is data below `exec`. It goes out unmasked once the outer tfsafe knows the state's secrets.
    Watched,
    /// The same for `output -json`, which flags its own secrets, so that no state is needed.
    Flagged,
}

impl StdoutUse {
    pub fn needs_state(self) -> bool {
        matches!(self, Self::Masked | Self::Watched)
    }

    pub fn route(self) -> StdoutRoute {
        match self {
            Self::Masked => StdoutRoute::Filtered,
            Self::Untouched => StdoutRoute::Direct,
            Self::Watched | Self::Flagged => StdoutRoute::FilteredAlone,
        }
    }
}

pub struct Launch {
    pub late_secrets: Arc<LateSecrets>,
    pub rewording: Rewording,
    pub stdout: StdoutUse,
}

/// The sentinel's process name. Where tfsafe runs as `terraform`, `pkill terraform` reaches the engine too.
/// Under the same name the sentinel sees that signal, so tfsafe does not send it a second time.
pub fn sentinel_name() -> &'static str {
    invoked_as_engine().unwrap_or(SENTINEL_NAME)
}

/// With the engine's debug log.
pub fn open_engine_session(stdout: StdoutUse, scratch: Option<&Path>) -> Result<Session> {
    Session::open(SessionOptions {
        sentinel_name: sentinel_name(),
        stdout: stdout.route(),
        scratch,
        log: debug_log::divert()?,
        front: None,
    })
}

/// Says what has gone wrong with a child's output. The error is for a panic.
pub fn report_lost_output(ending: &Ending) -> Result<()> {
    for (output, error) in &ending.failures {
        notice::say(format_args!("can't write to {}: {error}", output.name()));
    }
    ensure!(
        !ending.has_panicked,
        "output was withheld after an internal error; the program ended with exit code {}",
        ending.code
    );
    Ok(())
}

impl Launch {
    pub fn new(context: &Arc<RunContext>, awaited: SecretSource) -> Self {
        Self {
            late_secrets: LateSecrets::new(context, awaited),
            rewording: Rewording::None,
            stdout: StdoutUse::Masked,
        }
    }

    /// Runs the engine, and gives its exit code.
    pub fn run(&self, session: &mut Session, mut command: Command) -> Result<u8> {
        let context = &self.late_secrets.context;
        let _feeding = context.sources.hand_on_input(&mut command, true)?;
        let ending = session.run(command, self);
        let withheld = self.late_secrets.close();
        let ending = ending?;
        report_lost_output(&ending)?;
        match (ending.code, withheld) {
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

impl Observer for Launch {
    fn filter(&self, output: Output) -> Box<dyn Filter> {
        let late = &self.late_secrets;
        let is_json = late.context.sources.invocation.prints_json() && output == Output::Stdout;
        match (output, self.stdout) {
            (Output::Stdout, StdoutUse::Flagged) => Box::new(FlaggedOutputs {
                late: Arc::clone(late),
                held: Vec::new(),
            }),
            (Output::Stdout, StdoutUse::Watched) => Box::new(Console::for_data(late, is_json)),
            (Output::Log, _) => Box::new(Console::for_the_debug_log(late)),
            _ => Box::new(Console::new(late, self.rewording.clone(), is_json)),
        }
    }

    fn note_exit(&self, code: u8) {
        self.late_secrets.note_exit(code);
    }

    fn note_hangup(&self) {
        self.late_secrets.context.inner_runs.admit_no_more();
    }

    fn hurry(&self) {
        self.late_secrets.hurry();
    }
}

/// Holds the answer of `output -json` until its flags are read, and passes it on unmasked.
struct FlaggedOutputs {
    late: Arc<LateSecrets>,
    held: Vec<u8>,
}

impl Filter for FlaggedOutputs {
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

    fn before_writing(&mut self, out: &mut Vec<u8>) {
        self.late.withhold_unless_outer_knows(out);
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        self.late
            .context
            .learn_from_json(json_in(&self.held.to_str_lossy()));
        out.append(&mut self.held);
    }
}
