//! Reads one table, long or wide, into what it says about each stay.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    DateOrder, Facts, Mapping, Quantity,
    feed::Feed,
    layout::Layout,
    moment::{self, Moment},
};
use crate::{
    records::Rules,
    text::{self, Sheet},
};

/// Of what has no time, such as an age.
const ALWAYS: Moment = [f64::MIN; 2];

/// What a table says about each stay or, if it names none, about each patient.
pub struct Table {
    pub is_of_stays: bool,
    pub facts: Vec<(String, Facts)>,
}

struct Reader<'a> {
    mapping: &'a Mapping,
    layout: Layout,
    feeds: Vec<Feed<'a>>,
    /// The feed of each name that has come up in a long table.
    named: HashMap<Vec<u8>, Option<usize>>,
    /// Only the whole table tells whether its dates begin with the day or the month.
    facts: IndexMap<Vec<u8>, Facts<Moment>, RandomState>,
    /// Rows of one instant tend to follow each other, and a date is slow to read.
    latest: (Vec<u8>, Moment),
}

impl Table {
    /// None if the file has no column for the stay or the patient.
    pub fn read(input: impl Read, quantities: &[Quantity], rules: Rules) -> Result<Option<Self>> {
        let (mapping, feeds) = (rules.export, Feed::all(quantities));
        let sheet = Sheet::open(input, |names| Layout::is_header(names, mapping))?;
        let Some(mut sheet) = sheet else { return Ok(None) };
        let layout = Layout::new(&sheet.header, &feeds, rules)?;
        let (named, facts, latest) = Default::default();
        let mut reader = Reader { mapping, layout, feeds, named, facts, latest };
        while sheet.advance()? {
            reader.add(&sheet).with_context(|| format!("line {}", sheet.line()))?;
        }
        reader.finish(rules.timed).map(Some)
    }
}

impl Reader<'_> {
    fn add(&mut self, row: &Sheet<impl Read>) -> Result<()> {
        let named = self.named_value(row);
        let Layout { owner, patient, long, wide, traits, .. } = &self.layout;
        if named.is_none() && long.is_some() && wide.is_empty() && traits.is_empty() {
            return Ok(());
        }
        let id = identifier(row.cell(*owner));
        ensure!(!id.is_empty(), "`{}` is empty", row.header[*owner]);
        let at = self.facts.get_index_of(id);
        let at = at.unwrap_or_else(|| self.facts.insert_full(id.into(), Facts::default()).0);
        let facts = &mut self.facts[at];
        let patient = || patient.map(|it| lowercase(identifier(row.cell(it))));
        facts.patient = facts.patient.take().or_else(patient);
        for (name, column) in traits.iter().filter(|it| !row.cell(it.1).is_empty()) {
            facts.traits.entry(name.clone()).or_insert_with(|| lowercase(row.cell(*column)));
        }

        let earlier = facts.values.len();
        let wide = wide.iter().map(|(feed, column, unit)| (*feed, *column, unit.as_bytes()));
        let mut vital = None;
        for (feed, column, unit) in wide.chain(named) {
            let feed = &mut self.feeds[feed];
            let value = feed.take(row.cell(column), unit);
            if let Some(value) = value.with_context(|| feed.source.from.clone())? {
                facts.values.push((ALWAYS, feed.quantity.number, value));
                vital = vital.or(feed.quantity.is_vital.then_some(&feed.quantity.name));
            }
        }
        if facts.values.len() > earlier {
            let moment = self.moment(row)?;
            if let (None, Some(vital)) = (moment, vital) {
                bail!("a value of {vital} has no `{}`", self.mapping.time.join("` or `"));
            }
            self.facts[at].values[earlier..]
                .iter_mut()
                .for_each(|it| it.0 = moment.unwrap_or(ALWAYS));
        }
        Ok(())
    }

    /// The feed, the column and the unit, if this is a long table's row about a known source.
    fn named_value<'r>(&mut self, row: &'r Sheet<impl Read>) -> Option<(usize, usize, &'r [u8])> {
        let (name, value) = self.layout.long?;
        let name = row.cell(name);
        let feed = self.named.get(name).copied().unwrap_or_else(|| {
            let feed =
                self.feeds.iter().position(|it| text::same(&it.source.from, &text::decode(name)));
            *self.named.entry(name.into()).or_insert(feed)
        });
        Some((feed?, value, self.layout.unit.map_or(&[][..], |it| row.cell(it))))
    }

    fn moment(&mut self, row: &Sheet<impl Read>) -> Result<Option<Moment>> {
        let cells = self.layout.time.iter().map(|&it| row.cell(it)).collect_vec().join(&b' ');
        let cells = cells.trim_ascii();
        if !cells.is_empty() && cells != self.latest.0 {
            let time = text::decode(cells);
            let moment = moment::parse(time.trim(), self.mapping.time_unit.secs());
            let invalid = || format!("`{time}` is not a time such as 27:45 or 2024-04-13 13:05");
            self.latest = (cells.into(), moment.with_context(invalid)?);
        }
        Ok((!cells.is_empty()).then_some(self.latest.1))
    }

    fn finish(mut self, timed: bool) -> Result<Table> {
        self.feeds.iter().try_for_each(Feed::check)?;
        self.facts
            .retain(|_, it| !it.values.is_empty() || !it.traits.is_empty() || it.patient.is_some());
        let order = self.date_order(timed)? as usize;
        let facts = self.facts.into_iter().map(|(owner, Facts { values, traits, patient })| {
            let values =
                values.into_iter().map(|(moment, what, value)| (moment[order], what, value));
            (lowercase(&owner), Facts { values: values.collect(), traits, patient })
        });
        Ok(Table { is_of_stays: self.layout.is_of_stays, facts: facts.collect() })
    }

    /// The one that fits every date. If both do, they must give the same result.
    fn date_order(&mut self, timed: bool) -> Result<DateOrder> {
        let fits = |&order: &DateOrder| {
            let mut values = self.facts.values().flat_map(|it| &it.values);
            values.all(|(moment, ..)| !moment[order as usize].is_nan())
        };
        let both = vec![DateOrder::DayFirst, DateOrder::MonthFirst];
        let orders = self.mapping.dates.map_or(both, |it| vec![it]);
        match orders.into_iter().filter(fits).collect_vec()[..] {
            [] => {
                bail!("its dates fit no one order of day and month, or not that of `export.dates`")
            }
            [only] => return Ok(only),
            _ => {}
        }
        for (stay, Facts { values, .. }) in &mut self.facts {
            values.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
            let moments = values.iter().map(|it| it.0).filter(|&it| it != ALWAYS);
            let agree = moments.tuple_windows().all(|(before, after)| {
                let [by_day, by_month] = [0, 1].map(|order| after[order] - before[order]);
                by_day == by_month || !timed && by_day > 0.0 && by_month > 0.0
            });
            ensure!(
                agree,
                "in the dates of the stay {} either the day or the month may come first; \
                 set `export.dates` to day-first or month-first",
                text::decode(stay)
            );
        }
        Ok(DateOrder::DayFirst)
    }
}

/// Spreadsheets and data frames may write 17 as 17.0, in one table and not in the next.
fn identifier(cell: &[u8]) -> &[u8] {
    match cell {
        [digits @ .., b'.' | b',', b'0'] if digits.iter().all(u8::is_ascii_digit) => digits,
        _ => cell,
    }
}

fn lowercase(cell: &[u8]) -> String {
    text::decode(cell).to_lowercase()
}
