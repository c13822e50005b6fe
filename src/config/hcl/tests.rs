use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use super::files::{parse_configuration, parse_variables};
use super::parser::{parse_body, parse_expression, parse_template};
use crate::config::tree::{Expr, to_value};

/// The tree in a short form, with each operation in brackets.
fn outline(expr: &Expr) -> String {
    let all = |exprs: &[Expr]| Vec::from_iter(exprs.iter().map(outline)).join(" ");
    match expr {
        Expr::Literal(value) | Expr::OddNumber(value) => value.to_string(),
        Expr::Reference(name, steps) if steps.is_empty() => name.clone(),
        Expr::Reference(name, steps) => format!("{name}[{}]", all(steps)),
        Expr::Access(inner, steps) => format!("{}[{}]", outline(inner), all(steps)),
        Expr::Call(name, arguments) => format!("({name} {})", all(arguments)),
        Expr::Choice(parts) => format!("(if {})", all(&parts[..])),
        Expr::Template(parts) => format!("(text {})", all(parts)),
        Expr::List(items) => format!("(list {})", all(items)),
        Expr::Object(entries) => {
            let entry = |(key, value): &(_, _)| format!("{}={}", outline(key), outline(value));
            format!(
                "{{{}}}",
                Vec::from_iter(entries.iter().map(entry)).join(" ")
            )
        }
        Expr::For(each) => {
            let parts = [&each.collection].into_iter().chain(&each.key);
            let parts = parts.chain([&each.element]).chain(&each.condition);
            let dots = if each.groups_by_key { "..." } else { "" };
            let parts = Vec::from_iter(parts.map(outline)).join(" ");
            format!("(for{dots} {} {parts})", each.value_name)
        }
        Expr::Splat => "*".into(),
        _ => "?".into(),
    }
}

fn value_of(text: &str) -> Value {
    to_value(&parse_body(&format!("a = {text}\n")).unwrap().attributes[0].1)
}

#[test]
fn expressions_group_as_in_terraform() {
    for (text, tree) in [
        ("a || b && !c == d", "(|| a (&& b (== (! c) d)))"),
        (
            "1 - 2 - 3 * -4 <= -x.y",
            r#"(<= (- (- 1 2) (* 3 -4)) (- x["y"]))"#,
        ),
        ("a-b -1", "(- a-b 1)"),
        ("col·lecció＿1", "col·lecció＿1"),
        ("a ? b : c ? d : e", "(if a b (if c d e))"),
        ("a.b.0[*].c[d]", r#"a["b" 0 * "c" d]"#),
        ("a.*.c[d].e", r#"a[* "c"][d "e"]"#),
        (
            "provider::p::f(a,\n b...).c",
            r#"(provider::p::f... a b)["c"]"#,
        ),
        ("{ a = 1, (b) = 2\n null: 3, }", r#"{"a"=1 b=2 "null"=3}"#),
        ("{ b = 1, b = 2 }", r#"{"b"=1 "b"=2}"#),
        ("[form, 1,\n]", "(list form 1)"),
        ("[for k, v in x : v if k]", "(for v x v k)"),
        (
            "{\nfor w in x : w => y\n ? 1\n : 2...\n}",
            "(for... w x w (if y 1 2))",
        ),
        (r#""${a}""#, "a"),
        (r#""a ${~ "b${c}" ~} d""#, r#"(text "a" (text "b" c) "d")"#),
        (r#""%{ if a }\n%{ else }c%{ endif }""#, r#"(if a "\n" "c")"#),
    ] {
        assert_eq!(
            parse_expression(text).as_ref().map(outline).as_deref(),
            Some(tree),
            "{text}"
        );
    }
    assert_eq!(
        outline(&parse_template("%{ for x in y ~}\n\"${x}\\n\n%{ endfor }").unwrap()),
        r#"(join "" (for x y (text "\"" x "\\n\n")))"#
    );
}

#[test]
fn texts_and_numbers_keep_their_value() {
    for (text, value) in [
        (
            r#""\u00e9\U0001F511\t\"\\ $${a} %%{b} $$${c} $ %""#,
            json!("é🔑\t\"\\ ${a} %{b} $${c} $ %"),
        ),
        (
            "<<EOT\nEOTS are fine\n\\n\"\n  EOT  ",
            json!("EOTS are fine\n\\n\"\n"),
        ),
        (
            "<<-EOT\r\n    a\r\n\r\n      b\r\n  EOT\r",
            json!("a\r\n\r\n  b\r\n"),
        ),
        ("<<EOT\nEOT", json!("")),
        (
            "[007, 1.e1, -1.5E+3, 1.25] # c",
            json!(["007", "1.e1", "-1.5E+3", 1.25]),
        ),
        ("/* a */ { é = true // b\n }", json!({ "é": true })),
    ] {
        assert_eq!(value_of(text), value, "{text}");
    }
    let long = "123456789012345678901234567890.5";
    assert_eq!(value_of(long).to_string(), long);
}

#[test]
fn blocks_and_attributes_know_their_lines() {
    let body = parse_body("# a\nb \"c\" d {\n\n  e = <<X\nX\n  f { g = 1 }\n  h = 2\n}").unwrap();
    let block = &body.blocks[0];
    assert_eq!((block.address(), block.line), ("b.c.d".into(), Some(2)));
    assert_eq!(block.body.lines, [4, 7]);
    assert_eq!(block.body.blocks[0].line, Some(6));
}

#[test]
fn a_fault_has_its_line() {
    for fault in [
        "b \"c\"",
        "b = \"c\nd = \"e\"",
        "b = [1 2]",
        "a = 2",
        "b = 1 c = 2",
        "b = 1,",
        "}",
        "b = true ?\n1 : 2",
        "b = { c = 1 d = 2 }",
        "b { c = 1, d = 2 }",
        "b = \"\\q\"",
        "b = \"%{ if c }\"",
        "b = 'c'",
        "b = 1\rc = 2",
        "b = 1 /* c",
    ] {
        assert_eq!(
            parse_body(&format!("a = 1\n{fault}\n")).err(),
            Some(2),
            "{fault}"
        );
    }
}

#[test]
fn no_text_overflows_the_stack() {
    let read = || {
        for (start, end) in [("[", "]"), ("-", ""), ("a ? b : ", ""), ("\"${", "}\"")] {
            let nested = |levels| format!("{}c{}", start.repeat(levels), end.repeat(levels));
            assert!(parse_expression(&nested(400)).is_some(), "{start}");
            assert!(parse_expression(&nested(100_000)).is_none(), "{start}");
        }
        assert!(parse_template(&"%{ if a }".repeat(100_000)).is_none());
        let chain = parse_expression(&format!("a{}", " + a".repeat(100_000)));
        assert!(matches!(chain, Some(Expr::TooDeep)));
    };
    let thread = std::thread::Builder::new().stack_size(crate::limits::STACK_BYTES);
    thread.spawn(read).unwrap().join().unwrap();
}

#[test]
fn no_broken_text_makes_a_reader_panic() {
    #[rustfmt::skip]
    let pieces = [
        "locals", "a", "é", "\u{a0}", " ", "\n", "\r", "=", "{", "}", "[", "]", "(", ")", "\"", "\\", "${", "%{",
        "~", "<<", "-", "#", "/*", ".", ",", ":", "1", "e", "for ", "\\u",
    ];
    for seed in 0..3000 {
        let mut dice = Rng::with_seed(seed);
        let text: String = (0..12).filter_map(|_| dice.choice(pieces)).collect();
        let text = format!("locals {{\n  a = {text}");
        let (body, _) = parse_configuration(Path::new("main.tf"), &text).unwrap();
        assert_eq!(body.blocks[0].kind, "locals", "{text:?}");
        assert!(parse_variables(Path::new("a.tfvars"), &text, |_| true).is_ok());
    }
    let (body, fault) = parse_configuration(Path::new("main.tf"), "a\u{a0}{)\n").unwrap();
    assert_eq!((body.blocks.len(), fault), (0, Some(1)));
}
