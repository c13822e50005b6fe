//! One labelled example on each side of each rule and threshold. `tests/texts` has whole cases.

use serde_json::{Value, json};

use super::allow_list::AllowList;
use super::evidence::Evidence;
use super::report::{Candidate, Claim, MarkCause, OpenLeaf, Report, StoreEntry};
use super::rules::Policy;
use super::rules::Reach::{self, *};
use crate::hidden::Hidden;
use crate::inventory::{Inventory, Rule};

const KEY: &str = "Jx4mQ8vTn2Kd7RwZp5Hc";
const UUID: &str = "5d0c7a52-93be-4f61-a8d4-0b1e6c2f7a39";

fn policy() -> Policy {
    let policy = Policy::new(true, AllowList::new(vec!["motto".into()], &[]).unwrap());
    let leaf = |(key, text, is_shared): (&str, &str, bool)| OpenLeaf {
        key: Some(key.into()),
        text: Hidden::new(text.into()),
        is_shared,
    };
    let leaves = [
        ("note", "acme-north-logs", false),
        ("note", "join larkspur", true),
        ("bucket", "foxglove", true),
        ("note", "st7k2m9qx4w8z hunter2", false),
        ("name", "x7#Kq2!vLm9%Rt4e", false),
        ("password", "primrose", false),
    ];
    policy.set_public(leaves.map(leaf).into());
    policy
}

#[track_caller]
fn assert_rows(evidence: Evidence, rows: &[(&str, &str, &str, Rule, Reach)]) {
    let policy = policy();
    let answer = |key, text| policy.question(evidence, policy.key(key), text).search();
    let rows = rows
        .iter()
        .map(|&(label, key, text, rule, reach)| (label, (rule, reach), answer(key, text)));
    let wrong: Vec<_> = rows.filter(|(_, wanted, found)| wanted != found).collect();
    assert!(wrong.is_empty(), "(label, wanted, found): {wrong:?}");
}

#[test]
#[rustfmt::skip]
fn what_is_given_is_masked_whatever_it_looks_like() {
    assert_rows(Evidence::of_claim(&Claim::Given), &[
        ("a switch", "", "true", Rule::Given, InPlace),
        ("three digits", "", "443", Rule::Given, InPlace),
        ("four digits", "", "4815", Rule::Given, Everywhere),
        ("public", "", "acme-north", Rule::Given, Everywhere),
        ("allowed", "motto", "marigold", Rule::Given, Everywhere),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_declared_is_masked_unless_it_is_ordinary() {
    assert_rows(Evidence::of_claim(&Claim::Declared), &[
        ("two characters", "a", "q7", Rule::Ordinary, InPlace),
        ("three characters", "a", "q7Z", Rule::Declared, Everywhere),
        ("Terraform's word", "a", "destroy", Rule::Ordinary, InPlace),
        ("a stock word", "a", "postgres", Rule::Ordinary, InPlace),
        ("public", "a", "acme-north", Rule::Ordinary, InPlace),
        ("public, but under a secret's key", "password", "acme-north", Rule::Declared, Everywhere),
        ("a poor password that is pasted into the open", "a", "hunter2", Rule::Declared, Everywhere),
        ("harmless", "a", "vpc-0a1b2c3d4e5f60718", Rule::Declared, Everywhere),
        ("a public key", "a", "ssh-ed25519 AAAAC3Nz", Rule::Certificate, Nowhere),
        ("allowed", "motto", "marigold", Rule::Allowed, Nowhere),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_part_is_masked_unless_it_is_harmless_or_public() {
    assert_rows(Evidence::PART, &[
        ("a cloud id", "main", "vpc-0a1b2c3d4e5f60718", Rule::Harmless, Nowhere),
        ("a cloud id under a secret's key", "password", "vpc-0a1b2c3d4e5f60718", Rule::Part, Everywhere),
        ("a list of ranges", "main", "10.42.0.0/16, 10.43.0.0/16", Rule::Harmless, Nowhere),
        ("a UUID that is an id", "tenant_id", UUID, Rule::Harmless, Nowhere),
        ("a UUID that unlocks", "secret_id", UUID, Rule::Part, Everywhere),
        ("symbols under a setting's key", "db", "x7#Kq2!vLm9%Rt4e", Rule::Part, Everywhere),
        ("symbols, pasted under a name", "user", "x7#Kq2!vLm9%Rt4e", Rule::Part, Everywhere),
        ("a login in a URL", "url", "ann:marigold@db.example:5432/x", Rule::Part, Everywhere),
        ("a run of public words", "a", "acme-north", Rule::Public, Nowhere),
        ("half a public word", "a", "acme-nor", Rule::Part, Everywhere),
        ("a copy from the same source", "a", "larkspur", Rule::Part, Everywhere),
        ("the same, with a name on this side", "queue", "larkspur", Rule::Public, Nowhere),
        ("the same, with a name on that side", "a", "foxglove", Rule::Public, Nowhere),
        ("generated", "a", "st7k2m9qx4w8z", Rule::Part, Everywhere),
        ("generated, and a name", "AccountName", "st7k2m9qx4w8z", Rule::Public, Nowhere),
        ("open only as a password", "a", "primrose", Rule::Part, Everywhere),
    ]);
    let plain = Claim::Stored(StoreEntry { is_plain: true, ..StoreEntry::default() });
    assert_rows(Evidence::of_claim(&plain), &[
        ("plain words", "slogan", "quiet walnut lantern", Rule::Plain, Nowhere),
        ("its name says secret", "password", "quiet walnut lantern", Rule::Part, Everywhere),
        ("it looks generated", "slogan", KEY, Rule::Part, Everywhere),
        ("mixed, as a person would", "slogan", "Marigold2024", Rule::Part, Everywhere),
    ]);
    assert_rows(Evidence::HIDDEN_DOCUMENT, &[
        ("plain words", "a", "marigold", Rule::Explained, Nowhere),
        ("a guess", "password", "marigold", Rule::Part, Everywhere),
        ("generated", "a", KEY, Rule::Part, Everywhere),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_guess_needs_a_value_that_could_be_a_secret() {
    assert_rows(Evidence::UNMARKED, &[
        ("a word as a password", "password", "sunshine", Rule::Guessed, Everywhere),
        ("a stock password", "POSTGRES_PASSWORD", "postgres", Rule::Ordinary, InPlace),
        ("the name of a secret", "secret", "orders-db-url", Rule::NoGuess, Nowhere),
        ("no name, under a key that leaves doubt", "secret", "quiet walnut lantern", Rule::Guessed, InPlace),
        ("one digit picks an entry", "account_key", "key1", Rule::NoGuess, Nowhere),
        ("two do not", "secret_key", "marigold-heron-42", Rule::Guessed, InPlace),
        ("six digits as a token", "token", "481516", Rule::NoGuess, Nowhere),
        ("seven digits as a token", "token", "4815162", Rule::Guessed, Everywhere),
        ("a permission", "id-token", "write", Rule::NoGuess, Nowhere),
        ("a variable", "password", "$db_password", Rule::NoGuess, Nowhere),
        ("random after a dollar", "password", "$Jx4mQ8vTn2Kd7Rw", Rule::Guessed, Everywhere),
        ("a column as a key", "primary_key", "order_id", Rule::NoGuess, Nowhere),
        ("nineteen characters under `key`", "key", &KEY[..19], Rule::NoGuess, Nowhere),
        ("twenty characters under `key`", "key", KEY, Rule::Guessed, Everywhere),
        ("a name that starts like a switch", "create_password", KEY, Rule::Guessed, Everywhere),
        ("the same, with a name", "existing_secret", "orders-db", Rule::NoGuess, Nowhere),
        ("a name that describes a secret", "password_length", KEY, Rule::NoGuess, Nowhere),
    ]);
}

/// Each leaf of `value`, with `_` for what is hidden of it.
fn shown(value: Value, cause: MarkCause) -> Vec<String> {
    let (policy, mut inventory) = (policy(), Inventory::default());
    let declared = json!({"host": "ledger.corp.example", "password": KEY});
    let candidates = vec![Candidate::new(Claim::Declared, "test", "db", declared)];
    policy
        .admit(
            Report {
                candidates,
                ..Report::default()
            },
            &mut inventory,
        )
        .unwrap();
    let marked = Candidate::new(Claim::Marked(cause), "test", "body", value);
    policy
        .hidden_leaves(&marked, &inventory.known)
        .0
        .into_iter()
        .map(|judged| {
            let mut text = judged.leaf.text().to_owned();
            judged
                .hidden
                .into_iter()
                .rev()
                .for_each(|range| text.replace_range(range, "_"));
            text
        })
        .collect()
}

#[test]
#[rustfmt::skip]
fn hidden_text_shows_only_what_is_harmless_or_public() {
    for (value, wanted) in [
        (json!({"a": true, "b": 512, "c": 4815, "memory": 4096}), &["true", "512", "_", "4096"][..]),
        (json!({"a": "acme-north", "b": "marigold", "c": "larkspur"}), &["acme-north", "_", "_"]),
        (json!({"password": "1.5.0", "passwords": {"a": "info"}, "motto": "marigold"}), &["_", "_", "marigold"]),
        (json!(["--token", "512", "--retries", "512"]), &["--token", "_", "--retries", "512"]),
        (json!([{"name": "DB_PASSWORD", "value": "info"}, {"name": "marigold"}]), &["DB_PASSWORD", "_", "_"]),
        (json!({"a": "https://chat.example/hooks/marigold", "b": "amqp://ann:plum@mq.example:5671"}), &["https://chat.example/_", "amqp://_@mq.example:5671"]),
        (json!({"a": "ledger.corp.example", "b": "https://ledger.corp.example"}), &["_", "https://_"]),
        (json!("#!/bin/sh\ndocker run --word 'on 42' -e A=1 plum a.example/b:1.2\n"), &["_", "docker _ --word _ -e A=1 _ a.example/b:1.2"]),
    ] {
        assert_eq!(shown(value, MarkCause::Inside(Vec::new())), wanted);
    }
}

#[test]
fn a_document_shows_leaves_only_if_something_explains_its_mark() {
    let document = |beside: &str| json!({"a": "1.5.0", "b": beside});
    assert_eq!(shown(document(KEY), MarkCause::Unknown), ["1.5.0", "_"]);
    assert_eq!(shown(document("marigold"), MarkCause::Unknown), ["_", "_"]);
    assert_eq!(shown(document(KEY), MarkCause::Whole), ["_", "_"]);
    assert_eq!(
        shown(document("2.0.0"), MarkCause::Inside(vec!["b".into()])),
        ["1.5.0", "_"]
    );
}

#[test]
fn in_suspected_text_only_generated_words_that_are_no_identifiers_are_masked() {
    for (text, masked) in [
        (format!("login failed for {KEY} today"), vec![KEY]),
        (format!("the key {UUID} is unknown"), vec![UUID]),
        (
            "with psK6`V}['GZoQwT[O,p'a".into(),
            vec!["psK6`V}['GZoQwT[O,p'a"],
        ),
        (format!("RequestID: {UUID}, InvalidParameterValue"), vec![]),
        (
            "arn:aws:rds:us-east-1:123456789012:db:shop at db7x.shop.internal".into(),
            vec![],
        ),
    ] {
        let words = policy().suspected_words(&text).into_iter();
        assert_eq!(
            words.map(|word| &text[word]).collect::<Vec<_>>(),
            masked,
            "{text}"
        );
    }
}

#[test]
fn patterns_versions_and_code_in_suspected_text_stay() {
    for text in [
        "regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')",
        r"must match ^arn:aws[\w-]*:iam::\d{12}:role/.+$",
        "User-Agent: APN/1.0 HashiCorp/1.0 Terraform/1.15.5 Go-http-client/1.1 lang/go#1.24.8",
        "(*terraform.NodeApplyableResourceInstance) @caller=github.com/hashicorp/terraform-plugin-go@v0.29.0/tfprotov5/diag.go:55",
        "Failure! 0 passed, 1 failed.",
        "X-Amz-Date: 20260101T100000Z plugin=terraform-provider-vault_v5.1.0_x5",
        r#"module.app["Eu1"].aws_s3_bucket.Logs (local-exec): "${aws_s3_bucket.logs.arn}/*""#,
        "GET https://management.example.com/resourceGroups/RG1/providers/Microsoft.Web/sites/App1?api-version=2024-04-01",
        &format!(r#"{{"request_id":"{UUID}","code":"Http404"}}: (request id\n{UUID})"#)
            .replace("\\n", "\n"),
    ] {
        assert!(policy().suspected_words(text).is_empty(), "{text}");
    }
}

#[test]
fn a_password_full_of_punctuation_goes_whole_in_suspected_text() {
    let (policy, mut rng) = (policy(), fastrand::Rng::with_seed(7));
    for _ in 0..100 {
        let mut letters: Vec<char> = (0..24).map(|_| rng.alphanumeric()).collect();
        for _ in 0..8 {
            let sign = rng.choice(
                ('!'..='~')
                    .filter(char::is_ascii_punctuation)
                    .collect::<Vec<_>>(),
            );
            letters.insert(rng.usize(1..letters.len()), sign.unwrap());
        }
        let password = String::from_iter(letters);
        for (before, after) in [
            ("refused ", ""),
            ("the value \"", "\" is not allowed"),
            ("run --with='", "' --retries 3"),
            (r#"POST {"request_id":"a7","data":""#, r#""}: 422"#),
            (r#"{"a":{"b":""#, r#"","c":3}}"#),
        ] {
            let text = format!("{before}{password}{after}");
            let whole = before.len()..before.len() + password.len();
            assert_eq!(policy.suspected_words(&text), [whole], "{text}");
        }
    }
}

#[test]
fn labels_without_end_are_read_once() {
    let text = "abc:".repeat(100_000) + KEY;
    assert_eq!(
        policy().suspected_words(&text).pop().unwrap().end,
        text.len()
    );
}
