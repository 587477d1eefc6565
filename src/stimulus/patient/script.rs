//! A patient whose values are written down.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Sign;
use crate::{
    core::{Answer, Observation, SensorSet, Time},
    spec::{Requirement, Spec, sa_bsn::Vitals},
    text,
};

/// Values to hold for a while. A vital that is not named is normal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub hold: Time,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub values: IndexMap<String, f64>,
    /// The vitals whose sensors send nothing, and those whose sensors send NaN.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silent: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nan: Vec<String>,
    /// The answer of each output, once it has settled.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub expect: IndexMap<String, Value>,
}

#[derive(Clone)]
pub struct Script {
    scenes: Rc<[Scene]>,
    repeats: bool,
    /// The row that it begins with.
    first: usize,
    /// How many rows have begun.
    begun: usize,
    pub due: Time,
}

/// A row, in the terms of a session.
pub(super) struct Scene {
    hold: Time,
    pub signs: Vec<Sign>,
    pub silent: SensorSet,
    expected: Vec<(usize, Option<Answer>)>,
}

impl Script {
    pub fn new(
        rows: &[Row],
        spec: &Spec,
        vitals: &Vitals,
        start: Time,
        repeats: bool,
    ) -> Result<Self> {
        ensure!(!rows.is_empty(), "patient.script: it needs a row");
        let scenes = rows.iter().enumerate().map(|(number, row)| {
            Scene::new(row, spec, vitals).with_context(|| format!("patient.script[{number}]"))
        });
        Ok(Self { scenes: scenes.collect::<Result<_>>()?, repeats, first: 0, begun: 0, due: start })
    }

    /// Each bed begins elsewhere in the script, so that no two have the same patient at once.
    pub fn for_bed(self, bed: usize, beds: usize) -> Self {
        Self { first: (bed * self.scenes.len()).div_ceil(beds), ..self }
    }

    pub fn step(&mut self, mut report: impl FnMut(&Observation)) {
        self.begun += 1;
        self.due = self.scene().map_or(Time::NEVER, |scene| self.due + scene.hold);
        for (output, answer) in self.scene().into_iter().flat_map(|it| &it.expected).cloned() {
            report(&Observation::Expected { output, answer });
        }
    }

    /// None before the script and after it.
    pub(super) fn scene(&self) -> Option<&Scene> {
        let current =
            self.begun.checked_sub(1).filter(|&it| self.repeats || it < self.scenes.len())?;
        self.scenes.get((self.first + current) % self.scenes.len())
    }
}

impl Scene {
    fn new(row: &Row, spec: &Spec, vitals: &Vitals) -> Result<Self> {
        ensure!(row.hold >= Time::from_millis(1), "hold: must be at least 1ms");
        ensure!(
            !spec.is_sa_bsn() || row.silent.is_empty() && row.nan.is_empty(),
            "the SA-BSN's sensors are silenced by `faults`"
        );
        let position = |name: &String| {
            text::position(vitals, name).with_context(|| format!("unknown vital `{name}`"))
        };
        let mut values: Vec<_> = spec.vitals.values().map(|it| it.normal).collect();
        for (name, &value) in row.values.iter().chain(row.nan.iter().map(|name| (name, &f64::NAN)))
        {
            values[position(name)?] = value;
        }
        let signs = vitals
            .values()
            .zip(values)
            .map(|(vital, value)| Sign::at(vital.ranges.state_of(value), value));
        let silent = row.silent.iter().try_fold(SensorSet::EMPTY, |all, it| {
            position(it).map(|it| all | SensorSet::only(it))
        })?;

        let mut expected = Vec::new();
        for (output, name) in spec.outputs.keys().enumerate() {
            let Some(&Requirement { within, .. }) = spec.expectation(output) else { continue };
            let written = text::find(&row.expect, name).unwrap_or(&Value::Null);
            let answer =
                spec.outputs[output].read(written).with_context(|| format!("expect.{name}"))?;
            ensure!(
                answer.is_none() || row.hold > within,
                "hold: {name} has {within} to become what is expected, so the row must last longer"
            );
            expected.push((output, answer));
        }
        Ok(Self { hold: row.hold, signs: signs.collect(), silent, expected })
    }
}
