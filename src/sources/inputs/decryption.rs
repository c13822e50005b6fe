//! How OpenTofu decrypts other stacks' states, written so that it holds in a folder of its own.

use std::env;
use std::path::Path;

use serde_json::Value;

use crate::config::{
    Block, Body, Evaluated, Expr, Traced, is_constant, parse_configuration, to_value,
};
use crate::hidden::Hidden;
use crate::syntax::Address;
use crate::terraform::{ENCRYPTION_VARIABLE, Encryption};

const KEYS_AND_METHODS: [&str; 2] = ["key_provider", "method"];

#[derive(Default)]
pub struct Decryption {
    /// The key providers and methods. The engine merges those of the environment over the others.
    in_files: Hidden<String>,
    in_environment: Hidden<String>,
    /// The body of the `state` block for each data source. The default has no name.
    states: Vec<(String, String)>,
}

/// A body, and what its expressions were evaluated to, if they were.
#[derive(Clone, Copy)]
struct Settings<'a> {
    body: &'a Body,
    evaluated: Option<&'a Traced>,
}

impl Decryption {
    pub fn find(Evaluated { instances, .. }: &Evaluated) -> Self {
        let (mut decryption, mut in_files) = (Self::default(), String::new());
        for instance in instances
            .iter()
            .filter(|instance| instance.is_in_root && instance.block.kind == "terraform")
        {
            let (body, evaluated) = (&instance.block.body, Some(&instance.arguments));
            for (_, encryption) in (Settings { body, evaluated }).blocks("encryption") {
                in_files += &decryption.add(encryption);
            }
        }
        let text = env::var(ENCRYPTION_VARIABLE).unwrap_or_default();
        let (body, _) =
            parse_configuration(Path::new(ENCRYPTION_VARIABLE), &text).unwrap_or_default();
        let in_environment = decryption.add(Settings {
            body: &body,
            evaluated: None,
        });
        // Its JSON form is not taken apart.
        let in_environment = if text.trim_start().starts_with('{') {
            text
        } else {
            in_environment
        };
        (decryption.in_files, decryption.in_environment) =
            (Hidden::new(in_files), Hidden::new(in_environment));
        decryption
    }

    /// Gives its key providers and methods.
    fn add(&mut self, encryption: Settings) -> String {
        for (_, sources) in encryption.blocks("remote_state_data_sources") {
            for (block, state) in sources
                .blocks("default")
                .chain(sources.blocks("remote_state_data_source"))
            {
                let name = Address::parse(block.name()).unkeyed().to_owned();
                self.states.push((
                    name.rsplit('.').next().unwrap_or_default().to_owned(),
                    state.written(),
                ));
            }
        }
        KEYS_AND_METHODS
            .iter()
            .map(|kind| encryption.written_blocks(kind))
            .collect()
    }

    /// For the data source at `address`, if the configuration decrypts what that reads.
    pub fn of(&self, address: &Address) -> Option<Encryption> {
        let address = address.unkeyed();
        let named = |wanted: &str| self.states.iter().rfind(|(name, _)| name == wanted);
        let (_, state) = address.rsplit('.').next().and_then(named).or(named(""))?;
        Some(Encryption {
            block: Hidden::new(format!("{}state {{\n{state}}}\n", self.in_files.expose())),
            variable: self.in_environment.clone(),
        })
    }
}

impl<'a> Settings<'a> {
    fn blocks(self, kind: &'a str) -> impl Iterator<Item = (&'a Block, Self)> {
        let list = self.evaluated.and_then(|object| object.get(kind));
        let items = list.map(Traced::items).unwrap_or_default();
        self.body
            .blocks(kind)
            .enumerate()
            .map(move |(index, block)| {
                let (body, evaluated) = (&block.body, items.get(index));
                (block, Self { body, evaluated })
            })
    }

    fn written_blocks(self, kind: &'a str) -> String {
        let written = |(block, inner): (&Block, Self)| {
            let labels = block
                .labels
                .iter()
                .map(|label| literal(&label.as_str().into()) + " ");
            format!(
                "{kind} {}{{\n{}}}\n",
                labels.collect::<String>(),
                inner.written()
            )
        };
        self.blocks(kind).map(written).collect()
    }

    /// A setting that is not known is left out, and the engine then reads nothing.
    fn written(self) -> String {
        let attribute = |(name, expr): &(String, Expr)| {
            let value = match expr {
                Expr::Reference(root, _) if KEYS_AND_METHODS.contains(&&**root) => expr.dotted(),
                _ if is_constant(expr) => literal(&to_value(expr)),
                _ => literal(&self.evaluated?.get(name)?.known_json()?),
            };
            Some(format!("{name} = {value}\n"))
        };
        let mut kinds: Vec<&str> = self.body.blocks.iter().map(|block| &*block.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        let blocks = kinds.into_iter().map(|kind| self.written_blocks(kind));
        self.body
            .attributes
            .iter()
            .filter_map(attribute)
            .chain(blocks)
            .collect()
    }
}

/// JSON is HCL too, once nothing in it starts a template.
fn literal(value: &Value) -> String {
    value.to_string().replace("${", "$${").replace("%{", "%%{")
}
