//! What tfsafe printed for one sample, in a form that is the same each time the same binary plays it.
//!
//! `values.rs` puts placeholders for ids, times and generated values. `lines.rs` undoes what timing does
//! to the order of lines. Neither touches a mask, so `[id=<uuid>]` still differs from `[id=(sensitive value)]`.

mod lines;
mod values;

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::colours::without_colours;
use crate::support::*;
use values::Values;

/// Where transcripts go, if they are wanted.
pub fn folder() -> Option<PathBuf> {
    env::var_os("SAMPLES_TRANSCRIPTS").map(PathBuf::from)
}

#[derive(Default)]
pub struct Transcript {
    path: PathBuf,
    values: Values,
    text: String,
}

impl Transcript {
    pub fn if_wanted(sample: &str) -> Option<Self> {
        Some(Self {
            path: folder()?.join(sample),
            ..Self::default()
        })
    }

    /// Notes a part of the sample's own text. What it spells out is the same in each run.
    pub fn fixed(&mut self, text: &str) {
        self.values.fixed += text;
    }

    /// Notes a value that may have been made during this run.
    pub fn generated(&mut self, value: &str) {
        self.values.generated.push(value.into());
    }

    /// Notes the passwords, names and keys that providers made for this state.
    pub fn generated_in(&mut self, state: &str) {
        let state: Value = serde_json::from_str(state).unwrap_or_default();
        for resource in state["resources"].as_array().into_iter().flatten() {
            let kind = resource["type"].as_str().unwrap_or_default();
            if !kind.starts_with("random_") && !kind.starts_with("tls_") {
                continue;
            }
            for instance in resource["instances"].as_array().into_iter().flatten() {
                if kind == "random_pet" {
                    let id = instance["attributes"]["id"].as_str().unwrap_or_default();
                    let prefix = instance["attributes"]["prefix"].as_str();
                    let name = id.strip_prefix(prefix.unwrap_or_default());
                    self.values.pet_names.extend(name.map(String::from));
                    continue;
                }
                let attributes = instance["attributes"].as_object().into_iter().flatten();
                for text in attributes.filter_map(|(_, value)| value.as_str()) {
                    // A PEM is printed line by line, and its first and last lines never change.
                    for line in text.lines().filter(|line| !line.starts_with("-----")) {
                        self.generated(line);
                    }
                }
            }
        }
    }

    /// Call this after the fixed and generated values have been noted.
    pub fn add(&mut self, title: &str, ran: &Ran) {
        self.text += &format!("=== {title}: exit code {}\n", ran.code);
        self.add_stream(&format!("{title}: stdout"), &ran.out);
        self.add_stream(&format!("{title}: stderr"), &ran.err);
    }

    fn add_stream(&mut self, title: &str, printed: &str) {
        if !printed.is_empty() {
            let text = self.values.with_placeholders(&without_colours(printed));
            self.text += &format!("=== {title}\n{}", lines::in_steady_order(&text));
        }
    }

    pub fn save(self) {
        fs::write(self.path, self.text).unwrap();
    }
}

/// The transcript of a run that printed `out`, and generated `password`.
fn transcript_of(out: &str, password: &str) -> String {
    let mut transcript = Transcript::default();
    transcript.fixed("sha = \"0123abcd4567\"");
    transcript.generated(password);
    let ran = Ran {
        code: 0,
        out: out.into(),
        err: String::new(),
    };
    transcript.add("apply", &ran);
    transcript.text
}

const ONE_RUN: &str = r#"a.one: Creating...
a.two: Creating...
a.two: Still creating... [00m10s elapsed]
a.two: Creation complete after 11s [id=8bb2c277-0a1b-2c3d-4e5f-60718293a4b5]
a.one (local-exec): joined 127.0.0.1:40123 from /tmp/.tmpAb12Cd/case/work
sha = "0123abcd4567"
word = "Xk2\"made-up"

Warning: Check block assertion failed

The agent would not
take it.
"#;

pub fn what_varies_between_runs_is_not_in_a_transcript() {
    let other_run = r#"Acquiring state lock. This may take a few moments...
a.two: Creating...
a.one: Creating...
a.one (local-exec): joined 127.0.0.1:9877 from /tmp/.tmpZz98Yx/case/work
a.two: Creation complete after 0s [id=12345678-aaaa-bbbb-cccc-000000000000]
sha = "0123abcd4567"
word = "Pq7$made-up"

Warning: Check block assertion failed

The agent would not take
it.
"#;
    assert_eq!(
        transcript_of(ONE_RUN, "Xk2\"made-up"),
        transcript_of(other_run, "Pq7$made-up")
    );
}

pub fn each_word_that_is_masked_changes_a_transcript() {
    let transcript = |out: &str| transcript_of(out, "Xk2\"made-up");
    assert!(transcript(ONE_RUN).contains("0123abcd4567"));
    let word = regex::Regex::new(r"\w+").unwrap();
    for found in word.find_iter(ONE_RUN) {
        let mut masked = ONE_RUN.to_owned();
        masked.replace_range(found.range(), MASK);
        assert_ne!(transcript(&masked), transcript(ONE_RUN), "{masked}");
    }
}
