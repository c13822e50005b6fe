//! The user's own regular expressions.

use anyhow::{Result, anyhow};
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, meta};

use crate::redact::span::{Findings, MaskReason, Pace, Span};

#[derive(Clone)]
pub struct Pattern {
    regex: meta::Regex,
    /// The same expression, stepped by hand to see whether a match has begun.
    stepper: DFA,
}

impl Pattern {
    /// The error does not quote the expression, which may spell out a secret.
    pub fn new(expression: &str) -> Result<Self> {
        let syntax = syntax::Config::new()
            .multi_line(true)
            .crlf(true)
            .utf8(false);
        let config = meta::Config::new().utf8_empty(false);
        let built = meta::Builder::new()
            .configure(config)
            .syntax(syntax)
            .build(expression);
        let regex = built.map_err(|error| {
            let described = error
                .syntax_error()
                .map(ToString::to_string)
                .unwrap_or_default();
            let cause = described
                .rsplit_once("error: ")
                .map_or("it is too large", |(_, cause)| cause);
            anyhow!("the regular expression is not valid: {cause}")
        })?;
        let config = DFA::config()
            .unicode_word_boundary(true)
            .skip_cache_capacity_check(true);
        let stepper = DFA::builder()
            .configure(config)
            .syntax(syntax)
            .build(expression);
        let stepper = stepper.map_err(|_| anyhow!("the regular expression is too large"))?;
        Ok(Self { regex, stepper })
    }

    /// Searches from `from`; what comes before serves only as context.
    pub fn find(&self, text: &[u8], from: usize, pace: Pace, found: &mut Findings) {
        let input = Input::new(text).range(from..);
        let matches = self.regex.find_iter(input);
        found
            .spans
            .extend(matches.map(|hit| Span::new(hit.range(), MaskReason::Pattern)));
        if pace != Pace::Ended
            && let Some(start) = self.earliest_open_match(text, from)
        {
            found.hold_from(start);
        }
    }

    /// Runs the expression from every start at once. Starts that reach the same state share
    /// their future, so only the earliest of them is kept.
    fn earliest_open_match(&self, text: &[u8], from: usize) -> Option<usize> {
        let cache = &mut self.stepper.create_cache();
        let mut open: Vec<(LazyStateID, usize)> = Vec::new();
        for at in from..text.len() {
            let input = Input::new(text).range(at..).anchored(Anchored::Yes);
            // After a letter outside ASCII, a word boundary can't be told; assume that there is one.
            let start = self
                .stepper
                .start_state_forward(cache, &input)
                .or_else(|_| {
                    self.stepper
                        .start_state_forward(cache, &Input::new("").anchored(Anchored::Yes))
                });
            open.extend(start.ok().map(|state| (state, at)));
            let mut kept = 0;
            for index in 0..open.len() {
                let next = self.step(cache, open[index].0, text[at]);
                if cache.clear_count() > 0 {
                    // The states are void, so all that was open is held.
                    return Some(open[0].1);
                }
                if let Some(next) =
                    next.filter(|next| open[..kept].iter().all(|(state, _)| state != next))
                {
                    open[kept] = (next, open[index].1);
                    kept += 1;
                }
            }
            open.truncate(kept);
        }
        // A match is reported one byte late, so a live state may have nothing left to match.
        let mut goes_on = |state| {
            cache.clear_count() > 0
                || (0..=u8::MAX)
                    .any(|byte| cache.clear_count() > 0 || self.step(cache, state, byte).is_some())
        };
        open.into_iter()
            .find(|&(state, _)| goes_on(state))
            .map(|(_, start)| start)
    }

    fn step(&self, cache: &mut Cache, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        let next = self.stepper.next_state(cache, state, byte).ok()?;
        (!next.is_dead() && !next.is_quit()).then_some(next)
    }
}
