//! The `moved` blocks, which lead from an address in the state to a block of the configuration.

use rustc_hash::FxHashSet;

use crate::config::Instance;

/// Each old address with its new one. Either is a resource or a module, without instance keys.
#[derive(Default)]
pub struct Moves(FxHashSet<(String, String)>);

impl Moves {
    pub fn find(instances: &[Instance]) -> Self {
        let mut moves = FxHashSet::default();
        for instance in instances {
            let body = &instance.block.body;
            let ("moved", Some(from), Some(to)) =
                (&*instance.block.kind, body.get("from"), body.get("to"))
            else {
                continue;
            };
            let module = instance
                .address
                .as_str()
                .strip_suffix("moved")
                .unwrap_or_default();
            for from in readings(&from.steps()) {
                for to in readings(&to.steps()) {
                    moves.insert((format!("{module}{from}"), format!("{module}{to}")));
                }
            }
        }
        Self(moves)
    }

    /// `block`, and each address that a chain of moves gives it.
    pub fn addresses_of(&self, block: &str) -> Vec<String> {
        let mut addresses = vec![block.to_owned()];
        // Each move counts once, since one into a module of the same name would never end.
        let mut unused = Vec::from_iter(&self.0);
        let mut next = 0;
        while let Some(address) = addresses.get(next).cloned() {
            unused.retain(|(from, to)| match address.strip_prefix(from) {
                Some(rest) if from != to && (rest.is_empty() || rest.starts_with('.')) => {
                    addresses.push(format!("{to}{rest}"));
                    false
                }
                _ => true,
            });
            next += 1;
        }
        addresses
    }
}

/// The addresses that `steps` may spell, without instance keys. The syntax tree has `a["b"]` as it has
/// `a.b`, so `module.a.b.c.d` has two readings. The wrong one is no block's address.
fn readings(steps: &[&str]) -> Vec<String> {
    match steps {
        ["module", name] | ["module", name, _] => vec![format!("module.{name}")],
        ["module", name, rest @ ..] => {
            let below = [readings(rest), readings(&rest[1..])].concat();
            Vec::from_iter(below.iter().map(|below| format!("module.{name}.{below}")))
        }
        [kind, name] | [kind, name, _] => vec![format!("{kind}.{name}")],
        _ => Vec::new(),
    }
}
