//! The legend of `--explain`: for each masked place its origin, its rule, and what would show it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::paths::printable;
use crate::inventory::{Allow, Inventory, Rule, Secret};
use crate::notice;
use crate::policy::Policy;
use crate::redact::{KeyNumber, Legend, MaskReason, Masker};

const NO_GUESS: &str = "--no-guess";
const OFF: &str = "--off";

/// What must change for a masked text to show.
#[derive(Clone, PartialEq)]
pub enum Remedy {
    /// A name or address, not yet fit to print.
    Allow(String),
    Option(&'static str),
}

/// Its origin is not yet fit to print.
struct Explanation {
    origin: String,
    rule: Rule,
    remedies: Vec<Remedy>,
}

/// For the secret with this index, and for those that would mask the same text in its stead.
pub fn remedies(policy: &Policy, inventory: &Inventory, index: usize) -> Vec<Remedy> {
    let secret = &inventory.secrets()[index];
    let frees_value = matches!(secret.allow, Allow::Value(_) | Allow::DeclaredVariable(_));
    let twins = inventory.twins(index).filter(|twin| {
        !frees_value
            || matches!(
                twin.allow,
                Allow::Declaration(_) | Allow::DeclaredVariable(_) | Allow::Nothing
            )
    });
    let remedy = |secret: &Secret| match &secret.allow {
        Allow::Nothing | Allow::OwnKey => Remedy::Option(OFF),
        Allow::Key(name)
            if name.expose().is_empty() || !policy.shows_key(name.expose(), &inventory.known) =>
        {
            Remedy::Option(NO_GUESS)
        }
        Allow::Key(name)
        | Allow::Value(name)
        | Allow::Declaration(name)
        | Allow::DeclaredVariable(name) => Remedy::Allow(name.expose().clone()),
    };
    [secret].into_iter().chain(twins).map(remedy).collect()
}

fn explanation(
    reason: MaskReason,
    policy: &Policy,
    inventory: &Inventory,
    legend: &Legend,
) -> Explanation {
    let allow = |key: KeyNumber, otherwise| match legend.key(key).expose() {
        key if key.is_empty() => Remedy::Option(otherwise),
        key => Remedy::Allow(key.clone()),
    };
    let (rule, remedy) = match reason {
        MaskReason::Secret(index) => {
            let secret = &inventory.secrets()[index];
            return Explanation {
                origin: secret.origin.text(),
                rule: secret.rule,
                remedies: remedies(policy, inventory, index),
            };
        }
        MaskReason::Mirror(key) | MaskReason::HiddenLeaf(key) => (Rule::Hidden, allow(key, OFF)),
        MaskReason::Pattern => (Rule::Given, Remedy::Option(OFF)),
        MaskReason::Guess { key, .. } => (Rule::Guessed, allow(key, NO_GUESS)),
        MaskReason::Caution(_) | MaskReason::Several(_) => (Rule::Suspected, Remedy::Option(OFF)),
    };
    Explanation {
        origin: reason.describe().to_owned(),
        rule,
        remedies: vec![remedy],
    }
}

/// Each list of remedies as options that can be typed. No name in them gives a secret away.
pub fn remedy_options(masker: &Masker, lists: &[Vec<Remedy>]) -> Result<Vec<String>> {
    let names = lists.iter().flatten().filter_map(|remedy| match remedy {
        Remedy::Allow(name) => Some(name.as_str()),
        _ => None,
    });
    let mut names = printable(masker, &names.collect::<Vec<_>>())?.into_iter();
    let replacement = masker.redactor().options.replacement.text().to_owned();
    let mut option = |remedy: &Remedy| match remedy {
        Remedy::Allow(_) => {
            let name = names.next().unwrap_or_default();
            let glob = if replacement.is_empty() {
                name
            } else {
                name.replace(&replacement, "*")
            };
            match shlex::try_quote(&glob) {
                Ok(quoted) if glob != "*" && !glob.contains(char::is_control) => {
                    let joint = if glob.starts_with('-') { '=' } else { ' ' };
                    format!("--allow{joint}{quoted}")
                }
                _ => OFF.to_owned(),
            }
        }
        Remedy::Option(option) => (*option).to_owned(),
    };
    let of_list = |remedies: &Vec<Remedy>| {
        let mut options: Vec<String> = remedies.iter().map(&mut option).collect();
        options.sort();
        options.dedup();
        if options.iter().any(|option| option == OFF) {
            OFF.to_owned()
        } else {
            options.join(" ")
        }
    };
    Ok(lists.iter().map(of_list).collect())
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
    let places: Vec<Vec<Explanation>> = masker.inspect(|inventory| {
        let explanations = |reasons: BTreeSet<MaskReason>| {
            reasons
                .into_iter()
                .map(|reason| explanation(reason, &masker.policy, inventory, legend))
                .collect()
        };
        legend.places().into_iter().map(explanations).collect()
    });
    let remedies = places.iter().map(|explanations| {
        explanations
            .iter()
            .flat_map(|explanation| explanation.remedies.clone())
            .collect()
    });
    let options = remedy_options(masker, &remedies.collect::<Vec<_>>())?;
    let strongest: Vec<&Explanation> = places
        .iter()
        .filter_map(|explanations| {
            explanations
                .iter()
                .rev()
                .max_by_key(|explanation| explanation.rule)
        })
        .collect();
    let origins = printable(
        masker,
        &strongest
            .iter()
            .map(|explanation| explanation.origin.as_str())
            .collect::<Vec<_>>(),
    )?;
    let line = |(index, explanation): (usize, &&Explanation)| {
        format!(
            "[{}] {}; rule: {}; shown by: {}",
            legend.first_number() + index,
            origins[index],
            explanation.rule.name(),
            options[index]
        )
    };
    Ok(strongest.iter().enumerate().map(line).collect())
}
