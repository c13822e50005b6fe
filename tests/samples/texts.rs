//! The files of `tests/texts`, through `tfsafe mask`. Its README has the format.

use std::fs;

use libtest_mimic::Trial;
use regex::Regex;
use serde_json::{Value, json};

use crate::support::*;
use crate::transcript::Transcript;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for entry in fs::read_dir(project_path("tests/texts")).unwrap() {
        let path = entry.unwrap().path();
        if path.ends_with("README.md") || path.ends_with(".DS_Store") {
            continue;
        }
        let name = format!("text::{}", path.file_stem().unwrap().display());
        let content = fs::read_to_string(path).unwrap();
        let Some((shared, rows)) = content.split_once("\n\n## ") else {
            trials.push(trial(name, content));
            continue;
        };
        for row in rows.split("\n## ") {
            let (title, sections) = row.split_once('\n').unwrap();
            let (kind, about) = title.split_once(": ").unwrap();
            assert!(matches!(kind, "promise" | "taste"), "{name}: {title}");
            let about = about.replace(',', "").replace(' ', "-");
            let content = format!("{shared}\n{sections}");
            trials.push(trial(format!("{name}::{kind}::{about}"), content));
        }
    }
    assert!(!trials.is_empty(), "tests/texts is empty");
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    trials
}

fn trial(name: String, content: String) -> Trial {
    Trial::test(name.clone(), move || {
        let text = Text::new(content);
        match Transcript::if_wanted(&name) {
            Some(transcript) => text.record(transcript),
            None => {
                text.assert_masked_at_its_marks_and_nowhere_else();
                text.assert_legend_shows_each_place_alone_and_tells_no_secret();
            }
        }
        Ok(())
    })
}

/// The state that a `state` section describes.
fn state_of(section: &str) -> String {
    let pattern = r#"^(?:(module\.\w+)\.)?(data\.)?(\w+)\.(\w+)(?:\["(.*?)"\])? (=|marks) (.*)$"#;
    let pattern = Regex::new(pattern).unwrap();
    let mut resources: Vec<Value> = Vec::new();
    for line in section.lines() {
        let found = pattern.captures(line).expect(line);
        let group = |number| found.get(number).map(|group| group.as_str());
        if &found[6] == "marks" {
            let path = json!([[{"type": "get_attr", "value": found[7]}]]);
            resources.last_mut().unwrap()["instances"][0]["sensitive_attributes"] = path;
            continue;
        }
        resources.push(json!({
            "module": group(1),
            "mode": if group(2).is_some() { "data" } else { "managed" },
            "type": found[3],
            "name": found[4],
            "provider": "provider[\"example.test/acme/acme\"]",
            "instances": [{"index_key": group(5), "attributes": found[7].parse::<Value>().unwrap()}],
        }));
    }
    json!({"version": 4, "terraform_version": "1.15.5", "resources": resources}).to_string()
}

struct Text {
    content: String,
    sandbox: Sandbox,
    options: String,
    /// What stands before, between and after the secrets.
    readable: Vec<String>,
    secrets: Vec<String>,
}

impl Text {
    fn new(content: String) -> Self {
        let sandbox = Sandbox::new().with_binary_under_test();
        let mut options = String::new();
        let mut pieces = Vec::new();
        for section in content.split("\n=== ").skip(1) {
            match section.split_once('\n').unwrap() {
                ("options", line) => options = line.trim().into(),
                ("text", text) => pieces = text.split(['«', '»']).map(String::from).collect(),
                ("state", text) => sandbox.write("terraform.tfstate", state_of(text)),
                (path, text) => sandbox.write(path, format!("{text}\n")),
            }
        }
        assert!(!pieces.is_empty(), "it has no text");
        sandbox.write("../input", pieces.concat());
        Self {
            content,
            sandbox,
            options,
            readable: pieces.iter().step_by(2).cloned().collect(),
            secrets: pieces.iter().skip(1).step_by(2).cloned().collect(),
        }
    }

    fn mask(&self, options: &str) -> Ran {
        let command = format!("tfsafe {} {options} mask < ../input", self.options);
        self.sandbox.run(&command)
    }

    fn record(&self, mut transcript: Transcript) {
        transcript.fixed(&self.content);
        transcript.add("mask", &self.mask(""));
        transcript.add("--explain mask", &self.mask("--explain"));
        transcript.save();
    }

    fn assert_masked_at_its_marks_and_nowhere_else(&self) {
        let wanted = self.readable.join(MASK);
        let found = self.mask("").ok();
        for (found, wanted) in found.lines().zip(wanted.lines()) {
            assert_eq!(found, wanted, "the first line that differs");
        }
        assert_eq!(found, wanted);
    }

    fn assert_legend_shows_each_place_alone_and_tells_no_secret(&self) {
        let place = Regex::new(r"\(sensitive value\)\[(\d+)\]").unwrap();
        let ran = self.mask("--explain");
        let places: Vec<_> = place.captures_iter(&ran.out).collect();
        assert_eq!(places.len(), self.secrets.len(), "{ran:#?}");
        let numbers = Vec::from_iter(places.iter().map(|place| &place[1]));
        for (index, secret) in self.secrets.iter().enumerate() {
            let start = format!("tfsafe: [{}] ", numbers[index]);
            let row = ran.err.lines().find(|line| line.starts_with(&start));
            let (_, options) = row.and_then(|row| row.split_once("; shown by: ")).unwrap();
            if options != "nothing" {
                self.assert_shows_alone(index, options, &numbers);
            }
            let is_ordinary = self.readable.iter().any(|text| text.contains(secret));
            assert!(is_ordinary || !ran.err.contains(secret), "{}", ran.err);
        }
    }

    /// `numbers` are those that the legend gives each place.
    fn assert_shows_alone(&self, index: usize, options: &str, numbers: &[&str]) {
        let secret = &self.secrets[index];
        let with_value = |expression: &str| {
            let quoted = shlex::try_quote(expression).unwrap();
            self.mask(&options.replace("REGEX", &quoted)).out
        };
        let has_place = |shown: &str, index: usize| {
            let before = self.readable[index].rsplit('\n').next().unwrap();
            shown.contains(&format!("{before}{}", self.secrets[index]))
        };
        let mut shown = with_value(&regex::escape(secret));
        // A place may also be a piece of a value, or have another value inside it.
        if !has_place(&shown, index) {
            let words = secret.split([' ', ':']).chain(secret.split('-'));
            let words = Vec::from_iter(words.map(regex::escape)).join("|");
            shown = with_value(&format!("{words}|.*{}.*", regex::escape(secret)));
        }
        let is_shown = |index: usize| has_place(&shown, index);
        assert!(is_shown(index), "{options} does not show {secret}");
        for (other_index, other) in self.secrets.iter().enumerate() {
            let is_same = numbers[other_index] == numbers[index]
                || secret.to_lowercase().contains(&other.to_lowercase())
                || other.contains(secret);
            let is_ordinary = self.readable.iter().any(|text| text.contains(other));
            let mut places = (0..self.secrets.len()).filter(|&at| self.secrets[at] == *other);
            assert!(
                is_same || is_ordinary || !places.all(is_shown),
                "{options}, which is for {secret}, shows {other} too"
            );
        }
    }
}
