//! Plays a session against a simulated BSN. Every command that does so comes through here.

use anyhow::Result;

use super::{Embedded, Ending, Ward, assembly};
use crate::{
    config::Session,
    core::{Observation, Observer, Time},
    judge::Judge,
    records::Model,
    sim::ReferenceHub,
};

/// How much is played between two questions of whether to go on.
const SLICE: Time = Time::from_secs(5);

/// A session that is ready to be played.
pub enum Simulation {
    SaBsn(Box<Embedded>),
    /// With a hub for each bed.
    Reference(Ward, Vec<ReferenceHub>),
}

impl Simulation {
    pub fn new(session: &Session, model: &Model) -> Result<Self> {
        Ok(if session.spec.is_sa_bsn() {
            Self::SaBsn(Embedded::new(session, model)?.into())
        } else {
            Self::Reference(Ward::new(session, model)?, assembly::reference_hubs(session)?)
        })
    }

    /// Plays for the duration, or until `goes_on` says no.
    pub fn play<O: Observer>(
        mut self,
        duration: Time,
        observer: &mut O,
        mut goes_on: impl FnMut(&mut O, Time) -> Result<bool>,
    ) -> Result<Ending> {
        let mut ending = Ending::default();
        while ending.reached < duration
            && ending.error.is_none()
            && goes_on(observer, ending.reached)?
        {
            ending.reached = duration.min(ending.reached + SLICE);
            let checked = match &mut self {
                Self::SaBsn(embedded) => {
                    embedded.run_until(ending.reached, observer);
                    embedded.check()
                }
                Self::Reference(ward, hubs) => {
                    run_until(ward, hubs, ending.reached, observer);
                    ward.check()
                }
            };
            ending.error = checked.err().map(|error| error.to_string());
        }
        Ok(ending)
    }
}

/// Plays and judges a session until its end, or until the judge has seen `enough`.
pub fn judged(
    session: &Session,
    model: &Model,
    mut enough: impl FnMut(&Judge) -> bool,
) -> Result<(Judge, Ending)> {
    let mut judge = assembly::judge(session, Time::ZERO);
    let mut ending =
        Simulation::new(session, model)?
            .play(session.duration, &mut judge, |judge, _| Ok(!enough(judge)))?;
    judge.close(ending.reached, &mut ending.error);
    Ok((judge, ending))
}

fn run_until(ward: &mut Ward, hubs: &mut [ReferenceHub], end: Time, observer: &mut impl Observer) {
    let is_shared = hubs.len() > 1;
    loop {
        let now = hubs.iter().map(ReferenceHub::due).fold(ward.due(), Time::min);
        if now >= end {
            return;
        }
        let mut bed = 0;
        ward.run_until(now + Time::from_nanos(1), &mut |now: Time, observation: &Observation| {
            match *observation {
                Observation::Bed(number) => bed = number,
                _ => hubs[bed].receive(now, observation),
            }
            observer.observe(now, observation);
        });
        for (bed, hub) in hubs.iter_mut().enumerate().filter(|(_, hub)| hub.due() <= now) {
            if is_shared {
                observer.observe(now, &Observation::Bed(bed));
            }
            hub.act(now, observer);
        }
    }
}
