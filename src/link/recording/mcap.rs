//! Reads MCAP from front to back, so that a file cut off by a crash works too.

use std::{
    collections::{HashMap, HashSet},
    io::BufRead,
    ops::ControlFlow,
};

use anyhow::{Context, Result, anyhow};
use mcap::{
    McapError,
    records::{Metadata, Record, op},
    sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions},
};
use serde::de::DeserializeOwned;

use super::{About, Listener, traffic::Traffic};
use crate::{
    config::Session,
    core::{Observation, Time},
    link::wire::{
        cursor::{Cursor, Dialect},
        fields::{MAX_RECORD, read_block},
        schema::Schema,
    },
    run::{
        Beginning, packed,
        writer::{BEGINNING, ENDING, KEY},
    },
    text,
};

const GO_ON: Result<ControlFlow<()>> = Ok(ControlFlow::Continue(()));

pub fn beginning(input: impl BufRead) -> Result<Option<Beginning>> {
    let mut found: Option<Beginning> = None;
    _ = records(input, |record| match record {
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
    let mut tail = Vec::new();
    while let Some(event) = reader.next_event() {
        match event {
            Ok(LinearReadEvent::ReadRequest(wanted)) => {
                let buffer = reader.insert(wanted);
                let read = input.read(buffer)?;
                keep_tail(&mut tail, &buffer[..read]);
                reader.notify_read(read);
            }
            Ok(LinearReadEvent::Record { opcode, data }) => {
                if is_needed(opcode, data)? && visit(mcap::parse_record(opcode, data)?)?.is_break()
                {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Err(error) => {
                while let rest @ [_, ..] = input.fill_buf()? {
                    let length = rest.len();
                    keep_tail(&mut tail, rest);
                    input.consume(length);
                }
                // A kill can leave the last chunk in any state. Only a finished file is damaged.
                return Err(
                    if tail == mcap::MAGIC { error } else { McapError::UnexpectedEof }.into()
                );
            }
        }
    }
    GO_ON
}

fn keep_tail(tail: &mut Vec<u8>, bytes: &[u8]) {
    tail.extend(&bytes[bytes.len().saturating_sub(mcap::MAGIC.len())..]);
    tail.drain(..tail.len().saturating_sub(mcap::MAGIC.len()));
}

/// Fails if a field claims more bytes than its record has, which the parser would try to reserve.
fn is_needed(opcode: u8, data: &[u8]) -> Result<bool> {
    // Fixed bytes, then fields with their lengths, of which the last may be a map of more.
    let (fixed, fields, ends_in_map) = match opcode {
        op::MESSAGE => return Ok(true),
        op::SCHEMA => (2, 3, false),
        op::CHANNEL => (4, 3, true),
        op::METADATA => (0, 2, true),
        _ => return Ok(false),
    };
    let (mut rest, mut last) = (data.get(fixed..).unwrap_or_default(), Vec::new());
    let damaged = |_| anyhow!("a record is damaged");
    for _ in 0..fields {
        last = read_block(&mut rest).map_err(damaged)?;
    }
    let mut map = &last[..];
    while ends_in_map && !map.is_empty() {
        read_block(&mut map).map_err(damaged)?;
    }
    Ok(true)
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
