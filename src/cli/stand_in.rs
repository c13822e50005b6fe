//! tfsafe as the engine of a program below `exec`. All arguments are the engine's, and the options are those of `exec`.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use super::options::Options;
use crate::process::replace_with;
use crate::run::{self, StdoutRule};
use crate::syntax::parse_json;
use crate::terraform::{Engine, Invocation};

const OPTIONS_VARIABLE: &str = "TFSAFE_INTERNAL_OPTIONS";

/// `options` has the environment and no file, and `layered` the files too.
pub fn hand_on(options: &Options, layered: &Options, command: &mut Command) -> Result<()> {
    let mut options = match options.settings {
        // The file may be a pipe, or be named from this folder.
        Some(_) => Options {
            settings: Some("/dev/null".into()),
            ..layered.clone()
        },
        None => options.clone(),
    };
    // The outer tfsafe has read these.
    options.mask_file.clear();
    options.files_read.clear();
    command.env(OPTIONS_VARIABLE, serde_json::to_string(&options)?);
    Ok(())
}

pub fn run(arguments: Vec<OsString>) -> Result<u8> {
    let invocation = Invocation::parse(arguments);
    let arguments = &invocation.arguments;
    let is_completing = env::var_os("COMP_LINE").is_some_and(|line| !line.is_empty());
    if Engine::is_called_back(arguments)
        || invocation.is_about_the_engine()
        || is_completing
        || Options::default().is_off()?
    {
        return Err(replace_with(
            Engine::find(None, arguments)?.command(arguments),
        ));
    }
    let handed = env::var(OPTIONS_VARIABLE).ok();
    let mut options: Options = handed.map_or(Ok(Options::default()), |text| parse_json(&text))?;
    options.add_files(options.files_for(invocation.folder()))?;
    let mut settings = options.into_settings()?;
    // The program has named the engine that it wants.
    settings.binary = None;
    // What the program asks for must be real, and `exec` masks it if it is printed.
    settings.stdout_rule = StdoutRule {
        masks_data: false,
        leaves_json_raw: true,
        is_stand_in: true,
    };
    run::terraform(settings, &invocation)
}
