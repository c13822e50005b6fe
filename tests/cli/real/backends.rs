//! States behind a backend, read from a private folder.

use std::sync::atomic::Ordering;

use super::project;
use crate::support::*;

#[test]
#[ignore = "needs the lab"]
fn another_stacks_marks_are_read_from_its_backend() {
    for engine in ["terraform", "terraform-1.5.7", "tofu"] {
        let backend = HttpBackend::start();
        let outputs = serde_json::json!({
            "word": {"value": "marigold ferry", "type": "string", "sensitive": true}, "build": {"value": OTHER, "type": "string"},
        });
        *backend.state.lock().unwrap() = serde_json::json!({"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "a", "outputs": outputs}).to_string();
        let sandbox = project(
            engine,
            &format!(
                "data \"terraform_remote_state\" \"db\" {{\n  backend = \"http\"\n  config = {{ address = \"{}\" }}\n}}\n\
             output \"all\" {{\n  value = data.terraform_remote_state.db.outputs\n}}\n",
                backend.address()
            ),
        );
        for command in ["plan", "apply -auto-approve", "output"] {
            let out = sandbox.run(&format!("tfsafe {command}")).ok();
            assert!(
                out.contains(OTHER) && !out.contains("marigold"),
                "{engine} {command} {out}"
            );
        }
        let before = backend.requests.load(Ordering::SeqCst);
        sandbox.run("tfsafe state list && tfsafe secrets").ok();
        assert_eq!(
            (
                backend.requests.load(Ordering::SeqCst),
                sandbox.list("../tmp", "tfsafe").len()
            ),
            (before, 0)
        );
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_pull_does_not_check_the_providers_unless_a_file_is_named_by_its_place() {
    for engine in ["terraform", "tofu"] {
        let backend = HttpBackend::start();
        let sandbox = project(
            engine,
            &(backend.configuration() + "resource \"random_password\" \"a\" {\n  length = 20\n}\n"),
        );
        sandbox
            .run("terraform apply -auto-approve && rm -r .terraform/providers")
            .ok();
        assert!(
            sandbox
                .run("tfsafe secrets")
                .ok()
                .contains("random_password.a.result")
        );
        sandbox
            .run("AWS_CONFIG_FILE=./main.tf tfsafe secrets")
            .refused(1, &["state pull"]);
    }
}
