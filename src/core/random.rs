use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

/// A generator whose stream is fixed by its published algorithm, and so stable across releases.
pub type Generator = Xoshiro256PlusPlus;

/// The root of a tree of random streams. Each component takes its own branch, so that a change
/// in one component's draws leaves the others alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seed(pub u64);

impl Seed {
    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self, |seed, byte| seed.numbered(byte.into()))
    }

    /// The SplitMix64 stream of this seed at a position, which needs none of the earlier ones.
    #[inline]
    pub fn numbered(self, number: u64) -> Self {
        let bits = self.0.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ bits >> 31)
    }

    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }

    /// This branch as a single draw from `[0, 1)`.
    pub fn unit(self) -> f64 {
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn numbered_seeds_are_the_splitmix64_stream() {
        let mut stream = rand_xoshiro::SplitMix64::seed_from_u64(7);
        (0..5).for_each(|number| assert_eq!(Seed(7).numbered(number).0, stream.next_u64()));
    }
}
