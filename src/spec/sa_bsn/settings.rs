//! The parts of the SA-BSN's spec that are settings of a session.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Ranges, Vitals};
use crate::{
    core::Time,
    spec::{
        Binding, Chart, Demand, Kind, Memory, OnNan, Sending, Sensor, Spec, Zone, expression::Names,
    },
};

/// How near to an edge a suite goes, as a share of the narrower range beside it.
pub const NEAR: f64 = 0.01;

#[derive(Clone, Debug)]
pub struct Settings {
    pub vitals: Vitals,
    /// The share by which a reading may differ from the patient's value.
    pub noise: f64,
    pub silence: Time,
    /// From a change in the patient to the hub's answer.
    pub delay: Time,
    /// The most between two outcomes.
    pub pace: Time,
    /// The longest that the hub may take to recharge.
    pub recharge: Time,
}

impl Settings {
    pub(in crate::spec) fn sensors(&self, names: &mut Names) -> IndexMap<String, Sensor> {
        let sensors = self.vitals.iter().map(|(name, vital)| {
            let ranges = &vital.ranges;
            let labels = ranges.states().map(|it| names.code(it.label().into())).collect();
            let sensor = Sensor {
                unit: vital.unit.clone(),
                range: ranges.scale(),
                step: near(ranges),
                normal: ranges.healthy(),
                patient: None,
                every: Time::from_secs(1),
                lasts: self.silence,
                nan: OnNan::Absent,
                accuracy: [0.0, self.noise],
                chart: Some(Arc::new(Chart {
                    starts: ranges.starts().collect(),
                    labels,
                    kind: Kind::Name,
                })),
                binding: Binding { topic: name.clone(), ..Binding::default() },
                enabled: vital.enabled,
                edges: Vec::new(),
                stepwise: true,
                zones: Vec::new(),
            };
            (name.clone(), sensor)
        });
        let sensors = sensors.collect();
        // The requirements name every label, whether or not a vital has it.
        ["low", "medium", "high"].into_iter().for_each(|label| _ = names.code(label));
        sensors
    }

    pub(in crate::spec) fn fit(&self, spec: &mut Spec) {
        for (sensor, vital) in spec.vitals.values_mut().zip(self.vitals.values()) {
            // Just inside, since an edge belongs to only one of the two states that meet there.
            let zones = vital.ranges.iter().map(|(state, range)| Zone {
                name: state.to_string(),
                values: [
                    vital.ranges.middle(state),
                    range.min + sensor.step,
                    range.max - sensor.step,
                ],
            });
            sensor.zones = zones.collect();
        }
        for requirement in spec.requirements.values_mut() {
            requirement.within = self.delay;
            if let Demand::Sent(Sending::AtLeastEvery(pace)) = &mut requirement.demand {
                (*pace, requirement.within) = (self.pace, self.pace);
            }
        }
        if let Some(Memory::Held { time, .. }) = spec.memories.first_mut() {
            *time = self.recharge;
        }
    }
}

fn near(ranges: &Ranges) -> f64 {
    NEAR * ranges.iter().map(|(_, range)| range.width()).fold(f64::MAX, f64::min)
}
