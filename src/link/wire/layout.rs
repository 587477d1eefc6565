//! The bindings that `link.reading`, `link.outcome` and `link.event` stand for.

use std::ops::Deref;

use anyhow::{Context, Result};

use super::{binding::Slot, schema::Schema};
use crate::{
    config::{Link, NumberField},
    spec::{Binding, sa_bsn::Wire},
};

pub struct Layout {
    /// For each sensor, its own message, and its place in the hub's.
    pub readings: Vec<ReadingSlots>,
    pub shown: Vec<InputSlots>,
    pub status: Bound,
    pub event: Option<EventSlots>,
}

/// Of a value, a risk and a battery, with none for each that the BSN does not have.
pub type InputSlots = [Option<Bound>; 3];

pub struct ReadingSlots {
    pub input: InputSlots,
    pub kind: Option<Bound>,
    /// The sensor's name in that field.
    name: String,
}

pub struct EventSlots {
    pub source: Bound,
    pub content: Bound,
    pub rate: Option<Bound>,
}

/// A binding, which goes by its names alone until its message's type is known.
pub struct Bound {
    binding: Binding,
    slot: Slot,
}

impl Layout {
    pub fn new<'a>(link: &Link, wires: impl Iterator<Item = &'a Wire> + Clone) -> Self {
        let (reading, outcome) = (&link.reading.fields, &link.outcome.fields);
        let input = |fields: [&Option<NumberField>; 3], wire: &Wire| {
            fields.map(|it| it.as_ref().map(|it| Bound::new(it.binding(&wire.prefix))))
        };
        let readings = wires.clone().map(|wire| ReadingSlots {
            input: input([&reading.value, &reading.risk, &reading.battery], wire),
            kind: reading.r#type.as_deref().map(Bound::named),
            name: wire.r#type.clone(),
        });
        let shown = wires.map(|it| input([&outcome.value, &outcome.risk, &outcome.battery], it));
        Self {
            readings: readings.collect(),
            shown: shown.collect(),
            status: Bound::new(outcome.status.binding("")),
            event: link.event.as_ref().map(|event| EventSlots {
                source: Bound::named(&event.fields.source),
                content: Bound::named(&event.fields.content),
                rate: event.fields.rate.as_deref().map(Bound::named),
            }),
        }
    }

    pub fn bind_reading(&mut self, sensor: usize, schema: &Schema) -> Result<()> {
        let ReadingSlots { input, kind, name } = &mut self.readings[sensor];
        if let Some(Bound { binding, slot }) = kind {
            *slot = Slot::of_name(binding, schema, name).context("reading.fields.type")?;
        }
        bind_numbers(input.iter_mut().flatten(), schema).context("reading")
    }

    pub fn bind_outcome(&mut self, schema: &Schema) -> Result<()> {
        let shown = self.shown.iter_mut().flatten().flatten();
        bind_numbers([&mut self.status].into_iter().chain(shown), schema).context("outcome")
    }

    pub fn bind_event(&mut self, schema: &Schema) -> Result<()> {
        let Some(EventSlots { source, content, rate }) = &mut self.event else { return Ok(()) };
        for Bound { binding, slot } in [source, content] {
            *slot = Slot::new(binding, schema).context("event")?;
        }
        bind_numbers(rate.iter_mut(), schema).context("event")
    }
}

fn bind_numbers<'a>(mut all: impl Iterator<Item = &'a mut Bound>, schema: &Schema) -> Result<()> {
    all.try_for_each(|Bound { binding, slot }| {
        *slot = Slot::of_vital(binding, schema).with_context(|| slot.path())?;
        Ok(())
    })
}

impl Bound {
    fn new(binding: Binding) -> Self {
        let slot = Slot::unchecked(&binding).expect("the settings have no bad scale");
        Self { binding, slot }
    }

    fn named(field: &str) -> Self {
        Self::new(Binding { field: Some(field.into()), ..Binding::default() })
    }
}

impl Deref for Bound {
    type Target = Slot;

    fn deref(&self) -> &Slot {
        &self.slot
    }
}
