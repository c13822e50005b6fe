//! Seeded random documents with an unknown input: what `diff` predicts is what the apply stores.
//! `PREDICTION_SEEDS=1-50` tries others.

use std::collections::BTreeMap;
use std::env;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

const UNKNOWN: &str = "(known after apply)";
const DOCUMENTS: usize = 80;

/// `@S` is a string, `@K` one that is known, `@N` a number, `@B` a switch, `@L` a list of strings,
/// `@M` a map, and `@A` anything. The ends come first, and have none of these.
type Grammar = (&'static [&'static str], &'static [&'static str]);

#[rustfmt::skip]
const KNOWN: Grammar = (
    &[
        r#""shop""#, r#""0644""#, r#""a <b> & é""#, r#""x, \"y\" \\ z""#, "var.tag", "var.typed.name",
        "terraform.workspace", "terraform_data.fixed.input.zone", r#"terraform_data.each["b"].input"#,
        "module.one.name", r#"module.many["y"].name"#, "module.one.folder", "local.long", "var.loose.word",
    ],
    &[
        r#""${@K}-${@N}""#, r#""%{if @B}on%{else}off%{endif}""#, r#""%{for s in @L}${s};%{endfor}""#, "(@B ? @K : @N)",
        r#"join("/", @L)"#, r#"format("%s:%d:%v", @K, var.count_, @B)"#, r#"replace(@K, "o", "0")"#, "upper(var.tag)",
        r#"trimprefix(@K, "sh")"#, "base64encode(@K)", "urlencode(@K)", "tostring(@N)", "coalesce(var.absent, @N)",
        r#"lookup(var.labels, "none", @N)"#, r#"element(concat(@L, ["z"]), 5)"#, "try(var.loose.none, @K)",
        "(var.absent != null ? var.absent : @N)", "substr(var.tag, 1, 3)", "jsonencode(@L)",
        "md5(@K)", r#"filesha256("app.tftpl")"#, "sha256(jsonencode(@M))", "strrev(@K)", "try(var.members[0], @K)",
    ],
);
#[rustfmt::skip]
const STRING: Grammar = (
    &["local.word", "module.one.word", "terraform_data.seed.id", "var.tag"],
    &["@K", "@K", "@K", r#""u:${local.word}@${@K}""#, "urlencode(local.word)", "(@B ? local.word : @K)", r#"lower("X${local.word}")"#],
);
#[rustfmt::skip]
const NUMBER: Grammar = (
    &["3", "007", "1e3", "1.50", "-2", "var.count_", "var.ratio", "var.typed.port", "var.loose.share", "module.one.size"],
    &[
        "(var.count_ * 2 + 1)", "(10 - var.count_ - 1)", "(1 + var.count_ * 3 % 4)", "(-var.count_ + 8 / 2)",
        "max(var.count_, 1)", "length(@L)", "(@B ? @N : @N)", r#"tonumber("0${var.count_}")"#,
    ],
);
#[rustfmt::skip]
const SWITCH: Grammar = (
    &["true", "var.on", "!var.on", "var.count_ > 2", r#"var.tag == "v2.0.1""#, "var.absent == null", "can(var.loose.none)"],
    &["(@B && @B || @B)", "(@B || @B && @B)", r#"contains(@L, "b")"#, r#"startswith(@K, "s")"#, "(length(@L) == 0)"],
);
#[rustfmt::skip]
const LIST: Grammar = (
    &[
        "var.zones", "tolist(var.members)", "keys(var.labels)", "values(var.labels)", "terraform_data.counted[*].input",
        "[for m in module.many : m.name]", "[for k, r in terraform_data.each : k]",
    ],
    &[
        "[@K, @K]", "sort(@L)", "distinct(concat(@L, @L))", r#"compact(["", @K])"#, "flatten([@L, [@L]])", r#"split("-", @K)"#,
        "[for s in toset(@L) : s]", r#"[for i, s in @L : "${i}${s}" if i != 1]"#, "(@B ? [@K, @N] : [])",
    ],
);
#[rustfmt::skip]
const MAP: Grammar = (
    &["var.labels", "var.typed", "var.loose", "terraform_data.fixed.input", r#"yamldecode(file("values.yaml"))"#],
    &[
        "{ a = @A, b = @A }", r#"{ "c.d" = @A, (var.tag) = @N }"#, "merge(@M, { a = @A })", "(@B ? { n = @N, s = @K } : {})",
        "(@B ? { n = @N, s = @S } : { n = 0, s = 1 })", r#"{ for s in toset(@L) : "k${s}" => @N }"#, "tomap({ p = @N, q = @K })",
        r#"{ for i, s in @L : "k${i % 2}" => s... }"#, "jsondecode(jsonencode(@M))", r#"zipmap(["p", "q"], [@N, @S])"#,
        r#"(terraform_data.seed.id == "" ? var.labels : {})"#,
    ],
);
#[rustfmt::skip]
const ANY: Grammar = (
    &["null", "var.absent", "var.ports", "var.mixed", "range(var.count_)", r#""two\nlines\n""#],
    &["@S", "@S", "@N", "@N", "@B", "@L", "@M", r#"[{ name = "A", value = @S }, { name = "B", value = @N }]"#, "jsonencode(@M)"],
);
#[rustfmt::skip]
const DOCUMENT: &[&str] = &[
    "jsonencode({ word = local.word, p = @A, q = @A, r = @M })",
    "jsonencode([{ name = \"web\", word = local.word, p = @A, q = @A }])",
    "yamlencode({ word = local.word, p = @A, q = @A, r = @M })",
    "sensitive([yamlencode(@M), yamlencode({ word = local.word, p = @A })])",
    "{ inner = jsonencode({ word = local.word, p = @A }) }",
    "<<-EOT\n    word: ${local.word}\n    n: ${@N}\n    %{ if @B ~}\nextra: ${jsonencode(@K)}\n    %{~ endif }\n  EOT",
    "<<-EOT\n    word: \"${local.word}\"\n    more:\n      ${indent(2, yamlencode(@M))}\n  EOT",
    "<<-EOT\n    word: ${local.word}\n\n    items:\n    %{ for item in @L ~}\n      - ${jsonencode(item)}\n    %{ endfor }\n  EOT",
    "<<-EOT\n    #!/bin/sh\n  \n    %{~ for item in @L ~}\n    ping ${item}\n    %{~ endfor ~}\n    join ${local.word}\n  EOT",
    "<<-EOT\r\n    #!/bin/sh\r\n      %{ if @B }\r\n      up ${@N}\r\n    %{ else ~}\r\n     down\r\n    %{ endif }\r\n    join ${local.word}\r\n  EOT",
    "<<EOT\n{\"word\": ${jsonencode(local.word)}, \"n\": ${@N},\n \"p\": ${jsonencode(@A)}}\nEOT",
    "templatefile(\"${path.module}/app.tftpl\", { word = local.word, items = @L, n = @N })",
    "\"WORD=${local.word}\\nN=${@N}\\nON=${@B}\\n\"",
    "\"#!/bin/sh\\njoin ${local.word}\\ncat <<END\\n${yamlencode({ p = @M, long = local.long })}END\\n\"",
    "jsonencode(yamldecode(templatefile(\"app.tftpl\", { word = local.word, items = @L, n = @N })))",
];

const DECLARATIONS: &str = r#"
variable "round" {}
variable "tag" {}
variable "on" { type = bool }
variable "count_" { type = number }
variable "ratio" { type = number }
variable "zones" { type = list(string) }
variable "members" { type = set(string) }
variable "ports" { type = set(number) }
variable "mixed" { type = list(any) }
variable "labels" { type = map(string) }
variable "loose" {}
variable "typed" {
  type = object({ name = string, port = optional(number, 80), deep = optional(object({ on = optional(bool, true) }), {}) })
}
variable "absent" {
  type    = string
  default = null
}
resource "terraform_data" "seed" { triggers_replace = var.round }
resource "terraform_data" "fixed" { input = { zone = "zone-${var.round}", size = var.ratio } }
resource "terraform_data" "each" {
  for_each = { a = "first", b = var.tag }
  input    = each.value
}
resource "terraform_data" "counted" {
  count = var.count_
  input = "n${count.index}"
}
module "one" {
  source = "./part"
  word   = local.word
  size   = tostring(var.count_)
}
module "many" {
  for_each = toset(["x", "y"])
  source   = "./part"
  word     = local.word
  name     = "${each.key}${var.round}"
}
locals {
  word = sensitive(terraform_data.seed.id)
  long = "${join(" ", [for i in range(30) : "w${i}"])}  and ${var.tag}"
}
"#;
const PART: &str = r#"
variable "word" {}
variable "name" { default = "part" }
variable "size" {
  type    = number
  default = 1
}
output "word" { value = var.word }
output "name" { value = var.name }
output "size" { value = var.size }
output "folder" { value = path.module }
"#;
const TEMPLATE: &str = "word: \"${word}\"\nn: ${n}\nitems:\n%{ for item in items ~}\n  - ${jsonencode(item)}\n%{ endfor ~}\n";
const ROUNDS: [&str; 2] = [
    r#"{"round": "1", "tag": "v1.4.2", "on": true, "count_": 11, "ratio": 0.5, "zones": ["b", 2], "members": ["q", "b"],
        "ports": [443], "mixed": [1, 2], "labels": {"t": "x"}, "loose": {"word": "w", "share": 0.25}, "typed": {"name": "n", "port": 1}}"#,
    r#"{"round": "2", "tag": "v2.0.1", "on": "false", "count_": "2", "ratio": 0.1, "zones": [], "members": ["z", "Z", 9, "z"],
        "ports": [443, "80", 8080], "mixed": [1, "a"], "labels": {"t": 1, "a": true}, "loose": {"word": "v", "share": 0.3},
        "typed": {"name": 7, "port": null}}"#,
];

fn filled(pattern: &str, depth: usize, dice: &mut Rng) -> String {
    let mut pieces = pattern.split('@');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let grammars = [
            ('K', KNOWN),
            ('S', STRING),
            ('N', NUMBER),
            ('B', SWITCH),
            ('L', LIST),
            ('M', MAP),
            ('A', ANY),
        ];
        let Some((_, (ends, others))) = grammars
            .into_iter()
            .find(|(letter, _)| piece.starts_with(*letter))
        else {
            text += &format!("@{piece}");
            continue;
        };
        let choices = if depth == 0 || dice.u8(..4) == 0 {
            ends
        } else {
            others
        };
        text += &filled(dice.choice(choices).unwrap(), depth.saturating_sub(1), dice);
        text += &piece[1..];
    }
    text
}

fn resources(documents: &[String]) -> String {
    let resource = |(at, document)| {
        format!("resource \"terraform_data\" \"d{at}\" {{\n  triggers_replace = {document}\n}}\n")
    };
    documents.iter().enumerate().map(resource).collect()
}

/// Its changes by document and place, and how far each document was worked out.
type Diff = (
    BTreeMap<(String, String), [Value; 2]>,
    BTreeMap<String, String>,
);

fn plan_and_diff(sandbox: &Sandbox) -> Diff {
    let out = sandbox
        .run("terraform plan -out=saved > /dev/null && tfsafe --allow '*' --allow '*.*' diff --json saved")
        .ok();
    let report: Value = serde_json::from_str(&out).unwrap();
    let text = |row: &Value, key: &str| row[key].as_str().unwrap().to_owned();
    let rows = |key: &str| {
        report[key]
            .as_array()
            .cloned()
            .unwrap_or_default()
            .into_iter()
    };
    let change = |row: Value| {
        let place = format!("{}.{}", text(&row, "attribute"), text(&row, "path"));
        (
            (text(&row, "address"), place),
            [row["before"].clone(), row["after"].clone()],
        )
    };
    let verdicts =
        rows("unknown_documents").map(|row| (text(&row, "address"), text(&row, "worked_out")));
    (rows("changes").map(change).collect(), verdicts.collect())
}

/// How many documents were worked out in full.
fn try_seed(engine: &str, seed: u64) -> usize {
    let (sandbox, dice) = (Sandbox::new().with_lab(engine), &mut Rng::with_seed(seed));
    let documents =
        Vec::from_iter((0..DOCUMENTS).map(|at| filled(DOCUMENT[at % DOCUMENT.len()], 3, dice)));
    sandbox.write("main.tf", DECLARATIONS);
    sandbox.write("part/main.tf", PART);
    sandbox.write("app.tftpl", TEMPLATE);
    sandbox.write(
        "values.yaml",
        "size: 1.0 # large\nimage: {tag: \"1.10\", at: 1.2.3}\nargs: [100m, 'no']\n",
    );
    sandbox.write("documents.tf", resources(&documents));
    sandbox.write("terraform.tfvars.json", ROUNDS[0]);
    sandbox
        .run("terraform init && terraform apply -auto-approve && cp terraform.tfstate ../first")
        .ok();
    sandbox.write("terraform.tfvars.json", ROUNDS[1]);
    let (predicted, verdicts) = plan_and_diff(&sandbox);

    // The same step once more, with what the apply has stored written into the configuration.
    let query = "[.resources[] | select(.name | test(\"^d[0-9]\")) | {(.name): .instances[0].attributes.triggers_replace.value}] | add";
    sandbox.run(&format!("terraform apply saved && jq '{query}' terraform.tfstate > stored.json && cp ../first terraform.tfstate")).ok();
    let stored =
        (0..DOCUMENTS).map(|at| format!("sensitive(jsondecode(file(\"stored.json\")).d{at})"));
    sandbox.write("documents.tf", resources(&Vec::from_iter(stored)));
    let (actual, _) = plan_and_diff(&sandbox);

    let plain = |place: &str| place.replace('.', "");
    for (at, document) in documents.iter().enumerate() {
        let address = format!("terraform_data.d{at}");
        let [predicted, actual] = [&predicted, &actual].map(|changes| {
            let own = changes.iter().filter(|((own, _), _)| *own == address);
            BTreeMap::from_iter(own.map(|((_, place), values)| (plain(place), values)))
        });
        let context = format!(
            "{engine}, seed {seed}: {document}\n{}\n{}",
            json!(predicted),
            json!(actual)
        );
        let verdict = verdicts
            .get(&address)
            .unwrap_or_else(|| panic!("nothing is said of {context}"));
        let is_open = |place: &String| {
            predicted.iter().any(|(open, [_, after])| {
                let covers = if verdict == "fully" {
                    place == open
                } else {
                    place.starts_with(open)
                };
                covers && after.as_str().is_some_and(|after| after.contains(UNKNOWN))
            })
        };
        for place in predicted
            .keys()
            .chain(actual.keys())
            .filter(|place| !is_open(place))
        {
            let sides = predicted.get(place).zip(actual.get(place));
            assert!(
                sides.is_some_and(|(predicted, actual)| predicted == actual),
                "{place} in {context}"
            );
        }
    }
    verdicts
        .values()
        .filter(|verdict| *verdict == "fully")
        .count()
}

#[test]
#[ignore = "needs the lab"]
fn what_diff_predicts_is_what_the_apply_stores() {
    let seeds = env::var("PREDICTION_SEEDS").unwrap_or("1-2".into());
    let (first, last) = seeds.split_once('-').unwrap();
    for seed in first.parse().unwrap()..=last.parse::<u64>().unwrap() {
        let engine = ["terraform-1.5.7", "terraform", "tofu"][seed as usize % 3];
        let in_full = try_seed(engine, seed);
        println!("{engine}, seed {seed}: {in_full} of {DOCUMENTS} in full");
        assert!(in_full * 3 > DOCUMENTS * 2);
    }
}
