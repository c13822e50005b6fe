//! Where a secret appears outside a sensitive attribute, which of those places the team accepts, and
//! what tfsafe can't see.

mod acceptance;
mod advice;
mod blind_spots;
mod exposures;
mod marked_secrets;
mod text;
mod undeclared;

pub use self::acceptance::Acceptance;
pub use self::exposures::{Exposure, find_exposures};

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use self::blind_spots::BlindSpot;
use super::paths::make_printable;
use crate::config::Module;
use crate::redact::Masker;
use crate::sources::RecordReader;

/// It is fit to print.
#[derive(Serialize)]
pub struct Audit {
    exposures: Vec<Exposure>,
    accepted: Vec<Exposure>,
    blind_spots: BTreeSet<BlindSpot>,
    /// The value of `accept` with which it would pass, if it does not.
    #[serde(skip)]
    to_accept: Vec<String>,
}

impl Audit {
    pub fn new(
        mut exposures: Vec<Exposure>,
        modules: &[Module],
        has_plan: bool,
        acceptance: &Acceptance,
        (reader, masker): (RecordReader, &Masker),
    ) -> Result<Self> {
        let of_exposures = exposures
            .iter_mut()
            .flat_map(|found| [&mut found.address, &mut found.origin]);
        make_printable(masker, of_exposures.collect())?;
        let places: Vec<String> = exposures.iter().map(Exposure::place).collect();
        let (used, unused) = acceptance.used_and_unused(&places);
        let (accepted, exposures): (Vec<_>, Vec<_>) = exposures
            .into_iter()
            .partition(|found| acceptance.has(&found.place()));

        let mut spots = blind_spots::find(reader, masker, has_plan, unused);
        spots.extend(undeclared::find(modules, reader.0.sources, masker)?);
        make_printable(
            masker,
            spots.iter_mut().map(|spot| &mut spot.place).collect(),
        )?;

        let failing = exposures.iter().filter(|found| found.can_be_fixed());
        let mut to_accept =
            Vec::from_iter(failing.map(|found| Acceptance::glob_of(&found.place())));
        to_accept.dedup();
        if !to_accept.is_empty() {
            to_accept.splice(..0, used.into_iter().map(str::to_owned));
        }
        let blind_spots = spots.into_iter().collect();
        Ok(Self {
            exposures,
            accepted,
            blind_spots,
            to_accept,
        })
    }

    pub fn fails(&self) -> bool {
        self.exposures.iter().any(Exposure::can_be_fixed)
    }
}
