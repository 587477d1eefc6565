//! What can be known about the files only when all of them are read.

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{
    DateOrder,
    entry::{Entry, Kind, hash},
    layout::Owner,
    moment::Form,
    quantity::Trait,
    table::{Reader, Table},
    tally::Tally,
};
use crate::{
    records::{LeftOut, Listing, Omissions, Rules},
    text,
};

/// The files so far, numbered as they were opened.
#[derive(Default)]
pub struct Files<'a> {
    files: Vec<File>,
    /// A file of many stays has its own. Files of one stay each share one if their columns are equal.
    tallies: Vec<Tally<'a>>,
    shared: HashMap<u64, usize>,
    has_patients: bool,
    useless: u64,
    /// The name and the header of the table whose name comes first.
    first: Option<(String, Vec<String>)>,
}

#[derive(Default)]
struct File {
    name: String,
    tally: usize,
    /// For a file that is one stay: what is equal for two copies of it.
    contents: Option<u64>,
    /// One bit for each vital that it may have.
    vitals: u64,
    lacks_time: bool,
}

/// How to read the entries of each file.
pub struct Catalogue {
    /// In the order of their names.
    pub files: Vec<Reading>,
    /// For each file as its entries number it, its position there.
    positions: Vec<u32>,
    pub has_patients: bool,
}

pub struct Reading {
    pub name: String,
    /// None if the file does not show it.
    pub dates: Option<DateOrder>,
    /// Whether times tell more than the day, so that two equal rows are one measurement.
    pub is_exact: bool,
    /// What it means if a stay's times go back from one line to a later one.
    pub going_back: Option<Doubtful>,
    is_dated: bool,
    is_copy: bool,
    /// Tells apart the stays of files that have one name in different folders.
    namesake: u32,
}

#[derive(Clone, Copy)]
pub enum Doubtful {
    Midnight,
    AnotherStay,
}

impl<'a> Files<'a> {
    pub fn open(&mut self, name: &str) -> u32 {
        self.files.push(File { name: name.into(), ..File::default() });
        self.files.len() as u32 - 1
    }

    pub fn note_header(&mut self, name: &str, header: &[String]) {
        if self.first.as_ref().is_none_or(|(first, _)| name < first.as_str()) {
            self.first = Some((name.into(), header.into()));
        }
    }

    pub fn note_useless(&mut self) {
        self.useless += 1;
    }

    pub fn close(&mut self, table: &Table, reader: Reader<'a>) {
        let (file, next) = (&mut self.files[table.file as usize], self.tallies.len());
        (file.tally, file.lacks_time) = (next, reader.lacks_time);
        self.has_patients |= matches!(table.layout.owner, Owner::Patient(_));
        if table.layout.owner == Owner::File {
            let sources = reader.tally.feeds.iter().map(|it| &it.source.from).collect_vec();
            file.tally = *self.shared.entry(hash((&table.header, sources))).or_insert(next);
            file.contents = Some(reader.contents);
            let wide = table.layout.wide.iter().map(|it| reader.tally.feeds[it.0].quantity);
            let bits = wide.filter(|it| it.kind == Kind::Vital).map(|it| 1 << (it.number % 64));
            file.vitals =
                bits.chain(table.layout.long.map(|_| u64::MAX)).fold(0, |all, it| all | it);
        }
        match self.tallies.get_mut(file.tally) {
            Some(tally) => tally.merge(reader.tally),
            None => self.tallies.push(reader.tally),
        }
    }

    /// Fails for a table that cannot be trusted.
    pub fn catalogue(
        self,
        rules: Rules,
        traits: &[Trait],
        omissions: &mut Omissions,
    ) -> Result<Catalogue> {
        for tally in self.tallies.iter().sorted_by_key(|it| &it.file) {
            tally.close(omissions)?;
            for (asked, values) in traits.iter().zip(&tally.traits) {
                let known = omissions.traits.entry(text::key(&asked.name)).or_default();
                values.iter().for_each(|it| Omissions::remember(known, it.clone()));
            }
        }
        omissions.columns = self.first;
        omissions.tables = self.useless + self.files.len() as u64;
        let (mut positions, mut files) = (vec![0; self.files.len()], Vec::new());
        let (mut stems, mut copies) = (HashMap::<_, u64>::default(), HashSet::default());
        for (number, file) in self.files.iter().enumerate().sorted_by_key(|(_, it)| &it.name) {
            let (Tally { forms, file: first, .. }, mapping) =
                (&self.tallies[file.tally], rules.export);
            let stem = super::stem(&file.name).to_lowercase();
            let is_copy = file.contents.is_some_and(|it| !copies.insert((stem.clone(), it)));
            // vitals/17.csv and labs/17.csv are one stay, but not two such files with a pulse each.
            let taken = stems.entry(stem).or_default();
            let is_namesake = *taken & file.vitals != 0;
            *taken |= file.vitals;
            let is_guessed = file.contents.is_some() && mapping.stay.is_some();
            let going_back = (forms.may_cross_midnight() && !mapping.elapsed)
                .then_some(Doubtful::Midnight)
                .or(is_guessed.then_some(Doubtful::AnotherStay));
            omissions.note(LeftOut::RepeatedStay, is_copy.into());
            omissions.files_as_stays += u64::from(is_guessed && !is_copy);
            if file.lacks_time {
                let why = || format!("it has no `{}`", mapping.time.join("` or `"));
                omissions.list(LeftOut::NoTimeColumn).note(&file.name, 0, why);
            }
            positions[number] = files.len() as u32;
            files.push(Reading {
                name: file.name.clone(),
                dates: forms.date_order(mapping.dates).with_context(|| first.clone())?,
                is_exact: forms.finer_than_days,
                going_back,
                is_dated: forms.undated_and_dated().1 > 0,
                is_copy,
                namesake: if is_namesake { positions[number] } else { 0 },
            });
        }
        Ok(Catalogue { files, positions, has_patients: self.has_patients })
    }
}

impl Catalogue {
    /// Makes an entry ready to sort. Returns whether it counts.
    #[inline]
    pub fn prepare(&self, entry: &mut Entry, undated: &mut Listing) -> bool {
        entry.file = self.positions[entry.file as usize];
        let file = &self.files[entry.file as usize];
        entry.owner ^= u64::from(file.namesake);
        match file.dates {
            _ if entry.moment.form != Form::Either => {}
            Some(DateOrder::DayFirst) => entry.moment.form = Form::Date,
            Some(DateOrder::MonthFirst) => entry.moment = entry.moment.month_first(),
            None => {}
        }
        let lacks_date = file.is_dated && entry.kind == Kind::Vital && !entry.moment.is_dated();
        if lacks_date {
            undated.note(&file.name, entry.line.into(), || "its time has no date".into());
        }
        !lacks_date && !file.is_copy
    }
}
