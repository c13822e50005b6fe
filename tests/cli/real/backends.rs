//! States behind a backend, read from a private folder.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use serde_json::json;
use tiny_http::{Header, Method, Response};

use super::project;
use crate::support::*;

#[test]
#[ignore = "needs the lab"]
fn another_stacks_marks_are_read_from_its_backend() {
    for engine in ["terraform", "terraform-1.5.7", "tofu"] {
        let backend = HttpBackend::start();
        let outputs = json!({
            "word": {"value": "marigold ferry", "type": "string", "sensitive": true}, "build": {"value": OTHER, "type": "string"},
        });
        *backend.state.lock().unwrap() = json!({"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "a", "outputs": outputs}).to_string();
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

/// The part of HCP Terraform's API that lists workspaces, with `orderz` as the only one. It gives
/// the method of each request.
fn workspaces() -> (String, Receiver<Method>) {
    let (server, (sender, methods)) = (tiny_http::Server::http("127.0.0.1:0").unwrap(), channel());
    let address = format!("http://{}/api/v2/", server.server_addr());
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let _ = sender.send(request.method().clone());
            let (status, answer) = match request
                .url()
                .split('?')
                .next()
                .unwrap()
                .rsplit('/')
                .next()
                .unwrap()
            {
                "ping" => (200, json!({})),
                "entitlement-set" => (
                    200,
                    json!({"data": {"type": "entitlement-sets", "id": "a"}}),
                ),
                "workspaces" => (
                    200,
                    json!({
                        "data": [{"type": "workspaces", "id": "ws-1", "attributes": {"name": "orderz"}}],
                        "meta": {"pagination": {"current-page": 1, "total-pages": 1}},
                    }),
                ),
                _ => (404, json!({})),
            };
            let version: Header = "TFP-API-Version: 2.6".parse().unwrap();
            let _ = request.respond(
                Response::from_string(answer.to_string())
                    .with_status_code(status)
                    .with_header(version),
            );
        }
    });
    (address, methods)
}

#[test]
#[ignore = "needs the lab"]
fn a_deleted_workspace_is_not_created_beside_one_with_nearly_its_name() {
    for engine in ["terraform", "tofu"] {
        let ((address, methods), mut sandbox) = (workspaces(), Sandbox::new().with_lab(engine));
        let services = format!("\"tfe.v2\" = \"{address}\", \"tfe.v2.1\" = \"{address}\"");
        sandbox.write(
            "../rc",
            format!("host \"hcp.test\" {{\n  services = {{ {services} }}\n}}\n"),
        );
        sandbox.set(
            "TF_CLI_CONFIG_FILE",
            &sandbox.path("../rc").to_string_lossy(),
        );
        let config = json!({"hostname": "hcp.test", "organization": "shop", "token": "made-up", "workspaces": {"name": "orders"}});
        sandbox.write(
            ".terraform/terraform.tfstate",
            json!({"backend": {"type": "remote", "config": config}}).to_string(),
        );
        let ran = sandbox.run("tfsafe secrets");
        assert!(
            ran.code == 0 && ran.err.contains("does not exist"),
            "{ran:?}"
        );
        assert!(methods.try_iter().all(|method| method == Method::Get));
    }
}
