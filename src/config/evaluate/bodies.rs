//! The arguments of a block, as an object in which nested blocks are lists.

use super::evaluator::Evaluator;
use super::scope::Scope;
use super::value::{Member, Traced, UnknownCauses};
use crate::config::tree::{Block, Body, Expr};

impl<'a> Evaluator<'a> {
    pub fn arguments(&mut self, body: &Body, scope: &Scope<'a>) -> Traced {
        self.arguments_with(body, scope, |own, name, expr, scope| {
            own.value_under(name, expr, scope)
        })
    }

    /// As `arguments`, where `attribute` evaluates each of the body's own attributes.
    pub fn arguments_with(
        &mut self,
        body: &Body,
        scope: &Scope<'a>,
        attribute: impl Fn(&mut Self, &str, &Expr, &Scope<'a>) -> Traced,
    ) -> Traced {
        let mut members = Vec::new();
        for (at, (name, expr)) in body.attributes.iter().enumerate() {
            // The whole collection would be read again for each of its members, so the key stands for it.
            let key = scope.get("each").and_then(|each| each.get("key"));
            let value = match (&**name, key) {
                ("for_each", Some(key)) => key.clone(),
                ("depends_on", _) => continue,
                _ => attribute(self, name, expr, &scope.at_line(body.line(at))),
            };
            members.push(Member::named(name, value));
        }
        let mut keys = Vec::from_iter(body.blocks.iter().map(Block::key));
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            members.push(Member::named(key, self.nested_blocks(body, key, scope)));
        }
        self.values.object(members).into_block()
    }

    /// One attribute, or the nested blocks of one kind. `None` if the body has neither.
    pub fn argument(&mut self, body: &Body, name: &str, scope: &Scope<'a>) -> Option<Traced> {
        if let Some(expr) = body.get(name) {
            return Some(self.value(expr, scope));
        }
        let has_blocks = body.blocks.iter().any(|block| block.key() == name);
        has_blocks.then(|| self.nested_blocks(body, name, scope))
    }

    fn nested_blocks(&mut self, body: &Body, key: &str, scope: &Scope<'a>) -> Traced {
        let mut items = Vec::new();
        let mut doubts: Option<UnknownCauses> = None;
        let mut omitted = Vec::new();
        for block in body.blocks.iter().filter(|block| block.key() == key) {
            let ("dynamic", Some(expr)) = (&*block.kind, block.body.get("for_each")) else {
                items.push(self.arguments(&block.body, scope));
                continue;
            };
            let collection = self.value(expr, scope);
            let members = self.members_of(&collection);
            if members.all.is_empty() {
                let member = self.values.stand_in_member(&collection);
                omitted.extend(self.contents(block, member, &scope.only_if(false)));
            }
            if !members.are_certain {
                let causes = collection.causes().cloned();
                let causes = causes.unwrap_or(UnknownCauses::not_evaluated("a dynamic block"));
                doubts.get_or_insert_default().add(&causes);
            }
            let has_one_round = members.all.len() == 1;
            for member in members.all {
                if has_one_round || self.values.budget.allows_repetition() {
                    items.extend(self.contents(block, member, scope));
                    continue;
                }
                let rest = self.member_past_budget(&collection);
                doubts = rest.value.causes().cloned();
                items.extend(self.contents(block, rest, scope));
                break;
            }
        }
        let list = match doubts {
            Some(causes) => self.values.list_outline(items, causes),
            None => self.values.tuple(items),
        };
        self.values.with_omitted(list, &omitted)
    }

    /// What a dynamic block gives for one `member` of its `for_each`.
    fn contents(&mut self, dynamic: &Block, member: Member, scope: &Scope<'a>) -> Vec<Traced> {
        let iterator = dynamic.body.get("iterator");
        let iterator = iterator.map_or(dynamic.name().to_owned(), Expr::dotted);
        let scope = scope.with(iterator, self.key_and_value(member.key, member.value));
        let contents = dynamic.body.blocks("content");
        Vec::from_iter(contents.map(|content| self.arguments(&content.body, &scope)))
    }
}
