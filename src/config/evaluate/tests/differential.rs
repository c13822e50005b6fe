//! What the evaluator predicts is what the engines compute. `EXPRESSION_SEEDS=101-110` tries other
//! seeds, each with 2,000 expressions on each engine.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use regex::Regex;
use serde_json::Value;

use super::folder_with;
use super::grammar::{self, DECLARATIONS, FILES, Generator, PLANNED_INPUT, VARIABLES};
use crate::config::evaluate::functions::{IN_THE_EVALUATOR, LEFT_UNKNOWN, names};
use crate::config::evaluate::inputs::{Inputs, Planned, Templates};
use crate::config::evaluate::predictor::Predictor;
use crate::config::evaluate::value::{
    JsonSource, Member, Traced, UnknownCause, UnknownCauses, Values,
};
use crate::config::modules::load_modules;

const ENGINES: [&str; 2] = ["terraform", "tofu"];
const EXPRESSIONS: usize = 2000;
const HOLE: &str = "<<unknown>>";

fn run(engine: &str, folder: &Path, arguments: &[&str]) -> Vec<u8> {
    let lab = env::var("LAB").expect("run this first: eval \"$(tests/lab/install)\"");
    let mut command = Command::new(format!("{lab}/bin/{engine}"));
    let output = command
        .args(arguments)
        .current_dir(folder)
        .env("PWD", folder)
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{engine} {arguments:?}: {said}");
    output.stdout
}

fn functions_of(engine: &str) -> BTreeSet<String> {
    let listed = run(
        engine,
        &env::temp_dir(),
        &["metadata", "functions", "-json"],
    );
    let listed: Value = serde_json::from_slice(&listed).unwrap();
    let names = listed["function_signatures"].as_object().unwrap().keys();
    names
        .map(|name| name.trim_start_matches("core::").to_owned())
        .collect()
}

fn written() -> impl Iterator<Item = &'static str> {
    let functions = names().filter(|name| name.starts_with(char::is_alphabetic));
    functions.chain(IN_THE_EVALUATOR)
}

fn is_left_unknown(function: &str) -> bool {
    LEFT_UNKNOWN.iter().any(|(name, _)| *name == function)
}

#[test]
fn each_function_that_is_written_has_a_pattern() {
    let has_pattern = |name: &&str| grammar::patterns().any(|one| grammar::calls(one, name));
    let lacking = written().filter(|name| !has_pattern(name) && !is_left_unknown(name));
    assert_eq!(Vec::from_iter(lacking), [""; 0]);
}

#[test]
#[ignore = "needs the lab"]
fn each_function_of_the_engines_is_written_or_named_as_left_unknown() {
    for engine in ENGINES {
        let mut functions = functions_of(engine);
        assert!(functions.contains("cidrsubnet"));
        functions.retain(|name| !written().any(|own| own == name) && !is_left_unknown(name));
        assert_eq!(functions, BTreeSet::new(), "{engine}");
    }
}

/// The plan before the apply that computes the expressions.
struct Plan {
    variables: Value,
}

impl Planned for Plan {
    fn variable(&self, name: &str) -> Option<Arc<Value>> {
        self.variables.get(name).cloned().map(Arc::new)
    }

    fn instances(
        &self,
        values: &mut Values,
        address: &str,
        _: &[String],
    ) -> Vec<(Option<String>, Traced)> {
        let input = values.of_json(&PLANNED_INPUT.parse().unwrap(), JsonSource::Plan);
        let output = Traced::unknown(UnknownCauses::of(UnknownCause::WaitsFor(address.into())));
        let members = vec![
            Member::named("input", input),
            Member::named("output", output),
        ];
        vec![(None, values.object(members))]
    }
}

/// Whether `actual` is what `predicted` says, as far as that says anything.
fn agrees(predicted: &Value, actual: &Value) -> bool {
    match (predicted, actual) {
        (Value::String(text), _) if text == HOLE => true,
        (Value::String(text), Value::String(actual)) if text.contains(HOLE) => {
            // In a document, a hole may stand for a value of any type.
            let pieces = text.replace(&format!("\"{HOLE}\""), HOLE);
            let pieces = Vec::from_iter(pieces.split(HOLE).map(regex::escape));
            let pattern = Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).unwrap();
            pattern.is_match(actual)
        }
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(l, r)| agrees(l, r))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.keys().eq(right.keys())
                && left.values().zip(right.values()).all(|(l, r)| agrees(l, r))
        }
        _ => predicted == actual,
    }
}

#[derive(Debug, Default)]
struct Tally {
    /// The engine gives a value, and the evaluator all of it.
    known: usize,
    /// The engine gives a value, and the evaluator leaves some of it unknown.
    unknown: usize,
    /// The engine reports an error, and the evaluator says so.
    errors: usize,
    /// The engine reports an error, and the evaluator is not sure.
    unsure_errors: usize,
    wrong: Vec<String>,
}

/// For each expression, whether it can be evaluated, and its value as JSON text.
fn computed_by(engine: &str, folder: &Path, expressions: &[String]) -> Vec<Value> {
    let row = |expr: &String| format!("[can({expr}), try(jsonencode({expr}), null)],\n");
    let rows = String::from_iter(expressions.iter().map(row));
    let output = format!("output \"all\" {{\nsensitive = true\nvalue = [\n{rows}]\n}}\n");
    // With the resources in the state, nothing is unknown.
    run(engine, folder, &["apply", "-auto-approve"]);
    std::fs::write(folder.join("expressions.tf"), output).unwrap();
    run(engine, folder, &["apply", "-auto-approve"]);
    serde_json::from_slice(&run(engine, folder, &["output", "-json", "all"])).unwrap()
}

fn try_seed(engine: &str, seed: u64, tally: &mut Tally) {
    let has = functions_of(engine);
    let missing = Vec::from_iter(written().filter(|name| !has.contains(*name)));
    let dice = fastrand::Rng::with_seed(seed);
    let mut generator = Generator {
        dice,
        missing: &missing,
    };
    let expressions = Vec::from_iter((0..EXPRESSIONS).map(|_| generator.expression()));
    let files = [
        ("main.tf", DECLARATIONS),
        ("terraform.tfvars.json", VARIABLES),
    ];
    let folder = folder_with(&[&files[..], &FILES[..]].concat());
    let folder = folder.path().canonicalize().unwrap();
    let computed = computed_by(engine, &folder, &expressions);

    let block = |(at, expr)| {
        format!("resource \"a\" \"e{at}\" {{\nvalue = {expr}\nworks = can({expr})\n}}\n")
    };
    let blocks = String::from_iter(expressions.iter().enumerate().map(block));
    std::fs::write(folder.join("expressions.tf"), blocks).unwrap();
    let modules = load_modules(&folder, &folder, false).unwrap();
    assert!(modules[0].files.iter().all(|file| file.fault.is_none()));
    let plan = Plan {
        variables: VARIABLES.parse().unwrap(),
    };
    let inputs = Inputs {
        given: &Default::default(),
        may_be_incomplete: false,
        is_marked: &|_| false,
        workspace: Some("default"),
        plan: Some(&plan),
        templates: &Templates::default(),
    };
    let mut predictor = Predictor::new(&modules, inputs);
    for (at, (expr, row)) in expressions.iter().zip(computed).enumerate() {
        let [value, works] = ["value", "works"]
            .map(|name| predictor.argument(&format!("a.e{at}"), &[], name).unwrap());
        let actual = row[1].as_str().map(|text| text.parse::<Value>().unwrap());
        let predicted = value.to_json(HOLE);
        // A number that is infinite has no JSON.
        let is_right = match &actual {
            Some(actual) => agrees(&predicted, actual),
            None => row[0] == false || !value.is_known(),
        };
        if !is_right || works.truth().is_some_and(|works| row[0] != works) {
            let works = works.to_json("unsure");
            tally.wrong.push(format!(
                "{engine}, seed {seed}: {expr}\n  predicted [{works}, {predicted}], actual {row}"
            ));
        }
        *match (row[0] == true, value.is_known(), works.is_known()) {
            (true, true, _) => &mut tally.known,
            (true, false, _) => &mut tally.unknown,
            (false, _, true) => &mut tally.errors,
            (false, _, false) => &mut tally.unsure_errors,
        } += 1;
    }
}

#[test]
#[ignore = "needs the lab"]
fn what_the_evaluator_predicts_is_what_the_engines_compute() {
    let seeds = env::var("EXPRESSION_SEEDS").unwrap_or("1-1".into());
    let (first, last) = seeds.split_once('-').unwrap();
    let mut wrong = Vec::new();
    for engine in ENGINES {
        let mut tally = Tally::default();
        for seed in first.parse().unwrap()..=last.parse().unwrap() {
            try_seed(engine, seed, &mut tally);
        }
        wrong.append(&mut tally.wrong);
        println!("{engine}: {tally:?}");
        // To leave everything unknown would never be wrong.
        assert!(tally.known > 3 * tally.unknown && tally.errors > tally.unsure_errors);
    }
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} wrong:\n{}",
        wrong.len(),
        wrong.join("\n")
    );
}
