//! What the configuration says of each root variable, for whichever values it turns out to have.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::inventory::Origin;
use crate::policy::{Candidate, Claim};

/// The candidates have no value and no origin yet.
#[derive(Default)]
pub struct VariableClaims(BTreeMap<String, Vec<Candidate>>);

impl VariableClaims {
    /// `key` is the name that the claim is made under, and `route` leads from there to the variable.
    pub fn add<'a>(
        &mut self,
        variable: &'a str,
        claim: Claim,
        key: &str,
        route: impl Iterator<Item = &'a str>,
    ) {
        let name = if claim == Claim::Declared {
            variable
        } else {
            key
        };
        let candidate = Candidate::new(claim, "", name, Value::Null)
            .at(format!("var.{variable}"))
            .through(route.chain([variable]));
        let claims = self.0.entry(variable.to_owned()).or_default();
        // Skip it if an earlier claim is at least as hard to exempt with --allow.
        let covers = |earlier: &Candidate| {
            earlier.claim == candidate.claim
                && earlier.name == candidate.name
                && earlier
                    .route
                    .expose()
                    .iter()
                    .all(|name| candidate.route.expose().contains(name))
        };
        if !claims.iter().any(covers) {
            claims.push(candidate);
        }
    }

    fn of(&self, variable: &str) -> &[Candidate] {
        self.0.get(variable).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, variable: &str) -> bool {
        self.0.contains_key(variable)
    }

    pub fn declared(&self) -> impl Iterator<Item = &String> {
        self.0.keys().filter(|variable| self.is_declared(variable))
    }

    pub fn is_declared(&self, variable: &str) -> bool {
        self.of(variable)
            .iter()
            .any(|claimed| claimed.claim == Claim::Declared)
    }

    pub fn candidates(&self, variable: &str, source: &str, value: &Arc<Value>) -> Vec<Candidate> {
        self.candidates_from(variable, Origin::of_variable(variable, source), value)
    }

    pub fn candidates_from(
        &self,
        variable: &str,
        origin: Origin,
        value: &Arc<Value>,
    ) -> Vec<Candidate> {
        let mut claims = self.of(variable).to_vec();
        // What is declared under its own name needs no guess besides.
        if claims
            .iter()
            .any(|claimed| claimed.claim == Claim::Declared && claimed.route.expose().len() == 1)
        {
            claims.retain(|claimed| claimed.claim == Claim::Declared);
        } else {
            claims.push(
                Candidate::new(Claim::Unmarked, "", variable, Value::Null)
                    .at(format!("var.{variable}")),
            );
        }
        let candidate = |claimed: Candidate| Candidate {
            origin: origin.clone(),
            ..claimed.with_shared_value(value)
        };
        claims.into_iter().map(candidate).collect()
    }
}
