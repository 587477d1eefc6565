//! Scores ways of testing by the mutants of a correct BSN that they catch.

mod edits;
mod operators;

use std::hash::{BuildHasher, Hasher};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

pub use self::operators::{Mutant, Mutation, mutants};
use super::study::{self, Mode, Trial};
use crate::{
    config::{Options, Session},
    core::{Observation, Time},
    judge::checks::Check,
    records::Model,
    run::{self, Simulation, finding, packed},
    stimulus::{
        patient::Itinerary,
        suite::{self, Factors, Spot, Variety, rules},
    },
};
use anyhow::bail;
use indicatif::ProgressBar;
use rayon::prelude::*;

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

    pub fn ensure_no_false_alarm(&self, model: &Model) -> Result<()> {
        match self.hunt(None, model)? {
            Some(Catch { check, .. }) => {
                bail!("{} cannot be scored: it reports `{check}` on a correct BSN", self.name)
            }
            None => Ok(()),
        }
    }

    /// With no mutant, any catch is a false alarm.
    pub fn hunt(&self, mutant: Option<&Mutant>, model: &Model) -> Result<Option<Catch>> {
        let mut spent = Time::ZERO;
        for session in &self.sessions {
            let session = mutated(session, mutant);
            let (judge, _) = run::judged(&session, model, |judge| {
                !finding::findings(&session, judge).is_empty()
            })?;
            let findings = finding::findings(&session, &judge).into_iter();
            if let Some(first) = findings.min_by(|a, b| a.first_seconds.total_cmp(&b.first_seconds))
            {
                return Ok(Some(Catch {
                    check: first.check,
                    seconds: spent.secs() + first.first_seconds,
                }));
            }
            spent = spent + session.duration;
        }
        Ok(None)
    }
}

/// One run of each scenario of the study, and of its baseline.
pub fn ways_of_study(options: &Options) -> Result<Vec<Way>> {
    let scenario = |name| Ok(options.of_study(name, false)?.session().clone());
    let scenarios = study::SCENARIOS.into_iter().map(scenario).collect::<Result<Vec<_>>>()?;
    let trials = study::plan(&scenarios, 1);
    let way = |name: &str, scenario: &str, mode| {
        let trials = trials.iter().filter(|trial| trial.run.is_some() && trial.mode == mode);
        let sessions = trials.map(Trial::session).filter(|session| session.name == scenario);
        Way { name: name.into(), sessions: sessions.collect() }
    };
    let adaptive = study::SCENARIOS.map(|name| way(name, name, Mode::Adaptive));
    // The baseline of S1 fails a correct BSN, and that of S2 is nearly the same as this.
    Ok(adaptive.into_iter().chain([way("baseline", "s3", Mode::Baseline)]).collect())
}

/// Hunts every mutant of the session's BSN in each way.
pub fn fates(
    ways: &[Way],
    session: &Session,
    model: &Model,
    progress: &ProgressBar,
) -> Result<Vec<Fate>> {
    let (all, exhaustive) = (mutants(session), Exhaustive::new(session, model)?);
    progress.set_length(all.len() as u64);
    let fate = |mutant| {
        let caught = ways.iter().map(|way| Ok((way.name.clone(), way.hunt(Some(&mutant), model)?)));
        let caught: IndexMap<_, _> = caught.collect::<Result<_>>()?;
        let survivor = exhaustive.as_ref().filter(|_| caught.values().all(Option::is_none));
        let equivalent = survivor.map_or(Ok(false), |it| it.cannot_tell(&mutant, model))?;
        progress.inc(1);
        Ok(Fate { mutant, equivalent, caught })
    };
    all.into_par_iter().with_max_len(1).map(fate).collect()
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
        let Ok(all) = rules::all(&Factors::new(&base.terms(), Variety::default())?) else {
            return Ok(None);
        };
        let mut tour = Itinerary::default();
        if !base.spec.is_sa_bsn() {
            tour = suite::quick::itinerary(&base.terms())?;
        }
        for (place, row) in (0..3).cartesian_product(&all.0) {
            let values =
                base.spec.vitals.iter().zip(&row.cells).filter_map(|((name, sensor), cell)| {
                    let Spot::Zone(zone, _) = cell.value else { return None };
                    // The SA-BSN's zones stop short of their edges.
                    let range =
                        base.vitals[name].ranges.iter().nth(zone).filter(|_| base.spec.is_sa_bsn());
                    Some((
                        name,
                        range.map_or(sensor.zones[zone].values[place], |(_, it)| {
                            it.at(place as f64 / 2.0)
                        }),
                    ))
                });
            tour.add(if base.spec.is_sa_bsn() { ROW } else { base.spec.settling() }, values);
        }
        let mut session = base.playing(tour);
        let mut profiles: Vec<_> = base.profiles.iter().collect();
        profiles.sort_by(|a, b| a.1.weight.total_cmp(&b.1.weight));
        profiles.sort_by_key(|(_, it)| it.parameters.len());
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
    mutant.iter().for_each(|it| it.mutation.apply(&mut session));
    session
}

/// A hash of all that the BSN says.
fn digest(session: &Session, model: &Model) -> Result<u64> {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    Simulation::new(session, model)?.play(
        session.duration,
        &mut |now: Time, observation: &Observation| {
            hasher.write_u64(now.nanos());
            let packed = packed::pack(observation, session);
            packed.numbers.iter().for_each(|number| hasher.write_u64(number.to_bits()));
            hasher.write(packed.subject.as_bytes());
        },
        |_, _| Ok(true),
    )?;
    Ok(hasher.finish())
}
