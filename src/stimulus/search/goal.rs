//! What a row would try.

use itertools::Itertools;

use super::state::{Phase, Signal, State};
use crate::{
    core::Time,
    spec::{Expression, Sensor, Spec, tidy},
};

/// Something to have tried. A value stands as its bits.
#[derive(PartialEq, Eq, Hash)]
pub enum Goal {
    /// A value that is one step from another answer.
    Edge {
        vital: usize,
        value: u64,
    },
    /// The side of a comparison, and the power of two that its margin has.
    Margin {
        comparison: usize,
        holds: bool,
        order: i32,
    },
    /// A hub that misses this change gives another answer.
    Entry {
        vital: usize,
        to: Class,
    },
    /// A hub that takes this outage for a normal value gives another answer.
    Outage {
        vital: usize,
        class: Class,
    },
    /// A vital before and after a row, each time with what the spec remembers.
    Move {
        vital: usize,
        zones: [Option<usize>; 2],
        remembered: [Vec<bool>; 2],
    },
    /// All timers, before and after a row.
    Timers([Vec<Phase>; 2]),
    Answer {
        requirement: usize,
        tenths: Option<[i64; 2]>,
    },
    Answers(Vec<Option<[i64; 2]>>),
}

/// Signals that a hub may well treat alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Zone(usize),
    /// Of the sensor's range, which a hub may drop as an artefact.
    End(u64),
    /// For so long.
    Nan(Time),
    Silent(Time),
}

pub struct Goals<'a> {
    spec: &'a Spec,
    /// Long enough for a hub to answer one change.
    pub brief: Time,
    comparisons: Vec<&'a Expression>,
}

impl<'a> Goals<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let mut comparisons = Vec::new();
        for expression in spec.expressions() {
            expression.visit(&mut |it| {
                let compares = matches!(it, Expression::Apply(operator, _) if operator.compares());
                if compares && !comparisons.contains(&it) {
                    comparisons.push(it);
                }
            });
        }
        Self { spec, brief: spec.deadline() + spec.period(), comparisons }
    }

    /// Those of the row that leads from one state to the other.
    pub fn of(&self, [before, after]: [&State<'a>; 2], hold: Time) -> Vec<Goal> {
        // A hub has time to answer only what holds well before the row's end.
        let shown = |signals: &[Signal]| before.after(signals, hold - self.spec.deadline());
        let demands = |state: &State| {
            self.spec.requirements.values().map(|it| it.demands(state.variables())).collect_vec()
        };
        let state = shown(&after.signals);
        let demanded = demands(&state);
        let mut goals = answers(&demanded);
        goals.extend(self.margins(state.variables()));
        goals.push(Goal::Timers([before, after].map(|it| it.phases(self.brief))));
        for (vital, sensor) in self.spec.vitals.values().enumerate() {
            let [was, signal] = [before, after].map(|it| it.signals[vital]);
            let decides = |other: Signal| {
                let mut others = after.signals.clone();
                others[vital] = other;
                other != signal && demands(&shown(&others)) != demanded
            };
            let (class, zones) =
                (class(sensor, signal, hold), [was, signal].map(|it| zone(sensor, it)));
            goals.push(Goal::Move {
                vital,
                zones,
                remembered: [before, after].map(State::remembered),
            });
            goals.extend(decides(was).then_some(Goal::Entry { vital, to: class }));
            if let Signal::Value(value) = signal {
                let beside = [-sensor.step, sensor.step].map(|it| Signal::Value(tidy(value + it)));
                if beside.into_iter().any(|it| zone(sensor, it) != zones[1] && decides(it)) {
                    goals.push(Goal::Edge { vital, value: value.to_bits() });
                }
            } else if decides(Signal::Value(sensor.normal)) {
                goals.push(Goal::Outage { vital, class });
            }
        }
        goals
    }

    fn margins(&self, variables: &[f64]) -> impl Iterator<Item = Goal> {
        self.comparisons.iter().enumerate().map(move |(comparison, it)| {
            let [left, right] = [0, 1].map(|side| it.operands()[side].value(variables));
            let order = (left - right).abs().log2().floor() as i32;
            Goal::Margin { comparison, holds: it.holds(variables), order }
        })
    }
}

fn answers(demanded: &[Option<[f64; 2]>]) -> Vec<Goal> {
    let tenths = demanded.iter().map(|it| it.map(|ends| ends.map(|it| (it * 10.0).round() as i64)));
    let each = tenths.clone().enumerate();
    let each = each.map(|(requirement, tenths)| Goal::Answer { requirement, tenths });
    each.chain([Goal::Answers(tenths.collect())]).collect()
}

fn zone(sensor: &Sensor, signal: Signal) -> Option<usize> {
    if let Signal::Value(value) = signal { Some(sensor.zone_of(value)) } else { None }
}

fn class(sensor: &Sensor, signal: Signal, hold: Time) -> Class {
    match signal {
        Signal::Value(value) if [sensor.range.min, sensor.range.max].contains(&value) => {
            Class::End(value.to_bits())
        }
        Signal::Value(value) => Class::Zone(sensor.zone_of(value)),
        Signal::Nan => Class::Nan(hold),
        Signal::Silent => Class::Silent(hold),
    }
}
