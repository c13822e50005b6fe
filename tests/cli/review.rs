//! `audit` and `diff`, on plans that a script serves as `show -json` would.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::*;

/// A folder whose `saved` plan changes `acme_app.a.body`, which is marked, and reads `stored`.
pub fn planned(configuration: &str, [before, after]: [Value; 2], stored: &str) -> Sandbox {
    let sandbox = Sandbox::with_secret();
    sandbox.write("app.tf", configuration);
    let marked = json!({"body": true});
    let plan = json!({
        "format_version": "1.2", "terraform_version": "1.15.5", "planned_values": {},
        "prior_state": {"values": {"root_module": {"resources": [{
            "address": "data.aws_ssm_parameter.a", "mode": "data", "type": "aws_ssm_parameter", "name": "a",
            "values": {"name": "/a", "type": "SecureString", "value": stored}, "sensitive_values": {"value": true},
        }]}}},
        "resource_changes": [{
            "address": "acme_app.a", "mode": "managed", "type": "acme_app", "name": "a",
            "change": {
                "actions": ["update"], "before": {"body": before}, "after": {"body": after, "note": format!("uses {SECRET}")},
                "before_sensitive": marked, "after_sensitive": marked,
            },
        }],
    });
    sandbox.write("saved", "sealed");
    sandbox.write("shown", plan.to_string());
    sandbox.engine("case $1 in show) cat shown ;; *) exit 1 ;; esac");
    sandbox
}

fn app(body: &str) -> String {
    format!(
        "resource \"acme_app\" \"a\" {{\n  note = \"uses ${{nonsensitive(var.phrase)}}\"\n  body = {body}\n}}\n"
    )
}

#[test]
fn an_insertion_into_a_list_of_named_items_is_one_line() {
    let items = |names: &[&str]| {
        let item = |name: &&str| json!({"name": name, "value": if *name == "WORD" { SECRET } else { "info" }});
        Value::from(json!({"env": names.iter().map(item).collect::<Vec<_>>()}).to_string())
    };
    let body = r#"jsonencode({ env = [{ name = "LEVEL", value = "info" }, { name = "WORD", value = var.phrase }] })"#;
    let sandbox = planned(
        &app(body),
        [items(&["WORD"]), items(&["LEVEL", "WORD"])],
        OTHER,
    );
    assert_eq!(
        sandbox.run("tfsafe diff saved").ok(),
        "  # acme_app.a: body\n      + env[LEVEL].value = \"info\"\n"
    );
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.run("tfsafe diff --json saved").ok()).unwrap(),
        json!({"changes": [{"address": "acme_app.a", "attribute": "body", "path": "env[LEVEL].value", "action": "create", "before": null, "after": "info"}]})
    );
}

#[test]
fn a_document_that_is_secret_as_a_whole_shows_paths_and_no_values() {
    let sides = [2, 3].map(|replicas| {
        json!({"replicas": replicas, "open": true})
            .to_string()
            .into()
    });
    let sandbox = planned(&app("sensitive(file(\"absent\"))"), sides, OTHER);
    assert_eq!(
        sandbox.run("tfsafe diff saved").ok(),
        format!(
            "  # acme_app.a: body\n      ~ replicas = {MASK}\n\nValues that could be secrets are masked. In a git repository, committed text would show, and --explain names the option for any other.\n"
        )
    );
}

#[test]
fn a_file_that_is_no_plan_is_an_error() {
    let sandbox = Sandbox::with_secret();
    sandbox.engine("exit 1");
    sandbox.write("state", state_with(OTHER));
    for file in ["absent", "main.tf", "state"] {
        sandbox
            .run(&format!("tfsafe diff {file}"))
            .refused(1, &[file, "plan"]);
    }
}

#[test]
fn a_plan_that_failed_does_not_pass_as_one_without_changes() {
    let sandbox = planned("", [json!("a"), json!("a")], OTHER);
    sandbox.write(
        "shown",
        sandbox.read("shown").replacen('{', "{\"errored\":true,", 1),
    );
    for command in ["diff", "audit"] {
        assert!(
            sandbox
                .run(&format!("tfsafe {command} saved"))
                .err
                .contains("incomplete"),
            "{command}"
        );
    }
    assert_eq!(sandbox.run("tfsafe --accept '*' audit saved").code, 1);
}

#[test]
fn audit_gives_each_exposure_and_blind_spot_with_what_to_do() {
    let configuration = app("var.phrase") + "ephemeral \"random_password\" \"a\" {}\n";
    let ran = planned(&configuration, [json!(OTHER), json!(SECRET)], OTHER)
        .run("tfsafe --allow typo audit --json saved");
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(ran.code, 2);
    assert_eq!(
        report["exposures"],
        json!([{
            "kind": "argument", "address": "acme_app.a", "path": "note", "origin": "var.phrase (terraform.tfvars)",
            "advice": "app.tf:2: wrap the value in sensitive(), or remove the nonsensitive()",
        }])
    );
    let spots = report["blind_spots"]
        .as_array()
        .unwrap()
        .iter()
        .map(|spot| format!("{} {}", spot["kind"], spot["where"]));
    assert_eq!(
        spots.collect::<Vec<_>>(),
        [
            r#""allow" "typo""#,
            r#""ephemeral" "ephemeral.random_password.a""#
        ]
    );
}

fn secret(dice: &mut Rng) -> String {
    let words = [
        "walnut", "lantern", "heron", "marigold", "quarry", "thimble", "saffron",
    ];
    let mut word = || *dice.choice(&words).unwrap();
    let (phrase, name) = (
        [word(), word(), word()].join(" "),
        [word(), word()].join("-"),
    );
    match dice.u8(..5) {
        0 => phrase,
        1 => format!("{name}-{}", dice.u8(10..99)),
        2 => dice.u64(10_000_000..1 << 40).to_string(),
        3 => format!("{:032x}", dice.u128(..)),
        _ => (0..dice.usize(10..30))
            .map(|_| dice.alphanumeric())
            .collect(),
    }
}

/// The entries as one of the kinds of document that `diff` takes apart.
fn document(kind: u8, entries: &[(&str, String)]) -> Value {
    let lines = |line: fn(&str, &str) -> String| {
        entries
            .iter()
            .map(|(key, value)| line(key, value))
            .collect::<String>()
    };
    let map = || {
        Value::Object(
            entries
                .iter()
                .map(|(key, value)| (key.to_string(), value.as_str().into()))
                .collect::<Map<_, _>>(),
        )
    };
    match kind {
        0 => map(),
        1 => json!({"app": map()}).to_string().into(),
        2 => Value::from_iter(
            entries
                .iter()
                .map(|(name, value)| json!({"name": name, "value": value})),
        )
        .to_string()
        .into(),
        3 => json!([format!(
            "app:\n{}",
            lines(|key, value| format!("  {key}: \"{value}\"\n"))
        )]),
        4 => lines(|key, value| format!("{}=\"{value}\"\n", key.to_uppercase())).into(),
        _ => format!(
            "#!/bin/sh\n{}",
            lines(|key, value| format!("setup --{key} '{value}'\n"))
        )
        .into(),
    }
}

#[test]
fn no_secret_of_any_evidence_old_or_new_shows_in_either_command() {
    for seed in 0..120 {
        let dice = &mut Rng::with_seed(seed);
        let [given, declared, rotated, removed, stored, guessed] = [(); 6].map(|()| secret(dice));
        let mut keys = [
            "login", "url", "name", "seed", "tag", "host", "extra", "user",
        ];
        dice.shuffle(&mut keys);
        let lead = *dice.choice(&["", "Bearer ", "shop/"]).unwrap();
        let entries = |version: &str, values: [&str; 3], guessed: &str| {
            let planted = keys
                .into_iter()
                .zip(values)
                .map(|(key, value)| (key, format!("{lead}{value}")));
            let others = [
                ("release", format!("shop:{version}")),
                ("password", guessed.to_owned()),
            ];
            planted.chain(others).collect::<Vec<_>>()
        };
        let mut old = entries("1.4.2", [&given, &rotated, &stored], &guessed);
        old.push((keys[3], removed.clone()));
        let (kind, new) = (
            dice.u8(..6),
            entries("1.5.0", [&stored, &declared, &given], &guessed),
        );
        let written = entries(
            "1.5.0",
            [
                "${data.aws_ssm_parameter.a.value}",
                "${var.declared}",
                "${var.given}",
            ],
            "${var.open}",
        );
        let configuration = app(&document(kind, &written).to_string())
            + "variable \"declared\" { sensitive = true }\nvariable \"given\" {}\nvariable \"open\" {}\n";
        let mut sandbox = planned(
            &configuration,
            [document(kind, &old), document(kind, &new)],
            &stored,
        );
        for (name, value) in [
            ("declared", &declared),
            ("given", &given),
            ("open", &guessed),
        ] {
            sandbox.set(&format!("TF_VAR_{name}"), value);
        }
        sandbox.set("TFSAFE_MASK_ENV", "TF_VAR_given");
        let ran = sandbox.run("for command in diff audit; do tfsafe $command saved; tfsafe $command --json saved; done");
        ran.is_clean();
        assert!(ran.out.contains("shop:1.5.0"), "seed {seed}: {ran:#?}");
        for secret in [given, declared, rotated, removed, stored, guessed] {
            let shows = |piece: &&str| ran.out.contains(piece) || ran.err.contains(piece);
            assert_eq!(
                [&secret[..6], &secret[secret.len() - 6..]]
                    .into_iter()
                    .find(shows),
                None,
                "seed {seed}: {}",
                ran.out
            );
        }
    }
}

#[test]
fn the_legend_of_a_diff_names_the_options_that_show_each_leaf_and_no_other() {
    let side = |motto: &str, word: &str| json!({"motto": motto, "word": word}).to_string().into();
    let body = r#"jsonencode({ motto = "silver birch", word = var.phrase })"#;
    let sandbox = planned(
        &app(body),
        [side("old oak", OTHER), side("silver birch", SECRET)],
        "unused",
    );
    let ran = sandbox.run("tfsafe --explain diff saved");
    ran.is_clean();
    assert!(ran.out.contains(&format!("motto = {MASK}[1]")), "{ran:?}");
    assert!(
        ran.err.contains(
            "[1] a part of a value that Terraform hides; rule: hidden; shown by: --allow acme_app.a.body.motto\n"
        ),
        "{ran:?}"
    );
    let shown = sandbox
        .run("tfsafe --allow acme_app.a.body.motto diff saved")
        .ok();
    assert!(
        shown.contains(r#"motto = "old oak" -> "silver birch""#),
        "{shown}"
    );
    assert_clean(&shown);
}

#[test]
fn a_password_that_its_command_gives_away_is_masked_however_harmless_it_looks() {
    let lines = [
        "docker login -p dock.er.io registry.example.test",
        "vault -password walnut.heron.net",
        "requirepass 2024.10",
    ];
    let script = format!("#!/bin/sh\njoin {SECRET}\n{}\n", lines.join("\n"));
    let sandbox = planned(
        &app(r#""join ${var.phrase}""#),
        [json!(format!("#!/bin/sh\njoin {SECRET}\n")), script.into()],
        OTHER,
    );
    let shown = sandbox.run("tfsafe diff saved").ok();
    assert!(
        shown.contains(&format!("-p {MASK} registry.example.test")),
        "{shown}"
    );
    assert!(
        !["dock.er", "walnut", "2024"]
            .iter()
            .any(|word| shown.contains(word)),
        "{shown}"
    );
}

#[test]
fn a_flag_with_one_dash_names_the_next_item_but_is_not_told_by_the_legend() {
    let side = |items: &[&str]| json!({"args": items, "word": SECRET}).to_string().into();
    let items = ["-password", "walnut.heron.net", "-pmarigold", "shop"];
    let sandbox = planned(
        &app("jsonencode({ word = var.phrase })"),
        [side(&[]), side(&items)],
        OTHER,
    );
    let ran = sandbox.run("tfsafe --explain diff saved 2>&1").ok();
    assert!(
        ran.contains("args[3]") && !ran.contains("walnut") && !ran.contains("marigold"),
        "{ran}"
    );
}

#[test]
fn a_new_order_of_rules_and_an_empty_selector_are_changes() {
    let side = |names: [&str; 2], selector: Value, filled: Value| {
        let pairs = names.map(|name| json!({"name": name, "value": 1}));
        let rules = names.map(|name| json!({"name": name, "port": 22}));
        Value::from(json!({"word": SECRET, "env": pairs, "rules": rules, "selector": selector, "filled": filled}).to_string())
    };
    let sides = [
        side(["deny", "allow"], json!(null), json!({})),
        side(["allow", "deny"], json!({}), json!({"a": 1})),
    ];
    let sandbox = planned(&app("jsonencode({ word = var.phrase })"), sides, OTHER);
    assert_eq!(
        sandbox.run("tfsafe --allow name diff saved").ok(),
        r#"  # acme_app.a: body
      + selector      = {}
      + filled.a      = 1
      ~ rules[*].name = ["deny","allow"] -> ["allow","deny"]
"#
    );
}

#[test]
fn a_key_that_is_mixed_like_a_password_or_made_of_a_secret_is_masked() {
    let keys = [
        "newtokenPw72yy",
        "APP:NEWLEMURZP92",
        "newlemurzp92",
        "s3Bucket",
        "X-Amz-Sha256",
    ];
    let entries = Map::from_iter(keys.map(|key| (key.to_owned(), json!(true))));
    let body = json!({"word": SECRET, "keys": entries}).to_string();
    let sandbox = planned(
        &app("jsonencode({ word = var.phrase })"),
        [r#"{"keys": {"oldzebraqx81": "a b"}}"#.into(), body.into()],
        "app:newlemurzp92",
    );
    let diff = sandbox.run("tfsafe --explain diff saved 2>&1").ok();
    assert!(!diff.contains("zebra"), "{diff}");
    assert_eq!(
        keys.map(|key| diff.contains(key)),
        [false, false, false, true, true],
        "{diff}"
    );
}

#[test]
fn beside_a_rotation_an_alias_a_tag_and_a_null_are_changes() {
    let side = |word: &str, rest: &str| {
        format!("a: &a {{n: 1}}\nb: &b {{n: 6}}\nword: {word}\n{rest}").into()
    };
    let sides = [
        side(OTHER, "app: *a\nport: !Ref 80\n"),
        side(SECRET, "app: *b\nport: !Sub 80\ncontext:\n"),
    ];
    let sandbox = planned(&app("yamlencode({ word = var.phrase })"), sides, "unused");
    assert_has(
        &sandbox.run("tfsafe diff saved").ok(),
        &["~ app = (sensitive value) ~ port = 80 + context = null"],
    );
}

#[test]
fn a_number_that_is_worked_out_from_a_secret_is_masked() {
    let body = "jsonencode({ port = var.pin + 1, size = 1 + 2 })";
    let sides = [(4822, 2), (7396, 3)]
        .map(|(port, size)| json!({"port": port, "size": size}).to_string().into());
    let pin = "variable \"pin\" {\n  sensitive = true\n  default = 7395\n}\n";
    assert_has(
        &planned(&(app(body) + pin), sides, OTHER)
            .run("tfsafe diff saved")
            .ok(),
        &["~ port = (sensitive value) ~ size = 2 -> 3"],
    );
}

#[test]
fn a_data_source_is_a_blind_spot_by_its_schema() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "data \"acme_store\" \"a\" {}\ndata \"acme_page\" \"secret\" {}\n",
    );
    sandbox.write("terraform.tfstate", state_with(OTHER));
    sandbox.engine(ANSWER_SCHEMA);
    let out = sandbox.run("tfsafe audit").ok();
    assert!(
        out.contains("data.acme_store.a (data_source)") && !out.contains("acme_page"),
        "{out}"
    );
}

#[test]
fn drift_inside_a_hidden_value_is_listed_unless_a_change_starts_from_it() {
    let body = |ttl: &str, word: &str| json!({"ttl": ttl, "password": SECRET, "word": word});
    let sandbox = planned("", [body("720h", OTHER), body("12h", OTHER)], "");
    let mut plan: Value = serde_json::from_str(&sandbox.read("shown")).unwrap();
    let mut drift = plan["resource_changes"].clone();
    drift[0]["change"]["before"]["body"] = body("12h", "marigold");
    drift[0]["change"]["after"]["body"] = body("720h", OTHER);
    plan["resource_drift"] = drift;
    sandbox.write("shown", plan.to_string());
    let undone = sandbox.run("tfsafe diff saved").ok();
    assert_has(&undone, &[r#"ttl = "720h" -> "12h""#]);
    assert!(!undone.contains("outside"), "{undone}");

    plan["resource_changes"] = json!([]);
    sandbox.write("shown", plan.to_string());
    let rows = format!(r#"~ ttl = "12h" -> "720h" ~ word = {MASK}"#);
    assert_has(
        &sandbox.run("tfsafe diff saved").ok(),
        &[
            "# acme_app.a: body # (has changed outside of Terraform)",
            &rows,
        ],
    );
    let report: Value =
        serde_json::from_str(&sandbox.run("tfsafe diff --json saved").ok()).unwrap();
    assert_eq!(
        (&report["changes"], &report["drift"][0]["after"]),
        (&json!([]), &json!("720h"))
    );
}

#[test]
fn audit_reports_a_word_only_where_it_was_put() {
    let sandbox = Sandbox::with_secret();
    let members = format!(
        "phrase = {{ password = \"{SECRET}\", user = \"shopkeeper\", org = \"commerce\" }}"
    );
    sandbox.write("terraform.tfvars", members);
    sandbox.write(
        "app.tf",
        "resource \"acme_app\" \"a\" {\n  login = nonsensitive(var.phrase.user)\n  team = \"other\"\n}\n\
         ephemeral \"acme_token\" \"off\" { count = 0 }\n",
    );
    let attributes = json!({"login": "shopkeeper", "echo": "shopkeeper", "team": "commerce", "unit": "commerce"});
    let resource = json!({
        "mode": "managed", "type": "acme_app", "name": "a", "provider": "provider[\"example.test/acme/acme\"]",
        "instances": [{"attributes": attributes}],
    });
    let state = json!({"version": 4, "terraform_version": "1.15.5", "resources": [resource]});
    sandbox.write("terraform.tfstate", state.to_string());
    let audit: Value = sandbox.run("tfsafe audit --json").out.parse().unwrap();
    let exposures = audit["exposures"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(exposures.map(|one| &one["path"])),
        ["login", "echo"]
    );
    assert_eq!(audit["blind_spots"], json!([]));
}
