//! The readings that led up to a moment, as a script that sends them again.

use std::{collections::VecDeque, sync::Arc};

use crate::{core::Time, judge::checks::Written, spec::Spec, stimulus::patient::Row};

/// Beyond this, older readings are left out of a scene.
const MAX_READINGS: usize = 4096;

type Readings = VecDeque<(Time, usize, f64)>;

#[derive(Clone)]
pub struct History {
    spec: Arc<Spec>,
    /// Long enough to raise what the spec can remember, and to clear it.
    span: Time,
    readings: Readings,
    latest: Vec<u64>,
    /// When a sensor last sent another value than before.
    pub changed: Time,
}

#[derive(Clone)]
pub struct Scene {
    history: History,
    end: Time,
}

impl History {
    pub fn new(spec: &Arc<Spec>) -> Self {
        let lasts = spec.vitals.values().map(|it| it.lasts).filter(|&it| it < Time::NEVER);
        let span = (spec.settling() + lasts.max().unwrap_or_default()) * 3;
        // The SA-BSN's scenes are the patient's values, which its readings need not be.
        let span = if spec.is_sa_bsn() { Time::ZERO } else { span };
        let latest = vec![0; spec.vitals.len()];
        Self { spec: spec.clone(), span, readings: VecDeque::new(), latest, changed: Time::ZERO }
    }

    #[inline]
    pub fn add(&mut self, now: Time, vital: usize, value: f64) {
        if self.span > Time::ZERO {
            let is_full = self.readings.len() == MAX_READINGS;
            self.readings.pop_front_if(|(time, ..)| is_full || *time + self.span < now);
            self.readings.push_back((now, vital, value));
            if std::mem::replace(&mut self.latest[vital], value.to_bits()) != value.to_bits() {
                self.changed = now;
            }
        }
    }

    pub fn scene(&self, end: Time) -> Option<Scene> {
        (self.span > Time::ZERO).then(|| Scene { history: self.clone(), end })
    }
}

impl Scene {
    /// A row for each time that the fastest sensor sent, with equal rows joined.
    pub fn rows(self) -> Vec<Row> {
        let History { spec, span, mut readings, .. } = self.history;
        let tick = spec.vitals.values().map(|it| it.every).min().unwrap_or(span);
        let first = readings.front().map_or(self.end - span, |it| it.0.max(self.end - span));
        let (mut rows, mut latest) = (Vec::<Row>::new(), vec![None; spec.vitals.len()]);
        for slot in first.nanos() / tick.nanos() + u64::from(self.end > span)
            ..=self.end.nanos() / tick.nanos()
        {
            let end = (tick * (slot + 1)).min(self.end + Time::from_nanos(1));
            while let Some((time, vital, value)) = readings.pop_front_if(|it| it.0 < end) {
                latest[vital] = Some((time, value));
            }
            let mut row = Row { hold: tick, ..Row::default() };
            for ((name, sensor), latest) in spec.vitals.iter().zip(&latest) {
                // A real sensor is a little late at times.
                match latest.filter(|&(time, _)| end - time <= sensor.every + sensor.every / 20) {
                    None => row.silent.push(name.clone()),
                    Some((_, value)) if value.is_nan() => row.nan.push(name.clone()),
                    Some((_, value)) if value as f32 == sensor.normal as f32 => {}
                    Some((_, value)) => {
                        _ = row.values.insert(name.clone(), Written::of(value).value())
                    }
                }
            }
            match rows.last_mut() {
                Some(last) if Row { hold: tick, ..last.clone() } == row => {
                    last.hold = last.hold + tick
                }
                _ => rows.push(row),
            }
        }
        rows.last_mut().into_iter().for_each(|last| last.hold = last.hold + spec.deadline() + tick);
        rows
    }
}
