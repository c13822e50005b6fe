//! The stacks of `tests/stacks`, planned and reviewed as a team would.

use serde_json::{Value, json};

use crate::support::*;

const ENGINES: [&str; 3] = ["terraform-1.5.7", "terraform", "tofu"];
const PLATFORM_SECRETS: [&str; 3] = ["5d0c7a52-93be", "Zr5-made-up-Ibis", "quiet walnut lantern"];

fn with_stacks(engine: &str) -> Sandbox {
    let mut sandbox = Sandbox::new().with_lab(engine);
    sandbox
        .run(&format!(
            "cp -R '{}/.' .",
            project_path("tests/stacks").display()
        ))
        .ok();
    sandbox.set("TF_VAR_db_password", SECRET);
    sandbox
}

/// Its stdout. It succeeds, and shows no secret.
#[track_caller]
fn reviewed(sandbox: &Sandbox, script: &str) -> String {
    let out = sandbox.run(script).ok();
    assert_clean(&out);
    assert!(
        !PLATFORM_SECRETS.iter().any(|secret| out.contains(secret)),
        "{out}"
    );
    out
}

fn exposures(sandbox: &Sandbox, folder: &str) -> (i32, Vec<String>) {
    let ran = sandbox.run(&format!("tfsafe audit --json -chdir={folder} saved"));
    ran.is_clean();
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    let line = |found: &Value| {
        ["kind", "address", "path"]
            .map(|key| found[key].as_str().unwrap())
            .join(" ")
    };
    (
        ran.code,
        report["exposures"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect(),
    )
}

fn review_the_aws_stack(engine: &str) {
    let mut sandbox = with_stacks(engine);
    let _cloud = Server::start(&mut sandbox, "cloud");
    sandbox.run("for stack in platform shop; do (cd $stack; terraform init); done; terraform -chdir=platform apply -auto-approve").ok();
    assert_has(
        &reviewed(
            &sandbox,
            "tfsafe --allow queue --plan-first -chdir=shop apply -auto-approve -no-color",
        ),
        &[
            "vpc_id = \"vpc-",
            "\"10.42.0.0/16\"",
            "name = \"orders-intake\"",
            &format!("amqps://{MASK}:{MASK}@mq.shop.internal:5671"),
            &format!("{MASK} at smtp.shop.internal with {MASK}"),
        ],
    );

    sandbox.set("TF_VAR_db_password", OTHER);
    for (variables, failures) in [
        ("-var release=1.5.0", 0),
        ("-var release=latest -var privileged=true", 2),
    ] {
        reviewed(
            &sandbox,
            &format!("tfsafe -chdir=shop plan -out=saved {variables}"),
        );
        let shown = reviewed(&sandbox, "tfsafe -chdir=shop show -json saved 2> note");
        sandbox.write("masked.json", shown);
        assert_has(
            &sandbox.read("note"),
            &["a secret inside a document was masked"],
        );
        let gate = "conftest test --output json --policy shop/containers.rego -";
        let [raw, masked] = [
            "tfsafe --raw-json -chdir=shop show -json saved",
            "cat masked.json",
        ]
        .map(|source| {
            sandbox
                .run(&format!(
                    "{source} | {gate} | jq -c '[.[].failures[]?.msg] | sort'"
                ))
                .ok()
        });
        assert_eq!(
            (raw.matches('"').count() / 2, &raw),
            (failures, &masked),
            "{engine}"
        );
    }
    assert_has(
        &reviewed(&sandbox, "tfsafe diff -chdir=shop saved"),
        &[
            "# aws_ecs_task_definition.web: container_definitions",
            "~ [0].image = \"shop:1.4.2\" -> \"shop:latest\"",
            "~ [0].privileged = false -> true",
            &format!("~ [0].environment[DB_PASSWORD].value = {MASK}"),
        ],
    );
    let (code, found) = exposures(&sandbox, "shop");
    assert_eq!(code, 2);
    assert_has(
        &found.join(" "),
        &[
            "argument aws_sns_topic.orders tags.Mail",
            "output output.broker",
            "mirror aws_sns_topic.orders tags_all.Licence",
        ],
    );
    assert!(
        !found
            .iter()
            .any(|line| line.contains("aws_security_group") || line.contains("aws_ecs")),
        "{found:#?}"
    );

    // The queue's name is no secret, and the rest is fixed.
    let fixed = sandbox
        .read("shop/main.tf")
        .replace("nonsensitive(\"", "(\"");
    let fixed = fixed.replace(
        "= nonsensitive(data.aws_ssm_parameter.licence",
        "= (data.aws_ssm_parameter.licence",
    );
    let fixed = fixed.replace("= nonsensitive(data.vault", "= (data.vault");
    sandbox.write(
        "shop/main.tf",
        fixed.replace(
            "\"broker\" {\n  value",
            "\"broker\" {\n  sensitive = true\n  value",
        ),
    );
    sandbox.write(
        "shop/.tfsafe.toml",
        "accept = [\"aws_sns_topic.orders.name\", \"aws_sns_topic.orders.id\"]\n",
    );
    assert_has(
        &reviewed(
            &sandbox,
            "terraform -chdir=shop apply -auto-approve > /dev/null; tfsafe audit -chdir=shop && tfsafe audit -chdir=platform",
        ),
        &[
            "Accepted: aws_sns_topic.orders.name (argument) shows data.aws_secretsmanager_secret_version.broker.secret_string, part queue",
        ],
    );
}

// A test for each engine, since each takes over a minute.
#[test]
#[ignore = "needs the lab"]
fn an_aws_stack_is_masked_readable_diffed_audited_and_gated_on_old_terraform() {
    review_the_aws_stack("terraform-1.5.7");
}

#[test]
#[ignore = "needs the lab"]
fn an_aws_stack_is_masked_readable_diffed_audited_and_gated_on_opentofu() {
    review_the_aws_stack("tofu");
}

#[test]
#[ignore = "needs the lab"]
fn an_aws_stack_is_masked_readable_diffed_audited_and_gated_on_terraform() {
    review_the_aws_stack("terraform");
}

#[test]
#[ignore = "needs the lab"]
fn a_release_and_a_manifest_are_masked_readable_diffed_and_audited() {
    for engine in ENGINES {
        let mut sandbox = with_stacks(engine);
        let _cluster = Server::start(&mut sandbox, "kube");
        sandbox
            .run("cd cluster; terraform init && terraform apply -auto-approve")
            .ok();
        sandbox.set("TF_VAR_db_password", OTHER);
        assert_has(
            &reviewed(
                &sandbox,
                "tfsafe -chdir=cluster plan -no-color -out=saved -var release=1.5.0 -var replicas=3",
            ),
            &[
                "tag = \"1.4.2\"",
                "replicas = 2",
                "+ RELEASE=1.5.0",
                &format!("+ DB_LOGIN={MASK}"),
            ],
        );
        let report: Value = serde_json::from_str(&reviewed(
            &sandbox,
            "tfsafe diff --json -chdir=cluster saved",
        ))
        .unwrap();
        let row = |change: &Value| json!([change["path"], change["before"], change["after"]]);
        assert_eq!(
            Value::from_iter(report["changes"].as_array().unwrap().iter().map(row)),
            json!([
                ["[0].database.password", MASK, MASK],
                ["[0].image.tag", "1.4.2", "1.5.0"],
                ["[0].replicas", 2, 3],
                ["RELEASE", "1.4.2", "1.5.0"],
                ["DB_LOGIN", MASK, MASK],
            ]),
            "{engine}"
        );
        let mirrors = [
            "mirror helm_release.shop metadata.values",
            "mirror kubernetes_manifest.settings object.data.\"app.env\"",
        ];
        assert_eq!(
            exposures(&sandbox, "cluster"),
            (0, mirrors.map(Into::into).into()),
            "{engine}"
        );
    }
}

fn on_s3(sandbox: &Sandbox, folder: &str, configuration: &str) {
    let backend = format!(
        "terraform {{\n  backend \"s3\" {{\n    {}\n  }}\n}}\n",
        s3_settings(folder)
    );
    sandbox.write(&format!("{folder}/main.tf"), backend + configuration);
    sandbox.run(&format!("terraform -chdir={folder} init")).ok();
}

fn s3_settings(key: &str) -> String {
    format!("bucket = \"states\"\nkey = \"{key}\"\nuse_path_style = true")
}

#[test]
#[ignore = "needs the lab"]
fn on_s3_another_stacks_marks_come_back_and_nothing_is_written() {
    let mut sandbox = Sandbox::new().with_lab("terraform");
    let _cloud = Server::start(&mut sandbox, "cloud");
    let s3 = "curl -sf -H 'Authorization: AWS4-HMAC-SHA256 Credential=lab/20260101/us-east-1/s3/aws4_request' $AWS_ENDPOINT_URL/states";
    sandbox.run(&format!("{s3} -X PUT")).ok();
    on_s3(
        &sandbox,
        "db",
        &format!(
            "output \"word\" {{\n  value = \"marigold\"\n  sensitive = true\n}}\noutput \"build\" {{ value = \"{OTHER}\" }}\n"
        ),
    );
    sandbox.run("terraform -chdir=db apply -auto-approve").ok();
    on_s3(
        &sandbox,
        "app",
        &format!(
            "data \"terraform_remote_state\" \"db\" {{\n  backend = \"s3\"\n  config = {{\n{}\n}}\n}}\n\
             output \"both\" {{ value = \"${{data.terraform_remote_state.db.outputs.word}} ${{data.terraform_remote_state.db.outputs.build}}\" }}\n",
            s3_settings("db")
        ),
    );
    for command in ["plan", "apply -auto-approve", "output"] {
        assert_has(
            &sandbox.run(&format!("tfsafe -chdir=app {command}")).ok(),
            &[&format!("\"{MASK} {OTHER}\"")],
        );
    }

    sandbox.write(
        "app/version.tf",
        "terraform { required_version = \"< 1.0\" }\n",
    );
    assert_has(
        &sandbox.run("tfsafe -chdir=app output").ok(),
        &[&format!("\"{MASK} {OTHER}\"")],
    );

    let before = sandbox.run(s3).ok();
    assert_eq!(
        sandbox.run("TF_WORKSPACE=typo tfsafe mask -chdir=db").code,
        0
    );
    assert_eq!(sandbox.run(s3).ok(), before);
}
