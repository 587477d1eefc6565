//! One thing that a table says, in a form of fixed size that can wait on disk.

use std::{cmp::Ordering, hash::BuildHasher};

use strum::FromRepr;

use super::moment::{Form, Moment};

/// In the order in which a stay's entries are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, FromRepr)]
#[repr(u8)]
pub enum Kind {
    /// Of a patient. The bits of its value are those of one of the patient's stays.
    Stay,
    Age,
    /// Its time is the birth. Its value is 1 if the century is unknown.
    Birth,
    BirthYear,
    IcuType,
    Height,
    Weight,
    /// Its value is the position among those that profiles ask for, or else beyond them.
    Trait,
    Vital,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The [`hash`] of the id of its stay or its patient.
    pub owner: u64,
    pub moment: Moment,
    pub value: f64,
    pub file: u32,
    pub line: u32,
    /// Equal for two copies of a row.
    pub row: u32,
    pub kind: Kind,
    /// Which vital or trait it is.
    pub number: u16,
}

pub type Packed = [u8; 40];

/// The same in every run, so that the order of the stays is.
#[inline]
pub fn hash(what: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(what)
}

impl Entry {
    /// Sorts as the entries of one owner do, but for those of one quantity and one time.
    #[inline]
    pub fn rank(&self) -> u128 {
        let bits = (self.moment.seconds + 0.0).to_bits();
        let time = if bits >> 63 == 0 { bits | 1 << 63 } else { !bits };
        (self.kind as u128) << 80 | u128::from(time) << 16 | u128::from(self.number)
    }

    /// Values of one time keep the order of their files and lines.
    pub fn order(&self, other: &Self) -> Ordering {
        let key = |it: &Self| (it.owner, it.rank(), it.file, it.line, it.value.to_bits());
        key(self).cmp(&key(other))
    }

    #[inline]
    pub fn pack(&self) -> Packed {
        let words = [
            self.owner,
            self.moment.seconds.to_bits(),
            self.value.to_bits(),
            u64::from(self.file) << 32 | u64::from(self.line),
            u64::from(self.row) << 32
                | u64::from(self.number) << 16
                | (self.kind as u64) << 8
                | self.moment.form as u64,
        ];
        words.map(u64::to_ne_bytes).as_flattened().try_into().expect("five words")
    }

    #[inline]
    pub fn unpack(packed: &Packed) -> Self {
        let [owner, seconds, value, place, rest] =
            std::array::from_fn(|word| u64::from_ne_bytes(packed.as_chunks().0[word]));
        let form = Form::from_repr(rest as u8).expect("a form was packed");
        Self {
            owner,
            moment: Moment { seconds: f64::from_bits(seconds), form },
            value: f64::from_bits(value),
            file: (place >> 32) as u32,
            line: place as u32,
            row: (rest >> 32) as u32,
            kind: Kind::from_repr((rest >> 8) as u8).expect("a kind was packed"),
            number: (rest >> 16) as u16,
        }
    }
}
