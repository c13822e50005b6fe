use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::blocks::{Evaluated, evaluate};
use super::expressions::RootInputs;
use super::traces::Link;
use crate::config::assignments::{Assignments, GivenValue};
use crate::config::modules;

fn evaluated<T>(files: &[(&str, &str)], given: Value, look: impl FnOnce(&Evaluated) -> T) -> T {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let modules = modules::load_modules(folder.path(), folder.path(), false).unwrap();
    let assign = |(name, value): (&String, &Value)| {
        (
            name.clone(),
            vec![GivenValue {
                source: String::new(),
                value: value.clone().into(),
            }],
        )
    };
    let given: Assignments = given.as_object().unwrap().iter().map(assign).collect();
    let inputs = RootInputs {
        given: &given,
        may_be_incomplete: false,
        is_marked: &|_| false,
    };
    look(&evaluate(&modules, inputs, |_| false).unwrap())
}

/// The value of `expression` in this run, or null.
fn value_of(expression: &str) -> Value {
    let text = format!(
        r#"variable "mode" {{ default = "old" }}
           variable "app" {{ type = object({{ name = string, secure = optional(bool, true) }}) }}
           module "m" {{
             source   = "./m"
             for_each = {{ a = 1, b = 2 }}
             size     = each.value
           }}
           output "it" {{ value = {expression} }}"#
    );
    let files = [
        ("main.tf", &*text),
        (
            "m/main.tf",
            "variable \"size\" {}\noutput \"twice\" { value = var.size * 2 }",
        ),
        (
            "strip.tftpl",
            "a \n\n  %{~ if true ~}  \n\n  b \n%{~ else ~} c %{~ endif ~} \n d ${~ \"x\" ~} e\n%{ for v in [1, 2] ~}\n  ${v}\n%{ endfor ~}\nz",
        ),
        ("list.tftpl", "%{ for word in words }${word};%{ endfor }"),
    ];
    evaluated(
        &files,
        json!({"mode": "new", "app": {"name": "shop"}}),
        |Evaluated {
             values, instances, ..
         }| {
            let output = instances
                .iter()
                .find(|instance| &*instance.address == "output.it")
                .unwrap();
            values
                .known_json(values.get(output.arguments, "value").unwrap())
                .unwrap_or_default()
        },
    )
}

#[test]
fn expressions_have_the_values_that_terraform_gives_them() {
    for (expression, wanted) in [
        (r#"var.mode == "new" ? "a" : "b""#, json!("a")),
        (r#"var.app.secure && !false"#, json!(true)),
        (r#"try(var.app.absent, "b")"#, json!("b")),
        (
            r#"{ for k, v in { a = "x", b = "y" } : upper(k) => trimspace(" ${v}") if v != "y" }"#,
            json!({"A": "x"}),
        ),
        (
            r#"merge([{ a = 1 }, { a = 2, b = 3 }]...)"#,
            json!({"a": 2, "b": 3}),
        ),
        (r#"flatten([[1], [2, [3]]])"#, json!([1, 2, 3])),
        (r#"[{ a = 1 }, { a = 2 }][*].a"#, json!([1, 2])),
        (r#"jsondecode(jsonencode({ a = "b" })).a"#, json!("b")),
        (
            r#"templatefile("list.tftpl", { words = ["a", "b"] })"#,
            json!("a;b;"),
        ),
        ("- 48 + -module.m.a.twice", json!(-50)),
        (r#"element(["a", "b"], 1)"#, json!("b")),
        (
            r#"[contains(["a", "b"], "b"), contains(["a"], "b")]"#,
            json!([true, false]),
        ),
        (r#"module.m["b"].twice"#, json!(4)),
        (
            r#"(can(tostring(acme_a.b.c)) ? "x" : "y") == "z""#,
            json!(false),
        ),
    ] {
        assert_eq!(value_of(expression), wanted, "{expression}");
    }
}

#[test]
fn a_condition_that_only_a_run_can_tell_decides_nothing() {
    for condition in [
        "acme_a.b.c",
        r#"try(acme_a.b.c, false)"#,
        r#"(acme_a.b.c ? "x" : "y") == "x""#,
        r#"length(distinct([1, 1])) == 2"#,
        r#"length([for v in [1] : v if acme_a.b.c]) == 1"#,
        r#"merge({ a = true }, acme_a.b.c).a"#,
        r#"1 == "1""#,
    ] {
        assert_eq!(
            value_of(&format!("{condition} ? 1 : 2")),
            Value::Null,
            "{condition}"
        );
    }
}

#[test]
fn each_leaf_keeps_its_own_trace_through_loops_and_functions() {
    let text = r#"locals { all = { for k, v in { a = acme_a.b.word, b = "x" } : k => lower(v) } }
                  resource "acme_c" "d" {
                    first  = values(local.all)[0]
                    second = lookup(local.all, "b", "y")
                  }"#;
    evaluated(
        &[("main.tf", text)],
        json!({}),
        |Evaluated {
             values, instances, ..
         }| {
            let arguments = instances
                .iter()
                .find(|instance| instance.block.kind == "resource")
                .unwrap()
                .arguments;
            let reads_resource = |name| {
                let mut upstream = values.traces.upstream(
                    values.traces_of(values.get(arguments, name).unwrap()),
                    |_| true,
                );
                upstream.any(|trace| matches!(values.traces.link(trace), Link::Resource(_)))
            };
            assert_eq!(["first", "second"].map(reads_resource), [true, false]);
        },
    );
}

#[test]
fn using_a_large_map_in_each_instance_takes_linear_work() {
    let text = r#"variable "users" {}
                  module "user" {
                    source   = "./m"
                    for_each = var.users
                    word     = sensitive(var.users[each.key].word)
                    is_known = contains(keys(var.users), each.key)
                    first    = element(values(var.users)[*].word, each.key == "" ? 1 : 0)
                    others   = { for name, user in var.users : name => user }
                  }"#;
    let module = r#"variable "word" {}
                    variable "others" { type = map(object({ team = optional(string) })) }"#;
    let work = |count: usize| {
        let users: Value = (0..count)
            .map(|number| {
                (
                    format!("user{number}"),
                    json!({"word": format!("word{number}")}),
                )
            })
            .collect();
        evaluated(
            &[("main.tf", text), ("m/main.tf", module)],
            json!({ "users": users }),
            |evaluated| {
                let words = evaluated.marked.iter();
                let words = words.filter_map(|marked| evaluated.values.text(marked.value));
                assert_eq!(BTreeSet::from_iter(words).len(), count);
                evaluated
                    .values
                    .traces
                    .iter()
                    .map(|(.., inputs)| 1 + inputs.len())
                    .sum::<usize>()
            },
        )
    };
    assert!(work(2000) <= 21 * work(100));
}

#[test]
fn an_expression_is_shared_between_repetitions_only_if_it_uses_none_of_their_names() {
    for (element, second) in [
        ("upper(n)", "B"),
        ("lower({ a = \"X\", b = \"Y\" }[n])", "y"),
        ("keys({ (n) = 1 })[0]", "b"),
        ("[for m in [1] : n][0]", "b"),
        ("upper(var.mode)", "NEW"),
    ] {
        let text = format!("[for n in [\"a\", \"b\"] : {element}][1]");
        assert_eq!(value_of(&text), second, "{element}");
    }
}

#[test]
fn a_strip_marker_reaches_one_line_of_a_file_and_all_of_a_quoted_text() {
    assert_eq!(
        value_of(r#"templatefile("strip.tftpl", {})"#),
        "a \n\n\n  b dxe\n  1\n  2\nz"
    );
    assert_eq!(value_of(r#""a \n \n ${~ "x" ~} \n \n b""#), "axb");
}
