//! The MessagePack in which a plan keeps its values.

use anyhow::{Result, bail};
use bstr::ByteSlice;
use rmpv::ValueRef;
use serde_json::Value;

use crate::limits::{self, NESTING};
use crate::syntax::number_as_typed;
use crate::terraform::marks::Marks;
use crate::value::scalar_text;

/// The value, and the parts of it that are not known yet.
pub fn unpack(mut bytes: &[u8]) -> Result<(Value, Marks)> {
    // The reader counts each level twice, and a type's wrapper as one more.
    let packed = rmpv::decode::read_value_ref_with_max_depth(&mut bytes, 2 * NESTING + 8);
    match packed {
        Ok(packed) => Ok(convert(&packed)),
        Err(rmpv::decode::Error::DepthLimitExceeded) => {
            Err(limits::check_nesting(usize::MAX).unwrap_err().into())
        }
        Err(_) => bail!("a value in it is not valid"),
    }
}

/// A number that no float holds exactly, such as 0.1, is packed as a string.
fn restore_numbers(value: &mut Value, kind: &Value) {
    let (has_one_type, inner) = (
        !matches!(kind[0].as_str(), Some("tuple" | "object")),
        &kind[1],
    );
    match value {
        Value::String(text) if kind == "number" => *value = number_as_typed(text),
        Value::Array(items) => {
            for (at, item) in items.iter_mut().enumerate() {
                restore_numbers(item, if has_one_type { inner } else { &inner[at] });
            }
        }
        Value::Object(entries) => {
            for (key, item) in entries {
                restore_numbers(item, if has_one_type { inner } else { &inner[key] });
            }
        }
        _ => {}
    }
}

fn convert(packed: &ValueRef) -> (Value, Marks) {
    let mut unknown = Marks::default();
    let mut member = |step: &str, packed: &ValueRef| {
        let (value, inner) = convert(packed);
        unknown.add(step, inner);
        value
    };
    let value = match packed {
        ValueRef::Nil | ValueRef::Binary(_) => Value::Null,
        ValueRef::Ext(..) => return (Value::Null, Marks::whole_if(true)),
        ValueRef::Boolean(flag) => (*flag).into(),
        ValueRef::Integer(number) => number_as_typed(&number.to_string()),
        ValueRef::F32(number) => number_as_typed(&number.to_string()),
        ValueRef::F64(number) => number_as_typed(&number.to_string()),
        ValueRef::String(text) => text.as_bytes().to_str_lossy().into(),
        ValueRef::Array(items) => match &items[..] {
            // A value of dynamic type comes after its type.
            [ValueRef::Binary(kind), inner] => {
                let (mut value, unknown) = convert(inner);
                if let Ok(kind) = serde_json::from_slice(kind) {
                    restore_numbers(&mut value, &kind);
                }
                return (value, unknown);
            }
            _ => items
                .iter()
                .enumerate()
                .map(|(index, item)| member(&index.to_string(), item))
                .collect(),
        },
        ValueRef::Map(entries) => {
            let entry = |(key, item): &(ValueRef, ValueRef)| {
                let key = scalar_text(&convert(key).0).unwrap_or_default().to_owned();
                let value = member(&key, item);
                (key, value)
            };
            Value::Object(entries.iter().map(entry).collect())
        }
    };
    (value, unknown)
}
