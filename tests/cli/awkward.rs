//! Input that is large, deep or endless. The benchmark has the same kinds at full size.

use std::fs::File;

use crate::support::*;

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

/// The refusal must need little memory, and come before the engine starts.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, arguments: &str, words: &[&str]) {
    sandbox.engine("");
    sandbox
        .run(&format!("ulimit -v 400000 2>/dev/null; tfsafe {arguments}"))
        .refused(1, words);
    assert!(sandbox.calls().is_empty());
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    for (name, size, limit) in [
        ("terraform.tfstate", 1_000_000_001, "1000 MB"),
        ("terraform.tfvars", 64_000_001, "64 MB"),
        ("main.tf", 64_000_001, "64 MB"),
        (".tfsafe.toml", 64_000_001, "64 MB"),
    ] {
        let sandbox = Sandbox::new();
        File::create(sandbox.path(name))
            .unwrap()
            .set_len(size)
            .unwrap();
        assert_refused(&sandbox, "plan", &[name, limit]);
    }
}

#[test]
fn an_endless_file_is_refused() {
    assert_refused(&Sandbox::new(), "plan -var-file=/dev/zero", &["64 MB"]);
    assert_refused(&Sandbox::new(), "--mask-file /dev/zero plan", &["64 MB"]);
}

fn deep_sources(depth: usize) -> [(&'static str, String); 5] {
    let quoted = format!("\"{OTHER}\"");
    let list = nested("[", &quoted, "]", depth);
    [
        ("terraform.tfstate", state_with("@").replace("\"@\"", &list)),
        (
            "a.auto.tfvars",
            format!("phrase = {}", nested("{a=", &quoted, "}", depth)),
        ),
        ("a.auto.tfvars.json", format!("{{\"phrase\": {list}}}")),
        (
            "deep.tf",
            format!("locals {{\n  a = sensitive({list})\n}}\n"),
        ),
        (
            "deep.tf.json",
            format!("{{\"variable\": {{\"b\": {{\"sensitive\": true, \"default\": {list}}}}}}}"),
        ),
    ]
}

#[test]
fn nesting_up_to_the_limit_gives_up_its_secret() {
    for (name, content) in deep_sources(480) {
        let sandbox = Sandbox::with_secret();
        sandbox.write(name, content);
        assert_eq!(
            sandbox
                .run(&format!("echo {OTHER} | tfsafe mask"))
                .out
                .trim(),
            MASK,
            "{name}"
        );
    }
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for (name, content) in deep_sources(100_000) {
        let sandbox = Sandbox::with_secret();
        sandbox.write(name, content);
        assert_refused(&sandbox, "plan", &[name, "500 levels"]);
    }
}

#[test]
fn a_document_of_any_depth_inside_a_secret_gives_up_its_secret() {
    let pair = format!("{{\"password\": \"{OTHER}\"}}");
    for document in [
        nested("{\"a\": ", &pair, "}", 20_000),
        nested("a: [", &pair, "]", 20_000),
        format!("{}password: {OTHER}\n", "- ".repeat(20_000)),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("terraform.tfstate", state_with(document));
        assert_eq!(sandbox.mask("", OTHER), MASK);
    }
}

#[test]
fn yaml_aliases_are_not_multiplied() {
    let mut document = format!("a0: &a0\n  password: {OTHER}\n");
    for level in 1..60 {
        document += &format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1);
    }
    let sandbox = Sandbox::new();
    sandbox.write("terraform.tfstate", state_with(document));
    assert_eq!(sandbox.mask("", OTHER), MASK);
}

#[test]
fn locals_that_loop_are_not_followed_for_ever() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!("locals {{\n  x = local.y\n  y = sensitive([local.x, \"{OTHER}\"])\n}}\n"),
    );
    assert_eq!(sandbox.mask("", OTHER), MASK);
}

#[test]
fn every_member_of_a_long_loop_gives_up_its_secret() {
    let users: Vec<_> = (0..200)
        .map(|n| format!("{{ a = \"ann{n}\", b = \"{n}x\" }}"))
        .collect();
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!(
            "locals {{\n  all = [{}]\n  x = sensitive([for u in local.all : \"${{u.a}}q${{u.b}}\"])\n}}\n",
            users.join(", ")
        ),
    );
    let printed: String = (0..200).map(|n| format!("ann{n}q{n}x\n")).collect();
    assert_eq!(sandbox.mask("", &printed), format!("{MASK}\n").repeat(200));
}

#[test]
fn every_object_that_a_long_loop_makes_gives_up_its_secret() {
    let words: Vec<_> = (0..200).map(|n| format!("\"ann{n}\"")).collect();
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!(
            "locals {{\n  x = sensitive([for u in [{}] : {{ password = \"${{u}}q7x\" }}])\n}}\n",
            words.join(", ")
        ),
    );
    let printed: String = (0..200).map(|n| format!("ann{n}q7x\n")).collect();
    assert_eq!(sandbox.mask("", &printed), format!("{MASK}\n").repeat(200));
}

#[test]
fn every_lookup_that_a_long_loop_makes_in_a_large_map_gives_up_its_secret() {
    let keys: Vec<_> = (0..5000).map(|n| format!("\"k{n}\"")).collect();
    let entries: String = (0..5000)
        .map(|n| format!("k{n} = \"ann{n}q7x\"\n"))
        .collect();
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!(
            "locals {{\n  m = {{\n{entries}}}\n  x = sensitive([for k in [{}] : lookup(local.m, k)])\n}}\n",
            keys.join(", ")
        ),
    );
    assert_eq!(
        sandbox.mask("", "ann0q7x, ann4999q7x"),
        format!("{MASK}, {MASK}")
    );
}

#[test]
fn a_long_template_over_an_overridden_variable_is_within_the_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("terraform.tfvars", "a = \"begonia\"");
    sandbox.write(
        "main.tf",
        format!(
            "variable \"a\" {{ default = \"aconite\" }}\nlocals {{\n  b = \"-\"\n  x = sensitive(\"${{var.a}}7\\n{}\")\n}}\n",
            "${local.b} ".repeat(3000)
        ),
    );
    assert_eq!(
        sandbox.mask("", "aconite7, begonia7"),
        format!("{MASK}, {MASK}")
    );
}

#[test]
fn locals_that_multiply_past_the_budget_stop_no_plan() {
    let double = |level| {
        format!(
            "  a{} = \"${{local.a{level}}}${{local.a{level}}}\"\n",
            level + 1
        )
    };
    let locals: String = (0..60).map(double).collect();
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!("locals {{\n  a0 = \"{OTHER}\"\n{locals}  z = sensitive(local.a60)\n}}\n"),
    );
    sandbox.engine("echo planned");
    let ran = sandbox.run("ulimit -v 400000 2>/dev/null; tfsafe plan");
    let has_warning = ran.err.contains("warning: can't evaluate z in main.tf:63");
    assert!(
        ran.code == 0 && ran.out == "planned\n" && has_warning,
        "{ran:?}"
    );
}

#[test]
fn a_secret_is_followed_down_2000_modules_that_end_in_a_cycle() {
    let sandbox = Sandbox::new();
    let call = |source: String, value: &str| {
        format!("module \"m\" {{\n  source = \"{source}\"\n  a = {value}\n}}\n")
    };
    sandbox.write("main.tf", call("./m0".into(), &format!("\"{OTHER}\"")));
    for index in 0..2000 {
        let variable = format!("variable \"a\" {{ sensitive = {} }}\n", index == 1999);
        sandbox.write(
            &format!("m{index}/main.tf"),
            variable + &call(format!("../m{}", (index + 1) % 2000), "var.a"),
        );
    }
    assert_eq!(sandbox.mask("", OTHER), MASK);
}

#[test]
fn a_secret_of_a_megabyte_is_masked_whole() {
    let mut dice = fastrand::Rng::with_seed(1);
    let secret: String = (0..1_000_000).map(|_| dice.alphanumeric()).collect();
    let sandbox = Sandbox::new();
    sandbox.write("terraform.tfstate", state_with(&*secret));
    assert!(sandbox.mask("", &format!("a = \"{secret}\"\n")) == format!("a = \"{MASK}\"\n"));
}

#[test]
fn a_heredoc_that_never_closes_still_gives_up_its_secret() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "a.auto.tfvars",
        format!("phrase = <<EOT\n{OTHER}\n{}", "more text\n".repeat(50_000)),
    );
    assert_eq!(
        sandbox
            .run(&format!("echo {OTHER} | tfsafe mask"))
            .out
            .trim(),
        MASK
    );
}

#[test]
fn a_slow_reader_loses_nothing() {
    let sandbox = Sandbox::with_secret();
    sandbox.engine(&format!("yes 'a {SECRET}' | head -100000"));
    let out = sandbox.run("tfsafe apply | (sleep 0.5; cat)").out;
    assert!(out == format!("a {MASK}\n").repeat(100_000));
}

#[test]
fn a_large_variables_file_is_read_whole_and_a_typo_in_it_is_masked() {
    let sandbox = Sandbox::with_secret();
    let hosts: String = (0..100_000)
        .map(|index| format!("  host{index} = 1\n"))
        .collect();
    sandbox.write(
        "a.auto.tfvars",
        format!("hosts = {{\n{hosts}}}\nphrase = \"{OTHER}\"\n"),
    );
    assert_eq!(sandbox.mask("", OTHER), MASK);
    sandbox.write(
        "a.auto.tfvars",
        format!("hosts = {{\n{hosts}}}\nphrase \"{OTHER}\"\n"),
    );
    sandbox.engine("echo \"100003: $(tail -1 a.auto.tfvars)\"");
    assert_eq!(
        sandbox.run("tfsafe validate").ok(),
        format!("100003: phrase \"{MASK}\"\n")
    );
}

#[test]
fn a_secret_is_found_in_data_that_is_too_large_to_take_apart() {
    let hosts: String = (0..60_000)
        .map(|index| format!("\"host{index}\": 1,\n"))
        .collect();
    let data = format!(r#"{{{hosts} "db": {{"motto": "quiet harbour", "password": "{OTHER}"}}}}"#);
    for (file, text, name) in [
        (
            "a.tf.json",
            format!(r#"{{"locals": {{"all": {data}}}}}"#),
            "local.all",
        ),
        ("a.auto.tfvars", format!("all = {data}"), "var.all"),
    ] {
        for motto in ["NAME.db.motto", "merge(NAME, {}).db.motto"] {
            let (sandbox, motto) = (Sandbox::new(), motto.replace("NAME", name));
            sandbox.write(file, &text);
            sandbox.write(
                "main.tf",
                format!("variable \"all\" {{}}\nlocals {{ motto = sensitive({motto}) }}\n"),
            );
            assert_eq!(
                sandbox.mask("", &format!("quiet harbour, {OTHER}, host7")),
                format!("{MASK}, {MASK}, host7"),
                "{motto}"
            );
        }
    }
}

#[test]
fn a_password_that_is_picked_from_data_too_large_to_take_apart_is_guessed() {
    let hosts: String = (0..60_000).map(|at| format!("host{at} = 1\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.auto.tfvars",
        format!("all = {{\n{hosts}db = {{ motto = \"{OTHER}\" }}\n}}\n"),
    );
    sandbox.write(
        "main.tf",
        "variable \"all\" {}\nresource \"acme_db\" \"a\" { password = var.all.db.motto }\n",
    );
    assert_eq!(
        sandbox.mask("", &format!("{OTHER}, host7")),
        format!("{MASK}, host7")
    );
}
