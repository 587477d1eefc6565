mod queue;

use std::rc::Rc;

use self::queue::Queue;
use super::{Blueprint, Condition, Defects, Probes, Status, battery::Battery, fusion, pace::Pace};
use crate::{
    core::{ActiveFaults, Component, Fault, Input, InputSource, Observation, Outcome, Time},
    spec::sa_bsn::Level,
};

const COST_OF_A_READING: f64 = 0.001;
const COST_OF_AN_OUTCOME: f64 = 0.006;
const RECHARGE_PER_SECOND: f64 = 5.0;

#[derive(Clone)]
pub struct Hub {
    pub(super) pace: Pace,
    pub(super) battery: Battery,
    defects: Defects,
    channels: Vec<Channel>,
    /// The sensor in each of the real hub's slots.
    slots: [Option<usize>; 6],
    profile_weights: Vec<f64>,
    weight: f64,
    expiry: Time,
    ticks: u64,
    heard_any: bool,
    /// The real hub fails a tick in which a reading says that it has no risk.
    heard_invalid: bool,
    overflowed: bool,
    pub(super) faults: ActiveFaults,
    crashed: bool,
    /// The status at which each level ends.
    tops: [f64; 5],
    /// Updated in place for as long as no observer keeps it.
    outcome: Rc<Outcome>,
}

/// What the hub knows of one sensor.
#[derive(Clone)]
struct Channel {
    newest: Input,
    heard: Option<Time>,
    unread: usize,
    on: bool,
    weighted: bool,
    queue: Queue,
    /// What faults have made of this sensor's way through the hub.
    scale: f64,
    still_fused: bool,
    mistyped: bool,
    delivered_to: usize,
}

impl Channel {
    #[inline]
    fn is_fresh(&self, now: Time, expiry: Time) -> bool {
        self.on && self.heard.is_some_and(|heard| now - heard < expiry)
    }
}

/// What the hub did in one tick.
pub struct Tick {
    pub switched: Option<bool>,
    pub outcome: Option<Rc<Outcome>>,
    pub(super) status: Option<Status>,
    pub sleep: Time,
}

impl Hub {
    pub fn new(blueprint: Blueprint, defects: Defects) -> Self {
        let Blueprint { settings, vitals, profiles, .. } = blueprint;
        let channels = vitals.values().enumerate().map(|(delivered_to, vital)| Channel {
            scale: 1.0,
            still_fused: false,
            mistyped: false,
            delivered_to,
            newest: Input::default(),
            heard: None,
            unread: 0,
            on: true,
            weighted: vital.weighted,
            queue: Queue::default(),
        });
        let nothing = vec![Input::default(); vitals.len()];
        Self {
            pace: Pace::new(settings.hub_rate),
            battery: Battery::FULL,
            defects,
            channels: channels.collect(),
            slots: fusion::SLOTS.map(|name| vitals.get_index_of(name)),
            profile_weights: profiles.values().map(|profile| profile.weight).collect(),
            weight: 1.0,
            expiry: settings.expiry,
            ticks: 0,
            heard_any: false,
            heard_invalid: false,
            overflowed: false,
            faults: ActiveFaults::default(),
            crashed: false,
            tops: Level::TOPS,
            outcome: Rc::new(Outcome {
                status: 0.0,
                level: None,
                shown: nothing.clone(),
                fused: nothing,
                source: InputSource::HubLog,
            }),
        }
    }

    pub fn announced_rate(&self) -> f64 {
        if self.ticks == 1 && self.defects.ignored_rates { 1.0 } else { self.pace.rate }
    }

    #[inline(always)]
    pub fn receive(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Reading { sensor, input } => self.take(now, sensor, input),
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                let channel = self.channels[sensor].delivered_to;
                let channel = &mut self.channels[channel];
                (channel.on, channel.heard) = (on, channel.heard.map(|_| now));
            }
            Observation::Profile(profile) => self.weight = self.profile_weights[profile],
            Observation::Fault { component, fault, active } => {
                self.set_fault(component, fault, active)
            }
            _ => {}
        }
    }

    #[cold]
    fn set_fault(&mut self, component: Component, fault: Fault, active: bool) {
        match (component, fault) {
            (Component::Hub, Fault::MoveThreshold(level, by)) => {
                self.tops[level as usize] += if active { by } else { -by }
            }
            (Component::Hub, _) => {
                self.faults.set(fault, active);
                self.battery.follow(fault, active);
            }
            (Component::Sensor(at), Fault::Scale(by)) => {
                self.channels[at].scale = if active { by } else { 1.0 }
            }
            (Component::Sensor(at), Fault::StillFused) => self.channels[at].still_fused = active,
            (Component::Sensor(at), Fault::Mistyped) => self.channels[at].mistyped = active,
            (Component::Sensor(at), Fault::Swap(places)) => {
                let other = (at + places % self.channels.len()) % self.channels.len();
                (self.channels[at].delivered_to, self.channels[other].delivered_to) =
                    if active { (other, at) } else { (at, other) };
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn take(&mut self, now: Time, sensor: usize, input: Input) {
        let Channel { delivered_to, mistyped, .. } = self.channels[sensor];
        if mistyped {
            self.crashed |= self.defects.crashes_on_unknown_type;
            return;
        }
        let channel = &mut self.channels[delivered_to];
        if self.defects.queued_inputs {
            if input.risk > -2.0 && input.risk <= -1.0 {
                self.heard_invalid = true;
                return;
            }
            channel.queue.push(input, channel.unread);
        } else if !(0.0..=100.0).contains(&input.risk) {
            return;
        }
        channel.unread = Queue::INBOX.min(channel.unread + 1);
        channel.newest = input;
        channel.heard = Some(now);
        self.heard_any = true;
    }

    #[inline(always)]
    pub fn tick<P: Probes>(&mut self, now: Time, probes: &mut P) -> Tick {
        let sleep = self.pace.begin_cycle();
        let sleep = if self.faults.any() { self.faults.slowed(sleep) } else { sleep };
        if self.crashed || self.faults.has(Fault::Dead) {
            return Tick { switched: None, outcome: None, status: None, sleep };
        }
        self.ticks += 1;
        let mut readings = 0;
        for (at, channel) in self.channels.iter_mut().enumerate() {
            let sensor = Component::Sensor(at);
            probes.probe(sensor, Condition::InboxFull, channel.unread == Queue::INBOX);
            readings += std::mem::take(&mut channel.unread);
            self.overflowed |= probes.probe(sensor, Condition::Overflows, channel.queue.trim());
        }
        self.battery.drain(COST_OF_A_READING * readings as f64);

        let mut probe = |condition, outcome| probes.probe(Component::Hub, condition, outcome);
        let switched = (probe(Condition::Switches, self.battery.switch()) || self.ticks == 1)
            .then_some(self.battery.on);
        let (outcome, status) = if std::mem::take(&mut self.heard_invalid) {
            (None, Some(Status::Fail))
        } else if !probe(Condition::On, self.battery.on) {
            if !self.faults.has(Fault::Drained) {
                self.battery.charge(RECHARGE_PER_SECOND / self.pace.rate);
            }
            (None, Some(Status::Fail))
        } else if probe(Condition::HeardAny, self.heard_any) {
            self.battery.drain(COST_OF_AN_OUTCOME);
            let lost = std::mem::take(&mut self.overflowed);
            (Some(self.fuse(now)), Some(if lost { Status::Fail } else { Status::Success }))
        } else {
            (None, None)
        };
        if P::ON && outcome.is_some() {
            self.probe_fusion(now, probes);
        }
        Tick { switched, outcome, status, sleep }
    }

    /// The fusions decide these without branching.
    fn probe_fusion(&self, now: Time, probes: &mut impl Probes) {
        let risks = || self.outcome.fused.iter().map(|input| input.risk);
        for (at, (channel, risk)) in self.channels.iter().zip(risks()).enumerate() {
            let sensor = Component::Sensor(at);
            probes.probe(sensor, Condition::Fresh, channel.is_fresh(now, self.expiry));
            probes.probe(
                sensor,
                Condition::Smallest,
                risks().filter(|&it| it <= risk).count() == 1,
            );
            probes.probe(sensor, Condition::Largest, risks().filter(|&it| it >= risk).count() == 1);
        }
        for (condition, top) in Condition::ABOVE_LEVEL.into_iter().zip(self.tops) {
            probes.probe(Component::Hub, condition, self.outcome.status > top);
        }
    }

    #[inline(always)]
    fn fuse(&mut self, now: Time) -> Rc<Outcome> {
        let outcome = Rc::make_mut(&mut self.outcome);
        let inputs = outcome.shown.iter_mut().zip(&mut outcome.fused);
        for (channel, (shown, fused)) in self.channels.iter_mut().zip(inputs) {
            (*shown, *fused) = (channel.newest, channel.newest);
            if self.defects.queued_inputs {
                (fused.risk, fused.value) = channel.queue.pop(self.defects.lagging_values);
            }
        }
        outcome.status = if self.defects.diluting_fusion {
            let mut risks = [0.0; 6];
            for (risk, slot) in risks.iter_mut().zip(self.slots) {
                *risk = slot.map_or(0.0, |at| outcome.fused[at].risk * self.channels[at].scale);
            }
            fusion::real(risks)
        } else {
            let live = self
                .channels
                .iter()
                .filter(|it| it.is_fresh(now, self.expiry) || it.still_fused && it.heard.is_some());
            let weight = |channel: &Channel| if channel.weighted { self.weight } else { 1.0 };
            fusion::correct(
                live.map(|channel| (channel.newest.risk * channel.scale, weight(channel))),
            )
        };
        outcome.level = Level::under(self.tops, outcome.status);
        if self.defects.log_shows_newest {
            outcome.fused.copy_from_slice(&outcome.shown);
        }
        self.outcome.clone()
    }
}
