//! What expressions give, and what that costs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{evaluated, it};
use crate::config::evaluate::instances::Extent;

const DECLARATIONS: &str = r#"
variable "mode" { default = "old" }
variable "app" { type = object({ name = string, secure = optional(bool, true) }) }
variable "ports" { type = set(number) }
module "m" {
  source   = "./m"
  for_each = { a = 1, b = 2 }
  size     = each.value
}
module "off" {
  source = "./m"
  size   = 3
  lifecycle { enabled = false }
}
"#;
const MODULE: &str = "variable \"size\" {}\noutput \"twice\" { value = var.size * 2 }";
const STRIPPED: &str = "a \n\n  %{~ if true ~}  \n\n  b \n%{~ else ~} c %{~ endif ~} \n d ${~ \"x\" ~} e\n%{ for v in [1, 2] ~}\n  ${v}\n%{ endfor ~}\nz";

/// What is certain of `expression`, with `?` for all that is not.
fn value_of(expression: &str) -> Value {
    let text = format!("{DECLARATIONS}output \"it\" {{ value = {expression} }}");
    let files = [
        ("main.tf", &*text),
        ("m/main.tf", MODULE),
        ("strip.tftpl", STRIPPED),
        ("list.tftpl", "%{ for word in words }${word};%{ endfor }"),
    ];
    let given = json!({"mode": "new", "app": {"name": "shop"}, "ports": [443]});
    evaluated(&files, given, Extent::Everything, |all| {
        it(all).to_json("?")
    })
}

#[track_caller]
fn assert_values(rows: &[(&str, Value)]) {
    for (expression, wanted) in rows {
        assert_eq!(value_of(expression), *wanted, "{expression}");
    }
}

#[test]
fn expressions_have_the_values_that_terraform_gives_them() {
    assert_values(&[
        (r#"var.mode == "new" ? "a" : "b""#, json!("a")),
        ("var.app.secure && !false", json!(true)),
        (r#"true ? 6 : "a""#, json!("6")),
        ("terraform.workspace", json!("live")),
        (
            r#"{ for k, v in { a = "x", b = "y" } : upper(k) => trimspace(" ${v}") if v != "y" }"#,
            json!({"A": "x"}),
        ),
        (
            "merge([{ a = 1 }, { a = 2, b = 3 }]...)",
            json!({"a": 2, "b": 3}),
        ),
        ("[{ a = [1] }, { a = [2] }][*].a[0]", json!([1, 2])),
        ("[{ a = [1] }, { a = [2] }].*.a[0]", json!([1])),
        (
            r#"templatefile("list.tftpl", { words = ["a", "b"] })"#,
            json!("a;b;"),
        ),
        (r#""%{ if true }${1}%{ endif }""#, json!("1")),
        ("- 48 + -module.m.a.twice", json!(-50)),
        (
            "[0.1 + 0.2, ceil(7 / 3), 0 * 1.1, 1 == \"1\"]",
            json!([0.3, 3, 0, false]),
        ),
        (r#"cidrsubnet("10.0.0.0/16", 8, 2)"#, json!("10.0.2.0/24")),
        (
            r#"formatlist("%s:%03d", ["a", "b"], 7)"#,
            json!(["a:007", "b:007"]),
        ),
        (r#"substr(sha256("a"), 0, 6)"#, json!("ca9781")),
        (
            r#"yamldecode("a: &x {b: 1}\nc: {<<: *x, d: no}").c"#,
            json!({"b": 1, "d": false}),
        ),
        (r#"yamldecode("a: |\n  b\n  c").a"#, json!("b\nc")),
    ]);
}

#[test]
fn a_whole_number_of_more_than_512_bits_is_not_rounded() {
    assert_values(&[(r#"parseint("${sha512("")}${md5("")}", 16)"#, json!("?"))]);
}

#[test]
fn try_falls_back_where_terraform_does() {
    assert_values(&[
        (r#"try(var.app.absent, "b")"#, json!("b")),
        (r#"try(base64decode("frontend"), "b")"#, json!("b")),
        ("try(element(var.ports, 0), 80)", json!(80)),
        ("try(module.off.twice, 1)", json!(1)),
        ("try(module.m.a.absent, 1)", json!(1)),
        ("try([acme_a.b.c][1], 1)", json!(1)),
        ("try([acme_a.b.c][0].d, 1)", json!("?")),
        ("try(acme_a.b.c, 1)", json!("?")),
        (
            r#"can(false ? [{ a = [1], b = "c", d = null }, tomap({ e = "f" })] : [])"#,
            json!("?"),
        ),
        (
            r#"can((false ? distinct([]) : toset(["a"]))[0])"#,
            json!("?"),
        ),
        ("can(false ? [null, { a = null }] : [])", json!("?")),
        ("can(upper(acme_a.b.c))", json!("?")),
    ]);
}

#[test]
fn a_branch_that_is_not_taken_and_may_fail_converts_nothing_for_certain() {
    assert_values(&[
        (r#"false ? ["a${acme_a.b.c}"][0] : 6"#, json!("?")),
        (r#"false ? [upper(acme_a.b.c), "a"] : [6]"#, json!(["?"])),
        (r#"false ? [acme_a.b.c] : ["a", "b"]"#, json!(["a", "b"])),
        (
            r#"false ? { a = acme_a.b.c, n = 1 } : { a = "x", n = 6 }"#,
            json!({"a": "x", "n": 6}),
        ),
    ]);
}

#[test]
fn a_condition_that_only_a_run_can_tell_decides_nothing() {
    for condition in [
        "acme_a.b.c",
        "try(acme_a.b.c, false)",
        r#"(acme_a.b.c ? "x" : "y") == "x""#,
        "length([for v in [1] : v if acme_a.b.c]) == 1",
        "merge({ a = true }, acme_a.b.c).a",
        r#"timestamp() == """#,
    ] {
        assert_eq!(
            value_of(&format!("{condition} ? 1 : 2")),
            "?",
            "{condition}"
        );
    }
}

#[test]
fn an_undecided_choice_keeps_what_its_branches_share() {
    assert_values(&[
        (
            r#"acme_a.b.c ? { a = 1, b = "x" } : { a = 1, b = "y" }"#,
            json!({"a": 1, "b": "?"}),
        ),
        (
            r#"{ x = [1, "p"], y = [1, "q"] }[acme_a.b.c]"#,
            json!([1, "?"]),
        ),
        ("acme_a.b.c ? [1] : [1, 2]", json!("?")),
        (r#""a-${acme_a.b.c}""#, json!("a-?")),
    ]);
}

#[test]
fn an_expression_is_shared_between_repetitions_only_if_it_uses_none_of_their_names() {
    for (element, second) in [
        ("upper(n)", "B"),
        ("lower({ a = \"X\", b = \"Y\" }[n])", "y"),
        ("keys({ (n) = 1 })[0]", "b"),
        ("[for m in [1] : n][0]", "b"),
        ("[for n in [n] : n][0]", "b"),
        ("upper(var.mode)", "NEW"),
    ] {
        let text = format!("[for n in [\"a\", \"b\"] : {element}][1]");
        assert_eq!(value_of(&text), second, "{element}");
    }
}

#[test]
fn a_strip_marker_reaches_one_line_of_a_file_and_all_of_a_quoted_text() {
    assert_values(&[
        (
            r#"templatefile("strip.tftpl", {})"#,
            json!("a \n\n\n  b dxe\n  1\n  2\nz"),
        ),
        (r#""a \n \n ${~ "x" ~} \n \n b""#, json!("axb")),
    ]);
}

/// `count` locals, of which each is `step` with the one before it in the place of `LAST`, and its number in that of `#`.
fn chain(first: &str, step: &str, count: usize) -> String {
    let local = |at: usize| {
        let step = step.replace("LAST", &format!("local.a{}", at - 1));
        format!("a{at} = {}\n", step.replace('#', &at.to_string()))
    };
    let locals = String::from_iter((1..=count).map(local));
    format!("locals {{\na0 = {first}\n{locals}}}\noutput \"it\" {{ value = local.a{count} }}\n")
}

#[test]
fn alternatives_never_multiply() {
    for (first, step) in [
        (
            r#"{ k = "v" }"#,
            r#"acme_a.b.c# ? merge(LAST, { f# = "on" }) : LAST"#,
        ),
        (
            r#"["v"]"#,
            r#"acme_a.b.c# ? [for v in LAST : "${v}#"] : LAST"#,
        ),
        (
            r#"{ p = "v", q = "w" }"#,
            "{ for k, v in LAST : k => v if acme_a.b.c#[k] }",
        ),
        (
            r#"{ p = "v", q = "w" }"#,
            "acme_a.b.c# ? { p = LAST.q, q = LAST.p } : LAST",
        ),
    ] {
        let weight = |count: usize| {
            let text = chain(first, step, count);
            evaluated(
                &[("main.tf", &text)],
                json!({}),
                Extent::Everything,
                |all| {
                    assert!(all.too_costly.is_none(), "{step}");
                    it(all).weight()
                },
            )
        };
        assert!(weight(60) <= 3 * weight(30), "{step}");
    }
}

#[test]
fn what_is_too_costly_is_unknown_and_starves_no_other_secret() {
    for (first, step) in [
        (r#""tulip""#, r#""${LAST}${LAST}""#),
        ("acme_a.b.c", r#""${LAST}${LAST}""#),
        (r#""tulip""#, "[LAST, LAST]"),
        (r#"["tulip"]"#, "concat(LAST, LAST)"),
    ] {
        let text = chain(first, step, 40)
            + "locals {\ncostly = sensitive(local.a40)\ncheap = sensitive(join(\"-\", [for w in [\"a\", \"b\"] : w]))\n}";
        evaluated(&[("main.tf", &text)], json!({}), Extent::Secrets, |all| {
            assert!(!all.marked[0].value.is_known(), "{step}");
            assert_eq!(all.marked[1].value.text(), Some("a-b"), "{step}");
            assert_eq!(all.too_costly.and_then(|at| at.line), Some(45), "{step}");
        });
    }
}

#[test]
fn a_chain_of_locals_of_any_length_is_followed() {
    let text =
        chain(r#""tulip""#, "lower(LAST)", 3000).replace("value =", "sensitive = true\nvalue =");
    let text = text
        .replace("{ sensitive", "{\nsensitive")
        .replace("a3000 }", "a3000\n}");
    let value = evaluated(&[("main.tf", &text)], json!({}), Extent::Secrets, |all| {
        it(all).to_json("?")
    });
    assert_eq!(value, "tulip");
}

#[test]
fn for_the_secrets_alone_nothing_else_is_evaluated() {
    let text = r#"locals {
                    word   = "tulip"
                    secret = sensitive(upper(local.word))
                    other  = acme_a.b.c
                  }
                  module "m" {
                    source = "./m"
                    count  = length(acme_a.b.d)
                  }"#;
    evaluated(
        &[("main.tf", text), ("m/main.tf", MODULE)],
        json!({}),
        Extent::Secrets,
        |all| {
            assert_eq!(all.marked[0].value.text(), Some("TULIP"));
            let mut links = all.traces.iter();
            assert!(!links.any(|(_, link)| matches!(link, crate::config::Link::Resource(_))));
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
        let user = |at: usize| (format!("user{at}"), json!({"word": format!("word{at}")}));
        let given = json!({ "users": Value::from_iter((0..count).map(user)) });
        evaluated(
            &[("main.tf", text), ("m/main.tf", module)],
            given,
            Extent::Everything,
            |all| {
                let words = all.marked.iter().filter_map(|marked| marked.value.text());
                assert_eq!(BTreeSet::from_iter(words).len(), count);
                assert!(all.too_costly.is_none());
                all.traces.iter().len()
            },
        )
    };
    assert!(work(2000) <= 21 * work(100));
}

#[test]
fn known_text_beside_a_hole_is_kept_only_if_no_trim_can_reach_it() {
    assert_values(&[
        (r#"trimsuffix("a-${acme_a.b.c}", "-1")"#, json!("?")),
        (r#"trimprefix("${acme_a.b.c}-a", "1-")"#, json!("?")),
        (r#"trimprefix("a-${acme_a.b.c}", "a-1")"#, json!("?")),
        (r#"trimprefix("a-${acme_a.b.c}", "a")"#, json!("-?")),
        (r#"trimsuffix("a/${acme_a.b.c}", "/")"#, json!("a/?")),
    ]);
}
