//! `tfsafe secrets`: what would be masked and why, never a value.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use crate::cli::output::{print, print_json};
use crate::files;
use crate::inventory::{Authority, Rule};
use crate::policy::Reach;
use crate::redact::Masker;
use crate::review::{Remedies, Remedy, printable, printable_origins, remedy_options};
use crate::run::RunContext;

/// All but `secrets` is there only with `--explain`.
#[derive(Serialize)]
struct Listing {
    secrets: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spared: Option<BTreeSet<SparedRow>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settings_files: Option<Vec<String>>,
}

#[derive(Serialize)]
struct Row {
    origin: String,
    reason: &'static str,
    masked: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shown_by: Option<String>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct SparedRow {
    origin: String,
    rule: &'static str,
}

/// The strongest that is known of the secrets of one origin.
struct Summary {
    authority: Authority,
    rule: Rule,
    reach: Reach,
    remedies: Vec<Remedy>,
}

pub fn run_secrets(context: &RunContext, as_json: bool) -> Result<u8> {
    let masker = &*context.masker;
    let explains = masker.redactor().options.legend.is_some();
    let listing = Listing {
        secrets: rows(masker, explains)?,
        spared: explains.then(|| spared_rows(masker)).transpose()?,
        settings_files: explains.then(|| {
            context
                .settings_files
                .iter()
                .map(|path| files::shown(path))
                .collect()
        }),
    };
    if as_json {
        print_json(&listing)?
    } else {
        print(&describe(&listing))?
    }
    Ok(0)
}

/// One row stands for all the values of an origin, so the rows give no count away.
fn rows(masker: &Masker, explains: bool) -> Result<Vec<Row>> {
    let mut summaries: BTreeMap<String, Summary> = BTreeMap::new();
    let origins = printable_origins(masker)?;
    masker.inspect(|inventory| {
        let remedies = Remedies::new(&masker.policy, inventory);
        for (index, (secret, origin)) in inventory.secrets().iter().zip(origins).enumerate() {
            if secret.everywhere + secret.in_place == 0 {
                continue;
            }
            let summary = summaries.entry(origin).or_insert(Summary {
                authority: secret.authority,
                rule: secret.rule,
                reach: Reach::InPlace,
                remedies: Vec::new(),
            });
            summary.authority = summary.authority.max(secret.authority);
            summary.rule = summary.rule.max(secret.rule);
            let reach = match secret.rule {
                _ if secret.everywhere == 0 => Reach::InPlace,
                Rule::Setting => Reach::Downstream,
                _ => Reach::Everywhere,
            };
            summary.reach = summary.reach.max(reach);
            if explains {
                summary.remedies.extend(remedies.for_origin(index));
            }
        }
    });
    // The other state is not read for a list, so it is not known whether these are sensitive there.
    let unconfirmed = masker.redactor().unconfirmed.clone();
    let origins = Vec::from_iter(unconfirmed.origins.iter().map(|(_, origin)| origin.text()));
    for origin in printable(masker, &origins)? {
        summaries.entry(origin).or_insert(Summary {
            authority: Authority::Suspected,
            rule: Rule::Part,
            reach: Reach::Everywhere,
            remedies: Vec::new(),
        });
    }
    let remedies: Vec<_> = summaries
        .values()
        .map(|summary| summary.remedies.clone())
        .collect();
    let row = |((origin, summary), options): ((_, Summary), _)| Row {
        origin,
        reason: summary.authority.word(),
        masked: match summary.reach {
            Reach::Everywhere => "everywhere",
            Reach::Downstream => "downstream",
            Reach::InPlace | Reach::Nowhere => "in place",
        },
        rule: explains.then(|| summary.rule.name()),
        shown_by: explains.then_some(options),
    };
    let options = remedy_options(masker, &remedies)?;
    Ok(summaries.into_iter().zip(options).map(row).collect())
}

fn spared_rows(masker: &Masker) -> Result<BTreeSet<SparedRow>> {
    let (places, rules): (Vec<String>, Vec<Rule>) = masker.inspect(|inventory| {
        let spared = inventory.spared().iter().map(|spared| {
            let mut place = spared.origin.text();
            let key = spared.key.expose();
            let adds_nothing = key.is_empty() || spared.origin.names(key);
            if !adds_nothing && masker.policy.shows_key(key, &inventory.known) {
                place += &format!(", part {key}");
            }
            (place, spared.rule)
        });
        spared.unzip()
    });
    let places = printable(masker, &places)?;
    Ok(places
        .into_iter()
        .zip(rules)
        .map(|(origin, rule)| SparedRow {
            origin,
            rule: rule.name(),
        })
        .collect())
}

fn describe(
    Listing {
        secrets,
        spared,
        settings_files,
    }: &Listing,
) -> String {
    let cells = secrets.iter().map(|row| {
        let explanation = row.rule.into_iter().chain(row.shown_by.as_deref());
        [&*row.origin, row.reason, row.masked]
            .into_iter()
            .chain(explanation)
            .collect()
    });
    let mut text = table(
        &["ORIGIN", "WHY", "MASKED", "RULE", "SHOWN BY"],
        cells.collect(),
        "No secrets are known here.",
    );
    if let Some((spared, files)) = spared.as_ref().zip(settings_files.as_ref()) {
        let cells = spared.iter().map(|row| vec![&*row.origin, row.rule]);
        text += &format!(
            "\n{}",
            table(&["SPARED", "RULE"], cells.collect(), "Nothing was spared.")
        );
        let cells = files.iter().map(|file| vec![file.as_str()]);
        text += &format!(
            "\n{}",
            table(
                &["SETTINGS FILE"],
                cells.collect(),
                "No settings file was read."
            )
        );
    }
    text
}

/// It has as many columns as its rows have cells.
fn table<'a>(headings: &[&'a str], mut rows: Vec<Vec<&'a str>>, if_empty: &str) -> String {
    /// One long address should not push every other row's columns off the screen.
    const WIDEST: usize = 60;
    let Some(columns) = rows.first().map(Vec::len) else {
        return format!("{if_empty}\n");
    };
    rows.insert(0, headings[..columns].to_vec());
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(WIDEST)
    };
    let widths: Vec<usize> = (0..columns).map(width).collect();
    let line = |row: &Vec<&str>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
