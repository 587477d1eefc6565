use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, FromRepr, IntoStaticStr, VariantArray};

use crate::{core::Range, spec::sa_bsn::Label};

/// A state of a vital's Markov chain.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    FromRepr,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    HighBelow,
    MediumBelow,
    Low,
    MediumAbove,
    HighAbove,
}

impl State {
    pub const COUNT: usize = 5;
    pub const ALL: [Self; Self::COUNT] =
        [Self::HighBelow, Self::MediumBelow, Self::Low, Self::MediumAbove, Self::HighAbove];

    pub fn label(self) -> Label {
        Label::VARIANTS[(self as usize).abs_diff(Self::Low as usize)]
    }
}

/// The values of each state that a vital has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<State, Range>", into = "BTreeMap<State, Range>")]
pub struct Ranges {
    ranges: [Option<Range>; State::COUNT],
    /// For each state but the first, the least value that is in it or above it.
    starts: [f64; State::COUNT - 1],
    /// Whether there are states below `low`, and above it.
    worse: [bool; 2],
}

impl Ranges {
    pub fn get(&self, state: State) -> Option<Range> {
        self.ranges[state as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (State, Range)> {
        State::ALL.into_iter().filter_map(|state| Some((state, self.get(state)?)))
    }

    pub fn states(&self) -> impl Iterator<Item = State> {
        self.iter().map(|(state, _)| state)
    }

    /// Where each state but the first begins.
    pub fn starts(&self) -> impl Iterator<Item = f64> {
        self.states().skip(1).map(|state| self.starts[state as usize - 1])
    }

    /// The states in the order of the SA-BSN's parameters. It configures ranges that all lie below
    /// `low`, as oxygen's do, as rising ones (D7).
    pub fn slots(&self) -> [State; State::COUNT] {
        let mut states = State::ALL;
        if !self.worse[1] {
            states.reverse();
        }
        states
    }

    /// The state of any value. Neighbouring states meet where the upper one begins, a value on
    /// that edge belongs to the state nearer `low`, and the outermost states have no end.
    #[inline]
    pub fn state_of(&self, value: f64) -> State {
        // NaN and the infinities must land in a state that the vital has.
        let value = if value > f64::MIN { value.min(f64::MAX) } else { f64::MIN };
        State::ALL
            [self.starts.iter().fold(0, |passed, &start| passed + usize::from(value >= start))]
    }

    /// Whether a BSN may give a value this label. On an edge and in a gap either side's will do.
    pub fn allows(&self, value: f64, label: Label) -> bool {
        // Logs round values to six digits.
        let rounding = 1e-5 * value.abs();
        let below = || self.iter().filter(|(_, range)| range.min <= value - rounding).last();
        let above = || self.iter().find(|(_, range)| range.max >= value + rounding);
        self.state_of(value).label() == label
            || [below(), above()].iter().flatten().any(|(state, _)| state.label() == label)
    }

    /// From the start of the first range to the end of the last.
    pub fn scale(&self) -> Range {
        let low = self.low();
        self.iter().fold(low, |scale, (_, it)| Range {
            min: scale.min.min(it.min),
            max: scale.max.max(it.max),
        })
    }

    fn low(&self) -> Range {
        self.get(State::Low).expect("every vital has a low range")
    }

    /// Near the middle of a range, but not on it: in `low` the SA-BSN's risk is 0 there, which has
    /// no label.
    pub fn middle(&self, state: State) -> f64 {
        self.get(state).unwrap_or(self.low()).at(0.55)
    }

    pub fn healthy(&self) -> f64 {
        self.middle(State::Low)
    }

    /// The far end of the outermost range.
    pub fn worst(&self) -> f64 {
        if self.worse[1] { self.scale().max } else { self.scale().min }
    }

    /// How far towards the worse end of its state a value lies, from 0 to 1, and whether that end
    /// is the lower one. With risk on both sides, `low` gets worse from its middle outwards.
    #[inline]
    pub fn severity(&self, state: State, value: f64) -> (f64, bool) {
        let up = self
            .get(state)
            .map_or(0.0, |range| ((value - range.min) / range.width()).clamp(0.0, 1.0));
        match (state, self.worse) {
            (State::Low, [below, above]) if below == above => ((2.0 * up - 1.0).abs(), up < 0.5),
            (State::HighBelow | State::MediumBelow, _) | (State::Low, [true, _]) => {
                (1.0 - up, true)
            }
            _ => (up, false),
        }
    }

    /// A value of a state with about that severity.
    pub fn at_severity(&self, state: State, severity: f64) -> f64 {
        let falling = state < State::Low || state == State::Low && self.worse == [true, false];
        self.get(state).unwrap_or(self.low()).at(if falling { 1.0 - severity } else { severity })
    }

    /// The same with the edge at which a state begins moved up.
    pub fn with_edge_moved(self, state: State, by: f64) -> Self {
        let below = self.states().filter(|&other| other < state).last();
        Self::new(State::ALL.map(|other| {
            let Range { min, max } = self.get(other)?;
            Some(Range {
                min: if other == state { min + by } else { min },
                max: if Some(other) == below { max + by } else { max },
            })
        }))
    }

    fn new(ranges: [Option<Range>; State::COUNT]) -> Self {
        let has = |states: &[Option<Range>]| states.iter().any(Option::is_some);
        let starts = std::array::from_fn(|edge| {
            let next = (edge + 1..State::COUNT)
                .find_map(|state| Some((State::ALL[state], ranges[state]?.min)));
            match next {
                _ if !has(&ranges[..=edge]) => f64::NEG_INFINITY,
                Some((state, start)) => {
                    if state <= State::Low {
                        start
                    } else {
                        start.next_up()
                    }
                }
                None => f64::INFINITY,
            }
        });
        let low = State::Low as usize;
        Self { ranges, starts, worse: [has(&ranges[..low]), has(&ranges[low + 1..])] }
    }
}

impl TryFrom<BTreeMap<State, Range>> for Ranges {
    type Error = String;

    fn try_from(ranges: BTreeMap<State, Range>) -> Result<Self, String> {
        if !ranges.contains_key(&State::Low) {
            return Err("a vital needs a `low` range".into());
        }
        for ((lower, below), (upper, above)) in ranges.iter().zip(ranges.iter().skip(1)) {
            if below.max > above.min {
                let (end, start) = (below.max, above.min);
                return Err(format!("`{lower}` ends at {end}, after `{upper}` begins at {start}"));
            }
        }
        Ok(Self::new(State::ALL.map(|state| ranges.get(&state).copied())))
    }
}

impl From<Ranges> for BTreeMap<State, Range> {
    fn from(ranges: Ranges) -> Self {
        ranges.iter().collect()
    }
}
