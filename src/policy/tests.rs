//! One labelled example on each side of each threshold, from a candidate to what it masks.

use std::sync::Arc;

use serde_json::{Value, json};

use super::candidate::{Candidate, Claim, Makeup, Report, StoreEntry};
use super::judge::Judge;
use super::openness::Verdict;
use super::rules::Policy;
use super::spelling::Spelled;
use super::suspicion::generated_words;
use crate::hidden::Hidden;
use crate::store::ledger::Store;
use crate::store::secret::Reach;

const KEY: &str = "Jx4mQ8vTn2Kd7RwZp5Hc";
const UUID: &str = "5d0c7a52-93be-4f61-a8d4-0b1e6c2f7a39";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Masked {
    Nowhere,
    InPlace,
    AsAWord,
    Everywhere,
}
use Masked::*;

/// The configuration spells out these.
fn judge() -> (Judge, Arc<Policy>) {
    let mut policy = Policy::default();
    for text in [
        "aurora-postgresql",
        "orders",
        "shop:1.5.0",
        "postgres://shop:",
        "@db/shop",
    ] {
        policy.spelling.add(&Spelled::Literal("other".into()), text);
    }
    let policy = Arc::new(policy);
    (Judge::new(Arc::clone(&policy)), policy)
}

fn admit(judge: &mut Judge, claim: Claim, name: &str, value: Value) -> Store {
    let (mut store, candidates) = (
        Store::default(),
        vec![Candidate::new(claim, "test", name, value)],
    );
    judge
        .admit(
            Report {
                candidates,
                ..Report::default()
            },
            &mut store,
        )
        .unwrap();
    store
}

/// How far `text` reaches, as the whole or a part of `value`.
fn reach(claim: Claim, name: &str, value: Value, text: &str) -> Masked {
    let store = admit(&mut judge().0, claim, name, value);
    let targets = store
        .targets()
        .iter()
        .filter(|target| target.text.expose() == text);
    let reaches = targets.map(|target| match &target.reach {
        Reach::Word => AsAWord,
        reach if reach.is_in_place() => InPlace,
        _ => Everywhere,
    });
    reaches.max().unwrap_or(Nowhere)
}

#[track_caller]
fn assert_rows(claim: impl Fn(&str) -> Claim, rows: &[(&str, &str, &str, Masked)]) {
    let wrong: Vec<_> = rows
        .iter()
        .map(|&(label, name, text, wanted)| {
            (label, wanted, reach(claim(name), name, text.into(), text))
        })
        .filter(|(_, wanted, found)| wanted != found)
        .collect();
    assert!(wrong.is_empty(), "(label, wanted, found): {wrong:#?}");
}

fn stored(is_plain: bool) -> impl Fn(&str) -> Claim {
    move |name| {
        Claim::Stored(StoreEntry {
            label: Hidden::new(name.into()),
            is_plain,
            ..StoreEntry::default()
        })
    }
}

#[test]
#[rustfmt::skip]
fn what_is_given_is_masked_whatever_it_looks_like() {
    assert_rows(|_| Claim::Given, &[
        ("a boolean", "", "true", InPlace),
        ("three digits", "", "443", InPlace),
        ("four digits", "", "4815", AsAWord),
        ("a word that is spelled out", "", "orders", AsAWord),
        ("an identifier", "", "vpc-0a1b2c3d4e5f60718", Everywhere),
        ("a line with spaces", "", "quiet walnut lantern", Everywhere),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_declared_is_masked_unless_it_is_ordinary() {
    assert_rows(|_| Claim::Declared, &[
        ("two characters", "a", "q7", InPlace),
        ("three characters", "a", "q7Z", AsAWord),
        ("five characters", "a", "q7Zk2", AsAWord),
        ("six characters", "a", "q7Zk2m", Everywhere),
        ("seven letters", "a", "lantern", AsAWord),
        ("eight letters", "a", "marigold", Everywhere),
        ("three digits", "a", "481", InPlace),
        ("four digits", "a", "4815", AsAWord),
        ("Terraform's word", "a", "destroy", InPlace),
        ("a word that is spelled out", "a", "orders", InPlace),
        ("a poor password", "a", "hunter2", Everywhere),
        ("an identifier", "a", "vpc-0a1b2c3d4e5f60718", Everywhere),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_a_store_marks_is_masked_unless_it_is_an_identifier_or_a_setting() {
    assert_rows(stored(false), &[
        ("a cloud id", "/net/main", "vpc-0a1b2c3d4e5f60718", Nowhere),
        ("a cloud id under a secret's key", "/net/password", "vpc-0a1b2c3d4e5f60718", Everywhere),
        ("an address range", "/net/main", "10.42.0.0/16", Nowhere),
        ("a UUID that is an id", "/app/tenant_id", UUID, Nowhere),
        ("a UUID that may be a key", "/app/licence", UUID, Everywhere),
        ("a UUID that unlocks", "/app/secret_id", UUID, Everywhere),
        ("a setting", "/app/queue", "intake-eu", Nowhere),
        ("a random setting", "/app/queue", KEY, Everywhere),
        ("spelled out", "/app/engine_kind2", "aurora-postgresql", Nowhere),
        ("plain words", "/app/phrase", "quiet walnut lantern", Everywhere),
    ]);
    assert_rows(stored(true), &[
        ("plain words in a plain entry", "/app/motto", "quiet walnut lantern", Nowhere),
        ("its name says secret", "/app/password", "quiet walnut lantern", Everywhere),
        ("its looks say secret", "/app/motto", KEY, Everywhere),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_guess_needs_a_value_that_could_be_a_secret() {
    assert_rows(|_| Claim::Unmarked, &[
        ("a word as a password", "password", "sunshine", AsAWord),
        ("a name as a password", "password", "marigold-heron-42", Everywhere),
        ("a stock password", "POSTGRES_PASSWORD", "postgres", InPlace),
        ("the name of a secret", "secret", "orders-db-url", Nowhere),
        ("a random secret with a slash", "secret", "Jx4mQ8vTn2/Kd7RwZp5Hc", Everywhere),
        ("a limit", "LLM_MAX_TOKENS", "4096", Nowhere),
        ("six digits as a token", "token", "481516", Nowhere),
        ("seven digits as a token", "token", "4815162", AsAWord),
        ("a permission", "id-token", "write", Nowhere),
        ("a path", "password", "/run/secrets/db", Nowhere),
        ("a column as a key", "primary_key", "order_id", Nowhere),
        ("a random key", "primary_key", KEY, Everywhere),
        ("nineteen characters under `key`", "key", &KEY[..19], Nowhere),
        ("twenty characters under `key`", "key", KEY, Everywhere),
        ("words run together", "bindpass", "marigold", AsAWord),
        ("a name that describes a secret", "password_length", KEY, Nowhere),
    ]);
    assert_rows(|_| Claim::Masked, &[
        ("five characters are not remembered", "", "q7Zk2", Nowhere),
        ("six are", "", "q7Zk2m", Everywhere),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_part_reaches_everywhere_if_it_is_or_may_be_the_secret() {
    for (label, value, part, wanted) in [
        ("a secret's key", json!({"password": "marigold", "pool": "primrose"}), "marigold", Everywhere),
        ("beside it", json!({"password": "marigold", "pool": "primrose"}), "primrose", InPlace),
        ("generated", json!({"a": KEY, "pool": "primrose"}), KEY, Everywhere),
        ("nothing is plainly the secret", json!({"pool": "primrose"}), "primrose", Everywhere),
        ("but a setting is not", json!({"a": "primrose", "host": "db.internal"}), "db.internal", InPlace),
    ] {
        assert_eq!(reach(Claim::Declared, "db", value, part), wanted, "{label}");
    }
}

#[test]
#[rustfmt::skip]
fn a_leaf_is_open_only_if_that_is_evident_and_the_mark_is_explained() {
    let (mut judge, policy) = judge();
    admit(&mut judge, Claim::Declared, "a", KEY.into());
    let verdict = |key: &str, leaf: &Value, beside: &str, makeup| {
        let document = json!({key: leaf, "zz": beside}).to_string().into();
        judge.openness.judge(&policy, &document, Some(makeup)).unwrap().leaves.remove(0).1
    };
    let url = format!("postgres://shop:{KEY}@db/shop");
    for (label, key, leaf, wanted) in [
        ("a boolean", "a", json!(true), Verdict::Open),
        ("a small number", "a", json!(512), Verdict::Open),
        ("a larger one", "a", json!(4815), Verdict::Hidden),
        ("a larger amount", "memory", json!(4096), Verdict::Open),
        ("an identifier", "a", json!("vpc-0a1b2c3d4e5f60718"), Verdict::Open),
        ("an image", "a", json!("shop:1.5.0"), Verdict::Open),
        ("spelled out under a secret's key", "password", json!("orders"), Verdict::Hidden),
        ("spelled out", "a", json!("orders"), Verdict::Hidden),
        ("a secret inside", "a", json!(url), Verdict::Hidden),
    ] {
        assert_eq!(verdict(key, &leaf, KEY, Makeup::Unknown), wanted, "{label}");
        assert_eq!(verdict(key, &leaf, KEY, Makeup::Whole), Verdict::Hidden, "{label}, declared whole");
    }
    assert_eq!(verdict("a", &json!(true), "primrose", Makeup::Unknown), Verdict::Hidden, "unexplained");
}

#[test]
fn in_suspected_text_only_generated_words_that_are_no_identifiers_are_masked() {
    for (text, masked) in [
        (format!("login failed for {KEY} today"), vec![KEY]),
        (format!("the key {UUID} is unknown"), vec![UUID]),
        (format!("RequestID: {UUID}, InvalidParameterValue"), vec![]),
        (
            "arn:aws:rds:us-east-1:123456789012:db:shop at db7x.shop.internal".into(),
            vec![],
        ),
    ] {
        let words = generated_words(&Policy::default(), &text);
        assert_eq!(
            words
                .into_iter()
                .map(|word| &text[word])
                .collect::<Vec<_>>(),
            masked,
            "{text}"
        );
    }
}
