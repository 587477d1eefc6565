//! Scores ways of testing by the mutants of `sim:fixed` that they catch.

mod operators;

use std::hash::{BuildHasher, Hasher};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

pub use self::operators::{Mutant, mutants};
use crate::{
    config::Session,
    core::{Observation, Time},
    judge::checks::Check,
    records::Model,
    run::{self, Embedded, finding, packed},
    stimulus::{
        patient::Itinerary,
        suite::{self, Factors, Spot, Variety, rules},
    },
};

const SLICE: Time = Time::from_secs(60);
const ROW: Time = Time::from_secs(2);

/// Sessions that are played one after another, until one has a finding.
pub struct Way {
    pub name: String,
    pub sessions: Vec<Session>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Catch {
    pub check: Check,
    /// The BSN's time up to the finding.
    pub seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct Fate {
    #[serde(flatten)]
    pub mutant: Mutant,
    /// It behaves as the original does, and is left out of the score.
    pub equivalent: bool,
    pub caught: IndexMap<String, Option<Catch>>,
}

impl Way {
    pub fn seconds(&self) -> f64 {
        self.sessions.iter().map(|session| session.duration.secs()).sum()
    }

    /// With no mutant, any catch is a false alarm.
    pub fn hunt(&self, mutant: Option<&Mutant>, model: &Model) -> Result<Option<Catch>> {
        let mut spent = Time::ZERO;
        for session in &self.sessions {
            let session = mutated(session, mutant);
            let (mut embedded, mut judge) =
                (Embedded::new(&session, model)?, run::judge(&session, Time::ZERO));
            while embedded.advance(SLICE, session.duration, &mut judge) {
                judge.close(&mut None);
                let first = finding::findings(&session, &judge)
                    .into_iter()
                    .min_by(|a, b| a.first_seconds.total_cmp(&b.first_seconds));
                if let Some(first) = first {
                    return Ok(Some(Catch {
                        check: first.check,
                        seconds: spent.secs() + first.first_seconds,
                    }));
                }
            }
            spent = spent + session.duration;
        }
        Ok(None)
    }
}

/// Tells a mutant that nothing could catch.
pub struct Exhaustive {
    session: Session,
    original: u64,
}

impl Exhaustive {
    /// Every combination of states, at the lower edge, the middle and the upper edge of each range,
    /// for the lightest and the heaviest profile. None if there are too many.
    pub fn new(base: &Session, model: &Model) -> Result<Option<Self>> {
        let mut base = base.clone();
        base.suite.forbid.clear();
        let Ok(all) = rules::all(&Factors::new(&base, Variety::default())?) else {
            return Ok(None);
        };
        let mut tour = Itinerary::default();
        for (place, row) in [0.0, 0.5, 1.0].into_iter().cartesian_product(&all.0) {
            let values = base.vitals.iter().zip(&row.cells).filter_map(|((name, vital), cell)| {
                let Spot::State(state, _) = cell.value else { return None };
                Some((name, vital.ranges.get(state)?.at(place)))
            });
            tour.add(ROW, values);
        }
        let mut session = suite::playing(tour, &base);
        let mut profiles: Vec<_> = base.profiles.iter().collect();
        profiles.sort_by(|a, b| a.1.weight.total_cmp(&b.1.weight));
        session.profile = [profiles.first(), profiles.last()]
            .into_iter()
            .flatten()
            .map(|(name, _)| (*name).clone())
            .collect();
        session.duration = session.duration * 2;
        Ok(Some(Self { original: digest(&session, model)?, session }))
    }

    pub fn cannot_tell(&self, mutant: &Mutant, model: &Model) -> Result<bool> {
        Ok(digest(&mutated(&self.session, Some(mutant)), model)? == self.original)
    }
}

fn mutated(session: &Session, mutant: Option<&Mutant>) -> Session {
    let mut session = session.clone();
    session.bsn.mutations.extend(mutant.map(|it| it.mutation.clone()));
    session
}

/// A hash of all that the BSN says.
fn digest(session: &Session, model: &Model) -> Result<u64> {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    Embedded::new(session, model)?.run_until(
        session.duration,
        &mut |now: Time, observation: &Observation| {
            hasher.write_u64(now.nanos());
            let packed = packed::pack(observation, session);
            packed.numbers.iter().for_each(|number| hasher.write_u64(number.to_bits()));
        },
    );
    Ok(hasher.finish())
}
