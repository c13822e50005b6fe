//! The figures in `docs/performance.md`. `cargo bench -- WORD` runs the jobs whose name has WORD.
//!
//! It needs the lab, ripgrep and GNU time.

mod input;
mod repository;
mod scratch;

use input::MB;
use scratch::{Cost, Scratch, median};

const MASK: &str = "(sensitive value)";
const FILTER: &str = "$TFSAFE mask < log > out";
const RIPGREP: &str = "rg -F -f secrets --passthru -r '(sensitive value)' < log > expected";

type Job = (&'static str, fn(&Scratch) -> String);

#[rustfmt::skip]
const JOBS: &[Job] = &[
    ("plan, 20 resources, local state", plan),
    ("AWS and S3: plan", |at| on_aws(at, "plan -var round=2")),
    ("AWS and S3: plan -out", |at| on_aws(at, "plan -var round=2 -out=saved")),
    ("AWS and S3: show -json", |at| on_aws(at, "show -json saved")),
    ("AWS and S3: apply", |at| on_aws(at, "apply -auto-approve -replace='aws_ssm_parameter.login[\"a\"]'")),
    ("AWS and S3: output", |at| on_aws(at, "output")),
    ("stream: 50 MB of plan, 100 secrets", |at| stream(at, 100)),
    ("stream: 50 MB of plan, 10,000 secrets", |at| stream(at, 10_000)),
    ("stream: 50 MB through `exec`", |at| wrapped(at, "exec -- cat log")),
    ("stream: 50 MB from a wrapped engine", |at| wrapped(at, "--binary ./engine show")),
    ("start-up, 30 MB state", start_up),
    ("start-up, 60 MB variables file", variables),
    ("start-up, 3,000 module instances that share a map", shared_map),
    ("start-up, 1,000 stacks", stacks),
    ("repository: `scan .`", |at| in_repository(at, "--no-remote --allow-missing-state scan . | grep -c . | grep -x 30")),
    ("repository: the hook, one file", |at| in_repository(at, "--no-remote --allow-missing-state scan -- README.md")),
    ("repository: `exec -- true`", |at| in_repository(at, "exec -- true")),
    ("memory, 20 MB of plan", |at| piped(at, 1)),
    ("memory, 200 MB of plan", |at| piped(at, 10)),
    ("extreme: one 200 MB line of `show -json`", json_line),
    ("extreme: a 1 MB secret, 50 times", |at| repeated(at, input::random_text(MB), "", "@\n")),
    ("extreme: a secret `aaaa…b` of 10 kB, 50 MB of `a`", |at| repeated(at, "a".repeat(10_000) + "b", "", "a")),
    ("extreme: 50 MB of nothing but secrets", |at| repeated(at, input::random_text(24), "", "@ ")),
    ("extreme: 50 MB of backslashes", |at| repeated(at, input::random_text(24), "", "\\")),
    ("extreme: 50 MB of colour codes", |at| repeated(at, input::random_text(24), "", "\x1b[0m")),
    ("extreme: 50 MB of `[`", |at| repeated(at, input::random_text(24), "", "[")),
    ("extreme: 50 MB in a heredoc that never closes", |at| repeated(at, input::random_text(24), OPEN_HEREDOC, "            - a line of text\n")),
    ("extreme: 200 MB to a reader that waits 2 s", slow_reader),
    ("extreme: 2,000 modules in a cycle", modules),
];

const OPEN_HEREDOC: &str =
    "  # a.b will be created\n  + resource \"a\" \"b\" {\n      + text = <<-EOT\n";

fn main() {
    let words: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    println!("| job | time | peak memory | compared with |\n|---|---|---|---|");
    for (name, job) in JOBS {
        if words.is_empty() || words.iter().any(|word| name.contains(word)) {
            println!("| {name} | {} |", job(&Scratch::new()));
        }
    }
}

fn alone(at: &Scratch, script: &str) -> String {
    format!("{} |", Cost::median(&[(); 3].map(|()| at.measure(script))))
}

/// Takes turns, so that a busy machine slows both alike.
fn beside(at: &Scratch, ours: &str, (name, theirs): (&str, &str), turns: usize) -> String {
    let turn = |_| (at.measure(ours), at.measure(theirs));
    let (costs, others): (Vec<Cost>, Vec<Cost>) = (0..=turns).map(turn).skip(1).unzip();
    let ratio = median(
        costs
            .iter()
            .zip(&others)
            .map(|(a, b)| a.seconds / b.seconds),
    );
    let other = Cost::median(&others).seconds;
    format!(
        "{} | {ratio:.2}x {name} ({other:.2} s)",
        Cost::median(&costs)
    )
}

fn plan(at: &Scratch) -> String {
    at.write(
        "main.tf",
        "resource \"random_password\" \"a\" {\n  count = 20\n  length = 24\n}\n",
    );
    at.measure("terraform init && terraform apply -auto-approve");
    beside(
        at,
        "$TFSAFE plan -destroy",
        ("bare Terraform", "terraform plan -destroy"),
        15,
    )
}

fn prepare_plan(at: &Scratch, megabytes: usize, count: usize) {
    let secrets = input::secrets(count);
    at.write(
        "terraform.tfstate",
        input::state(
            &[&secrets[..], &input::AWKWARD.map(String::from)].concat(),
            0,
        ),
    );
    at.write("secrets", secrets.join("\n"));
    at.write("log", input::plan(&secrets).repeat(megabytes));
}

fn stream(at: &Scratch, count: usize) -> String {
    prepare_plan(at, 50, count);
    let figures = beside(at, FILTER, ("ripgrep", RIPGREP), 5);
    at.measure("cmp out expected");
    figures
}

fn start_up(at: &Scratch) -> String {
    at.write("terraform.tfstate", input::state(&input::secrets(5000), 90));
    beside(
        at,
        "$TFSAFE mask",
        ("`terraform state pull`", "terraform state pull"),
        3,
    )
}

/// Each has a variables file and a local state, and all call one module.
fn stacks(at: &Scratch) -> String {
    let variable = "variable \"word\" { sensitive = true }\n";
    let resources = (0..20).map(|number| {
        format!("resource \"terraform_data\" \"r{number}\" {{\n  input = {{ name = \"app-{number}\", word = var.word }}\n}}\n")
    });
    at.write(
        "module/main.tf",
        format!("{variable}{}", resources.collect::<String>()),
    );
    let secrets = input::secrets(6000);
    for (number, own) in secrets.chunks(6).enumerate() {
        let write = |name: &str, text: String| at.write(&format!("stacks/{number}/{name}"), text);
        write(
            "main.tf",
            format!(
                "{variable}module \"app\" {{\n  source = \"../../module\"\n  word = var.word\n}}\n"
            ),
        );
        write("terraform.tfvars", format!("word = \"{}\"\n", own[0]));
        write("terraform.tfstate", input::state(&own[1..], 0));
    }
    at.write("log", secrets.join("\n") + "\n");
    let figures = alone(at, FILTER);
    at.measure(&format!("test \"$(sort -u out)\" = '{MASK}'"));
    figures
}

/// The ratio is of CPU time, since both use every core.
fn in_repository(at: &Scratch, arguments: &str) -> String {
    repository::write(at);
    let ours = format!("$TFSAFE {arguments}");
    let ripgrep = "rg --hidden --count --ignore-case 'password|secret|token' .";
    let turn = |_| (at.measure(&ours), at.measure(ripgrep));
    let (costs, others): (Vec<Cost>, Vec<Cost>) = (0..=9).map(turn).skip(1).unzip();
    let own = Cost::median(&costs);
    let other = Cost::median(&others).cpu_seconds;
    let ratio = own.cpu_seconds / other;
    format!("{own} | {ratio:.0}x the CPU of one ripgrep search ({other:.2} s)")
}

fn piped(at: &Scratch, times: usize) -> String {
    prepare_plan(at, 20, 100);
    alone(
        at,
        &format!("for _ in $(seq {times}); do cat log; done | $TFSAFE mask"),
    )
}

fn slow_reader(at: &Scratch) -> String {
    prepare_plan(at, 200, 100);
    at.measure(RIPGREP);
    alone(at, "$TFSAFE exec -- cat log | (sleep 2; cmp - expected)")
}

fn json_line(at: &Scratch) -> String {
    let secrets = input::secrets(100);
    at.write("terraform.tfstate", input::state(&secrets, 0));
    at.write("secrets", secrets.join("\n"));
    at.write("log", input::json_plan(&secrets, 200));
    at.write("engine", "#!/bin/sh\nexec cat log\n");
    let figures = alone(
        at,
        "chmod +x engine; $TFSAFE --binary ./engine show -json > out",
    );
    at.measure(&format!("{RIPGREP}; cmp out expected"));
    figures
}

/// `start`, then 50 MB of `unit` with the secret for each `@`, then the secret once more.
fn repeated(at: &Scratch, secret: String, start: &str, unit: &str) -> String {
    let times = 50 * MB / unit.replace('@', &secret).len();
    let log = |value: &str| {
        format!(
            "{start}{}\n{value}\n",
            unit.replace('@', value).repeat(times)
        )
    };
    at.write(
        "terraform.tfstate",
        input::state(std::slice::from_ref(&secret), 0),
    );
    at.write("log", log(&secret));
    at.write("expected", log(MASK));
    let figures = alone(at, FILTER);
    at.measure("cmp out expected");
    figures
}

fn modules(at: &Scratch) -> String {
    let call = |source: String, value: &str| {
        format!("module \"m\" {{\n  source = \"{source}\"\n  a = {value}\n}}\n")
    };
    at.write("main.tf", call("./m0".into(), "\"marigold\""));
    for index in 0..2000 {
        let next = call(format!("../m{}", (index + 1) % 2000), "var.a");
        at.write(
            &format!("m{index}/main.tf"),
            next + "variable \"a\" { sensitive = true }\n",
        );
    }
    alone(at, "echo marigold | $TFSAFE mask | grep sensitive")
}

fn wrapped(at: &Scratch, arguments: &str) -> String {
    prepare_plan(at, 50, 100);
    at.write("engine", "#!/bin/sh\nexec cat log\n");
    at.measure("chmod +x engine");
    let filter = ("`mask` on a pipe", "cat log | $TFSAFE mask > expected");
    let figures = beside(at, &format!("$TFSAFE {arguments} > out"), filter, 5);
    at.measure("cmp out expected");
    figures
}

fn variables(at: &Scratch) -> String {
    let entry = |index: usize| {
        format!(
            "  \"host-{index:07}\" = {{ zone = \"eu-west-1a\", size = {} }}\n",
            index % 10
        )
    };
    let entries: String = (0..60 * MB / entry(0).len()).map(entry).collect();
    at.write("main.tf", "variable \"hosts\" {}\n");
    at.write("terraform.tfvars", format!("hosts = {{\n{entries}}}\n"));
    alone(at, "$TFSAFE mask")
}

fn shared_map(at: &Scratch) -> String {
    let secrets = input::secrets(3000);
    let entry = |(index, secret)| format!("  user{index} = {{ word = \"{secret}\" }}\n");
    let entries: String = secrets.iter().enumerate().map(entry).collect();
    at.write("terraform.tfvars", format!("users = {{\n{entries}}}\n"));
    at.write("module/main.tf", "variable \"all\" { sensitive = true }\n");
    at.write(
        "main.tf",
        r#"variable "users" {}
           module "user" {
             source   = "./module"
             for_each = var.users
             all      = { for name, user in var.users : name => user }
           }"#,
    );
    at.write("log", secrets.join("\n") + "\n");
    let figures = alone(at, FILTER);
    at.measure(&format!("test \"$(sort -u out)\" = '{MASK}'"));
    figures
}

fn on_aws(at: &Scratch, arguments: &str) -> String {
    let cloud = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/cloud");
    at.write("main.tf", include_str!("aws.tf"));
    at.measure(&format!("'{cloud}' start cloud > exports"));
    at.measure(
        ". ./exports
         curl -sf -X PUT -H 'Authorization: AWS4-HMAC-SHA256 Credential=lab/20260101/us-east-1/s3/aws4_request' $AWS_ENDPOINT_URL/bench
         terraform init; terraform apply -auto-approve; terraform plan -var round=2 -out=saved",
    );
    let bare = format!(". ./exports; terraform {arguments}");
    let figures = beside(
        at,
        &format!(". ./exports; $TFSAFE {arguments}"),
        ("bare Terraform", &bare),
        3,
    );
    at.measure(&format!("'{cloud}' stop cloud"));
    figures
}
