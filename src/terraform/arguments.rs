//! Terraform's command line, read as Terraform reads it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::cli_args;
use super::engine::Engine;

/// Flags whose value may be the next argument.
#[rustfmt::skip]
const TAKE_A_VALUE: &[&str] = &[
    "backend-config", "backup", "cloud-run", "config", "deprecation", "exclude", "exclude-file",
    "filter", "from-module", "generate-config-out", "id", "invoke", "json-into", "junit-xml",
    "lock-timeout", "lockfile", "out", "parallelism", "plan", "plugin-dir", "replace",
    "run-parallelism", "state", "state-out", "target", "target-file", "test-directory", "type",
    "var", "var-file",
];
/// Flags that never take the next argument. One in neither list may be newer than tfsafe.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "allow-deferral", "allow-missing", "auto-approve", "check", "compact-warnings", "concise",
    "consolidate-errors", "consolidate-warnings", "destroy", "detailed-exitcode", "diff", "dry-run",
    "force", "ignore-remote-version", "input", "json", "list", "lock", "no-color", "raw", "recursive",
    "refresh", "refresh-only", "show-sensitive", "suppress-forget-errors", "verbose", "write",
];
/// Flags that take a value in other commands.
const SWITCHES_OF_ONE_COMMAND: [(&str, &str); 3] =
    [("console", "plan"), ("show", "config"), ("show", "state")];
/// OpenTofu's other names for commands.
const ALIASES: [(&str, &str); 3] = [
    ("state ls", "state list"),
    ("state move", "state mv"),
    ("state remove", "state rm"),
];
const HAVE_SUBCOMMANDS: &[&str] = &["state", "providers", "workspace", "metadata"];
#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "apply", "console", "destroy", "fmt", "force-unlock", "get", "graph", "import", "init", "login",
    "logout", "metadata", "modules", "output", "plan", "providers", "query", "refresh", "show", "state",
    "taint", "test", "untaint", "validate", "version", "workspace",
];

/// Commands that can print what is in the state.
#[rustfmt::skip]
const PRINT_STATE: &[&str] = &[
    "apply", "console", "destroy", "import", "output", "plan", "query", "refresh", "show",
    "state list", "state mv", "state pull", "state replace-provider", "state rm", "state show",
    "taint", "untaint",
];

/// Commands that change the state without printing its values, and so are how it gets fixed.
const MEND_STATE: &[&str] = &[
    "state mv",
    "state replace-provider",
    "state rm",
    "taint",
    "untaint",
];
/// Commands that only print what is recorded.
const ONLY_READ: &[&str] = &["output", "show", "state list", "state pull", "state show"];
/// The engine picks these out wherever they stand. Other flags end at the first operand.
#[rustfmt::skip]
const ANYWHERE: &[&str] = &[
    "-compact-warnings", "-concise", "-no-color", "-h", "-help", "--help", "-v", "-version", "--version",
];

pub fn takes_value(flag: &str) -> bool {
    TAKE_A_VALUE.contains(&flag)
}

pub fn is_command(word: &OsStr) -> bool {
    COMMANDS.iter().any(|command| word == *command)
}

#[derive(Clone)]
pub struct Flag {
    pub name: String,
    pub value: Option<OsString>,
    /// It came from `TF_CLI_ARGS*`, where `ps` does not show it.
    pub is_from_environment: bool,
}

impl Flag {
    /// `-name=value`.
    pub fn argument(name: &str, value: impl AsRef<OsStr>) -> OsString {
        let mut argument = OsString::from(format!("-{name}="));
        argument.push(value);
        argument
    }

    pub fn is_variable(&self) -> bool {
        matches!(&*self.name, "var" | "var-file")
    }

    /// `-name`, `--name` or `-name=value`.
    pub fn parse(argument: &OsStr) -> Option<Self> {
        let flag = argument
            .as_bytes()
            .strip_prefix(b"-")
            .filter(|flag| !flag.is_empty())?;
        let flag = flag.strip_prefix(b"-").unwrap_or(flag);
        let (name, value) = flag
            .split_once_str("=")
            .map_or((flag, None), |(name, value)| (name, Some(value)));
        Some(Self {
            name: name.to_str_lossy().into_owned(),
            value: value.map(|value| OsStr::from_bytes(value).to_owned()),
            is_from_environment: false,
        })
    }

    pub fn to_argument(&self) -> OsString {
        self.value.as_ref().map_or_else(
            || format!("-{}", self.name).into(),
            |value| Self::argument(&self.name, value),
        )
    }
}

#[derive(Clone)]
pub struct Invocation {
    /// Exactly as given.
    pub arguments: Vec<OsString>,
    pub chdir: Option<PathBuf>,
    /// `plan`, `state pull` and so on. Empty if there is none.
    pub command: String,
    /// Those from `TF_CLI_ARGS` too.
    pub flags: Vec<Flag>,
    pub operands: Vec<OsString>,
    /// The engine will reject `TF_CLI_ARGS*`.
    pub is_malformed: bool,
    /// Where the command's own arguments start in `arguments`.
    after_command: usize,
}

impl Invocation {
    pub fn parse(arguments: Vec<OsString>) -> Self {
        let mut rest = arguments.iter().cloned().peekable();
        let mut flags: Vec<Flag> = Vec::new();
        while let Some(flag) = rest.peek().and_then(|argument| Flag::parse(argument)) {
            flags.push(flag);
            rest.next();
        }
        let chdir = flags.extract_if(.., |flag| flag.name == "chdir").last();
        let mut command = rest
            .next()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        if HAVE_SUBCOMMANDS.contains(&command.as_str())
            && let Some(subcommand) = rest.next_if(|word| Flag::parse(word).is_none())
        {
            command = format!("{command} {}", subcommand.to_string_lossy());
        }
        let after_command = arguments.len() - rest.len();
        let from_environment = [&*cli_args::variable(&command), cli_args::PREFIX]
            .map(|name| cli_args::split(&env::var_os(name).unwrap_or_default()));
        let is_malformed = from_environment.iter().any(|(_, is_valid)| !is_valid);
        let from_environment = from_environment.into_iter().flat_map(|(words, _)| words);
        let words: Vec<(OsString, bool)> = from_environment
            .map(|word| (word, true))
            .chain(rest.map(|word| (word, false)))
            .collect();
        let operands = read_flags(&command, &words, &mut flags);
        if let Some((_, name)) = ALIASES.iter().find(|(alias, _)| *alias == command) {
            command = (*name).to_owned();
        }
        let chdir = chdir.and_then(|flag| flag.value).map(PathBuf::from);
        Self {
            arguments,
            chdir,
            command,
            flags,
            operands,
            is_malformed,
            after_command,
        }
    }

    /// The folder that Terraform works in.
    pub fn folder(&self) -> &Path {
        self.chdir.as_deref().unwrap_or(Path::new("."))
    }

    pub fn chdir_argument(&self) -> Option<OsString> {
        self.chdir
            .as_ref()
            .map(|folder| Flag::argument("chdir", folder))
    }

    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a OsStr> {
        let named = self.flags.iter().filter(move |flag| flag.name == name);
        named.filter_map(|flag| flag.value.as_deref())
    }

    /// The file that the last such flag names.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        let value = self.values(name).last().filter(|value| !value.is_empty());
        value.map(|value| self.folder().join(value))
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        let flag = self.flags.iter().rfind(|flag| flag.name == name)?;
        Some(!flag.value.as_deref().is_some_and(is_false))
    }

    pub fn has(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    pub fn is(&self, commands: &[&str]) -> bool {
        commands.contains(&self.command.as_str())
    }

    /// Help and version texts depend on no variable and no state.
    pub fn is_about_the_engine(&self) -> bool {
        self.is(&["", "version"])
            || ["help", "h", "version", "v"]
                .iter()
                .any(|flag| self.has(flag))
    }

    /// Whether stdout is data that a program asked for by name.
    pub fn prints_data(&self) -> bool {
        match self.command.as_str() {
            "output" => self.has("raw") || self.has("json") || !self.operands.is_empty(),
            "fmt" => !self.has("diff"),
            "state pull" | "console" | "providers schema" | "workspace show" | "workspace list" => {
                true
            }
            command => command.starts_with("metadata"),
        }
    }

    pub fn can_print_state(&self) -> bool {
        let shows_configuration = self.is(&["show"]) && self.has("config");
        self.is(PRINT_STATE) && !shows_configuration || self.saved_file().is_some()
    }

    /// Whether it can print the values of a state, of a plan, or of a test's own resources.
    pub fn can_print_values(&self) -> bool {
        self.can_print_state() || self.is(&["test"])
    }

    pub fn must_run_past_limits(&self) -> bool {
        self.is(MEND_STATE) || !self.can_print_values()
    }

    pub fn only_reads(&self) -> bool {
        self.is(ONLY_READ)
    }

    pub fn applies(&self) -> bool {
        self.is(&["apply", "destroy", "refresh"])
    }

    pub fn asks_for_approval(&self) -> bool {
        self.is(&["apply", "destroy"]) && !self.has("auto-approve") && self.saved_file().is_none()
    }

    pub fn stdin_carries_data(&self) -> bool {
        self.is(&["console"])
            || self.operands.iter().any(|operand| operand == "-")
            || self.values("var-file").any(|file| file == "/dev/stdin")
    }

    /// The command as given, with an `-out`. A wrapper may add its own, and the last one counts, so
    /// ours then goes where the engine looks first.
    pub fn saving_to(&self, engine: &Engine, file: &Path) -> std::process::Command {
        let flag = Flag::argument("out", file);
        let mut arguments = self.arguments.clone();
        if !engine.may_add_out_flag() {
            arguments.insert(self.after_command, flag);
            return engine.command(&arguments);
        }
        let variable = cli_args::variable(&self.command);
        let flags = [
            cli_args::join([flag].into_iter()),
            env::var_os(&variable).unwrap_or_default(),
        ];
        let mut command = engine.command(&arguments);
        command.env(variable, flags.join(OsStr::new(" ")));
        command
    }

    /// Another command in the same folder, with those of these flags that `keeps` wants, and then
    /// `more`. A flag from the environment stays there.
    pub fn derive(
        &self,
        engine: &Engine,
        name: &str,
        keeps: impl Fn(&Flag) -> bool,
        more: &[OsString],
    ) -> std::process::Command {
        let (hidden, typed): (Vec<&Flag>, Vec<&Flag>) = self
            .flags
            .iter()
            .filter(|flag| keeps(flag))
            .partition(|flag| flag.is_from_environment);
        let words = self
            .chdir_argument()
            .into_iter()
            .chain(name.split(' ').map(OsString::from));
        let arguments: Vec<OsString> = words
            .chain(typed.into_iter().map(Flag::to_argument))
            .chain(more.to_vec())
            .collect();
        let mut command = engine.command(&arguments);
        Self::remove_from_environment(&mut command);
        if !hidden.is_empty() {
            command.env(
                cli_args::variable(name),
                cli_args::join(hidden.into_iter().map(Flag::to_argument)),
            );
        }
        command
    }

    pub fn prints_json(&self) -> bool {
        self.has("json") || self.is(&["state pull"])
    }

    /// The plan that `apply`, `show` or `graph` is given. For `show`, it may be a state.
    pub fn saved_file(&self) -> Option<PathBuf> {
        // An empty one, as an unset variable gives, counts as none.
        let operand = self
            .operands
            .first()
            .filter(|file| !file.is_empty())
            .map(|file| self.folder().join(file));
        match self.command.as_str() {
            "apply" => operand,
            "show" => operand.or_else(|| self.path("plan")),
            "graph" => self.path("plan"),
            _ => None,
        }
    }

    /// Whether their values go to providers, and into a plan or the state.
    pub fn uses_variables(&self) -> bool {
        self.is(&["plan", "apply", "destroy", "refresh", "import"])
    }

    /// Whether Terraform asks for the values that it lacks.
    pub fn prompts_for_variables(&self) -> bool {
        self.uses_variables()
            && self.saved_file().is_none()
            && !self.has("json")
            && self.takes_input()
    }

    pub fn takes_input(&self) -> bool {
        self.switch("input") != Some(false)
            && !env::var_os("TF_INPUT").is_some_and(|v| is_false(&v))
    }

    /// Takes `TF_CLI_ARGS*` away from a command whose arguments are all spelled out.
    pub fn remove_from_environment(command: &mut std::process::Command) {
        for (name, _) in env::vars_os()
            .filter(|(name, _)| name.as_bytes().starts_with(cli_args::PREFIX.as_bytes()))
        {
            command.env_remove(name);
        }
    }
}

/// Adds to `flags`, and gives the operands. Each word says whether it came from the environment.
fn read_flags(command: &str, words: &[(OsString, bool)], flags: &mut Vec<Flag>) -> Vec<OsString> {
    let stands_anywhere = |word: &OsString| ANYWHERE.iter().any(|flag| word == flag);
    let (mut rest, mut operands) = (words.iter(), Vec::new());
    while let Some((word, is_from_environment)) = rest.next() {
        match Flag::parse(word).filter(|_| operands.is_empty() || stands_anywhere(word)) {
            Some(_) if word == "--" => operands.extend(rest.by_ref().map(|(word, _)| word.clone())),
            Some(mut flag) => {
                let is_switch = SWITCHES.contains(&&*flag.name)
                    || SWITCHES_OF_ONE_COMMAND.contains(&(command, &flag.name));
                // Flags end at an operand, so a word that stands before another flag is a value.
                let seems_to_take_value = || {
                    let mut later = rest.clone().map(|(word, _)| word);
                    later.next().is_some_and(|next| Flag::parse(next).is_none())
                        && later.any(|word| Flag::parse(word).is_some() && !stands_anywhere(word))
                };
                if flag.value.is_none()
                    && !is_switch
                    && (takes_value(&flag.name) || seems_to_take_value())
                {
                    flag.value = rest.next().map(|(word, _)| word.clone());
                }
                flag.is_from_environment = *is_from_environment;
                flags.push(flag);
            }
            None => operands.push(word.clone()),
        }
    }
    operands
}

/// As Go's `ParseBool`.
fn is_false(value: &OsStr) -> bool {
    ["0", "f", "false"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn a_flags_value_is_not_taken_for_a_saved_plan() {
        let invocation = parse("-chdir=eu apply -target a.b --var x=y -var=z=1");
        assert_eq!(invocation.saved_file(), None);
        assert_eq!(invocation.values("var").collect::<Vec<_>>(), ["x=y", "z=1"]);
        assert_eq!(
            parse("-chdir=eu apply -lock=false p").saved_file(),
            Some("eu/p".into())
        );
    }

    #[test]
    fn arguments_are_read_as_the_engines_read_them() {
        assert_eq!(parse("show ").saved_file(), None);
        assert!(parse("show -state -json").has("json"));
        let configuration = parse("show -config -json");
        assert!(configuration.has("json") && !configuration.can_print_state());
        assert_eq!(
            parse("console -plan -var-file=a").path("var-file"),
            Some("./a".into())
        );
        assert_eq!(parse("import -config a").path("config"), Some("./a".into()));
        assert_eq!(parse("graph -plan a").saved_file(), Some("./a".into()));
        let import = parse("import a.b -dashed -no-color");
        assert!(import.operands == ["a.b", "-dashed"] && import.has("no-color"));
    }

    #[test]
    fn an_unknown_flag_with_a_separate_value_hides_no_later_flag() {
        let invocation = parse("apply -future 2 -var-file prod.tfvars");
        assert_eq!(invocation.path("var-file"), Some("./prod.tfvars".into()));
        assert_eq!(invocation.saved_file(), None);
        for line in [
            "apply -future p -no-color",
            "apply -auto-approve p -lock=false",
        ] {
            assert_eq!(parse(line).saved_file(), Some("./p".into()), "{line}");
        }
    }

    #[test]
    fn an_alias_is_the_command_that_it_stands_for() {
        let commands =
            ["state ls", "state move a b", "state remove a"].map(|line| parse(line).command);
        assert_eq!(commands, ["state list", "state mv", "state rm"]);
    }

    #[test]
    fn only_what_is_asked_for_by_name_is_data() {
        for line in [
            "output a",
            "output -json",
            "state pull",
            "fmt -",
            "metadata functions -json",
        ] {
            assert!(parse(line).prints_data(), "{line}");
        }
        for line in [
            "output",
            "output -state s",
            "output -json=false",
            "fmt -diff",
            "show -json",
        ] {
            assert!(!parse(line).prints_data(), "{line}");
        }
    }
}
