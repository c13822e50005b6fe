//! Terraform's types, which decide whether a document has `6` or `"6"`, and in what order.

use std::sync::Arc;

use serde_json::Value;

use crate::value::members;

#[derive(Clone, PartialEq, Eq)]
pub enum Type {
    /// `any`. It is also the type of `null`, which takes on any other.
    Any,
    /// That of an unknown value, or of a collection in a plan, which does not say if it is a list or a set.
    Unsure,
    String,
    Number,
    Bool,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<Vec<Type>>),
    /// In the order of the attributes' names.
    Object(Arc<Vec<(Arc<str>, Type)>>),
}

impl Type {
    pub fn list_of(member: Self) -> Self {
        Self::List(Arc::new(member))
    }

    pub fn set_of(member: Self) -> Self {
        Self::Set(Arc::new(member))
    }

    pub fn map_of(member: Self) -> Self {
        Self::Map(Arc::new(member))
    }

    /// From the notation that a state has, such as `["list", "string"]`.
    pub fn of_json(json: &Value) -> Self {
        let inner = &json[1];
        match json.as_str().or(json[0].as_str()).unwrap_or_default() {
            "string" => Self::String,
            "number" => Self::Number,
            "bool" => Self::Bool,
            "list" => Self::list_of(Self::of_json(inner)),
            "set" => Self::set_of(Self::of_json(inner)),
            "map" => Self::map_of(Self::of_json(inner)),
            "tuple" => Self::Tuple(Arc::new(
                members(inner).into_iter().map(Self::of_json).collect(),
            )),
            "object" => {
                let entries = inner.as_object().into_iter().flatten();
                Self::object(
                    entries
                        .map(|(name, kind)| (name.as_str().into(), Self::of_json(kind)))
                        .collect(),
                )
            }
            _ => Self::Any,
        }
    }

    pub fn object(mut attributes: Vec<(Arc<str>, Self)>) -> Self {
        attributes.sort_by(|(left, _), (right, _)| left.cmp(right));
        attributes.dedup_by(|(left, _), (right, _)| left == right);
        Self::Object(Arc::new(attributes))
    }

    /// With `Unsure` in the place of each type that changes what is converted to it: a string makes
    /// `"6"` of `6`, and a set sorts a list.
    pub fn without_strings_and_sets(&self) -> Self {
        let inner = Self::without_strings_and_sets;
        match self {
            Self::String | Self::Set(_) => Self::Unsure,
            Self::List(member) => Self::list_of(inner(member)),
            Self::Map(member) => Self::map_of(inner(member)),
            Self::Tuple(kinds) => Self::Tuple(Arc::new(kinds.iter().map(inner).collect())),
            Self::Object(attributes) => {
                let attributes = attributes.iter();
                let attributes = attributes.map(|(name, kind)| (Arc::clone(name), inner(kind)));
                Self::Object(Arc::new(attributes.collect()))
            }
            Self::Any | Self::Unsure | Self::Number | Self::Bool => self.clone(),
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// That of each member of a list, set or map.
    pub fn of_members(&self) -> Self {
        match self {
            Self::List(member) | Self::Set(member) | Self::Map(member) => Self::clone(member),
            Self::Unsure => Self::Unsure,
            _ => Self::Any,
        }
    }

    fn members(&self) -> Vec<&Self> {
        match self {
            Self::List(member) | Self::Set(member) | Self::Map(member) => vec![member],
            Self::Tuple(items) => items.iter().collect(),
            Self::Object(attributes) => attributes.iter().map(|(_, kind)| kind).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is `other`, or has that anywhere in it.
    pub fn has(&self, other: &Self) -> bool {
        self == other || self.members().into_iter().any(|member| member.has(other))
    }

    /// The type to which Terraform converts the branches of a condition, or the items of a list.
    /// `None` if there is certainly none.
    pub fn unify<'t>(types: impl IntoIterator<Item = &'t Self>) -> Option<Self> {
        let mut types = Vec::from_iter(types);
        types.dedup();
        let has_any = types.contains(&&Self::Any);
        types.retain(|kind| **kind != Self::Any);
        let Some(&first) = types.first() else {
            return Some(Self::Any);
        };
        let is_alone = types.iter().all(|kind| *kind == first);
        let are_simple = types
            .iter()
            .all(|kind| kind.is_primitive() || **kind == Self::Unsure);
        if are_simple && types.contains(&&Self::String) {
            Some(Self::String)
        } else if types.contains(&&Self::Unsure) {
            Some(Self::Unsure)
        } else if is_alone && (are_simple || !has_any) {
            Some(first.clone())
        } else if has_any && is_alone {
            // Terraform converts nothing where a null stands beside collections.
            Some(Self::Any)
        } else if has_any {
            Some(Self::Unsure)
        } else {
            Self::unify_collections(&types)
        }
    }

    fn unify_collections(types: &[&Self]) -> Option<Self> {
        let all = |holds: &dyn Fn(&Self) -> bool| types.iter().all(|kind| holds(kind));
        let members = Vec::from_iter(types.iter().map(|kind| kind.members()));
        let pooled = || Self::unify(members.iter().flatten().copied());
        let side_by_side = || -> Option<Vec<Self>> {
            let column = |at: usize| Self::unify(members.iter().map(|own| own[at]));
            (0..members[0].len()).map(column).collect()
        };
        let is_sequence = |kind: &Self| matches!(kind, Self::Tuple(_) | Self::List(_));
        match types[0] {
            Self::Tuple(own) if all(&|kind| matches!(kind, Self::Tuple(_))) => {
                if members.iter().all(|other| other.len() == own.len()) {
                    Some(Self::Tuple(Arc::new(side_by_side()?)))
                } else {
                    pooled().map(Self::list_of)
                }
            }
            Self::Object(own) if all(&|kind| matches!(kind, Self::Object(_))) => {
                let names = || own.iter().map(|(name, _)| name);
                let is_alike = |kind: &Self| matches!(kind, Self::Object(other) if other.iter().map(|(name, _)| name).eq(names()));
                if all(&is_alike) {
                    let attributes = names().cloned().zip(side_by_side()?);
                    Some(Self::Object(Arc::new(attributes.collect())))
                } else {
                    pooled().map(Self::map_of)
                }
            }
            _ if all(&|kind| matches!(kind, Self::Set(_))) => pooled().map(Self::set_of),
            _ if all(&is_sequence) => Some(Self::unify_mixed(types, Self::list_of)),
            _ if all(&|kind| matches!(kind, Self::Object(_) | Self::Map(_))) => {
                Some(Self::unify_mixed(types, Self::map_of))
            }
            _ if all(&|kind| is_sequence(kind) || matches!(kind, Self::Set(_))) => {
                Some(Self::unify_with_sets(types))
            }
            _ => None,
        }
    }

    /// Lists with tuples, or maps with objects. Terraform first unifies the latter on their own.
    fn unify_mixed(types: &[&Self], collection: fn(Self) -> Self) -> Self {
        let (typed, untyped): (Vec<&Self>, Vec<&Self>) = types
            .iter()
            .partition(|kind| matches!(kind, Self::List(_) | Self::Map(_)));
        let mut members = Vec::from_iter(typed.iter().map(|kind| kind.of_members()));
        let of_untyped = Vec::from_iter(untyped.iter().flat_map(|kind| kind.members()));
        if !of_untyped.is_empty() {
            let has_collection = of_untyped.iter().any(|kind| !kind.members().is_empty());
            match Self::unify(of_untyped) {
                // An unknown value beside a string is a string, but a collection can't become one.
                None => return Self::Unsure,
                Some(Self::Unsure) if has_collection => return Self::Unsure,
                Some(member) => members.push(member),
            }
        }
        Self::unify(&members).map_or(Self::Unsure, collection)
    }

    /// Sets with lists or tuples. Terraform takes one of the types as it is, and prefers a list.
    fn unify_with_sets(types: &[&Self]) -> Self {
        let mut members = types.iter().flat_map(|kind| kind.members());
        let first = members.next().unwrap_or(&Self::Any);
        if !members.all(|member| member == first) {
            Self::Unsure
        } else if types.iter().any(|kind| matches!(kind, Self::List(_))) {
            Self::list_of(first.clone())
        } else {
            Self::set_of(first.clone())
        }
    }
}
