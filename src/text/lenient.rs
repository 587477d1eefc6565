//! Reads a document for what its type asks: keys and words in any case, numbers in quotes or with
//! a decimal comma, and one item for a list.

use serde::{
    Deserializer,
    de::{
        IntoDeserializer, Visitor,
        value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use serde_json::{Error, Value};

use super::{number, same, yaml::scalar};

pub struct Lenient(pub Value);

impl IntoDeserializer<'_, Error> for Lenient {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Each key as the type spells it.
fn entries<'de>(
    map: serde_json::Map<String, Value>,
    known: &'static [&'static str],
) -> MapDeserializer<'de, impl Iterator<Item = (Lenient, Lenient)>, Error> {
    MapDeserializer::new(
        map.into_iter().map(|(key, value)| (Lenient(respell(key, known).into()), Lenient(value))),
    )
}

fn respell(word: String, known: &[&str]) -> String {
    let exact = known.contains(&&*word);
    known.iter().find(|it| !exact && same(it, &word)).map_or(word, |&it| it.into())
}

macro_rules! numbers {
    ($($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            let whole = self.0.as_str().and_then(|it| it.trim().parse::<u64>().ok().or_else(|| scalar(it)));
            let spelled = |text| number(text).or_else(|| scalar::<Value>(text)?.as_f64());
            match (whole, self.0.as_str().and_then(spelled).or(self.0.as_f64().filter(|_| self.0.is_f64()))) {
                (Some(whole), _) => visitor.visit_u64(whole),
                (_, Some(it)) if it.fract() == 0.0 && it.abs() < 1e15 => visitor.visit_i64(it as i64),
                (_, Some(it)) => visitor.visit_f64(it),
                _ => self.deserialize_any(visitor),
            }
        }
    )+};
}

impl<'de> Deserializer<'de> for Lenient {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.0 {
            Value::Object(map) => entries(map, fields).deserialize_any(visitor),
            Value::Array(items) => {
                SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor)
            }
            single => single.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.0 {
            Value::Object(map) if map.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(map, variants)))
            }
            Value::String(word) => visitor.visit_enum(respell(word, variants).into_deserializer()),
            other => other.deserialize_enum(name, variants, visitor),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let is_single = !self.0.is_array() && !self.0.is_null();
        if is_single { Self(vec![self.0].into()) } else { self }.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.as_str().and_then(|word| scalar(&word.to_lowercase())) {
            Some(truth) => visitor.visit_bool(truth),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_number() || self.0.is_boolean() {
            visitor.visit_string(self.0.to_string())
        } else {
            self.deserialize_any(visitor)
        }
    }

    numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    numbers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    numbers!(deserialize_f32 deserialize_f64);

    forward_to_deserialize_any! {
        char str bytes byte_buf unit unit_struct tuple tuple_struct map identifier ignored_any
    }
}
