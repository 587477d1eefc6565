//! Reads MCAP from front to back, so that a file cut off by a crash works too.

use std::{
    collections::{HashMap, HashSet},
    io::BufRead,
    ops::ControlFlow,
};

use anyhow::{Context, Result};
use mcap::{
    records::{Metadata, Record},
    sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions},
};
use serde::de::DeserializeOwned;

use super::{
    About, Beginning, Listener,
    traffic::Traffic,
    writer::{BEGINNING, ENDING, KEY},
};
use crate::{
    domain::{Observation, Time},
    session::Session,
    text,
    wire::{
        cursor::{Cursor, Dialect},
        fields::MAX_RECORD,
        packed,
        schema::Schema,
    },
};

const GO_ON: Result<ControlFlow<()>> = Ok(ControlFlow::Continue(()));

pub fn beginning(input: impl BufRead) -> Result<Option<Beginning>> {
    let mut found: Option<Beginning> = None;
    _ = records(input, |record| match record {
        Record::Header(_) => GO_ON,
        Record::Metadata(it) if it.name == BEGINNING => {
            found = Some(note(&it)?);
            Ok(ControlFlow::Break(()))
        }
        _ => Ok(ControlFlow::Break(())),
    })?;
    if let Some(Beginning { format, .. }) = found {
        text::check_format(format, Beginning::FORMAT)?;
    }
    Ok(found)
}

pub fn play(
    input: impl BufRead,
    session: &Session,
    about: &mut About,
    listener: impl Listener,
) -> Result<()> {
    let mut traffic = Traffic::new(session, listener);
    let (mut schemas, mut ours, mut channels) = (HashMap::new(), false, HashSet::new());
    let read = records(input, |record| match record {
        Record::Metadata(it) => {
            ours |= it.name == BEGINNING;
            about.ending = if it.name == ENDING { Some(note(&it)?) } else { about.ending.take() };
            GO_ON
        }
        Record::Message { data, .. } if ours => {
            match observation(&data, session).context("an observation")? {
                // The scenario that judges the recording makes its own.
                None => GO_ON,
                Some((now, observation)) => Ok(traffic.pass(now, &observation)),
            }
        }
        Record::Message { header, data } => {
            traffic.add_message(header.channel_id.into(), Time::from_nanos(header.log_time), &data)
        }
        Record::Schema { header, data } => {
            schemas.insert(header.id, (header, data.into_owned()));
            GO_ON
        }
        Record::Channel(channel) if !ours && channels.insert(channel.id) => {
            let schema = || {
                let (header, definition) =
                    schemas.get(&channel.schema_id).context("it has no schema")?;
                let dialect = match (&*header.encoding, &*channel.message_encoding) {
                    ("ros2msg", "cdr") => Dialect::Cdr,
                    ("ros1msg", "ros1") => Dialect::Ros1,
                    (schema, message) => {
                        anyhow::bail!("{schema} with {message} is not read; ros2msg with cdr is")
                    }
                };
                Schema::parse(dialect, &header.name, &String::from_utf8_lossy(definition))
            };
            traffic
                .add_channel(channel.id.into(), &channel.topic, schema)
                .map(ControlFlow::Continue)
        }
        _ => GO_ON,
    });
    traffic.finish(read)
}

fn records(
    mut input: impl BufRead,
    mut visit: impl FnMut(Record) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let options = LinearReaderOptions::default()
        .with_record_length_limit(MAX_RECORD)
        .with_validate_chunk_crcs(true);
    let mut reader = LinearReader::new_with_options(options);
    while let Some(event) = reader.next_event() {
        match event? {
            LinearReadEvent::ReadRequest(wanted) => {
                let read = input.read(reader.insert(wanted))?;
                reader.notify_read(read);
            }
            LinearReadEvent::Record { opcode, data } => {
                if visit(mcap::parse_record(opcode, data)?)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
    }
    GO_ON
}

fn note<T: DeserializeOwned>(metadata: &Metadata) -> Result<T> {
    let json = metadata.metadata.get(KEY).map_or("", String::as_str);
    serde_json::from_str(json).with_context(|| format!("the metadata {}", metadata.name))
}

/// None for an adaptation.
fn observation(message: &[u8], session: &Session) -> Result<Option<(Time, Observation)>> {
    let mut bytes = Cursor::new(Dialect::Cdr, message)?;
    let (now, kind, subject) =
        (Time::from_stamp(bytes.u32()?, bytes.u32()?), bytes.string()?, bytes.string()?);
    let numbers = (0..bytes.count()?).map(|_| bytes.number().map(f64::from_le_bytes));
    let observation =
        packed::unpack(&kind, &subject, &numbers.collect::<Result<Vec<_>>>()?, session)?;
    Ok((!matches!(observation, Observation::Adaptation(_))).then_some((now, observation)))
}
