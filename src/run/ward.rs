//! The tester's side of a session with a spec: for each bed a patient, sensors and the adaptation loop.

use anyhow::Result;

use super::{assembly, oracle_program::OracleProgram};
use crate::{
    adapt::Adapter,
    config::Session,
    core::{Observation, Observer, Time},
    exit::CouldNotTest,
    records::Model,
    sim::Sensors,
    stimulus::patient::Patient,
};

/// A link publishes the readings that it gives.
pub struct Ward(Vec<Bed>);

struct Bed {
    patient: Patient,
    sensors: Sensors,
    adapter: Adapter,
    oracle: Option<OracleProgram>,
    /// Adaptations that the patient has yet to hear of.
    adaptations: Vec<(Time, Observation)>,
    due: Time,
}

impl Ward {
    pub fn new(session: &Session, model: &Model) -> Result<Self> {
        let (spec, command) = (&session.spec, session.mape.program.as_ref());
        let beds =
            assembly::patients(session, model)?.into_iter().zip(0..).map(|(patient, bed)| {
                Ok(Bed {
                    patient,
                    sensors: Sensors::new(spec, session.seed.named("sensors").numbered(bed)),
                    adapter: assembly::adapter(session),
                    oracle: command
                        .map(|it| OracleProgram::start(it, spec, session.mape.timeout))
                        .transpose()?,
                    adaptations: Vec::new(),
                    due: Time::ZERO,
                })
            });
        beds.collect::<Result<_>>().map(Self)
    }

    /// Fails if the user's oracle has.
    pub fn check(&self) -> Result<()> {
        let error = self.0.iter().find_map(|bed| bed.oracle.as_ref()?.error.clone());
        error.map_or(Ok(()), |error| Err(CouldNotTest(error).into()))
    }

    /// When something next happens.
    #[inline]
    pub fn due(&self) -> Time {
        self.0.iter().map(|bed| bed.due).fold(Time::NEVER, Time::min)
    }

    /// Gives the observer everything that happens before `end`, adaptations included.
    #[inline]
    pub fn run_until(&mut self, end: Time, observer: &mut impl Observer) {
        let is_shared = self.0.len() > 1;
        while let Some(now) = Some(self.due()).filter(|&due| due < end) {
            for (number, bed) in self.0.iter_mut().enumerate().filter(|(_, bed)| bed.due == now) {
                if is_shared {
                    observer.observe(now, &Observation::Bed(number));
                }
                bed.act(now, observer);
            }
        }
    }
}

impl Bed {
    #[inline]
    fn act(&mut self, now: Time, observer: &mut impl Observer) {
        let Self { patient, sensors, adapter, oracle, adaptations, due } = self;
        // An adaptation counts from when it is noticed, since other beds have moved the time on.
        let mut pass_on = |_: Time, observation: &Observation| {
            if let Observation::Adaptation(_) = observation {
                adaptations.observe(now, observation);
            }
            oracle.iter_mut().for_each(|it| it.observe(now, observation));
            observer.observe(now, observation);
        };
        let mut tester = adapter.before(&mut pass_on);
        while patient.due() <= now {
            patient.step(|observation| {
                sensors.follow(observation);
                // The model's states are not the spec's.
                if !matches!(observation, Observation::State { .. }) {
                    tester.observe(now, observation);
                }
            });
        }
        sensors.send(now, patient, &mut tester);
        drop(tester);
        adaptations.drain(..).for_each(|(time, adaptation)| patient.follow(time, &adaptation));
        oracle.iter_mut().for_each(|it| it.consult(now, observer));
        *due =
            oracle.iter().map(OracleProgram::due).fold(patient.due().min(sensors.due()), Time::min);
    }
}
