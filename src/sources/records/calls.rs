//! Helper calls to the engine, in the folder of the run and with what that needs.

use std::ffi::OsString;

use anyhow::{Result, ensure};

use crate::process::NotFound;
use crate::sources::collector::Sources;
use crate::terraform::{Helper, PromptAccess};

#[derive(Clone, Copy)]
pub struct EngineCalls<'a> {
    pub sources: &'a Sources,
    pub access: PromptAccess,
    /// Shows what a credential helper asks.
    pub show: &'a dyn Fn(&[u8]),
}

impl<'a> EngineCalls<'a> {
    pub fn helper(&self) -> Result<Helper<'a>> {
        let Sources {
            engine,
            collect_options,
            is_cancelled,
            ..
        } = self.sources;
        ensure!(
            !self.sources.is_backend_off_limits(),
            "with --no-remote Terraform is not run, because it would contact the backend"
        );
        let engine = engine.as_ref().map_err(NotFound::clone)?;
        Ok(Helper {
            engine,
            access: self.access,
            timeout: collect_options.helper_timeout,
            is_cancelled,
            show: self.show,
        })
    }

    pub fn ask(&self, name: &str, more: &[OsString]) -> Result<String> {
        // Older engines reject variables here, so they are passed only where they are needed.
        let (helper, passes_variables) =
            (self.helper()?, self.sources.project.reads_variables_early);
        let call = more
            .first()
            .map_or(name.to_owned(), |flag| format!("{name} {}", flag.display()));
        let mut command = self.sources.invocation.derive(
            helper.engine,
            name,
            |flag| passes_variables && flag.is_variable(),
            more,
        );
        let _feeding = self.sources.hand_on_input(&mut command, passes_variables)?;
        helper.ask(&call, command)
    }
}
