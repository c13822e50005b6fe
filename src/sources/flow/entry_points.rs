//! How a value gets into an argument, which tells how to make it sensitive.

use super::flows::Flows;
use super::place::TraceFlags;
use crate::config::Link;
use crate::syntax::Step;
use crate::terraform::Address;

// The flags of a trace.
const NONSENSITIVE: u8 = 2;
const REMOTE_STATE: u8 = 4;
const VARIABLE: u8 = 8;
const OTHER: u8 = 16;

#[derive(Clone, Copy)]
pub enum EntryPoint {
    Nonsensitive,
    RemoteState,
    Variable,
    /// It is a literal, or in a file that the configuration reads.
    Written,
    Other,
}

pub struct EntryPoints<'a> {
    flows: &'a Flows,
    flags: Vec<u8>,
}

impl<'a> EntryPoints<'a> {
    pub fn find(flows: &'a Flows) -> Self {
        let start = |(_, link)| match link {
            &Link::Unmarked => NONSENSITIVE,
            Link::Resource(from) if Address::parse(&from.address).is_remote_state() => REMOTE_STATE,
            Link::Named {
                is_root_variable: true,
                ..
            } => VARIABLE,
            Link::Marked | Link::Resource(_) | Link::Unseen | Link::Failed(_) => OTHER,
            _ => 0,
        };
        let traces = &flows.traces;
        let mut flags: Vec<u8> = traces.iter().map(start).collect();
        traces.spread(&mut flags, |link| match link {
            Link::Marked | Link::MarksOnly | Link::Omitted(_) | Link::Resource(_) => 0,
            _ => !0,
        });
        Self { flows, flags }
    }

    pub fn to(&self, address: &Address, path: &[Step]) -> EntryPoint {
        let flags = TraceFlags {
            flows: self.flows,
            by_trace: &self.flags,
        };
        let place = flags.arguments(address).at_steps(path);
        match place.flags() {
            flags if flags & NONSENSITIVE != 0 => EntryPoint::Nonsensitive,
            flags if flags & REMOTE_STATE != 0 => EntryPoint::RemoteState,
            flags if flags & OTHER != 0 || place.is_empty() => EntryPoint::Other,
            flags if flags & VARIABLE != 0 => EntryPoint::Variable,
            _ => EntryPoint::Written,
        }
    }
}
