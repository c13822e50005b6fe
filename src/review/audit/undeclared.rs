//! The inputs and literals that are masked only by a guess, so that bare Terraform would print them.

use anyhow::Result;
use serde_json::Value;

use super::blind_spots::BlindSpot;
use super::marked_secrets::MarkedSecrets;
use crate::config::{Body, Expr, GivenValue, Module, ROOT};
use crate::files;
use crate::inventory::Authority;
use crate::redact::{MaskReason, Masker, Stream};
use crate::review::paths::shown_key;
use crate::sources::Sources;
use crate::syntax::{is_a_pairs_value, name_of_pair};
use crate::value::{for_each_scalar, scalar_text};

const OF_INPUT: &str = "it looks like a secret, but is not sensitive; add sensitive = true to the variable, or use --allow if it is not a secret";
const OF_LITERAL: &str = "it looks like a secret, but is not sensitive; move it to a sensitive variable, or use --allow if it is not a secret";

pub fn find(modules: &[Module], sources: &Sources, masker: &Masker) -> Result<Vec<BlindSpot>> {
    let marked = MarkedSecrets::new(masker, |_| true)?;
    let mut search = Search {
        masker,
        marked,
        spots: Vec::new(),
    };
    for name in modules[ROOT].variables().into_keys() {
        let is_guessed = |given: &&GivenValue| {
            let mut is_guessed = false;
            for_each_scalar(name, &given.value, &mut |key, text| {
                is_guessed |= search.is_only_guessed(key, text)
            });
            is_guessed
        };
        let mut values = sources.given.expose().get(name).into_iter().flatten();
        if let Some(GivenValue { source, .. }) = values.find(is_guessed) {
            search.add(format!("var.{name} ({source})"), OF_INPUT);
        }
    }
    for file in modules
        .iter()
        .flat_map(|module| &module.files)
        .filter(|file| file.is_used)
    {
        let name = files::shown(&file.path);
        for block in &file.body.blocks {
            match block.body.get("default") {
                _ if block.kind != "variable" => search.in_body(&block.body, &name),
                Some(default) if search.guessed_key(block.name(), default).is_some() => search.add(
                    format!("var.{} (default in {name})", block.name()),
                    OF_INPUT,
                ),
                _ => {}
            }
        }
    }
    Ok(search.spots)
}

struct Search<'a> {
    masker: &'a Masker,
    marked: MarkedSecrets,
    spots: Vec<BlindSpot>,
}

impl Search<'_> {
    fn add(&mut self, place: String, advice: &'static str) {
        self.spots.push(BlindSpot {
            kind: "undeclared",
            place,
            advice,
        });
    }

    fn in_body(&mut self, body: &Body, file: &str) {
        for (at, (name, expr)) in body.attributes.iter().enumerate() {
            if let Some(key) = self.guessed_key(name, expr) {
                let key = shown_key(self.masker, if key.is_empty() { name } else { key });
                let line = body.lines.get(at).map(|line| format!(":{line}"));
                self.add(
                    format!("{key} in {file}{}", line.unwrap_or_default()),
                    OF_LITERAL,
                );
            }
        }
        body.blocks
            .iter()
            .for_each(|block| self.in_body(&block.body, file));
    }

    /// The key above the first such literal. A key says nothing of a function's arguments, or of a piece of a text.
    fn guessed_key<'e>(&self, key: &'e str, expr: &'e Expr) -> Option<&'e str> {
        let any =
            |key, exprs: &'e [Expr]| exprs.iter().find_map(|expr| self.guessed_key(key, expr));
        match expr {
            Expr::Literal(value) | Expr::OddNumber(value) => self
                .is_only_guessed(key, scalar_text(value)?)
                .then_some(key),
            Expr::List(items) => any(key, items),
            Expr::Choice(parts) => any(key, &parts[1..]),
            Expr::Object(entries) => {
                let mut entries = entries
                    .iter()
                    .map(|(key, value)| (key.as_str().unwrap_or_default(), value));
                let name = name_of_pair(entries.clone()).and_then(|(_, name)| name.as_str());
                entries.find_map(|(key, value)| {
                    self.guessed_key(name.filter(|_| is_a_pairs_value(key)).unwrap_or(key), value)
                })
            }
            Expr::Template(parts) | Expr::Call(_, parts) => any("", parts),
            Expr::For(each) => self
                .guessed_key("", &each.collection)
                .or_else(|| self.guessed_key("", &each.element)),
            Expr::Access(inner, _) => self.guessed_key("", inner),
            _ => None,
        }
    }

    /// Of the text as a plan would print it.
    fn is_only_guessed(&self, key: &str, text: &str) -> bool {
        let printed = match key.is_empty() || text.contains('\n') {
            true => text.to_owned(),
            false => format!("{} = {}\n", Value::from(key), Value::from(text)),
        };
        let unmarked = Stream::mask(&self.marked.redactor, &printed);
        let reasons = Stream::new(self.masker.redactor(), false).reasons_in(unmarked.as_bytes());
        reasons.into_iter().any(|reason| match reason {
            MaskReason::Secret(index) => self
                .masker
                .inspect(|inventory| inventory.secrets()[index].authority == Authority::Guessed),
            source => matches!(source, MaskReason::Guess { .. }),
        })
    }
}
