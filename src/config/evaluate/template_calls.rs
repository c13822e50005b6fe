//! `templatefile` and `templatestring`, which evaluate a template in a scope of its own.

use std::slice;

use super::evaluator::Evaluator;
use super::functions::{self, Flow};
use super::results::{Invocation, described};
use super::scope::Scope;
use super::value::{Link, Outcome, Stop, Traced, Type, UnknownCauses, Values};

impl<'a> Evaluator<'a> {
    pub fn render(&mut self, invocation: Invocation, scope: &Scope<'a>) -> Traced {
        let names = &invocation.arguments[1];
        match self.rendered(invocation, scope) {
            Ok(text) => self.values.with_marks_of(text, [names]),
            Err(Stop::Unknown) => {
                let mut causes = Values::causes_of(invocation.arguments).without_structure();
                if !invocation.arguments.iter().any(Traced::is_unknown) {
                    causes.add(&UnknownCauses::not_evaluated(&described(invocation.name)));
                }
                self.values.may_fail();
                self.with_flow(Flow::Makes, Traced::unknown(causes), invocation)
            }
            Err(stop) => self.values.stopped(stop, invocation.arguments),
        }
    }

    fn rendered(&mut self, invocation: Invocation, outer: &Scope<'a>) -> Outcome {
        let source = &invocation.arguments[0];
        let names = &invocation.arguments[1];
        let is_file = invocation.name == "templatefile";
        if !names.is_map() && !names.is_unknown() {
            return Err(Stop::Fails);
        }
        // Terraform refuses a template within a template, and OpenTofu does not.
        if outer.is_in_template {
            self.values.may_fail();
            if !self.values.budget.allows_repetition() {
                return Err(Stop::TooCostly);
            }
        }
        let text = match functions::find("file") {
            Some(file) if is_file => self.outcome_of(file, &[], slice::from_ref(source))?,
            // Terraform takes only a reference to a template, and OpenTofu any string.
            _ => {
                self.values.may_fail();
                source.clone()
            }
        };
        if is_file
            && let Some(read) = source
                .text()
                .and_then(|name| self.resources.files.get_mut(name))
        {
            read.is_template = true;
        }
        let template = text.text().ok_or(Stop::Unknown)?;
        self.values.spend(template.len() as u64)?;
        let template = self
            .inputs
            .templates
            .parse(template.trim_start_matches('\u{feff}'));
        let template = template.ok_or(Stop::Unknown)?;
        let members = self.values.members(names)?;
        let mut scope = outer.for_template();
        for member in members.all {
            scope = scope.with(member.key.text().ok_or(Stop::Unknown)?, member.value);
        }
        let (mut result, status) = self.watch(|own| own.value(&template, &scope));
        if !members.are_certain {
            self.values.may_fail();
            return Ok(self.values.perhaps(result, Values::causes_of([names])));
        }
        self.pass_on(status);
        // Terraform refuses a template that gives null, and OpenTofu does not.
        if result.is_null() || result.is_unknown() {
            self.values.may_fail();
        }
        // Terraform checks every name in a template, also in a branch that is not taken.
        if self
            .free_names(&template)
            .iter()
            .any(|name| scope.get(name).is_none())
        {
            result = self.values.failed_with(result);
        }
        if !is_file {
            let converted = self.values.convert(&result, &Type::String);
            result = self.values.or_unknown(converted, &[result]);
            let trace = self.values.trace_of(Link::Made, [source]);
            result = self.values.with_trace(result, trace);
        }
        Ok(result)
    }
}
