//! The places where a given, declared or marked secret stands without a mark.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use super::paths::shown_path;
use crate::policy::{Allowances, Policy, providers};
use crate::redact::masker::Masker;
use crate::redact::redactor::Redactor;
use crate::redact::span::Source;
use crate::redact::stream::Stream;
use crate::sources::{Position, Receivers};
use crate::store::ledger::Store;
use crate::store::secret::Evidence;
use crate::syntax::leaves::Step;
use crate::terraform::{Address, EVERY, Marks, Mode, Object, Record, Role};
use crate::value::scalar_text;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Argument,
    Output,
    Key,
    Mirror,
}

/// Its texts are not yet fit to print.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exposure {
    pub kind: Kind,
    pub address: String,
    pub path: String,
    pub origin: String,
    pub advice: String,
}

struct Search<'a> {
    /// It knows the secrets that count, and guesses nothing.
    redactor: Arc<Redactor>,
    masker: &'a Masker,
    origins: Vec<String>,
    found: Vec<(Vec<Step>, Source)>,
}

pub fn find(record: &Record, receivers: &Receivers, masker: &Masker) -> Result<Vec<Exposure>> {
    let mut sure = Store::default();
    let origins = masker.inspect(|store| {
        let counted = store.targets().iter().filter(|target| {
            store.evidence(target) >= Evidence::Marked && !target.reach.is_in_place()
        });
        counted
            .map(|target| {
                let (secret, text) = (
                    &store.secrets()[target.secret],
                    vec![(target.text.expose().clone(), target.reach.clone())],
                );
                sure.add(secret.clone(), text)?;
                Ok(secret.origin.expose().clone())
            })
            .collect::<Result<_>>()
    })?;
    let blank = Redactor::new(
        Arc::new(Policy::new(false, Allowances::default())),
        Arc::clone(&masker.redactor().options),
    );
    let mut search = Search {
        redactor: Arc::new(blank.caught_up(&sure)?.unwrap_or(blank)),
        masker,
        origins,
        found: Vec::new(),
    };

    // A change tells more than the state that it starts from.
    let changed: FxHashSet<&str> = record
        .objects
        .iter()
        .filter(|object| object.role == Role::Change)
        .map(|object| &*object.address)
        .collect();
    let mut exposures = BTreeMap::new();
    for object in record.objects.iter().filter(|object| {
        object.role == Role::Change
            || object.role == Role::State && !changed.contains(&*object.address)
    }) {
        let position = receivers.position(&Address::parse(&object.address));
        // The engine hides a value if either side is marked.
        let marks: Vec<&Marks> = object.sides().map(|side| &side.marks).collect();
        search.found.extend(
            search
                .source_in(&object.address)
                .map(|source| (vec![Step::Key("for_each".into())], source)),
        );
        for side in object.after.iter().chain(&object.before) {
            search.visit(&side.value()?, &marks, &mut Vec::new());
        }
        for (path, source) in mem::take(&mut search.found) {
            let exposure = search.describe(object, position, &path, source);
            exposures
                .entry((
                    exposure.kind,
                    exposure.address.clone(),
                    exposure.path.clone(),
                ))
                .or_insert(exposure);
        }
    }
    Ok(exposures.into_values().collect())
}

impl Search<'_> {
    fn source_in(&self, text: &str) -> Option<Source> {
        Stream::new(Arc::clone(&self.redactor), false)
            .sources_in(text.as_bytes())
            .into_iter()
            .min()
    }

    fn visit(&mut self, value: &Value, marks: &[&Marks], path: &mut Vec<Step>) {
        if marks.iter().any(|marks| marks.is_whole) {
            return;
        }
        let mut enter = |search: &mut Self, name: &str, step: Step, inner: &Value| {
            let below: Vec<&Marks> = marks
                .iter()
                .flat_map(|marks| [name, EVERY].map(|name| marks.inside.get(name)))
                .flatten()
                .collect();
            let in_key = matches!(step, Step::Key(_))
                .then(|| search.source_in(name))
                .flatten();
            path.push(step);
            search
                .found
                .extend(in_key.map(|source| (path.clone(), source)));
            if !search.masker.policy.allowances.has_name(name) {
                search.visit(inner, &below, path);
            }
            path.pop();
        };
        match value {
            Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
                enter(self, &index.to_string(), Step::Item(index, None), item)
            }),
            Value::Object(entries) => entries
                .iter()
                .for_each(|(key, item)| enter(self, key, Step::Key((**key).into()), item)),
            scalar => self.found.extend(
                scalar_text(scalar)
                    .and_then(|text| self.source_in(text))
                    .map(|source| (path.clone(), source)),
            ),
        }
    }

    fn describe(
        &self,
        object: &Object,
        position: Option<&Position>,
        path: &[Step],
        source: Source,
    ) -> Exposure {
        let attribute = match path.first() {
            Some(Step::Key(key)) if object.mode != Mode::Output => key,
            _ => "value",
        };

        let argument = position.and_then(|position| {
            position
                .arguments
                .iter()
                .find(|(name, _)| name == attribute)
        });
        let is_copy = providers::mirror(object.resource_type().as_bytes())
            .is_some_and(|mirror| mirror.copy[0] == attribute);
        let kind = match attribute {
            _ if object.mode == Mode::Output => Kind::Output,
            "for_each" | "id" => Kind::Key,
            // Without its configuration, only a provider's known copies can be told from arguments.
            _ if argument.is_some()
                || position.is_none() && !is_copy && object.mode == Mode::Managed =>
            {
                Kind::Argument
            }
            _ => Kind::Mirror,
        };
        let mend = match (kind, attribute) {
            (Kind::Argument, _) => "wrap the value in sensitive(), or drop the nonsensitive()",
            (Kind::Output, _) => "add sensitive = true, or take the secret out of the output",
            (Kind::Key, "id") => {
                "the provider makes the id from an argument; keep the secret out of that one"
            }
            (Kind::Key, _) => "key the instances by a name, and look the secret up by that",
            (Kind::Mirror, _) => {
                "the provider computes this; use a write-only argument if it has one, and keep running through tfsafe"
            }
        };
        let line = position.and_then(|position| {
            Some((
                &position.file,
                argument.and_then(|(_, line)| *line).or(position.line)?,
            ))
        });
        Exposure {
            kind,
            address: object.address.clone(),
            path: shown_path(self.masker, path, |_| false),
            origin: match source {
                Source::Secret(index) => self.origins[index].clone(),
                Source::Pattern => "--mask-regex".to_owned(),
                _ => "a secret inside an encoded blob".to_owned(),
            },
            advice: line.map_or(mend.to_owned(), |(file, line)| {
                format!("{file}:{line}: {mend}")
            }),
        }
    }
}
