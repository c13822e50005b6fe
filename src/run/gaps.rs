//! What becomes of a run when something that may hold secrets could not be looked at.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Error, Result, anyhow};
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::locking::lock;
use crate::policy::{Gap, GapKind};
use crate::process::NotFound;
use crate::redact::plain_text;
use crate::sources::{CollectOptions, Purpose};
use crate::terraform::{HelperFailure, Invocation};
use crate::{limits, notice};

#[derive(Clone, Copy, PartialEq)]
pub enum RunStage<'a> {
    /// Nothing has been changed, so tfsafe can still stop. This says what it then leaves undone.
    CanRefuse(&'a str),
    /// The engine is running, and must be seen to its end.
    Running,
}

pub const BEFORE_START: RunStage = RunStage::CanRefuse("nothing was run");

#[derive(Clone, Copy, Debug, PartialEq)]
enum Response {
    Refuse,
    /// Warn, and suspect all that is printed from now on.
    Suspect,
    Warn,
    /// The engine will report it, or prints nothing that it could hide.
    Ignore,
}

fn respond(
    gap: &Gap,
    stage: RunStage,
    invocation: &Invocation,
    options: &CollectOptions,
) -> Response {
    let is_own = options.is_own_command();
    let prints_values = is_own || !invocation.prints_data() && invocation.can_print_values();
    // A commit hook runs in clones in which nobody has run `init`.
    let is_hook = options.purpose == Purpose::Scan && options.allows_missing_state;
    match gap.unread {
        GapKind::Module | GapKind::Expression if is_hook => Response::Ignore,
        GapKind::Record if is_hook && HelperFailure::is_for_want_of_init(&gap.cause) => {
            Response::Ignore
        }
        GapKind::Input | GapKind::Record if stage == RunStage::Running => Response::Suspect,
        // The commands that fix a state must work on one that has outgrown a limit.
        GapKind::Input | GapKind::Record
            if limits::is_past_limit(&gap.cause) && invocation.must_run_past_limits() =>
        {
            Response::Warn
        }
        GapKind::Record if options.allows_missing_state && is_own => Response::Warn,
        GapKind::Record if options.allows_missing_state => Response::Suspect,
        GapKind::Input | GapKind::Record => Response::Refuse,
        GapKind::OptionalState => Response::Warn,
        GapKind::MaskFile if !is_own && !invocation.can_print_values() => Response::Warn,
        GapKind::MaskFile => Response::Refuse,
        // For these two, the text that they can reach is masked or suspected.
        GapKind::OtherState | GapKind::RemotePlan => Response::Warn,
        GapKind::Schema | GapKind::Elsewhere => Response::Warn,
        GapKind::Module if options.purpose == Purpose::Program => Response::Ignore,
        GapKind::Code | GapKind::Module if is_own || prints_values && invocation.only_reads() => {
            Response::Warn
        }
        GapKind::Expression if prints_values => Response::Warn,
        GapKind::Code | GapKind::Module | GapKind::Expression => Response::Ignore,
    }
}

/// The gaps that a run has gone on over.
#[derive(Default)]
pub struct Gaps {
    warnings: Mutex<FxHashSet<(GapKind, String)>>,
    suspects_all: AtomicBool,
}

impl Gaps {
    /// The error is the refusal. `mask` is for what the engine said.
    pub fn meet(
        &self,
        gap: &Gap,
        stage: RunStage,
        invocation: &Invocation,
        options: &CollectOptions,
        mask: impl Fn(&str) -> String,
    ) -> Result<()> {
        let cause = match (gap.unread, stage) {
            (GapKind::Record, RunStage::CanRefuse(_)) => explain(&gap.cause, mask),
            (GapKind::Elsewhere, _) => mask(&format!("{:#}", gap.cause)),
            // The engine's own words could hold the very secret that was not learnt.
            _ => format!("{:#}", gap.cause),
        };
        let warning = match (respond(gap, stage, invocation, options), gap.unread) {
            (Response::Ignore, _) => return Ok(()),
            (Response::Refuse, _) => return Err(refusal(gap, &cause, stage)),
            (Response::Suspect, _) => {
                self.suspects_all.store(true, Ordering::SeqCst);
                format!(
                    "{cause}\nits secrets are not known, so words that look generated are masked"
                )
            }
            (
                Response::Warn,
                GapKind::Input | GapKind::Record | GapKind::OptionalState | GapKind::MaskFile,
            ) => {
                format!("{cause}\ncontinuing without its secrets")
            }
            (Response::Warn, _) => cause,
        };
        if lock(&self.warnings).insert((gap.unread, warning.clone())) {
            notice::warn(warning);
        }
        Ok(())
    }

    pub fn suspects_all(&self) -> bool {
        self.suspects_all.load(Ordering::SeqCst)
    }

    pub fn has(&self, is_wanted: impl Fn(GapKind) -> bool) -> bool {
        lock(&self.warnings)
            .iter()
            .any(|&(unread, _)| is_wanted(unread))
    }
}

/// An error's text, with what the engine said about it.
pub fn explain(error: &Error, mask: impl Fn(&str) -> String) -> String {
    let said = error
        .downcast_ref::<HelperFailure>()
        .map(|failure| plain_text(mask(failure.said.expose()).as_bytes()));
    let said =
        said.map(|said| format!(":\n{}", said.to_str_lossy().trim_matches(['\n', '╷', '╵'])));
    format!("{error:#}{}", said.unwrap_or_default())
}

fn refusal(gap: &Gap, cause: &str, stage: RunStage) -> Error {
    let (GapKind::Record, RunStage::CanRefuse(undone)) = (gap.unread, stage) else {
        return anyhow!("{cause}");
    };
    let advice = match HelperFailure::is_for_want_of_init(&gap.cause) {
        true => "run `init` first",
        false => "to continue anyway, use --allow-missing-state",
    };
    let message = format!("{cause}\n{undone}; {advice}");
    if gap.cause.is::<NotFound>() {
        NotFound(message).into()
    } else {
        anyhow!(message)
    }
}

#[cfg(test)]
mod tests {
    use super::Response::*;
    use super::*;

    #[test]
    fn each_gap_has_its_response() {
        let running = RunStage::Running;
        #[rustfmt::skip]
        let rows = [
            (GapKind::Record, BEFORE_START, "apply", "", Refuse),
            (GapKind::Record, BEFORE_START, "apply", "allowed", Suspect),
            (GapKind::Record, BEFORE_START, "plan", "allowed own", Warn),
            (GapKind::Record, BEFORE_START, "taint a.b", "", Refuse),
            (GapKind::Record, BEFORE_START, "taint a.b", "limit", Warn),
            (GapKind::Record, running, "apply", "", Suspect),
            (GapKind::Input, BEFORE_START, "apply", "limit allowed", Refuse),
            (GapKind::Input, BEFORE_START, "init", "limit", Warn),
            (GapKind::OptionalState, BEFORE_START, "plan", "exec", Warn),
            (GapKind::MaskFile, BEFORE_START, "validate", "", Warn),
            (GapKind::MaskFile, BEFORE_START, "test", "", Refuse),
            (GapKind::MaskFile, BEFORE_START, "plan", "own", Refuse),
            (GapKind::Module, BEFORE_START, "plan", "own", Warn),
            (GapKind::Module, BEFORE_START, "plan", "exec", Ignore),
            (GapKind::Schema, BEFORE_START, "apply", "", Warn),
            (GapKind::Code, BEFORE_START, "plan", "own", Warn),
            (GapKind::Code, BEFORE_START, "output", "", Warn),
            (GapKind::Code, BEFORE_START, "output -raw a", "", Ignore),
            (GapKind::Code, BEFORE_START, "plan", "", Ignore),
            (GapKind::Expression, BEFORE_START, "plan", "", Warn),
            (GapKind::Expression, BEFORE_START, "init", "", Ignore),
        ];
        for (unread, stage, line, facts, expected) in rows {
            let invocation = Invocation::parse(line.split(' ').map(Into::into).collect());
            let options = CollectOptions {
                allows_missing_state: facts.contains("allowed"),
                purpose: match facts {
                    "exec" => Purpose::Program,
                    _ if facts.contains("own") => Purpose::Report,
                    _ => Purpose::Engine,
                },
                ..CollectOptions::default()
            };
            let cause = match facts.contains("limit") {
                true => limits::check_size(1, 0).unwrap_err().into(),
                false => anyhow!("no"),
            };
            let response = respond(&Gap::new(unread, cause), stage, &invocation, &options);
            assert_eq!(response, expected, "{unread:?} {line} {facts}");
        }
    }
}
