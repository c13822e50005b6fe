//! What the root module's variables are given, and which of them are marked.

use std::iter;
use std::sync::Arc;

use super::variable_claims::VariableClaims;
use crate::config::{Assignments, Expr, GivenValue, Module, to_value};
use crate::inventory::Origin;
use crate::policy::{Candidate, Claim};

pub fn claim_marked_variables(
    root: &Module,
    given: &Assignments,
    is_marked: &dyn Fn(&str) -> bool,
    claims: &mut VariableClaims,
) {
    let declared = root.variables();
    for name in declared
        .keys()
        .copied()
        .chain(given.keys().map(String::as_str))
    {
        if is_marked(name)
            || declared
                .get(name)
                .is_some_and(|variable| variable.is_marked())
        {
            claims.add(name, Claim::Declared, name, iter::empty());
        }
    }
}

/// Every value of every root variable, overridden ones too.
pub fn of_root_variables(
    root: &Module,
    given: &Assignments,
    claims: &VariableClaims,
) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for (name, variable) in root.variables() {
        for (path, default) in &variable.defaults {
            let value = match default {
                Expr::Data(value) => Arc::clone(value),
                code => Arc::new(to_value(code)),
            };
            candidates.extend(claims.candidates_from(name, Origin::of_default(name, path), &value));
        }
        if variable.has_optional_attributes() {
            candidates.extend(claims.candidates(
                name,
                "default of an optional attribute",
                &variable.optional_defaults().into(),
            ));
        }
    }
    for (name, values) in given {
        candidates.extend(
            values
                .iter()
                .flat_map(|GivenValue { source, value }| claims.candidates(name, source, value)),
        );
    }
    candidates
}
