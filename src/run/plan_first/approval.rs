//! The question before an apply, and what follows a no, in the engine's own words.

use crate::notice;
use crate::process::{Session, read_line, show_prompt};
use crate::run::prompt;
use crate::terraform::{Invocation, workspace};

pub fn destroys(invocation: &Invocation) -> bool {
    invocation.is(&["destroy"]) || invocation.has("destroy")
}

/// The engine asks even with `-input=false`, and trims only the end of the answer.
pub fn ask(product: &str, invocation: &Invocation, session: &mut Session) -> bool {
    let (question, description) = question(product, invocation);
    let (heading, line) = prompt::layout(invocation, &question, Some(&description));
    show_prompt(&(heading + &line));
    let answer = match session.unless_interrupted(read_line) {
        Some(Some(answer)) => answer,
        Some(None) => {
            notice::pass_on(&error_box(invocation, "error asking for approval: EOF"));
            return false;
        }
        None => {
            show_prompt("\n");
            notice::pass_on(&error_box(
                invocation,
                "error asking for approval: interrupted",
            ));
            return false;
        }
    };
    let is_approved = answer.trim_end() == "yes";
    show_prompt(match (is_approved, destroys(invocation)) {
        (true, _) => "\n",
        (false, true) => "\nDestroy cancelled.\n",
        (false, false) => "\nApply cancelled.\n",
    });
    is_approved
}

fn error_box(invocation: &Invocation, summary: &str) -> String {
    if invocation.has("no-color") {
        return format!("\nError: {summary}\n\n");
    }
    let (red, bold, reset) = ("\x1b[31m", "\x1b[1m", "\x1b[0m");
    let gutter = format!("{red}│{reset} {reset}");
    format!(
        "{red}╷{reset}{reset}\n{gutter}{bold}{red}Error: {reset}{reset}{bold}{summary}{reset}\n{gutter}\n{gutter}{reset}\n{red}╵{reset}{reset}\n"
    )
}

/// Scripts and people recognise these texts, so they are the engine's own.
fn question(product: &str, invocation: &Invocation) -> (String, String) {
    let workspace = workspace(invocation);
    let place = |preposition: &str| match &*workspace {
        "default" => String::new(),
        name => format!(" {preposition} \"{name}\""),
    };
    let no_undo = "There is no undo. Only 'yes' will be accepted to confirm.";
    if destroys(invocation) {
        (
            format!(
                "\nDo you really want to destroy all resources{}?",
                place("in workspace")
            ),
            format!(
                "{product} will destroy all your managed infrastructure, as shown above.\n{no_undo}"
            ),
        )
    } else if invocation.switch("invoke").is_some() {
        (
            format!(
                "\nWould you like to invoke the specified actions{}?",
                place("in workspace")
            ),
            format!(
                "{product} will invoke the actions described above, and any changes will be written to the state without modifying real infrastructure\n{no_undo}"
            ),
        )
    } else if invocation.has("refresh-only") {
        (
            format!(
                "\nWould you like to update the {product} state{} to reflect these detected changes?",
                place("for")
            ),
            format!(
                "{product} will write these changes to the state without modifying any real infrastructure.\n{no_undo}"
            ),
        )
    } else {
        (
            format!(
                "\nDo you want to perform these actions{}?",
                place("in workspace")
            ),
            format!(
                "{product} will perform the actions described above.\nOnly 'yes' will be accepted to approve."
            ),
        )
    }
}
