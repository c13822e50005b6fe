//! The install script, the action and the files of a release, against a GitHub on loopback.

use std::sync::{Arc, Mutex};
use std::{fs, thread};

use regex::Regex;
use serde_json::json;
use tiny_http::{Header, Request, Response, ResponseBox};
use yaml_rust2::YamlLoader;

use crate::support::*;

const PLATFORMS: [(&str, &str, &str); 4] = [
    ("Darwin", "arm64", "macos-aarch64"),
    ("Darwin", "x86_64", "macos-x86_64"),
    ("Linux", "aarch64", "linux-aarch64"),
    ("Linux", "x86_64", "linux-x86_64"),
];
const TOKEN: &str = SECRET;
const INSTALLED: &str = "../home/.local/bin/tfsafe";

struct Host {
    server: Arc<tiny_http::Server>,
    address: String,
    /// Each request's path and headers.
    requests: Arc<Mutex<String>>,
}

impl Host {
    fn start(answer: impl Fn(&Request) -> Option<ResponseBox> + Send + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let host = Self {
            address: format!("http://{}", server.server_addr()),
            server: server.clone(),
            requests: Arc::default(),
        };
        let requests = host.requests.clone();
        thread::spawn(move || {
            for request in server.incoming_requests() {
                *requests.lock().unwrap() +=
                    &format!("{} {:?}\n", request.url(), request.headers());
                let response = answer(&request).unwrap_or_else(|| Response::empty(404).boxed());
                let _ = request.respond(response);
            }
        });
        host
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// `acme/open` and the private `acme/closed` have release 9.9.9. As on GitHub, a download redirects
/// to another host.
fn github(storage: String, files: Vec<String>) -> Host {
    Host::start(move |request| {
        let has = |name, value: &str| {
            let mut headers = request.headers().iter();
            headers.any(|header| header.field.equiv(name) && header.value == value)
        };
        let redirect = |file: &str| {
            let location = Header::from_bytes("Location", format!("{storage}/{file}?sig=a&b=[c]"));
            Some(Response::empty(302).with_header(location.unwrap()).boxed())
        };
        let url = request.url();
        if let Some(file) = url.strip_prefix("/acme/open/releases/download/v9.9.9/") {
            return redirect(file);
        }
        let path = url.strip_prefix("/api/repos/acme/closed/releases/")?;
        if !has("Authorization", &format!("Bearer {TOKEN}")) {
            return None;
        }
        if path == "tags/v9.9.9" {
            let assets = files.iter().enumerate();
            let assets = Vec::from_iter(assets.map(|(id, name)| json!({"id": id, "name": name})));
            return Some(Response::from_string(json!({"assets": assets}).to_string()).boxed());
        }
        let id: usize = path.strip_prefix("assets/")?.parse().ok()?;
        redirect(&files[id]).filter(|_| has("Accept", "application/octet-stream"))
    })
}

struct Release {
    sandbox: Sandbox,
    github: Host,
    storage: Host,
}

impl Release {
    /// Each archive's program prints its platform. The machine claims to be x86-64 Linux.
    fn new(repository: &str) -> Self {
        let mut sandbox = Sandbox::new();
        fs::remove_file(sandbox.path("../bin/tfsafe")).unwrap();
        sandbox.write("path", "");
        fs::create_dir(sandbox.path("dist")).unwrap();
        for (_, _, platform) in PLATFORMS {
            pack(&sandbox, platform, &format!("echo {platform}"));
        }
        let dist = sandbox.path("dist");
        let storage = Host::start(move |request| {
            let file = request.url()[1..].strip_suffix("?sig=a&b=[c]")?;
            Some(Response::from_data(fs::read(dist.join(file)).ok()?).boxed())
        });
        let github = github(storage.address.clone(), sandbox.list("dist", ""));
        sandbox.set("GITHUB_SERVER_URL", &github.address);
        sandbox.set("GITHUB_API_URL", &format!("{}/api", github.address));
        sandbox.set("GITHUB_REPOSITORY", repository);
        sandbox.set("GITHUB_REF_NAME", "v9.9.9");
        sandbox.set("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR"));
        sandbox.set("GITHUB_PATH", "path");
        sandbox.set("RUNNER_TEMP", &sandbox.path("../tmp").to_string_lossy());
        sandbox.run(RELEASE_FILES).ok();
        claim(&sandbox, "Linux", "x86_64");
        Self {
            sandbox,
            github,
            storage,
        }
    }

    fn install(&self, options: &str) -> Ran {
        let script = format!("sh -s -- {options} < dist/install.sh");
        self.sandbox.run(&script)
    }

    /// The step of `action.yml`, as a runner would run it with these inputs.
    fn action(&self, inputs: &[(&str, &str)]) -> Ran {
        let text = fs::read_to_string(project_path("action.yml")).unwrap();
        let action = YamlLoader::load_from_str(&text).unwrap().remove(0);
        let value_of = |term: &str| match term.strip_prefix("inputs.") {
            Some(name) => match inputs.iter().find(|input| input.0 == name) {
                Some(input) => input.1,
                None if name == "version" => "v9.9.9",
                None => action["inputs"][name]["default"].as_str().unwrap(),
            },
            None if term == "github.action_repository" => &self.sandbox.env["GITHUB_REPOSITORY"],
            None => "",
        };
        let step = &action["runs"]["steps"][0];
        let mut command = self.sandbox.command(step["run"].as_str().unwrap());
        for (name, expression) in step["env"].as_hash().unwrap() {
            let mut values = expression.as_str().unwrap().split(' ').map(value_of);
            let value = values.find(|value| !value.is_empty()).unwrap_or_default();
            command.env(name.as_str().unwrap(), value);
        }
        command.output().unwrap().into()
    }

    /// The programs that the action put on PATH last.
    fn on_path(&self) -> String {
        let script =
            r#"cd "$(tail -n 1 path)" && for name in $(ls -A); do echo $name $(./$name); done"#;
        self.sandbox
            .run(script)
            .ok()
            .replace(" linux-x86_64\n", " ")
    }
}

const RELEASE_FILES: &str = r#""$GITHUB_ACTION_PATH/scripts/release-files" dist"#;

fn pack(sandbox: &Sandbox, platform: &str, script: &str) {
    let name = format!("tfsafe-9.9.9-{platform}");
    sandbox.write(&format!("{name}/tfsafe"), format!("#!/bin/sh\n{script}\n"));
    let archive = format!("{name}.tar.gz");
    let script = format!(
        "tar -czf dist/{archive} {name} && cd dist && shasum -a 256 {archive} > {archive}.sha256"
    );
    sandbox.run(&script).ok();
}

fn claim(sandbox: &Sandbox, system: &str, machine: &str) {
    let script = format!("[ $1 = -s ] && echo {system} || echo {machine}");
    sandbox.program("../bin/uname", &script);
}

#[test]
#[ignore = "needs curl and shasum"]
fn one_line_installs_the_archive_for_this_machine() {
    let Release {
        sandbox, github, ..
    } = &Release::new("acme/open");
    let script = format!(
        "{}/acme/open/releases/download/v9.9.9/install.sh",
        github.address
    );
    for (system, machine, platform) in PLATFORMS {
        claim(sandbox, system, machine);
        for shell in ["sh", "bash"] {
            let out = sandbox.run(&format!("rm -f {INSTALLED}; curl -fsSL {script} | {shell}"));
            assert_has(&out.ok(), &["Installed tfsafe 9.9.9"]);
            assert_eq!(sandbox.run(INSTALLED).ok().trim(), platform);
        }
    }
    assert_eq!(sandbox.list("../home/.local/bin", ""), ["tfsafe"]);
    assert_eq!(sandbox.list("../tmp", "tfsafe"), [""; 0]);
}

#[test]
#[ignore = "needs curl and shasum"]
fn it_says_how_to_put_the_folder_on_path_only_if_that_is_needed() {
    let release = Release::new("acme/open");
    let out = release.install(r#"--dir 'a "$b" `c` \n'"#).ok();
    assert_has(&out, &["is not on your PATH"]);
    let advised = format!("{}; tfsafe", out.lines().last().unwrap());
    assert_eq!(release.sandbox.run(&advised).ok(), "linux-x86_64\n");

    assert!(!release.install("--dir=../bin/").ok().contains("PATH"));
    assert_has(&release.install("").ok(), &["will still run", "bin/tfsafe"]);
}

#[test]
#[ignore = "needs curl and shasum"]
fn a_script_that_was_cut_off_does_nothing() {
    let release = Release::new("acme/open");
    let script = release.sandbox.read("dist/install.sh");
    let end = script.trim_end().len() - 1;
    let line_ends = script[..end].match_indices('\n').map(|(index, _)| index);
    for length in line_ends.chain(end - 60..=end) {
        release.sandbox.write("cut", &script[..length]);
        assert_eq!(release.sandbox.run("sh < cut").out, "");
    }
    assert_eq!(*release.github.requests.lock().unwrap(), "");
    assert_eq!(release.sandbox.list("../home", ""), [""; 0]);
}

#[test]
#[ignore = "needs curl and shasum"]
fn a_failed_upgrade_keeps_the_old_program() {
    let release = Release::new("acme/open");
    let sandbox = &release.sandbox;
    sandbox.write(INSTALLED, "old");
    for (options, word) in [
        ("--sha256 00ff", "checksum"),
        ("--version 1.0.0", "can't download"),
        ("--version '9.9.9/../9'", "version must"),
        ("--version", "needs a value"),
        ("--force", "unknown option"),
        ("--dir path/below", "can't write"),
    ] {
        release.install(options).refused(1, &[word]);
    }
    pack(sandbox, "linux-x86_64", "exit 126");
    release.install("").refused(1, &["does not run"]);
    sandbox.write("dist/tfsafe-9.9.9-linux-x86_64.tar.gz", "cut off");
    release.install("").refused(1, &["checksum"]);
    sandbox.write("dist/tfsafe-9.9.9-linux-x86_64.tar.gz.sha256", "");
    release.install("").refused(1, &["checksum"]);
    claim(sandbox, "Linux", "riscv64");
    release.install("").refused(1, &["no release for riscv64"]);

    assert_eq!(sandbox.read(INSTALLED), "old");
    assert_eq!(sandbox.list("../home/.local/bin", ""), ["tfsafe"]);
    assert_eq!(sandbox.list("../tmp", "tfsafe"), [""; 0]);
}

#[test]
#[ignore = "needs curl and shasum"]
fn it_upgrades_a_program_that_is_running() {
    let Release { sandbox, .. } = &Release::new("acme/open");
    let script = format!(
        "set -e; cp '{TFSAFE}' ../bin/tfsafe; mkfifo in out
        tfsafe exec -- sh -c 'echo started > out; cat in' &
        cat out; sh dist/install.sh --dir ../bin > /dev/null || echo failed
        echo survived > in; wait $!; tfsafe"
    );
    assert_eq!(
        sandbox.run(&script).ok(),
        "started\nsurvived\nlinux-x86_64\n"
    );
}

#[test]
#[ignore = "needs curl and shasum"]
fn either_checksum_program_will_do() {
    let mut release = Release::new("acme/open");
    let sandbox = &mut release.sandbox;
    let shasum = sandbox.run("type -P shasum").ok();
    let tools = "bash sh curl tar gzip mktemp mkdir mv rm chmod cut tr sed tail env";
    let link = format!("for tool in {tools}; do ln -s \"$(type -P $tool)\" ../bin; done");
    sandbox.run(&link).ok();
    sandbox.set("PATH", &sandbox.path("../bin").to_string_lossy());
    release.install("").refused(1, &["sha256sum or shasum"]);
    for (name, arguments) in [("shasum", r#""$@""#), ("sha256sum", "-a 256")] {
        let path = format!("../bin/{name}");
        let script = format!("exec {} {arguments}", shasum.trim());
        release.sandbox.program(&path, &script);
        release.install("").ok();
        fs::remove_file(release.sandbox.path(&path)).unwrap();
    }
}

#[test]
#[ignore = "needs curl and shasum"]
fn the_formula_has_each_platforms_address_and_checksum() {
    let Release { sandbox, .. } = &Release::new("acme/open");
    let formula = sandbox.read("dist/tfsafe.rb");
    let block = Regex::new(r#"on_(\w+) do\s+url "(.*)"\s+sha256 "(\w+)""#).unwrap();
    let (macos, linux) = formula.split_once("on_linux").unwrap();
    for (system, part) in [("macos", macos), ("linux", linux)] {
        let blocks = Vec::from_iter(block.captures_iter(part).map(|found| found.extract().1));
        assert_eq!(blocks.len(), 2, "{formula}");
        for [processor, url, sum] in blocks {
            let arch = if processor == "arm" {
                "aarch64"
            } else {
                "x86_64"
            };
            assert!(url.ends_with(&format!("-{system}-{arch}.tar.gz")), "{url}");
            let served = sandbox.run(&format!("curl -fsSL {url} | shasum -a 256"));
            assert_eq!(&served.ok()[..64], sum);
        }
    }
    let odd_tag = sandbox.run(&format!("GITHUB_REF_NAME=\"v1'2\" {RELEASE_FILES}"));
    assert!(odd_tag.code == 1 && odd_tag.err.contains("unusual"));
    let incomplete = sandbox.run(&format!("rm dist/*macos-x86_64.tar.gz; {RELEASE_FILES}"));
    assert!(incomplete.code == 1 && incomplete.err.contains("missing"));
}

#[test]
#[ignore = "needs curl and shasum"]
fn the_action_puts_the_release_and_its_shims_on_path() {
    let release = Release::new("acme/open");
    let both = "terraform tfsafe tofu ";
    for (shim, programs) in [
        ("", "tfsafe "),
        ("tofu", "tfsafe tofu "),
        ("both", both),
        ("terraform tofu", both),
        ("terraform\r\ntofu\n", both),
        ("tofu, terraform,tofu", both),
    ] {
        assert!(!release.action(&[("shim", shim)]).ok().contains("PATH"));
        assert_eq!(release.on_path(), programs, "{shim}");
    }
    let sums = release
        .sandbox
        .read("dist/tfsafe-9.9.9-linux-x86_64.tar.gz.sha256");
    let sum = format!(" {}\n", sums[..64].to_uppercase());
    release
        .action(&[("version", "9.9.9"), ("sha256", &sum)])
        .ok();
}

#[test]
#[ignore = "needs curl and shasum"]
fn a_wrong_input_puts_nothing_on_path() {
    let release = Release::new("acme/open");
    for (name, value, word) in [
        ("sha256", "00ff", "checksum"),
        ("version", "", "version must"),
        ("version", "9.9.9\n::error::x", "version must"),
        ("shim", "tofu\n../x", "shim must"),
        ("repository", "acme/open?\n::error::x", "repository must"),
        ("repository", "acme/closed", "needs a token"),
    ] {
        release.action(&[(name, value)]).refused(1, &[word]);
    }
    assert_eq!(release.sandbox.read("path"), "");
}

#[test]
#[ignore = "needs curl, jq and shasum"]
fn a_private_release_is_installed_and_only_the_api_sees_the_token() {
    let release = Release::new("acme/closed");
    let sandbox = &release.sandbox;
    let curl = sandbox.run("type -P curl").ok();
    let spy = format!("env >> \"$0.calls\"; exec {} \"$@\"", curl.trim());
    sandbox.program("../bin/curl", &spy);
    sandbox.write("../home/.curlrc", "location-trusted\ntrace-ascii = trace\n");

    assert_clean(&release.action(&[("token", &format!("{TOKEN}\n"))]).ok());
    assert_eq!(release.on_path(), "tfsafe ");
    sandbox.write("token", TOKEN);
    let traced = sandbox.run("TFSAFE_INSTALL_TOKEN=$(cat token) sh -x dist/install.sh");
    traced.is_clean();
    assert_eq!(sandbox.run(INSTALLED).ok(), "linux-x86_64\n");
    for token in [OTHER, "a\"\nurl = \"file:///"] {
        let wrong = release.action(&[("token", token)]);
        wrong.refused(1, &["404", "token can read"]);
    }

    let stored = release.storage.requests.lock().unwrap();
    assert_eq!(stored.lines().count(), 4);
    assert_clean(&stored);
    assert_has(&sandbox.read("../bin/curl.calls"), &["--config", "HOME="]);
    assert_clean(&sandbox.read("../bin/curl.calls"));
    assert_eq!(sandbox.read("trace"), "");
}
