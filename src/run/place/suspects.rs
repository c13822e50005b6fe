//! The secrets that tfsafe does not hold in this run, and where they can arrive.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::anyhow;
use rustc_hash::FxHashSet;

use super::mentions::Mentions;
use super::state_readers::StateReaders;
use crate::config::{Link, Reference};
use crate::locking::lock;
use crate::policy::{BUILT_IN_TYPES, Gap, GapKind, identifies_resource};
use crate::run::context::RunContext;
use crate::sources::{
    Exposures, Flags, Flows, Sources, Taint, blocks_after, blocks_with_unheld_secrets,
};
use crate::syntax::Address;
use crate::terraform::PromptAccess;

/// Which resources and data sources the engine makes or reads with no plan to tell what they hold.
enum Unplanned {
    None,
    These(FxHashSet<String>),
    All,
}

pub struct Suspects {
    unplanned: Unplanned,
    /// Of the secrets that no file has: ephemeral ones, variables that are set elsewhere, and what the
    /// configuration computes from values that tfsafe does not know.
    unheld: OnceLock<Arrivals>,
    /// Also of each unplanned attribute that a schema might call sensitive.
    at_most: OnceLock<Arrivals>,
    /// Also of those that a schema does.
    by_schema: OnceLock<Arrivals>,
    /// Of the secrets that the records so far mark.
    recorded: Mutex<Option<Arc<Exposures>>>,
    after_data_sources: OnceLock<Mentions>,
    pub state_readers: StateReaders,
}

/// Where some secrets can arrive.
pub struct Arrivals {
    /// In the configuration that is planned.
    pub exposures: Exposures,
    in_test_modules: Vec<Taint>,
    of_unheld: OnceLock<Mentions>,
    of_new: OnceLock<Mentions>,
}

impl Arrivals {
    fn find(sources: &Sources, is_new_secret: impl Fn(&Reference) -> bool) -> Self {
        let flags_of = |from: &Reference| {
            if is_new_secret(from) {
                Flags::PRESENT | Flags::NEW
            } else {
                Flags::empty()
            }
        };
        let taint = |flows| Taint::with_secrets(flows, flags_of);
        Self {
            exposures: Exposures::new(taint(&sources.receivers.flows)),
            in_test_modules: sources.test_modules.iter().map(taint).collect(),
            of_unheld: OnceLock::new(),
            of_new: OnceLock::new(),
        }
    }

    /// `Flags::UNHELD` and `Flags::NEW`, for the kinds of secret whose blocks `is_about` holds for.
    pub fn in_text(&self, context: &RunContext, is_about: impl Fn(&Mentions) -> bool) -> Flags {
        let taints = || self.in_test_modules.iter().chain([&*self.exposures.taint]);
        let of_unheld = self.of_unheld.get_or_init(|| {
            let elsewhere = lock(&context.unheld_in_other_stacks);
            Mentions::of(
                taints()
                    .flat_map(blocks_with_unheld_secrets)
                    .chain(&*elsewhere),
            )
        });
        let of_new = self
            .of_new
            .get_or_init(|| Mentions::of(taints().flat_map(|taint| taint.blocks_with(Flags::NEW))));
        let mut flags = Flags::empty();
        flags.set(Flags::UNHELD, is_about(of_unheld));
        flags.set(Flags::NEW, is_about(of_new));
        flags
    }
}

fn all_flows(sources: &Sources) -> impl Iterator<Item = &Arc<Flows>> {
    sources
        .test_modules
        .iter()
        .chain([&sources.receivers.flows])
}

impl Suspects {
    /// `saves_plan`: what data sources read will be learnt before it is printed.
    pub fn find(context: &RunContext, saves_plan: bool) -> Self {
        let sources = &context.sources;
        let invocation = &sources.invocation;
        let lacks_plan = context.gaps.has(|unread| unread == GapKind::RemotePlan);
        let unplanned = if saves_plan || sources.collect_options.is_own_command() {
            Unplanned::None
        } else if invocation.applies()
            && let Some(blocks) = lock(&sources.blocks_with_unknowns).clone()
        {
            Unplanned::These(blocks)
        } else if lacks_plan || invocation.applies() || invocation.is(&["import", "plan", "test"]) {
            Unplanned::All
        } else {
            Unplanned::None
        };
        let state_readers = if saves_plan {
            StateReaders::default()
        } else {
            StateReaders::find(sources, !matches!(unplanned, Unplanned::None))
        };
        Self {
            unplanned,
            unheld: OnceLock::new(),
            at_most: OnceLock::new(),
            by_schema: OnceLock::new(),
            recorded: Mutex::default(),
            after_data_sources: OnceLock::new(),
            state_readers,
        }
    }

    /// Whether the engine makes a plan that tfsafe will not see.
    pub fn has_unseen_plan(&self) -> bool {
        matches!(self.unplanned, Unplanned::All)
    }

    /// Whether a record has told all that this run reads or makes, or will before it is printed.
    pub fn is_all_planned(&self) -> bool {
        matches!(self.unplanned, Unplanned::None)
    }

    /// The blocks that a data source can get to. Until the plan is read, any may have read a secret.
    pub fn after_data_sources(&self, context: &RunContext) -> &Mentions {
        let is_data_source = |link: &Link| match link {
            Link::Resource(from) => from.address.is_data_source(),
            _ => false,
        };
        self.after_data_sources.get_or_init(|| {
            Mentions::of(blocks_after(
                &context.sources.receivers.flows,
                is_data_source,
            ))
        })
    }

    /// What `look` finds where such secrets arrive. The schemas are asked for only if they could change that.
    pub fn find_in<T: PartialEq>(
        &self,
        context: &RunContext,
        lacks_plan: bool,
        look: impl Fn(&Arrivals) -> Vec<T>,
    ) -> Vec<T> {
        let sources = &context.sources;
        let unheld = || Arrivals::find(sources, |_| false);
        let at_most = || self.arrivals(sources, |_| true);
        let is_unplanned = lacks_plan || !matches!(self.unplanned, Unplanned::None);
        if is_unplanned && let Some(by_schema) = self.by_schema.get() {
            return look(by_schema);
        }
        let certain = look(self.unheld.get_or_init(unheld));
        if !is_unplanned || look(self.at_most.get_or_init(at_most)) == certain {
            return certain;
        }
        look(self.by_schema.get_or_init(|| self.ask_schemas(context)))
    }

    /// Whether it is certain that no secret can reach `path` of this instance, whether tfsafe holds it or not.
    pub fn is_unreached(&self, sources: &Sources, address: &Address, path: &[&str]) -> bool {
        let recorded = self.recorded(&sources.receivers.flows);
        let is_near = |exposures: &Exposures| exposures.is_near(address, path);
        let by_schema = self.by_schema.get();
        recorded.own_arguments(address).is_some()
            && !is_near(&recorded)
            && !by_schema.is_some_and(|arrivals| is_near(&arrivals.exposures))
    }

    /// Whether this one `setting` can have got to `path` of this instance.
    pub fn may_bring(
        &self,
        sources: &Sources,
        address: &Address,
        path: &[&str],
        setting: &str,
    ) -> bool {
        let recorded = self.recorded(&sources.receivers.flows);
        recorded.own_arguments(address).is_none()
            || !self.is_unreached(sources, address, path)
                && recorded.may_bring(address, path, setting)
    }

    fn recorded(&self, flows: &Arc<Flows>) -> Arc<Exposures> {
        let mut recorded = lock(&self.recorded);
        recorded.take_if(|earlier| !Arc::ptr_eq(&earlier.taint.marks, &flows.marks()));
        let find = || Arc::new(Exposures::new(Taint::new(flows)));
        Arc::clone(recorded.get_or_insert_with(find))
    }

    /// Whether this run may read or make the attribute, with no plan to tell it.
    fn is_unplanned(&self, sources: &Sources, from: &Reference) -> bool {
        let address = &from.address;
        let is_planned = match &self.unplanned {
            Unplanned::These(blocks) => !blocks.contains(address.unkeyed()),
            Unplanned::None | Unplanned::All => false,
        };
        // `count.index`, `terraform.workspace` and the like name no resource.
        let is_resource = all_flows(sources).any(|flows| flows.block(address).is_some());
        is_resource && !is_planned && !address.is_ephemeral()
    }

    /// Where the unplanned secrets arrive, given which attributes a schema `marks`.
    fn arrivals(&self, sources: &Sources, marks: impl Fn(&Reference) -> bool) -> Arrivals {
        Arrivals::find(sources, |from| {
            let has_dropped_mark = all_flows(sources).any(|one| one.dropped_marks.contains(from));
            self.is_unplanned(sources, from)
                && (has_dropped_mark || may_be_in_schema(from) && marks(from))
        })
    }

    fn ask_schemas(&self, context: &RunContext) -> Arrivals {
        let sources = &context.sources;
        let links = all_flows(sources).flat_map(|flows| flows.traces.iter());
        let kinds = Vec::from_iter(links.filter_map(|(_, link)| match link {
            Link::Resource(from) if self.is_unplanned(sources, from) && may_be_in_schema(from) => {
                Some(from.address.kind())
            }
            _ => None,
        }));
        let warn = |error| {
            let cause =
                anyhow!("{error}, so more of the values that this run reads or creates are masked");
            context.learn(Gap::new(GapKind::Schema, cause).into());
        };
        let schemas = context.fetch(PromptAccess::None, |reader| reader.schemas(&kinds));
        let schemas = schemas.map_err(warn).ok();
        let lacking = kinds
            .iter()
            .find_map(|kind| schemas.as_ref()?.of_type(kind).err());
        lacking.into_iter().for_each(warn);
        self.arrivals(sources, |from| {
            let kind = from.address.kind();
            let marks = schemas.as_ref().and_then(|all| all.of_type(kind).ok());
            marks.is_none_or(|marks| marks.touches(&from.steps))
        })
    }
}

/// Whether a provider's schema could call the attribute sensitive.
fn may_be_in_schema(from: &Reference) -> bool {
    let kind = from.address.resource_type();
    !BUILT_IN_TYPES.contains(&kind) && !identifies_resource(kind, &from.steps)
}
