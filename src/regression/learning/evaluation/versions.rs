//! The new versions of a BSN, and the strange inputs, on which an oracle is tried.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    adapt::{Action, Rule, When},
    campaign::mutants,
    config::Session,
    core::{Fault, Scheduled, Time},
    spec::sa_bsn::enabled,
    stimulus::{
        patient,
        suite::{Factors, Variety, rules},
    },
};

/// A new version of the BSN, as a change of a session.
pub type Version = (String, Box<dyn Fn(&mut Session) + Sync>);

fn mutated(name: String, mutation: Scheduled) -> Version {
    (name, Box::new(move |session| session.bsn.mutations.push(mutation.clone())))
}

pub fn unchanged() -> Version {
    ("unchanged".into(), Box::new(|_| {}))
}

/// Versions that give other answers.
pub fn functional(session: &Session) -> Vec<Version> {
    let version = |it: mutants::Mutant| -> Version {
        (it.name, Box::new(move |session| it.mutation.apply(session)))
    };
    mutants::mutants(session).into_iter().map(version).collect()
}

/// Versions that give the same answers at another cost, from barely to grossly.
pub fn costlier(session: &Session) -> Vec<Version> {
    type Setting = fn(&mut Session) -> &mut f64;
    let mut versions = Vec::<Version>::new();
    let settings: [(&str, Setting, &[f64]); 3] = [
        ("drain", |it| &mut it.bsn.drain, &[0.8, 1.02, 1.04, 1.1, 1.25, 1.5, 2.0, 4.0]),
        ("sensor rate", |it| &mut it.bsn.sensor_rate, &[0.5, 0.8, 0.98, 1.02, 1.25, 1.5, 2.0, 4.0]),
        ("hub rate", |it| &mut it.bsn.hub_rate, &[0.5, 0.8, 0.98, 1.02, 1.1, 1.25, 2.0, 4.0]),
    ];
    for (name, setting, factors) in settings {
        for &factor in factors {
            versions.push((
                format!("{name} times {factor}"),
                Box::new(move |it| *setting(it) *= factor),
            ));
        }
    }
    let of = |sensor: Option<&String>, fault: Fault| {
        let mutation = Scheduled { fault, sensor: sensor.cloned(), from: Time::ZERO, until: None };
        mutated(format!("{}: {fault}", sensor.map_or("hub", |it| it)), mutation)
    };
    versions.extend(
        [10, 30, 60, 200, 500, 2000].map(|it| of(None, Fault::Delay(Time::from_millis(it)))),
    );
    versions.extend([1.02, 1.2, 2.0].map(|it| of(None, Fault::Slow(it))));
    let sensors = enabled(&session.vitals);
    versions.extend(
        sensors
            .cartesian_product([Fault::Repeat, Fault::Slow(1.5)])
            .map(|((name, _), it)| of(Some(name), it)),
    );
    versions
}

/// The same session with inputs of four other kinds, by turns.
pub fn shifted(mut session: Session, turn: usize) -> Result<Session> {
    match turn % 4 {
        0 => session.patient.kind = patient::Kind::Paper,
        1 => session.vitals.values_mut().for_each(|vital| vital.step = vital.step / 5),
        2 => session.rules.push(Rule { when: When::Start, r#do: vec![Action::Steer] }),
        _ => {
            let rows = (session.duration.nanos() / session.suite.hold.nanos()).max(1) as usize;
            let suite = rules::random(
                &Factors::new(&session.terms(), Variety::default())?,
                rows,
                session.seed,
            )?;
            session = session.playing(suite.itinerary(&session.terms()));
        }
    }
    Ok(session)
}
