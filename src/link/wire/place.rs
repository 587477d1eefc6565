//! Finds a value in a message by the name of its field.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    definition::{Length, Primitive, Type},
    schema::{Schema, float},
};
use crate::text;

/// No vital lies further into an array.
const MAX_INDEX: usize = 10_000;

/// One value in the messages of a type.
#[derive(Clone)]
pub struct Place {
    pub(super) steps: Vec<Step>,
    pub primitive: Primitive,
    /// Those of the type that has the field.
    pub constants: Vec<(String, i64)>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Step {
    Field(String),
    Item(usize),
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split(['.', '[', ']']).filter(|part| !part.is_empty())
}

impl Place {
    /// By its name alone, such as `header.stamp` or `risks.2`.
    pub fn parse(path: &str) -> Self {
        let index = |part: &str| part.parse().ok().filter(|&index| index < MAX_INDEX);
        let steps =
            parts(path).map(|it| index(it).map_or_else(|| Step::Field(it.into()), Step::Item));
        Self { steps: steps.collect(), primitive: Primitive::Float64, constants: Vec::new() }
    }

    pub fn find(schema: &Schema, path: &str) -> Result<Self> {
        let mut parts = parts(path);
        let (mut owner, mut steps) = (&schema.name, Vec::new());
        let lacks = || {
            let fields = text::list(values(schema).iter().map(|(name, _)| name));
            format!("{} has no field `{path}` with one value; it has {fields}", schema.name)
        };
        loop {
            let (definition, name) = (schema.definition(owner)?, parts.next());
            let field = definition.fields.iter().find(|field| Some(&*field.name) == name);
            let field = field.with_context(lacks)?;
            steps.push(Step::Field(field.name.clone()));
            if field.length != Length::One {
                let index = parts.next().and_then(|part| part.parse().ok());
                let index = index.filter(|&index| index < field.length.most().min(MAX_INDEX));
                steps.push(Step::Item(index.with_context(lacks)?));
            }
            match &field.r#type {
                Type::Message(name) => owner = name,
                &Type::Primitive(primitive) => {
                    ensure!(parts.next().is_none(), lacks());
                    return Ok(Self { steps, primitive, constants: definition.constants.clone() });
                }
            }
        }
    }

    /// Such as `parts.2.value`.
    pub fn path(&self) -> String {
        let parts = self.steps.iter().map(|step| match step {
            Step::Field(name) => name.clone(),
            Step::Item(index) => index.to_string(),
        });
        parts.collect::<Vec<_>>().join(".")
    }

    /// What the field holds for a value of the spec, which may name one of the type's constants.
    pub fn constant(&self, value: &Value) -> Result<Value> {
        let named = self.constants.iter().find(|(name, _)| value == name);
        let held = match (self.primitive, named) {
            (Primitive::String, _) => text::typed(value.clone()).ok().map(Value::String),
            (Primitive::Bool, _) => text::typed(value.clone()).ok().map(Value::Bool),
            (_, Some((_, number))) => Some(json!(number)),
            (other, None) => {
                text::typed(value.clone()).ok().and_then(|it| other.holds(it)).map(float)
            }
        };
        held.with_context(|| {
            format!("the field cannot hold {value}, nor has its type such a constant")
        })
    }

    pub fn get<'a>(&self, message: &'a Value) -> Option<&'a Value> {
        self.steps.iter().try_fold(message, |value, step| match step {
            Step::Field(name) => value.get(name),
            Step::Item(index) => value.get(index),
        })
    }

    pub fn required<'a>(&self, message: &'a Value) -> Result<&'a Value> {
        self.get(message).with_context(|| format!("it has no field `{}`", self.path()))
    }

    pub fn set(&self, message: &mut Value, value: Value) {
        *self.steps.iter().fold(message, |value, step| match *step {
            Step::Field(ref name) => &mut value[name],
            Step::Item(index) => {
                let mut items = if let Value::Array(items) = value.take() { items } else { vec![] };
                items.resize(items.len().max(index + 1), Value::Null);
                *value = items.into();
                &mut value[index]
            }
        }) = value;
    }
}

/// The fields of a type that can be bound, with the first item of each array that has no fixed
/// length. Headers, stamps and the layout of an array say nothing of a patient.
pub fn values(schema: &Schema) -> Vec<(String, Primitive)> {
    const PLUMBING: [&str; 3] =
        ["std_msgs/Header", "builtin_interfaces/Time", "std_msgs/MultiArrayLayout"];
    const MOST: usize = 64;
    let (mut found, mut open) = (Vec::new(), vec![(String::new(), &schema.name)]);
    for _ in 0..MOST {
        let Some((prefix, name)) = open.pop() else { break };
        for field in schema.definition(name).into_iter().flat_map(|it| &it.fields) {
            let path = format!("{prefix}{}", field.name);
            let paths = match field.length {
                Length::One => vec![path],
                Length::Fixed(length) => {
                    (0..length.min(MOST)).map(|at| format!("{path}.{at}")).collect()
                }
                Length::AtMost(_) => vec![format!("{path}.0")],
            };
            match &field.r#type {
                Type::Message(name) if PLUMBING.contains(&name.as_str()) => {}
                Type::Message(name) => open.extend(paths.into_iter().map(|it| (it + ".", name))),
                Type::Primitive(Primitive::Time) => {}
                &Type::Primitive(it) => found.extend(paths.into_iter().map(|path| (path, it))),
            }
        }
    }
    found
}
