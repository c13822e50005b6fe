//! Options, `TFSAFE_*` variables and `.tfsafe.toml`, resolved in that order. Lists add up.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use globset::GlobSet;
use toml::{Spanned, Value};

use super::options::Options;
use super::settings_files;
use crate::files;
use crate::policy::{AllowList, Policy};
use crate::redact::{OutputOptions, Pattern, Replacement};
use crate::review::Acceptance;
use crate::run::{ReviewOptions, Settings, StdoutRule};
use crate::sources::{CollectOptions, Replacements};

const DEFAULT_REPLACEMENT: &str = "(sensitive value)";
/// What a web page or word processor puts in the place of a space or quote.
const PASTED: &str = "\u{a0}\u{200b}\u{202f}\u{3000}‘’“”";
const DEFAULT_HELPER_SECONDS: u32 = 60;
/// A checked-in file must not choose the program that is run, or whether its output is masked.
const NOT_IN_FILE: [&str; 4] = ["binary", "off", "raw-json", "settings"];
#[rustfmt::skip]
const KEYS: [&str; 18] = [
    "mask-env", "mask-file", "mask-regex", "all-vars", "allow", "no-guess", "replacement",
    "mask-data", "plan-first", "allow-missing-state", "allow-value", "helper-timeout",
    "mask-var", "explain", "diff", "accept", "markdown", "no-remote",
];

/// The place in `Options` that a key stands for.
enum Slot<'a> {
    Switch(&'a mut Option<bool>),
    Text(&'a mut Option<String>),
    Seconds(&'a mut Option<u32>),
    List(&'a mut Vec<String>),
    Paths(&'a mut Vec<PathBuf>),
}

impl Options {
    fn slot(&mut self, key: &str) -> Option<Slot<'_>> {
        Some(match key {
            "mask-env" => Slot::List(&mut self.mask_env),
            "mask-file" => Slot::Paths(&mut self.mask_file),
            "mask-regex" => Slot::List(&mut self.mask_regex),
            "mask-var" => Slot::List(&mut self.mask_var),
            "explain" => Slot::Switch(&mut self.explain),
            "diff" => Slot::Switch(&mut self.diff),
            "accept" => Slot::List(&mut self.accept),
            "markdown" => Slot::Switch(&mut self.markdown),
            "all-vars" => Slot::Switch(&mut self.all_vars),
            "allow" => Slot::List(&mut self.allow),
            "allow-value" => Slot::List(&mut self.allow_value),
            "helper-timeout" => Slot::Seconds(&mut self.helper_timeout),
            "no-remote" => Slot::Switch(&mut self.no_remote),
            "no-guess" => Slot::Switch(&mut self.no_guess),
            "replacement" => Slot::Text(&mut self.replacement),
            "mask-data" => Slot::Switch(&mut self.mask_data),
            "plan-first" => Slot::Switch(&mut self.plan_first),
            "allow-missing-state" => Slot::Switch(&mut self.allow_missing_state),
            _ => return None,
        })
    }

    /// Adds a lower layer's value for `key`, which is set at `place`. Relative paths start at `base`.
    fn add(&mut self, key: &str, value: &Value, base: &Path, place: &str) -> Result<()> {
        let mut missing = Vec::new();
        let texts = || {
            let items = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice);
            let texts: Option<Vec<&str>> = items.iter().map(Value::as_str).collect();
            texts.context("it must be a list of strings")
        };
        match self.slot(key) {
            Some(Slot::Switch(switch)) => {
                _ = switch.get_or_insert(value.as_bool().context("it must be true or false")?)
            }
            Some(Slot::Text(text)) => {
                _ = text.get_or_insert(value.as_str().context("it must be a string")?.to_owned())
            }
            Some(Slot::Seconds(seconds)) => {
                let number = value
                    .as_integer()
                    .and_then(|number| u32::try_from(number).ok())
                    .or_else(|| value.as_str()?.trim().parse().ok());
                _ = seconds.get_or_insert(
                    number
                        .filter(|&number| number > 0)
                        .context("it must be a whole number of seconds, 1 or more")?,
                )
            }
            Some(Slot::List(list)) => {
                texts()?.iter().try_for_each(|item| check(key, item))?;
                list.extend(texts()?.into_iter().map(str::to_owned));
            }
            Some(Slot::Paths(paths)) => {
                for path in texts()?.iter().map(|path| base.join(path)) {
                    match fs::metadata(&path) {
                        Ok(_) => paths.push(path),
                        Err(error) => missing.push(format!(
                            "{place}: can't read {}: {error}",
                            files::shown(&path)
                        )),
                    }
                }
            }
            None if NOT_IN_FILE.contains(&key) => {
                bail!("it can only be an option or an environment variable")
            }
            None => bail!("unknown key; the keys are {}", KEYS.join(", ")),
        }
        self.missing_files.append(&mut missing);
        Ok(())
    }

    pub fn add_environment(&mut self) -> Result<()> {
        let named = variable(&variable_name("settings")).map(PathBuf::from);
        self.settings = self.settings.take().or(named);
        for key in KEYS {
            let name = variable_name(key);
            let Some(text) = variable(&name) else {
                continue;
            };
            let value = match self.slot(key) {
                Some(Slot::Switch(_)) => Value::Boolean(switch(&name, &text)?),
                Some(Slot::Text(_) | Slot::Seconds(_)) => Value::String(text),
                // A comma is common inside a regular expression.
                _ if matches!(key, "mask-regex" | "allow-value") => text
                    .lines()
                    .filter(|item| !item.is_empty())
                    .collect::<Vec<_>>()
                    .into(),
                _ => text
                    .split([',', '\n'])
                    .map(str::trim)
                    .filter(|item| !item.is_empty())
                    .collect::<Vec<_>>()
                    .into(),
            };
            self.add(key, &value, Path::new(""), &name).context(name)?;
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let text = if self.settings.is_some() {
            files::read_named_text(path)
        } else {
            files::read_text(path)
        };
        let text = text.with_context(|| format!("can't read {}", path.display()))?;
        let line_index = |at: usize| text.bytes().take(at).filter(|&b| b == b'\n').count();
        let place = |at: usize| format!("{}, line {}", path.display(), line_index(at) + 1);
        // toml's own rendering of an error quotes the line.
        let table: BTreeMap<Spanned<String>, Value> = toml::from_str(&text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            let line = text.lines().nth(line_index(at)).unwrap_or_default();
            let cause = match line.chars().find(|c| PASTED.contains(*c)) {
                Some(c) => format!(
                    "U+{:04X} is not a plain space or quote; type it again",
                    u32::from(c)
                ),
                None => error.message().trim().to_owned(),
            };
            anyhow!("{}: {cause}", place(at))
        })?;
        let mut seen = Vec::new();
        for (written, value) in &table {
            let key = written.get_ref().trim().to_lowercase().replace('_', "-");
            let place = format!("{}: {}", place(written.span().start), written.get_ref());
            ensure!(!seen.contains(&key), "{place}: the key is given twice");
            self.add(&key, value, path.parent().unwrap_or(path), &place)
                .context(place)?;
            seen.push(key);
        }
        Ok(())
    }

    /// The settings files that count in `folder`.
    pub fn files_for(&self, folder: &Path) -> Vec<PathBuf> {
        self.files_of(&[folder, Path::new(".")])
    }

    /// The files that count in the first of `folders`, and then in the others.
    pub fn files_of(&self, folders: &[&Path]) -> Vec<PathBuf> {
        let named = self.settings.clone();
        named.map_or_else(|| settings_files::find(folders), |path| vec![path])
    }

    /// All of the first file, and the `mask-…` lists of the others.
    pub fn add_files(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        if let Some((nearest, others)) = paths.split_first() {
            self.add_file(nearest)?;
            for path in others {
                let mut farther = Self::default();
                farther.add_file(path)?;
                self.add_given(&farther);
                self.mask_var.append(&mut farther.mask_var);
                self.missing_files.append(&mut farther.missing_files);
            }
        }
        self.files_read = paths;
        Ok(())
    }

    /// Adds what `other` has masked everywhere.
    pub fn add_given(&mut self, other: &Self) {
        fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, items: &[T]) {
            for item in items {
                if !list.contains(item) {
                    list.push(item.clone());
                }
            }
        }
        add_new(&mut self.mask_env, &other.mask_env);
        add_new(&mut self.mask_file, &other.mask_file);
        add_new(&mut self.mask_regex, &other.mask_regex);
    }

    pub fn engine(&self) -> Option<OsString> {
        self.binary
            .clone()
            .or_else(|| env::var_os(variable_name("binary")).filter(|path| !path.is_empty()))
    }

    /// Known before the file is read, so that a broken one can't stand in the way.
    pub fn is_off(&self) -> Result<bool> {
        is_on_outside_file(self.off, "off")
    }

    pub fn resolve(mut self, folder: &Path) -> Result<Settings> {
        self.add_environment()?;
        self.add_files(self.files_for(folder))?;
        self.into_settings()
    }

    /// Once all layers have been added.
    pub fn into_settings(mut self) -> Result<Settings> {
        let is_on = |switch: Option<bool>| switch == Some(true);
        self.mask_var
            .extend(is_on(self.all_vars).then(|| "*".to_owned()));
        let variables = self.mask_var.iter().map(|name| AllowList::globs(name));
        let variables = variables
            .collect::<Result<Vec<_>>>()
            .context("--mask-var")?;
        let patterns = self
            .mask_regex
            .iter()
            .map(|expression| Pattern::new(expression));
        let replacement = self
            .replacement
            .clone()
            .unwrap_or_else(|| DEFAULT_REPLACEMENT.to_owned());
        let binary = self.engine();
        let allow_list = AllowList::new(self.allow, &self.allow_value)?;
        let mut policy = Policy::new(!is_on(self.no_guess), allow_list);
        policy.explains = is_on(self.explain);
        Ok(Settings {
            binary,
            output: OutputOptions {
                patterns: patterns.collect::<Result<_>>().context("--mask-regex")?,
                replacement: Replacement::new(replacement.clone()),
                legend: is_on(self.explain).then(Arc::default),
            },
            policy,
            files: self.files_read,
            review: ReviewOptions {
                shows_diff: is_on(self.diff),
                as_markdown: is_on(self.markdown),
                acceptance: Acceptance::new(&self.accept).context("--accept")?,
            },
            collect_options: CollectOptions {
                environment: self.mask_env,
                files: self.mask_file,
                missing_files: self.missing_files,
                variables: GlobSet::new(variables.concat())?,
                replacements: Replacements(vec![replacement, DEFAULT_REPLACEMENT.to_owned()]),
                allows_missing_state: is_on(self.allow_missing_state),
                helper_timeout: Duration::from_secs(
                    self.helper_timeout.unwrap_or(DEFAULT_HELPER_SECONDS).into(),
                ),
                asks_no_backend: is_on(self.no_remote),
                ..CollectOptions::default()
            },
            stdout_rule: StdoutRule {
                masks_data: is_on(self.mask_data),
                leaves_json_raw: is_on_outside_file(self.raw_json, "raw-json")?,
                is_stand_in: false,
            },
            plans_first: self.plan_first,
        })
    }
}

fn variable_name(key: &str) -> String {
    format!("TFSAFE_{}", key.to_uppercase().replace('-', "_"))
}

/// CI systems set a variable to nothing where they have no value for it.
fn variable(name: &str) -> Option<String> {
    env::var_os(name)
        .map(|text| text.to_string_lossy().into_owned())
        .filter(|text| !text.is_empty())
}

fn switch(name: &str, text: &str) -> Result<bool> {
    match &*text.trim().to_lowercase() {
        "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => bail!("{name}: it must be 1, true, 0 or false"),
    }
}

/// Finds a fault while its place is still known.
fn check(key: &str, item: &str) -> Result<()> {
    match key {
        "mask-regex" => Pattern::new(item).map(drop),
        "allow" | "mask-var" => AllowList::globs(item).map(drop),
        "accept" => Acceptance::new(&[item.to_owned()]).map(drop),
        "allow-value" => AllowList::value_pattern(item).map(drop),
        _ => Ok(()),
    }
}

fn is_on_outside_file(option: Option<bool>, key: &str) -> Result<bool> {
    let name = variable_name(key);
    option.map_or_else(
        || variable(&name).map_or(Ok(false), |text| switch(&name, &text)),
        Ok,
    )
}
