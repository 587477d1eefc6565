//! What the records held that is not in the model.

use std::collections::{BTreeMap, BTreeSet};

use super::stay::UNKNOWN;

/// How many examples of each thing are kept.
const EXAMPLES: usize = 10;

/// Why something in the records is not in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    NotARecord,
    NoTimeColumn,
    RepeatedStay,
    NoVital,
    NoProfile,
    NoAge,
    NoBmi,
    NoSeries,
    NoParameter,
    OddRow,
    OddCell,
    Undated,
    RepeatedValue,
    Unknown { vital: usize },
    Implausible { vital: usize },
}

impl LeftOut {
    /// For a value that is not a plausible one.
    pub(super) fn unusable(vital: usize, value: f64) -> Self {
        if value == UNKNOWN { Self::Unknown { vital } } else { Self::Implausible { vital } }
    }
}

/// How often something happened, and the first places where it did.
#[derive(Clone, Default)]
pub struct Listing {
    pub count: u64,
    /// A file, its line or else 0, and what is there.
    first: BTreeSet<(String, u64, String)>,
}

impl Listing {
    pub fn note(&mut self, file: &str, line: u64, what: impl FnOnce() -> String) {
        self.count += 1;
        let is_early = self.first.last().is_none_or(|last| (file, line) <= (&last.0, last.1));
        if is_early || self.first.len() < EXAMPLES {
            Omissions::remember(&mut self.first, (file.into(), line, what()));
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        other.first.into_iter().for_each(|it| Omissions::remember(&mut self.first, it));
    }

    pub fn first_file(&self) -> Option<&str> {
        self.first.first().map(|it| &*it.0)
    }

    pub fn first(&self) -> impl ExactSizeIterator<Item = String> {
        self.first.iter().map(|(file, line, what)| match line {
            0 => format!("{file}: {what}"),
            _ => format!("{file}: line {line}: {what}"),
        })
    }
}

#[derive(Default)]
pub struct Omissions {
    lists: BTreeMap<LeftOut, Listing>,
    /// By the key of each column that a profile asks about, some of the values that tables had.
    pub traits: BTreeMap<String, BTreeSet<String>>,
    /// The name and the header of the first table, for an error to show.
    pub columns: Option<(String, Vec<String>)>,
    /// How many files were tables.
    pub tables: u64,
    /// How many of those were taken for one stay since they lack the column of the stays.
    pub files_as_stays: u64,
}

impl Omissions {
    pub fn iter(&self) -> impl Iterator<Item = (LeftOut, &Listing)> {
        self.lists.iter().filter(|(_, it)| it.count > 0).map(|(&why, it)| (why, it))
    }

    pub(super) fn list(&mut self, why: LeftOut) -> &mut Listing {
        self.lists.entry(why).or_default()
    }

    #[inline]
    pub(super) fn note(&mut self, why: LeftOut, count: u64) {
        if count > 0 {
            self.list(why).count += count;
        }
    }

    pub(super) fn merge_lists(&mut self, other: Self) {
        other.lists.into_iter().for_each(|(why, listing)| self.list(why).merge(listing));
    }

    /// Keeps the first few in their order, whichever thread came across them.
    pub(super) fn remember<T: Ord>(examples: &mut BTreeSet<T>, example: T) {
        examples.insert(example);
        if examples.len() > EXAMPLES {
            examples.pop_last();
        }
    }
}
