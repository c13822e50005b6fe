//! The resources that read or make secrets, as the configuration refers to them.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::config::evaluate::{Link, Reference, Traces};
use crate::policy::providers::{self, HANDLES, REMOTE_STATE};
use crate::terraform::Address;

/// The resource that a secret comes from. It is named as `TYPE.NAME`, with `data.` or `ephemeral.`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Supplier {
    Ephemeral(String),
    /// A data source that reads secrets, or a store's entry.
    Read(String),
    /// A resource that makes one.
    Made(String),
    /// A `terraform_remote_state`, and the output if one is named.
    OtherState(String, Option<String>),
}

impl Supplier {
    pub fn of(Reference { address, steps }: &Reference) -> Option<Self> {
        let name = Address::parse(address).in_module().to_owned();
        let is_secret = |kind| {
            providers::type_suggests_secret(kind)
                && !steps.iter().any(|step| HANDLES.contains(&&**step))
        };
        match name.split('.').collect::<Vec<_>>()[..] {
            ["ephemeral", ..] => Some(Self::Ephemeral(name)),
            ["data", REMOTE_STATE, _] => Some(Self::OtherState(name, steps.get(1).cloned())),
            ["data", kind, _] => is_secret(kind).then_some(Self::Read(name)),
            [kind, _] if is_secret(kind) && providers::secret_store(kind).is_some() => {
                Some(Self::Read(name))
            }
            [kind, _] => is_secret(kind).then_some(Self::Made(name)),
            _ => None,
        }
    }
}

/// The supplies that go into each trace, other than through a resource.
pub fn suppliers_by_trace(traces: &Traces) -> Vec<Rc<BTreeSet<Supplier>>> {
    let (mut all, none) = (
        Vec::<Rc<BTreeSet<Supplier>>>::new(),
        Rc::<BTreeSet<Supplier>>::default(),
    );
    for (_, link, inputs) in traces.iter() {
        let suppliers = match link {
            Link::Resource(reference) => Rc::new(Supplier::of(reference).into_iter().collect()),
            Link::MarksOnly => Rc::clone(&none),
            _ => inputs.iter().map(|input| &all[input.index()]).fold(
                Rc::clone(&none),
                |mut sum, more| {
                    if sum.is_empty() {
                        return Rc::clone(more);
                    } else if !more.is_subset(&sum) {
                        Rc::make_mut(&mut sum).extend(more.iter().cloned());
                    }
                    sum
                },
            ),
        };
        all.push(suppliers);
    }
    all
}
