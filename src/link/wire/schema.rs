//! Decodes and encodes any ROS message by its definition, from a bag or an installed package.
//!
//! A message is held as JSON, in which NaN is null and infinity is the largest number.

use std::{
    collections::{HashMap, hash_map::Entry},
    env, fs,
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    cursor::{Cursor, Dialect, Pen},
    definition::{Definition, Field, Length, Primitive, Type},
};

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 100_000;

pub struct Schema {
    pub dialect: Dialect,
    /// Such as `std_msgs/Float32`.
    pub name: String,
    types: HashMap<String, Definition>,
}

impl Schema {
    /// Takes a `.msg` text, followed by one for each type that it uses, after `MSG: name`.
    pub fn parse(dialect: Dialect, name: &str, text: &str) -> Result<Self> {
        let name = name.replace("/msg/", "/");
        let (mut types, mut current) = (HashMap::new(), name.clone());
        types.insert(name.clone(), Definition::default());
        for line in text.lines() {
            match line.trim().strip_prefix("MSG:") {
                Some(next) => {
                    current = next.trim().replace("/msg/", "/");
                    types.insert(current.clone(), Definition::default());
                }
                None => types.entry(current.clone()).or_default().add(line, &current)?,
            }
        }
        Ok(Self { dialect, name, types })
    }

    /// A ROS 2 type of a sourced workspace.
    pub fn installed(name: &str) -> Result<Self> {
        let name = name.replace("/msg/", "/");
        Self::with_installed(&name, installed_text(&name, "msg")?)
    }

    /// The request and the response of a ROS 2 service type.
    pub fn of_service(name: &str) -> Result<[Self; 2]> {
        let name = name.replace("/srv/", "/");
        let text = installed_text(&name, "srv")?;
        let mut lines = text.lines();
        let request = lines.by_ref().take_while(|it| it.trim() != "---").join("\n");
        Ok([
            Self::with_installed(&format!("{name}_Request"), request)?,
            Self::with_installed(&format!("{name}_Response"), lines.join("\n"))?,
        ])
    }

    /// The types that a definition uses are those of the sourced workspaces.
    fn with_installed(name: &str, text: String) -> Result<Self> {
        let (mut types, mut wanted, mut own) = (HashMap::new(), vec![name.to_owned()], Some(text));
        while let Some(next) = wanted.pop() {
            if let Entry::Vacant(entry) = types.entry(next.clone()) {
                let text = own.take().map_or_else(|| installed_text(&next, "msg"), Ok)?;
                let definition = Definition::parse(&text, &next)?;
                wanted.extend(definition.fields.iter().filter_map(|field| match &field.r#type {
                    Type::Message(name) => Some(name.clone()),
                    Type::Primitive(_) => None,
                }));
                entry.insert(definition);
            }
        }
        Ok(Self { dialect: Dialect::Cdr, name: name.into(), types })
    }

    pub fn definition(&self, name: &str) -> Result<&Definition> {
        self.types.get(name).with_context(|| format!("the type {name} is not defined"))
    }

    pub fn decode(&self, message: &[u8]) -> Result<Value> {
        self.read(&self.name, &mut Cursor::new(self.dialect, message)?, 0, &mut 0)
    }

    fn read(
        &self,
        name: &str,
        bytes: &mut Cursor,
        depth: usize,
        values: &mut usize,
    ) -> Result<Value> {
        let fields = &self.definition(name)?.fields;
        if fields.is_empty() && bytes.dialect == Dialect::Cdr {
            // ROS 2 pads an empty message with one byte.
            bytes.number::<1>()?;
        }
        let fields = fields.iter().map(|field| {
            let length = match field.length {
                Length::One => None,
                Length::Fixed(length) => Some(length),
                Length::AtMost(_) => Some(bytes.count()?),
            };
            let mut item = |_| {
                *values += 1;
                ensure!(
                    depth < MAX_DEPTH && *values <= MAX_VALUES,
                    "it nests or holds more than adapta reads"
                );
                match &field.r#type {
                    Type::Primitive(primitive) => read_primitive(*primitive, bytes),
                    Type::Message(name) => self.read(name, bytes, depth + 1, values),
                }
            };
            let value = match length {
                Some(length) => (0..length).map(item).collect(),
                None => item(0),
            };
            Ok((field.name.clone(), value?))
        });
        Ok(Value::Object(fields.collect::<Result<_>>()?))
    }

    /// A field that the message lacks gets its default, and one that the type lacks is left out.
    pub fn encode(&self, message: &Value) -> Result<Vec<u8>> {
        let mut pen = Pen::new(self.dialect);
        self.write(&self.name, Some(message), &mut pen, 0)?;
        Ok(pen.bytes)
    }

    fn write(
        &self,
        name: &str,
        message: Option<&Value>,
        pen: &mut Pen,
        depth: usize,
    ) -> Result<()> {
        ensure!(depth < MAX_DEPTH, "it nests more than adapta writes");
        let fields = &self.definition(name)?.fields;
        if fields.is_empty() && self.dialect == Dialect::Cdr {
            pen.number([0]);
        }
        fields.iter().try_for_each(|field| {
            let value = message.and_then(|it| it.get(&field.name)).or(field.default.as_ref());
            self.write_field(field, value, pen, depth).with_context(|| format!("`{}`", field.name))
        })
    }

    fn write_field(
        &self,
        field: &Field,
        value: Option<&Value>,
        pen: &mut Pen,
        depth: usize,
    ) -> Result<()> {
        let given = value.and_then(Value::as_array).map_or(0, Vec::len);
        ensure!(given <= field.length.most(), "it cannot hold {given} items");
        let length = match field.length {
            Length::One => 1,
            Length::Fixed(length) => length,
            Length::AtMost(_) => {
                pen.count(given);
                given
            }
        };
        (0..length).try_for_each(|at| {
            let item =
                if field.length == Length::One { value } else { value.and_then(|it| it.get(at)) };
            match &field.r#type {
                Type::Primitive(primitive) => write_primitive(*primitive, item, pen),
                Type::Message(name) => self.write(name, item, pen, depth + 1),
            }
        })
    }
}

/// `kind` is `msg` or `srv`.
fn installed_text(name: &str, kind: &str) -> Result<String> {
    let (package, message) = name
        .split_once('/')
        .with_context(|| format!("`{name}` is no type such as std_msgs/Bool"))?;
    let prefixes = env::var_os("AMENT_PREFIX_PATH").unwrap_or_default();
    let file = format!("share/{package}/{kind}/{message}.{kind}");
    let text = env::split_paths(&prefixes).find_map(|it| fs::read_to_string(it.join(&file)).ok());
    text.with_context(|| {
        format!(
            "no sourced workspace has the type {package}/{kind}/{message}; source the one that does"
        )
    })
}

/// JSON for any number.
pub fn float(number: f64) -> Value {
    json!(number.clamp(f64::MIN, f64::MAX))
}

fn read_primitive(primitive: Primitive, bytes: &mut Cursor) -> Result<Value> {
    Ok(match primitive {
        Primitive::Bool => json!(bytes.number::<1>()? != [0]),
        Primitive::Int8 => json!(i8::from_le_bytes(bytes.number()?)),
        Primitive::Uint8 => json!(u8::from_le_bytes(bytes.number()?)),
        Primitive::Int16 => json!(i16::from_le_bytes(bytes.number()?)),
        Primitive::Uint16 => json!(u16::from_le_bytes(bytes.number()?)),
        Primitive::Int32 => json!(i32::from_le_bytes(bytes.number()?)),
        Primitive::Uint32 => json!(bytes.u32()?),
        Primitive::Int64 => json!(i64::from_le_bytes(bytes.number()?)),
        Primitive::Uint64 => json!(u64::from_le_bytes(bytes.number()?)),
        Primitive::Float32 => float(f32::from_le_bytes(bytes.number()?).into()),
        Primitive::Float64 => float(f64::from_le_bytes(bytes.number()?)),
        Primitive::String => json!(bytes.string()?),
        Primitive::Time => json!({ "sec": bytes.u32()?, "nanosec": bytes.u32()? }),
    })
}

fn write_primitive(primitive: Primitive, value: Option<&Value>, pen: &mut Pen) -> Result<()> {
    let number = match (primitive, value) {
        (Primitive::String | Primitive::Time, _) | (_, None) => 0.0,
        (_, Some(Value::Null)) => f64::NAN,
        (_, Some(Value::Bool(truth))) => f64::from(u8::from(*truth)),
        (_, Some(other)) => other.as_f64().with_context(|| format!("{other} is not a number"))?,
    };
    let held = primitive.holds(number).unwrap_or_default();
    match primitive {
        Primitive::Bool | Primitive::Uint8 => pen.number([held as u8]),
        Primitive::Int8 => pen.number((held as i8).to_le_bytes()),
        Primitive::Int16 => pen.number((held as i16).to_le_bytes()),
        Primitive::Uint16 => pen.number((held as u16).to_le_bytes()),
        Primitive::Int32 => pen.number((held as i32).to_le_bytes()),
        Primitive::Uint32 => pen.number((held as u32).to_le_bytes()),
        // A float does not hold each of these.
        Primitive::Int64 => {
            pen.number(value.and_then(Value::as_i64).unwrap_or(held as i64).to_le_bytes());
        }
        Primitive::Uint64 => {
            pen.number(value.and_then(Value::as_u64).unwrap_or(held as u64).to_le_bytes());
        }
        Primitive::Float32 => pen.number((held as f32).to_le_bytes()),
        Primitive::Float64 => pen.number(held.to_le_bytes()),
        Primitive::String => match value {
            None | Some(Value::Null) => pen.string(""),
            Some(Value::String(text)) => pen.string(text),
            Some(other) => bail!("{other} is not a text"),
        },
        Primitive::Time => ["sec", "nanosec"].into_iter().try_for_each(|part| {
            write_primitive(Primitive::Uint32, value.and_then(|it| it.get(part)), pen)
        })?,
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "uint8 LOW=1\nbool on true\nfloat64 value\nstring<=8 kind\n\
        float32[2] pair\nPart[<=2] parts\nMSG: ward/Part\nint16 size 7";

    fn schema(dialect: Dialect) -> Schema {
        Schema::parse(dialect, "ward/msg/Sample", SAMPLE).unwrap()
    }

    #[test]
    fn cdr_is_aligned_after_its_header_and_a_text_ends_in_zero() {
        let bytes = schema(Dialect::Cdr).encode(&json!({ "value": 2.0, "kind": "a" })).unwrap();
        let expected: [&[u8]; 6] = [
            &[0, 1, 0, 0],
            &[1, 0, 0, 0, 0, 0, 0, 0],
            &[0, 0, 0, 0, 0, 0, 0, 0x40],
            &[2, 0, 0, 0, b'a', 0, 0, 0],
            &[0; 8],
            &[0; 4],
        ];
        assert_eq!(bytes, expected.concat());
    }

    #[test]
    fn a_message_comes_back_with_its_nan_and_its_defaults() {
        for schema in [Dialect::Cdr, Dialect::Ros1].map(schema) {
            let sent = json!({ "value": null, "pair": [1.5], "parts": [{ "size": 2.6 }, {}] });
            assert_eq!(
                schema.decode(&schema.encode(&sent).unwrap()).unwrap(),
                json!({ "on": true, "value": null, "kind": "", "pair": [1.5, 0.0],
                        "parts": [{ "size": 3 }, { "size": 7 }] })
            );
        }
    }

    #[test]
    fn what_a_field_cannot_hold_is_refused() {
        for message in [json!({ "pair": [1, 2, 3] }), json!({ "value": "x" }), json!({ "kind": 1 })]
        {
            assert!(schema(Dialect::Cdr).encode(&message).is_err(), "{message}");
        }
    }
}
