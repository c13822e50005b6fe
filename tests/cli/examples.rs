//! `examples/`.

use crate::support::*;

/// The example's secret shows in the first half, and the second half is the same but for that.
#[track_caller]
fn assert_leaks_and_is_masked(sandbox: &Sandbox, name: &str) -> String {
    let script = project_path("examples/run");
    let out = sandbox
        .run(&format!("TFSAFE={TFSAFE} '{}' {name}", script.display()))
        .ok();
    let halves: Vec<&str> = out
        .split("\n===== ")
        .skip(1)
        .map(|half| half.split_once('\n').unwrap().1)
        .collect();
    let secret = regex::Regex::new(r"\w+-made-up-\w+").unwrap();
    assert!(secret.is_match(halves[0]), "{out}");
    assert_eq!(halves[1], secret.replace_all(halves[0], MASK));
    assert_eq!(sandbox.list("../tmp", "tmp."), [""; 0]);
    out
}

#[test]
fn without_an_engine_a_recorded_run_is_masked() {
    let mut sandbox = Sandbox::new();
    sandbox
        .run(
            "for tool in bash cat cp dirname mktemp rm; do ln -s \"$(type -P $tool)\" ../bin; done",
        )
        .ok();
    sandbox.set("PATH", &sandbox.path("../bin").to_string_lossy());
    assert!(assert_leaks_and_is_masked(&sandbox, "").contains("recorded run"));
}

#[test]
#[ignore = "needs the lab"]
fn every_example_leaks_bare_and_not_through_tfsafe() {
    let mut sandbox = Sandbox::new().with_lab("terraform");
    let _cluster = Server::start(&mut sandbox, "kube");
    for name in ["first-run", "dynamic-block", "kubernetes-manifest", "helm"] {
        assert_leaks_and_is_masked(&sandbox, name);
    }
    let out = assert_leaks_and_is_masked(&sandbox, "review");
    assert!(
        out.contains(r#""shop:1.4.2" -> "shop:1.5.0""#) && out.contains("output.url (output)"),
        "{out}"
    );
}

#[test]
#[ignore = "needs the lab"]
fn audit_finds_the_leak_in_every_example() {
    let mut sandbox = Sandbox::new().with_lab("terraform");
    let _cluster = Server::start(&mut sandbox, "kube");
    sandbox
        .run(&format!(
            "cp -R '{}/.' .",
            project_path("examples").display()
        ))
        .ok();
    for (name, exposure) in [
        ("first-run", "output.password (mirror)"),
        ("review", "output.url (output)"),
        ("dynamic-block", "value (argument)"),
        ("kubernetes-manifest", "object.data.webhook (mirror)"),
        ("helm", "metadata.values (mirror)"),
    ] {
        let record = match name {
            "dynamic-block" | "kubernetes-manifest" => {
                "terraform plan -out=saved > /dev/null; tfsafe audit saved"
            }
            _ => "terraform apply -auto-approve > /dev/null; tfsafe audit",
        };
        let ran = sandbox.run(&format!("cd {name}; terraform init > /dev/null; {record}"));
        assert!(
            ran.out.contains(exposure) && !ran.out.contains("made-up"),
            "{name} {ran:#?}"
        );
        assert_eq!(
            ran.code,
            if exposure.ends_with("(mirror)") { 0 } else { 2 },
            "{name}"
        );
    }
}
