//! Reads and writes the field that a spec binds a vital or an output to, in any message.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{
    definition::{Length, Primitive, Type},
    schema::{Schema, float},
};
use crate::{
    core::{Answer, Time},
    spec::{Binding, Kind, Output},
    text,
};

/// No vital lies further into an array.
const MAX_INDEX: usize = 10_000;

/// A binding that was checked against a message type.
pub struct Slot {
    place: Place,
    scale: f64,
    offset: f64,
    fill: Vec<(Place, Value)>,
    names: Vec<(String, Value)>,
}

/// One value in the messages of a type.
#[derive(Clone)]
pub struct Place {
    steps: Vec<Step>,
    pub primitive: Primitive,
    /// Those of the type that has the field.
    pub constants: Vec<(String, i64)>,
}

#[derive(Clone, PartialEq)]
enum Step {
    Field(String),
    Item(usize),
}

impl Slot {
    pub fn new(binding: &Binding, schema: &Schema) -> Result<Self> {
        let field = binding.field.clone().map_or_else(|| default_field(schema), Ok)?;
        let place = Place::find(schema, &field)?;
        let fill = binding.fill.iter().map(|(field, value)| {
            let place = Place::find(schema, field)?;
            place.constant(value).map(|value| (place, value)).with_context(|| field.clone())
        });
        let names = binding.names.iter().map(|(name, it)| Ok((name.clone(), place.constant(it)?)));
        let (scale, offset) = (binding.scale.unwrap_or(1.0), binding.offset.unwrap_or(0.0));
        ensure!(scale.is_normal() && offset.is_finite(), "`scale` must be a number other than 0");
        Ok(Self {
            fill: fill.collect::<Result<_>>().context("fill")?,
            names: names.collect::<Result<_>>().context("names")?,
            place,
            scale,
            offset,
        })
    }

    /// The same for a vital, which is a number.
    pub fn of_vital(binding: &Binding, schema: &Schema) -> Result<Self> {
        let slot = Self::new(binding, schema)?;
        ensure!(slot.place.primitive.holds(0.0).is_some(), "its field does not hold a number");
        Ok(slot)
    }

    /// The same for an output, whose field must be able to hold its answers.
    pub fn of_output(output: &Output, schema: &Schema) -> Result<Self> {
        let slot = Self::new(&output.binding, schema)?
            .with_names(&output.values.keys().collect::<Vec<_>>());
        let has_names = slot.place.primitive == Primitive::String || !slot.names.is_empty();
        match output.kind {
            Some(Kind::Name) => ensure!(
                has_names,
                "its field holds a number; say with `names` what each stands for"
            ),
            Some(_) => {
                ensure!(!has_names, "its field holds a name, and a requirement takes it for none")
            }
            None => {}
        }
        Ok(slot)
    }

    /// Lets the type's constants stand for these names: `LOW_MEDIUM` or `BAND_LOW_MEDIUM` for
    /// `low-medium`.
    pub fn with_names(mut self, names: &[impl AsRef<str>]) -> Self {
        if self.names.is_empty() && self.place.primitive != Primitive::String {
            for name in names.iter().map(AsRef::as_ref) {
                let ending = format!("_{}", name.to_uppercase().replace(['-', ' '], "_"));
                let alike = self.place.constants.iter();
                let alike = alike.filter(|(it, _)| format!("_{it}").ends_with(&ending));
                let shortest = alike.min_by_key(|(constant, _)| constant.len());
                self.names.extend(shortest.map(|(_, number)| (name.into(), json!(number))));
            }
        }
        self
    }

    /// What a message says in the spec's terms: a number, null for NaN, a truth or a name. It is
    /// none if the message is about something else, or its array is too short.
    pub fn read(&self, message: &Value) -> Option<Value> {
        self.interpret(self.places().map(|place| place.get(message).cloned()))
    }

    /// The bound field, and then those of the `fill`.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        [&self.place].into_iter().chain(self.fill.iter().map(|(place, _)| place))
    }

    /// The same as [`read`](Self::read), from what a message holds in each of the places.
    #[inline]
    pub fn interpret(&self, mut held: impl Iterator<Item = Option<Value>>) -> Option<Value> {
        let value = held.next()??;
        let mut fill = self.fill.iter().zip(held);
        let is_meant = fill.all(|((_, wanted), it)| it.is_some_and(|it| same(&it, wanted)));
        is_meant.then(|| match (self.names.iter().find(|it| same(&it.1, &value)), value.as_f64()) {
            (Some((name, _)), _) => json!(name),
            (None, Some(number)) => float((number - self.offset) / self.scale),
            (None, None) => value,
        })
    }

    /// What a message says as a number, which is NaN for anything else but a truth.
    pub fn read_number(&self, message: &Value) -> Option<f64> {
        self.read(message).as_ref().map(as_number)
    }

    /// The same as a hub's answer.
    pub fn answer(&self, message: &Value) -> Option<Answer> {
        Some(match self.read(message)? {
            Value::String(name) => Answer::Name(name.into()),
            Value::Bool(truth) => Answer::Truth(truth),
            number => Answer::Number(number.as_f64().unwrap_or(f64::NAN)),
        })
    }

    /// Returns the number as the message holds it, or none if the field has no NaN to hold it.
    pub fn write_number(&self, message: &mut Value, number: f64) -> Option<f64> {
        let held = self.place.primitive.holds(number * self.scale + self.offset)?;
        self.write(message, float(held));
        Some((held - self.offset) / self.scale)
    }

    pub fn write_name(&self, message: &mut Value, name: &str) {
        let stands_for = self.names.iter().find(|(known, _)| known == name);
        self.write(message, stands_for.map_or_else(|| json!(name), |(_, it)| it.clone()));
    }

    fn write(&self, message: &mut Value, value: Value) {
        self.fill.iter().for_each(|(place, constant)| place.set(message, constant.clone()));
        self.place.set(message, value);
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.place.steps == other.place.steps
    }
}

/// Fills the stamp. A type that has none leaves it out when the message is encoded.
pub fn stamp(message: &mut Value, schema: &Schema, time: Time) {
    let (sec, nanosec) = time.to_stamp();
    let fields = schema.definition(&schema.name).map_or(&[][..], |it| &it.fields);
    for field in fields.iter().filter(|field| field.length == Length::One) {
        let stamp = match &field.r#type {
            Type::Message(it) if it == "std_msgs/Header" => &mut message[&field.name]["stamp"],
            Type::Message(it) if it == "builtin_interfaces/Time" => &mut message[&field.name],
            _ => continue,
        };
        *stamp = json!({ "sec": sec, "nanosec": nanosec });
    }
}

impl Place {
    pub fn find(schema: &Schema, path: &str) -> Result<Self> {
        let mut parts = path.split(['.', '[', ']']).filter(|part| !part.is_empty());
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
    fn constant(&self, value: &Value) -> Result<Value> {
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

    fn get<'a>(&self, message: &'a Value) -> Option<&'a Value> {
        self.steps.iter().try_fold(message, |value, step| match step {
            Step::Field(name) => value.get(name),
            Step::Item(index) => value.get(index),
        })
    }

    fn set(&self, message: &mut Value, value: Value) {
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

/// NaN for anything but a number or a truth.
#[inline]
pub fn as_number(value: &Value) -> f64 {
    value.as_f64().or(value.as_bool().map(f64::from)).unwrap_or(f64::NAN)
}

fn same(one: &Value, other: &Value) -> bool {
    one == other || one.as_f64().is_some_and(|number| other.as_f64() == Some(number))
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

/// `data`, the message's only value, or the one that is named after its type, as in `sensor_msgs`.
pub fn default_field(schema: &Schema) -> Result<String> {
    let names: Vec<_> = values(schema).into_iter().map(|(name, _)| name).collect();
    let own = schema.name.rsplit('/').next().unwrap_or_default();
    let obvious = |it: &&String| {
        names.len() == 1 || *it == "data" || it.replace('_', "").eq_ignore_ascii_case(own)
    };
    names.iter().find(obvious).cloned().with_context(|| {
        format!("say which `field` of {} is meant; it has {}", schema.name, text::list(&names))
    })
}

#[cfg(test)]
mod tests {
    use super::{super::cursor::Dialect, *};

    const REPORT: &str = "uint8 BAND_LOW=0\nuint8 BAND_LOW_MEDIUM=1\nuint8 BAND_MEDIUM=2\n\
        Header header\nstring kind\nuint8 band\nint16 tenths\nfloat32[] all\n\
        MSG: std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id\n\
        MSG: builtin_interfaces/Time\nint32 sec\nuint32 nanosec";

    fn schema() -> Schema {
        Schema::parse(Dialect::Cdr, "ward/Report", REPORT).unwrap()
    }

    fn slot(binding: &str) -> Result<Slot> {
        Slot::new(&text::yaml(binding).unwrap(), &schema())
    }

    fn over_the_wire(message: &Value) -> Value {
        schema().decode(&schema().encode(message).unwrap()).unwrap()
    }

    #[test]
    fn a_number_is_scaled_and_told_as_the_field_holds_it() {
        let (slot, mut message) =
            (slot("{field: tenths, scale: 10, offset: -300}").unwrap(), json!({}));
        assert_eq!(slot.write_number(&mut message, 36.54), Some(36.5));
        assert_eq!(over_the_wire(&message)["tenths"], 65);
        assert_eq!(slot.read_number(&over_the_wire(&message)), Some(36.5));
        assert_eq!(slot.write_number(&mut message, f64::NAN), None);
    }

    #[test]
    fn an_array_has_nan_where_nothing_was_put_and_the_header_has_the_time() {
        let mut message = json!({});
        let held = slot("field: all.1").unwrap().write_number(&mut message, 36.1);
        stamp(&mut message, &schema(), Time::from_millis(2500));
        let message = over_the_wire(&message);
        assert_eq!(message["all"], json!([null, held]));
        assert_eq!(message["header"]["stamp"], json!({ "sec": 2, "nanosec": 500_000_000 }));
        assert_eq!(slot("field: all[2]").unwrap().read(&message), None);
    }

    #[test]
    fn what_is_filled_in_tells_messages_on_one_topic_apart() {
        let pulse = slot("{field: tenths, fill: {kind: pulse, band: BAND_MEDIUM}}").unwrap();
        let mut message = json!({});
        pulse.write_number(&mut message, 70.0);
        let message = over_the_wire(&message);
        assert_eq!((&message["band"], pulse.read_number(&message)), (&json!(2), Some(70.0)));
        assert_eq!(slot("{field: tenths, fill: {kind: spo2}}").unwrap().read(&message), None);
    }

    #[test]
    fn constants_stand_for_names() {
        let band = slot("field: band").unwrap().with_names(&["low", "low-medium", "medium"]);
        let read = [0, 1, 2, 3].map(|number| band.read(&json!({ "band": number })).unwrap());
        assert_eq!(json!(read), json!(["low", "low-medium", "medium", 3.0]));
        let own = slot("{field: band, names: {calm: BAND_LOW, grave: 9}}").unwrap();
        assert_eq!(own.read(&json!({ "band": 9 })), Some(json!("grave")));
    }

    #[test]
    fn a_field_that_is_not_one_value_is_refused_with_those_that_are() {
        for binding in ["{}", "field: all", "field: header", "field: band.1", "field: score"] {
            let error = slot(binding).err().unwrap().to_string();
            assert!(error.contains("kind, band, tenths") && error.contains("all.0"), "{error}");
        }
    }
}
