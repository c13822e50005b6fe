//! What a run needs to know of the root module, besides its secrets.

use std::env;

use rustc_hash::FxHashSet;

use super::variable_claims::VariableClaims;
use crate::config::{Assignments, Block, Evaluated, Expr, Link, Module, ROOT, Traced, is_constant};
use crate::terraform::{Backend, Invocation};

/// A required variable that has no value yet.
#[derive(Clone)]
pub struct MissingVariable {
    pub name: String,
    pub description: Option<String>,
    pub is_sensitive: bool,
    pub type_name: Option<String>,
    /// OpenTofu needs it to read the state or find a module, so a helper call does too.
    pub is_early: bool,
}

pub struct Project {
    pub backend: Backend,
    /// As the configuration alone has it, if that takes no variable and no provider.
    pub plain_backend: Option<Backend>,
    pub has_files: bool,
    pub is_encrypted: bool,
    /// Encryption, the backend or a module's source needs variables, so every command takes them.
    pub reads_variables_early: bool,
    /// The apply of a saved plan needs the flags for variables again: one is ephemeral, or they
    /// override the environment.
    pub repeats_variables: bool,
    /// In the order in which Terraform asks. Empty if a file is broken, as Terraform then stops.
    pub missing: Vec<MissingVariable>,
    pub variables: VariableClaims,
}

/// The blocks inside the root module's `terraform` blocks.
fn settings(root: &Module) -> impl Iterator<Item = &Block> {
    let used = root.blocks("terraform").filter(|(file, _)| file.is_used);
    used.flat_map(|(_, block)| &block.body.blocks)
}

fn declared_backend(block: &Block) -> Option<Backend> {
    let kind = match &*block.kind {
        "backend" | "state_store" => block.name(),
        "cloud" => "cloud",
        _ => return None,
    };
    let config = Some(block.body.to_json());
    Some(Backend {
        kind: kind.to_owned(),
        config,
    })
}

fn last_declared(root: &Module) -> Option<Backend> {
    settings(root).filter_map(declared_backend).last()
}

pub fn find_backend(root: &Module, invocation: &Invocation) -> Backend {
    // The other backends can't be used before `init` has recorded them.
    let declared = last_declared(root).map(|backend| match &*backend.kind {
        "local" => backend,
        kind => Backend::named(kind),
    });
    Backend::find(invocation, declared)
}

/// The settings that the engine works out before any plan, by the kind of their block.
const EARLY_SETTINGS: [(&str, &[&str]); 3] = [
    (
        "terraform",
        &["backend", "cloud", "encryption", "state_store"],
    ),
    ("module", &["source", "version"]),
    ("provider", &["for_each"]),
];

fn has_early_expressions(modules: &[Module]) -> bool {
    let mut has_any = false;
    for block in
        settings(&modules[ROOT]).filter(|block| EARLY_SETTINGS[0].1.contains(&&*block.kind))
    {
        block
            .body
            .visit(&mut |_, value| has_any |= !is_constant(value));
    }
    let is_worked_out = |block: &Block, keys: &[&str]| {
        keys.iter()
            .filter_map(|key| block.body.get(key))
            .any(|value| !is_constant(value))
    };
    let has_one = |module: &Module| {
        EARLY_SETTINGS[1..].iter().any(|(kind, keys)| {
            module
                .blocks(kind)
                .any(|(_, block)| is_worked_out(block, keys))
        })
    };
    has_any || modules.iter().any(has_one)
}

/// The root variables that go into the early settings.
pub fn early_variables(
    Evaluated {
        traces, instances, ..
    }: &Evaluated,
) -> FxHashSet<String> {
    let settings = instances.iter().flat_map(|instance| {
        let keys = EARLY_SETTINGS
            .iter()
            .filter(|(kind, _)| *kind == instance.block.kind)
            .flat_map(|(_, keys)| *keys);
        keys.filter_map(|key| instance.arguments.get(key))
    });
    let upstream = traces.upstream(settings.flat_map(Traced::traces), |_| true);
    let names = upstream.filter_map(|trace| match traces.link(trace) {
        Link::Named {
            name,
            is_root_variable: true,
        } => Some(name.to_string()),
        _ => None,
    });
    names.collect()
}

impl Project {
    pub fn new(
        modules: &[Module],
        given: &Assignments,
        backend: Backend,
        claims: VariableClaims,
        early_variables: FxHashSet<String>,
    ) -> Self {
        let root = &modules[ROOT];
        let variables = root.variables();
        let is_encrypted = settings(root).any(|block| block.kind == "encryption")
            || env::var_os("TF_ENCRYPTION").is_some();
        let has_constants = root
            .blocks("variable")
            .any(|(_, block)| block.body.get("const").is_some_and(Expr::is_true));
        let reads_variables_early = has_early_expressions(modules) || is_encrypted || has_constants;
        let is_intact = root.files.iter().all(|file| file.fault.is_none());
        let missing = variables.iter().filter(|(name, variable)| {
            is_intact
                && variable.is_used
                && variable.defaults.is_empty()
                && !given.contains_key(**name)
        });
        let missing = missing.map(|(name, variable)| MissingVariable {
            name: (*name).to_owned(),
            description: variable.description.map(str::to_owned),
            is_sensitive: variable.is_sensitive,
            type_name: variable.type_name().map(str::to_owned),
            is_early: early_variables.contains(*name),
        });
        let overrides_environment = given.values().any(|values| {
            values.len() > 1
                && values
                    .iter()
                    .any(|given| given.source.starts_with("TF_VAR_"))
        });
        let needs_more =
            reads_variables_early || settings(root).any(|block| block.kind == "state_store");
        Self {
            backend,
            plain_backend: last_declared(root).filter(|_| !needs_more),
            has_files: root.files.iter().any(|file| file.is_used),
            is_encrypted,
            reads_variables_early,
            repeats_variables: overrides_environment
                || variables.values().any(|variable| variable.is_ephemeral),
            missing: missing.collect(),
            variables: claims,
        }
    }
}
