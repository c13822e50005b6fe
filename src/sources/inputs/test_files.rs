//! The values that test files give the variables. They are expressions like any other.

use std::sync::Arc;

use super::configuration::{Reporter, holds_secrets};
use super::variable_claims::VariableClaims;
use super::variables::GivenValues;
use super::variants::Variant;
use crate::config::{
    Assignments, Body, Expr, Extent, GivenValue, Inputs, Module, Templates, Traced, evaluate,
};
use crate::files;
use crate::policy::Report;

/// What one `variables` block assigns.
type Assigned = Vec<(String, GivenValue)>;

/// Adds their values to `given`, and reports what they mark. Gives the values of each run.
pub fn read_test_files(
    given: &mut GivenValues,
    claims: &mut VariableClaims,
    report: &mut Report,
) -> Vec<Assignments> {
    let from_outside = given.values.clone();
    let mut runs = Vec::new();
    for file in std::mem::take(&mut given.test_files) {
        let mut reader = Reader {
            file: &file,
            given,
            claims,
            report,
        };
        // A run sees the file's own variables, which see only those from outside.
        let of_file = with(
            &from_outside,
            &reader.blocks("variables", &from_outside).concat(),
        );
        let of_runs = reader.blocks("run", &of_file);
        runs.extend(of_runs.iter().map(|run| with(&of_file, run)));
    }
    runs
}

fn with(outer: &Assignments, assigned: &Assigned) -> Assignments {
    let values = assigned.iter().map(|(name, value)| (&**name, Some(value)));
    Variant::new(outer, values).given
}

struct Reader<'a> {
    /// The file, as the only one of a module in the root module's folder.
    file: &'a Module,
    given: &'a mut GivenValues,
    claims: &'a mut VariableClaims,
    report: &'a mut Report,
}

impl Reader<'_> {
    /// What each block of this `kind` assigns, where the variables have these `values`.
    fn blocks(&mut self, kind: &str, values: &Assignments) -> Vec<Assigned> {
        let inputs = Inputs {
            given: values,
            may_be_incomplete: false,
            is_marked: &|_| false,
            workspace: None,
            plan: None,
            templates: &Templates::default(),
        };
        let modules = std::slice::from_ref(self.file);
        let evaluated = evaluate(modules, inputs, Extent::Everything, holds_secrets);
        Reporter::new(&evaluated, self.claims, self.report).report_secrets(|_| true);
        let instances = evaluated.instances.iter();
        let mut all = Vec::new();
        for instance in instances.filter(|instance| instance.block.kind == kind) {
            let body = &instance.block.body;
            let source = files::shown(instance.location.file);
            let inner = instance.arguments.get("variables").map(Traced::items);
            all.push(match kind {
                "run" => {
                    let blocks = body.blocks("variables").zip(inner.unwrap_or_default());
                    let assigned =
                        blocks.flat_map(|(block, values)| self.add(&source, &block.body, values));
                    assigned.collect()
                }
                _ => self.add(&source, body, &instance.arguments),
            });
        }
        all
    }

    /// `values` are those of the attributes of `body`.
    fn add(&mut self, source: &str, body: &Body, values: &Traced) -> Assigned {
        let mut assigned = Vec::new();
        for (name, expr) in &body.attributes {
            let Some(value) = values.get(name) else {
                continue;
            };
            expr.walk(name, &mut |_, part| {
                if let Expr::Reference(root, steps) = part
                    && root == "run"
                {
                    let output = steps.get(1).and_then(Expr::as_str).unwrap_or_default();
                    self.given
                        .set_by_runs
                        .push((name.clone(), output.to_owned()));
                }
            });
            if matches!(expr, Expr::Call(function, _) if function == "sensitive") {
                self.given.marked_by_tests.push(name.clone());
                if !value.is_known() {
                    self.given.unknown_secrets.push(name.clone());
                }
            }
            let given = GivenValue {
                source: source.to_owned(),
                value: Arc::new(value.possible_json()),
            };
            let all = self.given.values.entry(name.clone()).or_default();
            all.push(given.clone());
            assigned.push((name.clone(), given));
        }
        assigned
    }
}
