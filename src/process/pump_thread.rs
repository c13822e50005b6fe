//! The thread that pumps one channel for one child.

use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tokio::sync::mpsc::UnboundedSender;

use super::channel::Outlet;
use super::holders::Holders;
use super::pump::{Filter, Pump, Stop};
use super::sentinel::Sentinel;
use super::supervisor::Report;
use crate::limits::STACK_BYTES;

/// How long a channel is read.
#[derive(Clone)]
pub enum Lifetime {
    /// Until the child has exited, whatever becomes of the destination.
    OfChild,
    /// Until all writers have closed it. If the destination is lost, they find it closed, as they
    /// would without tfsafe, but not while one of the `descendants` runs a program that `is_fragile`.
    OfWriters {
        descendants: Arc<Holders>,
        is_fragile: fn(&Path) -> bool,
        sentinel: Arc<Sentinel>,
    },
}

pub struct PumpThread {
    pub outlet: Outlet,
    pub lifetime: Lifetime,
    /// Becomes readable when the child has exited.
    pub exit: PipeReader,
    /// `None` once all that the child wrote has gone out.
    pub reports: Option<UnboundedSender<Report>>,
}

/// Drops all output. It takes the place of a filter that has panicked.
struct Discard;

impl Filter for Discard {
    fn push(&mut self, _: &[u8], _: &mut Vec<u8>) {}
}

impl PumpThread {
    pub fn start(mut self, mut filter: Box<dyn Filter>) -> io::Result<JoinHandle<()>> {
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || {
                if panic::catch_unwind(AssertUnwindSafe(|| self.run(&mut *filter))).is_err() {
                    send(&self.reports, Report::Panicked);
                    self.run(&mut Discard);
                }
                if let Lifetime::OfWriters { sentinel, .. } = &self.lifetime {
                    sentinel.close(self.outlet.output);
                }
            })
    }

    fn run(&mut self, filter: &mut dyn Filter) {
        let Outlet {
            output,
            reader,
            destination,
        } = &self.outlet;
        let must_drain = || match &self.lifetime {
            Lifetime::OfChild => true,
            Lifetime::OfWriters {
                descendants,
                is_fragile,
                ..
            } => descendants.any_runs(*is_fragile),
        };
        let mut pump = Pump::new(reader.as_fd(), Some(destination.as_fd()), &must_drain);
        let stop = pump.run(filter, Some(self.exit.as_fd()));
        let goes_on = stop == Stop::ChildExited && !matches!(self.lifetime, Lifetime::OfChild);
        if goes_on {
            pump.flush(filter);
        } else {
            pump.finish(filter);
        }
        if let Some(error) = pump.failure.take() {
            send(&self.reports, Report::Failed(*output, error));
        }
        if goes_on {
            send(&self.reports.take(), Report::StillOpen);
            pump.run(filter, None);
            pump.finish(filter);
        }
    }
}

fn send(reports: &Option<UnboundedSender<Report>>, report: Report) {
    if let Some(reports) = reports {
        let _ = reports.send(report);
    }
}
