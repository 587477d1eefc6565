//! The two hazards of a BSN, each decided by a short simulation.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Serialize;
use strum::{Display, VariantArray};

use super::dcca::{Set, members};
use crate::{
    config::Session,
    core::{Insight, Observation, Scheduled, Time},
    judge::corridor::{ObservedModel, solver},
    records::Model,
    run::Simulation,
    spec::sa_bsn::{Level, enabled},
    stimulus::patient::Itinerary,
};

/// When the faults begin: the BSN has come up by then.
const FAULTS_FROM: Time = Time::from_secs(3);
/// When the patient turns critical: a hub has given up on a silent sensor by then.
const ONSET: Time = Time::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Hazard {
    #[strum(to_string = "No valid configuration is left")]
    NoConfiguration,
    #[strum(to_string = "A critical patient goes unnoticed")]
    NoAlarm,
}

/// The faults that an analysis combines, and the patient that it does so with.
pub struct HazardSimulator<'a> {
    pub faults: Vec<Scheduled>,
    session: Session,
    model: &'a Model,
}

impl<'a> HazardSimulator<'a> {
    pub fn new(base: &Session, model: &'a Model) -> Result<Self> {
        let (dcca, vitals) = (&base.mape.dcca, &base.vitals);
        let names = || enabled(vitals).map(|(name, _)| name);
        let of_sensors = names()
            .cartesian_product(&dcca.faults.sensors)
            .map(|(name, &it)| (Some(name.clone()), it));
        let faults = of_sensors.chain(dcca.faults.hub.iter().map(|&it| (None, it)));
        let faults = faults
            .map(|(sensor, fault)| Scheduled { fault, sensor, from: FAULTS_FROM, until: None })
            .collect_vec();
        ensure!(
            faults.len() <= Set::BITS as usize,
            "loop.dcca.faults: the limit is {} in all",
            Set::BITS
        );
        faults
            .iter()
            .try_for_each(|it| it.component(vitals).map(drop))
            .context("loop.dcca.faults")?;

        let critical = if dcca.critical.is_empty() {
            names().take(2).collect_vec()
        } else {
            dcca.critical.iter().collect()
        };
        let worst = |name| {
            vitals
                .get(name)
                .map(|it| (name, it.ranges.worst()))
                .with_context(|| format!("loop.dcca.critical: unknown vital `{name}`"))
        };
        let mut tour = Itinerary::default();
        tour.add(ONSET, []);
        tour.add(dcca.deadline, critical.into_iter().map(worst).collect::<Result<Vec<_>>>()?);
        let mut session = base.playing(tour);
        // The loop's first plan comes after the onset, and a process for each set would be slow.
        (session.rules, session.mape.external) = (Vec::new(), false);
        Ok(Self { faults, session, model })
    }

    /// With an evenly spread choice of its faults.
    pub fn with_only(&self, count: usize) -> Self {
        let count = count.min(self.faults.len());
        let faults =
            (0..count).map(|it| self.faults[it * self.faults.len() / count].clone()).collect();
        Self { faults, session: self.session.clone(), model: self.model }
    }

    pub fn chosen(&self, set: Set) -> impl Iterator<Item = &Scheduled> {
        members(set).map(|fault| &self.faults[fault])
    }

    pub fn happens(&self, hazard: Hazard, set: Set) -> Result<bool> {
        let mut session = self.session.clone();
        session.faults = self.chosen(set).cloned().collect();
        session.mape.watch = (hazard == Hazard::NoConfiguration).then_some(Insight::Black);
        let (corridor, mut alarmed) = (&session.mape.corridor, false);
        let mut view = ObservedModel::new(&session.vitals, corridor);
        let mut watch = |now, observation: &Observation| {
            view.observe(now, observation);
            if let Observation::Outcome(outcome) = observation {
                alarmed |= now >= ONSET && outcome.level >= Some(Level::Critical);
            }
        };
        Simulation::new(&session, self.model)?
            .play(session.duration, &mut watch, |_, _| Ok(true))?;
        Ok(match hazard {
            Hazard::NoConfiguration => solver::solve(corridor, &view, session.duration).is_none(),
            Hazard::NoAlarm => !alarmed,
        })
    }
}
