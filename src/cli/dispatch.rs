//! Chooses what to do.

use std::env;
use std::ffi::OsString;
use std::process::Command as Program;

use anyhow::{Result, ensure};

use super::as_plan::AsPlan;
use super::commands::{
    add_mask, audit, completions, diff, exec, manual, mask, scan, secrets, version,
};
use super::options::{self, Cli, Command, Options, Parsed};
use super::output::FAILURE;
use super::stand_in;
use crate::cli::output::print;
use crate::notice;
use crate::process::program::{NotFound, replace_with};
use crate::process::sentinel;
use crate::run::{self, salvager};
use crate::terraform::{Engine, Flag, Invocation, PromptAccess, invoked_as_engine};

const NOT_FOUND: u8 = 127;

pub fn run(arguments: Vec<OsString>) -> u8 {
    dispatch(arguments).unwrap_or_else(|error| {
        notice::say(format_args!("{error:#}"));
        if error.is::<NotFound>() {
            NOT_FOUND
        } else {
            FAILURE
        }
    })
}

fn dispatch(arguments: Vec<OsString>) -> Result<u8> {
    match arguments.first().and_then(|first| first.to_str()) {
        // Its stderr is not for writing, so there is no one to tell of an error.
        Some(sentinel::ARGUMENT) => {
            return Ok(sentinel::serve(&arguments[1..], salvager).map_or(FAILURE, |()| 0));
        }
        Some(manual::ARGUMENT) => return manual::run(),
        _ => {}
    }
    if run::is_stand_in() {
        return stand_in::run(arguments);
    }
    let asks_for_help = arguments == ["--help"] || arguments == ["-h"];
    if Engine::is_called_back(&arguments) || invoked_as_engine().is_some() && asks_for_help {
        return unmasked(&Options::default(), &arguments);
    }
    if let Some(line) = env::var_os("COMP_LINE").filter(|line| !line.is_empty()) {
        return completions::ask_engine(&line, &arguments);
    }
    let (cli, theirs) = match options::parse(&arguments)? {
        Parsed::Help(text) => return print(&text).map(|()| 0),
        Parsed::Run(cli, theirs) => (cli, theirs),
    };
    let Cli {
        options,
        version,
        command,
    } = *cli;
    match command {
        _ if version => version::run(&options, theirs),
        Some(command) => own_command(command, options, theirs),
        None if options.is_off()? => unmasked(&options, &theirs),
        None => engine_command(options, &Invocation::parse(theirs)),
    }
}

fn engine_command(options: Options, invocation: &Invocation) -> Result<u8> {
    let code = run::terraform(options.resolve(invocation.folder())?, invocation)?;
    let is_own = |flag: &&Flag| options::own_option_length(&[format!("--{}", flag.name)]).is_some();
    if code == FAILURE
        && let Some(flag) = invocation.flags.iter().find(is_own)
    {
        notice::say(format_args!(
            "--{0} is a tfsafe option, so it goes before the command: tfsafe --{0} {1}",
            flag.name, invocation.command
        ));
    }
    Ok(code)
}

fn own_command(command: Command, options: Options, flags: Vec<OsString>) -> Result<u8> {
    let is_off = options.is_off()?;
    let as_json = matches!(
        command,
        Command::Audit { json: true, .. } | Command::Diff { json: true, .. }
    );
    ensure!(
        !as_json || options.markdown.is_none(),
        "give --json or --markdown, not both"
    );
    let as_plan = AsPlan { options, flags };
    match command {
        Command::Mask { files } if is_off => mask::copy(&files),
        Command::Mask { files } => mask::run(as_plan, &files),
        Command::Exec { program } => {
            let mut command = Program::new(&program[0]);
            command.args(&program[1..]);
            if is_off {
                Err(replace_with(command))
            } else {
                exec::run(as_plan, &program, command)
            }
        }
        Command::Secrets { json } => secrets::run(&*as_plan.with_state(PromptAccess::Stdin)?, json),
        Command::Scan { json, files } => scan::run(as_plan, &files, json),
        Command::AddMask { runner } => {
            add_mask::run(runner, || as_plan.with_state(PromptAccess::Stdin))
        }
        Command::Audit { json, plan } => audit::run(as_plan, plan.as_deref(), json),
        Command::Diff { json, plan } => diff::run(as_plan, &plan, json),
        Command::Completions { shell } => print(&completions::script(&shell)).map(|()| 0),
    }
}

fn unmasked(options: &Options, arguments: &[OsString]) -> Result<u8> {
    let engine = Engine::find(options.engine().as_deref(), arguments)?;
    Err(replace_with(engine.command(arguments)))
}
