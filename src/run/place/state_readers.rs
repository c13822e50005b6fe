//! Has another stack's state read when text that its outputs can reach is about to be printed.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;

use super::mentions::Mentions;
use crate::config::Link;
use crate::run::context::RunContext;
use crate::sources::{Sources, blocks_after};
use crate::syntax::Address;

#[derive(Default)]
pub struct StateReaders {
    readers: Vec<StateReader>,
    /// The engine reads data sources, and no plan will tell what it has read.
    reads_data: bool,
}

/// A `terraform_remote_state` whose outputs may have changed since they were recorded.
struct StateReader {
    /// `data.TYPE.NAME`
    name: Address,
    /// The engine has said that it reads it.
    is_read_by_engine: AtomicBool,
    reached: OnceLock<Mentions>,
}

impl StateReaders {
    pub fn find(sources: &Sources, reads_data: bool) -> Self {
        let addresses = sources.receivers.addresses();
        let readers = addresses.filter(|address| address.is_remote_state());
        let names: BTreeSet<String> = readers
            .map(|address| address.in_module().to_owned())
            .collect();
        let reader = |name| StateReader {
            name: Address::parse(name),
            is_read_by_engine: AtomicBool::new(false),
            reached: OnceLock::new(),
        };
        Self {
            readers: names.into_iter().map(reader).collect(),
            reads_data,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.readers.is_empty()
    }

    pub fn note_read(&self, line: &[u8]) {
        for reader in self
            .readers
            .iter()
            .filter(|reader| line.contains_str(reader.name.as_str()))
        {
            reader
                .is_read_by_engine
                .fetch_or(Mentions::of([&reader.name]).are_in(line), Ordering::SeqCst);
        }
    }

    /// Reads the other states whose outputs `text` may show, and says whether any is still not known.
    /// Those of the text that is `coming` are read at the same time.
    pub fn lack_any(
        &self,
        context: &RunContext,
        text: &[u8],
        coming: impl FnOnce() -> Vec<u8>,
    ) -> bool {
        let sources = &context.sources;
        // `-concise` drops the lines that tell of reads.
        let is_in_use = |reader: &StateReader| {
            reader.is_read_by_engine.load(Ordering::SeqCst)
                || self.reads_data && sources.invocation.has("concise")
        };
        let is_lacking = |reader: &StateReader, text: &[u8]| {
            let is_reader = |link: &Link| matches!(link, Link::Resource(from) if from.address.in_module() == reader.name.as_str());
            let reached = || Mentions::of(blocks_after(&sources.receivers.flows, is_reader));
            (is_in_use(reader)
                || self.reads_data && !sources.other_states.is_recorded(reader.name.as_str()))
                && reader.reached.get_or_init(reached).are_in(text)
                && !sources.other_states.has_read(reader.name.as_str())
        };
        let lacks_any = || self.readers.iter().any(|reader| is_lacking(reader, text));
        let to_read = |text: &[u8]| -> Vec<usize> {
            let readers = self
                .readers
                .iter()
                .filter(|reader| is_in_use(reader) && is_lacking(reader, text));
            readers
                .flat_map(|reader| sources.other_states.untried(reader.name.as_str()))
                .collect()
        };
        if !to_read(text).is_empty() {
            context.read_other_states(to_read(&[text, &coming()].concat()));
        }
        self.reads_data && lacks_any()
    }
}
