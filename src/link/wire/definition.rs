//! What one `.msg` file says.

use anyhow::{Context, Result};
use serde_json::Value;
use strum::EnumString;

#[derive(Default)]
pub struct Definition {
    pub fields: Vec<Field>,
    /// Those that are whole numbers.
    pub constants: Vec<(String, i64)>,
}

pub struct Field {
    pub name: String,
    pub r#type: Type,
    pub length: Length,
    pub default: Option<Value>,
}

pub enum Type {
    Primitive(Primitive),
    /// Such as `std_msgs/Header`.
    Message(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    One,
    Fixed(usize),
    /// Each message says how many items it has.
    AtMost(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Primitive {
    Bool,
    Int8,
    #[strum(serialize = "uint8", serialize = "byte", serialize = "char")]
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Float32,
    Float64,
    String,
    /// ROS 1's.
    #[strum(serialize = "time", serialize = "duration")]
    Time,
}

impl Definition {
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        let mut definition = Self::default();
        text.lines().try_for_each(|line| definition.add(line, name))?;
        Ok(definition)
    }

    /// Takes one line of the definition of `owner`.
    pub fn add(&mut self, line: &str, owner: &str) -> Result<()> {
        let line = line.split('#').next().unwrap_or_default().trim();
        let Some((r#type, rest)) = line.split_once(char::is_whitespace) else { return Ok(()) };
        let rest = rest.trim_start();
        let (name, rest) = rest.split_at(rest.find([' ', '\t', '=']).unwrap_or(rest.len()));
        match rest.trim().strip_prefix('=') {
            Some(value) => self.constants.extend(value.trim().parse().map(|it| (name.into(), it))),
            None => self.fields.push(
                Field::parse(r#type, name, rest.trim(), owner)
                    .with_context(|| format!("`{line}`"))?,
            ),
        }
        Ok(())
    }
}

impl Field {
    fn parse(r#type: &str, name: &str, default: &str, owner: &str) -> Result<Self> {
        let (r#type, length) = match r#type.strip_suffix(']').and_then(|it| it.split_once('[')) {
            None => (r#type, Length::One),
            Some((item, "")) => (item, Length::AtMost(usize::MAX)),
            Some((item, length)) => match length.strip_prefix("<=") {
                Some(most) => (item, Length::AtMost(most.parse()?)),
                None => (item, Length::Fixed(length.parse()?)),
            },
        };
        let r#type = match r#type.split("<=").next().unwrap_or_default() {
            "Header" => Type::Message("std_msgs/Header".into()),
            sibling if !sibling.contains('/') && sibling.starts_with(char::is_uppercase) => {
                Type::Message(format!("{}/{sibling}", owner.split('/').next().unwrap_or_default()))
            }
            other => other
                .parse()
                .map_or_else(|_| Type::Message(other.replace("/msg/", "/")), Type::Primitive),
        };
        let default = match r#type {
            _ if default.is_empty() => None,
            Type::Primitive(Primitive::String) if length == Length::One => {
                Some(default.trim_matches(['"', '\'']).into())
            }
            _ => serde_json::from_str(&default.to_lowercase()).ok(),
        };
        Ok(Self { name: name.into(), r#type, length, default })
    }
}

impl Length {
    pub fn most(self) -> usize {
        match self {
            Self::One => 1,
            Self::Fixed(most) | Self::AtMost(most) => most,
        }
    }
}

impl Primitive {
    /// The nearest number that a field of this type holds. Only a float holds NaN.
    pub fn holds(self, number: f64) -> Option<f64> {
        let whole = number.round();
        Some(match self {
            Self::Float64 => number,
            Self::Float32 => (number as f32).into(),
            Self::String | Self::Time => return None,
            _ if number.is_nan() => return None,
            Self::Bool => (number != 0.0).into(),
            Self::Int8 => (whole as i8).into(),
            Self::Uint8 => (whole as u8).into(),
            Self::Int16 => (whole as i16).into(),
            Self::Uint16 => (whole as u16).into(),
            Self::Int32 => (whole as i32).into(),
            Self::Uint32 => (whole as u32).into(),
            Self::Int64 => whole as i64 as f64,
            Self::Uint64 => whole as u64 as f64,
        })
    }
}
