//! What becomes of a run when something that may hold secrets could not be looked at.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Error, Result, anyhow};
use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::locking::lock;
use crate::policy::{Gap, Unread};
use crate::process::program::NotFound;
use crate::redact::view::map::plain_text;
use crate::sources::CollectOptions;
use crate::terraform::{HelperFailure, Invocation};
use crate::{limits, notice};

#[derive(Clone, Copy, PartialEq)]
pub enum Moment<'a> {
    /// Nothing has been changed, so tfsafe can still stop. This says what it then leaves undone.
    CanRefuse(&'a str),
    /// The engine is running, and must be seen to its end.
    Running,
}

pub const BEFORE_START: Moment = Moment::CanRefuse("nothing was run");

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
    moment: Moment,
    invocation: &Invocation,
    options: &CollectOptions,
) -> Response {
    let is_own = options.is_own_command;
    let prints_values = is_own
        || !invocation.prints_data() && (invocation.can_print_state() || invocation.is(&["test"]));
    match gap.unread {
        Unread::Input | Unread::Record if moment == Moment::Running => Response::Suspect,
        // The commands that mend a state must work on one that has outgrown a limit.
        Unread::Input | Unread::Record
            if limits::is_past_limit(&gap.cause) && invocation.must_run_past_limits() =>
        {
            Response::Warn
        }
        Unread::Record if options.allows_missing_state && is_own => Response::Warn,
        Unread::Record if options.allows_missing_state => Response::Suspect,
        Unread::Input | Unread::Record => Response::Refuse,
        // For these two, the text that they can reach is masked or suspected.
        Unread::OtherState | Unread::RemotePlan => Response::Warn,
        Unread::Schema | Unread::Elsewhere => Response::Warn,
        Unread::Code | Unread::Module if is_own || prints_values && invocation.only_reads() => {
            Response::Warn
        }
        Unread::Expression if prints_values => Response::Warn,
        Unread::Code | Unread::Module | Unread::Expression => Response::Ignore,
    }
}

/// The gaps that a run has gone on over.
#[derive(Default)]
pub struct Gaps {
    warnings: Mutex<FxHashSet<(Unread, String)>>,
    suspects_all: AtomicBool,
}

impl Gaps {
    /// The error is the refusal. `mask` is for what the engine said.
    pub fn meet(
        &self,
        gap: &Gap,
        moment: Moment,
        invocation: &Invocation,
        options: &CollectOptions,
        mask: impl Fn(&str) -> String,
    ) -> Result<()> {
        let cause = match (gap.unread, moment) {
            (Unread::Record, Moment::CanRefuse(_)) => explain(&gap.cause, mask),
            (Unread::Elsewhere, _) => mask(&format!("{:#}", gap.cause)),
            // The engine's own words could hold the very secret that was not learnt.
            _ => format!("{:#}", gap.cause),
        };
        let warning = match (respond(gap, moment, invocation, options), gap.unread) {
            (Response::Ignore, _) => return Ok(()),
            (Response::Refuse, _) => return Err(refusal(gap, &cause, moment)),
            (Response::Suspect, _) => {
                self.suspects_all.store(true, Ordering::SeqCst);
                format!(
                    "{cause}\nits secrets are not known, so words that look generated are masked"
                )
            }
            (Response::Warn, Unread::Input | Unread::Record) => {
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

    pub fn has(&self, is_wanted: impl Fn(Unread) -> bool) -> bool {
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

fn refusal(gap: &Gap, cause: &str, moment: Moment) -> Error {
    let (Unread::Record, Moment::CanRefuse(undone)) = (gap.unread, moment) else {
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
        let running = Moment::Running;
        #[rustfmt::skip]
        let rows = [
            (Unread::Record, BEFORE_START, "apply", "", Refuse),
            (Unread::Record, BEFORE_START, "apply", "allowed", Suspect),
            (Unread::Record, BEFORE_START, "plan", "allowed own", Warn),
            (Unread::Record, BEFORE_START, "taint a.b", "", Refuse),
            (Unread::Record, BEFORE_START, "taint a.b", "limit", Warn),
            (Unread::Record, running, "apply", "", Suspect),
            (Unread::Input, BEFORE_START, "apply", "limit allowed", Refuse),
            (Unread::Input, BEFORE_START, "init", "limit", Warn),
            (Unread::Schema, BEFORE_START, "apply", "", Warn),
            (Unread::Code, BEFORE_START, "plan", "own", Warn),
            (Unread::Code, BEFORE_START, "output", "", Warn),
            (Unread::Code, BEFORE_START, "output -raw a", "", Ignore),
            (Unread::Code, BEFORE_START, "plan", "", Ignore),
            (Unread::Expression, BEFORE_START, "plan", "", Warn),
            (Unread::Expression, BEFORE_START, "init", "", Ignore),
        ];
        for (unread, moment, line, facts, expected) in rows {
            let invocation = Invocation::parse(line.split(' ').map(Into::into).collect());
            let options = CollectOptions {
                allows_missing_state: facts.contains("allowed"),
                is_own_command: facts.contains("own"),
                ..CollectOptions::default()
            };
            let cause = match facts.contains("limit") {
                true => limits::check_size(1, 0).unwrap_err().into(),
                false => anyhow!("no"),
            };
            let response = respond(&Gap::new(unread, cause), moment, &invocation, &options);
            assert_eq!(response, expected, "{unread:?} {line} {facts}");
        }
    }
}
