//! Finds the engine's answer among what a version manager or wrapper prints.

use crate::syntax::{JsonEnd, Progress, range_in};

/// Without the label that a wrapper has put before each line of JSON, if it has.
pub fn without_prefixes(answer: String) -> String {
    let column = |line: &str| {
        line.find("{\"")
            .or(line.trim_end().strip_suffix('{').map(str::len))
    };
    match answer
        .lines()
        .find_map(column)
        .filter(|_| json_in(&answer).is_empty())
    {
        Some(column) => {
            let lines = answer.split_inclusive('\n');
            lines
                .map(|line| line.get(column..).unwrap_or_default())
                .collect()
        }
        None => answer,
    }
}

/// Whether the answer to `call` has only lines that come with the answer to `version` too.
pub fn is_only_a_banner(answer: &str, call: &str, version: &str) -> bool {
    // A wrapper may name the call, and the time.
    let gist = |line: &str| {
        line.replace(call, "")
            .replace("version", "")
            .replace(char::is_numeric, "")
    };
    let usual: Vec<String> = version.lines().map(gist).collect();
    let mut lines = answer
        .lines()
        .map(gist)
        .filter(|line| !line.trim().is_empty());
    lines.all(|line| usual.iter().any(|usual| usual.starts_with(line.trim_end())))
}

/// The JSON object in an answer, without what a version manager or wrapper printed around it. It
/// is empty if there is none.
pub fn json_in(answer: &str) -> &str {
    let starts = answer.match_indices('{').map(|(at, _)| at);
    let mut starts = starts
        .filter(|&at| at == 0 || answer[..at].ends_with('\n') || answer[..at].ends_with("[0m"));
    let Some(first) = starts.next() else {
        return "";
    };
    let whole = |start: usize| match JsonEnd::default().read(&answer.as_bytes()[start..]) {
        Progress::Ended(length) => Some(&answer[start..start + length]),
        _ => None,
    };
    // A banner may be JSON itself, and is the shorter.
    let (mut best, mut next) = (whole(first), first);
    for start in starts {
        next = best.map_or(next, |best| next.max(range_in(answer, best).end));
        if start >= next
            && let Some(later) = whole(start)
        {
            next = start + later.len();
            best = [best, Some(later)]
                .into_iter()
                .flatten()
                .max_by_key(|text| text.len());
        }
    }
    best.unwrap_or(&answer[first..])
}

/// Whether the output of `workspace list` has `name`.
pub fn lists_workspace(answer: &str, name: &str) -> bool {
    answer.replace("\x1b[0m", "").lines().any(|line| {
        let before = line.trim_end().strip_suffix(name);
        before.is_some_and(|before| before.ends_with("  ") || before.ends_with("* "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_before_each_line_is_dropped() {
        let answer = "[eu] using 1.9\n[eu] {\n[eu]   \"a\": {}\n[eu] }\n";
        assert_eq!(
            json_in(&without_prefixes(answer.into())),
            "{\n  \"a\": {}\n}"
        );
    }

    #[test]
    fn a_workspace_is_found_behind_a_label() {
        let answer = "[eu] using prod\n[eu] * default\n\x1b[0m  preprod\x1b[0m\n";
        assert_eq!(
            ["default", "preprod", "prod"].map(|name| lists_workspace(answer, name)),
            [true, true, false]
        );
    }

    #[test]
    fn a_banner_is_told_from_a_complaint() {
        let version =
            "[command]/bin/tf version\n[eu] Terraform v1.9.8\n::debug::stdout: Terraform v1.9.8\n";
        let is_banner = |answer| is_only_a_banner(answer, "state pull", version);
        assert!(is_banner(
            "[command]/bin/tf state pull\n\n::debug::stdout: \n"
        ));
        assert!(!is_banner("[eu] Your login has expired.\n"));
    }
    #[test]
    fn an_answer_is_found_among_banners() {
        for (answer, json) in [
            ("Switching to v1.9 {default}\n", ""),
            ("using 1.9\n{\"a\": {}}\n::debug::exit 0\n", "{\"a\": {}}"),
            ("{\"l\":1}\n{\"version\": 4}\n", "{\"version\": 4}"),
            ("{\"version\": 4, \"cut", "{\"version\": 4, \"cut"),
        ] {
            assert_eq!(json_in(answer), json);
        }
    }
}
