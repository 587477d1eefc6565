//! Finds, by a mapping, where one table keeps what.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{Mapping, feed::Feed};
use crate::{records::Rules, text};

/// Positions of columns.
pub struct Layout {
    /// The stay's or, if the table names none, the patient's.
    pub owner: usize,
    pub is_of_stays: bool,
    pub patient: Option<usize>,
    pub time: Vec<usize>,
    /// In a long table, the name and the value.
    pub long: Option<(usize, usize)>,
    pub unit: Option<usize>,
    /// For each feed that has a column: its number, the column, and the unit in its name.
    pub wide: Vec<(usize, usize, String)>,
    /// What profiles ask about, each by the key of its name.
    pub traits: Vec<(String, usize)>,
}

impl Layout {
    pub fn is_header(names: &[String], mapping: &Mapping) -> bool {
        let mut owners = mapping.patient.iter().chain([&mapping.stay]);
        names.iter().filter(|it| !it.is_empty()).count() > 1
            && owners.any(|it| column(names, it).is_some())
    }

    pub fn new(header: &[String], feeds: &[Feed], rules: Rules) -> Result<Self> {
        let (mapping, find) = (rules.export, |name: &String| column(header, name));
        let (stay, patient) = (find(&mapping.stay), mapping.patient.as_ref().and_then(find));
        let found =
            feeds.iter().enumerate().filter_map(|(at, it)| Some((at, find(&it.source.from)?)));
        let wide = found.unique_by(|&(_, column)| column).map(|(feed, column)| {
            let name = &header[column];
            let alike = header.iter().filter(|it| text::same(it, name));
            ensure!(alike.count() == 1, "two columns are called `{name}`");
            Ok((feed, column, split_unit(name).1.to_owned()))
        });
        Ok(Self {
            owner: stay.or(patient).unwrap_or(0),
            is_of_stays: stay.is_some(),
            patient,
            time: mapping.time.iter().filter_map(find).collect(),
            long: find(&mapping.name).zip(find(&mapping.value)),
            unit: find(&mapping.unit),
            wide: wide.try_collect()?,
            traits: rules.traits().filter_map(|it| Some((text::key(it), find(it)?))).collect(),
        })
    }
}

fn column(header: &[String], name: &str) -> Option<usize> {
    let exact = header.iter().position(|it| text::same(it, name));
    exact.or_else(|| header.iter().position(|it| text::same(split_unit(it).0, name)))
}

/// A column's name, and the unit in brackets after it.
fn split_unit(header: &str) -> (&str, &str) {
    let inside = header.strip_suffix([')', ']']).and_then(|it| it.rsplit_once(['(', '[']));
    inside.unwrap_or((header, ""))
}
