//! Chooses what to do.

use std::env;
use std::ffi::OsString;
use std::process::Command as Program;

use anyhow::{Context, Result, ensure};

use super::collecting::CommandInputs;
use super::commands::{
    MANUAL_ARGUMENT, complete_with_engine, completion_script, copy_unmasked, print_manual,
    print_version, run_add_mask, run_audit, run_diff, run_exec, run_mask, run_scan, run_secrets,
};
use super::options::{self, Cli, Command, Options, Request};
use super::output::{FAILURE, print};
use super::stand_in;
use crate::notice;
use crate::process::{
    Front, NotFound, SENTINEL_ARGUMENT, WORKER_ARGUMENT, replace_with, run_front, run_sentinel,
};
use crate::run::{self, salvager};
use crate::terraform::{Engine, Flag, Invocation, PromptAccess, invoked_as_engine};

const NOT_FOUND: u8 = 127;

pub fn run_command_line(arguments: Vec<OsString>) -> u8 {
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
        Some(SENTINEL_ARGUMENT) => {
            return Ok(run_sentinel(&arguments[1..], salvager).map_or(FAILURE, |()| 0));
        }
        Some(WORKER_ARGUMENT) => {
            let number = arguments.get(1).context("there is no front")?;
            return run_command(&arguments[2..], Some(Front::inherited(number)?));
        }
        Some(MANUAL_ARGUMENT) => return print_manual(),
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
        return complete_with_engine(&line, &arguments);
    }
    run_command(&arguments, None)
}

/// There is a `front` if this process is the worker of an `exec`.
fn run_command(arguments: &[OsString], front: Option<Front>) -> Result<u8> {
    let (cli, theirs) = match options::parse(arguments)? {
        Request::Help(text) => return print(&text).map(|()| 0),
        Request::Run(cli, theirs) => (cli, theirs),
    };
    let Cli {
        options,
        version,
        command,
    } = *cli;
    match command {
        _ if version => print_version(&options, theirs),
        Some(command) => own_command(command, options, theirs, front),
        None => engine_command(options, &Invocation::parse(theirs)),
    }
}

fn engine_command(options: Options, invocation: &Invocation) -> Result<u8> {
    if options.is_off()? || invocation.is_about_the_engine() {
        return unmasked(&options, &invocation.arguments);
    }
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

fn own_command(
    command: Command,
    options: Options,
    flags: Vec<OsString>,
    front: Option<Front>,
) -> Result<u8> {
    let is_off = options.is_off()?;
    let as_json = matches!(
        command,
        Command::Audit { json: true, .. } | Command::Diff { json: true, .. }
    );
    ensure!(
        !as_json || options.markdown.is_none(),
        "give --json or --markdown, not both"
    );
    let inputs = CommandInputs { options, flags };
    match command {
        Command::Mask { files } if is_off => copy_unmasked(&files),
        Command::Mask { files } => run_mask(inputs, &files),
        Command::Exec { program } => {
            let mut command = Program::new(&program[0]);
            command.args(&program[1..]);
            match front {
                _ if is_off => Err(replace_with(command)),
                None => run_front(),
                Some(front) => run_exec(inputs, &program, command, front),
            }
        }
        Command::Secrets { json } => run_secrets(&*inputs.with_state(PromptAccess::Stdin)?, json),
        Command::Scan { json, files } => run_scan(inputs, &files, json),
        Command::AddMask { runner } => {
            run_add_mask(runner, || inputs.with_state(PromptAccess::Stdin))
        }
        Command::Audit { json, plan } => run_audit(inputs, plan.as_deref(), json),
        Command::Diff { json, plan } => run_diff(inputs, &plan, json),
        Command::Completions { shell } => print(&completion_script(&shell)).map(|()| 0),
    }
}

fn unmasked(options: &Options, arguments: &[OsString]) -> Result<u8> {
    let engine = Engine::find(options.engine().as_deref(), arguments)?;
    Err(replace_with(engine.command(arguments)))
}
