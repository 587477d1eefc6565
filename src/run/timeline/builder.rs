//! Turns a session's observations and cases into its timeline as they come.

use std::sync::Arc;

use super::{
    OutputLane, Timeline,
    bin::{ADAPTED, FAILED, Latest, Mark, ON_DEMAND, PERIODIC},
    close_ups::{CloseUps, Reach},
    strip::Binner,
};
use crate::{
    config::Session,
    core::{Component, Observation, Outcome, Time, Trigger},
    judge::{Case, requirements::Answered},
    spec::{Kind, Output, Spec, sa_bsn::Level},
};

const MOST_BINS: usize = 4096;
/// Bins times lanes, which keeps the page under 2 MB however many lanes there are.
const MOST_CELLS: usize = 25_000;

pub struct TimelineBuilder {
    timeline: Timeline,
    spec: Arc<Spec>,
    whole: Binner,
    close_ups: CloseUps,
    /// The one that observations are about.
    bed: usize,
    beds: usize,
    off_since: Vec<Option<Time>>,
    has_readings: bool,
}

impl TimelineBuilder {
    pub fn new(session: &Session) -> Self {
        let (spec, beds) = (session.spec.clone(), session.beds());
        let named = |bed: usize, name: &String| match session.link.namespace.get(bed) {
            Some(namespace) if beds > 1 => format!("{namespace}: {name}"),
            _ => name.clone(),
        };
        let (mut vitals, mut outputs) = (Vec::new(), Vec::new());
        for bed in 0..beds {
            vitals.extend(spec.vitals.keys().map(|name| named(bed, name)));
            let own = spec.outputs.iter().filter(|_| !spec.is_sa_bsn());
            outputs.extend(own.map(|(name, output)| lane(named(bed, name), output)));
        }
        let (latest, lanes) =
            (Latest::new(vitals.len(), outputs.len()), vitals.len() + outputs.len());
        let most_bins = (MOST_CELLS / lanes).clamp(16, MOST_BINS);
        Self {
            whole: Binner::new(Time::ZERO, most_bins, latest.clone()),
            close_ups: CloseUps::new(Reach::of(&spec), lanes, latest),
            off_since: vec![None; vitals.len()],
            timeline: Timeline {
                format: Timeline::FORMAT,
                seconds_off: vec![0.0; vitals.len()],
                vitals,
                outputs,
                ..Timeline::default()
            },
            spec,
            bed: 0,
            beds,
            has_readings: false,
        }
    }

    #[inline(always)]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Bed(bed) => self.bed = bed.min(self.beds - 1),
            Observation::Reading { sensor, input } => {
                self.has_readings = true;
                self.add(
                    now,
                    Mark::Sent { sensor: self.sensor(sensor), value: input.value as f32 },
                );
            }
            Observation::Truth { sensor, value } => {
                self.add(now, Mark::True { sensor: self.sensor(sensor), value: value as f32 })
            }
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                self.switch(now, sensor, on)
            }
            Observation::Adaptation(ref adaptation) => {
                self.add(now, Mark::Count(ADAPTED + adaptation.change.object() as u8));
                // Any other BSN's sensors are the tester's own, and their readings show it all.
                match adaptation.trigger {
                    _ if !self.spec.is_sa_bsn() => {}
                    Trigger::SensorSilent(sensor) => self.switch(now, sensor, false),
                    Trigger::SensorOn(sensor) => self.switch(now, sensor, true),
                    _ => {}
                }
            }
            Observation::Outcome(ref outcome) => self.add_outcome(now, outcome),
            Observation::Output { output, ref answer } if !self.spec.is_sa_bsn() => {
                let code = self.spec.outputs[output].code(answer) as f32;
                self.add(now, Mark::Given { output: self.output(self.bed, output), code });
            }
            _ => {}
        }
    }

    #[inline]
    pub fn add_case(&mut self, case: &Case) {
        self.add(case.time, Mark::Expected(case.situation.expected as u8));
        self.count(case.time, case.periodic, case.situation.passed);
    }

    /// Takes the cases of a spec that one observation brought, before that observation.
    #[inline]
    pub fn add_answers(&mut self, cases: &[Answered]) {
        for case in cases {
            self.count(case.time, case.periodic, case.passed);
            let of = |it: &Answered| {
                (it.time, it.bed, self.spec.requirements[it.requirement].outputs[0])
            };
            let (_, bed, output) = of(case);
            // An answer that one requirement allows and another forbids is not the required one.
            if case.passed && cases.iter().any(|it| !it.passed && of(it) == of(case)) {
                continue;
            }
            let given =
                case.answer.as_ref().map_or(f64::NAN, |it| self.spec.outputs[output].code(it));
            let [least, most] = case.required;
            let nearest = if case.passed { given } else { given.max(least).min(most) };
            let code = if nearest.is_finite() { nearest } else { most } as f32;
            self.add(case.time, Mark::Required { output: self.output(bed, output), code });
        }
    }

    /// Keeps the scene of a finding in fine bins, as far as it still can.
    pub fn look_at(&mut self, moment: Time) {
        self.close_ups.ask_for(moment);
    }

    pub fn finish(mut self, end: Time) -> Timeline {
        (0..self.off_since.len()).for_each(|sensor| self.count_time_off(end, sensor, true));
        let whole = self.whole.finish(end);
        Timeline { close_ups: self.close_ups.finish(end, whole.width), whole, ..self.timeline }
    }

    #[inline(always)]
    fn add(&mut self, now: Time, mark: Mark) {
        self.close_ups.add(now, mark, &self.whole.latest);
        self.whole.add(now, mark);
    }

    #[inline]
    fn add_outcome(&mut self, now: Time, outcome: &Outcome) {
        self.add(now, Mark::Level(Level::number(outcome.level)));
        // A hub's log has values and no readings.
        if !self.has_readings {
            for (sensor, input) in (0..).zip(&outcome.fused).filter(|(_, it)| it.risk > 0.0) {
                self.add(now, Mark::Fused { sensor, value: input.value as f32 });
            }
        }
    }

    #[inline]
    fn count(&mut self, now: Time, periodic: bool, passed: bool) {
        self.add(now, Mark::Count(if periodic { PERIODIC } else { ON_DEMAND }));
        if !passed {
            self.add(now, Mark::Count(FAILED));
        }
    }

    fn switch(&mut self, now: Time, sensor: usize, on: bool) {
        self.count_time_off(now, sensor, on);
        self.add(now, Mark::Switch { sensor: sensor as u16, on });
    }

    fn count_time_off(&mut self, now: Time, sensor: usize, on: bool) {
        let since = std::mem::replace(&mut self.off_since[sensor], (!on).then_some(now));
        self.timeline.seconds_off[sensor] += since.map_or(0.0, |since| (now - since).secs());
    }

    fn sensor(&self, sensor: usize) -> u16 {
        (self.bed * self.spec.vitals.len() + sensor) as u16
    }

    fn output(&self, bed: usize, output: usize) -> u16 {
        (bed * self.spec.outputs.len() + output) as u16
    }
}

fn lane(name: String, output: &Output) -> OutputLane {
    let names = match output.kind {
        Some(Kind::Truth) => vec![(0.0, "false".into()), (1.0, "true".into())],
        _ => output.values.iter().map(|(name, &code)| (code, name.clone())).collect(),
    };
    OutputLane { name, unit: output.unit.clone(), names }
}
