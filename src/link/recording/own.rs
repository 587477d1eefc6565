//! The recordings that adapta's own sessions write.

use std::{io::BufRead, ops::ControlFlow};

use anyhow::{Context, Result};
use mcap::records::{Metadata, Record};
use serde::de::DeserializeOwned;

use super::{
    About, Listener,
    bag::mcap::{Entry, entries},
};
use crate::{
    config::Session,
    core::{Observation, Time},
    link::wire::cursor::{Cursor, Dialect},
    run::{
        Beginning, packed,
        writer::{BEGINNING, ENDING, KEY},
    },
    text,
};

/// None for any other MCAP file.
pub fn beginning(input: impl BufRead + Send) -> Result<Option<Beginning>> {
    let mut found: Option<Beginning> = None;
    entries(input, |entry| {
        if let Entry::Other(Record::Metadata(it)) = entry
            && it.name == BEGINNING
        {
            found = Some(note(&it)?);
        }
        Ok(ControlFlow::Break(()))
    })?;
    if let Some(Beginning { format, .. }) = found {
        text::check_format(format, Beginning::FORMAT)?;
    }
    Ok(found)
}

pub fn play(
    input: impl BufRead + Send,
    session: &Session,
    about: &mut About,
    mut listener: impl Listener,
) -> Result<()> {
    let mut numbers = Vec::new();
    entries(input, |entry| {
        match entry {
            Entry::Other(Record::Metadata(it)) if it.name == ENDING => {
                about.ending = Some(note(&it)?)
            }
            Entry::Message(_, message) => {
                let (now, observation) =
                    observation(message.bytes, &mut numbers, session).context("an observation")?;
                return Ok(listener(now, &observation));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    })
}

fn note<T: DeserializeOwned>(metadata: &Metadata) -> Result<T> {
    let json = metadata.metadata.get(KEY).map_or("", String::as_str);
    serde_json::from_str(json).with_context(|| format!("the metadata {}", metadata.name))
}

#[inline]
fn observation(
    message: &[u8],
    numbers: &mut Vec<f64>,
    session: &Session,
) -> Result<(Time, Observation)> {
    let mut bytes = Cursor::new(Dialect::Cdr, message)?;
    let (now, kind, subject) =
        (Time::from_stamp(bytes.u32()?, bytes.u32()?), bytes.string()?, bytes.string()?);
    numbers.clear();
    for _ in 0..bytes.count()? {
        numbers.push(f64::from_le_bytes(bytes.number()?));
    }
    Ok((now, packed::unpack(&kind, &subject, numbers, session)?))
}
