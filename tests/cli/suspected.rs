//! What a plain apply or a test prints of secrets that it has only just read or made.

use serde_json::json;

use crate::support::*;

const WORDS: &str = "marigold ferry lantern";

const CONFIGURATION: &str = r#"
data "acme_store" "a" {}
data "acme_page" "b" { url = data.acme_store.a.word }
data "acme_page" "c" {}
data "acme_page" "hook" { url = "fetch https://depot.example.com/hook/${local.bare}" }
data "acme_page" "twice" {
  url  = "https://depot.example.com/hook/${local.bare}"
  body = "Bearer Vq7mZ2kTr9xWp4Ln"
}
ephemeral "acme_store" "d" {}
resource "random_password" "e" {}
locals { bare = nonsensitive(data.acme_store.a.word) }
resource "acme_app" "f" {
  line   = "join ${local.bare} now"
  page   = data.acme_page.b.body
  build  = data.acme_page.c.body
  script = "prepare\njoin ${local.bare}\n"
  policy = jsonencode({ word = local.bare, build = data.acme_page.c.body })
}
resource "acme_app" "paired" {
  env = [{ name = "A", value = local.bare }, { name = "B", value = data.acme_page.c.body }]
}
resource "acme_app" "roles" { roles = { (local.bare) = "reader", guest = "none" } }
resource "acme_app" "keyed" { for_each = toset([local.bare]) }
resource "acme_app" "open" { build = data.acme_page.c.body }
resource "acme_app" "made" { word = random_password.e.result }
resource "vault_approle_secret_id" "g" {}
resource "acme_app" "login" { word = vault_approle_secret_id.g.secret_id }
resource "acme_app" "blind" {
  word_wo = ephemeral.acme_store.d.word
  build   = data.acme_page.c.body
}
output "line" { value = "join ${local.bare}" }
check "long" {
  assert { condition = local.bare != "" && true }
}
"#;

fn printing(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", CONFIGURATION);
    sandbox.write("../printed", text);
    sandbox.engine(&format!("{ANSWER_SCHEMA}\ncat ../printed"));
    sandbox
}

fn block(name: &str, body: &str) -> String {
    format!(
        "  # acme_app.{name} must be replaced\n-/+ resource \"acme_app\" \"{name}\" {{\n{body}\n    }}\n\n"
    )
}

fn error(name: &str, detail: &str) -> String {
    format!("\nError: refused\n\n  with acme_app.{name},\n\n{detail}\n")
}

/// In `text`, `SECRET` stands for `secret`, which must be masked, and `OPEN` for what must not.
#[track_caller]
fn assert_masked(text: &str, secret: &str) {
    let with = |secret| text.replace("SECRET", secret).replace("OPEN", OTHER);
    assert_eq!(printing(&with(secret)).run("tfsafe apply").ok(), with(MASK));
}

#[test]
fn a_value_on_one_line_goes_whole_whatever_it_looks_like() {
    for text in [
        block("f", "      + line  = \"join SECRET now\"\n      + build = \"OPEN\""),
        block("f", "      + page = \"SECRET\""),
        block("f", "      + policy = jsonencode(\n            {\n              + build = \"OPEN\"\n              + word  = \"SECRET\"\n            }\n        )"),
        "  # acme_app.keyed[\"SECRET\"] will be created\n".into(),
        block("paired", &["B\"\n              + value = \"OPEN", "A\"\n              + value = \"SECRET"].iter().fold("      + env = [".to_owned(), |all, pair| format!("{all}\n          + {{\n              + name  = \"{pair}\"\n            }},"))),
        "Changes to Outputs:\n  + line = \"join SECRET\"\n".into(),
        "\nWarning: failed\n\n  on main.tf line 9, in check \"long\":\n    local.bare is \"SECRET\"\n\nNot SECRET.\n".into(),
    ] {
        for secret in [WORDS, r#"a:b c\"d\\e'f"#] {
            assert_masked(&text, secret);
        }
    }
}

#[test]
fn a_new_secret_that_is_the_key_of_a_map_is_masked() {
    let body = "      + roles = {\n          + \"SECRET\" = \"reader\"\n          + \"guest\" = \"none\"\n        }";
    assert_masked(&block("roles", body), WORDS);
}

#[test]
fn what_the_plan_has_shown_is_known_afterwards() {
    let plan = block("f", "      + line = \"join SECRET now\"");
    assert_masked(
        &(plan + "acme_app.open: Creation complete after 1s [id=SECRET]\n"),
        WORDS,
    );
}

#[test]
fn the_id_of_a_new_resource_loses_its_generated_words_if_a_new_secret_reaches_it() {
    assert_masked(
        "acme_app.made: Creation complete after 1s [id=SECRET]\n\
         acme_app.made: Creation complete after 1s [id=sg-0a1b2c3d4e5f60718]\n\
         acme_app.open: Creation complete after 1s [id=OPEN]\n",
        SECRET,
    );
}

#[test]
fn the_name_of_an_attribute_stays_even_if_it_looks_generated() {
    let computed = "      + content_base64sha256 = \"SECRET\"";
    assert_masked(&block("made", computed), SECRET);
}

#[test]
fn a_word_that_a_new_secret_shares_stays_in_an_earlier_or_later_cell_that_no_secret_reaches() {
    let reached = |word| block("f", &format!("      + line  = \"join {word} now\""));
    let open = block("open", &format!("      + build = \"{WORDS}\""));
    for (before, after) in [("", &*open), (&*open, "")] {
        let text = |word| format!("{before}{}{after}", reached(word));
        assert_eq!(printing(&text(WORDS)).run("tfsafe apply").ok(), text(MASK));
    }
}

#[test]
fn the_id_of_a_data_source_keeps_the_long_words_of_its_arguments() {
    assert_masked(
        "data.acme_page.hook: Read complete after 0s [id=fetch https://depot.example.com/hook/SECRET]\n\
         data.acme_page.hook: Read complete after 0s [id=SECRET]\n",
        WORDS,
    );
}

#[test]
fn the_id_of_a_data_source_loses_a_generated_word_that_another_argument_spells_out() {
    assert_masked(
        "data.acme_page.twice: Read complete after 0s [id=https://depot.example.com/hook/SECRET]\n",
        SECRET,
    );
}

#[test]
fn an_import_id_waits_until_the_state_has_told_what_is_secret_in_it() {
    let line = |word| format!("vault_thing.a: Importing from ID \"web,{word}\"...\n");
    let sandbox = printing(&line(WORDS));
    sandbox.write("../imported", state_with(WORDS));
    sandbox.engine("cat ../printed; sleep 1.5; cp ../imported terraform.tfstate");
    let ran = sandbox.run(&format!("tfsafe import vault_thing.a 'web,{WORDS}'"));
    assert_eq!(ran.ok(), line(MASK));
}

#[test]
fn a_stores_answer_in_the_log_is_a_part_until_a_record_has_it() {
    let entry = "2026-01-02T03:04:05.678Z [DEBUG] provider.terraform-provider-vault_v5:";
    let text = [
        r#"  "guests": "SECRET","#,
        r#"  "host": "db.shop.example","#,
        r#"   "SECRET""#,
        r#" {"data":{"a":["SECRET","SECRET"],"b":"SECRET"}} md/GOOS#linux"#,
    ];
    assert_masked(&text.map(|line| format!("{entry}{line}\n")).concat(), WORDS);
}

#[test]
fn a_pause_in_the_middle_of_a_value_shows_no_part_of_it() {
    let text = block("f", &format!("      + line = \"join {WORDS} now\""));
    let sandbox = printing(&text);
    let cut = text.find("ferry").unwrap();
    sandbox.engine(&format!(
        "{ANSWER_SCHEMA}\nhead -c {cut} ../printed; sleep 0.2; tail -c +{} ../printed",
        cut + 1
    ));
    assert_eq!(sandbox.run("tfsafe apply").ok(), text.replace(WORDS, MASK));
}

#[test]
fn prose_is_suspected_only_where_a_secret_can_arrive() {
    for text in [
        block(
            "f",
            "      + script = <<-EOT\n            prepare\n            join SECRET\n        EOT",
        ),
        block("f", "      + computed = \"as SECRET\""),
        block(
            "blind",
            "      + build = \"OPEN\"\n      + notes = \"as SECRET\"",
        ),
        block("open", "      + computed = \"as OPEN\""),
        error("made", "the word SECRET is too weak"),
        error("made", "no Server=db.shop.example;word=SECRET;Timeout=3"),
        error("login", "the word SECRET has expired"),
        error("open", "the build OPEN is unknown"),
        "Action action.acme_run.a (triggered by acme_app.open):\n\nbuilt OPEN\n".into(),
        "acme_app.made (local-exec): using SECRET\nacme_app.open (local-exec): using OPEN\n".into(),
    ] {
        assert_masked(&text, SECRET);
    }
}

#[test]
fn a_word_that_the_state_has_is_no_new_secret_but_may_be_an_ephemeral_one() {
    let text = |shown, hidden| error("made", shown) + &error("blind", hidden);
    let sandbox = printing(&text(OTHER, OTHER));
    sandbox.write(
        "terraform.tfstate",
        state_with("x").replace("\"7\"", &format!("\"{OTHER}\"")),
    );
    assert_eq!(sandbox.run("tfsafe apply").ok(), text(OTHER, MASK));
}

#[test]
fn the_states_ids_and_keys_are_known_however_they_are_escaped() {
    let (id, key) = (
        format!("main/db://app:%28{OTHER}%7B@h.example"),
        format!("{OTHER}\"&Ej"),
    );
    let text = format!(
        "acme_app.keyed[{}]: Refreshing state... [id=7]\n",
        json!(key)
    ) + &block("f", &format!("      - id = \"{id}\" -> null"));
    let sandbox = printing(&text);
    let state = json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "a", "resources": [
        {"mode": "managed", "type": "acme_app", "name": "gone", "provider": "provider[\"example.test/acme/acme\"]",
         "instances": [{"index_key": key, "attributes": {"id": id}}]},
    ]});
    sandbox.write("terraform.tfstate", state.to_string());
    let password = format!("%28{OTHER}%7B");
    assert_eq!(
        sandbox.run("tfsafe destroy").ok(),
        text.replace(&password, MASK)
    );
}

#[test]
fn the_schema_is_asked_for_only_when_it_could_change_what_shows() {
    for (text, calls) in [
        (
            block(
                "f",
                &format!("      + build = \"{OTHER}\"\n      + line  = (sensitive value)"),
            ),
            0,
        ),
        (error("made", "it is too weak"), 0),
        (error("made", SECRET) + &error("open", OTHER), 1),
    ] {
        let sandbox = printing(&text);
        sandbox.run("tfsafe apply").ok();
        let asked = sandbox
            .calls()
            .into_iter()
            .filter(|call| call.starts_with("providers schema"));
        assert_eq!(asked.count(), calls, "{text}");
    }
}

#[test]
fn without_a_schema_any_attribute_may_be_secret() {
    let sandbox = printing(&error("open", OTHER));
    sandbox.engine("[ \"$1\" != providers ] || exit 1\ncat ../printed");
    let ran = sandbox.run("tfsafe apply");
    assert_eq!((ran.code, &ran.out), (0, &error("open", MASK)));
    assert!(
        ran.err.contains("`providers schema -json` failed"),
        "{ran:?}"
    );
}

#[test]
fn the_schema_is_asked_for_again_if_the_apply_was_rewriting_the_state() {
    let sandbox = printing(&error("open", OTHER));
    let fail_once = r#"if [ "$1" = providers ] && mkdir ../asked 2> /dev/null; then
      echo "The state file could not be parsed as JSON: syntax error at byte offset" >&2; exit 1
    fi"#;
    sandbox.engine(&format!("{fail_once}\n{ANSWER_SCHEMA}\ncat ../printed"));
    let ran = sandbox.run("tfsafe apply");
    assert_eq!(
        (ran.code, &ran.out, &*ran.err),
        (0, &error("open", OTHER), "")
    );
}

#[test]
fn a_failed_assertion_is_suspected_only_in_a_test_that_has_a_secret() {
    let text =
        |word| format!("\nError: Test assertion failed\n\n  acme_app.open.build is \"{word}\"\n");
    let sandbox = printing(&text(OTHER));
    assert_eq!(sandbox.run("tfsafe test").ok(), text(MASK));
    sandbox.write("main.tf", "data \"acme_page\" \"c\" {}\nresource \"acme_app\" \"open\" { build = data.acme_page.c.body }\n");
    assert_eq!(sandbox.run("tfsafe test").ok(), text(OTHER));
}

#[test]
fn the_mirror_of_a_replaced_resource_is_found_like_any_other() {
    let text = |word| {
        format!(
            "-/+ resource \"terraform_data\" \"a\" {{\n      ~ input  = (sensitive value)\n      ~ output = \"{word}\" -> (known after apply)\n    }}\n"
        )
    };
    assert_eq!(Sandbox::new().mask("", &text(WORDS)), text(MASK));
}

#[test]
fn a_sensitive_variable_that_only_the_remote_workspace_has_is_masked_by_its_place() {
    let text = |word| {
        block(
            "a",
            &format!("      + line  = \"join {word} now\"\n      + build = \"{OTHER}\""),
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "terraform {\n  cloud {}\n}\nvariable \"word\" { sensitive = true }\nvariable \"build\" {}\n\
         resource \"acme_app\" \"a\" {\n  line = \"join ${nonsensitive(var.word)} now\"\n  build = var.build\n}\n",
    );
    sandbox.write("../printed", text(WORDS));
    sandbox.engine("[ \"$1\" = state ] || cat ../printed");
    assert_eq!(sandbox.run("tfsafe plan").ok(), text(MASK));
}

#[test]
fn a_query_result_is_read_with_its_schemas_marks_whatever_its_address() {
    let event = |word| {
        let found = json!({"address": "list.random_password.a[\"east\"]", "resource_type": "random_password", "resource_object": {"result": word, "keeper": OTHER}});
        format!(
            "{}\n",
            json!({"@level": "info", "list_resource_found": found, "type": "list_resource_found"})
        )
    };
    let sandbox = printing(&event(WORDS));
    assert_eq!(sandbox.run("tfsafe query -json").ok(), event(MASK));
}
