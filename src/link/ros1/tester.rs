//! The whole tester in one thread, beside the SA-BSN.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Address, Incoming, Link};
use crate::{
    config::{Attach, Session},
    core::{Observation, Observer, Time},
    interrupt,
    link::{
        pause::Pulse,
        process::Started,
        wall::{Overtime, Waiting},
        wire::codec::UNKNOWN_VITAL,
    },
    run::{self, Ending, Recorder, Stage},
    sim::sa_bsn::{Bsn, Parts},
    stimulus::patient::Patient,
};

const TICK: Time = Time::from_millis(100);

pub fn run(
    session: &Session,
    address: &Address,
    patient: Patient,
    recorder: Recorder,
    bsn: &mut Started,
) -> Result<run::Results> {
    let sensors = if session.attach() == Attach::Sensors {
        run::bsn(session, Parts::Sensors)?
    } else {
        Bsn::default()
    };
    let link = Link::open(session, address)?;
    let mut tester = Tester {
        session,
        link,
        stage: Stage { patient, bsn: sensors },
        recorder,
        bsn,
        reached: Time::ZERO,
    };
    let result = tester.gather().and_then(|early| tester.test(early));
    let Tester { link, recorder, reached, .. } = tester;
    recorder.finish(&Ending::of_live(session, reached, link.received.lost, result))
}

struct Tester<'a> {
    session: &'a Session,
    link: Link,
    stage: Stage,
    recorder: Recorder,
    bsn: &'a mut Started,
    reached: Time,
}

impl Tester<'_> {
    /// Waits for the BSN, and returns the events of its coming up.
    fn gather(&mut self) -> Result<Vec<(Time, Observation)>> {
        let (mut waiting, mut early, since) =
            (Waiting::new(self.session), Vec::new(), Instant::now());
        let mut patient = self.stage.patient.clone();
        patient.skip_to(Time::ZERO);
        while let Some(lack) = self.link.lacks().filter(|_| !interrupt::requested()) {
            waiting.still(&lack)?;
            self.bsn.check()?;
            match self.link.receive(TICK.into())? {
                Some(Incoming::Call(key, reply)) => {
                    let sensor = self.link.codec.sensor_of_key(&key);
                    _ = reply.send(
                        sensor
                            .map_or(UNKNOWN_VITAL, |it| patient.value(since.elapsed().into(), it)),
                    );
                }
                Some(Incoming::Observation(event)) if event.lasts() => {
                    early.push((Time::ZERO, event))
                }
                _ => {}
            }
        }
        Ok(early)
    }

    fn test(&mut self, mut happened: Vec<(Time, Observation)>) -> Result<()> {
        let (mut adapter, mut overtime) = (run::adapter(self.session), Overtime::new(self.session));
        let (started, mut pulse) = (Instant::now(), Pulse::new(self.session));
        self.recorder.start_clock();
        while !interrupt::requested()
            && !overtime.is_over(self.reached, &self.recorder.judge.watchdog)?
        {
            let sleep = (self.stage.due() - started.elapsed().into()).min(TICK);
            let incoming = self.link.receive(Duration::from(sleep))?;
            let (now, heard) = (started.elapsed().into(), happened.len());
            pulse.check()?;
            self.stage.run_until(now, &mut happened);
            happened[heard..].iter().for_each(|(_, own)| self.link.publish(own));
            match incoming {
                Some(Incoming::Call(key, reply)) => {
                    let truth = self
                        .link
                        .codec
                        .sensor_of_key(&key)
                        .map(|it| (it, self.stage.patient.value(now, it)));
                    _ = reply.send(truth.map_or(UNKNOWN_VITAL, |(_, value)| value));
                    happened.extend(
                        truth.map(|(sensor, value)| (now, Observation::Truth { sensor, value })),
                    );
                }
                Some(Incoming::Observation(observation)) => happened.push((now, observation)),
                None => self.bsn.check()?,
            }
            for (time, observation) in happened.drain(..) {
                overtime.observe(time, &observation);
                let mut tester = |now, observation: &Observation| {
                    self.stage.patient.follow(now, observation);
                    self.recorder.observe(now, observation);
                };
                adapter.before(&mut tester).observe(time, &observation);
            }
            self.recorder.flush_now_and_then()?;
            self.reached = now;
        }
        Ok(())
    }
}
