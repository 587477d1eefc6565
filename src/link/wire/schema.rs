//! Decodes any ROS message by the definition that a bag stores with it.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::cursor::{Cursor, Dialect};

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 100_000;

pub struct Schema {
    dialect: Dialect,
    root: String,
    /// By `package/Name`.
    types: HashMap<String, Vec<Field>>,
}

struct Field {
    name: String,
    r#type: String,
    /// Of an array: its length, or none if each message gives it.
    array: Option<Option<usize>>,
}

impl Schema {
    /// Takes a `.msg` text, followed by one for each type that it uses, after `MSG: name`.
    pub fn parse(dialect: Dialect, name: &str, definition: &str) -> Result<Self> {
        let root = name.replace("/msg/", "/");
        let (mut types, mut current) = (HashMap::from([(root.clone(), Vec::new())]), root.clone());
        for line in definition.lines().map(|line| line.split('#').next().unwrap_or_default().trim())
        {
            if let Some(name) = line.strip_prefix("MSG:") {
                current = name.trim().replace("/msg/", "/");
                types.insert(current.clone(), Vec::new());
            } else if let Some(field) =
                Field::parse(line, &current).with_context(|| format!("`{line}`"))?
            {
                types.entry(current.clone()).or_default().push(field);
            }
        }
        Ok(Self { dialect, root, types })
    }

    pub fn decode(&self, message: &[u8]) -> Result<Value> {
        self.value(&self.root, &mut Cursor::new(self.dialect, message)?, 0, &mut 0)
    }

    fn value(
        &self,
        r#type: &str,
        bytes: &mut Cursor,
        depth: usize,
        values: &mut usize,
    ) -> Result<Value> {
        *values += 1;
        ensure!(
            depth <= MAX_DEPTH && *values <= MAX_VALUES,
            "it nests or holds more than adapta reads"
        );
        Ok(match r#type {
            "bool" => json!(bytes.number::<1>()? != [0]),
            "int8" => json!(i8::from_le_bytes(bytes.number()?)),
            "uint8" | "byte" | "char" => json!(u8::from_le_bytes(bytes.number()?)),
            "int16" => json!(i16::from_le_bytes(bytes.number()?)),
            "uint16" => json!(u16::from_le_bytes(bytes.number()?)),
            "int32" => json!(i32::from_le_bytes(bytes.number()?)),
            "uint32" => json!(bytes.u32()?),
            "int64" => json!(i64::from_le_bytes(bytes.number()?)),
            "uint64" => json!(u64::from_le_bytes(bytes.number()?)),
            "float32" => json!(f32::from_le_bytes(bytes.number()?)),
            "float64" => json!(f64::from_le_bytes(bytes.number()?)),
            "string" => json!(bytes.string()?),
            "time" | "duration" => json!({ "sec": bytes.u32()?, "nanosec": bytes.u32()? }),
            _ => {
                let fields = self
                    .types
                    .get(r#type)
                    .with_context(|| format!("the type {type} is not defined"))?;
                if fields.is_empty() && bytes.dialect == Dialect::Cdr {
                    // ROS 2 pads an empty message with one byte.
                    bytes.number::<1>()?;
                }
                let fields = fields.iter().map(|field| {
                    let length = field
                        .array
                        .map(|fixed| fixed.map_or_else(|| bytes.count(), Ok))
                        .transpose()?;
                    let mut item = |_| self.value(&field.r#type, bytes, depth + 1, values);
                    let value = match length {
                        Some(length) => (0..length).map(item).collect(),
                        None => item(0),
                    };
                    Ok((field.name.clone(), value?))
                });
                Value::Object(fields.collect::<Result<_>>()?)
            }
        })
    }
}

impl Field {
    /// None for a constant, a separator or an empty line.
    fn parse(line: &str, owner: &str) -> Result<Option<Self>> {
        let mut words = line.split_whitespace();
        let (Some(r#type), Some(name)) = (words.next(), words.next()) else { return Ok(None) };
        if name.contains('=') || words.next().is_some_and(|word| word.starts_with('=')) {
            return Ok(None);
        }
        let (r#type, array) = match r#type.strip_suffix(']').and_then(|it| it.split_once('[')) {
            Some((item, length)) if length.is_empty() || length.starts_with("<=") => {
                (item, Some(None))
            }
            Some((item, length)) => (item, Some(Some(length.parse()?))),
            None => (r#type, None),
        };
        let r#type = match r#type.split("<=").next().unwrap_or_default() {
            "Header" => "std_msgs/Header".into(),
            sibling if !sibling.contains('/') && sibling.starts_with(char::is_uppercase) => {
                format!("{}/{sibling}", owner.split('/').next().unwrap_or_default())
            }
            other => other.replace("/msg/", "/"),
        };
        Ok(Some(Self { name: name.into(), r#type, array }))
    }
}
