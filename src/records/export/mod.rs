//! Stays from tables, whose rows may come in any order and from several files.
//!
//! Each row becomes entries ([`table`]), which are sorted by stay and time ([`spill`]) and then
//! put together ([`assembly`]). Memory holds only a bounded share of them at any time.

mod assembly;
mod entry;
mod feed;
mod files;
mod layout;
mod mapping;
mod moment;
mod quantity;
mod spill;
mod table;
mod tally;
mod timing;

use std::{
    io::Read,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Error, Result};
use rayon::prelude::*;

pub use self::mapping::{DateOrder, MAPPINGS, Mapping, Source};
use self::{
    assembly::Assembly,
    entry::{Entry, Kind},
    feed::Feed,
    files::Files,
    layout::Layout,
    quantity::{Quantity, Trait},
    spill::{PARTS, Sorter, Spill},
    table::{Reader, Recent, Table},
    tally::Tally,
    timing::Timing,
};
use super::{
    Rules,
    intake::{Intake, Sink},
    lock,
};
use crate::text::{Rows, Sheet};

/// What the rules look for in tables.
pub struct Wanted {
    quantities: Vec<Quantity>,
    traits: Vec<Trait>,
}

impl Wanted {
    pub fn new(rules: Rules) -> Result<Self> {
        Ok(Self { quantities: Quantity::all(rules)?, traits: Trait::all(rules) })
    }
}

/// What all tables together say.
pub struct Export<'a> {
    rules: Rules<'a>,
    quantities: &'a [Quantity],
    traits: &'a [Trait],
    stays: Spill,
    patients: Spill,
    /// For each thread.
    recent: Vec<Mutex<Recent>>,
    files: Mutex<Files<'a>>,
}

impl<'a> Export<'a> {
    pub fn new(rules: Rules<'a>, Wanted { quantities, traits }: &'a Wanted) -> Self {
        let recent = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        let (stays, patients, files) = (Spill::new(), Spill::new(), Mutex::default());
        Self { rules, quantities, traits, stays, patients, recent, files }
    }

    /// Returns false if the file is no table of stays.
    pub fn read(&self, name: &str, input: impl Read) -> Result<bool> {
        let (mapping, feeds) = (self.rules.export, Feed::all(self.quantities, name));
        let sheet = Sheet::open(input, |names| Layout::is_header(names, &feeds, mapping))?;
        let Some(mut sheet) = sheet else { return Ok(false) };
        let layout = Layout::new(&sheet.header, &feeds, self.traits, mapping)?;
        lock(&self.files).note_header(name, &sheet.header);
        if layout.has_nothing() {
            lock(&self.files).note_useless();
            return Ok(true);
        }
        let mut first = sheet.preview();
        first.advance()?;
        let first = layout.suspects.iter().map(|&it| first.cell(it).into()).collect();
        let timing = Timing::new(&sheet.header, mapping, sheet.preview());
        let (file, header) = (lock(&self.files).open(name), sheet.header.clone());
        let tally = Tally::new(name, feeds, self.traits.len(), layout.long.is_some());
        let table = Table { export: self, name, file, header, layout, first };
        let reader = read_blocks(&mut sheet, &table, Reader::new(tally, timing))?;
        lock(&self.files).close(&table, reader);
        Ok(true)
    }

    /// Passes each stay on to an intake. `start` makes one for a thread's share of them.
    pub fn finish<S: Sink>(
        self,
        intake: &mut Intake<'a, S>,
        start: impl Fn() -> Intake<'a, S> + Sync,
    ) -> Result<()> {
        let files = std::mem::take(&mut *lock(&self.files));
        let catalogue = files.catalogue(self.rules, self.traits, &mut intake.omissions)?;
        if catalogue.has_patients {
            self.join_patients()?;
        }
        // Shares of a fixed size keep the order of the stays the same in every run.
        let shares = (0..PARTS).into_par_iter().chunks(PARTS / 16).map(|parts| {
            let (mut sorter, mut assembly) =
                (Sorter::default(), Assembly::new(&self, &catalogue, start()));
            let mut undated = Default::default();
            for part in parts {
                let prepare = |it: &mut Entry| catalogue.prepare(it, &mut undated);
                self.stays.drain(part, &mut sorter, prepare, |it| assembly.add(it))?;
            }
            assembly.finish(undated)
        });
        shares.collect::<Vec<_>>().into_iter().try_for_each(|it| it.map(|it| intake.merge(it)))
    }

    /// Gives each stay what the tables say about its patient.
    fn join_patients(&self) -> Result<()> {
        (0..PARTS).into_par_iter().try_for_each_init(Sorter::default, |sorter, part| {
            let (mut patient, mut stays, mut hopper) = (0, Vec::new(), self.stays.hopper());
            // The stays of a patient come first, and sorting by file keeps each one's copies together.
            let prepare = |it: &mut Entry| {
                if it.kind == Kind::Stay {
                    (it.file, it.line) = (0, 0);
                }
                true
            };
            self.patients.drain(part, sorter, prepare, |entry| {
                if std::mem::replace(&mut patient, entry.owner) != entry.owner {
                    stays.clear();
                }
                if entry.kind != Kind::Stay {
                    return stays
                        .iter()
                        .try_for_each(|&owner| hopper.push(&Entry { owner, ..*entry }));
                }
                let stay = entry.value.to_bits();
                stays.extend((stays.last() != Some(&stay)).then_some(stay));
                Ok(())
            })
        })
    }

    fn ask_for_stay(&self) -> String {
        format!(
            "and it lacks a column `{}`; set `export.stay` to the column that tells its stays \
             apart, or to null if each file is one stay",
            self.rules.export.stay.as_deref().unwrap_or_default()
        )
    }
}

/// This thread takes the blocks from the file, and reads those that no other is free for.
fn read_blocks<'a>(
    sheet: &mut Sheet<impl Read>,
    table: &Table,
    fresh: Reader<'a>,
) -> Result<Reader<'a>> {
    let (idle, waiting) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
    // With the number of its block, so that the first in the file is the one reported.
    let errors = Mutex::new(Vec::<(usize, Error)>::new());
    let read = |number: usize, rows: Rows| {
        let mut reader = lock(&idle).pop().unwrap_or_else(|| fresh.clone());
        let result = reader.read(table, rows);
        lock(&errors).extend(result.err().map(|error| (number, error)));
        lock(&idle).push(reader);
    };
    rayon::in_place_scope(|scope| {
        let (read, waiting) = (&read, &waiting);
        for number in (0..).take_while(|_| lock(&errors).is_empty()) {
            match sheet.next_block() {
                Ok(None) => break,
                Err(error) => lock(&errors).push((number, error)),
                Ok(Some(rows))
                    if number == 0
                        || waiting.load(Relaxed) >= 4 * (rayon::current_num_threads() - 1) =>
                {
                    read(number, rows)
                }
                Ok(Some(rows)) => {
                    waiting.fetch_add(1, Relaxed);
                    scope.spawn(move |_| {
                        read(number, rows);
                        waiting.fetch_sub(1, Relaxed);
                    });
                }
            }
        }
    });
    match lock(&errors).drain(..).min_by_key(|it| it.0) {
        Some((_, error)) => Err(error),
        None => Ok(lock(&idle).drain(..).reduce(Reader::merge).unwrap_or(fresh.clone())),
    }
}

/// A file's name without its folders or its archive.
fn base_name(name: &str) -> &str {
    let name = name.rsplit('/').next().unwrap_or(name);
    name.rsplit(": ").next().unwrap_or(name)
}

/// The same without its endings, which is the id of a stay that has a file of its own.
fn stem(name: &str) -> &str {
    base_name(name).split('.').next().unwrap_or(name)
}
