//! Plays each folder of `tests/cases` bare and through tfsafe. Its README has the format.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde::Deserialize;

use crate::support::*;

/// This much of a longer secret counts as a leak.
const TELLING: usize = 12;

static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").unwrap());
/// Ids, hashes, ports and durations, which differ between two runs.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"[0-9a-f-]{32,}|[\d-]{10}T[\d:.]+|\d{4,}|[\d.]+m?s\b|(elapsed_seconds.:| p?id=)\d+\b",
    )
    .unwrap()
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    about: String,
    since: Vec<u32>,
    kube: bool,
    cloud: bool,
    engine: Option<String>,
    setup: Option<String>,
    run: String,
    after: String,
    secrets: Vec<String>,
    patterns: Vec<String>,
    keep: Vec<String>,
    may_change: Vec<String>,
    json: bool,
    control: bool,
}

struct Lab {
    engine: &'static str,
    version: [u32; 2],
    on_terminal: bool,
    /// Whether it plays the case of this name.
    plays: fn(&str, &Case) -> bool,
}

struct Played {
    ran: Ran,
    /// Both streams, without colours.
    text: String,
    leaks: RegexSet,
}

impl Played {
    fn leaking_line(&self) -> Option<&str> {
        self.text.lines().find(|line| self.leaks.is_match(line))
    }
}

fn pieces(secret: &str) -> Vec<String> {
    let characters: Vec<char> = secret.chars().collect();
    let windows = characters.windows(TELLING.min(characters.len()));
    windows
        .map(|piece| regex::escape(&String::from_iter(piece)))
        .collect()
}

fn play(sandbox: &mut Sandbox, lab: &Lab, folder: &Path, case: &Case, program: &str) -> Played {
    sandbox.set("TF", program);
    sandbox.set(
        "EXEC",
        if program == "tfsafe" {
            "tfsafe exec --"
        } else {
            ""
        },
    );
    sandbox.set("FOUND", &sandbox.path("../found").to_string_lossy());
    let prepare = |sandbox: &Sandbox, script: &str| {
        let ran = sandbox.run(&format!("set -e\n{script}"));
        assert_eq!(ran.code, 0, "{}: {ran:#?}", folder.display());
    };
    prepare(
        sandbox,
        &format!("cp -R '{}/.' .; rm case.toml", folder.display()),
    );
    let _cluster = case.kube.then(|| Server::start(sandbox, "kube"));
    let _cloud = case.cloud.then(|| Server::start(sandbox, "cloud"));
    prepare(sandbox, case.setup.as_deref().unwrap_or("terraform init"));
    let ran = if lab.on_terminal {
        let (code, out) = sandbox.on_terminal(&case.run).finish();
        Ran {
            code,
            out,
            err: String::new(),
        }
    } else {
        sandbox.run(&case.run)
    };
    prepare(sandbox, &case.after);

    let found = sandbox.read("../found");
    let secrets = case.secrets.iter().map(String::as_str).chain(found.lines());
    let pieces = secrets.filter(|secret| !secret.is_empty()).flat_map(pieces);
    Played {
        text: COLOUR
            .replace_all(&format!("{}\n{}", ran.out, ran.err), "")
            .into(),
        leaks: RegexSet::new(pieces.chain(case.patterns.clone())).unwrap(),
        ran,
    }
}

/// A line of the bare run that holds no secret, and is not in the masked run.
fn lost_line<'a>(case: &Case, bare: &'a Played, masked: &Played) -> Option<&'a str> {
    let may_change = RegexSet::new(
        case.may_change
            .iter()
            .map(String::as_str)
            .chain([r"Still \w+\.\.\.|state lock"]),
    )
    .unwrap();
    let mut present = HashMap::new();
    for line in masked.text.lines() {
        *present.entry(VARYING.replace_all(line, "0")).or_insert(0) += 1;
    }
    let mut owed = bare
        .text
        .lines()
        .filter(|line| !bare.leaks.is_match(line) && !may_change.is_match(line));
    owed.find(|line| {
        let count = present.entry(VARYING.replace_all(line, "0")).or_insert(0);
        *count -= 1;
        *count < 0
    })
}

/// What is wrong, if anything. Only the newest Terraform must show every case's secret.
fn fault(lab: &Lab, folder: &Path, case: &Case) -> Option<String> {
    let mut sandbox = Sandbox::new().with_lab(lab.engine);
    let bare = play(&mut sandbox, lab, folder, case, "terraform");
    let mut sandbox = sandbox.afresh().with_lab(lab.engine);
    let masked = play(&mut sandbox, lab, folder, case, "tfsafe");
    let must_bite = lab.engine == "terraform";
    let is_lost =
        |text: &&String| !masked.text.contains(*text) && (must_bite || bare.text.contains(*text));
    let is_json = |line: &str| serde_json::from_str::<serde_json::Value>(line).is_ok();
    if let Some(line) = masked.leaking_line() {
        Some(format!("leaks in {line:?}"))
    } else if bare.leaking_line().is_none() && must_bite && !case.control {
        Some("the bare run shows no secret".into())
    } else if masked.ran.code != bare.ran.code {
        Some(format!(
            "exits with {}, not {}",
            masked.ran.code, bare.ran.code
        ))
    } else if let Some(text) =
        lost_line(case, &bare, &masked).or(case.keep.iter().find(is_lost).map(|text| &**text))
    {
        Some(format!("lost {text:?}"))
    } else {
        (case.json && !lab.on_terminal && !masked.ran.out.lines().all(is_json))
            .then(|| "is no longer JSON".into())
    }
}

/// `CASES` narrows the run to the names that start with it.
fn assert_all_pass(lab: Lab) {
    let wanted = std::env::var("CASES").unwrap_or_default();
    let (mut played, mut faults) = (0, Vec::new());
    for entry in fs::read_dir(project_path("tests/cases"))
        .unwrap()
        .map(Result::unwrap)
    {
        let (folder, name) = (entry.path(), entry.file_name().into_string().unwrap());
        if !folder.is_dir() || !name.starts_with(&wanted) {
            continue;
        }
        let case: Case =
            toml::from_str(&fs::read_to_string(folder.join("case.toml")).unwrap()).unwrap();
        let is_for_this_engine = case
            .engine
            .as_ref()
            .map_or((lab.plays)(&name, &case), |engine| engine == lab.engine);
        if is_for_this_engine && case.since[..] <= lab.version[..] {
            played += 1;
            faults.extend(
                fault(&lab, &folder, &case).map(|fault| format!("{name} ({}) {fault}", case.about)),
            );
        }
    }
    assert!(
        (played > 0 || !wanted.is_empty()) && faults.is_empty(),
        "of {played} cases:\n{}",
        faults.join("\n")
    );
}

#[test]
#[ignore = "needs the lab"]
fn every_case_passes_on_terraform() {
    assert_all_pass(Lab {
        engine: "terraform",
        version: [1, 15],
        on_terminal: false,
        plays: |_, case| !case.cloud,
    });
}

#[test]
#[ignore = "needs the lab"]
fn every_case_in_the_cloud_passes_on_terraform() {
    assert_all_pass(Lab {
        engine: "terraform",
        version: [1, 15],
        on_terminal: false,
        plays: |_, case| case.cloud,
    });
}

/// The other cases are about providers or text, which are alike on every engine.
fn depends_on_the_engine(name: &str, case: &Case) -> bool {
    !case.cloud
        && ["known-", "late-", "same-"]
            .iter()
            .any(|kind| name.starts_with(kind))
}

#[test]
#[ignore = "needs the lab"]
fn every_case_passes_on_opentofu_on_a_terminal() {
    assert_all_pass(Lab {
        engine: "tofu",
        version: [1, 11],
        on_terminal: true,
        plays: depends_on_the_engine,
    });
}

#[test]
#[ignore = "needs the lab"]
fn every_case_passes_on_an_old_terraform() {
    assert_all_pass(Lab {
        engine: "terraform-1.5.7",
        version: [1, 5],
        on_terminal: false,
        plays: |name, case| depends_on_the_engine(name, case) && !case.kube,
    });
}

#[test]
fn ids_that_start_with_digits_compare_equal_to_other_ids() {
    let steady = |line: &str| VARYING.replace_all(line, "0").into_owned();
    for id in ["12345678", "8bb2c277"] {
        let line = format!("a.b: Refreshing state... [id={id}-0a1b-2c3d-4e5f-60718293a4b5]");
        assert_eq!(steady(&line), "a.b: Refreshing state... [id=0]");
    }
    assert_eq!(steady("exited: pid=812"), steady("exited: pid=10455"));
}
