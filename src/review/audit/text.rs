//! An audit as text, or as Markdown.

use super::Audit;
use super::blind_spots::BlindSpot;
use super::exposures::Exposure;
use crate::review::markdown::{self, Section, code};

const HOW_TO_ACCEPT: &str = "To accept the exposures, put this line in";
const SETTINGS_FILE: &str = ".tfsafe.toml";

/// A heading, and the lines below it.
struct Entry {
    place: String,
    kind: String,
    lines: Vec<String>,
}

impl Audit {
    /// It `has_gaps` if something could not be read.
    pub fn as_text(&self, has_gaps: bool) -> String {
        let mut paragraphs = Vec::from_iter(self.verdict(has_gaps).map(str::to_owned));
        for (title, entries) in self.lists(str::to_owned) {
            paragraphs.push(format!("{title}:"));
            paragraphs.extend(entries.into_iter().map(|Entry { place, kind, lines }| {
                let lines = lines.iter().map(|line| format!("\n    {line}"));
                format!("  {place} ({kind}){}", String::from_iter(lines))
            }));
        }
        paragraphs.extend(
            self.accept_line()
                .map(|line| format!("{HOW_TO_ACCEPT} {SETTINGS_FILE}:\n\n  {line}")),
        );
        paragraphs.join("\n\n") + "\n"
    }

    pub fn as_markdown(&self, has_gaps: bool, has_failed: bool) -> String {
        let mut paragraphs = vec!["### Exposed secrets".to_owned()];
        paragraphs.extend(has_failed.then(|| markdown::PLAN_HAS_FAILED.to_owned()));
        paragraphs.extend(self.verdict(has_gaps).map(str::to_owned));
        for (title, entries) in self.lists(code) {
            paragraphs.push(format!("#### {title} ({})", entries.len()));
            paragraphs.extend(entries.into_iter().map(|Entry { place, kind, lines }| {
                let lines = lines.iter().map(|line| format!("\n  - {line}"));
                format!("- {place} ({kind}){}", String::from_iter(lines))
            }));
        }
        let mut sections = Vec::from_iter(paragraphs.into_iter().map(Section::from));
        sections.extend(self.accept_line().map(|line| Section {
            lead: format!("{HOW_TO_ACCEPT} {}:", code(SETTINGS_FILE)),
            language: "toml",
            rows: vec![line],
        }));
        markdown::document(&sections, "tfsafe audit")
    }

    fn verdict(&self, has_gaps: bool) -> Option<&'static str> {
        self.exposures
            .is_empty()
            .then_some(match self.accepted.is_empty() {
                _ if has_gaps => "No exposure was found in what could be read.",
                true => "No secret appears outside a sensitive attribute.",
                false => "Every exposure is accepted.",
            })
    }

    /// Those that are not empty. `quote` sets off what comes from the user.
    fn lists(&self, quote: fn(&str) -> String) -> Vec<(&'static str, Vec<Entry>)> {
        let entry = |found: &Exposure, has_advice: bool| {
            let advice = has_advice.then(|| found.advice.shown(quote));
            Entry {
                place: quote(&found.place()),
                kind: serde_json::json!(found.kind)
                    .as_str()
                    .unwrap_or_default()
                    .to_owned(),
                lines: [format!("shows {}", quote(&found.origin))]
                    .into_iter()
                    .chain(advice)
                    .collect(),
            }
        };
        let of_spot = |BlindSpot {
                           kind,
                           place,
                           advice,
                       }: &BlindSpot| Entry {
            place: quote(place),
            kind: (*kind).to_owned(),
            lines: vec![(*advice).to_owned()],
        };
        let mut lists: Vec<(_, Vec<Entry>)> = vec![
            (
                "Exposures",
                self.exposures
                    .iter()
                    .map(|found| entry(found, true))
                    .collect(),
            ),
            (
                "Accepted",
                self.accepted
                    .iter()
                    .map(|found| entry(found, false))
                    .collect(),
            ),
            (
                "Blind spots",
                self.blind_spots.iter().map(of_spot).collect(),
            ),
        ];
        lists.retain(|(_, entries)| !entries.is_empty());
        lists
    }

    fn accept_line(&self) -> Option<String> {
        (!self.to_accept.is_empty())
            .then(|| format!("accept = {}", toml::Value::from(self.to_accept.clone())))
    }
}
