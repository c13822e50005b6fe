//! What an evaluation is told, besides the configuration.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::value::{Traced, Values};
use crate::config::assignments::Assignments;
use crate::config::hcl;
use crate::config::tree::Expr;
use crate::locking::lock;

/// What a run gives the root module.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// Of each variable's values, the last counts.
    pub given: &'a Assignments,
    /// The variables may have other values, as in a test or a remote run. They are then unknown.
    pub may_be_incomplete: bool,
    /// The variables to take for sensitive, besides those that say so.
    pub is_marked: &'a (dyn Fn(&str) -> bool + Sync),
    pub workspace: Option<&'a str>,
    /// Without one, each attribute of a resource is unknown.
    pub plan: Option<&'a dyn Planned>,
    pub templates: &'a Templates,
}

/// What the configuration takes from a plan.
pub trait Planned: Sync {
    /// The value that was given for a variable of the root module.
    fn variable(&self, name: &str) -> Option<Arc<Value>>;

    /// The instances of a resource in the module instance that has these keys, each with its own key.
    fn instances(
        &self,
        values: &mut Values,
        address: &str,
        module_keys: &[String],
    ) -> Vec<(Option<String>, Traced)>;
}

/// The templates that have been parsed, by their text. Evaluations of one configuration share them, so
/// that each is parsed once.
#[derive(Default)]
pub struct Templates(Mutex<FxHashMap<String, Option<Arc<Expr>>>>);

impl Templates {
    pub(super) fn parse(&self, text: &str) -> Option<Arc<Expr>> {
        let mut all = lock(&self.0);
        if let Some(known) = all.get(text) {
            return known.clone();
        }
        let template = hcl::parse_template(text).map(Arc::new);
        all.insert(text.to_owned(), template.clone());
        template
    }
}
