//! Runs children with their output filtered, so that nothing that befalls tfsafe harms them.
//!
//! A child stays in our process group with our stdin, so prompts, Ctrl-Z and `/dev/tty` work as
//! they would without us.

use std::io::{self, stderr, stdout};
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};

use super::channel::{Channel, Output, is_same_file};
use super::log_file::LogFile;
use super::pump::{Filter, Pump};
use super::sentinel::Sentinel;
use super::supervisor::Supervisor;

/// Long enough for the runtime to look for signals once.
const SIGNAL_DELIVERY: Duration = Duration::from_millis(1);

pub struct Session {
    runtime: Runtime,
    channels: Vec<(Output, Channel)>,
    supervisor: Supervisor,
    log: Option<LogFile>,
}

/// Drops all output. It stands in for a filter that has panicked.
struct Discard;

impl Filter for Discard {
    fn push(&mut self, _: &[u8], _: &mut Vec<u8>) {}
}

impl Session {
    /// Unless `filters_stdout`, children write to our stdout directly. `scratch` is a folder to
    /// be removed when tfsafe ends, however it does.
    pub fn open(
        sentinel_name: &str,
        filters_stdout: bool,
        scratch: Option<&Path>,
        log: Option<LogFile>,
    ) -> Result<Self> {
        let mut channels = Vec::new();
        if filters_stdout {
            channels.push((Output::Stdout, Channel::to(stdout())?));
        }
        if !filters_stdout || !is_same_file(stdout(), stderr()) {
            channels.push((Output::Stderr, Channel::to(stderr())?));
        }
        let readers: Vec<_> = channels
            .iter()
            .map(|(_, channel)| &channel.reader)
            .collect();
        let folders = scratch.into_iter().chain(log.as_ref().map(LogFile::folder));
        let sentinel = Sentinel::start(sentinel_name, &readers, &Vec::from_iter(folders))
            .context("can't start the sentinel process")?;
        if let Some(log) = &log {
            channels.push((Output::Log, log.channel()?));
        }
        Ok(Self {
            log,
            ..Self::with(channels, sentinel)?
        })
    }

    fn with(channels: Vec<(Output, Channel)>, sentinel: Sentinel) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let supervisor = runtime.block_on(async { Supervisor::new(sentinel) })?;
        Ok(Self {
            runtime,
            channels,
            supervisor,
            log: None,
        })
    }

    /// Runs `command` to its end, and returns its exit code. `on_exit` has that before the filters finish.
    pub fn run(
        &mut self,
        mut command: Command,
        filter: impl Fn(Output) -> Box<dyn Filter>,
        on_exit: impl FnOnce(u8),
    ) -> Result<u8> {
        let Self {
            runtime,
            channels,
            supervisor,
            log,
        } = self;
        log.iter().for_each(|log| log.hand_to(&mut command));
        for (output, channel) in channels.iter().filter(|(output, _)| *output != Output::Log) {
            channel.keep_size();
            command.stderr(channel.writer.try_clone()?);
            if *output == Output::Stdout {
                command.stdout(channel.writer.try_clone()?);
            }
        }

        let (exited, running) = io::pipe()?;
        // A pump reports a panic here, and hangs up when it is done.
        let (report, mut reports) = mpsc::unbounded_channel();

        thread::scope(|scope| {
            let running = running;
            for (output, channel) in channels.iter() {
                let (source, destination) =
                    (channel.reader.as_fd(), Some(channel.destination.as_fd()));
                let mut pump = Pump {
                    source,
                    stop: Some(exited.as_fd()),
                    destination,
                    drains: true,
                };
                let (mut filter, report) = (filter(*output), report.clone());
                thread::Builder::new()
                    .stack_size(crate::limits::STACK_BYTES)
                    .spawn_scoped(scope, move || {
                        if panic::catch_unwind(AssertUnwindSafe(|| pump.run(&mut *filter))).is_err()
                        {
                            let _ = report.send(());
                            let _ = pump.run(&mut Discard);
                        }
                    })?;
            }
            drop(report);
            runtime.block_on(async {
                let (code, mut has_panicked) = supervisor.supervise(command, channels, &mut reports).await?;
                on_exit(code);
                drop(running);
                has_panicked |= supervisor.await_pumps(code, &mut reports).await;
                ensure!(!has_panicked, "output was withheld after an internal error; the program ended with exit code {code}");
                Ok(code)
            })
        })
    }

    /// Also by a signal that has come since the last child ended, which the next would never get.
    pub fn is_interrupted(&mut self) -> bool {
        let pending =
            async { tokio::time::timeout(SIGNAL_DELIVERY, self.supervisor.stop_request()).await };
        self.supervisor.is_interrupted |= self.runtime.block_on(pending).is_ok();
        self.supervisor.is_interrupted
    }

    /// Does blocking `work` between two children, unless a signal to stop comes first.
    pub fn unless_interrupted<T: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (done, result) = oneshot::channel();
        thread::spawn(move || done.send(work()));
        self.runtime.block_on(async {
            tokio::select! {
                () = self.supervisor.stop_request() => None,
                result = result => result.ok(),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    struct Panics;

    impl Filter for Panics {
        fn push(&mut self, _: &[u8], _: &mut Vec<u8>) {
            panic!("on purpose");
        }
    }

    #[test]
    fn a_panic_interrupts_the_child_once_and_shows_no_more_of_its_output() {
        let folder = tempfile::tempdir().unwrap();
        let shown = fs::File::create(folder.path().join("shown")).unwrap();
        let channels = vec![(Output::Stdout, Channel::to(shown).unwrap())];
        let mut command = Command::new("sh");
        command.current_dir(&folder).arg("-c").arg(
            "trap 'echo INT >> log' INT; echo unmasked; until [ -e log ]; do sleep 0.02; done
             seq 100000 && echo saved >> log",
        );
        let mut session = Session::with(channels, Sentinel::absent()).unwrap();
        let error = session
            .run(command, |_| Box::new(Panics), drop)
            .unwrap_err();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(error.to_string().starts_with("output was withheld"));
        assert_eq!((&*read("log"), &*read("shown")), ("INT\nsaved\n", ""));
    }
}
