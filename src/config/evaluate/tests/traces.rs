//! What the trace of a value says of a secret.

use serde_json::json;

use super::{evaluated, it};
use crate::config::evaluate::instances::Extent;
use crate::config::evaluate::value::Link;

/// How the mark on `var.word` gets to a value.
#[derive(Debug, PartialEq)]
enum Route {
    /// Its text may be there now.
    Present,
    /// It may have been there in an earlier run.
    Omitted,
    /// Terraform marks the value, or it is a hash, but none of the secret's text is in it.
    MarksOnly,
    None,
}

fn route_to(expression: &str) -> Route {
    let text = format!(
        "variable \"word\" {{ sensitive = true }}\noutput \"it\" {{ value = {expression} }}"
    );
    let given = json!({"word": "copper:meadow"});
    evaluated(&[("main.tf", &text)], given, Extent::Everything, |all| {
        let reaches = |is_followed: fn(&Link) -> bool| {
            let mut upstream = all.traces.upstream(it(all).traces(), is_followed);
            upstream.any(|trace| matches!(all.traces.link(trace), Link::Marked))
        };
        if reaches(|link| link.is_data_flow() && !matches!(link, Link::About)) {
            Route::Present
        } else if reaches(|link| !matches!(link, Link::MarksOnly | Link::About)) {
            Route::Omitted
        } else if reaches(|_| true) {
            Route::MarksOnly
        } else {
            Route::None
        }
    })
}

#[track_caller]
fn assert_routes(wanted: Route, expressions: &[&str]) {
    for expression in expressions {
        assert_eq!(route_to(expression), wanted, "{expression}");
    }
}

#[test]
fn a_secret_reaches_all_that_is_made_of_it_known_or_not() {
    assert_routes(
        Route::Present,
        &[
            r#"split(":", var.word)[1]"#,
            "base64gzip(var.word)",
            r#"acme_a.b.c ? var.word : "none""#,
            "upper(acme_a.b.c ? var.word : 1)",
            "merge({ a = var.word }, acme_a.b.c).a",
            r#"try(acme_a.b.c, var.word)"#,
            "[for v in acme_a.b.c : var.word]",
            "keys({ (var.word) = 1 })[0]",
            "tonumber(var.word)",
        ],
    );
}

#[test]
fn what_is_passed_over_may_have_been_there() {
    assert_routes(
        Route::Omitted,
        &[
            r#"false ? var.word : "none""#,
            r#"[for v in ["a", var.word] : v if v == "a"]"#,
            "[for v in [] : var.word]",
            r#"coalesce("a", var.word)"#,
            r#"try("a", var.word)"#,
            r#"lookup({ a = "b" }, "a", var.word)"#,
            r#"{ a = "b", c = var.word }[lower("A")]"#,
            r#"merge({ a = var.word }, { a = "b" }).a"#,
            r#"slice(["a", var.word], 0, 1)"#,
        ],
    );
}

#[test]
fn no_secret_reaches_through_a_hash_a_length_or_a_test() {
    assert_routes(
        Route::MarksOnly,
        &[
            "substr(sha256(var.word), 0, 8)",
            "bcrypt(var.word)",
            "length(var.word)",
            r#"var.word == "" ? "a" : "b""#,
        ],
    );
}

#[test]
fn each_member_keeps_its_own_trace() {
    let both = r#"{ a = var.word, b = "open" }"#;
    assert_routes(
        Route::None,
        &[
            &format!("{both}.b"),
            &format!("{{ for k, v in {both} : k => lower(v) }}.b"),
            &format!("values({both})[1]"),
            &format!("jsondecode(jsonencode({both})).b"),
            &format!("merge({both}, {{ c = 1 }}).b"),
            &format!("flatten([values({both})])[1]"),
        ],
    );
}
