use std::ops;

use serde::{Deserialize, Serialize};

/// Some of a session's sensors. A sensor is known by the position of its vital in the configuration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SensorSet(u32);

impl SensorSet {
    pub const CAPACITY: usize = 32;
    pub const EMPTY: Self = Self(0);

    pub fn only(sensor: usize) -> Self {
        Self(1 << sensor)
    }

    pub fn contains(self, sensor: usize) -> bool {
        self.0 >> sensor & 1 == 1
    }

    /// Moves every sensor up one position, and says whether the new first one is a member.
    pub fn push_front(&mut self, member: bool) {
        self.0 = self.0 << 1 | u32::from(member);
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Its member, if it has exactly one.
    pub fn single(self) -> Option<usize> {
        self.iter().next().filter(|_| self.len() == 1)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let sensor = (rest != 0).then(|| rest.trailing_zeros() as usize);
            rest &= rest.wrapping_sub(1);
            sensor
        })
    }
}

/// Collects one answer for each sensor, in their order.
impl FromIterator<bool> for SensorSet {
    fn from_iter<I: IntoIterator<Item = bool>>(members: I) -> Self {
        let bits = members.into_iter().enumerate();
        Self(bits.fold(0, |set, (sensor, member)| set | u32::from(member) << sensor))
    }
}

impl ops::BitAnd for SensorSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl ops::BitOr for SensorSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ops::Sub for SensorSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
