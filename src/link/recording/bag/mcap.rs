//! Reads MCAP from front to back, so that a file cut off by a crash works too.
//!
//! The `mcap` crate parses the records. Its readers unpack a chunk one record at a time, which
//! takes longer than judging, so here a second thread unpacks each chunk whole.

use std::{
    collections::HashMap,
    io::{self, BufRead, ErrorKind, Read},
    ops::ControlFlow,
    sync::mpsc,
    thread,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use mcap::records::{Record, op};

use super::{Message, Sink, Topic};
use crate::{
    core::Time,
    link::{
        recording::input::ends_early,
        wire::fields::{MAX_RECORD, read_block},
    },
};

/// Records are handed from thread to thread in batches of about this many bytes.
const BATCH: usize = 256 << 10;

pub enum Entry<'a> {
    /// With its channel.
    Message(u16, Message<'a>),
    /// A schema, a channel or metadata.
    Other(Record<'a>),
}

pub(super) fn read(input: impl BufRead + Send, sink: &mut impl Sink) -> Result<()> {
    let mut types = HashMap::new();
    entries(input, |entry| {
        match entry {
            Entry::Message(channel, message) => sink.take(channel.into(), message)?,
            Entry::Other(Record::Schema { header, data }) => {
                let is_msg = matches!(&*header.encoding, "ros2msg" | "ros1msg");
                let definition = is_msg.then(|| String::from_utf8_lossy(&data).into_owned());
                types.insert(header.id, (header.name, definition));
            }
            Entry::Other(Record::Channel(channel)) => {
                let (r#type, definition) =
                    types.get(&channel.schema_id).cloned().unwrap_or_default();
                let topic =
                    Topic::new(&channel.topic, &r#type, &channel.message_encoding, definition);
                sink.declare(channel.id.into(), topic)?;
            }
            Entry::Other(_) => {}
        }
        Ok(ControlFlow::Continue(()))
    })
}

pub fn entries(
    input: impl BufRead + Send,
    mut visit: impl FnMut(Entry) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let (sender, batches) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        let unpacker = scope.spawn(move || unpack_all(input, |batch| sender.send(batch).is_ok()));
        for batch in batches {
            let mut rest = &batch[..];
            while let Some((opcode, body)) = next_record(&mut rest) {
                if parse(opcode, body)?.map(&mut visit).transpose()?.is_some_and(|it| it.is_break())
                {
                    return Ok(());
                }
            }
        }
        unpacker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Passes on the records of the file and of its chunks alike, for as long as they are wanted.
fn unpack_all(input: impl BufRead, mut is_wanted: impl FnMut(Vec<u8>) -> bool) -> Result<()> {
    let (mut input, mut batch) = (Tailed { input, tail: Vec::new() }, Vec::new());
    let mut unpack = || {
        input.read_exact(&mut [0; mcap::MAGIC.len()])?;
        while unpack_one(&mut input, &mut batch)? != op::FOOTER {
            if batch.len() >= BATCH && !is_wanted(std::mem::take(&mut batch)) {
                break;
            }
        }
        Ok(())
    };
    let unpacked: Result<()> = unpack();
    let Err(error) = unpacked else {
        is_wanted(batch);
        return Ok(());
    };
    // A kill can leave the last chunk in any state. Only a finished file is damaged.
    io::copy(&mut input, &mut io::sink()).or_else(|it| ends_early(&it).then_some(0).ok_or(it))?;
    if input.tail == mcap::MAGIC {
        bail!("it is damaged: {error:#}");
    }
    is_wanted(batch);
    Err(io::Error::from(ErrorKind::UnexpectedEof).into())
}

/// Adds one record, or those of one chunk, and returns its kind. If that fails, what is there of
/// a chunk that is cut off has been added.
fn unpack_one(input: &mut impl Read, batch: &mut Vec<u8>) -> Result<u8> {
    let head: [u8; 9] = array(input)?;
    let (opcode, length) = (head[0], u64::from_le_bytes(array(&mut &head[1..])?));
    let mut body = input.take(length);
    match opcode {
        op::CHUNK => unpack_chunk(&mut body, batch)?,
        op::MESSAGE | op::SCHEMA | op::CHANNEL | op::METADATA => {
            batch.extend(head);
            append(&mut body, batch)?;
        }
        _ => ensure!(opcode != 0, "a record has no kind"),
    }
    io::copy(&mut body, &mut io::sink())?;
    ensure!(body.limit() == 0, "a record ends too early");
    Ok(opcode)
}

fn unpack_chunk(chunk: &mut impl Read, batch: &mut Vec<u8>) -> Result<()> {
    let _times_and_size: [u8; 24] = array(chunk)?;
    let (checksum, compression) = (u32::from_le_bytes(array(chunk)?), read_block(chunk)?);
    let length = u64::from_le_bytes(array(chunk)?);
    let (start, mut packed) = (batch.len(), chunk.take(length));
    match &compression[..] {
        b"" => append(&mut packed, batch)?,
        b"zstd" => append(zstd::Decoder::new(&mut packed)?, batch)?,
        b"lz4" => append(lz4::Decoder::new(&mut packed)?, batch)?,
        other => bail!("the compression `{}` is unknown", String::from_utf8_lossy(other)),
    }
    let is_whole = io::copy(&mut packed, &mut io::sink()).is_ok() && packed.limit() == 0;
    ensure!(is_whole, "a chunk ends too early");
    let mut crc = flate2::Crc::new();
    crc.update(&batch[start..]);
    let mut rest = &batch[start..];
    while next_record(&mut rest).is_some() {}
    if !rest.is_empty() || ![0, crc.sum()].contains(&checksum) {
        batch.truncate(start);
        bail!("a chunk does not match its checksum or its length");
    }
    Ok(())
}

fn append(input: impl Read, batch: &mut Vec<u8>) -> Result<()> {
    let length = input.take(MAX_RECORD as u64 + 1).read_to_end(batch)?;
    ensure!(length <= MAX_RECORD, "a record is larger than the limit of {} MiB", MAX_RECORD >> 20);
    Ok(())
}

fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

/// None at the end, and for a record that is cut off.
#[inline]
fn next_record<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let (&[opcode, length @ ..], rest) = bytes.split_first_chunk::<9>()?;
    let (body, rest) = rest.split_at_checked(u64::from_le_bytes(length).try_into().ok()?)?;
    *bytes = rest;
    Some((opcode, body))
}

/// None for a kind that is not needed.
#[inline]
fn parse(opcode: u8, body: &[u8]) -> Result<Option<Entry<'_>>> {
    // Fixed bytes, then fields with their lengths, of which the last may be a map of more.
    let (fixed, fields, ends_in_map) = match opcode {
        op::MESSAGE => return message(body).context("a record is damaged").map(Some),
        op::SCHEMA => (2, 3, false),
        op::CHANNEL => (4, 3, true),
        op::METADATA => (0, 2, true),
        _ => return Ok(None),
    };
    // The crate would reserve as many bytes as a field claims, whatever its record has.
    let (mut rest, mut last) = (body.get(fixed..).unwrap_or_default(), Vec::new());
    let damaged = |_| anyhow!("a record is damaged");
    for _ in 0..fields {
        last = read_block(&mut rest).map_err(damaged)?;
    }
    let mut map = &last[..];
    while ends_in_map && !map.is_empty() {
        read_block(&mut map).map_err(damaged)?;
    }
    Ok(Some(Entry::Other(mcap::parse_record(opcode, body)?)))
}

#[inline]
fn message(body: &[u8]) -> Option<Entry<'_>> {
    let (channel, rest) = body.split_first_chunk()?;
    let (number, rest) = rest.split_first_chunk()?;
    let (logged, rest) = rest.split_first_chunk()?;
    let (published, bytes) = rest.split_first_chunk()?;
    let [logged, published] =
        [logged, published].map(|it| Time::from_nanos(u64::from_le_bytes(*it)));
    let message = Message { logged, published, number: u32::from_le_bytes(*number), bytes };
    Some(Entry::Message(u16::from_le_bytes(*channel), message))
}

/// Remembers the last bytes that were read.
struct Tailed<R> {
    input: R,
    tail: Vec<u8>,
}

impl<R: Read> Read for Tailed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.tail.extend(&buffer[length.saturating_sub(mcap::MAGIC.len())..length]);
        self.tail.drain(..self.tail.len().saturating_sub(mcap::MAGIC.len()));
        Ok(length)
    }
}
