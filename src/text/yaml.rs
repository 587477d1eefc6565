//! YAML in which text stays text.
//!
//! Only a setting's type knows whether `on`, `01` or `1.10` is a word, a truth or a number. So
//! whatever would not be written back as it was spelled stays text until [`super::typed`] reads it.

use std::fmt;

use anyhow::{Result, anyhow};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

/// The parser limits nesting and the expansion of aliases.
pub fn yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    let options = || serde_saphyr::options! { strict_booleans: true };
    let document = serde_saphyr::from_str_with_options(text, options()).and_then(|guess: Value| {
        if guess.is_null() {
            return Ok(guess);
        }
        serde_saphyr::with_deserializer_from_str_with_options(text, options(), |again| {
            AsSpelled(&guess).deserialize(again)
        })
    });
    super::typed(document.map_err(|error| anyhow!("{}", error.without_snippet()))?)
}

/// What YAML takes a word for, such as true for `yes` and 16 for `0x10`.
pub(super) fn scalar<T: DeserializeOwned>(word: &str) -> Option<T> {
    let plain = word.bytes().all(|it| it.is_ascii_alphanumeric() || b"+-._".contains(&it));
    plain.then(|| serde_saphyr::from_str(word).ok())?
}

/// A second reading of a document, which asks for the spelling of each number and truth.
struct AsSpelled<'a>(&'a Value);

impl<'de> DeserializeSeed<'de> for AsSpelled<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, document: D) -> Result<Value, D::Error> {
        match self.0 {
            Value::Array(_) | Value::Object(_) => document.deserialize_any(self),
            Value::Number(_) | Value::Bool(_) => {
                let (spelled, written) = (String::deserialize(document)?, self.0.to_string());
                Ok(if spelled == written { self.0.clone() } else { spelled.into() })
            }
            _ => IgnoredAny::deserialize(document).map(|_| self.0.clone()),
        }
    }
}

impl<'de> Visitor<'de> for AsSpelled<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element_seed(Self(&self.0[list.len()]))? {
            list.push(item);
        }
        Ok(list.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = entries.next_value_seed(Self(&self.0[&key]))?;
            map.insert(key, value);
        }
        Ok(map.into())
    }
}
