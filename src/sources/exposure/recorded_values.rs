//! What the references of the configuration stand for in a state or plan, read when it is asked for.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::Reference;
use crate::syntax::leaves_of_value;
use crate::terraform::{Next, Object, Role, Side};
use crate::value::{for_each_scalar, scalar_text};

/// Each cell is searched for the texts of no more instances than this, so that the work stays linear.
const MOST_TEXTS: usize = 256;
/// A larger instance is not read. Knowing less only masks more.
const LONGEST_INSTANCE: usize = 256 * 1024;

#[derive(Default)]
pub struct RecordedValues<'a> {
    objects: &'a [Object<'a>],
    by_block: OnceCell<FxHashMap<&'a str, Vec<&'a Side<'a>>>>,
    read: RefCell<FxHashMap<Reference, Rc<Recorded>>>,
}

/// One attribute in all the instances of a block.
pub struct Recorded {
    /// Its values that are texts or numbers.
    pub texts: Arc<[String]>,
    /// Those, and all that is in its values and in their documents.
    pub leaves: Arc<FxHashSet<String>>,
}

impl<'a> RecordedValues<'a> {
    pub fn new(objects: &'a [Object<'a>]) -> Self {
        Self {
            objects,
            ..Self::default()
        }
    }

    pub fn of(&self, reference: &Reference) -> Rc<Recorded> {
        let mut read = self.read.borrow_mut();
        let entry = read.entry(reference.clone());
        Rc::clone(entry.or_insert_with(|| Rc::new(self.find(reference))))
    }

    fn find(&self, Reference { address, steps }: &Reference) -> Recorded {
        let mut texts = Vec::new();
        let mut leaves = FxHashSet::default();
        for side in self.sides_of(address.unkeyed()) {
            // What can't be read is reported by whoever looks for that object's own secrets.
            let _ = side.walk(|part| {
                let mut path = part.path.iter().zip(steps);
                if path.any(|(step, wanted)| step.in_marks() != *wanted) {
                    return Ok(Next::Skip);
                } else if part.path.len() < steps.len() {
                    return Ok(Next::Enter);
                }
                let value = part.value()?;
                texts.extend(scalar_text(&value).map(str::to_owned));
                for_each_scalar("", &value, &mut |_, text| {
                    leaves.insert(text.to_owned());
                });
                let inner = leaves_of_value(&value);
                leaves.extend(inner.iter().map(|leaf| leaf.text().to_owned()));
                Ok(Next::Skip)
            });
        }
        texts.truncate(MOST_TEXTS);
        Recorded {
            texts: texts.into(),
            leaves: Arc::new(leaves),
        }
    }

    fn sides_of(&self, block: &str) -> &[&'a Side<'a>] {
        let by_block = self.by_block.get_or_init(|| {
            let mut all = FxHashMap::<_, Vec<_>>::default();
            for object in self.objects.iter().filter(|one| one.role != Role::Drift) {
                let sides = object.after.iter();
                all.entry(object.address.unkeyed())
                    .or_default()
                    .extend(sides.filter(|side| side.json.len() <= LONGEST_INSTANCE));
            }
            all
        });
        by_block.get(block).map_or(&[], Vec::as_slice)
    }
}
