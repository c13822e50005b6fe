//! Where secrets are found, and what happens when a source can't be read.

use crate::support::*;

#[test]
fn every_value_of_a_variable_counts_overridden_ones_too() {
    let mut sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "variable \"a\" {\n  sensitive = true\n  default = \"aconite\"\n}",
    );
    sandbox.write("terraform.tfvars", "a = \"begonia\"");
    sandbox.write("terraform.tfvars.json", r#"{"a": "camellia"}"#);
    sandbox.write("x.auto.tfvars", "a = \"daffodil\"");
    sandbox.write("given", "a = \"edelweiss\"");
    sandbox.set("TF_VAR_a", "foxglove");
    sandbox.set("TF_CLI_ARGS_plan", "-var 'a=gardenia'");
    sandbox
        .engine("echo aconite begonia camellia daffodil edelweiss foxglove gardenia hyacinth iris");
    let ran = sandbox.run("tfsafe --replacement x plan -var-file given -var=a=hyacinth");
    assert_eq!(ran.ok(), "x x x x x x x x iris\n");
}

#[test]
fn a_variables_file_as_an_editor_saves_it_gives_the_same_secret() {
    let sandbox = Sandbox::with_secret();
    let utf16: Vec<u8> = format!("\u{feff}phrase = \"{OTHER}\"\r\n")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (name, content) in [
        (
            "a.tfvars",
            format!("\u{feff}# note\r\nphrase=\"{OTHER}\" // why\r\n").into_bytes(),
        ),
        ("b.tfvars", utf16),
        (
            "c.json",
            format!("\u{feff}{{\r\n\t\"phrase\" : \"{OTHER}\"\r\n}}").into_bytes(),
        ),
    ] {
        sandbox.write(name, content);
        assert_eq!(
            sandbox.mask(&format!("-var-file={name}"), OTHER),
            MASK,
            "{name}"
        );
    }
}

#[test]
fn a_variables_file_with_lone_carriage_returns_gives_up_a_number() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("a.auto.tfvars", "zone = 1\rphrase = 48151623\rsize = 2\r");
    assert_eq!(sandbox.run("echo 48151623 | tfsafe mask").out.trim(), MASK);
}

#[test]
fn a_broken_file_is_left_to_the_engine_to_report_and_is_never_quoted() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("a.auto.tfvars", format!("\nphrase = \"{OTHER}\n"));
    sandbox.engine("cat a.auto.tfvars; exit 1");
    let ran = sandbox.run("tfsafe plan");
    assert_eq!(
        (ran.code, ran.out.trim()),
        (1, &*format!("phrase = \"{MASK}"))
    );
    assert_eq!(ran.err, "");
    let ran = sandbox.run("tfsafe secrets");
    assert!(
        ran.err.contains("a.auto.tfvars") && ran.err.contains("line 2"),
        "{ran:?}"
    );
    ran.is_clean();
}

#[test]
fn a_variables_file_from_a_pipe_is_masked_and_still_reaches_the_engine() {
    let sandbox = Sandbox::with_secret();
    sandbox.engine("cat \"${2#*=}\"");
    let write = format!("echo 'phrase = \"{OTHER}\"'");
    for script in [
        format!("tfsafe plan -var-file=<({write})"),
        format!("{write} | tfsafe plan -var-file=/dev/stdin"),
        format!("mkfifo named; {write} > named & tfsafe plan -var-file=named"),
    ] {
        assert_eq!(
            sandbox.run(&script).ok(),
            format!("phrase = \"{MASK}\"\n"),
            "{script}"
        );
    }
}

#[test]
fn an_answer_from_a_pipe_is_masked_and_the_rest_is_the_engines() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "variable \"phrase\" { sensitive = true }\n");
    sandbox.engine("echo \"[$TF_VAR_phrase] [$(head -n 1)]\"");
    let answered = format!("printf '{OTHER}\\nyes\\n' | tfsafe apply -no-color");
    assert_eq!(
        sandbox.run(&answered).ok(),
        format!("var.phrase\n  Enter a value: \n[{MASK}] [yes]\n")
    );
    for unanswered in ["tfsafe apply < /dev/null", ": | tfsafe apply"] {
        assert_eq!(sandbox.run(unanswered).ok(), "[] []\n");
    }
}

#[test]
fn a_silent_pipe_does_not_keep_the_engine_from_starting() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", "variable \"phrase\" { sensitive = true }\n");
    sandbox.engine("echo started");
    let ran = sandbox.run("mkfifo silent; tfsafe plan <> silent");
    assert_eq!((ran.code, &*ran.out), (0, "started\n"));
    assert!(ran.err.contains("var.phrase has no value"), "{ran:#?}");
}

#[test]
fn credentials_in_the_environment_count_by_name() {
    let sandbox = Sandbox::new();
    let shown = |name: &str| {
        sandbox
            .run(&format!("echo {OTHER} | {name}={OTHER} tfsafe mask"))
            .ok()
    };
    for name in [
        "AWS_SECRET_ACCESS_KEY",
        "VAULT_TOKEN",
        "TF_TOKEN_example_test",
        "ARM_CLIENT_SECRET",
    ] {
        assert_eq!(shown(name).trim(), MASK, "{name}");
    }
    for name in ["OLDPWD", "ID_TOKEN_URL", "TF_VAR_password_length"] {
        assert_eq!(shown(name).trim(), OTHER, "{name}");
    }
}

#[test]
fn the_local_state_is_read_in_the_right_workspace_with_no_helper() {
    let mut sandbox = Sandbox::new();
    sandbox.write("terraform.tfstate", state_with("aconite"));
    sandbox.write(
        "terraform.tfstate.d/eu/terraform.tfstate",
        state_with("begonia"),
    );
    sandbox.write(
        "terraform.tfstate.d/us/terraform.tfstate",
        state_with("camellia"),
    );
    sandbox.write("data/environment", "eu");
    sandbox.engine("echo aconite begonia camellia");
    sandbox.set("TFSAFE_REPLACEMENT", "x");
    let ran = sandbox.run(
        "tfsafe plan; TF_DATA_DIR=data tfsafe plan; TF_DATA_DIR=data TF_WORKSPACE=us tfsafe plan",
    );
    assert_eq!(
        ran.ok(),
        "x begonia camellia\naconite x camellia\naconite begonia x\n"
    );
    assert_eq!(sandbox.calls(), ["plan"; 3]);
}

#[test]
fn an_unreadable_state_stops_only_the_commands_that_could_print_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "terraform.tfstate",
        format!("{{\"version\": \"{SECRET}\"}}"),
    );
    sandbox.engine("");
    sandbox
        .run("tfsafe plan")
        .refused(1, &["terraform.tfstate", "--allow-missing-state"]);
    assert!(sandbox.calls().is_empty());
    for command in [
        "init",
        "validate",
        "fmt",
        "workspace list",
        "force-unlock 1",
        "state push a",
        "state pull",
    ] {
        let ran = sandbox.run(&format!("tfsafe {command}"));
        ran.is_clean();
        assert_eq!(
            (ran.code, sandbox.calls().last()),
            (0, Some(&command.into()))
        );
        assert_has(&ran.err, &["warning: can't read the state"]);
    }
}

#[test]
fn a_remote_state_is_pulled_once_without_input_or_logging() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", HTTP_BACKEND);
    sandbox.write("remote", state_with(OTHER));
    sandbox.engine(&format!(
        r#"case $1 in state) cat > seen; echo "$TF_LOG$TF_CLI_ARGS" >> seen; cat remote ;; *) cat; echo {OTHER} ;; esac"#
    ));
    let ran = sandbox.run("echo yes | TF_LOG=debug TF_CLI_ARGS=-input=false tfsafe apply");
    assert_eq!(ran.ok(), format!("yes\n{MASK}\n"));
    assert_eq!(
        (sandbox.calls(), sandbox.read("seen")),
        (vec!["state pull".into(), "apply".into()], "\n".into())
    );
}

#[test]
fn a_failed_pull_gives_the_engines_reason_masked() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("backend.tf", HTTP_BACKEND);
    sandbox.engine(&format!(
        "echo {OTHER}; echo 'Error: 403 for {SECRET}' >&2; exit 1"
    ));
    sandbox
        .run("tfsafe plan")
        .refused(1, &[&format!("403 for {MASK}"), "--allow-missing-state"]);
    assert_eq!(sandbox.calls(), ["state pull"]);
}

#[test]
fn an_old_states_schema_is_asked_for_once_for_each_provider_version() {
    let sandbox = Sandbox::new();
    let old = state_with("x")
        .replace("1.15.5", "1.5.7")
        .replace("\"7\"", &format!("\"{OTHER}\""));
    let lock = |version: &str| {
        format!("provider \"example.test/acme/vault\" {{\n  version = \"{version}\"\n}}\n")
    };
    sandbox.write("terraform.tfstate", old);
    sandbox.write(
        "schema",
        r#"{"provider_schemas": {"example.test/acme/vault": {"resource_schemas":
        {"vault_thing": {"block": {"attributes": {"id": {"sensitive": true}}}}}}}}"#,
    );
    sandbox.engine(&format!(
        "case $1 in providers) cat schema ;; *) echo {OTHER} ;; esac"
    ));
    for version in ["1.0.0", "1.0.0", "2.0.0"] {
        sandbox.write(".terraform.lock.hcl", lock(version));
        assert_eq!(sandbox.run("tfsafe plan").ok().trim(), MASK);
    }
    let ask = "providers schema -json";
    assert_eq!(sandbox.calls(), [ask, "plan", "plan", ask, "plan"]);
    assert_eq!(sandbox.run(&format!("grep -r {OTHER} \"$HOME\"")).code, 1);

    // A cache that can't be read or written only costs time.
    sandbox.run("ln -sf /dev/null ../bin/terraform.calls").ok();
    for spoil in [
        "for file in $(find ~ -name '*.json'); do rm $file; mkfifo $file; done;",
        "rm -r ~/.cache ~/Library 2>&-; ulimit -f 0;",
        "HOME=/dev/null",
    ] {
        assert_eq!(
            sandbox.run(&format!("{spoil} tfsafe plan")).ok().trim(),
            MASK,
            "{spoil}"
        );
    }
}

#[test]
fn a_document_that_a_provider_gives_is_taken_apart_whatever_else_is_known() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "resource \"vault_thing\" \"a\" {}\nlocals { other = sensitive({ engine = \"postgres\" }) }\n",
    );
    let document =
        r#"{"engine": "postgres", "endpoint": "db.shop.example", "login": "marigold ferry"}"#;
    let object: serde_json::Value = serde_json::from_str(document).unwrap();
    for (kind, value) in [("vault_thing", document.into()), ("vault_token", object)] {
        let state = state_with(value).replace("\"word\"", "\"secret_string\"");
        sandbox.write("terraform.tfstate", state.replace("vault_thing", kind));
        assert_eq!(
            sandbox.mask("", "at db.shop.example as marigold ferry"),
            format!("at db.shop.example as {MASK}")
        );
    }
}

#[test]
fn a_secret_does_not_become_public_as_the_key_of_an_instance() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "locals { word = sensitive(\"marigold ferry\") }\nresource \"a_b\" \"c\" { for_each = { (nonsensitive(local.word)) = 1 } }\n",
    );
    assert_eq!(
        sandbox.mask("", "a_b.c[\"marigold ferry\"]"),
        format!("a_b.c[\"{MASK}\"]")
    );
}

#[test]
fn a_token_before_a_host_is_a_secret_and_the_host_is_no_piece_of_it() {
    let sandbox = Sandbox::new();
    let token = "5c159eda321960d76b059cf109053120";
    sandbox.write(
        "main.tf",
        format!("locals {{ all = sensitive({{ peer = \"{token}@db.shop.example\" }}) }}\n"),
    );
    let text = |token| format!("{token} at web.shop.example {{\"resource_key\":\"{OTHER}\"}}");
    assert_eq!(sandbox.mask("", &text(token)), text(MASK));
}

#[test]
fn what_goes_into_a_write_only_text_is_a_secret_however_it_gets_there() {
    let words = "marigold ferry+lantern";
    let values = format!(
        "all = \"{{\\\"word\\\": \\\"{words}\\\"}}\"\nword = \"{words}\"\na = {{ entry = \"{SECRET}\" }}\nb = {{ entry = \"{OTHER}\" }}\n"
    );
    for (expression, secrets) in [
        (
            r#""https://h.example/p/${jsondecode(var.all).word}""#,
            &[words][..],
        ),
        (r#""https://h.example/p/${urlencode(var.word)}""#, &[words]),
        (r#""join ${var.all == "" ? "" : var.word} now""#, &[words]),
        (r#"base64encode("join ${var.word} now")"#, &[words]),
        (r#""join ${var.word} as ${lower("Tulip")}""#, &[words]),
        (
            r#"{ line = base64encode("${timestamp()}:${var.a.entry}") }"#,
            &[SECRET],
        ),
        (r#""join ${var.a.entry} ${var.b.entry}""#, &[SECRET, OTHER]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("terraform.tfvars", &values);
        let variables = ["all", "word", "a", "b"].map(|name| format!("variable \"{name}\" {{}}\n"));
        let resource = format!("resource \"a_b\" \"c\" {{ line_wo = {expression} }}\n");
        sandbox.write("main.tf", variables.concat() + &resource);
        for secret in secrets {
            assert_eq!(sandbox.mask("", secret), MASK, "{expression}");
        }
    }
}

#[test]
fn a_tests_set_up_module_is_read_from_where_init_put_it_and_so_is_what_it_calls() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "tests/a.tftest.hcl",
        "run \"prepare\" {\n  module { source = \"acme/setup/null\" }\n}\n",
    );
    sandbox.write(
        ".terraform/modules/modules.json",
        r#"{"Modules": [
            {"Key": "test.tests.a.prepare", "Source": "example.test/acme/setup/null", "Dir": ".terraform/modules/one"},
            {"Key": "test.tests.a.prepare.child", "Source": "example.test/acme/child/null", "Dir": ".terraform/modules/two"}]}"#,
    );
    let declaring = |secret| format!("locals {{ word = sensitive(\"{secret}\") }}\n");
    let call = "module \"child\" { source = \"acme/child/null\" }\n";
    sandbox.write(".terraform/modules/one/main.tf", declaring(SECRET) + call);
    sandbox.write(".terraform/modules/two/main.tf", declaring(OTHER));
    sandbox.engine(&format!("echo {SECRET} and {OTHER}"));
    assert_eq!(
        sandbox.run("tfsafe test").ok(),
        format!("{MASK} and {MASK}\n")
    );
}

#[test]
fn the_words_of_an_ephemeral_resources_address_are_public() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "ephemeral \"harbor_basket_word\" \"a\" {}\nlocals { all = sensitive({ database = \"harbor_basket\" }) }\n",
    );
    let line = "ephemeral.harbor_basket_word.a: Opening...";
    assert_eq!(sandbox.mask("", line), line);
}

#[test]
fn a_loop_over_many_possible_members_keeps_each_secret() {
    let sandbox = Sandbox::new();
    let words = Vec::from_iter((0..40).map(|number| format!("marigold{number}x")));
    sandbox.write(
        "main.tf",
        format!(
            "data \"acme_page\" \"a\" {{}}\nlocals {{\n  all = data.acme_page.a.on ? {words:?} : []\n  \
             words = [for word in local.all : sensitive(\"${{word}}-ferry\")]\n}}\n"
        ),
    );
    let text = "marigold0x-ferry marigold39x-ferry";
    assert_eq!(sandbox.mask("", text), format!("{MASK} {MASK}"));
}
