//! Fills a budget of time with the rows that are most likely to break a requirement.
//!
//! Until a hub fails, its answers are the spec's. So the search asks the spec what each of some
//! random rows would try, and takes the one that has the most for its time that the session has
//! seldom tried.

mod goal;
mod state;

use std::{collections::HashMap, sync::Arc};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rand::{Rng, RngExt, seq::IndexedRandom};

use self::{
    goal::{Goal, Goals},
    state::{Signal, State},
};
use super::{
    patient::{Itinerary, Row},
    tour::off_step,
};
use crate::{
    core::{Seed, Time},
    spec::{Memory, Sensor, Spec},
};

/// How many rows compete for each place.
const CANDIDATES: usize = 32;
/// They are all chosen before the session begins.
const MAX_ROWS: u64 = 30_000;

struct Search<'a> {
    spec: &'a Spec,
    goals: Goals<'a>,
    /// The shortest that a hub can answer, and each time of the spec just missed and just met.
    holds: Vec<Time>,
    state: State<'a>,
    tried: HashMap<Goal, u32>,
}

/// Whether a suite of this name is the search.
pub fn is_named(name: &str) -> bool {
    name.eq_ignore_ascii_case("search")
}

/// A longer budget begins with the rows of a shorter one.
pub fn itinerary(spec: &Arc<Spec>, budget: Time, seed: Seed) -> Result<Itinerary> {
    ensure!(
        !spec.is_sa_bsn(),
        "the search follows the expressions of a spec, and the SA-BSN is judged by checks; use \
         --suite quick, or `adapta generate`"
    );
    let goals = Goals::new(spec);
    let (brief, most) = (goals.brief, goals.brief * MAX_ROWS);
    ensure!(budget <= most, "a search of this spec can last {most}; for more, use several seeds");
    let times =
        spec.memories.iter().map(Memory::time).chain(spec.vitals.values().map(|it| it.lasts));
    let near = times.filter(|&it| it < Time::NEVER).flat_map(|it| [it - brief, it + brief]);
    let holds = near.chain([brief]).filter(|&it| it >= brief).sorted().dedup().collect();
    let mut search = Search { spec, goals, holds, state: State::new(spec), tried: HashMap::new() };
    let (mut random, mut itinerary) = (seed.named("search").generator(), Itinerary::default());
    while itinerary.end < budget {
        itinerary.push(search.next_row(&mut random));
    }
    itinerary.end = budget;
    Ok(itinerary)
}

impl Search<'_> {
    fn next_row(&mut self, random: &mut impl Rng) -> Row {
        let candidates = (0..CANDIDATES).map(|_| {
            let hold = self.holds[random.random_range(0..self.holds.len())];
            let after = self.state.after(&self.draw(random), hold);
            let goals = self.goals.of([&self.state, &after], hold);
            let worth = |goal| 1.0 / f64::from(1 + self.tried.get(goal).unwrap_or(&0)).powi(2);
            (goals.iter().map(worth).sum::<f64>() / hold.secs(), after, goals, hold)
        });
        let (_, after, goals, hold) =
            candidates.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are candidates");
        goals.into_iter().for_each(|goal| *self.tried.entry(goal).or_default() += 1);
        self.state = after;
        let mut row = Row { hold, ..Row::default() };
        for ((name, sensor), signal) in self.spec.vitals.iter().zip(&self.state.signals) {
            match *signal {
                Signal::Value(value) if value == sensor.normal => {}
                Signal::Value(value) => _ = row.values.insert(name.clone(), value),
                Signal::Nan => row.nan.push(name.clone()),
                Signal::Silent => row.silent.push(name.clone()),
            }
        }
        row
    }

    /// Some vitals stay as they are, some turn normal, some fail, and the others go anywhere.
    fn draw(&self, random: &mut impl Rng) -> Vec<Signal> {
        let shares = [(); 3].map(|()| random.random::<f64>().powi(2));
        let outage = if random.random() { Signal::Nan } else { Signal::Silent };
        let signals = self.spec.vitals.values().zip(&self.state.signals).map(|(sensor, &was)| {
            let mut ways = [was, Signal::Value(sensor.normal), outage].into_iter().zip(shares);
            let way = ways.find(|&(_, share)| random.random_bool(share));
            way.map_or_else(|| Signal::Value(anywhere(sensor, random)), |it| it.0)
        });
        signals.collect()
    }
}

/// At an end of a zone, within a zone, or between the two steps of an edge.
fn anywhere(sensor: &Sensor, random: &mut impl Rng) -> f64 {
    let [_, first, last] = sensor.zones[random.random_range(0..sensor.zones.len())].values;
    let within = sensor.measure(random.random_range(first..=last));
    let between_steps = off_step(sensor).choose(random).copied().unwrap_or(within);
    [first, last, within, between_steps][random.random_range(0..4)]
}
