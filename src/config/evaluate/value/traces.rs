//! What flows where: a graph whose edges lead from a value to its inputs.

use std::hash::BuildHasher;
use std::iter;
use std::ops::{BitOr, Range};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::syntax::Address;

/// How many steps back the names of a value are gathered.
const MOST_NAME_STEPS: usize = 64;
/// A shorter text, such as a separator, is shared by values that have nothing in common.
const SHORTEST_TRACED: usize = 3;
/// Texts that start alike for this many bytes are taken for one.
const LONGEST_COMPARED: usize = 4096;

/// A node of the graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Trace(u32);

impl Trace {
    pub const NONE: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Some of the traces of one graph.
#[derive(Debug)]
pub struct TraceSet(Vec<bool>);

impl TraceSet {
    pub fn has(&self, trace: Trace) -> bool {
        self.0[trace.index()]
    }

    pub fn has_any(&self, traces: [Trace; 2]) -> bool {
        traces.into_iter().any(|trace| self.has(trace))
    }
}

/// A resource, data source or ephemeral resource, and the attribute that is read from it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    /// With its modules, and without instance keys.
    pub address: Arc<Address>,
    /// The attribute and the keys below it. Empty for the whole resource.
    pub steps: Vec<String>,
}

/// How a value comes from its inputs.
pub enum Link {
    /// A text in the configuration, a variable or a file. Equal texts have one trace.
    Text,
    /// Its inputs are the resource's arguments, which it may repeat.
    Resource(Arc<Reference>),
    /// `sensitive()`, or a variable or output that is marked.
    Marked,
    /// `nonsensitive()`.
    Unmarked,
    /// A variable, local or output.
    Named {
        name: Arc<str>,
        is_root_variable: bool,
    },
    /// `terraform.workspace`.
    Workspace,
    /// It is one of them.
    Same,
    /// It is a member of it: one that the configuration names, or one that a loop or an index comes to.
    Member { is_named: bool },
    /// They went into it.
    Made,
    /// It tells of them, and holds none of their text: a hash, or the key of a member.
    About,
    /// A condition, an index or a length: Terraform passes on only its marks.
    MarksOnly,
    /// It is not there now, but may have been in an earlier run: `var.key` in `false ? var.key : ""`.
    Omitted,
    /// It comes from where tfsafe can't see: a module that is not installed, or a cycle.
    Unseen,
    /// It could not be evaluated, for this reason.
    Failed(Arc<anyhow::Error>),
}

impl Link {
    /// Whether the value is made of its inputs, and not only chosen by them or in their stead.
    pub fn is_data_flow(&self) -> bool {
        !matches!(self, Self::MarksOnly | Self::Omitted)
    }

    /// As `is_data_flow`, but a resource's attribute is where the flow starts.
    pub fn is_data_flow_in_expressions(&self) -> bool {
        self.is_data_flow() && !matches!(self, Self::Resource(_))
    }

    /// A number for each link that says nothing without its inputs. Equal ones over the same inputs
    /// are one node, so that a loop does not make the graph grow.
    fn identity(&self) -> Option<usize> {
        Some(match self {
            Self::Same => 0,
            Self::Member { is_named: false } => 1,
            Self::Member { is_named: true } => 2,
            Self::Made => 3,
            Self::About => 4,
            Self::MarksOnly => 5,
            Self::Omitted => 6,
            _ => return None,
        })
    }

    /// Whether a value that starts here may turn out to be secret.
    fn may_start_secret(&self) -> bool {
        match self {
            Self::Resource(_) | Self::Marked | Self::Unmarked | Self::Unseen | Self::Failed(_) => {
                true
            }
            Self::Named {
                is_root_variable, ..
            } => *is_root_variable,
            _ => false,
        }
    }
}

struct Node {
    link: Link,
    /// Where its inputs are in `Traces::edges`.
    inputs: Range<u32>,
    /// The nearest `Link::Failed` that goes into it.
    failure: Trace,
    may_be_secret: bool,
}

/// The graph. Every input is older than the trace that it goes into, but for those of a resource.
pub struct Traces {
    nodes: Vec<Node>,
    edges: Vec<Trace>,
    /// The nodes with one or two inputs.
    by_identity: FxHashMap<(usize, [Trace; 2]), Trace>,
    by_text: FxHashMap<u64, Trace>,
    by_reference: FxHashMap<Arc<Reference>, Trace>,
}

impl Default for Traces {
    fn default() -> Self {
        let none = Node {
            link: Link::Same,
            inputs: 0..0,
            failure: Trace::NONE,
            may_be_secret: false,
        };
        Self {
            nodes: vec![none],
            edges: Vec::new(),
            by_identity: FxHashMap::default(),
            by_text: FxHashMap::default(),
            by_reference: FxHashMap::default(),
        }
    }
}

/// Building.
impl Traces {
    pub fn add(&mut self, link: Link, input: Trace) -> Trace {
        self.add_all(link, [input])
    }

    pub fn add_all(&mut self, link: Link, inputs: impl IntoIterator<Item = Trace>) -> Trace {
        let first = self.edges.len();
        for input in inputs {
            // A literal has no marks to pass on, and was no secret when it was there.
            let counts = input != Trace::NONE && (link.is_data_flow() || self.may_be_secret(input));
            if counts
                && !self.edges[first..]
                    .iter()
                    .rev()
                    .take(2)
                    .any(|last| *last == input)
            {
                self.edges.push(input);
            }
        }
        let next = Trace(self.nodes.len() as u32);
        let known = match (link.identity(), &self.edges[first..]) {
            (Some(_), []) => Trace::NONE,
            (Some(_), &[only]) if matches!(link, Link::Same) => only,
            (Some(identity), &[only]) => *self
                .by_identity
                .entry((identity, [only; 2]))
                .or_insert(next),
            (Some(identity), &[a, b]) => {
                *self.by_identity.entry((identity, [a, b])).or_insert(next)
            }
            _ => next,
        };
        if known != next {
            self.edges.truncate(first);
            return known;
        }
        let inputs = self.edges[first..]
            .iter()
            .map(|input| &self.nodes[input.index()]);
        let mut failures = inputs.clone().map(|input| input.failure);
        let failure = match link {
            Link::Failed(_) => next,
            _ if !link.is_data_flow() => Trace::NONE,
            _ => failures.find(|one| *one != Trace::NONE).unwrap_or_default(),
        };
        let may_be_secret =
            link.may_start_secret() || inputs.clone().any(|input| input.may_be_secret);
        self.nodes.push(Node {
            link,
            inputs: first as u32..self.edges.len() as u32,
            failure,
            may_be_secret,
        });
        next
    }

    pub fn join(&mut self, first: Trace, second: Trace) -> Trace {
        if first == Trace::NONE || self.is_join_with(second, first) {
            second
        } else if second == Trace::NONE || self.is_join_with(first, second) {
            first
        } else {
            self.add_all(Link::Same, [first, second])
        }
    }

    fn is_join_with(&self, join: Trace, input: Trace) -> bool {
        let is_join = matches!(self.link(join), Link::Same);
        join == input || is_join && self.inputs(join).take(2).any(|own| own == input)
    }

    pub fn of_text(&mut self, text: &str) -> Trace {
        if text.len() < SHORTEST_TRACED {
            return Trace::NONE;
        }
        let hash = FxBuildHasher.hash_one(&text.as_bytes()[..text.len().min(LONGEST_COMPARED)]);
        if let Some(known) = self.by_text.get(&hash) {
            return *known;
        }
        let trace = self.add(Link::Text, Trace::NONE);
        self.by_text.insert(hash, trace);
        trace
    }

    pub fn of_reference(&mut self, reference: &Arc<Reference>) -> Trace {
        if let Some(known) = self.by_reference.get(reference) {
            return *known;
        }
        let trace = self.add(Link::Resource(Arc::clone(reference)), Trace::NONE);
        self.by_reference.insert(Arc::clone(reference), trace);
        trace
    }

    /// Ends the building, by giving each resource's attribute the input that `arguments` finds for it.
    pub fn finish(&mut self, mut arguments: impl FnMut(&mut Self, &Reference) -> Trace) {
        for (reference, trace) in std::mem::take(&mut self.by_reference) {
            let input = arguments(self, &reference);
            let at = self.edges.len() as u32;
            self.edges.push(input);
            self.nodes[trace.index()].inputs = at..at + 1;
        }
        self.by_identity = FxHashMap::default();
        self.by_text = FxHashMap::default();
    }
}

/// Reading.
impl Traces {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Trace, &Link)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.map(|(index, node)| (Trace(index as u32), &node.link))
    }

    pub fn link(&self, trace: Trace) -> &Link {
        &self.nodes[trace.index()].link
    }

    pub fn inputs(&self, trace: Trace) -> impl Iterator<Item = Trace> {
        let Range { start, end } = self.nodes[trace.index()].inputs;
        self.edges[start as usize..end as usize].iter().copied()
    }

    /// Whether anything but literals has a part in it: a mark, a resource or a root variable.
    pub fn may_be_secret(&self, trace: Trace) -> bool {
        self.nodes[trace.index()].may_be_secret
    }

    /// Why something that goes into the value could not be evaluated.
    pub fn failure(&self, trace: Trace) -> Option<&Arc<anyhow::Error>> {
        match self.link(self.nodes[trace.index()].failure) {
            Link::Failed(error) => Some(error),
            _ => None,
        }
    }

    /// `ends` and all that goes into them, as far back as `is_followed` holds.
    pub fn upstream(
        &self,
        ends: impl IntoIterator<Item = Trace>,
        is_followed: impl Fn(&Link) -> bool,
    ) -> impl Iterator<Item = Trace> {
        let mut pending = Vec::from_iter(ends);
        let mut seen = FxHashSet::default();
        iter::from_fn(move || {
            let trace = iter::from_fn(|| pending.pop()).find(|trace| seen.insert(*trace))?;
            if is_followed(self.link(trace)) {
                pending.extend(self.inputs(trace));
            }
            Some(trace)
        })
    }

    /// Each trace that `is_start`, and all that those go into by links for which `is_followed` holds.
    pub fn downstream(
        &self,
        is_start: impl Fn(Trace, &Link) -> bool,
        is_followed: impl Fn(&Link) -> bool,
    ) -> TraceSet {
        let mut flags = Vec::from_iter(self.iter().map(|(trace, link)| is_start(trace, link)));
        self.propagate(&mut flags, |link, arriving| arriving && is_followed(link));
        TraceSet(flags)
    }

    /// The variables and locals that the value has passed through unchanged.
    pub fn names(&self, trace: Trace) -> impl Iterator<Item = &str> {
        let is_unchanged = |link: &Link| {
            matches!(
                link,
                Link::Same | Link::Member { .. } | Link::Named { .. } | Link::Marked
            )
        };
        let steps = self.upstream([trace], is_unchanged).take(MOST_NAME_STEPS);
        steps.filter_map(|trace| match self.link(trace) {
            Link::Named { name, .. } => Some(&**name),
            _ => None,
        })
    }

    /// Propagates `flags`, one value for each trace, from inputs to all that they go into. `pass` gives
    /// the flags that leave a link, for those that arrive at it.
    pub fn propagate<F>(&self, flags: &mut [F], pass: impl Fn(&Link, F) -> F)
    where
        F: Copy + Default + PartialEq + BitOr<Output = F>,
    {
        // Whether `user` has gained a flag from `input`.
        let flow = |flags: &mut [F], input: Trace, user: Trace| {
            let arriving = flags[input.index()];
            if arriving == F::default() {
                return false;
            }
            let before = flags[user.index()];
            flags[user.index()] = before | pass(self.link(user), arriving);
            flags[user.index()] != before
        };
        let edges = || {
            let users = self.iter().map(|(user, _)| user);
            users.flat_map(|user| self.inputs(user).map(move |input| (input, user)))
        };
        // One pass in order of age does it all, but for resources, which are older than their arguments.
        for (input, user) in edges() {
            flow(flags, input, user);
        }
        let mut pending = Vec::new();
        for (input, user) in edges().filter(|(input, user)| input.index() > user.index()) {
            if flow(flags, input, user) {
                pending.push(user);
            }
        }
        if pending.is_empty() {
            return;
        }
        // The users of each trace, in a linked list.
        let mut first_use = vec![None; self.nodes.len()];
        let mut uses: Vec<(Trace, Option<u32>)> = Vec::with_capacity(self.edges.len());
        for (input, user) in edges() {
            let earlier = first_use[input.index()].replace(uses.len() as u32);
            uses.push((user, earlier));
        }
        while let Some(input) = pending.pop() {
            let first = first_use[input.index()].map(|at| uses[at as usize]);
            for (user, _) in iter::successors(first, |(_, next)| Some(uses[(*next)? as usize])) {
                if flow(flags, input, user) {
                    pending.push(user);
                }
            }
        }
    }
}
