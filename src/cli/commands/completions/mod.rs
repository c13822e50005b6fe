//! `tfsafe completions`: scripts that offer tfsafe's words, and ask the engine for the rest.

use std::ffi::{OsStr, OsString};

use anyhow::Result;
use clap::CommandFactory;

use crate::cli::options::{Cli, Options, Shell, own_option_length};
use crate::process::replace_with;
use crate::terraform::Engine;

pub fn completion_script(shell: &Shell) -> String {
    let definition = Cli::command();
    let options = definition
        .get_arguments()
        .filter_map(|option| option.get_long())
        .chain(["help"]);
    let options: Vec<String> = options.map(|name| format!("--{name}")).collect();
    let with_value = options
        .iter()
        .filter(|option| own_option_length(&[option.as_str(), ""]) == Some(2));
    let commands = definition.get_subcommands().map(clap::Command::get_name);
    let template = match shell {
        Shell::Bash => include_str!("tfsafe.bash"),
        Shell::Zsh => include_str!("tfsafe.zsh"),
        Shell::Fish => include_str!("tfsafe.fish"),
    };
    template
        .replace("@OPTIONS@", &options.join(" "))
        .replace(
            "@OPTIONS_WITH_VALUE@",
            &with_value.map(String::as_str).collect::<Vec<_>>().join(" "),
        )
        .replace("@COMMANDS@", &commands.collect::<Vec<_>>().join(" "))
}

/// Lets the engine complete `line`, less the options that it would not know.
pub fn complete_with_engine(line: &OsStr, arguments: &[OsString]) -> Result<u8> {
    let mut command =
        Engine::find(Options::default().engine().as_deref(), arguments)?.command(arguments);
    let line = line.to_string_lossy();
    let mut words: Vec<&str> = line.split(' ').collect();
    while let Some(length) =
        own_option_length(&words[1..]).filter(|length| 1 + length < words.len())
    {
        words.drain(1..=length);
        command
            .env("COMP_LINE", words.join(" "))
            .env_remove("COMP_POINT");
    }
    Err(replace_with(command))
}
