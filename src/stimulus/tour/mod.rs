//! The short suite of a spec: every edge from both sides, every time just missed and just met,
//! every answer, and every sensor silent.

mod changes;
mod margins;

use std::collections::HashSet;

use itertools::Itertools;
use rand::RngExt;

use super::patient::{Itinerary, Row};
use crate::{
    core::{Seed, Time},
    spec::{Expression, Memory, OnNan, Sensor, Spec, tidy},
};

/// How many random rows are searched for those that show something.
const CANDIDATES: usize = 1500;
/// The most rows for the different answers, and the most ways for a condition to hold or not.
const MAX_ANSWERS: usize = 64;
const MAX_WAYS: usize = 4;
/// A little over the two minutes for which monitors commonly pause an alarm.
const ENDURANCE: Time = Time::from_secs(130);

/// A value for each vital.
type Values = Vec<f64>;

pub struct Tour<'a> {
    spec: &'a Spec,
    normal: Values,
    /// Those that differ least from normal come first.
    candidates: Vec<Values>,
    /// Long enough for a hub to answer one vital's change.
    brief: Time,
    /// Long enough for it to answer anything.
    long: Time,
    is_timed: bool,
    /// The answers that rows so far have demanded.
    demanded: HashSet<Vec<u64>>,
    itinerary: Itinerary,
}

#[derive(Clone, Copy)]
enum Outage {
    Silent,
    Nan,
}

impl<'a> Tour<'a> {
    /// All of it but the pairs of bands, which a covering array adds.
    pub fn of(spec: &'a Spec) -> Itinerary {
        let normal: Values = spec.vitals.values().map(|it| it.normal).collect();
        let (brief, long) = (spec.deadline() + spec.period(), spec.settling());
        let mut tour = Self {
            spec,
            candidates: candidates(spec, &normal),
            normal,
            brief,
            long,
            is_timed: long > brief + spec.period(),
            demanded: HashSet::new(),
            itinerary: Itinerary::default(),
        };
        for part in [
            Self::arrivals,
            Self::edges,
            Self::ends,
            Self::outages,
            Self::endurance,
            Self::latches,
            Self::times,
            Self::margins,
            Self::changes,
            Self::answers,
        ] {
            part(&mut tour);
            tour.rest();
        }
        tour.itinerary
    }

    /// Sensors that have never been heard, where the spec says what becomes of those.
    fn arrivals(&mut self) {
        let expiring =
            self.sensors().filter(|(_, it)| expires(it)).map(|(vital, _)| vital).collect_vec();
        for heard in 0..expiring.len() {
            self.hold_without(self.long, &self.normal.clone(), &expiring[heard..], Outage::Silent);
        }
    }

    fn edges(&mut self) {
        for (vital, sensor) in self.sensors() {
            let hold = if self.is_timed { self.long } else { self.brief };
            let mut on_step = sensor
                .zones
                .iter()
                .flat_map(|zone| zone.values.into_iter().skip(usize::from(sensor.stepwise)))
                .collect_vec();
            on_step.sort_by(f64::total_cmp);
            on_step.dedup();
            let (mut below, above): (Values, Values) =
                on_step.into_iter().partition(|&it| it < sensor.normal);
            below.reverse();
            for outwards in [below, above] {
                // What a hub remembers may be cleared at other edges than it is set.
                let inwards = outwards.iter().rev().skip(1).filter(|_| self.is_timed).collect_vec();
                for &value in outwards.iter().chain(inwards) {
                    self.hold(hold, &with(&self.normal, vital, value));
                }
                self.hold(hold, &self.normal.clone());
            }
            for value in off_step(sensor) {
                self.hold(hold, &with(&self.normal, vital, value));
                if self.is_timed {
                    self.rest();
                }
            }
            self.hidden_edges(vital, sensor);
            self.rest();
        }
    }

    /// An edge that decides nothing while the other vitals are normal is crossed where it does.
    fn hidden_edges(&mut self, vital: usize, sensor: &Sensor) {
        for (below, above) in sensor.zones.iter().tuple_windows() {
            let sides = |context: &Values| {
                [below.values[2], above.values[1]].map(|it| with(context, vital, it))
            };
            let decides = |[one, other]: &[Values; 2]| self.outcome(one) != self.outcome(other);
            let found = self.candidates.iter().map(sides).find_position(decides);
            if let Some((1.., sides)) = found {
                sides.iter().for_each(|values| self.hold(self.long, values));
            }
        }
    }

    /// A hub may drop an extreme reading as an artefact. That shows only if the value that it keeps
    /// has another answer.
    fn ends(&mut self) {
        let hold = if self.is_timed { self.long } else { self.brief };
        for (vital, sensor) in self.sensors() {
            for end in [sensor.range.min, sensor.range.max] {
                let end = with(&self.normal, vital, end);
                let is_harmless = self.outcome(&end) == self.outcome(&self.normal);
                let before = if is_harmless { abnormal(sensor) } else { sensor.normal };
                self.hold(hold, &with(&self.normal, vital, before));
                self.hold(hold, &end);
            }
        }
    }

    fn outages(&mut self) {
        let all = (0..self.normal.len()).collect_vec();
        for outage in [Outage::Silent, Outage::Nan] {
            for vital in 0..all.len() {
                self.outage(vital, &[vital], outage);
            }
            self.outage(0, &all[1..], outage);
            self.outage(0, &all, outage);
        }
        // A silence that is just too short to count.
        if let Some((vital, sensor)) = self.sensors().find(|(_, it)| it.lasts < Time::NEVER) {
            let values = with(&self.normal, vital, abnormal(sensor));
            self.hold(self.brief, &values);
            self.hold_without(
                sensor.lasts - self.brief - sensor.every,
                &values,
                &[vital],
                Outage::Silent,
            );
            self.hold(self.brief, &values);
        }
    }

    /// Some sensors fail just after a vital has turned bad and, where time counts, just after it has recovered.
    fn outage(&mut self, vital: usize, absent: &[usize], outage: Outage) {
        let expiry = |&vital: &usize| match (outage, &self.spec.vitals[vital]) {
            (Outage::Nan, Sensor { nan: OnNan::Absent, .. }) => None,
            (_, sensor) => Some(sensor.lasts).filter(|&it| it < Time::NEVER),
        };
        let length = absent.iter().filter_map(expiry).max().unwrap_or_default() + self.long;
        let (normal, bad) =
            (self.normal.clone(), with(&self.normal, vital, abnormal(&self.spec.vitals[vital])));
        self.hold(self.brief, &bad);
        self.hold_without(length, &bad, absent, outage);
        self.hold(self.brief, &normal);
        if self.is_timed {
            self.hold_without(length, &normal, absent, outage);
        }
    }

    /// A hub may give up on an alarm or on a sensor after a time that the spec knows nothing of.
    fn endurance(&mut self) {
        let bad = with(&self.normal, 0, abnormal(&self.spec.vitals[0]));
        self.hold(self.long, &bad);
        self.hold_without(ENDURANCE, &bad, &[0], Outage::Silent);
    }

    /// A hub may likewise forget what it has latched, while nothing sets or resets that.
    fn latches(&mut self) {
        let spec = self.spec;
        for memory in &spec.memories {
            let Memory::Latch { set, reset } = memory else { continue };
            let is_idle = |values: &&Values| {
                let steady = spec.steady(values);
                !set.holds(&steady) && !reset.holds(&steady)
            };
            let idle = self.candidates.iter().find(is_idle).cloned();
            if let Some((on, idle)) = self.ways(set, true).first().zip(idle) {
                self.hold(self.long, on);
                self.hold(ENDURANCE, &idle);
                self.rest();
            }
        }
    }

    fn times(&mut self) {
        let (mut scenes, mut excursions) = (Vec::new(), Vec::new());
        for memory in &self.spec.memories {
            let Memory::Held { condition, time } = memory else { continue };
            let (on, off) = (self.ways(condition, true), self.ways(condition, false));
            scenes.extend(
                on.iter().cartesian_product(&off).map(|(on, off)| (on.clone(), off.clone(), *time)),
            );
            excursions.extend(on.into_iter().filter(|it| *it != self.normal).map(|it| (it, *time)));
        }
        for (at, (on, off, time)) in scenes.iter().enumerate() {
            if scenes[..at].contains(&scenes[at]) {
                continue;
            }
            // Just missed, and often enough to add up for a hub that never starts its timer anew.
            let missed = *time - self.brief;
            self.hold(self.long, off);
            for _ in 0..time.nanos().checked_div(missed.nanos()).map_or(0, |times| times.min(3) + 1)
            {
                self.hold(missed, on);
                self.hold(self.brief, off);
            }
            self.hold(*time + self.brief, on);
        }
        for pair in excursions.iter().take(MAX_WAYS).permutations(2) {
            let ((first, time), (second, other_time)) = (pair[0], pair[1]);
            let both = itertools::izip!(first, second, &self.normal)
                .map(|(&a, &b, &normal)| if b == normal { a } else { b })
                .collect();
            let period = self.spec.period();
            // One takes over from another, before and then after the first has lasted.
            self.rest();
            self.hold(*time - self.brief - period, first);
            self.hold(period, &both);
            self.hold(*other_time - self.brief - period, second);
            self.hold(self.brief, &self.normal.clone());
            self.hold(self.long, first);
            self.hold(*other_time - self.brief, second);
        }
    }

    fn comparisons(&self, is_wanted: impl Fn(&Expression) -> bool) -> Vec<&'a Expression> {
        let mut comparisons = Vec::new();
        self.spec.expressions().for_each(|expression| {
            expression.visit(&mut |it| {
                if matches!(it, Expression::Apply(operator, _) if operator.compares())
                    && is_wanted(it)
                    && !comparisons.contains(&it)
                {
                    comparisons.push(it);
                }
            })
        });
        comparisons
    }

    /// Each combination of answers that no row has demanded yet.
    fn answers(&mut self) {
        let mut left = MAX_ANSWERS;
        for values in std::mem::take(&mut self.candidates) {
            if left > 0 && !self.demanded.contains(&self.steps(&values)) {
                self.hold(self.long, &values);
                left -= 1;
            }
        }
    }

    /// The simplest rows for which a condition is as asked.
    fn ways(&self, condition: &Expression, holds: bool) -> Vec<Values> {
        let distance =
            |values: &Values| values.iter().zip(&self.normal).filter(|(a, b)| a != b).count();
        let mut fitting = self
            .candidates
            .iter()
            .filter(|it| condition.holds(&self.spec.steady(it)) == holds)
            .peekable();
        let least = fitting.peek().map(|it| distance(it));
        fitting.take_while(|it| Some(distance(it)) == least).take(MAX_WAYS).cloned().collect()
    }

    /// All that the spec makes of values that last.
    fn outcome(&self, values: &Values) -> Vec<u64> {
        let steady = self.spec.steady(values);
        self.spec.expressions().map(|it| it.value(&steady).to_bits()).collect()
    }

    /// The same, without the numbers that take every value.
    fn steps(&self, values: &Values) -> Vec<u64> {
        self.steps_of(&self.spec.steady(values))
    }

    fn steps_of(&self, variables: &[f64]) -> Vec<u64> {
        let has_steps = |it: &Expression| {
            it.results().is_some()
                || it.is_condition()
                || self.spec.vitals_of(it.variables()).all(|it| self.spec.vitals[it].stepwise)
        };
        self.spec
            .expressions()
            .filter(|it| has_steps(it))
            .map(|it| it.value(variables).to_bits())
            .collect()
    }

    fn sensors(&self) -> impl Iterator<Item = (usize, &'a Sensor)> + use<'a> {
        self.spec.vitals.values().enumerate()
    }

    fn rest(&mut self) {
        let last = self.itinerary.rows.last();
        if !last.is_some_and(|row| *row == Row { hold: row.hold.max(self.long), ..Row::default() })
        {
            self.hold(self.long, &self.normal.clone());
        }
    }

    fn hold(&mut self, hold: Time, values: &Values) {
        if hold >= self.long {
            self.demanded.insert(self.steps(values));
        }
        self.hold_without(hold, values, &[], Outage::Silent);
    }

    fn hold_without(&mut self, hold: Time, values: &Values, absent: &[usize], outage: Outage) {
        let mut row = Row { hold, ..Row::default() };
        for (vital, name) in self.spec.vitals.keys().cloned().enumerate() {
            match outage {
                Outage::Silent if absent.contains(&vital) => row.silent.push(name),
                Outage::Nan if absent.contains(&vital) => row.nan.push(name),
                _ if values[vital] != self.normal[vital] => {
                    _ = row.values.insert(name, values[vital])
                }
                _ => {}
            }
        }
        if hold > Time::ZERO {
            self.itinerary.push(row);
        }
    }
}

fn candidates(spec: &Spec, normal: &Values) -> Vec<Values> {
    let middles = spec.vitals.values().enumerate().flat_map(|(vital, sensor)| {
        sensor
            .zones
            .iter()
            .map(move |zone| with(normal, vital, zone.values[0]))
            .filter(|it| it != normal)
    });
    let mut random = Seed(1).generator();
    let drawn = (0..CANDIDATES).map(|row| {
        let share = (row + 1) as f64 / CANDIDATES as f64;
        let values = spec.vitals.values().map(|sensor| {
            let zone = &sensor.zones[random.random_range(0..sensor.zones.len())];
            let place = if sensor.stepwise { 0 } else { random.random_range(0..3) };
            if random.random_bool(share.sqrt()) { zone.values[place] } else { sensor.normal }
        });
        values.collect()
    });
    let all = [normal.clone()].into_iter().chain(middles).chain(drawn);
    let all = all.unique_by(|values| values.iter().map(|it| it.to_bits()).collect_vec());
    all.sorted_by_key(|values| values.iter().zip(normal).filter(|(a, b)| a != b).count()).collect()
}

/// Values between two steps, which a hub that rounds otherwise than the spec puts across an edge.
pub(super) fn off_step(sensor: &Sensor) -> Values {
    let near = sensor.edges.iter().flat_map(|edge| {
        let off = sensor.step * if edge.is_half { 0.1 } else { 0.4 };
        let sides = [edge.start - off, edge.start + off].map(tidy).into_iter();
        sides.filter(move |&it| {
            edge.is_half || (sensor.measure(it) >= edge.start) != (it >= edge.start)
        })
    });
    near.filter(|&it| sensor.range.contains(it)).collect()
}

/// A value far from normal.
fn abnormal(sensor: &Sensor) -> f64 {
    let outermost =
        sensor.zones.first().into_iter().chain(sensor.zones.last()).map(|it| it.values[0]);
    outermost.into_iter().find(|&it| it != sensor.normal).unwrap_or(sensor.range.min)
}

fn expires(sensor: &Sensor) -> bool {
    sensor.lasts < Time::NEVER || sensor.nan == OnNan::Absent
}

fn with(values: &[f64], vital: usize, value: f64) -> Values {
    let mut values = values.to_vec();
    values[vital] = value;
    values
}
