//! Which text is about a block that a secret can get to which tfsafe does not hold.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::mentions::Mentions;
use crate::locking::lock;
use crate::policy::Unread;
use crate::policy::providers::{REMOTE_STATE, STORE_LOG_CLUES};
use crate::run::context::RunContext;
use crate::run::parse::Event;
use crate::sources::Supplier;
use crate::terraform::Address;

const FAILED_ASSERTION: &str = "Test assertion failed";

pub struct Suspects {
    /// The blocks that receive such a secret, and will until the run ends.
    receivers: Mentions,
    /// Those whose block in a plan is suspected too, as `TYPE.NAME`.
    in_plans: FxHashSet<String>,
    /// The run can print an ephemeral value.
    has_ephemeral: bool,
    /// The engine reads data sources, and no plan will tell what it has read.
    reads_data: bool,
    /// It is a `plan` that is run as typed.
    is_unsaved_plan: bool,
    other_states: Vec<StateReader>,
    after_data_sources: OnceLock<Mentions>,
}

/// A `terraform_remote_state` whose outputs may have changed since they were recorded.
struct StateReader {
    /// `data.TYPE.NAME`
    name: String,
    /// The engine has said that it reads it.
    is_read_by_engine: AtomicBool,
    reached: OnceLock<Mentions>,
}

impl Suspects {
    /// `saves_plan`: what data sources read will be learnt before it is printed.
    pub fn find(context: &RunContext, saves_plan: bool) -> Self {
        let sources = &context.sources;
        let (invocation, held) = (&sources.invocation, lock(&sources.held));
        let (is_test, lacks_plan) = (
            invocation.is(&["test"]),
            context.gaps.has(|unread| unread == Unread::RemotePlan),
        );
        let reads_data = !saves_plan
            && !sources.collect_options.is_own_command
            && (is_test
                || lacks_plan
                || invocation.is(&["plan", "import"])
                || invocation.applies());
        let has_fresh_data = invocation.saved_file().is_some() && !lacks_plan;
        // Whether a receiver is suspected at all, and whether in a plan too.
        let suspicion = |supplier: &Supplier| match supplier {
            Supplier::Ephemeral(_) => Some(true),
            Supplier::Read(source) if reads_data && source.starts_with("data.") => {
                (!held.contains(source) || !has_fresh_data).then_some(!held.contains(source))
            }
            Supplier::Made(source)
                if reads_data && !held.contains(source) && (is_test || invocation.applies()) =>
            {
                Some(is_test)
            }
            _ => None,
        };
        let (mut receivers, mut in_plans, mut readers) =
            (Vec::new(), FxHashSet::default(), BTreeSet::new());
        let mut has_ephemeral = false;
        for (unkeyed, receiver) in sources.receivers.iter() {
            let address = Address::parse(unkeyed);
            has_ephemeral |= address.is_ephemeral();
            let suspicions = receiver.suppliers.iter().filter_map(suspicion);
            if let Some(is_in_plans) = suspicions.max().or(address.is_ephemeral().then_some(false))
            {
                receivers.push(unkeyed);
                in_plans.extend(is_in_plans.then(|| address.in_module().to_owned()));
            }
            if !saves_plan
                && address
                    .in_module()
                    .starts_with(&format!("data.{REMOTE_STATE}."))
            {
                readers.insert(address.in_module().to_owned());
            }
        }
        let reader = |name| StateReader {
            name,
            is_read_by_engine: AtomicBool::new(false),
            reached: OnceLock::new(),
        };
        Self {
            receivers: Mentions::of(receivers),
            in_plans,
            has_ephemeral,
            reads_data,
            is_unsaved_plan: reads_data && invocation.is(&["plan"]),
            other_states: readers.into_iter().map(reader).collect(),
            after_data_sources: OnceLock::new(),
        }
    }

    /// Whether any block receives such a secret, so that text which names none may show one.
    pub fn has_receivers(&self) -> bool {
        !self.receivers.is_empty()
    }

    /// The blocks that a data source can get to. Until the plan is read, any may have read a secret.
    pub fn after_data_sources(&self, context: &RunContext) -> &Mentions {
        self.after_data_sources.get_or_init(|| {
            let is_data = |address: &Address| address.in_module().starts_with("data.");
            Mentions::of(context.sources.receivers.flows.reached_from(is_data))
        })
    }

    pub fn is_about_a_receiver(&self, event: &Event, bytes: &[u8]) -> bool {
        match event {
            Event::Heading(address) => {
                !self.in_plans.is_empty()
                    && self.in_plans.contains(Address::parse(address).in_module())
            }
            Event::Diagnostic { summary, .. } if summary.starts_with(FAILED_ASSERTION) => true,
            // Any provider may log what it is handed, without a word of whose it is.
            Event::Log => {
                STORE_LOG_CLUES.iter().any(|clue| bytes.contains_str(clue))
                    || self.has_ephemeral && bytes.contains_str("provider.")
                    || self.receivers.are_in(bytes)
            }
            Event::Read if self.is_unsaved_plan => self.receivers.are_in(bytes),
            Event::Diagnostic { .. } | Event::Provisioner => self.receivers.are_in(bytes),
            _ => false,
        }
    }

    pub fn has_other_states(&self) -> bool {
        !self.other_states.is_empty()
    }

    pub fn note_read(&self, line: &[u8]) {
        for reader in self
            .other_states
            .iter()
            .filter(|reader| line.contains_str(&reader.name))
        {
            reader
                .is_read_by_engine
                .fetch_or(Mentions::of([&*reader.name]).are_in(line), Ordering::SeqCst);
        }
    }

    /// Reads the other states whose outputs `text` may show, and says whether any is still not known.
    /// Those of the text that is `coming` are read at the same time.
    pub fn lacks_other_state(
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
            let reached = || {
                Mentions::of(
                    sources
                        .receivers
                        .flows
                        .reached_from(|address| address.in_module() == reader.name),
                )
            };
            (is_in_use(reader) || self.reads_data && !lock(&sources.held).contains(&reader.name))
                && reader.reached.get_or_init(reached).are_in(text)
                && !sources.other_states.has_read(&reader.name)
        };
        let lacks_any = || {
            self.other_states
                .iter()
                .any(|reader| is_lacking(reader, text))
        };
        let to_read = |text: &[u8]| -> Vec<usize> {
            let readers = self
                .other_states
                .iter()
                .filter(|reader| is_in_use(reader) && is_lacking(reader, text));
            readers
                .flat_map(|reader| sources.other_states.untried(&reader.name))
                .collect()
        };
        if !to_read(text).is_empty() {
            context.masker.confirm(to_read(&[text, &coming()].concat()));
        }
        self.reads_data && lacks_any()
    }
}
