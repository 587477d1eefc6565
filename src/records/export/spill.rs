//! Sorts any number of entries by owner and time, in bounded memory.
//!
//! Entries are dealt into parts by their owner, and wait in a temporary file. Each part is then
//! sorted alone: at once if it fits in memory, or else in runs that are merged.
//!
//! A large file is read back from the disk and not from the system's cache. So each part has long
//! stretches of it to itself, and takes a few large reads where its chunks would take thousands.

use std::{
    fs::File,
    num::NonZeroU64,
    ops::Range,
    os::unix::fs::FileExt,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
use foldhash::HashMap;
use itertools::Itertools;
use rustix::fs::{Advice, fadvise};

use super::entry::{Entry, Packed};
use crate::records::{lock, no_room, temporary_file};

pub const PARTS: usize = 512;
/// These three count entries.
const CHUNK: usize = 512;
const MOST_HELD: usize = if cfg!(test) { 1 << 10 } else { 1 << 19 };
const MOST_SORTED: usize = if cfg!(test) { 1 << 11 } else { 1 << 19 };
const POSITION_BITS: u32 = 20;
/// In bytes.
const STRETCH: u64 = (if cfg!(test) { 2 } else { 32 } * CHUNK * size_of::<Packed>()) as u64;

pub struct Spill {
    /// By thread and part, what is not yet a whole chunk.
    hoppers: Vec<Mutex<Vec<Vec<Packed>>>>,
    parts: Vec<Mutex<Vec<Chunk>>>,
    store: Mutex<Store>,
}

enum Chunk {
    Held(Vec<Packed>),
    Written { file: Arc<File>, offset: u64, entries: usize },
}

#[derive(Default)]
struct Store {
    held: usize,
    file: Option<Arc<File>>,
    length: u64,
    /// For each part, what is left of its latest stretch.
    free: HashMap<usize, Range<u64>>,
}

/// One thread's way into a spill.
pub struct Hopper<'a> {
    spill: &'a Spill,
    parts: std::sync::MutexGuard<'a, Vec<Vec<Packed>>>,
}

impl Hopper<'_> {
    #[inline]
    pub fn push(&mut self, entry: &Entry) -> Result<()> {
        let part = (entry.owner >> (64 - PARTS.ilog2())) as usize;
        let waiting = &mut self.parts[part];
        waiting.push(entry.pack());
        if waiting.len() == CHUNK {
            let chunk = self.spill.keep(part, waiting)?;
            waiting.clear();
            lock(&self.spill.parts[part]).push(chunk);
        }
        Ok(())
    }
}

/// The room for sorting, which serves one part after another.
#[derive(Default)]
pub struct Sorter {
    entries: Vec<Entry>,
    keys: Vec<u128>,
    read: Vec<Packed>,
}

impl Spill {
    pub fn new() -> Self {
        let hoppers = (0..rayon::current_num_threads()).map(|_| vec![Vec::new(); PARTS].into());
        let parts = (0..PARTS).map(|_| Mutex::default()).collect();
        Self { hoppers: hoppers.collect(), parts, store: Mutex::default() }
    }

    pub fn hopper(&self) -> Hopper<'_> {
        let thread = rayon::current_thread_index().unwrap_or(0);
        Hopper { spill: self, parts: lock(&self.hoppers[thread]) }
    }

    #[cold]
    fn keep(&self, part: usize, entries: &[Packed]) -> Result<Chunk> {
        let mut store = lock(&self.store);
        if store.held < MOST_HELD {
            store.held += entries.len();
            return Ok(Chunk::Held(entries.into()));
        }
        let file = store.file.clone().map_or_else(|| temporary_file().map(Arc::new), Ok)?;
        store.file = Some(file.clone());
        let bytes = entries.as_flattened();
        let offset = store.place(part, bytes.len() as u64);
        drop(store);
        file.write_all_at(bytes, offset).with_context(no_room)?;
        Ok(Chunk::Written { file, offset, entries: entries.len() })
    }

    /// Shows a part's entries in their order, once. `prepare` may change each first, or drop it.
    pub fn drain(
        &self,
        part: usize,
        sorter: &mut Sorter,
        mut prepare: impl FnMut(&mut Entry) -> bool,
        mut take: impl FnMut(&Entry) -> Result<()>,
    ) -> Result<()> {
        let mut chunks = std::mem::take(&mut *lock(&self.parts[part]));
        let waiting = self.hoppers.iter().map(|it| std::mem::take(&mut lock(it)[part]));
        chunks.extend(waiting.map(Chunk::Held));
        Chunk::read_ahead(&chunks);
        let mut runs = Vec::new();
        sorter.entries.clear();
        for chunk in chunks {
            if sorter.entries.len() + CHUNK > MOST_SORTED {
                runs.push(self.keep_run(part, sorter)?);
            }
            for mut entry in chunk.read(&mut sorter.read)?.iter().map(Entry::unpack) {
                if prepare(&mut entry) {
                    sorter.entries.push(entry);
                }
            }
        }
        if runs.is_empty() {
            return sorter.sorted().try_for_each(|it| take(&it));
        }
        runs.push(self.keep_run(part, sorter)?);
        let runs = runs.into_iter().map(|run| {
            let load = |chunk: Chunk| -> Result<_> {
                Ok(chunk.read(&mut Vec::new())?.iter().map(Entry::unpack).collect_vec())
            };
            run.into_iter().map(load).flatten_ok()
        });
        let is_earlier = |a: &Result<Entry>, b: &Result<Entry>| match (a, b) {
            (Ok(a), Ok(b)) => a.order(b).is_lt(),
            _ => a.is_err(),
        };
        runs.kmerge_by(is_earlier).try_for_each(|entry| take(&entry?))
    }

    fn keep_run(&self, part: usize, sorter: &mut Sorter) -> Result<Vec<Chunk>> {
        let chunks = sorter.sorted().map(|it| it.pack()).chunks(CHUNK);
        let run = chunks.into_iter().map(|it| self.keep(part, &it.collect_vec())).collect();
        drop(chunks);
        sorter.entries.clear();
        run
    }
}

impl Store {
    /// Where in the file a part's next chunk goes.
    fn place(&mut self, part: usize, bytes: u64) -> u64 {
        let free = self.free.entry(part).or_default();
        if free.end - free.start < bytes {
            *free = self.length..self.length + STRETCH;
            self.length = free.end;
        }
        free.start += bytes;
        free.start - bytes
    }
}

impl Chunk {
    /// Asks the system for the first of them, as many as are sorted at once.
    fn read_ahead(chunks: &[Self]) {
        let stretches = chunks.iter().take(MOST_SORTED / CHUNK).filter_map(|chunk| match chunk {
            Self::Held(_) => None,
            Self::Written { file, offset, .. } => Some((file, offset - offset % STRETCH)),
        });
        for (file, start) in stretches.dedup_by(|a, b| a.1 == b.1) {
            // It is only advice, and reading works without it.
            _ = fadvise(file, start, NonZeroU64::new(STRETCH), Advice::WillNeed);
        }
    }

    fn read<'a>(&'a self, room: &'a mut Vec<Packed>) -> Result<&'a [Packed]> {
        match self {
            Self::Held(entries) => Ok(entries),
            Self::Written { file, offset, entries } => {
                room.resize(*entries, [0; _]);
                file.read_exact_at(room.as_flattened_mut(), *offset)?;
                Ok(room)
            }
        }
    }
}

impl Sorter {
    /// By [`Entry::order`]. Dealing the entries out to their owners and sorting one number for each
    /// takes a third of the time of comparing them.
    fn sorted(&mut self) -> impl Iterator<Item = Entry> {
        let (entries, keys) = (&self.entries, &mut self.keys);
        let mut ends = HashMap::<u64, usize>::default();
        entries.iter().for_each(|it| *ends.entry(it.owner).or_default() += 1);
        let mut start = 0;
        let owners = ends.iter_mut().sorted_unstable_by_key(|it| *it.0).map(|(_, count)| {
            start += std::mem::replace(count, start);
            *count..start
        });
        let owners = owners.collect_vec();
        keys.resize(entries.len(), 0);
        for (position, entry) in entries.iter().enumerate() {
            let end = ends.entry(entry.owner).or_default();
            keys[*end] = entry.rank() << POSITION_BITS | position as u128;
            *end += 1;
        }
        let entry = |key: &u128| &entries[*key as usize & ((1 << POSITION_BITS) - 1)];
        for owner in owners {
            keys[owner.clone()].sort_unstable();
            let ties = keys[owner].chunk_by_mut(|a, b| a >> POSITION_BITS == b >> POSITION_BITS);
            ties.for_each(|ties| ties.sort_unstable_by(|a, b| entry(a).order(entry(b))));
        }
        // A large part fits no cache. In a tight loop, the processor fetches many entries at once.
        keys.chunks(CHUNK).flat_map(move |keys| keys.iter().map(entry).copied().collect_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{
            entry::{Kind, hash},
            moment::Moment,
        },
        *,
    };

    #[test]
    fn entries_come_back_sorted_from_memory_from_disk_and_from_merged_runs() {
        // Half are of one owner, whose part is too large to sort at once.
        let entries = (0..40_000_u32).map(|line| Entry {
            owner: hash(hash(line) % 2 * (hash(line) % 3000)),
            moment: Moment { seconds: (hash((line, 1)) % 50) as f64 - 25.0, ..Moment::ALWAYS },
            value: line.into(),
            file: line % 3,
            line,
            row: !line,
            kind: [Kind::Age, Kind::Vital][line as usize % 2],
            number: (line % 5) as u16,
        });
        let (spill, mut sorter, mut found) = (Spill::new(), Sorter::default(), Vec::new());
        entries.clone().for_each(|it| spill.hopper().push(&it).unwrap());
        for part in 0..PARTS {
            let take = |it: &Entry| {
                found.push(it.pack());
                Ok(())
            };
            spill.drain(part, &mut sorter, |it| it.line != 7, take).unwrap();
        }
        let expected = entries.filter(|it| it.line != 7).sorted_by(Entry::order);
        assert!(found == expected.map(|it| it.pack()).collect_vec());
        assert!(lock(&spill.store).length > 0);
    }
}
