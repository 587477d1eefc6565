//! `accept.yaml`: the scenes that went wrong, with what a user has written about them.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_saphyr::FlowMap;

use super::{
    Finding,
    review::{cause_of, rounded},
};
use crate::{
    config::{Accepted, CountedIn, Entry, Known, Session, digest},
    core::Time,
    judge::checks::{Census, Concern, Sighting},
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AcceptFile {
    pub format: Option<u32>,
    pub accept: Accepted,
    pub accept_counted_in: Option<CountedIn>,
}

impl AcceptFile {
    pub const NAME: &str = "accept.yaml";

    /// Of one session, scene by scene.
    pub fn of_census(session: &Session, census: &Census, findings: &[Finding]) -> Self {
        // The loop and a learned oracle judge whole sessions, and a difference has no known scene.
        let (whole, by_scene): (Vec<_>, Vec<_>) = (findings.iter())
            .filter(|it| !it.check.is_of_versions())
            .partition(|it| it.check.is_of_loop() || it.check.is_learned());
        let mut accept = Self::of_findings(whole).accept;
        for (place, Sighting { extent: seen, .. }) in &census.sightings {
            let concern = super::concern(cause_of(place), session);
            if by_scene.iter().any(|it| super::concern(it.cause, session) == concern) {
                let tenths = seen.lasts.nanos().div_ceil(Time::from_millis(100).nanos());
                accept.entry(concern).or_default().push(Entry::Scenes(Known {
                    times: Some(seen.times),
                    off_by: (seen.off_by > 0.0).then(|| rounded(seen.off_by)),
                    lasts: (tenths > 0 && seen.lasts < Time::NEVER)
                        .then(|| Time::from_millis(100) * tenths),
                    ..Known::of(place, session)
                }));
            }
        }
        let counted_in = CountedIn {
            duration: (census.reached + Time::from_millis(999)).whole_seconds(),
            seed: session.seed,
            stimulus: session.stimulus(),
            answers: session.has_luck().then(|| digest(census.digest)),
        };
        Self { format: None, accept, accept_counted_in: Some(counted_in) }
    }

    /// Of findings that were gathered from many sessions, each with its vitals.
    pub fn of_findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let by_check = findings.into_iter().into_group_map_by(|it| it.check);
        let accept = by_check.into_iter().map(|(check, findings)| {
            // A loop's findings are on other sensors in each session.
            let is_anywhere = check.is_of_loop() || findings.iter().any(|it| it.sensors.is_empty());
            let vitals = findings.iter().flat_map(|it| &it.sensors).filter(|_| !is_anywhere);
            (Concern(check.to_string()), vitals.unique().cloned().map(Entry::Vital).collect())
        });
        Self { accept: accept.collect(), ..Self::default() }
    }

    /// With what a user wrote in an earlier file, and with its other scenes unless they are gone.
    pub fn keeping(
        mut self,
        earlier: &Accepted,
        is_gone: impl Fn(&Concern, &Known) -> bool,
    ) -> Self {
        for (concern, old) in earlier {
            let is_counted = |it: &Entry| it.scenes().is_some_and(|it| it.times.is_some());
            let (counted, written): (Vec<_>, Vec<_>) = old.iter().cloned().partition(is_counted);
            let mut scenes = match self.accept.get(concern) {
                // What is not listed by scenes has nothing to carry over.
                Some(new) if new.is_empty() || new.iter().any(|it| it.scenes().is_none()) => {
                    continue;
                }
                new => each(new.into_iter().flatten()),
            };
            scenes.retain(|new| {
                !old.is_empty() && !written.iter().any(|it| it.to_known().covers(new))
            });
            for old in each(&counted) {
                match scenes.iter_mut().find(|new| is_same(new, &old)) {
                    Some(new) if old.is_intermittent() => *new = widest(&old, new),
                    Some(new) => new.reason = new.reason.take().or(old.reason),
                    None if old.is_intermittent() || !is_gone(concern, &old) => scenes.push(old),
                    None => {}
                }
            }
            let entries = written.into_iter().chain(scenes.into_iter().map(Entry::Scenes));
            match entries.collect_vec() {
                none if none.is_empty() && !old.is_empty() => self.accept.remove(concern),
                entries => self.accept.insert(concern.clone(), entries),
            };
        }
        self
    }

    /// Of this session and another. What they do not agree on is intermittent.
    pub fn joined(mut self, other: &Self) -> Self {
        let concerns =
            self.accept.keys().chain(other.accept.keys()).unique().cloned().collect_vec();
        for concern in concerns {
            let lists = [&self, other].map(|it| it.accept.get(&concern));
            let is_anywhere = lists.iter().flatten().any(|it| it.is_empty());
            let [own, others] = lists.map(|it| each(it.into_iter().flatten()));
            let joined = own.iter().chain(&others).map(|known| {
                match [&own, &others].map(|all| all.iter().find(|it| is_same(it, known))) {
                    _ if known.times.is_none() => known.clone(),
                    [Some(one), Some(another)] if one == another => known.clone(),
                    [Some(one), Some(another)] => widest(one, another),
                    _ => widest(known, known),
                }
            });
            let joined = joined.filter(|_| !is_anywhere).unique_by(|it| json!(it).to_string());
            self.accept.insert(concern, joined.map(Entry::Scenes).collect());
        }
        self
    }

    /// Each scene with its check or requirement, as a sentence names it.
    pub fn scenes(&self) -> Vec<(&Concern, Known)> {
        let lists = self.accept.iter().map(|(concern, entries)| match &entries[..] {
            [] => vec![(concern, Known::default())],
            _ => each(entries).into_iter().map(|it| (concern, it)).collect(),
        });
        lists.flatten().collect()
    }

    pub fn to_yaml(&self) -> Result<String> {
        #[derive(Serialize)]
        struct Written<'a> {
            format: u32,
            accept: IndexMap<&'a Concern, Vec<FlowMap<Value>>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            accept_counted_in: Option<FlowMap<&'a CountedIn>>,
        }
        let lists = self.accept.iter().map(|(concern, entries)| {
            (concern, grouped(entries).iter().map(|it| FlowMap(it.to_json())).collect())
        });
        Ok(serde_saphyr::to_string(&Written {
            format: Session::FORMAT,
            accept: lists.collect(),
            accept_counted_in: self.accept_counted_in.as_ref().map(FlowMap),
        })?)
    }
}

fn each<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Known> {
    entries.into_iter().flat_map(|it| it.to_known().each()).collect()
}

pub fn is_same(one: &Known, other: &Known) -> bool {
    one.covers(other) && other.covers(one)
}

fn widest(one: &Known, other: &Known) -> Known {
    Known {
        times: one.times.max(other.times),
        off_by: one.off_by.into_iter().chain(other.off_by).reduce(f64::max),
        lasts: one.lasts.max(other.lasts),
        intermittent: Some(true),
        reason: one.reason.clone().or(other.reason.clone()),
        ..one.clone()
    }
}

/// Values of one vital that go equally wrong share a line.
fn grouped(entries: &[Entry]) -> Vec<Entry> {
    let mut lines = IndexMap::<String, Entry>::new();
    for entry in entries {
        let Some(known @ Known { values: Some(values), .. }) = entry.scenes() else {
            lines.insert(entry.to_json().to_string(), entry.clone());
            continue;
        };
        let empty = Entry::Scenes(Known { values: Some(Vec::new()), ..known.clone() });
        if let Entry::Scenes(Known { values: Some(all), .. }) =
            lines.entry(empty.to_json().to_string()).or_insert(empty)
        {
            all.extend(values);
        }
    }
    let vital = |entry: &Entry| entry.to_known().vital;
    lines.into_values().sorted_by_key(|it| (vital(it).is_none(), vital(it))).collect()
}
