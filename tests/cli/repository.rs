//! The own commands in a repository of several stacks.

use crate::support::*;

const THIRD: &str = "Wd8rK4tYp2mXs7Ze";

#[test]
fn each_own_command_knows_the_stacks_below() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("envs/eu", SECRET);
    sandbox.write("envs/us/main.tf", "");
    sandbox.write("envs/us/terraform.tfstate", state_with(OTHER));
    let (text, masked) = (format!("{SECRET}\n{OTHER}\n"), format!("{MASK}\n{MASK}\n"));
    sandbox.write("a.log", &text);
    for line in [
        "mask < a.log",
        "mask a.log",
        "exec cat a.log",
        "-chdir=envs mask a.log",
    ] {
        assert_eq!(
            sandbox.run(&format!("tfsafe {line}")).ok(),
            masked,
            "{line}"
        );
    }
    let origins = [
        "var.phrase (envs/eu/terraform.tfvars)",
        "vault_thing.a.word (in envs/us)",
    ];
    assert_has(&sandbox.run("tfsafe secrets").ok(), &origins);
    assert_has(&sandbox.run("tfsafe scan a.log").out, &origins);
    assert_has(
        &sandbox
            .run("GITHUB_ACTIONS=true tfsafe add-mask github")
            .ok(),
        &[SECRET, OTHER],
    );
    // Shared settings make no stack. A stack keeps its list of secrets to itself, but hides none below it.
    sandbox.write("versions.tf", "terraform {}\nprovider \"acme\" {}\n");
    sandbox.write(".terraform/environment", "default");
    assert_eq!(sandbox.mask("", &text), masked);
    sandbox.write("main.tf", "variable \"a\" {}");
    assert_eq!(sandbox.mask("", &text), masked);
    assert_eq!(sandbox.run("tfsafe exec cat a.log").ok(), masked);
    assert!(!sandbox.run("tfsafe secrets").ok().contains("envs"));
}

#[test]
fn every_variables_file_and_state_counts_even_if_it_is_ignored() {
    for (file, content) in [
        ("eu/prod.tfvars", format!("phrase = \"{OTHER}\"")),
        (
            "eu/envs/PROD.tfvars.json",
            format!("{{\"phrase\": \"{OTHER}\"}}"),
        ),
        (
            ".private/prod.tfvars",
            format!("\u{feff}phrase = \"{OTHER}\"\r\n"),
        ),
        ("eu/terraform.tfvars.bak", format!("phrase = \"{OTHER}\"")),
        ("eu/#prod.tfvars#", format!("phrase = \"{OTHER}\"")),
        ("eu/a.tfvars.2026-01-02", format!("phrase = \"{OTHER}\"")),
        ("eu/terraform.tfstate.backup", state_with(OTHER)),
        ("eu/terraform.tfstate.1767225600.backup", state_with(OTHER)),
        (
            "eu/terraform.tfstate.d/prod/terraform.tfstate",
            state_with(OTHER),
        ),
        ("old/deep/a.tfstate", state_with(OTHER)),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".git/HEAD", "");
        sandbox.write(".gitignore", "*.tfvars*\n*.tfstate*\nold\n");
        sandbox.add_stack("eu", SECRET);
        sandbox.write(file, content);
        assert_eq!(
            sandbox.mask("", &format!("{SECRET} {OTHER}")),
            format!("{MASK} {MASK}"),
            "{file}"
        );
    }
}

#[test]
fn a_stack_that_ripgrep_would_skip_is_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.write(".gitignore", "vendor\n");
    sandbox.write("eu/.ignore", "examples\n");
    let default = format!("variable \"a\" {{\n  sensitive = true\n  default = \"{OTHER}\"\n}}\n");
    for folder in [
        "vendor/a",
        "eu/examples",
        ".cache",
        "eu/.terraform/modules/a",
        "../elsewhere",
    ] {
        sandbox.write(&format!("{folder}/main.tf"), &default);
    }
    sandbox
        .run("ln -s ../elsewhere link; ln -s . loop; mkfifo a.tfvars")
        .ok();
    assert_eq!(sandbox.mask("", OTHER), OTHER);
    sandbox.write("eu/main.tf", &default);
    assert_eq!(sandbox.mask("", OTHER), MASK);
}

#[test]
fn a_value_given_at_the_top_is_secret_if_any_stack_declares_it() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("eu", SECRET);
    for given in [
        format!("TF_VAR_phrase={OTHER} tfsafe mask"),
        format!("tfsafe mask -var phrase={OTHER}"),
        format!("tfsafe mask -var-file=<(echo 'phrase = \"{OTHER}\"')"),
    ] {
        assert_eq!(
            sandbox.run(&format!("printf {OTHER} | {given}")).ok(),
            MASK,
            "{given}"
        );
    }
}

#[test]
fn each_stack_is_judged_by_its_own_settings_and_public_text() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("eu", SECRET);
    sandbox.write(
        "eu/.tfsafe.toml",
        "allow = 'phrase'\nmask-regex = 'ticket-\\d+'",
    );
    sandbox.add_stack("us", OTHER);
    let object = |name: &str| format!("locals {{ db = sensitive({{ name = \"{name}\" }}) }}\n");
    let open = "resource \"acme_app\" \"a\" { name = \"orders-intake\" }\n";
    sandbox.write("eu/more.tf", object("orders-intake") + open);
    sandbox.write("us/more.tf", object("billing-intake"));
    assert_eq!(
        sandbox.mask(
            "",
            &format!("{SECRET} {OTHER} ticket-1 orders-intake billing-intake")
        ),
        format!("{SECRET} {MASK} {MASK} orders-intake {MASK}")
    );
}

/// Each pull answers only once all three have started.
fn three_remote_stacks() -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, secret) in [("a", SECRET), ("b", OTHER), ("c", THIRD)] {
        sandbox.add_remote_stack(folder);
        sandbox.write(&format!("../{folder}.json"), state_with(secret));
    }
    sandbox.engine(
        r#"until [ "$(wc -l < "$0.calls")" -ge 3 ]; do sleep 0.02; done; cat "../${1##*/}.json""#,
    );
    sandbox.write("../input", format!("{SECRET} {OTHER} {THIRD}"));
    sandbox
}

#[test]
fn remote_states_are_read_side_by_side() {
    let sandbox = three_remote_stacks();
    assert_eq!(
        sandbox.run("tfsafe mask ../input").ok(),
        [MASK; 3].join(" ")
    );
    assert!(
        sandbox
            .calls()
            .iter()
            .all(|call| call.ends_with("state pull"))
    );
}

#[test]
fn no_backend_is_asked_by_exec_or_with_no_remote() {
    let sandbox = three_remote_stacks();
    for line in [
        "tfsafe exec true",
        "tfsafe --no-remote scan ../input",
        "TFSAFE_NO_REMOTE=1 tfsafe -chdir=a mask",
        "echo 'no-remote = true' > .tfsafe.toml; tfsafe scan ../input",
    ] {
        assert_eq!(
            (&*sandbox.run(line).ok(), sandbox.calls().len()),
            ("", 0),
            "{line}"
        );
    }
    // It is no way to run an engine without its state.
    sandbox.engine("exit 1");
    sandbox
        .run("tfsafe -chdir=a apply")
        .refused(1, &["state pull"]);
}

#[test]
fn the_stacks_that_cannot_be_read_are_one_line_and_stop_only_a_clean_scan() {
    let sandbox = Sandbox::new();
    sandbox.engine("exit 1");
    sandbox.add_stack("broken-state", SECRET);
    sandbox.write("broken-state/terraform.tfstate", "{");
    sandbox.add_stack("broken-settings", OTHER);
    sandbox.write("broken-settings/.tfsafe.toml", "allow = [");
    sandbox.add_remote_stack("refused");
    sandbox.write("new/main.tf", HTTP_BACKEND);
    // A shared module is no gap.
    sandbox.write("shared/main.tf", "module \"a\" { source = \"acme/a/aws\" }");
    sandbox.write("../input", format!("{SECRET} {OTHER}"));
    for (line, named) in [("mask", 4), ("exec cat", 2), ("--no-remote mask", 2)] {
        let ran = sandbox.run(&format!("tfsafe {line} ../input"));
        assert_eq!(
            (ran.code, &*ran.out, ran.err.lines().count()),
            (0, &*format!("{MASK} {MASK}"), 1)
        );
        let names = [
            "broken-state",
            "broken-settings",
            "refused",
            "new",
            "shared",
        ]
        .map(|name| ran.err.contains(name));
        assert_eq!(names, [0, 1, 2, 3, 4].map(|index| index < named), "{ran:?}");
    }
    assert!(sandbox.calls().iter().all(|call| call.contains("refused")));
    sandbox
        .run("tfsafe scan /dev/null")
        .refused(1, &["broken-state"]);
    assert_eq!(
        sandbox
            .run("tfsafe --allow-missing-state scan /dev/null")
            .code,
        0
    );
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.write(
        "stacks/app/main.tf",
        "resource \"acme_app\" \"a\" { team = \"marigold\" }",
    );
    sandbox
}

#[test]
fn every_folder_knows_the_files_of_the_whole_repository() {
    let sandbox = repository();
    sandbox.add_stack("stacks/db", SECRET);
    sandbox.write("stacks/db/terraform.tfstate", state_with(OTHER));
    // A stack at the top does not keep `envs` to itself.
    sandbox.write("main.tf", "variable \"a\" {}");
    sandbox.write("envs/prod.tfvars", format!("phrase = \"{THIRD}\""));
    sandbox.write("docs/.hidden/readme", "");
    // What one stack allows frees nothing of another's.
    sandbox.write("stacks/app/.tfsafe.toml", "allow = 'phrase'");
    let text = format!("echo {SECRET} {OTHER}");
    for folder in [".", "stacks", "stacks/app", "docs/.hidden"] {
        for line in [
            format!("{text} | tfsafe mask"),
            format!("tfsafe exec {text}"),
        ] {
            let ran = sandbox.run(&format!("cd {folder}; {line}"));
            assert_eq!(
                (&*ran.out, &*ran.err),
                (&*format!("{MASK} {MASK}\n"), ""),
                "{folder}"
            );
        }
        let ran = sandbox.run(&format!("cd {folder}; echo {SECRET} | tfsafe scan -"));
        assert!(
            ran.code == 2 && ran.out.contains("db/terraform.tfvars"),
            "{ran:?}"
        );
    }
    let ran = sandbox.run(&format!("cd docs; tfsafe exec echo {THIRD}"));
    assert_eq!(ran.ok(), format!("{MASK}\n"));
    assert!(
        !sandbox
            .run("cd stacks/app; tfsafe secrets")
            .ok()
            .contains("phrase")
    );
}

#[test]
fn a_stack_elsewhere_is_asked_nothing_and_its_code_gives_no_warning() {
    let sandbox = repository();
    sandbox.add_remote_stack("stacks/db");
    sandbox.write(
        "stacks/db/main.tf",
        "module \"a\" { source = \"acme/a/aws\" }",
    );
    sandbox.write("stacks/db/terraform.tfvars", "");
    sandbox.write("stacks/db/.tfsafe.toml", "mask-file = ['absent', 'pipe']");
    sandbox
        .run("mkfifo stacks/db/pipe stacks/db/a.auto.tfvars")
        .ok();
    sandbox.write("fixtures/broken.tf", "resource {{");
    sandbox.engine("exit 1");
    for line in ["mask main.tf", "exec true", "scan main.tf"] {
        let ran = sandbox.run(&format!("cd stacks/app; timeout 60 tfsafe {line}"));
        assert_eq!(
            (ran.code, &*ran.err, sandbox.calls().len()),
            (0, "", 0),
            "{line}"
        );
    }
    // A file of secrets that can't be read is a gap wherever it is.
    sandbox.write("stacks/db/terraform.tfstate", "{");
    sandbox
        .run("cd stacks/app; tfsafe scan main.tf")
        .refused(1, &["../db"]);
}

#[test]
fn the_words_of_another_stack_spoil_no_plan() {
    let sandbox = repository();
    sandbox.add_stack("stacks/db", "marigold");
    sandbox.write(
        "stacks/db/store.tf",
        r#"resource "vault_kv_secret_v2" "a" {
             data_json = jsonencode({ by = jsondecode(file("app.json")).by, user = "placeholder", on = "$${aws:InstanceId}" })
           }"#,
    );
    sandbox.write("stacks/db/app.json", r#"{"by": "load_balancer"}"#);
    let plan = "  # acme_app.a will be created\n  + resource \"acme_app\" \"a\" {\n      + team = \"marigold\"\n    }\n\
                load_balancer placeholder InstanceId\n";
    sandbox.write("stacks/app/plan.txt", format!("{plan}marigold\n"));
    assert_eq!(
        sandbox.run("cd stacks/app; tfsafe exec cat plan.txt").ok(),
        format!("{plan}{MASK}\n")
    );
}

#[test]
fn a_sensitive_variable_that_is_a_public_name_stays_readable_from_any_folder() {
    let sandbox = repository();
    sandbox.add_stack("stacks/db", "orders");
    sandbox.write(
        "stacks/db/app.tf",
        "resource \"acme_app\" \"a\" { name = \"orders\" }",
    );
    assert_eq!(
        sandbox.mask("", "orders\nphrase = \"orders\""),
        format!("orders\nphrase = \"{MASK}\"")
    );
}

#[test]
fn a_debug_log_loses_another_stacks_ephemeral_secret() {
    let sandbox = repository();
    let log = format!(
        "2026-01-02T10:00:00.000Z [DEBUG] provider.terraform-provider-acme: sent \\x04seat\\x12\\x10{OTHER}\\x1a\\x06Opaque\n"
    );
    assert_eq!(sandbox.mask("", &log), log);
    sandbox.write(
        "stacks/db/main.tf",
        "ephemeral \"acme_lease\" \"a\" {}\nresource \"acme_db\" \"a\" { word_wo = ephemeral.acme_lease.a.word }",
    );
    assert_eq!(sandbox.mask("", &log), log.replace(OTHER, MASK));
}

#[test]
fn a_setting_of_a_stack_elsewhere_is_masked_only_under_its_own_name() {
    let sandbox = repository();
    sandbox.write(
        "stacks/db/main.tf",
        "variable \"db_name\" { sensitive = true }\nvariable \"db\" { sensitive = true }",
    );
    let values =
        format!("db_name = \"payments\"\ndb = {{ user = \"deploy\", password = \"{SECRET}\" }}\n");
    sandbox.write("stacks/db/terraform.tfvars", values);
    let ran = sandbox
        .run("cd stacks/app; tfsafe exec -- sh -c 'echo payments deploy.sh; cat ../db/*.tfvars'");
    assert_eq!(
        ran.ok(),
        format!(
            "payments deploy.sh\ndb_name = \"{MASK}\"\ndb = {{ user = \"{MASK}\", password = \"{MASK}\" }}\n"
        )
    );
}
