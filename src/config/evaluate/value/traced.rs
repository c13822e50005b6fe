//! A value that is known, known in part or unknown, with the trace of what went into it.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::budget::MEMBER_BYTES;
use super::causes::UnknownCauses;
use super::number::Number;
use super::traces::{Reference, Trace};
use super::types::Type;
use crate::limits::NESTING;

/// What stands in a text for a value that is unknown. Unicode reserves it for such use.
pub const HOLE: char = '\u{fdd0}';
/// Whoever walks the instances reads a value of this weight once, however many it is handed to.
pub const SHARED_WEIGHT: u64 = 4096;
/// A text of more pieces than this does not keep them. Whoever reads them pays for each.
const MOST_PIECES: u32 = 100_000;
/// Whoever reads a recipe goes back this many steps at most, which keeps recursion within the stack.
const LONGEST_HISTORY: u32 = 2 * NESTING as u32;

/// A value with its trace.
#[derive(Clone)]
pub struct Traced {
    node: Arc<Node>,
    /// What it has passed through as a whole. Its members inherit this.
    pub trace: Trace,
}

/// What all copies of a value share.
#[derive(Clone)]
struct Node {
    shape: Shape,
    /// Of all that is in it, or that it was made from.
    inner_trace: Trace,
    /// `None` if all of it is known.
    causes: Option<UnknownCauses>,
    recipe: Option<Arc<Recipe>>,
    kind: OnceLock<Type>,
    has_sure_type: bool,
    /// It is the arguments of a block, to which a provider adds what it computes.
    is_block: bool,
    /// The bytes of a copy that shares nothing.
    weight: u64,
    /// Levels of nesting.
    depth: u32,
    /// The longest way back through members and recipes.
    history: u32,
    /// How many values were put in a row to make it, those within its parts included.
    pieces: u32,
}

/// A list or map without a type is a tuple or an object.
#[derive(Clone)]
pub enum Shape {
    Null(Type),
    Bool(bool),
    Number(Number),
    /// If the value is not known, each `HOLE` in it stands for some text.
    Text(Arc<str>),
    List(Vec<Traced>, Option<Type>),
    /// In the order of its keys, which are known.
    Map(Vec<Member>, Option<Type>),
    Unknown(Outline),
}

/// What an unknown value may be. `diff` predicts nothing from this, but masking finds secrets in it.
#[derive(Clone)]
pub enum Outline {
    Anything,
    /// `aws_db_instance.main.password`, where there is no plan to read it from.
    Attribute {
        reference: Arc<Reference>,
        /// The next step picks an instance.
        is_repeated: bool,
    },
    /// A variable or constant that is too large to take apart, or a member of one that is still so. A
    /// smaller member can be picked from it.
    Unopened {
        root: Arc<Value>,
        path: Vec<String>,
    },
    /// `unknown ? "a" : "b"`. None of them is such a choice itself, and a list or map comes first.
    OneOf(Vec<Traced>),
    /// `concat(["a"], unknown)`: any number of items, each of which is one of these.
    List {
        items: Vec<Traced>,
        is_set: bool,
    },
    /// `merge({ a = 1 }, unknown)`: any of these members. Those with known keys come first, in order.
    Map(Vec<Member>),
}

/// A member of a collection. In a list, its key is its index.
#[derive(Clone)]
pub struct Member {
    pub key: Traced,
    pub value: Traced,
}

/// How a text was made.
#[derive(Clone)]
pub struct Recipe {
    pub made_by: MadeBy,
    /// All that went into it, but for literals.
    pub inputs: Vec<Input>,
    /// The arguments that are literals. Empty if it has `parts`.
    pub literals: Vec<Traced>,
    /// The values that stand in a row in it, literals too. Empty unless it was made so.
    pub parts: Vec<Traced>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MadeBy {
    Template,
    /// A function that only trims or encodes its one argument.
    Respelling,
    /// `jsonencode` or `yamlencode`.
    Encoding,
    /// A function whose result gives nothing of its arguments away.
    Hash,
    Function,
}

/// An argument of a function, or a value in a template.
#[derive(Clone)]
pub struct Input {
    /// `password` for `var.db.password`. Empty if the expression has none.
    pub name: String,
    pub value: Traced,
}

impl From<bool> for Traced {
    fn from(truth: bool) -> Self {
        Self::new(Shape::Bool(truth), Trace::NONE, None)
    }
}

impl From<Number> for Traced {
    fn from(number: Number) -> Self {
        Self::new(Shape::Number(number), Trace::NONE, None)
    }
}

impl From<usize> for Traced {
    fn from(count: usize) -> Self {
        Number::from(count as i64).into()
    }
}

/// Terraform normalises every string.
impl From<&str> for Traced {
    fn from(text: &str) -> Self {
        let text = if text.is_ascii() {
            text.into()
        } else {
            text.nfc().collect::<String>().into()
        };
        Self::new(Shape::Text(text), Trace::NONE, None)
    }
}

impl From<String> for Traced {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl Shape {
    /// The keys and values that are directly in it, or may be.
    pub(super) fn contents(&self) -> impl Iterator<Item = &Traced> {
        let members = self.map_members().iter();
        let of_members = members.flat_map(|member| [&member.key, &member.value]);
        self.items().iter().chain(of_members)
    }

    fn items(&self) -> &[Traced] {
        match self {
            Self::List(items, _)
            | Self::Unknown(Outline::OneOf(items) | Outline::List { items, .. }) => items,
            _ => &[],
        }
    }

    fn map_members(&self) -> &[Member] {
        match self {
            Self::Map(members, _) | Self::Unknown(Outline::Map(members)) => members,
            _ => &[],
        }
    }
}

/// Making.
impl Traced {
    /// `causes` are its own. Those of its members are added.
    pub(super) fn new(shape: Shape, inner_trace: Trace, mut causes: Option<UnknownCauses>) -> Self {
        let mut weight = MEMBER_BYTES;
        let mut depth = 0;
        let mut history = 0;
        let mut has_sure_type = match &shape {
            Shape::Null(kind) | Shape::List(_, Some(kind)) | Shape::Map(_, Some(kind)) => {
                !kind.has(&Type::Unsure)
            }
            Shape::Unknown(_) => false,
            _ => true,
        };
        if let Shape::Text(text) = &shape {
            weight += text.len() as u64;
        }
        let is_level = !matches!(shape, Shape::Unknown(Outline::OneOf(_)));
        for Self { node, .. } in shape.contents() {
            weight += node.weight;
            depth = depth.max(node.depth + u32::from(is_level));
            history = history.max(node.history + 1);
            has_sure_type &= node.has_sure_type;
            if let Some(more) = &node.causes {
                causes.get_or_insert_default().add(more);
            }
        }
        let node = Node {
            shape,
            inner_trace,
            causes,
            recipe: None,
            kind: OnceLock::new(),
            has_sure_type,
            is_block: false,
            weight,
            depth,
            history,
            pieces: 1,
        };
        Self {
            node: Arc::new(node),
            trace: Trace::NONE,
        }
    }

    pub fn null(kind: Type) -> Self {
        Self::new(Shape::Null(kind), Trace::NONE, None)
    }

    /// An unknown value that comes from nothing in the configuration.
    pub fn unknown(causes: UnknownCauses) -> Self {
        Self::new(Shape::Unknown(Outline::Anything), Trace::NONE, Some(causes))
    }

    pub fn into_block(mut self) -> Self {
        Arc::make_mut(&mut self.node).is_block = true;
        self
    }

    pub fn with_inner_trace(mut self, trace: Trace) -> Self {
        Arc::make_mut(&mut self.node).inner_trace = trace;
        self
    }

    /// For a text, whose holes then count as such.
    pub(super) fn with_causes(mut self, causes: UnknownCauses) -> Self {
        Arc::make_mut(&mut self.node).causes = Some(causes);
        self
    }

    pub fn with_recipe(mut self, mut recipe: Arc<Recipe>) -> Self {
        let inputs = recipe.inputs.iter().map(|input| &input.value);
        let history = inputs.chain(&recipe.parts).map(|one| one.node.history);
        let history = 1 + history.max().unwrap_or(0);
        if history > LONGEST_HISTORY {
            return self;
        }
        let originals = match recipe.made_by {
            MadeBy::Respelling => &recipe.inputs[..],
            _ => &[],
        };
        let pieces = recipe
            .parts
            .iter()
            .chain(originals.iter().map(|input| &input.value));
        let pieces = pieces.map(|part| part.node.pieces);
        let mut pieces = pieces.fold(1, u32::saturating_add);
        if pieces > MOST_PIECES && !recipe.parts.is_empty() {
            Arc::make_mut(&mut recipe).parts.clear();
            pieces = 1;
        }
        let node = Arc::make_mut(&mut self.node);
        if let (MadeBy::Encoding, [input]) = (recipe.made_by, &recipe.inputs[..]) {
            node.weight = node.weight.max(input.value.weight());
        }
        node.history = node.history.max(history);
        node.pieces = pieces;
        node.recipe = Some(recipe);
        self
    }
}

/// What is certain of it.
impl Traced {
    pub fn shape(&self) -> &Shape {
        &self.node.shape
    }

    /// What tells it from other values for as long as it lives. Its copies have the same.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.node).addr()
    }

    pub fn weight(&self) -> u64 {
        self.node.weight
    }

    pub(super) fn depth(&self) -> usize {
        self.node.depth as usize
    }

    /// Whether all of it is known.
    pub fn is_known(&self) -> bool {
        self.node.causes.is_none()
    }

    /// Whether nothing of it is certain.
    pub fn is_unknown(&self) -> bool {
        matches!(self.shape(), Shape::Unknown(_))
    }

    /// Of all that is unknown in it.
    pub fn causes(&self) -> Option<&UnknownCauses> {
        self.node.causes.as_ref()
    }

    /// Why it is an outline, if it is one.
    pub fn doubts(&self) -> Option<&UnknownCauses> {
        if self.is_unknown() {
            self.causes()
        } else {
            None
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.shape(), Shape::Null(_))
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.shape(), Shape::List(..) | Shape::Map(..))
    }

    pub fn is_empty_collection(&self) -> bool {
        self.is_collection() && self.size() == 0
    }

    /// The text of a string, number or switch, holes and all.
    pub fn spelling(&self) -> Option<&str> {
        match self.shape() {
            Shape::Bool(true) => Some("true"),
            Shape::Bool(false) => Some("false"),
            Shape::Number(number) => Some(number.as_str()),
            Shape::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text of a string, number or switch that is known.
    pub fn text(&self) -> Option<&str> {
        if self.is_known() {
            self.spelling()
        } else {
            None
        }
    }

    /// Whether it is a structure or a document, and not only one word.
    pub fn has_structure(&self) -> bool {
        match self.shape() {
            Shape::Text(text) => text.contains('\n') || text.trim_start().starts_with(['{', '[']),
            _ => self.is_list() || self.is_map(),
        }
    }

    pub fn truth(&self) -> Option<bool> {
        match self.shape() {
            Shape::Bool(truth) => Some(*truth),
            _ => None,
        }
    }

    pub fn kind(&self) -> &Type {
        self.node.kind.get_or_init(|| match self.shape() {
            Shape::Null(kind) | Shape::List(_, Some(kind)) | Shape::Map(_, Some(kind)) => {
                kind.clone()
            }
            Shape::Bool(_) => Type::Bool,
            Shape::Number(_) => Type::Number,
            Shape::Text(_) => Type::String,
            Shape::List(items, None) => Type::Tuple(Arc::new(
                items.iter().map(|item| item.kind().clone()).collect(),
            )),
            Shape::Map(members, None) => {
                let attribute =
                    |member: &Member| (member.name().into(), member.value.kind().clone());
                Type::Object(Arc::new(members.iter().map(attribute).collect()))
            }
            Shape::Unknown(_) => Type::Unsure,
        })
    }

    /// Whether its type has no `Type::Unsure` in it.
    pub fn has_sure_type(&self) -> bool {
        self.node.has_sure_type
    }
}

/// What it may be, and where it comes from.
impl Traced {
    /// The traces of the value as a whole, and of all that is in it.
    pub fn traces(&self) -> [Trace; 2] {
        [self.trace, self.node.inner_trace]
    }

    /// Whether it is written in a template itself.
    pub fn is_literal(&self) -> bool {
        self.traces() == [Trace::NONE; 2]
    }

    /// Whether it is a list, even if its items are not certain.
    pub fn is_list(&self) -> bool {
        matches!(
            self.shape(),
            Shape::List(..) | Shape::Unknown(Outline::List { .. })
        )
    }

    /// Whether it is a map or an object, even if its members are not certain.
    pub fn is_map(&self) -> bool {
        matches!(
            self.shape(),
            Shape::Map(..) | Shape::Unknown(Outline::Map(_))
        )
    }

    pub fn is_block(&self) -> bool {
        self.node.is_block
    }

    pub fn is_set(&self) -> bool {
        matches!(
            self.shape(),
            Shape::List(_, Some(Type::Set(_))) | Shape::Unknown(Outline::List { is_set: true, .. })
        )
    }

    pub fn is_choice(&self) -> bool {
        matches!(self.shape(), Shape::Unknown(Outline::OneOf(_)))
    }

    /// Whether it is unknown, and not even a list, a map or one of some values.
    pub fn is_opaque(&self) -> bool {
        matches!(
            self.shape(),
            Shape::Unknown(
                Outline::Anything | Outline::Attribute { .. } | Outline::Unopened { .. }
            )
        )
    }

    /// The values that it may be, without the trace of the choice itself.
    pub fn alternatives(&self) -> &[Self] {
        match self.shape() {
            Shape::Unknown(Outline::OneOf(choices)) => choices,
            _ => std::slice::from_ref(self),
        }
    }

    /// The items that a list has or may have.
    pub fn items(&self) -> &[Self] {
        if self.is_list() {
            self.shape().items()
        } else {
            &[]
        }
    }

    /// The members that a map has or may have.
    pub fn map_members(&self) -> &[Member] {
        self.shape().map_members()
    }

    /// The members of a map whose keys are not known.
    pub fn unnamed_members(&self) -> &[Member] {
        let members = self.map_members();
        if !self.is_unknown() {
            return &[];
        }
        &members[members.partition_point(|member| member.key.is_known())..]
    }

    /// What a map has, or may have, under this very key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        Some(&self.member_named(key)?.value)
    }

    pub fn member_named(&self, key: &str) -> Option<&Member> {
        let members = self.map_members();
        let named = &members[..members.len() - self.unnamed_members().len()];
        let at = named.binary_search_by(|member| member.name().cmp(key));
        Some(&named[at.ok()?])
    }

    /// All that is or may be directly in it, each with its key if that is known: members, alternatives,
    /// or the value of which it is the JSON or YAML text.
    pub fn children(&self) -> impl Iterator<Item = (Option<&str>, &Self)> {
        let members = self.map_members().iter();
        let others = self.shape().items().iter().chain(self.encoded());
        let members = members.map(|member| (member.key.text(), &member.value));
        members.chain(others.map(|other| (None, other)))
    }

    /// How many members or alternatives it has.
    pub fn size(&self) -> usize {
        self.shape().items().len() + self.map_members().len()
    }

    /// Calls `visit` on the value and, where that returns true, on its children, each with the nearest
    /// key above it.
    pub fn walk<'v>(&'v self, key: &'v str, visit: &mut impl FnMut(&'v str, &'v Self) -> bool) {
        if visit(key, self) {
            for (inner, child) in self.children() {
                child.walk(inner.unwrap_or(key), visit);
            }
        }
    }

    pub fn recipe(&self) -> Option<&Recipe> {
        self.node.recipe.as_deref()
    }

    pub fn made_by(&self) -> Option<MadeBy> {
        self.recipe().map(|recipe| recipe.made_by)
    }

    /// All but the literals that went into this text.
    pub fn inputs(&self) -> &[Input] {
        self.recipe().map_or(&[], |recipe| &recipe.inputs)
    }

    /// The values that were put in a row to make this text, if it was made so.
    pub fn parts(&self) -> &[Self] {
        self.recipe().map_or(&[], |recipe| &recipe.parts)
    }

    /// What a function has only trimmed or encoded to make this text.
    pub fn original(&self) -> Option<&Input> {
        self.only_input_of(MadeBy::Respelling)
    }

    /// The value of which this is the JSON or YAML text.
    pub fn encoded(&self) -> Option<&Self> {
        Some(&self.only_input_of(MadeBy::Encoding)?.value)
    }

    fn only_input_of(&self, made_by: MadeBy) -> Option<&Input> {
        let recipe = self.recipe().filter(|recipe| recipe.made_by == made_by)?;
        recipe.inputs.first()
    }
}

impl Recipe {
    /// For a text that is no row of parts.
    pub fn of(made_by: MadeBy, inputs: Vec<Input>) -> Arc<Self> {
        Arc::new(Self {
            made_by,
            inputs,
            literals: Vec::new(),
            parts: Vec::new(),
        })
    }
}

impl Member {
    pub fn named(name: &str, value: Traced) -> Self {
        let key = name.into();
        Self { key, value }
    }

    /// Its key as text. Empty if that is not known.
    pub fn name(&self) -> &str {
        self.key.text().unwrap_or_default()
    }
}
