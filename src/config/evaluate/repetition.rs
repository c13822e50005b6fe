//! The instances that `count`, `for_each` and `enabled` give a block, and those of a module's call.

use std::iter;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::evaluator::{Children, Evaluator, ModuleInstance, RepeatedBy, Repetition, Repetitions};
use super::scope::Scope;
use super::value::{MEMBER_BYTES, Member, Stop, Traced, Type, UnknownCauses};
use crate::config::tree::{Block, Expr};
use crate::limits::MODULE_INSTANCES;

/// Of a larger `count`, one instance stands for all.
const LARGEST_COUNT: usize = 10_000;

impl<'a> Evaluator<'a> {
    pub fn repetitions(&mut self, block: &Block, scope: &Scope<'a>) -> Repetitions<'a> {
        let mut repetitions = Repetitions {
            repeated_by: RepeatedBy::Nothing,
            all: Vec::new(),
            unknown: None,
            is_empty: false,
        };
        self.watch(|own| {
            if let Some(expr) = block.body.get("for_each") {
                own.add_each(expr, scope, &mut repetitions);
            } else if let Some(expr) = block.body.get("count") {
                own.add_counted(expr, scope, &mut repetitions);
            } else {
                own.add_single(block.enabled(), scope, &mut repetitions);
            }
        });
        repetitions
    }

    fn add_single(&mut self, enabled: Option<&Expr>, scope: &Scope<'a>, all: &mut Repetitions<'a>) {
        let enabled = enabled.map_or(true.into(), |expr| self.condition(expr, scope));
        all.all.push(Repetition {
            scope: scope.clone(),
            key: None,
        });
        all.is_empty = enabled.truth() == Some(false);
        all.unknown = enabled.is_unknown().then_some(enabled);
    }

    fn add_counted(&mut self, expr: &Expr, scope: &Scope<'a>, all: &mut Repetitions<'a>) {
        all.repeated_by = RepeatedBy::Count;
        let value = self.value(expr, scope);
        let value = self.values.convert_or_keep(value, &Type::Number);
        let count = value.text().and_then(|text| text.parse::<usize>().ok());
        let count = count.filter(|count| *count <= LARGEST_COUNT);
        match count.filter(|count| *count < 2 || self.values.spend_on_members(*count).is_ok()) {
            Some(0) => {
                let index = Traced::unknown(UnknownCauses::default());
                all.all.push(self.counted(index, scope));
                all.is_empty = true;
            }
            Some(count) => {
                all.all = Vec::from_iter((0..count).map(|at| self.counted(at.into(), scope)));
            }
            None => {
                let index = Traced::unknown(UnknownCauses::default());
                all.all.push(self.counted(index, scope));
                all.unknown = Some(self.values.stopped(Stop::Unknown, &[value]));
            }
        }
    }

    fn add_each(&mut self, expr: &Expr, scope: &Scope<'a>, all: &mut Repetitions<'a>) {
        all.repeated_by = RepeatedBy::ForEach;
        let collection = self.value(expr, scope);
        let mut members = self.members_of(&collection);
        all.is_empty = members.all.is_empty();
        if all.is_empty {
            members.all.push(self.values.stand_in_member(&collection));
        }
        if members.all.len() > 1 && self.values.spend_on_members(3 * members.all.len()).is_err() {
            members.all = vec![self.member_past_budget(&collection)];
            members.are_certain = false;
        }
        // Terraform takes no list here but a set, in which a member is its own key.
        let is_set = collection.alternatives()[0].is_list();
        for Member { key, value } in members.all {
            let key = if is_set { value.clone() } else { key };
            all.all.push(self.for_each(key, value, scope));
        }
        if !members.are_certain {
            all.unknown = Some(self.values.stopped(Stop::Unknown, &[collection]));
        }
    }

    pub fn counted(&mut self, index: Traced, scope: &Scope<'a>) -> Repetition<'a> {
        let count = self
            .values
            .object(vec![Member::named("index", index.clone())]);
        Repetition {
            scope: scope.with("count", count),
            key: Some(index),
        }
    }

    pub fn for_each(&mut self, key: Traced, value: Traced, scope: &Scope<'a>) -> Repetition<'a> {
        let each = self.key_and_value(key.clone(), value);
        Repetition {
            scope: scope.with("each", each),
            key: Some(key),
        }
    }

    /// What `each` and the iterator of a dynamic block stand for.
    pub fn key_and_value(&mut self, key: Traced, value: Traced) -> Traced {
        let members = vec![Member::named("key", key), Member::named("value", value)];
        self.values.object(members)
    }

    /// The instances of the call `name`. `None` if its module is not installed, or calls itself.
    pub fn children(&mut self, instance: usize, name: &str) -> Option<Arc<Children<'a>>> {
        if let Some(known) = self.instances[instance].children.get(name) {
            return known.clone();
        }
        let definitions = self.definitions_of(instance);
        let (&name, &module) = definitions.called.get_key_value(name)?;
        // A cycle through its `for_each` finds no instances.
        self.instances[instance].children.insert(name, None);
        let blocks = definitions.blocks(["module", name, ""]);
        let repeated = blocks.iter().rfind(|(_, block)| block.body.is_repeated());
        let &(location, block) = repeated.or(blocks.first())?;
        if self.instances.len() >= MODULE_INSTANCES {
            self.values.budget.refuse();
            return None;
        }
        if self.is_within(instance, module) {
            return None;
        }
        let repetitions = self.repetitions(block, &Scope::new(instance, location));
        let first = self.instances.len();
        for repetition in &repetitions.all {
            let exists = !repetitions.is_empty;
            self.add_child(name, module, repetition, exists);
        }
        let children = Some(Arc::new(Children { first, repetitions }));
        self.instances[instance]
            .children
            .insert(name, children.clone());
        children
    }

    /// Gives the index of the new instance.
    pub fn add_child(
        &mut self,
        call: &'a str,
        module: usize,
        repetition: &Repetition<'a>,
        exists: bool,
    ) -> usize {
        self.values.budget.count(10 * MEMBER_BYTES);
        let parent = &self.instances[repetition.scope.instance];
        self.instances.push(ModuleInstance {
            module,
            prefix: format!("{}module.{call}.", parent.prefix).into(),
            keys: parent.keys_of(repetition),
            exists: parent.exists && exists,
            caller: Some((call, repetition.scope.clone())),
            known: Default::default(),
            children: FxHashMap::default(),
        });
        self.instances.len() - 1
    }

    /// Whether a call of `module` from `instance` would go round in a circle.
    fn is_within(&self, instance: usize, module: usize) -> bool {
        let caller = |&at: &usize| Some(self.instances[at].caller.as_ref()?.1.instance);
        iter::successors(Some(instance), caller).any(|at| self.instances[at].module == module)
    }
}
