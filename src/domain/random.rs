use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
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

    pub fn numbered(self, number: u64) -> Self {
        let mix = |bits| SplitMix64::seed_from_u64(bits).next_u64();
        Self(mix(mix(self.0) ^ number))
    }

    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }

    /// This branch as a single draw from `[0, 1)`.
    pub fn unit(self) -> f64 {
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}
