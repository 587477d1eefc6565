//! The messages of a bag as one stream of observations, which says what the bag does not show.

use std::{cmp::Reverse, collections::BinaryHeap, ops::ControlFlow};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{
    Bag, Role, Route,
    lane::{Lane, Loss, Meaning},
    switches::{Sight, Switches},
};
use crate::{
    config::Session,
    core::{Answer, Channel, Component, InputSource, Observation, Time},
    link::{
        recording::{About, Listener},
        wire::{
            codec::{Codec, Topic},
            merge::LastReadings,
        },
    },
    text::count,
};

/// How much sooner than its cause an answer may have been logged.
pub const SKEW: Time = Time::from_millis(50);
/// A whole fault of the BSN can hide in a longer stretch of lost messages.
const LONG_GAP: Time = Time::from_secs(5);
/// A recorder has found every topic by then.
const DISCOVERY: Time = Time::from_secs(10);
/// No BSN rests for as long. A clock that is set does.
const JUMP: Time = Time::from_secs(24 * 3600);
/// And this is a jump if it is from zero, where simulated time stands until it is first heard.
const JUMP_FROM_ZERO: Time = Time::from_secs(60);

struct Traffic<'a> {
    bag: &'a Bag,
    session: &'a Session,
    lanes: Vec<Lane<'a>>,
    /// The bag's time at the session's start.
    origin: Time,
    /// Of the SA-BSN only.
    switches: Option<Switches>,
    guesses: bool,
    about: &'a mut About,
    /// The bed that the observations are about.
    bed: Option<usize>,
}

impl Bag {
    /// With `guesses`, what looks like a lost message is taken for one even if no number proves it.
    pub fn play(
        &self,
        session: &Session,
        guesses: bool,
        about: &mut About,
        mut listener: impl Listener,
    ) -> Result<()> {
        let (routes, mut codec) = (Route::all(session), Codec::new(session));
        let lanes = self.lanes(&routes, session, &codec)?;
        let origin = lanes.iter().map(|lane| lane.time).min().unwrap_or_default();
        about.cut_off = self.cut_off;
        let mut traffic = Traffic {
            bag: self,
            session,
            lanes,
            origin,
            switches: None,
            guesses,
            about,
            bed: None,
        };
        let mut said = Vec::new();
        let shows_inputs = codec.input_source() != InputSource::LastReadings;
        traffic.begin(shows_inputs, &mut said);
        let mut readings = (!shows_inputs).then(|| LastReadings::new(session.vitals.len()));
        let mut pass = |now, said: &mut Vec<Observation>| {
            let flow = said.iter_mut().try_for_each(|observation| {
                readings.iter_mut().for_each(|it| it.follow(observation));
                listener(now, observation)
            });
            said.clear();
            flow
        };
        let mut heads: BinaryHeap<_> =
            traffic.lanes.iter().enumerate().map(|(at, lane)| Reverse((lane.time, at))).collect();
        let (mut flow, mut messages) = (pass(Time::ZERO, &mut said), 0);
        while let (Some(&Reverse((time, at))), ControlFlow::Continue(())) = (heads.peek(), flow)
            && time != Time::NEVER
        {
            let now = time - traffic.origin;
            traffic.take(at, &mut codec, &mut said)?;
            heads.peek_mut().into_iter().for_each(|mut it| it.0.0 = traffic.lanes[at].time);
            let next = heads.peek().map_or(Time::NEVER, |it| it.0.0);
            if next - time > LONG_GAP && next != Time::NEVER {
                traffic.cross_silence(time, next, &mut said);
            }
            (flow, messages) = (pass(now, &mut said), messages + 1);
        }
        traffic.end(messages);
        Ok(())
    }

    fn lanes<'a>(
        &'a self,
        routes: &'a [Route],
        session: &Session,
        codec: &Codec,
    ) -> Result<Vec<Lane<'a>>> {
        let pairs = routes.iter().cartesian_product(&self.tracks);
        let pairs = pairs.filter(|(route, track)| route.topic == track.topic.name);
        let lanes = pairs.map(|(route, track)| Lane::new(self, route, track, session, codec));
        let mut lanes: Vec<_> = lanes.flatten_ok().try_collect()?;
        lanes.sort_by_key(|lane| (lane.route.bed, lane.rank()));
        ensure!(
            lanes.is_empty() || self.span[1] == Time::ZERO || self.span[1] > Time::from_millis(1),
            "every message has the time zero; was it recorded with --use-sim-time and no /clock?"
        );
        let delays = lanes.iter().map(|lane| lane.track.delay()).collect_vec();
        // A latched message was published long before, and counts from the start.
        let floor = self.start() - delays.iter().flatten().max().copied().unwrap_or_default();
        // An answer is put as late as it can have been sent, so that it comes after its cause.
        let is_exact = delays.iter().all(Option::is_some);
        for (lane, delay) in lanes.iter_mut().zip(delays) {
            let skew = delay.filter(|_| is_exact).unwrap_or(SKEW).min(SKEW);
            lane.start(self, floor, if lane.is_of_hub() { skew } else { Time::ZERO })?;
        }
        Ok(lanes)
    }
}

impl Traffic<'_> {
    fn begin(&mut self, shows_inputs: bool, said: &mut Vec<Observation>) {
        let (routes, is_sa_bsn) = (Route::all(self.session), self.session.spec.is_sa_bsn());
        let has_readings = self.lanes.iter().any(|lane| reading_of(lane).is_some());
        for route in &routes {
            let own = |lane: &&Lane| lane.route.topic == route.topic;
            let is_whole = self.lanes.iter().find(own).is_some_and(Lane::is_at_birth);
            // With no reading at all, the hub's own account of its inputs is judged, as in a log.
            let is_needed = match route.role {
                Role::SaBsn(Topic::Reading(at)) => has_readings && self.session.vitals[at].enabled,
                _ => true,
            };
            if !is_whole && is_needed {
                self.lose_sight(route, said);
            }
        }
        let length = self.bag.span[1] - self.origin;
        for lane in self.lanes.iter().filter(|lane| !lane.is_at_birth()) {
            // A pass is for the part that is seen, which must not be the smaller one.
            let limit = match (&lane.route.role, lane.period) {
                (Role::SaBsn(Topic::Outcome), _) => DISCOVERY,
                (Role::SaBsn(Topic::Reading(_)), _) if !shows_inputs => DISCOVERY.max(length / 2),
                (Role::SaBsn(_), _) => continue,
                (Role::Outputs(_), Some(period)) => DISCOVERY + period,
                _ => DISCOVERY.max(length / 2),
            };
            let start = lane.time - self.origin;
            if start > limit {
                let topic = &lane.route.topic;
                self.about
                    .doubt(|| format!("the bag shows nothing of {topic} until {}", clock(start)));
            }
        }
        self.look_for_unseen_alarms(said);
        self.switches = is_sa_bsn.then(|| self.first_switches(&routes, shows_inputs));
    }

    /// An alarm that is sent on change may have come before the bag began, or not at all.
    fn look_for_unseen_alarms(&mut self, said: &mut Vec<Observation>) {
        for at in 0..self.lanes.len() {
            let Lane { route, period, time, .. } = self.lanes[at];
            let (Role::Outputs(outputs), None) = (&route.role, period) else { continue };
            let is_late = time - self.origin > DISCOVERY && !self.lanes[at].is_at_birth();
            let outputs = outputs.iter().filter(|&&it| self.session.spec.outputs[it].is_alarm());
            for &output in outputs.filter(|_| is_late) {
                if self.guesses {
                    self.about
                        .guess(|| format!("the bag began after a message on {}", route.topic));
                } else {
                    self.turn_to(route.bed, said);
                    said.push(Observation::Output { output, answer: Answer::Truth(false) });
                }
            }
        }
    }

    fn first_switches(&self, routes: &[Route], shows_inputs: bool) -> Switches {
        let events = routes.iter().find(|it| matches!(it.role, Role::SaBsn(Topic::Event)));
        let sight = match events {
            Some(route) if self.bag.topics.contains(&route.topic) => Sight::Unnumbered,
            Some(_) => Sight::None,
            None => Sight::Whole,
        };
        let mut switches = Switches::new(self.session, sight, self.guesses, shows_inputs);
        for lane in &self.lanes {
            match (&lane.meaning, reading_of(lane)) {
                (&Meaning::Event { of, .. }, _) if lane.is_at_birth() => {
                    switches.see(of, Sight::Whole)
                }
                (_, Some(sensor)) => {
                    switches.expect_reading(sensor, !lane.is_at_birth());
                }
                _ => {}
            }
        }
        switches
    }

    /// Takes the next message of a lane.
    #[inline]
    fn take(&mut self, at: usize, codec: &mut Codec, said: &mut Vec<Observation>) -> Result<()> {
        self.turn_to(self.lanes[at].route.bed, said);
        let lane = &mut self.lanes[at];
        let now = lane.time - self.origin;
        lane.decode(codec, said)?;
        let loss = lane.advance()?;
        let (is_last, next) = (lane.time == Time::NEVER, lane.time - self.origin);
        if let Some(switches) = &mut self.switches {
            let until = next.min(self.bag.span[1] - self.origin);
            switches.follow(now, until, said, codec);
            switches.lossy |= loss != Loss::None;
            let is_counted = matches!(loss, Loss::Counted(_));
            reading_of(lane).into_iter().for_each(|it| switches.expect_reading(it, is_counted));
            if let Meaning::Event { of, .. } = lane.meaning {
                let sight = match loss {
                    Loss::Counted(_) => {
                        codec.forget(of);
                        Sight::Broken
                    }
                    _ if is_last || !lane.is_numbered() => Sight::Unnumbered,
                    _ => Sight::Whole,
                };
                switches.see(of, sight);
            }
        }
        if loss != Loss::None || is_last {
            self.note_gap(at, loss, [now, next], said);
        }
        Ok(())
    }

    #[cold]
    fn note_gap(
        &mut self,
        at: usize,
        loss: Loss,
        [now, next]: [Time; 2],
        said: &mut Vec<Observation>,
    ) {
        let Lane { route, period, .. } = self.lanes[at];
        let (topic, about) = (&route.topic, &mut *self.about);
        match loss {
            Loss::Counted(lost) => {
                about.lost += u64::from(lost);
                let is_long = next - now > LONG_GAP.max(period.unwrap_or_default() * 4);
                if is_long && !route.role.channels().is_empty() {
                    let (from, until) = (clock(now), clock(next));
                    about.doubt(|| format!("the recorder lost {topic} from {from} to {until}"));
                }
            }
            Loss::Suspected if self.guesses => {
                about.guess(|| {
                    format!("the recorder lost messages, first on {topic} after {}", clock(now))
                });
            }
            // What the file has lost is not the end of every topic alike.
            Loss::None if self.bag.cut_off && !self.bag.in_order => {
                about.doubt(|| "the bag is cut off, and is not in order of time".into());
            }
            _ => return,
        }
        match self.lanes[at].meaning {
            Meaning::Event { of: Component::Sensor(sensor), .. } if loss != Loss::Suspected => {
                said.push(Observation::Unseen(Channel::Vital(sensor)));
            }
            _ => self.lose_sight(route, said),
        }
    }

    /// Deals with a long time in which no topic has a message.
    #[cold]
    fn cross_silence(&mut self, from: Time, until: Time, said: &mut Vec<Observation>) {
        let (now, length) = (from - self.origin, until - from);
        let from_zero = from < SKEW * 2 && length > JUMP_FROM_ZERO;
        // A recorder that is paused stops hearing all at once, and sensors seldom fail so.
        let mut periods = self.lanes.iter().filter_map(|lane| Some((lane.period?, lane.previous)));
        let is_pause = periods.clone().count() >= 2
            && periods.all(|(period, last)| from - last < period * 2 && length > period * 4);
        if length > JUMP || from_zero {
            self.origin = self.origin + length;
            self.about.jump.get_or_insert((now, length));
        } else if is_pause && self.guesses {
            self.about.guess(|| format!("the recorder was paused after {}", clock(now)));
        } else {
            return;
        }
        for at in 0..self.lanes.len() {
            self.lose_sight(self.lanes[at].route, said);
        }
    }

    fn lose_sight(&mut self, route: &Route, said: &mut Vec<Observation>) {
        self.turn_to(route.bed, said);
        said.extend(route.role.channels().into_iter().map(Observation::Unseen));
    }

    #[inline]
    fn turn_to(&mut self, bed: usize, said: &mut Vec<Observation>) {
        if self.bed.replace(bed) != Some(bed) && !self.session.spec.is_sa_bsn() {
            said.push(Observation::Bed(bed));
        }
    }

    fn end(self, messages: u64) {
        let about = self.about;
        if let Some((time, component)) = self.switches.and_then(|it| it.guessed) {
            let name =
                component.sensor_name(&self.session.vitals).map_or("the hub", String::as_str);
            let lack = || format!("the bag lacks an event of {name} near {}", clock(time));
            // With no readings either, a hub that kept a sensor that was off would look right.
            let has_readings = self.lanes.iter().any(|lane| reading_of(lane).is_some());
            if has_readings { about.guess(lack) } else { about.doubt(lack) }
        }
        let lost = about.lost;
        if lost * 10 > messages + lost {
            let all = count(messages + lost);
            about.doubt(|| format!("the recorder lost {} of {all} messages", count(lost)));
        }
    }
}

fn reading_of(lane: &Lane) -> Option<usize> {
    if let Role::SaBsn(Topic::Reading(sensor)) = lane.route.role { Some(sensor) } else { None }
}

fn clock(time: Time) -> String {
    format!("{:.1} s", time.secs())
}
