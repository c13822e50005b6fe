//! The direct reader against the engines' own `show -json`.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::Command;
use std::{env, fs, io};

use serde_json::Value;
use tempfile::TempDir;

use super::archive::PlanFile;
use crate::syntax::parse_json_tree;
use crate::terraform::extract::Extraction;
use crate::terraform::record::{Record, Role, Side};
use crate::terraform::shown::ShownJson;
use crate::terraform::wrapper::unwrapped;

const CONFIGURATION: &str = r#"
variable "word" { sensitive = true }
variable "round" { type = number }
variable "shape" {}

resource "null_resource" "replaced" { triggers = { word = var.word, round = var.round } }
resource "null_resource" "stays" { triggers = { word = sensitive("marigold") } }
resource "null_resource" "goes" {
  count    = var.round == 1 ? 1 : 0
  triggers = { word = var.word }
}
resource "random_shuffle" "comes" {
  for_each = toset(var.round == 1 ? [] : ["a", "b \"c\""])
  input    = ["open", var.word]
}
resource "random_password" "computed" { length = 10 + var.round }
output "marked" {
  value     = { word = var.word, shape = var.shape }
  sensitive = true
}
output "open" { value = var.shape }
"#;

const VALUES: &str =
    r#"shape = { list = [1.5, 1234567890123456789, -3], flag = true, text = "grün" }"#;

/// The marked values of each side of each change, and the values of the variables.
fn digest(record: &Record) -> BTreeMap<String, Vec<(String, Value)>> {
    let marked = |side: &Side| {
        let found = Extraction::of(&side.json, &side.marks, false)
            .unwrap()
            .marked;
        let mut found: Vec<_> = found
            .iter()
            .filter(|extract| !extract.value.is_null())
            .map(|extract| (extract.keys().join("."), extract.value.clone()))
            .collect();
        found.sort_by_key(|(path, value)| (path.clone(), value.to_string()));
        let whole = unwrapped(parse_json_tree(&side.json).unwrap());
        found.extend(["id", "length", "list"].map(|key| (key.to_owned(), whole[key].clone())));
        found
    };
    let changes = record
        .objects
        .iter()
        .filter(|object| object.role == Role::Change);
    let sides = changes.flat_map(|object| {
        [("before", &object.before), ("after", &object.after)]
            .into_iter()
            .filter_map(move |(name, side)| {
                Some((format!("{} {name}", object.address), marked(side.as_ref()?)))
            })
    });
    let variables = record.variables.iter().map(|variable| {
        (
            variable.name.clone(),
            vec![(String::new(), variable.value.clone())],
        )
    });
    sides.chain(variables).collect()
}

#[test]
#[ignore = "needs the lab"]
fn a_plan_reads_the_same_directly_as_through_show_on_every_engine() {
    let lab = env::var("LAB").unwrap();
    for engine in [
        "terraform-1.3.9",
        "terraform-1.5.7",
        "terraform-1.9.8",
        "terraform-1.15.5",
        "tofu",
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("main.tf"), CONFIGURATION).unwrap();
        fs::write(folder.path().join("terraform.tfvars"), VALUES).unwrap();
        let run = |arguments: &str| {
            let mut command = Command::new(format!("{lab}/bin/{engine}"));
            let output = command
                .args(arguments.split(' '))
                .current_dir(&folder)
                .output()
                .unwrap();
            assert!(output.status.success(), "{engine} {arguments}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        run("init");
        run("apply -auto-approve -var=word=aconite -var=round=1");
        for (variables, is_idle) in [
            ("-var=word=begonia -var=round=2", false),
            ("-var=word=aconite -var=round=1", true),
        ] {
            run(&format!("plan -out=saved {variables}"));
            let bytes = fs::read(folder.path().join("saved")).unwrap();
            let (direct, text) = (
                PlanFile::read(io::Cursor::new(bytes)).unwrap().unwrap(),
                run("show -json saved"),
            );
            let shown = ShownJson::parse(&text).unwrap();
            let (ours, theirs) = (digest(&direct.record().unwrap()), digest(&shown.record()));
            assert_eq!(
                ours["null_resource.replaced before"][0],
                ("triggers.word".into(), "aconite".into())
            );
            assert_eq!(
                ours.keys().collect::<Vec<_>>(),
                theirs.keys().collect::<Vec<_>>(),
                "{engine}"
            );
            // Older plans lack the marks of the providers' schemas, which `sources` adds.
            let lacks_schema_marks = direct.engine_version() < (1, 9);
            for (key, value) in ours
                .iter()
                .filter(|(key, _)| !(lacks_schema_marks && key.starts_with("random_password")))
            {
                assert_eq!(value, &theirs[key], "{engine} {key}");
            }
            assert_eq!(
                (direct.is_idle().unwrap(), shown.is_idle()),
                (is_idle, is_idle),
                "{engine}"
            );
        }
    }
}

#[test]
fn a_plan_whose_list_of_modules_cannot_be_read_is_left_to_the_engine() {
    let read = |manifest: Option<&str>| {
        let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        // Field 1 is the format.
        let mut parts = vec![
            ("tfplan", "\x08\x03"),
            ("tfstate", "{}"),
            ("tfconfig/m-/main.tf", ""),
        ];
        parts.extend(manifest.map(|text| ("tfconfig/modules.json", text)));
        for (name, text) in parts {
            let options = zip::write::SimpleFileOptions::default();
            zip.start_file(name, options).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        let plan = PlanFile::read(zip.finish().unwrap()).unwrap();
        plan.map(|plan| plan.modules.len())
    };
    assert_eq!(read(Some(r#"[{"Key": "", "Dir": "."}]"#)), Some(1));
    assert_eq!([read(Some("{")), read(None)], [None, None]);
}
