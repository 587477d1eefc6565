use anyhow::{Result, bail};

use crate::{
    adapt::Adapter,
    config::{Attach, Session, Target},
    core::{Insight, Observation, Observer, Time},
    records::Model,
    run::{self, Program},
    sim::sa_bsn::{Bsn, Parts, Probes, Surroundings},
    stimulus::patient::{Patient, STEERING_DELAY},
};

/// A patient who wears a simulated BSN, or only its sensors.
pub struct Stage {
    pub patient: Patient,
    pub bsn: Bsn,
}

impl Stage {
    pub fn due(&self) -> Time {
        self.patient.due().min(self.bsn.due())
    }

    /// Plays everything that happens before `end`.
    pub fn run_until(&mut self, end: Time, observer: &mut impl Observer) {
        self.run_probed(end, observer, &mut ());
    }

    pub fn run_probed(
        &mut self,
        end: Time,
        observer: &mut impl Observer,
        probes: &mut impl Probes,
    ) {
        loop {
            let change = self.patient.due().min(end);
            self.bsn.run_until(change, &mut Bedside { patient: &self.patient, observer }, probes);
            if change == end {
                return;
            }
            self.patient.step(|observation| {
                self.bsn.receive(change, observation);
                observer.observe(change, observation);
            });
        }
    }
}

struct Bedside<'a, O> {
    patient: &'a Patient,
    observer: &'a mut O,
}

impl<O: Observer> Observer for Bedside<'_, O> {
    #[inline(always)]
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.observer.observe(now, observation);
    }
}

impl<O: Observer> Surroundings for Bedside<'_, O> {
    #[inline]
    fn read(&mut self, now: Time, sensor: usize) -> Option<f64> {
        let value = self.patient.value(now, sensor);
        self.observe(now, &Observation::Truth { sensor, value });
        Some(value)
    }
}

/// A whole session against the simulated SA-BSN, in one thread.
pub struct Embedded {
    pub stage: Stage,
    pub adapter: Adapter,
    pub program: Option<Program>,
    pub reached: Time,
}

impl Embedded {
    pub fn new(session: &Session, model: &Model) -> Result<Self> {
        let Target::Sim(variant) = session.target else {
            bail!("the target {} is not simulated", session.target)
        };
        let parts = match session.attach() {
            Attach::Listen => {
                bail!("attach: a simulated BSN has no patient of its own to listen beside")
            }
            Attach::Patient => Parts::Whole(variant),
            Attach::Sensors => Parts::SensorsAndHub(variant),
        };
        let stage =
            Stage { patient: run::patient(session, model)?, bsn: run::bsn(session, parts)? };
        let command = session.mape.program.as_ref().filter(|_| session.mape.external);
        let insight = session.mape.watch.unwrap_or(Insight::Grey);
        let program =
            command.map(|it| Program::start(it, insight, session.mape.timeout)).transpose()?;
        Ok(Self { stage, adapter: run::adapter(session), program, reached: Time::ZERO })
    }

    /// Gives the observer everything that happens before `end`, adaptations included.
    pub fn run_until(&mut self, end: Time, observer: &mut impl Observer) {
        if self.stage.patient.is_steerable() || self.program.is_some() {
            self.step_until(end, observer);
        } else {
            self.stage.run_until(end, &mut self.adapter.before(observer));
        }
        self.reached = end;
    }

    /// Fails if the user's program has.
    pub fn check(&self) -> Result<()> {
        self.program.as_ref().map_or(Ok(()), Program::check)
    }

    /// Goes in steps so short that the patient hears of each adaptation before it takes effect.
    #[cold]
    fn step_until(&mut self, end: Time, observer: &mut impl Observer) {
        let mut happened = Vec::new();
        while self.reached < end {
            self.reached = end.min(self.reached + STEERING_DELAY / 2);
            let (end, mut tester) = (self.reached, self.adapter.before(&mut happened));
            match &mut self.program {
                Some(program) => self.stage.run_probed(end, &mut tester, program),
                None => self.stage.run_until(end, &mut tester),
            }
            drop(tester);
            // What a BSN does with no loop is no finding.
            if self.check().is_err() {
                return;
            }
            for (now, observation) in happened.drain(..) {
                self.stage.patient.follow(now, &observation);
                observer.observe(now, &observation);
            }
        }
    }
}
