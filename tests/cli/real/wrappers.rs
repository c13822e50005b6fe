//! Scripts that stand before the engine, and add flags of their own.

use super::project;

const READS: &str = r#"
data "local_sensitive_file" "store" {
  filename = "store.txt"
}

output "word" {
  value = nonsensitive(data.local_sensitive_file.store.content)
}
"#;

#[test]
#[ignore = "needs the lab"]
fn a_wrappers_flags_cost_neither_its_plan_file_nor_ours() {
    let sandbox = project("terraform", READS);
    sandbox.write("store.txt", "marigold ferry lantern");
    for prelude in [
        "export TF_CLI_ARGS_plan=-lock-timeout=5s",
        "export TF_CLI_ARGS_plan=-out=wanted",
        r#"[ "$1" = plan ] && shift && set -- plan -out=wanted "$@""#,
        r#"[ "$1" = plan ] && set -- "$@" -out=wanted"#,
    ] {
        sandbox.write(
            "../script",
            format!("#!/bin/sh\n{prelude}\nexec terraform \"$@\"\n"),
        );
        let out = sandbox
            .run("rm -f wanted; install ../script ../wrapper; tfsafe --binary ../wrapper plan")
            .ok();
        let is_wanted = prelude.contains("wanted");
        assert!(!out.contains("marigold"), "{prelude} {out}");
        assert_eq!(
            (
                sandbox.path("wanted").exists(),
                out.contains("Saved the plan")
            ),
            (is_wanted, is_wanted),
            "{prelude}"
        );
    }
}
