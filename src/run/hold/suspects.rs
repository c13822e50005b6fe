//! Which text is about a resource that receives a secret which tfsafe does not hold.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::locking::lock;
use crate::policy::providers::STORE_LOG_CLUES;
use crate::redact::view::map::plain_text;
use crate::run::parse::Event;
use crate::sources::{Sources, Supplier};
use crate::terraform::Address;

const FAILED_ASSERTION: &str = "Test assertion failed";

pub struct Suspects {
    /// How a diagnostic, a provisioner's line or a log entry names each of them.
    mentions: Vec<String>,
    /// Those whose block in a plan is suspected too, as `TYPE.NAME`.
    in_plans: FxHashSet<String>,
    /// The run can print an ephemeral value.
    has_ephemeral: bool,
}

impl Suspects {
    /// `saves_plan`: what data sources read will be learnt before it is printed.
    pub fn find(sources: &Sources, saves_plan: bool) -> Self {
        let (invocation, receivers, held) =
            (&sources.invocation, &sources.receivers, lock(&sources.held));
        let is_test = invocation.is(&["test"]);
        let reads_data = !saves_plan
            && !sources.requests.is_own_command
            && (is_test || invocation.is(&["plan", "import"]) || invocation.applies());
        let has_fresh_data = invocation.saved_file().is_some();
        let mut suspects = Self {
            mentions: Vec::new(),
            in_plans: FxHashSet::default(),
            has_ephemeral: false,
        };
        for (address, receiver) in receivers.iter() {
            let address = Address::parse(address);
            let name = address.in_module();
            // Whether it is suspected at all, and whether in a plan too.
            let suspicion = |supplier: &Supplier| match supplier {
                Supplier::Ephemeral(_) => Some(true),
                Supplier::Read(source) if reads_data && source.starts_with("data.") => {
                    (!held.contains(source) || !has_fresh_data).then_some(!held.contains(source))
                }
                Supplier::OtherState(source, _)
                    if reads_data
                        && !held.contains(source)
                        && !sources.other_states.has_read(receivers, source) =>
                {
                    Some(true)
                }
                Supplier::Made(source)
                    if reads_data
                        && !held.contains(source)
                        && (is_test || invocation.applies()) =>
                {
                    Some(is_test)
                }
                _ => None,
            };
            let is_ephemeral = name.starts_with("ephemeral.");
            suspects.has_ephemeral |= is_ephemeral;
            let suspicions = receiver.suppliers.iter().filter_map(suspicion);
            if let Some(is_in_plans) = suspicions.max().or(is_ephemeral.then_some(false)) {
                suspects.add(name, is_in_plans);
            }
        }
        suspects
    }

    fn add(&mut self, name: &str, is_in_plans: bool) {
        match name.rsplit('.').collect::<Vec<_>>()[..] {
            [provider, "provider"] => self.mentions.extend([
                format!("provider \"{provider}\""),
                format!("/{provider}\"]"),
                format!("with {provider}_"),
                format!(".{provider}_"),
                format!("provider-{provider}"),
            ]),
            [_, "output"] => {}
            [label, kind, ..] => self.mentions.extend([
                format!("{kind}.{label}"),
                format!("\"{kind}\" \"{label}\""),
                format!("_type={kind}"),
            ]),
            _ => {}
        }
        self.in_plans.extend(is_in_plans.then(|| name.to_owned()));
    }

    pub fn has_block(&self, address: &str) -> bool {
        !self.in_plans.is_empty() && self.in_plans.contains(Address::parse(address).in_module())
    }

    pub fn is_about_one(&self, event: &Event, bytes: &[u8]) -> bool {
        let is_mentioned = || {
            let text = plain_text(bytes);
            let is_whole = |mention: &String, at: usize| {
                mention.ends_with(['_', '"', ']'])
                    || text
                        .get(at + mention.len())
                        .is_none_or(|&next| !next.is_ascii_alphanumeric() && next != b'_')
            };
            self.mentions
                .iter()
                .any(|mention| text.find_iter(mention).any(|at| is_whole(mention, at)))
        };
        match event {
            Event::Diagnostic { summary, .. } if summary.starts_with(FAILED_ASSERTION) => true,
            // Any provider may log what it is handed, without a word of whose it is.
            Event::Log => {
                STORE_LOG_CLUES.iter().any(|clue| bytes.contains_str(clue))
                    || self.has_ephemeral && bytes.contains_str("provider.")
                    || !self.mentions.is_empty() && is_mentioned()
            }
            Event::Diagnostic { .. } | Event::Provisioner => {
                !self.mentions.is_empty() && is_mentioned()
            }
            _ => false,
        }
    }
}
