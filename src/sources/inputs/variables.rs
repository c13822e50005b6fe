//! Every value that is given for a root variable, overridden ones too.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use crate::config::{
    Assignments, Expr, GivenValue, Module, ModuleFile, Variable, VariablesFile, files_in,
    into_value, parse_value, parse_variables, to_value,
};
use crate::files;
use crate::hidden::Hidden;
use crate::limits::FILE_BYTES;
use crate::policy::{Gap, GapKind, Policy};
use crate::process::PipedFiles;
use crate::terraform::Invocation;

const TEST_FILES: [&str; 4] = [
    ".tftest.hcl",
    ".tftest.json",
    ".tofutest.hcl",
    ".tofutest.json",
];

#[derive(Default)]
pub struct GivenValues {
    /// Each variable's last value is the one that the engine uses.
    pub values: Assignments,
    /// The variables that a test file marks.
    pub marked_by_tests: Vec<String>,
    /// The variables that a test file sets from an earlier run, each with the name of that output.
    pub set_by_runs: Vec<(String, String)>,
    /// The `source` of each module that a test runs in the root's stead.
    pub test_modules: BTreeSet<String>,
    /// The variables that a test file marks, and whose values only the run can tell.
    pub unknown_secrets: Vec<String>,
    /// Each as a module of its own. Their values are yet to be evaluated.
    pub test_files: Vec<Module>,
    /// The variables files.
    pub files: BTreeSet<PathBuf>,
    pub broken: Vec<BrokenFile>,
    pub gaps: Vec<Gap>,
}

/// What becomes of a file such as `secrets.auto.tfvars` that is a named pipe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnnamedPipes {
    /// The engine would wait for it too, and is handed what was read.
    Read,
    /// Nobody may be writing to it, and what is written is for Terraform.
    Leave,
}

/// A file that the engine will reject, and quote.
pub struct BrokenFile {
    pub path: PathBuf,
    pub text: Hidden<String>,
    pub fault: Option<usize>,
}

struct Reader<'a> {
    declared: BTreeMap<&'a str, Variable<'a>>,
    given: GivenValues,
}

pub fn read_variables(
    invocation: &Invocation,
    root: &Module,
    piped_files: &mut PipedFiles,
    unnamed_pipes: UnnamedPipes,
) -> Result<GivenValues> {
    let mut reader = Reader {
        declared: root.variables(),
        given: GivenValues::default(),
    };
    for (name, text) in env::vars_os() {
        let source = name.to_string_lossy();
        if let Some(name) = source.strip_prefix("TF_VAR_") {
            reader.text(name, &text.to_string_lossy(), &source)?;
        }
    }
    for path in automatic_files(invocation)? {
        if unnamed_pipes == UnnamedPipes::Leave && files::is_pipe(&path) {
            let cause = anyhow!(
                "{} is a named pipe, so it is not read unless -var-file names it",
                files::shown(&path)
            );
            reader.given.gaps.push(Gap::new(GapKind::Elsewhere, cause));
        } else {
            reader.file(&path, piped_files)?;
        }
    }
    for flag in invocation.flags.iter().filter(|flag| flag.is_variable()) {
        let value = flag.value.as_deref().unwrap_or_default();
        if flag.name == "var-file" {
            reader.file(&invocation.folder().join(value), piped_files)?;
        } else if let Some((name, text)) = value.to_string_lossy().split_once('=') {
            reader.text(name.trim(), text, "-var")?;
        }
    }
    if invocation.is(&["test"]) {
        for folder in [invocation.folder().to_owned(), test_folder(invocation)] {
            files_in(&folder, &TEST_FILES)?
                .into_iter()
                .try_for_each(|path| reader.test_file(invocation.folder(), path))?;
        }
    }
    Ok(reader.given)
}

impl Reader<'_> {
    fn add(&mut self, name: &str, source: &str, value: Value) {
        self.given
            .values
            .entry(name.to_owned())
            .or_default()
            .push(GivenValue {
                source: source.to_owned(),
                value: value.into(),
            });
    }

    fn text(&mut self, name: &str, text: &str, source: &str) -> Result<()> {
        let type_name = self.declared.get(name).and_then(Variable::type_name);
        let values = parse_value(text, type_name)
            .with_context(|| format!("can't read the value of {name} in {source}"))?;
        values
            .into_iter()
            .for_each(|value| self.add(name, source, value));
        Ok(())
    }

    fn file(&mut self, path: &Path, piped_files: &mut PipedFiles) -> Result<()> {
        let source = files::shown(path);
        // A file may be named twice, and a pipe can be read only once.
        if self.given.files.insert(path.to_owned()) {
            let is_wanted =
                |name: &str| self.declared.contains_key(name) || Policy::may_name_a_secret(name);
            for (name, expr) in read_file(path, piped_files, &mut self.given.broken, is_wanted)? {
                self.add(&name, &source, into_value(expr));
            }
        } else {
            // Named again, it overrides what came between.
            for values in self.given.values.values_mut() {
                values.sort_by_key(|given| given.source == source);
            }
        }
        Ok(())
    }

    fn test_file(&mut self, root: &Path, path: PathBuf) -> Result<()> {
        let source = files::shown(&path);
        let file = Module {
            folder: root.to_owned(),
            files: vec![ModuleFile::read(path)?],
            callers: Vec::new(),
        };
        for (name, variable) in file.variables() {
            self.given
                .marked_by_tests
                .extend(variable.is_marked().then(|| name.to_owned()));
            variable
                .defaults
                .iter()
                .for_each(|(_, default)| self.add(name, &source, to_value(default)));
        }
        let ModuleFile {
            path,
            body,
            text,
            fault,
            ..
        } = &file.files[0];
        let modules = body.blocks("run").flat_map(|run| run.body.blocks("module"));
        let sources = modules.filter_map(|module| module.body.get("source")?.as_str());
        self.given.test_modules.extend(sources.map(str::to_owned));
        if fault.is_some() {
            self.given.broken.push(BrokenFile {
                path: path.clone(),
                text: text.clone(),
                fault: *fault,
            });
        }
        self.given.test_files.push(file);
        Ok(())
    }
}

/// The assignments in a variables or backend file. That it is missing is Terraform's to report.
pub fn read_file(
    path: &Path,
    piped_files: &mut PipedFiles,
    broken: &mut Vec<BrokenFile>,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Expr)>> {
    let describe = || format!("can't read {}", files::shown(path));
    let text = match piped_files.read(path, FILE_BYTES) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) => {
            return Ok(Vec::new());
        }
        bytes => files::decode(&bytes.with_context(describe)?),
    };
    let VariablesFile {
        assignments,
        is_broken,
        fault,
    } = parse_variables(path, &text, is_wanted).with_context(describe)?;
    broken.extend(is_broken.then(|| BrokenFile {
        path: path.to_owned(),
        text: Hidden::new(text),
        fault,
    }));
    Ok(assignments)
}

fn test_folder(invocation: &Invocation) -> PathBuf {
    invocation
        .path("test-directory")
        .unwrap_or_else(|| invocation.folder().join("tests"))
}

fn automatic_files(invocation: &Invocation) -> Result<Vec<PathBuf>> {
    let folder = invocation.folder();
    let automatic = |folder: &Path| {
        let mut paths = vec![
            folder.join("terraform.tfvars"),
            folder.join("terraform.tfvars.json"),
        ];
        paths.extend(files_in(folder, &[".auto.tfvars", ".auto.tfvars.json"])?);
        anyhow::Ok(paths)
    };
    let mut paths = automatic(folder)?;
    if invocation.is(&["test"]) {
        paths.extend(automatic(&test_folder(invocation))?);
    }
    // `fmt` quotes the files that it formats, whether or not a plan would load them.
    if invocation.is(&["fmt"]) {
        paths.extend(files_in(folder, &[".tfvars"])?);
        for target in invocation
            .operands
            .iter()
            .map(|operand| folder.join(operand))
        {
            paths.extend(files_in(&target, &[".tfvars"])?);
            paths.extend(
                target
                    .extension()
                    .is_some_and(|ending| ending == "tfvars")
                    .then_some(target),
            );
        }
    }
    Ok(paths)
}
