//! The secrets that tfsafe does not hold in this run, and where they can arrive.

use std::sync::OnceLock;

use anyhow::anyhow;
use rustc_hash::FxHashSet;

use super::mentions::Mentions;
use super::state_readers::StateReaders;
use crate::config::{Link, Reference};
use crate::locking::lock;
use crate::policy::{BUILT_IN_TYPES, Gap, GapKind, identifies_resource};
use crate::run::context::RunContext;
use crate::sources::{Flows, Routes, Sources};
use crate::terraform::{Address, PromptAccess};

/// Which resources and data sources the engine makes or reads with no plan to tell what they hold.
enum Unplanned {
    None,
    These(FxHashSet<String>),
    All,
}

pub struct Suspects {
    unplanned: Unplanned,
    /// Of the secrets that are in no file: ephemeral ones, variables that are set elsewhere, and what
    /// the configuration computes from values that tfsafe does not know.
    never_held: Reached,
    /// Of each attribute that a schema might call sensitive, and of those that one does.
    at_most: OnceLock<Reached>,
    by_schema: OnceLock<Reached>,
    after_data_sources: OnceLock<Mentions>,
    pub state_readers: StateReaders,
}

/// Where some secrets can arrive.
pub struct Reached {
    /// In the configuration that is planned.
    pub routes: Routes,
    /// The secrets are new in this run, so no text that a state has can be one.
    pub is_new: bool,
    in_test_modules: Vec<Routes>,
    mentions: OnceLock<Mentions>,
}

impl Reached {
    fn find(sources: &Sources, is_new: bool, is_secret: impl Fn(&Link) -> bool) -> Self {
        let routes = |flows: &Flows| {
            let unheld = if is_new { &[] } else { &flows.unheld[..] };
            Routes::find_with(flows, unheld, &is_secret)
        };
        Self {
            routes: routes(&sources.receivers.flows),
            is_new,
            in_test_modules: sources.test_modules.iter().map(routes).collect(),
            mentions: OnceLock::new(),
        }
    }

    fn by_attributes(sources: &Sources, is_secret: impl Fn(&Reference) -> bool) -> Self {
        Self::find(
            sources,
            true,
            |link| matches!(link, Link::Resource(from) if is_secret(from)),
        )
    }

    pub fn blocks(&self, sources: &Sources) -> &Mentions {
        self.mentions.get_or_init(|| {
            let routes = [&self.routes].into_iter().chain(&self.in_test_modules);
            let all = routes.zip(all_flows(sources));
            let reached = all.flat_map(|(routes, flows)| routes.blocks(flows));
            let is_ephemeral =
                |address: &&str| !self.is_new && Address::parse(address).is_ephemeral();
            Mentions::of(reached.chain(sources.receivers.addresses().filter(is_ephemeral)))
        })
    }
}

fn all_flows(sources: &Sources) -> impl Iterator<Item = &Flows> {
    [&sources.receivers.flows]
        .into_iter()
        .chain(&sources.test_modules)
}

impl Suspects {
    /// `saves_plan`: what data sources read will be learnt before it is printed.
    pub fn find(context: &RunContext, saves_plan: bool) -> Self {
        let (sources, invocation) = (&context.sources, &context.sources.invocation);
        let lacks_plan = context.gaps.has(|unread| unread == GapKind::RemotePlan);
        let unplanned = if saves_plan || sources.collect_options.is_own_command() {
            Unplanned::None
        } else if let Some(blocks) = lock(&sources.blocks_with_unknowns)
            .clone()
            .filter(|_| invocation.applies())
        {
            Unplanned::These(blocks)
        } else if lacks_plan || invocation.applies() || invocation.is(&["import", "plan", "test"]) {
            Unplanned::All
        } else {
            Unplanned::None
        };
        Self {
            state_readers: match saves_plan {
                true => StateReaders::default(),
                false => StateReaders::find(sources, !matches!(unplanned, Unplanned::None)),
            },
            unplanned,
            never_held: Reached::find(sources, false, |link| match link {
                Link::Resource(from) => Address::parse(&from.address).is_ephemeral(),
                Link::Named {
                    name,
                    is_root_variable,
                } => *is_root_variable && sources.unseen_variables.contains(&**name),
                _ => false,
            }),
            at_most: OnceLock::new(),
            by_schema: OnceLock::new(),
            after_data_sources: OnceLock::new(),
        }
    }

    /// Whether the engine makes a plan that tfsafe will not see.
    pub fn has_unseen_plan(&self) -> bool {
        matches!(self.unplanned, Unplanned::All)
    }

    /// Whether any rendered plan of this run could show such a secret.
    pub fn may_be_in_plans(&self) -> bool {
        self.has_unseen_plan() || !self.never_held.routes.is_empty()
    }

    /// The blocks that a data source can get to. Until the plan is read, any may have read a secret.
    pub fn after_data_sources(&self, context: &RunContext) -> &Mentions {
        self.after_data_sources.get_or_init(|| {
            Mentions::of_all_after(&context.sources.receivers.flows, |link| {
                matches!(link, Link::Resource(from) if Address::parse(&from.address).is_data_source())
            })
        })
    }

    /// What `look` finds where such secrets arrive. The schemas are asked for only if they could change that.
    pub fn find_in<T>(
        &self,
        context: &RunContext,
        lacks_plan: bool,
        look: impl Fn(&Reached) -> Vec<T>,
    ) -> Vec<T> {
        let (sources, mut found) = (&context.sources, look(&self.never_held));
        let at_most = || Reached::by_attributes(sources, |from| self.may_be_secret(sources, from));
        let is_unplanned = lacks_plan || !matches!(self.unplanned, Unplanned::None);
        if is_unplanned
            && (self.by_schema.get().is_some()
                || !look(self.at_most.get_or_init(at_most)).is_empty())
        {
            found.extend(look(
                self.by_schema.get_or_init(|| self.ask_schemas(context)),
            ));
        }
        found
    }

    fn may_be_secret(&self, sources: &Sources, from: &Reference) -> bool {
        let address = Address::parse(&from.address);
        let kind = address.resource_type();
        let is_planned =
            matches!(&self.unplanned, Unplanned::These(blocks) if !blocks.contains(&*from.address));
        // `count.index`, `terraform.workspace` and the like name no resource.
        let is_resource = all_flows(sources).any(|flows| flows.blocks.contains_key(&from.address));
        is_resource
            && !is_planned
            && !address.is_ephemeral()
            && !BUILT_IN_TYPES.contains(&kind)
            && !identifies_resource(kind, &from.steps)
    }

    fn ask_schemas(&self, context: &RunContext) -> Reached {
        let sources = &context.sources;
        let links = all_flows(sources).flat_map(|flows| flows.traces.iter());
        let addresses = links.filter_map(|(_, link)| match link {
            Link::Resource(from) if self.may_be_secret(sources, from) => {
                Some(Address::parse(&from.address))
            }
            _ => None,
        });
        let addresses: Vec<Address> = addresses.collect();
        let kinds: Vec<&str> = addresses.iter().map(Address::kind).collect();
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
        let is_open = |from: &Reference| {
            let marks = schemas
                .as_ref()?
                .of_type(Address::parse(&from.address).kind())
                .ok()?;
            Some(
                from.steps
                    .iter()
                    .fold(marks.clone(), |marks, step| marks.below(step))
                    .is_empty(),
            )
        };
        Reached::by_attributes(sources, |from| {
            let is_marked = || all_flows(sources).any(|flows| flows.dropped_marks.contains(from));
            self.may_be_secret(sources, from) && (is_open(from) != Some(true) || is_marked())
        })
    }
}
