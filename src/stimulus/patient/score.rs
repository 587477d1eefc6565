//! How close each kind of patient comes to real stays that its model never saw.

use std::rc::Rc;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Chains, Episode, Kind, Origin, Patient};
use crate::{
    core::{Profiles, Seed, Time},
    records::{Model, Stay},
    spec::sa_bsn::{Label, Vitals},
};

/// What a model thinks impossible counts as this unlikely, so that one value cannot decide.
const SURPRISE: f64 = 1e-6;
const HOUR: Time = Time::from_secs(10);
const HOURS_WATCHED: u64 = 100_000;

#[derive(Debug, Serialize)]
pub struct Scores {
    pub stays: usize,
    /// Replay comes last: it shows the stays themselves.
    pub kinds: Vec<Score>,
}

#[derive(Debug, Serialize)]
pub struct Score {
    pub kind: Kind,
    /// The mean natural logarithm of the probability of each next state and value.
    pub log_likelihood: Option<f64>,
    /// The percentage of the time with two or more vitals at high risk.
    pub two_high: f64,
    /// The percentage of the time with a vital on or above one that it should stay below.
    pub inverted: f64,
}

/// Each figure is a mean over the profiles, weighted by their stays.
pub fn score(
    model: &Model,
    unseen: &[Rc<Stay>],
    vitals: &Vitals,
    profiles: &Profiles,
) -> Result<Scores> {
    let groups = profiles.iter().enumerate().filter_map(|(index, (name, profile))| {
        let members =
            unseen.iter().filter(|it| profile.includes(&it.admission) && it.samples.len() > 1);
        let members: Vec<_> = members.cloned().collect();
        let usable = !members.is_empty() && model.profiles[name].patients != Some(0);
        usable.then_some((Episode { start: Time::ZERO, index, name, profile }, members))
    });
    let groups: Vec<_> = groups.collect();
    ensure!(!groups.is_empty(), "too few stays to hold some out for scoring");
    let total: usize = groups.iter().map(|(_, members)| members.len()).sum();

    let kinds = [Kind::Paper, Kind::Measured, Kind::Joint, Kind::Replay].map(|kind| {
        let mut score = Score { kind, log_likelihood: None, two_high: 0.0, inverted: 0.0 };
        for (episode, members) in &groups {
            let share = members.len() as f64 / total as f64;
            let origin = if kind == Kind::Replay {
                Origin::Stays(members, HOUR)
            } else {
                Origin::Model(model, kind)
            };
            let patient = Patient::new(
                origin,
                vitals,
                std::slice::from_ref(episode),
                Seed(1).named(episode.name),
            )?;
            let (two_high, inverted) = watch(patient, vitals);
            (score.two_high, score.inverted) =
                (score.two_high + share * two_high, score.inverted + share * inverted);
            if kind != Kind::Replay {
                let chains = Chains::new(model, kind, vitals, episode.name)?;
                *score.log_likelihood.get_or_insert(0.0) +=
                    share * log_likelihood(&chains, members, vitals);
            }
        }
        Ok(score)
    });
    Ok(Scores { stays: unseen.len(), kinds: kinds.into_iter().collect::<Result<_>>()? })
}

fn log_likelihood(chains: &Chains, stays: &[Rc<Stay>], vitals: &Vitals) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0_f64);
    for stay in stays {
        stay.moves(vitals, |sample, to, states| {
            let Some(from) = states[sample.vital] else { return };
            let state = chains.next(sample.vital, from, |other| states[other])[to as usize];
            let value = chains.spread(sample.vital, to).probability(sample.value);
            (sum, count) = (sum + state.max(SURPRISE).ln() + value.max(SURPRISE).ln(), count + 1.0);
        });
    }
    sum / count.max(1.0)
}

fn watch(mut patient: Patient, vitals: &Vitals) -> (f64, f64) {
    let pairs = vitals
        .values()
        .enumerate()
        .filter_map(|(lower, it)| Some((lower, vitals.get_index_of(it.below.as_ref()?)?)));
    let pairs: Vec<_> = pairs.collect();
    let (mut two_high, mut inverted) = (0u64, 0u64);
    for now in (0..HOURS_WATCHED).map(|hour| HOUR * hour) {
        patient.skip_to(now);
        let high = patient.signs.iter().filter(|sign| sign.state.label() == Label::High);
        two_high += u64::from(high.count() >= 2);
        inverted += u64::from(
            pairs
                .iter()
                .any(|&(lower, upper)| patient.value(now, lower) >= patient.value(now, upper)),
        );
    }
    let percent = |hours| 100.0 * hours as f64 / HOURS_WATCHED as f64;
    (percent(two_high), percent(inverted))
}
