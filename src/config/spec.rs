//! Joins a session to its spec.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Session, Target};
use crate::{
    core::Time,
    sim::sa_bsn::Variant,
    spec::{
        Additions, Sensor, Source, Spec,
        sa_bsn::{self, Follows, Vital},
    },
    text,
};

impl Session {
    pub(super) fn adopt(&mut self, setting: &Value) -> Result<()> {
        let source = Source::of(setting)?;
        self.spec = source.check(&self.additions(source.is_sa_bsn()))?;
        if self.spec.is_sa_bsn() {
            if self.target == Target::Reference {
                self.target = Target::Sim(Variant::Fixed);
            }
            return Ok(());
        }
        let vitals = self.spec.vitals.iter().map(|(name, sensor)| {
            let vital =
                self.course_of(name, sensor).with_context(|| format!("the spec's vital {name}"))?;
            Ok((name.clone(), vital))
        });
        self.vitals = vitals.collect::<Result<_>>()?;
        self.other_vitals.clear();
        self.profiles.extend(self.spec.profiles.clone());
        Ok(())
    }

    /// The spec that the reference hub follows.
    pub fn hub_spec(&self) -> Result<Arc<Spec>> {
        let Some(setting) = &self.bsn.spec else { return Ok(self.spec.clone()) };
        let source = if setting.is_object() {
            Source::from(&*self.spec).changed(setting)
        } else {
            Source::of(setting)?
        };
        let spec = source.check(&Additions::default()).context("bsn.spec")?;
        ensure!(
            spec.vitals.keys().eq(self.spec.vitals.keys())
                && spec.outputs.keys().eq(self.spec.outputs.keys()),
            "bsn.spec: it must have the vitals and the outputs of the session's spec, in their order"
        );
        Ok(spec)
    }

    fn additions(&self, is_sa_bsn: bool) -> Additions {
        let tolerances = self.checks.tolerances;
        let expected = self.patient.script.iter().flat_map(|row| row.expect.keys());
        Additions {
            conditions: self.rules.iter().filter_map(|rule| rule.condition().cloned()).collect(),
            expected: expected.unique_by(|it| text::key(it)).cloned().collect(),
            sa_bsn: is_sa_bsn.then(|| sa_bsn::Settings {
                vitals: self.vitals.clone(),
                noise: tolerances.noise,
                silence: self.test.silence,
                delay: tolerances.delay,
                pace: tolerances.pace.max(Time::from_secs_f64(2.0 / self.bsn.hub_rate)),
                recharge: self.test.patience,
            }),
        }
    }

    /// How a patient moves one of the spec's vitals.
    fn course_of(&self, name: &str, sensor: &Sensor) -> Result<Vital> {
        let mut known = self.vitals.iter().chain(&self.other_vitals);
        let like = sensor.patient.as_deref().unwrap_or(name);
        if let Some((own, vital)) = known.clone().find(|(own, _)| text::same(own, like)) {
            return Ok(Vital {
                enabled: true,
                unit: sensor.unit.clone(),
                follows: Follows::Other(own.clone()),
                ..vital.clone()
            });
        }
        ensure!(
            sensor.patient.is_none(),
            "patient: the model has no `{like}`, only {}",
            text::list(known.by_ref().map(|it| it.0))
        );
        let low = [-0.25, 0.25].map(|share| sensor.normal + share * sensor.step);
        let still: Vital =
            text::typed(json!({ "unit": sensor.unit, "ranges": { "low": low }, "step": "1h" }))?;
        Ok(Vital { follows: Follows::None, ..still })
    }
}
