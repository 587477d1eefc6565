//! Picks a few fields out of many messages of one type, without decoding the rest.

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::{
    binding::Place,
    cursor::{Cursor, Dialect},
    definition::{Length, Primitive, Type},
    schema::{Schema, float},
};

const MAX_DEPTH: usize = 32;
const MAX_STEPS: usize = 10_000;

/// The chosen fields of the message that was read last.
pub struct Extract {
    dialect: Dialect,
    steps: Vec<Step>,
    /// For each chosen field its cell, which it shares with any other of the same name.
    fields: Vec<(usize, Primitive)>,
    cells: Cells,
}

struct Cells {
    /// None for an item beyond the end of its array.
    numbers: Vec<Option<f64>>,
    texts: Vec<String>,
}

enum Step {
    /// With the cell that takes it.
    Value(Primitive, Option<usize>),
    Array {
        length: Option<usize>,
        item: Vec<Step>,
        chosen: Vec<(usize, Vec<Step>)>,
    },
}

impl Extract {
    /// Takes fields such as `data`, `reading.value` or `data.2`.
    pub fn new(schema: &Schema, paths: &[impl AsRef<str>]) -> Result<Self> {
        let places: Vec<_> =
            paths.iter().map(|it| Place::find(schema, it.as_ref())).try_collect()?;
        let names = places.iter().map(Place::path).collect_vec();
        let cell = |name| names.iter().position(|it| it == name).unwrap_or_default();
        let mut planner = Planner { schema, paths: &names, steps: 0 };
        let mut steps = planner.message(&schema.name, "", 0)?;
        while steps.pop_if(|step| !step.is_chosen()).is_some() {}
        Ok(Self {
            dialect: schema.dialect,
            steps,
            fields: names.iter().zip(&places).map(|(it, at)| (cell(it), at.primitive)).collect(),
            cells: Cells {
                numbers: vec![None; names.len()],
                texts: vec![String::new(); names.len()],
            },
        })
    }

    #[inline]
    pub fn read(&mut self, message: &[u8]) -> Result<()> {
        self.cells.numbers.fill(None);
        self.cells.fill(&self.steps, &mut Cursor::new(self.dialect, message)?)
    }

    pub fn is_number(&self, field: usize) -> bool {
        !matches!(self.fields[field].1, Primitive::Bool | Primitive::String | Primitive::Time)
    }

    /// As in a decoded message, infinity is the largest number.
    #[inline]
    pub fn number(&self, field: usize) -> Option<f64> {
        self.cells.numbers[self.fields[field].0].map(|it| it.clamp(f64::MIN, f64::MAX))
    }

    pub fn text(&self, field: usize) -> &str {
        &self.cells.texts[self.fields[field].0]
    }

    #[inline]
    pub fn value(&self, field: usize) -> Option<Value> {
        self.number(field).map(|number| match self.fields[field].1 {
            Primitive::Bool => Value::Bool(number != 0.0),
            Primitive::String => self.text(field).into(),
            _ => float(number),
        })
    }
}

impl Cells {
    fn fill(&mut self, steps: &[Step], bytes: &mut Cursor) -> Result<()> {
        for step in steps {
            match *step {
                Step::Value(Primitive::String, None) => drop(bytes.bytes()?),
                Step::Value(Primitive::String, Some(cell)) => {
                    self.texts[cell].clear();
                    self.texts[cell].push_str(&bytes.string()?);
                    self.numbers[cell] = Some(f64::NAN);
                }
                Step::Value(primitive, cell) => {
                    let number = number(primitive, bytes)?;
                    if let Some(cell) = cell {
                        self.numbers[cell] = Some(number);
                    }
                }
                Step::Array { length, ref item, ref chosen } => {
                    let mut chosen = chosen.iter().peekable();
                    for index in 0..length.map_or_else(|| bytes.count(), Ok)? {
                        self.fill(
                            chosen.next_if(|it| it.0 == index).map_or(item, |it| &it.1),
                            bytes,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn number(primitive: Primitive, bytes: &mut Cursor) -> Result<f64> {
    Ok(match primitive {
        Primitive::Bool | Primitive::Uint8 => u8::from_le_bytes(bytes.number()?).into(),
        Primitive::Int8 => i8::from_le_bytes(bytes.number()?).into(),
        Primitive::Int16 => i16::from_le_bytes(bytes.number()?).into(),
        Primitive::Uint16 => u16::from_le_bytes(bytes.number()?).into(),
        Primitive::Int32 => i32::from_le_bytes(bytes.number()?).into(),
        Primitive::Uint32 => u32::from_le_bytes(bytes.number()?).into(),
        Primitive::Int64 => i64::from_le_bytes(bytes.number()?) as f64,
        Primitive::Uint64 => u64::from_le_bytes(bytes.number()?) as f64,
        Primitive::Float32 => f32::from_le_bytes(bytes.number()?).into(),
        Primitive::Float64 => f64::from_le_bytes(bytes.number()?),
        Primitive::Time => f64::from(bytes.u32()?) + f64::from(bytes.u32()?) / 1e9,
        Primitive::String => bytes.bytes().map(|_| f64::NAN)?,
    })
}

impl Step {
    fn is_chosen(&self) -> bool {
        match self {
            Self::Value(_, cell) => cell.is_some(),
            Self::Array { chosen, .. } => !chosen.is_empty(),
        }
    }
}

struct Planner<'a> {
    schema: &'a Schema,
    paths: &'a [String],
    steps: usize,
}

impl Planner<'_> {
    /// `prefix` is the path of the message with a dot, or empty at the top.
    fn message(&mut self, name: &str, prefix: &str, depth: usize) -> Result<Vec<Step>> {
        let (fields, mut steps) = (&self.schema.definition(name)?.fields, Vec::new());
        if fields.is_empty() && self.schema.dialect == Dialect::Cdr {
            // ROS 2 pads an empty message with one byte.
            steps.push(Step::Value(Primitive::Uint8, None));
        }
        for field in fields {
            let path = format!("{prefix}{}", field.name);
            let item = self.item(&field.r#type, &path, depth)?;
            let length = match field.length {
                Length::One => {
                    steps.extend(item);
                    continue;
                }
                // Such an array takes no byte, and so its length could be anything.
                Length::Fixed(length) if length == 0 || item.is_empty() => continue,
                Length::Fixed(length) => Some(length),
                Length::AtMost(_) => None,
            };
            let below =
                self.paths.iter().filter_map(|it| it.strip_prefix(&path)?.strip_prefix('.'));
            let indices = below.filter_map(|it| it.split('.').next()?.parse::<usize>().ok());
            let chosen = indices.sorted().dedup().map(|index| {
                Ok((index, self.item(&field.r#type, &format!("{path}.{index}"), depth)?))
            });
            steps.push(Step::Array { length, item, chosen: chosen.collect::<Result<_>>()? });
        }
        Ok(steps)
    }

    fn item(&mut self, r#type: &Type, path: &str, depth: usize) -> Result<Vec<Step>> {
        self.steps += 1;
        ensure!(
            depth < MAX_DEPTH && self.steps <= MAX_STEPS,
            "it nests or holds more than adapta reads"
        );
        match r#type {
            &Type::Primitive(primitive) => {
                Ok(vec![Step::Value(primitive, self.paths.iter().position(|it| it == path))])
            }
            Type::Message(name) => self.message(name, &format!("{path}."), depth + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::codec::field, *};

    const REPORT: &str = "bool on\nstring note\nEmpty none\nPart[] parts\nuint8[3] raw\nfloat64 value\n\
        int16 rest\nMSG: ward/Part\nstring kind\nfloat32[] levels\nMSG: ward/Empty";

    #[test]
    fn it_finds_what_decoding_does_and_nothing_beyond_an_arrays_end() {
        let paths = ["value", "parts.1.levels.1", "on", "parts.0.kind", "raw.2", "value"];
        let parts = json!([{ "kind": "a", "levels": [1] }, { "kind": "bc", "levels": [2, 3.5] }]);
        let whole =
            json!({ "on": true, "note": "x", "parts": parts, "raw": [4, 5, 6], "value": null });
        for dialect in [Dialect::Cdr, Dialect::Ros1] {
            let schema = Schema::parse(dialect, "ward/Report", REPORT).unwrap();
            let mut extract = Extract::new(&schema, &paths).unwrap();
            for message in [&whole, &json!({ "value": 7.25 })] {
                let bytes = schema.encode(message).unwrap();
                let decoded = schema.decode(&bytes).unwrap();
                extract.read(&bytes).unwrap();
                for (at, path) in paths.iter().enumerate() {
                    let expected = field(&decoded, path).ok();
                    let expected = expected.map(|it| it.as_f64().map_or(it.clone(), float));
                    assert_eq!(extract.value(at), expected, "{path}");
                }
                assert!(extract.read(&bytes[..bytes.len() - 3]).is_err());
            }
        }
    }

    #[test]
    fn a_type_that_holds_itself_is_refused() {
        let schema = Schema::parse(Dialect::Cdr, "a/Tree", "Tree[] below\nint8 size").unwrap();
        assert!(Extract::new(&schema, &["size"]).is_err());
    }
}
