//! The modules of a plan, and what has been worked out of them so far.

use std::iter;
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::value::Exact;
use crate::config::modules::{Module, ROOT};
use crate::config::scalars::FileReader;
use crate::config::tree::{Block, Expr};
use crate::limits;

/// What the configuration takes from a plan.
pub trait Planned {
    /// The value that was given for a variable of the root module.
    fn variable(&self, name: &str) -> Option<Exact>;
    fn workspace(&self) -> &str;
    /// The instances of a resource in the module instance that has these keys, each with its own key.
    fn instances(&self, address: &str, module_keys: &[String]) -> Vec<(Option<String>, Exact)>;
}

pub struct Configuration<'a> {
    pub(super) modules: &'a [Module],
    pub(super) planned: &'a dyn Planned,
    /// By module, and by their address in it. One that a file overrides is `None`.
    pub(super) definitions: FxHashMap<(usize, String), Option<Definition<'a>>>,
    pub(super) instances: Vec<ModuleInstance<'a>>,
    /// By the calling instance, the call's name and the key.
    pub(super) children: FxHashMap<(usize, &'a str, Option<String>), usize>,
    /// By instance and name.
    pub(super) known: FxHashMap<(usize, String), Exact>,
    pub(super) files: FileReader<'a>,
    pub(super) templates: FxHashMap<String, Option<Rc<Expr>>>,
    pub(super) has_old_splat: bool,
    pub(super) depth: usize,
}

#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Local(&'a Expr),
    Block(&'a Block),
}

pub struct ModuleInstance<'a> {
    pub module: usize,
    /// What the addresses of its blocks start with, without instance keys.
    pub prefix: String,
    pub keys: Vec<String>,
    /// Its call, and the scope of that call's arguments.
    pub caller: Option<(&'a Block, Scope)>,
}

/// Where an expression stands.
#[derive(Clone, Default)]
pub struct Scope {
    pub instance: usize,
    /// `each`, `count`, and the variables of loops and templates.
    bindings: Option<Rc<(String, Exact, Self)>>,
    pub is_in_template: bool,
}

impl Scope {
    pub fn of(instance: usize) -> Self {
        Self {
            instance,
            ..Self::default()
        }
    }

    pub fn for_template(&self) -> Self {
        Self {
            is_in_template: true,
            ..Self::of(self.instance)
        }
    }

    pub fn with(&self, name: &str, value: Exact) -> Self {
        let bindings = Some(Rc::new((name.to_owned(), value, self.clone())));
        Self { bindings, ..*self }
    }

    pub fn get(&self, name: &str) -> Option<Exact> {
        let mut all = iter::successors(self.bindings.as_deref(), |own| own.2.bindings.as_deref());
        all.find(|(own, ..)| own == name)
            .map(|(_, value, _)| value.clone())
    }
}

impl<'a> Configuration<'a> {
    pub fn new(modules: &'a [Module], planned: &'a dyn Planned) -> Self {
        let mut definitions = FxHashMap::default();
        for (at, module) in modules.iter().enumerate() {
            let files = module
                .files
                .iter()
                .filter(|file| file.is_used && file.fault.is_none());
            for block in files.flat_map(|file| &file.body.blocks) {
                let locals = block
                    .body
                    .attributes
                    .iter()
                    .filter(|_| block.kind == "locals");
                let locals =
                    locals.map(|(name, expr)| (format!("local.{name}"), Definition::Local(expr)));
                for (address, definition) in
                    locals.chain([(block.address(), Definition::Block(block))])
                {
                    let entry = definitions.entry((at, address));
                    entry
                        .and_modify(|earlier| *earlier = None)
                        .or_insert(Some(definition));
                }
            }
        }
        let root = ModuleInstance {
            module: ROOT,
            prefix: String::new(),
            keys: Vec::new(),
            caller: None,
        };
        let mut all_files = modules.iter().flat_map(|module| &module.files);
        Self {
            modules,
            planned,
            definitions,
            instances: vec![root],
            children: FxHashMap::default(),
            known: FxHashMap::default(),
            files: FileReader {
                root: modules.first().map_or(Path::new("."), |root| &root.folder),
                most_bytes: limits::FILE_BYTES,
            },
            templates: FxHashMap::default(),
            has_old_splat: all_files.any(|file| file.text.expose().contains(".*.")),
            depth: 0,
        }
    }
}
