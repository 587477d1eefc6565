//! The SA-BSN, simulated: sensors, a hub, a noise injector and the system's own adaptation loop.

mod agenda;
mod battery;
mod conditions;
mod defects;

pub mod fusion;
mod hub;
mod injector;
mod manager;
mod pace;
pub mod risk;
mod sensor;

use serde::Deserialize;

use self::{agenda::Agenda, injector::Injector, sensor::Sensor};
pub use self::{
    conditions::{Condition, Probes},
    defects::{Defects, Variant},
    hub::Hub,
    manager::Manager,
};
use super::Delayed;
use crate::{
    core::{
        Component, Fault, Input, Insight, Observation, Observer, Profiles, Schedule, Scheduled,
        Seed, Time,
    },
    spec::sa_bsn::Vitals,
};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub sensor_rate: f64,
    pub hub_rate: f64,
    pub max_hub_rate: f64,
    pub set_point: f64,
    pub drain: f64,
    pub instant_recharge: bool,
    pub events: bool,
    pub expiry: Time,
    pub mutations: Vec<Scheduled>,
    /// For the reference hub: another spec to follow, or changes to the session's.
    pub spec: Option<serde_json::Value>,
}

/// The world around a BSN: a patient to read, and whoever watches.
pub trait Surroundings: Observer {
    /// The patient's value, or none if the call fails.
    fn read(&mut self, now: Time, sensor: usize) -> Option<f64>;
}

/// Which parts of a BSN to simulate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parts {
    Whole(Variant),
    Hub(Variant),
    /// The tester's own sensors: correct, free of noise, and at a steady rate.
    Sensors,
    SensorsAndHub(Variant),
}

/// Everything that decides how a simulated BSN behaves.
#[derive(Clone, Copy)]
pub struct Blueprint<'a> {
    pub settings: &'a Settings,
    pub vitals: &'a Vitals,
    pub profiles: &'a Profiles,
    pub seed: Seed,
    /// How much the adaptation loop shows of itself.
    pub insight: Option<Insight>,
}

/// How a component's cycle ended, as it tells the adaptation loop.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    Success,
    Fail,
}

/// The default has no parts, and does nothing.
#[derive(Clone, Default)]
pub struct Bsn {
    sensors: Vec<Sensor>,
    hub: Option<Hub>,
    injector: Option<Injector>,
    pub manager: Option<Manager>,
    /// Of the sensors in their order, then hub, injector and manager.
    agenda: Agenda,
    mutations: Schedule,
    delayed: Delayed,
    /// The earlier of what those two have next.
    aside: Option<Time>,
}

impl Bsn {
    /// A BSN whose parts have all just come up.
    pub fn new(blueprint: Blueprint, parts: Parts) -> anyhow::Result<Self> {
        let (sensors, hub, whole) = match parts {
            Parts::Whole(variant) => (Some(variant), Some(variant), Some(variant)),
            Parts::Hub(variant) => (None, Some(variant), None),
            Parts::Sensors => (Some(Variant::Fixed), None, None),
            Parts::SensorsAndHub(variant) => (Some(Variant::Fixed), Some(variant), None),
        };
        let sensors: Vec<_> = (0..blueprint.vitals.len())
            .filter_map(|index| Some(Sensor::new(index, blueprint, sensors?.defects())))
            .collect();
        let hub = hub.map(|variant| Hub::new(blueprint, variant.defects()));
        let injector = whole.map(|_| Injector::new(blueprint));
        let manager = whole.map(|variant| Manager::new(blueprint, variant.defects()));

        // Real nodes do not start in step, and their offsets decide what the loop first sees.
        let offset = |name| Time::from_secs_f64(blueprint.seed.named("start").named(name).unit());
        let mut due: Vec<_> =
            blueprint.vitals.keys().take(sensors.len()).map(|name| offset(name)).collect();
        let others =
            [("hub", hub.is_some()), ("injector", whole.is_some()), ("manager", whole.is_some())];
        due.extend(others.map(|(name, present)| if present { offset(name) } else { Time::NEVER }));
        // The tester's own sensors are never mutated.
        let in_hub =
            |it: &Scheduled| it.component(blueprint.vitals).is_ok_and(|of| it.fault.is_in_hub(of));
        let mutations =
            blueprint.settings.mutations.iter().filter(|it| whole.is_some() || in_hub(it));
        let mutations = Schedule::new(mutations, blueprint.vitals)?;
        let (aside, delayed) = (Some(mutations.due()), Delayed::default());
        Ok(Self { sensors, hub, injector, manager, agenda: due.into(), mutations, delayed, aside })
    }

    /// When the next part acts.
    pub fn due(&self) -> Time {
        self.agenda.next().1.min(self.aside.unwrap_or(Time::NEVER))
    }

    /// Runs everything that is due before `end`.
    pub fn run_until(
        &mut self,
        end: Time,
        world: &mut impl Surroundings,
        probes: &mut impl Probes,
    ) {
        loop {
            let (part, now) = self.agenda.next();
            if let Some(aside) = self.aside.filter(|&aside| aside <= now && aside < end) {
                self.run_aside(aside, world);
                continue;
            }
            if now >= end {
                return;
            }
            let sleep = match part.checked_sub(self.sensors.len()) {
                None => self.run_sensor(part, now, world, probes),
                Some(0) => self.run_hub(now, world, probes),
                Some(1) => self.run_injector(),
                Some(_) => self.run_manager(now, world, probes),
            };
            self.agenda.postpone(now + sleep);
        }
    }

    /// Takes a message from outside: the patient's profile, a fault, or what others' sensors send the hub.
    #[inline(always)]
    pub fn receive(&mut self, now: Time, observation: &Observation) {
        if let Observation::Fault { component: Component::Sensor(at), fault, active } = *observation
            && let Some(sensor) = self.sensors.get_mut(at)
        {
            sensor.set_fault(fault, active);
        }
        if let (&Observation::Fault { fault: fault @ Fault::Loop(_), active, .. }, Some(manager)) =
            (observation, &mut self.manager)
        {
            manager.faults.set(fault, active);
        }
        if let Some(hub) = &mut self.hub {
            hub.receive(now, observation);
        }
        if let Observation::Fault { component, fault: Fault::Slow(_), active: false } = *observation
        {
            self.resume_pace(now, component);
        }
    }

    /// A cycle that a fault has stretched must not outlast the fault.
    #[cold]
    fn resume_pace(&mut self, now: Time, component: Component) {
        let (part, pace) = match component {
            Component::Sensor(at) => (at, self.sensors.get(at).map(|it| (it.pace, &it.faults))),
            Component::Hub => {
                (self.sensors.len(), self.hub.as_ref().map(|it| (it.pace, &it.faults)))
            }
        };
        if let Some((pace, faults)) = pace {
            self.agenda.hasten(part, now + faults.slowed(pace.period));
        }
    }

    /// Begins or ends mutations, and delivers what was held back.
    #[cold]
    fn run_aside(&mut self, now: Time, world: &mut impl Observer) {
        while let Some(mutation) = self.mutations.pop(now) {
            self.receive(now, &mutation);
        }
        while let Some(message) = self.delayed.pop(now) {
            self.receive(now, &message);
            world.observe(now, &message);
        }
        self.aside = Some(self.mutations.due().min(self.delayed.due()));
    }

    /// Applies the faults of a sensor's link. Returns whether the reading comes later, not now.
    #[cold]
    fn divert(&mut self, now: Time, sensor: usize, reading: Observation) -> bool {
        let faults = &self.sensors[sensor].faults;
        let (delay, repeated) = (faults.delay(), faults.has(Fault::Repeat));
        let late = delay > Time::ZERO;
        for _ in 0..u8::from(late) + u8::from(repeated) {
            self.hold_back(now + delay, reading.clone());
        }
        late
    }

    #[cold]
    fn hold_back(&mut self, until: Time, message: Observation) {
        self.delayed.push(until, message);
        self.aside = Some(self.mutations.due().min(self.delayed.due()));
    }

    fn run_sensor(
        &mut self,
        index: usize,
        now: Time,
        world: &mut impl Surroundings,
        probes: &mut impl Probes,
    ) -> Time {
        let component = Component::Sensor(index);
        let probe = |condition, outcome| probes.probe(component, condition, outcome);
        let cycle = self.sensors[index].cycle(|| world.read(now, index), probe);
        if let Some(on) = cycle.switched {
            self.announce(now, component, on, self.sensors[index].announced_rate(), world);
        }
        if let Some(Input { value, risk, battery }) = cycle.reading {
            // Made anew for each use: copying one that was just written stalls the processor.
            let reading =
                || Observation::Reading { sensor: index, input: Input { value, risk, battery } };
            if !(self.sensors[index].faults.any() && self.divert(now, index, reading())) {
                self.receive(now, &reading());
                world.observe(now, &reading());
            }
        }
        self.report(now, component, cycle.status, world);
        cycle.sleep
    }

    fn run_hub(
        &mut self,
        now: Time,
        world: &mut impl Surroundings,
        probes: &mut impl Probes,
    ) -> Time {
        let Some(hub) = &mut self.hub else { return Time::NEVER };
        let (tick, rate, delay) = (hub.tick(now, probes), hub.announced_rate(), hub.faults.delay());
        if let Some(on) = tick.switched {
            self.announce(now, Component::Hub, on, rate, world);
        }
        match tick.outcome.map(Observation::Outcome) {
            Some(outcome) if delay > Time::ZERO => self.hold_back(now + delay, outcome),
            Some(outcome) => world.observe(now, &outcome),
            None => {}
        }
        self.report(now, Component::Hub, tick.status, world);
        tick.sleep
    }

    fn run_injector(&mut self) -> Time {
        let Some(injector) = &mut self.injector else { return Time::NEVER };
        injector.tick(|sensor, noise| self.sensors[sensor].disturb(noise))
    }

    fn run_manager(
        &mut self,
        now: Time,
        world: &mut impl Observer,
        probes: &mut impl Probes,
    ) -> Time {
        let (Some(manager), Some(hub)) = (&mut self.manager, &mut self.hub) else {
            return Time::NEVER;
        };
        let batteries = self.sensors.iter().map(|sensor| sensor.battery).chain([hub.battery]);
        manager.model.parts_mut().zip(batteries).for_each(|(part, it)| part.battery = it.level);
        let (sleep, acted) = manager.tick(now, world, probes);
        let paces = self.sensors.iter_mut().map(|sensor| &mut sensor.pace).chain([&mut hub.pace]);
        for (pace, part) in paces.zip(manager.model.parts()).filter(|_| acted) {
            part.command.inspect(|&rate| pace.command(rate));
        }
        sleep
    }

    #[cold]
    fn announce(
        &mut self,
        now: Time,
        component: Component,
        on: bool,
        rate: f64,
        world: &mut impl Observer,
    ) {
        let event = Observation::Switch { component, on, rate };
        self.receive(now, &event);
        world.observe(now, &event);
        if let Some(manager) = &mut self.manager {
            manager.hear(component, on, rate);
        }
    }

    #[inline(always)]
    fn report(
        &mut self,
        now: Time,
        component: Component,
        status: Option<Status>,
        world: &mut impl Observer,
    ) {
        if let (Some(manager), Some(status)) = (&mut self.manager, status) {
            manager.record(now, component, status, world);
        }
    }
}
