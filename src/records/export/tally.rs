//! What was seen in a table besides its values, by which it is judged once it is read.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::{feed::Feed, timing::Forms};
use crate::{
    records::{LeftOut, Listing, Omissions, units::Doubt},
    text::count,
};

#[derive(Clone)]
pub struct Tally<'a> {
    /// The first by name of its files.
    pub file: String,
    pub feeds: Vec<Feed<'a>>,
    /// Whether its feeds share one column of values.
    is_long: bool,
    /// For each feed.
    pub odd_cells: Vec<Listing>,
    /// Apart from those, since a column of mostly `\N` is only sparse.
    pub nulls: Listing,
    /// Those with values but no stay, and those with a vital but no time.
    pub ownerless: Listing,
    pub timeless: Listing,
    /// How many rows had values and a stay.
    pub owned: u64,
    pub forms: Forms,
    /// For each trait, some of the values that it had.
    pub traits: Vec<BTreeSet<String>>,
}

impl<'a> Tally<'a> {
    pub fn new(file: &str, feeds: Vec<Feed<'a>>, traits: usize, is_long: bool) -> Self {
        Self {
            file: file.into(),
            odd_cells: vec![Listing::default(); feeds.len()],
            feeds,
            is_long,
            nulls: Listing::default(),
            ownerless: Listing::default(),
            timeless: Listing::default(),
            owned: 0,
            forms: Forms::default(),
            traits: vec![BTreeSet::new(); traits],
        }
    }

    /// The other is of the same columns.
    pub fn merge(&mut self, other: Self) {
        self.file = other.file.min(std::mem::take(&mut self.file));
        self.feeds.iter_mut().zip(other.feeds).for_each(|(own, other)| own.merge(other));
        self.odd_cells.iter_mut().zip(other.odd_cells).for_each(|(own, other)| own.merge(other));
        self.nulls.merge(other.nulls);
        self.ownerless.merge(other.ownerless);
        self.timeless.merge(other.timeless);
        self.owned += other.owned;
        self.forms.merge(&other.forms);
        for (own, other) in self.traits.iter_mut().zip(other.traits) {
            other.into_iter().for_each(|it| Omissions::remember(own, it));
        }
    }

    /// Fails if half of a column is odd, or its unit seems wrong. Else lists the odd cells.
    pub fn close(&self, omissions: &mut Omissions) -> Result<()> {
        let (undated, dated) = self.forms.undated_and_dated();
        let cells = self.odd_cells.iter().zip(&self.feeds).map(|(odd, it)| (odd, it.doubt.count()));
        // A source with only a few rows of a long table does not make its column odd.
        let (odd, good) = cells.clone().fold((0, 0), |sum, it| (sum.0 + it.0.count, sum.1 + it.1));
        let cells = cells.filter(|it| !self.is_long || odd >= good || it.0.count > Doubt::FEW);
        for (odd, good) in
            cells.chain([(&self.ownerless, self.owned), (&self.timeless, undated + dated)])
        {
            if let Some(first) = odd.first().next().filter(|_| odd.count >= good) {
                let (odd, all) = (count(odd.count), count(odd.count + good));
                bail!("{first}; {odd} of {all} cells of the column are odd");
            }
        }
        let check = || {
            ensure!(
                dated == 0 || undated < dated,
                "{} of {} times have no date, but the others have",
                count(undated),
                count(undated + dated)
            );
            self.feeds.iter().try_for_each(Feed::check)
        };
        check().map_err(|error| error.context(self.file.clone()))?;
        for odd in self.odd_cells.iter().chain([&self.nulls]) {
            omissions.list(LeftOut::OddCell).merge(odd.clone());
        }
        omissions.list(LeftOut::OddRow).merge(self.ownerless.clone());
        omissions.list(LeftOut::OddRow).merge(self.timeless.clone());
        Ok(())
    }
}
