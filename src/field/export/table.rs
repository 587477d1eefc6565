//! Reads one table, long or wide, into what it says about each stay.

use std::{collections::BTreeMap, io::Read};

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    DateOrder, Facts, Mapping, Quantity, Source,
    moment::{self, Moment},
};
use crate::{
    field::{
        Rules,
        stay::UNKNOWN,
        units::{Conversion, Doubt},
    },
    text::{self, Sheet},
};

/// What a table says about each stay or, if it names none, about each patient.
pub struct Table {
    pub is_of_stays: bool,
    pub facts: Vec<(String, Facts)>,
}

/// One source, as this table has it.
struct Feed<'a> {
    quantity: &'a Quantity,
    source: &'a Source,
    /// The latest unit that the table gave, with its conversion.
    unit: Option<(Vec<u8>, Conversion)>,
    doubt: Doubt,
}

#[derive(Default)]
struct Pending {
    values: Vec<(Moment, usize, f64)>,
    traits: BTreeMap<String, String>,
    patient: Option<String>,
}

/// A column's name, and the unit in brackets after it.
fn split_unit(header: &str) -> (&str, &str) {
    let inside = header.strip_suffix([')', ']']).and_then(|it| it.rsplit_once(['(', '[']));
    inside.unwrap_or((header, ""))
}

fn column(header: &[String], name: &str) -> Option<usize> {
    let exact = header.iter().position(|it| text::same(it, name));
    exact.or_else(|| header.iter().position(|it| text::same(split_unit(it).0, name)))
}

impl Table {
    /// None if the file has no column for the stay or the patient.
    pub fn read(input: impl Read, quantities: &[Quantity], rules: Rules) -> Result<Option<Self>> {
        let mapping = rules.export;
        let owners = || [Some(&mapping.stay), mapping.patient.as_ref()].into_iter().flatten();
        let is_header = |names: &[String]| {
            names.iter().filter(|it| !it.is_empty()).count() > 1
                && owners().any(|it| column(names, it).is_some())
        };
        let Some(mut sheet) = Sheet::open(input, is_header)? else { return Ok(None) };
        let header = sheet.header.clone();
        let find = |name: &String| column(&header, name);
        let (stay, patient) = (find(&mapping.stay), mapping.patient.as_ref().and_then(find));
        let (owner, time) =
            (stay.or(patient).unwrap_or(0), mapping.time.iter().filter_map(find).collect_vec());
        let (long, unit) = (find(&mapping.name).zip(find(&mapping.value)), find(&mapping.unit));
        let traits =
            rules.traits().filter_map(|name| Some((text::key(name), find(name)?))).collect_vec();

        let sources = quantities
            .iter()
            .flat_map(|quantity| quantity.sources.iter().map(move |it| (quantity, it)));
        let mut feeds = sources
            .map(|(quantity, source)| Feed {
                quantity,
                source,
                unit: None,
                doubt: Doubt::default(),
            })
            .collect_vec();
        let wide = feeds
            .iter()
            .enumerate()
            .filter_map(|(feed, it)| Some((feed, find(&it.source.from)?)))
            .unique_by(|it| it.1)
            .collect_vec();
        for &(_, at) in &wide {
            ensure!(
                header.iter().filter(|it| text::same(it, &header[at])).count() == 1,
                "two columns are called `{}`",
                header[at]
            );
        }
        let mut by_name = HashMap::<Vec<u8>, Option<usize>>::default();
        let mut pending = IndexMap::<Vec<u8>, Pending, RandomState>::default();
        // Rows of one instant tend to follow each other, and a date is slow to read.
        let mut latest: (Vec<u8>, Moment) = (Vec::new(), [0.0; 2]);

        while sheet.advance()? {
            let mut add = || {
                let named = long.and_then(|(name, value)| {
                    let name = sheet.cell(name);
                    let feed = by_name.get(name).copied().unwrap_or_else(|| {
                        let feed = feeds
                            .iter()
                            .position(|it| text::same(&it.source.from, &text::decode(name)));
                        *by_name.entry(name.into()).or_insert(feed)
                    });
                    Some((feed?, value, unit.map_or(&[][..], |it| sheet.cell(it))))
                });
                if named.is_none() && wide.is_empty() && traits.is_empty() && long.is_some() {
                    return Ok(());
                }
                ensure!(!sheet.cell(owner).is_empty(), "`{}` is empty", header[owner]);
                let at = pending.get_index_of(sheet.cell(owner));
                let at = at.unwrap_or_else(|| {
                    pending.insert_full(sheet.cell(owner).into(), Pending::default()).0
                });
                let (pending, words) =
                    (&mut pending[at], |column| text::decode(sheet.cell(column)).to_lowercase());
                pending.patient = pending.patient.take().or_else(|| patient.map(words));
                for (name, column) in traits.iter().filter(|it| !sheet.cell(it.1).is_empty()) {
                    pending.traits.entry(name.clone()).or_insert_with(|| words(*column));
                }
                let columns =
                    wide.iter().map(|&(feed, at)| (feed, at, split_unit(&header[at]).1.as_bytes()));
                for (feed, at, unit) in columns.chain(named) {
                    let feed = &mut feeds[feed];
                    let Some(value) = feed
                        .take(sheet.cell(at), unit)
                        .with_context(|| feed.source.from.clone())?
                    else {
                        continue;
                    };
                    let when = time.iter().map(|&it| sheet.cell(it)).collect_vec().join(&b' ');
                    ensure!(
                        !when.is_empty() || !feed.quantity.is_vital,
                        "a value of {} has no `{}`",
                        feed.quantity.name,
                        mapping.time.join("` or `")
                    );
                    if when != latest.0 && !when.is_empty() {
                        let cell = text::decode(&when).trim().to_owned();
                        let moment = moment::parse(&cell, mapping.time_unit.secs());
                        latest = (
                            when.clone(),
                            moment.with_context(|| {
                                format!("`{cell}` is not a time such as 27:45 or 2024-04-13 13:05")
                            })?,
                        );
                    }
                    pending.values.push((
                        if when.is_empty() { [f64::MIN; 2] } else { latest.1 },
                        feed.quantity.number,
                        value,
                    ));
                }
                Ok(())
            };
            add().with_context(|| format!("line {}", sheet.line()))?;
        }
        for feed in &feeds {
            feed.doubt.check(&format!("`{}`", feed.source.from), &feed.expected_unit())?;
        }
        pending
            .retain(|_, it| !it.values.is_empty() || !it.traits.is_empty() || it.patient.is_some());
        let order = date_order(&mut pending, mapping, rules.timed)? as usize;
        let facts = pending.into_iter().map(|(owner, Pending { values, traits, patient })| {
            let values = values
                .into_iter()
                .map(|(moment, quantity, value)| (moment[order], quantity, value));
            (
                text::decode(&owner).to_lowercase(),
                Facts { values: values.collect(), traits, patient },
            )
        });
        Ok(Some(Self { is_of_stays: stay.is_some(), facts: facts.collect() }))
    }
}

impl Feed<'_> {
    fn expected_unit(&self) -> String {
        let given = self
            .unit
            .as_ref()
            .map(|it| text::decode(&it.0).into_owned())
            .filter(|it| !it.is_empty());
        self.source.unit.clone().or(given).unwrap_or(self.quantity.unit.clone())
    }

    /// None if the cell has no value.
    fn take(&mut self, cell: &[u8], unit: &[u8]) -> Result<Option<f64>> {
        let (cell, Source { times, plus, .. }) = (text::decode(cell), self.source);
        let Some(value) = text::number(&cell) else {
            ensure!(text::is_missing(&cell), "`{cell}` is not a number");
            return Ok(None);
        };
        let conversion = match &self.unit {
            Some((known, conversion)) if known == unit => *conversion,
            _ => {
                self.unit = Some((unit.into(), Conversion::NONE));
                let conversion = match times.or(*plus) {
                    Some(_) => {
                        Conversion { times: times.unwrap_or(1.0), plus: plus.unwrap_or(0.0) }
                    }
                    None if self.quantity.unit.is_empty() => Conversion::NONE,
                    None => Conversion::between(
                        &self.expected_unit(),
                        &self.quantity.unit,
                        &self.quantity.name,
                    )?,
                };
                self.unit.insert((unit.into(), conversion)).1
            }
        };
        let value = (value != UNKNOWN).then(|| conversion.apply(value));
        let is_stated = !unit.is_empty() || self.source.unit.is_some() || times.is_some();
        value.inspect(|&it| {
            self.doubt
                .note(it, if is_stated { self.quantity.plausible } else { self.quantity.usual })
        });
        Ok(value)
    }
}

/// The one that fits every date. If both do, they must give the same result.
fn date_order(
    pending: &mut IndexMap<Vec<u8>, Pending, RandomState>,
    mapping: &Mapping,
    timed: bool,
) -> Result<DateOrder> {
    let fits = |order: &DateOrder| {
        pending.values().flat_map(|it| &it.values).all(|it| !it.0[*order as usize].is_nan())
    };
    let orders =
        mapping.dates.map_or(vec![DateOrder::DayFirst, DateOrder::MonthFirst], |it| vec![it]);
    match orders.into_iter().filter(fits).collect_vec()[..] {
        [] => bail!("its dates fit no one order of day and month, or not that of `export.dates`"),
        [only] => Ok(only),
        _ => {
            for (stay, Pending { values, .. }) in pending {
                values.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
                let agree =
                    values.iter().filter(|it| it.0[0] > f64::MIN).tuple_windows().all(|(a, b)| {
                        let [by_day, by_month] = [0, 1].map(|order| b.0[order] - a.0[order]);
                        by_day == by_month || !timed && by_day > 0.0 && by_month > 0.0
                    });
                let stay = text::decode(stay);
                ensure!(
                    agree,
                    "in the dates of the stay {stay} either the day or the month may come first; set `export.dates` to day-first or month-first"
                );
            }
            Ok(DateOrder::DayFirst)
        }
    }
}
