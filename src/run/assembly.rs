//! Makes the parts that a session's document describes.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use crate::{
    adapt::{Action, Adapter},
    config::{Attach, Session},
    core::{Schedule, Time},
    judge::{
        Judge,
        checks::{Check, Inspector},
        corridor::Warden,
    },
    records::{self, Model, Records},
    sim::sa_bsn::{self, Parts, Variant, fusion},
    stimulus::patient::{self, Episode, Kind, Origin, Patient, Script, Steering},
};

pub fn model(session: &Session) -> Result<Model> {
    Model::load(session.model.as_deref())
}

/// With the scripts and the faults that go with it.
pub fn patient(session: &Session, model: &Model) -> Result<Patient> {
    let (mut scripts, mut faults) = (Vec::new(), session.faults.clone());
    if session.attach() != Attach::Listen {
        if session.patient.kind == Kind::Script {
            scripts.push(Script::new(&session.patient.script, &session.vitals, Time::ZERO, true)?);
        }
        if let Some(start) = session.patient.probe.from {
            let probe = session.probe().whole(start);
            scripts.push(Script::new(&probe.rows, &session.vitals, start, false)?);
            faults.extend(probe.faults);
        }
    }
    let faults =
        Schedule::new(faults.iter().filter(|fault| session.can_inject(fault)), &session.vitals)?;
    let mut actions = session.rules.iter().flat_map(|rule| &rule.r#do);
    let steers = !session.baseline && actions.any(|it| matches!(it, Action::Steer));
    let steering = steers.then(|| Steering::new(&session.vitals, session.suite.hold));
    Ok(natural_patient(session, model)?.with(scripts, faults, steering))
}

fn natural_patient(session: &Session, model: &Model) -> Result<Patient> {
    let share = session.profile_every();
    let episodes = session.profile.iter().zip(0..).map(|(name, earlier)| {
        let index = session.profile_index(name)?;
        Ok(Episode { start: share * earlier, index, name, profile: &session.profiles[index] })
    });
    let episodes = episodes.collect::<Result<Vec<_>>>()?;
    let patient =
        |origin| Patient::new(origin, &session.vitals, &episodes, session.seed.named("patient"));
    let patient::Settings { kind, records, hour, .. } = &session.patient;
    if session.attach() == Attach::Listen || *kind == Kind::Script {
        return patient(Origin::Elsewhere);
    }
    if *kind == Kind::Replay {
        ensure!(!records.is_empty(), "a replayed patient needs --records");
        let stays = records::stays(&Records::find(records)?, session.field_rules())?;
        let stays: Vec<_> = stays.into_iter().map(Rc::new).collect();
        return patient(Origin::Stays(&stays, *hour));
    }
    patient(Origin::Model(model, *kind)).with_context(|| match &session.model {
        Some(path) => path.display().to_string(),
        None => "the built-in model does not fit; make one with `adapta learn`".into(),
    })
}

pub fn bsn(session: &Session, parts: Parts) -> Result<sa_bsn::Bsn> {
    if let Parts::Whole(variant) | Parts::Hub(variant) | Parts::SensorsAndHub(variant) = parts
        && variant != Variant::Fixed
        && let Some(name) =
            session.vitals.keys().find(|name| !fusion::SLOTS.contains(&name.as_str()))
    {
        bail!("vitals.{name}: the SA-BSN has no such sensor; sim:fixed takes any");
    }
    sa_bsn::Bsn::new(session.blueprint(), parts)
}

pub fn adapter(session: &Session) -> Adapter {
    let rules = if session.baseline { &[][..] } else { &session.rules };
    Adapter::new(
        rules,
        session.test.setup(),
        session.test.silence,
        &session.vitals,
        &session.profiles,
    )
}

pub fn judge(session: &Session, settle: Time) -> Judge {
    let own_sensors = session.attach() == Attach::Sensors;
    let inspector = (session.checks.any_of_stages() || session.finding.is_some()).then(|| {
        Inspector::new(
            session.checks.tolerances,
            session.test.silence,
            &session.vitals,
            own_sensors,
        )
    });
    let mut judge = Judge::new(&session.test, &session.oracles, &session.vitals, settle, inspector);
    judge.is_ensemble = session.finding == Some(Check::Ensemble);
    judge.warden = session.mape.watch.map(|_| {
        let (rules, rates) = (
            (session.mape.corridor, &session.mape.properties),
            [session.bsn.sensor_rate, session.bsn.hub_rate],
        );
        Box::new(Warden::new(
            rules,
            rates,
            session.test.silence,
            &session.vitals,
            &session.profiles,
        ))
    });
    judge
}
