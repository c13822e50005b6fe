//! Runs children with their output filtered, so that nothing that befalls tfsafe harms them.
//!
//! A child stays in our process group with our stdin, so prompts, Ctrl-Z and `/dev/tty` work as
//! they would without us.

use std::io::{self, PipeReader, PipeWriter, stderr, stdout};
use std::mem;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result};
use filedescriptor::POLLIN;
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};

use super::channel::{Channel, Inlet, Outlet, Output, is_same_file};
use super::descriptors::hand_on;
use super::front::Front;
use super::holders::Holders;
use super::log_file::LogFile;
use super::pump::ready;
use super::pump_thread::{Lifetime, PumpThread};
use super::sentinel::Sentinel;
use super::signals::Signals;
use super::supervisor::{Observer, Report, Reports, Supervisor};

/// Long enough for the runtime to look for signals once.
const SIGNAL_DELIVERY: Duration = Duration::from_millis(1);

/// How the children's stdout gets to ours.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StdoutRoute {
    /// They write to ours.
    Direct,
    /// Through a filter. If our stderr is the same file, theirs shares the channel, since two would
    /// lose the order of lines.
    Filtered,
    /// Through a filter that never gets their stderr.
    FilteredAlone,
}

pub struct SessionOptions<'a> {
    pub sentinel_name: &'a str,
    pub stdout: StdoutRoute,
    /// A folder to be removed when tfsafe ends, however it does.
    pub scratch: Option<&'a Path>,
    pub log: Option<LogFile>,
    /// The process that the caller waits for, if this one masks on its behalf.
    pub front: Option<Front>,
}

pub struct Session {
    runtime: Runtime,
    inlets: Vec<Inlet>,
    outlets: Vec<Outlet>,
    supervisor: Supervisor,
    log: Option<LogFile>,
    front: Option<Front>,
}

/// How a child has ended.
#[derive(Debug)]
pub struct Ending {
    pub code: u8,
    /// A filter has panicked, and its output was dropped from then on.
    pub has_panicked: bool,
    /// The outputs that could not be written in full. A reader that has seen enough does not count.
    pub failures: Vec<(Output, io::Error)>,
    is_output_open: bool,
}

/// The pumps of one child.
struct Pumps {
    threads: Vec<JoinHandle<()>>,
    reports: Reports,
    /// Dropping it tells the pumps that the child has exited.
    running: Option<PipeWriter>,
}

/// What a child has started and left running, if anything.
pub struct Descendants {
    session: Session,
    pumps: Vec<JoinHandle<()>>,
    is_output_open: bool,
    /// They all inherit the other end of this pipe, so it ends when the last of them does.
    lifeline: PipeReader,
}

impl Session {
    pub fn open(options: SessionOptions) -> Result<Self> {
        let mut channels = Vec::new();
        if options.stdout != StdoutRoute::Direct {
            channels.push(Channel::to(Output::Stdout, stdout())?);
        }
        if options.stdout != StdoutRoute::Filtered || !is_same_file(stdout(), stderr()) {
            channels.push(Channel::to(Output::Stderr, stderr())?);
        }
        let mut folders = Vec::from_iter(options.scratch);
        if let Some(log) = &options.log {
            channels.push(log.channel()?);
            folders.push(log.folder());
        }
        let (inlets, outlets): (Vec<Inlet>, Vec<Outlet>) = channels
            .into_iter()
            .map(|channel| (channel.inlet, channel.outlet))
            .unzip();
        let sentinel = Sentinel::start(options.sentinel_name, &outlets, &folders)
            .context("can't start the sentinel process")?;
        Ok(Self {
            log: options.log,
            ..Self::with(inlets, outlets, sentinel, options.front)?
        })
    }

    fn with(
        inlets: Vec<Inlet>,
        outlets: Vec<Outlet>,
        sentinel: Sentinel,
        mut front: Option<Front>,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let relayed = front.as_mut().map(Front::relay_signals).transpose()?;
        let signals = runtime.block_on(async { Signals::listen(relayed) })?;
        Ok(Self {
            runtime,
            inlets,
            outlets,
            supervisor: Supervisor::new(sentinel, signals),
            log: None,
            front,
        })
    }

    /// Runs `command` to its end. It never finds its output closed, and what it leaves running is not
    /// listened to.
    pub fn run(&mut self, command: Command, observer: &dyn Observer) -> Result<Ending> {
        let outlets = self.outlets.iter().map(Outlet::try_clone);
        let outlets = outlets.collect::<io::Result<_>>()?;
        let mut pumps = Pumps::start(outlets, &Lifetime::OfChild, observer)?;
        let code = self.supervise(command, &mut pumps, observer)?;
        Ok(self.await_output(code, &mut pumps, observer))
    }

    /// Runs `command` to its end, and goes on filtering for what it leaves running. If one of our outputs
    /// is lost, they all find theirs closed, as soon as none of them runs a program that `is_fragile`.
    pub fn run_with_descendants(
        mut self,
        mut command: Command,
        observer: &dyn Observer,
        is_fragile: fn(&Path) -> bool,
    ) -> Result<(Ending, Descendants)> {
        let (lifeline, theirs) = io::pipe()?;
        hand_on(&mut command, theirs.into());
        // A descendant is known by holding our output or the lifeline. A program may redirect the
        // first or close the second for its children, but seldom does both.
        let writers = self.inlets.iter().map(|inlet| inlet.writer.as_fd());
        let lifetime = Lifetime::OfWriters {
            descendants: Arc::new(Holders::of(writers.chain([lifeline.as_fd()]))?),
            is_fragile,
            sentinel: Arc::clone(&self.supervisor.sentinel),
        };
        let mut pumps = Pumps::start(mem::take(&mut self.outlets), &lifetime, observer)?;
        let code = self.supervise(command, &mut pumps, observer)?;
        self.inlets.clear();
        let ending = self.await_output(code, &mut pumps, observer);
        let descendants = Descendants {
            session: self,
            pumps: pumps.threads,
            is_output_open: ending.is_output_open,
            lifeline,
        };
        Ok((ending, descendants))
    }

    fn supervise(
        &mut self,
        mut command: Command,
        pumps: &mut Pumps,
        observer: &dyn Observer,
    ) -> Result<u8> {
        if let Some(log) = &self.log {
            log.hand_to(&mut command);
        }
        for inlet in &self.inlets {
            inlet.keep_size();
            let writer = || inlet.writer.try_clone();
            match inlet.output {
                // A channel for stderr comes later, if there is one.
                Output::Stdout => _ = command.stdout(writer()?).stderr(writer()?),
                Output::Stderr => _ = command.stderr(writer()?),
                Output::Log => {}
            }
        }
        let reports = &mut pumps.reports;
        let supervision = self
            .supervisor
            .supervise(command, &self.inlets, reports, observer);
        self.runtime.block_on(supervision)
    }

    fn await_output(&mut self, code: u8, pumps: &mut Pumps, observer: &dyn Observer) -> Ending {
        pumps.running = None;
        let reports = &mut pumps.reports;
        self.runtime
            .block_on(self.supervisor.await_pumps(code, reports, observer));
        let mut ending = Ending {
            code,
            has_panicked: false,
            failures: Vec::new(),
            is_output_open: false,
        };
        for report in reports.received.drain(..) {
            match report {
                Report::Panicked => ending.has_panicked = true,
                Report::Failed(output, error) => ending.failures.push((output, error)),
                Report::StillOpen => ending.is_output_open = true,
            }
        }
        ending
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

impl Pumps {
    fn start(outlets: Vec<Outlet>, lifetime: &Lifetime, observer: &dyn Observer) -> Result<Self> {
        let (exit, running) = io::pipe()?;
        let (sender, incoming) = mpsc::unbounded_channel();
        let mut threads = Vec::new();
        for outlet in outlets {
            let filter = observer.filter(outlet.output);
            let thread = PumpThread {
                outlet,
                lifetime: lifetime.clone(),
                exit: exit.try_clone()?,
                reports: Some(sender.clone()),
            };
            threads.push(thread.start(filter)?);
        }
        Ok(Self {
            threads,
            reports: Reports {
                incoming,
                received: Vec::new(),
            },
            running: Some(running),
        })
    }
}

impl Descendants {
    /// Returns once they have all ended. If that is not at once, the front exits first, with `code`.
    pub fn wait(&mut self, code: u8) {
        let [have_ended] = ready([self.lifeline.as_fd()], POLLIN, Some(Duration::ZERO));
        if (self.is_output_open || !have_ended)
            && let Some(front) = self.session.front.take()
        {
            front.release(code);
        }
        for pump in self.pumps.drain(..) {
            let _ = pump.join();
        }
        let _ = io::copy(&mut self.lifeline, &mut io::sink());
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::process::Filter;

    struct Panics;

    impl Filter for Panics {
        fn push(&mut self, _: &[u8], _: &mut Vec<u8>) {
            panic!("on purpose");
        }
    }

    impl Observer for Panics {
        fn filter(&self, _: Output) -> Box<dyn Filter> {
            Box::new(Self)
        }
    }

    #[test]
    fn a_panic_interrupts_the_child_once_and_shows_no_more_of_its_output() {
        let folder = tempfile::tempdir().unwrap();
        let shown = fs::File::create(folder.path().join("shown")).unwrap();
        let Channel { inlet, outlet } = Channel::to(Output::Stdout, shown).unwrap();
        let mut command = Command::new("sh");
        command.current_dir(&folder).arg("-c").arg(
            "trap 'echo INT >> log' INT; echo unmasked; until [ -e log ]; do sleep 0.02; done
             seq 100000 && echo saved >> log",
        );
        let mut session =
            Session::with(vec![inlet], vec![outlet], Sentinel::absent(), None).unwrap();
        let ending = session.run(command, &Panics).unwrap();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(ending.has_panicked);
        assert_eq!((&*read("log"), &*read("shown")), ("INT\nsaved\n", ""));
    }
}
