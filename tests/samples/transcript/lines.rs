//! Undoes what timing and generated values do to the order, the number and the wrapping of lines.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// A line about one of the resources that are worked on in parallel, or an event of `-json`.
static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
    let starts =
        r": (?:[A-Z][a-z]+ing|Refreshing state|Preparing import|Provisioning with .*)\.\.\.";
    let ends = r": [A-Z][a-z]+ complete\b";
    let provisioner = r" \((?:local|remote)-exec\): ";
    Regex::new(&format!(r#"{starts}|{ends}|{provisioner}|^\{{"@level""#)).unwrap()
});

/// A line that comes every ten seconds, and so only in a slow run.
static REMINDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:"@message":"|^)(?<address>[^{].*?): Still (?:clos|creat|destroy|modify|open|read|renew)ing\.\.\. \[(?:id=|<duration> elapsed\])"#).unwrap()
});

static SLOW_LOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:Acquiring|Releasing) state lock\. This may take a few moments").unwrap()
});

static DIAGNOSTIC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:│ )?(?:Error|Warning): ").unwrap());

/// The lines of progress go to the end, sorted. All others keep their order.
pub fn in_steady_order(text: &str) -> String {
    let mut ordered = Vec::new();
    let mut progress = Vec::new();
    let mut reminders = BTreeSet::new();
    for line in text.lines() {
        if let Some(reminder) = REMINDER.captures(line) {
            // Without an id, it says no more than the line that started the work, unless the address differs.
            let address = format!("{}: ", &reminder["address"]);
            let is_about_it = |other: &str| other.contains(&address) && !REMINDER.is_match(other);
            if line.contains("[id=") || !text.lines().any(is_about_it) {
                reminders.insert(line);
            }
        } else if PROGRESS.is_match(line) {
            progress.push(line);
        } else if !SLOW_LOCK.is_match(line) {
            ordered.push(line);
        }
    }
    progress.extend(reminders);
    progress.sort();

    let mut lines = unwrapped(&ordered);
    if !text.ends_with('\n') {
        lines.push("=== no newline at the end".into());
    }
    if !progress.is_empty() {
        lines.push("=== progress, sorted".into());
        lines.extend(progress.into_iter().map(String::from));
    }
    lines.join("\n") + "\n"
}

/// Joins each paragraph of a diagnostic. Terraform wraps it by the length of the values in it, and
/// an encoded password is not always as long.
fn unwrapped(lines: &[&str]) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    let mut in_diagnostic = false;
    let mut in_paragraph = false;
    for line in lines {
        let is_heading = DIAGNOSTIC.is_match(line);
        if is_heading {
            in_diagnostic = true;
        } else if line.starts_with('╵')
            || line.starts_with("tfsafe:")
            || line.starts_with("Outputs:")
        {
            in_diagnostic = false;
        }
        let words = line.strip_prefix("│ ").unwrap_or(line);
        let is_prose =
            in_diagnostic && !is_heading && !words.is_empty() && !words.starts_with([' ', '│']);
        match joined.last_mut() {
            Some(paragraph) if is_prose && in_paragraph => *paragraph += &format!(" {words}"),
            _ => joined.push(line.to_string()),
        }
        in_paragraph = is_prose;
    }
    joined
}
