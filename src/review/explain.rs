//! The legend of `--explain`: for each masked place its origin, its rule, and the option that shows it alone.

use std::collections::BTreeSet;

use anyhow::Result;

use super::paths::printable;
use super::remedies::{Remedies, Remedy, remedy_options};
use crate::inventory::{Inventory, Rule};
use crate::notice;
use crate::redact::{Legend, MaskReason, Masker};

/// Why a place is masked.
pub struct Explanation {
    /// It is not yet fit to print.
    pub origin: String,
    pub rule: Rule,
}

impl Explanation {
    pub fn of(reason: MaskReason, inventory: &Inventory) -> Self {
        let rule = match reason {
            MaskReason::Secret(index) => {
                let secret = &inventory.secrets()[index];
                return Self {
                    origin: secret.origin.text(),
                    rule: secret.rule,
                };
            }
            MaskReason::Mirror(_) | MaskReason::HiddenLeaf(_) => Rule::Hidden,
            MaskReason::Pattern => Rule::Given,
            MaskReason::Guess { .. } => Rule::Guessed,
            MaskReason::Caution(_) | MaskReason::Several(_) => Rule::Suspected,
        };
        Self {
            origin: reason.describe().to_owned(),
            rule,
        }
    }
}

/// The first of the `reasons` that has the strongest rule.
fn strongest(reasons: &BTreeSet<MaskReason>, inventory: &Inventory) -> Option<Explanation> {
    let all = reasons
        .iter()
        .map(|&reason| Explanation::of(reason, inventory));
    all.rev().max_by_key(|explanation| explanation.rule)
}

/// Ends the output of a command that masks, if `--explain` is on.
pub fn print_legend(masker: &Masker) {
    let redactor = masker.redactor();
    let Some(legend) = &redactor.options.legend else {
        return;
    };
    match lines(masker, legend) {
        Ok(lines) if lines.is_empty() => notice::say("nothing was masked"),
        Ok(lines) => notice::say(format_args!(
            "why each value was masked:\n{}",
            lines.join("\n")
        )),
        Err(error) => notice::warn(format_args!("can't explain what was masked: {error:#}")),
    }
}

fn lines(masker: &Masker, legend: &Legend) -> Result<Vec<String>> {
    let mut explanations = Vec::new();
    let mut remedies: Vec<Vec<Remedy>> = Vec::new();
    masker.inspect(|inventory| {
        let all = Remedies::new(&masker.policy, inventory);
        for reasons in legend.places() {
            explanations.extend(strongest(&reasons, inventory));
            remedies.push(all.for_place(&reasons, legend));
        }
    });
    let options = remedy_options(masker, &remedies)?;
    let origins = Vec::from_iter(explanations.iter().map(|one| one.origin.as_str()));
    let origins = printable(masker, &origins)?;
    let line = |(index, explanation): (usize, &Explanation)| {
        format!(
            "[{}] {}; rule: {}; shown by: {}",
            legend.first_number() + index,
            origins[index],
            explanation.rule.name(),
            options[index]
        )
    };
    Ok(explanations.iter().enumerate().map(line).collect())
}
