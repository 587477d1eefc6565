//! What a session put its BSN through, so that its report can also say what it did not.

use indexmap::IndexSet;

use crate::{
    core::{Component, Fault, Observation},
    spec::{Sensor, Spec},
};

const MOST_FAULTS: usize = 200;

/// Of all beds together.
pub struct Stimuli {
    pub vitals: Vec<Readings>,
    /// Each once, in the order in which they began.
    pub faults: Vec<(Component, Fault)>,
    pub profiles: IndexSet<usize>,
}

/// What the readings of one vital have been.
pub struct Readings {
    edges: Vec<f64>,
    /// The least and the greatest under the first edge, and from each edge to the next.
    extents: Vec<Option<[f64; 2]>>,
    pub not_a_number: u64,
}

/// The readings that came nearest to an edge, from below and from above.
pub struct Approach {
    pub edge: f64,
    pub nearest: [Option<f64>; 2],
}

impl Stimuli {
    pub fn new(spec: &Spec) -> Self {
        let vitals = spec.vitals.values().map(Readings::new).collect();
        Self { vitals, faults: Vec::new(), profiles: IndexSet::new() }
    }

    #[inline(always)]
    pub fn observe(&mut self, observation: &Observation) {
        match *observation {
            Observation::Reading { sensor, input } => self.vitals[sensor].add(input.value),
            Observation::Profile(profile) => _ = self.profiles.insert(profile),
            Observation::Fault { component, fault, active: true }
                if self.faults.len() < MOST_FAULTS
                    && !self.faults.contains(&(component, fault)) =>
            {
                self.faults.push((component, fault))
            }
            _ => {}
        }
    }
}

impl Readings {
    fn new(sensor: &Sensor) -> Self {
        let inside = |edge: &f64| sensor.range.min < *edge && *edge <= sensor.range.max;
        let edges: Vec<_> = sensor.edges.iter().map(|it| it.start).filter(inside).collect();
        Self { extents: vec![None; edges.len() + 1], edges, not_a_number: 0 }
    }

    #[inline]
    fn add(&mut self, value: f64) {
        if value.is_nan() {
            self.not_a_number += 1;
            return;
        }
        let between = self.edges.iter().filter(|&&edge| edge <= value).count();
        let [least, most] = self.extents[between].get_or_insert([value; 2]);
        (*least, *most) = (least.min(value), most.max(value));
    }

    /// The least and the greatest, if there was any.
    pub fn extent(&self) -> Option<[f64; 2]> {
        self.extents.iter().flatten().copied().reduce(|first, later| [first[0], later[1]])
    }

    pub fn approaches(&self) -> impl Iterator<Item = Approach> {
        self.edges.iter().enumerate().map(|(at, &edge)| {
            let below = self.extents[..=at].iter().flatten().next_back().map(|it| it[1]);
            let above = self.extents[at + 1..].iter().flatten().next().map(|it| it[0]);
            Approach { edge, nearest: [below, above] }
        })
    }
}

impl Approach {
    /// Whether a reading lay within a step of the edge on each side, but for a 32-bit field's rounding.
    pub fn is_close(&self, step: f64) -> bool {
        self.nearest.iter().all(|it| it.is_some_and(|it| (it - self.edge).abs() <= 1.01 * step))
    }
}
