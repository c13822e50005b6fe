//! A scratch folder with its own home, PATH and engine.

mod backend;
mod servers;
mod terminal;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use backend::HttpBackend;
pub use servers::Server;

pub const TFSAFE: &str = env!("CARGO_BIN_EXE_tfsafe");
pub const MASK: &str = "(sensitive value)";
/// The value of `var.phrase` in [`Sandbox::with_secret`].
pub const SECRET: &str = "Vq7mZ2kTr9xWp4Ln";
/// A secret that nothing gives away unless the test does.
pub const OTHER: &str = "Hb3sJ8dNf5yQc6Ug";

pub struct Sandbox {
    root: TempDir,
    work: PathBuf,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// For a stand-in engine, whose `acme_app` and `acme_page` have nothing sensitive.
pub const ANSWER_SCHEMA: &str = r#"[ "$1" != providers ] || exec echo '{"provider_schemas": {"example.test/acme/acme": {
  "resource_schemas": {"acme_app": {}, "vault_approle_secret_id": {"block": {"attributes": {"secret_id": {"sensitive": true}}}}, "random_password": {"block": {"attributes": {"result": {"sensitive": true}}}}},
  "data_source_schemas": {"acme_page": {}, "acme_store": {"block": {"attributes": {"word": {"sensitive": true}}}}}}}}'"#;

pub fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Sandbox {
    pub fn new() -> Self {
        Self::inside(TempDir::new().unwrap())
    }

    /// As new, under the same paths. Only what was put in `../..` is still there.
    #[allow(dead_code, reason = "only tests/samples uses it")]
    pub fn afresh(self) -> Self {
        fs::remove_dir_all(self.root.path().join("case")).unwrap();
        Self::inside(self.root)
    }

    fn inside(temporary: TempDir) -> Self {
        let root = temporary.path().canonicalize().unwrap();
        for folder in ["case/work", "case/bin", "case/home", "case/tmp"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        symlink(TFSAFE, root.join("case/bin/tfsafe")).unwrap();
        let inside = |folder: &str| root.join("case").join(folder).display().to_string();
        let env = [
            ("PATH", format!("{}:/usr/bin:/bin", inside("bin"))),
            ("HOME", inside("home")),
            ("TMPDIR", inside("tmp")),
            ("TERM", "xterm".into()),
        ];
        Self {
            root: temporary,
            work: root.join("case/work"),
            env: env.map(|(name, value)| (name.into(), value)).into(),
        }
    }

    pub fn with_secret() -> Self {
        let sandbox = Self::new();
        sandbox.add_stack(".", SECRET);
        sandbox
    }

    /// A stack in `folder` that declares `var.phrase`, and gives it `secret`.
    pub fn add_stack(&self, folder: &str, secret: &str) {
        self.write(
            &format!("{folder}/main.tf"),
            "variable \"phrase\" {\n  sensitive = true\n}\n",
        );
        self.write(
            &format!("{folder}/terraform.tfvars"),
            format!("phrase = \"{secret}\"\n"),
        );
    }

    /// Makes the lab's `engine` this sandbox's `terraform`.
    pub fn with_lab(mut self, engine: &str) -> Self {
        let lab = env::var("LAB").expect("run this first: eval \"$(tests/lab/install)\"");
        symlink(format!("{lab}/bin/{engine}"), self.path("../bin/terraform")).unwrap();
        let bin = self.path("../bin");
        self.set(
            "PATH",
            &format!("{}:{}", bin.display(), env::var("PATH").unwrap()),
        );
        self.set("TF_CLI_CONFIG_FILE", &format!("{lab}/terraformrc"));
        self.set("CHECKPOINT_DISABLE", "1");
        self.set("LAB", &lab);
        self
    }

    /// As `init` leaves a stack with the http backend.
    pub fn add_remote_stack(&self, folder: &str) {
        self.write(&format!("{folder}/backend.tf"), HTTP_BACKEND);
        self.write(
            &format!("{folder}/.terraform/terraform.tfstate"),
            r#"{"backend": {"type": "http"}}"#,
        );
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.into(), value.into());
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.work.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    /// The names in a folder that start with `prefix`.
    pub fn list(&self, folder: &str, prefix: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with(prefix)).collect()
    }

    /// A program at `path` that runs this shell script and notes its calls.
    pub fn program(&self, path: &str, script: &str) {
        self.write(&format!("{path}.sh"), script);
        let _ = fs::remove_file(self.path(path));
        symlink(project_path("tests/support/program"), self.path(path)).unwrap();
    }

    pub fn engine(&self, script: &str) {
        self.program("../bin/terraform", script);
    }

    /// As `engine`, and `plan` is given a pipe to save its plan to.
    pub fn trusted_engine(&self, script: &str) {
        self.engine(script);
        self.write("../bin/terraform.sees-files", "");
    }

    /// The arguments of each call of [`Self::engine`].
    pub fn calls(&self) -> Vec<String> {
        self.read("../bin/terraform.calls")
            .lines()
            .map(Into::into)
            .collect()
    }

    pub fn command(&self, script: &str) -> Command {
        let mut command = Command::new("bash");
        command.args(["-c", script]).current_dir(&self.work);
        command.env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    pub fn run(&self, script: &str) -> Ran {
        self.command(script).output().unwrap().into()
    }

    /// What `tfsafe OPTIONS mask` makes of `text`.
    pub fn mask(&self, options: &str, text: &str) -> String {
        self.write("../input", text);
        self.run(&format!("tfsafe {options} mask < ../input")).ok()
    }

    pub fn wait_for_file(&self, path: &str) {
        wait_until(path, || self.path(path).exists());
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            out: String::from_utf8_lossy(&output.stdout).into(),
            err: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Ran {
    /// Its stdout, if it succeeded with nothing on stderr.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.code == 0 && self.err.is_empty(), "{self:#?}");
        self.out
    }

    /// tfsafe itself failed with `code`, and said all of `words` and no secret.
    #[track_caller]
    pub fn refused(&self, code: i32, words: &[&str]) {
        assert_eq!((self.code, &*self.out), (code, ""), "{self:#?}");
        assert!(
            self.err.lines().all(|line| line.starts_with("tfsafe:")),
            "{self:#?}"
        );
        assert!(
            words.iter().all(|word| self.err.contains(word)),
            "{words:?} {self:#?}"
        );
        self.is_clean();
    }

    #[track_caller]
    pub fn is_clean(&self) {
        assert_clean(&format!("{}{}", self.out, self.err));
    }
}

#[track_caller]
pub fn assert_clean(text: &str) {
    for secret in [SECRET, OTHER] {
        let ends = [&secret[..6], &secret[secret.len() - 6..]];
        assert!(!ends.iter().any(|end| text.contains(end)), "{text}");
    }
}

/// What a CommonMark parser, with GitHub's extensions, makes of `markdown`: its text, and the kinds of its elements.
pub fn rendered(markdown: &str) -> (String, BTreeSet<String>) {
    use pulldown_cmark::{Event, Options, Parser};
    let (mut text, mut kinds) = (String::new(), BTreeSet::new());
    let extensions = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    for event in Parser::new_ext(markdown, extensions) {
        let described = match event {
            Event::Text(piece) | Event::Code(piece) => {
                text += &piece;
                continue;
            }
            Event::End(_) => continue,
            Event::Start(tag) => format!("{tag:?}"),
            other => format!("{other:?}"),
        };
        kinds.extend(described.split(['(', ' ']).next().map(str::to_owned));
    }
    (text, kinds)
}

/// It has each of `lines`, whatever the white space.
#[track_caller]
pub fn assert_has(text: &str, lines: &[&str]) {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        lines.iter().find(|line| !spaced.contains(*line)),
        None,
        "{text}"
    );
}

/// The deadline only turns a hang into a failure.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "waited in vain for {what}"
        );
        thread::sleep(Duration::from_millis(10));
    }
}

/// A state, laid out as Terraform does, in which `vault_thing.a.word` is sensitive.
pub fn state_with(word: impl Into<Value>) -> String {
    let state = json!({
        "version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "test", "outputs": {},
        "resources": [{
            "mode": "managed", "type": "vault_thing", "name": "a",
            "provider": "provider[\"example.test/acme/vault\"]",
            "instances": [{
                "attributes": {"id": "7", "word": word.into()},
                "sensitive_attributes": [[{"type": "get_attr", "value": "word"}]],
            }],
        }],
    });
    format!("{state:#}\n")
}

/// A plan, as `show -json` prints it, in which the output `a` is sensitive.
pub fn plan_with(word: &str) -> String {
    json!({"output_changes": {"a": {"after": word, "after_sensitive": true}}}).to_string()
}

/// A plan file in the format `version`, whose only content is `state`.
pub fn plan_file(version: u8, state: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    // Field 1 is the format, and field 14 the engine's version.
    let plan = [&[8, version, 14 << 3 | 2, 6][..], b"1.15.5"].concat();
    for (name, content) in [("tfplan", &plan[..]), ("tfstate", state.as_bytes())] {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut zip, content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub const HTTP_BACKEND: &str = "terraform {\n  backend \"http\" {}\n}\n";
/// For an engine's script: sets `$out` to the value of `-out=`.
pub const FIND_OUT: &str = r#"for flag; do case $flag in -out=*) out=${flag#*=} ;; esac; done"#;
