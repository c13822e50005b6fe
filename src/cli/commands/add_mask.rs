//! `tfsafe add-mask`: registers the secrets with a CI runner, which then masks later steps.

use std::collections::BTreeSet;
use std::env;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::cli::options::Runner;
use crate::cli::output::print;
use crate::policy::Policy;
use crate::run::RunContext;
use crate::store::secret::{Reach, Target};
use crate::syntax::document;

/// The runner masks inside words too, so anything shorter would spoil the log.
const SHORTEST: usize = 6;

pub fn run(
    Runner::Github: &Runner,
    collect: impl FnOnce() -> Result<Arc<RunContext>>,
) -> Result<u8> {
    ensure!(
        env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"),
        "add-mask prints the secrets, so it runs only where GITHUB_ACTIONS=true"
    );
    let context = collect()?;
    context.masker.confirm_all();
    let targets = context.masker.inspect(|store| store.targets().to_vec());
    let texts: BTreeSet<&str> = targets
        .iter()
        .filter(|target| is_distinctive(target))
        .map(|target| target.text.expose().as_str())
        .collect();
    print(
        &texts
            .into_iter()
            .flat_map(registered)
            .map(command)
            .collect::<String>(),
    )?;
    Ok(0)
}

/// The secrets inside a document of several lines are targets of their own.
fn is_distinctive(target: &Target) -> bool {
    match target.reach {
        Reach::Anywhere | Reach::Word => {
            document::parse(target.text.expose()).is_none() || !target.text.expose().contains('\n')
        }
        Reach::Leaves(_) => !target.text.expose().contains('\n'),
        _ => false,
    }
}

/// The runner also masks each line of a value on its own, so a `}` among them would go everywhere.
fn registered(text: &str) -> Vec<&str> {
    let is_long = |line: &&str| {
        line.trim().chars().count() >= SHORTEST
            && !line.starts_with("#!")
            && !Policy::is_plain_word(line.trim())
    };
    let lines = text
        .split(['\r', '\n'])
        .filter(|line| !line.trim().is_empty());
    if lines.clone().all(|line| is_long(&line)) && !text.is_empty() {
        vec![text]
    } else {
        lines.filter(is_long).collect()
    }
}

fn command(text: &str) -> String {
    format!(
        "::add-mask::{}\n",
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    )
}
