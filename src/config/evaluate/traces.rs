//! What flows where: a graph whose edges lead from a value to its inputs.

use std::sync::Arc;

use rustc_hash::FxHashSet;

/// How many steps back the names of a value are gathered.
const MOST_NAME_STEPS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Trace(u32);

impl Trace {
    pub const NONE: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A resource, data source or ephemeral resource, and the attribute that is read from it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    /// With its modules, and without instance keys.
    pub address: Arc<str>,
    /// The attribute and the keys below it. Empty for the whole resource.
    pub steps: Vec<String>,
}

/// How a value comes from its inputs.
pub enum Link {
    /// A text in the configuration, a variable or a file. Equal texts have one trace.
    Text,
    /// Its inputs are the resource's arguments, which it may repeat.
    Resource(Reference),
    /// `sensitive()`, or a variable or output that is marked.
    Marked,
    /// `nonsensitive()`.
    Unmarked,
    Named {
        name: String,
        is_root_variable: bool,
    },
    /// It is one of them.
    Same,
    /// It is a member of it: one that the configuration names, or one that a loop or an index comes to.
    Member { is_named: bool },
    /// They went into it.
    Made,
    /// It tells of them, and holds none of their text: a hash, or the key of a member.
    About,
    /// A condition, an index or a branch that is not taken: Terraform passes on only its marks.
    MarksOnly,
    /// It comes from where tfsafe can't see: a module that is not installed, or a cycle.
    Unseen,
    /// It could not be worked out, for this reason.
    Failed(Arc<anyhow::Error>),
}

struct Node {
    link: Link,
    inputs: Vec<Trace>,
    failure: Trace,
}

/// Every input is older than the trace that it goes into, but for those of a resource.
pub struct Traces(Vec<Node>);

impl Default for Traces {
    fn default() -> Self {
        let mut traces = Self(Vec::new());
        traces.add(Link::Same, []);
        traces
    }
}

impl Traces {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn add(&mut self, link: Link, inputs: impl IntoIterator<Item = Trace>) -> Trace {
        let mut inputs: Vec<Trace> = inputs.into_iter().collect();
        inputs.retain(|input| *input != Trace::NONE);
        inputs.dedup();
        let trace = Trace(self.0.len() as u32);
        let mut failures = inputs.iter().map(|input| self.0[input.index()].failure);
        let failure = match (&link, &inputs[..]) {
            (Link::Same | Link::Member { .. } | Link::Made | Link::About | Link::MarksOnly, [])
                if trace != Trace::NONE =>
            {
                return Trace::NONE;
            }
            (Link::Same, [only]) => return *only,
            (Link::Failed(_), _) => trace,
            (Link::MarksOnly, _) => Trace::NONE,
            _ => failures.find(|at| *at != Trace::NONE).unwrap_or_default(),
        };
        self.0.push(Node {
            link,
            inputs,
            failure,
        });
        trace
    }

    pub(super) fn join(&mut self, first: Trace, second: Trace) -> Trace {
        match (first, second) {
            (Trace::NONE, only) | (only, Trace::NONE) => only,
            _ => self.add(Link::Same, [first, second]),
        }
    }

    pub(super) fn set_arguments(&mut self, resource: Trace, arguments: Trace) {
        self.0[resource.index()].inputs = vec![arguments];
    }

    pub fn iter(&self) -> impl Iterator<Item = (Trace, &Link, &[Trace])> {
        let nodes = self.0.iter().enumerate();
        nodes.map(|(index, node)| (Trace(index as u32), &node.link, &node.inputs[..]))
    }

    pub fn link(&self, trace: Trace) -> &Link {
        &self.0[trace.index()].link
    }

    /// Why something that goes into the value could not be worked out.
    pub fn failure(&self, trace: Trace) -> Option<&Arc<anyhow::Error>> {
        match self.link(self.0[trace.index()].failure) {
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
        let (mut pending, mut seen) = (Vec::from_iter(ends), FxHashSet::default());
        std::iter::from_fn(move || {
            let trace = std::iter::from_fn(|| pending.pop()).find(|trace| seen.insert(*trace))?;
            let node = &self.0[trace.index()];
            pending.extend(node.inputs.iter().filter(|_| is_followed(&node.link)));
            Some(trace)
        })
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
            Link::Named { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    /// Spreads `flags`, one for each trace, from inputs to all that they go into. `lets_through`
    /// gives the flags that survive a link.
    pub fn spread(&self, flags: &mut [u8], lets_through: impl Fn(&Link) -> u8) {
        let mut users = vec![Vec::new(); self.len()];
        for (user, _, inputs) in self.iter() {
            inputs
                .iter()
                .for_each(|input| users[input.index()].push(user));
        }
        let mut pending: Vec<usize> = (0..self.len()).filter(|&at| flags[at] != 0).collect();
        while let Some(input) = pending.pop() {
            for user in &users[input] {
                let gained = flags[input] & lets_through(self.link(*user)) & !flags[user.index()];
                flags[user.index()] |= gained;
                pending.extend((gained != 0).then_some(user.index()));
            }
        }
    }
}
