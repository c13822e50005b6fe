//! The lab's servers, for as long as a test needs them.

use std::process::Command;
use std::sync::{Mutex, PoisonError};

use super::{Sandbox, project_path};

/// A port that a script has picked stays free until its server is up. Two scripts at once could
/// pick the same one, and a test would then talk to another test's server.
static STARTING: Mutex<()> = Mutex::new(());

pub struct Server {
    stop: Command,
}

impl Server {
    /// `kube`, or `cloud` for the AWS emulator and Vault. Its exports go into the sandbox.
    pub fn start(sandbox: &mut Sandbox, name: &str) -> Self {
        let program = project_path("tests/lab").join(name);
        let script = |verb: &str| format!("'{}' {verb} ../{name}", program.display());
        let server = Self {
            stop: sandbox.command(&script("stop")),
        };
        let _turn = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
        let exports = shlex::split(&sandbox.run(&script("start")).ok()).unwrap();
        for (name, value) in exports.iter().filter_map(|word| word.split_once('=')) {
            sandbox.set(name, value);
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.stop.status();
    }
}
