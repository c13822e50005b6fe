//! From the top of a repository with three stacks.

use super::BOTH_ENGINES;
use crate::support::*;

const GIT: &str = "git -c user.name=a -c user.email=a@example.test -c init.defaultBranch=main";
const PASSPHRASE: &str = "marigold ferry lantern";

const APP: &str = r#"
resource "terraform_data" "app" { input = "--join ${nonsensitive(var.phrase)}" }
"#;
/// Its secret is only in its remote state.
const DB: &str = r#"
variable "word" { sensitive = true }
output "word" {
  value     = var.word
  sensitive = true
}
"#;
/// Its secret is only in its plan.
const QUEUE: &str = r#"
data "local_sensitive_file" "store" { filename = "../../store" }
resource "terraform_data" "job" {
  triggers_replace = { args = ["--activate", data.local_sensitive_file.store.content] }
}
"#;
const POLICY: &str = r#"package main
deny contains sprintf("%q is not allowed", [change.change.after.triggers_replace.args[1]]) if {
  some change in input.resource_changes
}
"#;

fn repository(engine: &str, backend: &HttpBackend) -> Sandbox {
    let sandbox = Sandbox::new().with_lab(engine);
    sandbox.add_stack("app", SECRET);
    sandbox.write("app/app.tf", APP);
    sandbox.write("db/main.tf", backend.configuration() + DB);
    sandbox.write("queue/main.tf", QUEUE);
    sandbox.write("../store", PASSPHRASE);
    sandbox.write("policy/main.rego", POLICY);
    sandbox.write(".gitignore", ".terraform\n*.tfvars\n");
    sandbox
        .run(&format!(
            "set -e; {GIT} init -q; for stack in app db queue; do terraform -chdir=$stack init; done
             terraform -chdir=db apply -auto-approve -var word={OTHER}; terraform -chdir=queue plan -out=saved"
        ))
        .ok();
    sandbox
}

#[test]
#[ignore = "needs the lab"]
fn a_script_gets_real_values_and_its_output_and_debug_log_are_masked() {
    for engine in BOTH_ENGINES {
        let backend = HttpBackend::start();
        let sandbox = repository(engine, &backend);
        sandbox.write(
            "job",
            r#"set -o pipefail
            terraform -chdir=app plan -no-color | tee plan.txt | sed 's/^/[app] /'
            word=$(terraform -chdir=db output -raw word); echo "${#word} in $word"
            terraform -chdir=queue show -json saved | conftest test --no-color -"#,
        );
        let ran = sandbox.run("TF_LOG=info TF_LOG_PATH=debug.log tfsafe exec -- bash job");
        ran.is_clean();
        assert_eq!((ran.code, &*ran.err), (1, ""));
        assert_has(
            &ran.out,
            &[
                &format!("[app] + input = \"--join {MASK}\""),
                &format!("16 in {MASK}"),
                &format!("\"{MASK}\" is not allowed"),
            ],
        );
        assert_eq!(
            sandbox.read("plan.txt"),
            sandbox.run("tfsafe -chdir=app plan -no-color").ok()
        );

        let logged =
            format!("TF_LOG=trace TF_LOG_PATH=debug.log tfsafe -chdir=db plan -var word={OTHER}");
        sandbox.run(&logged).ok();
        let log = sandbox.read("debug.log");
        assert_clean(&log);
        assert_eq!(log.matches("CLI args:").count(), 4, "{engine}");
        assert_has(&log, &[&format!("word={MASK}")]);

        sandbox.write("old.log", format!("{SECRET} {OTHER}"));
        assert_eq!(
            sandbox.run("tfsafe mask old.log").ok(),
            format!("{MASK} {MASK}")
        );
    }
}

#[test]
#[ignore = "needs the lab"]
fn terragrunt_needs_no_setting_below_exec() {
    let sandbox = Sandbox::new().with_lab("terraform");
    sandbox.write("db/main.tf", DB);
    sandbox.write(
        "db/terragrunt.hcl",
        format!("inputs = {{ word = \"{OTHER}\" }}\n"),
    );
    sandbox.write(
        "app/main.tf",
        "variable \"a\" {}\noutput \"a\" { value = \"${length(var.a)} in ${var.a}\" }\n",
    );
    sandbox.write(
        "app/terragrunt.hcl",
        "dependency \"db\" { config_path = \"../db\" }\ninputs = { a = dependency.db.outputs.word }\n",
    );
    let ran = sandbox.run("tfsafe exec -- terragrunt run --all --non-interactive --no-color apply");
    ran.is_clean();
    assert_has(&(ran.out + &ran.err), &[&format!("a = \"16 in {MASK}\"")]);
}

#[test]
#[ignore = "needs the lab"]
fn the_pre_commit_hook_stops_secrets_states_and_plans_and_asks_no_backend() {
    let backend = HttpBackend::start();
    let sandbox = repository("terraform", &backend);
    let hooks = project_path(".pre-commit-hooks.yaml");
    let revision = sandbox.run(&format!(
        "set -e; mkdir ../hooks; cd ../hooks; cp '{}' .; {GIT} init -q; git add .; {GIT} commit -qm a; git rev-parse HEAD",
        hooks.display()
    ));
    sandbox.write(
        ".pre-commit-config.yaml",
        format!(
            "repos:\n- repo: ../hooks\n  rev: '{}'\n  hooks: [{{id: tfsafe}}]\n",
            revision.ok().trim()
        ),
    );
    // None of these stops a commit.
    sandbox.write(
        "new/main.tf",
        format!("{HTTP_BACKEND}module \"a\" {{ source = \"acme/a/aws\" }}\n"),
    );
    sandbox.write("new/prod.tfvars", "zone = \"b\"\n");
    sandbox.write("--off", "");
    sandbox.run("set -e; terraform -chdir=db state pull > ../state; mv queue/saved ..; echo | gzip > a.gz; pre-commit install").ok();
    let requests = backend.requests.load(std::sync::atomic::Ordering::SeqCst);
    let commit =
        |staging: &str| sandbox.run(&format!("git reset -q; {staging} && {GIT} commit -qm a"));
    let ran = commit("git add .");
    assert!(ran.code == 0 && ran.err.contains("Passed"), "{ran:#?}");
    for (staging, finding) in [
        (
            "git add -f app/terraform.tfvars",
            "app/terraform.tfvars:1: var.phrase",
        ),
        (
            "cp ../saved notes.bin; git add notes.bin",
            "notes.bin:1: terraform_data.job.triggers_replace",
        ),
        ("cp ../state notes.txt; git add notes.txt", ": output.word"),
    ] {
        let ran = commit(staging);
        ran.is_clean();
        assert!(ran.code == 1 && ran.err.contains(finding), "{ran:#?}");
    }
    assert_eq!(
        backend.requests.load(std::sync::atomic::Ordering::SeqCst),
        requests
    );
}
