//! What a suite reaches: conditions inside a simulated BSN, or what any BSN shows outside.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use strum::VariantArray;

use crate::{
    config::Session,
    core::{Component, Observation, Observer, Seed, Time},
    records::Model,
    run::Embedded,
    sim::sa_bsn::{Condition, Probes},
    spec::sa_bsn::{Level, State, Vitals},
    stimulus::{
        patient::Itinerary,
        suite::{Factors, Row, Suite, Variety, quick, rules},
    },
};

/// For each branch, a bit for each of its outcomes that was seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage(pub Vec<u8>);

/// One outcome of one condition.
#[derive(Debug, Serialize)]
pub struct Branch {
    pub component: String,
    pub condition: String,
    pub outcome: bool,
}

impl Coverage {
    pub fn count(&self) -> usize {
        self.0.iter().map(|outcomes| outcomes.count_ones() as usize).sum()
    }

    pub fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        all.into_iter().fold(Self::default(), |union, it| {
            Self(
                union
                    .0
                    .iter()
                    .zip_longest(&it.0)
                    .map(|pair| pair.map_any(|it| *it, |it| *it).reduce(|a, b| a | b))
                    .collect(),
            )
        })
    }

    /// What this has and the other lacks.
    pub fn without(&self, other: &Self) -> Self {
        Self(
            self.0
                .iter()
                .zip(other.0.iter().chain([0].iter().cycle()))
                .map(|(own, other)| own & !other)
                .collect(),
        )
    }

    /// How many branches have an outcome.
    pub fn branches(&self) -> usize {
        self.0.iter().filter(|&&outcomes| outcomes != 0).count()
    }

    /// The conditions that a simulated BSN goes through on an itinerary.
    pub fn of(tour: Itinerary, base: &Session, model: &Model) -> Result<Self> {
        let session = base.playing(tour);
        let mut coverage = Self(vec![0; (session.vitals.len() + 1) * Condition::VARIANTS.len()]);
        let mut stage = Embedded::new(&session, model)?.stage;
        stage.run_probed(session.duration, &mut |_: Time, _: &Observation| {}, &mut coverage);
        Ok(coverage)
    }

    /// Of each row alone, on a BSN that has just come up.
    pub fn of_rows(rows: Vec<Row>, session: &Session, model: &Model) -> Result<Vec<Self>> {
        rows.into_iter()
            .map(|row| Self::of(Suite(vec![row]).itinerary(&session.terms()), session, model))
            .collect()
    }

    /// What long suites reach together: every four states, every pair of states, places and
    /// faults, and `quick`.
    pub fn reachable(session: &Session, model: &Model) -> Result<Self> {
        let mut free = session.clone();
        free.suite.forbid.clear();
        let mut reached = vec![Self::of(quick::itinerary(&free.terms())?, &free, model)?];
        for (strength, varied) in [(4, false), (2, true)] {
            let factors = Factors::new(&free.terms(), Variety { edges: varied, faults: varied })?;
            let columns = factors.space.levels.len();
            let strength = strength.min(columns).min(if columns > 10 { 2 } else { 4 });
            let suite = rules::t_way(&factors, strength, true, Seed(1))?;
            reached.push(Self::of(suite.itinerary(&free.terms()), &free, model)?);
        }
        Ok(Self::union(&reached))
    }

    /// The other outcome of each condition of which only one was seen.
    pub fn opposites(&self) -> Self {
        Self(self.0.iter().map(|&seen| if seen == 0 { 0 } else { !seen & 0b11 }).collect())
    }

    /// Names the outcomes of a coverage of conditions.
    pub fn list(&self, vitals: &Vitals) -> Vec<Branch> {
        let components = ["hub"].into_iter().chain(vitals.keys().map(String::as_str));
        let conditions = components.cartesian_product(Condition::VARIANTS).zip(&self.0);
        let outcomes = conditions.cartesian_product([false, true]);
        outcomes
            .filter(|&((_, seen), outcome)| seen >> u8::from(outcome) & 1 == 1)
            .map(|(((component, condition), _), outcome)| Branch {
                component: component.into(),
                condition: condition.to_string(),
                outcome,
            })
            .collect()
    }
}

impl Probes for Coverage {
    const ON: bool = true;

    fn probe(&mut self, of: Component, condition: Condition, outcome: bool) -> bool {
        let component = if let Component::Sensor(sensor) = of { sensor + 1 } else { 0 };
        self.0[component * Condition::VARIANTS.len() + condition as usize] |=
            1 << u8::from(outcome);
        outcome
    }
}

/// For each row of a session: the hub's levels beside each state, its changes of level, and outages.
pub struct Outside {
    pub rows: Vec<Coverage>,
    hold: Time,
    states: Vec<State>,
    level: Option<u8>,
}

impl Outside {
    const LEVELS: usize = Level::VARIANTS.len() + 1;
    /// For each sensor a branch for each state, and one for its switch.
    const PER_SENSOR: usize = State::COUNT + 1;

    pub fn new(rows: usize, session: &Session) -> Self {
        let sensors = session.vitals.len();
        let empty = Coverage(vec![0; Self::LEVELS + 1 + sensors * Self::PER_SENSOR]);
        let (rows, states) = (vec![empty; rows], vec![State::Low; sensors]);
        Self { rows, hold: session.suite.hold, states, level: None }
    }
}

impl Observer for Outside {
    fn observe(&mut self, now: Time, observation: &Observation) {
        let Some(Coverage(row)) = self.rows.get_mut((now.nanos() / self.hold.nanos()) as usize)
        else {
            return;
        };
        let first = |sensor: usize| Self::LEVELS + 1 + sensor * Self::PER_SENSOR;
        match *observation {
            Observation::State { sensor, state } => self.states[sensor] = state,
            Observation::Switch { component: Component::Hub, on, .. } => {
                row[Self::LEVELS] |= 1 << u8::from(on)
            }
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                row[first(sensor) + State::COUNT] |= 1 << u8::from(on)
            }
            Observation::Outcome(ref outcome) => {
                let level = Level::number(outcome.level);
                row[usize::from(self.level.replace(level).unwrap_or(level))] |= 1 << level;
                for (sensor, &state) in self.states.iter().enumerate() {
                    row[first(sensor) + state as usize] |= 1 << level;
                }
            }
            _ => {}
        }
    }
}
