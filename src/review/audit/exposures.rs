//! The places outside a sensitive attribute where a given, declared or marked secret has been put.
//!
//! A text that looks generated counts wherever it stands. A word counts only where the configuration puts a
//! secret, under a key that says secret, or where the provider repeats it from such a place. Anywhere else it
//! merely matches.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

use super::advice::{ExposureFacts, Kind};
use super::marked_secrets::MarkedSecrets;
use crate::hidden::Hidden;
use crate::policy::mirror_of_type;
use crate::redact::{MaskReason, Masker, Stream};
use crate::review::paths::{shown_key, shown_path};
use crate::sources::{Exposures, Flags, Found, Position, Sources, entry_point};
use crate::syntax::{Address, Step};
use crate::terraform::{Marks, Mode, Next, Object, Part, Record, Role, walk};

/// Its address and origin are not yet fit to print.
#[derive(Serialize)]
pub struct Exposure {
    pub kind: Kind,
    pub address: String,
    pub path: String,
    pub origin: String,
    pub advice: Advice,
}

pub struct Advice {
    /// The file and line, where the configuration has them.
    pub position: Option<String>,
    pub text: &'static str,
}

impl Advice {
    /// `quote` sets the position off.
    pub fn shown(&self, quote: fn(&str) -> String) -> String {
        let position = self
            .position
            .as_deref()
            .map(|position| quote(position) + ": ");
        position.unwrap_or_default() + self.text
    }
}

impl Serialize for Advice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.shown(str::to_owned).serialize(serializer)
    }
}

impl Exposure {
    /// What `--accept` matches.
    pub fn place(&self) -> String {
        match &*self.path {
            "" => self.address.clone(),
            path => format!("{}.{path}", self.address),
        }
    }

    pub fn can_be_fixed(&self) -> bool {
        self.kind != Kind::Mirror
    }
}

struct Search<'a> {
    marked: MarkedSecrets,
    masker: &'a Masker,
    found: Vec<SecretsAtPath>,
}

/// The secrets at one path of one side of an object.
struct SecretsAtPath {
    path: Vec<Step>,
    reasons: Vec<MaskReason>,
    holder: Holder,
}

/// What has the secrets at a path.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    /// The last key of the path.
    Key,
    Value,
    /// A value that Terraform hides. It is no exposure, but tells what the provider was given.
    MarkedValue,
}

pub fn find_exposures(
    record: &Record,
    sources: &Sources,
    masker: &Masker,
) -> Result<Vec<Exposure>> {
    let receivers = &sources.receivers;
    let mut search = Search {
        marked: MarkedSecrets::new(masker, |matching| !matching.is_in_place())?,
        masker,
        found: Vec::new(),
    };

    // A change tells more than the state that it starts from.
    let changed: FxHashSet<&str> = record
        .objects
        .iter()
        .filter(|object| object.role == Role::Change)
        .map(|object| object.address.as_str())
        .collect();
    let configured = Exposures::new(sources.taint());
    let mut exposures = BTreeMap::new();
    for object in record.objects.iter().filter(|object| {
        object.role == Role::Change
            || object.role == Role::State && !changed.contains(object.address.as_str())
    }) {
        let address = &object.address;
        let position = receivers.position(address);
        let mut places = search.in_object(object)?;
        search.drop_chance_matches(&mut places, address, &configured);
        let kind = |place: &SecretsAtPath| kind_of(object, position, &place.path);
        let in_arguments = places
            .iter()
            .filter(|(place, _)| kind(place) == Kind::Argument);
        let in_arguments: FxHashSet<&MaskReason> =
            in_arguments.flat_map(|(place, _)| &place.reasons).collect();
        for (place, is_old) in &places {
            let (kind, attribute) = (kind(place), attribute_of(object, &place.path));
            let facts = ExposureFacts {
                kind,
                attribute,
                entry_point: &|| entry_point(&configured.arguments(address).at(&place.path)),
                // A module's blocks may be missing only because it is not installed.
                is_old: *is_old || position.is_none() && address.in_module() == address.unkeyed(),
                is_in_key: place.holder == Holder::Key,
                is_in_data_source: object.mode == Mode::Data,
                is_in_argument: place
                    .reasons
                    .iter()
                    .all(|reason| in_arguments.contains(reason)),
            };
            let path = shown_path(masker, &place.path, |_| false);
            let identity = (kind, object.address.clone(), path.clone());
            exposures.entry(identity).or_insert_with(|| Exposure {
                kind,
                address: object.address.to_string(),
                path,
                origin: search.origin(&place.reasons),
                advice: Advice {
                    position: position.and_then(|position| position.of(attribute)),
                    text: facts.advice(),
                },
            });
        }
    }
    Ok(exposures.into_values().collect())
}

fn attribute_of<'p>(object: &Object, path: &'p [Step]) -> &'p str {
    match path.first() {
        Some(Step::Key(key)) if object.mode != Mode::Output => key,
        _ => "value",
    }
}

fn kind_of(object: &Object, position: Option<&Position>, path: &[Step]) -> Kind {
    let attribute = attribute_of(object, path);
    let is_copy = mirror_of_type(object.resource_type().as_bytes())
        .is_some_and(|mirror| mirror.copy[0] == attribute);
    // Without its configuration, only a provider's known copies can be told from arguments.
    let is_argument = position.map_or(!is_copy && object.mode == Mode::Managed, |position| {
        position.arguments.iter().any(|(name, _)| name == attribute)
    });
    match attribute {
        _ if object.mode == Mode::Output => Kind::Output,
        "for_each" | "id" => Kind::Key,
        _ if is_argument => Kind::Argument,
        _ => Kind::Mirror,
    }
}

impl Search<'_> {
    /// Each with whether only the old side has it. The new side comes first.
    fn in_object(&mut self, object: &Object) -> Result<Vec<(SecretsAtPath, bool)>> {
        // The engine hides a value if either side is marked.
        let marks: Vec<&Marks> = object.sides().map(|side| &side.marks).collect();
        let may_return = |path: &[Step]| {
            let path = Vec::from_iter(path.iter().map(Step::in_marks));
            object
                .after
                .as_ref()
                .is_some_and(|after| after.unknown.touches(&path))
        };
        let mut places = Vec::new();
        self.look_in(
            object.address.as_str(),
            &[Step::Key("for_each".into())],
            Holder::Key,
        );
        for (side, is_old) in [(&object.after, false), (&object.before, true)] {
            if let Some(side) = side {
                walk(&side.json, &marks, |part| self.visit(part))?;
                places.extend(mem::take(&mut self.found).into_iter().map(|found| {
                    let is_gone = is_old && !may_return(&found.path);
                    (found, is_gone)
                }));
            }
        }
        self.found.clear();
        Ok(places)
    }

    /// Drops the words that merely match, and then the places that are marked or have nothing left.
    fn drop_chance_matches(
        &self,
        places: &mut Vec<(SecretsAtPath, bool)>,
        address: &Address,
        configured: &Exposures,
    ) {
        let mut given_to_provider = FxHashSet::default();
        for (place, _) in places.iter() {
            if place.holder == Holder::MarkedValue
                || self.gets_secret(place, address, configured) == Some(true)
            {
                given_to_provider.extend(place.reasons.iter().copied());
            }
        }
        places.retain_mut(|(place, _)| {
            let gets_secret = self.gets_secret(place, address, configured);
            place.reasons.retain(|reason| match reason {
                MaskReason::Secret(index) if !self.marked.secrets[*index].is_unmistakable => {
                    gets_secret.unwrap_or_else(|| given_to_provider.contains(reason))
                }
                _ => true,
            });
            place.holder != Holder::MarkedValue && !place.reasons.is_empty()
        });
    }

    /// Whether the configuration puts a secret there, or its key says that it has one. `None` for what the
    /// provider computes, and in a block that has left the configuration.
    fn gets_secret(
        &self,
        place: &SecretsAtPath,
        address: &Address,
        configured: &Exposures,
    ) -> Option<bool> {
        let mut path = Vec::from_iter(Step::keys(&place.path));
        let says_secret = |key: &&str| self.masker.policy.is_secret_key(key);
        if path == ["for_each"] {
            let mut blocks = address.keyed_parts();
            return Some(blocks.any(|block| configured.is_near(&block, &path)));
        } else if place.holder == Holder::Key {
            path.pop();
        } else if path.last().is_some_and(says_secret) {
            return Some(true);
        }
        match configured.find(address, &path, None) {
            Found::Own(place) | Found::Parent(place) if !place.is_empty() => {
                Some(place.flags.intersects(Flags::PRESENT | Flags::LEFT_OUT))
            }
            _ => None,
        }
    }

    fn look_in(&mut self, text: &str, path: &[Step], holder: Holder) {
        let reasons =
            Stream::new(Arc::clone(&self.marked.redactor), false).reasons_in(text.as_bytes());
        if !reasons.is_empty() {
            let path = path.to_vec();
            self.found.push(SecretsAtPath {
                path,
                reasons,
                holder,
            });
        }
    }

    fn visit(&mut self, part: &Part) -> Result<Next> {
        let step = part.path.last();
        if let Some(Step::Key(key)) = step {
            self.look_in(key, part.path, Holder::Key);
        }
        let allow_list = &self.masker.policy.allow_list;
        if part.is_marked {
            self.look_in(part.json, part.path, Holder::MarkedValue);
            return Ok(Next::Skip);
        }
        if step.is_some_and(|step| allow_list.has_name(&step.in_marks())) {
            return Ok(Next::Skip);
        }
        if let Some(text) = part.text()? {
            self.look_in(&text, part.path, Holder::Value);
        }
        Ok(Next::Enter)
    }

    /// As in `var.db (terraform.tfvars), parts password and user`.
    fn origin(&self, reasons: &[MaskReason]) -> String {
        let mut parts: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for reason in reasons {
            let (origin, part) = match reason {
                MaskReason::Secret(index) => {
                    let secret = &self.marked.secrets[*index];
                    (secret.origin.clone(), secret.part.clone())
                }
                MaskReason::Pattern => ("--mask-regex".into(), Hidden::default()),
                _ => ("a secret inside encoded data".into(), Hidden::default()),
            };
            let named = parts.entry(origin.text()).or_default();
            if !part.expose().is_empty() && !origin.names(part.expose()) {
                named.insert(shown_key(self.masker, part.expose()));
            }
        }
        let with_parts =
            |(origin, parts): (String, BTreeSet<String>)| match &Vec::from_iter(parts)[..] {
                [] => origin,
                [only] => format!("{origin}, part {only}"),
                [others @ .., last] => format!("{origin}, parts {} and {last}", others.join(", ")),
            };
        Vec::from_iter(parts.into_iter().map(with_parts)).join("; ")
    }
}
