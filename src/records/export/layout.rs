//! Finds, by a mapping, where one table keeps what.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{Mapping, entry::Kind, feed::Feed, quantity::Trait, timing::Timing};
use crate::text;

/// A column with one of these in its name may tell patients apart.
const IDENTIFYING: [&str; 12] = [
    "stay",
    "pat",
    "subj",
    "enc",
    "visit",
    "admission",
    "case",
    "person",
    "record",
    "mrn",
    "bed",
    "name",
];

/// Whose a row is.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// By its column.
    Stay(usize),
    Patient(usize),
    /// The whole file is one stay.
    File,
}

/// Positions of columns.
pub struct Layout {
    pub owner: Owner,
    /// That of a stay's patient.
    pub patient: Option<usize>,
    /// In a long table, the name and the value.
    pub long: Option<(usize, usize)>,
    pub unit: Option<usize>,
    /// For each feed that has a column: its number, the column, and the unit in its name.
    pub wide: Vec<(usize, usize, String)>,
    /// The number of each trait that has a column, and the column.
    pub traits: Vec<(u16, usize)>,
    /// Where a file is taken for one stay only since it lacks their column: those that may be it.
    pub suspects: Vec<usize>,
}

impl Layout {
    pub fn is_header(names: &[String], feeds: &[Feed], mapping: &Mapping) -> bool {
        let mut owners = mapping.stay.iter().chain(&mapping.patient);
        let has_values = || {
            let mut vitals = feeds.iter().filter(|it| it.quantity.kind == Kind::Vital);
            long(names, mapping).is_some()
                || vitals.any(|it| column(names, &it.source.from).is_some())
        };
        names.iter().filter(|it| !it.is_empty()).count() > 1
            && (owners.any(|it| column(names, it).is_some())
                || Timing::columns(names, mapping).is_some() && has_values())
    }

    pub fn new(
        header: &[String],
        feeds: &[Feed],
        traits: &[Trait],
        mapping: &Mapping,
    ) -> Result<Self> {
        let find = |name: &String| column(header, name);
        let [stay, patient] =
            [&mapping.stay, &mapping.patient].map(|it| it.as_ref().and_then(find));
        let owner = stay.map(Owner::Stay).or(patient.map(Owner::Patient)).unwrap_or(Owner::File);
        let mut wide = Vec::new();
        for at in feeds.iter().filter_map(|it| find(&it.source.from)).unique() {
            let name = &header[at];
            let alike = header.iter().filter(|it| text::same(it, name));
            ensure!(alike.count() == 1, "two columns are called `{name}`");
            let feeds = Feed::sharing(feeds, |from| column(header, from) == Some(at));
            wide.extend(feeds.into_iter().map(|feed| (feed, at, split_unit(name).1.to_owned())));
        }
        let (long, time) = (long(header, mapping), Timing::columns(header, mapping));
        let used = wide.iter().map(|it| it.1).chain(long.into_iter().flat_map(<[_; 2]>::from));
        let used = used.chain(time.into_iter().flatten()).collect_vec();
        let suspects = header.iter().map(|it| text::key(it)).positions(|name| {
            let names_someone =
                name.ends_with("id") || IDENTIFYING.iter().any(|it| name.contains(it));
            owner == Owner::File && mapping.stay.is_some() && names_someone
        });
        Ok(Self {
            owner,
            patient: stay.and(patient),
            long,
            unit: mapping.unit.iter().find_map(find),
            traits: (0..).zip(traits).filter_map(|(at, it)| Some((at, find(&it.name)?))).collect(),
            suspects: suspects.filter(|it| !used.contains(it)).collect(),
            wide,
        })
    }

    pub fn has_nothing(&self) -> bool {
        self.long.is_none()
            && self.wide.is_empty()
            && self.traits.is_empty()
            && self.patient.is_none()
    }
}

fn long(header: &[String], mapping: &Mapping) -> Option<(usize, usize)> {
    let first = |names: &[String]| names.iter().find_map(|it| column(header, it));
    first(&mapping.name).zip(first(&mapping.value))
}

pub fn column(header: &[String], name: &str) -> Option<usize> {
    let exact = header.iter().position(|it| text::same(it, name));
    exact.or_else(|| header.iter().position(|it| text::same(split_unit(it).0, name)))
}

/// A column's name, and the unit in brackets after it, which may have brackets of its own.
pub fn split_unit(header: &str) -> (&str, &str) {
    let round = header.strip_suffix(')').and_then(|it| it.rsplit_once('('));
    let square = || header.strip_suffix(']').and_then(|it| it.split_once('['));
    round.or_else(square).unwrap_or((header, ""))
}
