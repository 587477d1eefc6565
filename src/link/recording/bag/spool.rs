//! Keeps the messages of a bag in a temporary file, so that any number can be put in order.

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    fs::File,
    os::unix::fs::FileExt,
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Context, Result};

use super::Message;
use crate::core::Time;

const BLOCK: usize = 32 << 10;
/// How many bytes are sorted in memory at once.
const BATCH: usize = if cfg!(test) { 100 << 10 } else { 4 << 20 };
/// How many sorted batches are merged at once.
const FAN_IN: usize = if cfg!(test) { 3 } else { 128 };
/// Two times, a number and a length.
const HEADER: usize = 24;

pub struct Spool {
    file: File,
    length: AtomicU64,
}

/// A sequence of messages in a spool.
#[derive(Default)]
pub struct Tape {
    /// The place and the length of each.
    blocks: Vec<(u64, usize)>,
    unwritten: Vec<u8>,
}

pub struct Reader<'a> {
    file: &'a File,
    blocks: std::slice::Iter<'a, (u64, usize)>,
    block: Vec<u8>,
    position: usize,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile().with_context(no_room)?, length: AtomicU64::new(0) })
    }

    #[inline]
    pub fn push(&self, tape: &mut Tape, message: Message) -> Result<()> {
        let mut header = [0; HEADER];
        header[..8].copy_from_slice(&message.logged.nanos().to_ne_bytes());
        header[8..16].copy_from_slice(&message.published.nanos().to_ne_bytes());
        header[16..20].copy_from_slice(&message.number.to_ne_bytes());
        header[20..].copy_from_slice(&(message.bytes.len() as u32).to_ne_bytes());
        tape.unwritten.extend_from_slice(&header);
        tape.unwritten.extend_from_slice(message.bytes);
        if tape.unwritten.len() < BLOCK { Ok(()) } else { self.write(tape) }
    }

    /// Only then can the tape be read, or joined with another.
    pub fn finish(&self, tape: &mut Tape) -> Result<()> {
        self.write(tape)?;
        tape.unwritten = Vec::new();
        Ok(())
    }

    fn write(&self, tape: &mut Tape) -> Result<()> {
        if !tape.unwritten.is_empty() {
            let place = self.length.fetch_add(tape.unwritten.len() as u64, Ordering::Relaxed);
            self.file.write_all_at(&tape.unwritten, place).with_context(no_room)?;
            tape.blocks.push((place, tape.unwritten.len()));
            tape.unwritten.clear();
        }
        Ok(())
    }

    pub fn read<'a>(&'a self, tape: &'a Tape) -> Result<Reader<'a>> {
        let (file, blocks) = (&self.file, tape.blocks.iter());
        let mut reader = Reader { file, blocks, block: Vec::new(), position: 0 };
        reader.load()?;
        Ok(reader)
    }

    /// Messages with the same key keep their order.
    pub fn sort<K: Ord>(&self, tape: &Tape, key: impl Fn(&Message) -> K) -> Result<Tape> {
        let mut runs = Vec::new();
        for blocks in tape.blocks.chunks(BATCH / BLOCK) {
            let mut batch = Vec::new();
            for &(place, length) in blocks {
                let start = batch.len();
                batch.resize(start + length, 0);
                self.file.read_exact_at(&mut batch[start..], place)?;
            }
            let mut rest = &batch[..];
            let mut messages = Vec::from_iter(std::iter::from_fn(|| {
                parse(rest).inspect(|it| rest = &rest[HEADER + it.bytes.len()..])
            }));
            messages.sort_by_key(&key);
            let mut run = Tape::default();
            messages.into_iter().try_for_each(|message| self.push(&mut run, message))?;
            self.finish(&mut run)?;
            runs.push(run);
        }
        while runs.len() > 1 {
            runs = runs.chunks(FAN_IN).map(|it| self.merge(it, &key)).collect::<Result<_>>()?;
        }
        Ok(runs.pop().unwrap_or_default())
    }

    fn merge<K: Ord>(&self, runs: &[Tape], key: impl Fn(&Message) -> K) -> Result<Tape> {
        let mut merged = Tape::default();
        let mut readers = runs.iter().map(|it| self.read(it)).collect::<Result<Vec<_>>>()?;
        let head = |reader: &Reader, at| reader.peek().map(|it| Reverse((key(&it), at)));
        let mut heads: BinaryHeap<_> =
            readers.iter().enumerate().filter_map(|(at, it)| head(it, at)).collect();
        while let Some(Reverse((_, at))) = heads.pop() {
            readers[at].peek().into_iter().try_for_each(|it| self.push(&mut merged, it))?;
            readers[at].advance()?;
            heads.extend(head(&readers[at], at));
        }
        self.finish(&mut merged)?;
        Ok(merged)
    }
}

impl Tape {
    pub fn append(&mut self, later: Self) {
        self.blocks.extend(later.blocks);
    }
}

impl Reader<'_> {
    /// None at the end.
    #[inline]
    pub fn peek(&self) -> Option<Message<'_>> {
        parse(&self.block[self.position..])
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        self.position += self.peek().map_or(0, |it| HEADER + it.bytes.len());
        if self.position < self.block.len() { Ok(()) } else { self.load() }
    }

    fn load(&mut self) -> Result<()> {
        let &(place, length) = self.blocks.next().unwrap_or(&(0, 0));
        self.block.resize(length, 0);
        self.position = 0;
        Ok(self.file.read_exact_at(&mut self.block, place)?)
    }
}

#[inline]
fn parse(bytes: &[u8]) -> Option<Message<'_>> {
    let (logged, rest) = bytes.split_first_chunk()?;
    let (published, rest) = rest.split_first_chunk()?;
    let (number, rest) = rest.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    Some(Message {
        logged: Time::from_nanos(u64::from_ne_bytes(*logged)),
        published: Time::from_nanos(u64::from_ne_bytes(*published)),
        number: u32::from_ne_bytes(*number),
        bytes: rest.get(..u32::from_ne_bytes(*length) as usize)?,
    })
}

fn no_room() -> String {
    let folder = std::env::temp_dir();
    format!("keeping its messages in {}; TMPDIR can name another folder", folder.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_messages_than_fit_in_memory_are_sorted_and_ties_keep_their_order() {
        let (spool, mut tape) = (Spool::new().unwrap(), Tape::default());
        let mut expected = Vec::from_iter((0..40_000u32).map(|it| (it * 7919 % 1000, it)));
        for &(second, place) in &expected {
            let time = Time::from_secs(second.into());
            spool.push(&mut tape, Message::logged_at(time, &place.to_le_bytes())).unwrap();
        }
        spool.finish(&mut tape).unwrap();
        let sorted = spool.sort(&tape, |it| it.logged).unwrap();

        expected.sort();
        let mut reader = spool.read(&sorted).unwrap();
        for (second, place) in expected {
            let message = reader.peek().unwrap();
            assert_eq!(message.logged, Time::from_secs(second.into()));
            assert_eq!(message.bytes, place.to_le_bytes());
            reader.advance().unwrap();
        }
        assert!(reader.peek().is_none());
    }
}
