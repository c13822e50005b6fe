//! `tfsafe scan`.

use serde_json::{Value, json};

use crate::support::*;

const ORIGIN: &str = "var.phrase (terraform.tfvars) [declared]";

#[test]
fn findings_give_file_line_and_origin_and_exit_2() {
    let sandbox = Sandbox::with_secret();
    sandbox.write(
        "a.log",
        format!("one\r\n{SECRET} {SECRET}\r\n\r\nVnE3bVoya1RyOXhXcDRMbg=="),
    );
    let ran = sandbox.run(&format!("echo {SECRET} | tfsafe scan a.log -"));
    assert_eq!(
        ran.out,
        format!("a.log:2: {ORIGIN}\na.log:4: {ORIGIN}\n-:1: {ORIGIN}\n")
    );
    assert_eq!((ran.code, &*ran.err), (2, ""));
}

#[test]
fn a_log_that_tfsafe_masked_is_clean() {
    let sandbox = Sandbox::with_secret();
    let log = format!(
        "a = \"{SECRET}\"\npassword = \"marigold\"\nurl = \"postgres://app:larkspur@db/x\"\nAuthorization: Bearer {OTHER}\n"
    );
    sandbox.write("masked.log", sandbox.mask("", &log));
    assert_eq!(sandbox.run("tfsafe scan masked.log").ok(), "");
}

#[test]
fn json_is_for_scripts() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("a \"b\".log", format!("\n{SECRET}\n"));
    let report: Value = serde_json::from_str(&sandbox.run("tfsafe scan --json *.log").out).unwrap();
    assert_eq!(
        report,
        json!({"findings": [{"file": "a \"b\".log", "line": 2, "origin": "var.phrase (terraform.tfvars)", "rule": "declared"}]})
    );
}

#[test]
fn a_log_that_powershell_saved_as_utf16_is_read() {
    let sandbox = Sandbox::with_secret();
    let text = format!("\u{feff}one\r\n{SECRET}\r\n");
    sandbox.write(
        "a.log",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_eq!(
        sandbox.run("tfsafe scan a.log").out,
        format!("a.log:2: {ORIGIN}\n")
    );
}

#[test]
fn a_compressed_log_is_not_called_clean() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("a.log", SECRET.repeat(50));
    sandbox
        .run("gzip a.log; tfsafe scan a.log.gz")
        .refused(1, &["a.log.gz", "compressed"]);
}

#[test]
fn an_unreadable_file_is_exit_1_and_the_others_are_still_scanned() {
    let sandbox = Sandbox::with_secret();
    sandbox.write("a.log", SECRET);
    let ran = sandbox.run("tfsafe scan absent.log absent/ a.log");
    assert_eq!((ran.code, &*ran.out), (1, &*format!("a.log:1: {ORIGIN}\n")));
    assert!(
        ran.err.contains("absent.log") && ran.err.lines().count() == 2,
        "{ran:?}"
    );
    sandbox.run("tfsafe scan").refused(1, &["FILE"]);
}

#[test]
fn a_secret_inside_a_packed_blob_is_named() {
    let ran = Sandbox::with_secret().run(&format!(
        "echo run {SECRET} | gzip | base64 | tfsafe scan -"
    ));
    assert!(ran.code == 2 && ran.out.contains("var.phrase"), "{ran:?}");
}

#[test]
fn a_variables_file_is_judged_by_its_stack_from_wherever_it_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("eu/main.tf", "variable \"phrase\" { sensitive = true }");
    sandbox.write(
        "eu/envs/prod.tfvars",
        format!("zone = \"b\"\nphrase = \"{SECRET}\""),
    );
    let is_found = |line: &str| {
        let ran = sandbox.run(line);
        assert!(
            ran.code == 2 && ran.out.contains("prod.tfvars:2: var.phrase"),
            "{line} {ran:?}"
        );
    };
    is_found("tfsafe scan eu/envs/prod.tfvars");
    is_found("cd eu; tfsafe scan envs/prod.tfvars");
    is_found("cd eu/envs; tfsafe scan prod.tfvars");
    is_found("cd ../home; tfsafe scan ../work");
    // The top is a stack too.
    sandbox.write("versions.tf", "");
    is_found("tfsafe scan eu/envs/prod.tfvars");
}

#[test]
fn a_folder_is_searched_but_for_what_it_ignores_and_never_without_its_states() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("eu", SECRET);
    sandbox.write(".gitignore", "*.log\n*.tfvars\nbuild/\n");
    for file in [
        ".git/x",
        ".github/a.yml",
        "eu/.terraform/x",
        "build/x",
        "logs/a.log",
        "notes",
    ] {
        sandbox.write(file, SECRET);
    }
    sandbox.write("build/deep/data", state_with(OTHER));
    let files = |line: &str| {
        let ran = sandbox.run(&format!("{line} | cut -d: -f1 | sort"));
        ran.ok()
            .split_whitespace()
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        files("tfsafe scan ."),
        [
            ".github/a.yml",
            "build/deep/data",
            "eu/terraform.tfvars",
            "notes"
        ]
    );
    assert_eq!(files("tfsafe scan logs"), ["logs/a.log"]);
}

#[test]
fn a_plan_or_state_is_known_by_its_content_and_reported_for_any_sensitive_value() {
    let sandbox = Sandbox::new();
    for word in [json!(OTHER), json!("admin"), json!(7), json!(true)] {
        sandbox.write("docs/a.png", plan_file(3, &state_with(word.clone())));
        sandbox.write(
            "docs/b.txt",
            format!("\u{feff}{}", state_with(word).replace('\n', "\r\n")),
        );
        for file in ["docs/a.png", "docs/b.txt"] {
            let ran = sandbox.run(&format!("tfsafe scan {file}"));
            ran.is_clean();
            assert!(
                ran.code == 2 && ran.out.contains("vault_thing.a.word") && ran.err.is_empty(),
                "{ran:?}"
            );
            assert_eq!(
                sandbox
                    .run(&format!("tfsafe --allow word scan {file}"))
                    .ok(),
                ""
            );
        }
    }
    for word in [json!(null), json!(""), json!(MASK)] {
        sandbox.write("docs/a.png", plan_file(3, &state_with(word.clone())));
        sandbox.write("docs/b.txt", state_with(word));
        assert_eq!(sandbox.run("tfsafe scan docs").ok(), "");
    }
}

#[test]
fn the_secret_of_a_plan_is_found_in_a_file_that_comes_before_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", OTHER);
    sandbox.write("saved", plan_file(3, &state_with(OTHER)));
    assert_has(
        &sandbox.run("tfsafe scan a.log saved").out,
        &["a.log:1: vault_thing.a.word"],
    );
}

#[test]
fn a_plan_that_cannot_be_read_is_never_clean() {
    let sandbox = Sandbox::new();
    sandbox.write("saved", plan_file(9, &state_with(OTHER)));
    sandbox
        .run("tfsafe --allow-missing-state scan saved")
        .refused(1, &["saved", "format"]);
}

#[test]
fn an_archive_in_a_folder_is_a_gap() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a.log", "");
    sandbox
        .run("gzip logs/a.log; tfsafe scan logs")
        .refused(1, &["logs/a.log.gz", "compressed"]);
    let ran = sandbox.run("tfsafe --allow-missing-state scan logs/a.log.gz");
    assert!(ran.code == 0 && ran.err.contains("compressed"), "{ran:?}");
}

#[test]
fn a_guess_that_only_holds_a_secrets_place_is_no_finding() {
    let sandbox = Sandbox::with_secret();
    let lines = [
        r#"db_password = "changeme""#,
        r#"api_key = "YOUR_API_KEY""#,
        r#"password = "your-password-here""#,
        "Authorization: Bearer YOUR_ACCESS_TOKEN",
        r#"format("postgres://%s:%s@%s/db", a, b, c)"#,
        r#"f"postgres://{user}:{password}@{host}/db""#,
        "connect(user=user, password=db_password)",
        r#""registry-auth-token": "^5.0.1 || >=6.0.0 <8","#,
        "token: ghp_xxxxxxxxxxxxxxxx",
        "password: ENC[AES256_GCM,data:Zm9v,iv:YmFy,type:str]",
        r#"password = "my-marigold""#,
        r#"password = "changeme7""#,
    ];
    sandbox.write("notes", lines.join("\n"));
    assert_eq!(
        sandbox.run("tfsafe scan notes | cut -d: -f2").ok(),
        "11\n12\n"
    );
    sandbox.write("a.tfvars.example", "phrase = \"fill this in\"");
    sandbox.run("tfsafe scan a.tfvars.example").ok();
    sandbox.write("terraform.tfvars", "phrase = \"your-password-here\"");
    sandbox.run("tfsafe scan terraform.tfvars").ok();
}

#[test]
fn a_variables_file_that_sops_has_encrypted_may_be_committed() {
    let sandbox = Sandbox::with_secret();
    let ciphertext = "ENC[AES256_GCM,data:Zm9vYmFy,iv:YmFyZm9v,tag:YmF6,type:str]";
    let scan = |phrase: &str| {
        let text = format!(r#"{{"phrase": "{phrase}", "sops": {{"mac": "{ciphertext}"}}}}"#);
        sandbox.write("prod.tfvars.json", text);
        sandbox.run("tfsafe scan prod.tfvars.json").code
    };
    assert_eq!([scan(ciphertext), scan("walnut harbour")], [0, 2]);
}

#[test]
fn in_a_binary_file_only_known_secrets_count() {
    let sandbox = Sandbox::with_secret();
    let noise = [0, 0xff, 0x89, 0xfe].repeat(50);
    let text = format!("\npw: {OTHER}\n{SECRET}\n");
    sandbox.write("a.png", [&noise, text.as_bytes(), &noise].concat());
    sandbox.write("b.txt", OTHER);
    assert_eq!(
        sandbox.run("tfsafe scan a.png b.txt").out,
        format!("a.png:3: {ORIGIN}\n")
    );
}

#[test]
fn the_settings_beside_a_file_count_though_its_folder_is_no_stack() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/.tfsafe.toml", "mask-regex = 'ticket-\\d+'");
    sandbox.write("docs/a.md", "ticket-12");
    assert_eq!(
        sandbox.run("tfsafe scan docs/a.md").out,
        "docs/a.md:1: --mask-regex [given]\n"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_named_pipe_is_a_gap_and_is_not_waited_for() {
    for pipe in [
        "secrets.auto.tfvars",
        "a/terraform.tfvars",
        "a/terraform.tfstate",
        "a/.tfsafe.toml",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a/main.tf", "variable \"a\" {}\n");
        sandbox
            .run(&format!("mkfifo {pipe}; timeout 60 tfsafe scan a/main.tf"))
            .refused(1, &["named pipe"]);
    }
}

#[test]
fn a_file_in_a_folder_is_read_though_it_is_called_a_dash() {
    let sandbox = Sandbox::new();
    sandbox.write("-", format!("password = \"{SECRET}\"\n"));
    let ran = sandbox.run("tfsafe scan .");
    assert!(ran.code == 2 && ran.out.starts_with("./-:1: "), "{ran:?}");
}

#[test]
fn a_folder_that_cannot_be_read_is_never_clean() {
    // Root can read anything, unless it gives that right up.
    let as_user = if rustix::process::geteuid().is_root() {
        "setpriv --bounding-set=-dac_override,-dac_read_search"
    } else {
        ""
    };
    for (mode, ignored) in [("644", ""), ("000", ""), ("000", "a/"), ("111", "a/")] {
        let sandbox = Sandbox::new();
        sandbox.add_stack("a", SECRET);
        sandbox.write(".ignore", ignored);
        for command in ["scan .", "-chdir=a scan /dev/null"] {
            let script = format!("chmod {mode} a; {as_user} tfsafe {command}");
            let ran = sandbox.run(&format!("{script}; code=$?; chmod 755 a; exit $code"));
            ran.refused(1, &["Permission denied"]);
        }
    }
}

/// The `file:line` of each finding.
fn places(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let ran = sandbox.run(&format!("{line} | cut -d: -f1,2"));
    ran.ok().lines().map(str::to_owned).collect()
}

/// Each of `lines` that starts with `!` is a finding in a file of them all, and no other is.
fn assert_findings(sandbox: &Sandbox, lines: &[&str]) {
    let text = lines.iter().map(|line| line.trim_start_matches('!'));
    sandbox.write("notes", Vec::from_iter(text).join("\n"));
    let expected = (1..).zip(lines).filter(|(_, line)| line.starts_with('!'));
    let expected = Vec::from_iter(expected.map(|(number, _)| format!("notes:{number}")));
    assert_eq!(places(sandbox, "tfsafe scan notes"), expected);
}

#[test]
fn a_weak_secret_is_a_finding_only_where_it_is_assigned() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("eu", "marigold");
    sandbox.write(
        "us/main.tf",
        "# larkspur\nvariable \"word\" {\n  sensitive = true\n  default = \"larkspur\"\n}\n",
    );
    assert_eq!(
        places(&sandbox, "tfsafe scan eu us"),
        ["eu/terraform.tfvars:1", "us/main.tf:4"]
    );
    assert_findings(
        &sandbox,
        &[
            "The marigold project",
            "team = \"marigold\"",
            "phrase = \"marigold-west\"",
            "The password marigold was never used",
            "!phrase: marigold",
            "!DB_PASSWORD=${DB_PASSWORD:-marigold}",
            "!os.getenv('DB_PASSWORD', 'marigold')",
            "!export TF_VAR_word='larkspur'",
        ],
    );
    sandbox.add_stack("asia", "summer2024");
    assert_findings(&sandbox, &["in summer2024", "!c3VtbWVyMjAyNA=="]);
    // `mask` still masks it.
    assert_eq!(sandbox.mask("", "The marigold"), format!("The {MASK}"));
}

#[test]
fn a_passphrase_is_a_finding_anywhere_but_inside_other_words() {
    let sandbox = Sandbox::new();
    sandbox.add_stack("eu", "quiet walnut lantern");
    assert_findings(
        &sandbox,
        &[
            "!Log in with quiet walnut lantern.",
            r"!first\nquiet walnut lantern",
            "!\x1b[1mquiet walnut lantern\x1b[0m",
            "!cXVpZXQgd2FsbnV0IGxhbnRlcm4=",
            "unquiet walnut lanterns",
        ],
    );
}

#[test]
fn of_a_stored_document_only_the_credentials_are_findings() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "db/main.tf",
        format!(
            r#"resource "vault_kv_secret_v2" "db" {{
  data_json = jsonencode({{
    password = "fennel44"
    seat     = "{SECRET}"
    user     = "shop_rw"
    pool     = "orders-read-only"
    compute  = "GP_Gen5_2"
    labels   = "$${{aws:InstanceId}}"
    api_key  = "replace in console"
  }})
}}
"#
        ),
    );
    assert_eq!(
        places(&sandbox, "tfsafe scan db"),
        ["db/main.tf:3", "db/main.tf:4"]
    );
    let copy = format!("!{SECRET}");
    assert_findings(
        &sandbox,
        &[
            &copy,
            "shop_rw orders-read-only fennel44 InstanceId GP_Gen5_2 replace in console",
        ],
    );
}

#[test]
fn a_setting_hides_no_finding_that_it_touches() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        format!("locals {{ db = sensitive({{ password = \"{SECRET}\", org = \"Winter\" }}) }}"),
    );
    assert_findings(&sandbox, &["!password: Winter-2031!", "org: Winter"]);
}

#[test]
fn code_names_and_blanks_under_a_secret_like_key_are_no_findings() {
    assert_findings(
        &Sandbox::new(),
        &[
            "connect(Password=current_login, user=name)",
            "'session_token': reply['Credentials']['SessionToken'],",
            r#""DB_PASSWORD" : nonsensitive(aws_ssm_parameter.db.arn),"#,
            r#""adminPassword": "[parameters('login')]","#,
            r#"-H "authorization: Bearer <tokenId>.<token>""#,
            r#"client_secret = "cccccccc-cccc-cccc-cccc-cccccccccccc""#,
            r#"secret_string = "CHANGE_ME_IN_THE_CONSOLE""#,
            r#"password = "orders-db-password""#,
            "MYSQL_PASSWORD: root",
            "update_password: on_create",
            r#"!secret_string = "{\"user\":\"shop\",\"password\":\"fennel48\"}""#,
            r#"!--secret-string '{"password": "fennel49"}'"#,
            r#"--secret-string '{"password": "changeme"}'"#,
            "--- PASS: TestSamples/1/new_bucket (5.83s)",
            "  --apiKey     Datadog key to send artifacts with",
            r#"storage_account_key = "dsa1_region1""#,
            r#"ssm_api_key = "/grafana/%s/api_key""#,
            r#"connection_string = "Server=db;Port=3306;User=shop;Password=test""#,
            r#"!connection_string = "Server=db;Port=3306;User=shop;Password=fennel47""#,
            "api_token = \"sk-...\"",
            "kind: Secret",
            "stringData:",
            "  url: https://git.example/shop/infra.git",
            "!  login: fennel45",
            "---",
            "!curl -u user:fennel46",
            r#"shared_secret = "foobar""#,
            "!password: fennel44",
            "!PGPASSWORD=Winter2031! psql",
            r#"!password = "k9(Zq'x7[Lm""#,
            r#"!password = "quiet walnut lantern""#,
        ],
    );
}

#[test]
fn a_copy_of_a_guess_is_a_finding_only_if_it_is_random() {
    let sandbox = Sandbox::new();
    sandbox.write("a", format!("{OTHER}\nWinter2031!\n"));
    sandbox.write("b", format!("password: {OTHER}\npassword: Winter2031!\n"));
    assert_eq!(places(&sandbox, "tfsafe scan a b"), ["a:1", "b:1", "b:2"]);
}

#[test]
fn a_guess_in_any_stack_is_found_in_a_copy() {
    for code in [
        "resource \"acme_db\" \"a\" {\n  password = local.word\n}\nlocals { word = \"@\" }",
        "module \"a\" {\n  source = \"a/b/c\"\n  env = [{ name = \"DB_PASSWORD\", value = \"@\" }]\n}",
        "locals { all = { url = \"postgres://app:@%db/orders\" } }",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("eu/main.tf", code.replace('@', OTHER).replace('%', "@"));
        assert_findings(&sandbox, &[&format!("!{OTHER}")]);
    }
}

#[test]
fn a_line_is_one_finding_and_so_is_a_secret_of_many_lines() {
    let sandbox = Sandbox::with_secret();
    let two = format!("!{SECRET} password={OTHER}");
    let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7Vq2mZkTr9xWp";
    assert_findings(
        &sandbox,
        &[
            &two,
            "-----BEGIN PRIVATE KEY-----",
            &format!("!{body}"),
            body,
            "-----END PRIVATE KEY-----",
        ],
    );
}

#[test]
fn a_comment_silences_its_line_and_unmasks_nothing() {
    let sandbox = Sandbox::with_secret();
    let lines = [
        format!("a = \"{SECRET}\" # tfsafe:allow"),
        format!("/* TFSafe: Allow */ password = \"{OTHER}\"\r"),
        format!("{} {SECRET} <!-- tfsafe:allow -->", "long ".repeat(100_000)),
        format!("!{SECRET} # tfsafe:allowed"),
        "# tfsafe:allow".to_owned(),
        format!("!{SECRET}"),
    ];
    assert_findings(&sandbox, &lines.each_ref().map(String::as_str));
    sandbox.run("tfsafe mask notes").is_clean();
}

#[test]
fn a_path_can_be_opened_unless_it_holds_a_finding() {
    let sandbox = Sandbox::with_secret();
    sandbox.add_stack("orders", "orders");
    sandbox.write(&format!("orders/{SECRET}.log"), SECRET);
    let ran = sandbox.run("tfsafe scan orders");
    assert_eq!(
        ran.out,
        format!(
            "orders/{MASK}.log:1: {ORIGIN}\n\
             orders/terraform.tfvars:1: var.phrase (orders/terraform.tfvars) [declared]\n"
        )
    );
}

#[test]
fn the_hook_is_silent_in_a_fresh_clone() {
    let sandbox = Sandbox::new();
    let code = format!("{HTTP_BACKEND}\nmodule \"a\" {{ source = \"acme/a/aws\" }}\n");
    let stored = "locals { a = sensitive(file(\"ignored.txt\")) }";
    for folder in [".", "eu"] {
        sandbox.write(&format!("{folder}/main.tf"), &code);
        sandbox.write(&format!("{folder}/more.tf"), stored);
        sandbox.write(&format!("{folder}/prod.tfvars"), "zone = \"b\"");
    }
    sandbox.engine("echo 'Backend initialization required' >&2; exit 1");
    for options in ["--no-remote --allow-missing-state", "--allow-missing-state"] {
        let ran = sandbox.run(&format!("tfsafe {options} scan -- main.tf eu/main.tf"));
        assert_eq!((ran.code, &*ran.out, &*ran.err), (0, "", ""), "{options}");
    }
    sandbox
        .run("tfsafe --no-remote scan eu/main.tf")
        .refused(1, &["not installed"]);
}

#[test]
fn a_saved_plan_may_come_through_stdin() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", OTHER);
    sandbox.write("../saved", plan_file(3, &state_with(OTHER)));
    assert_eq!(
        places(&sandbox, "cat ../saved | tfsafe scan a.log -"),
        ["a.log:1", "-:1"]
    );
    sandbox.write("../saved", plan_file(3, &state_with("admin")));
    assert_eq!(places(&sandbox, "tfsafe scan - < ../saved"), ["-:1"]);
    sandbox.write("../saved", plan_file(3, &state_with("")));
    assert_eq!(sandbox.run("tfsafe scan - < ../saved").ok(), "");
    sandbox.write("../saved", plan_file(9, &state_with(OTHER)));
    sandbox.run("tfsafe scan - < ../saved").refused(1, &["-"]);
}

#[test]
fn what_a_document_marks_is_found_in_a_file_that_comes_before_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", OTHER);
    let outputs = json!({"word": {"sensitive": true, "type": "string", "value": OTHER}});
    sandbox.write("b.json", outputs.to_string());
    assert_eq!(places(&sandbox, "tfsafe scan ."), ["a.log:1", "b.json:1"]);
}

#[test]
fn a_long_scan_shows_its_progress_on_a_terminal() {
    let sandbox = Sandbox::new();
    sandbox.add_remote_stack("eu");
    sandbox.engine("until [ -e \"$0.go\" ]; do sleep 0.02; done");
    let mut terminal = sandbox.on_terminal("tfsafe scan eu/backend.tf");
    terminal.expect("reading stacks: 0 of 1");
    sandbox.run("touch \"$(command -v terraform).go\"").ok();
    assert_eq!(terminal.finish().0, 0);
}

#[test]
fn a_declared_value_is_a_finding_unless_it_is_a_setting_or_a_placeholder() {
    for (name, value, lines) in [
        ("db_password", "$ummer2024", "1 2"),
        ("db_password", "0e<zKsDvO7g>PfLK", "1 2"),
        ("db_password", "Password123", "1 2"),
        ("db_password", "aulFDyxgQhfvvcVa", "1 2"),
        ("db_password", "correcthorsebatterystaple", "1 2"),
        ("db_password", "12345678", "1"),
        ("db_password", "admin", "1"),
        ("db_password", "$${DB_PASSWORD}", ""),
        ("db_name", "acme-orders-prod", ""),
        ("place", "eu-west-1", ""),
        ("hook_url", "https://chat.example/Vt6wQ2xLm9Rk4", "1 2"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "main.tf",
            format!("variable \"{name}\" {{ sensitive = true }}"),
        );
        sandbox.write(
            "a.tfvars",
            format!("{name} = \"{value}\"\n# using {value} now\n"),
        );
        let ran = sandbox.run("tfsafe scan a.tfvars | cut -d: -f2 | xargs");
        assert_eq!(ran.ok().trim(), lines, "{value}");
    }
}

#[test]
fn below_a_secret_like_name_only_what_is_no_name_is_a_finding() {
    let sandbox = Sandbox::new();
    let values = "vault_tokens = {\n  a = {\n    from = \"host_pool_one\"\n    into = [\"mssqlserver1\"]\n    \
                  text = \"Very@Str5ngP!44\"\n  }\n}\n";
    sandbox.write("a.tfvars", values);
    assert_eq!(places(&sandbox, "tfsafe scan ."), ["a.tfvars:5"]);
}

#[test]
fn the_hook_stops_a_plan_that_was_saved_as_a_tf_file() {
    let sandbox = Sandbox::new();
    sandbox.write("out/plan.tf", plan_file(3, &state_with(OTHER)));
    let ran = sandbox.run("tfsafe --no-remote --allow-missing-state scan -- out/plan.tf");
    assert!(
        ran.code == 2 && ran.out.starts_with("out/plan.tf:1: "),
        "{ran:?}"
    );
}
