//! The secrets of a run in progress: its sources, its inventory, and the ways to learn more.

use std::mem;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use anyhow::{Error, Result};
use bstr::ByteSlice;

use super::gaps::{self, BEFORE_START, Gaps, RunStage};
use super::nested::{Answer, InnerRuns, Message, OuterRun};
use super::settings::{ReviewOptions, Settings, StdoutRule};
use crate::files::Stamp;
use crate::inventory::{SharedSecrets, SharingProgress};
use crate::locking::lock;
use crate::notice;
use crate::policy::{Gap, GapKind, Policy, Report};
use crate::process::NotFound;
use crate::redact::{Masker, Stream};
use crate::review::print_legend;
use crate::sources::{
    Collected, EngineCalls, Purpose, QUERY_RESULT_CLUE, RecordReader, Sources, collect,
    report_on_json,
};
use crate::syntax::Address;
use crate::terraform::{Engine, HelperFailure, Invocation, PlanFile, PromptAccess};

pub struct RunContext {
    pub sources: Sources,
    pub masker: Arc<Masker>,
    /// How a helper call that has the user's attention may ask for something.
    pub access: PromptAccess,
    pub settings_files: Vec<PathBuf>,
    pub review: ReviewOptions,
    pub gaps: Gaps,
    pub stdout_rule: StdoutRule,
    outer_run: Option<OuterRun>,
    /// Held while values go from unconfirmed to known, so that no stream finds them in neither.
    confirming: Mutex<()>,
    pub(super) inner_runs: InnerRuns,
    /// The blocks of the repository's other stacks that get a secret which no file has.
    pub(super) unheld_in_other_stacks: Mutex<Vec<Address>>,
    pub(super) has_state: AtomicBool,
    /// Of a local state, when it was last read.
    pub(super) state_stamp: Mutex<Option<Stamp>>,
}

/// Stdin goes to a helper call only if the run itself will not read it.
fn access_for(sources: &Sources) -> PromptAccess {
    let invocation = &sources.invocation;
    if invocation.stdin_carries_data() {
        PromptAccess::TerminalDevice
    } else if invocation.asks_for_approval()
        || invocation.prompts_for_variables() && !sources.project.missing.is_empty()
    {
        PromptAccess::Terminal
    } else {
        PromptAccess::Stdin
    }
}

impl RunContext {
    /// Collects from all that is at hand. Without an `access`, the invocation decides it.
    pub fn gather(
        settings: Settings,
        invocation: Invocation,
        engine: Result<Engine, NotFound>,
        plan: Option<&PlanFile>,
        access: Option<PromptAccess>,
    ) -> Result<Arc<Self>> {
        let Collected {
            sources, report, ..
        } = collect(invocation, engine, settings.collect_options, plan)?;
        let access = access
            .filter(|_| !sources.invocation.stdin_carries_data())
            .unwrap_or_else(|| access_for(&sources));
        let context = Arc::new(Self {
            sources,
            masker: Masker::new(settings.policy, settings.output),
            access,
            settings_files: settings.files,
            stdout_rule: settings.stdout_rule,
            review: settings.review,
            gaps: Gaps::default(),
            outer_run: OuterRun::inherited(),
            confirming: Mutex::default(),
            inner_runs: InnerRuns::default(),
            unheld_in_other_stacks: Mutex::default(),
            has_state: AtomicBool::new(false),
            state_stamp: Mutex::default(),
        });
        let mut gaps = context.admit(report, GapKind::Input);
        gaps.extend(context.meet_outer_run());
        context.meet_all(&gaps, BEFORE_START)?;
        Ok(context)
    }

    /// `unread` is what has not been read if the report's secrets are too many to hold.
    pub fn learn_or_refuse(&self, report: Report, unread: GapKind, stage: RunStage) -> Result<()> {
        let gaps = self.admit(report, unread);
        self.tell_outer();
        self.meet_all(&gaps, stage)
    }

    /// Adds the report's secrets, and gives the gaps that are left.
    fn admit(&self, mut report: Report, unread: GapKind) -> Vec<Gap> {
        let mut gaps = mem::take(&mut report.gaps);
        let admitted = [
            self.admit_other_states(&mut gaps),
            self.masker.admit(report),
        ];
        gaps.extend(
            admitted
                .into_iter()
                .filter_map(Result::err)
                .map(|error| Gap::new(unread, error)),
        );
        gaps
    }

    fn meet_all(&self, gaps: &[Gap], stage: RunStage) -> Result<()> {
        gaps.iter().try_for_each(|gap| self.meet(gap, stage))
    }

    /// While the engine runs, nothing is refused.
    pub fn learn(&self, report: Report) {
        let _ = self.learn_or_refuse(report, GapKind::Record, RunStage::Running);
    }

    fn admit_other_states(&self, gaps: &mut Vec<Gap>) -> Result<()> {
        let _confirming = lock(&self.confirming);
        let Some(mut secrets) = self.sources.secrets_of_other_states() else {
            return Ok(());
        };
        gaps.append(&mut secrets.report.gaps);
        self.masker.admit(secrets.report)?;
        self.masker.set_unconfirmed(secrets.unconfirmed)
    }

    /// For a result that must cover every secret, printed or not.
    pub fn read_all_other_states(&self) {
        self.read_other_states(self.masker.redactor().unconfirmed.groups());
    }

    pub(super) fn read_other_states(&self, mut numbers: Vec<usize>) {
        if self.sources.collect_options.keeps_off_backends() {
            return;
        }
        numbers.sort_unstable();
        numbers.dedup();
        let folder = self.sources.invocation.folder();
        self.sources
            .other_states
            .read(&numbers, folder, &|location, address| {
                self.fetch(PromptAccess::None, |reader| {
                    let encryption = self.sources.decryption.of(address);
                    location.ask(&reader.0.helper()?, folder, encryption, "output -json")
                })
            });
        self.learn(Report::default());
    }

    /// The error is the refusal.
    pub fn meet(&self, gap: &Gap, stage: RunStage) -> Result<()> {
        let Sources {
            invocation,
            collect_options,
            ..
        } = &self.sources;
        self.gaps
            .meet(gap, stage, invocation, collect_options, |text| {
                self.mask(text)
            })
    }

    /// Whether a search that found nothing may have missed something, and the user has not allowed that.
    pub fn has_gaps(&self) -> bool {
        !self.sources.collect_options.allows_missing_state && self.gaps.has(|_| true)
    }

    /// Adds what another inventory holds. Nothing is refused.
    pub(super) fn learn_shared(&self, shared: impl IntoIterator<Item = SharedSecrets>) {
        let added = self.masker.change(|inventory| {
            shared
                .into_iter()
                .try_for_each(|one| inventory.add_shared(one))
        });
        if let Err(error) = added {
            let _ = self.meet(&Gap::new(GapKind::Record, error), RunStage::Running);
        }
        self.tell_outer();
    }

    /// `None` if that run is not to start.
    pub(super) fn answer_inner_run(&self, message: Message) -> Option<Answer> {
        match message {
            Message::Start { .. } if !self.inner_runs.admits_more() => None,
            Message::Start { stack, secrets } => {
                let own = self
                    .masker
                    .inspect(|inventory| inventory.share(&mut SharingProgress::default()));
                self.learn_shared([secrets]);
                Some(Answer {
                    secrets: own,
                    run_number: self.inner_runs.note_start(stack.map(PathBuf::from)),
                })
            }
            Message::More(secrets) => {
                self.learn_shared([secrets]);
                Some(Answer::default())
            }
        }
    }

    /// Below `exec`, a run that masks text needs the outer secrets too, since the program may cut that text
    /// before the outer tfsafe sees it. The commands that report on one stack only tell their own.
    fn meet_outer_run(&self) -> Option<Gap> {
        let outer_run = self.outer_run.as_ref()?;
        let Sources {
            invocation,
            collect_options,
            ..
        } = &self.sources;
        if matches!(collect_options.purpose, Purpose::Report | Purpose::Scan) {
            outer_run.tell(&self.masker);
            return None;
        }
        let mut stack = None;
        if collect_options.purpose == Purpose::Engine && invocation.can_print_state() {
            stack = invocation.folder().canonicalize().ok();
        }
        // Scripts hand the lines of `state list` on, and a word that is secret in another stack may be a name in this one.
        let lists_addresses = invocation.is(&["state list"]);
        let is_wanted = |text: &str| !lists_addresses || Policy::is_unlike_a_name(text);
        let error = outer_run.start(&self.masker, stack, is_wanted).err()?;
        Some(Gap::new(GapKind::Input, error))
    }

    pub(super) fn tell_outer(&self) {
        if let Some(outer_run) = &self.outer_run {
            outer_run.tell(&self.masker);
        }
    }

    /// Among the runs of an `exec`, one that has masked nothing can't speak for the others.
    pub(super) fn print_legend(&self) {
        let is_one_of_many = self.has_outer_run() || self.inner_runs.has_started();
        let legend = self.masker.redactor().options.legend.clone();
        if !is_one_of_many || legend.is_some_and(|legend| !legend.is_empty()) {
            print_legend(&self.masker);
        }
    }

    pub fn has_outer_run(&self) -> bool {
        self.outer_run.as_ref().is_some_and(OuterRun::is_listening)
    }

    pub fn learn_from_json(&self, text: &str) {
        let found = self.fetch(PromptAccess::None, |reader| {
            text.contains(QUERY_RESULT_CLUE)
                .then(|| reader.report_on_query_result(text))
        });
        if let Some(report) = found
            .flatten()
            .or_else(|| report_on_json(&self.sources, text))
        {
            self.learn(report);
        }
    }

    pub fn mask(&self, text: &str) -> String {
        Stream::mask(&self.masker.redactor(), text)
    }

    pub fn fetch<T>(&self, access: PromptAccess, read: impl FnOnce(RecordReader) -> T) -> T {
        let show = |question: &[u8]| notice::pass_on(&self.mask(&question.to_str_lossy()));
        read(RecordReader(EngineCalls {
            sources: &self.sources,
            access,
            show: &show,
        }))
    }

    /// Reads while the engine runs or has just ended: out of the reach of Ctrl-C, and only if that
    /// is refused, with the user's attention.
    pub fn fetch_late<T>(&self, read: impl Fn(RecordReader) -> Result<T>) -> Result<T> {
        match self.fetch(PromptAccess::None, &read) {
            Err(error) if error.is::<HelperFailure>() => self.fetch(self.access, &read),
            answer => answer,
        }
    }

    /// An error's text, with what the engine said about it, masked.
    pub fn explain(&self, error: &Error) -> String {
        gaps::explain(error, |text| self.mask(text))
    }
}
