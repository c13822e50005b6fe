//! The modules that `test` runs in the root's stead, and the secrets that they hand to later runs.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::variables::GivenValues;
use crate::config::{Expr, Module, ROOT, load_test_modules};
use crate::terraform::{Invocation, data_folder};

/// Each with the modules that it calls.
pub fn load_modules_of_tests(
    given: &GivenValues,
    invocation: &Invocation,
    is_tofu: bool,
) -> Result<Vec<Vec<Module>>> {
    let (root, data_folder) = (invocation.folder(), data_folder(invocation));
    let load = |source: &String| load_test_modules(root, source, &data_folder, is_tofu).transpose();
    given.test_modules.iter().filter_map(load).collect()
}

/// The variables that are set from a run, but for those whose output is plainly no secret, and the
/// marked ones whose values only the run can tell.
pub fn secrets_from_runs<'a>(
    given: &GivenValues,
    all: impl Iterator<Item = &'a Vec<Module>>,
) -> FxHashSet<String> {
    let (mut open, mut secret) = (FxHashSet::default(), FxHashSet::default());
    for root in all
        .map(|modules| &modules[ROOT])
        .filter(|_| !given.set_by_runs.is_empty())
    {
        for (_, output) in root.blocks("output") {
            let mut is_secret = output.body.get("sensitive").is_some_and(Expr::is_true);
            output.body.visit(&mut |name, value| {
                value.walk(
                    name,
                    &mut |_, part| {
                        is_secret |=
                            matches!(part, Expr::Call(function, _) if function == "nonsensitive")
                    },
                )
            });
            if is_secret { &mut secret } else { &mut open }.insert(output.name());
        }
    }
    let set = given.set_by_runs.iter();
    let secrets = set.filter(|(_, output)| secret.contains(&**output) || !open.contains(&**output));
    let variables = secrets.map(|(variable, _)| variable);
    variables.chain(&given.unknown_secrets).cloned().collect()
}
