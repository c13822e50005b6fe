//! The values that are given for variables: in a file, or as text.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

#[derive(Clone)]
pub struct GivenValue {
    /// The file, flag or environment variable.
    pub source: String,
    pub value: Arc<Value>,
}

pub type Assignments = BTreeMap<String, Vec<GivenValue>>;
