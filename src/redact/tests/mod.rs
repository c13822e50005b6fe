//! The masking of text, from collected secrets to output, under several ways of cutting it.

mod forms;
mod guesses;
mod layout;
mod properties;
mod readability;
mod streaming;

use super::detect::Pattern;
use super::masker::Masker;
use super::output::Replacement;
use super::redactor::{OutputOptions, Redactor};
use super::stream::Stream;
use crate::hidden::Hidden;
use crate::inventory::MirrorRule;
use crate::policy::{AllowList, Candidate, Claim, OpenLeaf, Policy, Report};
use std::sync::Arc;

use serde_json::Value;

/// The replacement in these tests.
const MARK: &str = "▒";

#[derive(Default)]
pub struct Setup {
    candidates: Vec<Candidate>,
    open: Vec<String>,
    mirrors: Vec<MirrorRule>,
    patterns: Vec<Pattern>,
    makes_no_guess: bool,
}

fn knowing(value: impl Into<Value>) -> Setup {
    Setup::default().and("seed", value)
}

impl Setup {
    fn and(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.candidates
            .push(Candidate::new(Claim::Declared, "test", name, value));
        self
    }

    fn in_the_open(mut self, text: &str) -> Self {
        self.open.push(text.into());
        self
    }

    fn masker(&self) -> Arc<Masker> {
        let policy = Policy::new(!self.makes_no_guess, AllowList::default());
        let open = self.open.iter().map(|text| OpenLeaf {
            key: Some("other".into()),
            text: Hidden::new(text.clone()),
            is_shared: false,
        });
        let options = OutputOptions {
            patterns: self.patterns.clone(),
            replacement: Replacement::new(MARK.into()),
            legend: None,
        };
        let masker = Masker::new(policy, options);
        masker
            .admit(Report {
                candidates: self.candidates.clone(),
                open_leaves: Some(open.collect()),
                ..Report::default()
            })
            .unwrap();
        masker
            .change(|inventory| {
                self.mirrors
                    .iter()
                    .for_each(|mirror| inventory.add_mirror(mirror.clone()));
                Ok(())
            })
            .unwrap();
        masker
    }

    fn redactor(&self) -> Arc<Redactor> {
        self.masker().redactor()
    }

    /// The masked text, which must be the same however the input is cut.
    #[track_caller]
    fn mask(&self, text: &str) -> String {
        let redactor = self.redactor();
        let whole = Stream::mask(&redactor, text);
        // Enough text around it for the stream to scan while the text is still flowing.
        let padding = ".\n".repeat(1100);
        for size in [1, 7, 1000] {
            for shift in [0, 301] {
                let padded = format!("{}{text}\n{padding}", &padding[shift * 2..]);
                let masked = run(&redactor, padded.as_bytes().chunks(size), false);
                assert_eq!(
                    masked.trim_start_matches(".\n").trim_end_matches(".\n"),
                    format!("{whole}\n").trim_end_matches(".\n"),
                    "reads of {size}"
                );
            }
        }
        whole
    }

    pub fn is_masked_as(&self, text: &str) -> bool {
        Stream::mask(&self.redactor(), &text.replace(['«', '»'], "")) == expectation(text)
    }

    /// `text` with each `«…»` masked and nothing else.
    #[track_caller]
    fn masks(&self, text: &str) -> &Self {
        let (input, expected) = (text.replace(['«', '»'], ""), expectation(text));
        assert_eq!(self.mask(&input), expected);
        self
    }

    /// As `masks`, and also when the writer pauses after every byte.
    #[track_caller]
    fn masks_slowly(&self, text: &str) -> &Self {
        let input = text.replace(['«', '»'], "");
        assert_eq!(
            run(&self.redactor(), input.as_bytes().chunks(1), true),
            expectation(text),
            "with pauses"
        );
        self.masks(text)
    }
}

fn expectation(text: &str) -> String {
    text.split(['«', '»'])
        .step_by(2)
        .collect::<Vec<_>>()
        .join(MARK)
}

fn run_bytes<'a>(
    redactor: &Arc<Redactor>,
    reads: impl Iterator<Item = &'a [u8]>,
    pauses: bool,
) -> Vec<u8> {
    let (mut stream, mut out) = (Stream::new(Arc::clone(redactor), false), Vec::new());
    for read in reads {
        stream.push(read, &mut out);
        if pauses {
            stream.pause(&mut out);
        }
    }
    stream.finish(&mut out);
    out
}

fn run<'a>(
    redactor: &Arc<Redactor>,
    reads: impl Iterator<Item = &'a [u8]>,
    pauses: bool,
) -> String {
    String::from_utf8_lossy(&run_bytes(redactor, reads, pauses)).into_owned()
}
