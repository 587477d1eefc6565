//! Takes the values of one source from a table, in the unit of their quantity.

use anyhow::{Result, ensure};

use super::{Quantity, Source};
use crate::{
    records::{
        stay::UNKNOWN,
        units::{Conversion, Doubt},
    },
    text,
};

pub struct Feed<'a> {
    pub quantity: &'a Quantity,
    pub source: &'a Source,
    /// The latest unit that the table gave.
    unit: Vec<u8>,
    conversion: Option<Conversion>,
    doubt: Doubt,
}

impl<'a> Feed<'a> {
    pub fn all(quantities: &'a [Quantity]) -> Vec<Self> {
        let feeds = quantities.iter().flat_map(|quantity| {
            quantity.sources.iter().map(move |source| Self {
                quantity,
                source,
                unit: Vec::new(),
                conversion: None,
                doubt: Doubt::default(),
            })
        });
        feeds.collect()
    }

    /// None if the cell has no value.
    pub fn take(&mut self, cell: &[u8], unit: &[u8]) -> Result<Option<f64>> {
        let cell = text::decode(cell);
        let Some(value) = text::number(&cell) else {
            ensure!(text::is_missing(&cell), "`{cell}` is not a number");
            return Ok(None);
        };
        let conversion = match self.conversion.filter(|_| self.unit == unit) {
            Some(known) => known,
            None => {
                unit.clone_into(&mut self.unit);
                *self.conversion.insert(self.find_conversion()?)
            }
        };
        let value = (value != UNKNOWN).then(|| conversion.apply(value));
        let stated = !unit.is_empty() || self.source.unit.is_some() || self.source.times.is_some();
        let expected = if stated { self.quantity.plausible } else { self.quantity.usual };
        Ok(value.inspect(|&it| self.doubt.note(it, expected)))
    }

    /// Fails if the values so far seem to be in another unit.
    pub fn check(&self) -> Result<()> {
        self.doubt.check(&format!("`{}`", self.source.from), &self.expected_unit())
    }

    fn find_conversion(&self) -> Result<Conversion> {
        let (Source { times, plus, .. }, Quantity { name, unit, .. }) =
            (self.source, self.quantity);
        match times.or(*plus) {
            Some(_) => Ok(Conversion { times: times.unwrap_or(1.0), plus: plus.unwrap_or(0.0) }),
            None if unit.is_empty() => Ok(Conversion::NONE),
            None => Conversion::between(&self.expected_unit(), unit, name),
        }
    }

    fn expected_unit(&self) -> String {
        let given = (!self.unit.is_empty()).then(|| text::decode(&self.unit).into_owned());
        self.source.unit.clone().or(given).unwrap_or(self.quantity.unit.clone())
    }
}
