//! Another stack's state is read only when it matters, creates nothing, and leaves nothing behind.

use serde_json::{Value, json};

use crate::support::*;

const WORDS: &str = "marigold ferry lantern";

const HOOK: &str = "https://eo7x2k9p4q1m8z3.hooks.example.com";

/// A stack that has read a state for each of `names`. In each, the output `word` is sensitive and
/// `build` is not. `elsewhere` runs before each call in a private folder, which is `$folder`.
fn reading(
    names: &[&str],
    backend: &str,
    config: impl Fn(&str) -> Value,
    elsewhere: &str,
) -> Sandbox {
    let sandbox = Sandbox::new();
    let block = |name: &&str| {
        format!(
            "data \"terraform_remote_state\" \"{name}\" {{\n  backend = \"{backend}\"\n  config = {}\n}}\n\
         resource \"acme_app\" \"{name}\" {{\n  input = data.terraform_remote_state.{name}.outputs\n}}\n",
            config(name)
        )
    };
    sandbox.write("main.tf", names.iter().map(block).collect::<String>());
    let resource = |name: &&str| {
        let attributes = json!({"backend": backend, "config": config(name), "outputs": {"word": format!("{WORDS} {name}"), "build": OTHER, "region": "eu-west-1", "hook": HOOK}});
        json!({"mode": "data", "type": "terraform_remote_state", "name": name, "provider": "terraform.io/builtin/terraform", "instances": [{"attributes": attributes}]})
    };
    let state = json!({"version": 4, "terraform_version": "1.15.5", "resources": names.iter().map(resource).collect::<Vec<_>>()});
    sandbox.write("terraform.tfstate", state.to_string());
    let outputs = json!({"word": {"sensitive": true, "value": "since rotated"}, "hook": {"sensitive": true, "value": HOOK}, "build": {"sensitive": false, "value": OTHER}});
    sandbox.engine(&format!(
        "case $1 in -chdir=*) folder=${{1#*=}}; {elsewhere}\n [ $2 != output ] || echo '{outputs}' ;; *) cat ../printed ;; esac"
    ));
    sandbox
}

fn http(name: &str) -> Value {
    json!({"address": format!("http://states.test/{name}"), "password": SECRET})
}

fn reads(sandbox: &Sandbox) -> usize {
    sandbox
        .calls()
        .iter()
        .filter(|call| call.ends_with("output -json"))
        .count()
}

#[test]
fn a_state_is_read_only_when_a_value_of_it_that_is_not_harmless_is_printed() {
    let sandbox = reading(&["db", "mq"], "http", http, ":");
    sandbox.write("../printed", "eu-west-1\n");
    for command in ["output", "state list", "apply", "secrets", "mask"] {
        sandbox.run(&format!("tfsafe {command}")).ok();
    }
    assert_eq!(reads(&sandbox), 0);
    assert!(
        sandbox
            .run("tfsafe secrets | grep db.outputs.word")
            .ok()
            .contains("suspected")
    );
    sandbox.write("../printed", format!("{WORDS} db\n"));
    assert_eq!(
        (sandbox.run("tfsafe output").ok().trim(), reads(&sandbox)),
        (MASK, 1)
    );
}

#[test]
fn a_url_with_a_random_host_is_worth_the_read() {
    let sandbox = reading(&["db"], "http", http, ":");
    sandbox.write("../printed", HOOK);
    assert_eq!(sandbox.run("tfsafe output").ok(), MASK);
}

#[test]
fn states_are_read_side_by_side_and_their_open_values_kept() {
    let wait_for_both = "touch \"../in$(basename \"$folder\")\"; until [ $(ls ../in* | wc -l) = 2 ]; do sleep 0.02; done";
    let sandbox = reading(&["db", "mq"], "http", http, wait_for_both);
    sandbox.write("../printed", format!("{WORDS} db, {WORDS} mq, {OTHER}\n"));
    assert_eq!(
        sandbox.run("tfsafe output").ok(),
        format!("{MASK}, {MASK}, {OTHER}\n")
    );
}

#[test]
fn an_apply_reads_a_state_that_the_engine_has_read_once_it_shows_what_that_reaches() {
    let (read, block) = (
        "data.terraform_remote_state.db: Reading...\n",
        "  # acme_app.db will be updated in-place\n",
    );
    for (printed, count) in [
        (read.to_owned(), 0),
        (block.to_owned(), 0),
        (format!("{read}{}", block.replace("db", "mq")), 0),
        (format!("{read}{block}"), 1),
    ] {
        let sandbox = reading(&["db", "mq"], "http", http, ":");
        sandbox.write(
            "../printed",
            format!("{printed}      ~ input = \"since rotated\"\n"),
        );
        let out = sandbox.run("tfsafe apply").ok();
        assert_eq!(
            (reads(&sandbox), out.contains(MASK)),
            (count, count > 0),
            "{printed}"
        );
    }
}

#[test]
fn what_a_function_makes_of_a_rotated_output_is_masked_in_a_plain_apply() {
    let sandbox = reading(&["db"], "http", http, ":");
    sandbox.write(
        "job.tf",
        "resource \"acme_job\" \"a\" {\n  name = replace(data.terraform_remote_state.db.outputs.word, \" \", \"_\")\n}\n",
    );
    let text = |word| {
        format!(
            "data.terraform_remote_state.db: Reading...\nacme_job.a (local-exec): connecting with {word}\n"
        )
    };
    sandbox.write("../printed", text("since_rotated"));
    assert_eq!(sandbox.run("tfsafe apply").ok(), text(MASK));
}

#[test]
fn an_answer_that_is_no_list_of_outputs_leaves_the_copies_masked() {
    let sandbox = reading(
        &["db"],
        "http",
        http,
        r#"echo '{"word": {"value": "expired"}}'; exit"#,
    );
    sandbox.write("../printed", format!("{WORDS} db\n"));
    let ran = sandbox.run("tfsafe output");
    assert!(
        ran.out.trim() == MASK && ran.err.contains("can't read the state behind"),
        "{ran:?}"
    );
}

#[test]
fn a_workspace_that_is_gone_is_only_listed() {
    let config = |_: &str| json!({"organization": "shop", "workspaces": {"name": "orders"}});
    let sandbox = reading(
        &["db"],
        "remote",
        config,
        "cat \"$folder/main.tf.json\" > ../asked; echo '  x'",
    );
    sandbox.write("../printed", format!("{WORDS} db\n"));
    let ran = sandbox.run("tfsafe output");
    assert!(
        ran.out.trim() == MASK
            && ran.err.contains("can't read the state behind")
            && reads(&sandbox) == 0,
        "{ran:?}"
    );
    assert!(
        sandbox
            .read("../asked")
            .contains(r#""workspaces":{"prefix":"order"}"#)
    );

    sandbox.write(
        ".terraform/terraform.tfstate",
        json!({"backend": {"type": "cloud", "config": config("")}}).to_string(),
    );
    let ran = sandbox.run("tfsafe secrets");
    assert!(
        ran.err.contains("does not exist") && !sandbox.calls().contains(&"state pull".into()),
        "{ran:?}"
    );
}

#[test]
fn the_private_folder_goes_when_tfsafe_is_killed() {
    let sandbox = reading(
        &["db"],
        "http",
        http,
        "grep -c password \"$folder/main.tf.json\" > ../seen; find \"$folder\" -type f > ../on-disk; kill -KILL $PPID",
    );
    sandbox.write("../printed", format!("{WORDS} db\n"));
    assert_eq!(sandbox.run("tfsafe output").out, "");
    wait_until("the removal", || sandbox.list("../tmp", "").is_empty());
    assert_eq!(sandbox.read("../seen"), "1\n");
    assert_eq!(
        sandbox.read("../on-disk").is_empty(),
        cfg!(target_os = "linux")
    );
}
