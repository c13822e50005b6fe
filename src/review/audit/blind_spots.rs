//! What tfsafe can't hold or mask here, and the settings that do nothing.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::inventory::{Authority, Inventory, Origin, Rule};
use crate::policy::type_suggests_secret;
use crate::redact::Masker;
use crate::sources::RecordReader;
use crate::syntax::Address;

const EPHEMERAL: &str = "tfsafe can't read its values, so only those that look generated are masked; pass the others with --mask-env or --mask-file";
const DATA_SOURCE: &str = "an apply without a saved plan may read a new secret from it that tfsafe does not know; apply a saved plan, or use --plan-first";
const ORDINARY: &str =
    "it is too common to mask everywhere; if it is a password, choose a generated one";
const UNUSED: &str = "it matches nothing here; correct it or remove it";

/// Its place is not yet fit to print.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlindSpot {
    pub kind: &'static str,
    #[serde(rename = "where")]
    pub place: String,
    pub advice: &'static str,
}

pub fn find(
    reader: RecordReader,
    masker: &Masker,
    has_plan: bool,
    unused_accepts: Vec<&str>,
) -> Vec<BlindSpot> {
    let addresses = Vec::from_iter(reader.0.sources.receivers.addresses_with_instances());
    let ephemeral = addresses.iter().filter(|address| address.is_ephemeral());
    let data_sources = addresses
        .iter()
        .filter(|address| address.is_data_source() && !has_plan);
    let all = [
        (
            "ephemeral",
            ephemeral.map(|address| address.to_string()).collect(),
            EPHEMERAL,
        ),
        (
            "data_source",
            with_secrets(data_sources.copied().collect(), reader),
            DATA_SOURCE,
        ),
        ("ordinary", masker.inspect(ordinary_origins), ORDINARY),
        ("allow", masker.policy.allow_list.unused().collect(), UNUSED),
        (
            "accept",
            unused_accepts.into_iter().map(str::to_owned).collect(),
            UNUSED,
        ),
    ];
    let spots = all.into_iter().flat_map(|(kind, places, advice)| {
        places.into_iter().map(move |place| BlindSpot {
            kind,
            place,
            advice,
        })
    });
    spots.collect()
}

/// Those that have a sensitive attribute. Without a schema, the type's name is all that there is to go by.
fn with_secrets(mut data_sources: Vec<&Address>, reader: RecordReader) -> Vec<String> {
    data_sources.retain(|address| !address.is_remote_state());
    let schemas = reader.schemas(&Vec::from_iter(
        data_sources.iter().map(|address| address.kind()),
    ));
    let has_secrets = |address: &&Address| {
        let marks = schemas
            .as_ref()
            .ok()
            .and_then(|schemas| schemas.of_type(address.kind()).ok());
        marks.map_or_else(
            || type_suggests_secret(address.resource_type()),
            |marks| !marks.is_empty(),
        )
    };
    data_sources
        .into_iter()
        .filter(has_secrets)
        .map(|address| address.to_string())
        .collect()
}

fn ordinary_origins(inventory: &Inventory) -> Vec<String> {
    let counted = || {
        inventory
            .secrets()
            .iter()
            .filter(|secret| secret.authority >= Authority::Marked)
    };
    let everywhere = counted().filter(|secret| secret.everywhere > 0);
    let everywhere: FxHashSet<&Origin> = everywhere.map(|secret| &secret.origin).collect();
    let in_place = counted().filter(|secret| secret.rule != Rule::Hidden && secret.in_place > 0);
    let origins = in_place.map(|secret| &secret.origin);
    origins
        .filter(|origin| !everywhere.contains(origin))
        .map(Origin::text)
        .collect()
}
