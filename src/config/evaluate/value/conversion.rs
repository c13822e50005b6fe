//! Terraform's conversions from one type to another.

use super::causes::UnknownCauses;
use super::number::Number;
use super::traced::{Member, SHARED_WEIGHT, Shape, Traced};
use super::traces::Trace;
use super::types::Type;
use super::values::{Outcome, Stop, Values};

impl Values {
    /// `value` as a `to`. It keeps its traces.
    pub fn convert(&mut self, value: &Traced, to: &Type) -> Outcome {
        let is_text = matches!(
            (value.shape(), to),
            (Shape::Text(_), Type::String | Type::Unsure)
        );
        if is_text || *to == Type::Any || value.has_sure_type() && value.kind() == to {
            return Ok(value.clone());
        }
        if !value.is_known() {
            self.may_fail();
        }
        if value.is_opaque() {
            return Ok(value.clone());
        }
        // Each instance of a module may be handed the same large map.
        let is_remembered = value.weight() > SHARED_WEIGHT;
        if is_remembered
            && let Some((_, kind, converted)) = self.conversions.get(&value.id())
            && kind == to
        {
            let converted = converted.clone();
            return Ok(self.within(value, converted));
        }
        let mut bare = value.clone();
        bare.trace = Trace::NONE;
        let converted = self.convert_anew(&bare, to)?;
        if is_remembered {
            let known = (bare, to.clone(), converted.clone());
            self.conversions.insert(value.id(), known);
        }
        Ok(self.within(value, converted))
    }

    fn convert_anew(&mut self, value: &Traced, to: &Type) -> Outcome {
        let scalar = match (value.shape(), to) {
            (Shape::Unknown(_), _) => return Ok(self.convert_outline(value, to)),
            (Shape::List(..) | Shape::Map(..), _) => return self.convert_collection(value, to),
            (Shape::Null(from), _) if from.is_primitive() && !may_convert_primitive(from, to) => {
                return Err(Stop::Fails);
            }
            (Shape::Null(from), _) => {
                if !from.is_primitive() && *from != Type::Any {
                    self.may_fail();
                }
                Traced::null(to.clone())
            }
            (_, _) if !may_convert_primitive(value.kind(), to) => return Err(Stop::Fails),
            (_, Type::Unsure) => return Ok(self.of_unsure_type(value)),
            (_, _) if !value.is_known() => {
                let unknown = Traced::unknown(Self::causes_of([value]));
                return Ok(unknown.with_inner_trace(value.traces()[1]));
            }
            (Shape::Text(text), Type::Bool) => match &**text {
                "true" | "1" => true.into(),
                "false" | "0" => false.into(),
                _ => return Err(Stop::Fails),
            },
            (Shape::Text(text), Type::Number) => match Number::parse(text) {
                Some(number) => number.into(),
                None if may_be_number(text) => return Ok(self.of_unsure_type(value)),
                None => return Err(Stop::Fails),
            },
            _ => value.spelling().unwrap_or_default().into(),
        };
        Ok(scalar.with_inner_trace(value.traces()[1]))
    }

    /// Its text is still there for masking, but `diff` can't tell `6` from `"6"`.
    pub fn of_unsure_type(&mut self, value: &Traced) -> Traced {
        self.may_fail();
        let mut outline = value.clone();
        // A set may have become a list, which can be indexed.
        if let Shape::List(items, Some(Type::Set(_))) = value.shape() {
            let list = self.list(items.clone(), Some(Type::Unsure));
            outline = self.within(value, list);
        }
        let causes = UnknownCauses::not_evaluated("a type conversion");
        self.perhaps(outline, causes)
    }

    /// What it may be is converted as far as that goes.
    fn convert_outline(&mut self, value: &Traced, to: &Type) -> Traced {
        if *to == Type::Unsure {
            return value.clone();
        }
        let converted = self.with_each(value, |values, key, member| {
            let to = match to {
                _ if value.is_choice() => to.clone(),
                Type::Object(attributes) => {
                    let own = attributes.iter().find(|(name, _)| Some(&**name) == key);
                    own.map_or(Type::Any, |(_, kind)| kind.clone())
                }
                _ => to.of_members(),
            };
            values.convert(member, &to).unwrap_or(member.clone())
        });
        if matches!(to, Type::Set(_)) && converted.is_list() {
            return self.set_outline(converted.items().to_vec(), Self::causes_of([value]));
        }
        converted
    }

    fn convert_collection(&mut self, value: &Traced, to: &Type) -> Outcome {
        self.spend_on_members(value.size())?;
        let from = value.kind();
        // Members are checked one by one. Without any, it is the type that is, and only a list can be a tuple.
        let hangs_on_type = value.size() == 0 || matches!(to, Type::Tuple(_));
        if *to == Type::Unsure || !value.has_sure_type() && hangs_on_type {
            self.may_fail();
        }
        match (value.shape(), to) {
            // A tuple may become a set, which has another order.
            (Shape::List(items, None), Type::Unsure) if items.len() > 1 => {
                Ok(self.of_unsure_type(value))
            }
            (Shape::List(items, _), Type::List(_) | Type::Set(_) | Type::Unsure) => {
                let (items, member) = self.convert_members(items, from, to)?;
                Ok(match to {
                    Type::Set(_) => self.set(items, member)?,
                    Type::List(_) => self.list_of(member, items),
                    _ => self.list(items, Some(Type::Unsure)),
                })
            }
            (Shape::List(items, None | Some(Type::Unsure)), Type::Tuple(kinds))
                if items.len() == kinds.len() =>
            {
                let items = items.iter().zip(kinds.iter());
                let items = items.map(|(item, kind)| self.convert(item, kind));
                let items = items.collect::<Outcome<_>>()?;
                Ok(self.tuple(items))
            }
            (Shape::Map(members, _), Type::Map(_) | Type::Unsure) => {
                let items = Vec::from_iter(members.iter().map(|member| member.value.clone()));
                let (items, member) = self.convert_members(&items, from, to)?;
                let keys = members.iter().map(|member| member.key.clone());
                let members = keys.zip(items).map(|(key, value)| Member { key, value });
                let kind = match to {
                    Type::Unsure => Type::Unsure,
                    _ => Type::map_of(member),
                };
                Ok(self.map(members.collect(), Some(kind)))
            }
            (Shape::Map(members, _), Type::Object(attributes)) => {
                let mut converted = Vec::with_capacity(attributes.len());
                for (name, kind) in attributes.iter() {
                    let at = members.binary_search_by(|member| member.name().cmp(name));
                    let Member { key, value } = &members[at.map_err(|_| Stop::Fails)?];
                    converted.push(Member {
                        key: key.clone(),
                        value: self.convert(value, kind)?,
                    });
                }
                Ok(self.object(converted))
            }
            _ => Err(Stop::Fails),
        }
    }

    /// The members of a collection of the type `to`, and their type. Where that has `any` in it, they decide it.
    fn convert_members(
        &mut self,
        members: &[Traced],
        from: &Type,
        to: &Type,
    ) -> Outcome<(Vec<Traced>, Type)> {
        let mut kind = to.of_members();
        if members.is_empty() {
            // Terraform checks the types, even with no member to convert.
            let old = from.of_members();
            if kind == Type::Any {
                kind = old;
            } else if old != Type::Any && old != kind {
                self.convert(&Traced::null(old), &kind)?;
            }
            return Ok((Vec::new(), kind));
        }
        let mut members = self.convert_all(members, &kind)?;
        if kind.has(&Type::Any) {
            kind = Type::unify(members.iter().map(Traced::kind)).ok_or(Stop::Fails)?;
            members = self.convert_all(&members, &kind)?;
            let is_alike = |member: &Traced| !member.has_sure_type() || *member.kind() == kind;
            if !members.iter().all(is_alike) {
                kind = Type::Unsure;
                members = self.convert_all(&members, &kind)?;
                self.may_fail();
            }
        }
        Ok((members, kind))
    }

    pub fn convert_all(&mut self, values: &[Traced], to: &Type) -> Outcome<Vec<Traced>> {
        values.iter().map(|one| self.convert(one, to)).collect()
    }

    /// As `convert`. A value that does not fit is unknown, but its secrets are still found in it.
    pub fn convert_or_keep(&mut self, value: Traced, to: &Type) -> Traced {
        match self.convert(&value, to) {
            Err(Stop::Fails) => self.failed_with(value),
            converted => self.or_unknown(converted, &[value]),
        }
    }
}

fn may_convert_primitive(from: &Type, to: &Type) -> bool {
    let has_text = *from == Type::String || *to == Type::String;
    from == to || *to == Type::Unsure || to.is_primitive() && has_text
}

/// Go also reads `Inf`, `-0`, `1p4` and exponents that tfsafe does not spell out.
fn may_be_number(text: &str) -> bool {
    let is_in_number = |c: char| c.is_ascii_digit() || "+-.eEpP".contains(c);
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    has_digit && text.chars().all(is_in_number) && text.matches('.').count() < 2
        || text
            .trim_start_matches(['+', '-'])
            .eq_ignore_ascii_case("inf")
}
