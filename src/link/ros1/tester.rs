//! The whole tester in one thread, beside the SA-BSN.

use std::time::Instant;

use anyhow::Result;

use super::{
    Address, Incoming, Link,
    clock::{self, Clock},
};
use crate::{
    config::{Attach, Session},
    core::{Observation, Observer, Time},
    interrupt,
    link::{
        pause::Pulse,
        process::Started,
        wall::{Overtime, Waiting},
        wire::codec::UNKNOWN_VITAL,
        witness::Witness,
    },
    records::Model,
    run::{self, Ending, Stage},
    sim::sa_bsn::{Bsn, Parts},
    stimulus::patient::Patient,
};

const TICK: Time = Time::from_millis(100);

type Happened = Vec<(Time, Observation)>;

/// Plays a session, and says how it ended.
pub fn play(
    address: &Address,
    session: &Session,
    model: &Model,
    bsn: &mut Started,
    witness: &mut dyn Witness,
) -> Result<Ending> {
    let patient = run::patient(session, model)?;
    let sensors = if session.attach() == Attach::Sensors {
        run::bsn(session, Parts::Sensors)?
    } else {
        Bsn::default()
    };
    let link = Link::open(session, address)?;
    let mut tester = Tester {
        session,
        link,
        clock: session.link.use_sim_time.then(|| Clock::new(session)),
        stage: Stage { patient, bsn: sensors },
        witness,
        bsn,
        reached: Time::ZERO,
    };
    let result = tester.gather().and_then(|early| tester.test(early));
    Ok(Ending::of_live(session, tester.reached, tester.link.received.lost, result))
}

struct Tester<'a> {
    session: &'a Session,
    link: Link,
    /// None in wall time.
    clock: Option<Clock>,
    stage: Stage,
    witness: &'a mut dyn Witness,
    bsn: &'a mut Started,
    reached: Time,
}

impl Tester<'_> {
    /// Waits for the BSN, and returns the events of its coming up.
    fn gather(&mut self) -> Result<Happened> {
        let (mut waiting, mut early, since) =
            (Waiting::new(self.session), Vec::new(), Instant::now());
        let mut patient = self.stage.patient.clone();
        patient.skip_to(Time::ZERO);
        let mut listener = |link: &Link, incoming| {
            let heard = hear(link, &patient, since.elapsed().into(), incoming);
            early.extend(heard.filter(Observation::lasts).map(|event| (Time::ZERO, event)));
        };
        while let Some(lack) = self.link.lacks().filter(|_| !interrupt::requested()) {
            waiting.still(&lack)?;
            self.bsn.check()?;
            self.clock.iter_mut().try_for_each(|clock| clock.run_on(&self.link))?;
            if let Some(incoming) = self.link.receive(clock::STARTING)? {
                listener(&self.link, incoming);
            }
        }
        self.clock.iter_mut().try_for_each(|clock| clock.begin(&mut self.link, &mut listener))?;
        Ok(early)
    }

    fn test(&mut self, mut happened: Happened) -> Result<()> {
        let (mut adapter, mut overtime) = (run::adapter(self.session), Overtime::new(self.session));
        let (started, mut pulse) = (Instant::now(), Pulse::new(self.session));
        self.witness.begin();
        while !interrupt::requested() && !overtime.is_over(self.reached, self.witness.watchdog())? {
            let (now, incoming) = match &self.clock {
                Some(clock) => (self.reached + clock.step, None),
                None => {
                    let sleep = (self.stage.due() - started.elapsed().into()).min(TICK);
                    let incoming = self.link.receive(sleep.into())?;
                    (started.elapsed().into(), incoming)
                }
            };
            pulse.check()?;
            let (before, mut heard) = (happened.len(), Vec::new());
            self.stage.run_until(now, &mut happened);
            let mut listener = |link: &Link, incoming| {
                heard.extend(hear(link, &self.stage.patient, now, incoming).map(|it| (now, it)));
            };
            let own = &happened[before..];
            if let Some(clock) = &mut self.clock {
                clock.advance(&mut self.link, own, &mut listener)?;
            } else {
                own.iter().try_for_each(|(_, it)| self.link.publish(it).map(drop))?;
                incoming.into_iter().for_each(|it| listener(&self.link, it));
            }
            self.bsn.check()?;
            for (time, observation) in happened.drain(..).chain(heard) {
                overtime.observe(time, &observation);
                let mut tester = |now, observation: &Observation| {
                    self.stage.patient.follow(now, observation);
                    self.witness.observe(now, observation);
                };
                adapter.before(&mut tester).observe(time, &observation);
            }
            self.witness.flush()?;
            self.reached = now;
        }
        Ok(())
    }
}

/// What the BSN said, or the true value with which its call was answered.
fn hear(link: &Link, patient: &Patient, now: Time, incoming: Incoming) -> Option<Observation> {
    match incoming {
        Incoming::Observation(observation) => Some(observation),
        Incoming::Call(key, reply) => {
            let truth = link.codec.sensor_of_key(&key).map(|it| (it, patient.value(now, it)));
            _ = reply.send(truth.map_or(UNKNOWN_VITAL, |(_, value)| value));
            truth.map(|(sensor, value)| Observation::Truth { sensor, value })
        }
    }
}
