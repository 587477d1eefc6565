//! Says when the SA-BSN's sensors may have been off, where a bag lacks the events that tell.

use crate::{
    config::Session,
    core::{Channel, Component, Input, InputSource, Observation, Outcome, Time},
    link::wire::codec::Codec,
    spec::sa_bsn::Label,
};

/// A sensor's last reading may be logged this long after its event.
const OVERTAKING: Time = Time::from_millis(100);

/// How sure it is that the bag has a component's events, from its latest until its next.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// Their numbers follow each other.
    Whole,
    /// Their numbers skip one.
    Broken,
    /// No number tells, and the recorder did hear the topic.
    Unnumbered,
    /// The bag lacks the topic.
    None,
}

pub struct Switches {
    /// The sensors, and then the hub.
    parts: Vec<Part>,
    latency: Time,
    /// The longest that the hub may say it is off.
    rest: Time,
    flat_battery: f64,
    /// Whether to go beyond what the numbers prove.
    guesses: bool,
    /// Whether the recorder has been seen to lose messages.
    pub lossy: bool,
    /// The first whose event was taken to be lost on a guess, and when.
    pub guessed: Option<(Time, Component)>,
    /// Those that must be on, though no event has said so.
    back: Vec<Component>,
    /// Whether the hub shows its inputs, and so is of a kind whose sensors switch.
    shows_inputs: bool,
}

#[derive(Clone, Copy)]
struct Part {
    sight: Sight,
    on: Option<bool>,
    switched: Time,
    heard: Time,
    has_readings: bool,
    /// Whether readings are missing before its next one.
    is_in_gap: bool,
    is_flat: bool,
}

impl Switches {
    pub fn new(session: &Session, sight: Sight, guesses: bool, shows_inputs: bool) -> Self {
        let part = Part {
            sight,
            on: None,
            switched: Time::ZERO,
            heard: Time::ZERO,
            has_readings: false,
            is_in_gap: false,
            is_flat: false,
        };
        Self {
            parts: vec![part; session.vitals.len() + 1],
            latency: session.checks.tolerances.latency,
            rest: session.test.patience,
            flat_battery: session.checks.tolerances.flat_battery,
            guesses,
            lossy: false,
            guessed: None,
            back: Vec::new(),
            shows_inputs,
        }
    }

    fn part(&mut self, component: Component) -> &mut Part {
        let position = component.position(self.parts.len() - 1);
        &mut self.parts[position]
    }

    pub fn see(&mut self, component: Component, sight: Sight) {
        self.part(component).sight = sight;
    }

    #[inline]
    pub fn expect_reading(&mut self, sensor: usize, is_in_gap: bool) {
        (self.parts[sensor].has_readings, self.parts[sensor].is_in_gap) = (true, is_in_gap);
    }

    /// Adds what must have come before the one observation in `said`, and what may pass unseen.
    /// `next` is the time of the next message on the same topic, or else the bag's end.
    #[inline]
    pub fn follow(
        &mut self,
        now: Time,
        next: Time,
        said: &mut Vec<Observation>,
        codec: &mut Codec,
    ) {
        let unseen = match said.first() {
            Some(&Observation::Switch { component, on, .. }) => self.switch(now, component, on),
            Some(&Observation::Reading { sensor, input }) => self.read(now, next, sensor, input),
            Some(Observation::Outcome(outcome)) => {
                let unseen = self.conclude(now, outcome);
                said.splice(..0, unseen);
                let may_rest = self.shows_inputs
                    && (self.latency..=self.rest + self.latency).contains(&(next - now));
                (may_rest && self.may_miss(now, Component::Hub)).then_some(Channel::Output(0))
            }
            _ => None,
        };
        said.extend(unseen.map(Observation::Unseen));
        while let Some(component) = self.back.pop() {
            let part = self.part(component);
            (part.on, part.switched) = (Some(true), now);
            codec.forget(component);
            said.insert(0, Observation::Switch { component, on: true, rate: 0.0 });
        }
    }

    fn switch(&mut self, now: Time, component: Component, on: bool) -> Option<Channel> {
        let part = self.part(component);
        (part.on, part.switched, part.is_flat) = (Some(on), now, false);
        let Component::Sensor(sensor) = component else { return None };
        (on && part.is_in_gap).then_some(Channel::Vital(sensor))
    }

    #[inline]
    fn read(&mut self, now: Time, next: Time, sensor: usize, input: Input) -> Option<Channel> {
        let (part, component) = (&mut self.parts[sensor], Component::Sensor(sensor));
        let is_flat = input.battery < self.flat_battery;
        let is_back =
            part.on == Some(false) && now > part.switched + OVERTAKING || part.is_flat && !is_flat;
        let interval = (now - part.heard).min(self.latency);
        let may_leave = is_flat || self.shows_inputs && next - now > interval * 2;
        (part.heard, part.is_flat) = (now, is_flat);
        if !(is_back || may_leave) || !self.may_miss(now, component) {
            return None;
        }
        self.back.extend(is_back.then_some(component));
        may_leave.then_some(Channel::Vital(sensor))
    }

    /// Of a sensor whose readings the bag lacks, the hub still shows the battery. Returns what
    /// goes before the outcome.
    #[inline]
    fn conclude(&mut self, now: Time, outcome: &Outcome) -> Vec<Observation> {
        if self.part(Component::Hub).on == Some(false) && self.may_miss(now, Component::Hub) {
            self.back.push(Component::Hub);
        }
        let mut unseen = Vec::new();
        for (sensor, input) in outcome.shown.iter().enumerate() {
            let (part, component) = (&mut self.parts[sensor], Component::Sensor(sensor));
            let is_shown = outcome.source != InputSource::LastReadings;
            if part.has_readings || !is_shown || Label::of(input.risk).is_none() {
                continue;
            }
            let is_flat = input.battery < self.flat_battery;
            let has_changed = std::mem::replace(&mut part.is_flat, is_flat) != is_flat;
            let (is_new, is_off) = (part.on.is_none(), part.on == Some(false));
            if is_flat && has_changed && !is_off && (is_new || self.may_miss(now, component)) {
                unseen.push(Observation::Unseen(Channel::Vital(sensor)));
            } else if !is_flat && (is_new || has_changed && self.may_miss(now, component)) {
                self.back.push(component);
            }
        }
        unseen
    }

    /// Whether to take it that the bag lacks an event of a component.
    fn may_miss(&mut self, now: Time, component: Component) -> bool {
        let sight = self.part(component).sight;
        match sight {
            Sight::Broken => true,
            Sight::Whole => false,
            Sight::Unnumbered if !self.lossy => false,
            Sight::Unnumbered | Sight::None => {
                self.guessed = self.guessed.or(self.guesses.then_some((now, component)));
                self.guesses
            }
        }
    }
}
