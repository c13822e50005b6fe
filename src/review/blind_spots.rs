//! What tfsafe can't hold or mask here.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::policy::providers;
use crate::redact::masker::Masker;
use crate::sources::Receivers;
use crate::store::secret::{Evidence, Rule};
use crate::terraform::Address;

/// Its place is not yet fit to print.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlindSpot {
    pub kind: &'static str,
    #[serde(rename = "where")]
    pub place: String,
    pub advice: &'static str,
}

pub fn find(receivers: &Receivers, masker: &Masker, has_plan: bool) -> Vec<BlindSpot> {
    let mut spots = BTreeSet::new();
    let mut add = |kind, place: &str, advice| {
        spots.insert(BlindSpot {
            kind,
            place: place.to_owned(),
            advice,
        })
    };
    for address in receivers.addresses() {
        match Address::parse(address)
            .in_module()
            .split('.')
            .collect::<Vec<_>>()[..]
        {
            ["ephemeral", ..] => add(
                "ephemeral",
                address,
                "its values are in no file, so only those that look generated are masked; give the others with --mask-env or --mask-file",
            ),
            ["data", kind, _] if !has_plan && providers::type_suggests_secret(kind) => add(
                "data_source",
                address,
                "an apply without a saved plan does not learn what it reads anew; apply a saved plan, or use --plan-first",
            ),
            _ => false,
        };
    }
    masker.inspect(|store| {
        let counted = || store.secrets().iter().filter(|secret| secret.evidence >= Evidence::Marked);
        let everywhere: FxHashSet<&String> = counted().filter(|secret| secret.everywhere > 0).map(|secret| secret.origin.expose()).collect();
        for origin in counted().filter(|secret| secret.rule != Rule::Hidden && secret.in_place > 0).map(|secret| secret.origin.expose()).filter(|origin| !everywhere.contains(origin)) {
            add("ordinary", origin, "it is too ordinary to mask everywhere; if it is a password, choose a generated one");
        }
    });
    for rule in masker.policy.allowances.unused() {
        add(
            "allow",
            &rule,
            "it matches nothing here; correct it or remove it",
        );
    }
    spots.into_iter().collect()
}
