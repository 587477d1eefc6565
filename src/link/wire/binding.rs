//! Reads and writes the field that a spec binds a vital or an output to, in any message.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub use super::place::{Place, values};
use super::{
    definition::{Length, Primitive, Type},
    schema::{Schema, float},
};
use crate::{
    core::{Answer, Time},
    spec::{Binding, Kind, Output},
    text,
};

/// A binding that was checked against a message type.
pub struct Slot {
    place: Place,
    scale: f64,
    offset: f64,
    fill: Vec<(Place, Value)>,
    names: Vec<(String, Value)>,
}

impl Slot {
    pub fn new(binding: &Binding, schema: &Schema) -> Result<Self> {
        let field = binding.field.clone().map_or_else(|| default_field(schema), Ok)?;
        Self::with(binding, &field, |field| Place::find(schema, field))
    }

    /// For messages whose type is not at hand, such as the rows of a trace.
    pub fn unchecked(binding: &Binding) -> Result<Self> {
        Self::with(binding, binding.field.as_deref().unwrap_or("data"), |it| Ok(Place::parse(it)))
    }

    fn with(binding: &Binding, field: &str, find: impl Fn(&str) -> Result<Place>) -> Result<Self> {
        let place = find(field)?;
        let fill = binding.fill.iter().map(|(field, value)| {
            let place = find(field)?;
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

    /// The same for a field that is to hold a name, as text or as one of the type's constants.
    pub fn of_name(binding: &Binding, schema: &Schema, name: &str) -> Result<Self> {
        let slot = Self::new(binding, schema)?.with_names(&[name]);
        ensure!(
            slot.has_names(),
            "its field holds no text, and its type has no constant for `{name}`"
        );
        Ok(slot)
    }

    fn has_names(&self) -> bool {
        self.place.primitive == Primitive::String || !self.names.is_empty()
    }

    /// The same for an output, whose field must be able to hold its answers.
    pub fn of_output(output: &Output, schema: &Schema) -> Result<Self> {
        let slot = Self::new(&output.binding, schema)?
            .with_names(&output.values.keys().collect::<Vec<_>>());
        let has_names = slot.has_names();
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
            (None, Some(number)) => float(self.unscale(number)),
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
        Some(self.unscale(held))
    }

    /// What a number in the field stands for.
    #[inline]
    pub fn unscale(&self, held: f64) -> f64 {
        (held - self.offset) / self.scale
    }

    /// What the field holds, in a message that must have it.
    pub fn held<'a>(&self, message: &'a Value) -> Result<&'a Value> {
        self.place.required(message)
    }

    pub fn path(&self) -> String {
        self.place.path()
    }

    pub fn write_name(&self, message: &mut Value, name: &str) {
        let stands_for = self.names.iter().find(|(known, _)| known == name);
        self.write(message, stands_for.map_or_else(|| json!(name), |(_, it)| it.clone()));
    }

    /// A name that stands for nothing: in place of a constant, the largest number of the field.
    pub fn write_unknown(&self, message: &mut Value) {
        self.write(message, if self.names.is_empty() { json!("unknown") } else { float(f64::MAX) });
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

/// NaN for anything but a number or a truth.
#[inline]
pub fn as_number(value: &Value) -> f64 {
    value.as_f64().or(value.as_bool().map(f64::from)).unwrap_or(f64::NAN)
}

fn same(one: &Value, other: &Value) -> bool {
    one == other || one.as_f64().is_some_and(|number| other.as_f64() == Some(number))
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
    fn a_name_is_written_as_its_constant_and_an_unknown_one_as_none_of_them() {
        let band = Slot::of_name(&text::yaml("field: band").unwrap(), &schema(), "medium").unwrap();
        let (mut known, mut unknown) = (json!({}), json!({}));
        band.write_name(&mut known, "medium");
        band.write_unknown(&mut unknown);
        assert_eq!([known, unknown].map(|it| over_the_wire(&it)["band"].clone()), [2, 255]);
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
