//! The questions that tfsafe asks in Terraform's place, in Terraform's words.

use std::io::{IsTerminal, stdin};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::context::RunContext;
use super::gaps::BEFORE_START;
use crate::notice;
use crate::policy::GapKind;
use crate::process::{Piped, peek_at_stdin, read_hidden_line, read_line, show_prompt};
use crate::sources::{MissingVariable, Sources};
use crate::terraform::Invocation;

/// A pipe may stay open and silent for ever, and Terraform may fail before it asks.
const PIPE_WAIT: Duration = Duration::from_secs(5);

/// The question, and the line on which it is answered.
pub fn layout(
    invocation: &Invocation,
    question: &str,
    description: Option<&str>,
) -> (String, String) {
    let (bold, reset) = if invocation.has("no-color") {
        ("", "")
    } else {
        ("\x1b[1m", "\x1b[0m")
    };
    let mut heading = format!("{reset}{bold}{question}{reset}\n");
    if let Some(description) = description.filter(|text| !text.is_empty()) {
        heading.extend(description.lines().map(|line| format!("  {line}\n")));
        heading.push('\n');
    }
    (heading, format!("  {bold}Enter a value:{reset} {reset}"))
}

/// Terraform would read a missing secret from stdin, unseen by tfsafe. So tfsafe asks for
/// it, and for the other missing variables too, which keeps the questions in their order.
/// `needs_all` is for values that more than one start of the engine will want.
pub fn for_variables(context: &RunContext, needs_all: bool) -> Result<()> {
    let Sources {
        project,
        invocation,
        ..
    } = &context.sources;
    let is_secret = |variable: &MissingVariable| {
        let candidates =
            project
                .variables
                .candidates(&variable.name, "prompt", &Value::Null.into());
        candidates
            .iter()
            .any(|candidate| context.masker.policy.expects_secret(candidate))
    };
    // A remote service may hold the values.
    let asks_for_all = invocation.prompts_for_variables() && !project.backend.runs_remotely();
    let asks_for_early = invocation.can_print_state()
        && invocation.takes_input()
        && !invocation.stdin_carries_data()
        && !invocation.prints_data();
    let asked: Vec<&MissingVariable> = project
        .missing
        .iter()
        .filter(|variable| asks_for_all || asks_for_early && variable.is_early)
        .collect();
    if !asked
        .iter()
        .any(|variable| needs_all || variable.is_early || is_secret(variable))
    {
        return Ok(());
    }
    let is_typed = stdin().is_terminal();
    for variable in asked {
        let name = format!("var.{}", variable.name);
        if !is_typed && !is_answer_piped(&name) {
            break;
        }
        let (heading, prompt) = layout(invocation, &name, variable.description.as_deref());
        show_prompt(&heading);
        let answer = if is_typed && (variable.is_sensitive || is_secret(variable)) {
            read_hidden_line(&prompt)?
        } else {
            show_prompt(&prompt);
            read_line()
        };
        show_prompt("\n");
        // The engine keeps the spaces at the start.
        let answer = answer.with_context(|| format!("no value was given for {name}"))?;
        let report = context
            .sources
            .add_typed(variable, answer.trim_end().to_owned())?;
        context.learn_or_refuse(report, GapKind::Input, BEFORE_START)?;
    }
    Ok(())
}

/// If not, the question is left to Terraform.
fn is_answer_piped(name: &str) -> bool {
    let piped = peek_at_stdin(PIPE_WAIT);
    if piped == Piped::NothingYet {
        notice::warn(format_args!(
            "{name} has no value and none has come on stdin; a value that comes later is not masked"
        ));
    }
    piped == Piped::Text
}
