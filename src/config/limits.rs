//! What a session must be, beyond its types.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{Attach, Session, Target};
use crate::{
    adapt::{Action, When},
    core::{SensorSet, Time},
    sim::Distortion,
    text,
};

const MAX_DURATION: Time = Time::from_secs(50_000 * 3600);
const MAX_BEDS: usize = 200;
const MAX_RULES: usize = 1000;
const RATES: std::ops::RangeInclusive<f64> = 0.001..=1000.0;
const SHORTEST: Time = Time::from_millis(1);

impl Session {
    /// Checks what holds for every layer of settings.
    pub(super) fn check(&self) -> Result<()> {
        let within = |key: &str, value: f64, range: std::ops::RangeInclusive<f64>| {
            ensure!(
                range.contains(&value),
                "{key}: {value} is not from {} to {}",
                range.start(),
                range.end()
            );
            Ok(())
        };
        let long_enough = |key: &str, time: Time| {
            ensure!(time >= SHORTEST, "{key}: must be at least {SHORTEST}");
            Ok(())
        };
        let weights = 0.0..=1000.0;
        long_enough("duration", self.duration)?;
        long_enough("link.step", self.link.step)?;
        long_enough("link.finest_step", self.link.finest_step)?;
        ensure!(self.duration <= MAX_DURATION, "duration: the limit is 50,000 hours");
        within("min_pass_rate", self.min_pass_rate, 0.0..=100.0)?;
        within("bsn.sensor_rate", self.bsn.sensor_rate, RATES)?;
        within("bsn.hub_rate", self.bsn.hub_rate, RATES)?;
        within("bsn.max_hub_rate", self.bsn.max_hub_rate, RATES)?;
        within("bsn.set_point", self.bsn.set_point, 0.01..=1.0)?;
        within("learned.false_alarms", self.learned.false_alarms, 0.001..=50.0)?;
        ensure!(self.learned.window >= Time::from_secs(1), "learned.window: must be at least 1s");
        long_enough("loop.timeout", self.mape.timeout)?;
        long_enough("loop.corridor.window", self.mape.corridor.window)?;
        for (name, property) in &self.mape.properties {
            ensure!(
                property.at_least.or(property.at_most).is_some(),
                "loop.properties.{name}: it needs `at_least` or `at_most`"
            );
            ensure!(
                property.at_least.zip(property.at_most).is_none_or(|(least, most)| least <= most),
                "loop.properties.{name}: `at_least` is above `at_most`"
            );
        }
        within("bsn.drain", self.bsn.drain, 0.0..=100.0)?;
        within("test.tolerance", self.test.tolerance as f64, 0.0..=3.0)?;
        long_enough("patient.hour", self.patient.hour)?;
        long_enough("patient.probe.hold", self.patient.probe.hold)?;
        long_enough("suite.hold", self.suite.hold)?;
        long_enough("profile_every", self.profile_every.unwrap_or(SHORTEST))?;
        long_enough("bsn.expiry", self.bsn.expiry)?;
        long_enough("test.window", self.test.window)?;
        long_enough("test.silence", self.test.silence)?;
        long_enough("test.patience", self.test.patience)?;

        ensure!(self.vitals.values().any(|vital| vital.enabled), "vitals: none is enabled");
        ensure!(
            self.vitals.len() <= SensorSet::CAPACITY,
            "vitals: the limit is {}",
            SensorSet::CAPACITY
        );
        for (name, vital) in &self.vitals {
            long_enough(&format!("vitals.{name}.step"), vital.step)?;
            if let Some(upper) = &vital.below {
                ensure!(upper != name, "vitals.{name}.below: a vital cannot stay below itself");
            }
            let amplitude = vital.noise.map_or(0.0, |noise| noise.amplitude);
            within(&format!("vitals.{name}.noise.amplitude"), amplitude, 0.0..=10.0)?;
        }
        for (name, profile) in &self.profiles {
            within(&format!("profiles.{name}.weight"), profile.weight, weights.clone())?;
        }

        ensure!(self.beds() <= MAX_BEDS, "link.namespace: the limit is {MAX_BEDS} beds");
        let mut beds = self.link.namespace.iter().map(|it| it.trim_matches('/'));
        ensure!(beds.all_unique(), "link.namespace: two beds have the same");
        ensure!(self.rules.len() <= MAX_RULES, "rules: the limit is {MAX_RULES}");
        for (position, rule) in self.rules.iter().enumerate() {
            if let When::ProfileIs(name) = &rule.when {
                self.profile_index(name).with_context(|| format!("rules[{position}].when"))?;
            }
            for action in &rule.r#do {
                let place = || format!("rules[{position}].do");
                match action {
                    Action::SetWeight(weight) => within(&place(), *weight, weights.clone())?,
                    Action::Set(values) => {
                        ensure!(
                            !self.spec.is_sa_bsn(),
                            "{}: the SA-BSN's oracle has only `set-weight`",
                            place()
                        );
                        values
                            .keys()
                            .try_for_each(|name| self.spec.parameter(name).map(drop))
                            .with_context(place)?;
                    }
                    Action::Exclude(names) | Action::Include(names) => {
                        let unknown =
                            names.iter().find(|name| text::position(&self.vitals, name).is_none());
                        ensure!(
                            unknown.is_none(),
                            "{}: unknown vital `{}`",
                            place(),
                            unknown.map_or("", |it| it)
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Checks what only the last layer of settings can be held to.
    pub fn check_playable(&self) -> Result<()> {
        ensure!(
            !self.profile.is_empty() || self.attach() == Attach::Listen,
            "profile: name at least one"
        );
        for (key, faults) in [("faults", &self.faults), ("bsn.mutations", &self.bsn.mutations)] {
            for (position, fault) in faults.iter().enumerate() {
                fault.component(&self.vitals).with_context(|| format!("{key}[{position}]"))?;
            }
        }
        ensure!(
            !self.mape.external || self.mape.program.is_some(),
            "the loop under test is a program; name it with --program"
        );
        ensure!(
            !self.mape.external || self.target.is_simulated(),
            "a program needs a simulated --target to act on"
        );
        ensure!(
            self.target != Target::Bsn2
                || !self.link.use_sim_time
                || self.attach() != Attach::Listen,
            "use_sim_time: the tester drives the clock of {} only as its sensors or its patient",
            self.target
        );
        self.check_spec()?;
        self.check_known()?;
        self.profile.iter().try_for_each(|name| self.profile_index(name).map(drop))
    }

    fn check_spec(&self) -> Result<()> {
        let (spec, name) = (&self.spec, &self.spec.name);
        for (key, concern) in self
            .accept
            .keys()
            .map(|it| ("accept", it))
            .chain(self.finding.iter().map(|it| ("finding", it)))
        {
            let is_check = concern
                .check()
                .is_some_and(|it| spec.is_sa_bsn() || it.is_of_versions() || it.is_learned());
            ensure!(
                is_check || spec.requirements.contains_key(&concern.0),
                "{key}: `{concern}` is neither a check nor a requirement of the spec {name}"
            );
        }
        if spec.is_sa_bsn() {
            ensure!(
                self.bsn.spec.is_none(),
                "bsn.spec: it is for sim:spec; the SA-BSN has `bsn.mutations`"
            );
            ensure!(self.beds() == 1, "link.namespace: the SA-BSN has one patient");
            return Ok(());
        }
        // A live hub's answers are worth recording even so, for a later version to be held against.
        let is_recorded = !self.target.is_simulated() && self.attach() != Attach::Listen;
        ensure!(
            !spec.requirements.is_empty() || is_recorded,
            "the spec {name} has no requirement, and no suite expects an answer, so nothing could fail"
        );
        ensure!(
            !matches!(self.target, Target::Sim(_) | Target::Bsn2 | Target::Ros1),
            "the target {} is for the spec sa-bsn; {name} takes sim:spec or ros2",
            self.target
        );
        let is_played = self.attach() != Attach::Listen;
        match (spec.programmed().next().filter(|_| is_played), &self.mape.program) {
            (Some(_), None) => {
                bail!("the spec {name} leaves an answer to a program; name it with --program")
            }
            (None, Some(_)) => {
                bail!("--program: no requirement of the spec {name} says `is: program`")
            }
            _ => {}
        }
        ensure!(
            self.attach() != Attach::Patient,
            "attach: with the spec {name} the tester plays the sensors"
        );
        ensure!(self.mape.watch.is_none(), "the tests of a loop need the spec sa-bsn, not {name}");
        ensure!(self.oracle.is_none() || self.beds() == 1, "a learned oracle is for one bed");
        for (position, it) in self.bsn.mutations.iter().enumerate() {
            ensure!(
                Distortion::knows(it.fault),
                "bsn.mutations[{position}]: `{}` is a fault of the SA-BSN; change this hub with `bsn.spec`",
                it.fault
            );
        }
        Ok(())
    }
}
